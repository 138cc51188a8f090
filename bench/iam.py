"""The IAM cases, beside the time that Z3 takes to answer an empty query."""

import tempfile
from pathlib import Path

from _figures import Section, cost_cells, parser_for, table
from _measure import ROOT, VERIFY, measure, median_of

SECTION = Section("IAM", "iam.py", "each file of `cases/iam`. Times under a second are medians of 11 runs.")


def main() -> None:
    options, rows = parser_for(__doc__).parse_args(), []
    for case in sorted((ROOT / "cases/iam").glob("*.iam")):
        cost = measure([*VERIFY, case])
        cost = median_of(11, [*VERIFY, case]) if cost.wall < 1 else cost
        verdicts = ", ".join(dict.fromkeys(result["verdict"] for result in cost.results()))
        rows.append([f"`{case.stem}`", verdicts, *cost_cells(cost)])
    with tempfile.TemporaryDirectory() as folder:
        query = Path(folder, "empty.smt2")
        query.write_text("(check-sat)")
        rows.append(["For comparison, Z3 on an empty query", "", *cost_cells(median_of(11, ["z3", query]))])
    SECTION.publish(table(["Case", "Verdict", "Time", "Memory"], rows), write=options.write)


if __name__ == "__main__":
    main()
