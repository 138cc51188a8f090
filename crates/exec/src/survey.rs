//! The call graph, found by exploring without judging, and summaries made from it, deepest first.

use crate::explore::Explorer;
use crate::inputs::Inputs;
use crate::state::{Frame, Location, State};
use crate::summary_cache::{SummaryCache, SummaryKey};
use crate::{Engine, Limits, Machine, STACK_BYTES, Script, Start, graph};
use everypath_term::{ResourceExhausted, Term, Terms, Wire};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MOST_TIME_PER_PROPERTY: Duration = Duration::from_secs(5);

/// From a function, or from the property itself, to a function.
pub type Call = (Option<String>, String);

/// When a function's summary was begun and ready, on a clock that ticks at each such event.
pub struct Scheduled {
    pub function: String,
    pub began: usize,
    pub ready: usize,
}

/// A state in which a subject was called, free of any arena. It gives the summary its pins.
struct Sample<M: Machine> {
    height: usize,
    locations: Vec<Location<M::Cell>>,
    /// The value at each location, and then the conditions of the path.
    wire: Wire,
}

impl<M: Machine> Sample<M> {
    fn of(terms: &Terms, state: &State<M>) -> Sample<M> {
        let (locations, mut roots): (Vec<Location<M::Cell>>, Vec<Term>) = state.contents().unzip();
        roots.extend(state.path.conditions());
        Sample { height: state.frame.stack.len(), locations, wire: terms.export(&roots) }
    }

    fn state(&self, terms: &mut Terms) -> Option<Box<State<M>>> {
        let mut roots = terms.import(&self.wire).ok()?.into_iter();
        let mut state = State::new(Frame { stack: vec![M::BLANK; self.height], ..Frame::default() });
        self.locations.iter().zip(&mut roots).for_each(|(&location, value)| state.put(location, value));
        state.path = roots.try_fold(state.path.clone(), |path, condition| path.assuming(terms, condition))?;
        Some(state)
    }
}

struct Node<M: Machine> {
    subject: SummaryKey<M>,
    callees: BTreeSet<usize>,
    sample: Option<Sample<M>>,
}

struct Nodes<M: Machine> {
    numbers: FxHashMap<SummaryKey<M>, usize>,
    list: Vec<Node<M>>,
}

impl<M: Machine> Nodes<M> {
    fn number(&mut self, subject: &SummaryKey<M>) -> usize {
        *self.numbers.entry(subject.clone()).or_insert_with(|| {
            self.list.push(Node { subject: subject.clone(), callees: BTreeSet::new(), sample: None });
            self.list.len() - 1
        })
    }
}

/// What all surveys of one engine have found.
pub struct Survey<M: Machine> {
    nodes: Mutex<Nodes<M>>,
    /// Keeps a survey from running one body again and again. Each body here was run once, so its calls are known.
    summaries: SummaryCache<M>,
}

impl<M: Machine> Default for Survey<M> {
    fn default() -> Self {
        Survey {
            nodes: Mutex::new(Nodes { numbers: FxHashMap::default(), list: Vec::new() }),
            summaries: SummaryCache::default(),
        }
    }
}

impl<M: Machine> Survey<M> {
    fn nodes(&self) -> MutexGuard<'_, Nodes<M>> {
        self.nodes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// In a survey, notes a call to `subject` and makes it the current function.
    pub fn note_call(&mut self, subject: &SummaryKey<M>, sample: Option<&State<M>>) {
        let Some(caller) = self.surveying else { return };
        let mut nodes = self.engine.survey.nodes();
        let callee = nodes.number(subject);
        nodes.list[caller].callees.insert(callee);
        if let (Some(state), None, true) = (sample, &nodes.list[callee].sample, self.context.scopes.is_empty()) {
            nodes.list[callee].sample = Some(Sample::of(&self.terms, state));
        }
        self.surveying = Some(callee);
    }
}

