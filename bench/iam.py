"""The IAM cases, beside the time that Z3 takes to answer an empty query."""

import tempfile
from pathlib import Path

from _measure import ROOT, VERIFY, median_of


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        query = Path(folder, "empty.smt2")
        query.write_text("(check-sat)")
        print(f"starting Z3: {median_of(21, ['z3', query])}")
    for case in sorted((ROOT / "cases/iam").glob("*.iam")):
        cost = median_of(11, [*VERIFY, case])
        print(f"{case.stem}: {cost}: {', '.join(result['verdict'] for result in cost.results())}")


if __name__ == "__main__":
    main()
