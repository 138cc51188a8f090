//! Damaged input never crashes or hangs a reader. `EVERYPATH_FUZZ_SECONDS` runs each test for that long.

mod mutate;
#[path = "../support/mod.rs"]
mod support;

use mutate::mutate;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};
use support::{Ran, copy_of, everypath, finish, folder_with, repository, run};
use tempfile::TempDir;

const QUICK_MUTANTS: u64 = 150;

fn fuzz(reader: &str, samples: &[Vec<u8>], attempt: impl Fn(&[u8]) -> Ran) {
    let time = std::env::var("EVERYPATH_FUZZ_SECONDS").ok().map(|text| Duration::from_secs(text.parse().unwrap()));
    let (started, mut statuses) = (Instant::now(), [0; 4]);
    assert!(samples.iter().any(|sample| attempt(sample).status != 2), "no sample is read");
    for seed in (0..).take_while(|&seed| time.map_or(seed < QUICK_MUTANTS, |time| started.elapsed() < time)) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mutant = mutate(samples.choose(&mut rng).unwrap(), samples, &mut rng);
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| attempt(&mutant)));
        let ran = ran.unwrap_or_else(|_| panic!("mutant {seed}: {}", mutant.escape_ascii()));
        assert!(ran.status != 2 || ran.err.contains("error"), "mutant {seed}: {}", mutant.escape_ascii());
        statuses[ran.status as usize] += 1;
    }
    println!("{reader}: {} mutants, by exit status {statuses:?}", statuses.iter().sum::<u64>());
}

