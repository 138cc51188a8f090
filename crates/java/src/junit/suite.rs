//! The tests of one codebase, ready for the engine.

use super::discovery::{Discovery, Test, discover};
use super::emit::write_test;
use super::plan::Plan;
use crate::counterexample::{Story, Target};
use crate::input::{Codebase, Request};
use crate::playback::playback;
use crate::search::{Outcome, Search, Verifier};
use crate::{Error, Outputs};
use everypath_exec::{Backend, Call, Options, Rules, SummaryUse};
use everypath_jvm::machine::{Jvm, Property};
use everypath_jvm::program::pool::Unusable;
use everypath_report::{Finding, Level, Playback, Suite};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

const ALONE: &str = "each test runs by itself, and sees nothing that another test or another try has left behind";
const ONLY_ROWS: &str = "on its listed rows only; --all-values, or the tag all-values, makes its parameters symbolic";

pub struct TestSuite {
    code: Codebase,
    tests: Vec<Test>,
    /// How many tests are left out, as their framework would leave them.
    pub disabled: usize,
    verifier: Verifier,
    folder: Option<PathBuf>,
    stories: Mutex<BTreeMap<usize, Story>>,
}

impl TestSuite {
    /// One for each module.
    pub fn open(
        request: &Request,
        outputs: &Outputs,
        backend: &Arc<Backend>,
        options: &Options,
    ) -> Result<Vec<TestSuite>, Error> {
        if outputs.witness.is_some() {
            return Err(Error("a witness is written for a program, and not for tests".into()));
        }
        let suite = |code: Codebase| {
            let Discovery { tests, disabled } = discover(&code, request.all_values);
            let verifier = Verifier::new(backend, options);
            TestSuite { code, tests, disabled, verifier, folder: outputs.tests.clone(), stories: Mutex::default() }
        };
        let mut suites: Vec<TestSuite> = request.open_tests(options.store.as_deref())?.into_iter().map(suite).collect();
        let mut counts = BTreeMap::<String, usize>::new();
        suites.iter().flat_map(Suite::names).for_each(|name| *counts.entry(name).or_default() += 1);
        for TestSuite { code, tests, .. } in &mut suites {
            let shared = tests.iter_mut().filter(|test| counts[&test.name] > 1 && !code.module.is_empty());
            shared.for_each(|test| test.name = format!("{}:{}", code.module, test.name));
        }
        let place = request.paths[0].display();
        match suites.iter().map(|suite| suite.disabled).sum() {
            _ if !counts.is_empty() => Ok(suites),
            0usize => Err(Error(format!(
                "{place} has no test of JUnit, jqwik or Jazzer. To verify a method, name it with --entry"
            ))),
            _ => Err(Error(format!("every test in {place} is disabled"))),
        }
    }

    fn search<'s>(&'s self, test: &Test, plan: &Plan) -> Result<Search<'s>, Unusable> {
        let (program, data) = (self.code.program, plan.data());
        Ok(Search {
            code: &self.code,
            verifier: &self.verifier,
            name: test.name.clone(),
            harness: program.test_harness(&data)?,
            target: Target::Test(plan.test, data),
            jvm: Box::new(move |approximates| Jvm::new(program, Property::Test, None, approximates)),
        })
    }

    fn decide(&self, index: usize) -> (Outcome, Option<Search<'_>>) {
        let test = &self.tests[index];
        let prepared = test.plan.as_ref().map_err(Unusable::clone).and_then(|plan| {
            let with_shared_strings = plan.with_shared_strings().map(|plan| self.search(test, &plan)).transpose()?;
            Ok((plan, self.search(test, plan)?, with_shared_strings))
        });
        let (plan, search, with_shared_strings) = match prepared {
            Ok(prepared) => prepared,
            Err(Unusable(why)) => return (Outcome::unknown(why), None),
        };
        let mut outcome = search.run(self.verifier.options.timeout, with_shared_strings.as_ref());
        let finding = &mut outcome.finding;
        if finding.level() >= Level::Tested && plan.has_time_limit {
            outcome = Outcome::unknown(
                "no failure was found, but a time limit (@Timeout, or timeout in @Test) is not supported".into(),
            );
        } else if finding.level() >= Level::Bounded {
            finding.assumptions.push(ALONE.into());
            if plan.is_only_on_rows() {
                finding.reason = "holds on its listed rows".into();
                finding.method.push(ONLY_ROWS.into());
            }
        }
        (outcome, Some(search))
    }
}

impl Suite for TestSuite {
    fn names(&self) -> Vec<String> {
        self.tests.iter().map(|test| test.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let (Outcome { finding, story, .. }, _) = self.decide(index);
        self.stories.lock().expect("nothing here panics").extend(story.map(|story| (index, story)));
        finding
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        self.verifier.summaries()
    }

    fn playback(&self, index: usize) -> Result<Box<dyn Playback + '_>, Box<Finding>> {
        let (outcome, search) = self.decide(index);
        playback(search, outcome)
    }

    fn finish(&self) -> std::io::Result<()> {
        for (&index, story) in self.stories.lock().expect("nothing here panics").iter() {
            if let (Some(folder), Test { name, plan: Ok(plan), .. }) = (&self.folder, &self.tests[index]) {
                write_test(&self.code, (name, plan), story, folder, &self.verifier.backend)?;
            }
        }
        Ok(())
    }

    /// A run that must write files is not served from the cache.
    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let plan = self.tests[index].plan.as_ref().ok().filter(|_| self.folder.is_none())?;
        Some(self.code.fingerprint(&(plan.data(), plan.has_time_limit)))
    }

    fn digest(&self, _: usize, dependency: &str) -> Option<[u8; 32]> {
        self.verifier.digests.of(&self.code, dependency)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.code.files.clone()
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        let test = &self.tests[index];
        let search = test.plan.as_ref().ok().and_then(|plan| self.search(test, plan).ok());
        search.map(|search| search.survey()).unwrap_or_default()
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.verifier.rules(function, threads)
    }
}
