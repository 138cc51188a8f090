//! Equalities between remainders by one modulus, which solvers find very hard when that is symbolic.
//!
//! Both sides are read as polynomials over the integers, in which the modulus is zero. That reading is right as long as
//! no sum or product wraps, so equal polynomials give a sufficient condition, and the equality stays as the alternative.

use super::polynomial::{MOST_STEPS, Polynomial, add, multiply};
use crate::{Op, Sort, Term, Terms, U256, mask};

struct Reader<'t> {
    terms: &'t mut Terms,
    modulus: Term,
    /// What must hold for nothing to wrap.
    conditions: Vec<Term>,
    steps: usize,
}

impl Reader<'_> {
    fn read(&mut self, term: Term) -> Option<Polynomial<i64>> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps <= MOST_STEPS)?;
        let (op, args) =
            (self.terms.op(term), if term.is_constant() { Vec::new() } else { self.terms.args(term).to_vec() });
        match (op, &args[..]) {
            _ if term == self.modulus || term.is_zero() => Some(Polynomial::new()),
            (Some(Op::Urem), &[a, modulus]) if modulus == self.modulus => self.read(a),
            (Some(Op::AddMod), &[a, b, modulus]) if modulus == self.modulus => add(self.read(a)?, &self.read(b)?, 1),
            (Some(Op::MulMod), &[a, b, modulus]) if modulus == self.modulus => multiply(&self.read(a)?, &self.read(b)?),
            (Some(Op::Mul), &[a, b]) => {
                self.require_fit(a, b);
                multiply(&self.read(a)?, &self.read(b)?)
            }
            (Some(Op::Sum), _) => self.read_sum(term),
            _ => Some(match term.as_small().and_then(|value| value.try_into().ok()) {
                Some(value) => [(Vec::new(), value)].into(),
                None => [(vec![term], 1)].into(),
            }),
        }
    }

    fn require_fit(&mut self, a: Term, b: Term) {
        let overflows = self.terms.binary(Op::ProductOverflows, a, b);
        self.conditions.push(self.terms.not(overflows));
    }

    fn read_sum(&mut self, term: Term) -> Option<Polynomial<i64>> {
        let (linear, width) = (self.terms.linear(term), term.width());
        // What is added, and what is taken away.
        let (mut totals, mut polynomial) = ([Term::zero(width); 2], Polynomial::new());
        for (summand, coefficient) in linear.summands.iter().copied().chain([(Term::small(width, 1), linear.constant)])
        {
            let opposite = coefficient.wrapping_neg() & mask(width);
            let (side, size): (usize, U256) = if opposite < coefficient { (1, opposite) } else { (0, coefficient) };
            polynomial = add(polynomial, &self.read(summand)?, i64::try_from(size).ok()? * [1, -1][side])?;
            let size = self.terms.constant(width, size);
            self.require_fit(summand, size);
            let part = self.terms.mul(summand, size);
            let total = self.terms.add(totals[side], part);
            self.conditions.push(self.terms.ule(totals[side], total));
            totals[side] = total;
        }
        self.conditions.push(self.terms.ule(totals[1], totals[0]));
        Some(polynomial)
    }
}

impl Terms {
    fn modulus_of(&self, term: Term) -> Option<Term> {
        matches!(self.op(term)?, Op::Urem | Op::AddMod | Op::MulMod).then(|| self.args(term).last().copied())?
    }

    /// `a` and `b` are in the order of an interned equality.
    pub(super) fn eq_of_remainders(&mut self, a: Term, b: Term) -> Option<Term> {
        let modulus = self.modulus_of(a).filter(|&modulus| b.is_zero() || self.modulus_of(b) == Some(modulus))?;
        let mut reader = Reader { terms: self, modulus, conditions: Vec::new(), steps: 0 };
        if reader.read(a)? != reader.read(b)? {
            return None;
        }
        let conditions = reader.conditions;
        let (nothing_wraps, equal) = (self.all(conditions), self.intern(Op::Eq, Sort::Bool, &[a, b]));
        Some(self.or(nothing_wraps, equal))
    }
}
