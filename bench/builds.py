"""Runs two builds side by side, lists the verdicts that the new one loses, and compares their times.

usage: builds.py [FOLDER]... [--old EXECUTABLE] [--suite REGEX] [--match REGEX] [--timeout SECONDS] [--jobs N]
                 [--runs N] [--log FILE]

The project's own cases are run as the suites `own/...`, and then the folders. EVERYPATH names the new build. Without
`--old` it is compared with itself, which shows the noise. Each test that either build decides is repeated.
"""

import argparse
import re
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from _measure import EVERYPATH, ROOT
from _suites import Row, add_options, compare, describe, own_projects, projects_in
from cache import generate

OWN_CASES = ["iam/*.iam", "java/*/", "laws/*.wasp", "wasm/*.wat"]
# A test is listed as slower past both of these.
LEAST_SECONDS, FACTOR = 0.1, 2
# Below this, a time is mostly noise.
RESOLUTION = 0.001


def suites(projects: list[Path], pattern: str) -> Iterator[tuple[str, Path]]:
    yield from ((f"own/{project.name}", project) for project in own_projects(pattern, "own/"))
    if re.search(pattern, "own/generated"):
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), 50)
            yield "own/generated", Path(folder)
    cases = [case for files in OWN_CASES for case in sorted((ROOT / "cases").glob(files))]
    named = [(f"own/{case.parent.name}/{case.stem}", case) for case in cases] + [(each.name, each) for each in projects]
    yield from ((title, path) for title, path in named if re.search(pattern, title))


def lost(row: Row) -> bool:
    return row["new"].falls_short_of(row["old"])


def alike(row: Row) -> bool:
    return row["old"].decided and row["old"].verdict == row["new"].verdict


def slower(row: Row) -> bool:
    return alike(row) and row["new"].seconds > max(LEAST_SECONDS, FACTOR * row["old"].seconds)


def ratios(rows: list[Row]) -> str:
    old, new = ([max(row[build].seconds, RESOLUTION) for row in rows] for build in ["old", "new"])
    mean = statistics.geometric_mean(new) / statistics.geometric_mean(old)
    return f"{sum(new):.3f} s against {sum(old):.3f} s, {sum(new) / sum(old):.2f} times; {mean:.2f} by geometric mean"


def print_times(rows: list[Row], indent: str) -> None:
    """A `bounded` test may use all of its time by design, so those are also left out of a second figure."""
    both = list(filter(alike, rows))
    unbounded = [row for row in both if row["old"].verdict != "bounded"]
    if both:
        print(f"{indent}{len(both)} that both decide: {ratios(both)}", flush=True)
    if 0 < len(unbounded) < len(both):
        print(f"{indent}{len(unbounded)} of them not bounded: {ratios(unbounded)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--old", type=Path, default=EVERYPATH, metavar="EXECUTABLE")
    add_options(parser)
    options = parser.parse_args()
    if not options.old.is_file():
        parser.error(f"there is no executable {options.old}")
    settings = {"old": [str(options.old.resolve()), "verify"], "new": [EVERYPATH, "verify"]}
    rows: list[Row] = []
    for title, suite in suites(projects_in(options.folders), options.suite):
        found = compare(settings, title, suite, lambda row: row["old"].decided or row["new"].decided, options)
        for name, row in found.items():
            if lost(row) or slower(row):
                print(f"  {'lost' if lost(row) else 'slower'}: {name}: {describe(row)}")
        print_times(list(found.values()), "  ")
        rows += found.values()
    if not rows:
        parser.error("no test was run")
    gained = sum(row["old"].falls_short_of(row["new"]) for row in rows)
    print(f"of {len(rows)} tests, the new build loses {sum(map(lost, rows))} verdicts and gains {gained}")
    print_times(rows, "")


if __name__ == "__main__":
    main()
