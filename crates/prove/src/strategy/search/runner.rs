//! Runs calls from kept states, in one arena for as long as that stays small.

use super::corpus::Call;
use super::fuel::MOST_FUEL;
use crate::TransitionSystem;
use everypath_exec::{Assignment, Dependencies, Edges, Engine, Explorer, Generator, Group, Halt, Inputs, Limits};
use everypath_exec::{Machine, Refutation, Run, Script, Start, State, States, Tape};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Nothing in an arena is ever freed, so past this many terms the states are made again in a new one.
const MOST_TERMS: usize = 200_000;

/// The steps that name the inputs of any call, and of the check after it.
const CALL: u32 = 1;
const BEFORE_CHECK: u32 = 2;
const CHECK: u32 = 3;

/// The inputs of the call that is the `step` with this number, under the names that any call has here.
pub fn call_in(inputs: &Assignment, step: u32, round: usize) -> Tape {
    inputs.tape(round, |name| (Group::step_of(name)? == step).then(|| Group::advance(name, step - CALL)))
}

pub enum Subject<'e, M: Machine> {
    Script(&'e Script<M>),
    Calls(&'e TransitionSystem<'e, M>),
}

impl<M: Machine> Clone for Subject<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for Subject<'_, M> {}

pub struct Trial<M: Machine> {
    pub run: Run,
    /// If it passed.
    pub state: Option<Rc<State<M>>>,
    /// The inputs that it took.
    pub tape: Tape,
}

pub struct Runner<'e, M: Machine> {
    pub explorer: Explorer<'e, M>,
    start: &'e Start<M>,
    pub subject: Subject<'e, M>,
    /// For the next run.
    pub fuel: u64,
    needs_metering: bool,
    /// If the set-up takes no input.
    set_up: Option<Box<State<M>>>,
    /// The state after each of these calls, which is held so that no other takes its address.
    snapshots: FxHashMap<*const Call, (Arc<Call>, Rc<State<M>>)>,
    /// What was touched in earlier arenas.
    code: Dependencies,
}

