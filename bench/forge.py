"""Runs `forge test` and Everypath on one Foundry project, and lists the tests on which they do not agree.

Forge carries out whatever the tests ask for, so first remove those that fork a chain or run programs. The emitted
tests lie in the project's test folder while forge runs them.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from _figures import Section, parse, parser_for_suites, seconds
from _measure import EVERYPATH, measure

SECTION = Section(
    "Beside forge",
    "forge.py PROJECT",
    """each test under `forge test` and Everypath, and each emitted test under forge again. "Found more" is a
    counterexample to a test that forge passes, and "missed" a pass of one that it fails. A false alarm is a refutation
    that forge does not confirm: it has no input, or its emitted test passes.""",
)
GRADES = ["Agree", "Found more", "Undecided", "Missed", "False alarms"]
HEADING = ["Project", *GRADES, "Limit"]


def under_forge(project: Path, *words: str) -> Iterator[tuple[str, str, bool]]:
    """The contract and signature of each test that ran, and whether it failed."""
    output = measure(["forge", "test", "--json", *words], project).output
    if not output.startswith("{"):
        raise SystemExit(f"error: forge ran no test in {project}. {output.strip()}")
    for contract, suite in json.loads(output).items():
        for signature, test in suite["test_results"].items():
            if test["status"] != "Skipped":
                yield contract, signature, test["status"] == "Failure"


def counterparts(results: dict[str, dict[str, Any]], contract: str, signature: str) -> list[dict[str, Any]]:
    """Forge reports a set-up that fails in place of all the tests of its contract."""
    contracts = [contract, contract.split(":")[1]]
    if signature in ("setUp()", "constructor()"):
        return [result for name, result in results.items() if name.rsplit(".", 1)[0] in contracts]
    names = (f"{each}.{function}" for each in contracts for function in (signature, signature.split("(")[0]))
    return [results[name] for name in names if name in results][:1]


def grade(result: dict[str, Any], has_failed: bool) -> str:
    if result["verdict"] in ("proved", "bounded", "tested"):
        return "Missed" if has_failed else "Agree"
    if result["verdict"] != "refuted":
        return "Undecided"
    return "Agree" if has_failed else "Found more" if result["counterexample"] else "False alarms"


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each test (default: 10)")
    options = parse(parser)
    project = options.project.resolve()
    theirs = list(under_forge(project))
    tests = project / json.loads(measure(["forge", "config", "--json"], project).output)["test"]
    with tempfile.TemporaryDirectory(prefix="emitted-", dir=tests) as folder:
        words = ["--json", "--no-cache", "--timeout", str(options.timeout), "--emit-tests", folder]
        results = {
            each["name"]: each for each in measure([EVERYPATH, "verify", *words], project, seconds=86400).results()
        }
        only = ["--match-path", f"**/{Path(folder).name}/*", "--match-test", "counterexample"]
        emitted = list(under_forge(project, *only)) if any(Path(folder).glob("*.sol")) else []
    graded = [("False alarms", f"{contract} passes") for contract, _, has_failed in emitted if not has_failed]
    for contract, signature, has_failed in theirs:
        missing = {"name": f"{contract}.{signature}", "verdict": "missing"}
        for result in counterparts(results, contract, signature) or [missing]:
            graded.append((grade(result, has_failed), f"{result['name']} is {result['verdict']}"))
    for kind, text in sorted(each for each in graded if each[0] != "Agree"):
        print(f"  {kind}: {text}")
    counts = Counter(kind for kind, _ in graded)
    row = [options.name or project.name, *(counts[kind] for kind in GRADES), seconds(options.timeout)]
    SECTION.publish_rows(HEADING, [row], options.write)


if __name__ == "__main__":
    main()
