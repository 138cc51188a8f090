//! Products, quotients and remainders.

use crate::fold::{is_negative, mask};
use crate::{Op, Sort, Term, Terms, U256};

impl Terms {
    #[inline]
    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Mul, a, b)
    }

    pub(super) fn symbolic_mul(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = self.ordered(a, b);
        if let Some(factor) = self.value(b) {
            return self.scale(a, factor);
        }
        for (choice, other) in [(a, b), (b, a)] {
            if self.leaves(choice) == 2 {
                return self.map_branches(choice, |terms, side| terms.mul(side, other));
            }
        }
        self.bits_node(Op::Mul, &[a, b])
    }

    pub(super) fn symbolic_overflow(&mut self, op: Op, a: Term, b: Term) -> Term {
        let [a, b] = self.ordered(a, b);
        match self.value(b) {
            Some(U256::ZERO) => Term::FALSE,
            Some(factor) if op == Op::ProductOverflows => {
                let most = self.constant(a.width(), mask(a.width()) / factor);
                self.ult(most, a)
            }
            _ => self.intern(op, Sort::Bool, &[a, b]),
        }
    }

    pub(super) fn symbolic_udiv(&mut self, a: Term, b: Term) -> Term {
        let width = a.width();
        if b.is_zero() {
            return b;
        }
        if let Some(divisor) = self.value(b) {
            if divisor.is_power_of_two() {
                return self.shift_right(a, divisor.trailing_zeros() as u16);
            }
            if let Some(quotient) = self.exact_quotient(a, divisor) {
                return quotient;
            }
        }
        let cofactor = match self.matching(a, Op::Mul) {
            _ if a == b => Some(Term::small(width, 1)),
            Some([x, y]) if (x == b || y == b) && self.binary(Op::ProductOverflows, x, y) == Term::FALSE => {
                Some(if x == b { y } else { x })
            }
            _ => None,
        };
        if let Some(cofactor) = cofactor {
            let by_zero = self.is_zero(b);
            return self.ite(by_zero, Term::zero(width), cofactor);
        }
        if self.leaves(b) == 2 {
            return self.map_branches(b, |terms, side| terms.binary(Op::Udiv, a, side));
        }
        self.bits_node(Op::Udiv, &[a, b])
    }

    /// `a / divisor`, if `a` is a sum that cannot wrap and `divisor` divides each of its coefficients.
    fn exact_quotient(&mut self, a: Term, divisor: U256) -> Option<Term> {
        if self.op(a) != Some(Op::Sum) {
            return None;
        }
        let mut linear = self.linear(a);
        let mut most = linear.constant;
        for (term, coefficient) in &mut linear.summands {
            most = most.checked_add(coefficient.checked_mul(self.range(*term).high)?)?;
            let (quotient, U256::ZERO) = coefficient.div_rem(divisor) else { return None };
            *coefficient = quotient;
        }
        linear.constant /= divisor;
        (most <= mask(a.width())).then(|| self.sum(linear))
    }

    pub(super) fn symbolic_urem(&mut self, a: Term, b: Term) -> Term {
        match self.value(b) {
            _ if a == b => Term::zero(a.width()),
            _ if self.range(a).high < self.range(b).low => a,
            Some(divisor) if divisor.is_power_of_two() => {
                let low_bits = self.constant(a.width(), divisor - U256::ONE);
                self.binary(Op::And, a, low_bits)
            }
            _ => self.bits_node(Op::Urem, &[a, b]),
        }
    }

    pub(super) fn symbolic_signed_division(&mut self, op: Op, a: Term, b: Term) -> Term {
        let width = a.width();
        if a.is_zero() || b.is_zero() {
            Term::zero(width)
        } else if !is_negative(width, self.range(a).high) && !is_negative(width, self.range(b).high) {
            self.binary(if op == Op::Sdiv { Op::Udiv } else { Op::Urem }, a, b)
        } else if b.as_small() == Some(1) {
            if op == Op::Sdiv { a } else { Term::zero(width) }
        } else {
            self.bits_node(op, &[a, b])
        }
    }

    pub fn add_mod(&mut self, a: Term, b: Term, modulus: Term) -> Term {
        let most = self.range(a).high.checked_add(self.range(b).high);
        if most.is_some_and(|most| most <= mask(a.width())) {
            let sum = self.add(a, b);
            return self.binary(Op::Urem, sum, modulus);
        }
        let [a, b] = self.ordered(a, b);
        self.bits_node(Op::AddMod, &[a, b, modulus])
    }

    pub fn mul_mod(&mut self, a: Term, b: Term, modulus: Term) -> Term {
        if self.binary(Op::ProductOverflows, a, b) == Term::FALSE {
            let product = self.mul(a, b);
            return self.binary(Op::Urem, product, modulus);
        }
        let [a, b] = self.ordered(a, b);
        self.bits_node(Op::MulMod, &[a, b, modulus])
    }
}
