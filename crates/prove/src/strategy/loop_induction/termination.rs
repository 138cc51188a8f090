//! Shows that a loop ends, by a measure that falls in each iteration.

use super::houdini::Guards;
use super::objects::is_reference;
use super::shape::Shape;
use super::{DryRun, Prover, Step, candidates};
use everypath_exec::{Activation, Deferred, Machine, State};
use everypath_term::{Term, Terms, U256};

/// The measures that only the type of `value` bounds.
pub fn bounded_by_type(terms: &mut Terms, value: Term) -> [Term; 3] {
    let signed = terms.offset(value, U256::ONE << (value.width() - 1));
    [signed, terms.complement(signed), terms.complement(value)]
}

impl<M: Machine> Prover<'_, '_, M> {
    /// The first of `measures` that falls in all `steps`, where `premises` hold at the head.
    pub(super) fn measure(
        &mut self,
        shape: &Shape<M::Cell>,
        premises: &[Term],
        steps: &[Step],
        measures: &[Term],
    ) -> Option<Term> {
        measures.iter().copied().find(|&measure| {
            steps.iter().all(|step| {
                let after = shape.after(&mut self.explorer.terms, step).apply(&mut self.explorer.terms, measure);
                let goal = self.explorer.terms.ult(after, measure);
                self.follows(&[premises, &step.conditions].concat(), goal)
            })
        })
    }

    /// The loop's references. No walk to ever older objects is endless, however many are made on the way.
    pub(super) fn references(shape: &Shape<M::Cell>) -> Vec<Term> {
        shape.values().into_iter().filter(|&value| is_reference::<M>(value)).collect()
    }

    /// Whether it also ends if no run is discarded for what it exhausts. `shape` has no closed forms, and
    /// `reachable` holds at each arrival at the head.
    pub(super) fn ends_with_endless_resources(
        &mut self,
        run: &Activation<'_, M>,
        entry: &State<M>,
        shape: &Shape<M::Cell>,
        ranks: [u32; 2],
        reachable: &[Term],
    ) -> bool {
        let start = self.generalise(entry, shape);
        self.explorer.context.has_endless_resources = true;
        let (outcome, Deferred { others, .. }) = self.dry(|prover| prover.iterate(run, (entry, start), shape, ranks));
        self.explorer.context.has_endless_resources = false;
        let Ok(outcome) = outcome else { return false };
        // A path that was given up may go round again.
        if !others.iter().all(|path| self.follows(&[reachable, &path.conditions()].concat(), Term::FALSE)) {
            return false;
        }
        let steps = outcome.iteration.again.iter().map(|state| self.step_of(&entry.path, shape, state)).collect();
        let dry_run = DryRun { steps, other_conditions: Vec::new() };
        let mut proposal = candidates::propose(&mut self.explorer.terms, entry.path.facts(), shape, &dry_run, true);
        // A counter that chases a growing length is bounded by its type, but only as the length is.
        for value in shape.values().into_iter().chain([shape.iterations]).filter(|value| value.is_bit_vector()) {
            let by_type = bounded_by_type(&mut self.explorer.terms, value);
            proposal.measures.retain(|measure| !by_type.contains(measure));
        }
        let (steps, mut premises) = (dry_run.steps, entry.path.conditions());
        self.measure(shape, &premises, &steps, &proposal.measures).is_some() || {
            let tiers = [proposal.on_values, Vec::new(), Vec::new(), Vec::new()];
            premises.extend(self.houdini(&entry.path, shape, &steps, tiers, &Guards::default()));
            self.measure(shape, &premises, &steps, &proposal.measures).is_some()
        }
    }
}
