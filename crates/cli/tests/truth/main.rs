//! Random Java, WebAssembly and IAM programs get the verdict that running every input on an oracle gives.

mod definitions;
mod evm;
mod iam;
mod inductive;
mod java;
mod objects;
mod programs;
mod recursive_objects;
#[path = "../support/mod.rs"]
mod support;
mod wasm;

use everypath_exec::{Backend, Options, STACK_BYTES};
use everypath_report::Suite;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tempfile::TempDir;

const Y: Range<i32> = -3..4;
const DECIDED: [&str; 2] = ["proved", "refuted"];

static BACKEND: LazyLock<Arc<Backend>> =
    LazyLock::new(|| Arc::new(Backend::new(everypath_solver::find_program("z3").unwrap(), 2048, Arc::default())));

/// A kind of programs, of `x` and `y`.
struct Family {
    functions: fn(u64) -> Vec<programs::Function>,
    claim: fn(&[i32], u64) -> Claim,
    /// Long enough as a count of iterations that induction is tried.
    x: Range<i32>,
    cells: i32,
    /// How many bytes apart the cells are in a linear memory. With fewer than four, they overlap.
    stride: i32,
    /// Names recur with this period, so that a cache whose keys leave something out would answer for another program.
    batch: u64,
    timeout: u64,
}

static PLAIN: Family = Family {
    functions: programs::random,
    claim: Claim::about,
    x: 0..40,
    cells: programs::CELLS,
    stride: 2,
    batch: 60,
    timeout: 1,
};

static INDUCTIVE: Family = Family {
    functions: inductive::random,
    claim: |results, _| Claim { low: 0, high: 0, absent: 1, is_true: results.iter().all(|&result| result == 0) },
    x: 0..inductive::LONGEST,
    cells: inductive::LONGEST + 1,
    stride: 4,
    batch: 8,
    timeout: 4,
};

static OBJECTS: Family = Family { batch: 3, timeout: 8, x: 0..inductive::LONGEST, ..INDUCTIVE };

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

struct Outcome {
    verdict: String,
    is_by_induction: bool,
}

/// Decides the programs of one machine.
struct Judge {
    folder: TempDir,
    family: &'static Family,
}

impl Judge {
    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    /// The seed picks the settings. With the cache, the program goes to the executable, under `arguments`.
    fn decide(&self, seed: u64, arguments: &[&str], open: impl FnOnce(Options) -> Box<dyn Suite>) -> Outcome {
        let mut rng = SmallRng::seed_from_u64(seed.rotate_left(32));
        if (seed % self.family.batch).is_multiple_of(10) {
            let timeout = self.family.timeout.to_string();
            let arguments = [&["verify", "--json", "--timeout", &timeout], arguments].concat();
            let ask = || support::run(self.folder.path(), &arguments).results().pop_first().unwrap().1;
            let verdict: String = ask()["verdict"].as_str().unwrap().into();
            if DECIDED.contains(&&*verdict) {
                let again = ask();
                assert!(again["cached"] == true && again["verdict"] == verdict, "seed {seed}: {again}");
            }
            return Outcome { verdict, is_by_induction: false };
        }
        let [merge, summaries, induction, summarise_all] = [0.75, 0.75, 0.75, 0.5].map(|p| rng.random_bool(p));
        let induction = induction || !std::ptr::eq(self.family, &PLAIN);
        // Without generated tests, which would hide a false proof behind their own counterexample.
        let (timeout, random_tests) = (Duration::from_secs(self.family.timeout), 0);
        let finding =
            open(Options { timeout, merge, summaries, induction, summarise_all, random_tests, ..Options::default() })
                .verify(0);
        let is_by_induction = finding.method.iter().any(|line| line.contains("induction"));
        Outcome { verdict: format!("{:?}", finding.level()).to_lowercase(), is_by_induction }
    }
}

/// `try_out` gives the truth and our outcome for each of some seeds. `EVERYPATH_ROUNDS` multiplies their number.
/// `EVERYPATH_PART` picks later seeds: a Java program is never freed, so a long run needs several processes.
fn compare(
    machine: &str,
    family: &'static Family,
    try_out: impl Fn(&Judge, Range<u64>) -> Vec<(bool, Outcome)> + Send + 'static,
) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let batches = 2 * setting("EVERYPATH_ROUNDS", 1);
    let first = batches * setting("EVERYPATH_PART", 0);
    let all = move || {
        let (judge, mut decided, mut inductions) = (Judge { folder: TempDir::new().unwrap(), family }, 0, 0);
        for seeds in (first..first + batches).map(|batch| batch * family.batch..(batch + 1) * family.batch) {
            for (seed, (is_true, outcome)) in seeds.clone().zip(try_out(&judge, seeds)) {
                let wrong = if is_true { "refuted" } else { "proved" };
                assert!(![wrong, "vacuous"].contains(&&*outcome.verdict), "seed {seed} is {}", outcome.verdict);
                decided += u64::from(DECIDED.contains(&&*outcome.verdict));
                inductions += u64::from(outcome.is_by_induction);
            }
        }
        (decided, inductions)
    };
    let (decided, inductions) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(all).unwrap().join().unwrap();
    println!("{machine}: {decided} of {} were decided, {inductions} by induction", batches * family.batch);
    // Enough to mean something. How many more depends on the machine's speed, and is for the benchmark.
    assert!(decided * 4 > batches * family.batch && inductions > 0);
}
