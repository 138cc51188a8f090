//! Runs every path through one subroutine. Paths wait for each other at blocks, in the order of their ranks.

use crate::cx::Context;
use crate::inputs::Inputs;
use crate::invoke::Calls;
use crate::ledger::Ledger;
use crate::limits::{Meter, STEPS_BETWEEN_CHECKS};
use crate::path::Path;
use crate::state::{Control, Frame, Location, State};
use crate::{
    At, Case, Cx, Edges, Ending, Engine, FastForward, Flow, Gap, Generaliser, Jumps, Lemma, Limits, Machine, Pc,
    Progress, Rank, Refutation, Repeater, Script, Start, Step, Stop, scope,
};
use everypath_solver::{Solver, SolverStats};
use everypath_term::{Term, Terms};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

/// For each round: how often a loop may go round on an unknown condition, and how many values a term may take.
pub const BOUNDS: [usize; 4] = [4, 32, 260, 2100];
/// What a split costs, in steps.
pub const WORK_OF_SPLIT: u64 = 100;
/// How long past the deadline a single step may go on.
const TIME_FOR_LAST_STEP: Duration = Duration::from_secs(1);

pub type States<M> = Vec<Box<State<M>>>;

/// Sees the state before each step of a concrete run, and ends the run by returning false.
pub type Watcher<'w, M> = Box<dyn FnMut(At<'_, M>, &mut Cx<'_, M>) -> bool + 'w>;

/// Ends more than the current path.
pub enum Halt<M: Machine> {
    Refuted(Box<Refutation<M>>),
    /// The whole exploration is over, for this reason.
    Exhausted(Gap),
    /// The innermost summary cannot be made.
    Abandoned,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub steps: u64,
    pub splits: u64,
    pub merges: u64,
    pub solver: SolverStats,
}

impl std::ops::AddAssign for Effort {
    fn add_assign(&mut self, other: Effort) {
        let Effort { steps, splits, merges, solver: SolverStats { queries, sent, waited } } = other;
        self.steps += steps;
        self.splits += splits;
        self.merges += merges;
        self.solver.queries += queries;
        self.solver.sent += sent;
        self.solver.waited += waited;
    }
}

pub struct Explorer<'e, M: Machine> {
    pub engine: &'e Engine<M>,
    pub terms: Terms,
    pub(crate) solver: Solver,
    pub context: Context<M>,
    pub calls: Calls<'e, M>,
    pub ledger: Ledger<M>,
    pub limits: Limits,
    pub(crate) meter: Meter,
    /// Steps, with other work counted as steps.
    pub work: u64,
    pub(crate) effort: Effort,
    pub progress: Rc<Progress>,
    pub merges: bool,
    /// If set, other inputs are left out.
    pub case: Option<Case<'e>>,
    /// The conditions that tell the sides of each merge apart, oldest first.
    pub(crate) selectors: Vec<Term>,
    /// What a failing input is replayed on.
    pub property: Option<(&'e Start<M>, &'e Script<M>)>,
    /// The states that wait in all subroutines under way.
    pub(crate) waiting: usize,
    pub(crate) nested_cases: usize,
    pub(crate) generaliser: Option<Rc<dyn Generaliser<M> + 'e>>,
    pub repeater: Option<Rc<dyn Repeater<M> + 'e>>,
    /// Each query gets their instances.
    pub lemmas: Vec<Lemma>,
    /// In a survey, the number of the current function.
    pub(crate) surveying: Option<usize>,
    pub(crate) watcher: Option<Watcher<'e, M>>,
    /// Whether to use `Machine::fast_forward`.
    pub fast_forwards: bool,
    /// Set in a search.
    pub edges: Option<Box<Edges<M>>>,
}

/// One run of one subroutine.
pub struct Activation<'r, M: Machine> {
    pub routine: &'r M::Routine,
    pub entry: Pc,
    pub path: Path,
    height: usize,
    pub ready: States<M>,
    parked: BTreeMap<(u32, Pc), States<M>>,
    parked_count: usize,
    /// The work that had been done when a loop on known conditions was first seen.
    pub(crate) looping_since: Option<u64>,
    pub ended: States<M>,
    /// Set if only one iteration of a loop is run.
    pub iteration: Option<Iteration<M>>,
}

pub struct Iteration<M: Machine> {
    /// The rank of the loop's head, and one past its blocks.
    ranks: [u32; 2],
    pub again: States<M>,
    pub left: States<M>,
}

