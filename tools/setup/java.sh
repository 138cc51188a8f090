#!/bin/sh
# The tool module is tested with BenchExec's own check.
set -e
.tools/venv/bin/pip install --quiet benchexec==3.35
