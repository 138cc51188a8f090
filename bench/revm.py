"""Concrete execution beside revm."""

import subprocess

from _figures import Section, parser_for, table
from _measure import ROOT

SECTION = Section(
    "Concrete execution",
    "revm.py",
    "three loops of 100,000 iterations, run as a search runs them, beside revm. Each time is the best of nine.",
)
HEADING = ["Loop", "Times as long as revm"]


def main() -> None:
    options = parser_for(__doc__).parse_args()
    command = ["cargo", "bench", "--locked", "-p", "everypath-evm", "--bench", "concrete"]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    _, *rows = (line.strip("| ").split(" | ") for line in lines if line.startswith("| "))
    SECTION.publish(table(HEADING, [[name.capitalize(), ratio] for name, *_, ratio in rows]), write=options.write)


if __name__ == "__main__":
    main()
