//! The life cycle, sources of rows and the class library, against JUnit.

use crate::support::{finish, folder_with, repository};
use crate::{assert_as_named, fixture, on_junit, verdict_of, verify, verify_tests};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;

#[test]
fn each_test_gets_junits_verdict_or_the_name_of_what_is_not_supported() {
    let (folder, emitted) = (fixture("frameworks"), tempfile::tempdir().unwrap());
    let ran = verify(&folder, &[".", "--emit-tests", emitted.path().to_str().unwrap()]);
    let (results, outcomes) = (ran.results(), on_junit(&[&folder, emitted.path()]));
    assert_as_named(&results);
    assert!(ran.status == 1 && ran.err.contains("3 tests are disabled"), "{}", ran.err);
    let refuted = results.iter().filter(|(_, result)| result["verdict"] == "refuted");
    for name in refuted.map(|(name, _)| format!("{}_CounterexampleTest.counterexample", name.replace('.', "_"))) {
        assert_eq!(verdict_of(&outcomes[&name]), "refuted", "{name}");
    }
    for (name, outcomes) in outcomes.iter().filter(|(name, _)| name.contains('_') && !name.contains("Counterexample")) {
        let verdict = &results.get(name).unwrap_or_else(|| panic!("{name} was not found"))["verdict"];
        assert!(verdict == verdict_of(outcomes) || name.contains("unknown"), "{name} is {verdict}: {outcomes:?}");
    }
    // These two fail after their last test, with the order of all calls for a message.
    for (class, test) in [("OrderTest", "OrderTest.Middle.Inner.logs"), ("OldOrderTest", "OldOrderTest.logs")] {
        let reason = results[test]["reason"].as_str().unwrap();
        assert!(
            reason.starts_with(&format!("{} at {class}.java:", outcomes[class][0].1)),
            "{reason}\n{:?}",
            outcomes[class]
        );
    }

    let failure = &results["JupiterTest.bug_one_of_all"];
    assert!(failure["reason"].as_str().unwrap().starts_with(&outcomes["JupiterTest.bug_one_of_all"][0].1), "{failure}");
    assert_eq!(failure["location"], json!({ "file": "JupiterTest.java", "line": 28 }));
    assert_eq!(
        failure["trace"].as_array().unwrap().last().unwrap(),
        "  at JupiterTest.bug_one_of_all(JupiterTest.java:28)"
    );
    assert_eq!(results["JupiterTest.bug_factory"]["counterexample"], json!({ "list": "[7, 8]", "size": "3" }));
    assert!(
        results["JupiterTest.ok_on_its_rows"]["method"][0].as_str().unwrap().starts_with("on its listed rows only")
    );
}

/// Each class logs the arguments of its rows, and then fails with a digest of them.
#[test]
fn generated_tables_are_read_as_junit_reads_them() {
    let columns =
        ["a", " b c ", "", "  ", "''", "' x '", " 'p, q|r' ", "'it''s'", "it's", "N/A", "'N/A'", "\\\"", "\\t7", "é#"];
    let settings = [
        (",", ""),
        ("|", "delimiter = '|', nullValues = \"N/A\", emptyValue = \"E\","),
        ("::", "delimiterString = \"::\", quoteCharacter = '~',"),
        (",", "useHeadersInDisplayName = true,"),
    ];
    let (mut random, mut source) = (SmallRng::seed_from_u64(19), "import org.junit.jupiter.api.*;\n".to_owned());
    for (number, (delimiter, setting)) in settings.iter().enumerate() {
        let mut row = || {
            (0..random.random_range(3..5))
                .map(|_| *columns.choose(&mut random).unwrap())
                .collect::<Vec<_>>()
                .join(delimiter)
        };
        let rows: Vec<String> = (0..25).map(|_| row()).collect();
        let table = match number % 2 {
            0 => format!("value = {{\"{}\"}}", rows.join("\", \"")),
            _ => format!("textBlock = \"# comment\\nx{0}y{0}z{0}w\\n\\n{1}\\n\"", delimiter, rows.join("\\n")),
        };
        source += &format!(
            "class Table{number} {{ static int hash;
               @org.junit.jupiter.params.ParameterizedTest(name = \"row\") @org.junit.jupiter.params.provider.CsvSource({setting} {})
               void rows(String a, String b, String c) {{ hash = java.util.Objects.hash(hash, a == null, b == null, c == null, a, b, c); }}
               @AfterAll static void end() {{ Assertions.fail(\"digest \" + hash); }} }}\n",
            table.replace('é', "\\u00e9")
        );
    }
    let folder = folder_with(&[("Tables.java", &source)]);
    let (results, outcomes) = (verify(folder.path(), &["."]).results(), on_junit(&[folder.path()]));
    for class in (0..settings.len()).map(|number| format!("Table{number}")) {
        let reason = results[&format!("{class}.rows")]["reason"].as_str().unwrap();
        assert!(
            reason.starts_with(&format!("{} at", outcomes[&class][0].1)),
            "{class}: {reason}, {:?}",
            outcomes[&class]
        );
    }
}

#[test]
fn the_everyday_library_runs_on_each_jdk() {
    let folder = fixture("library");
    let outcomes = on_junit(&[&folder]);
    assert!(outcomes.len() > 40 && outcomes.values().all(|it| verdict_of(it) == "proved"), "{outcomes:?}");
    for version in [17, 21, 25] {
        let home = repository(&format!(".tools/jdk-{version}/lib/jvm"));
        let results = finish(verify_tests(&folder, &["."]).env("JAVA_HOME", home)).results();
        assert!(results.keys().eq(outcomes.keys()));
        let open: Vec<_> = results.values().filter(|result| result["verdict"] != "proved").collect();
        assert!(open.is_empty(), "JDK {version}: {open:#?}");
    }
}

#[test]
fn settings_of_the_platform_are_heeded_or_refused() {
    let test = "import org.junit.jupiter.api.*; class A { int n; @BeforeAll void start() { n = 1; } @Test void t() { assert n == 1; } }";
    for (settings, expected) in [
        ("\u{feff}junit.jupiter.testinstance.lifecycle.default : Per_Class\r\n", "holds"),
        ("# a comment \\\rjunit.jupiter.testinstance.\\\r  lifecycle.default=per_class\r", "holds"),
        ("junit.jupiter.displayname.generator.default=a.B", "generator.default in junit-platform.properties"),
        ("# none\n", "A.start is not a valid @BeforeAll method"),
        ("junit.jupiter.extensions.autodetection.enabled=true", "autodetection.enabled in junit-platform.properties"),
    ] {
        let folder = folder_with(&[("A.java", test), ("junit-platform.properties", settings)]);
        let result = &verify(folder.path(), &["."]).results()["A.t"];
        assert!(result["reason"].as_str().unwrap().contains(expected), "{result}");
    }
}