impl<'r, M: Machine> Activation<'r, M> {
    fn new(routine: &'r M::Routine, entry: Pc, height: usize, path: Path) -> Activation<'r, M> {
        let (ready, parked, ended) = (Vec::new(), BTreeMap::new(), Vec::new());
        Activation {
            routine,
            entry,
            path,
            height,
            ready,
            parked,
            parked_count: 0,
            looping_since: None,
            ended,
            iteration: None,
        }
    }

    /// Another run of the same subroutine, from `state` on.
    pub(crate) fn beside(&self, state: &State<M>) -> Activation<'r, M> {
        Activation::new(self.routine, self.entry, self.height, state.path.clone())
    }

    pub fn waiting(&self) -> usize {
        self.ready.len() + self.parked_count
    }
}

impl<'e, M: Machine> Explorer<'e, M> {
    pub fn new(engine: &'e Engine<M>, inputs: Inputs, limits: Limits) -> Explorer<'e, M> {
        let mut terms = engine.machine.terms();
        terms.alarm = Some(limits.deadline + limits.grace + TIME_FOR_LAST_STEP);
        terms.interrupt = Some(engine.backend.interrupt());
        let mut solver = Solver::new(engine.backend.clone());
        solver.pacer = limits.pacer.clone();
        if engine.options.summaries {
            solver.use_contracts();
        }
        Explorer {
            engine,
            terms,
            solver,
            merges: engine.options.merge && matches!(inputs, Inputs::Symbolic),
            context: Context::new(inputs),
            calls: Calls::new(engine),
            ledger: Ledger::default(),
            limits,
            meter: Meter::default(),
            work: 0,
            effort: Effort::default(),
            progress: Rc::default(),
            case: None,
            selectors: Vec::new(),
            property: None,
            waiting: 0,
            nested_cases: 0,
            generaliser: None,
            repeater: None,
            lemmas: Vec::new(),
            surveying: None,
            watcher: None,
            fast_forwards: false,
            edges: None,
        }
    }

    pub fn effort(&self) -> Effort {
        Effort { solver: self.solver.stats, ..self.effort }
    }

    pub fn use_unsat_cache(&mut self, unsat_cache: std::sync::Arc<everypath_solver::UnsatCache>) {
        self.solver.unsat_cache = Some(unsat_cache);
    }

    /// Returns the one that it replaces.
    pub fn set_generaliser(
        &mut self,
        generaliser: Option<Rc<dyn Generaliser<M> + 'e>>,
    ) -> Option<Rc<dyn Generaliser<M> + 'e>> {
        self.context.is_inducting = generaliser.is_some();
        std::mem::replace(&mut self.generaliser, generaliser)
    }

    /// What the user says holds at the head of the loop where `state` is.
    pub fn given_invariants(&mut self, run: &Activation<'_, M>, state: &State<M>) -> Vec<(Term, String)> {
        let (machine, state) = (&self.engine.machine, &mut state.clone());
        let at = At { routine: run.routine, entry: run.entry, height: run.height, pc: state.control.pc };
        machine.invariants(at, &mut Cx { terms: &mut self.terms, machine, context: &mut self.context, state })
    }

    pub fn bound(&self) -> usize {
        BOUNDS[self.context.round]
    }

    pub fn read(&mut self, state: &State<M>, location: Location<M::Cell>) -> Term {
        scope::read(&self.engine.machine, &mut self.terms, &mut self.context.scopes, state, location)
    }

    /// Runs `routine` as the outermost frame of each state, and returns those that reach its end.
    pub fn run_outermost(&mut self, routine: &M::Routine, states: States<M>) -> Result<States<M>, Halt<M>> {
        self.meter.is_winding_down = false;
        self.context.routines = vec![routine.clone()];
        let mut ended = Vec::new();
        for mut state in states {
            (state.frame, state.ending) = (Frame::default(), None);
            ended.extend(self.run(routine, 0, state)?);
        }
        Ok(ended)
    }

    /// Returns the states that leave the subroutine at `entry`, or end its frame.
    pub fn run(&mut self, routine: &M::Routine, entry: Pc, mut state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        state.control = Control { pc: entry, ..Default::default() };
        let mut run = Activation::new(routine, entry, state.frame.stack.len(), state.path.clone());
        self.drain(&mut run, state)?;
        Ok(run.ended)
    }

    /// Runs `state` to the end of the subroutine, without waiting for the other states of `run`.
    pub fn run_apart(&mut self, run: &Activation<'_, M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        let mut own = run.beside(&state);
        self.drain(&mut own, state).map(|()| own.ended)
    }

