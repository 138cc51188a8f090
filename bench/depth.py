"""Deep call chains: depth 8 beside Halmos, and the deepest case of each family."""

from _figures import Section, cost_cells, megabytes, parser_for, seconds, table
from _halmos import Halmos
from _measure import ROOT, VERIFY, Measurement, build, median_of

PROJECT = ROOT / "cases/foundry-depth"
DEEPEST = {"Twice": 20, "Chain": 24, "Tree": 5}
SECTION = Section(
    "Deep call chains",
    "depth.py",
    """the tests of `cases/foundry-depth`. Everypath's times are medians of five runs. The deepest cases have 2^20 calls,
    2^24 paths, and a tree of depth 5.""",
)
HEADING = ["Cases", "Tool", "Time", "Memory"]


def ours(pattern: str) -> Measurement:
    cost = median_of(5, [*VERIFY, "--match", pattern], PROJECT)
    assert {result["verdict"] for result in cost.results()} <= {"proved", "refuted"}, cost.output
    return cost


def main() -> None:
    options = parser_for(__doc__).parse_args()
    build(PROJECT)
    cost = ours("depth8$")
    results, theirs = Halmos(PROJECT).run("", r"^check_.*depth8\(", 600)
    deepest = [ours(f"^{family}.*depth{depth}$") for family, depth in DEEPEST.items()]
    worst = [seconds(max(each.wall for each in deepest)), megabytes(max(each.megabytes for each in deepest))]
    rows = [
        [f"The {len(cost.results())} tests of depth 8", "Everypath", *cost_cells(cost)],
        [f"The {len(results)} tests of depth 8", "Halmos", *cost_cells(theirs)],
        ["The deepest of each family, at most", "Everypath", *worst],
    ]
    SECTION.publish(table(HEADING, rows), write=options.write)


if __name__ == "__main__":
    main()
