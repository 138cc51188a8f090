"""Runs Halmos on a project, with compilation left out."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from _measure import ROOT, Measurement, measure

TOOLS = ROOT / ".tools/halmos/bin"


class Halmos:
    """It wants more in its artifacts. Our own cases get those in `cache/halmos`; a user's must have them in `out`."""

    def __init__(self, project: Path, own: bool = True) -> None:
        self.project = project
        self.folder = project / "cache/halmos"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.artifacts = (self.folder if own else project) / "out"
        outputs = ["--ast", "--extra-output", "storageLayout", "metadata"]
        if own:
            places = ["--out", str(self.artifacts), "--cache-path", str(self.folder / "cache")]
            subprocess.run(["forge", "build", *places, *outputs], cwd=project, check=True, capture_output=True)
        elif not any("ast" in json.loads(file.read_text()) for file in self.artifacts.glob("*.sol/*.json")):
            raise SystemExit(f"error: Halmos needs `forge build {' '.join(outputs)}` in {project}")
        idle_forge = self.folder / "forge"
        idle_forge.write_text("#!/bin/sh\n")
        idle_forge.chmod(0o755)

    def run(self, contract: str, test: str, seconds: float) -> tuple[list[dict[str, Any]], Measurement]:
        """Takes regular expressions. There are no results if the time runs out."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        command: list[str | Path] = [TOOLS / "halmos", "--solver", "yices", "--forge-build-out", self.artifacts]
        command += ["--match-contract", contract, "--match-test", test, "--json-output", report]
        path = os.pathsep.join([str(self.folder), str(TOOLS), os.environ["PATH"]])
        cost = measure(command, self.project, {"PATH": path}, seconds)
        suites = json.loads(report.read_text())["test_results"] if report.exists() else None
        return [result for results in (suites or {}).values() for result in results], cost
