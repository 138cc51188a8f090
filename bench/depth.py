"""Deep call chains: depth 8 beside Halmos, and the deepest case of each family."""

from _halmos import Halmos
from _measure import ROOT, VERIFY, build, median_of

PROJECT = ROOT / "cases/foundry-depth"
DEEPEST = {"Twice": 20, "Chain": 24, "Tree": 5}


def main() -> None:
    build(PROJECT)
    ours = median_of(5, [*VERIFY, "--match", "depth8$"], PROJECT)
    results, theirs = Halmos(PROJECT).run("", r"^check_.*depth8\(", 600)
    print(f"depth 8, {len(ours.results())} tests: {ours}")
    print(f"Halmos, {len(results)} tests: {theirs}, which is {theirs.wall / ours.wall:.0f} times as long")
    for family, depth in DEEPEST.items():
        cost = median_of(5, [*VERIFY, "--match", f"^{family}.*depth{depth}$"], PROJECT)
        print(f"{family} at depth {depth}: {cost}: {', '.join(result['verdict'] for result in cost.results())}")


if __name__ == "__main__":
    main()
