#!/bin/sh
# A Rust toolchain with the library for wasm32, for the tests of harnesses. It stays off PATH, where it would hide ours.
set -eu
command -v micromamba >/dev/null || { echo "These tests need micromamba, to install Rust for wasm32." >&2; exit 1; }
[ -d .tools/rust/lib/rustlib/wasm32-unknown-unknown ] || micromamba create --quiet --yes --prefix "$PWD/.tools/rust" \
  --channel conda-forge rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
