//! Proves a loop for any number of iterations, by running its body once from a state that stands for every arrival at its head.
//!
//! A `dry_run` finds what the body writes (`shape`), `candidates` proposes invariants, and `houdini` keeps those that
//! survive. None of that is trusted: the body is run a last time under the invariant, and `conclude` checks that it
//! wrote nothing else and kept the invariant. `termination` finds a measure that falls. The paths that leave the loop
//! then go on as usual.
//!
//! A loop may lie in a recursion or the other way round, so one pass proves both.

mod attempts;
mod bisection;
mod candidates;
mod cells;
mod clauses;
mod definitions;
mod describe;
mod dry_run;
mod history;
mod horizon;
mod houdini;
mod invariant;
mod iteration;
mod links;
mod nested;
mod number_theory;
mod objects;
mod orders;
mod pass;
mod primes;
mod products;
mod recursion;
mod shape;
mod simulation;
mod sums;
mod termination;

pub use attempts::strategies;

use crate::Method;
use dry_run::DryRun;
use everypath_exec::{
    Activation, Assignment, Explorer, Function, Gap, Halt, Iteration, Machine, Path, Site, State, States,
};
use everypath_solver::Answer;
use everypath_term::Term;
use horizon::mentions;
use invariant::Invariant;
use iteration::Outcome;
use nested::Loop;
use pass::{Effort, Pass};
use shape::{Guessing, Memory, Shape};

/// How often in a row a loop may change a cell that cannot be forgotten, each time for an induction of its own.
const MOST_MODES: usize = 4;
/// A failure is looked for within this many iterations, and then within more.
const ITERATIONS_TO_REPLAY: [u64; 2] = [1 << 11, 1 << 21];
const WORK_TO_REPLAY: u64 = 3_000_000;

/// One way round the loop.
#[derive(Clone)]
struct Step {
    conditions: Vec<Term>,
    /// For each part of the shape.
    next: Vec<Term>,
}

/// All that `steps` test or compute.
fn roots(steps: &[Step]) -> Vec<Term> {
    steps.iter().flat_map(|step| [&step.conditions[..], &step.next].concat()).collect()
}

struct Prover<'p, 'e, M: Machine> {
    explorer: &'p mut Explorer<'e, M>,
    pass: &'p Pass<M>,
}

impl<M: Machine> Prover<'_, '_, M> {
    /// `entry` has just come to the head of the loop that lies between the ranks `head` and `end`.
    fn induct(&mut self, run: &mut Activation<'_, M>, entry: &State<M>, [head, end]: [u32; 2]) -> Result<(), Halt<M>> {
        let mut entries = vec![Box::new(entry.clone())];
        for _ in 0..=MOST_MODES {
            for mut entry in std::mem::take(&mut entries) {
                entry.control.rank = head;
                entries.extend(self.induct_in_mode(run, &entry, [head, end])?);
            }
            entries.retain(|state| self.explorer.may_be_feasible(&state.path));
        }
        if entries.is_empty() { Ok(()) } else { Err(Halt::Exhausted(Gap::NotInductive)) }
    }

