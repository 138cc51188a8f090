use crate::support::{folder_with, run};
use crate::{cases, inline, verify_case};

#[test]
fn lean_confirms_most_true_laws() {
    let names = cases("ok_");
    let is_confirmed = |name: &&String| verify_case(name, &["--lean"]).out.contains("confirmed by Lean");
    let confirmed: Vec<&String> = names.iter().filter(is_confirmed).collect();
    assert!(confirmed.len() >= 15, "Lean confirmed only {confirmed:?}");
}

#[test]
fn lean_confirms_laws_over_lists() {
    let code = "append(xs, ys) := xs == [] ? ys : cons(xs[0], append(rest(xs), ys))
law length(append(xs, ys)) == length(xs) + length(ys)
law append(append(xs, ys), zs) == append(xs, append(ys, zs))
law let ys = map(f, xs) in length(ys) == length(xs)";
    let ran = inline("verify", code, &["--lean"]);
    assert_eq!(ran.out.matches("confirmed by Lean").count(), 3, "{}", ran.out);
}

#[test]
fn lean_proves_nothing_of_a_trap_that_the_trials_miss() {
    // In Lean, x % 0 is x.
    let ran = inline("verify", "law 0 % (x * x * x - 1234567 ^ 3) == 0", &["--json", "--lean", "--timeout", "4"]);
    assert_ne!(crate::verdicts(&ran), ["proved"]);
}

#[test]
fn the_emitted_file_is_accepted_by_lean() {
    let folder = folder_with(&[("a.wasp", "theorem(def) := def * def\nlaw theorem(-end) == theorem(end)")]);
    assert_eq!(run(folder.path(), &["verify", "a.wasp", "--emit-lean", "a.lean"]).status, 0);
    let done = std::process::Command::new("lean").arg("a.lean").current_dir(&folder).output().unwrap();
    let said = String::from_utf8(done.stdout).unwrap();
    assert!(done.status.success() && said.contains("axioms") && !said.contains("sorry"), "{said}");
}
