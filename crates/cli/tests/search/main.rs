//! The search for failures that lie past the bounds of a proof.

mod reporting;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use std::process::Command;
use std::sync::LazyLock;
use support::{copy_of, finish, folder_with, run};
use tempfile::TempDir;

static PROJECT: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = folder_with(&[("foundry.toml", ""), ("test/Search.t.sol", include_str!("Search.t.sol"))]);
    finish(Command::new("forge").current_dir(&folder).arg("build"));
    folder
});

fn verify(project: &TempDir, name: &str, flags: &[&str]) -> Value {
    let arguments = [&["verify", "--no-build", "--json", "--match", name], flags].concat();
    run(project.path(), &arguments).results().into_values().next().unwrap()
}

fn calls(result: &Value) -> Vec<&str> {
    let inputs = result["counterexample"].as_object().unwrap_or_else(|| panic!("{result}"));
    inputs.values().map(|call| call.as_str().unwrap().split(" from ").next().unwrap()).collect()
}

#[test]
fn a_long_sequence_is_shrunk_and_fails_under_forge() {
    let project = copy_of(PROJECT.path());
    let result = verify(&project, "nothingLost", &["--emit-tests", "test/emitted"]);
    assert_eq!(calls(&result), [vec!["Queue.join(n: 0)"; 15], vec!["Queue.join(n: 1000)"]].concat());
    let theirs = finish(Command::new("forge").current_dir(&project).args(["test", "--json", "--mt", "counterexample"]));
    assert!(theirs.json().to_string().contains("assertion failed"), "{}", theirs.json());
}

#[test]
fn the_solver_goes_on_from_a_deep_state() {
    let result = verify(&PROJECT, "shut", &["--no-cache"]);
    let calls = calls(&result);
    assert!(calls.len() > 30 && calls.last().unwrap().starts_with("Safe.unlock"), "{calls:?}");
}

#[test]
fn the_solvers_counterexample_is_shrunk() {
    let result = verify(&PROJECT, "solved", &["--no-cache", "--default-bytes-lengths", "0,1,2,32"]);
    assert_eq!(result["counterexample"], json!({ "x": "333333333333333334", "idle": "0", "text": "0x0001" }));
}

#[test]
fn a_deep_failure_behind_products_or_gas_is_found() {
    let [locked, fed] = ["locked", "fed"].map(|name| verify(&PROJECT, name, &["--no-cache"]));
    assert_eq!(calls(&locked).len(), 13, "{locked}");
    assert!(calls(&fed).len() > 15 && calls(&fed).iter().all(|&call| call == "Meter.poke()"), "{fed}");
}

#[test]
fn arrays_are_as_long_as_under_forge() {
    let result = verify(&PROJECT, "longList", &["--no-cache"]);
    assert_eq!(result["verdict"], "refuted", "{result}");
}

#[test]
fn a_call_that_did_not_end_is_run_further() {
    let result = verify(&PROJECT, "unground", &["--no-cache"]);
    assert_eq!(calls(&result).last(), Some(&"Mill.grind()"));
}

#[test]
fn a_call_that_changes_nothing_shows_what_reverted_calls_broke() {
    let result = verify(&PROJECT, "early", &["--no-cache"]);
    assert_eq!(calls(&result).last(), Some(&"Clock.rest()"));
}

#[test]
fn what_forge_passes_is_at_least_tested() {
    let result = verify(&PROJECT, "spelt", &["--no-cache", "--timeout", "10"]);
    assert!(result["verdict"] == "tested" && result["search"]["runs"].as_u64() >= Some(256), "{result}");
}

#[test]
fn a_bound_is_reported_only_if_tests_pass_beyond_it() {
    let result = verify(&PROJECT, "farOut", &["--no-cache", "--timeout", "10"]);
    assert!(result["verdict"] == "unknown" && result["reason"].to_string().contains("vm.invented"), "{result}");
}

#[test]
fn a_search_keeps_to_the_projects_depth_and_makes_its_calls() {
    let result = verify(&PROJECT, "withinTheDepth", &["--no-cache"]);
    assert!(result["verdict"] == "bounded" && result["search"]["depth"] == 12, "{result}");
    assert!(result["search"]["runs"].as_u64().unwrap() >= 12 * 50, "{result}");
}

#[test]
fn a_second_run_starts_from_the_last_counterexample() {
    let project = copy_of(PROJECT.path());
    // Under another seed the finding is not reused, but the corpus is.
    let [first, second] = ["1", "2"].map(|seed| verify(&project, "rare", &["--cache-dir", "kept", "--seed", seed]));
    assert!(first["verdict"] == "refuted" && second["cached"] == false, "{first} {second}");
    assert!(second["verdict"] == "refuted" && second["search"]["runs"] == 1, "{second}");

    for entry in walkdir::WalkDir::new(project.path().join("kept")).into_iter().flatten() {
        if entry.file_type().is_file() {
            std::fs::write(entry.path(), [0xff; 64]).unwrap();
        }
    }
    let third = verify(&project, "rare", &["--cache-dir", "kept", "--seed", "1"]);
    assert!(third["verdict"] == "refuted" && third["cached"] == false, "{third}");
}
