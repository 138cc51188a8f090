//! The WebAssembly machine.
