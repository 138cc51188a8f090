use crate::support::{copy_of, finish, repository};
use crate::{assert_has, library, run, step, with_rust};
use serde_json::json;
use std::process::Command;

#[test]
fn each_harness_gets_the_verdict_in_its_name_and_a_report_in_terms_of_its_source() {
    let folder = copy_of(&repository("cases/rust"));
    let ran = run(folder.path(), &["verify", "--json", "--no-cache"]);
    let sources = walkdir::WalkDir::new(folder.path().join("src")).into_iter().flatten();
    let sources = String::from_iter(sources.flat_map(|file| std::fs::read_to_string(file.path())));
    assert_eq!((ran.status, ran.verdicts().len()), (1, sources.matches("#[kani::proof").count()), "{}", ran.err);
    let results = ran.results();
    for (name, result) in &results {
        let wanted = match name.rsplit("::").next().unwrap().split('_').next().unwrap() {
            "ok" => "proved",
            "bug" => "refuted",
            other => other,
        };
        assert_eq!(result["verdict"], wanted, "{result}");
        if wanted == "proved" {
            assert_has(
                &result["assumptions"].to_string(),
                &["usize, size_t and pointers have 32", "undefined behaviour"],
            );
        }
    }

    for (name, inputs) in [
        ("values::bug_shape_is_shown", json!({"shape": "Polygon { corners: [-3, 7], light: Some(Amber) }"})),
        ("values::bug_own_implementation", json!({"even.half": "50", "packed.input0": "1", "packed.input1": "2"})),
        ("values::bug_longest_vector", json!({"items": "[1, 2, 3]"})),
        ("targets::bug_negative_size", json!({"offset": "-5"})),
        ("targets::bug_sum_overflows_either", json!({"length": u64::MAX.to_string()})),
    ] {
        assert_eq!(results[name]["counterexample"], inputs);
    }
    for (name, parts) in [
        ("values::bug_shape_is_shown", &[r#"panicked with \"found 2\" at src/values.rs:73"#][..]),
        ("values::bug_last_values_are_reached", &["10ffff}'", "Green", &(i128::MIN + 1).to_string()]),
        (
            "varint::proofs::bug_varint_long_input",
            &["shift left with overflow", "cases::varint::decode at src/varint.rs:15"],
        ),
        ("targets::unknown_product_overflows_only_32_bits", &["where usize has 32 bits", "src/targets.rs:6"]),
        ("targets::unknown_file", &["the file system"]),
        ("targets::bug_with_some_keys", &["may not fail on every run"]),
        ("targets::bug_with_the_other_keys", &["may not fail on every run"]),
        ("targets::ok_sine_as_rounded_here", &["how sin, powf and their kin round"]),
        ("library::bug_operands_without_debug", &[r#"`left != right` failed: of 2\" at src/library.rs"#]),
        ("library::bug_operands_are_shown", &["`left == right` failed: of 2, left: 1, right: 0"]),
        ("contracts::bug_caller_breaks_the_precondition", &[r#"precondition failed: n > 0\" at src/contracts.rs:3"#]),
        ("contracts::bug_early_return", &["postcondition failed: |result| *result != 7", "src/contracts.rs:27"]),
        ("contracts::ok_precondition_is_assumed", &["modifies nothing"]),
        ("contracts::unknown_any_state", &["any value of cases::contracts::COUNT"]),
        ("contracts::unknown_namesake", &["it is not clear that Small::new is"]),
        ("attributes::unknown_stub_would_fail", &["#[kani::stub] is not supported"]),
        ("attributes::ok_one_input_panics", &["the one", "n = 3735928559"]),
        (
            "attributes::ok_covers",
            &["no input satisfies cover!(n / 2 > 127)", "reaches the cover! at src/attributes.rs:46"],
        ),
    ] {
        assert_has(&results[name].to_string(), parts);
    }
    assert!(!results["attributes::ok_covers"].to_string().contains("n == 200"));
}

#[test]
fn an_emitted_test_fails_until_the_code_is_right() {
    let folder = copy_of(&repository("examples/rust"));
    let ran = run(folder.path(), &["verify", "--json", "--emit-tests", "tests"]);
    assert_eq!(Vec::from_iter(ran.verdicts().into_values()), ["refuted", "proved"]);
    let test = || with_rust(Command::new("cargo")).args(["test", "--tests"]).current_dir(&folder).output().unwrap();
    let failed = test();
    assert_has(
        &String::from_utf8_lossy(&failed.stdout),
        &["back_undoes_forward ... FAILED", "attempt to add with overflow"],
    );
    assert!(!String::from_utf8_lossy(&failed.stderr).contains("warning"));

    let source = folder.path().join("src/lib.rs");
    let wrong = "Cursor { slot: (self.slot + rest) % self.size, ..self }";
    std::fs::write(&source, std::fs::read_to_string(&source).unwrap().replace(wrong, "self.forward(rest)")).unwrap();
    let passed = test();
    assert_has(&String::from_utf8_lossy(&passed.stdout), &["back_undoes_forward ... ok"]);
}

#[test]
fn a_counterexample_is_stepped_by_line_with_its_locals() {
    let source = "enum Sign { Plus, Minus(u8) }
fn total(items: &[u16], name: &str) -> u16 {
    let mut sum = 0;
    for item in items {
        sum += *item;
    }
    sum + name.len() as u16
}
#[cfg(kani)]
#[kani::proof]
fn adds() {
    let last: u16 = kani::any();
    let (items, sign, text) = (vec![1, last], Some(Sign::Minus(3)), String::from(\"ab\"));
    total(&items, \"\");
}";
    let out = step(
        library("stepped", source).path(),
        &[],
        "break 14\ncontinue\nbreak 5\ncontinue\ncontinue\nprint sum\ncontinue",
    );
    let locals = "last = 65535, items = [1, 65535]";
    assert_has(
        &out,
        &[
            "step 0 at src/lib.rs:11",
            locals,
            "sign = Some(Minus(3))",
            "text = \"ab\"",
            "name = \"\", sum = 0",
            "\nsum = 1\n",
        ],
    );
    assert_has(out.rsplit("\nstep ").next().unwrap(), &["at src/lib.rs:5", "item = 65535", "end: panicked with"]);
}

#[test]
fn a_native_run_writes_no_file_and_sees_no_variable() {
    let outside = tempfile::tempdir().unwrap();
    let mark = outside.path().join("mark");
    let source = format!(
        "#[cfg(kani)] #[kani::proof] fn reaches_out() {{
            #[cfg(unix)] panic!(\"{{}} {{:?}}\", std::fs::write({mark:?}, \"\").is_ok(), std::env::var_os(\"SECRET\"));
            #[cfg(not(unix))] panic!();
        }}"
    );
    let folder = library("confined", &source);
    let ran = finish(with_rust(crate::support::everypath(folder.path(), &["verify"])).env("SECRET", "1"));
    assert_has(&ran.out, &["panicked with \"false None\""]);
    assert!(!mark.exists());
}

#[test]
fn what_cannot_be_seen_in_compiled_code_leaves_a_harness_unknown() {
    let foreign = "unsafe extern \"C\" { fn checksum(n: i32) -> i32; }
        #[cfg(kani)] #[kani::proof] fn calls() { assert_eq!(unsafe { checksum(kani::any()) }, 0) }";
    let ran = run(library("unseen", foreign).path(), &["verify", "--timeout", "5"]);
    assert_has(&ran.out, &["unknown", "the foreign function checksum"]);
    assert_eq!(ran.status, 3);
}
