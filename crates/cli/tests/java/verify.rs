//! `everypath verify` on Java.

use crate::support::{Ran, copy_of, everypath, finish, folder_with, repository, run};
use crate::{java, javac, program};
use serde_json::{Value, json};
use std::process::Command;

fn verify(body: &str, options: &[&str]) -> Value {
    let folder = folder_with(&[("Main.java", &program(body))]);
    run(folder.path(), &[&["verify", "--json", "--property", "assert"], options].concat()).json()["results"][0].clone()
}

#[test]
fn each_case_gets_the_verdict_of_its_name() {
    for case in std::fs::read_dir(repository("cases/java")).unwrap().map(|entry| entry.unwrap()) {
        let name = case.file_name().into_string().unwrap();
        let timeout = if name.starts_with("undefined") { "5" } else { "120" };
        let arguments = ["verify", "--json", "--property", "assert", "--timeout", timeout];
        let verdict = &run(copy_of(&case.path()).path(), &arguments).verdicts()["assert"];
        match name.split('_').next() {
            Some("undefined") => assert!(!["proved", "vacuous"].contains(&&**verdict), "{name} is {verdict}"),
            prefix => assert_eq!(verdict, if prefix == Some("ok") { "proved" } else { "refuted" }, "{name}"),
        }
    }
}

#[test]
fn a_task_has_both_properties_and_a_stack_trace() {
    let main = program(
        "int[] a = new int[3];\nint i = Verifier.nondetInt();\nif (i >= 0 && i < 4) a[i] = 1;\nassert a[0] < 2;",
    );
    let task = "\u{feff}input_files: src\r\nproperties:\r\n  - property_file: a.prp\r\n  - property_file: b.prp\r\n";
    let folder = folder_with(&[
        ("src/Main.java", &main),
        ("task.yml", task),
        ("a.prp", "CHECK(init(Main.main()),\r\n LTL(G assert))\r\n"),
        ("b.prp", "CHECK( init(Main.main()), LTL(G ! uncaught(java.lang.RuntimeException)) )"),
    ]);
    let results = run(folder.path(), &["verify", "task.yml", "--json"]).results();
    assert_eq!(results["assert"]["verdict"], "proved");
    let refuted = &results["no-runtime-exception"];
    assert_eq!(refuted["counterexample"], json!({ "i": "3" }));
    assert_eq!(refuted["trace"], json!(["java.lang.ArrayIndexOutOfBoundsException", "  at Main.main(Main.java:6)"]));
    assert_eq!(refuted["method"], json!(["replayed on java"]));
}

#[test]
fn an_entry_point_in_a_jar_is_refuted_and_its_test_fails_on_java() {
    let library = "package shop; public class Prices {
        static void check(int[] prices, String code) { assert prices.length != 2 || prices[1] != -7 || !code.equals(\"a\\\"\\n\"); }
        public static void half(int x) { assert x / 2 <= Math.max(x, 0); }
        public static void half(long x) {} }";
    let folder = folder_with(&[("Prices.java", library)]);
    let folder = folder.path();
    javac(folder, &[]);
    assert_eq!(
        finish(Command::new("jar").current_dir(folder).args(["cf", "shop.jar", "-C", "classes", "."])).status,
        0
    );
    let entry = |name: &str| run(folder, &["verify", "shop.jar", "--json", "--emit-tests", "out", "--entry", name]);
    assert_eq!(entry("shop.Prices.half(int)").verdicts()["assert"], "proved");
    entry("Prices.half").assert_refused("Choose one of Prices.half(int), Prices.half(long)");
    entry("Prices.third").assert_refused("shop.Prices has no such method");
    assert_eq!(entry("Prices.check").results()["assert"]["counterexample"]["code"], r#""a\"\n""#);
    javac(&folder.join("out"), &[]);
    let ran = java(folder, "out/classes:shop.jar", "AssertCounterexample");
    assert!(ran.err.contains("AssertionError") && ran.err.contains("shop.Prices.check"), "{}", ran.err);
}

#[test]
fn what_is_not_modelled_is_unknown() {
    for (body, reason) in [
        ("new Thread(() -> { assert false; }).start();", "threads are not modelled at Main.java:4"),
        ("assert Main.class.getModule() == null;", "is not modelled at Main.java:4"),
        ("new java.io.FileOutputStream(\"written\").close();", "is not modelled at Main.java:4"),
    ] {
        let result = verify(body, &[]);
        assert!(result["verdict"] == "unknown" && result["reason"].as_str().unwrap().contains(reason), "{result}");
    }
}

#[test]
fn values_that_a_jvm_chooses_prove_nothing() {
    for body in [
        "assert new Object().hashCode() != 5;",
        "String s = Verifier.nondetString(); assert s.length() < 70000 || s.trim() != s;",
    ] {
        assert_ne!(verify(body, &["--timeout", "2"])["verdict"], "proved", "{body}");
    }
}

#[test]
fn strings_of_any_length_need_no_bound() {
    let body = "String s = Verifier.nondetString();\nint at = (\"<\" + s + \">\").indexOf('<');\nassert at == 0 && (s + \"ab\").endsWith(\"b\");";
    assert_eq!(verify(body, &[])["verdict"], "proved");
}

#[test]
fn one_step_that_builds_ever_more_terms_ends_in_a_verdict() {
    let inserts = "text.insert(1, Verifier.nondetString());".repeat(40);
    let body =
        format!("var text = new StringBuilder(\"ab\"); {inserts} assert !text.toString().equals(\"b\".repeat(45));");
    let result = verify(&body, &["--timeout", "1"]);
    assert!(result["reason"].as_str().unwrap().ends_with("the time ran out"), "{result}");
}

#[test]
fn numeric_search_gets_past_transcendental_functions() {
    let body = "double x = Verifier.nondetDouble(), y = Verifier.nondetDouble();\nassert !(Math.abs(Math.exp(x) - 7.5) < 1e-6 && Math.sin(y) > 0.999 && y > x);";
    assert_eq!(verify(body, &[])["verdict"], "refuted");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = folder_with(&[
        ("bad/Main.java", "class Main { int x = ; }"),
        ("none/A.java", "class A {}"),
        ("A.class", "not a class"),
        ("a.jar", "not a jar"),
        ("odd.prp", "CHECK( init(Main.main()), LTL(G !deadlock) )"),
        ("empty.yml", "properties: []"),
    ]);
    let verify = |words: &[&str]| -> Ran { run(folder.path(), &[&["verify"], words].concat()) };
    verify(&["bad"]).assert_refused("Main.java:1: error");
    verify(&["none"]).assert_refused("no class has a main method");
    verify(&["A.class"]).assert_refused("A.class: the class file is broken");
    verify(&["a.jar"]).assert_refused("a.jar: the jar is broken");
    verify(&["none", "--property", "odd.prp"]).assert_refused("odd.prp: unknown property");
    verify(&["empty.yml"]).assert_refused("must list its input_files");
    finish(everypath(folder.path(), &["verify", "none"]).env("JAVA_HOME", folder.path()))
        .assert_refused("is no usable JDK");
}
