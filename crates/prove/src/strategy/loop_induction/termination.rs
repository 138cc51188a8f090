//! Shows that a loop ends, by a measure that falls in each iteration.

use super::houdini::Guards;
use super::shape::Shape;
use super::{Prover, Step};
use everypath_exec::{Activation, Gap, Halt, Machine, State};
use everypath_term::Term;

/// What holds at the head of a loop, and the ways round it.
pub type Ways = (Vec<Term>, Vec<Step>);

impl<M: Machine> Prover<'_, '_, M> {
    /// The first of `measures` that falls in the steps of the proof, and in the `endless` ones if there are any.
    pub(super) fn measure(
        &mut self,
        shape: &Shape<M::Cell>,
        ways: &Ways,
        endless: Option<&Ways>,
        measures: &[Term],
    ) -> Option<Term> {
        // No walk to ever older objects is endless, however many are made on the way.
        let is_reference = |measure: Term| {
            M::OBJECTS.as_ref().is_some_and(|it| it.width == measure.width()) && shape.values().contains(&measure)
        };
        measures.iter().copied().find(|&measure| {
            self.falls(shape, ways, measure)
                && endless.is_none_or(|ways| is_reference(measure) || self.falls(shape, ways, measure))
        })
    }

    fn falls(&mut self, shape: &Shape<M::Cell>, (premises, steps): &Ways, measure: Term) -> bool {
        steps.iter().all(|step| {
            let after = shape.after(&mut self.explorer.terms, step).apply(&mut self.explorer.terms, measure);
            let goal = self.explorer.terms.ult(after, measure);
            self.follows(&[&premises[..], &step.conditions].concat(), goal)
        })
    }

    /// The loop as it is if no run is discarded for what it exhausts, with those of `claims` that it still keeps.
    pub(super) fn with_endless_resources(
        &mut self,
        run: &Activation<'_, M>,
        entry: &State<M>,
        shape: &Shape<M::Cell>,
        ranks: [u32; 2],
        claims: Vec<Term>,
    ) -> Result<Ways, Halt<M>> {
        let start = self.generalise(entry, shape);
        self.explorer.context.has_endless_resources = true;
        let (outcome, _) = self.dry(|prover| prover.iterate(run, (entry, start), shape, ranks));
        self.explorer.context.has_endless_resources = false;
        let again = outcome?.iteration.again;
        let steps = Vec::from_iter(again.iter().map(|state| self.step_of(&entry.path, shape, state)));
        let tiers = [claims, Vec::new(), Vec::new(), Vec::new()];
        let kept = self.houdini(&entry.path, shape, &steps, tiers, &Guards::default());
        let kept = self.explorer.terms.all(kept);
        let start = entry.path.assuming(&mut self.explorer.terms, kept);
        let start = start.filter(|start| self.keeps(start, shape, &steps, Term::TRUE));
        start.map(|start| (start.conditions(), steps)).ok_or(Halt::Exhausted(Gap::NoMeasure))
    }
}
