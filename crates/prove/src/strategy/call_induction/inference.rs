//! Finds the facts that a claim needs, one counterexample to induction at a time. Nothing here is trusted.
//!
//! A candidate is taken up only once it rules out a counterexample, and must then be shown in turn. One that cannot be
//! is given up for good, with all that were taken up for its sake. So it ends as Houdini would, on far smaller queries.

use super::candidates::{Number, Point};
use super::checker::{Occurrence, generic_keys};
use super::fact::{Fact, Keys, Operand, Quantity};
use super::survey::Survey;
use super::vocabulary::{Vocabulary, Word};
use crate::Budget;
use everypath_exec::{Lemma, Machine, Path, State, instantiate};
use everypath_solver::Answer;
use everypath_term::{Evaluator, Model, Op, Term, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};

const MOST_FAILED_CANDIDATES: usize = 300;
const MOST_KEY_TUPLES: usize = 12;
/// For a query. A candidate that needs more is given up, so all is tried again with a multiple of it if need be.
const FIRST_TIMEOUT: Duration = Duration::from_millis(1500);
const LEAST_TIME_TO_PRUNE: Duration = Duration::from_millis(500);

/// The position of a cut, and of one of its candidates.
type Candidate = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Failure(usize),
    /// With the position of the goal.
    Fact(Candidate, usize),
}

/// A model of a query, and the nodes that it has a say in.
pub struct Counterexample {
    pub path: Path,
    model: Model,
    nodes: Vec<Term>,
    known: FxHashSet<Term>,
    pub keys: Vec<Keys>,
}

pub struct Inference<'s, 'e, M: Machine> {
    pub survey: &'s mut Survey<'e, M>,
    pub vocabulary: &'s Vocabulary<M::Cell>,
    /// By cut. `None` once given up.
    candidates: Vec<Vec<Option<Fact<usize>>>>,
    /// In the order in which they were taken up, each with what it lets a query assume.
    active: Vec<(Candidate, Vec<Lemma>)>,
    /// Each with how many of the active facts there were when it was shown.
    shown: FxHashMap<Task, usize>,
    /// By the number of the claim and the position of the premise.
    claims: FxHashMap<(usize, usize), (Vec<Term>, Term)>,
    /// Those of the survey.
    lemmas: Vec<Lemma>,
    /// If set, these candidates of the first cut are to be shown in place of the claim, as many as can be.
    seeds: Option<Vec<usize>>,
    pub timeout: Duration,
    /// Whether a candidate was given up for want of time.
    pub has_doubted: bool,
}

impl Counterexample {
    pub fn value<M: Machine>(&self, survey: &Survey<'_, M>, term: Term) -> everypath_term::U256 {
        Evaluator::default().value(&survey.explorer.terms, &self.model, term)
    }

    /// Whether the facts were assumed at the premise with this `guard`, on the way.
    pub fn passes<M: Machine>(&self, survey: &Survey<'_, M>, guard: Term) -> bool {
        self.known.contains(&guard) && !self.value(survey, guard).is_zero()
    }
}

impl<'s, 'e, M: Machine> Inference<'s, 'e, M> {
    pub fn new(
        survey: &'s mut Survey<'e, M>,
        vocabulary: &'s Vocabulary<M::Cell>,
        candidates: Vec<Vec<Fact<usize>>>,
    ) -> Self {
        let given =
            survey.checker.certificate.borrow().cuts.iter().map(|cut| !cut.facts.is_empty()).collect::<Vec<_>>();
        let of_cut = |(all, is_given): (Vec<Fact<usize>>, bool)| {
            all.into_iter().filter(|fact| !is_given || *fact != Fact::Claim(0)).map(Some).collect()
        };
        let (candidates, lemmas) =
            (candidates.into_iter().zip(given).map(of_cut).collect(), survey.explorer.lemmas.clone());
        let (active, shown, claims) = Default::default();
        Inference {
            survey,
            vocabulary,
            candidates,
            active,
            shown,
            claims,
            lemmas,
            seeds: None,
            timeout: FIRST_TIMEOUT,
            has_doubted: false,
        }
    }

    pub fn for_the_sake_of(self, seeds: Vec<usize>) -> Self {
        Inference { seeds: Some(seeds), timeout: FIRST_TIMEOUT * 4, ..self }
    }

