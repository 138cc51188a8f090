"""The law cases, each in a process of its own, beside one Lean process for each true law."""

import statistics
import tempfile
from pathlib import Path

from _measure import ROOT, VERIFY, measure

DECIDED = {"proved", "refuted", "vacuous"}


def main() -> None:
    costs = {case: measure([*VERIFY, "--timeout", "10", case]) for case in sorted((ROOT / "cases/laws").glob("*.wasp"))}
    left = [case.stem for case, cost in costs.items() if cost.results()[0]["verdict"] not in DECIDED]
    print(f"{len(costs) - len(left)} of {len(costs)} are decided. The others: {', '.join(left)}")
    wall = statistics.median(cost.wall for cost in costs.values())
    print(f"median: {wall:.3f} s, {statistics.median(cost.megabytes for cost in costs.values()):.0f} MB")

    ours, leans = [], []
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "law.lean")
        for case in (case for case in costs if case.name.startswith("ok_")):
            measure([*VERIFY, "--emit-lean", exported, case])
            if "#print axioms" in exported.read_text():
                ours.append(costs[case].wall)
                leans.append(measure(["lean", exported], seconds=60).wall)
    ratio = sum(leans) / sum(ours)
    print(f"{len(ours)} true laws over Int: {sum(ours):.2f} s. Lean: {sum(leans):.2f} s, {ratio:.0f} times as long")


if __name__ == "__main__":
    main()
