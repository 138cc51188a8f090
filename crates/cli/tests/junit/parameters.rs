//! Symbolic parameters. Debian has neither jqwik nor Jazzer, so their annotations are declared here.

use crate::support::{copy_of, finish, folder_with, repository, run};
use crate::{assert_as_named, fixture, on_junit, verdict_of, verify, verify_tests};
use serde_json::json;
use std::io::{Seek, Write};

const DECLARATIONS: [(&str, &str, &str); 14] = [
    ("net.jqwik.api.Property", "METHOD", ""),
    ("net.jqwik.api.ForAll", "PARAMETER", "String value() default \"\";"),
    ("net.jqwik.api.constraints.AlphaChars", CONSTRAINT, ""),
    ("net.jqwik.api.constraints.Chars", CONSTRAINT, "char[] value();"),
    ("net.jqwik.api.constraints.IntRange", CONSTRAINT, "int min() default 0; int max() default Integer.MAX_VALUE;"),
    ("net.jqwik.api.constraints.NotEmpty", CONSTRAINT, ""),
    ("net.jqwik.api.constraints.Positive", CONSTRAINT, ""),
    ("net.jqwik.api.constraints.Scale", CONSTRAINT, "int value();"),
    ("net.jqwik.api.constraints.Size", CONSTRAINT, SIZES),
    ("net.jqwik.api.constraints.StringLength", CONSTRAINT, SIZES),
    ("net.jqwik.api.constraints.WithNull", CONSTRAINT, ""),
    ("com.code_intelligence.jazzer.junit.FuzzTest", "METHOD", ""),
    ("com.code_intelligence.jazzer.mutation.annotation.InRange", "TYPE_USE", "long min(); long max();"),
    (
        "com.code_intelligence.jazzer.api.FuzzedDataProvider",
        "",
        "int consumeInt(int min, int max); String consumeRemainingAsString();",
    ),
];
const CONSTRAINT: &str = "PARAMETER, TYPE_USE";
const SIZES: &str = "int value() default 0; int min() default 0; int max() default 0;";

#[test]
fn a_parameter_stands_for_every_value_and_each_emitted_test_fails() {
    let (folder, emitted) = (copy_of(&fixture("parameters")), tempfile::tempdir().unwrap());
    for (class, targets, body) in DECLARATIONS {
        let (package, name) = class.rsplit_once('.').unwrap();
        let kind = format!("@Retention(RetentionPolicy.RUNTIME) @Target({{{targets}}}) public @");
        let kind = if targets.is_empty() { "public " } else { &kind };
        let imports = "import java.lang.annotation.*; import static java.lang.annotation.ElementType.*;";
        let text = format!("package {package}; {imports} {kind}interface {name} {{ {body} }}");
        std::fs::write(folder.path().join(format!("{name}.java")), text).unwrap();
    }
    let options = [".", "--emit-tests", emitted.path().to_str().unwrap()];
    let mut results = verify(
        folder.path(),
        &[&options[..], &["--timeout", "40", "--match", r"\.(ok|bug|bounded|unknown)_"]].concat(),
    )
    .results();
    results.extend(verify(folder.path(), &[".", "--timeout", "2", "--match", "undefined_"]).results());
    assert_as_named(&results);
    for (name, input, value) in [
        ("bug_record", "point", "new Point(-77777, 123456)"),
        ("bug_enum", "coin", "Coin.DIME"),
        ("bug_list", "list", "[0, 0, 987654]"),
        ("bug_bean", "bean", "new Bean() { open = 987654; setKept(-5); }"),
    ] {
        assert_eq!(results[&format!("ValuesTest.{name}")]["counterexample"], json!({ input: value }));
    }
    assert_eq!(results["ValuesTest.bounded_list"]["bounds"], json!(["at most 4 elements in list"]));
    let report = json!(results).to_string();
    assert!(!["everypath", "local[", "Address", "<generated>"].iter().any(|word| report.contains(word)), "{report}");

    // JUnit would run that one, and end.
    let others = folder.path().join("OthersTest.java");
    std::fs::write(&others, std::fs::read_to_string(&others).unwrap().replace("System.exit(0);", "")).unwrap();
    let outcomes = on_junit(&[folder.path(), emitted.path()]);
    for name in results.keys().filter(|name| name.contains(".bug_")) {
        let outcome = &outcomes[&format!("{}_CounterexampleTest.counterexample", name.replace('.', "_"))];
        let (reason, message) = (results[name]["reason"].as_str().unwrap(), &outcome[0].1);
        assert!(verdict_of(outcome) == "refuted" && reason.contains(message), "{name}: {reason}, {outcome:?}");
    }
}

#[test]
fn the_shared_cases_get_their_verdicts() {
    assert_as_named(&verify(&repository("cases/junit"), &[".", "--all-values"]).results());
    for case in std::fs::read_dir(repository("cases/java-library")).unwrap().map(|entry| entry.unwrap()) {
        let verdict = if case.file_name().to_string_lossy().starts_with("ok") { "proved" } else { "refuted" };
        assert_eq!(
            run(&case.path(), &["verify", "--json", "--property", "assert"]).verdicts()["assert"],
            verdict,
            "{case:?}"
        );
    }
}

#[test]
fn the_graph_keeps_tests_apart() {
    let jar = crate::jar("junit-jupiter-params");
    let ran = run(
        &repository("cases/junit"),
        &["graph", ".", &jar, "--tests", "--jobs", "1", "--match", "ok_plain|ok_withdrawal"],
    );
    let line = ran.out.lines().find(|line| line.contains("ArithmeticTest.ok_plain_example ->")).unwrap();
    assert!(line.contains("Ranges.pages") && !line.contains("Account"), "{}", ran.out);
}

#[test]
fn an_entry_point_takes_objects() {
    let source = "class Shop { record Line(int count, long price) { Line { assert count > 0; } }
        static void total(java.util.List<Line> lines, String[] unused) { assert lines.size() != 1 || lines.get(0).price() != -7; } }";
    let folder = folder_with(&[("Shop.java", source)]);
    let result = &run(folder.path(), &["verify", "--json", "--entry", "Shop.total"]).results()["assert"];
    assert_eq!(
        (&result["counterexample"], &result["method"]),
        (&json!({ "lines": "[new Line(1, -7)]" }), &json!(["replayed on java"]))
    );
}

#[test]
fn a_counterexample_is_stepped_by_line_with_its_variables() {
    let mut commands = tempfile::tempfile().unwrap();
    commands
        .write_all(b"break Ranges.java:13\ncontinue\nprint hash\nnext\nprint buckets.length\nprint none\nprevious\n")
        .unwrap();
    commands.rewind().unwrap();
    let verify = verify_tests(&repository("cases/junit"), &[".", "--all-values", "--match", "bug_bucket"]);
    let words: Vec<&str> = verify.get_args().map(|word| word.to_str().unwrap()).collect();
    let ran = finish(
        crate::support::everypath(&repository("cases/junit"), &[&["step"], &words[1..]].concat()).stdin(commands),
    );
    let lines: Vec<&str> = ran.out.lines().collect();
    let after = |start: usize, text: &str| {
        start
            + 1
            + lines[start..]
                .iter()
                .position(|line| line.contains(text))
                .unwrap_or_else(|| panic!("no {text} in {}", ran.out))
    };
    ["Ranges.java:13", "hash = -2147483648", "ArithmeticTest.java:51", "buckets.length = 10", "Ranges.java:13"]
        .into_iter()
        .fold(0, after);
    assert!(ran.status == 2 && ran.err.contains("The variables are: this, hash, buckets"), "{}", ran.err);
}
