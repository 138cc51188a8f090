//! Harnesses in Kani's style. As under Kani and `cargo test`, an overflow is a panic.
//!
//! A name gives the verdict: `ok` is proved, `bug` refuted, and `vacuous` and `unknown` are just that.
#![forbid(unsafe_code)]

pub mod numbers;
pub mod varint;

#[cfg(kani)]
mod attributes;
#[cfg(kani)]
mod contracts;
#[cfg(kani)]
mod library;
#[cfg(kani)]
mod targets;
#[cfg(kani)]
mod thread_locals;
#[cfg(kani)]
mod values;
