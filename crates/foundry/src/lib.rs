//! Foundry projects: builds one, finds its properties, and runs them on the EVM as forge would.
//!
//! This crate is internal to Everypath and has no stable interface.

mod cheatcodes;
mod coverage;
mod emit;
mod equiv;
mod error;
mod explain;
mod forks;
mod fuzzers;
mod harness;
mod invariants;
mod lemmas;
mod lengths;
mod library;
mod naming;
mod outside;
mod playback;
mod preimages;
mod project;
mod properties;
mod reuse;
mod sampling;
mod settings;
pub mod standards;
mod suite;

pub use cheatcodes::{Cheatcode, cheatcodes};
pub use equiv::Equivalence;
pub use error::Error;
pub use forks::Options as ForkOptions;
pub use fuzzers::Options as FuzzerOptions;
pub use library::add_library;
pub use suite::{FoundrySuite, Request};
