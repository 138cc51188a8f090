//! Runs every path through one subroutine. Paths wait for each other at blocks, in the order of their ranks.

use crate::archive::Archive;
use crate::cx::Context;
use crate::induct::Pass;
use crate::inputs::Inputs;
use crate::invoke::Calls;
use crate::ledger::Ledger;
use crate::library::Library;
use crate::path::Path;
use crate::state::{Frame, Laps, Location, State};
use crate::{
    At, Cx, Effort, Ending, Engine, Flow, GapKind, Machine, Method, Pc, Rank, Refutation, Site, Start, Step, Stop,
    scope,
};
use everypath_solver::{Answer, Solver};
use everypath_term::{OUT_OF_MEMORY, Term, Terms, U256};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// For each round: how often a loop may go round on an unknown condition, and how many values a term may take.
pub const BOUNDS: [usize; 4] = [4, 32, 260, 2100];
/// Clocks and limits are looked at after this many steps.
const STEPS_BETWEEN_CHECKS: u64 = 4096;
/// What a split costs, in steps.
pub const WORK_OF_SPLIT: u64 = 100;
/// A loop on known conditions that runs for this long is worth a try at induction.
const TIME_OF_LONG_LOOP: Duration = Duration::from_millis(400);
const LAPS_BETWEEN_CHECKS: usize = 512;
pub const LONG_LOOP: &str = "a loop on known conditions is long";
const PATIENCE_IN_SURVEY: Duration = Duration::from_millis(60);
/// How long past the deadline a single step may go on.
const GRACE: Duration = Duration::from_secs(1);
const MOST_WAITING_STATES: usize = 100_000;

pub type States<M> = Vec<Box<State<M>>>;

/// Sees the state before each step of a concrete run, and ends the run by returning false.
pub type Watcher<'w, M> = Box<dyn FnMut(At<'_, M>, &mut Cx<'_, M>) -> bool + 'w>;

/// Ends more than the current path.
pub enum Halt<M: Machine> {
    Refuted(Box<Refutation<M>>),
    /// The whole exploration is over, for this reason.
    Exhausted(&'static str),
    /// The innermost summary cannot be made.
    Abandoned,
}

pub struct Limits {
    /// After this, only paths that are unwinding go on, so that failures already met are still reported.
    pub wind_down: Instant,
    pub deadline: Instant,
    pub work: u64,
}

pub struct Explorer<'e, M: Machine> {
    pub engine: &'e Engine<M>,
    pub library: &'e Library<M>,
    pub archive: Option<&'e Archive<M>>,
    pub summarises_all: bool,
    /// In a survey, the number of the current function.
    pub surveying: Option<usize>,
    pub terms: Terms,
    pub solver: Solver,
    pub context: Context<M>,
    pub calls: Calls<M>,
    pub ledger: Ledger<M>,
    pub effort: Effort,
    pub limits: Limits,
    pub merges: bool,
    /// Steps, with other work counted as steps.
    pub work: u64,
    /// What a failing input is replayed on. A concrete run has none.
    pub property: Option<(&'e Start<M>, &'e M::Routine)>,
    next_check: u64,
    /// A few steps on large terms may take as long as many others.
    next_check_by_lookups: u64,
    is_winding_down: bool,
    /// The states that wait in all subroutines under way.
    pub waiting: usize,
    pub method: Method<M>,
    pub induction: Option<Pass<M>>,
    /// How many variables induction has made.
    pub generalised: u32,
    /// The heads of the loops that met their bound.
    pub cut_loops: Vec<Site<M>>,
    /// Whether to halt with `LONG_LOOP`.
    pub minds_long_loops: bool,
    has_long_loop: bool,
    pub nested_cases: usize,
    pub watcher: Option<Watcher<'e, M>>,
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
    looping_since: Option<Instant>,
    pub ended: States<M>,
    /// Set if only one lap of a loop is run.
    pub lap: Option<Lap<M>>,
}

pub struct Lap<M: Machine> {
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
            lap: None,
        }
    }

    pub fn waiting(&self) -> usize {
        self.ready.len() + self.parked_count
    }
}

