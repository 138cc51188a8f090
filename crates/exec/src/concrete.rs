//! Runs on constants: the shared set-up, and replay. None uses a summary or merges.

use crate::explore::{BOUNDS, Explorer, Halt, States};
use crate::inputs::{Assignment, Inputs};
use crate::record::Entry;
use crate::state::{Frame, Key, State};
use crate::{At, Cx, Dependencies, Engine, Limits, Machine, Run, Script};
use everypath_term::{ResourceExhausted, Term, Terms, Wire};
use std::time::Duration;

/// A replay gets half the timeout, or this if it is more.
const TIME_TO_REPLAY: Duration = Duration::from_secs(5);
/// A replay, a search that starts late, and shrinking may go on for so long after their property's time has ended.
pub const OVERTIME: Duration = Duration::from_secs(1);

const WITHOUT_END: Duration = Duration::from_secs(1 << 30);

/// A run that failed on concrete inputs. Only a replay makes one.
pub struct Refutation<M: Machine> {
    script: Script<M>,
    failure: M::Failure,
    events: Vec<M::Event>,
    inputs: Assignment,
}

impl<M: Machine> Refutation<M> {
    pub fn script(&self) -> &Script<M> {
        &self.script
    }

    pub fn failure(&self) -> &M::Failure {
        &self.failure
    }

    pub fn inputs(&self) -> &Assignment {
        &self.inputs
    }

    pub fn events(&self) -> &[M::Event] {
        &self.events
    }
}

struct Snapshot<M: Machine> {
    keys: Vec<Key<M::Cell>>,
    values: Wire,
    entries: Vec<Entry>,
    code: Dependencies,
}

/// What comes before a property's body. If that needs no input, it is run only once.
pub struct Start<M: Machine> {
    setup: Option<M::Routine>,
    snapshot: Option<Snapshot<M>>,
}

impl<M: Machine> Start<M> {
    pub fn empty() -> Start<M> {
        Start { setup: None, snapshot: None }
    }

    pub fn prepare(engine: &Engine<M>, setup: M::Routine) -> Start<M> {
        let mut explorer = Explorer::concrete(engine, Inputs::Refused, Limits::within(engine.options.timeout / 2));
        let run = || explorer.run_outermost(&setup, vec![State::new(Frame::default())]).unwrap_or_default();
        let ended = ResourceExhausted::catch(run).unwrap_or_default();
        // Without a split or an assumption, this was the only path.
        let only = ended.first().filter(|state| state.path.is_empty() && explorer.effort.splits == 0);
        let snapshot = only.map(|state| {
            let (keys, values): (Vec<Key<M::Cell>>, Vec<Term>) = state.written_cells().unzip();
            let (values, code) = (explorer.terms.export_with_all_preimages(&values), explorer.touched_code());
            let entries = explorer.context.record.into_parts().0.map(|(entry, _)| entry).collect();
            Snapshot { keys, values, entries, code }
        });
        Start { setup: Some(setup), snapshot }
    }

    /// An arena with the state after the set-up, unless that needs an input.
    #[expect(clippy::type_complexity)]
    pub fn state(&self, machine: &M) -> Option<(Terms, Vec<(Key<M::Cell>, Term)>)> {
        let (Snapshot { keys, values, .. }, mut terms) = (self.snapshot.as_ref()?, machine.terms());
        let cells = keys.iter().copied().zip(terms.import(values).ok()?).collect();
        Some((terms, cells))
    }

    /// What gave that state. A run from it depends on the state, and not on how the set-up got there.
    pub fn touched_code(&self) -> Option<&Dependencies> {
        self.snapshot.as_ref().map(|snapshot| &snapshot.code)
    }
}

