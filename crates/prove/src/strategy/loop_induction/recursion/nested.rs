//! The contract of a recursion, inferred together with the invariants of what is around it and in it.

use super::super::Prover;
use super::super::clauses::{Claim, Predicate};
use super::candidates::Proposal;
use super::shape::{Contract, Postcondition, Slot};
use super::{Body, not_inductive};
use everypath_exec::{Halt, Location, Machine, State, SummaryKey};
use everypath_term::Substitution;

/// The precondition comes first, and then the postcondition of each outcome.
pub type Conditions = Vec<Vec<Claim>>;

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn all_candidates(&mut self, contract: &Contract<M>, body: &Body<M>, proposal: &Proposal) -> Conditions {
        let mut needs = Vec::from_iter(proposal.preconditions.iter().copied().map(Claim::plain));
        needs.extend(self.heap_preconditions(contract, body));
        let mut all = Vec::new();
        for (number, outcome) in contract.outcomes.iter().enumerate() {
            let mut claims = self.heap_postconditions(contract, body, number);
            // What a call leaves true of all cells, it may have to find true.
            let mut on_entry = Substitution::default();
            for output in outcome.outputs.iter().filter(|output| output.is_open) {
                if let Slot::At(location @ Location::Cell(_)) = output.slot {
                    on_entry.insert(output.value, self.explorer.read(&body.start, location));
                }
            }
            for claim in claims.iter().filter(|claim| claim.variable.is_some()) {
                needs.push(Claim { body: on_entry.apply(&mut self.explorer.terms, claim.body), ..*claim });
            }
            claims.splice(0..0, proposal.postconditions[0][number].iter().copied().map(Claim::plain));
            all.push(self.well_formed(&contract.horizon, &[contract.variables(), outcome.open()].concat(), claims));
        }
        all.insert(0, self.well_formed(&contract.horizon, &contract.variables(), needs));
        all
    }

    /// Runs the body with unknown conditions among `candidates`, which `contract` then has. Returns their predicates.
    pub(super) fn collect_clauses(
        &mut self,
        key: &SummaryKey<M>,
        entry: &State<M>,
        contract: &mut Contract<M>,
        candidates: Conditions,
    ) -> Result<Vec<Predicate>, Halt<M>> {
        self.share_claims(&contract.parameters, &candidates[0]);
        let predicates = Vec::from_iter(candidates.into_iter().map(|claims| self.declare(claims)));
        for (outcome, &predicate) in contract.outcomes.iter_mut().zip(&predicates[1..]) {
            outcome.postcondition = Postcondition::Unknown(predicate);
        }
        self.require(predicates[0], entry.path.conditions(), &mut contract.on_entry());
        let holds = self.apply(predicates[0], &mut Substitution::default(), &contract.variables());
        let mut start = self.start_of(entry, contract);
        start.path = start.path.assuming(&mut self.explorer.terms, holds).ok_or_else(not_inductive)?;
        let body = self.run_body(key, &mut contract.clone(), start)?.ok_or_else(not_inductive)?;
        for (state, call) in &body.calls {
            self.require(predicates[0], state.path.conditions(), &mut contract.at(&call.args));
        }
        for end in &body.ends {
            let (number, values) = self.results_of(contract, &body, end);
            let mut results: Substitution = contract.outcomes[number].open().into_iter().zip(values).collect();
            self.require(predicates[1 + number], end.path.conditions(), &mut results);
        }
        Ok(predicates)
    }

    /// Those of `candidates` that the body seems to meet. The precondition holds on entry.
    pub(super) fn infer_contract(
        &mut self,
        key: &SummaryKey<M>,
        entry: &State<M>,
        contract: &Contract<M>,
        mut candidates: Conditions,
    ) -> Result<Conditions, Halt<M>> {
        self.keep_implied(&entry.path.conditions(), &mut contract.on_entry(), &mut candidates[0]);
        self.solve_clauses(|prover| prover.collect_clauses(key, entry, &mut contract.clone(), candidates))
    }
}
