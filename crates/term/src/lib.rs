//! Terms: interned in an arena, and simplified as they are built.
//!
//! A constructor returns a term that equals the requested one for every assignment of its variables. The one
//! exception is the reasoning about hashes in `build::hashes`, whose assumptions reach the report.
//!
//! This crate is internal to Everypath and has no stable interface.

mod arena;
mod build;
mod facts;
mod float;
mod float_range;
mod fold;
mod image;
mod listed;
mod meter;
mod model;
mod pattern;
mod range;
mod temporary;
mod term;
mod totals;
mod unbounded;
mod walk;
mod wire;

pub use arena::{ResourceExhausted, Terms};
pub use build::functions::Function;
pub use build::hashes::{Anchor, Dictionary, ENDING_BITS, HASH_MARGIN_BITS, LEAST_HASH, Preimage, Preimages};
pub use build::linear::Linear;
pub use facts::{Facts, RangeCache};
pub use float::{FloatOp, canonical_nan, float_bits, float_value, special_floats};
pub use fold::{is_negative, mask, square_root};
pub use image::Image;
pub use listed::{Listed, Series};
pub use meter::{Metered, swap_memory_count};
pub use model::{Evaluator, Model, Point, Table, interesting_value};
pub use pattern::{Fit, Pattern};
pub use range::Range;
pub use ruint::aliases::U256;
pub use term::{Item, MAX_WIDTH, Op, Role, Sort, Term, Var};
pub use totals::{Summand, Total, Wide};
pub use unbounded::{IntOp, ListOp, Value};
pub use walk::Substitution;
pub use wire::{Wire, WireError};
