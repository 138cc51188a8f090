//! Proves a recursion for any depth, by running its body once with a contract in the place of the inner calls.
//!
//! Dry runs find what the calls differ in (`shape`), `candidates` proposes conditions, and `houdini` keeps those that
//! survive. None of that is trusted: the body is run a last time under the precondition, and `check_contract` sees that
//! each inner call meets it, that each end meets a postcondition, and that nothing else has changed.
//!
//! Of functions that call each other, the first gets the contract and the others run as part of its body.

mod candidates;
mod depth;
mod describe;
mod heap;
mod hints;
mod houdini;
mod nested;
mod samples;
mod shape;

use super::Prover;
use super::clauses::Claim;
use super::objects::is_reference;
use super::pass::Effort;
use everypath_exec::{Ending, Gap, Halt, Key, Location, Machine, Path, State, States, SummaryKey, differences};
use everypath_term::{Substitution, Term};
use hints::Hint;
use shape::{Contract, Postcondition, Use};
use std::rc::Rc;

const MOST_DRY_RUNS: usize = 12;
/// A subroutine's arguments are looked for among so many items of the stack.
const LIKELY_ITEMS: usize = 8;

/// A recursion whose body is being run.
struct Hypothesis<M: Machine> {
    key: SummaryKey<M>,
    contract: Rc<Contract<M>>,
    /// How many dry runs were under way, and how many calls that followed a split.
    dry_runs: usize,
    callers: usize,
    calls: Vec<InnerCall<M>>,
}

struct InnerCall<M: Machine> {
    state: Box<State<M>>,
    /// `None` if the contract does not fit it.
    outcome: Option<Use>,
}

/// What a run of the body showed.
struct Body<M: Machine> {
    start: Box<State<M>>,
    /// Each comes after those on the way to it.
    calls: Vec<(Box<State<M>>, Use)>,
    ends: States<M>,
    /// The paths that failed or were cut off.
    others: Vec<Path>,
    /// How far the stack has grown, outside the inner calls.
    rise: usize,
}

/// What one pass knows about recursion.
pub struct Recursions<M: Machine> {
    /// Those that unrolling had to cut off.
    cut: Vec<SummaryKey<M>>,
    /// Those that call themselves without passing through another that has a contract.
    inner: Vec<SummaryKey<M>>,
    under_way: Vec<Hypothesis<M>>,
    /// The outermost calls of this round, and what the failures after them suggest.
    used: Vec<Hint<M>>,
    hints: Vec<Hint<M>>,
    /// Whether the first level is unrolled, since it may set something up.
    pub skips_first_level: bool,
    pub has_begun: bool,
}

impl<M: Machine> Recursions<M> {
    pub fn new(cut: Vec<SummaryKey<M>>) -> Recursions<M> {
        let (inner, under_way, used, hints) = Default::default();
        Recursions { cut, inner, under_way, used, hints, skips_first_level: false, has_begun: false }
    }

    /// Returns whether any of the recursions that the last round has `cut` off is new.
    pub fn begin_round(&mut self, cut: &[SummaryKey<M>]) -> bool {
        let new: Vec<SummaryKey<M>> = cut.iter().filter(|key| !self.cut.contains(key)).cloned().collect();
        self.used.clear();
        self.cut.extend(new.iter().cloned());
        !new.is_empty()
    }

    /// `callers` are the calls under way that followed a split. If it `is_eager`, even a call on constants is taken.
    fn takes_over(
        &mut self,
        key: &SummaryKey<M>,
        state: &State<M>,
        (callers, bound): (&[SummaryKey<M>], usize),
        is_eager: bool,
    ) -> bool {
        let since = self.under_way.last().map_or(0, |hypothesis| hypothesis.callers);
        let repeats = callers[since..].iter().filter(|&caller| caller == key).count();
        let is_cut = self.cut.contains(key);
        if repeats >= if is_cut { 1 } else { bound } && (is_cut || !self.under_way.is_empty()) {
            self.inner.extend((!self.under_way.is_empty() && !self.inner.contains(key)).then(|| key.clone()));
            return true;
        }
        let is_known = if self.under_way.is_empty() || is_eager { is_cut } else { self.inner.contains(key) };
        let is_argument = |location: Location<M::Cell>| match location {
            Location::Stack(depth) => depth < LIKELY_ITEMS,
            other => matches!(other, Location::Local(..)) && state.frame.stack.is_empty(),
        };
        is_known
            && !self.skips_first_level
            && (is_eager || state.contents().any(|(at, value)| is_argument(at) && !value.is_constant()))
    }
}

