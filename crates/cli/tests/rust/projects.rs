use crate::support::{everypath, finish, folder_with};
use crate::{assert_has, library, manifest, run, with_rust};
use std::os::unix::fs::PermissionsExt;

const HARNESS: &str = "#[cfg(kani)] #[kani::proof] fn holds() { assert!(kani::any::<u8>() / 2 < 128) }";

#[test]
fn every_kind_of_crate_in_a_workspace_is_verified() {
    let bare = "\u{feff}#![no_std]\r\n#![deny(warnings)]\r\n#[cfg_attr(kani, derive(kani::Arbitrary))] pub struct Id(pub u8);\r\n\
        #[cfg(all(kani, feature = \"extra\"))] #[kani::proof] fn extra() {\r\n let id: Id = kani::any(); id.0 + 1; }";
    // Its prelude and that of `std` both have `assert_eq!`.
    let both = "extern crate std; use std::prelude::v1::*; pub fn f() { assert_eq!(Vec::from([1]), [1]) }";
    let bare = &format!("{bare}\r\n{both}");
    let program =
        "fn main() {}\n#[cfg(kani)] #[kani::proof] fn uses() { let id: bare_ids::Id = kani::any(); id.0 - 1; }";
    let folder = folder_with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"*s\"]\nresolver = \"3\"\n[profile.dev]\noverflow-checks = false\npanic = \"abort\"",
        ),
        ("ids/Cargo.toml", &manifest("bare-ids", "[features]\nextra = []")),
        ("ids/src/lib.rs", bare),
        ("tools/Cargo.toml", &manifest("tools", "[dependencies]\nbare-ids.path = \"../ids\"")),
        ("tools/src/main.rs", program),
        ("plugins/Cargo.toml", &manifest("plugins", "[lib]\ncrate-type = [\"cdylib\"]")),
        ("plugins/src/lib.rs", HARNESS),
        ("plugins/tests/outer.rs", HARNESS),
        ("sockets/Cargo.toml", &manifest("sockets", "")),
        ("sockets/src/lib.rs", "pub use std::os::unix::net::UnixStream;"),
    ]);
    let ran = run(folder.path(), &["verify", "--json", "--features", "extra"]);
    let wanted = [
        ("bare_ids::extra", "refuted"),
        ("outer::holds", "proved"),
        ("plugins::holds", "proved"),
        ("tools::uses", "refuted"),
    ];
    assert_eq!(ran.verdicts(), wanted.map(|(name, verdict)| (name.to_owned(), verdict.to_owned())).into());
    assert_eq!(ran.results()["bare_ids::extra"]["counterexample"]["id"], "Id(255)");
    assert_has(&ran.results()["tools::uses"].to_string(), &["at tools/src/main.rs:2"]);

    assert_eq!(
        Vec::from_iter(run(folder.path(), &["verify", "--json", "tools/Cargo.toml"]).verdicts().keys()),
        ["uses"]
    );
    run(folder.path(), &["verify", "ids"]).assert_refused("no harness was found in ids");
    run(folder.path(), &["verify", "sockets"]).assert_refused("no harness was found in sockets");
    run(folder.path(), &["verify", "--features", "absent"]).assert_refused("no package has the feature `absent`");
}

#[test]
fn a_broken_build_is_refused_with_the_compilers_words() {
    let ran = run(library("broken", &format!("fn unused() {{}}\nconst A: u8 = \"\";\n{HARNESS}")).path(), &["verify"]);
    ran.assert_refused("cannot build broken for wasm32-unknown-unknown:\nerror[E0308]");
    assert_has(&ran.err, &["src/lib.rs:2"]);
    run(folder_with(&[("Cargo.toml", "[package")]).path(), &["verify"]).assert_refused("Cargo.toml:1");
}

#[test]
fn a_missing_tool_or_target_comes_with_the_way_to_get_it() {
    let (folder, tools) = (library("toolless", HARNESS), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(everypath_solver::find_program("z3").unwrap(), tools.path().join("z3")).unwrap();
    let ran = finish(everypath(folder.path(), &["verify"]).env("PATH", tools.path()));
    ran.assert_refused("cannot run cargo");
    assert_has(&ran.err, &["Install Rust with rustup"]);

    // With an empty sysroot, a compiler has the library of no target.
    let rustc = tools.path().join("bare-rustc");
    std::fs::write(&rustc, format!("#!/bin/sh\nexec rustc --sysroot {:?} \"$@\"", tools.path())).unwrap();
    std::fs::set_permissions(&rustc, PermissionsExt::from_mode(0o755)).unwrap();
    let with_bare = |command| finish(with_rust(everypath(folder.path(), &[command])).env("RUSTC", &rustc));
    with_bare("verify").assert_refused("rustup target add wasm32-unknown-unknown");
    assert_has(&with_bare("doctor").out, &["rustup target add wasm32-unknown-unknown"]);
}

#[test]
fn a_harness_in_a_test_module_needs_the_option_for_tests() {
    let folder = library("tested", &format!("#[cfg(test)] mod tests {{ {HARNESS} }}"));
    run(folder.path(), &["verify"]).assert_refused("--tests");
    assert_eq!(run(folder.path(), &["verify", "--json", "--tests"]).verdicts()["tests::holds"], "proved");
}
