//! The chain from a query to an answer.

use crate::cases::Split;
use crate::contracts::Known;
use crate::encode::{Encoding, Profile};
use crate::flatten::Flattened;
use crate::guess::Guesser;
use crate::linear;
use crate::local_search::local_search;
use crate::pacer::Pacer;
use crate::process::Backend;
use crate::propagate::{Consequences, under_each_other};
use crate::race::{Deadline, Outcome, Streak, race, satisfies};
use crate::slice::{Part, Slicer};
use crate::unsat_cache::UnsatCache;
use everypath_term::{Facts, Model, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

/// How often a model with invented function values is corrected before giving up.
const MOST_CORRECTIONS: usize = 16;
/// How much of an image is shown at once for one read.
const MOST_REVEALED_RUNS: usize = 1 << 14;
const MOST_COINCIDENCES: usize = 6;
const LEAST_TIMEOUT_FOR_CASES: Duration = Duration::from_millis(200);
const LEAST_TIMEOUT_TO_PERSIST: Duration = Duration::from_millis(1000);

#[derive(Clone, Debug)]
pub enum Answer {
    Sat(Rc<Model>),
    Unsat,
    Unknown(Doubt),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    TimedOut,
    /// Satisfiable if this function could return anything, but no real input was found.
    Opaque(&'static str),
    Failed(String),
}

impl Doubt {
    pub(crate) fn unconfirmed() -> Doubt {
        Doubt::Failed("no second solver confirmed its proof".into())
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Doubt::TimedOut => write!(f, "the solver ran out of time"),
            Doubt::Opaque(function) => write!(f, "it depends on finding an input for which {function} has some value"),
            Doubt::Failed(cause) => write!(f, "the solver failed: {cause}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SolverStats {
    pub queries: u64,
    /// The queries that reached a solver process.
    pub sent: u64,
    pub waited: Duration,
}

/// Serves one arena.
pub struct Solver {
    pub(crate) backend: Arc<Backend>,
    slicer: Slicer,
    guesser: Guesser,
    /// With an unknown answer, the time that it was given.
    answers: FxHashMap<Vec<Term>, (Answer, Duration)>,
    /// The parts in which propagation found no contradiction.
    propagated: FxHashSet<Vec<Term>>,
    only: Option<Encoding>,
    streak: Streak,
    /// `None` if no contract is looked for.
    pub(crate) contracts: Option<Known>,
    /// Until when a query that is getting on may outlast its timeout.
    pub overtime: Option<Instant>,
    pub pacer: Option<Rc<dyn Pacer>>,
    pub unsat_cache: Option<Arc<UnsatCache>>,
    pub stats: SolverStats,
}

impl Solver {
    pub fn new(backend: Arc<Backend>) -> Solver {
        Solver {
            backend,
            slicer: Slicer::default(),
            guesser: Guesser::default(),
            answers: FxHashMap::default(),
            propagated: FxHashSet::default(),
            only: None,
            streak: Streak::default(),
            contracts: None,
            overtime: None,
            pacer: None,
            unsat_cache: None,
            stats: SolverStats::default(),
        }
    }

    /// Sends every query in this encoding, and guesses nothing.
    pub fn use_only(&mut self, encoding: Encoding) {
        self.only = Some(encoding);
    }

    /// What no second solver could confirm is left out where one has to.
    pub fn use_contracts(&mut self) {
        self.contracts = (!self.backend.cross_checks).then(Known::default);
    }

    /// Whether all `conditions` can hold at once. With no `timeout`, no process is asked.
    pub fn check(&mut self, terms: &mut Terms, conditions: &[Term], timeout: Duration) -> Answer {
        let deadline = Instant::now() + timeout;
        let Some(parts) = self.parts(terms, conditions) else { return Answer::Unsat };
        let mut whole = Model::default();
        let mut doubt = None;
        // The newest part is the likeliest to be unsatisfiable.
        for part in parts.iter().rev() {
            match self.check_part(terms, part, deadline) {
                Answer::Sat(model) => whole.adopt(&model, &part.variables),
                Answer::Unsat => return Answer::Unsat,
                Answer::Unknown(cause) => doubt = Some(cause),
            }
        }
        doubt.map_or_else(|| Answer::Sat(Rc::new(whole)), Answer::Unknown)
    }

    /// After `check` has timed out: guesses for longer, and asks no process.
    pub fn persist(&mut self, terms: &mut Terms, conditions: &[Term]) -> Answer {
        for part in self.parts(terms, conditions).into_iter().flatten() {
            if matches!(self.answers.get(&part.conjuncts), Some((Answer::Unknown(Doubt::TimedOut), _)))
                && let Some((facts, _)) = self.propagate(terms, &part).filter(|_| !part.is_unbounded)
                && let Some(model) = self.guesser.persist(terms, &part, &facts)
            {
                self.answers.insert(part.conjuncts, (Answer::Sat(Rc::new(model)), Duration::ZERO));
            }
        }
        self.check(terms, conditions, Duration::ZERO)
    }

    /// Whether `conditions` plainly contradict each other. This looks for no model, and asks no process.
    pub fn refutes_at_once(&mut self, terms: &mut Terms, conditions: &[Term]) -> bool {
        let Some(parts) = self.parts(terms, conditions) else { return true };
        parts.into_iter().rev().any(|part| {
            if self.answers.contains_key(&part.conjuncts) || !self.propagated.insert(part.conjuncts.clone()) {
                return false;
            }
            let is_refuted = self.propagate(terms, &part).is_none();
            self.answers.extend(is_refuted.then_some((part.conjuncts, (Answer::Unsat, Duration::ZERO))));
            is_refuted
        })
    }

    /// `None` if one of them is known to have no model.
    fn parts(&mut self, terms: &mut Terms, conditions: &[Term]) -> Option<Vec<Part>> {
        self.stats.queries += 1;
        let mut conjuncts: Vec<Term> = conditions.iter().flat_map(|&condition| terms.conjuncts(condition)).collect();
        conjuncts.sort_unstable();
        conjuncts.dedup();
        let parts = (!conjuncts.contains(&Term::FALSE)).then(|| self.slicer.split(terms, &conjuncts))?;
        let is_refuted = |part: &Part| matches!(self.answers.get(&part.conjuncts), Some((Answer::Unsat, _)));
        (!parts.iter().any(is_refuted)).then_some(parts)
    }

    /// `None` if `part` has no model.
    fn propagate(&self, terms: &mut Terms, part: &Part) -> Option<(Facts, Option<Consequences>)> {
        let mut facts = Facts::default();
        if !part.conjuncts.iter().all(|&conjunct| facts.assume(terms, conjunct)) {
            return None;
        } else if self.only.is_some() || part.is_unbounded || self.backend.cross_checks {
            return Some((facts, None));
        }
        let consequences = Consequences::of(terms, &part.conjuncts, &facts)?;
        Some((facts, Some(consequences)))
    }

    fn check_part(&mut self, terms: &mut Terms, part: &Part, deadline: Instant) -> Answer {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let tried_before = match self.answers.get(&part.conjuncts) {
            Some((Answer::Unknown(Doubt::TimedOut), given)) if timeout > given.mul_f32(1.5) => true,
            Some((answer, _)) => return answer.clone(),
            None => false,
        };
        let answer = self.answer(terms, part, deadline, tried_before);
        if let Answer::Sat(model) = &answer {
            self.guesser.remember(model, &part.variables);
        }
        self.answers.insert(part.conjuncts.clone(), (answer.clone(), timeout));
        answer
    }

    fn answer(&mut self, terms: &mut Terms, part: &Part, deadline: Instant, tried_before: bool) -> Answer {
        let timeout = deadline.saturating_duration_since(Instant::now());
        // Guesses are made of words.
        let may_guess = self.only.is_none() && !part.is_unbounded;
        let Some((facts, consequences)) = self.propagate(terms, part) else { return Answer::Unsat };
        let guess = if tried_before { Guesser::persist } else { Guesser::guess };
        let may_take_time = !tried_before || timeout >= LEAST_TIMEOUT_TO_PERSIST;
        if let Some(model) =
            (may_guess && may_take_time).then(|| guess(&mut self.guesser, terms, part, &facts)).flatten()
        {
            Answer::Sat(Rc::new(model))
        } else if timeout.is_zero() {
            Answer::Unknown(Doubt::TimedOut)
        } else if consequences.is_some_and(|consequences| consequences.are_refuted_by_cases(terms)) {
            Answer::Unsat
        } else if let Some(model) = may_guess.then(|| local_search(terms, part, timeout)).flatten() {
            Answer::Sat(Rc::new(model))
        } else if let Some(answer) = may_guess.then(|| self.by_rewriting(terms, part, &facts, deadline)).flatten() {
            answer
        } else {
            let started = Instant::now();
            let answer = self.solve(terms, part, deadline);
            self.stats.waited += started.elapsed();
            answer
        }
    }

    /// Asks about conditions that say the same and are easier, or about cases that together do.
    fn by_rewriting(&mut self, terms: &mut Terms, part: &Part, facts: &Facts, deadline: Instant) -> Option<Answer> {
        let left = || deadline.saturating_duration_since(Instant::now());
        let answer = if let Some(simpler) = self.with_contracts(terms, &part.conjuncts, left() / 2) {
            self.check(terms, &simpler, left())
        } else if left() < LEAST_TIMEOUT_FOR_CASES {
            return None;
        } else {
            let (split, end) = (Split::of(terms, &part.conjuncts, facts)?, Instant::now() + left() / 2);
            let answer = |number| {
                let case = split.case(terms, &part.conjuncts, number);
                self.check(terms, &case, end.saturating_duration_since(Instant::now()) / split.parts_of_time())
            };
            let first = (0..split.count()).map(answer).find(|answer| !matches!(answer, Answer::Unsat));
            Some(first.unwrap_or(Answer::Unsat)).filter(|answer| !matches!(answer, Answer::Unknown(_)))?
        };
        // A substitution may have changed an array that a declared function is applied to.
        let Answer::Sat(model) = &answer else { return Some(answer) };
        satisfies(terms, model, &part.conjuncts).then_some(answer)
    }

    fn solve(&mut self, terms: &mut Terms, part: &Part, deadline: Instant) -> Answer {
        // In an order that is the same in every arena.
        let mut conjuncts = part.conjuncts.clone();
        conjuncts.sort_by_key(|&conjunct| terms.fingerprint(conjunct));
        let is_linearised = Profile::of(terms, &conjuncts).rank_of_linearisation() == Some(0);
        if self.only.is_none() && is_linearised {
            // A choice that is made often leaves a quotient that cancels.
            conjuncts = under_each_other(terms, conjuncts);
        } else if self.only.is_none() && !part.is_unbounded && linear::has_many_products(terms, &conjuncts) {
            let weakened = linear::weakened(terms, &conjuncts);
            let (flat, now) = (Flattened::new(terms, &weakened), Instant::now());
            match self.race(terms, &flat.conditions, now + deadline.saturating_duration_since(now) / 2) {
                Outcome::Unsat => return Answer::Unsat,
                Outcome::Sat(model) => {
                    let model = flat.lift(terms, &model);
                    if satisfies(terms, &model, &conjuncts) {
                        return Answer::Sat(Rc::new(model));
                    }
                }
                Outcome::Unknown(_) => {}
            }
        }
        let conjuncts = crate::overflows::settle(terms, conjuncts);
        let mut flat = Flattened::new(terms, &conjuncts);
        let answer = self.solve_flat(terms, part, &mut flat, deadline);
        if !matches!(answer, Answer::Unknown(Doubt::Opaque(_))) {
            return answer;
        }
        // No solver can invert a function, but it can reuse an input that the query names, such as a signature.
        for coincidence in flat.coincidences(terms).into_iter().rev().take(MOST_COINCIDENCES) {
            let mut narrowed = Flattened::new(terms, &part.conjuncts);
            narrowed.conditions.push(coincidence);
            let narrow = self.solve_flat(terms, part, &mut narrowed, deadline);
            if matches!(narrow, Answer::Sat(_) | Answer::Unknown(Doubt::TimedOut)) {
                return narrow;
            }
        }
        answer
    }

    pub(crate) fn race(&mut self, terms: &mut Terms, conditions: &[Term], deadline: Instant) -> Outcome {
        let digest = blake3::hash(&terms.export(conditions).to_bytes());
        let known = || self.backend.unsatisfiable.lock().unwrap_or_else(PoisonError::into_inner);
        self.stats.sent += 1;
        // Only one solver may have vouched for what is cached.
        let is_cached =
            !self.backend.cross_checks && self.unsat_cache.as_ref().is_some_and(|it| it.had(digest.as_bytes()));
        let outcome = match self.only.is_none() && (is_cached || known().contains(&digest)) {
            true => Outcome::Unsat,
            false => {
                let deadline = Deadline { soft: deadline, hard: self.overtime.map_or(deadline, |it| it.max(deadline)) };
                race(&self.backend, self.pacer.as_deref(), terms, conditions, self.only, &mut self.streak, deadline)
            }
        };
        if matches!(outcome, Outcome::Unsat) {
            known().insert(digest);
            self.unsat_cache.iter().for_each(|unsat_cache| unsat_cache.add(digest.into()));
        }
        outcome
    }

    fn solve_flat(&mut self, terms: &mut Terms, part: &Part, flat: &mut Flattened, deadline: Instant) -> Answer {
        // Conditions that only steer the search for a model: under them, "unsat" proves nothing.
        let mut steering: Vec<Term> = Vec::new();
        let mut invented = None;
        for round in 0..MOST_CORRECTIONS {
            let conditions = [&flat.conditions[..], &steering[..]].concat();
            let flat_model = match self.race(terms, &conditions, deadline) {
                Outcome::Sat(model) => model,
                Outcome::Unsat if steering.is_empty() => return Answer::Unsat,
                Outcome::Unsat => {
                    // The later inputs may have been chosen to suit values that were invented.
                    steering.truncate(steering.len() / 2);
                    continue;
                }
                Outcome::Unknown(doubt) => return Answer::Unknown(doubt),
            };
            let model = flat.lift(terms, &flat_model);
            if satisfies(terms, &model, &part.conjuncts) {
                return Answer::Sat(Rc::new(model));
            } else if flat.reveal(terms, &flat_model, MOST_REVEALED_RUNS.min(256 << round)) {
                invented = Some("a read of the initial data");
                continue;
            }
            let Some((function, keep_inputs)) = flat.correct(terms, &flat_model) else {
                return Answer::Unknown(Doubt::Failed("its model does not satisfy the query".into()));
            };
            invented = Some(function);
            steering.extend(keep_inputs);
        }
        Answer::Unknown(invented.map_or(Doubt::TimedOut, Doubt::Opaque))
    }
}
