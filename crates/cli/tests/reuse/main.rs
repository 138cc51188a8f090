//! Large projects: the call graph, the cache, clusters, and the reports for CI.

mod cache;
mod cluster;
mod graph;
mod reports;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The project beside this file, built once.
fn built() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let project = support::repository("crates/cli/tests/reuse/project");
        assert_eq!(support::run(&project, &["verify", "--no-cache", "--json"]).verdicts(), expected());
        project
    })
}

fn expected() -> BTreeMap<String, String> {
    let verdict = |name| (format!("BankTest.check_{name}"), if name == "wrong" { "refuted" } else { "proved" }.into());
    ["deposit", "interest", "limit", "parity", "size", "version", "wrong"].map(verdict).into()
}

fn uncached(command: &str, arguments: &[&str]) -> support::Ran {
    support::run(built(), &[&[command, "--no-build", "--no-cache"], arguments].concat())
}