impl<M: Machine> Engine<M> {
    fn explorer_for(&self, time: Duration) -> Explorer<'_, M> {
        let mut explorer = Explorer::new(self, Inputs::Symbolic, Limits::within(time));
        explorer.calls.uses_summaries = true;
        explorer
    }

    /// The calls that `body` makes within the first bounds, on paths that are not plainly infeasible.
    /// Functions without a name are looked through.
    pub fn survey(&self, start: &Start<M>, script: &Script<M>) -> Vec<Call> {
        let body = match script {
            Script::Body(body) => body,
            Script::Steps(steps) => &steps.last().expect("a script has a step").1,
        };
        let root =
            self.survey.nodes().number(&SummaryKey { routine: body.clone(), entry: 0, variant: None, open_banks: 0 });
        let mut explorer = self.explorer_for(self.options.timeout.min(MOST_TIME_PER_PROPERTY));
        explorer.surveying = Some(root);
        let calls = &mut explorer.calls;
        (calls.cache, calls.store, calls.summarises_all) = (&self.survey.summaries, None, false);
        ResourceExhausted::catch(|| explorer.run_property(start, script).ok()).ok();

        let nodes = self.survey.nodes();
        let mut names = FxHashMap::from_iter([(root, None)]);
        let mut name = |node: usize| {
            names.entry(node).or_insert_with(|| self.machine.name_of_subject(&nodes.list[node].subject)).clone()
        };
        // Each node is visited once for each named function that it works for.
        let (mut calls, mut seen, mut pending) = (BTreeSet::new(), FxHashSet::default(), vec![(root, root)]);
        while let Some((owner, node)) = pending.pop() {
            for &callee in &nodes.list[node].callees {
                let (from, to) = (name(owner), name(callee));
                let next = (if to.is_some() { callee } else { owner }, callee);
                // A function's entry from outside and its body have one name.
                calls.extend(to.filter(|to| callee == owner || from.as_ref() != Some(to)).map(|to| (from, to)));
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        calls.into_iter().collect()
    }

    /// Summarises what surveys have met, or only `function` and what it calls. A layer is begun when all below it are
    /// ready, and is shared among `threads`.
    pub fn summarise_by_layer(&self, function: Option<&str>, threads: usize) -> Vec<Scheduled> {
        let nodes = self.survey.nodes();
        let callees: Vec<Vec<usize>> = nodes.list.iter().map(|node| node.callees.iter().copied().collect()).collect();
        let names: Vec<Option<String>> =
            nodes.list.iter().map(|node| self.machine.name_of_subject(&node.subject)).collect();
        let roots: Vec<usize> =
            (0..names.len()).filter(|&node| function.is_none() || names[node].as_deref() == function).collect();
        let (clock, schedule) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let (list, tick) = (&nodes.list[..], || clock.fetch_add(1, Ordering::SeqCst));
        for layer in graph::layers(&callees, &roots).iter().rev() {
            let next = AtomicUsize::new(0);
            let work = || {
                while let Some(cycle) = layer.get(next.fetch_add(1, Ordering::Relaxed)) {
                    for &node in cycle {
                        let began = tick();
                        let is_made = self.summarise_ahead(&list[node]).is_some();
                        let entry = names[node].clone().filter(|_| is_made).map(|function| Scheduled {
                            function,
                            began,
                            ready: tick(),
                        });
                        schedule.lock().unwrap_or_else(PoisonError::into_inner).extend(entry);
                    }
                }
            };
            std::thread::scope(|scope| {
                for _ in 1..threads.min(layer.len()) {
                    // Without a thread, its share falls to the others.
                    std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
                }
                work();
            });
        }
        schedule.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn summarise_ahead(&self, Node { subject, sample, .. }: &Node<M>) -> Option<()> {
        let mut explorer = self.explorer_for(self.options.timeout / 4);
        let state = sample.as_ref()?.state(&mut explorer.terms)?;
        (explorer.context.routines, explorer.calls.summarises_all) = (vec![subject.routine.clone()], true);
        ResourceExhausted::catch(|| explorer.prepare_summary(subject, &state)).ok()?.then_some(())
    }
}
