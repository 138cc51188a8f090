//! Seeded property tests of terms and their encodings.

mod bisection;
mod contracts;
mod deciders;
mod declared;
mod diagrams;
mod encodings;
mod float_ranges;
mod formula;
mod guesses;
mod identities;
mod linearisation;
mod propagation;
mod rewrites;
mod unbounded;
mod unsat_cache;

use everypath_solver::{Answer, Backend, Encoding, Solver, find_program};
use everypath_term::{Term, Terms};
use std::sync::Arc;
use std::time::Duration;

/// The seeds to try. `EVERYPATH_ROUNDS` multiplies their number.
fn rounds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("EVERYPATH_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

fn backend() -> Arc<Backend> {
    Arc::new(Backend::new(find_program("z3").unwrap(), 2048, Arc::default()))
}

/// Whether `conditions` are satisfiable, if the solver finds out. Without an encoding it may use any means.
fn answer_within(
    timeout: Duration,
    backend: &Arc<Backend>,
    encoding: Option<Encoding>,
    terms: &mut Terms,
    conditions: &[Term],
) -> Option<bool> {
    let mut solver = Solver::new(backend.clone());
    encoding.into_iter().for_each(|encoding| solver.use_only(encoding));
    match solver.check(terms, conditions, timeout) {
        Answer::Sat(_) => Some(true),
        Answer::Unsat => Some(false),
        Answer::Unknown(_) => None,
    }
}

/// For easy queries, which only a busy machine makes slow.
fn answer(backend: &Arc<Backend>, encoding: Option<Encoding>, terms: &mut Terms, conditions: &[Term]) -> Option<bool> {
    answer_within(Duration::from_secs(10), backend, encoding, terms, conditions)
}
