//! A claim that holds after any sequence of calls.

use super::call_induction::{Induction, Inductive, Main, Names, Surveyed};
use super::{HEAD_START, Search, search, sequences};
use crate::{Budget, Report, Standing, Strategy, decide};
use everypath_exec::{Engine, Group, Machine, Script, Start};
use std::cell::Cell;

/// While both run, the exploration of sequences gets this share beside induction.
const SHARE_OF_SEQUENCES: f32 = 0.25;
/// Most inductions end early, with a proof or without.
const EARLY_SHARE_OF_INDUCTION: f32 = 4.0;

/// Each routine takes inputs of its own, so a call's inputs have the same names in sequences of every length.
pub struct TransitionSystem<'e, M: Machine> {
    pub engine: &'e Engine<M>,
    pub start: &'e Start<M>,
    /// Runs once, after the set-up.
    pub begin: M::Routine,
    /// Makes any one call. It discards the paths on which the call does not take place.
    pub transition: M::Routine,
    /// Takes its place at the end of a sequence, and discards too the calls after which the claim is not checked.
    /// Induction shows the claim after those as well.
    pub last_transition: M::Routine,
    /// What may happen between the last call and the check. Induction relies on one of its paths doing nothing.
    pub before_check: M::Routine,
    /// Fails if the claim does not hold. What it writes is not kept.
    pub invariant: M::Routine,
    /// Other invariants, which may be what makes this one inductive.
    pub peers: Vec<M::Routine>,
    /// The longest sequence to explore on every path.
    pub most_calls: usize,
    pub search: Search<'e>,
}

impl<M: Machine> TransitionSystem<'_, M> {
    /// So many calls, and then the check.
    pub fn sequence(&self, calls: usize) -> Script<M> {
        let ending = (calls > 0).then_some([&self.last_transition, &self.before_check]).into_iter().flatten();
        let calls = std::iter::repeat_n(&self.transition, calls.saturating_sub(1)).chain(ending);
        let routines = [&self.begin].into_iter().chain(calls).chain([&self.invariant]);
        Script::Steps((0..).map(Group::of_step).zip(routines.cloned()).collect())
    }

    pub fn decide(&self, names: &dyn Names<M>, surveyed: &Surveyed<M>, budget: &Budget) -> Report<M>
    where
        M: Inductive,
    {
        let search = search::Goal::of_sequences(self);
        let exhaustive =
            Strategy::new(|budget| sequences::search(self, &budget)).with_share(|standing: &Standing<'_, M>| {
                if standing.is_idle || standing.spent > HEAD_START { SHARE_OF_SEQUENCES } else { 0.0 }
            });
        let induction = Strategy::new(|budget| {
            let (begin, body) = (self.begin.clone(), vec![self.transition.clone(), self.before_check.clone()]);
            let claims = [&self.invariant].into_iter().chain(&self.peers).cloned().collect();
            let main = Main::Invariant { begin, body, one_call: self.sequence(1) };
            Induction {
                engine: self.engine,
                start: self.start,
                main,
                claims,
                names,
                surveyed: Some(surveyed),
                search: search.as_ref(),
                unsat_cache: Default::default(),
            }
            .prove(&budget)
        });
        let induction = induction.with_share(|standing: &Standing<'_, M>| {
            if standing.spent > HEAD_START && standing.spent < budget.timeout / 3 {
                EARLY_SHARE_OF_INDUCTION
            } else {
                1.0
            }
        });
        let Some(search) = &search else { return decide(budget, [exhaustive, induction]) };
        // Only a search finds what takes many calls, and it is soon done with what another has found.
        let share = |standing: &Standing<'_, M>| 2.0 * f32::from(standing.is_idle || standing.spent > HEAD_START);
        search.decide(budget, vec![exhaustive, induction], &Cell::default(), share)
    }
}
