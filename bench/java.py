"""Verifies SV-COMP tasks, scores them, and validates witnesses.

TASKS is the `java` folder of SV-COMP's benchmarks. Without it, the project's own cases are run. A folder of witnesses
has an index.tsv with the columns witness, task and expect.

A long run can be made in pieces: give each the same --log, and end it with --minutes, --match or Ctrl-C.
"""

import hashlib
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from _figures import Section, parser_for, seconds, table
from _measure import EVERYPATH, ROOT, measure

MEGABYTES = 2000
# It starts empty, and no property is verified twice, so only what javac made is ever found in it.
CACHE = tempfile.TemporaryDirectory()
ANSWERS = {"proved": True, "vacuous": True, "refuted": False}
# By the expected answer and the given one.
POINTS = {(True, True): 2, (False, False): 1, (True, False): -16, (False, True): -32}

SECTION = Section(
    "SV-COMP's Java tasks",
    "java.py TASKS",
    """one run for each task and property but `no-deadlock`, with 2 GB. Points are SV-COMP's, by the tasks' labels.
    [Some labels are wrong](benchmarks.md#sv-comp).""",
)
COLUMNS = ["Runs", "As labelled", "Against the label", "No answer", "Points", "Of"]
OF_WITNESSES = Section(
    "Violation witnesses",
    "java.py TASKS --witnesses FOLDER",
    """`everypath validate` on other tools' witnesses for those tasks. With `--own-witnesses`, on each that Everypath
    writes, as GraphML and as YAML. [Benchmarks](benchmarks.md#sv-comp) explains the rejections.""",
)
WITNESS_HEADING = ["Producer", "Witnesses", "Confirmed", "Rejected", "No answer", "Limit"]


@dataclass(frozen=True)
class Task:
    name: str
    program: Path
    property: str
    expected: bool


@dataclass(frozen=True)
class Run:
    verdict: str
    reason: str
    wall: float
    cpu: float
    megabytes: float


class Runner:
    """The log has a line of JSON for each run, and no run that it has is made again."""

    def __init__(self, limit: float, log: Path | None, minutes: float) -> None:
        self.limit, self.log, self.end = limit, log, time.monotonic() + 60 * minutes
        build = hashlib.sha256(Path(shutil.which(EVERYPATH) or EVERYPATH).read_bytes()).hexdigest()[:16]
        self.setting = f"build {build} at {limit:g} s"
        self.done: dict[str, Run] = {}
        for entry in map(json.loads, log.read_text().splitlines() if log and log.exists() else []):
            name, setting = entry.pop("name"), entry.pop("setting")
            if setting != self.setting:
                raise SystemExit(f"error: {log} is of {setting}, and this is {self.setting}. Start another log")
            self.done[name] = Run(**entry)

    def measure(self, words: list[str | Path], program: Path) -> Run:
        """The program is compiled before the clock starts. An answer that is too late or too large is none."""
        if time.monotonic() > self.end:
            raise SystemExit(f"The time is up, with {len(self.done)} runs done. The same command goes on from there")
        common: list[str | Path] = [program, "--cache-dir", CACHE.name]
        subprocess.run([EVERYPATH, "verify", *common, "--match", "^$"], capture_output=True, check=False)
        cost = measure([EVERYPATH, *words, *common, "--json", "--timeout", str(self.limit - 1)], seconds=self.limit + 1)
        result = cost.results()[0] if cost.output.endswith("}\n") else {"verdict": "error", "reason": ""}
        verdict = result["verdict"] if cost.wall <= self.limit and cost.megabytes <= MEGABYTES else "out of bounds"
        return Run(verdict, result["reason"], round(cost.wall, 3), round(cost.cpu, 3), round(cost.megabytes))

    def run(self, name: str, words: list[str | Path], program: Path) -> Run:
        if name not in self.done:
            self.done[name] = self.measure(words, program)
            if self.log:
                with self.log.open("a") as log:
                    print(json.dumps({"name": name, **asdict(self.done[name]), "setting": self.setting}), file=log)
        return self.done[name]


def tasks_in(folder: Path | None) -> Iterator[Task]:
    if folder is None:
        for case in sorted((ROOT / "cases/java").iterdir()):
            yield Task(f"cases/{case.name}", case, "assert", case.name.startswith("ok"))
        return
    for file in sorted(folder.resolve().rglob("*.yml")):
        name = str(file.relative_to(folder.resolve()).with_suffix(""))
        for path, verdict in re.findall(r"property_file: *(\S+)\s+expected_verdict: *(true|false)", file.read_text()):
            if Path(path).stem != "no-deadlock":
                yield Task(f"{name}:{Path(path).stem}", file, str(file.parent / path), verdict == "true")


