"""Verifies built Foundry projects at 10 s a test, and counts the verdicts.

usage: foundry.py [FOLDER [EXPECTED.json]]

EXPECTED.json is a report of Halmos's. Each test on which the two tools differ is then listed.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from _measure import EVERYPATH, ROOT, measure

EXAMPLE = ROOT / "examples/foundry-invariants"

# By Halmos's exit code for a test. Any other code is an error or a time-out.
AGREEING = {0: {"proved", "bounded"}, 1: {"refuted"}, 4: {"vacuous"}}
UNDECIDED = {"unknown", "tested"}


def compare(ours: dict[str, str], expected: Path) -> None:
    tally: Counter[bool] = Counter()
    for path, tests in json.loads(expected.read_text())["test_results"].items():
        for test in tests:
            functions = [test["name"], test["name"].split("(")[0]]
            names = [f"{contract}.{function}" for contract in [path, path.split(":")[1]] for function in functions]
            verdict = next((ours[name] for name in names if name in ours), "missing")
            agrees = verdict in AGREEING.get(test["exitcode"], UNDECIDED)
            tally[agrees] += 1
            if not agrees:
                print(f"  {names[2]}: {verdict}, where Halmos exits with {test['exitcode']}")
    print(f"{tally[True]} of {tally.total()} agree with Halmos")


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else EXAMPLE
    cost = measure([EVERYPATH, "verify", folder.resolve(), "--json", "--no-cache", "--timeout", "10"])
    if not cost.output:
        sys.exit(cost.status)
    ours = {result["name"]: result["verdict"] for result in cost.results()}
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(ours.values()).most_common())
    print(f"{folder.name}: {counts}")
    print(f"largest process: {cost.megabytes:.0f} MB")
    if len(sys.argv) > 2:
        compare(ours, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
