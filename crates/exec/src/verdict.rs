//! What the engine says about a property.

use crate::{Machine, Refutation, Site};
use everypath_solver::SolverStats;
use everypath_term::U256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// Something that the machine does not model.
    Unsupported,
    /// A solver's unknown, or a limit on time or size.
    Undecided,
    /// Inputs beyond a bound that can be named.
    Bound,
}

/// Paths that were not accounted for.
pub struct Gap<M: Machine> {
    pub kind: GapKind,
    pub text: String,
    /// Innermost first.
    pub sites: Vec<Site<M>>,
}

impl<M: Machine> Gap<M> {
    pub(crate) fn is_like(&self, other: &Gap<M>) -> bool {
        let same_site = |(a, b): (&Site<M>, &Site<M>)| a.pc == b.pc && a.routine == b.routine;
        self.text == other.text && self.sites.iter().zip(&other.sites).take(1).all(same_site)
    }
}

pub enum Verdict<M: Machine> {
    Proved,
    Bounded(Vec<Gap<M>>),
    /// With the number of generated inputs that passed.
    Tested(usize, Gap<M>),
    Unknown(Gap<M>),
    Vacuous,
    Refuted(Box<Refutation<M>>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub steps: u64,
    pub splits: u64,
    pub merges: u64,
    pub solver: SolverStats,
}

/// A loop that was proved for any number of laps.
pub struct Induction<M: Machine> {
    pub sites: Vec<Site<M>>,
    /// Claims in which `k` counts the laps since the entry.
    pub invariant: Vec<String>,
    /// What falls with each lap, if the loop is claimed to end.
    pub measure: Option<String>,
}

/// What the last exploration needed.
pub struct Method<M: Machine> {
    pub inductions: Vec<Induction<M>>,
    /// The most laps of a loop that were unrolled on unknown conditions.
    pub most_laps: usize,
    /// The most values that a term was split into.
    pub most_values: usize,
}

impl<M: Machine> Default for Method<M> {
    fn default() -> Self {
        Method { inductions: Vec::new(), most_laps: 0, most_values: 0 }
    }
}

pub struct Report<M: Machine> {
    pub verdict: Verdict<M>,
    pub method: Method<M>,
    pub assumptions: Vec<String>,
    /// The constants that no symbolic hash was assumed to equal.
    pub assumed_not_hashes: Vec<U256>,
    /// How many paths were seen to turn their inputs away. There may be more.
    pub rejected_paths: usize,
    pub effort: Effort,
}
