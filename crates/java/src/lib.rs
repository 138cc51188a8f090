//! Java programs as properties: sources, jars and projects, JUnit's tests, SV-COMP's tasks, and violation witnesses.
//!
//! This crate is internal to Everypath and has no stable interface.

mod counterexample;
mod declarations;
mod error;
mod files;
mod identity;
mod input;
mod junit;
mod parameters;
mod playback;
mod reuse;
mod search;
mod suite;
mod validation;
mod witness;

pub use error::Error;
pub use input::{Request, describe_jdk, is_java};
pub use junit::TestSuite;
pub use suite::{JavaSuite, Outputs};
pub use validation::{Answer, Validation};
