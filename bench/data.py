"""The memory that a module with 30 MB of data costs. The exit status is 1 if any command takes 300 MB."""

import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from _figures import Section, cost_cells, parser_for, table
from _measure import EVERYPATH, measure

DATA_BYTES = 30_000_000
MOST_MEGABYTES = 300
SECTION = Section(
    "Large modules",
    "data.py",
    """generated WebAssembly modules with 30 MB of data. `many` has it in 10,000 segments, `other` differs in its last
    byte, and `uses` is a law file that calls `one`.""",
)


def number(value: int) -> bytes:
    """LEB128 that reads the same with and without a sign."""
    return bytes([value]) if value < 64 else bytes([value & 127 | 128]) + number(value >> 7)


def sized(content: bytes) -> bytes:
    return number(len(content)) + content


def section(kind: int, items: list[bytes]) -> bytes:
    return bytes([kind]) + sized(number(len(items)) + b"".join(items))


def module(segments: int, last: int) -> bytes:
    """`law_byte(i)` claims that the byte at `i % 1000` is not zero. `last` is the last byte of the data."""
    data = random.Random(0).randbytes(DATA_BYTES - 1).replace(b"\0", b"\1") + bytes([last])
    size = DATA_BYTES // segments
    parts = [b"\0\x41" + number(at) + b"\x0b" + sized(data[at : at + size]) for at in range(0, DATA_BYTES, size)]
    bodies = [b"\0\x41\1\x0b", b"\0\x20\0\x41" + number(1000) + b"\x70\x2d\0\0\x0b"]
    exports = [sized(b"law_trivial") + b"\0\0", sized(b"law_byte") + b"\0\1", sized(b"memory") + b"\2\0"]
    sections = [
        section(1, [b"\x60\1\x7f\1\x7f"]),
        section(3, [b"\0", b"\0"]),
        section(5, [b"\0" + number(DATA_BYTES // 65536 + 1)]),
        section(7, exports),
        section(10, [sized(body) for body in bodies]),
        section(11, parts),
    ]
    return b"\0asm\1\0\0\0" + b"".join(sections)


def write_inputs(folder: Path) -> None:
    for name, segments, last in [("one", 1, 1), ("many", 10_000, 1), ("other", 1, 2)]:
        (folder / f"{name}.wasm").write_bytes(module(segments, last))
    (folder / "uses.wasp").write_text('use "one.wasm"\nlaw law_byte(i) != 0\n')


def main() -> int:
    commands = [
        (["verify", "one.wasm"], {"proved"}),
        (["verify", "many.wasm"], {"proved"}),
        (["verify", "uses.wasp"], {"proved"}),
        (["equiv", "one.wasm", "many.wasm"], {"proved"}),
        (["equiv", "one.wasm", "other.wasm"], {"proved", "refuted"}),
    ]
    options, rows, failures = parser_for(__doc__).parse_args(), [], 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A child's peak starts from its parent's, so another process holds the data.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, folder).result()
        for words, expected in commands:
            cost = measure([EVERYPATH, *words, "--json", "--no-cache"], cwd=folder)
            verdicts = {result["verdict"] for result in cost.results()}
            rows.append([f"`{' '.join(words)}`", ", ".join(sorted(verdicts)), *cost_cells(cost)])
            failures += cost.megabytes >= MOST_MEGABYTES or verdicts != expected
    SECTION.publish(table(["Command", "Verdicts", "Time", "Memory"], rows), write=options.write)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
