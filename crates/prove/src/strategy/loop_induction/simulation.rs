//! Drops the candidates that the first iterations break on small numbers. With products in it, a false candidate may
//! take a solver longer than the whole proof.

use super::clauses::Claim;
use super::shape::Shape;
use super::{Prover, Step};
use everypath_exec::{Function, Machine, Path};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Model, Op, Role, Substitution, Term, U256, Var, mask};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const RUNS: usize = 4;
const ITERATIONS: usize = 6;

impl<M: Machine> Prover<'_, '_, M> {
    /// `model`, with as many of the inputs among `variables` made up anew as `conditions` allow.
    fn varied(&self, model: &Model, conditions: &[Term], variables: &[Term], rng: &mut SmallRng) -> Model {
        let (terms, mut model) = (&self.explorer.terms, model.clone());
        for &input in
            variables.iter().filter(|&&it| matches!(terms.op(it), Some(Op::Var(Var { role: Role::Input, .. }))))
        {
            let before = model.values.insert(input, U256::from(rng.random_range(3..24u8)) & mask(input.width().max(1)));
            let mut evaluator = Evaluator::default();
            if !conditions.iter().all(|&condition| evaluator.holds(terms, &model, condition)) {
                model.values.insert(input, before.unwrap_or_default());
            }
        }
        model
    }

    pub(super) fn simulate(&mut self, entry: &Path, shape: &Shape<M::Cell>, steps: &[Step], tiers: &mut [Vec<Claim>]) {
        let Some(Answer::Sat(model)) = self.objection(&entry.conditions(), Term::FALSE) else { return };
        let (terms, changing, mut rng) = (&mut self.explorer.terms, shape.variables(), SmallRng::seed_from_u64(0));
        let first: Vec<Term> = changing.iter().map(|&variable| shape.on_entry().apply(terms, variable)).collect();
        let next = |step: &Step| {
            let mut after = shape.after(terms, step);
            (terms.all(step.conditions.iter().copied()), changing.iter().map(|&it| after.apply(terms, it)).collect())
        };
        let steps: Vec<(Term, Vec<Term>)> = steps.iter().map(next).collect();
        let roots = steps.iter().flat_map(|(condition, next)| next.iter().chain([condition]));
        let mut others = terms.variables(
            &roots.chain(&first).chain(tiers.iter().flatten().map(|claim| &claim.body)).copied().collect::<Vec<Term>>(),
        );
        others.retain(|&variable| variable.is_scalar() && shape.is_fixed(terms, variable, &[]));
        let mut conditions = entry.conditions();
        conditions.retain(|&it| !terms.nodes(&[it]).into_iter().any(|node| Function::called_by(terms, node).is_some()));
        for _ in 0..RUNS {
            let model = self.varied(&model, &conditions, &others, &mut rng);
            let (terms, axioms) = (&mut self.explorer.terms, &self.explorer.context.axioms);
            let value = |&it: &Term| (it, terms.constant_like(it, model.values.get(&it).copied().unwrap_or_default()));
            let fixed: Substitution = others.iter().map(value).collect();
            let (mut state, mut values) = (fixed.clone(), &first);
            for _ in 0..ITERATIONS {
                let now: Vec<Term> = values.iter().map(|&value| state.apply(terms, value)).collect();
                state = fixed.clone();
                changing.iter().zip(now).for_each(|(&variable, value)| state.insert(variable, value));
                let mut truth = |claim: Term| {
                    let claim = state.apply(terms, claim);
                    axioms.evaluate(terms, claim)
                };
                tiers.iter_mut().for_each(|tier| tier.retain(|candidate| truth(candidate.body) != Term::FALSE));
                let Some((_, next)) = steps.iter().find(|&&(condition, _)| truth(condition) == Term::TRUE) else {
                    break;
                };
                values = next;
            }
        }
    }
}
