//! A program's properties, ready for the engine.

use crate::counterexample::{Story, replay_on_java, write_test};
use crate::input::{Request, Subject};
use crate::{Error, witness};
use everypath_exec::{Backend, Call, Engine, Options, PlainVocabulary, Rules, Script, Start, SummaryUse};
use everypath_jvm::lost_answers;
use everypath_jvm::machine::{Discards, Exit, Jvm, Monitor, Property};
use everypath_jvm::program::class::Method;
use everypath_jvm::program::pool::Unusable;
use everypath_prove::{Budget, Obligation, Report, Strategy, Verdict, decide};
use everypath_report::{Finding, Level, Rejection, Suite};
use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const UNLIMITED: &str = "the heap and the stack never run out";
const FRESH_STATICS: &str =
    "static fields are as their initialisers leave them, since nothing runs before the entry point";

/// What to write for a counterexample.
#[derive(Clone, Default)]
pub struct Outputs {
    pub tests: Option<PathBuf>,
    pub witness: Option<PathBuf>,
}

pub struct JavaSuite {
    pub(crate) subject: Subject,
    /// Tells the results of several programs apart.
    prefix: String,
    /// Whether a runtime exception will be reported under a property of its own.
    checks_exceptions: bool,
    outputs: Outputs,
    backend: Arc<Backend>,
    options: Options,
    summaries: Mutex<Vec<SummaryUse>>,
    stories: Mutex<Vec<(Property, Story)>>,
    /// For the call graph. Each proof has an engine of its own.
    surveyor: OnceLock<Engine<Jvm>>,
}

pub(crate) struct Outcome {
    pub finding: Finding,
    pub story: Option<Story>,
    /// The visits of the failing run to a witness's places, each with the assumption that it met.
    pub visits: Vec<(usize, Option<usize>)>,
}

impl Outcome {
    fn unknown(reason: String) -> Outcome {
        Outcome { finding: Finding::unknown(reason), story: None, visits: Vec::new() }
    }
}

impl JavaSuite {
    pub fn open(
        request: &Request,
        outputs: &Outputs,
        backend: &Arc<Backend>,
        options: &Options,
    ) -> Result<Vec<JavaSuite>, Error> {
        let subjects = request.open(options.store.as_deref())?;
        let are_several = subjects.len() > 1;
        if are_several && outputs.witness.is_some() {
            return Err(Error("a witness is written for one program at a time".into()));
        }
        let suite = |subject: Subject| {
            let task = subject.task.as_ref().filter(|_| are_several);
            let prefix = task.map(|task| format!("{}:", task.with_extension("").display())).unwrap_or_default();
            let name = format!("{prefix}{}", Property::NoRuntimeException.name());
            let checks_exceptions = subject.properties.contains(&Property::NoRuntimeException)
                && request.filter.as_ref().is_none_or(|filter| filter.is_match(&name));
            let (summaries, stories, surveyor) = Default::default();
            let (outputs, backend, options) = (outputs.clone(), backend.clone(), options.clone());
            JavaSuite { subject, prefix, checks_exceptions, outputs, backend, options, summaries, stories, surveyor }
        };
        Ok(subjects.into_iter().map(suite).collect())
    }

    pub(crate) fn decide(&self, property: Property, guide: Option<Arc<dyn Monitor>>, timeout: Duration) -> Outcome {
        let mut outcome = self.search(property, guide, timeout);
        let finding = &mut outcome.finding;
        (finding.entry, finding.rejection) = (Some(self.subject.entry_name()), Rejection::Exception);
        if finding.level() == Level::Vacuous && self.discards(property) != Discards::Nothing {
            finding.reason = "every input is discarded or ends in an uncaught exception".into();
        }
        outcome
    }

    /// A run that ends in an exception skips the assertions that follow, so it passes only if that is reported.
    fn discards(&self, property: Property) -> Discards {
        match (property, self.checks_exceptions) {
            (Property::Assert, false) => Discards::Exceptions,
            (Property::Assert, true) => Discards::AllButRuntimeExceptions,
            (Property::NoRuntimeException, _) => Discards::Nothing,
        }
    }

