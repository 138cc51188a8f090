//! Quotients of products that are twice as wide as their factors, and square roots. Contracts are made of these.

use crate::{Op, Term, Terms, U256};

impl Terms {
    /// The low word of `a * b / divisor`.
    pub fn mul_div(&mut self, a: Term, b: Term, divisor: Term) -> Term {
        let zero = Term::zero(a.width());
        if self.binary(Op::ProductOverflows, a, b) == Term::FALSE || divisor.as_small().is_some_and(|it| it <= 1) {
            let product = self.mul(a, b);
            return self.binary(Op::Udiv, product, divisor);
        } else if divisor == a || divisor == b {
            let by_zero = self.is_zero(divisor);
            return self.ite(by_zero, zero, if divisor == a { b } else { a });
        }
        let [a, b] = self.ordered(a, b);
        self.bits_node(Op::MulDiv, &[a, b, divisor])
    }

    /// The high word of `a * b / divisor`.
    pub fn mul_div_high(&mut self, a: Term, b: Term, divisor: Term) -> Term {
        if divisor == a || divisor == b {
            return Term::zero(a.width());
        }
        let [a, b] = self.ordered(a, b);
        self.bits_node(Op::MulDivHigh, &[a, b, divisor])
    }

    /// The high word of `a * b`.
    pub fn mul_high(&mut self, a: Term, b: Term) -> Term {
        self.mul_div_high(a, b, Term::small(a.width(), 1))
    }

    /// The factors, if `term` is the high word of their product.
    pub fn as_mul_high(&self, term: Term) -> Option<[Term; 2]> {
        let [a, b, divisor] = self.matching(term, Op::MulDivHigh)?;
        (self.value(divisor) == Some(U256::ONE)).then_some([a, b])
    }

    /// Rounded down.
    pub fn square_root(&mut self, a: Term) -> Term {
        self.bits_node(Op::Sqrt, &[a])
    }

    /// `high < divisor` is how libraries ask whether a quotient fits in a word.
    pub(super) fn ult_of_high_word(&mut self, high: Term, divisor: Term) -> Option<Term> {
        let [a, b] = self.as_mul_high(high)?;
        let excess = self.mul_div_high(a, b, divisor);
        let conditions = [self.is_nonzero(divisor), self.is_zero(excess)];
        Some(self.all(conditions))
    }
}
