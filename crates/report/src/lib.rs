//! Findings, their wording, and every output format.
//!
//! This crate is internal to Everypath and has no stable interface.

mod finding;
mod stepping;
mod suite;

pub use finding::{Counterexample, Figure, Finding, Level, Lifetime, Narrator, SourceLine};
pub use stepping::{Moment, Panel, Playback, Position, View};
pub use suite::{CONFIGURATION, Suite};
