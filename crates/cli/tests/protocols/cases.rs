//! The protocols in `cases/foundry-protocols`, whose names say what to expect.

use crate::support::{copy_of, finish, repository, run};
use std::process::Command;

#[test]
fn each_gets_its_verdict_and_each_attack_fails_under_forge() {
    let project = copy_of(&repository("cases/foundry-protocols"));
    let verify = |options: &[&str]| run(project.path(), &[&["verify", "--json", "--no-cache"], options].concat());
    for (name, verdict) in verify(&["--match", "_undefined_", "--timeout", "4"]).verdicts() {
        assert!(!["proved", "vacuous"].contains(&&*verdict), "{name} is {verdict}");
    }
    let verdicts = verify(&["--match", "ForPeopleTest", "--timeout", "4"]).verdicts();
    assert!(verdicts.len() == 1 && verdicts.values().all(|verdict| verdict != "refuted"), "{verdicts:?}");
    let options = ["--no-match-test", "_(hard|undefined)_", "--timeout", "120", "--emit-tests", "test/emitted"];
    let results = verify(&options).results();
    for (name, result) in &results {
        let expected = match name.split('_').nth(1) {
            Some("ok") => "proved",
            Some("bug") => "refuted",
            _ => "vacuous",
        };
        assert_eq!(result["verdict"], expected, "{result}");
    }
    let inferred = results["OneHolderTest.invariant_ok_oneHolderBelowTotal"]["method"].to_string();
    assert!(inferred.contains("sum(Points.points[*]) == Points.total"), "{inferred}");

    let arguments = ["test", "--json", "--match-path", "test/emitted/*", "--match-test", "^test_counterexample"];
    let suites = finish(Command::new("forge").current_dir(project.path()).args(arguments)).json();
    let tests = suites.as_object().unwrap().values().flat_map(|suite| suite["test_results"].as_object().unwrap());
    let failed = tests.map(|(name, test)| assert_eq!(test["status"], "Failure", "{name}")).count();
    assert_eq!(failed, results.keys().filter(|name| name.contains("_bug_")).count());
}