fn not_inductive<M: Machine>() -> Halt<M> {
    Halt::Exhausted(Gap::NotInductive)
}

impl<M: Machine> Prover<'_, '_, M> {
    /// The states after the call, or `None` if its body is to be run as usual. `state` is at the start of that body.
    pub(super) fn call(&mut self, key: &SummaryKey<M>, state: &State<M>) -> Option<Result<States<M>, Halt<M>>> {
        let mut recursions = self.pass.recursions.borrow_mut();
        if let Some(hypothesis) = recursions.under_way.iter_mut().find(|hypothesis| hypothesis.key == *key) {
            let (outcome, ended) = self.stand_in(&hypothesis.contract, state).unzip();
            // The dry run of a loop or recursion in between starts from states that need not be real.
            let is_real = hypothesis.dry_runs == self.pass.dry_runs.get();
            hypothesis.calls.extend(is_real.then(|| InnerCall { state: Box::new(state.clone()), outcome }));
            return Some(Ok(ended.unwrap_or_default()));
        }
        let (callers, bound) = (self.explorer.conditional_calls(), self.explorer.bound());
        if self.pass.effort == Effort::Joint && callers.contains(key) && !recursions.cut.contains(key) {
            // Unrolled from a state that may be anything, it would only multiply the paths.
            recursions.cut.push(key.clone());
            if !self.pass.is_looking_ahead.get() {
                self.pass.starts_anew.set(true);
                return Some(Err(not_inductive()));
            }
        }
        let is_eager = self.pass.effort == Effort::Joint;
        let is_taken =
            depth::may_be_open(self.explorer, key) && recursions.takes_over(key, state, (callers, bound), is_eager);
        recursions.has_begun |= is_taken;
        drop(recursions);
        is_taken.then(|| self.induct_on_depth(key, state))
    }

    fn induct_on_depth(&mut self, key: &SummaryKey<M>, entry: &State<M>) -> Result<States<M>, Halt<M>> {
        self.pass.count_induction();
        let (mut contract, dry_run) = self.find_shape(key, entry)?;
        let (mut conditions, mut measures) = (vec![Vec::new(); 1 + contract.outcomes.len()], Vec::new());
        if !self.is_finding_shape() {
            let proposal = self.propose_contract(key, entry, &contract, &dry_run);
            if self.pass.effort < Effort::Joint {
                conditions = self.sift(entry, &contract, &dry_run, &proposal);
            } else {
                let candidates = self.all_candidates(&contract, &dry_run, &proposal);
                if self.is_collecting() {
                    self.collect_clauses(key, entry, &mut contract, candidates)?;
                    return Ok(self.stand_in(&contract, entry).ok_or_else(not_inductive)?.1);
                }
                conditions = self.infer_contract(key, entry, &contract, candidates)?;
                self.share_claims(&contract.parameters, &conditions[0]);
            }
            measures = proposal.measures;
        }
        for (outcome, claims) in contract.outcomes.iter_mut().zip(&conditions[1..]) {
            outcome.postcondition = Postcondition::Known(claims.clone());
        }
        let assumed = self.as_premises(&conditions[0], &mut Substitution::default(), &contract.variables());
        let (assumed, mut start) = (self.explorer.terms.all(assumed), self.start_of(entry, &contract));
        // It holds on entry, so if it cannot hold, nothing enters.
        let Some(path) = start.path.assuming(&mut self.explorer.terms, assumed) else { return Ok(Vec::new()) };
        start.path = path;
        let body = self.run_body(key, &mut contract.clone(), start)?.ok_or_else(not_inductive)?;
        self.check_contract(&contract, &conditions, &body)?;
        let is_real = self.pass.dry_runs.get() == 0;
        let measure = if is_real { self.find_measure(&contract, &body, &measures) } else { None };
        let is_shown = |claim: &&Claim| {
            claim.variable.is_none() && !self.explorer.terms.nodes(&[claim.body]).into_iter().any(is_reference::<M>)
        };
        let postconditions: Vec<Vec<Term>> =
            conditions[1..].iter().map(|claims| claims.iter().filter(is_shown).map(|it| it.body).collect()).collect();
        let (call, mut ended) = self.stand_in(&contract, entry).ok_or_else(not_inductive)?;
        self.bound_depth(key, entry, &contract, &body, measure.as_deref(), &mut ended)?;
        if is_real {
            let method = self.describe_contract(key, &contract, &body.start.path, &postconditions, measure.as_deref());
            self.pass.proofs.borrow_mut().push(method);
            let hint = self.hint_for(key, &contract, call, &postconditions);
            self.pass.recursions.borrow_mut().used.push(hint);
        }
        Ok(ended)
    }

