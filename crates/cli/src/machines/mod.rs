//! Chooses the machine for a path. Each has a module here that opens its inputs and runs its commands.

pub mod foundry;
pub mod iam;
pub mod java;
pub mod rust;
pub mod wasm;

use crate::arguments::{Equiv, Run, Verify};
use crate::error::Error;
use crate::status::Status;
use everypath_driver::Session;
use everypath_exec::has_extension;
use everypath_report::{Suite, Suites, terminal};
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
    Verifier { takes: rust::takes, open: rust::open },
    Verifier { takes: java::takes, open: java::open },
];

fn unrecognised(path: &Path, wanted: &str) -> Error {
    match path.metadata() {
        Ok(_) => format!("{} is not {wanted}", path.display()).into(),
        Err(cause) => format!("cannot read {}: {cause}", path.display()).into(),
    }
}

/// An option that no input heeds would leave the user believing that its work was done.
fn check_takers(arguments: &Verify, groups: &[Vec<PathBuf>], has_inline_laws: bool) -> Result<(), Error> {
    let [_, of_wasm, of_foundry, of_rust, of_java] = groups else { unreachable!("there is one for each verifier") };
    let has_laws = has_inline_laws || of_wasm.iter().any(|path| has_extension(path, &["wasp", "warp"]));
    let (has_foundry, has_java, laws) = (!of_foundry.is_empty(), !of_java.is_empty(), &arguments.wasm.laws);
    let unheeded = [
        (arguments.foundry.lcov.is_some() && !has_foundry, "--lcov needs a Foundry project"),
        (arguments.java.emit_witness.is_some() && !has_java, "--emit-witness needs a Java program"),
        (laws.emit_lean.is_some() && !has_laws, "--emit-lean needs exactly one law file"),
        (laws.lean && !has_laws, "--lean needs a law file"),
    ];
    if arguments.emit_tests.is_some() && !has_foundry && !has_java && of_rust.is_empty() {
        terminal::warn("--emit-tests writes tests only for Foundry projects, Java and Rust");
    }
    unheeded.into_iter().find(|&(is_unheeded, _)| is_unheeded).map_or(Ok(()), |(_, why)| Err(why.into()))
}

pub fn open(arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    let mut suites = wasm::open_inline(arguments, session)?;
    let here = (arguments.paths.is_empty() && suites.is_empty()).then(|| PathBuf::from("."));
    let here = arguments.foundry.root.clone().or(here);
    let mut groups = vec![Vec::new(); VERIFIERS.len()];
    for path in arguments.paths.iter().filter(|path| !wasm::is_code(path)).cloned().chain(here) {
        let taker = VERIFIERS.iter().position(|verifier| path.exists() && (verifier.takes)(&path));
        let wanted = "a folder with a foundry.toml, Cargo.toml, pom.xml or build.gradle, an IAM program, a law file, \
                      a WebAssembly module or Java code";
        groups[taker.ok_or_else(|| unrecognised(&path, wanted))?].push(path);
    }
    check_takers(arguments, &groups, !suites.is_empty())?;
    for (verifier, paths) in VERIFIERS.iter().zip(groups).filter(|(_, paths)| !paths.is_empty()) {
        suites.extend((verifier.open)(&paths, arguments, session)?);
    }
    Ok(suites)
}

pub fn is_project(path: &Path) -> bool {
    path.join("foundry.toml").is_file()
}

/// The first Foundry or Cargo project among the inputs gives the cache, and otherwise the current folder does.
pub fn session(arguments: &Verify) -> Result<Session, Error> {
    let mut projects =
        arguments.paths.iter().filter_map(|path| is_project(path).then_some(&**path).or(rust::folder(path)));
    let project = arguments.foundry.root.as_deref().or_else(|| projects.next());
    Ok(arguments.common.session(project.unwrap_or(Path::new(".")))?)
}

/// Whether proofs would run programs or write files, which a cluster's worker must not.
pub fn needs_this_machine(arguments: &Verify) -> bool {
    let files =
        [&arguments.emit_tests, &arguments.foundry.lcov, &arguments.java.emit_witness, &arguments.wasm.laws.emit_lean];
    arguments.foundry.ffi || files.iter().any(|file| file.is_some())
}

/// Whether an input is built and run where it is verified.
pub fn has_cargo_project(arguments: &Verify) -> bool {
    let is_here = arguments.paths.is_empty() && arguments.wasm.code.is_none() && arguments.foundry.root.is_none();
    let mut paths = arguments.paths.iter().map(PathBuf::as_path).chain(is_here.then_some(Path::new(".")));
    paths.any(|path| rust::takes(path) && !foundry::takes(path))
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
    rust::doctor();
    wasm::doctor();
}
