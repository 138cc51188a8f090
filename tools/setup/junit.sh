#!/bin/sh
# JUnit 4 and 5, Maven with its offline repository, and Gradle. Gradle stays off PATH.
set -eu
packages="junit4 junit5 libmaven-compiler-plugin-java libmaven-resources-plugin-java maven"
command -v apt-get >/dev/null || { echo "The tests of JUnit need Debian's packages: $packages." >&2; exit 1; }
if ! dpkg --status $packages >/dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update --quiet --quiet
  DEBIAN_FRONTEND=noninteractive $as_root apt-get install --quiet --quiet --yes --no-install-recommends $packages
fi
[ -x .tools/gradle/bin/gradle ] || micromamba create --quiet --yes --no-deps --prefix "$PWD/.tools/gradle" --channel conda-forge gradle=9
