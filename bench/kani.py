"""Verifies the harnesses of Kani's own suite that are safe Rust with no unstable feature.

FOLDER is `tests/kani` in a checkout of Kani. A file is left out if a rule in `LEFT_OUT` matches its path or its text.
A harness is expected to be refuted if its file says `kani-verify-fail`, and otherwise to be proved.
"""

import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from _figures import Section, parser_for, seconds, table
from _measure import EVERYPATH

HARNESS = re.compile(r"#\[(cfg_attr\(kani, )?kani::proof")
# The first that matches counts. Each sees the path, Kani's directives, and the code without its comments.
LEFT_OUT = {
    "Kani skips it": r"\A.*(fixme|ignore)",
    "It must not compile": r"kani-(check|codegen)-fail",
    "It has no harness": rf"\A(?![\s\S]*{HARNESS.pattern})",
    "It needs an unstable feature of Rust or Kani": r"\bfeature\(|kani-flags:.*-Z",
    "It has unsafe code": r"\bunsafe\b",
}
COLUMNS = ["proved", "bounded", "tested", "refuted", "vacuous", "unknown", "not built"]
SECTION = Section(
    "Kani's suite",
    "kani.py FOLDER",
    """the harnesses of `tests/kani` that are safe, stable Rust, unchanged, beside what each file's header asks for.
    [Benchmarks](benchmarks.md#rust) explains the differences.""",
)


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    text: str

    @property
    def module(self) -> str:
        return re.sub(r"\W", "_", self.name.removesuffix(".rs"))

    @property
    def expected(self) -> str:
        return "refuted" if "kani-verify-fail" in self.text else "proved"

    @property
    def edition(self) -> str:
        stated = re.search(r"edition[ :=](\d+)", self.text)
        return stated[1] if stated else "2015"

    @property
    def needs_tests(self) -> bool:
        return bool(re.search(r"kani-flags:.*--tests", self.text))


@dataclass(frozen=True)
class Outcome:
    file: File
    harness: str
    verdict: str
    reason: str


def read(path: Path, folder: Path) -> File:
    text = re.sub(r"//(?! *(kani-|compile-flags:|edition:)).*", "", path.read_text())
    return File(path, str(path.relative_to(folder)), text)


def verify(root: Path, edition: str, words: list[str], package: Path) -> subprocess.CompletedProcess[str]:
    (package / "Cargo.toml").write_text(
        f'[package]\nname = "suite"\nedition = "{edition}"\n[lib]\npath = {json.dumps(str(root))}\n[workspace]\n'
    )
    command = [EVERYPATH, "verify", "--json", "--no-cache", *words]
    return subprocess.run(command, cwd=package, capture_output=True, text=True, check=False)


def outcome(file: File, harness: str, result: dict[str, str]) -> Outcome:
    return Outcome(file, harness, result["verdict"], result["reason"].replace(str(file.path), file.path.name))


def alone(file: File, words: list[str], package: Path) -> list[Outcome]:
    ran = verify(file.path, file.edition, words + ["--tests"] * file.needs_tests, package)
    if ran.returncode == 2:
        reason = " ".join(ran.stderr.splitlines()[:2])
        return [Outcome(file, "", "not built", reason) for _ in HARNESS.finditer(file.text)]
    return [outcome(file, result["name"], result) for result in json.loads(ran.stdout)["results"]]


def together(files: list[File], words: list[str], package: Path) -> list[Outcome]:
    """As modules of one crate, which saves most of the time. A file that the compiler then blames is run alone."""
    if not files:
        return []
    root, modules = package / "lib.rs", {file.module: file for file in files}
    root.write_text("".join(f"#[path = {json.dumps(str(file.path))}] mod {file.module};\n" for file in files))
    # 2015 would look up each `use` from the root of the crate.
    ran = verify(root, max("2018", files[0].edition), words, package)
    if ran.returncode == 2:
        blamed = [file for file in files if f"{file.path}:" in ran.stderr] or files
        outcomes = [each for file in blamed for each in alone(file, words, package)]
        return outcomes + together([file for file in files if file not in blamed], words, package)
    named = [(*result["name"].split("::", 1), result) for result in json.loads(ran.stdout)["results"]]
    return [outcome(modules[module], harness, result) for module, harness, result in named]


def tables(counts: Counter[tuple[str, str]], left_out: dict[str, int], limit: float) -> list[str]:
    rows = []
    for expected, title in (("proved", "Passes"), ("refuted", "Fails")):
        cells = [counts[expected, verdict] for verdict in COLUMNS]
        rows.append([title, sum(cells), *cells])
    return [
        table(["Under Kani", "Harnesses", *map(str.capitalize, COLUMNS)], rows),
        table(["Left out", "Files"], left_out.items()),
        f"Limit for one harness: {seconds(limit)}.",
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timeout", default="10", metavar="SECONDS", help="for each harness (default: 10)")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the files whose path matches")
    parser.add_argument("--jobs", metavar="N", help="default: all cores")
    options = parser.parse_args()
    if options.write and options.match:
        parser.error("--write needs every file, and so no --match")
    folder, words = options.folder.resolve(), ["--timeout", options.timeout]
    words += ["--jobs", options.jobs] if options.jobs else []
    left_out: defaultdict[str, list[File]] = defaultdict(list)
    crates: defaultdict[str, list[File]] = defaultdict(list)
    loners = []
    for file in (read(path, folder) for path in sorted(folder.rglob("*.rs"))):
        if not re.search(options.match, file.name):
            continue
        why = next((why for why, rule in LEFT_OUT.items() if re.search(rule, f"{file.name}\n{file.text}")), None)
        if why:
            left_out[why].append(file)
        # A function without mangling would replace its namesake for the other files too.
        elif file.needs_tests or "no_mangle" in file.text:
            loners.append(file)
        else:
            crates[max("2018", file.edition)].append(file)
    if not crates and not loners:
        raise SystemExit(f"error: no file in {folder} is eligible")
    with tempfile.TemporaryDirectory() as package:
        outcomes = [each for files in crates.values() for each in together(files, words, Path(package))]
        outcomes += [each for file in loners for each in alone(file, words, Path(package))]
    for each in sorted(outcomes, key=lambda each: each.file.name):
        if each.verdict != each.file.expected:
            print(f"  {each.file.name}: {each.harness} is {each.verdict}: {each.reason}")
    counts = Counter((each.file.expected, each.verdict) for each in outcomes)
    files = {why: len(left_out[why]) for why in LEFT_OUT}
    SECTION.publish(*tables(counts, files, float(options.timeout)), write=options.write)


if __name__ == "__main__":
    main()