impl<'e, M: Machine> Explorer<'e, M> {
    pub fn new(engine: &'e Engine<M>, inputs: Inputs, limits: Limits) -> Explorer<'e, M> {
        let mut terms = engine.machine.terms();
        terms.alarm = Some(limits.deadline + GRACE);
        Explorer {
            engine,
            library: &engine.library,
            archive: engine.archive.as_ref(),
            summarises_all: engine.options.summarise_all,
            surveying: None,
            terms,
            solver: Solver::new(engine.backend.clone()),
            merges: engine.options.merge && matches!(inputs, Inputs::Symbolic),
            context: Context::new(inputs),
            calls: Calls::default(),
            ledger: Ledger::default(),
            effort: Effort::default(),
            limits,
            work: 0,
            property: None,
            next_check: 0,
            next_check_by_lookups: 0,
            is_winding_down: false,
            waiting: 0,
            method: Method::default(),
            induction: None,
            generalised: 0,
            cut_loops: Vec::new(),
            minds_long_loops: false,
            has_long_loop: false,
            nested_cases: 0,
            watcher: None,
        }
    }

    pub fn bound(&self) -> usize {
        BOUNDS[self.context.round]
    }

    pub fn read(&mut self, state: &State<M>, location: Location<M::Cell>) -> Term {
        scope::read(&self.engine.machine, &mut self.terms, &mut self.context.scopes, state, location)
    }

    /// Runs `routine` as the outermost frame of each state, and returns those that reach its end.
    pub fn run_outermost(&mut self, routine: &M::Routine, states: States<M>) -> Result<States<M>, Halt<M>> {
        self.is_winding_down = false;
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
        state.progress = crate::state::Progress { pc: entry, ..Default::default() };
        let mut run = Activation::new(routine, entry, state.frame.stack.len(), state.path.clone());
        self.drain(&mut run, state)?;
        Ok(run.ended)
    }

    /// Runs `state` to the end of the subroutine, without waiting for the other states of `run`.
    pub fn run_apart(&mut self, run: &Activation<'_, M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        let mut own = Activation::new(run.routine, run.entry, run.height, state.path.clone());
        self.drain(&mut own, state).map(|()| own.ended)
    }

    /// Runs `state` from the head of a loop until it is back or out. Also returns the states that end the subroutine.
    pub fn run_lap(
        &mut self,
        run: &Activation<'_, M>,
        state: Box<State<M>>,
        ranks: [u32; 2],
    ) -> Result<(Lap<M>, States<M>), Halt<M>> {
        let mut own = Activation::new(run.routine, run.entry, run.height, state.path.clone());
        own.lap = Some(Lap { ranks, again: Vec::new(), left: Vec::new() });
        self.drain(&mut own, state)?;
        let lap = own.lap.expect("it was set above");
        Ok((Lap { again: self.merge_all(lap.again), ..lap }, own.ended))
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
            if self.work >= self.next_check || self.terms.lookups() >= self.next_check_by_lookups {
                self.check_limits(run)?;
            }
            if self.is_winding_down && !state.unwinding {
                return self.record_time_out();
            }
            match self.execute(run, &mut state) {
                Ok(Flow::Next(pc)) => state.progress.pc = pc,
                Ok(Flow::Jump(pc)) => {
                    state.frame.record_jump(state.progress.pc);
                    state.progress.pc = pc;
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
                Err(stop) => return self.stopped(run, state, stop),
            }
        }
    }

    /// The inner loop: steps until the scheduler has something to do.
    fn execute(&mut self, run: &mut Activation<'_, M>, state: &mut State<M>) -> Step<M> {
        let mut at = At { routine: run.routine, entry: run.entry, pc: state.progress.pc };
        let machine = &self.engine.machine;
        let is_alone = run.waiting() == 0 && self.induction.is_none();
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
        let mut steps = 0;
        let outcome = loop {
            steps += 1;
            at.pc = match cx.attempt(at) {
                Ok(Flow::Next(pc)) => pc,
                Ok(Flow::Jump(pc)) if is_alone && steps < STEPS_BETWEEN_CHECKS && cx.state.path.is(&run.path) => {
                    cx.state.frame.record_jump(at.pc);
                    pc
                }
                other => break other,
            };
            cx.state.progress.pc = at.pc;
        };
        if outcome.is_err() {
            cx.undo();
        }
        if steps >= STEPS_BETWEEN_CHECKS {
            self.time_loop(run);
        }
        self.work += steps;
        self.effort.steps += steps;
        outcome
    }

    fn check_limits(&mut self, run: &Activation<'_, M>) -> Result<(), Halt<M>> {
        self.next_check = self.work + STEPS_BETWEEN_CHECKS;
        self.next_check_by_lookups = self.terms.lookups() + STEPS_BETWEEN_CHECKS;
        let now = Instant::now();
        self.is_winding_down = now >= self.limits.wind_down;
        if now >= self.limits.deadline || self.engine.backend.is_cancelled() {
            Err(Halt::Exhausted("the time ran out"))
        } else if self.minds_long_loops && self.has_long_loop && self.context.scopes.is_empty() {
            Err(Halt::Exhausted(LONG_LOOP))
        } else if self.terms.is_out_of_memory() {
            Err(Halt::Exhausted(OUT_OF_MEMORY))
        } else if self.work >= self.limits.work && !self.context.scopes.is_empty() {
            Err(Halt::Abandoned)
        } else if self.work >= self.limits.work {
            Err(Halt::Exhausted("the run took too many steps"))
        } else if self.waiting + run.waiting() + run.ended.len() > MOST_WAITING_STATES {
            Err(Halt::Exhausted("there are too many paths that cannot be merged"))
        } else {
            Ok(())
        }
    }

    /// If so, the next step halts.
    pub fn is_past_deadline(&mut self) -> bool {
        let is_past = Instant::now() >= self.limits.deadline;
        if is_past {
            self.next_check = self.work;
        }
        is_past
    }

    fn time_loop(&mut self, run: &mut Activation<'_, M>) {
        self.has_long_loop |=
            self.minds_long_loops && run.looping_since.get_or_insert_with(Instant::now).elapsed() > TIME_OF_LONG_LOOP;
    }

    /// Asks the solver, and has the clock read soon after.
    pub fn check(&mut self, conditions: &[Term], patience: Duration) -> Answer {
        self.next_check = self.work;
        let patience = if self.surveying.is_some() { patience.min(PATIENCE_IN_SURVEY) } else { patience };
        let patience = patience.min(self.limits.deadline.saturating_duration_since(Instant::now()));
        self.solver.check(&mut self.terms, conditions, patience)
    }

    /// At the start of a block. Gives the state back if no other could meet it there.
    pub fn arrive(
        &mut self,
        run: &mut Activation<'_, M>,
        mut state: Box<State<M>>,
    ) -> Result<Option<Box<State<M>>>, Halt<M>> {
        if run.waiting() == 0 && state.path.is(&run.path) && self.induction.is_none() {
            return Ok(Some(state));
        }
        let at = At { routine: run.routine, entry: run.entry, pc: state.progress.pc };
        let growth = state.frame.stack.len() as isize - run.height as isize;
        let Some(Rank { position, loop_end }) = self.engine.machine.rank(at, growth) else { return Ok(Some(state)) };
        if let Some(Lap { ranks: [head, end], again, left }) = &mut run.lap
            && !(*head + 1..*end).contains(&position)
        {
            if position == *head { again } else { left }.push(state);
            return Ok(None);
        }
        let previous = std::mem::replace(&mut state.progress.rank, position);
        state.unwinding = false;
        let goes_back = position <= previous;
        if goes_back && !self.count_lap(run, &mut state, loop_end)? {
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

    /// Returns whether the state is to go round again.
    fn count_lap(
        &mut self,
        run: &mut Activation<'_, M>,
        state: &mut State<M>,
        loop_end: Option<u32>,
    ) -> Result<bool, Halt<M>> {
        let (head, pc, laps) = (state.progress.rank, state.progress.pc, &mut state.progress.laps);
        laps.retain(|laps| laps.head <= head);
        if laps.iter().all(|laps| laps.head != head) {
            laps.push(Laps { head, count: 0, all: 0, path: run.path.clone() });
        }
        let laps = laps.iter_mut().find(|laps| laps.head == head).expect("it was just added");
        let earlier = std::mem::replace(&mut laps.path, state.path.clone());
        let is_known = earlier.is(&state.path);
        (laps.all, laps.count) = (laps.all + 1, laps.count + usize::from(!is_known));
        let (all, count) = (laps.all, laps.count);
        if let (Some(pass), Some(end), true) = (&self.induction, loop_end, self.context.scopes.is_empty())
            && pass.takes_over(run.routine, pc, all, count, self.bound())
        {
            return self.induct(run, state, [head, end]).map(|()| false);
        } else if is_known {
            if all % LAPS_BETWEEN_CHECKS == 0 {
                self.time_loop(run);
            }
            return Ok(true);
        }
        if count > self.bound() && !self.cut_loops.iter().any(|cut| cut.pc == pc && cut.routine == *run.routine) {
            self.cut_loops.push(Site { routine: run.routine.clone(), pc });
        }
        let goes_on = self.may_repeat(state, &earlier, count, "iterations of a loop")?;
        self.method.most_laps = self.method.most_laps.max(if goes_on { count } else { 0 });
        Ok(goes_on)
    }

    /// Whether a loop or recursion that has split `count` times, lately since `earlier`, may go on.
    pub fn may_repeat(&mut self, state: &State<M>, earlier: &Path, count: usize, what: &str) -> Result<bool, Halt<M>> {
        if !self.context.scopes.is_empty() {
            // A summary repeats only as often as its caller's values say.
            let conditions = state.path.since(earlier.common_start(&state.path).len());
            let pin =
                |condition: Term| scope::pin(&mut self.terms, &mut self.context.scopes, &Default::default(), condition);
            let values: Vec<U256> =
                conditions.into_iter().filter(|condition| !condition.is_constant()).filter_map(pin).collect();
            return if values.is_empty() { Err(Halt::Abandoned) } else { Ok(!values.contains(&U256::ZERO)) };
        }
        if count > self.bound() {
            self.record_gap(state, GapKind::Bound, format!("at most {} {what}", self.bound()));
            return Ok(false);
        }
        Ok(self.may_be_feasible(&state.path))
    }

    fn stopped(&mut self, run: &mut Activation<'_, M>, mut state: Box<State<M>>, stop: Stop) -> Result<(), Halt<M>> {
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
            Stop::Rejected => self.record_rejection(&state),
            Stop::Cut(bound) => self.record_gap(&state, GapKind::Bound, bound.into()),
            Stop::Unsupported(what) => self.record_gap(&state, GapKind::Unsupported, what.into()),
            Stop::GaveUp(why) => self.record_gap(&state, GapKind::Undecided, why.into()),
            Stop::NeedsCaller => return Err(Halt::Abandoned),
        }
        Ok(())
    }
}
