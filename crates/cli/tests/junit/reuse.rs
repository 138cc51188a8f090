//! After an edit, the tests that reach it are proved again, and no others.

use crate::support::folder_with;
use crate::verify;

const CODE: &str = "class Code {
  static final int LIMIT = 3;
  static int one() { return 1; }
  static int two() { return 2; }
  static int viaLambda() { java.util.function.IntSupplier supplier = () -> 4; return supplier.getAsInt(); }
}
class Parent { int size() { return 5; } }
class Child extends Parent { /* override */ }
class Table { static int[] values = {6}; }
";
const TESTS: &str = "import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
class T {
  @Test void one() { assertEquals(1, Code.one()); }
  @Test void two() { assertEquals(2, Code.two()); }
  @Test void lambda() { assertEquals(4, Code.viaLambda()); }
  @Test void size() { Parent child = new Child(); assertEquals(5, child.size()); }
  @Test void table() { assertEquals(6, Table.values[0]); }
  @Test void resource() throws Exception { assertEquals('7', T.class.getResourceAsStream(\"digit\").read()); }
  @Test void fails() { fail(); }
  /* more */
}
";

#[test]
fn an_edit_costs_only_the_tests_that_reach_it() {
    let folder = folder_with(&[("Code.java", CODE), ("T.java", TESTS), ("digit", "7")]);
    // Each name that was not in the cache, with its verdict.
    let fresh = || {
        let results =
            verify(folder.path(), &["."]).results().into_iter().filter(|(_, result)| result["cached"] == false);
        results
            .map(|(name, result)| format!("{} {}", &name[2..], result["verdict"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(fresh().len(), 7);
    for (edits, expected) in [
        (
            &[("Code.java", "return 2;", "\nreturn \"a new constant\".length();"), ("Code.java", "() -> 4", "() -> 0")]
                [..],
            &["lambda refuted", "two refuted"][..],
        ),
        (
            &[
                ("Code.java", "/* override */", "int size() { return 0; }"),
                ("Code.java", "{6}", "{0}"),
                ("digit", "7", "0"),
            ],
            &["resource refuted", "size refuted", "table refuted"],
        ),
        (
            &[
                ("T.java", "/* more */", "@Test void added() {}"),
                ("T.java", "  @Test void fails", "\n  @Test void fails"),
            ],
            &["added proved", "fails refuted"],
        ),
        (
            &[("T.java", "class T {", "class T { @AfterEach void after() { fail(); }")],
            &["added refuted", "one refuted"],
        ),
    ] {
        for (file, old, new) in edits {
            let file = folder.path().join(file);
            std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(old, new)).unwrap();
        }
        let mut found = fresh();
        // A new part of the life cycle reaches every test.
        if edits[0].2.contains("AfterEach") {
            assert_eq!(found.len(), 8);
            found.retain(|it| it.starts_with("added") || it.starts_with("one"));
        }
        assert_eq!(found, expected);
    }
}
