"""Verifies built Foundry projects at 10 s a test, and counts the verdicts.

usage: foundry.py [FOLDER [EXPECTED.json]]

EXPECTED.json is a report of Halmos's. Each test on which the two tools differ is then listed.
"""

import json
import os
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "foundry-invariants"

# By Halmos's exit code for a test. Any other code is an error or a time-out.
AGREEING = {0: {"proved", "bounded"}, 1: {"refuted"}, 4: {"vacuous"}}
UNDECIDED = {"unknown", "tested"}


def verdicts(folder: Path) -> dict[str, str]:
    command = [os.environ["EVERYPATH"], "verify", str(folder), "--json", "--no-cache", "--timeout", "10"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    return {result["name"]: result["verdict"] for result in json.loads(done.stdout)["results"]}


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
    ours = verdicts(folder)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(ours.values()).most_common())
    print(f"{folder.name}: {counts}")
    print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")
    if len(sys.argv) > 2:
        compare(ours, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
