//! Finds the properties of a project, and what must be deployed for each.

use crate::Error;
use crate::harness::SVM;
use crate::project::{Artifact, Contract, Project};
use crate::settings::{Annotations, Entry, Reader, Selection, Settings, Tool};
use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, address};
use rayon::prelude::*;
use std::collections::BTreeMap;

pub const LIBRARY_DEPLOYER: Address = address!("0x1F95D37F27EA0dEA9C252FC09D5A6eaA97647353");

/// What counts as a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Any revert.
    Test,
    /// Only a failed assertion.
    Check,
    /// Not reverting.
    MustFail,
    /// As `Check`, after any sequence of calls.
    Invariant,
}

impl Mode {
    pub fn is_check(self) -> bool {
        matches!(self, Mode::Check | Mode::Invariant)
    }
}

/// A test contract, linked.
pub struct Fixture {
    /// Its position among the project's contracts.
    pub contract: usize,
    pub abi: JsonAbi,
    /// Creation code, in the order of the deployer's nonces.
    pub libraries: Vec<Vec<u8>>,
    pub creation: Vec<u8>,
    pub set_up: Option<Function>,
    /// Those of the set-up.
    pub settings: usize,
    /// Whether its code holds the address of Halmos's cheatcodes.
    pub names_svm: bool,
    pub asserts_by_fault: bool,
}

pub struct Property {
    pub name: String,
    pub fixture: usize,
    pub function: Function,
    pub mode: Mode,
    pub settings: usize,
    /// Why it cannot be run.
    pub obstacle: Option<&'static str>,
}

#[derive(Default)]
pub struct Found {
    pub fixtures: Vec<Fixture>,
    pub properties: Vec<Property>,
    pub settings: Vec<Settings>,
    pub warnings: Vec<String>,
}

/// Outside a test contract, `checkBalance` or `proveWithdrawal` is an ordinary function.
pub fn mode_of(name: &str, is_in_test: bool) -> Option<Mode> {
    let has = |prefix: &str| {
        let rest = name.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.starts_with('_') || (is_in_test && !rest.starts_with(char::is_lowercase)))
    };
    match name {
        _ if name.starts_with("testFail") || has("proveFail") => Some(Mode::MustFail),
        _ if name.starts_with("test") => Some(Mode::Test),
        _ if has("check") || has("prove") || (is_in_test && has("symbolic")) => Some(Mode::Check),
        _ if is_in_test && (name.starts_with("invariant") || name.starts_with("statefulFuzz")) => Some(Mode::Invariant),
        _ => None,
    }
}

struct Finder<'p> {
    project: &'p Project,
    /// From the command line, which has the last word.
    flags: &'p [Entry],
    reader: Reader,
    selection: Selection,
    /// Those of the project.
    settings: Settings,
    found: Found,
}

pub fn find(project: &Project, flags: &[Entry]) -> Result<Found, Error> {
    let mut reader = Reader::default();
    let (settings, selection) = reader.read_project(&project.root, &project.config.profile, flags)?;
    let is_wanted = |(_, contract): &(usize, &Contract)| {
        !project.config.is_dependency(&contract.source) && selection.takes_contract(&contract.source, &contract.name)
    };
    let mut own: Vec<(usize, &Contract)> = project.contracts.iter().enumerate().filter(is_wanted).collect();
    // Several compiler settings may have built one contract.
    own.dedup_by_key(|(_, contract)| (&contract.source, &contract.name));
    let artifacts: Vec<Result<&Artifact, Error>> = own.par_iter().map(|(_, contract)| contract.artifact()).collect();
    let mut finder = Finder { project, flags, reader, selection, settings, found: Found::default() };
    for ((position, _), artifact) in own.into_iter().zip(artifacts) {
        finder.add(position, artifact?)?;
    }
    let Finder { mut found, reader, .. } = finder;
    let owners: Vec<&Contract> = found.fixtures.iter().map(|fixture| &project.contracts[fixture.contract]).collect();
    for property in &mut found.properties {
        let Contract { name, source, .. } = owners[property.fixture];
        let is_ambiguous = owners.iter().filter(|other| other.name == *name).count() > 1;
        let path = if is_ambiguous { format!("{}:", source.display()) } else { String::new() };
        property.name = format!("{path}{name}.{}", property.name);
    }
    found.properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Found { warnings: reader.warnings(), ..found })
}

