//! Chooses the machine for a path. Each has a module here that opens its inputs and runs its commands.

pub mod foundry;
pub mod iam;
pub mod java;
pub mod wasm;

use crate::arguments::{Equiv, Run, Verify};
use crate::error::Error;
use crate::status::Status;
use everypath_driver::Session;
use everypath_report::{Suite, Suites};
use std::path::{Path, PathBuf};

struct Verifier {
    takes: fn(&Path) -> bool,
    /// Gets all the paths that it takes at once, since several may make up one program.
    open: fn(&[PathBuf], &Verify, &Session) -> Result<Suites, Error>,
}

/// The first that takes a path gets it.
const VERIFIERS: &[Verifier] = &[
    Verifier { takes: iam::takes, open: iam::open },
    Verifier { takes: wasm::takes, open: wasm::open },
    Verifier { takes: foundry::takes, open: foundry::open },
    Verifier { takes: java::takes, open: java::open },
];

fn unrecognised(path: &Path, wanted: &str) -> Error {
    match path.metadata() {
        Ok(_) => format!("{} is not {wanted}", path.display()).into(),
        Err(cause) => format!("cannot read {}: {cause}", path.display()).into(),
    }
}

pub fn open(arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    let mut suites = wasm::open_inline(arguments, session)?;
    let here = (arguments.paths.is_empty() && suites.is_empty()).then(|| PathBuf::from("."));
    let here = arguments.foundry.root.clone().or(here);
    let mut groups = vec![Vec::new(); VERIFIERS.len()];
    for path in arguments.paths.iter().cloned().chain(here) {
        let taker = VERIFIERS.iter().position(|verifier| path.exists() && (verifier.takes)(&path));
        let wanted = "a folder with a foundry.toml, an IAM program, a law file, a WebAssembly module or Java code";
        groups[taker.ok_or_else(|| unrecognised(&path, wanted))?].push(path);
    }
    for (verifier, paths) in VERIFIERS.iter().zip(groups).filter(|(_, paths)| !paths.is_empty()) {
        suites.extend((verifier.open)(&paths, arguments, session)?);
    }
    Ok(suites)
}

pub fn is_project(path: &Path) -> bool {
    path.join("foundry.toml").is_file()
}

/// The first Foundry project among the inputs keeps the cache in its own folder.
pub fn session(arguments: &Verify) -> Result<Session, Error> {
    let project = arguments.foundry.root.as_ref().or_else(|| arguments.paths.iter().find(|path| is_project(path)));
    Ok(arguments.common.session(project.map_or(Path::new("."), PathBuf::as_path))?)
}

/// Whether proofs would run programs or write files, which a cluster's worker must not.
pub fn needs_this_machine(arguments: &Verify) -> bool {
    let files =
        [&arguments.emit_tests, &arguments.foundry.lcov, &arguments.java.emit_witness, &arguments.wasm.laws.emit_lean];
    arguments.foundry.ffi || files.iter().any(|file| file.is_some())
}

pub fn run(arguments: &Run) -> Result<Status, Error> {
    if wasm::takes_run(arguments) {
        return wasm::run(arguments);
    }
    let path = Path::new(arguments.words.first().ok_or("give the program to run")?);
    if iam::takes(path) {
        iam::run(path, arguments)
    } else {
        Err(unrecognised(path, "an IAM program, a law file or a WebAssembly module"))
    }
}

pub fn equiv(arguments: &Equiv, session: &Session) -> Result<Box<dyn Suite>, Error> {
    match &arguments.first {
        path if iam::takes(path) => iam::equiv(arguments, session),
        path if wasm::takes(path) => wasm::equiv(arguments, session),
        path if foundry::takes_for_equiv(path) => foundry::equiv(arguments, session),
        path => Err(unrecognised(path, "an IAM program, a WebAssembly module, a contract or bytecode")),
    }
}

pub fn doctor() {
    foundry::doctor();
    java::doctor();
    wasm::doctor();
}
