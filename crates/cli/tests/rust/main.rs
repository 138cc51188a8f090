//! Cargo projects, and modules from rustc and clang, with the toolchain of `tools/setup/rust.sh`.

mod generated;
mod modules;
mod projects;
mod reuse;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use support::{Ran, everypath, finish, folder_with, repository};
use tempfile::TempDir;

fn with_rust(mut command: Command) -> Command {
    let others = std::env::var_os("PATH").unwrap();
    let path = [repository(".tools/rust/bin")].into_iter().chain(std::env::split_paths(&others));
    command.env("PATH", std::env::join_paths(path).unwrap()).env_remove("RUSTC").env_remove("RUSTFLAGS");
    command.env_remove("CARGO_TARGET_DIR");
    command
}

fn run(folder: &Path, arguments: &[&str]) -> Ran {
    finish(&mut with_rust(everypath(folder, arguments)))
}

/// What the stepper prints for `commands`.
fn step(folder: &Path, arguments: &[&str], commands: &str) -> String {
    let mut typed = tempfile::tempfile().unwrap();
    typed.write_all(commands.as_bytes()).and_then(|()| std::io::Seek::rewind(&mut typed)).unwrap();
    let ran = finish(with_rust(everypath(folder, &[&["step"], arguments].concat())).stdin(Stdio::from(typed)));
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    ran.out
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{rest}")
}

fn library(name: &str, source: &str) -> TempDir {
    folder_with(&[("Cargo.toml", &manifest(name, "[workspace]")), ("src/lib.rs", source)])
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} is not all in:\n{text}");
}
