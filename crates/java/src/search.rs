//! From a harness to a finding: the engines that work on it, and the replay on `java`.

use crate::counterexample::{Narrator, Story, Target, replay_on_java};
use crate::identity::may_be_observed;
use crate::input::Codebase;
use crate::reuse::{Digests, depends_on};
use everypath_exec::{
    Assignment, Backend, Bound, Call, Engine, Machine, Options, PlainVocabulary, Rules, Script, Start, SummaryUse,
};
use everypath_jvm::lost_answers;
use everypath_jvm::machine::{Event, Exit, Jvm, Property};
use everypath_jvm::program::class::Method;
use everypath_prove::{Budget, Obligation, Report, Strategy, Verdict, decide};
use everypath_report::{Finding, Level, Rejection};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const UNLIMITED: &str = "the heap and the stack never run out";
const ONE_ORDER: &str = "one order of the entries in each hash table whose keys have identity hashes";
const NEW_STRINGS: &str = "strings in parameters that are not `==` to a literal, or to each other";
/// In a test, all the other orders get one part in so many of the time.
const PARTS_FOR_ORDERS: u32 = 20;

/// What the properties of one codebase share.
pub struct Verifier {
    pub backend: Arc<Backend>,
    pub options: Options,
    pub digests: Digests,
    /// By function, how often a summary was made and reused.
    summaries: Mutex<BTreeMap<String, SummaryUse>>,
    /// For the call graph. Each proof has engines of its own.
    surveyor: OnceLock<Engine<Jvm>>,
}

pub struct Search<'s> {
    pub code: &'s Codebase,
    pub verifier: &'s Verifier,
    /// Under which its corpus is kept.
    pub name: String,
    pub harness: &'static Method,
    pub target: Target,
    /// Takes whether models may approximate.
    pub jvm: Box<dyn Fn(bool) -> Jvm + 's>,
}

pub struct Outcome {
    pub finding: Finding,
    pub story: Option<Story>,
    pub inputs: Option<Assignment>,
    /// Of the failing run, even if `java` did not confirm it.
    pub events: Vec<Event>,
}

impl Outcome {
    pub fn unknown(reason: String) -> Outcome {
        Outcome { finding: Finding::unknown(reason), story: None, inputs: None, events: Vec::new() }
    }
}

impl Verifier {
    pub fn new(backend: &Arc<Backend>, options: &Options) -> Verifier {
        let (digests, summaries, surveyor) = Default::default();
        Verifier { backend: backend.clone(), options: options.clone(), digests, summaries, surveyor }
    }

    pub fn engine(&self, jvm: Jvm, timeout: Duration) -> Engine<Jvm> {
        Engine::new(jvm, self.backend.clone(), Options { timeout, ..self.options.clone() })
    }

    pub fn summaries(&self) -> Vec<SummaryUse> {
        self.summaries.lock().expect("nothing here panics").values().cloned().collect()
    }

    /// Of a function that a survey has met.
    pub fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        let Some(engine) = self.surveyor.get() else { return Vec::new() };
        engine.summarise_by_layer(Some(function), threads);
        engine.rules(function, |subject, _| {
            let locals = engine.machine.program.code(subject.routine).map_or(&[][..], |code| &code.locals);
            let parameters = locals.iter().filter(|local| local.range.start == 0);
            let verb = |exit| match exit {
                Exit::Return => "returns",
                Exit::Throw => "throws",
                Exit::Halt => "exits",
            };
            let parameters = parameters.map(|local| (local.slot.into(), local.name.clone())).collect();
            PlainVocabulary { machine: &engine.machine, parameters, verb }
        })
    }
}

