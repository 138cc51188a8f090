//! Foundry projects. Forge is the oracle wherever it can run a test.

mod equiv;
mod options;
mod reports;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use support::{Ran, finish, repository};

/// A built copy of `project/`. Tests that write to it take their own copy.
static PROJECT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("foundry-project");
    ["src", "test"].iter().for_each(|sources| _ = std::fs::remove_dir_all(folder.join(sources)));
    let original = repository("crates/cli/tests/foundry/project/.");
    assert!(Command::new("cp").arg("-Rp").arg(original).arg(&folder).status().unwrap().success());
    let built = forge(&folder, &["build"]);
    assert_eq!(built.status, 0, "{}", built.err);
    folder
});

fn forge(folder: &Path, arguments: &[&str]) -> Ran {
    finish(Command::new("forge").current_dir(folder).args(arguments))
}

/// By `Contract.function`: why forge fails the test, or `None` if it passes.
fn forge_test(folder: &Path, arguments: &[&str]) -> BTreeMap<String, Option<String>> {
    let report = forge(folder, &[&["test", "--json"], arguments].concat()).json();
    let mut results = BTreeMap::new();
    for (suite, ran) in report.as_object().unwrap() {
        for (test, result) in ran["test_results"].as_object().unwrap() {
            let name = format!("{}.{}", suite.rsplit(':').next().unwrap(), test.split('(').next().unwrap());
            let reason = result["reason"].as_str().unwrap_or_default().to_owned();
            results.insert(name, (result["status"] != "Success").then_some(reason));
        }
    }
    results
}

fn verify(folder: &Path, arguments: &[&str]) -> Ran {
    support::run(folder, &[&["verify", "--no-build", "--no-cache", "--json"], arguments].concat())
}

/// The one result that `name` matches.
fn result(name: &str, arguments: &[&str]) -> Value {
    let results = verify(&PROJECT, &[&["--match", name], arguments].concat()).results();
    assert_eq!(results.len(), 1, "{results:?}");
    results.into_values().next().unwrap()
}

/// `ok` must be proved and `bug` refuted. `hard` must not be refuted, and `undefined` not proved.
#[track_caller]
fn assert_as_named(ran: &Ran) {
    let is_wrong = |name: &str, verdict: &Value| match name.split('_').nth(1) {
        Some("ok") => verdict != "proved",
        Some("bug") => verdict != "refuted",
        Some("hard") => verdict == "refuted" || verdict == "vacuous",
        Some("undefined") => verdict == "proved" || verdict == "vacuous",
        _ => panic!("{name} does not say what to expect"),
    };
    let results = ran.results();
    let wrong = results.iter().filter(|(name, result)| is_wrong(name, &result["verdict"]));
    let wrong: Vec<String> =
        wrong.map(|(name, result)| format!("{name}: {}: {}", result["verdict"], result["reason"])).collect();
    assert!(!results.is_empty() && wrong.is_empty(), "{wrong:#?}");
}
