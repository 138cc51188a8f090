//! What a finding depends on, in terms that can be checked again after the project has been rebuilt.
//!
//! A finding stands if its test contract is byte for byte the same. It also stands if the set-up leaves the same
//! state, and each function that the test called is the same, whatever happened to the code around it.

use crate::harness::property::ASKED_OF_A_TEST_CONTRACT;
use crate::harness::{self, Evm, Harness};
use crate::project::{Config, Contract, Project};
use crate::properties::{Fixture, Mode, Property};
use crate::settings::Settings;
use alloy_json_abi::Function;
use alloy_primitives::{Address, U256};
use everypath_evm::{Cell, Code, Opaque, Routine, StorableHost, part, word};
use everypath_exec::{Dependencies, Dependency, Engine, Key, Refutation, Site, Start};
use everypath_report::{Counterexample, Finding, Level, Narrator, SourceLine};
use everypath_term::Preimage;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Digest = [u8; 32];

/// What a run may read apart from its state.
pub enum Outer<'a> {
    /// The environment, a file or a program. Nothing that reads them is kept.
    Host,
    Artifacts,
    Interfaces,
    Enums,
    Source(&'a Path),
}

impl From<Outer<'_>> for Dependency {
    fn from(outer: Outer<'_>) -> Dependency {
        Dependency::Named(match outer {
            Outer::Host => "host".into(),
            Outer::Artifacts => "artifacts".into(),
            Outer::Interfaces => "interfaces".into(),
            Outer::Enums => "enums".into(),
            Outer::Source(file) => format!("source {}", file.display()),
        })
    }
}

/// Narrates as the harness does, and keeps the files whose lines it cites.
pub struct Citing<'h> {
    harness: &'h Harness,
    files: RefCell<BTreeSet<String>>,
}

impl<'h> Citing<'h> {
    pub fn new(harness: &'h Harness) -> Citing<'h> {
        Citing { harness, files: RefCell::default() }
    }

    pub fn into_dependencies(self) -> impl Iterator<Item = Dependency> + use<> {
        self.files.into_inner().into_iter().map(|file| Outer::Source(Path::new(&file)).into())
    }

    fn cite(&self, line: Option<SourceLine>) -> Option<SourceLine> {
        line.inspect(|line| _ = self.files.borrow_mut().insert(line.file.clone()))
    }
}

impl Narrator<Evm> for Citing<'_> {
    fn locate(&self, sites: &[Site<Evm>]) -> Option<SourceLine> {
        self.cite(self.harness.locate(sites))
    }

    fn explain(&self, refutation: &Refutation<Evm>) -> (String, Option<SourceLine>, Counterexample) {
        let (what, line, counterexample) = self.harness.explain(refutation);
        (what, self.cite(line), counterexample)
    }
}

fn digest_of(value: impl Debug) -> Digest {
    blake3::hash(format!("{value:?}").as_bytes()).into()
}

fn digest_of_all<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut digest = blake3::Hasher::new();
    parts.into_iter().for_each(|part| _ = digest.update(blake3::hash(part).as_bytes()));
    digest.finalize().into()
}

impl StorableHost for Harness {
    fn digest(&self) -> Digest {
        let Config { initial_balance, environment, tests, scripts, libraries, profile, .. } = &self.project.config;
        let others = ["create2_library_salt", "fs_permissions", "labels", "out"].map(|key| profile.get(key));
        // A run reads these from the settings of its test only if some test has an unusual one.
        let deployers: BTreeSet<_> = self.settings.iter().map(Settings::place).collect();
        let some = |is_set: fn(&Settings) -> bool| self.settings.iter().any(is_set);
        let unusual =
            (deployers, some(|it| it.isolates), some(|it| it.excuses_reverts), some(Settings::has_failing_events));
        let folders = (tests, scripts, libraries);
        let others = (others, self.project.library_addresses().collect::<Vec<_>>());
        digest_of((initial_balance, environment, folders, others, unusual, self.project.config.is_from_1_8()))
    }

    fn is_portable(cell: harness::Cell) -> bool {
        cell != harness::Cell::Settings
    }
}

/// The state after a set-up that needs no input.
struct Deployed {
    /// With each code replaced by its number among the different ones.
    digest: Digest,
    codes: BTreeMap<Address, Arc<Code>>,
}

