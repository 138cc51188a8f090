//! What the tests of procedures that need no solver share.

use everypath_solver::Outcome;
use everypath_term::{Evaluator, Facts, Term, Terms};

type Decide = fn(&Terms, &[Term], &Facts, usize, &mut dyn FnMut() -> bool) -> Option<Outcome>;

/// `None` if the steps run out.
pub fn is_satisfiable_by(decide: Decide, terms: &mut Terms, conditions: &[Term], steps: usize) -> Option<bool> {
    let mut facts = Facts::default();
    if !conditions.iter().all(|&condition| facts.assume(terms, condition)) {
        facts = Facts::default();
    }
    Some(match decide(terms, conditions, &facts, steps, &mut || true)? {
        Outcome::Sat(model) => {
            assert!(conditions.iter().all(|&condition| Evaluator::default().holds(terms, &model, condition)));
            true
        }
        Outcome::Unsat => false,
        Outcome::Unknown(doubt) => panic!("{doubt}"),
    })
}