    /// Runs `state` from the head of a loop until it is back or out. Also returns the states that end the subroutine.
    pub fn run_iteration(
        &mut self,
        run: &Activation<'_, M>,
        state: Box<State<M>>,
        ranks: [u32; 2],
    ) -> Result<(Iteration<M>, States<M>), Halt<M>> {
        let mut own = run.beside(&state);
        own.iteration = Some(Iteration { ranks, again: Vec::new(), left: Vec::new() });
        self.context.generalised_loops += 1;
        let drained = self.drain(&mut own, state);
        self.context.generalised_loops -= 1;
        drained?;
        let iteration = own.iteration.expect("it was set above");
        Ok((Iteration { again: self.merge_all(iteration.again), ..iteration }, own.ended))
    }

    fn drain(&mut self, run: &mut Activation<'_, M>, first: Box<State<M>>) -> Result<(), Halt<M>> {
        self.advance(run, first)?;
        loop {
            while let Some(state) = run.ready.pop() {
                self.advance(run, state)?;
            }
            let Some((_, group)) = run.parked.pop_first() else { return Ok(()) };
            run.parked_count -= group.len();
            let mut group = self.merge_all(group);
            // States that cannot be merged multiply, so it pays to look whether they are real.
            if group.len() > 1 && !self.is_past_deadline() {
                group.retain(|state| self.seems_feasible(&state.path));
            }
            run.ready = group;
        }
    }

    /// Runs one state until it splits, waits or ends.
    fn advance(&mut self, run: &mut Activation<'_, M>, mut state: Box<State<M>>) -> Result<(), Halt<M>> {
        loop {
            if self.is_check_due() {
                self.check_limits(run)?;
            }
            if self.meter.is_winding_down && !state.unwinding {
                return self.record_time_out();
            }
            match self.execute(run, &mut state) {
                Ok(Flow::Next(pc)) => state.control.pc = pc,
                Ok(Flow::Jump(pc)) => {
                    state.frame.record_jump(state.control.pc);
                    state.control.pc = pc;
                    let Some(alone) = self.arrive(run, state)? else { return Ok(()) };
                    state = alone;
                }
                Ok(Flow::Enter(entry)) => return self.enter(run, state, entry),
                Ok(Flow::Call(callee)) => return self.call(run, state, *callee),
                Ok(Flow::Leave) => {
                    state.ending = Some(Ending::Leave);
                    run.ended.push(state);
                    return Ok(());
                }
                Ok(Flow::Exit(exit, results)) => {
                    (state.frame, state.unwinding) = (Frame::default(), M::rolls_back(exit));
                    state.ending = Some(Ending::Exit(exit, results));
                    run.ended.push(state);
                    return Ok(());
                }
                Ok(Flow::Fail(failure)) => return self.record_failure(&state, *failure),
                Ok(Flow::Repeat(repetition)) => return self.repeat(run, state, *repetition),
                Err(stop) => return self.stopped(run, state, stop),
            }
        }
    }

    /// The inner loop: steps until the scheduler has something to do.
    fn execute(&mut self, run: &mut Activation<'_, M>, state: &mut State<M>) -> Step<M> {
        let mut at = At { routine: run.routine, entry: run.entry, height: run.height, pc: state.control.pc };
        let machine = &self.engine.machine;
        let is_alone = run.waiting() == 0 && self.generaliser.is_none();
        let mut cx = Cx { terms: &mut self.terms, machine, context: &mut self.context, state };
        if let Some(ending) = cx.state.ending.take() {
            cx.begin();
            return machine.resume(at, &ending, &mut cx).inspect_err(|_| {
                cx.undo();
                cx.state.ending = Some(ending);
            });
        }
        if let Some(watcher) = &mut self.watcher {
            self.work += 1;
            return if watcher(at, &mut cx) { cx.attempt(at).inspect_err(|_| cx.undo()) } else { Err(Stop::Pruned) };
        }
        let mut edges = self.edges.as_deref_mut().map(|edges| (edges.number_of(run.routine), edges));
        let mut steps = 0;
        let fast_forwards = self.fast_forwards && is_alone && !cx.terms.watches_comparisons();
        let outcome = loop {
            if fast_forwards && steps < STEPS_BETWEEN_CHECKS && cx.state.path.is(&run.path) {
                let jumps = Jumps { edges: edges.as_mut().map(|(it, edges)| (*it, &mut **edges)), path: &run.path };
                let (frame, most_steps) = (&mut cx.state.frame, STEPS_BETWEEN_CHECKS - steps);
                if let Some((pc, taken)) = machine.fast_forward(
                    at,
                    FastForward { terms: cx.terms, frame, jumps, is_metered: cx.context.is_metered, most_steps },
                ) {
                    (at.pc, cx.state.control.pc, steps) = (pc, pc, steps + taken);
                }
            }
            steps += 1;
            at.pc = match cx.attempt(at) {
                Ok(Flow::Next(pc)) => pc,
                Ok(Flow::Jump(pc)) => {
                    if let Some((routine, edges)) = &mut edges {
                        edges.take(*routine, at.pc, pc, &cx.state.path);
                    }
                    if !(is_alone && steps < STEPS_BETWEEN_CHECKS && cx.state.path.is(&run.path)) {
                        break Ok(Flow::Jump(pc));
                    }
                    cx.state.frame.record_jump(at.pc);
                    pc
                }
                other => break other,
            };
            cx.state.control.pc = at.pc;
        };
        if outcome.is_err() {
            cx.undo();
        }
        if steps >= STEPS_BETWEEN_CHECKS {
            self.note_known_loop(run);
        }
        self.work += steps;
        self.effort.steps += steps;
        outcome
    }

