//! Kani's harnesses in a Cargo package or workspace.

mod build;
mod emit;
mod error;
mod harness;
mod inputs;
mod native;
mod suite;
mod toolchain;
mod verdict;
mod workspace;

pub use error::{Error, GET_RUST, GET_TARGET};
pub use toolchain::has_target;
pub use workspace::Selection;

use build::{Builder, Purpose};
use everypath_exec::{Backend, Options};
use everypath_report::{Suites, terminal};
use harness::Harnesses;
use std::path::Path;
use std::sync::Arc;
use suite::HarnessSuite;
use workspace::Workspace;

pub const MANIFEST: &str = "Cargo.toml";

/// One suite for each crate with harnesses, of the packages in `folder`. Counterexamples are written to `tests`.
pub fn open(
    folder: &Path,
    selection: &Selection,
    tests: Option<&Path>,
    backend: &Arc<Backend>,
    options: &Options,
) -> Result<Suites, Error> {
    let workspace = Workspace::read(folder)?;
    let (targets, none) = (workspace.targets(folder, selection)?, || Error::NoHarness(folder.into()));
    if targets.is_empty() {
        return Err(none());
    }
    let (builder, mut crates) = (Arc::new(Builder::new(workspace)?), Vec::new());
    let mut known = std::collections::BTreeSet::new();
    for mut target in targets {
        // If this fails, so does the build below, or each finding says so.
        if let Some(Ok(program)) = target.may_differ.then(|| builder.build(&target, Purpose::RunNatively)) {
            target.native_harnesses = native::harnesses(&program)?;
        }
        let mut harnesses = match Harnesses::new(&builder, &target, Purpose::Prove, backend, options) {
            // Few dependencies of tests build for wasm32, and Kani does not try without --tests.
            Err(error) if target.is_test && !selection.tests => {
                terminal::warn(&format!("the test {} is left out: {}", target.name, error.in_brief()));
                continue;
            }
            built => built?,
        };
        // A program is linked with its package's library, which may have the same name.
        harnesses.list.retain(|harness| known.insert((target.package.clone(), harness.path.clone())));
        crates.extend((!harnesses.list.is_empty()).then_some((target, harnesses)));
    }
    let is_alone = crates.len() == 1;
    let suite = |(target, harnesses)| {
        Box::new(HarnessSuite::new(builder.clone(), target, harnesses, is_alone, tests.map(Path::to_owned))) as _
    };
    if crates.is_empty() { Err(none()) } else { Ok(crates.into_iter().map(suite).collect()) }
}
