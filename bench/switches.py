"""Lists the tests on which a user would gain by passing `--no-merge` or `--no-summaries`.

A test is "lost" if a switch gets a stronger verdict, from `bounded` up. It is "slow" if the defaults take over 0.1 s,
and over 3 times as long as the faster switch with the same verdict. Such tests are repeated, and listed only if their
medians still say so. Without a folder, the project's own cases are run.
"""

import re

from _figures import Section, parse, parser_for_suites, seconds
from _measure import EVERYPATH
from _suites import Row, add_options, compare, describe, own_projects, projects_in

SWITCHES = ["--no-merge", "--no-summaries"]
SETTINGS = {"defaults": [EVERYPATH, "verify"]} | {switch: [EVERYPATH, "verify", switch] for switch in SWITCHES}
LEAST_SECONDS, FACTOR = 0.1, 3
SECTION = Section(
    "With a technique off",
    "switches.py FOLDER...",
    "the tests that each setting decides, with `bounded` among them. The limit is for one test.",
)
HEADING = ["Suite", "Tests", "Defaults", *(f"`{switch}`" for switch in SWITCHES), "Limit"]


def lost(row: Row) -> bool:
    return any(row["defaults"].falls_short_of(row[switch]) for switch in SWITCHES)


def slow(row: Row) -> bool:
    ours = row["defaults"]
    times = [row[switch].seconds for switch in SWITCHES if row[switch].verdict == ours.verdict]
    return ours.decided and ours.seconds > LEAST_SECONDS and any(ours.seconds > FACTOR * time for time in times)


def main() -> None:
    parser = parser_for_suites(__doc__)
    add_options(parser)
    options = parse(parser)
    rows: list[Row] = []
    for project in projects_in(options.folders) or own_projects(options.suite):
        if re.search(options.suite, project.name):
            found = compare(SETTINGS, project.name, project, lambda row: lost(row) or slow(row), options)
            for name, row in found.items():
                if lost(row) or slow(row):
                    print(f"  {'lost' if lost(row) else 'slow'}: {name}: {describe(row)}", flush=True)
            rows += found.values()
    if not rows:
        parser.error("no test was run")
    print(f"of {len(rows)} tests, the defaults lose {sum(map(lost, rows))} and are slow on {sum(map(slow, rows))}")
    counts = [sum(row[setting].decided for row in rows) for setting in SETTINGS]
    SECTION.publish_rows(
        HEADING, [[options.name or "All", len(rows), *counts, seconds(options.timeout)]], options.write
    )


if __name__ == "__main__":
    main()
