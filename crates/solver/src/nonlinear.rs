//! Answers a query with several products by linear reasoning, or else uses that to leave the products plain.

use crate::Solver;
use crate::carries::{Steps, in_steps};
use crate::flatten::Flattened;
use crate::linear::{has_many_products, weakened};
use crate::overflows;
use crate::propagate::under_each_other;
use crate::query::Doubt;
use crate::race::{Outcome, satisfies};
use everypath_term::{Model, Op, Substitution, Term, Terms};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use std::time::{Duration, Instant};

/// A choice that is made can simplify a quotient, which can leave another choice.
const MOST_ROUNDS: usize = 4;
const TIME_TO_FIRST_RESTART: Duration = Duration::from_millis(400);
const LEAST_TIME_TO_SIFT: Duration = Duration::from_millis(1500);

fn halfway_to(deadline: Instant) -> Instant {
    Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2
}

/// The conditions of the if-then-elses.
fn choices(terms: &Terms, conjuncts: &[Term]) -> Vec<Term> {
    let choices = terms.nodes(conjuncts).into_iter().filter_map(|node| terms.matching::<3>(node, Op::Ite));
    choices.map(|[condition, ..]| condition).collect()
}

/// That a factor is less than its divisor. A solver multiplies such facts out, but only those that it is given.
fn orders(terms: &mut Terms, conditions: &[Term]) -> Vec<Term> {
    let quotients = terms.nodes(conditions).into_iter().filter_map(|node| terms.matching(node, Op::MulDiv));
    let pairs = Vec::from_iter(quotients.flat_map(|[a, b, divisor]| [[a, divisor], [b, divisor]]));
    pairs.into_iter().map(|[factor, divisor]| terms.ult(factor, divisor)).collect()
}

impl Solver {
    /// A model satisfies `conjuncts`. `None` leaves them to the caller, who has some of the time left.
    pub(crate) fn solve_in_layers(&mut self, terms: &mut Terms, conjuncts: &[Term], end: Instant) -> Option<Outcome> {
        has_many_products(terms, conjuncts).then_some(())?;
        let mut plain = conjuncts.to_vec();
        let checked = |terms: &Terms, outcome| match outcome {
            Outcome::Sat(model) => satisfies(terms, &model, conjuncts).then_some(Outcome::Sat(model)),
            outcome => matches!(outcome, Outcome::Unsat).then_some(outcome),
        };
        for round in 0..MOST_ROUNDS {
            let Steps { mut conditions, carries, mut replaced } = in_steps(terms, &plain);
            let (linear, mut abstracted) = weakened(terms, &conditions);
            let model = match self.solve_once(terms, &linear, halfway_to(end)) {
                Outcome::Sat(model) if !satisfies(terms, &model, conjuncts) => model,
                outcome => return checked(terms, outcome),
            };
            if round == 0 && (carries.is_empty() || end < Instant::now() + LEAST_TIME_TO_SIFT) {
                return None;
            }
            let choices = choices(terms, &plain);
            let mut candidates = Vec::from_iter(choices.iter().map(|&it| [it, replaced.apply(terms, it)]));
            candidates.extend(carries.into_iter().chain(orders(terms, &conditions)).map(|it| [it, it]));
            let implied = self.sift(terms, (&linear, &mut abstracted, &model), candidates, halfway_to(end))?;
            let is_choice = |&it: &Term| choices.contains(&terms.negated(it).unwrap_or(it)) || choices.contains(&it);
            let made = Vec::from_iter(implied.iter().copied().filter(is_choice));
            if made.is_empty() || round + 1 == MOST_ROUNDS {
                conditions.extend(implied.into_iter().filter(|it| !made.contains(it)));
                let conditions = overflows::settle(terms, conditions);
                let outcome = self.solve_with_restarts(
                    terms,
                    conditions,
                    end - end.saturating_duration_since(Instant::now()) / 4,
                );
                return checked(terms, outcome);
            }
            let made = Vec::from_iter(made.into_iter().flat_map(|it| terms.conjuncts(it)));
            plain = under_each_other(terms, [plain, made].concat());
        }
        None
    }

