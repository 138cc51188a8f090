use crate::support::{folder_with, repository, run};
use crate::verdicts;
use std::process::Command;

fn doubling(body: &str) -> String {
    format!("(module (func (export \"double\") (param $x i32) (result i32) {body}))")
}

#[test]
fn each_exported_law_gets_the_verdict_in_its_name() {
    for (name, verdict) in run(&repository("cases/wasm"), &["verify", "--json", "--no-cache", "laws.wat"]).verdicts() {
        assert_eq!(verdict, if name.starts_with("law_ok") { "proved" } else { "refuted" }, "{name}");
    }
}

#[test]
fn modules_from_clang_and_assemblyscript_have_a_proof_and_a_bug() {
    for (source, module) in [("wasm-c/average.c", "average.wasm"), ("wasm-assemblyscript/calendar.ts", "calendar.wasm")]
    {
        let text = std::fs::read_to_string(repository("examples").join(source)).unwrap();
        let folder = folder_with(&[(source.split_once('/').unwrap().1, &text)]);
        let recipe: Vec<&str> = text.lines().next().unwrap().split(' ').skip(1).collect();
        assert!(Command::new(recipe[0]).args(&recipe[1..]).current_dir(&folder).status().unwrap().success());
        assert_eq!(verdicts(&run(folder.path(), &["verify", "--json", module])), ["proved", "refuted"], "{source}");
    }
}

#[test]
fn laws_call_a_module_that_they_use() {
    let laws = "use \"m.wat\"\nlaw double(x) % 2 == 0\nlaw x > 0 => double(x) > x";
    let folder = folder_with(&[("m.wat", &doubling("(i32.shl (local.get $x) (i32.const 1))")), ("a.wasp", laws)]);
    assert_eq!(verdicts(&run(folder.path(), &["verify", "--json", "a.wasp"])), ["proved", "refuted"]);
}

#[test]
fn a_program_for_owi_is_refuted_by_an_input_that_fails_when_run() {
    let folder = repository("examples/wasm-owi");
    let result = &run(&folder, &["verify", "--json", "--no-cache", "magnitude.wat"]).json()["results"][0];
    assert_eq!(result["counterexample"]["symbol_0"], "-2147483648");
    let statuses =
        ["symbol_0=-2147483648", "symbol_0=-5"].map(|input| run(&folder, &["run", "magnitude.wat", input]).status);
    assert_eq!(statuses, [1, 0]);
}

#[test]
fn equiv_proves_one_pair_and_parts_another() {
    let folder = folder_with(&[
        ("shift.wat", &doubling("(i32.shl (local.get $x) (i32.const 1))")),
        ("add.wat", &doubling("(i32.add (local.get $x) (local.get $x))")),
        ("rotate.wat", &doubling("(i32.rotl (local.get $x) (i32.const 1))")),
    ]);
    assert_eq!(verdicts(&run(folder.path(), &["equiv", "--json", "shift.wat", "add.wat"])), ["proved"]);
    let result = &run(folder.path(), &["equiv", "--json", "shift.wat", "rotate.wat"]).results()["double"];
    assert!(result["counterexample"]["x"].as_str().unwrap().starts_with('-'), "{result}");
}

#[test]
fn what_cannot_be_run_is_named() {
    for (text, message) in [
        ("(module (func (export \"law_a\") (result i32) i64.const 1))", "type mismatch"),
        ("(module (import \"wasi\" \"clock\" (func)) (func (export \"law_a\") (result i32) i32.const 1))", "clock"),
        ("(module (func (export \"law_a\") (param v128) (result i32) i32.const 1))", "SIMD"),
    ] {
        run(folder_with(&[("a.wat", text)]).path(), &["verify", "a.wat"]).assert_refused(message);
    }
}
