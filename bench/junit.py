"""Verifies 200 generated JUnit tests, cold and after one edit. Compilation is left out.

usage: junit.py [CLASSES [JAR]...] [--timeout SECONDS]

With a folder of compiled tests, it compares each verdict with JUnit's instead. That runs the tests on `java`, unconfined.
"""

import argparse
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from _measure import EVERYPATH, ROOT, Measurement, measure

CLASSES = 20
JARS = [Path(f"/usr/share/java/{name}.jar") for name in ("junit-jupiter-api", "junit-jupiter-params")]
ENGINES = [Path(f"/usr/share/java/{name}.jar") for name in ("junit-jupiter-engine", "junit-platform-launcher")]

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


def generated(folder: Path) -> None:
    for number in range(CLASSES):
        (folder / f"Shop{number}.java").write_text(numbered(CODE, number))
        (folder / f"Shop{number}Test.java").write_text(numbered(TESTS, number))
    classes = folder / "classes"
    command: list[str | Path] = [EVERYPATH, "verify", classes, *JARS, "--tests", "--cache-dir", folder / "cache"]

    def run() -> Measurement:
        javac(sorted(folder.glob("*.java")), JARS, classes)
        # This compiles Everypath's own models.
        subprocess.run([*command, "--match", "^$"], capture_output=True, check=False)
        cost = measure([*command, "--json"])
        assert cost.status == 0, cost.output
        return cost

    cold = run()
    (folder / "Shop0.java").write_text(numbered(CODE, 0).replace("+ 1;", "+ 2;"))
    edited, count = run(), len(cold.results())
    again = sum(not result["cached"] for result in edited.results())
    print(f"{count} tests, cold: {cold}; {cold.wall / count:.4f} s each ({cold.cpu / count:.4f} s of CPU)")
    print(f"after one edit: {edited}; {again} proved again, in {edited.wall / cold.wall:.1%} of the cold time")


def beside_junit(paths: list[Path], timeout: str, folder: Path) -> None:
    everything = [*paths, *JARS, *ENGINES, folder]
    javac([ROOT / "crates/cli/tests/junit/fixtures/Oracle.java"], everything, folder)
    theirs: defaultdict[str, set[str]] = defaultdict(set)
    for line in measure(["java", "-ea", "-cp", class_path(everything), "Oracle", paths[0]]).output.splitlines():
        if line.startswith("outcome\t"):
            _, name, status, _ = line.split("\t", 3)
            theirs[name].add(status)
    cost = measure([EVERYPATH, "verify", *paths, *JARS, "--tests", "--json", "--no-cache", "--timeout", timeout])
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for result in cost.results():
        name, verdict = result["name"], result["verdict"]
        statuses = theirs.pop(name, set())
        expected = "refuted" if "FAILED" in statuses else "proved" if "SUCCESSFUL" in statuses else "vacuous"
        disagrees = verdict != "unknown" and expected != (verdict if verdict in ("refuted", "vacuous") else "proved")
        if disagrees:
            print(f"{name} is {verdict}, and on JUnit {sorted(statuses)}")
        for row in (name.split(".")[0], "all"):
            rows[row].update(["disagree"] if disagrees else [verdict])
    for row in sorted(rows, key=lambda row: (row == "all", row)):
        print(f"{row:32} {dict(rows[row])}")
    print(f"only JUnit found: {sorted(theirs)}\n{cost}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--timeout", default="10")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.paths:
            beside_junit([path.resolve() for path in options.paths], options.timeout, Path(folder))
        else:
            generated(Path(folder))


if __name__ == "__main__":
    main()
