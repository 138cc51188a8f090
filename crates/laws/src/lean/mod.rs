//! Lean 4, as the second try and the independent check. All laws go in one file, and a theorem counts only if it
//! rests on Lean's standard axioms alone.

mod export;

pub use export::export;

use everypath_solver::{Backend, find_program};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const STANDARD_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];

pub struct Lean {
    program: std::path::PathBuf,
    pub version: String,
}

pub struct Theorem {
    name: String,
}

impl Theorem {
    /// Lean goes on after an error, and leaves `sorryAx` in whatever it could not prove.
    pub fn check(&self, output: &str) -> Result<(), String> {
        let about = format!("'{}' ", self.name);
        let report = output
            .lines()
            .position(|line| line.starts_with(&about))
            .map(|at| output.lines().skip(at).collect::<String>());
        let report = report.as_deref().map_or("", |report| &report[about.len()..]);
        let axioms = report.strip_prefix("depends on axioms: [").and_then(|rest| rest.split_once(']'));
        let is_standard =
            axioms.is_some_and(|(list, _)| list.split(',').all(|axiom| STANDARD_AXIOMS.contains(&axiom.trim())));
        if is_standard || report.starts_with("does not depend on any axioms") {
            Ok(())
        } else {
            Err("Lean found no proof".into())
        }
    }
}

impl Lean {
    pub fn find() -> Option<&'static Lean> {
        static FOUND: OnceLock<Option<Lean>> = OnceLock::new();
        let find = || {
            let program = find_program("lean").ok()?;
            let output = Command::new(&program).arg("--short-version").stdin(Stdio::null()).output().ok()?;
            let version = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
            Some(Lean { program, version: version.trim().into() })
        };
        FOUND.get_or_init(find).as_ref()
    }

    /// Tells one installation from another without starting it.
    pub fn identity() -> Option<String> {
        let program = find_program("lean").ok()?.canonicalize().ok()?;
        Some(format!("{program:?} {:?}", program.metadata().ok()?.modified().ok()?))
    }

    /// What Lean printed, up to the moment when `time` ran out.
    pub fn run(&self, text: &str, time: Duration, backend: &Backend) -> Result<String, String> {
        let run = || {
            let folder = tempfile::tempdir()?;
            let (source, log) = (folder.path().join("Laws.lean"), folder.path().join("log"));
            std::fs::write(&source, text)?;
            let mut command = Command::new(&self.program);
            command.arg("--memory=4096").arg(source).stdin(Stdio::null()).stderr(Stdio::null());
            let (mut child, started) = (command.stdout(std::fs::File::create(&log)?).spawn()?, Instant::now());
            while child.wait_timeout(Duration::from_millis(50))?.is_none() {
                if started.elapsed() > time || backend.is_cancelled() {
                    child.kill()?;
                }
            }
            std::fs::read_to_string(log)
        };
        run().map_err(|cause| format!("Lean could not be run: {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Theorem;

    #[test]
    fn only_the_standard_axioms_count() {
        let accepts = |output: &str| Theorem { name: "f_law_1".into() }.check(output).is_ok();
        assert!(accepts(
            "'f_law_1' depends on axioms: [propext,\n Quot.sound]\n'f_law_2' depends on axioms: [sorryAx]"
        ));
        assert!(accepts("'f_law_1' does not depend on any axioms"));
        assert!(!accepts("'f_law_1' depends on axioms: [propext,\n sorryAx]"));
        assert!(!accepts("'f_law_10' does not depend on any axioms"));
        assert!(!accepts(""));
    }
}
