//! The ways to a verdict, and what they tell each other.

mod call_induction;
pub mod cases;
mod exploration;
mod footprint;
mod lean;
pub mod loop_induction;
pub mod random_tests;
mod sequences;
mod transition_system;
pub mod unrolling;
mod verification_conditions;

pub use lean::by_lean;
pub use transition_system::TransitionSystem;
pub use verification_conditions::{by_evaluation, by_solver};

use everypath_exec::{BOUNDS, Machine, Progress, Site};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::Duration;

/// Most claims are settled within this by the first strategy, which has that time to itself.
const HEAD_START: Duration = Duration::from_millis(25);

/// What the strategies for one obligation have learnt. Only `is_reachable` enters a verdict.
pub struct Board<M: Machine> {
    /// Of the first strategy.
    progress: Rc<Progress>,
    /// The round that the first strategy is in.
    round: Cell<usize>,
    /// For each round, the loops that it cut off, if they were all that stood in the way.
    cut_loops: [OnceCell<Vec<Site<M>>>; BOUNDS.len()],
    /// Whether some input is known to get to the end.
    is_reachable: Cell<bool>,
}

impl<M: Machine> Default for Board<M> {
    fn default() -> Self {
        let (progress, round, cut_loops, is_reachable) = Default::default();
        Board { progress, round, cut_loops, is_reachable }
    }
}
