"""Verifies 200 generated JUnit tests, cold and after one edit. Compilation is left out.

With a folder of compiled tests and their jars, it compares each verdict with JUnit's instead. That runs the tests on
`java`, unconfined.
"""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from _figures import (
    CACHED_RUNS,
    VERDICTS,
    Row,
    Section,
    cached_row,
    parse,
    parser_for_suites,
    seconds,
    table,
    verdict_cells,
)
from _measure import EVERYPATH, ROOT, measure, median_from

CLASSES = 20
JARS = [Path(f"/usr/share/java/{name}.jar") for name in ("junit-jupiter-api", "junit-jupiter-params")]
ENGINES = [Path(f"/usr/share/java/{name}.jar") for name in ("junit-jupiter-engine", "junit-platform-launcher")]
SECTION = Section(
    "JUnit and the cache",
    "junit.py",
    "20 generated classes with ten tests each, four of them with symbolic parameters. Medians of five runs.",
)
OF_SUITES = Section(
    "JUnit suites",
    "junit.py CLASSES JAR...",
    "each test as it stands, beside its outcome under JUnit. The limit is for one test.",
)
HEADING = ["Suite", *VERDICTS, "Against JUnit", "Limit"]

CODE = """import java.util.*;

class Shop@ {
    record Line(int count, int price) {}

    private final Map<String, Integer> stock = new TreeMap<>();

    void add(String name, int count) { stock.merge(name, count, Integer::sum); }
    int count(String name) { return stock.getOrDefault(name, 0); }
    String label(String name) { return String.format("%s x%d", name, count(name)); }
    List<String> scarce() { return stock.keySet().stream().filter(name -> count(name) < @ + 5).toList(); }
    void take(String name) { if (count(name) == 0) throw new IllegalStateException(name); add(name, -1); }
    static int clamp(int value, int low, int high) { return Math.max(low, Math.min(high, value)); }
    static long total(Line line) { return (long) line.count() + line.price(); }
    static int pages(int items) { return items / (@ + 2) + 1; }
}
"""
TESTS = """import static org.junit.jupiter.api.Assertions.*;
import static org.junit.jupiter.api.Assumptions.*;

import java.util.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;

class Shop@Test {
    private final Shop@ shop = new Shop@();

    @BeforeEach void fill() { shop.add("pear", 2); shop.add("fig", 100); }

    @Test void counts() { assertEquals(2, shop.count("pear")); }
    @Test void labels() { assertEquals("pear x2", shop.label("pear")); }
    @Test void lists() { assertEquals(List.of("pear"), shop.scarce()); }
    @Test void refuses() { assertThrows(IllegalStateException.class, () -> shop.take("plum")); }

    @Test void takes() {
        shop.take("pear");
        assertAll(() -> assertEquals(1, shop.count("pear")), () -> assertEquals(100, shop.count("fig")));
    }

    @ParameterizedTest @CsvSource({"pear, 2", "fig, 100", "plum, 0"})
    void rows(String name, int count) { assertEquals(count, shop.count(name)); }

    @ParameterizedTest @Tag("all-values") @ValueSource(ints = 1)
    void adds(int count) { shop.add("plum", count); assertEquals(count, shop.count("plum")); }

    @ParameterizedTest @Tag("all-values") @CsvSource("5, 0, 9")
    void clamps(int value, int low, int high) {
        assumeTrue(low <= high);
        assertTrue(Shop@.clamp(value, low, high) >= low);
    }

    @ParameterizedTest @Tag("all-values") @ValueSource(ints = 1)
    void pages(int items) { assumeTrue(items >= 0); assertTrue(Shop@.pages(items) > 0); }

    static List<Shop@.Line> totals() { return List.of(new Shop@.Line(1, 2)); }

    @ParameterizedTest @Tag("all-values") @MethodSource
    void totals(Shop@.Line line) { assertTrue(Shop@.total(line) < 1L << 32); }
}
"""


def numbered(text: str, number: int) -> str:
    return text.replace("Shop@", f"Shop{number}").replace("@ +", f"{number} +")


def class_path(paths: list[Path]) -> str:
    return ":".join(map(str, paths))


def javac(sources: list[Path], paths: list[Path], output: Path) -> None:
    subprocess.run(["javac", "-g", "-cp", class_path(paths), "-d", output, *sources], check=True)


def generated(folder: Path) -> list[Row]:
    for number in range(CLASSES):
        (folder / f"Shop{number}.java").write_text(numbered(CODE, number))
        (folder / f"Shop{number}Test.java").write_text(numbered(TESTS, number))
    classes, empty, full, spare = (folder / name for name in ["classes", "empty", "full", "spare"])
    command: list[str | Path] = [EVERYPATH, "verify", classes, *JARS, "--tests", "--json"]
    javac(sorted(folder.glob("*.java")), JARS, classes)
    # This compiles Everypath's own models.
    subprocess.run([*command, "--cache-dir", empty, "--match", "^$"], capture_output=True, check=False)
    cold = median_from(empty, full, command)
    runs = {"Cold": cold, "Warm": median_from(full, spare, command)}
    (folder / "Shop0.java").write_text(numbered(CODE, 0).replace("+ 1;", "+ 2;"))
    javac([folder / "Shop0.java"], JARS, classes)
    runs["After an edit to one method"] = median_from(full, spare, command)
    return [cached_row(title, cost, cold) for title, cost in runs.items()]


def beside_junit(paths: list[Path], timeout: float, folder: Path) -> list[int]:
    everything = [*paths, *JARS, *ENGINES, folder]
    javac([ROOT / "crates/cli/tests/junit/fixtures/Oracle.java"], everything, folder)
    theirs: defaultdict[str, set[str]] = defaultdict(set)
    for line in measure(["java", "-ea", "-cp", class_path(everything), "Oracle", paths[0]]).output.splitlines():
        if line.startswith("outcome\t"):
            _, name, status, _ = line.split("\t", 3)
            theirs[name].add(status)
    cost = measure([EVERYPATH, "verify", *paths, *JARS, "--tests", "--json", "--no-cache", "--timeout", str(timeout)])
    disagreements = 0
    for result in cost.results():
        name, verdict = result["name"], result["verdict"]
        statuses = theirs.pop(name, set())
        expected = "refuted" if "FAILED" in statuses else "proved" if "SUCCESSFUL" in statuses else "vacuous"
        if verdict != "unknown" and expected != (verdict if verdict in ("refuted", "vacuous") else "proved"):
            print(f"  {name} is {verdict}, and on JUnit {sorted(statuses)}")
            disagreements += 1
    for name in sorted(theirs):
        print(f"  only JUnit found {name}")
    return [*verdict_cells(result["verdict"] for result in cost.results()), disagreements]


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each test (default: 10)")
    options = parse(parser) if parser.parse_args().paths else parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.paths:
            counts = beside_junit([path.resolve() for path in options.paths], options.timeout, Path(folder))
            row = [options.name or options.paths[0].name, *counts, seconds(options.timeout)]
            OF_SUITES.publish_rows(HEADING, [row], options.write)
        else:
            SECTION.publish(table(CACHED_RUNS, generated(Path(folder))), write=options.write)


if __name__ == "__main__":
    main()
