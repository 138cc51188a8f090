"""One trivial Foundry test, alone and beside 50 MB of other contracts' artifacts."""

import tempfile
from pathlib import Path

from _figures import Section, cost_cells, megabytes, parser_for, table
from _measure import VERIFY, build, median_of

HEADER = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.24;\n"
TEST = "contract T { function check_small(uint8 x) public pure { assert(x < 256); } }"
SECTION = Section(
    "Start-up",
    "startup.py",
    "one trivial Foundry test, alone and beside the artifacts of other contracts, with `forge config`. Medians of 11 runs.",
)


def main() -> None:
    options, rows = parser_for(__doc__).parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        for name in ["src", "test"]:
            (project / name).mkdir()
        (project / "foundry.toml").write_text("[profile.default]\nast = true\n")
        (project / "test/T.t.sol").write_text(HEADER + TEST)
        # Each contract's artifact holds the syntax tree of its whole file, so a small source gives large artifacts.
        others = "\n".join(f"contract C{number} {{ uint256 public value = {number}; }}" for number in range(215))
        for source in ["", others]:
            (project / "src/Others.sol").write_text(HEADER + source)
            build(project)
            size = sum(file.stat().st_size for file in (project / "out").rglob("*.json")) / 1e6
            cost = median_of(11, VERIFY, project)
            assert cost.results()[0]["verdict"] == "proved", cost.output
            rows.append([megabytes(size), *cost_cells(cost)])
    SECTION.publish(table(["Artifacts", "Time", "Memory"], rows), write=options.write)


if __name__ == "__main__":
    main()
