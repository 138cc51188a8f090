//! Gives each value of a term that must be concrete a path of its own.

use crate::explore::{Activation, BOUNDS, Explorer, Halt, States, WORK_OF_SPLIT};
use crate::state::State;
use crate::{Bound, Gap, Machine};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Facts, Term, Terms, U256};

/// More values of a variable than this are not worth trying to merge again.
const MOST_CASES_TOGETHER: usize = 16;
const MOST_NESTED_CASES: usize = 2;

/// One less than the number of values that `term` may have.
fn spread(terms: &Terms, facts: &Facts, term: Term) -> U256 {
    let range = facts.range(terms, term);
    (range.high - range.low).min(everypath_term::mask((range.maybe ^ range.always).count_ones() as u16))
}

/// The one variable that `term` depends on, if the last round could try all of its values.
pub fn small_variable(terms: &Terms, facts: &Facts, term: Term) -> Option<Term> {
    let [variable] = terms.variables(&[term])[..] else { return None };
    let range = variable.is_bit_vector().then(|| facts.range(terms, variable))?;
    (U256::ONE..=U256::from(BOUNDS[BOUNDS.len() - 1])).contains(&(range.high - range.low)).then_some(variable)
}

impl<M: Machine> Explorer<'_, M> {
    pub fn enumerate(
        &mut self,
        run: &mut Activation<'_, M>,
        state: Box<State<M>>,
        term: Term,
        what: &'static str,
    ) -> Result<(), Halt<M>> {
        let facts = state.path.facts();
        let variable = small_variable(&self.terms, facts, term);
        let variable =
            variable.filter(|&variable| spread(&self.terms, facts, variable) <= spread(&self.terms, facts, term));
        let cases = match variable {
            // A dry run of a loop only looks for what the body writes.
            _ if self.generaliser.is_some()
                && self.ledger.deferred.is_some()
                && !self.context.has_endless_resources =>
            {
                return Ok(());
            }
            Some(variable) => self.cases_of_variable(&state, variable, what),
            None => self.cases_of_term(state, term, what),
        };
        self.work += cases.len() as u64 * WORK_OF_SPLIT;
        self.effort.splits += cases.len() as u64;
        self.ledger.most_values = self.ledger.most_values.max(cases.len());
        if variable.is_none()
            || cases.len() <= MOST_CASES_TOGETHER
            || run.iteration.is_some()
            || self.nested_cases >= MOST_NESTED_CASES
        {
            run.ready.extend(cases);
            return Ok(());
        }
        self.nested_cases += 1;
        let outcome =
            cases.into_iter().try_for_each(|case| self.run_apart(run, case).map(|ended| run.ended.extend(ended)));
        self.nested_cases -= 1;
        outcome
    }

    fn cut_off(&mut self, rest: &State<M>, what: &'static str) {
        self.record_gap(rest, Gap::Bound(Bound::Values(self.bound() + 1, what)));
    }

    /// Needs no solver, and makes all that depends on the variable concrete.
    fn cases_of_variable(&mut self, state: &State<M>, variable: Term, what: &'static str) -> States<M> {
        let range = state.path.facts().range(&self.terms, variable);
        // The next round would do all else again for these few.
        let is_few = range.high - range.low < U256::from(BOUNDS[1]);
        let last = if is_few { range.high } else { range.high.min(range.low.saturating_add(U256::from(self.bound()))) };
        let mut cases = States::new();
        for step in 0..=(last - range.low).to::<usize>() {
            let value = self.terms.constant(variable.width(), range.low + U256::from(step));
            if let Some(path) = state.path.assuming_value(&mut self.terms, variable, value) {
                let mut case = state.on_path(path);
                case.substitute(&mut self.terms, variable, value);
                cases.push(case);
            }
        }
        let last = self.terms.constant(variable.width(), last);
        let is_beyond = self.terms.ult(last, variable);
        if let Some(path) = state.path.assuming(&mut self.terms, is_beyond) {
            self.cut_off(&state.on_path(path), what);
        }
        cases
    }

    fn cases_of_term(&mut self, mut rest: Box<State<M>>, term: Term, what: &'static str) -> States<M> {
        let mut cases = States::new();
        for _ in 0..=self.bound() {
            let Some(value) = self.small_value(&rest, term, what) else { return cases };
            let value = self.terms.constant(term.width(), value);
            cases.extend(rest.path.assuming_value(&mut self.terms, term, value).map(|path| rest.on_path(path)));
            let differs = self.terms.ne(term, value);
            let Some(path) = rest.path.assuming(&mut self.terms, differs) else { return cases };
            rest.path = path;
        }
        self.cut_off(&rest, what);
        cases
    }

    /// `None` if no value is left, or if the rest has become a gap.
    fn small_value(&mut self, state: &State<M>, term: Term, what: &'static str) -> Option<U256> {
        let (mut conditions, timeout) = (state.path.conditions(), self.limits.timeout / 20);
        let mut model = match self.check(&conditions, timeout) {
            Answer::Sat(model) => model,
            Answer::Unsat => return None,
            Answer::Unknown(doubt) => {
                self.record_gap(state, Gap::Symbolic(what, doubt));
                return None;
            }
        };
        let least = state.path.facts().range(&self.terms, term).low;
        for reach in [0, 1024] {
            let limit = least.saturating_add(U256::from(reach));
            if Evaluator::default().value(&self.terms, &model, term) > limit {
                let limit = self.terms.constant(term.width(), limit);
                conditions.push(self.terms.ule(term, limit));
                if let Answer::Sat(smaller) = self.check(&conditions, timeout / 10) {
                    model = smaller;
                }
                conditions.pop();
            }
        }
        Some(Evaluator::default().value(&self.terms, &model, term))
    }
}
