//! The invariant of a loop, inferred together with those of the loops and recursions in it.

use super::clauses::{Claim, Predicate};
use super::shape::Shape;
use super::{Prover, Step};
use everypath_exec::{Activation, Halt, Machine, State};
use everypath_term::{Substitution, Term};

/// A loop that is being generalised.
pub struct Loop<'a, 'r, M: Machine> {
    pub run: &'a Activation<'r, M>,
    pub entry: &'a State<M>,
    pub shape: &'a Shape<M::Cell>,
    pub ranks: [u32; 2],
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Gives the loop an unknown invariant among `candidates`, and returns the condition that stands for it.
    pub(super) fn declare_invariant(&mut self, it: &Loop<'_, '_, M>, candidates: Vec<Claim>) -> (Predicate, Term) {
        self.share_claims(&it.shape.parts, &candidates);
        let predicate = self.declare(candidates);
        self.require(predicate, it.entry.path.conditions(), &mut it.shape.on_entry());
        (predicate, self.apply(predicate, &mut Substitution::default(), &it.shape.arrays()))
    }

    pub(super) fn require_steps(&mut self, predicate: Predicate, shape: &Shape<M::Cell>, again: &[Box<State<M>>]) {
        for state in again {
            let step: Step = self.step_of(&state.path, shape, state);
            let mut after = shape.after(&mut self.explorer.terms, &step);
            self.require(predicate, state.path.conditions(), &mut after);
        }
    }

    /// Those of `candidates` that hold on entry, and that the body seems to keep. What is `known` holds at `start` too.
    pub(super) fn infer_with_nested(
        &mut self,
        it: &Loop<'_, '_, M>,
        start: &State<M>,
        known: &[Term],
        mut candidates: Vec<Claim>,
    ) -> Result<Vec<Claim>, Halt<M>> {
        self.keep_implied(&it.entry.path.conditions(), &mut it.shape.on_entry(), &mut candidates);
        let mut found = self.solve_clauses(|prover| {
            let (predicate, holds) = prover.declare_invariant(it, candidates);
            let assumed = prover.explorer.terms.all(known.iter().copied().chain([holds]));
            if let Some(path) = start.path.assuming(&mut prover.explorer.terms, assumed) {
                let outcome = prover.iterate(it.run, (it.entry, start.on_path(path)), it.shape, it.ranks)?;
                prover.require_steps(predicate, it.shape, &outcome.iteration.again);
            }
            Ok(vec![predicate])
        })?;
        Ok(found.remove(0))
    }
}
