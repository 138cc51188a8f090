//! Chooses the machine for a path. Each has a module here with its options and commands.

#[cfg(feature = "foundry")]
pub mod foundry;
pub mod iam;
#[cfg(feature = "jvm")]
pub mod java;
#[cfg(feature = "wasm")]
pub mod wasm;

use crate::arguments::{Equiv, Run, Verify};
use crate::session::Session;
use crate::{Complaint, Status};
use everypath_engine::Suite;
use std::path::{Path, PathBuf};

pub type Suites = Vec<Box<dyn Suite>>;

struct Verifier {
    takes: fn(&Path) -> bool,
    /// Gets all the paths that it takes at once, since several may make up one program.
    open: fn(&[PathBuf], &Verify, &Session) -> Result<Suites, Complaint>,
}

/// The first that takes a path gets it.
const VERIFIERS: &[Verifier] = &[
    Verifier { takes: iam::takes, open: iam::open },
    #[cfg(feature = "wasm")]
    Verifier { takes: wasm::takes, open: wasm::open },
    #[cfg(feature = "foundry")]
    Verifier { takes: foundry::takes, open: foundry::open },
    #[cfg(feature = "jvm")]
    Verifier { takes: java::takes, open: java::open },
];

fn unrecognised(path: &Path, wanted: &str) -> Complaint {
    match path.metadata() {
        Ok(_) => format!("{} is not {wanted}", path.display()).into(),
        Err(cause) => format!("cannot read {}: {cause}", path.display()).into(),
    }
}

pub fn open(arguments: &Verify, session: &Session) -> Result<Suites, Complaint> {
    #[cfg(feature = "wasm")]
    let mut suites = wasm::open_inline(arguments, session)?;
    #[cfg(not(feature = "wasm"))]
    let mut suites = Suites::new();
    let here = (arguments.paths.is_empty() && suites.is_empty()).then(|| PathBuf::from("."));
    #[cfg(feature = "foundry")]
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

pub fn run(arguments: &Run) -> Result<Status, Complaint> {
    #[cfg(feature = "wasm")]
    if wasm::takes_run(arguments) {
        return wasm::run(arguments);
    }
    let path = Path::new(arguments.words.first().ok_or("give the program to run")?);
    if iam::takes(path) { iam::run(path, arguments) } else { Err(unrecognised(path, "an IAM program, a law file or a WebAssembly module")) }
}

pub fn equiv(arguments: &Equiv, session: &Session) -> Result<Box<dyn Suite>, Complaint> {
    match &arguments.first {
        path if iam::takes(path) => iam::equiv(arguments, session),
        #[cfg(feature = "wasm")]
        path if wasm::takes(path) => wasm::equiv(arguments, session),
        #[cfg(feature = "foundry")]
        path if foundry::takes_for_equiv(path) => foundry::equiv(arguments, session),
        path => Err(unrecognised(path, "an IAM program, a WebAssembly module, a contract or bytecode")),
    }
}

pub fn doctor() {
    #[cfg(feature = "foundry")]
    foundry::doctor();
    #[cfg(feature = "jvm")]
    java::doctor();
    #[cfg(feature = "wasm")]
    wasm::doctor();
}
