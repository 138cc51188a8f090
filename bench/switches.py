"""Lists the tests on which a user would gain by passing `--no-merge` or `--no-summaries`.

usage: switches.py [FOLDER]... [--suite REGEX] [--match REGEX] [--timeout SECONDS] [--jobs N] [--runs N] [--log FILE]

A test is "lost" if a switch gets a stronger verdict, from `bounded` up. It is "slow" if the defaults take over 0.1 s,
and over 3 times as long as the faster switch with the same verdict. Such tests are repeated, and listed only if their
medians still say so. Without a folder, the project's own cases are run.
"""

import argparse
import re

from _measure import EVERYPATH
from _suites import Row, add_options, compare, describe, own_projects, projects_in

SWITCHES = ["--no-merge", "--no-summaries"]
SETTINGS = {"defaults": [EVERYPATH, "verify"]} | {switch: [EVERYPATH, "verify", switch] for switch in SWITCHES}
LEAST_SECONDS, FACTOR = 0.1, 3


def lost(row: Row) -> bool:
    return any(row["defaults"].falls_short_of(row[switch]) for switch in SWITCHES)


def slow(row: Row) -> bool:
    ours = row["defaults"]
    times = [row[switch].seconds for switch in SWITCHES if row[switch].verdict == ours.verdict]
    return ours.decided and ours.seconds > LEAST_SECONDS and any(ours.seconds > FACTOR * time for time in times)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    add_options(parser)
    options = parser.parse_args()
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


if __name__ == "__main__":
    main()
