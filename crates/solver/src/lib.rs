//! Decides conjunctions of terms. Each step passes on only what it cannot settle:
//!
//! 1. `slice` splits a query into independent parts, whose answers are cached;
//! 2. `propagate` looks for a contradiction by simplifying;
//! 3. `guess` tries earlier models and likely values;
//! 4. `contracts` puts their meaning in place of known computations, and `cases` splits on a shift or a lowest bit;
//! 5. `linear` leaves out what products and quotients mean, for a first attempt;
//! 6. `flatten` replaces reads and functions by variables with axioms;
//! 7. `diagram` decides work on the bits of a few words, and `bisection` that on one word, on few values,
//!    or on few floats, which `thresholds` cuts out of a larger query;
//! 8. `encode` writes SMT-LIB, over integers, linearised or not, or bit-vectors, and `race` runs it on `process`es.
//!
//! A model is returned only after the query evaluated to true on it. Any failure is `Unknown`.
//!
//! This crate is internal to Everypath and has no stable interface.

mod bisection;
mod cases;
mod contracts;
mod diagram;
mod dialect;
mod encode;
mod flatten;
mod guess;
mod halves;
mod intervals;
mod linear;
mod local_search;
mod overflows;
mod pacer;
mod process;
mod propagate;
mod query;
mod race;
mod slice;
mod thresholds;
mod transcript;
mod unsat_cache;

pub use bisection::decide as decide_by_bisection;
pub use contracts::named_functions;
pub use diagram::decide as decide_by_diagrams;
pub use dialect::Brand;
pub use encode::{Encoding, Tactic};
pub use pacer::Pacer;
pub use process::{Backend, NotFound, find_program};
pub use propagate::Consequences;
pub use query::{Answer, Doubt, Solver, SolverStats};
pub use race::Outcome;
pub use unsat_cache::UnsatCache;
