//! Lets the solver vary one call, so that it takes an edge that no call has taken, or fails.

use super::runner::Runner;
use everypath_exec::{Assignment, Deferred, Edge, Machine, Path, State, Tape};
use everypath_solver::{Answer, Doubt};
use rand::Rng;
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

const FUEL: u64 = 400_000;
/// It grows each time that the solver runs out of it on an edge.
const TIMEOUT: Duration = Duration::from_millis(80);
const MOST_FAILURES: usize = 8;

/// A path of the call, with the edge that it takes. Without one, it fails.
pub type Goal = (Option<Edge>, Path);

/// Runs the call with some of its inputs as variables, and then the check. The deepest goals come first.
pub fn goals<M: Machine>(runner: &mut Runner<'_, M>, from: Option<&State<M>>, tape: &Tape, are_all: bool) -> Vec<Goal> {
    runner.fuel = FUEL;
    runner.load(tape.clone());
    // A parser on a symbolic string would take all the time that generated inputs need.
    runner.explorer.limits.work_until = Some(Instant::now() + runner.explorer.limits.timeout);
    let generator = runner.generator();
    let open = tape.inputs.iter().filter(|input| !input.is_choice && (are_all || generator.rng.random()));
    generator.symbolic = open.map(|input| input.name).collect();
    (runner.edges().frontier, runner.explorer.ledger.deferred) = (Some(Vec::new()), Some(Deferred::default()));
    // What was found until the fuel ran out is as good as the rest.
    let ended = runner.advance(from).unwrap_or_default();
    let frontier = runner.edges().frontier.take().unwrap_or_default();
    _ = runner.check_all(ended);
    let failures = runner.explorer.ledger.deferred.take().unwrap_or_default().failures;
    runner.explorer.limits.work_until = None;
    runner.explorer.clear_ledger();
    runner.edges().discard();
    runner.generator().symbolic.clear();
    let failures = failures.into_iter().take(MOST_FAILURES).map(|path| (None, path));
    failures.chain(frontier.into_iter().rev().map(|(edge, path)| (Some(edge), path))).collect()
}

/// How often the solver has found no way to each edge. Many can never be taken.
#[derive(Default)]
pub struct Attempts(FxHashMap<Option<Edge>, Record>);

#[derive(Default)]
struct Record {
    misses: u32,
    timeouts: u32,
}

impl Attempts {
    /// `tape`, changed so that the call reaches `goal`.
    pub fn solve<M: Machine>(&mut self, runner: &mut Runner<'_, M>, (edge, path): &Goal, tape: &Tape) -> Option<Tape> {
        let Record { misses, timeouts } = self.0.entry(*edge).or_default();
        if edge.is_some_and(|edge| runner.edges().is_covered(edge))
            || !runner.generator().rng.random_ratio(1, 1 + misses.saturating_sub(2).saturating_pow(2))
        {
            return None;
        }
        let mut answer = runner.explorer.check(&path.conditions(), TIMEOUT * (1 << (*timeouts).min(4)));
        if matches!(answer, Answer::Unknown(Doubt::TimedOut)) {
            answer = runner.explorer.persist(&path.conditions());
        }
        *timeouts += u32::from(matches!(answer, Answer::Unknown(_)));
        *misses += if matches!(answer, Answer::Unknown(_)) { 2 } else { u32::from(edge.is_some()) };
        let Answer::Sat(model) = answer else { return None };
        let mut tape = tape.clone();
        Assignment::of_model(&runner.explorer.terms, &model).overwrite(&mut tape);
        Some(tape)
    }
}