impl Search<'_> {
    pub fn survey(&self) -> Vec<Call> {
        let Verifier { surveyor, options, .. } = self.verifier;
        let new_engine = || self.verifier.engine((self.jvm)(true), options.timeout);
        let survey = |engine: &Engine<Jvm>| engine.survey(&Start::empty(), &Script::Body(self.harness));
        let calls = survey(surveyor.get_or_init(new_engine));
        // All tests are called by one runner, so in a shared engine each would seem to call the others.
        if matches!(self.target, Target::Test(..)) { survey(&new_engine()) } else { calls }
    }

    /// Each string in a parameter is a new object. If the code can tell, a proof is made again on `with_shared_strings`.
    /// That cannot be the only search, since it lets strings be `==` that are not equal.
    pub fn run(&self, timeout: Duration, with_shared_strings: Option<&Search>) -> Outcome {
        let budget = Budget::new(timeout);
        let report = self.decide(timeout, &budget, true).and_then(|report| {
            let can_tell = || report.proof().is_some() && may_be_observed(self.code, &report.code);
            let Some(search) = with_shared_strings.filter(|_| can_tell()) else { return Ok(report) };
            let is_whole = |report: &Report<Jvm>| matches!(report.verdict(), Verdict::Proved(_));
            let time = budget.time_left();
            let wider = is_whole(&report).then(|| search.decide(time, &Budget::new(time), false)).transpose()?;
            Ok(wider.filter(is_whole).unwrap_or_else(|| report.within(Bound::Stated(NEW_STRINGS.into()))))
        });
        report.map_or_else(Outcome::unknown, |report| self.conclude(&report, &budget))
    }

    /// The models that approximate need no bound on strings. The exact ones join in if those leave it open.
    /// Likewise, estimates of `Math` find failures, and a proof that has met one is made again without them.
    fn decide(&self, timeout: Duration, budget: &Budget, wants_tests: bool) -> Result<Report<Jvm>, String> {
        let (start, script) = (Start::empty(), Script::Body(self.harness));
        let engines = [(true, true), (true, false), (false, true), (false, false)].map(|(approximates, estimates)| {
            self.verifier.engine(Jvm { estimates, ..(self.jvm)(approximates) }, timeout)
        });
        let has_estimated = |engine: &Engine<Jvm>| engine.machine.has_estimated.load(Ordering::Relaxed);
        let has_fixed_order = |engine: &Engine<Jvm>| engine.machine.has_fixed_order.load(Ordering::Relaxed);
        let [is_stuck, is_tested] = &[false; 2].map(Cell::new);
        let strategies = engines.each_ref().map(|engine| {
            let (obligation, engines) = (Obligation::new(engine, &start, &script), &engines);
            // On constants the engines differ little, so one search serves all.
            let is_first = std::ptr::eq(engine, &engines[0]);
            let obligation = if is_first { obligation.telling(is_stuck) } else { obligation.with_tests(0) };
            let obligation = if wants_tests { obligation } else { obligation.with_tests(0) };
            let obligation = obligation.estimating(&engine.machine.has_estimated);
            let is_sound = move |report: &Report<Jvm>| report.proof().is_none() || !has_estimated(engine);
            let run = move |budget: Budget| {
                // The orders of even a small table are many, and mostly do not matter.
                let is_test = engine.machine.property == Property::Test;
                let is_for_orders = is_test && !engine.machine.estimates && !engines.iter().any(has_estimated);
                let budget = if is_for_orders { budget.at_most(timeout / PARTS_FOR_ORDERS) } else { budget };
                let report = obligation.resume(&self.name, &budget);
                let has_passed = matches!(report.verdict(), Verdict::Tested(..) | Verdict::Bounded(_));
                is_tested.set(is_tested.get() || (is_first && has_passed));
                let report = report.filter(is_sound);
                if has_fixed_order(engine) { report.within(Bound::Stated(ONE_ORDER.into())) } else { report }
            };
            Strategy::new(run).with_share(move |standing| {
                let Jvm { approximates, estimates, .. } = engine.machine;
                let is_due = standing.is_idle || is_stuck.get() || standing.spent > timeout / 4;
                let has_approximated = engines[0].machine.has_approximated.load(Ordering::Relaxed);
                let may_be_exact = approximates || (is_due && has_approximated);
                let share = if is_first && is_stuck.get() && !standing.is_idle { 0.25 } else { 1.0 };
                share
                    * f32::from(
                        may_be_exact
                            && (estimates
                                || (is_due && engines.iter().any(|it| has_estimated(it) || has_fixed_order(it)))),
                    )
            })
        });
        let lost_before = lost_answers();
        let mut report = decide(budget, strategies);
        if wants_tests && !is_tested.get() {
            let obligation = Obligation::new(&engines[0], &start, &script);
            report = obligation.estimating(&engines[0].machine.has_estimated).test_beyond(report, budget);
        }
        let mut summaries = self.verifier.summaries.lock().expect("nothing here panics");
        for used in engines.iter().flat_map(|engine| engine.summary_uses(|key| engine.machine.name_of_subject(key))) {
            let sum = |all: &mut SummaryUse| (all.made, all.reused) = (all.made + used.made, all.reused + used.reused);
            summaries.entry(used.function.clone()).and_modify(sum).or_insert(used);
        }
        drop(summaries);

        let has_asked = |engine: &Engine<Jvm>| engine.machine.has_used_strict_math.load(Ordering::Relaxed);
        if lost_answers() != lost_before && engines.iter().any(has_asked) {
            return Err("the JVM that computes StrictMath ended in the middle of the work".into());
        }
        Ok(report)
    }

    /// Replays a counterexample on `java`, and returns the message of the failure there.
    fn confirm(&self, story: &Story, budget: &Budget) -> Result<(String, Option<String>), String> {
        match (story.reads_outside(), story.doubt()) {
            (None, _) => {
                match replay_on_java(self.code, &self.target, story, budget.time_left(), &self.verifier.backend) {
                    Ok(message) => Ok(("replayed on java".into(), message)),
                    Err(otherwise) => Err(format!("on java {otherwise}")),
                }
            }
            (Some(what), Some(doubt)) => Err(format!("it {doubt}, and a run that {what} is not given to java")),
            (Some(what), None) => Ok((format!("replayed on Everypath's own JVM only, since it {what}"), None)),
        }
    }

    fn conclude(&self, report: &Report<Jvm>, budget: &Budget) -> Outcome {
        let refutation = if let Verdict::Refuted(refutation) = report.verdict() { Some(refutation) } else { None };
        let story = refutation.map(|refutation| self.code.story(refutation));
        let replay = story.as_ref().map(|story| self.confirm(story, budget)).transpose();
        let message = replay.as_ref().ok().and_then(|replay| replay.as_ref()?.1.clone());
        let narrator = Narrator::new(self.code, &self.target, message);
        let (mut finding, events) =
            (Finding::of(report, &narrator), refutation.map(|it| it.events().to_vec()).unwrap_or_default());
        match replay {
            Ok(replay) => finding.method.extend(replay.map(|(method, _)| method)),
            Err(otherwise) => {
                let reason = format!("an input gives \"{}\" on Everypath's own JVM, but {otherwise}", finding.reason);
                return Outcome { events, ..Outcome::unknown(reason) };
            }
        }
        finding.rejection = Rejection::Exception;
        finding.assumptions.extend((finding.level() >= Level::Bounded).then(|| UNLIMITED.into()));
        finding.depends_on = vec![depends_on(self.code, &self.target, &report.code, &narrator.quoted.borrow())];
        Outcome { finding, story, inputs: refutation.map(|it| it.inputs().clone()), events }
    }
}
