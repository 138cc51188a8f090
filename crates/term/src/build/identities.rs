//! Equalities that hold by the laws of a ring alone, such as `(a + b) << c == (a << c) + (b << c)`.
//!
//! Both sides are multiplied out, modulo their width. A bitwise expression is a sum of conjunctions, as in
//! `a ^ b = a + b - 2 (a & b)`. Solvers need seconds for such laws at 256 bits, or never finish.

use super::polynomial::{MOST_STEPS, Polynomial, add, multiply};
use crate::{Op, Term, Terms, U256, mask};

const MINUS_ONE: U256 = U256::MAX;

struct Reader<'t> {
    terms: &'t mut Terms,
    steps: usize,
}

impl Reader<'_> {
    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MOST_STEPS).then_some(())
    }

    fn whole(&self, term: Term) -> Polynomial<U256> {
        [self.terms.value(term).map_or_else(|| (vec![term], U256::ONE), |value| (Vec::new(), value))].into()
    }

    /// Congruent to the unsigned value of `term`, modulo 2^`bits`.
    fn read(&mut self, term: Term, bits: u16) -> Option<Polynomial<U256>> {
        self.step()?;
        let (args, one) = (self.terms.args(term).to_vec(), Term::small(term.width(), 1));
        match (self.terms.op(term), &args[..]) {
            (Some(Op::Concat), parts) => {
                let (mut sum, mut low) = (Polynomial::new(), 0);
                for &part in parts.iter().rev() {
                    if low < bits {
                        sum = add(sum, &self.read(part, bits - low)?, U256::ONE << low)?;
                    }
                    low += part.width();
                }
                Some(sum)
            }
            (Some(Op::And | Op::Or | Op::Xor), _) => {
                self.read_bits(term)?.into_iter().try_fold(Polynomial::new(), |sum, (operands, times)| {
                    add(sum, &self.conjunction(operands, term.width(), bits)?, times)
                })
            }
            // The rest may wrap at their own width.
            _ if term.width() < bits => Some(self.whole(term)),
            (Some(Op::Extract(0)), &[wider]) => self.read(wider, bits),
            (Some(Op::Mul), &[a, b]) => multiply(&self.read(a, bits)?, &self.read(b, bits)?),
            (Some(Op::Shl), &[a, amount]) if a != one => {
                let power = self.terms.binary(Op::Shl, one, amount);
                multiply(&self.read(a, bits)?, &self.whole(power))
            }
            (Some(Op::Sum), _) => args[1..].chunks(2).try_fold(self.whole(args[0]), |sum, pair| {
                add(sum, &self.read(pair[1], bits)?, self.terms.value(pair[0])?)
            }),
            _ => Some(self.whole(term)),
        }
    }

    /// Each bit of `term`, in the same bit of its operands.
    fn read_bits(&mut self, term: Term) -> Option<Polynomial<U256>> {
        self.step()?;
        let (args, ones) = (self.terms.args(term).to_vec(), self.terms.ones(term.width()));
        match (self.terms.op(term), &args[..]) {
            (Some(op @ (Op::And | Op::Or | Op::Xor)), &[a, b]) => {
                let (a, b) = (self.read_bits(a)?, self.read_bits(b)?);
                // A bit is its own square.
                let both = multiply(&a, &b)?.into_iter().try_fold(Polynomial::new(), |sum, (mut factors, times)| {
                    factors.dedup();
                    add(sum, &[(factors, U256::ONE)].into(), times)
                })?;
                let times = if op == Op::Or { MINUS_ONE } else { MINUS_ONE << 1 };
                if op == Op::And { Some(both) } else { add(add(a, &b, U256::ONE)?, &both, times) }
            }
            (Some(Op::Sum), &[constant, factor, flipped]) if constant == ones && factor == ones => {
                add([(Vec::new(), U256::ONE)].into(), &self.read_bits(flipped)?, MINUS_ONE)
            }
            _ => Some([(vec![term], U256::ONE)].into()),
        }
    }

    fn conjunction(&mut self, mut operands: Vec<Term>, width: u16, bits: u16) -> Option<Polynomial<U256>> {
        if let [only] = operands[..] {
            return self.read(only, bits);
        }
        operands.sort_by_key(|&operand| self.terms.order(operand));
        let ones = self.terms.ones(width);
        let all = operands.into_iter().fold(ones, |all, operand| self.terms.binary(Op::And, all, operand));
        Some(self.whole(all))
    }
}

impl Terms {
    /// Decides the equality if the two sides differ by a constant.
    pub(super) fn eq_by_ring_laws(&mut self, a: Term, b: Term) -> Option<Term> {
        // Nearly all equalities are between other variables, and those are not worth reading.
        if self.node(a)?.variable_bits != self.node(b)?.variable_bits {
            return None;
        }
        let (mut reader, bits) = (Reader { terms: self, steps: 0 }, a.width());
        let mut difference = add(reader.read(a, bits)?, &reader.read(b, bits)?, MINUS_ONE)?;
        difference.retain(|_, coefficient| !(*coefficient & mask(bits)).is_zero());
        difference.keys().all(Vec::is_empty).then(|| Term::bool(difference.is_empty()))
    }
}
