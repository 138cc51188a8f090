//! WebAssembly modules as properties: the harnesses of Cargo packages, a module's laws and assertions, the equivalence
//! of two modules, and laws that call them.
//!
//! This crate is internal to Everypath and has no stable interface.

mod comparison;
mod digests;
mod dwarf;
mod equiv;
mod exports;
mod linked;
mod models;
mod narrate;
mod playback;
mod portable;
pub mod rust;
mod sources;
mod subject;
mod suite;

pub use equiv::EquivSuite;
pub use linked::verify_linked;
pub use suite::ModuleSuite;
