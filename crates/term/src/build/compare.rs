//! Equality and order. Signed order is unsigned order after adding half the modulus.

use crate::fold::{is_negative, mask};
use crate::{IntOp, Op, Sort, Term, Terms, U256};

impl Terms {
    #[inline]
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        self.note_comparison(a, b);
        if a == b || (a.is_constant() && b.is_constant()) { Term::bool(a == b) } else { self.binary(Op::Eq, a, b) }
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    #[inline]
    pub fn is_zero(&mut self, a: Term) -> Term {
        self.eq(a, Term::zero(a.width()))
    }

    #[inline]
    pub fn is_nonzero(&mut self, a: Term) -> Term {
        let zero = self.is_zero(a);
        self.not(zero)
    }

    /// Whether two lists of terms of matching sorts are equal throughout.
    pub fn all_equal(&mut self, left: &[Term], right: &[Term]) -> Term {
        let mut equalities = Vec::with_capacity(left.len());
        for (&a, &b) in left.iter().zip(right) {
            match self.eq(a, b) {
                Term::FALSE => return Term::FALSE,
                equal => equalities.push(equal),
            }
        }
        self.all(equalities)
    }

    #[inline]
    pub fn ult(&mut self, a: Term, b: Term) -> Term {
        self.note_comparison(a, b);
        match (a.as_small(), b.as_small()) {
            (Some(x), Some(y)) => Term::bool(x < y),
            _ => self.binary(Op::Ult, a, b),
        }
    }

    pub fn ule(&mut self, a: Term, b: Term) -> Term {
        let greater = self.ult(b, a);
        self.not(greater)
    }

    pub fn slt(&mut self, a: Term, b: Term) -> Term {
        let width = a.width();
        if let (Some(x), Some(y), 64..) = (a.as_small(), b.as_small(), width) {
            return Term::bool(x < y);
        }
        if !is_negative(width, self.range(a).high) && !is_negative(width, self.range(b).high) {
            return self.ult(a, b);
        }
        let half = U256::ONE << usize::from(width - 1);
        let (a, b) = (self.offset(a, half), self.offset(b, half));
        self.ult(a, b)
    }

    pub fn sle(&mut self, a: Term, b: Term) -> Term {
        let greater = self.slt(b, a);
        self.not(greater)
    }

    pub(super) fn symbolic_eq(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = self.ordered(a, b);
        if a == b {
            return Term::TRUE;
        } else if a.is_bool() {
            let not_a = self.not(a);
            return self.ite(b, a, not_a);
        } else if a.is_unbounded() {
            return if self.sort(a) == Sort::Int { self.int(IntOp::Eq, &[a, b]) } else { self.eq_of_lists(a, b) };
        } else if self.range(a).meet(&self.range(b)).is_none() {
            return Term::FALSE;
        }
        let rewritten = (self.eq_of_structure(a, b))
            .or_else(|| self.eq_of_structure(b, a))
            .or_else(|| self.eq_by_ring_laws(a, b))
            .or_else(|| self.eq_of_slices(a, b))
            .or_else(|| self.eq_of_sums(a, b))
            .or_else(|| self.eq_of_remainders(a, b));
        rewritten.unwrap_or_else(|| self.intern(Op::Eq, Sort::Bool, &[a, b]))
    }

    fn eq_of_structure(&mut self, a: Term, b: Term) -> Option<Term> {
        let op = self.op(a)?;
        match (op, self.args(a)) {
            (Op::Ite, &[_, x, y]) => {
                let decides = |side: Term| side == b || (side.is_constant() && b.is_constant());
                let hashed = self.involves_hash(b) || self.involves_hash(x) || self.involves_hash(y);
                (decides(x) || decides(y) || hashed).then(|| {
                    self.descend((Op::Eq, a, b), |terms| terms.map_branches(a, |terms, side| terms.eq(side, b)))
                })
            }
            (Op::Xor, &[x, y]) if b.is_zero() => Some(self.eq(x, y)),
            (Op::Or, &[x, y]) if b.is_zero() => Some(self.all_equal(&[x, y], &[b, b])),
            (Op::Udiv | Op::Sdiv, &[product, divisor]) => self.eq_of_checked_product(op, product, divisor, b),
            (Op::MulDivHigh, &[x, y, divisor]) if b.is_zero() && divisor.as_small() == Some(1) => {
                let overflows = self.binary(Op::ProductOverflows, x, y);
                Some(self.not(overflows))
            }
            (Op::Extract(low), &[whole]) if b.is_zero() && low + a.width() == whole.width() => {
                Some(self.fits_in(whole, low))
            }
            (Op::Extract(0), &[whole]) if self.is_hash(whole) => self.eq_of_hash_ending(whole, b),
            (Op::Concat, &[top, rest]) if top.is_zero() => match self.op(rest) {
                Some(Op::Extract(0)) if self.args(rest)[0] == b => Some(self.fits_in(b, rest.width())),
                _ => None,
            },
            _ => None,
        }
    }

