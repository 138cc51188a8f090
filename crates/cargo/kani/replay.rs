//! Runs a harness under `cargo test`. A harness exists only with `--cfg kani`, so its crate is built once more.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/everypath");

fn rustc(arguments: &[&str]) -> String {
    let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    command.args(arguments).current_dir(FOLDER).env("RUSTC_BOOTSTRAP", "1");
    let output = command.stderr(Stdio::inherit()).output().expect("rustc runs");
    assert!(output.status.success(), "rustc {:?} failed", arguments);
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Returns the triple of this machine.
fn build_kani(sources: &[(&str, &str)]) -> String {
    let library = Path::new(FOLDER).join("libkani_std.rlib");
    std::fs::create_dir_all(FOLDER).unwrap();
    let version = rustc(&["-vV"]);
    for (name, text) in sources.iter().chain(&[("version", version.as_str())]) {
        let path = Path::new(FOLDER).join(name);
        if std::fs::read_to_string(&path).ok().as_deref() != Some(*text) {
            let _ = std::fs::remove_file(&library);
            std::fs::write(path, text).unwrap();
        }
    }
    if !library.exists() {
        let common = ["--edition=2021", "--cap-lints=allow", "-L."];
        rustc(&[&common[..], &["macros.rs", "--crate-type=proc-macro", "--crate-name=kani_macros"]].concat());
        rustc(&[&common[..], &["lib.rs", "--crate-type=rlib", "--crate-name=kani", "--extern=kani_macros"]].concat());
        rustc(&[&common[..], &["std.rs", "--crate-type=rlib", "--crate-name=kani_std", "--extern=kani"]].concat());
    }
    version.lines().find_map(|line| line.strip_prefix("host: ")).expect("rustc names its host").into()
}

macro_rules! sources {
    ($($name:literal),*) => { [$((concat!($name, ".rs"), include_str!(concat!($name, ".rs")))),*] };
}

/// Fails if the harness does on `inputs`. It passes if an assumption now excludes them.
pub fn replay(target: &[&str], harness: &str, should_panic: bool, inputs: &[u64]) {
    static HOST: OnceLock<String> = OnceLock::new();
    let sources =
        sources!("lib", "arbitrary", "bounded", "contract", "native", "std", "macros", "clauses", "derive", "tokens");
    let host = HOST.get_or_init(|| build_kani(&sources));
    let (own, search) = (std::env::var("RUSTFLAGS").unwrap_or_default(), format!("-Lcrate={}", FOLDER));
    let dependencies = format!("-Ldependency={}", FOLDER);
    let checks = ["-Coverflow-checks=on", "-Cdebug-assertions=on", "--cap-lints=warn", "-Awarnings"];
    let library = format!("--extern=noprelude:std={}/libkani_std.rlib", FOLDER);
    let ours = ["--cfg=kani", "--extern=kani", "-Zunstable-options", &library, &search, &dependencies];
    let flags: Vec<&str> = own.split_whitespace().chain(checks.iter().chain(&ours).copied()).collect();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--quiet", "--target", host, "--target-dir", FOLDER]).args(target).args(["--", "--list"]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_UNSTABLE_CHECKSUM_FRESHNESS", "true");
    cargo.env("EVERYPATH_HARNESS", harness).current_dir(env!("CARGO_MANIFEST_DIR"));
    let mut child = cargo.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let numbers: String = inputs.iter().map(|input| format!("{} ", input)).collect();
    let mut pipe = child.stdin.take().unwrap();
    std::thread::spawn(move || pipe.write_all(numbers.as_bytes()));
    let output = String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr).into_owned();
    let said = |word: &str| output.lines().any(|line| line.strip_prefix("everypath\t") == Some(word));
    assert!(said("started"), "{} was not run:\n{}", harness, output);
    let (wanted, otherwise) = if should_panic { ("panicked", "does not panic") } else { ("passed", "fails") };
    assert!(said(wanted) || said("discarded"), "{} {}:\n{}", harness, otherwise, output);
}