fn files_in(folders: &[&str]) -> Vec<Vec<u8>> {
    let files = folders.iter().flat_map(|folder| fs::read_dir(repository(folder)).unwrap());
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn run_with(folder: &Path, name: &str, content: &[u8], arguments: &[&str]) -> Ran {
    fs::write(folder.join(name), content).unwrap();
    run(folder, arguments)
}

#[test]
fn law_files() {
    let (folder, mut samples) = (folder_with(&[]), files_in(&["cases/laws", "examples/laws"]));
    samples.iter_mut().for_each(|sample| sample.extend(b"\n1 + 1\n"));
    fuzz("laws", &samples, |text| run_with(folder.path(), "a.wasp", text, &["run", "a.wasp", "--steps", "100000"]));
}

#[test]
fn iam_programs() {
    let (folder, arguments) = (folder_with(&[]), ["verify", "a.iam", "--no-cache", "--timeout", "0.02"]);
    fuzz("IAM", &files_in(&["cases/iam", "examples/iam"]), |text| run_with(folder.path(), "a.iam", text, &arguments));
}

#[test]
fn witnesses() {
    let folder = copy_of(&repository("examples/java/whoopsy"));
    for name in ["own.yml", "own.graphml"] {
        assert_eq!(run(folder.path(), &["verify", "Main.java", "--emit-witness", name]).status, 1);
    }
    let mut samples =
        ["own.yml", "own.graphml", "witness.graphml"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let rich = "(message.length() + 1 >= 0x7L && !(message.charAt(0) == '\\u0041') || 1.5e3f > -2); message = \"a\"";
    samples[1] =
        String::from_utf8_lossy(&samples[2]).replace("message.equals(\"whoopsy\")", &rich.replace('&', "&amp;")).into();
    let arguments = ["validate", "--witness", "mutant", "Main.java", "--timeout", "0.2"];
    fuzz("witnesses", &samples, |text| run_with(folder.path(), "mutant", text, &arguments));
}

#[test]
fn task_files() {
    let folder = copy_of(&repository("examples/java/whoopsy"));
    let task = "format_version: \"2.0\"\ninput_files:\n  - Main.java\nproperties:\n  - property_file: assert.prp\n    expected_verdict: false\noptions: {language: Java}\n";
    let samples = [
        task.into(),
        "input_files: 'Main.java'\nproperties: [{property_file: &a assert.prp}, {property_file: *a}]".into(),
    ];
    let arguments = ["verify", "a.yml", "--timeout", "0.001"];
    fuzz("task files", &samples, |text| run_with(folder.path(), "a.yml", text, &arguments));
}

const ARTIFACT: &str = "out/T.t.sol/T.json";
const VERIFY: [&str; 6] = ["verify", "--json", "--no-build", "--no-cache", "--timeout", "1"];

/// With its artifact.
fn built_project() -> (TempDir, Value) {
    let test = "pragma solidity ^0.8.20; // \u{e9}\ncontract T {
        function half(uint x) internal pure returns (uint) { return x / 2; }
        function check_fails(uint x, bytes calldata data) public pure { assert(half(x) != 9 || data.length > 99); }
        function check_holds(uint x) public pure { assert(half(x) <= x); } }";
    let folder = folder_with(&[("foundry.toml", ""), ("test/T.t.sol", test)]);
    assert_eq!(run(folder.path(), &["verify", "--no-cache"]).status, 1);
    let artifact = serde_json::from_slice(&fs::read(folder.path().join(ARTIFACT)).unwrap()).unwrap();
    (folder, artifact)
}

fn assert_unmoved(ran: Ran) -> Ran {
    assert_eq!(ran.verdicts().into_values().collect::<Vec<_>>(), ["refuted", "proved"]);
    ran
}

#[test]
fn source_maps() {
    let (folder, artifact) = built_project();
    fuzz("source maps", &[artifact["deployedBytecode"]["sourceMap"].as_str().unwrap().into()], |text| {
        let mut artifact = artifact.clone();
        artifact["deployedBytecode"]["sourceMap"] = String::from_utf8_lossy(text).into();
        assert_unmoved(run_with(folder.path(), ARTIFACT, artifact.to_string().as_bytes(), &VERIFY))
    });
}

#[test]
fn annotations() {
    let (folder, artifact) = built_project();
    let samples = [
        "halmos --array-lengths data={1,2},x=3 --loop 4 --panic-error-codes 0x01,0x11 -vv",
        "halmos --default-bytes-lengths 0,65 --default-array-lengths=1,2 --invariant-depth 3 --match-test '^check'",
        "halmos forge-config: default.symbolic.dynamic_lengths = { data = [1, 2] } forge-config: default.isolate = true",
        "kontrol-bytes-length-equals data: 3,",
    ];
    fuzz("annotations", &samples.map(Vec::from), |text| {
        let (text, mut artifact) = (String::from_utf8_lossy(text), artifact.clone());
        let (tag, words) = text.split_once(' ').unwrap_or_default();
        let methods = serde_json::json!({ "check_fails(uint256,bytes)": { format!("custom:{tag}"): words } });
        artifact["rawMetadata"] =
            serde_json::json!({ "output": { "devdoc": { "methods": methods } } }).to_string().into();
        run_with(folder.path(), ARTIFACT, artifact.to_string().as_bytes(), &VERIFY)
    });
}

#[test]
fn cache_entries() {
    let (folder, arguments) = (built_project().0, ["verify", "--json", "--no-build"]);
    run(folder.path(), &arguments);
    let paths = support::cache_entries();
    assert!(!paths.is_empty());
    fuzz("the cache", &paths.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>(), |bytes| {
        paths.iter().for_each(|path| fs::write(path, bytes).unwrap());
        assert_unmoved(run(folder.path(), &arguments))
    });
}

/// The solver says "sat" of properties that hold, so no model can be right.
#[test]
fn solver_replies() {
    let script = r#"#!/bin/sh
        PATH=/bin:/usr/bin
        value=$(cat "$0.value")
        while read -r line; do case $line in
            *get-value*) names=${line##*(}; for name in ${names%%)*}; do printf '(%s %s)\n' "$name" "$value"; done;;
            *check-sat*) echo sat;;
            *echo*) echo everypath-end;;
        esac; done"#;
    let program = "free a, b in 1..1000000\nhalt\nlaw a * a != 2 * b * b";
    let law = "law a * a != 2\nlaw xs == [] or first(xs) ^ 2 != 2\nlaw:\n for f: float\n for g: float\n not (f - g < 0.0 and g - f < 0.0)";
    let folder = folder_with(&[("z3", script), ("a.iam", program), ("a.wasp", law)]);
    fs::set_permissions(folder.path().join("z3"), PermissionsExt::from_mode(0o755)).unwrap();
    let samples = [
        "12",
        "(- 7)",
        "#x00ff",
        "#b101",
        "true",
        "(fp #b0 #b01111111111 #x8000000000000)",
        "(_ NaN 11 53)",
        "(cons 3 (cons (- 1) nil))",
    ]
    .map(Vec::from);
    fuzz("solver replies", &samples, |value| {
        fs::write(folder.path().join("z3.value"), value).unwrap();
        let arguments = ["verify", "--json", "--no-cache", "--timeout", "0.1", "--trials", "1", "a.iam", "a.wasp"];
        let ran = finish(everypath(folder.path(), &arguments).env("PATH", folder.path()));
        assert!(ran.verdicts().values().all(|verdict| verdict != "proved" && verdict != "refuted"), "{}", ran.out);
        ran
    });
}