    fn fits_in(&mut self, a: Term, bits: u16) -> Term {
        let most = self.constant(a.width(), mask(bits));
        self.ule(a, most)
    }

    /// `x * y / x == y` is how compilers ask whether a product overflows.
    fn eq_of_checked_product(&mut self, division: Op, product: Term, x: Term, y: Term) -> Option<Term> {
        if !matches!(self.op(product), Some(Op::Mul | Op::Sum)) || self.mul(x, y) != product {
            return None;
        }
        let test = if division == Op::Udiv { Op::ProductOverflows } else { Op::SignedProductOverflows };
        let overflows = self.binary(test, x, y);
        let mut recovered = self.not(overflows);
        if division == Op::Sdiv {
            // The one overflow that the division undoes: -1 times the least number.
            let (minus_one, least) = (self.ones(x.width()), self.constant(x.width(), !mask(x.width() - 1)));
            let undone = self.all_equal(&[x, y], &[minus_one, least]);
            recovered = self.or(recovered, undone);
        }
        let (x_is_zero, y_is_zero) = (self.is_zero(x), self.is_zero(y));
        let zero_agrees = self.implies(x_is_zero, y_is_zero);
        Some(self.and(zero_agrees, recovered))
    }

    /// Compares concatenations part by part, where that cuts no other term in two.
    fn eq_of_slices(&mut self, a: Term, b: Term) -> Option<Term> {
        let cuts_cleanly = |term: Term, at: u16| {
            let mut low = term.width();
            let inside_part = |part: &Term| {
                low -= part.width();
                !part.is_constant() && low < at && at < low + part.width()
            };
            term.is_constant() || (self.op(term) == Some(Op::Concat) && !self.args(term).iter().any(inside_part))
        };
        let cuts = |term: Term| {
            let parts = if self.op(term) == Some(Op::Concat) { &self.args(term)[1..] } else { &[] };
            parts.iter().rev().scan(0, |at, part| {
                *at += part.width();
                Some(*at)
            })
        };
        let at = cuts(a).chain(cuts(b)).filter(|&at| cuts_cleanly(a, at) && cuts_cleanly(b, at)).max()?;
        let [a, b] = [a, b].map(|term| [self.extract(term, at, term.width() - at), self.extract(term, 0, at)]);
        Some(self.all_equal(&a, &b))
    }

    fn eq_of_sums(&mut self, a: Term, b: Term) -> Option<Term> {
        let width = a.width();
        let hashed = self.involves_hash(a) || self.involves_hash(b);
        if !hashed && self.op(a) != Some(Op::Sum) && self.op(b) != Some(Op::Sum) {
            return None;
        }
        let difference = self.difference(a, b);
        if hashed && let Some(decided) = self.eq_of_hashes(&difference) {
            return Some(decided);
        }
        let before = self.linear(a).summands.len() + self.linear(b).summands.len();
        match difference.summands[..] {
            [] => Some(Term::bool(difference.constant.is_zero())),
            [(term, factor)] if factor.bit(0) && term != a => {
                let value = difference.constant.wrapping_neg().wrapping_mul(factor.inv_ring()?);
                let value = self.constant(width, value);
                Some(self.eq(term, value))
            }
            _ if difference.summands.len() < before || (b.is_zero() && self.is_plain_difference(a)) => {
                let (subtracted, added) = difference.split(|_, coefficient| is_negative(width, coefficient));
                let (left, right) = (self.sum(added), self.sum(subtracted.negated()));
                (self.ordered(left, right) != [a, b]).then(|| self.eq(left, right))
            }
            _ => None,
        }
    }

