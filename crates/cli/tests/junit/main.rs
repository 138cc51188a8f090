//! JUnit's tests as properties, with JUnit itself as the oracle.

mod frameworks;
mod parameters;
mod projects;
mod reuse;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use support::{Ran, everypath, finish, repository};

/// Debian's, which `tools/setup/junit.sh` installs. Their manifests name the rest.
const JARS: [&str; 4] = ["junit-jupiter-api", "junit-jupiter-params", "junit4", "opentest4j"];
const ENGINES: [&str; 3] = ["junit-jupiter-engine", "junit-platform-launcher", "junit-vintage-engine"];

fn jar(name: &str) -> String {
    format!("/usr/share/java/{name}.jar")
}

fn fixture(name: &str) -> PathBuf {
    repository("crates/cli/tests/junit/fixtures").join(name)
}

fn verify_tests(folder: &Path, options: &[&str]) -> Command {
    let mut command = everypath(folder, &["verify", "--tests", "--json"]);
    command.args(options).args(JARS.map(jar));
    command
}

fn verify(folder: &Path, options: &[&str]) -> Ran {
    finish(&mut verify_tests(folder, options))
}

/// What JUnit makes of the sources in `folders`: by name, the status and message of each invocation.
fn on_junit(folders: &[&Path]) -> BTreeMap<String, Vec<(String, String)>> {
    let classes = tempfile::tempdir().unwrap();
    let files = folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).into_iter().flatten());
    let sources = files.map(|file| file.into_path()).filter(|file| file.extension().is_some_and(|it| it == "java"));
    let own = folders.iter().chain([&classes.path()]).map(|folder| folder.display().to_string()).collect::<Vec<_>>();
    let class_path = JARS.iter().chain(&ENGINES).map(|name| jar(name)).chain(own).collect::<Vec<_>>().join(":");
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-nowarn", "-cp", &class_path, "-d"]).arg(classes.path());
    let compiled = finish(javac.args(sources).arg(fixture("Oracle.java")));
    assert_eq!(compiled.status, 0, "{}", compiled.err);
    let options =
        ["-XX:TieredStopAtLevel=1", "-ea", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"];
    let ran = finish(Command::new("java").args(options).args(["-cp", &class_path, "Oracle"]).arg(classes.path()));
    assert_eq!(ran.status, 0, "{}", ran.err);
    let mut outcomes = BTreeMap::<String, Vec<(String, String)>>::new();
    for line in ran.out.lines().filter_map(|line| line.strip_prefix("outcome\t")) {
        let [name, status, message] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        outcomes.entry(name.into()).or_default().push((status.into(), message.trim().into()));
    }
    outcomes
}

/// The verdict that agrees with these invocations.
fn verdict_of(outcomes: &[(String, String)]) -> &'static str {
    let has = |status: &str| outcomes.iter().any(|outcome| outcome.0 == status);
    [("FAILED", "refuted"), ("SUCCESSFUL", "proved")].iter().find(|it| has(it.0)).map_or("vacuous", |it| it.1)
}

/// A name begins with its verdict. After `unknown` comes a word of the reason.
#[track_caller]
fn assert_as_named(results: &BTreeMap<String, Value>) {
    let is_right = |(name, result): &(&String, &Value)| {
        let method = name.rsplit('.').next().unwrap().trim_start_matches("test_");
        let verdict = result["verdict"].as_str().unwrap();
        match method.split_once('_').unwrap_or(("bug", "")) {
            ("ok", _) => verdict == "proved",
            ("bug", _) => verdict == "refuted",
            ("undefined", _) => verdict != "proved",
            ("unknown", word) => verdict == "unknown" && result["reason"].as_str().unwrap().contains(word),
            (expected, _) => verdict == expected,
        }
    };
    let wrong = results.iter().filter(|it| !is_right(it));
    let wrong: Vec<String> = wrong.map(|(name, it)| format!("{name} is {}: {}", it["verdict"], it["reason"])).collect();
    assert!(wrong.is_empty() && !results.is_empty(), "{}", wrong.join("\n"));
}
