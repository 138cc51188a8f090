//! Random programs, with revm as the judge.

mod programs;
mod worlds;

use alloy_primitives::U256;
use everypath_engine::{Backend, Options, Start, Verdict};
use everypath_term::interesting_value;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::sync::Arc;
use std::time::Duration;
use worlds::{BODY, Expectation};

/// The seeds to try. `EVERYPATH_ROUNDS` multiplies their number.
fn rounds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("EVERYPATH_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

fn backend() -> Arc<Backend> {
    Arc::new(Backend::new(everypath_solver::find_program("z3").unwrap(), 2048, Arc::default()))
}

#[test]
fn a_concrete_run_ends_as_on_revm() {
    let backend = backend();
    for seed in rounds(3000) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let arguments = [(); 2].map(|()| (interesting_value(&mut rng, 256), 0));
        let engine = Expectation::of_revm(programs::random(seed), arguments).engine(&backend, Options::default());
        assert!(engine.run_once(&Start::empty(), &BODY).is_some(), "seed {seed}");
    }
}

#[test]
fn verdicts_agree_with_revm_however_the_engine_is_set() {
    let (backend, mut decided, mut total) = (backend(), 0, 0);
    let settings =
        [(true, true, false), (true, true, true), (false, true, true), (true, false, false), (false, false, false)];
    for seed in rounds(60) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let arguments =
            [(U256::ZERO, 2), (if rng.random() { U256::ZERO } else { interesting_value(&mut rng, 256) }, 2)];
        let wrong_one = rng.random_range(0..16);
        for ((merge, summaries, summarise_all), is_true) in
            settings.into_iter().flat_map(|setting| [(setting, true), (setting, false)])
        {
            let mut expectation = Expectation::of_revm(programs::random(seed), arguments);
            if !is_true {
                let (succeeds, output) = &mut expectation.endings[wrong_one].1;
                match rng.random_range(0..=output.len()) {
                    0 => *succeeds ^= true,
                    position => output[position - 1] ^= 1,
                }
            }
            // Without generated tests, only the symbolic run can find the wrong ending.
            let options = Options {
                timeout: Duration::from_secs(1),
                merge,
                summaries,
                summarise_all,
                trials: 0,
                ..Options::default()
            };
            let verdict = expectation.engine(&backend, options.clone()).verify(&Start::empty(), &BODY).verdict;
            let answer = match verdict {
                Verdict::Proved => Some(true),
                Verdict::Refuted(_) => Some(false),
                Verdict::Vacuous => panic!("seed {seed} is vacuous with {options:?}"),
                _ => None,
            };
            assert_ne!(answer, Some(!is_true), "seed {seed} with {options:?}");
            (decided, total) = (decided + usize::from(answer.is_some()), total + 1);
        }
    }
    println!("{decided} of {total} were decided");
    assert!(decided * 2 > total);
}
