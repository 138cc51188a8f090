//! Keeps the largest set of candidates that holds on entry and that every step preserves.

use super::shape::Shape;
use super::{Prover, Step};
use everypath_exec::{Machine, Path};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Substitution, Term};
use rustc_hash::FxHashMap;

/// For each claim about all cells, what stands for it as a premise. As a goal, it is about any one of them.
pub type Guards = FxHashMap<Term, Term>;

impl<M: Machine> Prover<'_, '_, M> {
    /// Each tier is sifted with the survivors of those before it assumed, which keeps the queries easy.
    pub(super) fn houdini(
        &mut self,
        entry: &Path,
        shape: &Shape<M::Cell>,
        steps: &[Step],
        tiers: [Vec<Term>; 4],
        guards: &Guards,
    ) -> Vec<Term> {
        let (mut kept, mut open, variables) = (Vec::new(), Vec::new(), shape.variables());
        for tier in tiers.into_iter().filter(|tier| !tier.is_empty()) {
            let mut new = Vec::new();
            for candidate in tier {
                let is_known = [&kept, &open, &new].iter().any(|list| list.contains(&candidate));
                new.extend(
                    (!is_known
                        && !candidate.is_constant()
                        && (guards.contains_key(&candidate)
                            || shape.is_fixed(&self.explorer.terms, candidate, &variables)))
                    .then_some(candidate),
                );
            }
            while self.drop_some(&entry.conditions(), &mut shape.on_entry(), &mut new) {}
            open.extend(new);
            let mut survivors = open.clone();
            while steps.iter().any(|step| {
                let assumed = kept.iter().chain(&survivors).map(|claim| *guards.get(claim).unwrap_or(claim));
                let premises = [entry.conditions(), assumed.collect(), step.conditions.clone()].concat();
                let mut after = shape.after(&mut self.explorer.terms, step);
                self.drop_some(&premises, &mut after, &mut survivors)
            }) {}
            open.retain(|candidate| !survivors.contains(candidate));
            kept.extend(survivors);
        }
        kept
    }

    /// Returns false only if every candidate, after `substitution`, follows from `premises`.
    pub(super) fn drop_some(
        &mut self,
        premises: &[Term],
        substitution: &mut Substitution,
        candidates: &mut Vec<Term>,
    ) -> bool {
        let goals: Vec<Term> =
            candidates.iter().map(|&candidate| substitution.apply(&mut self.explorer.terms, candidate)).collect();
        let (all, count) = (self.explorer.terms.all(goals.iter().copied()), candidates.len());
        let mut goals = goals.into_iter();
        match self.objection(premises, all) {
            None => return false,
            Some(Answer::Sat(model)) => {
                let mut evaluator = Evaluator::default();
                let mut holding = goals.clone().map(|goal| evaluator.holds(&self.explorer.terms, &model, goal));
                candidates.retain(|_| holding.next() == Some(true));
            }
            Some(_) => {}
        }
        if candidates.len() == count {
            candidates.retain(|_| goals.next().is_some_and(|goal| self.follows(premises, goal)));
        }
        candidates.len() < count
    }
}
