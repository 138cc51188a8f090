//! From explorations to verdicts: the strategies, and the scheduler that runs them.
//!
//! Only this crate can make a [`Proof`]. Other code can weaken a [`Report`], but never strengthen one.
//!
//! ```compile_fail,E0451
//! use everypath_prove::Proof;
//! let _: Proof<()> = Proof { premises: Default::default(), methods: Vec::new(), bounds: Vec::new(), depth: 0 };
//! ```
//!
//! This crate is internal to Everypath and has no stable interface.

mod cores;
mod coroutine;
mod extremes;
mod lemma;
mod obligation;
mod polynomial;
mod proof;
mod report;
mod scheduler;
mod strategy;
#[cfg(test)]
mod tests;

pub use cores::Core;
pub use extremes::Extreme;
pub use lemma::ProvedLemma;
pub use obligation::Obligation;
pub use polynomial::Polynomial;
pub use proof::{Induction, Method, Proof};
pub use report::{Domain, Report, Searched, Verdict};
pub use scheduler::{Budget, Standing, Strategy, decide};
pub use strategy::{
    Activity, Corpus, FEW_CALLS, FailedStep, Field, Inductive, Names, Search, Surveyed, TransitionSystem,
};
pub use strategy::{by_call_induction, by_evaluation, by_lean, by_solver};
