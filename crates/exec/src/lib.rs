//! Symbolic execution for any [`Machine`]: merging, summaries and replay.
//!
//! The engine owns all state. A machine holds no term between two steps, and reaches state only through [`Cx`].
//!
//! This crate is internal to Everypath and has no stable interface.

mod case;
mod cells;
mod concrete;
mod contracts;
mod cx;
mod edges;
mod engine;
mod enumerate;
mod explore;
mod files;
mod gap;
mod generator;
mod graph;
mod inputs;
mod invoke;
mod ledger;
mod lemmas;
mod limits;
mod loops;
mod machine;
mod merge;
mod opaque;
mod order;
mod path;
mod premises;
mod provenance;
mod record;
mod repetition;
mod rules;
mod scope;
mod script;
mod spell;
mod state;
mod summary;
mod summary_cache;
mod summary_store;
mod survey;
mod suspects;
mod tally;

pub use case::{Case, Dispatch};
pub use concrete::{OVERTIME, Refutation, Start};
pub use cx::Cx;
pub use edges::{Edge, Edges, Jumps, Novelty};
pub use engine::{Engine, Options, STACK_BYTES};
pub use everypath_solver::Backend;
pub use everypath_term::Metered;
pub use explore::{Activation, BOUNDS, Effort, Explorer, Halt, Iteration, States};
pub use files::{at_most, has_extension};
pub use gap::{Bound, Gap, Located, Run};
pub use generator::{Generator, Input, Tape};
pub use graph::{Cycle, layers};
pub use inputs::{Assignment, Inputs};
pub use ledger::Deferred;
pub use lemmas::{Lemma, instantiate};
pub use limits::{Limits, Progress};
pub use loops::Generaliser;
pub use machine::{At, Callee, Ending, FastForward, Flow, Machine, Pc, Place, Site, Step, Stop};
pub use merge::{differences, same_control};
pub use opaque::{Functions, Opacity, Statement};
pub use order::{Rank, rank_blocks};
pub use path::Path;
pub use premises::{Assumption, Dependencies, Dependency, Premises};
pub use record::Coverage;
pub use repetition::{Abstraction, Repeater};
pub use rules::{Field, Pinned, PlainVocabulary, Rule, Rules, Spelling, Vocabulary};
pub use script::{Group, Script};
pub use spell::{name_of_location, spell};
pub use state::{BANKS, Key, Location, State};
pub use summary_cache::{SummaryKey, SummaryUse};
pub use summary_store::{Storable, Store};
pub use survey::{Call, Scheduled};
pub use tally::{Endings, Tally};
