//! A program's properties, ready for the engine.

use crate::counterexample::{Story, Target, write_test};
use crate::input::{Request, Subject};
use crate::parameters::arguments;
use crate::playback::playback;
use crate::search::{Outcome, Search, Verifier};
use crate::{Error, witness};
use everypath_exec::{Backend, Call, Options, Rules, SummaryUse};
use everypath_jvm::machine::{Discards, Jvm, Monitor, Property};
use everypath_jvm::program::Argument;
use everypath_jvm::program::code::Member;
use everypath_jvm::program::pool::Unusable;
use everypath_report::{Finding, Level, Playback, Suite};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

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
    verifier: Verifier,
    stories: Mutex<Vec<(Property, Story)>>,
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
            let (outputs, verifier) = (outputs.clone(), Verifier::new(backend, options));
            JavaSuite { subject, prefix, checks_exceptions, outputs, verifier, stories: Mutex::default() }
        };
        Ok(subjects.into_iter().map(suite).collect())
    }

    pub(crate) fn decide(&self, property: Property, guide: Option<Arc<dyn Monitor>>, timeout: Duration) -> Outcome {
        let (subject, search) = (&self.subject, self.search(property, guide));
        let mut outcome = search.map_or_else(|Unusable(why)| Outcome::unknown(why), |search| search.run(timeout, None));
        let finding = &mut outcome.finding;
        finding.entry = Some(subject.entry_name());
        if finding.level() >= Level::Bounded {
            if subject.has_no_arguments && subject.code.program.reads_strings(subject.entry) {
                finding.assumptions.push("the command line is empty, as the property file says".into());
            }
            finding.assumptions.extend(subject.is_in_the_middle.then(|| FRESH_STATICS.into()));
            let receiver = "the entry point's receiver is as its constructor without parameters leaves it";
            finding.assumptions.extend((!subject.entry.is_static()).then(|| receiver.into()));
        }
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
            (Property::NoRuntimeException | Property::Test, _) => Discards::Nothing,
        }
    }

    fn arguments(&self) -> Result<Vec<Argument>, Unusable> {
        let Subject { ref code, class, entry, has_no_arguments, .. } = self.subject;
        arguments(code, class, entry, has_no_arguments || !code.program.reads_strings(entry))
    }

    fn target(&self) -> Result<Target, Unusable> {
        let Subject { class, entry, .. } = self.subject;
        Ok(Target::Entry(Member::new(&class.name, &entry.name, &entry.descriptor), self.arguments()?))
    }

    fn search(&self, property: Property, guide: Option<Arc<dyn Monitor>>) -> Result<Search<'_>, Unusable> {
        let Subject { ref code, class, entry, follows_causes, .. } = self.subject;
        let discards = if guide.is_some() { Discards::Nothing } else { self.discards(property) };
        let jvm = move |approximates| Jvm {
            discards,
            follows_causes,
            ..Jvm::new(code.program, property, guide.clone(), approximates)
        };
        Ok(Search {
            code,
            verifier: &self.verifier,
            name: format!("{} {}", self.subject.entry_name(), property.name()),
            harness: code.program.harness(class, entry, &self.arguments()?)?,
            target: self.target()?,
            jvm: Box::new(jvm),
        })
    }
}

impl Suite for JavaSuite {
    fn names(&self) -> Vec<String> {
        self.subject.properties.iter().map(|property| format!("{}{}", self.prefix, property.name())).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let property = self.subject.properties[index];
        let Outcome { finding, story, .. } = self.decide(property, None, self.verifier.options.timeout);
        self.stories.lock().expect("nothing here panics").extend(story.map(|story| (property, story)));
        finding
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        self.verifier.summaries()
    }

    fn playback(&self, index: usize) -> Result<Box<dyn Playback + '_>, Box<Finding>> {
        let property = self.subject.properties[index];
        playback(self.search(property, None).ok(), self.decide(property, None, self.verifier.options.timeout))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.subject.code.files.clone()
    }

    fn survey(&self, _: usize) -> Vec<Call> {
        self.search(self.subject.properties[0], None).map(|search| search.survey()).unwrap_or_default()
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.verifier.rules(function, threads)
    }

    fn finish(&self) -> std::io::Result<()> {
        let mut stories = self.stories.lock().expect("nothing here panics");
        stories.sort_by_key(|&(property, _)| property);
        if let (Some(folder), Ok(target)) = (&self.outputs.tests, self.target()) {
            let folder =
                folder.join(self.prefix.replace(|letter: char| !letter.is_alphanumeric(), "_").trim_matches('_'));
            for (property, story) in stories.iter() {
                let name = ["AssertCounterexample", "RuntimeExceptionCounterexample"][*property as usize];
                write_test(&target, story, &folder, name)?;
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
        let Subject { class, entry, has_no_arguments, is_in_the_middle, follows_causes, .. } = self.subject;
        let (property, reads_strings) =
            (self.subject.properties[index], self.subject.code.program.reads_strings(entry));
        let start =
            (&class.name, entry.member(), self.arguments().ok()?, has_no_arguments, reads_strings, is_in_the_middle);
        let description = (start, self.subject.entry_name(), property, self.discards(property), follows_causes);
        let writes_nothing = self.outputs.tests.is_none() && self.outputs.witness.is_none();
        writes_nothing.then(|| self.subject.code.fingerprint(&description))
    }

    fn digest(&self, _: usize, dependency: &str) -> Option<[u8; 32]> {
        self.verifier.digests.of(&self.subject.code, dependency)
    }
}
