use crate::support::{copy_of, everypath, finish, folder_with, repository};
use crate::{PROJECT, forge_test, result, verify};
use std::path::Path;

/// Our words for a failure, and forge's.
const REASONS: [(&str, &str); 6] = [
    ("assertion failed", "assertion failed"),
    ("arithmetic overflows", "overflow"),
    ("did not revert as expected", "did not revert as expected"),
    ("an expected event", "Set"),
    ("an expected call", "expected call"),
    ("address is taken", "Revert"),
];

#[test]
fn emitted_tests_fail_under_forge_for_the_reported_reason() {
    let project = copy_of(&PROJECT);
    let wanted = "(Cheatcodes|Halmos).*_bug_|symbolicTarget|saltIsTaken|oneLongLength|invariant_bug";
    let ours = verify(project.path(), &["--match", wanted, "--emit-tests", "test/emitted"]).results();
    let theirs = forge_test(project.path(), &["--match-path", "test/emitted/*"]);
    assert!(ours.len() > 15 && ours.len() == theirs.len(), "{:?}", theirs.keys());
    for (name, result) in ours {
        let failure = theirs[&format!("Counterexample_{}.test_counterexample", name.replace('.', "_"))].as_deref();
        let (_, words) = REASONS.iter().find(|(own, _)| result["reason"].as_str().unwrap().contains(own)).expect(&name);
        assert!(
            failure.is_some_and(|reason| reason.contains(words)),
            "{name}: {} against {failure:?}",
            result["reason"]
        );
    }
}

fn line_of(file: &str, text: &str) -> usize {
    std::fs::read_to_string(PROJECT.join(file)).unwrap().lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn a_dead_branch_gets_a_warning_and_no_hits() {
    let (folder, file) = (folder_with(&[]), "test/Faults.t.sol");
    let report = folder.path().join("lcov.info");
    let (dead, live) = (line_of(file, "assert(x == 0)"), line_of(file, "assert(x != 6)"));
    for flags in [&[][..], &["--lcov", report.to_str().unwrap()]] {
        let warnings = &result("assertionIsNeverReached", flags)["warnings"];
        assert_eq!(*warnings, serde_json::json!([format!("no path reaches the assertion at {file}:{dead}")]));
    }
    let text = std::fs::read_to_string(report).unwrap();
    let record = text.split("end_of_record").find(|record| record.contains(&format!("SF:{file}\n"))).unwrap();
    assert!(record.contains(&format!("DA:{dead},0\n")) && record.contains(&format!("DA:{live},1\n")), "{record}");
}

/// With Z3 and whatever is in `others`.
fn cross_check(others: &Path) -> crate::support::Ran {
    let z3 = everypath_solver::find_program("z3").unwrap();
    let only_z3 = folder_with(&[]);
    std::os::unix::fs::symlink(z3, only_z3.path().join("z3")).unwrap();
    let arguments = [
        "verify",
        "--no-build",
        "--no-cache",
        "--json",
        "--cross-check",
        "--match",
        "OneSender.invariant_ok_equal|ok_allocation|ok_signature",
    ];
    finish(everypath(&PROJECT, &arguments).env("PATH", std::env::join_paths([only_z3.path(), others]).unwrap()))
}

#[test]
fn a_second_solver_confirms_proofs() {
    crate::assert_as_named(&cross_check(&repository(".tools/yices/bin")));
    cross_check(folder_with(&[]).path()).assert_refused("--cross-check needs a second solver");
}

#[test]
fn a_proof_that_no_second_solver_confirms_is_none() {
    let sceptic = "#!/bin/sh\nwhile read -r line; do case $line in\n'(check-sat)') echo unknown;;\n'(echo'*) echo everypath-end;;\nesac; done\n";
    let folder = folder_with(&[("cvc5", sceptic)]);
    std::fs::set_permissions(folder.path().join("cvc5"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let doubted = &cross_check(folder.path()).results()["Cheatcodes.check_ok_signature"];
    assert_ne!(doubted["verdict"], "proved");
}
