"""Runs the same suites under several settings, for the benchmarks that compare them test by test."""

import argparse
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from _measure import ROOT, build, measure

OWN_PROJECTS = [ROOT / "cases/foundry", ROOT / "cases/foundry-depth", ROOT / "examples/foundry-invariants"]
STRENGTH = {"missing": 0, "unknown": 0, "tested": 1, "bounded": 2, "proved": 3, "refuted": 3, "vacuous": 3}


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seconds: float

    def __str__(self) -> str:
        return "missing" if self.verdict == "missing" else f"{self.verdict} in {self.seconds:.3f} s"

    @property
    def strength(self) -> int:
        return STRENGTH[self.verdict]

    @property
    def decided(self) -> bool:
        return self.strength >= STRENGTH["bounded"]

    def falls_short_of(self, other: "Outcome") -> bool:
        return other.decided and self.strength < other.strength


MISSING = Outcome("missing", 0)
# One test's outcome under each setting.
Row = dict[str, Outcome]


def projects_in(folders: Iterable[Path]) -> list[Path]:
    """Each folder is a Foundry project, or has such projects directly inside it."""
    projects = []
    for folder in map(Path.resolve, folders):
        found = list(folder.glob("foundry.toml")) or sorted(folder.glob("*/foundry.toml"))
        if not found:
            raise SystemExit(f"error: there is no Foundry project in {folder}")
        projects += [file.parent for file in found]
    return projects


def own_projects(pattern: str, prefix: str = "") -> list[Path]:
    """Builds those whose name matches. A user's projects are never built."""
    projects = [project for project in OWN_PROJECTS if re.search(pattern, prefix + project.name)]
    for project in projects:
        build(project)
    return projects


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="*", help="built Foundry projects, or folders of them")
    parser.add_argument("--suite", default="", metavar="REGEX", help="only the suites whose name matches")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the tests whose name matches")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each test (default: 10)")
    parser.add_argument("--jobs", type=int, metavar="N", help="default: all cores")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="of each test that is repeated (default: 3)")
    parser.add_argument("--log", type=argparse.FileType("w"), help="write a line for each test")


def verify(command: Sequence[str], suite: Path, pattern: str, options: argparse.Namespace) -> dict[str, Outcome]:
    words = ["--json", "--no-cache", "--no-build", "--timeout", str(options.timeout), "--match", pattern]
    words += ["--jobs", str(options.jobs)] if options.jobs else []
    cost = measure([*command, suite, *words], seconds=24 * 3600)
    results = cost.results() if cost.output else []
    return {result["name"]: Outcome(result["verdict"], result["seconds"]) for result in results}


def median(outcomes: list[Outcome]) -> Outcome:
    return sorted(outcomes, key=lambda outcome: (-outcome.strength, outcome.seconds))[len(outcomes) // 2]


def describe(row: Row) -> str:
    return "; ".join(f"{setting}: {outcome}" for setting, outcome in row.items())


def contradictory(outcomes: Iterable[Outcome]) -> bool:
    return len({outcome.verdict for outcome in outcomes if outcome.strength == STRENGTH["proved"]}) > 1


def compare(
    settings: Mapping[str, Sequence[str]],
    title: str,
    suite: Path,
    repeated: Callable[[Row], bool],
    options: argparse.Namespace,
) -> dict[str, Row]:
    """The settings take turns, so that a change in the machine's speed hits all. Repeated tests get their median."""
    runs = {setting: [verify(command, suite, options.match, options)] for setting, command in settings.items()}
    names = dict.fromkeys(name for (first,) in runs.values() for name in first)
    rows = {name: {setting: first.get(name, MISSING) for setting, (first,) in runs.items()} for name in names}
    again = [name for name, row in rows.items() if repeated(row)]
    for _ in range(options.runs - 1 if again else 0):
        for setting, command in settings.items():
            runs[setting].append(verify(command, suite, f"^({'|'.join(map(re.escape, again))})$", options))
    for name in again:
        rows[name] = {setting: median([run.get(name, MISSING) for run in runs[setting]]) for setting in settings}

    counts = ", ".join(f"{setting} {sum(row[setting].decided for row in rows.values())}" for setting in settings)
    print(f"{title}: {len(rows)} tests. Decided: {counts}", flush=True)
    for name, row in rows.items():
        # A median could hide a verdict that flipped once.
        seen = {setting: [run[name] for run in runs[setting] if name in run] for setting in settings}
        if contradictory(outcome for outcomes in seen.values() for outcome in outcomes):
            verdicts = (f"{setting}: {', '.join(each.verdict for each in seen[setting])}" for setting in settings)
            print(f"  contradictory: {name}: {'; '.join(verdicts)}", flush=True)
        if options.log:
            cells = (f"{outcome.verdict}\t{outcome.seconds:.4f}" for outcome in row.values())
            print(title, name, *cells, sep="\t", file=options.log, flush=True)
    return rows
