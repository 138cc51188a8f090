//! Violation witnesses: read, placed in the bytecode, woven into source, and written.

mod claim;
mod evaluate;
mod expression;
mod guide;
mod literal;
mod parse;
pub mod place;
pub mod read;
mod spot;
pub mod weave;
mod write;

pub use guide::visits;
pub use write::write;
