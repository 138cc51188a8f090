"""Runs a command and records what it cost."""

import json
import os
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
        return list(json.loads(self.output)["results"])


def measure(
    command: Sequence[str | Path], cwd: Path = ROOT, env: Mapping[str, str] | None = None, seconds: float = 3600
) -> Measurement:
    """After `seconds`, the command is killed with all that it started."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **(env or {})}, stdout=output, start_new_session=True
        )
        alarm = threading.Timer(seconds, os.killpg, [child.pid, signal.SIGKILL])
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        alarm.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        megabytes = usage.ru_maxrss * bytes_per_unit / 1e6
        return Measurement(wall, usage.ru_utime + usage.ru_stime, megabytes, child.returncode, output.read())


def build(project: Path) -> None:
    subprocess.run(["forge", "build"], cwd=project, check=True, capture_output=True)


def median_of(runs: int, command: Sequence[str | Path], cwd: Path = ROOT) -> Measurement:
    return sorted((measure(command, cwd) for _ in range(runs)), key=lambda run: run.wall)[runs // 2]
