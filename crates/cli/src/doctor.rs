//! `everypath doctor`.

use crate::Status;
use crate::text::{ALARM, DOUBT, GOOD};
use everypath_solver::find_program;
use std::path::Path;
use std::process::{Command, Stdio};

pub const GET_Z3: &str = "Install it with `pip install z3-solver`";
/// Older releases, such as Debian's 4.8.12, are much weaker on nonlinear integers.
const GOOD_Z3: [u32; 2] = [4, 13];

/// The first word of the program's `--version` that begins with a digit.
fn version(program: &Path) -> Option<String> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    text.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit())).map(String::from)
}

/// Returns the version, if the program works.
pub fn examine(name: &str, remedy: &str) -> Option<String> {
    let path = find_program(name).ok();
    let version = path.as_deref().and_then(version);
    match (path, &version) {
        (Some(path), Some(version)) => {
            anstream::println!("{GOOD}found{GOOD:#}    {name} {version} at {}", path.display())
        }
        (Some(path), None) => {
            anstream::println!("{ALARM}broken{ALARM:#}   {name} at {} gives no version. {remedy}", path.display())
        }
        (None, _) => anstream::println!("{ALARM}missing{ALARM:#}  {name}. {remedy}"),
    }
    version
}

pub fn run() -> Status {
    anstream::println!("everypath {}", crate::ENGINE_VERSION);
    let z3 = examine("z3", GET_Z3);
    let numbers =
        z3.as_ref().map(|version| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>());
    if numbers.is_some_and(|numbers| numbers[..] < GOOD_Z3[..]) {
        anstream::println!("{DOUBT}old{DOUBT:#}      this Z3 runs, but proves much less than a recent one. {GET_Z3}");
    }
    for name in everypath_solver::Brand::OPTIONAL.map(|brand| brand.program()) {
        if find_program(name).is_ok() {
            examine(name, "Take it off PATH");
        } else {
            anstream::println!("optional {name}. On PATH, it joins Z3 and allows --cross-check");
        }
    }
    crate::machines::doctor();
    if z3.is_some() { Status::Passed } else { Status::BadInput }
}
