//! IAM: a small assembly machine with a clock, to simulate, step through and verify.
//!
//! This crate is internal to Everypath and has no stable interface.

mod assemble;
mod declare;
mod instructions;
mod laws;
mod machine;
mod program;
mod simulation;
mod state;
mod suite;

pub use program::Program;
pub use simulation::{Ending, Simulation};
pub use state::Snapshot;
pub use suite::IamSuite;