    /// Of each candidate's two forms the second is asked about. Returns the first, or its opposite, where that is implied.
    fn sift(
        &mut self,
        terms: &mut Terms,
        (linear, abstracted, model): (&[Term], &mut Substitution, &Model),
        candidates: Vec<[Term; 2]>,
        end: Instant,
    ) -> Option<Vec<Term>> {
        let mut kept = Vec::new();
        for [own, asked] in candidates {
            let asked = abstracted.apply(terms, asked);
            let holds = satisfies(terms, model, &[asked]);
            kept.push([own, asked].map(|it| if holds { it } else { terms.not(it) }));
        }
        loop {
            let all = terms.all(kept.iter().map(|&[_, asked]| asked));
            let (denial, count) = (terms.not(all), kept.len());
            match self.solve_once(terms, &[linear, &[denial]].concat(), end) {
                Outcome::Unsat => return Some(kept.into_iter().map(|[own, _]| own).collect()),
                Outcome::Sat(model) => kept.retain(|&[_, asked]| satisfies(terms, &model, &[asked])),
                Outcome::Unknown(_) => {}
            }
            (kept.len() < count).then_some(())?;
        }
    }

    /// On products, a solver is either quick or lost, and the order of the conditions is enough to decide which.
    fn solve_with_restarts(&mut self, terms: &mut Terms, mut conditions: Vec<Term>, end: Instant) -> Outcome {
        let (mut rng, mut time) = (SmallRng::seed_from_u64(0), TIME_TO_FIRST_RESTART);
        loop {
            match self.solve_once(terms, &conditions, end.min(Instant::now() + time)) {
                Outcome::Unknown(Doubt::TimedOut) if Instant::now() < end && !self.backend.is_cancelled() => {}
                outcome => return outcome,
            }
            conditions.shuffle(&mut rng);
            time += time / 8;
        }
    }

    /// A model may have invented the values of functions.
    fn solve_once(&mut self, terms: &mut Terms, conditions: &[Term], deadline: Instant) -> Outcome {
        let flat = Flattened::new(terms, conditions);
        match self.race(terms, &flat.conditions, deadline) {
            Outcome::Sat(model) => Outcome::Sat(flat.lift(terms, &model)),
            outcome => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, find_program};
    use everypath_term::{Role, Sort, Substitution};
    use rand::Rng;
    use rand::seq::IndexedRandom;
    use std::sync::Arc;

    const WIDTH: u16 = 4;

    /// Long sums, choices and quotients of each other, and comparisons of those.
    fn random_query(terms: &mut Terms, rng: &mut SmallRng, variables: [Term; 3]) -> Vec<Term> {
        let mut words = [&variables[..], &[Term::small(WIDTH, 1)]].concat();
        for step in 0..12 {
            let [a, b, c] = [(); 3].map(|()| *words.choose(rng).unwrap());
            let (sum, is_less) = (terms.add(a, b), terms.ult(a, c));
            let word = match step % 4 {
                0 => terms.add(sum, c),
                1 => terms.sub(sum, c),
                2 => terms.mul_div(a, sum, c),
                _ if rng.random() => terms.ite(is_less, b, sum),
                _ => terms.mul_div(b, a, c),
            };
            words.push(word);
        }
        let compare = |late: usize| {
            let (a, b) = (words[late], *words.choose(rng).unwrap());
            [terms.ule(a, b), terms.ule(b, a), terms.ult(b, a)][rng.random_range(0..3)]
        };
        (9..16).map(compare).collect()
    }

    #[test]
    fn an_answer_is_that_of_trying_every_input() {
        let backend = Arc::new(Backend::new(find_program("z3").unwrap(), 2048, Arc::default()));
        let (rounds, mut answers) = (std::env::var("EVERYPATH_ROUNDS").map_or(1, |it| it.parse().unwrap()), [0; 2]);
        for seed in 0..40 * rounds {
            let (terms, rng) = (&mut Terms::default(), &mut SmallRng::seed_from_u64(seed));
            let variables = [0, 1, 2].map(|index| terms.var(Role::Input, index, Sort::Bits(WIDTH)));
            let query = random_query(terms, rng, variables);
            let whole = terms.all(query.iter().copied());
            let has_model = (0..1 << 12).any(|bits| {
                let values = [0, 4, 8].map(|low| Term::small(WIDTH, bits >> low & 15));
                Substitution::from_iter(variables.into_iter().zip(values)).apply(terms, whole) == Term::TRUE
            });
            let (plain, end) = (under_each_other(terms, query), Instant::now() + Duration::from_secs(4));
            if let Some(outcome) = Solver::new(backend.clone()).solve_in_layers(terms, &plain, end) {
                let is_right = match outcome {
                    Outcome::Sat(model) => satisfies(terms, &model, &[whole]),
                    _ => !has_model,
                };
                assert!(is_right, "seed {seed}");
                answers[usize::from(has_model)] += 1;
            }
        }
        assert!(answers.iter().all(|&count| count > 0), "{answers:?}");
    }
}
