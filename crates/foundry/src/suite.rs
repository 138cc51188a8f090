//! A project's properties, ready for the engine.

use crate::Error;
use crate::harness::{Evm, Harness, Routine};
use crate::project::{self, Config, Project};
use crate::properties::{self, Mode};
use everypath_engine::{Backend, Engine, Finding, Options, Start, Suite, SummaryUse};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub struct FoundrySuite {
    engine: Engine<Evm>,
    /// By fixture and mode. The first property that needs one runs its set-up.
    starts: FxHashMap<(usize, Mode), OnceLock<Start<Evm>>>,
}

impl FoundrySuite {
    /// `root` holds `foundry.toml`.
    pub fn open(
        root: &Path,
        should_build: bool,
        backend: Arc<Backend>,
        options: Options,
    ) -> Result<FoundrySuite, Error> {
        let config = Config::read(root)?;
        if should_build {
            project::build(root)?;
        }
        let project = Arc::new(Project::open(root, config)?);
        let (fixtures, properties) = properties::find(&project)?;
        let starts = properties.iter().map(|property| ((property.fixture, property.mode), OnceLock::new())).collect();
        let (fork, environment) = (project.config.fork, project.config.environment.clone());
        let evm = Evm::new(Harness { project, fixtures, properties }, fork, environment);
        Ok(FoundrySuite { engine: Engine::new(evm, backend, options), starts })
    }
}

impl Suite for FoundrySuite {
    fn names(&self) -> Vec<String> {
        self.engine.machine.host.properties.iter().map(|property| property.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let harness = &self.engine.machine.host;
        let property = &harness.properties[index];
        if let Some(obstacle) = property.obstacle {
            return Finding::unknown(obstacle.into());
        }
        let set_up = everypath_evm::Routine::Host(Routine::SetUp(property.fixture, property.mode));
        let start =
            self.starts[&(property.fixture, property.mode)].get_or_init(|| Start::prepare(&self.engine, set_up));
        Finding::of(self.engine.verify(start, &everypath_evm::Routine::Host(Routine::Property(index))), harness)
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        let mut totals = BTreeMap::<String, (usize, usize)>::new();
        for summary in self.engine.summary_stats() {
            let name = self.engine.machine.host.name_of(&summary).unwrap_or_else(|| "(code without a name)".into());
            let (made, reused) = totals.entry(name).or_default();
            (*made, *reused) = (*made + summary.made, *reused + summary.reused);
        }
        totals.into_iter().map(|(function, (made, reused))| SummaryUse { function, made, reused }).collect()
    }
}
