//! Proves a loop for any number of laps, by running its body once from a state that stands for every arrival at its head.
//!
//! Rehearsals find what the body writes (`shape`), `candidates` proposes invariants, and `sift` keeps those that
//! survive. None of that is trusted: the body is run a last time under the invariant, and `conclude` checks that it
//! wrote nothing else, kept the invariant, and made a measure fall. The paths that leave the loop then go on as usual.

mod candidates;
mod describe;
mod shape;
mod sift;

use crate::concrete::{Replay, replay};
use crate::explore::{Activation, Explorer, Halt, Lap, States};
use crate::path::Path;
use crate::state::State;
use crate::{Assignment, At, Cx, Induction, Machine, Pc, Site};
use everypath_solver::Answer;
use everypath_term::Term;
use shape::{Guessing, Shape};
use std::time::Duration;

const MOST_REHEARSALS: usize = 8;
/// A loop on known conditions is generalised after this many laps, once such a loop has run too long.
const MOST_KNOWN_LAPS: usize = 300;
/// A failure is looked for within this many laps, and then within more.
const LAPS_TO_REPLAY: [u64; 2] = [1 << 11, 1 << 21];
const WORK_TO_REPLAY: u64 = 3_000_000;
const NO_INVARIANT: &str = "no invariant was found";

/// The settings and results of one exploration with induction.
pub struct Pass<M: Machine> {
    /// The heads of the loops that unrolling had to cut off.
    pub loops: Vec<Site<M>>,
    pub includes_known_loops: bool,
    /// Whether to propose more than bounds on the number of laps and the user's own invariants.
    pub is_thorough: bool,
    pub patience: Duration,
    /// Whether more time might have helped.
    pub has_doubted: bool,
    pub proofs: Vec<Induction<M>>,
    /// The variables that count laps.
    pub counters: Vec<Term>,
    /// In a rehearsal, the paths that failed or were cut off. They are not accounted for.
    pub overheard: Option<Vec<Path>>,
}

impl<M: Machine> Pass<M> {
    pub fn new(loops: Vec<Site<M>>, includes_known_loops: bool, is_thorough: bool, patience: Duration) -> Pass<M> {
        let (proofs, counters) = (Vec::new(), Vec::new());
        Pass {
            loops,
            includes_known_loops,
            is_thorough,
            patience,
            has_doubted: false,
            proofs,
            counters,
            overheard: None,
        }
    }

    /// Whether to stop unrolling the loop at `pc`, of whose `laps` some were `unknown` to be taken.
    pub fn takes_over(&self, routine: &M::Routine, pc: Pc, laps: usize, unknown: usize, bound: usize) -> bool {
        let was_cut = || self.loops.iter().any(|head| head.pc == pc && head.routine == *routine);
        unknown > bound || (unknown > 0 && was_cut()) || (self.includes_known_loops && laps > MOST_KNOWN_LAPS)
    }
}

/// One way round the loop.
#[derive(Clone)]
struct Step {
    conditions: Vec<Term>,
    /// For each part of the shape.
    next: Vec<Term>,
}

/// What a run of the body showed, with nothing assumed.
struct Rehearsal {
    steps: Vec<Step>,
    /// Of the paths that leave the loop or fail.
    other_conditions: Vec<Term>,
}

