//! Runs `cargo` and `rustc`, and builds our `kani` crate and our `std` with them.

use super::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const WASM: &str = "wasm32-unknown-unknown";
const MOST_LINES: usize = 80;

macro_rules! sources {
    ($($name:literal),*) => { &[$((concat!($name, ".rs"), include_str!(concat!("../../kani/", $name, ".rs")))),*] };
}

pub const KANI: &[(&str, &str)] = sources!(
    "lib",
    "arbitrary",
    "bounded",
    "contract",
    "wasm",
    "native",
    "std",
    "macros",
    "clauses",
    "derive",
    "tokens"
);

/// It runs in `folder`, which may choose the toolchain.
pub fn tool(name: &str, folder: &Path) -> Command {
    let chosen = std::env::var_os("RUSTC").filter(|_| name == "rustc");
    let mut command = Command::new(chosen.unwrap_or_else(|| name.into()));
    // Kani's compiler is a nightly one, so harnesses may ask for features.
    command.current_dir(folder).stdin(Stdio::null()).env("RUSTC_BOOTSTRAP", "1").env("CARGO_TERM_COLOR", "never");
    command
}

/// Returns its standard output. `purpose` completes "cannot ...".
pub fn run(command: &mut Command, purpose: &str) -> Result<String, Error> {
    let output =
        command.output().map_err(|cause| Error::Missing(command.get_program().display().to_string(), cause))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(said.trim_end().lines().map(everypath_report::terminal::harmless));
    let mut lines = lines[lines.iter().position(|line| line.starts_with("error")).unwrap_or(0)..].to_vec();
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES - 1..lines.len() - 1, ["...".into()]);
    }
    Err(Error::Failed(purpose.into(), lines.join("\n")))
}

pub fn has_target(folder: &Path) -> Result<bool, Error> {
    let libraries = run(tool("rustc", folder).args(["--print", "target-libdir", "--target", WASM]), "run rustc")?;
    Ok(Path::new(libraries.trim_end()).is_dir())
}

pub struct Toolchain {
    /// The triple of this machine.
    pub host: String,
    /// Has the macros, and the crates for each triple in a folder of that name.
    kani: PathBuf,
}

impl Toolchain {
    /// Of the project at `root`. What it builds is kept in `output`.
    pub fn new(root: &Path, output: &Path) -> Result<Toolchain, Error> {
        let version = run(tool("rustc", root).arg("-vV"), "run rustc")?;
        if !has_target(root)? {
            return Err(Error::NoTarget);
        }
        let host = version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default().into();
        let digest = blake3::hash(format!("{version}{KANI:?}").as_bytes()).to_hex();
        let toolchain = Toolchain { host, kani: output.join(format!("kani-{}", &digest[..16])) };
        if !toolchain.kani.exists() {
            std::fs::create_dir_all(output)?;
            let draft = tempfile::tempdir_in(output)?;
            toolchain.build_kani(root, draft.path())?;
            // Another run may have been quicker.
            std::fs::rename(&draft, &toolchain.kani)
                .or_else(|cause| toolchain.kani.exists().then_some(()).ok_or(cause))?;
        }
        Ok(toolchain)
    }

    fn build_kani(&self, root: &Path, folder: &Path) -> Result<(), Error> {
        KANI.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))?;
        let rustc = |source: &str, output: &Path, options: &[&str]| {
            let mut rustc = tool("rustc", root);
            rustc.arg(folder.join(source)).args(["--edition=2021", "--cap-lints=allow"]).args(options);
            // Reports then take it for a part of the standard library.
            rustc.arg(format!("--remap-path-prefix={}=/rustc/kani", folder.display()));
            run(rustc.arg("-L").arg(folder).arg("--out-dir").arg(output), "build the kani crate").map(drop)
        };
        rustc("macros.rs", folder, &["--crate-name=kani_macros", "--crate-type=proc-macro"])?;
        for (triple, level) in [(WASM, "-Copt-level=s"), (&self.host, "-Copt-level=0")] {
            let (output, common) = (folder.join(triple), ["--crate-type=rlib", "--target", triple, level]);
            let kani = format!("--extern=kani={}/libkani.rlib", output.display());
            rustc("lib.rs", &output, &[&common[..], &["--crate-name=kani", "--extern=kani_macros"]].concat())?;
            rustc("std.rs", &output, &[&common[..], &["--crate-name=kani_std", &kani]].concat())?;
        }
        Ok(())
    }

    /// What lets a crate for `triple` use ours.
    pub fn kani_flags(&self, triple: &str) -> [String; 6] {
        let folder = self.kani.display();
        [
            "--cfg=kani".into(),
            format!("--extern=kani={folder}/{triple}/libkani.rlib"),
            "-Zunstable-options".into(),
            format!("--extern=noprelude:std={folder}/{triple}/libkani_std.rlib"),
            format!("-Ldependency={folder}"),
            format!("-Ldependency={folder}/{triple}"),
        ]
    }
}
