//! Finds which lines concrete runs reach. Marking lines slows a proof, so this has an engine of its own.

use crate::coverage::Coverage;
use crate::forks::Forks;
use crate::harness::{Evm, Harness};
use crate::outside::Outside;
use crate::properties::{Mode, Property};
use crate::reuse::Prepared;
use crate::{Request, invariants};
use everypath_exec::{Assignment, Engine, Options, Script};
use everypath_prove::{Budget, Corpus, Obligation};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;
use std::time::Duration;

/// For each property.
const MOST_TIME: Duration = Duration::from_secs(2);

pub struct Sampler {
    engine: Engine<Evm>,
    /// By fixture and mode.
    starts: FxHashMap<(usize, Mode), OnceLock<Prepared>>,
}

impl Sampler {
    pub fn new(Engine { machine, options, backend, .. }: &Engine<Evm>, request: &Request) -> Sampler {
        let Harness { project, fixtures, properties, settings, preimages, .. } = &machine.host;
        let harness = Harness {
            project: project.clone(),
            fixtures: fixtures.clone(),
            properties: properties.clone(),
            settings: settings.clone(),
            // A report is no reason to run the user's programs again.
            outside: Outside::new(&project.root, false),
            forks: Forks::new(project, &request.forks, options, request.is_on_worker),
            coverage: Coverage::new(fixtures, properties, true),
            preimages: preimages.clone(),
        };
        let (forks, options) = (harness.hard_forks(), Options { summaries: false, ..options.clone() });
        let engine =
            Engine::new(Evm::new(harness, forks, project.config.environment.clone()), backend.clone(), options);
        let start = |property: &Property| ((property.fixture, property.mode), OnceLock::new());
        Sampler { engine, starts: properties.iter().map(start).collect() }
    }

    pub fn harness(&self) -> &Harness {
        &self.engine.machine.host
    }

    pub fn run(&self, index: usize, corpus: &Corpus, refuting: Option<(Script<Evm>, Assignment)>) {
        let (engine, property) = (&self.engine, &self.harness().properties[index]);
        let start =
            &self.starts[&(property.fixture, property.mode)].get_or_init(|| Prepared::new(engine, property)).start;
        if let Some((script, inputs)) = refuting {
            engine.watch(start, &script, &inputs, |_, _| !engine.backend.is_cancelled());
        }
        let budget = Budget::new(MOST_TIME.min(engine.options.timeout));
        let world = invariants::usual_world(self.harness(), property);
        if property.mode == Mode::Invariant {
            invariants::system(engine, start, corpus, (index, world)).sample(&budget);
        } else {
            let script = invariants::script_of_test(self.harness(), (index, world));
            Obligation::new(engine, start, &script).with_corpus(corpus).sample(&budget);
        }
    }
}
