//! Random Java and WebAssembly programs get the verdict that running every input on an oracle gives.

mod java;
mod programs;
#[path = "../support/mod.rs"]
mod support;
mod wasm;

use everypath_engine::{Backend, Finding, Level, Options, STACK_BYTES};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// Long enough as a count of laps that induction is tried.
const X: Range<i32> = 0..40;
const Y: Range<i32> = -3..4;

static BACKEND: LazyLock<Arc<Backend>> =
    LazyLock::new(|| Arc::new(Backend::new(everypath_solver::find_program("z3").unwrap(), 2048, Arc::default())));

/// That every result is from `low` to `high`, and none is `absent`.
struct Claim {
    low: i32,
    high: i32,
    absent: i32,
    is_true: bool,
}

impl Claim {
    /// It holds, or only just fails.
    fn about(results: &[i32], seed: u64) -> Claim {
        let mut rng = SmallRng::seed_from_u64(!seed);
        let (mut low, mut high) = (*results.iter().min().unwrap(), *results.iter().max().unwrap());
        let mut absent = results.choose(&mut rng).unwrap().wrapping_add(1);
        match rng.random_range(0..6) {
            0 => low = low.saturating_add(1),
            1 => high = high.saturating_sub(1),
            2 => absent = absent.wrapping_sub(1),
            _ => absent = (0..).map(|step| absent.wrapping_add(step)).find(|value| !results.contains(value)).unwrap(),
        }
        let is_true = results.iter().all(|&result| (low..=high).contains(&result) && result != absent);
        Claim { low, high, absent, is_true }
    }
}

/// Without generated tests, which would hide a false proof behind their own counterexample.
fn options(seed: u64) -> Options {
    let settings = [(true, true, false), (true, true, true), (true, false, false), (false, true, true)];
    let (merge, summaries, summarise_all) = settings[seed as usize % settings.len()];
    Options { timeout: Duration::from_secs(5), merge, summaries, summarise_all, trials: 0, store: None }
}

/// `judge` gives the truth and our finding for each of some seeds. `EVERYPATH_ROUNDS` multiplies their number.
fn compare(judge: fn(Range<u64>) -> Vec<(bool, Finding)>) {
    const BATCH: u64 = 100;
    let batches: u64 = std::env::var("EVERYPATH_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    let mut decided = 0;
    for seeds in (0..batches).map(|batch| batch * BATCH..(batch + 1) * BATCH) {
        let batch = seeds.clone();
        let outcomes = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || judge(batch));
        for (seed, (is_true, finding)) in seeds.zip(outcomes.unwrap().join().unwrap()) {
            let wrong = if is_true { Level::Refuted } else { Level::Proved };
            assert!(![wrong, Level::Vacuous].contains(&finding.level), "seed {seed}: {finding:?}");
            match finding.level {
                Level::Proved | Level::Refuted => decided += 1,
                _ => println!("seed {seed} is open: {} {:?}", finding.reason, finding.bounds),
            }
        }
    }
    println!("{decided} of {} were decided", batches * BATCH);
    assert!(decided * 2 > batches * BATCH);
}
