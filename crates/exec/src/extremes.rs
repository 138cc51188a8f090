//! The least and the greatest value that a cell can end with, each with an input that reaches it.

use crate::explore::{Explorer, States};
use crate::state::{Key, Location};
use crate::{Assignment, Engine, Machine, Report, Start, Verdict};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Model, Op, Role, Term, U256, Var};
use std::rc::Rc;
use std::time::Instant;

pub struct Extreme {
    pub value: U256,
    pub inputs: Assignment,
}

/// The condition of a way to end, and the cell's value there.
type Ending = (Vec<Term>, Term);

impl<M: Machine> Engine<M> {
    /// There are extremes only if the property is proved, and the solver finds them in time. Values are unsigned.
    pub fn extremes(&self, start: &Start<M>, body: &M::Routine, cell: M::Cell) -> (Report<M>, Option<[Extreme; 2]>) {
        let deadline = Instant::now() + self.options.timeout;
        let (report, mut explorer, passing) = self.verify_until(start, body, deadline, &mut || false);
        explorer.limits.deadline = deadline;
        let extremes = matches!(report.verdict, Verdict::Proved).then(|| {
            let endings = explorer.endings(&passing, cell);
            Some([explorer.extreme(&endings, false)?, explorer.extreme(&endings, true)?])
        });
        (report, extremes.flatten())
    }
}

impl<M: Machine> Explorer<'_, M> {
    fn endings(&mut self, states: &States<M>, cell: M::Cell) -> Vec<Ending> {
        states
            .iter()
            .map(|state| (state.path.conditions(), self.read(state, Location::Cell(Key::Cell(cell)))))
            .collect()
    }

    /// The outer `None` is the solver's doubt.
    fn model_of(&mut self, conditions: &[Term], more: &[Term]) -> Option<Option<Rc<Model>>> {
        match self.check(&[conditions, more].concat(), self.engine.options.timeout) {
            Answer::Sat(model) => Some(Some(model)),
            Answer::Unsat => Some(None),
            Answer::Unknown(_) => None,
        }
    }

    fn extreme(&mut self, endings: &[Ending], is_greatest: bool) -> Option<Extreme> {
        let mut best: Option<(U256, Rc<Model>, Term)> = None;
        for (conditions, value) in endings {
            let cost = if is_greatest { self.terms.complement(*value) } else { *value };
            // No cost below `low` is possible. The first question is whether any is below the best so far.
            let (mut low, mut is_first) = (self.terms.range(cost).low, true);
            while best.as_ref().is_none_or(|(least, ..)| low < *least) {
                let limit = match &best {
                    None => self.terms.range(cost).high,
                    Some((least, ..)) if std::mem::take(&mut is_first) => *least - U256::ONE,
                    Some((least, ..)) => low + ((*least - U256::ONE - low) >> 1),
                };
                let most = self.terms.constant(cost.width(), limit);
                let is_within = self.terms.ule(cost, most);
                match self.model_of(conditions, &[is_within])? {
                    Some(model) => best = Some((Evaluator::default().value(&self.terms, &model, cost), model, *value)),
                    None if best.is_none() => break,
                    None => low = limit + U256::ONE,
                }
            }
        }
        let (_, model, term) = best?;
        let value = Evaluator::default().value(&self.terms, &model, term);
        self.is_forced(endings, &model, value)?
            .then(|| Extreme { value, inputs: Assignment::of_model(&self.terms, &model) })
    }

    /// An invariant may allow more endings than there are, so the model's inputs must allow no other value.
    fn is_forced(&mut self, endings: &[Ending], model: &Model, value: U256) -> Option<bool> {
        for (conditions, term) in endings {
            let wanted = self.terms.constant(term.width(), value);
            let mut more = vec![self.terms.ne(*term, wanted)];
            for variable in self.terms.variables(&[&conditions[..], &[*term]].concat()) {
                if matches!(self.terms.op(variable), Some(Op::Var(Var { role: Role::Input, .. })))
                    && !variable.is_array()
                {
                    let given =
                        self.terms.constant_like(variable, model.values.get(&variable).copied().unwrap_or_default());
                    more.push(self.terms.eq(variable, given));
                }
            }
            if self.model_of(conditions, &more)?.is_some() {
                return Some(false);
            }
        }
        Some(true)
    }
}
