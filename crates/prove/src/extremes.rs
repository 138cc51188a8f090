//! The least and the greatest value that a cell can end with, each with an input that reaches it.

use everypath_exec::{Assignment, Explorer, Key, Location, Machine, States};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Model, Op, Role, Term, U256, Var};
use std::rc::Rc;

pub struct Extreme {
    pub value: U256,
    pub inputs: Assignment,
}

/// The condition of a way to end, and the cell's value there.
type Ending = (Vec<Term>, Term);

/// `None` if the solver does not find them in time. Values are unsigned.
pub(crate) fn find<M: Machine>(
    explorer: &mut Explorer<'_, M>,
    states: &States<M>,
    cell: M::Cell,
) -> Option<[Extreme; 2]> {
    let location = Location::Cell(Key::Cell(cell));
    let endings: Vec<Ending> =
        states.iter().map(|state| (state.path.conditions(), explorer.read(state, location))).collect();
    let mut search = Search { explorer };
    Some([search.extreme(&endings, false)?, search.extreme(&endings, true)?])
}

struct Search<'s, 'e, M: Machine> {
    explorer: &'s mut Explorer<'e, M>,
}

impl<M: Machine> Search<'_, '_, M> {
    /// The outer `None` is the solver's doubt.
    fn model_of(&mut self, conditions: &[Term], more: &[Term]) -> Option<Option<Rc<Model>>> {
        match self.explorer.check(&[conditions, more].concat(), self.explorer.limits.timeout) {
            Answer::Sat(model) => Some(Some(model)),
            Answer::Unsat => Some(None),
            Answer::Unknown(_) => None,
        }
    }

    fn extreme(&mut self, endings: &[Ending], is_greatest: bool) -> Option<Extreme> {
        let mut best: Option<(U256, Rc<Model>, Term)> = None;
        for (conditions, value) in endings {
            let cost = if is_greatest { self.explorer.terms.complement(*value) } else { *value };
            // No cost below `low` is possible. The first question is whether any is below the best so far.
            let (mut low, mut is_first) = (self.explorer.terms.range(cost).low, true);
            while best.as_ref().is_none_or(|(least, ..)| low < *least) {
                let limit = match &best {
                    None => self.explorer.terms.range(cost).high,
                    Some((least, ..)) if std::mem::take(&mut is_first) => *least - U256::ONE,
                    Some((least, ..)) => low + ((*least - U256::ONE - low) >> 1),
                };
                let most = self.explorer.terms.constant(cost.width(), limit);
                let is_within = self.explorer.terms.ule(cost, most);
                match self.model_of(conditions, &[is_within])? {
                    Some(model) => {
                        best = Some((Evaluator::default().value(&self.explorer.terms, &model, cost), model, *value))
                    }
                    None if best.is_none() => break,
                    None => low = limit + U256::ONE,
                }
            }
        }
        let (_, model, term) = best?;
        let value = Evaluator::default().value(&self.explorer.terms, &model, term);
        self.is_forced(endings, &model, value)?
            .then(|| Extreme { value, inputs: Assignment::of_model(&self.explorer.terms, &model) })
    }

    /// An invariant may allow more endings than there are, so the model's inputs must allow no other value.
    fn is_forced(&mut self, endings: &[Ending], model: &Model, value: U256) -> Option<bool> {
        for (conditions, term) in endings {
            let wanted = self.explorer.terms.constant(term.width(), value);
            let mut more = vec![self.explorer.terms.ne(*term, wanted)];
            for variable in self.explorer.terms.variables(&[&conditions[..], &[*term]].concat()) {
                if matches!(self.explorer.terms.op(variable), Some(Op::Var(Var { role: Role::Input, .. })))
                    && !variable.is_array()
                {
                    let given = self
                        .explorer
                        .terms
                        .constant_like(variable, model.values.get(&variable).copied().unwrap_or_default());
                    more.push(self.explorer.terms.eq(variable, given));
                }
            }
            if self.model_of(conditions, &more)?.is_some() {
                return Some(false);
            }
        }
        Some(true)
    }
}