def scores(rows: Mapping[str, Mapping[str, int]], limit: float, median: float) -> list[str]:
    names = sorted(rows, key=lambda name: (name == "All", name.lower()))
    counts = table(["Folder", *COLUMNS], [[name, *(rows[name][column] for column in COLUMNS)] for name in names])
    return [counts, f"Limit for one run: {seconds(limit)}. Median time: {seconds(median)}."]


def verify(tasks: list[Task], runner: Runner, write: bool) -> None:
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        verdict = runner.run(task.name, ["verify", "--property", task.property], task.program).verdict
        answer = ANSWERS.get(verdict)
        outcome = "No answer" if answer is None else "As labelled" if answer == task.expected else "Against the label"
        points = 0 if answer is None else POINTS[task.expected, answer]
        for row in (task.name.split("/")[0], "All"):
            rows[row].update({"Runs": 1, outcome: 1, "Points": points, "Of": POINTS[task.expected, task.expected]})
        if outcome == "Against the label":
            print(f"  against the label: {task.name} is {verdict}", flush=True)
    median = statistics.median(runner.done[task.name].wall for task in tasks)
    SECTION.publish(*scores(rows, runner.limit, median), write=write)


def own_answers(tasks: list[Task], runner: Runner) -> Iterator[tuple[str, str]]:
    for task in (task for task in tasks if runner.done[task.name].verdict == "refuted"):
        for file in ("own.graphml", "own.yml"):
            with tempfile.TemporaryDirectory() as folder:
                name, witness, goal = f"{task.name} {file}", Path(folder, file), ["--property", task.property]
                if name not in runner.done:
                    runner.measure(["verify", "--emit-witness", witness, *goal], task.program)
                if name in runner.done or witness.exists():
                    yield "Everypath", runner.run(name, ["validate", "--witness", witness, *goal], task.program).verdict


def answers_to(witnesses: Path, tasks: Path, pattern: str, runner: Runner) -> Iterator[tuple[str, str]]:
    for line in (witnesses / "index.tsv").read_text().splitlines()[1:]:
        witness, task, expected = line.split("\t")
        if re.search(pattern, witness):
            words: list[str | Path] = ["validate", "--witness", witnesses.resolve() / witness]
            answer = runner.run(witness, words, tasks.resolve() / f"{task}.yml").verdict
            if expected != "open" and (answer == "confirmed") != (expected == "confirmed"):
                print(f"  against the index: {witness} is {answer}", flush=True)
            yield str(Path(witness).parent), answer


def count(answers: Iterator[tuple[str, str]], limit: float, write: bool) -> None:
    """Takes each witness's producer and answer."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for producer, answer in answers:
        counts[producer][answer if answer in ("confirmed", "rejected") else "none"] += 1
    rows = [
        [producer, each.total(), each["confirmed"], each["rejected"], each["none"], seconds(limit)]
        for producer, each in counts.items()
    ]
    OF_WITNESSES.publish_rows(WITNESS_HEADING, rows, write)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("tasks", type=Path, nargs="?", metavar="TASKS")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each run (default: 10)")
    parser.add_argument("--witnesses", type=Path, metavar="FOLDER", help="validate these, and verify no task")
    parser.add_argument("--own-witnesses", action="store_true", help="also write and validate a witness for each bug")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the runs or witnesses whose name matches")
    parser.add_argument("--log", type=Path, metavar="FILE", help="keep each run here, and skip those that it has")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no run after so many")
    options = parser.parse_args()
    if (options.witnesses or options.write) and not options.tasks:
        parser.error("--witnesses and --write need TASKS")
    if options.write and options.match:
        parser.error("--write needs every run, and so no --match")
    if options.timeout < 2:
        parser.error("--timeout must be at least 2, since a second is kept for starting and ending")
    runner = Runner(options.timeout, options.log, options.minutes)
    if options.witnesses:
        count(answers_to(options.witnesses, options.tasks, options.match, runner), runner.limit, options.write)
        return
    tasks = [task for task in tasks_in(options.tasks) if re.search(options.match, task.name)]
    if not tasks:
        parser.error("there is no such task")
    verify(tasks, runner, options.write)
    if options.own_witnesses or not options.tasks:
        count(own_answers(tasks, runner), runner.limit, options.write)


if __name__ == "__main__":
    main()
