//! The conditions under which a state is reached. Paths share their common start.

use everypath_term::{Facts, Term, Terms};
use std::cell::Cell;
use std::rc::Rc;

struct Link {
    before: Option<Path>,
    condition: Term,
    length: usize,
    facts: Facts,
    examined: Cell<bool>,
}

#[derive(Clone)]
pub struct Path(Rc<Link>);

impl Default for Path {
    fn default() -> Path {
        let (facts, examined) = (Facts::default(), Cell::new(true));
        Path(Rc::new(Link { before: None, condition: Term::TRUE, length: 0, facts, examined }))
    }
}

impl Path {
    pub fn facts(&self) -> &Facts {
        &self.0.facts
    }

    pub fn len(&self) -> usize {
        self.0.length
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is(&self, other: &Path) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// Whether its feasibility was already looked into. From now on it counts as such.
    pub fn mark_examined(&self) -> bool {
        self.0.examined.replace(true)
    }

    fn extended(&self, condition: Term, facts: Facts) -> Path {
        let (before, length) = (Some(self.clone()), self.len() + 1);
        Path(Rc::new(Link { before, condition, length, facts, examined: Cell::new(false) }))
    }

    /// `None` if the result is plainly infeasible.
    pub fn assuming(&self, terms: &mut Terms, condition: Term) -> Option<Path> {
        let mut path = self.clone();
        for conjunct in terms.conjuncts(condition) {
            if path.facts().truth(terms, conjunct) != Some(true) {
                let mut facts = path.facts().clone();
                path = facts.assume(terms, conjunct).then(|| path.extended(conjunct, facts))?;
            }
        }
        Some(path)
    }

    /// One side of a split. Facts are looked for only so deep, so the parts of a condition may be seen to hold where
    /// the whole is not, and the same split would be asked for again and again.
    pub fn deciding(&self, terms: &mut Terms, condition: Term, holds: bool) -> Option<Path> {
        let side = if holds { condition } else { terms.not(condition) };
        let path = self.assuming(terms, side)?;
        if path.facts().truth(terms, condition).is_some() {
            return Some(path);
        }
        let mut facts = path.facts().clone();
        facts.fix(terms, condition, Term::bool(holds));
        Some(path.extended(Term::TRUE, facts))
    }

    pub fn assuming_value(&self, terms: &mut Terms, term: Term, constant: Term) -> Option<Path> {
        let equal = terms.eq(term, constant);
        let path = self.assuming(terms, equal)?;
        let mut facts = path.facts().clone();
        facts.fix(terms, term, constant);
        Some(path.extended(Term::TRUE, facts))
    }

    /// The conditions after the first `length`, oldest first.
    pub fn since(&self, length: usize) -> Vec<Term> {
        let links = std::iter::successors(Some(self), |path| path.0.before.as_ref());
        let mut conditions: Vec<Term> =
            links.take_while(|path| path.len() > length).map(|path| path.0.condition).collect();
        conditions.reverse();
        conditions
    }

    pub fn conditions(&self) -> Vec<Term> {
        self.since(0)
    }

    pub fn common_start(&self, other: &Path) -> Path {
        let (mut a, mut b) = (self, other);
        while !a.is(b) {
            let longer = if a.len() >= b.len() { &mut a } else { &mut b };
            *longer = longer.0.before.as_ref().expect("paths of one exploration share their root");
        }
        a.clone()
    }
}
