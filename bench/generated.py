"""Runs the tests that compare verdicts on generated programs with an oracle's, for many more rounds than `make test`."""

import os
import re
import subprocess

from _figures import Section, parser_for, table
from _measure import ROOT

# For each machine, its test and how many rounds give about 20,000 programs.
TESTS = {
    "EVM": ("everypath-evm", "oracle", "verdicts_agree_with_revm", 80),
    "JVM": ("everypath", "truth", "verdicts_agree_with_java", 168),
    "WebAssembly": ("everypath", "truth", "verdicts_agree_with_wasmi", 167),
    "IAM": ("everypath", "truth", "verdicts_agree_with_a_plain_interpreter", 167),
}
# A Java program is never freed, so one process takes only so many rounds.
MOST_JAVA_ROUNDS = 12
SECTION = Section(
    "Generated programs",
    "generated.py",
    """claims about seeded random programs, beside the truth that an oracle finds by running every input. Each gets 1 s,
    and merging, summaries, induction and the cache are on or off at random. A wrong verdict ends the script, so there
    is none in this table.""",
)
HEADING = ["Machine", "Claims", "Decided", "By induction"]


def run(package: str, target: str, test: str, rounds: int, part: int) -> list[int]:
    command = ["cargo", "test", "--locked", "-p", package, "--test", target, test, "--", "--nocapture"]
    environment = {**os.environ, "EVERYPATH_ROUNDS": str(rounds), "EVERYPATH_PART": str(part)}
    output = subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    ((decided, claims, inductions),) = re.findall(r"(\d+) of (\d+) were decided, (\d+) by induction", output)
    return [int(claims), int(decided), int(inductions)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--share", type=float, default=0.01, help="of the full run, which takes hours (default: 0.01)")
    options, rows = parser.parse_args(), []
    for machine, (package, target, test, full) in TESTS.items():
        rounds = max(1, round(full * options.share))
        parts = -(-rounds // MOST_JAVA_ROUNDS) if machine == "JVM" else 1
        counts = [run(package, target, test, rounds // parts, part) for part in range(parts)]
        rows.append([machine, *map(sum, zip(*counts, strict=True))])
    SECTION.publish(table(HEADING, rows), write=options.write)


if __name__ == "__main__":
    main()
