use crate::support::{folder_with, repository, run};
use crate::{cases, inline, verdicts, verify_case};
use std::process::Command;

#[test]
fn each_case_gets_the_verdict_in_its_name() {
    for (prefix, verdict) in [("ok_", "proved"), ("bug_", "refuted"), ("vacuous_", "vacuous")] {
        for name in cases(prefix) {
            assert_eq!(verdicts(&verify_case(&name, &[])), [verdict], "{name}");
        }
    }
}

#[test]
fn no_hard_or_undefined_case_is_wrong() {
    for (prefix, wrong) in [("hard_ok_", "refuted"), ("hard_bug_", "proved"), ("undefined_", "proved")] {
        for name in cases(prefix) {
            assert_ne!(verdicts(&verify_case(&name, &["--timeout", "2"])), [wrong], "{name}");
        }
    }
}

#[test]
fn integers_are_unbounded_and_floats_keep_their_kind() {
    for (code, value) in [
        ("square(x) := x*x; law square(-x) == square(x); square(3037000500)", "9223372037000250000"),
        ("square(x) := x*x; square(3037000500) as i64", "-9223372036709301616"),
        ("half(x:float) := x/2; half(1.0)", "0.5"),
        ("-7 % 2", "-1"),
    ] {
        assert_eq!(inline("run", code, &[]).out.trim(), value);
    }
}

#[test]
fn an_assertion_fires_on_a_value_computed_at_run_time() {
    let code =
        "twice(x) := x == 10 ? 0 : 2*x\nsum(n) := n <= 0 ? 0 : n + sum(n-1)\nlaw twice(x) == x + x\ntwice(sum(n))";
    assert_eq!(inline("run", code, &["n=3"]).out, "12\n");
    let ran = inline("run", code, &["n=4"]);
    assert!(ran.status == 1 && ran.err.contains("violated: counterexample x=10"), "{}", ran.err);
    assert_eq!(inline("run", code, &["n=4", "--release"]).out, "0\n");
}

#[test]
fn laws_over_lists_are_proved_by_induction() {
    let ran = run(&repository("examples/laws"), &["verify", "--json", "--no-cache", "lists.wasp"]);
    assert_eq!(verdicts(&ran), ["proved"; 6]);
    assert!(ran.results()["involution"]["method"].to_string().contains("induction"), "{}", ran.out);
    assert_eq!(verdicts(&inline("verify", "law length(xs) < 3", &["--json"])), ["refuted"]);
}

#[test]
fn only_a_lawful_lift_may_broadcast() {
    assert_eq!(inline("run", "square(x) := x*x; square [1 2 3]", &[]).out, "[1 4 9]\n");
    let code = "onto(f:fn, xs:list, ys:list) := xs == [] ? ys : onto(f, rest(xs), cons(f(first(xs)), ys))
backwards(f:fn, xs:list) := onto(f, xs, [])
lift backwards
square(x) := x*x
square [1 2 3]";
    inline("run", code, &[]).assert_refused("broadcasting through `backwards` is refused");
}

#[test]
fn a_built_module_runs_under_node_and_carries_its_verdicts() {
    let folder = folder_with(&[("a.wasp", "square(x) := x*x\nlaw even: square(-x) == square(x)\nsquare(n)")]);
    assert_eq!(run(folder.path(), &["build", "a.wasp"]).status, 0);
    let node = |arguments: &[&str]| {
        String::from_utf8(Command::new("node").args(arguments).current_dir(&folder).output().unwrap().stdout).unwrap()
    };
    assert_eq!(node(&["a.mjs", "n=3037000500"]), "9223372037000250000\n");
    let script =
        "import('./a.mjs').then(m => console.log(`${m.default.square(-4n)} ${m.laws[0].name} ${m.laws[0].verdict}`))";
    assert_eq!(node(&["-e", script]), "16 even proved\n");
}

#[test]
fn mistakes_are_marked_and_endless_runs_end() {
    inline("verify", "f(x) := x\nlaw f(x, 1) == x", &[]).assert_refused("<inline>:2:5");
    inline("verify", "law 1 +* 2", &[]).assert_refused("<inline>:1:8");
    for code in ["spin(x) := spin(x) + 1; spin(0)", "9 ^ 9 ^ 9 ^ 9"] {
        let ran = inline("run", code, &[]);
        assert!(ran.status == 3 && ran.err.contains("ran out of"), "{}", ran.err);
    }
}

#[test]
fn a_merge_sort_follows_from_its_lemmas() {
    let ran = run(&repository("examples/laws"), &["verify", "--json", "--no-cache", "merge_sort.wasp"]);
    assert_eq!(verdicts(&ran), ["proved"; 5]);
}
