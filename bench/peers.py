"""Runs Everypath and Halmos side by side, and shows what each of our techniques contributes.

Without a folder, the project's own cases are run.
"""

import argparse
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from _figures import Section, megabytes, parse, parser_for_suites, seconds
from _halmos import Halmos
from _measure import EVERYPATH, ROOT, VERIFY, Measurement, build, measure, median_of
from _suites import projects_in

SECONDS_TO_START_HALMOS = 10
ANSWERS = {"proved": "passes", "bounded": "passes", "refuted": "fails", "vacuous": "vacuous"}
HALMOS_ANSWERS = {0: "passes", 1: "fails", 4: "vacuous"}
# Halmos gives the `test` prefix another meaning.
SHARED_PREFIXES = r"\.(check|prove[^F]|proveF[^a]|invariant)"
SECTION = Section(
    "Beside Halmos",
    "peers.py FOLDER...",
    """each check in a process of its own, with Halmos on Yices. A tool's cell has the tests that it decides, and the
    time and memory for all. Ratios are geometric means over the tests that both decide. A tool's own time for a test
    leaves out its start-up, and Halmos's also leaves out `setUp`.""",
)
HEADING = ["Suite", "Tests", "Everypath", "Halmos", "Both decide", "Times as fast", "With start-up", "Limit"]


@dataclass(frozen=True)
class Attempt:
    answer: str | None
    seconds: float
    cost: Measurement


def names_in(project: Path, pattern: str) -> list[str]:
    """A run with next to no time still reports every test."""
    cost = measure([*VERIFY, "--timeout", "0.001", "--match", pattern], project)
    return [result["name"] for result in cost.results()] if cost.output else []


def ours(project: Path, name: str, timeout: float) -> Attempt:
    cost = measure([*VERIFY, "--timeout", str(timeout), "--match", f"^{re.escape(name)}$"], project)
    result = cost.results()[0]
    return Attempt(ANSWERS.get(result["verdict"]), result["seconds"], cost)


def theirs(halmos: Halmos, name: str, timeout: float) -> Attempt:
    contract, function = name.split(":")[-1].split(".")
    test = "^" + re.escape(function if "(" in function else function + "(")
    results, cost = halmos.run(f"^{contract}$", test, timeout + SECONDS_TO_START_HALMOS)
    if len(results) != 1 or not results[0]["time"]:
        return Attempt(None, cost.wall, cost)
    took = results[0]["time"][0]
    return Attempt(HALMOS_ANSWERS.get(results[0]["exitcode"]) if took <= timeout else None, took, cost)


def contributions(project: Path, pattern: str, timeout: float) -> None:
    with tempfile.TemporaryDirectory() as cache:
        common = ["verify", "--json", "--no-build", "--timeout", str(timeout), "--match", pattern]
        # The runs that line up closely are repeated.
        settings = [
            ("all techniques", 3, ["--no-cache"]),
            ("no summaries", 3, ["--no-cache", "--no-summaries"]),
            ("no merging", 3, ["--no-cache", "--no-merge"]),
            ("no integers", 1, ["--no-cache", "--no-integers"]),
            ("a cold cache", 1, ["--cache-dir", cache]),
            ("a warm cache", 1, ["--cache-dir", cache]),
        ]
        for title, runs, options in settings:
            cost = median_of(runs, [EVERYPATH, *common, *options], project)
            decided = sum(result["verdict"] in ANSWERS for result in cost.results())
            print(f"{project.name}, {title}: {decided} of {len(cost.results())} decided in {cost}", flush=True)


def compare(pairs: dict[str, tuple[Attempt, Attempt]], plot: Path) -> list[object]:
    # Not sooner, since a child's peak of memory starts from its parent's.
    from matplotlib.figure import Figure

    cells: list[object] = [len(pairs)]
    figure = Figure()
    axes = figure.subplots()
    for tool, attempts in zip(["Everypath", "Halmos"], zip(*pairs.values(), strict=True), strict=True):
        times = sorted(attempt.seconds for attempt in attempts if attempt.answer)
        wall, peak = sum(each.cost.wall for each in attempts), max(each.cost.megabytes for each in attempts)
        cells.append(f"{len(times):,} in {seconds(wall)}, {megabytes(peak)}")
        axes.step(times, range(1, len(times) + 1), where="post", label=tool)
    axes.set(xscale="log", xlabel="seconds for each test", ylabel="tests decided")
    axes.legend()
    plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(plot)

    both = {name: (us, them) for name, (us, them) in pairs.items() if us.answer and them.answer}
    ratios = ["", ""]
    if both:
        ratio = statistics.geometric_mean(them.seconds / us.seconds for us, them in both.values())
        whole = statistics.geometric_mean(them.cost.wall / us.cost.wall for us, them in both.values())
        ratios = [f"{each:.0f}" if each >= 10 else f"{each:.2g}" for each in (ratio, whole)]
    for name, (us, them) in pairs.items():
        if them.answer and not us.answer:
            print(f"  undecided: {name}, which in Halmos {them.answer} in {them.seconds:.3f} s")
    for name, (us, them) in both.items():
        if us.seconds > 2 * them.seconds:
            print(f"  slower: {name} takes {us.seconds:.3f} s against {them.seconds:.3f} s")
        if us.answer != them.answer:
            print(f"  different: {name} {us.answer}, but in Halmos it {them.answer}")
    return [*cells, len(both), *ratios]


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="built Foundry projects, or folders of them")
    parser.add_argument("--suite", default="", help="only the projects whose name matches")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each test (default: 10)")
    parser.add_argument(
        "--techniques", action="store_true", help="also run with each technique off, as on our own cases"
    )
    parser.add_argument("--match", default=SHARED_PREFIXES, help="only the tests whose name matches")
    parser.add_argument("--plot", type=Path, default=ROOT / "target/bench/peers.svg")
    parser.add_argument("--log", type=argparse.FileType("w"), help="write a line for each test")
    options = parse(parser)
    pairs = {}
    own = not options.folders
    for project in [ROOT / "cases/foundry", ROOT / "cases/foundry-depth"] if own else projects_in(options.folders):
        if not re.search(options.suite, project.name):
            continue
        if own:
            build(project)
        halmos = Halmos(project, own)
        names = names_in(project, options.match)
        if names and (own or options.techniques):
            contributions(project, options.match, options.timeout)
        for name in names:
            pair = ours(project, name, options.timeout), theirs(halmos, name, options.timeout)
            pairs[f"{project.name}/{name}"] = pair
            if options.log:
                print(
                    name,
                    *(f"{each.answer}\t{each.seconds:.4f}" for each in pair),
                    sep="\t",
                    file=options.log,
                    flush=True,
                )
    if not pairs:
        parser.error("no test was run")
    row = [options.name or "All", *compare(pairs, options.plot), seconds(options.timeout)]
    SECTION.publish_rows(HEADING, [row], options.write)
    print(f"the plot is {options.plot}")


if __name__ == "__main__":
    main()