    /// Runs the body from ever more general states, until its calls and its ends show nothing new.
    fn find_shape(&mut self, key: &SummaryKey<M>, entry: &State<M>) -> Result<(Contract<M>, Body<M>), Halt<M>> {
        let (horizon, covers_objects) = (self.horizon(entry), self.pass.effort == Effort::Joint);
        let mut contract = Contract {
            horizon,
            parameters: Vec::new(),
            items: 0,
            covers_objects,
            may_exhaust: false,
            outcomes: Vec::new(),
        };
        for _ in 0..MOST_DRY_RUNS {
            let start = self.start_of(entry, &contract);
            let (tags, inductions) = (self.explorer.context.tags.len(), self.pass.inductions.get());
            let (body, deferred) = self.dry(|prover| prover.run_body(key, &mut contract, start));
            let returns = contract.outcomes.iter().filter(|outcome| !outcome.exit.is_some_and(M::throws));
            let outputs = returns.flat_map(|outcome| &outcome.outputs).map(|output| output.value);
            let is_of_heap =
                contract.variables().into_iter().chain(outputs).any(|it| it.is_array() || is_reference::<M>(it));
            if is_of_heap || self.pass.inductions.get() > inductions || (body.is_err() && M::OBJECTS.is_some()) {
                self.pass.wants_joint.set(true);
            }
            if let Some(body) = body?.filter(|_| !covers_objects || self.explorer.context.tags.len() == tags) {
                return Ok((contract, Body { others: deferred.all(), ..body }));
            }
        }
        Err(not_inductive())
    }

    /// Of the references that the calls are given, and that the ends leave.
    fn learn_tags_of(&mut self, contract: &Contract<M>, start: &State<M>, states: &[&State<M>]) {
        let mut values = Vec::from_iter(contract.parameters.iter().map(|part| part.entry));
        for state in states {
            match &state.ending {
                Some(Ending::Exit(exit, results)) if M::throws(*exit) => {
                    values.extend(results.iter());
                    continue;
                }
                Some(Ending::Exit(_, results)) => values.extend(results.iter()),
                _ => values.extend(state.contents().filter(|it| !matches!(it.0, Location::Cell(_))).map(|it| it.1)),
            }
            let cells = differences(start, state).into_iter().filter(|it| matches!(it, Location::Cell(_)));
            values.extend(cells.map(|cell| self.explorer.read(state, cell)));
        }
        self.learn_tags(&values);
    }

