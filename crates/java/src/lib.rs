//! Java programs as properties: sources and jars, SV-COMP's tasks, and violation witnesses.
//!
//! This crate is internal to Everypath and has no stable interface.

mod counterexample;
mod error;
mod files;
mod input;
mod suite;
mod validation;
mod witness;

pub use error::Error;
pub use input::{Request, describe_jdk, is_java};
pub use suite::{JavaSuite, Outputs};
pub use validation::{Answer, Validation};
