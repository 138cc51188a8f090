#!/bin/sh
# Lean, clang and AssemblyScript, for the tests of laws and WebAssembly.
set -eu
command -v micromamba >/dev/null || { echo "These tests need micromamba, to install Lean and clang." >&2; exit 1; }
[ -x .tools/lean/bin/lean ] || micromamba create --quiet --yes --prefix "$PWD/.tools/lean" --channel conda-forge lean4
ln -sf ../lean/bin/lean .tools/bin/lean
if ! { command -v clang && command -v wasm-ld; } >/dev/null; then
  micromamba create --quiet --yes --prefix "$PWD/.tools/clang" --channel conda-forge clang lld
  ln -sf ../clang/bin/clang ../clang/bin/wasm-ld .tools/bin/
fi
npm install --silent --no-audit --no-fund --prefix .tools/assemblyscript assemblyscript@0.28
ln -sf ../assemblyscript/node_modules/.bin/asc .tools/bin/asc