    /// Returns the states that come back to the head in another mode.
    fn induct_in_mode(
        &mut self,
        run: &mut Activation<'_, M>,
        entry: &State<M>,
        [head, end]: [u32; 2],
    ) -> Result<States<M>, Halt<M>> {
        let earlier = entry.control.loops.iter().find(|iterations| iterations.head == head).map_or(0, |it| it.all);
        let (mut plain, inductions) = (self.empty_shape(entry), self.pass.count_induction());
        let dry_run = self.run_dry(run, entry, [head, end], &mut plain)?;
        let has_nested = self.pass.inductions.get() > inductions;
        self.pass.wants_joint.set(self.pass.wants_joint.get() || has_nested);
        let (is_over_objects, is_nested) =
            (self.changes_references(&plain), has_nested || self.pass.dry_runs.get() > 0);
        let fills = matches!(plain.memory, Some(Memory::Filled(_)));
        if is_over_objects {
            self.pass.wants_more.set(true);
            self.pass.wants_joint.set(true);
        }
        if is_over_objects || ((is_nested || fills) && self.pass.effort == Effort::Joint) {
            self.pass.skip_first_iteration(Site { routine: run.routine.clone(), pc: entry.control.pc })?;
        }
        let mut tried = None;
        self.pass.has_loops.set(true);
        for guessing in [Guessing::FromSamples, Guessing::None] {
            let (shape, dry_run) = match self.pass.has_closed_forms.get() {
                true => plain.with_closed_forms(&mut self.explorer.terms, &dry_run, guessing),
                false => (plain.clone(), dry_run.clone()),
            };
            if tried.replace(shape.values()) == Some(shape.values()) {
                break;
            }
            let mut start = self.generalise(entry, &shape);
            let given = self.explorer.given_invariants(run, &start);
            let is_deep = self.pass.effort >= Effort::Deep;
            let likely = dry_run.without_collisions(&mut self.explorer.terms);
            let mut proposal =
                candidates::propose(&mut self.explorer.terms, entry.path.facts(), &shape, &likely, is_deep);
            let this = Loop { run, entry, shape: &shape, ranks: [head, end] };
            let given_claims = given.iter().map(|&(claim, _)| claim).collect();
            let candidates = self.candidates(&this, &start, earlier, &likely, given_claims, &mut proposal);
            let Invariant { claims: invariant, assumed, bound, unknown } =
                self.infer(&this, &start, &dry_run.steps, candidates, has_nested)?;
            let whole = self.explorer.terms.all(invariant.iter().copied());
            // It holds on entry, so if it cannot hold, nothing enters.
            let Some(path) = start.path.assuming(&mut self.explorer.terms, assumed) else { return Ok(Vec::new()) };
            start.path = path;
            if guessing == Guessing::FromSamples && !self.keeps(&start.path, &shape, &dry_run.steps, Term::TRUE) {
                continue;
            }
            self.pass.counters.borrow_mut().push(shape.iterations);
            let resources_used = self.explorer.context.resources_used;
            let Outcome { iteration, ended, mut changed_mode } =
                self.iterate(run, (entry, start.clone()), &shape, [head, end])?;
            if self.explorer.ledger.gaps.iter().any(|located| matches!(located.gap, Gap::GaveUp(_))) {
                break;
            }
            unknown.into_iter().for_each(|predicate| self.require_steps(predicate, &shape, &iteration.again));
            let (steps, mut measure) = (self.conclude(entry, &start.path, &shape, whole, &iteration)?, None);
            if self.explorer.engine.machine.claims_termination() && self.pass.dry_runs.get() == 0 {
                let may_be_cut_short = self.explorer.context.resources_used > resources_used && {
                    let closed = plain.values().into_iter().zip(shape.values()).filter(|(open, closed)| open != closed);
                    let closed = closed.map(|(open, closed)| self.explorer.terms.eq(open, closed));
                    let reachable = Vec::from_iter(closed.chain(start.path.conditions()));
                    !self.ends_with_endless_resources(run, entry, &plain, [head, end], &reachable)
                };
                let measures = if may_be_cut_short { Self::references(&shape) } else { proposal.measures };
                let found = self.measure(&shape, &start.path.conditions(), &steps, &measures);
                measure = Some(found.ok_or(Halt::Exhausted(Gap::NoMeasure))?);
            }
            if self.explorer.ledger.deferred.is_none() {
                let proof = self.describe(entry, &shape, (&invariant, &bound), &given, measure);
                self.pass.proofs.borrow_mut().push(Method::LoopInduction(proof));
            }
            run.ended.extend(ended);
            let square_roots = number_theory::square_roots(&mut self.explorer.terms, &shape, &dry_run.steps);
            for mut state in iteration.left {
                self.settle_count(&mut state, &shape, &proposal.counts);
                shape.variables().into_iter().for_each(|variable| self.settle(&mut state, variable, &square_roots));
                if let Some(state) = self.explorer.arrive(run, state)? {
                    run.ready.push(state);
                }
            }
            changed_mode.iter_mut().for_each(|state| self.settle_count(state, &shape, &proposal.counts));
            return Ok(changed_mode);
        }
        Err(Halt::Exhausted(Gap::NotInductive))
    }

    /// Of functions that are defined by recursion, the latest first.
    fn calls_in(&self, conditions: &[Term]) -> Vec<definitions::Call> {
        let (terms, mut calls) = (&self.explorer.terms, Vec::new());
        for (function, args) in
            terms.nodes(conditions).into_iter().rev().filter_map(|node| Function::called_by(terms, node))
        {
            let sort = self.explorer.context.axioms.sort_of(terms, function);
            calls.extend(
                sort.map(|sort| definitions::Call { function, args: args.to_vec(), sort })
                    .filter(|it| !calls.contains(it)),
            );
        }
        calls
    }

    fn step_of(&mut self, start: &Path, shape: &Shape<M::Cell>, state: &State<M>) -> Step {
        Step {
            conditions: state.path.since(start.len()),
            next: shape.parts.iter().map(|part| self.read_part(state, part)).collect(),
        }
    }

