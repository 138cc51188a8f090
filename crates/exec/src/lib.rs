//! Symbolic execution for any [`Machine`]: merging, summaries, replay and verdicts.
//!
//! The engine owns all state. A machine holds no term between two steps, and reaches state only through [`Cx`].
//!
//! This crate is internal to Everypath and has no stable interface.

mod archive;
mod concrete;
mod cx;
mod dependencies;
mod enumerate;
mod explore;
mod extremes;
mod files;
mod generate;
mod graph;
mod induct;
mod inputs;
mod invoke;
mod judge;
mod ledger;
mod library;
mod machine;
mod merge;
mod order;
mod path;
mod rules;
mod scope;
mod spell;
mod state;
mod summary;
mod survey;
mod verdict;

pub use archive::{Archivable, Store};
pub use concrete::{Refutation, Run, Start};
pub use cx::Cx;
pub use dependencies::{Dependencies, Dependency, depend_on, recording};
pub use everypath_solver::Backend;
pub use everypath_term::Metered;
pub use extremes::Extreme;
pub use files::{at_most, has_extension};
pub use graph::{Cycle, layers};
pub use inputs::Assignment;
pub use judge::{Engine, NOT_SHOWN_REACHABLE, Options, STACK_BYTES};
pub use library::{Subject, SummaryUse};
pub use machine::{At, Callee, Ending, Flow, Machine, Pc, Place, Site, Step, Stop};
pub use order::{Rank, rank_blocks};
pub use rules::{Field, Pinned, PlainVocabulary, Rule, Rules, Spelling, Vocabulary};
pub use state::{BANKS, Key, Location};
pub use survey::{Call, Scheduled};
pub use verdict::{Effort, Gap, GapKind, Induction, Method, Report, Verdict};