    /// The models that approximate need no bound on strings. The exact ones join in if those leave it open.
    /// Likewise, estimates of `Math` find failures, and a proof that has met one is made again without them.
    fn search(&self, property: Property, guide: Option<Arc<dyn Monitor>>, timeout: Duration) -> Outcome {
        let program = self.subject.program;
        let (start, script) = match self.harness() {
            Ok(harness) => (Start::empty(), Script::Body(harness)),
            Err(cause) => return Outcome::unknown(cause.0),
        };
        let engines =
            [(true, true), (true, false), (false, true), (false, false)].map(|(approximates, estimates_math)| {
                let discards = if guide.is_some() { Discards::Nothing } else { self.discards(property) };
                let jvm = Jvm::new(program, property, guide.clone(), approximates);
                let jvm = Jvm { discards, follows_causes: self.subject.follows_causes, estimates_math, ..jvm };
                Engine::new(jvm, self.backend.clone(), Options { timeout, ..self.options.clone() })
            });
        let has_estimated = |engine: &Engine<Jvm>| engine.machine.has_estimated.load(Ordering::Relaxed);
        let [is_stuck, is_tested] = &[false; 2].map(Cell::new);
        let strategies = engines.each_ref().map(|engine| {
            let (obligation, engines) = (Obligation::new(engine, &start, &script), &engines);
            // On constants the engines differ little, so one search serves all.
            let is_first = std::ptr::eq(engine, &engines[0]);
            let obligation = if is_first { obligation.telling(is_stuck) } else { obligation.with_tests(0) };
            let obligation = obligation.estimating(&engine.machine.has_estimated);
            let is_sound = move |report: &Report<Jvm>| report.proof().is_none() || !has_estimated(engine);
            let name = format!("{} {}", self.subject.entry_name(), property.name());
            let run = move |budget: Budget| {
                let report = obligation.resume(&name, &budget);
                let has_passed = matches!(report.verdict(), Verdict::Tested(..) | Verdict::Bounded(_));
                is_tested.set(is_tested.get() || (is_first && has_passed));
                report.filter(is_sound)
            };
            Strategy::new(run).with_share(move |standing| {
                let Jvm { approximates, estimates_math, .. } = engine.machine;
                let is_due = standing.is_idle || is_stuck.get() || standing.spent > timeout / 4;
                let has_approximated = engines[0].machine.has_approximated.load(Ordering::Relaxed);
                let may_be_exact = approximates || (is_due && has_approximated);
                let share = if is_first && is_stuck.get() && !standing.is_idle { 0.25 } else { 1.0 };
                share * f32::from(may_be_exact && (estimates_math || (is_due && engines.iter().any(has_estimated))))
            })
        });
        let (budget, lost_before) = (Budget::new(timeout), lost_answers());
        let mut report = decide(&budget, strategies);
        if !is_tested.get() {
            let obligation = Obligation::new(&engines[0], &start, &script);
            report = obligation.estimating(&engines[0].machine.has_estimated).test_beyond(report, &budget);
        }
        let uses = engines.iter().flat_map(|engine| engine.summary_uses(|key| Some(key.routine.title())));
        self.summaries.lock().expect("nothing here panics").extend(uses);

        let has_asked = |engine: &Engine<Jvm>| engine.machine.has_used_strict_math.load(Ordering::Relaxed);
        if lost_answers() != lost_before && engines.iter().any(has_asked) {
            return Outcome::unknown("the JVM that computes StrictMath ended in the middle of the work".into());
        }
        let mut outcome = self.confirm(&report, &budget);
        if outcome.finding.level() >= Level::Bounded {
            outcome.finding.assumptions.push(UNLIMITED.into());
            if self.subject.has_no_arguments && program.reads_strings(self.subject.entry) {
                outcome.finding.assumptions.push("the command line is empty, as the property file says".into());
            }
            outcome.finding.assumptions.extend(self.subject.is_in_the_middle.then(|| FRESH_STATICS.into()));
            let receiver = "the entry point's receiver is as its constructor without parameters leaves it";
            outcome.finding.assumptions.extend((!self.subject.entry.is_static()).then(|| receiver.into()));
        }
        outcome
    }

