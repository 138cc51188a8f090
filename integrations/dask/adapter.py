"""Submits Everypath's jobs to a Dask cluster. `everypath verify --scheduler` runs it, and it is part of that executable.

It reads one request as JSON, and writes a line of JSON for each job that ends. Its functions reach the workers by
value, so those need only Dask and the `everypath` executable.
"""

import hashlib
import io
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, TypedDict

SECONDS_TO_CONNECT = 10
# Each holds the files of one run.
MOST_FOLDERS_PER_WORKER = 16


class Invocation(TypedDict):
    words: list[str]
    folder: str
    environment: dict[str, str]


class Request(TypedDict):
    scheduler: str
    files: list[str]
    command: Invocation
    orders: list[dict[str, Any]]
    remedy: str


def pack(files: list[str]) -> bytes:
    """Equal files give equal bytes, so that a worker unpacks them once."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted({os.path.normpath(file) for file in files}):
            archive.writestr(zipfile.ZipInfo(name.lstrip("/")), Path(name).read_bytes(), zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def unpack(bundle: bytes, digest: str) -> Path:
    from distributed import get_worker

    bundles = Path(get_worker().local_directory) / "everypath"
    folder = bundles / digest
    if not folder.exists():
        bundles.mkdir(exist_ok=True)
        unfinished = tempfile.mkdtemp(dir=bundles.parent)
        zipfile.ZipFile(io.BytesIO(bundle)).extractall(unfinished)
        try:
            os.rename(unfinished, folder)
        except OSError:
            # Another thread was quicker.
            shutil.rmtree(unfinished)
        for old in sorted(bundles.iterdir(), key=os.path.getmtime)[:-MOST_FOLDERS_PER_WORKER]:
            shutil.rmtree(old, ignore_errors=True)
    folder.touch()
    return folder


def work(bundle: bytes, digest: str, command: Invocation, order: dict[str, Any]) -> dict[str, Any]:
    beside_python = os.path.dirname(sys.executable)
    program = shutil.which("everypath", path=beside_python) or shutil.which("everypath")
    if program is None:
        return {"failure": "a worker has no `everypath` executable"}
    own = {name: value for name, value in os.environ.items() if not name.startswith("FOUNDRY_")}
    done = subprocess.run(
        [program, "work"],
        input=json.dumps([command, order]),
        cwd=unpack(bundle, digest),
        env=own | command["environment"],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode != 0:
        return {"failure": done.stderr.strip().removeprefix("error: ") or f"a job ended with status {done.returncode}"}
    return {"reply": json.loads(done.stdout)}


def main() -> None:
    request: Request = json.load(sys.stdin)
    try:
        from distributed import Client, as_completed
    except ImportError:
        sys.exit(f"{sys.executable} has no Dask. {request['remedy']}")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(request["scheduler"], timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError, TypeError) as cause:
        sys.exit(str(cause))

    with client:
        if request["orders"] and not client.nthreads():
            print("The cluster has no worker yet. Waiting for one.", file=sys.stderr)
        packed = pack(request["files"])
        digest = hashlib.sha256(packed).hexdigest()
        # A task, and not scattered data, so that it is not lost with a worker.
        bundle = client.submit(bytes, packed, key=f"everypath-files-{digest}")
        futures = [
            client.submit(work, bundle, digest, request["command"], order, pure=False) for order in request["orders"]
        ]
        positions = {future.key: position for position, future in enumerate(futures)}
        for future in as_completed(futures):
            try:
                news = future.result()
            except Exception as cause:  # noqa: BLE001
                # Whatever befell the job, the caller verifies that property itself.
                news = {"failure": f"Dask reports {type(cause).__name__}"}
            print(json.dumps({"position": positions[future.key], **news}), flush=True)


if __name__ == "__main__":
    main()