    /// The checks that the proof rests on, besides the invariant's truth on entry. Returns the ways round the loop.
    fn conclude(
        &mut self,
        entry: &State<M>,
        start: &Path,
        shape: &Shape<M::Cell>,
        invariant: Term,
        iteration: &Iteration<M>,
    ) -> Result<Vec<Step>, Halt<M>> {
        let mut written = shape.clone();
        let is_covered = iteration.again.iter().all(|state| self.widen(&mut written, entry, state).is_some())
            && written.values() == shape.values();
        if !is_covered {
            return Err(Halt::Exhausted(Gap::NotInductive));
        }
        let steps: Vec<Step> = iteration.again.iter().map(|state| self.step_of(start, shape, state)).collect();
        if self.keeps(start, shape, &steps, invariant) { Ok(steps) } else { Err(Halt::Exhausted(Gap::NotInductive)) }
    }

    /// Whether each step keeps the closed forms and `invariant`.
    fn keeps(&mut self, start: &Path, shape: &Shape<M::Cell>, steps: &[Step], invariant: Term) -> bool {
        steps.iter().all(|step| {
            let mut goals = shape.closed_form_goals(&mut self.explorer.terms, step);
            let after = shape.after(&mut self.explorer.terms, step).apply(&mut self.explorer.terms, invariant);
            goals.extend(self.explorer.terms.conjuncts(after));
            let premises = [start.conditions(), step.conditions.clone()].concat();
            goals.into_iter().all(|goal| self.follows(&premises, goal))
        })
    }

    /// `None` if `goal` follows from `premises`.
    fn objection(&mut self, premises: &[Term], goal: Term) -> Option<Answer> {
        let (denial, timeout) = (self.explorer.terms.not(goal), self.pass.timeout);
        let mut conditions = [premises, &[denial]].concat();
        if self.pass.uses_theorems.get() {
            if number_theory::trusts_a_test(&self.explorer.terms, &conditions) {
                self.explorer.note(primes::PROBABLY_PRIME);
            }
            conditions.extend(number_theory::theorems(&mut self.explorer.terms, &conditions));
        }
        if self.pass.effort >= Effort::Deep {
            conditions.extend(products::equivalences(
                &mut self.explorer.terms,
                &self.explorer.context.axioms,
                &conditions,
            ));
        }
        let answer = self.explorer.check(&conditions, timeout);
        self.pass.has_doubted.set(self.pass.has_doubted.get() || matches!(answer, Answer::Unknown(_)));
        Some(answer).filter(|answer| !matches!(answer, Answer::Unsat))
    }

    fn follows(&mut self, premises: &[Term], goal: Term) -> bool {
        self.objection(premises, goal).is_none()
    }

    /// A failure past a generalised loop may only show that the invariant is too weak. If a replay does not confirm
    /// it, the pass is over.
    fn examine(&mut self, path: &Path) -> Result<(), Halt<M>> {
        let (mut conditions, counters) = (path.conditions(), self.pass.counters.borrow().clone());
        if self.follows(&conditions, Term::FALSE) {
            return Ok(());
        }
        for most in ITERATIONS_TO_REPLAY {
            let length = conditions.len();
            conditions.extend(
                counters
                    .iter()
                    .map(|&iterations| self.explorer.terms.ule(iterations, Term::small(iterations.width(), most))),
            );
            if let Some(Answer::Sat(model)) = self.objection(&conditions, Term::FALSE) {
                let inputs = Assignment::of_model(&self.explorer.terms, &model);
                let Some(Ok(refutation)) = self.explorer.replay(inputs, WORK_TO_REPLAY + 200 * most) else { break };
                return Err(Halt::Refuted(refutation));
            }
            conditions.truncate(length);
        }
        let (conditions, known) = (path.conditions(), self.pass.calls.borrow().clone());
        let new: Vec<_> = self.calls_in(&conditions).into_iter().filter(|call| !known.contains(call)).collect();
        let has_learnt = self.learn_from(&conditions) || !new.is_empty() || self.pass.has_left_out.take();
        self.pass.proposes_all.set(true);
        self.pass.has_learnt.set(has_learnt);
        self.pass.calls.borrow_mut().extend(new);
        Err(Halt::Exhausted(Gap::NotInductive))
    }

    /// Puts in the number of iterations, if leaving this way fixes it. Later terms are much simpler for it.
    fn settle_count(&mut self, state: &mut State<M>, shape: &Shape<M::Cell>, counts: &[Term]) {
        self.settle(state, shape.iterations, counts);
    }

    /// Puts in the first of `values` that `variable` must have.
    fn settle(&mut self, state: &mut State<M>, variable: Term, values: &[Term]) {
        for &value in values.iter().filter(|value| value.width() == variable.width()) {
            let is_it = self.explorer.terms.eq(variable, value);
            if state.contents().any(|it| mentions(&self.explorer.terms, it.1, &[variable]))
                && self.follows(&state.path.conditions(), is_it)
            {
                return state.substitute(&mut self.explorer.terms, variable, value);
            }
        }
    }
}
