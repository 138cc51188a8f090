//! Connectives and if-then-else. A disjunction is the negation of a conjunction.

use crate::{Op, Sort, Term, Terms};
use smallvec::SmallVec;

impl Terms {
    #[inline]
    pub fn not(&mut self, a: Term) -> Term {
        match a.as_small() {
            Some(value) => Term::bool(value == 0),
            None => self.negated(a).unwrap_or_else(|| self.intern(Op::Not, Sort::Bool, &[a])),
        }
    }

    /// The `b` for which `a` is `not b`.
    pub fn negated(&self, a: Term) -> Option<Term> {
        self.matching(a, Op::Not).map(|[b]| b)
    }

    /// The parts of a conjunction, or else the term itself.
    pub fn conjuncts(&self, a: Term) -> SmallVec<[Term; 8]> {
        match self.op(a) {
            Some(Op::All) => self.args(a).into(),
            _ if a == Term::TRUE => SmallVec::new(),
            _ => smallvec::smallvec![a],
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::TRUE, other) | (other, Term::TRUE) => other,
            _ => self.all([a, b]),
        }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.any([a, b])
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        let negations: SmallVec<[Term; 8]> = parts.into_iter().map(|part| self.not(part)).collect();
        let none = self.all(negations);
        self.not(none)
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        let mut parts: SmallVec<[Term; 8]> = parts.into_iter().flat_map(|part| self.conjuncts(part)).collect();
        parts.sort_unstable();
        parts.dedup();
        let holds = |part: Term| parts.binary_search(&part).is_ok();
        if holds(Term::FALSE) || parts.iter().any(|&part| self.negated(part).is_some_and(holds)) {
            return Term::FALSE;
        }
        // Unit propagation into the disjunctions, one at a time.
        for (position, &part) in parts.iter().enumerate() {
            let Some(inner) = self.negated(part).filter(|&inner| self.op(inner) == Some(Op::All)) else { continue };
            let members = self.conjuncts(inner);
            let replacement = if members.iter().any(|&member| holds(self.not(member))) {
                Term::TRUE
            } else if members.iter().any(|&member| holds(member)) {
                let open: Vec<Term> = members.into_iter().filter(|&member| !holds(member)).collect();
                let rest = self.all(open);
                self.not(rest)
            } else {
                continue;
            };
            let mut simpler = parts.clone();
            simpler[position] = replacement;
            return self.all(simpler);
        }
        parts.sort_unstable_by_key(|&part| self.order(part));
        match parts[..] {
            [] => Term::TRUE,
            [only] => only,
            _ => self.intern(Op::All, Sort::Bool, &parts),
        }
    }

    /// 1 or 0, in `width` bits.
    #[inline]
    pub fn bit(&mut self, condition: Term, width: u16) -> Term {
        self.ite(condition, Term::small(width, 1), Term::zero(width))
    }

    #[inline]
    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match condition {
            Term::TRUE => a,
            Term::FALSE => b,
            _ if a == b => a,
            _ => self.symbolic_ite(condition, a, b),
        }
    }

    fn symbolic_ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        debug_assert_eq!(self.sort(a), self.sort(b));
        if let Some(positive) = self.negated(condition) {
            return self.symbolic_ite(positive, b, a);
        }
        if a.is_bool() {
            let otherwise = self.not(condition);
            if a == Term::TRUE || a == condition {
                return self.or(condition, b);
            } else if a == Term::FALSE || a == otherwise {
                return self.and(otherwise, b);
            } else if b == Term::FALSE || b == condition {
                return self.and(condition, a);
            } else if b == Term::TRUE || b == otherwise {
                return self.or(otherwise, a);
            }
        }
        for (taken, side, other) in [(true, a, b), (false, b, a)] {
            let Some([inner, x, y]) = self.matching(side, Op::Ite) else { continue };
            let here = if taken { condition } else { self.not(condition) };
            if inner == condition {
                return self.ite(here, if taken { x } else { y }, other);
            } else if other == x || other == y {
                let (inner, third) = if other == y { (inner, x) } else { (self.not(inner), y) };
                let both = self.and(here, inner);
                return self.ite(both, third, other);
            }
        }
        if self.matching(condition, Op::Eq).is_some_and(|sides| sides == [a, b] || sides == [b, a]) {
            return b;
        }
        if !a.is_bool()
            && a.is_scalar()
            && let Some(lifted) = self.lift_shared_summands(condition, a, b)
        {
            return lifted;
        }
        self.intern(Op::Ite, self.sort(a), &[condition, a, b])
    }
}