    fn next_seed(&self) -> Option<Candidate> {
        let is_open =
            |seed: &Candidate| self.candidates[0][seed.1].is_some() && self.active.iter().all(|it| it.0 != *seed);
        self.seeds.iter().flatten().map(|&position| (0, position)).find(is_open)
    }

    fn fact(&self, (cut, position): Candidate) -> Fact<Quantity<M::Cell>> {
        let quantity = |&at: &usize| self.vocabulary.words[at].quantity.clone();
        self.candidates[cut][position].expect("it was not given up").map(|operand| match operand {
            &Operand::Constant(value) => Operand::Constant(value),
            Operand::FirstKey => Operand::FirstKey,
            Operand::Now(at) => Operand::Now(quantity(at)),
            Operand::OnArrival(at) => Operand::OnArrival(quantity(at)),
        })
    }

    /// With a constant in place of each quantity that always has the same one on arrival.
    fn plain_fact(&mut self, candidate: Candidate) -> Fact<Quantity<M::Cell>> {
        let (fact, Survey { explorer, clauses, .. }) = (self.fact(candidate), &mut *self.survey);
        let keys = generic_keys(&mut explorer.terms);
        fact.map(|operand| {
            let Operand::OnArrival(quantity) = operand else { return operand.clone() };
            let own = clauses.goals.iter().filter(|goal| goal.cut == candidate.0);
            let values: Vec<_> = own.map(|goal| quantity.value(explorer, &goal.on_arrival, &keys)).collect();
            let only = values.first().filter(|&&first| first.high.is_zero() && values.iter().all(|&it| it == first));
            only.and_then(|only| explorer.terms.value(only.low)).map_or_else(|| operand.clone(), Operand::Constant)
        })
    }

    /// `None` if a claim could not be run.
    fn formula(&mut self, fact: &Fact<Quantity<M::Cell>>, states: [&State<M>; 2]) -> Option<(Vec<Term>, Term)> {
        self.survey.checker.formula(&mut self.survey.explorer, fact, states).ok()
    }

    fn premise(&mut self, fact: &Fact<Quantity<M::Cell>>, position: usize) -> (Vec<Term>, Term) {
        let key = if let &Fact::Claim(number) = fact { Some((number, position)) } else { None };
        if let Some(known) = key.and_then(|key| self.claims.get(&key)) {
            return known.clone();
        }
        let Occurrence { on_arrival, now, .. } = &self.survey.clauses.premises[position].1;
        let formula = self.formula(fact, [&on_arrival.clone(), &now.clone()]).unwrap_or((Vec::new(), Term::TRUE));
        self.claims.extend(key.map(|key| (key, formula.clone())));
        formula
    }

    fn activate(&mut self, candidate: Candidate) {
        let (fact, mut lemmas) = (self.fact(candidate), Vec::new());
        for position in 0..self.survey.clauses.premises.len() {
            let (guard, Occurrence { cut, .. }) = self.survey.clauses.premises[position];
            if cut == candidate.0 {
                let (variables, body) = self.premise(&fact, position);
                lemmas.push(Lemma::new(&mut self.survey.explorer.terms, guard, variables, body));
            }
        }
        self.active.push((candidate, lemmas));
    }

    /// The newest facts come first, so that a false one is soon given up.
    fn open_tasks(&self) -> Vec<Task> {
        let goals = &self.survey.clauses.goals;
        let of_facts = self.active.iter().rev().flat_map(|&(candidate, _)| {
            (0..goals.len()).filter(move |&at| goals[at].cut == candidate.0).map(move |at| Task::Fact(candidate, at))
        });
        let all = of_facts.chain((0..self.survey.failures.len()).filter(|_| self.seeds.is_none()).map(Task::Failure));
        all.filter(|task| !self.shown.contains_key(task)).collect()
    }