    fn harness(&self) -> Result<&'static Method, Unusable> {
        let Subject { program, class, entry, has_no_arguments, .. } = self.subject;
        program.harness(class, entry, has_no_arguments || !program.reads_strings(entry))
    }

    fn surveyor(&self) -> &Engine<Jvm> {
        let jvm = || Jvm::new(self.subject.program, self.subject.properties[0], None, true);
        self.surveyor.get_or_init(|| Engine::new(jvm(), self.backend.clone(), self.options.clone()))
    }

    /// Replays a counterexample on `java`.
    fn confirm(&self, report: &Report<Jvm>, budget: &Budget) -> Outcome {
        let subject = &self.subject;
        let mut finding = Finding::of(report, subject);
        let Verdict::Refuted(refutation) = report.verdict() else {
            return Outcome { finding, story: None, visits: Vec::new() };
        };
        let (story, visits) = (subject.story(refutation), witness::visits(refutation.events()));
        let method = if !story.reads_outside() {
            let replay = replay_on_java(subject, &story, budget.time_left(), &self.backend);
            replay.map(|()| "replayed on java").map_err(|otherwise| format!("on java {otherwise}"))
        } else if let Some(doubt) = story.doubt() {
            Err(format!("it {doubt}, and a run that reads input or opens a socket is not given to java"))
        } else {
            Ok("replayed on Everypath's own JVM only, since it reads input or opens a socket")
        };
        match method {
            Ok(method) => finding.method.push(method.into()),
            Err(otherwise) => {
                let reason = format!("an input gives \"{}\" on Everypath's own JVM, but {otherwise}", finding.reason);
                return Outcome { visits, ..Outcome::unknown(reason) };
            }
        }
        Outcome { finding, story: Some(story), visits }
    }
}

impl Suite for JavaSuite {
    fn names(&self) -> Vec<String> {
        self.subject.properties.iter().map(|property| format!("{}{}", self.prefix, property.name())).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let property = self.subject.properties[index];
        let Outcome { finding, story, .. } = self.decide(property, None, self.options.timeout);
        self.stories.lock().expect("nothing here panics").extend(story.map(|story| (property, story)));
        finding
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        let mut summaries = self.summaries.lock().expect("nothing here panics").clone();
        summaries.sort();
        summaries
    }

    fn files(&self) -> Vec<PathBuf> {
        self.subject.files.clone()
    }

    fn survey(&self, _: usize) -> Vec<Call> {
        self.harness()
            .map(|harness| self.surveyor().survey(&Start::empty(), &Script::Body(harness)))
            .unwrap_or_default()
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        let engine = self.surveyor();
        engine.summarise_by_layer(Some(function), threads);
        engine.rules(function, |subject, _| {
            let locals = self.subject.program.code(subject.routine).map_or(&[][..], |code| &code.locals);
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

    fn finish(&self) -> std::io::Result<()> {
        let mut stories = self.stories.lock().expect("nothing here panics");
        stories.sort_by_key(|&(property, _)| property);
        if let Some(folder) = &self.outputs.tests {
            let folder =
                folder.join(self.prefix.replace(|letter: char| !letter.is_alphanumeric(), "_").trim_matches('_'));
            for (property, story) in stories.iter() {
                let name = ["AssertCounterexample", "RuntimeExceptionCounterexample"][*property as usize];
                write_test(&self.subject, story, &folder, name).map_err(std::io::Error::other)?;
            }
        }
        // A witness speaks of SV-COMP's property, which a wrapped exception does not violate.
        let violation =
            stories.iter().find(|(property, story)| *property == Property::Assert || story.is_runtime_exception());
        if let (Some(path), Some((property, story))) = (&self.outputs.witness, violation) {
            witness::write(&self.subject, *property, story, path).map_err(std::io::Error::other)?;
        }
        Ok(())
    }

    /// A run that must write files is not served from the cache.
    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let (subject, path) = (&self.subject, self.subject.class_path);
        let (entry, property, mut digest) = (subject.entry, subject.properties[index], path.digest());
        let (library, property) = (path.jdk.identity()?, (property, self.discards(property), subject.follows_causes));
        let start =
            (&subject.class.name, &entry.name, &entry.descriptor, subject.has_no_arguments, subject.is_in_the_middle);
        digest.update(format!("{:?}", (library, start, property, &subject.sources)).as_bytes());
        // A finding quotes source lines.
        for source in &subject.sources {
            digest.update(blake3::hash(&std::fs::read(source).ok()?).as_bytes());
        }
        (self.outputs.tests.is_none() && self.outputs.witness.is_none()).then(|| digest.finalize().into())
    }
}
