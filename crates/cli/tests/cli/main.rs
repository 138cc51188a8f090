//! The command line from end to end: reports, exit statuses, bad input, and a solver that misbehaves.

mod bad_input;
mod limits;
mod reports;
mod solver_failures;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The project beside this file, built once.
fn built() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let project = support::repository("crates/cli/tests/cli/project");
        assert_eq!(support::run(&project, &["verify", "--no-cache", "--match", "Branching.testExample"]).status, 0);
        project
    })
}

fn verify(arguments: &[&str]) -> support::Ran {
    support::run(built(), &[&["verify", "--no-build", "--no-cache"], arguments].concat())
}
