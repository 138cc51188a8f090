"""Prints a benchmark's section, and writes it into docs/figures.md."""

import argparse
import datetime
import os
import platform
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from _measure import ROOT, Measurement

PAGE = ROOT / "docs/figures.md"
VERDICTS = ["Tests", "Proved", "Bounded", "Refuted", "Vacuous", "Tested or unknown"]
CACHED_RUNS = ["Run", "Tests", "From the cache", "Time", "Memory", "Share of the cold time"]
Row = Sequence[object]


def seconds(count: float) -> str:
    return f"{count:,.0f} s" if count >= 10 else f"{count:.2g} s"


def megabytes(count: float) -> str:
    return f"{count:,.0f} MB"


def cost_cells(cost: Measurement) -> list[str]:
    return [seconds(cost.wall), megabytes(cost.megabytes)]


def verdict_cells(verdicts: Iterable[str]) -> list[int]:
    """For the columns in `VERDICTS`."""
    counts = Counter(verdicts)
    decided = [counts[verdict] for verdict in ("proved", "bounded", "refuted", "vacuous")]
    return [counts.total(), *decided, counts.total() - sum(decided)]


def cached_row(title: str, cost: Measurement, cold: Measurement) -> Row:
    """For the columns in `CACHED_RUNS`. Every test must be proved."""
    results = cost.results()
    assert all(result["verdict"] == "proved" for result in results), cost.output
    cached = sum(result["cached"] for result in results)
    return [title, len(results), cached, *cost_cells(cost), f"{cost.wall / cold.wall:.1%}"]


def line(row: Row) -> str:
    cells = (f"{cell:,}" if isinstance(cell, int) else str(cell).replace("|", "\\|") for cell in row)
    return f"| {' | '.join(cells)} |"


def table(heading: Row, rows: Iterable[Row]) -> str:
    return "\n".join([line(heading), "|---" * len(heading) + "|", *map(line, rows)])


def stamp() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (\w+)\S* (\w+)", info.read_text()) if info.exists() else None
    return f"{datetime.date.today()}, {os.cpu_count()} cores of {' '.join(model.groups()) if model else platform.machine()}"


def parser_for(usage: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="put the figures in docs/figures.md")
    return parser


def parser_for_suites(usage: str | None) -> argparse.ArgumentParser:
    """For a script that gives each outside suite a row."""
    parser = parser_for(usage)
    parser.add_argument("--name", help="of the suite's row in docs/figures.md, which --write needs")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    if options.write and "name" in options and not options.name:
        parser.error("--write needs --name, for the row that it adds or replaces")
    return options


@dataclass(frozen=True)
class Section:
    title: str
    # The script, with a word for each argument.
    command: str
    method: str

    def span(self, page: str) -> tuple[int, int]:
        """A new section goes at the end."""
        found = re.search(rf"^## {re.escape(self.title)}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
        return found.span() if found else (len(page), len(page))

    def put(self, blocks: Iterable[str], write: bool) -> None:
        method = " ".join(f"`bench/{self.command}`: {self.method}".split())
        text = "\n\n".join([f"## {self.title}", textwrap.fill(method, 140, break_on_hyphens=False), *blocks])
        print(text, flush=True)
        if write:
            page = PAGE.read_text()
            start, end = self.span(page)
            PAGE.write_text(f"{page[:start].rstrip()}\n\n{text}\n\n{page[end:]}".rstrip() + "\n")

    def publish(self, *blocks: str, write: bool) -> None:
        self.put([*blocks, f"Measured: {stamp()}."], write)

    def publish_rows(self, heading: Row, rows: Iterable[Row], write: bool) -> None:
        """A row replaces the one with its first cell. The others stay, so each says when it was measured."""
        head, page = table([*heading, "Measured"], []), PAGE.read_text() if write else ""
        old = [each for each in page[slice(*self.span(page))].splitlines() if each.startswith("|")]
        kept = old[2:] if old[:2] == head.splitlines() else []
        lines = {each.split(" | ")[0]: each for each in [*kept, *(line([*row, stamp()]) for row in rows)]}
        self.put(["\n".join([head, *lines.values()])], write)
