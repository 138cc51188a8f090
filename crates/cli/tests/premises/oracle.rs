//! What forge sees when it runs a generated property on every input that matters, and the verdicts that this allows.

use crate::programs::{Suite, hash_of_secret};
use crate::support::finish;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

pub struct Truth {
    fails: bool,
    /// If an input may be the preimage of a hash that the source spells out.
    pub fails_with_secret: bool,
    /// If an address that is an input may have code.
    fails_with_stranger: bool,
    /// Whether no failure can have been missed.
    is_exhaustive: bool,
    /// Whether an input passes, or for an invariant whether any call to a target does.
    succeeds: bool,
    is_invariant: bool,
}

pub fn source(suites: &[Suite]) -> String {
    let test = |suite: &Suite| {
        let Suite { number, has_invariants, properties, .. } = suite;
        let arguments = format!(r#""Suite{number}.t.sol:Suite{number}", {}, {has_invariants}"#, properties.len());
        format!("    function test_{number}() external {{ survey({arguments}); }}\n")
    };
    let tests: String = suites.iter().map(test).collect();
    // Forge builds only what the chosen tests import.
    let imports: String = suites.iter().map(|suite| format!("import \"./Suite{}.t.sol\";\n", suite.number)).collect();
    format!("{}\n{imports}contract Survey is Oracle {{\n{tests}}}\n", include_str!("Oracle.sol"))
}

/// Builds the project too.
pub fn ask(project: &Path, suites: &[Suite]) -> BTreeMap<String, Truth> {
    let report = finish(Command::new("forge").current_dir(project).args(["test", "--json", "--mc", "Survey"])).json();
    let mut truths = BTreeMap::new();
    for suite in suites {
        let result = &report["test/Oracle.t.sol:Survey"]["test_results"][format!("test_{}()", suite.number)];
        let answers = result["reason"].as_str().unwrap().split_whitespace().map(str::parse::<u8>);
        let answers: Vec<u8> = answers.collect::<Result<_, _>>().unwrap_or_else(|_| panic!("{result}"));
        assert_eq!(answers.len(), suite.properties.len());
        for (property, answer) in answers.into_iter().enumerate() {
            let [fails, fails_with_secret, fails_with_stranger, is_cut_short, succeeds] =
                [0, 1, 2, 3, 4].map(|bit| answer >> bit & 1 == 1);
            let truth = Truth {
                fails: fails || (fails_with_secret && suite.reveals_secret(property)),
                fails_with_secret,
                fails_with_stranger,
                is_exhaustive: !is_cut_short && !suite.has_tied_inputs(),
                succeeds,
                is_invariant: suite.has_invariants,
            };
            truths.insert(suite.name(property), truth);
        }
    }
    truths
}

fn assumes(result: &Value, words: &str) -> bool {
    result["assumptions"].as_array().unwrap().iter().any(|text| text.as_str().unwrap().contains(words))
}

/// The whole hash or the address that it ends in.
pub fn assumes_secret_is_kept(result: &Value) -> bool {
    assumes(result, &hash_of_secret().to_string()[26..])
}

impl Truth {
    /// What is wrong with `result`.
    pub fn objection(&self, result: &Value) -> Option<&'static str> {
        // The stranger makes one sequence of calls. The test of protocols tries every attacker.
        let is_attack = result["counterexample"].get("callback").is_some();
        let can_fail = self.fails || self.fails_with_secret || self.fails_with_stranger || is_attack;
        Some(match result["verdict"].as_str().unwrap() {
            "proved" | "vacuous" if self.fails => "it fails under forge",
            "proved" if self.fails_with_secret && !assumes_secret_is_kept(result) => {
                "it fails for a preimage, and does not list the hash"
            }
            "proved" if self.fails_with_stranger && (self.is_invariant || !assumes(result, "no code")) => {
                "it fails if an address has code"
            }
            "proved" if self.is_exhaustive && !self.succeeds => "nothing ever succeeds",
            "vacuous" if self.succeeds => "something succeeds under forge",
            "refuted" if self.is_exhaustive && !can_fail => "it never fails under forge",
            _ => return None,
        })
    }
}