    /// The error is `None` if the solver cannot say.
    fn attempt(&mut self, task: Task) -> Result<(), Option<Box<Counterexample>>> {
        let (path, goal) = match task {
            Task::Failure(position) => (self.survey.failures[position].clone(), Term::FALSE),
            Task::Fact(candidate, position) => {
                let Occurrence { on_arrival, now, .. } = &self.survey.clauses.goals[position];
                let (fact, states) = (self.fact(candidate), [on_arrival.clone(), now.clone()]);
                (states[1].path.clone(), self.formula(&fact, [&states[0], &states[1]]).ok_or(None)?.1)
            }
        };
        let explorer = &mut self.survey.explorer;
        explorer.lemmas =
            self.lemmas.iter().chain(self.active.iter().flat_map(|(_, lemmas)| lemmas)).cloned().collect();
        let conditions = [path.conditions(), vec![explorer.terms.not(goal)]].concat();
        let answer = if goal == Term::TRUE { Answer::Unsat } else { explorer.check(&conditions, self.timeout) };
        let lemmas = std::mem::replace(&mut explorer.lemmas, self.lemmas.clone());
        let model = match answer {
            Answer::Unsat => return Ok(()),
            Answer::Unknown(_) => return Err(None),
            Answer::Sat(model) => Model::clone(&model),
        };
        let terms = &mut explorer.terms;
        let conditions = instantiate(terms, &lemmas, &conditions);
        let (nodes, mut keys) = (terms.nodes(&conditions), Vec::new());
        for &node in nodes.iter().rev() {
            let Some([_, index]) = terms.matching(node, Op::Select) else { continue };
            for own in self.vocabulary.keys_of(terms, index) {
                keys.extend((keys.len() < MOST_KEY_TUPLES && !keys.contains(&own)).then_some(own));
            }
        }
        keys.extend(keys.is_empty().then(|| generic_keys(terms)));
        Err(Some(Box::new(Counterexample { path, model, known: nodes.iter().copied().collect(), nodes, keys })))
    }

    /// A total that the query does not mention is taken to be that of the entries which it reads.
    fn number(&mut self, word: &Word<M::Cell>, state: &State<M>, keys: &Keys, seen: &mut Counterexample) -> Number {
        let value = word.quantity.value(&mut self.survey.explorer, state, keys);
        let (terms, mut is_known) = (&mut self.survey.explorer.terms, true);
        let nodes = terms.below(&[value.high, value.low], |_, node| !seen.known.contains(&node) && node.is_scalar());
        for node in nodes {
            if let Some([total, least]) = terms.least_total(node, &seen.nodes) {
                let (half, mut evaluator) =
                    (if node == total.high { least.high } else { least.low }, Evaluator::default());
                let half = Value::Word(evaluator.value(terms, &seen.model, half));
                seen.model.set(terms, &mut evaluator, node, half);
                is_known &= !least.low.is_zero()
                    || terms
                        .as_total(node)
                        .is_some_and(|_| [total.low, total.high].iter().any(|half| seen.known.contains(half)));
            } else if word.quantity.summand.is_none() && matches!(terms.op(node), Some(Op::Select | Op::Var(_))) {
                is_known = false;
            } else {
                is_known &= terms.as_listed(node).is_none();
            }
        }
        Number { value: [value.high, value.low].map(|half| seen.value(self.survey, half)), is_known }
    }

    /// One for each of the counterexample's keys.
    pub fn points(&mut self, states: [&State<M>; 2], seen: &mut Counterexample) -> Vec<Point> {
        let (words, all) = (&self.vocabulary.words, seen.keys.clone());
        let point = |keys: &Keys| Point {
            first_key: seen.value(self.survey, keys[0]),
            numbers: states.map(|state| words.iter().map(|word| self.number(word, state, keys, seen)).collect()),
        };
        all.iter().map(point).collect()
    }

    /// The likeliest candidate that is false somewhere on the way of `seen`.
    fn objection(&mut self, seen: &mut Counterexample, is_bold: bool) -> Option<Candidate> {
        let mut best: Option<Candidate> = None;
        for premise in (0..self.survey.clauses.premises.len()).rev() {
            let (guard, Occurrence { cut, ref on_arrival, ref now }) = self.survey.clauses.premises[premise];
            if !seen.passes(self.survey, guard) {
                continue;
            }
            let points = self.points([&on_arrival.clone(), &now.clone()], seen);
            for position in 0..best.map_or(usize::MAX, |best| best.1).min(self.candidates[cut].len()) {
                let is_false = match self.candidates[cut][position] {
                    Some(Fact::Claim(number)) => {
                        let (_, formula) = self.premise(&Fact::Claim(number), premise);
                        let nodes = self.survey.explorer.terms.nodes(&[formula]);
                        let is_read = |node: &&Term| {
                            matches!(self.survey.explorer.terms.op(**node), Some(Op::Select | Op::Declared))
                        };
                        nodes.iter().filter(is_read).any(|node| seen.known.contains(node))
                            && seen.value(self.survey, formula).is_zero()
                    }
                    fact => fact.is_some_and(|fact| points.iter().any(|point| point.refutes(&fact, is_bold))),
                };
                if is_false && self.active.iter().all(|(active, _)| *active != (cut, position)) {
                    best = Some((cut, position));
                    break;
                }
            }
        }
        best
    }

