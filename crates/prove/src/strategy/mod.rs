//! The ways to a verdict, and what they tell each other.

mod call_induction;
pub mod cases;
mod exploration;
mod lean;
pub mod loop_induction;
pub mod search;
mod sequences;
mod transition_system;
pub mod unrolling;
mod verification_conditions;

pub use call_induction::{FEW_CALLS, FailedStep, Field, Inductive, Names, Surveyed, by_call_induction};
pub use lean::by_lean;
pub use search::{Activity, Corpus, Search};
pub use transition_system::TransitionSystem;
pub use verification_conditions::{by_evaluation, by_solver};

use crate::Standing;
use everypath_exec::{BOUNDS, Machine, Progress, Site, SummaryKey};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::Duration;

/// Most claims are settled within this by the first strategy, which has that time to itself.
const HEAD_START: Duration = Duration::from_millis(25);

/// A strategy that has proved one bound mostly proves the higher ones within this.
const QUICK_DEEPENING: Duration = Duration::from_millis(500);

/// The heads of the loops, and the recursions, that met their bound.
struct Cut<M: Machine> {
    loops: Vec<Site<M>>,
    recursions: Vec<SummaryKey<M>>,
}

/// What the strategies for one obligation have learnt. Only `is_reachable` enters a verdict.
pub struct Board<M: Machine> {
    /// Of the first strategy.
    progress: Rc<Progress>,
    /// The round that the first strategy is in.
    round: Cell<usize>,
    /// For each round, what it cut off, if induction could do without all that stood in the way.
    cut: [OnceCell<Cut<M>>; BOUNDS.len()],
    /// Whether the first strategy has a proof within a bound, and is only raising that.
    is_deepening: Cell<bool>,
    /// Whether some input is known to get to the end.
    pub is_reachable: Cell<bool>,
}

impl<M: Machine> Board<M> {
    pub fn need_for_search(&self, standing: &Standing<'_, M>) -> f32 {
        if standing.is_idle || standing.spent > HEAD_START * 8 { self.need_for_rivals(standing) } else { 0.0 }
    }

    /// Multiplies the share of a strategy that would only help if the first one were stuck.
    fn need_for_rivals(&self, standing: &Standing<'_, M>) -> f32 {
        match (self.is_deepening.get() && !standing.is_idle, standing.spent < QUICK_DEEPENING) {
            (false, _) => 1.0,
            (true, true) => 0.0,
            (true, false) => 0.25,
        }
    }
}

impl<M: Machine> Default for Board<M> {
    fn default() -> Self {
        let (progress, round, cut, is_deepening, is_reachable) = Default::default();
        Board { progress, round, cut, is_deepening, is_reachable }
    }
}
