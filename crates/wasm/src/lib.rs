//! The WebAssembly machine: the 2.0 core without SIMD.
//!
//! `module` validates, `link` and `translate` turn instances into one flat `program`, and `machine` runs that on the
//! engine. `suite`, `equiv`, `linked` and `script` are the four things that are asked of it.
//!
//! This crate is internal to Everypath and has no stable interface.

mod equiv;
mod error;
mod host;
mod instruction;
mod instructions;
mod link;
mod linked;
mod machine;
mod module;
mod narrate;
mod program;
mod script;
mod suite;
mod translate;
mod value;

pub use equiv::EquivSuite;
pub use error::Error;
pub use instruction::Trap;
pub use linked::{Parameter, verify_linked};
pub use module::Module;
pub use script::{InstanceId, Outcome, Script};
pub use suite::ModuleSuite;
pub use value::{Kind, Signature, Value};
