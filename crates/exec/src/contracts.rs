//! Contracts: summaries of arithmetic in which the solver has put what is computed in place of how.
//!
//! A contract is as exact as any summary. It is made before the body has run once, since no caller could use the result.

use crate::explore::{Explorer, Halt, States};
use crate::state::State;
use crate::summary::Summary;
use crate::{Machine, SummaryKey};
use everypath_term::Term;
use std::sync::Arc;

const MOST_WORK: u64 = 150_000;
/// Enough for a loop over the bits of a word.
const MOST_ITERATIONS: usize = 260;
/// A call with only constants so near the top of the stack is simply run.
const MOST_ARGUMENTS: usize = 4;

impl<M: Machine> Explorer<'_, M> {
    pub(crate) fn may_use_contract(&self, key: &SummaryKey<M>, state: &State<M>) -> bool {
        let is_allowed = self.engine.options.summaries && self.context.is_symbolic() && !self.context.is_metered;
        let mut arguments = state.frame.stack.iter().rev().take(MOST_ARGUMENTS);
        is_allowed
            && self.surveying.is_none()
            && arguments.any(|argument| !argument.is_constant())
            && self.engine.machine.may_have_contract(key)
    }

    /// The states after the body, or `None` if it has no contract for this caller.
    pub(crate) fn use_contract(&mut self, key: &SummaryKey<M>, state: &State<M>) -> Result<Option<States<M>>, Halt<M>> {
        for is_last in [false, true] {
            for contract in self.contracts_of(key) {
                if let Some(ended) = self.apply(key, &contract, state)? {
                    self.calls.cache.count_use(key);
                    return Ok(Some(ended));
                }
            }
            if is_last || !self.make_contract(key, state)? {
                break;
            }
        }
        Ok(None)
    }

    /// Returns whether the cache has gained one. Jobs that need it at the same time each make their own.
    pub(crate) fn make_contract(&mut self, key: &SummaryKey<M>, state: &State<M>) -> Result<bool, Halt<M>> {
        if !self.calls.cache.may_have_contract(key) {
            return Ok(false);
        }
        let merges = std::mem::replace(&mut self.merges, true);
        let summary = self.summarise(key, state, MOST_WORK, MOST_ITERATIONS);
        self.merges = merges;
        let contract = summary?.and_then(|summary| self.as_contract(summary)).map(Arc::new);
        // Another job may have more time.
        if contract.is_some() || !self.limits.time_left().is_zero() {
            self.calls.cache.deliver_contract(key, contract.clone());
        }
        if let (Some(contract), Some(store)) = (&contract, self.calls.store) {
            (store.save)(self.engine, key, contract);
        }
        Ok(contract.is_some())
    }

    fn as_contract(&mut self, summary: Summary<M>) -> Option<Summary<M>> {
        let roots = self.terms.import(&summary.wire).expect("an arena's own export is well formed");
        if roots[summary.residual] != Term::FALSE || !summary.is_pure() {
            return None;
        }
        let results = summary.cases.iter().flat_map(|case| case.values.iter().map(|&value| (value, case.condition)));
        let (results, timeout) = (Vec::from_iter(results), self.limits.time_left() / 2);
        let roots = self.solver.find_contract(&mut self.terms, &roots, &results, timeout)?;
        Some(summary.into_contract(self.terms.export(&roots)))
    }
}