impl<'e, M: Machine> Runner<'e, M> {
    pub fn new(
        engine: &'e Engine<M>,
        start: &'e Start<M>,
        subject: Subject<'e, M>,
        limits: Limits,
        seed: u64,
    ) -> Runner<'e, M> {
        let generator = Generator::new(SmallRng::seed_from_u64(seed));
        let mut explorer = Explorer::concrete(engine, Inputs::Generated(Box::new(generator)), limits);
        explorer.context.tally = Some(Box::default());
        (explorer.edges, explorer.fast_forwards) = (Some(Box::default()), true);
        let (set_up, snapshots, code) = Default::default();
        Runner { explorer, start, subject, fuel: MOST_FUEL, needs_metering: false, set_up, snapshots, code }
    }

    pub fn generator(&mut self) -> &mut Generator {
        match &mut self.explorer.context.inputs {
            Inputs::Generated(generator) => generator,
            _ => unreachable!("a runner's inputs are generated"),
        }
    }

    pub fn edges(&mut self) -> &mut Edges<M> {
        self.explorer.edges.as_mut().expect("a runner counts edges")
    }

    pub fn tally(&mut self) -> &mut everypath_exec::Tally {
        self.explorer.context.tally.as_mut().expect("a runner counts calls")
    }

    pub fn touched_code(&self) -> Dependencies {
        self.code.iter().cloned().chain(self.explorer.touched_code()).collect()
    }

    /// No state from before may be used after this.
    pub fn renew(&mut self) {
        self.code = self.touched_code();
        self.edges().discard();
        self.edges().frontier = None;
        self.generator().symbolic.clear();
        self.generator().takes_least = false;
        let inputs = std::mem::replace(&mut self.explorer.context.inputs, Inputs::Refused);
        let limits = Limits { work_until: None, ..self.explorer.limits.clone() };
        let (engine, edges) = (self.explorer.engine, self.explorer.edges.take());
        let tally = self.explorer.context.tally.take();
        self.explorer = Explorer::concrete(engine, inputs, limits);
        self.explorer.context.tally = tally;
        (self.explorer.edges, self.explorer.fast_forwards) = (edges, true);
        (self.set_up, self.snapshots) = Default::default();
    }

    pub fn is_full(&self) -> bool {
        self.explorer.terms.size() > MOST_TERMS
    }

    /// Returns the states that get to the end of one call, or without `from` of the set-up.
    pub fn advance(&mut self, from: Option<&State<M>>) -> Result<States<M>, Halt<M>> {
        let explorer = &mut self.explorer;
        if let (Some(state), Subject::Calls(system)) = (from, &self.subject) {
            return explorer.run_step(Group::of_step(CALL), &system.transition, vec![Box::new(state.clone())]);
        }
        let states = self.set_up.clone().map_or_else(|| explorer.set_up(self.start), |state| Ok(vec![state]))?;
        if self.set_up.is_none() && self.start.touched_code().is_some() {
            self.set_up = states.first().cloned();
        }
        match self.subject {
            Subject::Script(script) => explorer.run_script(script, states),
            Subject::Calls(system) => {
                let states = explorer.close_set_up(states)?;
                explorer.run_step(Group::of_step(0), &system.begin, states)
            }
        }
    }

    pub fn check_all(&mut self, states: States<M>) -> Result<States<M>, Halt<M>> {
        let Subject::Calls(system) = self.subject else { return Ok(states) };
        let states = self.explorer.run_step(Group::of_step(BEFORE_CHECK), &system.before_check, states)?;
        self.explorer.run_step(Group::of_step(CHECK), &system.invariant, states)
    }

    pub fn load(&mut self, given: Tape) {
        (self.explorer.context.round, self.explorer.limits.work) = (given.round, self.explorer.work + self.fuel);
        let generator = self.generator();
        (generator.taken, generator.given) = (Tape { inputs: Vec::new(), round: given.round }, given);
    }

    /// A run that counts no costs takes a quarter less time. Once one has needed them, all count them.
    pub fn count_costs(&mut self, is_wanted: bool) {
        self.explorer.context.is_metered = is_wanted || self.needs_metering;
    }

    fn trial(&mut self, given: Tape, run: impl Fn(&mut Self) -> Result<States<M>, Halt<M>>) -> Trial<M> {
        self.load(given);
        self.tally().begin_run();
        let mut ended = run(self);
        if self.explorer.ledger.needs_metering {
            let taken = std::mem::take(&mut self.generator().taken);
            (self.needs_metering, self.explorer.context.is_metered) = (true, true);
            self.explorer.clear_ledger();
            self.load(taken);
            ended = run(self);
        }
        let (run, state) = self.explorer.conclude_run(ended);
        self.explorer.clear_ledger();
        Trial { run, state: state.map(Rc::from), tape: std::mem::take(&mut self.generator().taken) }
    }

    pub fn call(&mut self, from: Option<&State<M>>, given: Tape) -> Trial<M> {
        self.trial(given, |runner| runner.advance(from))
    }

    pub fn check(&mut self, state: &State<M>, given: Tape) -> Trial<M> {
        self.trial(given, |runner| runner.check_all(vec![Box::new(state.clone())]))
    }

    pub fn keep(&mut self, call: &Arc<Call>, state: &Rc<State<M>>) {
        self.snapshots.insert(Arc::as_ptr(call), (call.clone(), state.clone()));
    }

    /// `None` if the sequence does not get that far.
    pub fn state_after(&mut self, last: &Arc<Call>) -> Option<Rc<State<M>>> {
        let calls = std::iter::successors(Some(last), |call| call.before.as_ref());
        let missing: Vec<_> = calls.take_while(|call| !self.snapshots.contains_key(&Arc::as_ptr(call))).collect();
        let known = missing.last().map_or(Some(last), |first| first.before.as_ref());
        let mut state = known.map(|call| self.snapshots[&Arc::as_ptr(call)].1.clone());
        let fuel = std::mem::replace(&mut self.fuel, MOST_FUEL);
        for call in missing.into_iter().rev() {
            state = self.call(state.as_deref(), call.tape.clone()).state;
            let Some(state) = &state else { break };
            self.keep(call, state);
        }
        self.fuel = fuel;
        self.edges().discard();
        state
    }

    /// The converse of `confirm`.
    pub fn tapes_of(&self, refutation: &Refutation<M>, round: usize) -> (Vec<Tape>, Tape) {
        let inputs = refutation.inputs();
        let (Subject::Calls(_), Script::Steps(steps)) = (self.subject, refutation.script()) else {
            return (vec![inputs.tape(round, Some)], Tape::default());
        };
        let count = steps.len().saturating_sub(CHECK as usize) as u32;
        let set_up = inputs.tape(round, |name| Group::step_of(name).is_none_or(|step| step == 0).then_some(name));
        let of_check = |name| (Group::step_of(name)? > count).then(|| Group::advance(name, count.saturating_sub(CALL)));
        let calls = (1..=count).map(|step| call_in(inputs, step, round));
        ([set_up].into_iter().chain(calls).collect(), inputs.tape(round, of_check))
    }

    /// Replays the calls with these inputs, and then the check with its own.
    pub fn confirm(&mut self, calls: &[Tape], check: &Tape) -> Result<Box<Refutation<M>>, Run> {
        let (mut inputs, count) = (Assignment::default(), calls.len() as u32 - 1);
        calls[0].assign(&mut inputs, |name| name);
        for (tape, step) in calls[1..].iter().chain([check]).zip((1..=count).chain([count])) {
            tape.assign(&mut inputs, |name| Group::postpone(name, step.saturating_sub(CALL)));
        }
        let script = match self.subject {
            Subject::Script(script) => script.clone(),
            Subject::Calls(system) => system.sequence(count as usize),
        };
        self.explorer.replay_script(self.start, &script, inputs, u64::MAX)
    }
}
