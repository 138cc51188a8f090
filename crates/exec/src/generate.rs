//! Tests on generated inputs.
//!
//! Most numbers are too large to count up to. So a run that uses up its fuel is followed by runs on narrow numbers,
//! which end and yet reach past the bounds of a proof. Only so much fuel goes to those two kinds.

use crate::concrete::{Refutation, Replay, Run, Start, concrete_explorer, replay, run_concretely};
use crate::inputs::{Assignment, Inputs};
use crate::{Engine, Machine};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::time::Instant;

/// A test that takes more steps than this is skipped.
const MOST_FUEL: u64 = 3_000_000;
const FUEL_FOR_LONG_RUNS: u64 = 3 * MOST_FUEL;
/// Once that is spent, a test gets this much, or four times what a middling one needed.
const LEAST_FUEL: u64 = 10_000;
const NARROW_BITS: u16 = 16;
const NARROW_RUNS_IN_A_ROW: usize = 16;
/// Testing stops after this many are skipped, and a few more for each that passed.
const MOST_SKIPPED: usize = 32;

#[derive(Default)]
struct Pace {
    narrow_runs_due: usize,
    spent_on_long_runs: u64,
    /// Of the runs that passed on numbers of any width, in rising order.
    needs: Vec<u64>,
}

impl Pace {
    fn has_spare_fuel(&self) -> bool {
        self.spent_on_long_runs < FUEL_FOR_LONG_RUNS
    }

    /// The most bits in a number, and the fuel.
    fn next(&self) -> (u16, u64) {
        let middling = self.needs.get(self.needs.len() / 2).copied().unwrap_or(0);
        match (self.has_spare_fuel(), self.narrow_runs_due) {
            (false, _) => (u16::MAX, (4 * middling).clamp(LEAST_FUEL, MOST_FUEL)),
            (true, 0) => (u16::MAX, MOST_FUEL),
            (true, _) => (NARROW_BITS, MOST_FUEL),
        }
    }

    fn record(&mut self, run: &Run, used: u64) {
        let (bits, fuel) = self.next();
        if bits == NARROW_BITS {
            self.narrow_runs_due -= 1;
            self.spent_on_long_runs += used;
        } else if used >= fuel {
            self.narrow_runs_due = NARROW_RUNS_IN_A_ROW;
            self.spent_on_long_runs += used;
        } else if matches!(run, Run::Passed) {
            self.needs.insert(self.needs.partition_point(|&need| need < used), used);
        }
    }
}

/// Runs generated inputs until `deadline`. Returns how many passed, unless one failed.
pub fn test<M: Machine>(
    engine: &Engine<M>,
    start: &Start<M>,
    body: &M::Routine,
    deadline: Instant,
) -> Result<usize, Box<Refutation<M>>> {
    let (mut passed, mut skipped, mut pace) = (0, 0, Pace::default());
    // Most inputs may be discarded, so more are tried than are asked for.
    for seed in 0..engine.options.trials as u64 * 8 {
        let time = deadline.saturating_duration_since(Instant::now());
        if passed >= engine.options.trials
            || skipped > MOST_SKIPPED + 4 * passed
            || time.is_zero()
            || engine.backend.is_cancelled()
        {
            break;
        }
        let (bits, fuel) = pace.next();
        let inputs = Inputs::Random(Assignment::default(), SmallRng::seed_from_u64(seed), bits);
        let mut explorer = concrete_explorer(engine, inputs, time, fuel);
        let run = run_concretely(&mut explorer, start, body);
        pace.record(&run, explorer.work);
        match (run, explorer.context.inputs) {
            (Run::Passed, _) => passed += 1,
            (Run::Inconclusive(_), _) => skipped += 1,
            (Run::Failed, Inputs::Random(inputs, ..)) => {
                if let Replay::Failed(refutation) = replay(engine, start, body, inputs, u64::MAX) {
                    return Err(refutation);
                }
            }
            _ => {}
        }
    }
    Ok(passed)
}
