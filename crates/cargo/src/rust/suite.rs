//! The harnesses of one crate.

use super::build::{Builder, Built, Purpose};
use super::harness::{Forbidden, Harness, Harnesses};
use super::verdict::{Decision, Verifier};
use super::workspace::Target;
use super::{emit, native};
use crate::narrate;
use crate::subject::{LINES, Subject};
use everypath_exec::{Call, Rules, Scheduled, SummaryUse};
use everypath_prove::Budget;
use everypath_report::{Finding, Playback, Suite};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

pub struct HarnessSuite {
    builder: Arc<Builder>,
    target: Target,
    harnesses: Harnesses,
    /// Whether names can do without the crate's.
    is_alone: bool,
    program: OnceLock<Result<Built, String>>,
    unoptimised: OnceLock<Result<Harnesses, String>>,
    test_folder: Option<PathBuf>,
    tests: Mutex<BTreeMap<usize, String>>,
}

impl HarnessSuite {
    pub fn new(
        builder: Arc<Builder>,
        target: Target,
        harnesses: Harnesses,
        is_alone: bool,
        test_folder: Option<PathBuf>,
    ) -> HarnessSuite {
        let (program, unoptimised, tests) = Default::default();
        HarnessSuite { builder, target, harnesses, is_alone, program, unoptimised, test_folder, tests }
    }

    fn subject(&self) -> &Subject {
        &self.harnesses.subject
    }

    fn program(&self) -> Result<&Built, String> {
        let build = || self.builder.build(&self.target, Purpose::RunNatively).map_err(|error| error.in_brief());
        self.program.get_or_init(build).as_ref().map_err(String::clone)
    }

    /// The same harness in a build without optimisation, where it takes the same inputs.
    fn unoptimised(&self, index: usize) -> Result<(&Harnesses, &Harness), Box<Finding>> {
        let engine = &self.subject().engine;
        let build = || Harnesses::new(&self.builder, &self.target, Purpose::Inspect, &engine.backend, &engine.options);
        let built = self.unoptimised.get_or_init(|| build().map_err(|error| error.in_brief()));
        let harnesses = built.as_ref().map_err(|why| Finding::unknown(why.clone()))?;
        let same = harnesses.find(&self.harnesses.list[index].path);
        Ok((harnesses, same.ok_or_else(|| Finding::unknown("the harness was removed during the run".into()))?))
    }

    /// On wasm32 a call of the operating system only fails, and the optimiser leaves no trace of it. So a harness that
    /// may make one is verified without optimisation.
    fn choose(&self, index: usize) -> Result<(&Subject, &Harness), Box<Finding>> {
        let (all, same) = self.unoptimised(index)?;
        all.admit_contract(same).map_err(Finding::unknown)?;
        Ok(if all.may_call_unsupported(same) {
            (&all.subject, same)
        } else {
            (self.subject(), &self.harnesses.list[index])
        })
    }

    fn decide(&self, index: usize) -> Result<Decision, Box<Finding>> {
        let (subject, harness) = self.choose(index)?;
        // Building takes none of the harness's time.
        let (program, budget) = (self.program(), &Budget::new(subject.engine.options.timeout));
        let run = |numbers: &[u64], time| {
            native::run(program.clone()?, &harness.path, numbers, time, &subject.engine.backend)
                .map_err(|it| it.to_string())
        };
        let (all, same) = self.unoptimised(index)?;
        let mut decision = Verifier { subject, harness, unoptimised: (&all.subject, same), run: &run, budget }.decide();
        decision.finding.depends_on = subject.dependencies(&decision.finding);
        Ok(decision)
    }
}

impl Suite for HarnessSuite {
    fn names(&self) -> Vec<String> {
        let start = if self.is_alone { self.target.name.len() + "::".len() } else { 0 };
        self.harnesses.list.iter().map(|harness| harness.path[start..].into()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let Decision { finding, run, .. } = self.decide(index).unwrap_or_else(|finding| Decision::from(*finding));
        let test =
            run.map(|run| (index, emit::test(&self.target, &self.harnesses.list[index], &finding, &run.numbers)));
        self.tests.lock().expect("nothing here panics").extend(test);
        finding
    }

    fn playback(&self, index: usize) -> Result<Box<dyn Playback + '_>, Box<Finding>> {
        let Decision { mut finding, run, replay } = self.decide(index)?;
        let Some((forbidden, inputs)) = replay else {
            finding.reason.extend(run.map(|_| ", but only natively, where there is no stepping"));
            return Err(finding.into());
        };
        let (all, same) = self.unoptimised(index)?;
        Ok(Box::new(all.subject.replay(same.body(forbidden), &inputs, finding.reason)))
    }

    fn finish(&self) -> std::io::Result<()> {
        let tests = String::from_iter(self.tests.lock().expect("nothing here panics").values().cloned());
        let folder = self.test_folder.as_ref().filter(|_| !tests.is_empty());
        folder.map_or(Ok(()), |folder| emit::write(folder, &self.target, &tests))
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        self.subject().survey(self.harnesses.list[index].body(Forbidden::Failure))
    }

    fn summarise_by_layer(&self, threads: usize) -> Vec<Scheduled> {
        self.subject().engine.summarise_by_layer(None, threads)
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.subject().rules(function, threads)
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        narrate::summaries(&self.subject().engine)
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let Harness { path, should_panic, contract, .. } = &self.harnesses.list[index];
        let what = format!("{:?}", (path, should_panic, contract, &self.target.options));
        self.test_folder.is_none().then(|| blake3::derive_key("everypath harness", what.as_bytes()))
    }

    fn digest(&self, index: usize, dependency: &str) -> Option<[u8; 32]> {
        let (all, same) = self.unoptimised(index).ok()?;
        let (subject, harness) = if dependency == LINES { (&all.subject, same) } else { self.choose(index).ok()? };
        subject.digest(harness.body(Forbidden::Failure), dependency)
    }
}
