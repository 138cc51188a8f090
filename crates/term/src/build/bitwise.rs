//! Bitwise operators and shifts. Masks and constant shifts become slices.

use crate::arena::Args;
use crate::fold::{mask, shift_amount};
use crate::{Linear, Op, Term, Terms, U256};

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
                    _ if self.is_packed_difference(outer, other) => return self.xor_by_parts(outer, other),
                    _ => {}
                }
            }
        }
        if let Some(rounded) = self.value(b).filter(|_| op == Op::And).and_then(|kept| self.rounded_sum(a, kept)) {
            return rounded;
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

    /// `(32 * n + 63) & ~31` is `32 * n + 32`: that is how the size of an array is rounded.
    fn rounded_sum(&mut self, sum: Term, kept: U256) -> Option<Term> {
        let cleared = kept.trailing_zeros();
        (self.op(sum) == Some(Op::Sum) && kept.count_ones() + cleared == sum.width().into()).then_some(())?;
        let linear = self.linear(sum);
        let is_whole = linear.summands.iter().all(|(_, factor)| factor.trailing_zeros() >= cleared);
        is_whole.then(|| self.sum(Linear { constant: linear.constant & kept, ..linear }))
    }

    /// Code that replaces a field of a word shifts the difference of two left-aligned values into place.
    fn is_packed_difference(&self, a: Term, b: Term) -> bool {
        let parts = |term: Term| if self.op(term) == Some(Op::Concat) { self.args(term) } else { &[] };
        let is_left_aligned = |term: Term| matches!(parts(term), [_, low] if low.is_zero());
        parts(a).iter().any(|&part| self.op(part) == Some(Op::Xor)) || (is_left_aligned(a) && is_left_aligned(b))
    }

    fn xor_by_parts(&mut self, concatenation: Term, other: Term) -> Term {
        let (mut parts, mut low) = (Args::from(self.args(concatenation)), other.width());
        for part in &mut parts {
            low -= part.width();
            let slice = self.extract(other, low, part.width());
            *part = self.binary(Op::Xor, *part, slice);
        }
        self.concat(&parts)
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
            return match (self.leaves(amount), self.matching(a, op)) {
                _ if a.is_zero() => a,
                (2, _) => self.map_branches(amount, |terms, side| terms.binary(op, a, side)),
                (_, Some([value, earlier])) if op != Op::Ashr => self.shift_twice(op, value, [earlier, amount]),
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

    /// One shift by the sum, where a solver would try each pair of amounts.
    fn shift_twice(&mut self, op: Op, value: Term, [first, second]: [Term; 2]) -> Term {
        let sum = self.add(first, second);
        let (wraps, shifted) = (self.ult(sum, first), self.binary(op, value, sum));
        self.ite(wraps, Term::zero(value.width()), shifted)
    }

    /// `2 * length + 1`, halved, is the length again: that is how Solidity stores it.
    fn shift_summands(&mut self, a: Term, by: u16) -> Option<Term> {
        let linear = self.is_plain_sum(a).then(|| self.linear(a))?;
        let mut most = linear.constant;
        for &(term, factor) in &linear.summands {
            let zeros = if factor == U256::ONE { self.range(term).maybe } else { factor }.trailing_zeros();
            most = most.checked_add(factor.checked_mul(self.range(term).high)?).filter(|_| zeros >= by.into())?;
        }
        let mut parts = vec![self.constant(a.width(), linear.constant >> usize::from(by))];
        parts.extend(linear.summands.into_iter().map(|(term, factor)| match factor {
            U256::ONE => self.shift_right(term, by),
            _ => self.scale(term, factor >> usize::from(by)),
        }));
        (most <= mask(a.width())).then(|| self.total(a.width(), &parts))
    }

    pub(super) fn shift_right(&mut self, a: Term, by: u16) -> Term {
        if by == 0 {
            return a;
        } else if let Some(shifted) = self.shift_summands(a, by) {
            return shifted;
        }
        let kept = self.extract(a, by, a.width() - by);
        self.resize(kept, a.width())
    }
}