    /// Whether `term` is `x - y`.
    fn is_plain_difference(&self, term: Term) -> bool {
        self.matching(term, Op::Sum).is_some_and(|[constant, first, _, second, _]| {
            let [first, second] = [first, second].map(|coefficient| self.value(coefficient).unwrap_or_default());
            constant.is_zero() && first.min(second) == U256::ONE && first.max(second) == mask(term.width())
        })
    }

    pub(super) fn symbolic_ult(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.range(a), self.range(b));
        if a == b || left.low >= right.high {
            return Term::FALSE;
        } else if left.high < right.low {
            return Term::TRUE;
        } else if (a.is_constant() && left.low == right.low) || (b.is_constant() && right.high == left.high) {
            return self.ne(a, b);
        } else if b.is_constant() && right.low - U256::ONE == left.low {
            let least = self.constant(a.width(), left.low);
            return self.eq(a, least);
        } else if a.is_constant() && left.low + U256::ONE == right.high {
            let most = self.constant(a.width(), right.high);
            return self.eq(b, most);
        } else if a.is_constant() {
            // One form for both directions, so that a bound and its opposite share a term.
            let next = self.constant(a.width(), left.low + U256::ONE);
            return self.ule(next, b);
        }
        let rewritten = (self.ult_of_narrow(a, b))
            .or_else(|| self.ult_of_sums(a, b))
            .or_else(|| self.ult_of_largest_factor(a, b))
            .or_else(|| self.ult_of_high_word(a, b));
        rewritten.unwrap_or_else(|| self.intern(Op::Ult, Sort::Bool, &[a, b]))
    }

    /// Compares zero-extended operands at their own width.
    fn ult_of_narrow(&mut self, a: Term, b: Term) -> Option<Term> {
        let padding = |term: Term| match (self.value(term), self.op(term)) {
            (Some(value), _) => Some(term.width() - value.bit_len() as u16),
            (_, Some(Op::Concat)) => Some(self.args(term)[0]).filter(|top| top.is_zero()).map(Term::width),
            _ => None,
        };
        let width = a.width() - padding(a)?.min(padding(b)?);
        (width < a.width()).then(|| {
            let (a, b) = (self.extract(a, 0, width), self.extract(b, 0, width));
            self.ult(a, b)
        })
    }

    fn ult_of_sums(&mut self, a: Term, b: Term) -> Option<Term> {
        let width = a.width();
        if self.op(a) != Some(Op::Sum) && self.op(b) != Some(Op::Sum) {
            return None;
        }
        let (left, right) = (self.linear(a), self.linear(b));
        if let (&[(term, U256::ONE)], Some(limit)) = (&left.summands[..], self.value(b))
            && term != a
            && self.is_plain_sum(a)
        {
            let limit = self.constant(width, limit.wrapping_sub(left.constant));
            return Some(self.ult(term, limit));
        }
        let difference = self.difference(a, b);
        let remaining = difference.summands.len();
        if remaining == left.summands.len() + right.summands.len() {
            return None;
        }
        let (excess, shortfall) = (self.sum(difference.clone()), self.sum(difference.negated()));
        let never_wraps =
            |x: Term, y: Term| self.range(x).high.checked_add(self.range(y).high).is_some_and(|sum| sum <= mask(width));
        if never_wraps(b, excess) {
            Some(Term::FALSE)
        } else if never_wraps(a, shortfall) {
            Some(self.is_nonzero(shortfall))
        } else if remaining < right.summands.len() {
            // `a < a - d` says that the subtraction borrowed.
            Some(self.ult(a, excess))
        } else {
            None
        }
    }

    /// `MAX / x < y` is how older compilers ask whether a product overflows.
    fn ult_of_largest_factor(&mut self, a: Term, y: Term) -> Option<Term> {
        let [most, x] = self.matching(a, Op::Udiv)?;
        (self.value(most) == Some(mask(a.width())) && !y.is_constant()).then(|| {
            let (x_is_zero, y_is_set) = (self.is_zero(x), self.is_nonzero(y));
            let (by_zero, overflows) = (self.and(x_is_zero, y_is_set), self.binary(Op::ProductOverflows, x, y));
            self.or(by_zero, overflows)
        })
    }
}