impl Deployed {
    fn of(evm: &Evm, start: &Start<Evm>) -> Option<Deployed> {
        let (terms, mut cells) = start.state(evm)?;
        // It is a position in a list, and each property sets it anew.
        cells.retain(|(key, _)| *key != Key::Cell(harness::cell(harness::Cell::Settings)));
        let (mut codes, mut numbers) = (BTreeMap::new(), FxHashMap::from_iter([(U256::ZERO, 0)]));
        for (key, value) in &mut cells {
            if let Key::Cell(Cell::Code(address)) = *key {
                let (id, next) = (terms.value(*value)?, numbers.len());
                codes.extend(evm.code_with_id(id).map(|code| (address, code)));
                *value = word(*numbers.entry(id).or_insert(next));
            }
        }
        let (keys, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        let values = terms.export_with_all_preimages(&values).to_bytes();
        Some(Deployed { digest: digest_of_all([format!("{keys:?}").as_bytes(), &values]), codes })
    }
}

/// A set-up that was run.
pub struct Prepared {
    pub start: Start<Evm>,
    deployed: OnceLock<Option<Deployed>>,
}

impl Prepared {
    pub fn new(engine: &Engine<Evm>, property: &Property) -> Prepared {
        let set_up = Routine::Host(harness::Routine::SetUp(property.fixture, property.mode));
        Prepared { start: Start::prepare(engine, set_up), deployed: OnceLock::new() }
    }

    fn deployed(&self, evm: &Evm) -> Option<&Deployed> {
        self.deployed.get_or_init(|| Deployed::of(evm, &self.start)).as_ref()
    }

    /// For `Finding::depends_on`, given what the property's runs recorded.
    pub fn depends_on(
        &self,
        evm: &Evm,
        property: &Property,
        finding: &Finding,
        recorded: &Dependencies,
    ) -> Vec<Vec<String>> {
        let named = |dependencies: &Dependencies| -> BTreeSet<String> {
            let name = |dependency: &Dependency| match dependency {
                Dependency::Named(name) => Some(name.clone()),
                Dependency::Preimage(hash) => Some(format!("preimage {hash}")),
                Dependency::Code(..) => None,
            };
            dependencies.iter().filter_map(name).collect()
        };
        // A trace has the names of functions and arguments, and an invariant's calls come from the ABI.
        let (has_trace, is_invariant) = (finding.level() == Level::Refuted, property.mode == Mode::Invariant);
        let mut exact = &named(recorded) | &self.start.touched_code().map(named).unwrap_or_default();
        exact.extend(["fixture".into()].into_iter().chain((has_trace || is_invariant).then(|| "interfaces".into())));
        let Some(deployed) = self.deployed(evm).filter(|_| !is_invariant) else {
            return vec![exact.into_iter().collect()];
        };

        let mut by_function = named(recorded);
        by_function.insert("start".into());
        for dependency in recorded {
            let &Dependency::Code(id, part) = dependency else { continue };
            // Any other code was made from bytes that the run read, and so depends on.
            for (address, _) in deployed.codes.iter().filter(|(_, code)| code.id() == id && part != part::COMPUTED_JUMP)
            {
                by_function.insert(format!("code {address:x} {part}"));
                by_function.extend(has_trace.then(|| format!("names {address:x}")));
            }
        }
        [exact, by_function].map(|names| names.into_iter().collect()).into()
    }
}

/// Of all that a property's finding rests on, apart from code and named dependencies.
pub fn fingerprint(harness: &Harness, index: usize) -> Digest {
    let Property { name, fixture, function, mode, claim, settings, obstacle } = &harness.properties[index];
    let Fixture {
        contract,
        abi,
        set_up,
        settings: of_set_up,
        names_svm,
        names_ep,
        asserts_by_fault,
        libraries: _,
        creation: _,
        targets: _,
    } = &harness.fixtures[*fixture];
    let own = (name, function, mode, claim, &harness.settings[*settings], obstacle);
    let asked = ASKED_OF_A_TEST_CONTRACT.map(|name| abi.function(name));
    let is_fixture = |function: &&Function| function.name.starts_with(harness::table::FIXTURE);
    let asked = (asked, abi.functions().filter(is_fixture).collect::<Vec<_>>());
    let source = &harness.project.contracts[*contract].source;
    let shared = (
        source,
        abi.constructor(),
        set_up,
        &harness.settings[*of_set_up],
        [names_svm, names_ep],
        asserts_by_fault,
        asked,
    );
    let lemma = |index: usize| {
        let Property { name, fixture, .. } = &harness.properties[index];
        (name, blake3::hash(&harness.fixtures[*fixture].creation))
    };
    digest_of((harness.digest(), own, shared, harness.lemmas().map(lemma).collect::<Vec<_>>()))
}

fn interface(contract: &Contract) -> Digest {
    digest_of((&contract.source, &contract.name, contract.artifact().ok().map(|artifact| &artifact.abi)))
}

fn artifacts(project: &Project) -> Digest {
    let digests: Vec<[Digest; 2]> = (project.artifacts())
        .map(|(contract, artifact)| {
            let [creation, runtime] =
                [&artifact.creation, &artifact.runtime].map(|code| project.link(contract, code).unwrap_or_default());
            let path = contract.path().strip_prefix(&project.root).ok();
            let built = digest_of((&contract.version, &contract.compiler_profile, path));
            [interface(contract), digest_of_all([&creation[..], &runtime, &built])]
        })
        .collect();
    blake3::hash(digests.as_flattened().as_flattened()).into()
}

/// Many properties ask for the same digests.
#[derive(Default)]
pub struct Digests(Mutex<FxHashMap<String, Option<Digest>>>);

impl Digests {
    fn remembered(&self, key: String, compute: impl FnOnce() -> Option<Digest>) -> Option<Digest> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known().get(&key).copied();
        found.unwrap_or_else(|| {
            let digest = compute();
            known().insert(key, digest);
            digest
        })
    }

