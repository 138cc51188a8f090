//! Proofs from formulas that a front end derives from a claim, and from running a claim that has no variables.

use crate::{Domain, Proof, Report, Verdict};
use everypath_exec::{Gap, Run};
use everypath_solver::{Answer, Solver};
use everypath_term::{Model, Term, Terms};
use std::rc::Rc;
use std::time::Duration;

/// For a claim that can fail only where all of `denial` holds. A model of that need not be a counterexample.
pub fn by_solver<D: Domain>(
    solver: &mut Solver,
    terms: &mut Terms,
    denial: &[Term],
    timeout: Duration,
) -> Result<Report<D>, Rc<Model>> {
    match solver.check(terms, denial, timeout) {
        Answer::Unsat => Ok(Report::of(Verdict::Proved(Proof::unconditional()))),
        Answer::Unknown(doubt) => Ok(Report::unknown(Gap::Undecided(doubt))),
        Answer::Sat(model) => Err(model),
    }
}

/// For a claim whose only instance gave `run`.
pub fn by_evaluation<D: Domain>(run: Run) -> Report<D> {
    match run {
        Run::Passed => Report::of(Verdict::Proved(Proof::unconditional())),
        Run::CutShort(gap) => Report::unknown(gap),
        Run::Failed | Run::Discarded | Run::Ambiguous => Report::unknown(Gap::Untried),
    }
}
