//! IAM programs, to simulate, step through and verify.
//!
//! This crate is internal to Everypath and has no stable interface.

mod narrate;
mod simulation;
mod suite;

pub use simulation::{Ending, Simulation};
pub use suite::IamSuite;
