//! What a result rests on, noted as a run touches it.
//!
//! The record belongs to the thread and not to an explorer, so that no replay, test or second round can escape it.
//! Work that is shared between jobs, a set-up or a summary, keeps a record of its own.

use everypath_term::U256;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Dependency {
    /// The id of some code, and which part of it. Both mean what the machine says.
    Code(U256, u64),
    Named(String),
}

pub type Dependencies = FxHashSet<Dependency>;

thread_local! {
    static RECORD: RefCell<Dependencies> = RefCell::default();
}

pub fn depend_on(dependency: Dependency) {
    RECORD.with_borrow_mut(|record| record.insert(dependency));
}

pub(crate) fn depend_on_all(dependencies: &Dependencies) {
    RECORD.with_borrow_mut(|record| record.extend(dependencies.iter().cloned()));
}

/// Returns what `work` depended on, and keeps that out of any enclosing record.
pub fn recording<T>(work: impl FnOnce() -> T) -> (T, Dependencies) {
    let outer = RECORD.take();
    let result = work();
    (result, RECORD.replace(outer))
}