impl Finder<'_> {
    fn tests<'a>(&self, contract: &Contract, abi: &'a JsonAbi) -> Vec<(&'a Function, Mode)> {
        let is_in_test = contract.source.starts_with(&self.project.config.tests)
            || contract.source.to_string_lossy().ends_with(".t.sol")
            || contract.name.ends_with("Test")
            || ["IS_TEST", "setUp"].iter().any(|&name| abi.function(name).is_some());
        let needs_arguments = abi.constructor().is_some_and(|constructor| !constructor.inputs.is_empty());
        let test = |function: &'a Function| {
            let name = &function.name;
            let mode = mode_of(name, is_in_test).or(self.selection.has_prefix(name).then_some(Mode::Check))?;
            // A mock or handler that happens to have such a name is no test.
            let is_meant =
                !needs_arguments || ["test_", "check_", "prove_"].iter().any(|prefix| name.starts_with(prefix));
            (is_meant && self.selection.takes_test(&contract.name, name, &function.signature()))
                .then_some((function, mode))
        };
        abi.functions().filter_map(test).collect()
    }

    /// Returns the position of `outer` with `entries` on top.
    fn refine(&mut self, outer: &Settings, entries: &[Entry]) -> Result<usize, Error> {
        let mut settings = outer.clone();
        self.reader.apply(entries, &mut settings, None)?;
        self.reader.apply(self.flags, &mut settings, Some(&mut Selection::default()))?;
        // A summary that reads them is pinned to their position.
        Ok(self.found.settings.iter().position(|known| *known == settings).unwrap_or_else(|| {
            self.found.settings.push(settings);
            self.found.settings.len() - 1
        }))
    }

    fn add(&mut self, position: usize, artifact: &Artifact) -> Result<(), Error> {
        let (project, abi) = (self.project, &artifact.abi);
        let contract = &project.contracts[position];
        let tests = self.tests(contract, abi);
        if tests.is_empty() || artifact.creation.bytes.is_empty() {
            return Ok(());
        }
        let mut linker = Linker { project, addresses: BTreeMap::new(), libraries: Vec::new() };
        let creation = linker.link(contract)?;
        let names_svm = creation.windows(SVM.len()).any(|bytes| bytes == SVM.as_slice());
        let locate = |text: &str| project.sources.place_of(&contract.source, text);
        let annotations = Annotations::new(&artifact.metadata, &locate);
        let (mut shared, entries) = (self.settings.clone(), annotations.of_contract()?);
        shared.is_for_halmos |= names_svm || entries.iter().any(|entry| entry.tool == Tool::Halmos);
        self.reader.apply(&entries, &mut shared, None)?;
        for (function, mode) in tests {
            let settings = self.refine(&shared, &annotations.of_function(&function.signature())?)?;
            let forked = "`eth_rpc_url` is set, and the state of a live chain is not supported";
            let obstacle = project.config.is_forked.then_some(forked).or(self.found.settings[settings].obstacle);
            let is_overloaded = abi.function(&function.name).is_some_and(|all| all.len() > 1);
            let name = if is_overloaded { function.signature() } else { function.name.clone() };
            let (fixture, function) = (self.found.fixtures.len(), function.clone());
            self.found.properties.push(Property { name, fixture, function, mode, settings, obstacle });
        }
        let named = |name: &str| abi.function(name).into_iter().flatten();
        // Halmos calls it `setUpSymbolic` when it takes arguments.
        let set_up = named("setUpSymbolic").chain(named("setUp").min_by_key(|function| function.inputs.len())).next();
        let entries = set_up.map(|function| annotations.of_function(&function.signature())).transpose()?;
        let settings = self.refine(&shared, &entries.unwrap_or_default())?;
        self.found.fixtures.push(Fixture {
            contract: position,
            abi: abi.clone(),
            libraries: linker.libraries,
            creation,
            set_up: set_up.cloned(),
            settings,
            names_svm,
            asserts_by_fault: artifact.asserts_by_fault,
        });
        Ok(())
    }
}

struct Linker<'p> {
    project: &'p Project,
    /// By position among the project's contracts.
    addresses: BTreeMap<usize, Address>,
    libraries: Vec<Vec<u8>>,
}

impl Linker<'_> {
    fn link(&mut self, contract: &Contract) -> Result<Vec<u8>, Error> {
        let creation = &contract.artifact()?.creation;
        let mut addresses = Vec::new();
        for link in &creation.links {
            let is_it = |other: &Contract| other.source == link.source && other.name == link.library;
            let missing = || contract.broken(format!("the library {} has no artifact", link.library));
            let position = self.project.contracts.iter().position(is_it).ok_or_else(missing)?;
            if !self.addresses.contains_key(&position) {
                let nonce = self.libraries.len();
                self.addresses.insert(position, LIBRARY_DEPLOYER.create(nonce as u64));
                self.libraries.push(Vec::new());
                self.libraries[nonce] = self.link(&self.project.contracts[position])?;
            }
            addresses.push(self.addresses[&position]);
        }
        Ok(creation.linked(&addresses))
    }
}
