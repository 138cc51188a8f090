//! The WebAssembly machine: the 2.0 core without SIMD.
//!
//! `module` validates, `link` and `translate` turn instances into one flat `program`, and `instructions` gives that its
//! meaning. `script` runs it on constants. `runtime` stands in for parts of Rust's library.
//!
//! This crate is internal to Everypath and has no stable interface.

mod error;
mod harness;
pub mod host;
pub mod instruction;
pub mod instructions;
mod interface;
pub mod link;
pub mod machine;
mod module;
mod parameter;
pub mod program;
mod runtime;
mod script;
pub mod symbols;
mod translate;
mod value;

pub use error::Error;
pub use instruction::Trap;
pub use machine::Outcome;
pub use module::Module;
pub use program::Parameter;
pub use script::{InstanceId, Script};
pub use value::{Kind, Scalar, Signature, Value};
