"""The law cases, each in a process of its own, beside one Lean process for each true law."""

import statistics
import tempfile
from pathlib import Path

from _figures import Section, megabytes, parser_for, seconds, table
from _measure import ROOT, VERIFY, measure

DECIDED = {"proved", "refuted", "vacuous"}
SECTION = Section(
    "Laws",
    "laws.py",
    """each file of `cases/laws` in a process of its own, with 10 s. The true laws that `--emit-lean` can state are also
    given to one Lean process for each file, with 60 s.""",
)


def main() -> None:
    options = parser_for(__doc__).parse_args()
    costs = {case: measure([*VERIFY, "--timeout", "10", case]) for case in sorted((ROOT / "cases/laws").glob("*.wasp"))}
    left = [f"`{case.stem}`" for case, cost in costs.items() if cost.results()[0]["verdict"] not in DECIDED]
    wall = statistics.median(cost.wall for cost in costs.values())
    memory = statistics.median(cost.megabytes for cost in costs.values())

    ours, leans = [], []
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "law.lean")
        for case in (case for case in costs if case.name.startswith("ok_")):
            measure([*VERIFY, "--emit-lean", exported, case])
            if "#print axioms" in exported.read_text():
                ours.append(costs[case].wall)
                leans.append(measure(["lean", exported], seconds=60).wall)
    row = [len(costs), len(costs) - len(left), ", ".join(left), seconds(wall), megabytes(memory)]
    SECTION.publish(
        table(["Files", "Decided", "Not decided", "Median time", "Median memory"], [row]),
        table(["Files for Lean", "Everypath", "Lean"], [[len(ours), seconds(sum(ours)), seconds(sum(leans))]]),
        write=options.write,
    )


if __name__ == "__main__":
    main()
