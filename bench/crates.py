"""Verifies the Kani harnesses of Cargo projects, and counts the verdicts. Without a folder, the example is run."""

from pathlib import Path

from _figures import VERDICTS, Section, parse, parser_for_suites, seconds, verdict_cells
from _measure import EVERYPATH, ROOT, measure

SECTION = Section("Rust crates", "crates.py FOLDER...", "each harness as it stands. The limit is for one harness.")
HEADING = ["Crates", "Harnesses", *VERDICTS[1:], "Limit"]


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("folders", type=Path, nargs="*", default=[ROOT / "examples/rust"])
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for each harness (default: 10)")
    options = parse(parser)
    command = [EVERYPATH, "verify", "--json", "--no-cache", "--timeout", str(options.timeout)]
    verdicts = [result["verdict"] for folder in options.folders for result in measure(command, folder).results()]
    name = options.name or ", ".join(folder.resolve().name for folder in options.folders)
    SECTION.publish_rows(HEADING, [[name, *verdict_cells(verdicts), seconds(options.timeout)]], options.write)


if __name__ == "__main__":
    main()
