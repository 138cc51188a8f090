#!/bin/sh
# Chromium, for the test of the HTML report.
set -eu
if ! command -v chromium >/dev/null; then
  command -v apt-get >/dev/null || { echo "The test of the HTML report needs chromium on PATH." >&2; exit 1; }
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update --quiet --quiet
  DEBIAN_FRONTEND=noninteractive $as_root apt-get install --quiet --quiet --yes --no-install-recommends chromium fonts-dejavu-core
fi
