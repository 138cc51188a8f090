"""Runs Halmos on a project, with compilation left out."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from _measure import ROOT, Measurement, measure

TOOLS = ROOT / ".tools/halmos/bin"


class Halmos:
    """It wants its own artifacts, which are built once into the project's `cache/halmos`."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.folder = project / "cache/halmos"
        places = ["--out", str(self.folder / "out"), "--cache-path", str(self.folder / "cache")]
        outputs = ["--ast", "--extra-output", "storageLayout", "metadata"]
        subprocess.run(["forge", "build", *places, *outputs], cwd=project, check=True, capture_output=True)
        idle_forge = self.folder / "forge"
        idle_forge.write_text("#!/bin/sh\n")
        idle_forge.chmod(0o755)

    def run(self, contract: str, test: str, seconds: float) -> tuple[list[dict[str, Any]], Measurement]:
        """Takes regular expressions. There are no results if the time runs out."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        command: list[str | Path] = [TOOLS / "halmos", "--solver", "yices", "--forge-build-out", self.folder / "out"]
        command += ["--match-contract", contract, "--match-test", test, "--json-output", report]
        path = os.pathsep.join([str(self.folder), str(TOOLS), os.environ["PATH"]])
        cost = measure(command, self.project, {"PATH": path}, seconds)
        suites = json.loads(report.read_text())["test_results"] if report.exists() else None
        return [result for results in (suites or {}).values() for result in results], cost
