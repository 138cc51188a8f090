//! A project's properties, ready for the engine.

use crate::coverage::Coverage;
use crate::forks::{self, Forks};
use crate::harness::{Evm, Harness};
use crate::invariants::{Decision, World};
use crate::lemmas::{Context, Lemmas, Usable};
use crate::naming::Names;
use crate::outside::Outside;
use crate::playback::Replay;
use crate::project::{self, Authority, Config, Project};
use crate::properties::{self, Found, Mode, Property};
use crate::reuse::{self, Citing, Digests, Outer, Prepared};
use crate::sampling::Sampler;
use crate::settings::{Entry, Tool};
use crate::{Error, emit, invariants, lengths};
use everypath_exec::Dependencies;
use everypath_exec::{Assignment, Backend, Call, Engine, Gap, Machine, Options, Rules, Scheduled, Script, SummaryUse};
use everypath_prove::{Budget, Corpus, Report, Surveyed, Verdict};
use everypath_report::output::{Kind, Output};
use everypath_report::{FileCoverage, Finding, Level, Narrated, Narrator, Playback, Suite};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// What the command line asks for.
#[derive(Default)]
pub struct Request {
    pub should_build: bool,
    /// Whether this is a cluster's worker, which takes the settings that its client resolved.
    pub is_on_worker: bool,
    /// Whether tests may read files and run programs.
    pub ffi: bool,
    /// Flags that mean what forge's of the same name do, and what Halmos's do: names and values.
    pub forge_flags: Vec<(&'static str, String)>,
    pub halmos_flags: Vec<(&'static str, String)>,
    /// As `--open-world` or `--closed-world` says.
    pub has_open_world: Option<bool>,
    pub forks: forks::Options,
    pub fuzzers: crate::FuzzerOptions,
    pub emit_tests: Option<PathBuf>,
    pub lcov: Option<PathBuf>,
    /// By the name of a generated property, what its source assumes.
    pub premises: FxHashMap<String, Vec<String>>,
}

/// By fixture, settings and world.
type Surveys = FxHashMap<(usize, usize, World), Arc<Surveyed<Evm>>>;

pub struct FoundrySuite {
    engine: Engine<Evm>,
    /// By fixture and mode. The first property that needs one runs its set-up.
    starts: FxHashMap<(usize, Mode), OnceLock<Prepared>>,
    /// By `corpus_name`.
    corpora: FxHashMap<String, Corpus>,
    surveys: Mutex<Surveys>,
    lemmas: Lemmas,
    digests: Digests,
    /// By property, what its latest refutation ran, and on which inputs.
    refuted: Mutex<FxHashMap<usize, (Script<Evm>, Assignment)>>,
    sampler: OnceLock<Sampler>,
    request: Request,
    warnings: Vec<String>,
}

/// The invariants of a contract share a corpus, unless their settings differ.
fn corpus_name(property: &Property) -> String {
    let contract = property.name.rsplit_once('.').map(|(contract, _)| contract);
    match contract.filter(|_| property.mode == Mode::Invariant) {
        Some(contract) => format!("{contract} {}", property.settings),
        None => property.name.clone(),
    }
}

impl FoundrySuite {
    /// `root` holds `foundry.toml`.
    pub fn open(root: &Path, request: Request, backend: Arc<Backend>, options: Options) -> Result<FoundrySuite, Error> {
        let config = Config::read_from(root, if request.is_on_worker { Authority::Copy } else { Authority::Forge })?;
        if request.should_build {
            project::build(root)?;
        }
        FoundrySuite::open_built(root, config, request, backend, options)
    }

    pub(crate) fn open_built(
        root: &Path,
        config: Config,
        request: Request,
        backend: Arc<Backend>,
        mut options: Options,
    ) -> Result<FoundrySuite, Error> {
        let project = Arc::new(Project::open(root, config)?);
        if request.should_build {
            project.keep_settings();
        }
        let entry = |tool, (name, value): &(&str, String)| Entry {
            tool,
            name: (*name).into(),
            value: value.clone(),
            place: "the command line".into(),
        };
        let forge = request.forge_flags.iter().map(|flag| entry(Tool::Forge, flag));
        let world =
            request.has_open_world.map(|is_open| (if is_open { "open-world" } else { "closed-world" }, String::new()));
        let halmos = request.halmos_flags.iter().map(|flag| entry(Tool::Halmos, flag));
        let flags: Vec<Entry> = forge.chain(halmos).chain(world.map(|flag| entry(Tool::Everypath, &flag))).collect();
        let Found { fixtures, properties, settings, mut warnings } =
            properties::find(&project, &flags, &request.fuzzers)?;
        let assumed = "forge was not found on PATH, so the defaults of forge 1.7 apply to foundry.toml";
        warnings.extend(project.config.is_assumed().then(|| assumed.into()));
        let starts = properties.iter().map(|property| ((property.fixture, property.mode), OnceLock::new())).collect();
        let environment = project.config.environment.clone();
        let (outside, coverage) =
            (Outside::new(root, request.ffi), Coverage::new(&fixtures, &properties, request.lcov.is_some()));
        let preimages = crate::preimages::of_project(project.clone());
        let forks = Forks::new(&project, &request.forks, &options, request.is_on_worker);
        warnings.extend(forks.warning(&request.forks));
        let harness = Harness { forks, preimages, project, fixtures, properties, settings, outside, coverage };
        let forks = harness.hard_forks();
        // A summary runs every branch, whether or not a caller gets there.
        options.summaries &= request.lcov.is_none();
        options.store = options.store.filter(|_| !request.ffi);
        let corpus = |name: String| (name.clone(), Corpus::kept_in(options.store.clone(), &name));
        let corpora = harness.properties.iter().map(corpus_name).map(corpus).collect();
        Ok(FoundrySuite {
            engine: Engine::new(Evm::new(harness, forks, environment), backend, options).with_summary_store(),
            starts,
            corpora,
            surveys: Mutex::default(),
            lemmas: Lemmas::default(),
            digests: Digests::default(),
            refuted: Mutex::default(),
            sampler: OnceLock::new(),
            request,
            warnings,
        })
    }

    /// About the options that have no effect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn prepared(&self, index: usize) -> &Prepared {
        let property = &self.engine.machine.host.properties[index];
        self.starts[&(property.fixture, property.mode)].get_or_init(|| Prepared::new(&self.engine, property))
    }

    fn corpus(&self, index: usize) -> &Corpus {
        &self.corpora[&corpus_name(&self.engine.machine.host.properties[index])]
    }

    fn decide(&self, index: usize) -> Finding {
        let (evm, prepared) = (&self.engine.machine, self.prepared(index));
        let (harness, property) = (&evm.host, &evm.host.properties[index]);
        let (names, timeout) = (invariants::Names::new(evm, &prepared.start, index), self.engine.options.timeout);
        let (engine, start, corpus) = (&self.engine, &prepared.start, self.corpus(index));
        let mut usable = Usable::default();
        let Decision { mut report, attack } = match property.mode {
            Mode::Invariant => invariants::decide(harness, property, timeout, |world, budget| {
                let key = (property.fixture, property.settings, world);
                let surveyed =
                    self.surveys.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
                invariants::system(engine, start, corpus, (index, world)).decide(&names, &surveyed, budget)
            }),
            _ if invariants::is_rule(harness, property) => {
                invariants::decide(harness, property, timeout, |world, budget| {
                    invariants::decide_rule((engine, start), corpus, (index, world), &names, budget)
                })
            }
            _ => {
                usable = self.lemmas.usable_by(&Context { engine, start: &|index| &self.prepared(index).start }, index);
                let report = lengths::verify((engine, start), corpus, (index, &usable.lemmas), &Budget::new(timeout));
                Decision { report, attack: None }
            }
        };
        let reads_host = |code: &Dependencies| code.contains(&Outer::Host.into());
        match reads_host(&report.code) || prepared.start.touched_code().is_some_and(reads_host) {
            true => self.corpus(index).withhold(),
            false => self.corpus(index).save(),
        }
        let narrator = Citing::new(harness);
        let mut finding = Finding::of(&report, &narrator);
        finding.warnings.extend(attack.map(|attack| invariants::describe_attack(narrator.explain(&attack))));
        finding.warnings.extend(usable.warnings);
        let is_open = matches!(finding.level(), Level::Unknown | Level::Tested | Level::Bounded);
        finding.warnings.extend(is_open.then(|| names.cause()).flatten());
        report.code.extend(narrator.into_dependencies());
        crate::explain::complete(&self.engine, &prepared.start, &mut report, &mut finding);
        let forks = harness.forks.usage([&report.code].into_iter().chain(prepared.start.touched_code()));
        forks.annotate(&mut finding);
        if let Verdict::Refuted(refutation) = report.verdict() {
            let run = (refutation.script().clone(), refutation.inputs().clone());
            self.refuted.lock().unwrap_or_else(PoisonError::into_inner).insert(index, run);
            if let Some(folder) = &self.request.emit_tests {
                let written = forks
                    .check_portable()
                    .and_then(|()| emit::write(evm, index, refutation.events(), &finding, folder));
                finding.warnings.extend(written.err().map(|cause| format!("no test was written: {cause}")));
            }
        }
        if property.mode == Mode::Invariant {
            invariants::explain(&mut finding, &report.coverage);
        }
        if finding.level() >= Level::Bounded {
            finding.assumptions.extend(harness.settings[property.settings].campaign.iter().map(|it| it.premise()));
            finding.assumptions.extend(self.request.premises.get(&property.name).into_iter().flatten().cloned());
            for (file, line) in harness.coverage.unreached_assertions(&harness.project, index) {
                report.code.insert(Outer::Source(&file).into());
                finding.warnings.push(format!("no path reaches the assertion at {}:{line}", file.display()));
            }
        }
        finding.depends_on = prepared.depends_on(evm, property, &finding, &report.code);
        finding
    }
}

impl Suite for FoundrySuite {
    fn names(&self) -> Vec<String> {
        self.engine.machine.host.properties.iter().map(|property| property.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        match self.engine.machine.host.properties[index].obstacle {
            Some(obstacle) => Finding::of(&Report::unknown(Gap::Unsupported(obstacle.into())), &Narrated),
            None => self.decide(index),
        }
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let Request { ffi, emit_tests, lcov, .. } = &self.request;
        (!ffi && emit_tests.is_none() && lcov.is_none()).then(|| reuse::fingerprint(&self.engine.machine.host, index))
    }

    fn digest(&self, index: usize, dependency: &str) -> Option<[u8; 32]> {
        self.digests.get(&self.engine.machine, index, dependency, || self.prepared(index))
    }

    fn files(&self) -> Vec<PathBuf> {
        let project = &self.engine.machine.host.project;
        project.keep_settings();
        [project.files(), self.request.fuzzers.files(&project.root)].concat()
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        let start = &self.prepared(index).start;
        let script = match self.engine.machine.host.properties[index].mode {
            Mode::Invariant => {
                invariants::system(&self.engine, start, self.corpus(index), (index, World::Closed)).sequence(1)
            }
            _ => invariants::script_of_test(&self.engine.machine.host, (index, World::Closed)),
        };
        let mut calls = self.engine.survey(start, &script);
        // The harness asks this of every test.
        calls.retain(|(caller, callee)| caller.is_some() || !callee.ends_with(".failed"));
        calls
    }

    fn sample(&self, index: usize) {
        // With `--lcov`, the proofs have marked every line that any input reaches.
        if self.request.lcov.is_none() && self.engine.machine.host.properties[index].obstacle.is_none() {
            let refuting = self.refuted.lock().unwrap_or_else(PoisonError::into_inner).get(&index).cloned();
            let sampler = self.sampler.get_or_init(|| Sampler::new(&self.engine, &self.request));
            sampler.run(index, self.corpus(index), refuting);
        }
    }

    fn lines(&self) -> Vec<FileCoverage> {
        let harness = self.request.lcov.as_ref().map(|_| &self.engine.machine.host);
        let harness = harness.or(self.sampler.get().map(Sampler::harness));
        harness.map(|harness| harness.coverage.files(&harness.project)).unwrap_or_default()
    }

    fn summarise_by_layer(&self, threads: usize) -> Vec<Scheduled> {
        self.engine.summarise_by_layer(None, threads)
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.engine.summarise_by_layer(Some(function), threads);
        self.engine.rules(function, |subject, pinned| {
            Names::new(&self.engine.machine, subject, &pinned, self.request.should_build)
        })
    }

    fn playback(&self, index: usize) -> Result<Box<dyn Playback + '_>, Box<Finding>> {
        let finding = self.verify(index);
        match self.refuted.lock().unwrap_or_else(PoisonError::into_inner).remove(&index) {
            Some(run) if finding.level() == Level::Refuted => {
                Ok(Box::new(Replay::new(&self.engine, &self.prepared(index).start, run, finding.reason)))
            }
            _ => Err(Box::new(finding)),
        }
    }

    fn finish(&self) -> std::io::Result<()> {
        let (harness, Some(path)) = (&self.engine.machine.host, &self.request.lcov) else { return Ok(()) };
        Output { path, kind: Kind::Lcov }.write(harness.coverage.lcov(&harness.project))
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        self.engine.summary_uses(|subject| {
            let kind = if subject.variant.is_some() { " (external)" } else { "" };
            Some(
                self.engine.machine.name_of_subject(subject).map_or("(code without a name)".into(), |name| name + kind),
            )
        })
    }
}