    /// `prepared` runs the set-up, which is left undone unless `name` needs it.
    pub fn get<'p>(&self, evm: &Evm, index: usize, name: &str, prepared: impl Fn() -> &'p Prepared) -> Option<Digest> {
        let (harness, project) = (&evm.host, &evm.host.project);
        let code_at = |address: &str| prepared().deployed(evm)?.codes.get(&address.parse::<Address>().ok()?);
        let of_project = |compute: &dyn Fn() -> Option<Digest>| self.remembered(name.into(), compute);
        let (kind, rest) = name.split_once(' ').unwrap_or((name, ""));
        match kind {
            everypath_report::CONFIGURATION => Some(fingerprint(harness, index)),
            "fixture" => {
                let position = harness.properties[index].fixture;
                let Fixture { libraries, creation, .. } = &harness.fixtures[position];
                let all = libraries.iter().chain([creation]).map(Vec::as_slice);
                self.remembered(format!("fixture {position}"), || Some(digest_of_all(all)))
            }
            "start" => Some(prepared().deployed(evm)?.digest),
            "code" => {
                let (address, part) = rest.split_once(' ')?;
                let code = code_at(address)?;
                self.remembered(format!("code {:x} {part}", code.id()), || code.digest(part.parse().ok()?))
            }
            "names" => {
                let code = code_at(rest)?;
                let names =
                    || Some(digest_of(project.identify(code.bytes()).map(|(contract, ..)| interface(contract))));
                self.remembered(format!("names {:x}", code.id()), names)
            }
            "fork" => harness.forks.digest(name),
            "artifacts" => of_project(&|| Some(artifacts(project))),
            "interfaces" => {
                of_project(&|| Some(digest_of(project.contracts.iter().map(interface).collect::<Vec<_>>())))
            }
            "enums" => of_project(&|| Some(digest_of(project.sources.enum_sizes().iter().collect::<BTreeMap<_, _>>()))),
            "preimage" => Some(match (harness.preimages)(Opaque::Keccak as u8, rest.parse().ok()?) {
                Preimage::Known(input) => digest_of(input),
                Preimage::Unknown => digest_of("unknown"),
                Preimage::Hidden => digest_of("hidden"),
            }),
            "source" => of_project(&|| Some(blake3::hash(&project.sources.text(Path::new(rest))?).into())),
            _ => harness.outside.digest(name),
        }
    }
}
