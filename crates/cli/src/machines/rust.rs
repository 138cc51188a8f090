//! Cargo projects on the command line.

use crate::arguments::Verify;
use crate::arguments::rust::RustOptions;
use crate::error::Error;
use crate::programs;
use everypath_cargo::rust::{self, GET_RUST, GET_TARGET, MANIFEST, Selection};
use everypath_driver::Session;
use everypath_report::Suites;
use everypath_report::terminal::{ALARM, GOOD};
use std::path::{Path, PathBuf};

/// Of the manifest that `path` is or holds.
pub fn folder(path: &Path) -> Option<&Path> {
    let parent = path.parent().filter(|_| path.ends_with(MANIFEST));
    let folder = parent.map_or(path, |parent| if parent.as_os_str().is_empty() { Path::new(".") } else { parent });
    folder.join(MANIFEST).is_file().then_some(folder)
}

pub fn takes(path: &Path) -> bool {
    folder(path).is_some()
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    let RustOptions { ref features, all_features, no_default_features } = arguments.rust;
    let features = features.iter().flat_map(|list| list.split_whitespace()).map(String::from).collect();
    let selection = Selection { features, all_features, no_default_features, tests: arguments.java.tests };
    let (tests, mut suites) = (arguments.emit_tests.as_deref(), Suites::new());
    for folder in paths.iter().filter_map(|path| folder(path)) {
        suites.extend(rust::open(folder, &selection, tests, &session.backend, &session.options)?);
    }
    Ok(suites)
}

pub fn doctor() {
    if programs::examine("cargo", &format!("Rust needs it. {GET_RUST}")).is_none() {
        return;
    }
    match rust::has_target(Path::new(".")) {
        Ok(true) => everypath_report::say!("{GOOD}found{GOOD:#}    Rust's library for wasm32-unknown-unknown"),
        _ => everypath_report::say!("{ALARM}missing{ALARM:#}  Rust's library for wasm32-unknown-unknown. {GET_TARGET}"),
    }
}
