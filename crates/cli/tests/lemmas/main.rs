//! Contracts, lemmas and data of any length, on `cases/foundry-lemmas`, whose names say what to expect.

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;
use std::sync::LazyLock;
use support::{Ran, copy_of, everypath, finish, repository, run};
use tempfile::TempDir;

static PROJECT: LazyLock<TempDir> = LazyLock::new(|| {
    let project = copy_of(&repository("cases/foundry-lemmas"));
    let built = finish(Command::new("forge").current_dir(project.path()).arg("build"));
    assert_eq!(built.status, 0, "{}", built.err);
    project
});

fn verify(arguments: &[&str]) -> Ran {
    run(PROJECT.path(), &[&["verify", "--no-build", "--json"], arguments].concat())
}

#[test]
fn each_case_gets_its_verdict() {
    for (name, verdict) in verify(&["--no-cache", "--match", "_undefined_", "--timeout", "4"]).verdicts() {
        assert!(!["proved", "vacuous"].contains(&&*verdict), "{name} is {verdict}");
    }
    for (name, result) in verify(&["--no-cache", "--no-match-test", "_(hard|undefined)_", "--timeout", "180"]).results()
    {
        assert_eq!(result["verdict"], if name.contains("_ok_") { "proved" } else { "refuted" }, "{result}");
    }
}

#[test]
fn a_report_names_the_lemmas_that_were_used_and_those_that_could_not_be() {
    let results = verify(&["--no-cache", "--match", "laterIsLess|usesFalseLemma"]).results();
    let method = results["LemmasTest.test_ok_laterIsLess"]["method"].to_string();
    assert!(method.contains("by the lemma LemmasTest.test_ok_decayFalls"), "{method}");
    let warnings = results["LemmasTest.check_bug_usesFalseLemma"]["warnings"].to_string();
    assert!(warnings.contains("the lemma LemmasTest.check_bug_falseLemma is not used"), "{warnings}");
}

#[test]
fn show_prints_a_contract() {
    for (function, meaning) in
        [("mulDiv", "returns mul_div("), ("log2", "returns log2(x)"), ("ones", "returns popcount(x)")]
    {
        let shown = run(PROJECT.path(), &["show", "--no-build", &format!("Wide.{function}")]);
        assert!(shown.out.contains(meaning), "{}{}", shown.out, shown.err);
    }
}

/// Its decoder copies a constant from one slot of the stack to another, which is read after the loop.
#[test]
fn a_loop_that_was_compiled_through_the_ir_is_done_in_one_step() {
    let project = copy_of(&repository("cases/foundry-lemmas"));
    for file in std::fs::read_dir(project.path().join("test")).unwrap().map(|entry| entry.unwrap().path()) {
        if !file.ends_with("Lengths.t.sol") && !file.ends_with("Cheats.sol") {
            std::fs::remove_file(file).unwrap();
        }
    }
    let arguments = ["verify", "--json", "--no-cache", "--match", "listEqualsItself"];
    let ran = finish(everypath(project.path(), &arguments).env("FOUNDRY_PROFILE", "ir"));
    assert_eq!(ran.verdicts()["LengthsTest.check_ok_listEqualsItself"], "proved");
}
