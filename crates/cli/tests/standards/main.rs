//! The Solidity library, and the rules of standards.

mod generating;
mod library;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// They suit the project's own tests, and must not reach the rules.
const SETTINGS: &str = "[profile.default]
no_match_test = 'check_'
invariant.fail_on_revert = true
deny = 'warnings'
";

fn project() -> TempDir {
    support::folder_with(&[
        ("foundry.toml", SETTINGS),
        ("src/Tokens.sol", include_str!("Tokens.sol")),
        ("src/Others.sol", include_str!("Others.sol")),
    ])
}

/// Each test's status.
fn under_forge(folder: &Path) -> BTreeMap<String, String> {
    let (report, mut statuses) =
        (support::finish(Command::new("forge").current_dir(folder).args(["test", "--json"])).json(), BTreeMap::new());
    for (suite, ran) in report.as_object().unwrap() {
        for (test, result) in ran["test_results"].as_object().unwrap() {
            statuses.insert(format!("{suite}.{test}"), result["status"].as_str().unwrap().into());
        }
    }
    statuses
}
