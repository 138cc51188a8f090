//! How long a generated run may be. Most numbers are too large to count up to, so only some of the work goes to long runs.

use everypath_exec::Run;

pub const MOST_FUEL: u64 = 3_000_000;
/// For one run in a whole search.
pub const FUEL_TO_PERSEVERE: u64 = 8 * MOST_FUEL;
/// Long runs get this much, and a part of what the others have used.
const FUEL_FOR_LONG_RUNS: u64 = 3 * MOST_FUEL;
const PARTS: u64 = 3;
/// Once that is spent, a run gets this much, or four times what a middling one needed.
const LEAST_FUEL: u64 = 10_000;
const MOST_SAMPLES: usize = 256;

#[derive(Default)]
pub struct Fuel {
    spent_on_long_runs: u64,
    spent_on_others: u64,
    /// Of the first runs that passed, in rising order.
    needs: Vec<u64>,
}

impl Fuel {
    fn usual(&self) -> u64 {
        self.needs.get(self.needs.len() / 2).map_or(0, |middling| 4 * middling).clamp(LEAST_FUEL, MOST_FUEL)
    }

    pub fn next(&self) -> u64 {
        let has_credit = self.spent_on_long_runs < FUEL_FOR_LONG_RUNS + self.spent_on_others / PARTS;
        if has_credit { MOST_FUEL } else { self.usual() }
    }

    pub fn record(&mut self, run: &Run, used: u64) {
        let is_long = used > 2 * self.usual() || used >= MOST_FUEL;
        *if is_long { &mut self.spent_on_long_runs } else { &mut self.spent_on_others } += used.min(MOST_FUEL);
        if matches!(run, Run::Passed) && self.needs.len() < MOST_SAMPLES {
            self.needs.insert(self.needs.partition_point(|&need| need < used), used);
        }
    }
}
