"""Verifies a built Foundry project, or a folder of them, and counts the verdicts.

EXPECTED is a JSON report of Halmos's, or a CSV file with the columns name and verdict. Each test that gets another
verdict is then listed. Without a folder, one of the examples is run.
"""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from _figures import VERDICTS, Section, parse, parser_for_suites, seconds, verdict_cells
from _measure import EVERYPATH, ROOT, measure
from _suites import projects_in

# By Halmos's exit code for a test. Any other code is an error or a time-out.
AGREEING = {0: {"proved", "bounded"}, 1: {"refuted"}, 4: {"vacuous"}}
UNDECIDED = {"unknown", "tested"}

SECTION = Section(
    "Foundry suites", "foundry.py FOLDER", "each test as it stands, with the defaults. The limit is for one test."
)
HEADING = ["Suite", *VERDICTS, "Time", "Limit"]
OF_EXPECTED = Section(
    "Foundry suites with known answers",
    "foundry.py FOLDER EXPECTED",
    """each verdict beside the suite's own. Where a label says `proved`, `bounded` is undecided, but it agrees with a
    pass of Halmos's. [Benchmarks](benchmarks.md#where-the-answers-differ) explains the differences.""",
)
EXPECTED_HEADING = ["Suite", "Tests", "As expected", "Decided otherwise", "Undecided or not run", "Limit"]


def expectations(file: Path) -> Iterator[tuple[list[str], set[str]]]:
    """For each test, the names that it may have here, and the verdicts that agree."""
    text = file.read_text(encoding="utf-8-sig")
    if file.suffix == ".csv":
        yield from (([row["name"]], {row["verdict"]}) for row in csv.DictReader(text.splitlines()))
        return
    for path, tests in json.loads(text)["test_results"].items():
        for test in tests:
            functions = [test["name"], test["name"].split("(")[0]]
            names = [f"{contract}.{function}" for contract in [path, path.split(":")[1]] for function in functions]
            yield names, AGREEING.get(test["exitcode"], UNDECIDED)


def compare(ours: dict[str, str], expected: Path) -> list[int]:
    tally: Counter[str] = Counter()
    for names, agreeing in expectations(expected):
        verdict = next((ours[name] for name in names if name in ours), "missing")
        is_short = verdict in {*UNDECIDED, "missing"} or (verdict == "bounded" and agreeing != UNDECIDED)
        tally["same" if verdict in agreeing else "short" if is_short else "other"] += 1
        if verdict not in agreeing:
            print(f"  {names[-1]}: {verdict}, and not {' or '.join(sorted(agreeing))}")
    return [tally.total(), tally["same"], tally["other"], tally["short"]]


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=ROOT / "examples/foundry-invariants")
    parser.add_argument("expected", type=Path, nargs="?")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each test (default: 10)")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the tests whose name matches")
    options = parse(parser)
    words = ["--json", "--no-cache", "--timeout", str(options.timeout), "--match", options.match]
    costs = [
        measure([EVERYPATH, "verify", project, *words], seconds=86400) for project in projects_in([options.folder])
    ]
    results = [result for cost in costs for result in cost.results()]
    name, limit = options.name or options.folder.resolve().name, seconds(options.timeout)
    if options.expected:
        counts = compare({result["name"]: result["verdict"] for result in results}, options.expected)
        OF_EXPECTED.publish_rows(EXPECTED_HEADING, [[name, *counts, limit]], options.write)
    else:
        counts, time = verdict_cells(each["verdict"] for each in results), seconds(sum(cost.wall for cost in costs))
        SECTION.publish_rows(HEADING, [[name, *counts, time, limit]], options.write)


if __name__ == "__main__":
    main()