impl<M: Machine> Explorer<'_, M> {
    fn pass(&mut self) -> &mut Pass<M> {
        self.induction.as_mut().expect("only a pass with induction generalises loops")
    }

    /// `entry` has just come back to the head of the loop that lies between the ranks `head` and `end`.
    pub fn induct(
        &mut self,
        run: &mut Activation<'_, M>,
        entry: &State<M>,
        [head, end]: [u32; 2],
    ) -> Result<(), Halt<M>> {
        let mut plain = self.empty_shape(entry);
        let rehearsal = self.rehearse(run, entry, [head, end], &mut plain)?;
        let mut tried = None;
        for guessing in [Guessing::FromSamples, Guessing::None] {
            let (shape, rehearsal) = plain.with_closed_forms(&mut self.terms, &rehearsal, guessing);
            if tried.replace(shape.values()) == Some(shape.values()) {
                break;
            }
            let mut start = self.generalise(entry, &shape);
            let given = self.given_invariants(run, &start);
            let proposal = candidates::propose(&mut self.terms, entry.path.facts(), &shape, &rehearsal);
            let claims: Vec<Term> = given.iter().map(|&(claim, _)| claim).collect();
            let tiers =
                [proposal.on_laps, claims, if self.pass().is_thorough { proposal.on_values } else { Vec::new() }];
            let invariant = self.sift(&entry.path, &shape, &rehearsal.steps, tiers);
            let whole = self.terms.all(invariant.iter().copied());
            // It holds on entry, so if it cannot hold, nothing enters.
            let Some(path) = start.path.assuming(&mut self.terms, whole) else { return Ok(()) };
            start.path = path;
            if guessing == Guessing::FromSamples && !self.keeps(&start.path, &shape, &rehearsal.steps, Term::TRUE) {
                continue;
            }
            self.pass().counters.push(shape.laps);
            let (lap, ended) = self.run_lap(run, start.clone(), [head, end])?;
            let measure = self.conclude(entry, &start.path, &shape, whole, &lap, &proposal.measures)?;
            if self.pass().overheard.is_none() {
                let proof = self.describe(entry, &shape, &invariant, &given, measure);
                self.pass().proofs.push(proof);
            }
            run.ended.extend(ended);
            for mut state in lap.left {
                self.settle_count(&mut state, &shape, &proposal.counts);
                if let Some(state) = self.arrive(run, state)? {
                    run.ready.push(state);
                }
            }
            return Ok(());
        }
        Err(Halt::Exhausted(NO_INVARIANT))
    }

    /// Runs the body from ever more general states, until it writes nothing new: a write may hide behind `i == 1000`.
    fn rehearse(
        &mut self,
        run: &Activation<'_, M>,
        entry: &State<M>,
        ranks: [u32; 2],
        shape: &mut Shape<M::Cell>,
    ) -> Result<Rehearsal, Halt<M>> {
        for _ in 0..MOST_REHEARSALS {
            let outer = self.pass().overheard.replace(Vec::new());
            let start = self.generalise(entry, shape);
            let outcome = self.run_lap(run, start, ranks);
            let failed = std::mem::replace(&mut self.pass().overheard, outer).unwrap_or_default();
            let ((lap, ended), before) = (outcome?, shape.values());
            for state in &lap.again {
                self.widen(shape, entry, state).ok_or(Halt::Exhausted(NO_INVARIANT))?;
            }
            if shape.values() == before {
                let others = lap.left.iter().chain(&ended).map(|state| state.path.clone()).chain(failed);
                let others: Vec<Path> =
                    others.collect::<Vec<Path>>().into_iter().chain(self.look_ahead(run, lap.left)).collect();
                let other_conditions = others.iter().rev().flat_map(|path| path.since(entry.path.len())).collect();
                let steps = lap.again.iter().map(|state| self.step_of(&entry.path, shape, state)).collect();
                return Ok(Rehearsal { steps, other_conditions });
            }
        }
        Err(Halt::Exhausted(NO_INVARIANT))
    }

    /// The paths that fail after the loop. What they test is often the invariant itself.
    fn look_ahead(&mut self, run: &Activation<'_, M>, left: States<M>) -> Vec<Path> {
        if !self.pass().is_thorough || self.pass().overheard.is_some() || run.lap.is_some() {
            return Vec::new();
        }
        self.pass().overheard = Some(Vec::new());
        // A rehearsal that halts has only told less.
        let ended: States<M> =
            left.into_iter().flat_map(|state| self.run_apart(run, state).unwrap_or_default()).collect();
        ended.into_iter().map(|state| state.path).chain(self.pass().overheard.take().unwrap_or_default()).collect()
    }

    fn step_of(&mut self, start: &Path, shape: &Shape<M::Cell>, state: &State<M>) -> Step {
        Step {
            conditions: state.path.since(start.len()),
            next: shape.parts.iter().map(|part| self.read_part(state, part)).collect(),
        }
    }

    fn given_invariants(&mut self, run: &Activation<'_, M>, start: &State<M>) -> Vec<(Term, String)> {
        let (machine, mut state) = (&self.engine.machine, start.clone());
        let at = At { routine: run.routine, entry: run.entry, pc: start.progress.pc };
        machine
            .invariants(at, &mut Cx { terms: &mut self.terms, machine, context: &mut self.context, state: &mut state })
    }

    /// The checks that the proof rests on, besides the invariant's truth on entry. Returns the measure that falls.
    fn conclude(
        &mut self,
        entry: &State<M>,
        start: &Path,
        shape: &Shape<M::Cell>,
        invariant: Term,
        lap: &Lap<M>,
        measures: &[Term],
    ) -> Result<Option<Term>, Halt<M>> {
        let mut written = shape.clone();
        let is_covered = lap.again.iter().all(|state| self.widen(&mut written, entry, state).is_some())
            && written.values() == shape.values();
        if !is_covered {
            return Err(Halt::Exhausted(NO_INVARIANT));
        }
        let steps: Vec<Step> = lap.again.iter().map(|state| self.step_of(start, shape, state)).collect();
        if !self.keeps(start, shape, &steps, invariant) {
            return Err(Halt::Exhausted(NO_INVARIANT));
        } else if !self.engine.machine.claims_termination() {
            return Ok(None);
        }
        let falls = |&measure: &Term| {
            steps.iter().all(|step| {
                let after = shape.after(&mut self.terms, step).apply(&mut self.terms, measure);
                let goal = self.terms.ult(after, measure);
                self.follows(&[start.conditions(), step.conditions.clone()].concat(), goal)
            })
        };
        measures.iter().copied().find(falls).map(Some).ok_or(Halt::Exhausted("the loop was not shown to end"))
    }

    /// Whether each step keeps the closed forms and `invariant`.
    fn keeps(&mut self, start: &Path, shape: &Shape<M::Cell>, steps: &[Step], invariant: Term) -> bool {
        steps.iter().all(|step| {
            let mut goals = shape.closed_form_goals(&mut self.terms, step);
            let after = shape.after(&mut self.terms, step).apply(&mut self.terms, invariant);
            goals.extend(self.terms.conjuncts(after));
            let premises = [start.conditions(), step.conditions.clone()].concat();
            goals.into_iter().all(|goal| self.follows(&premises, goal))
        })
    }

    /// `None` if `goal` follows from `premises`.
    fn objection(&mut self, premises: &[Term], goal: Term) -> Option<Answer> {
        let (denial, patience) = (self.terms.not(goal), self.pass().patience);
        let answer = self.check(&[premises, &[denial]].concat(), patience);
        self.pass().has_doubted |= matches!(answer, Answer::Unknown(_));
        Some(answer).filter(|answer| !matches!(answer, Answer::Unsat))
    }

    fn follows(&mut self, premises: &[Term], goal: Term) -> bool {
        self.objection(premises, goal).is_none()
    }

    /// A failure past a generalised loop may only show that the invariant is too weak. If a replay does not confirm
    /// it, the pass is over.
    pub fn examine_generalised(&mut self, path: &Path) -> Result<(), Halt<M>> {
        let (mut conditions, counters) = (path.conditions(), self.pass().counters.clone());
        if self.follows(&conditions, Term::FALSE) {
            return Ok(());
        }
        let (start, body) = self.property.expect("a symbolic run has a property");
        for most in LAPS_TO_REPLAY {
            let length = conditions.len();
            conditions.extend(counters.iter().map(|&laps| self.terms.ule(laps, Term::small(laps.width(), most))));
            if let Some(Answer::Sat(model)) = self.objection(&conditions, Term::FALSE) {
                let inputs = Assignment::of_model(&self.terms, &model);
                let Replay::Failed(refutation) = replay(self.engine, start, body, inputs, WORK_TO_REPLAY + 200 * most)
                else {
                    break;
                };
                return Err(Halt::Refuted(refutation));
            }
            conditions.truncate(length);
        }
        Err(Halt::Exhausted(NO_INVARIANT))
    }

    /// Puts in the number of laps, if leaving this way fixes it. Later terms are much simpler for it.
    fn settle_count(&mut self, state: &mut State<M>, shape: &Shape<M::Cell>, counts: &[Term]) {
        for &count in counts {
            let is_count = self.terms.eq(shape.laps, count);
            if self.follows(&state.path.conditions(), is_count) {
                state.substitute(&mut self.terms, shape.laps, count);
                return;
            }
        }
    }
}
