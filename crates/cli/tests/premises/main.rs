//! Random Foundry suites, in which summaries, merges, inductions and the cache can each lose a premise.
//!
//! No verdict may contradict forge, and none may depend on what ran before it. `EVERYPATH_ROUNDS` multiplies the number
//! of suites, and `EVERYPATH_PART` picks later seeds.

mod oracle;
mod programs;
#[path = "../support/mod.rs"]
mod support;

use oracle::Truth;
use programs::Suite;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ops::Range;
use tempfile::TempDir;

const SUITES: u64 = 32;
const CONFIGURATION: &str = "[profile.default]
optimizer = true
gas_limit = 9223372036854775807
memory_limit = 1073741824
";

type Results = BTreeMap<String, Value>;

struct Project {
    folder: TempDir,
    suites: Vec<Suite>,
    truths: BTreeMap<String, Truth>,
    /// Gathered, so that one run of the test shows them all.
    faults: Vec<String>,
}

fn is_decided(result: &Value) -> bool {
    ["proved", "refuted", "vacuous"].iter().any(|verdict| result["verdict"] == *verdict)
}

impl Project {
    fn new(suites: Vec<Suite>) -> Project {
        let files = [("foundry.toml", CONFIGURATION), ("test/Shared.sol", include_str!("Shared.sol"))];
        let mut project =
            Project { folder: support::folder_with(&files), suites, truths: BTreeMap::new(), faults: Vec::new() };
        project.build();
        project
    }

    fn build(&mut self) {
        let write = |name: &str, text| std::fs::write(self.folder.path().join(format!("test/{name}.t.sol")), text);
        self.suites.iter().for_each(|suite| write(&format!("Suite{}", suite.number), suite.source()).unwrap());
        write("Oracle", oracle::source(&self.suites)).unwrap();
        self.truths = oracle::ask(self.folder.path(), &self.suites);
    }

    /// Holds each verdict against the oracle.
    fn verify(&mut self, flags: &[&str]) -> Results {
        let usual = ["verify", "--json", "--no-build", "--mc", "Suite", "--timeout", "2", "--invariant-depth", "3"];
        let results = support::run(self.folder.path(), &[&usual, flags].concat()).results();
        for (name, result) in &results {
            if let Some(objection) = self.truths[name].objection(result) {
                self.faults.push(format!("{name} is {} with {flags:?}, but {objection}", result["verdict"]));
            }
        }
        results
    }

    /// With nothing to share, each property is as if it ran alone.
    fn verify_apart(&mut self) -> Results {
        let results = self.verify(&["--no-cache", "--no-summaries"]);
        assert!(results.keys().eq(self.truths.keys()));
        for verdict in ["proved", "refuted"] {
            let count = results.values().filter(|result| result["verdict"] == verdict).count();
            println!("{count} of {} are {verdict}", results.len());
            assert!(count * 10 > results.len(), "only {count} are {verdict}");
        }
        results
    }

    /// Only a verdict that was lost to the time limit may differ from `expected`.
    fn verify_like(&mut self, expected: &Results, flags: &[&str]) -> Results {
        let results = self.verify(flags);
        for (name, result) in results.iter().filter(|(name, result)| is_decided(result) && is_decided(&expected[*name]))
        {
            let outcome = |it: &Value| match it["verdict"].as_str().unwrap() {
                "proved" => format!("proved, assuming {}", it["assumptions"]),
                verdict => verdict.into(),
            };
            let [alone, shared] = [&expected[name], result].map(outcome);
            if alone != shared && !self.has_learned_secret(name, &expected[name], result) {
                self.faults.push(format!("{name} is {alone} alone, but with {flags:?} it is {shared}"));
            }
        }
        results
    }

    /// A summary may hash the secret on a path that its user does not take, and so lead to a true counterexample.
    fn has_learned_secret(&self, name: &str, alone: &Value, shared: &Value) -> bool {
        let is_its = |suite: &&Suite| name.starts_with(&format!("Suite{}.", suite.number));
        self.suites.iter().find(is_its).is_some_and(|suite| suite.holds_secret)
            && oracle::assumes_secret_is_kept(alone)
            && shared["verdict"] == "refuted"
    }

    fn assert_no_faults(self) {
        if !self.faults.is_empty() {
            panic!("{}\nThe project is in {}", self.faults.join("\n"), self.folder.keep().display());
        }
    }
}

fn batches() -> impl Iterator<Item = Range<u64>> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (rounds, part) = (setting("EVERYPATH_ROUNDS", 1), setting("EVERYPATH_PART", 0));
    (part * rounds..(part + 1) * rounds).map(|batch| batch * SUITES..(batch + 1) * SUITES)
}

fn compare(has_invariants: bool) {
    for seeds in batches() {
        let mut rng = SmallRng::seed_from_u64(seeds.start);
        let mut project =
            Project::new(seeds.map(Suite::new).filter(|suite| suite.has_invariants == has_invariants).collect());
        let alone = project.verify_apart();
        project.verify(&["--no-cache", "--no-merge"]);
        project.verify_like(&alone, &["--no-cache", "--jobs", "1"]);
        project.verify_like(&alone, &["--no-cache", "--jobs", "3", "--summarise-all"]);

        // One property of each suite at a time, each with the summaries that the earlier ones left in the cache.
        let mut order: Vec<usize> = (0..project.suites[0].properties.len()).collect();
        order.shuffle(&mut rng);
        for property in order {
            project.verify_like(&alone, &["--summarise-all", "--mt", &format!("_{property}")]);
        }

        project.suites.iter_mut().skip(1).for_each(Suite::edit);
        project.build();
        let alone = project.verify_apart();
        let edited = project.verify_like(&alone, &["--summarise-all"]);
        assert!([true, false].iter().all(|cached| edited.values().any(|result| result["cached"] == *cached)));
        project.assert_no_faults();
    }
}

#[test]
fn checks_agree_with_forge_whatever_ran_before() {
    compare(false);
}

#[test]
fn invariants_agree_with_forge_whatever_ran_before() {
    compare(true);
}
