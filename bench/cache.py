"""Cold, warm and edited runs of a generated project with 50 contracts and 500 tests, and of one a tenth the size."""

import tempfile
from pathlib import Path

from _figures import CACHED_RUNS, Section, cached_row, parser_for, table
from _measure import EVERYPATH, build, median_from

HEADER = "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.24;\n"
POOL = """
contract Pool@ {
    mapping(address => uint256) public shares;
    uint256 public total = 1000@;
    uint256 public assets = 2000@;

    function toShares(uint256 amount) public view returns (uint256) { return amount * total / assets; }
    function toAssets(uint256 count) public view returns (uint256) { return count * assets / total; }
    function fee(uint256 amount) public pure returns (uint256) { return amount * 1@ / 10000; }
    function donate(uint256 amount) external { assets += amount; }

    function deposit(uint256 amount) external returns (uint256 count) {
        count = toShares(amount);
        shares[msg.sender] += count;
        total += count;
        assets += amount;
    }

    function move(address to, uint256 count) external {
        shares[msg.sender] -= count;
        shares[to] += count;
    }
}
"""
CLAIMS = [
    "assert(pool.fee(a) <= a);",
    "assert(pool.fee(a) + pool.fee(b) <= pool.fee(a + b));",
    "pool.donate(b); assert(pool.toAssets(pool.toShares(a)) <= a);",
    "pool.donate(b); assert(pool.toShares(pool.toAssets(a)) <= a);",
    "assert(a > b || pool.toShares(a) <= pool.toShares(b));",
    "assert(pool.toShares(a) + pool.toShares(b) <= pool.toShares(a + b));",
    "pool.donate(b); uint256 count = pool.deposit(a); assert(count == pool.shares(address(this)));",
    "uint256 before = pool.toAssets(a); pool.donate(b); assert(pool.toAssets(a) >= before);",
    "pool.deposit(a); pool.move(to, b); assert(pool.shares(to) <= pool.total());",
    "uint256 before = pool.total(); pool.deposit(a); pool.deposit(b); assert(pool.total() >= before);",
]
SECTION = Section(
    "The cache and cores",
    "cache.py",
    "50 generated contracts with ten Foundry tests each, which are all proved. Two jobs, and medians of five runs.",
)


def generate(project: Path, contracts: int) -> None:
    checks = "".join(
        f"    function check_{number}(uint256 a, uint256 b, address to) public {{ {claim} }}\n"
        for number, claim in enumerate(CLAIMS)
    )
    test = 'import "../src/Pool@.sol";\ncontract Pool@Test {\n    Pool@ pool;\n'
    test += f"    function setUp() public {{ pool = new Pool@(); }}\n{checks}}}\n"
    for name, text in [("src/Pool@.sol", POOL), ("test/Pool@.t.sol", test)]:
        (project / name).parent.mkdir(parents=True)
        for number in map(str, range(contracts)):
            (project / name.replace("@", number)).write_text(HEADER + text.replace("@", number))
    (project / "foundry.toml").write_text("[profile.default]\n")
    build(project)


def main() -> None:
    options = parser_for(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large, empty, full, spare = (Path(folder, name) for name in ["small", "large", "empty", "full", "spare"])
        empty.mkdir()
        generate(small, 5)
        generate(large, 50)
        command = [EVERYPATH, "verify", "--json", "--no-build", "--jobs"]
        cold = median_from(empty, full, [*command, "2", large])
        runs = {
            "Cold": cold,
            "Cold, one job": median_from(empty, spare, [*command, "1", large]),
            "Cold, a tenth of the project": median_from(empty, spare, [*command, "2", small]),
            "Warm": median_from(full, spare, [*command, "2", large]),
        }
        source = large / "src/Pool7.sol"
        source.write_text(source.read_text().replace("/ 10000", "/ 20000"))
        build(large)
        runs["After an edit to one function"] = median_from(full, spare, [*command, "2", large])
    rows = [cached_row(title, cost, cold) for title, cost in runs.items()]
    SECTION.publish(table(CACHED_RUNS, rows), write=options.write)


if __name__ == "__main__":
    main()
