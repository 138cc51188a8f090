//! Bitwise operators and shifts. Masks and constant shifts become slices.

use crate::arena::Args;
use crate::fold::{mask, shift_amount};
use crate::{Op, Term, Terms, U256};

/// A mask with more runs of equal bits than this stays a bitwise operation.
const MOST_RUNS: usize = 5;

impl Terms {
    pub(super) fn symbolic_bitwise(&mut self, op: Op, a: Term, b: Term) -> Term {
        let width = a.width();
        let [a, b] = self.ordered(a, b);
        if a == b {
            return if op == Op::Xor { Term::zero(width) } else { a };
        } else if op == Op::Xor {
            if self.value(b) == Some(mask(width)) {
                return self.complement(a);
            }
            for (outer, other) in [(a, b), (b, a)] {
                match self.matching(outer, Op::Xor) {
                    Some([x, y]) if x == other => return y,
                    Some([x, y]) if y == other => return x,
                    _ => {}
                }
            }
        }
        // Where one operand is known to be neutral, the result is the other's bits.
        let (left, right) = (self.range(a), self.range(b));
        let (from_a, from_b) = match op {
            Op::And => (right.always | !left.maybe, left.always | !right.maybe),
            Op::Or => (!right.maybe | left.always, !left.maybe | right.always),
            _ => (!right.maybe, !left.maybe),
        };
        let all = mask(width);
        if from_a & all == all {
            return a;
        } else if from_b & all == all {
            return b;
        } else if (from_a | from_b) & all == all
            && let Some(slices) = self.interleaved([(a, from_a), (b, from_b)])
        {
            return slices;
        }
        self.bits_node(op, &[a, b])
    }

    /// Takes each bit from a source whose mask has it, in few slices.
    fn interleaved(&mut self, sources: [(Term, U256); 2]) -> Option<Term> {
        let width = sources[0].0.width();
        let mut runs = Vec::new();
        let mut low = 0;
        while low < width {
            let run = |&(source, bits): &(Term, U256)| (source, (bits >> usize::from(low)).trailing_ones() as u16);
            let (source, length) = sources.iter().map(run).max_by_key(|&(_, length)| length)?;
            let length = length.min(width - low);
            runs.push((source, low, length));
            low += length;
            if runs.len() > MOST_RUNS {
                return None;
            }
        }
        let parts: Args = runs.iter().rev().map(|&(source, low, length)| self.extract(source, low, length)).collect();
        Some(self.concat(&parts))
    }

    pub(super) fn symbolic_shift(&mut self, op: Op, a: Term, amount: Term) -> Term {
        let width = a.width();
        let Some(by) = self.value(amount).map(|by| (shift_amount(by) as u16).min(width)) else {
            return match self.leaves(amount) {
                _ if a.is_zero() => a,
                2 => self.map_branches(amount, |terms, side| terms.binary(op, a, side)),
                _ => self.bits_node(op, &[a, amount]),
            };
        };
        match op {
            _ if by == 0 => a,
            Op::Ashr => {
                let by = by.min(width - 1);
                let kept = self.extract(a, by, width - by);
                self.sign_extend(kept, width)
            }
            _ if by == width => Term::zero(width),
            Op::Lshr => self.shift_right(a, by),
            _ => {
                let kept = self.extract(a, 0, width - by);
                self.concat(&[kept, Term::zero(by)])
            }
        }
    }

    pub(super) fn shift_right(&mut self, a: Term, by: u16) -> Term {
        let kept = self.extract(a, by, a.width() - by);
        self.resize(kept, a.width())
    }
}
