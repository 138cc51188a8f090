"""Runs `everypath check` on contracts of the Foundry project in the current folder, such as a token and its mutants."""

from pathlib import Path

from _figures import Section, parse, parser_for_suites, seconds
from _measure import EVERYPATH, measure

SECTION = Section(
    "Standards", "standards.py CONTRACT...", "`everypath check` on each contract. The limit is for one rule."
)
HEADING = ["Suite", "Contracts", "Every rule proved", "A rule refuted", "Limit"]


def main() -> None:
    parser = parser_for_suites(__doc__)
    parser.add_argument("contracts", nargs="+", metavar="FILE[:CONTRACT]")
    parser.add_argument("--timeout", type=float, default=20, metavar="SECONDS", help="for each rule (default: 20)")
    options = parse(parser)
    project, contracts = Path.cwd(), options.contracts
    proved = refuted = 0
    for contract in contracts:
        command = [EVERYPATH, "check", contract, "--json", "--no-cache", "--timeout", str(options.timeout)]
        others = [result for result in measure(command, project).results() if result["verdict"] != "proved"]
        proved += not others
        refuted += any(result["verdict"] == "refuted" for result in others)
        for result in others:
            print(f"  {contract}: {result['name']} is {result['verdict']}", flush=True)
    row = [options.name or project.name, len(contracts), proved, refuted, seconds(options.timeout)]
    SECTION.publish_rows(HEADING, [row], options.write)


if __name__ == "__main__":
    main()
