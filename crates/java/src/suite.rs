//! A program's properties, ready for the engine.

use crate::counterexample::{Story, replay_on_java, write_test};
use crate::input::{Request, Subject};
use crate::{Error, witness};
use everypath_exec::{Backend, Call, Engine, Options, PlainVocabulary, Rules, Start, SummaryUse, Verdict};
use everypath_jvm::machine::{Exit, Jvm, Monitor, Property};
use everypath_jvm::program::class::Method;
use everypath_jvm::program::pool::Unusable;
use everypath_report::{Finding, Level, Suite};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

const UNLIMITED: &str = "the heap and the stack never run out";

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

impl JavaSuite {
    pub fn open(
        request: &Request,
        outputs: &Outputs,
        backend: &Arc<Backend>,
        options: &Options,
    ) -> Result<Vec<JavaSuite>, Error> {
        let subjects = request.open()?;
        let are_several = subjects.len() > 1;
        if are_several && outputs.witness.is_some() {
            return Err(Error("a witness is written for one program at a time".into()));
        }
        let suite = |subject: Subject| {
            let task = subject.task.as_ref().filter(|_| are_several);
            let prefix = task.map(|task| format!("{}:", task.with_extension("").display())).unwrap_or_default();
            let (summaries, stories, surveyor) = Default::default();
            let (outputs, backend, options) = (outputs.clone(), backend.clone(), options.clone());
            JavaSuite { subject, prefix, outputs, backend, options, summaries, stories, surveyor }
        };
        Ok(subjects.into_iter().map(suite).collect())
    }

    /// First with the models that approximate, which need no bound on strings. If they leave it open, without.
    pub(crate) fn decide(&self, property: Property, guide: Option<Arc<dyn Monitor>>) -> Outcome {
        let (started, program) = (Instant::now(), self.subject.program);
        let jvm = |approximates: bool| Jvm::new(program, property, guide.clone(), approximates);
        let (mut outcome, has_approximated) = self.pass(jvm(true), self.options.timeout);
        let time_left = self.options.timeout.saturating_sub(started.elapsed());
        if has_approximated && (Level::Unknown..Level::Proved).contains(&outcome.finding.level) && !time_left.is_zero()
        {
            let (exact, _) = self.pass(jvm(false), time_left);
            if exact.finding.level < Level::Unknown || exact.finding.level > outcome.finding.level {
                outcome = exact;
            }
        }
        if outcome.finding.level >= Level::Bounded {
            outcome.finding.assumptions.push(UNLIMITED.into());
            if self.subject.has_no_arguments && program.reads_strings(self.subject.entry) {
                outcome.finding.assumptions.push("the command line is empty, as the property file says".into());
            }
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

    fn pass(&self, jvm: Jvm, timeout: std::time::Duration) -> (Outcome, bool) {
        let subject = &self.subject;
        let harness = match self.harness() {
            Ok(harness) => harness,
            Err(cause) => {
                return (Outcome { finding: Finding::unknown(cause.0), story: None, visits: Vec::new() }, false);
            }
        };
        let engine = Engine::new(jvm, self.backend.clone(), Options { timeout, ..self.options.clone() });
        let report = engine.verify(&Start::empty(), &harness);
        let uses = engine.summary_uses(|subject| Some(subject.routine.title()));
        self.summaries.lock().expect("nothing here panics").extend(uses);

        let Verdict::Refuted(refutation) = &report.verdict else {
            let outcome = Outcome { finding: Finding::of(report, subject), story: None, visits: Vec::new() };
            return (outcome, engine.machine.has_approximated.load(Ordering::Relaxed));
        };
        let (story, visits) = (subject.story(refutation), witness::visits(refutation.events()));
        let obstacle = match engine.machine.has_touched_host.load(Ordering::Relaxed) {
            true => Some("the program reads input or uses the network"),
            false => refutation.failure().may_be_caught.then_some("the program may catch the error and run on"),
        };
        let mut finding = Finding::of(report, subject);
        match obstacle.ok_or_else(|| replay_on_java(subject, &story)) {
            Ok(obstacle) => finding.method.push(format!("replayed on Everypath's own JVM only, since {obstacle}")),
            Err(Ok(())) => finding.method.push("replayed on java".into()),
            Err(Err(otherwise)) => {
                let reason =
                    format!("an input gives \"{}\" on Everypath's own JVM, but on java {otherwise}", finding.reason);
                return (Outcome { finding: Finding::unknown(reason), story: None, visits }, false);
            }
        }
        (Outcome { finding, story: Some(story), visits }, false)
    }
}

impl Suite for JavaSuite {
    fn names(&self) -> Vec<String> {
        self.subject.properties.iter().map(|property| format!("{}{}", self.prefix, property.name())).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let property = self.subject.properties[index];
        let Outcome { finding, story, .. } = self.decide(property, None);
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
        self.harness().map(|harness| self.surveyor().survey(&Start::empty(), &harness)).unwrap_or_default()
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
        if let (Some(path), Some((property, story))) = (&self.outputs.witness, stories.first()) {
            witness::write(&self.subject, *property, story, path).map_err(std::io::Error::other)?;
        }
        Ok(())
    }

    /// A run that must write files is not served from the cache.
    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let (subject, path) = (&self.subject, self.subject.class_path);
        let (entry, property, mut digest) = (subject.entry, subject.properties[index], path.digest());
        // The name of the models' folder is a digest of their text.
        let library = (path.jdk.identity()?, path.support.file_name());
        let start = (&subject.class.name, &entry.name, &entry.descriptor, subject.has_no_arguments);
        digest.update(format!("{:?}", (library, start, property, &subject.sources)).as_bytes());
        // A finding quotes source lines.
        for source in &subject.sources {
            digest.update(blake3::hash(&std::fs::read(source).ok()?).as_bytes());
        }
        (self.outputs.tests.is_none() && self.outputs.witness.is_none()).then(|| digest.finalize().into())
    }
}