    /// `None` if the contract had to be widened to cover the run.
    fn run_body(
        &mut self,
        key: &SummaryKey<M>,
        contract: &mut Contract<M>,
        start: Box<State<M>>,
    ) -> Result<Option<Body<M>>, Halt<M>> {
        let (height, outer) = (start.frame.stack.len(), self.explorer.context.reach);
        (self.explorer.context.reach.lowest, self.explorer.context.reach.highest) = (height, height);
        let (dry_runs, callers) = (self.pass.dry_runs.get(), self.explorer.conditional_calls().len());
        let hypothesis =
            Hypothesis { key: key.clone(), contract: Rc::new(contract.clone()), dry_runs, callers, calls: Vec::new() };
        self.pass.recursions.borrow_mut().under_way.push(hypothesis);
        let resources_used = self.explorer.context.resources_used;
        let ends = match contract.covers_objects {
            true => self.explorer.run_generalised(key, start.clone()),
            false => self.explorer.run(&key.routine, key.entry, start.clone()),
        };
        let Hypothesis { calls, .. } = self.pass.recursions.borrow_mut().under_way.pop().expect("it was pushed above");
        let reach = &mut self.explorer.context.reach;
        let (items, rise) = (height - reach.lowest, reach.highest - height);
        (reach.lowest, reach.highest) = (reach.lowest.min(outer.lowest), reach.highest.max(outer.highest));
        let (ends, reaches_deeper) = (ends?, items > contract.items);
        contract.items = contract.items.max(items);
        let now_exhausts = !contract.may_exhaust && self.explorer.context.resources_used > resources_used;
        contract.may_exhaust |= now_exhausts;
        let states: Vec<&State<M>> = calls.iter().map(|call| &*call.state).collect();
        if contract.covers_objects {
            self.learn_tags_of(
                contract,
                &start,
                &Vec::from_iter(states.iter().copied().chain(ends.iter().map(|it| &**it))),
            );
        }
        if self.widen_parameters(contract, &start, &states).ok_or_else(not_inductive)? || reaches_deeper {
            contract.outcomes.clear();
            return Ok(None);
        } else if self.widen_outcomes(contract, &start, &ends).ok_or_else(not_inductive)? || now_exhausts {
            return Ok(None);
        }
        let calls = calls.into_iter().map(|call| Some((call.state, call.outcome?))).collect::<Option<_>>();
        Ok(Some(Body { start, calls: calls.ok_or_else(not_inductive)?, ends, others: Vec::new(), rise }))
    }

    /// The number of the outcome of `end`, and the values of its open outputs.
    fn results_of(&mut self, contract: &Contract<M>, body: &Body<M>, end: &State<M>) -> (usize, Vec<Term>) {
        let number = contract.outcome_of(&self.explorer.terms, &body.start, end).expect("the outcomes cover the body");
        let open = contract.outcomes[number].outputs.iter().filter(|output| output.is_open);
        (number, open.map(|output| self.read_slot(end, output.slot)).collect())
    }

    /// The checks that the proof rests on, besides the precondition's truth on entry and the shape's cover.
    fn check_contract(
        &mut self,
        contract: &Contract<M>,
        conditions: &[Vec<Claim>],
        body: &Body<M>,
    ) -> Result<(), Halt<M>> {
        let whole = conditions.iter().map(|claims| self.explorer.terms.all(claims.iter().map(|claim| claim.body)));
        let (whole, mut goals) = (Vec::from_iter(whole), Vec::new());
        for (state, call) in &body.calls {
            goals.push((&state.path, contract.at(&call.args).apply(&mut self.explorer.terms, whole[0])));
        }
        for end in &body.ends {
            let (number, values) = self.results_of(contract, body, end);
            let outcome = &contract.outcomes[number];
            let mut substitution: Substitution = outcome.open().into_iter().zip(values).collect();
            goals.push((&end.path, substitution.apply(&mut self.explorer.terms, whole[1 + number])));
        }
        let holds = goals.into_iter().all(|(path, goal)| self.follows_in_parts(&path.conditions(), goal));
        if holds { Ok(()) } else { Err(not_inductive()) }
    }

    fn follows_in_parts(&mut self, premises: &[Term], goal: Term) -> bool {
        match self.objection(premises, goal) {
            Some(everypath_solver::Answer::Unknown(_)) => {
                self.explorer.terms.conjuncts(goal).into_iter().all(|part| self.follows(premises, part))
            }
            objection => objection.is_none(),
        }
    }
}

/// Whether a rollback leaves it as it is.
fn is_lasting<M: Machine>(location: Location<M::Cell>) -> bool {
    matches!(location, Location::Cell(Key::Cell(cell)) if M::survives_rollback(cell))
}
