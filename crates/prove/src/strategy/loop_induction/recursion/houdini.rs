//! Keeps the largest contract among the candidates that the body meets if its inner calls do.

use super::super::Prover;
use super::super::clauses::Claim;
use super::Body;
use super::candidates::Proposal;
use super::shape::{Contract, SELECTOR_WIDTH};
use everypath_exec::{Machine, State};
use everypath_term::{Substitution, Term};

/// The precondition comes first, and then the postcondition of each outcome.
type Conditions = Vec<Vec<Term>>;

fn joined(kept: &Conditions, survivors: &Conditions) -> Conditions {
    kept.iter().zip(survivors).map(|(kept, survivors)| [&kept[..], survivors].concat()).collect()
}

impl<M: Machine> Prover<'_, '_, M> {
    /// What may be assumed in `state`, which has passed only calls among the first `count`.
    fn premises(
        &mut self,
        contract: &Contract<M>,
        body: &Body<M>,
        conditions: &Conditions,
        count: usize,
        state: &State<M>,
    ) -> Vec<Term> {
        let (terms, mut premises) = (&mut self.explorer.terms, [&state.path.conditions()[..], &conditions[0]].concat());
        for (caller, call) in &body.calls[..count] {
            let is_reached = terms.all(caller.path.since(body.start.path.len()));
            for (number, conjuncts) in conditions[1..].iter().enumerate() {
                let is_chosen = terms.eq(call.selector, Term::small(SELECTOR_WIDTH, number as u64));
                let applies = terms.and(is_reached, is_chosen);
                let applies = state.path.facts().truth(terms, applies).map_or(applies, Term::bool);
                let whole = terms.all(conjuncts.iter().copied());
                let holds = contract.instance(call, number).apply(terms, whole);
                premises.push(terms.implies(applies, holds));
            }
        }
        premises
    }

    /// Returns whether any of `survivors` was dropped.
    fn weaken(
        &mut self,
        contract: &Contract<M>,
        body: &Body<M>,
        kept: &Conditions,
        survivors: &mut Conditions,
    ) -> bool {
        let count = |survivors: &Conditions| survivors.iter().map(Vec::len).sum::<usize>();
        let before = count(survivors);
        for end in &body.ends {
            let (number, values) = self.results_of(contract, body, end);
            let mut results: Substitution = contract.outcomes[number].open().into_iter().zip(values).collect();
            while !survivors[1 + number].is_empty() && {
                let premises = self.premises(contract, body, &joined(kept, survivors), body.calls.len(), end);
                self.drop_some(&premises, &mut results, &mut survivors[1 + number])
            } {}
        }
        for (position, (state, call)) in body.calls.iter().enumerate() {
            while !survivors[0].is_empty() && {
                let premises = self.premises(contract, body, &joined(kept, survivors), position, state);
                self.drop_some(&premises, &mut contract.at(&call.args), &mut survivors[0])
            } {}
        }
        count(survivors) < before
    }

    /// Moves them from `open` to `kept`.
    fn keep_survivors(&mut self, contract: &Contract<M>, body: &Body<M>, kept: &mut Conditions, open: &mut Conditions) {
        let mut survivors = open.clone();
        while self.weaken(contract, body, kept, &mut survivors) {}
        open.iter_mut().zip(&survivors).for_each(|(open, survivors)| open.retain(|it| !survivors.contains(it)));
        *kept = joined(kept, &survivors);
    }

    /// The precondition, and each outcome's postcondition. The hard candidates are tried one by one.
    pub(super) fn sift(
        &mut self,
        entry: &State<M>,
        contract: &Contract<M>,
        body: &Body<M>,
        proposal: &Proposal,
    ) -> Vec<Vec<Claim>> {
        let none: Conditions = vec![Vec::new(); 1 + contract.outcomes.len()];
        let (mut kept, mut open) = (none.clone(), none);
        open[0] = self.usable(contract, &[], &proposal.preconditions, &[]);
        while self.drop_some(&entry.path.conditions(), &mut contract.on_entry(), &mut open[0]) {}
        self.keep_survivors(contract, body, &mut kept, &mut open);
        let [easy, hard] = &proposal.postconditions;
        for (number, candidates) in easy.iter().enumerate() {
            open[1 + number] = self.usable(contract, &contract.outcomes[number].open(), candidates, &[]);
        }
        self.keep_survivors(contract, body, &mut kept, &mut open);
        for (number, candidates) in hard.iter().enumerate() {
            for candidate in self.usable(contract, &contract.outcomes[number].open(), candidates, &kept[1 + number]) {
                let mut alone = vec![Vec::new(); kept.len()];
                alone[1 + number].push(candidate);
                self.keep_survivors(contract, body, &mut kept, &mut alone);
            }
        }
        kept.into_iter().map(|conjuncts| conjuncts.into_iter().map(Claim::plain).collect()).collect()
    }

    /// Those of `candidates` that are new, and mean the same at every depth.
    fn usable(&mut self, contract: &Contract<M>, outputs: &[Term], candidates: &[Term], known: &[Term]) -> Vec<Term> {
        let (changing, mut usable) = ([&contract.variables()[..], outputs].concat(), Vec::new());
        for &candidate in candidates {
            let is_new = candidate != Term::TRUE && !known.contains(&candidate) && !usable.contains(&candidate);
            usable.extend(
                (is_new && contract.horizon.is_fixed(&self.explorer.terms, candidate, &changing)).then_some(candidate),
            );
        }
        usable
    }
}
