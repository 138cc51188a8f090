//! IAM: a small assembly machine with a clock.
//!
//! This crate is internal to Everypath and has no stable interface.

mod assemble;
mod declare;
mod instructions;
pub mod laws;
pub mod machine;
pub mod program;
pub mod state;
pub mod step;

pub use program::Program;
pub use state::Snapshot;
