//! A project's properties, ready for the engine.

use crate::coverage::Coverage;
use crate::harness::{Evm, Harness, Routine, open};
use crate::naming::Names;
use crate::outside::Outside;
use crate::playback::Replay;
use crate::project::{self, Config, Project};
use crate::properties::{self, Found, Mode};
use crate::reuse::{self, Digests, Prepared};
use crate::settings::{Entry, Tool};
use crate::{Error, emit, invariants};
use everypath_exec::{
    Assignment, Backend, Call, Engine, Machine, Options, Report, Rules, Scheduled, Start, SummaryUse, Verdict,
    recording,
};
use everypath_report::{Finding, Level, Playback, Suite};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

const TIME_FOR_QUICK_PROOF: Duration = Duration::from_millis(500);

/// What the command line asks for.
#[derive(Default)]
pub struct Request {
    pub should_build: bool,
    /// Whether tests may read files and run programs.
    pub ffi: bool,
    /// Flags that mean what forge's of the same name do, and what Halmos's do: names and values.
    pub forge_flags: Vec<(&'static str, String)>,
    pub halmos_flags: Vec<(&'static str, String)>,
    pub emit_tests: Option<PathBuf>,
    pub lcov: Option<PathBuf>,
}

pub struct FoundrySuite {
    engine: Engine<Evm>,
    /// By fixture and mode. The first property that needs one runs its set-up.
    starts: FxHashMap<(usize, Mode), OnceLock<Prepared>>,
    digests: Digests,
    /// By property, what its latest refutation ran, and on which inputs.
    refuted: Mutex<FxHashMap<usize, (Routine, Assignment)>>,
    request: Request,
    timeout: Duration,
    warnings: Vec<String>,
}

impl FoundrySuite {
    /// `root` holds `foundry.toml`.
    pub fn open(
        root: &Path,
        request: Request,
        backend: Arc<Backend>,
        mut options: Options,
    ) -> Result<FoundrySuite, Error> {
        let config = Config::read(root)?;
        if request.should_build {
            project::build(root)?;
        }
        let project = Arc::new(Project::open(root, config)?);
        let entry = |tool, (name, value): &(&str, String)| Entry {
            tool,
            name: (*name).into(),
            value: value.clone(),
            place: "the command line".into(),
        };
        let forge = request.forge_flags.iter().map(|flag| entry(Tool::Forge, flag));
        let flags: Vec<Entry> =
            forge.chain(request.halmos_flags.iter().map(|flag| entry(Tool::Halmos, flag))).collect();
        let Found { fixtures, properties, settings, warnings } = properties::find(&project, &flags)?;
        let starts = properties.iter().map(|property| ((property.fixture, property.mode), OnceLock::new())).collect();
        let (fork, environment) = (project.config.fork, project.config.environment.clone());
        let (outside, coverage) =
            (Outside::new(root, request.ffi), Coverage::new(&fixtures, &properties, request.lcov.is_some()));
        let footprints = properties.iter().map(|_| Default::default()).collect();
        let preimages = crate::preimages::of_project(project.clone());
        let harness = Harness { preimages, project, fixtures, properties, settings, outside, coverage, footprints };
        // A summary runs every branch, whether or not a caller gets there.
        options.summaries &= request.lcov.is_none();
        options.store = options.store.filter(|_| !request.ffi);
        let timeout = options.timeout;
        Ok(FoundrySuite {
            engine: Engine::new(Evm::new(harness, fork, environment), backend, options).with_archive(),
            starts,
            digests: Digests::default(),
            refuted: Mutex::default(),
            request,
            timeout,
            warnings,
        })
    }

    /// About the options that have no effect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Short lengths come first, since they are quick and give the plainest counterexamples.
    fn judge_test(&self, index: usize, start: &Start<Evm>) -> Finding {
        let deadline = Instant::now() + self.timeout;
        let harness = &self.engine.machine.host;
        let (property, settings) = (&harness.properties[index], &harness.settings[harness.properties[index].settings]);
        // Lengths that the user fixed say which inputs are meant.
        if !(settings.arrays.are_free() && settings.bytes.are_free() && open::applies(&property.function.inputs)) {
            return self.judge(index, start, Routine::Property(index), self.timeout);
        }
        let (mut proof, first) = (None, everypath_evm::Routine::Host(Routine::Property(index)));
        let report = self.engine.verify_unless(start, &first, self.timeout * 3 / 4, &mut || {
            proof = self.prove_every_length_at_once(index, start);
            proof.is_some()
        });
        if let Some(proof) = proof {
            return for_every_length(proof);
        }
        let short = self.conclude(index, Routine::Property(index), report);
        let time_left = || deadline.saturating_duration_since(Instant::now()).min(self.timeout / 4);
        let is_open = short.level == Level::Bounded
            || (short.level > Level::Vacuous && Instant::now() + self.timeout / 2 < deadline);
        if short.level == Level::Proved || !is_open {
            return short;
        }
        let mut any = self.judge(index, start, Routine::AnyLength(index, open::ANY_LENGTH_BITS), time_left());
        if any.level == Level::Proved {
            return for_every_length(any);
        } else if matches!(any.level, Level::Unknown | Level::Tested) && time_left() > self.timeout / 16 {
            // The solver may have picked a length that is too great to run.
            any = self.judge(index, start, Routine::AnyLength(index, open::RUNNABLE_LENGTH_BITS), time_left());
        }
        if any.level == Level::Refuted { any } else { short }
    }

    /// Most such proofs take less time than the longer lengths would.
    fn prove_every_length_at_once(&self, index: usize, start: &Start<Evm>) -> Option<Finding> {
        let body = everypath_evm::Routine::Host(Routine::AnyLength(index, open::ANY_LENGTH_BITS));
        let report = self.engine.verify_unless(start, &body, TIME_FOR_QUICK_PROOF.min(self.timeout / 8), &mut || true);
        matches!(report.verdict, Verdict::Proved).then(|| Finding::of(report, &self.engine.machine.host))
    }

    /// Verifies one routine of the property at `index`.
    fn judge(&self, index: usize, start: &Start<Evm>, routine: Routine, time: Duration) -> Finding {
        self.conclude(index, routine, self.engine.verify_within(start, &everypath_evm::Routine::Host(routine), time))
    }

    /// Keeps a counterexample, and writes it as a test if that was asked for.
    fn conclude(&self, index: usize, routine: Routine, report: Report<Evm>) -> Finding {
        let harness = &self.engine.machine.host;
        if let Verdict::Refuted(refutation) = &report.verdict
            && !matches!(routine, Routine::Invariant(_, phase) if !phase.is_real())
        {
            self.refuted
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(index, (routine, refutation.inputs().clone()));
        }
        let events = match (&report.verdict, &self.request.emit_tests) {
            (Verdict::Refuted(refutation), Some(folder)) => Some((refutation.events().to_vec(), folder)),
            _ => None,
        };
        let mut finding = Finding::of(report, harness);
        if let Some((events, folder)) =
            events.filter(|_| !matches!(routine, Routine::Invariant(_, phase) if !phase.is_real()))
        {
            let written = emit::write(&self.engine.machine, index, &events, &finding, folder);
            finding.warnings.extend(written.err().map(|cause| format!("no test was written: {cause}")));
        }
        finding
    }

    fn prepared(&self, index: usize) -> &Prepared {
        let property = &self.engine.machine.host.properties[index];
        self.starts[&(property.fixture, property.mode)].get_or_init(|| Prepared::new(&self.engine, property))
    }

    fn decide(&self, index: usize, start: &Start<Evm>) -> Finding {
        let harness = &self.engine.machine.host;
        let property = &harness.properties[index];
        let mut finding = match property.mode {
            Mode::Invariant => invariants::decide(harness, index, self.timeout, |phase, time| {
                self.judge(index, start, Routine::Invariant(index, phase), time)
            }),
            _ => self.judge_test(index, start),
        };
        if finding.level >= Level::Bounded {
            let unreached = harness.coverage.unreached_assertions(&harness.project, index);
            finding
                .warnings
                .extend(unreached.into_iter().map(|place| format!("no path reaches the assertion at {place}")));
        }
        finding
    }
}

fn for_every_length(mut proof: Finding) -> Finding {
    proof.method.push("for every length of the arguments".into());
    proof
}

impl Suite for FoundrySuite {
    fn names(&self) -> Vec<String> {
        self.engine.machine.host.properties.iter().map(|property| property.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let (evm, property) = (&self.engine.machine, &self.engine.machine.host.properties[index]);
        if let Some(obstacle) = property.obstacle {
            return Finding { is_unsupported: true, ..Finding::unknown(obstacle.into()) };
        }
        let prepared = self.prepared(index);
        let (finding, recorded) = recording(|| self.decide(index, &prepared.start));
        Finding { depends_on: prepared.depends_on(evm, property, &finding, &recorded), ..finding }
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let Request { ffi, emit_tests, lcov, .. } = &self.request;
        (!ffi && emit_tests.is_none() && lcov.is_none()).then(|| reuse::fingerprint(&self.engine.machine.host, index))
    }

    fn digest(&self, index: usize, dependency: &str) -> Option<[u8; 32]> {
        self.digests.get(&self.engine.machine, index, dependency, || self.prepared(index))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.engine.machine.host.project.files()
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        let routine = match self.engine.machine.host.properties[index].mode {
            Mode::Invariant => Routine::Invariant(index, invariants::Phase::Sequence(1)),
            _ => Routine::Property(index),
        };
        let mut calls = self.engine.survey(&self.prepared(index).start, &everypath_evm::Routine::Host(routine));
        // The harness asks this of every test.
        calls.retain(|(caller, callee)| caller.is_some() || !callee.ends_with(".failed"));
        calls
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
            Some(run) if finding.level == Level::Refuted => {
                Ok(Box::new(Replay::new(&self.engine, &self.prepared(index).start, run, finding.reason)))
            }
            _ => Err(Box::new(finding)),
        }
    }

    fn finish(&self) -> std::io::Result<()> {
        let (harness, Some(path)) = (&self.engine.machine.host, &self.request.lcov) else { return Ok(()) };
        let unwritable = |cause: std::io::Error| {
            std::io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
        };
        std::fs::write(path, harness.coverage.lcov(&harness.project)).map_err(unwritable)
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