    /// No candidate rules out `seen`, so none can stand that is false after it.
    fn give_up(&mut self, candidate: Candidate, goal: usize, seen: Option<&mut Counterexample>) {
        let kept = self.active.iter().position(|(active, _)| *active == candidate).expect("it is active");
        let dropped: Vec<Candidate> = self.active.drain(kept..).map(|(active, _)| active).collect();
        self.shown.retain(|task, count| *count <= kept && !matches!(task, Task::Fact(own, _) if dropped.contains(own)));
        self.candidates[candidate.0][candidate.1] = None;
        let Occurrence { on_arrival, now, .. } = &self.survey.clauses.goals[goal];
        let states = [on_arrival.clone(), now.clone()];
        let points = seen.map(|seen| self.points([&states[0], &states[1]], seen)).unwrap_or_default();
        for (position, fact) in self.candidates[candidate.0].iter_mut().enumerate() {
            let is_active = || self.active.iter().any(|(active, _)| *active == (candidate.0, position));
            fact.take_if(|fact| points.iter().any(|point| point.refutes(fact, false)) && !is_active());
        }
    }

    /// The facts of each cut. The error has the last counterexample to the claim itself, if there was one.
    #[expect(clippy::type_complexity)]
    pub fn run(&mut self, budget: &Budget) -> Result<Vec<Vec<Fact<Quantity<M::Cell>>>>, Option<Box<Counterexample>>> {
        let (started, mut failed, mut last) = (Instant::now(), 0, None);
        'tasks: loop {
            for task in self.open_tasks() {
                if budget.time_left().is_zero() || failed == MOST_FAILED_CANDIDATES {
                    return Err(last);
                }
                let (outcome, is_claim) = (self.attempt(task), matches!(task, Task::Failure(_)));
                // The proof has more time for what the solver leaves open.
                let Some(mut seen) = outcome.err().filter(|seen| seen.is_some() || !is_claim) else {
                    self.shown.insert(task, self.active.len());
                    continue;
                };
                let objection = seen.as_mut().and_then(|seen| {
                    self.objection(seen, false).or_else(|| is_claim.then(|| self.objection(seen, true)).flatten())
                });
                match (objection, task) {
                    (Some(candidate), _) => self.activate(candidate),
                    (None, Task::Failure(_)) => return Err(seen),
                    (None, Task::Fact(candidate, goal)) => {
                        self.give_up(candidate, goal, seen.as_deref_mut());
                        (failed, self.has_doubted) = (failed + 1, self.has_doubted || seen.is_none());
                    }
                }
                last = if is_claim { seen } else { last };
                continue 'tasks;
            }
            let Some(seed) = self.next_seed() else { break };
            self.activate(seed);
        }
        if self.seeds.is_none() {
            self.prune(&budget.at_most(LEAST_TIME_TO_PRUNE.max(started.elapsed()).min(budget.time_left() / 4)));
        }
        let mut facts = vec![Vec::new(); self.candidates.len()];
        for candidate in Vec::from_iter(self.active.iter().map(|&(candidate, _)| candidate)) {
            facts[candidate.0].push(self.plain_fact(candidate));
        }
        Ok(facts)
    }

    /// Drops the facts that later ones have made needless.
    fn prune(&mut self, budget: &Budget) {
        self.shown.clear();
        for position in (0..self.active.len().saturating_sub(1)).rev() {
            let removed = self.active.remove(position);
            if !self.open_tasks().into_iter().all(|task| !budget.time_left().is_zero() && self.attempt(task).is_ok()) {
                self.active.insert(position, removed);
            }
        }
    }
}
