//! Runs on constants: the shared set-up, and replay. None uses a summary or merges.

use crate::cx::Note;
use crate::dependencies::recording;
use crate::explore::{BOUNDS, Explorer, Halt, Limits, States};
use crate::inputs::{Assignment, Inputs};
use crate::state::{Frame, Key, State};
use crate::{At, Cx, Engine, Machine};
use everypath_term::{ResourceExhausted, Term, Terms, Wire};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A replay gets at least this long, however little time its property has left.
const LEAST_TIME_TO_REPLAY: Duration = Duration::from_secs(5);

const WITHOUT_END: Duration = Duration::from_secs(1 << 30);

/// A run that failed on concrete inputs. Only `replay` makes one.
pub struct Refutation<M: Machine> {
    failure: M::Failure,
    events: Vec<M::Event>,
    inputs: Assignment,
}

impl<M: Machine> Refutation<M> {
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
    notes: BTreeSet<Note>,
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
        let mut explorer = concrete_explorer(engine, Inputs::Refused, engine.options.timeout / 2, u64::MAX);
        let run = || explorer.run_outermost(&setup, vec![State::new(Frame::default())]).unwrap_or_default();
        let ended = ResourceExhausted::catch(run).unwrap_or_default();
        // Without a split or an assumption, this was the only path.
        let only = ended.first().filter(|state| state.path.len() == 0 && explorer.effort.splits == 0);
        let snapshot = only.map(|state| {
            let (keys, values): (Vec<Key<M::Cell>>, Vec<Term>) = state.written_cells().unzip();
            Snapshot { keys, values: explorer.terms.export_with_all_preimages(&values), notes: explorer.context.notes }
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
}

impl<M: Machine> Explorer<'_, M> {
    /// Runs a property, and returns the states that pass.
    pub fn run_property(&mut self, start: &Start<M>, body: &M::Routine) -> Result<States<M>, Halt<M>> {
        let mut state = State::new(Frame::default());
        let states = match (&start.snapshot, &start.setup) {
            // A replay trusts nothing but its inputs.
            (Some(snapshot), _) if !self.context.is_tracing => {
                let values = self.terms.import(&snapshot.values).expect("an arena's own export is well formed");
                for (&key, value) in snapshot.keys.iter().zip(values) {
                    state.write(key, Some(value));
                }
                self.context.notes.extend(snapshot.notes.iter().cloned());
                vec![state]
            }
            // What follows depends on the state that the set-up leaves, and not on how it got there.
            (Some(_), Some(setup)) => recording(|| self.run_outermost(setup, vec![state])).0?,
            (_, Some(setup)) => {
                let states = self.run_outermost(setup, vec![state])?;
                self.merge_all(states)
            }
            (_, None) => vec![state],
        };
        self.run_outermost(body, states)
    }
}

pub(crate) fn concrete_explorer<M: Machine>(
    engine: &Engine<M>,
    inputs: Inputs,
    time: Duration,
    work: u64,
) -> Explorer<'_, M> {
    let deadline = Instant::now() + time;
    let mut explorer = Explorer::new(engine, inputs, Limits { wind_down: deadline, deadline, work });
    explorer.context.round = BOUNDS.len() / 2 - 1;
    explorer
}

/// How a concrete run ended.
pub enum Run {
    Passed,
    Failed,
    Discarded,
    /// Completes the sentence "the input ...".
    Inconclusive(String),
}

fn cut_short(why: &str) -> Run {
    Run::Inconclusive(format!("could not be run to the end: {why}"))
}

pub(crate) fn run_concretely<M: Machine>(explorer: &mut Explorer<'_, M>, start: &Start<M>, body: &M::Routine) -> Run {
    ResourceExhausted::catch(|| run_every_path(explorer, start, body)).unwrap_or_else(cut_short)
}

/// Constants give one path, but values that the machine does not model may give several, and those must agree.
fn run_every_path<M: Machine>(explorer: &mut Explorer<'_, M>, start: &Start<M>, body: &M::Routine) -> Run {
    let ended = match explorer.run_property(start, body) {
        Ok(ended) => ended,
        Err(Halt::Exhausted(why)) => return cut_short(why),
        Err(_) => unreachable!("a concrete run makes no summary and replays nothing"),
    };
    let passed = ended.iter().any(|state| explorer.may_be_feasible(&state.path));
    let rejections = std::mem::take(&mut explorer.ledger.rejections);
    let rejected = rejections.iter().any(|path| explorer.may_be_feasible(path));
    match (explorer.ledger.gaps.first(), explorer.ledger.failure.is_some()) {
        (Some(gap), _) => cut_short(&gap.text),
        (None, true) if passed || rejected => {
            Run::Inconclusive("fails only for some of the values that are not modelled".into())
        }
        (None, true) => Run::Failed,
        (None, false) if passed => Run::Passed,
        (None, false) => Run::Discarded,
    }
}

pub enum Replay<M: Machine> {
    Failed(Box<Refutation<M>>),
    /// Completes the sentence "the input ...".
    Inconclusive(String),
}

pub fn replay<M: Machine>(
    engine: &Engine<M>,
    start: &Start<M>,
    body: &M::Routine,
    inputs: Assignment,
    work: u64,
) -> Replay<M> {
    let time = LEAST_TIME_TO_REPLAY.max(engine.options.timeout / 2);
    let mut explorer = concrete_explorer(engine, Inputs::Given(inputs.clone()), time, work);
    explorer.context.is_tracing = true;
    match (run_concretely(&mut explorer, start, body), explorer.ledger.failure) {
        (Run::Failed, Some((failure, events))) => {
            Replay::Failed(Box::new(Refutation { failure, events: events.to_vec(), inputs }))
        }
        (Run::Inconclusive(why), _) => Replay::Inconclusive(why),
        _ => Replay::Inconclusive("does not fail when it is run".into()),
    }
}

impl<M: Machine> Engine<M> {
    /// Runs `body` for as long as `watcher`, which sees the state before each step, returns true.
    pub fn watch(
        &self,
        start: &Start<M>,
        body: &M::Routine,
        inputs: &Assignment,
        watcher: impl FnMut(At<'_, M>, &mut Cx<'_, M>) -> bool,
    ) -> (Run, Option<M::Failure>) {
        let mut explorer = concrete_explorer(self, Inputs::Given(inputs.clone()), WITHOUT_END, u64::MAX);
        explorer.watcher = Some(Box::new(watcher));
        (run_concretely(&mut explorer, start, body), explorer.ledger.failure.map(|(failure, _)| failure))
    }

    /// Runs `body` once, with every input zero, and returns the number of steps if it passed.
    pub fn run_once(&self, start: &Start<M>, body: &M::Routine) -> Option<u64> {
        let mut explorer =
            concrete_explorer(self, Inputs::Given(Assignment::default()), self.options.timeout, u64::MAX);
        matches!(run_concretely(&mut explorer, start, body), Run::Passed).then_some(explorer.effort.steps)
    }
}
