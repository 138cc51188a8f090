"""Runs the same invariant suites under `forge test` and Everypath, each for the same time and on all cores.

Without projects, the project's own cases are run.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from _figures import Row, Section, parser_for, seconds, table
from _measure import ROOT, VERIFY, build, measure

UNITS = {"m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
# So many that only the time ends a campaign.
RUNS = 10_000_000
SECTION = Section(
    "The search",
    "fuzzers.py",
    """the invariants of `cases/foundry-fuzzing` under `forge test` and Everypath, each tool on all cores. Everypath's
    time includes its attempts at a proof, and shrinking. Forge does not shrink. Calls are counted where a search ran
    to its end, for at least half of the limit.""",
)
HEADING = ["Invariant", "Forge", "Its calls a second", "Everypath", "Its calls a second"]


@dataclass(frozen=True)
class Campaign:
    verdict: str
    calls: int
    seconds: float

    def cells(self, limit: int) -> Row:
        is_full = self.verdict not in ("proved", "refuted") and self.seconds >= limit / 2
        rate = int(round(self.calls / self.seconds, -2)) if is_full else ""
        return [f"{self.verdict} in {seconds(self.seconds)}", rate]


def under_forge(project: Path, pattern: str, limit: int) -> dict[str, Campaign]:
    settings = {"RUNS": RUNS, "TIMEOUT": limit, "SHRINK_RUN_LIMIT": 0, "FAILURE_PERSIST_DIR": "cache/failures"}
    environment = {f"FOUNDRY_INVARIANT_{name}": str(value) for name, value in settings.items()}
    # A failure that it has stored would be found at once.
    for stored in project.glob("cache/failures/*/*/*"):
        stored.unlink()
    report = json.loads(measure(["forge", "test", "--json", "--match-test", pattern], project, environment).output)
    campaigns = {}
    for suite, tests in report.items():
        for test, result in tests["test_results"].items():
            took = sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)(\S+)", result["duration"]))
            verdict = "passed" if result["status"] == "Success" else "refuted"
            name = f"{suite.split(':')[1]}.{test.split('(')[0]}"
            campaigns[name] = Campaign(verdict, result["kind"]["Invariant"]["calls"], took)
    return campaigns


def under_everypath(project: Path, pattern: str, limit: int) -> dict[str, Campaign]:
    command = [*VERIFY, "--timeout", str(limit), "--match", pattern]
    results = measure(command, project, {"FOUNDRY_INVARIANT_RUNS": str(RUNS)}).results()
    return {
        result["name"]: Campaign(result["verdict"], result.get("search", {}).get("runs", 0), result["seconds"])
        for result in results
    }


def compare(project: Path, pattern: str, limit: int) -> list[Row]:
    build(project)
    theirs, ours = under_forge(project, pattern, limit), under_everypath(project, pattern, limit)
    return [
        [f"`{name}`", *theirs[name].cells(limit), *ours[name].cells(limit)] for name in sorted(theirs.keys() & ours)
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("projects", type=Path, nargs="*")
    parser.add_argument("--seconds", type=int, default=5, help="for each invariant (default: 5)")
    parser.add_argument("--match", metavar="REGEX", help="only the invariants whose function matches")
    options = parser.parse_args()
    if options.write and (options.projects or options.match):
        parser.error("--write is for the project's own cases, all of them")
    projects, pattern = options.projects or [ROOT / "cases/foundry-fuzzing"], options.match or "invariant"
    rows = [row for project in projects for row in compare(project.resolve(), pattern, options.seconds)]
    SECTION.publish(table(HEADING, rows), f"Limit for one invariant: {seconds(options.seconds)}.", write=options.write)


if __name__ == "__main__":
    main()
