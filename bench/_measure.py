"""Runs a command and records what it cost."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EVERYPATH = os.environ.get("EVERYPATH", str(ROOT / "target/release/everypath"))
# Proves afresh, and leaves compilation out.
VERIFY = [EVERYPATH, "verify", "--json", "--no-cache", "--no-build"]
# `forge config` would ask it for its version, which takes the JavaScript build longer than most of these runs.
NO_SOLC = {"FOUNDRY_SOLC": None}


@dataclass(frozen=True)
class Measurement:
    """`cpu` includes the children that were waited for; `megabytes` is the peak of the largest process."""

    wall: float
    cpu: float
    megabytes: float
    status: int
    output: str

    def __str__(self) -> str:
        return f"{self.wall:.3f} s ({self.cpu:.3f} s of CPU), {self.megabytes:.0f} MB"

    def results(self) -> list[dict[str, Any]]:
        """The results of a run with `--json`."""
        if not self.output:
            raise SystemExit(f"error: a run ended with status {self.status}, and without a report")
        return list(json.loads(self.output)["results"])


def measure(
    command: Sequence[str | Path], cwd: Path = ROOT, env: Mapping[str, str | None] | None = None, seconds: float = 3600
) -> Measurement:
    """After `seconds`, the command is killed with all that it started. A variable that is None in `env` is unset."""
    variables = {name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env=variables, stdout=output, start_new_session=True)
        alarm = threading.Timer(seconds, os.killpg, [child.pid, signal.SIGKILL])
        alarm.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            # In a session of its own, it has not had the signal.
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            alarm.cancel()
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        megabytes = usage.ru_maxrss * bytes_per_unit / 1e6
        return Measurement(wall, usage.ru_utime + usage.ru_stime, megabytes, child.returncode, output.read())


def build(project: Path) -> None:
    subprocess.run(["forge", "build"], cwd=project, check=True, capture_output=True)


def median_of(runs: int, command: Sequence[str | Path], cwd: Path = ROOT) -> Measurement:
    return sorted((measure(command, cwd, NO_SOLC) for _ in range(runs)), key=lambda run: run.wall)[runs // 2]


def median_from(cache: Path, copy: Path, command: Sequence[str | Path]) -> Measurement:
    """Of five runs, each on a new `copy` of the cache. The last leaves its own there."""
    costs = []
    for _ in range(5):
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(cache, copy)
        costs.append(measure([*command, "--cache-dir", copy], env=NO_SOLC))
    return sorted(costs, key=lambda cost: cost.wall)[2]