impl<'e, M: Machine> Explorer<'e, M> {
    pub fn concrete(engine: &'e Engine<M>, inputs: Inputs, limits: Limits) -> Explorer<'e, M> {
        let mut explorer = Explorer::new(engine, inputs, limits);
        (explorer.context.round, explorer.context.is_metered) = (BOUNDS.len() / 2 - 1, true);
        explorer
    }

    /// Returns the states after the set-up.
    pub fn set_up(&mut self, start: &Start<M>) -> Result<States<M>, Halt<M>> {
        let mut state = State::new(Frame::default());
        if let Some(case) = self.case {
            let condition = case.condition(&mut self.terms);
            state.path = state.path.assuming(&mut self.terms, condition).expect("a case has inputs");
        }
        match (&start.snapshot, &start.setup) {
            // A replay trusts nothing but its inputs.
            (Some(Snapshot { keys, values, entries, code: _ }), _) if !self.context.is_tracing => {
                let values = self.terms.import(values).expect("an arena's own export is well formed");
                for (&key, value) in keys.iter().zip(values) {
                    state.write(key, Some(value));
                }
                entries.iter().for_each(|entry| self.context.record.add(entry.clone(), &state.path));
                Ok(vec![state])
            }
            (Some(_), Some(setup)) => {
                let code = std::mem::take(&mut self.context.record.code);
                let states = self.run_outermost(setup, vec![state]);
                self.context.record.code = code;
                states
            }
            (_, Some(setup)) => self.run_outermost(setup, vec![state]).map(|states| self.merge_all(states)),
            (_, None) => Ok(vec![state]),
        }
    }

    /// Runs a property, and returns the states that pass.
    pub fn run_property(&mut self, start: &Start<M>, script: &Script<M>) -> Result<States<M>, Halt<M>> {
        self.set_up(start).and_then(|states| self.run_script(script, states))
    }

    pub fn run_concretely(&mut self, start: &Start<M>, script: &Script<M>) -> Run {
        let run = || {
            let ended = self.run_property(start, script);
            self.conclude_run(ended).0
        };
        ResourceExhausted::catch(run).unwrap_or_else(|it| Run::CutShort(it.into()))
    }

    /// Constants give one path, but values that the machine does not model may give several, and those must agree.
    /// A run that passes comes with one of its states.
    pub fn conclude_run(&mut self, ended: Result<States<M>, Halt<M>>) -> (Run, Option<Box<State<M>>>) {
        let ended = match ended {
            Ok(ended) => ended,
            Err(Halt::Exhausted(gap)) => return (Run::CutShort(gap), None),
            Err(_) => unreachable!("a concrete run makes no summary and replays nothing"),
        };
        let passed = ended.into_iter().find(|state| state.path.is_empty() || self.may_be_feasible(&state.path));
        let rejections = std::mem::take(&mut self.ledger.rejections);
        let rejected = rejections.iter().any(|path| path.is_empty() || self.may_be_feasible(path));
        let run = match (self.ledger.gaps.first(), self.ledger.failure.is_some()) {
            (Some(first), _) => Run::CutShort(first.gap.clone()),
            (None, true) if passed.is_some() || rejected => Run::Ambiguous,
            (None, true) => Run::Failed,
            (None, false) if passed.is_some() => return (Run::Passed, passed),
            (None, false) => Run::Discarded,
        };
        (run, None)
    }

    /// Runs this explorer's property afresh on `inputs`. `None` if it does not begin in a real state.
    pub fn replay(&mut self, inputs: Assignment, work: u64) -> Option<Result<Box<Refutation<M>>, Run>> {
        self.property.map(|(start, script)| self.replay_script(start, script, inputs, work))
    }

    pub fn replay_script(
        &mut self,
        start: &Start<M>,
        script: &Script<M>,
        inputs: Assignment,
        work: u64,
    ) -> Result<Box<Refutation<M>>, Run> {
        let time = TIME_TO_REPLAY.max(self.engine.options.timeout / 2);
        let mut limits = Limits { work, pacer: self.limits.pacer.clone(), ..Limits::within(time) };
        limits.deadline = limits.deadline.min(self.limits.end.max(self.limits.deadline) + self.limits.grace + OVERTIME);
        let mut replay = Explorer::concrete(self.engine, Inputs::Given(inputs.clone()), limits);
        replay.context.is_tracing = true;
        let run = replay.run_concretely(start, script);
        self.context.record.code.extend(replay.touched_code());
        match (run, replay.ledger.failure) {
            (Run::Failed, Some((failure, events))) => {
                Ok(Box::new(Refutation { script: script.clone(), failure, events: events.to_vec(), inputs }))
            }
            (run, _) => Err(run),
        }
    }
}

impl<M: Machine> Engine<M> {
    /// Runs `script` for as long as `watcher`, which sees the state before each step, returns true.
    pub fn watch(
        &self,
        start: &Start<M>,
        script: &Script<M>,
        inputs: &Assignment,
        watcher: impl FnMut(At<'_, M>, &mut Cx<'_, M>) -> bool,
    ) -> (Run, Option<M::Failure>) {
        let mut explorer = Explorer::concrete(self, Inputs::Given(inputs.clone()), Limits::within(WITHOUT_END));
        explorer.watcher = Some(Box::new(watcher));
        (explorer.run_concretely(start, script), explorer.ledger.failure.map(|(failure, _)| failure))
    }

    /// Runs `body` once, with every input zero, and returns the number of steps if it passed.
    pub fn run_once(&self, start: &Start<M>, body: &M::Routine, fast_forwards: bool) -> Option<u64> {
        let limits = Limits::within(self.options.timeout);
        let mut explorer = Explorer::concrete(self, Inputs::Given(Assignment::default()), limits);
        explorer.fast_forwards = fast_forwards;
        (explorer.run_concretely(start, &Script::Body(body.clone())) == Run::Passed).then_some(explorer.effort.steps)
    }
}
