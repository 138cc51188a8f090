//! Builds a crate with its harnesses: to a module for the engine, or to a program for this machine.

use super::error::Error;
use super::toolchain::{Toolchain, WASM, run, tool};
use super::workspace::{Target, Workspace};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Whatever the project's profile says. With warnings off, an older Cargo cannot tell which kinds of crate wasm32 lacks.
const CHECKS: [&str; 4] = ["-Coverflow-checks=on", "-Cdebug-assertions=on", "-Cstrip=none", "--cap-lints=warn"];
/// A foreign function becomes an import. The stack is as large as a native main thread's.
const LINKING: [&str; 3] =
    ["-Clink-arg=--import-undefined", "-Clink-arg=--emit-relocs", "-Clink-arg=-zstack-size=8388608"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Prove,
    /// Every call, line and variable is kept.
    Inspect,
    RunNatively,
}

/// A line of Cargo's output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    reason: String,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
    linked_paths: Vec<String>,
}

pub struct Builder {
    pub workspace: Workspace,
    pub reads_locations: bool,
    toolchain: Toolchain,
    output: PathBuf,
}

/// A file that lasts as long as this does.
pub struct Built {
    pub path: PathBuf,
    _folder: TempDir,
}

impl Builder {
    pub fn new(workspace: Workspace) -> Result<Builder, Error> {
        let output = workspace.target_directory.join("everypath");
        let (toolchain, reads_locations) = (Toolchain::new(&workspace.root, &output)?, workspace.reads_locations());
        // Cargo would take what one checkout has built for another's.
        let output = output.join(&blake3::hash(workspace.root.as_os_str().as_encoded_bytes()).to_hex()[..16]);
        Ok(Builder { workspace, reads_locations, toolchain, output })
    }

    fn triple(&self, purpose: Purpose) -> &str {
        if purpose == Purpose::RunNatively { &self.toolchain.host } else { WASM }
    }

    fn flags(&self, purpose: Purpose) -> Vec<String> {
        // Optimised code keeps its variables out of memory, where induction finds them. "s" unrolls few loops.
        // Merged functions would have equal addresses.
        let (own, linking): (&[&str], &[&str]) = match purpose {
            Purpose::Prove => {
                (&["-Copt-level=s", "-Cdebuginfo=1", "-Ccodegen-units=1", "-Zmerge-functions=disabled"], &LINKING)
            }
            Purpose::Inspect => (&["-Copt-level=0", "-Cdebuginfo=2"], &LINKING),
            Purpose::RunNatively => (&["-Copt-level=0", "-Cdebuginfo=0", "-Cpanic=unwind"], &[]),
        };
        let users = std::env::var("RUSTFLAGS").unwrap_or_default();
        let fixed = users.split_whitespace().chain(CHECKS).chain(own.iter().chain(linking).copied());
        fixed.map(String::from).chain(self.toolchain.kani_flags(self.triple(purpose))).collect()
    }

    pub fn build(&self, target: &Target, purpose: Purpose) -> Result<Built, Error> {
        let (triple, flags) = (self.triple(purpose), self.flags(purpose));
        let what = format!("build {} for {triple}", target.package);
        let mut cargo = tool("cargo", &self.workspace.root);
        cargo.args(["rustc", "--quiet", "--message-format=json-render-diagnostics", "--target", triple]);
        cargo.arg("--manifest-path").arg(&target.manifest).arg("--target-dir").arg(&self.output).args(&target.options);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("CARGO_INCREMENTAL", "0");
        // Going by times, Cargo misses a file that was put back from a copy, and we would verify other code.
        cargo.env("CARGO_UNSTABLE_CHECKSUM_FRESHNESS", "true");
        match target {
            Target { is_test: true, .. } => cargo.arg("--profile=test"),
            Target { is_library: true, .. } => cargo.arg("--crate-type=rlib"),
            _ => &mut cargo,
        };
        let messages = Vec::from_iter(run(&mut cargo, &what)?.lines().flat_map(serde_json::from_str::<Message>));
        let last = messages.iter().rfind(|message| message.reason == "compiler-artifact");
        let library =
            last.and_then(|it| it.filenames.iter().find(|file| everypath_exec::has_extension(file, &["rlib"])));
        let folder = tempfile::tempdir_in(&self.output)?;
        let path = folder.path().join("harnesses");
        match (last.and_then(|last| last.executable.as_ref()), library) {
            // The next build may replace it.
            (Some(executable), _) => std::fs::hard_link(executable, &path)?,
            (_, Some(library)) => {
                let mut rustc = self.linker(library, &messages, purpose, folder.path())?;
                run(rustc.args(flags).args(["--target", triple, "-o"]).arg(&path), &what)?;
            }
            _ => return Err(Error::Failed(what, "Cargo names no file that it has built".into())),
        }
        Ok(Built { path, _folder: folder })
    }

    /// A crate of ours links the library, and gives it the standard one even if it is `no_std`.
    fn linker(
        &self,
        library: &Path,
        messages: &[Message],
        purpose: Purpose,
        folder: &Path,
    ) -> Result<std::process::Command, Error> {
        let (source, mut rustc) = (folder.join("everypath_harnesses.rs"), tool("rustc", &self.workspace.root));
        std::fs::write(&source, "extern crate subject; fn main() {}")?;
        let kind = if purpose == Purpose::RunNatively { "bin" } else { "cdylib" };
        rustc.arg(source).args(["--crate-type", kind]).arg(format!("--extern=subject={}", library.display()));
        let files = messages.iter().flat_map(|message| &message.filenames);
        let folders = BTreeSet::from_iter(files.filter_map(|file| file.parent()));
        rustc.args(folders.iter().map(|folder| format!("-Ldependency={}", folder.display())));
        rustc.args(messages.iter().flat_map(|message| &message.linked_paths).map(|path| format!("-L{path}")));
        Ok(rustc)
    }
}