    /// At the start of a block. Gives the state back if no other could meet it there.
    pub fn arrive(
        &mut self,
        run: &mut Activation<'_, M>,
        mut state: Box<State<M>>,
    ) -> Result<Option<Box<State<M>>>, Halt<M>> {
        if run.waiting() == 0 && state.path.is(&run.path) && self.generaliser.is_none() {
            return Ok(Some(state));
        }
        let at = At { routine: run.routine, entry: run.entry, height: run.height, pc: state.control.pc };
        let Some(Rank { position, loop_end }) = self.engine.machine.rank(at, &state.frame.stack) else {
            return Ok(Some(state));
        };
        if let Some(Iteration { ranks: [head, end], again, left }) = &mut run.iteration
            && !(*head + 1..*end).contains(&position)
        {
            if position == *head { again } else { left }.push(state);
            return Ok(None);
        }
        let previous = std::mem::replace(&mut state.control.rank, position);
        state.unwinding = false;
        let goes_back = position <= previous;
        if goes_back && !self.count_iteration(run, &mut state, loop_end)? {
            return Ok(None);
        } else if let Some(end) = loop_end.filter(|_| !goes_back && self.generaliser.is_some())
            && self.enter_loop(run, &state, end)?
        {
            return Ok(None);
        }
        let key = (if goes_back { loop_end.unwrap_or(previous) } else { position }, at.pc);
        if run.ready.is_empty() && run.parked.first_key_value().is_none_or(|(first, _)| key < *first) {
            return Ok(Some(state));
        }
        run.parked.entry(key).or_default().push(state);
        run.parked_count += 1;
        Ok(None)
    }

    pub(crate) fn stopped(
        &mut self,
        run: &mut Activation<'_, M>,
        mut state: Box<State<M>>,
        stop: Stop,
    ) -> Result<(), Halt<M>> {
        match stop {
            Stop::Split(condition) => {
                self.work += WORK_OF_SPLIT;
                self.effort.splits += 1;
                match [true, false].map(|holds| state.path.deciding(&mut self.terms, condition, holds)) {
                    [Some(only), Some(_)] if self.watcher.is_some() => state.path = only,
                    [Some(taken), Some(other)] => {
                        run.ready.push(state.on_path(other));
                        state.path = taken;
                    }
                    [Some(only), None] | [None, Some(only)] => state.path = only,
                    [None, None] => return Ok(()),
                }
                run.ready.push(state);
            }
            Stop::Enumerate(term, what) => return self.enumerate(run, state, term, what),
            Stop::Confirm if self.may_be_feasible(&state.path) => {
                self.context.confirmed = Some(state.path.clone());
                run.ready.push(state);
            }
            Stop::Pruned | Stop::Confirm => {}
            Stop::Rejected => return self.record_rejection(&state),
            Stop::Cut(bound) => self.record_gap(&state, Gap::Bound(*bound)),
            Stop::Unsupported(what) => self.record_gap(&state, Gap::Unsupported(what)),
            Stop::GaveUp(why) => self.record_gap(&state, Gap::GaveUp(why)),
            Stop::NeedsCaller => return Err(Halt::Abandoned),
            Stop::NeedsMetering if !self.context.scopes.is_empty() || self.surveying.is_some() => {
                self.record_gap(&state, Gap::Unmetered)
            }
            Stop::NeedsMetering if self.may_be_feasible(&state.path) => {
                self.ledger.needs_metering = true;
                return Err(Halt::Exhausted(Gap::Unmetered));
            }
            Stop::NeedsMetering => {}
        }
        Ok(())
    }
}
