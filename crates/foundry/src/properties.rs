//! Finds the properties of a project, and what must be deployed for each.

use crate::Error;
use crate::fuzzers::{self, Campaign, Claim, Targets};
use crate::harness::{EP, SVM, open};
use crate::project::{Artifact, Contract, Project, created};
use crate::settings::{Annotations, Base, Entry, Inline, Layers, Reader, Selection, Settings, Tool};
use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::Address;
use rayon::prelude::*;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What counts as a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Any revert.
    Test,
    /// Only a failed assertion.
    Check,
    /// Not reverting.
    MustFail,
    /// As `Test`, or returning `false`, after any sequence of calls.
    Invariant,
}

impl Mode {
    /// Whether a failed assertion is a failure at once, and the inputs on which a set-up reverts are discarded.
    pub fn is_check(self, settings: &Settings) -> bool {
        self == Mode::Check || (self == Mode::Invariant && settings.is_for_halmos)
    }
}

/// A test contract, linked.
#[derive(Clone)]
pub struct Fixture {
    /// Its position among the project's contracts.
    pub contract: usize,
    pub abi: JsonAbi,
    /// Creation code, in the order of the deployer's nonces.
    pub libraries: Arc<[Vec<u8>]>,
    pub creation: Vec<u8>,
    pub set_up: Option<Function>,
    /// Those of the set-up.
    pub settings: usize,
    /// Whether its code holds the address of Halmos's cheatcodes.
    pub names_svm: bool,
    /// And that of Everypath's.
    pub names_ep: bool,
    pub asserts_by_fault: bool,
    /// For a suite of Echidna or Medusa.
    pub targets: Option<Arc<Targets>>,
}

#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub fixture: usize,
    pub function: Function,
    pub mode: Mode,
    /// For a test of Echidna or Medusa, which is an invariant.
    pub claim: Option<Claim>,
    pub settings: usize,
    /// Why it cannot be run.
    pub obstacle: Option<&'static str>,
}

impl Property {
    /// Whether its arguments are the rows that the contract's fixtures make.
    pub fn is_table(&self) -> bool {
        self.mode == Mode::Test && self.function.name.starts_with("table")
    }

    /// Whether one run can cover every length of its arguments. Lengths that the user fixed say which inputs are meant.
    pub fn has_free_lengths(&self, settings: &[Settings]) -> bool {
        !self.is_table() && settings[self.settings].has_free_lengths() && open::applies(&self.function.inputs)
    }

    /// Forge looks for the greatest result of an invariant that returns an `int256`, and fails it only at the start.
    pub fn is_maximised(&self) -> bool {
        self.mode == Mode::Invariant && matches!(&self.function.outputs[..], [only] if only.ty == "int256")
    }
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
        _ if name.starts_with("test") || (is_in_test && name.starts_with("table")) => Some(Mode::Test),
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
    base: Base,
    campaigns: &'p [Campaign],
    /// The contracts that the project's own sources create.
    created: OnceCell<BTreeSet<String>>,
    found: Found,
}

/// The project's own contracts that `selection` takes.
fn own_contracts<'p>(
    project: &'p Project,
    selection: &Selection,
) -> Result<Vec<(usize, &'p Contract, &'p Artifact)>, Error> {
    let is_wanted = |(_, contract): &(usize, &Contract)| {
        !project.config.is_dependency(&contract.source) && selection.takes_contract(&contract.source, &contract.name)
    };
    let mut own: Vec<(usize, &Contract)> = project.contracts.iter().enumerate().filter(is_wanted).collect();
    // Several compiler settings may have built one contract.
    own.dedup_by_key(|(_, contract)| (&contract.source, &contract.name));
    let read: Vec<Result<_, Error>> =
        own.par_iter().map(|&(at, contract)| Ok((at, contract, contract.artifact()?))).collect();
    read.into_iter().collect()
}

pub fn find(project: &Project, flags: &[Entry], options: &fuzzers::Options) -> Result<Found, Error> {
    let (mut reader, mut warnings) = (Reader::default(), Vec::new());
    let (base, selection) = reader.read_project(project, flags)?;
    let (own, campaigns) =
        (own_contracts(project, &selection)?, &fuzzers::read_campaigns(project, options, &mut warnings)?);
    let (created, found) = Default::default();
    let mut finder = Finder { project, flags, reader, selection, base, campaigns, created, found };
    for &(position, _, artifact) in own.iter().filter(|_| !options.are_exclusive()) {
        finder.add(position, artifact)?;
    }
    // The filters in forge's files are for forge's tests. Without a file of their own, fuzzers have no other contracts.
    finder.selection = Selection::default();
    finder.reader.apply(flags, &mut Settings::default(), Some(&mut finder.selection))?;
    let own =
        if campaigns.iter().any(|it| it.file.is_some()) { own_contracts(project, &finder.selection)? } else { own };
    let mut labels = vec![None; finder.found.fixtures.len()];
    for suite in fuzzers::discover(project, (campaigns, options), &own, &|name| finder.is_created(name), &mut warnings)?
    {
        finder.add_fuzzers(&suite)?;
        labels.resize(finder.found.fixtures.len(), Some(suite.label));
    }

    let Finder { mut found, reader, .. } = finder;
    let owners: Vec<&Contract> = found.fixtures.iter().map(|fixture| &project.contracts[fixture.contract]).collect();
    let mut uses = BTreeMap::<String, usize>::new();
    for property in &mut found.properties {
        let Contract { name, source, .. } = owners[property.fixture];
        let is_ambiguous = owners.iter().any(|other| other.name == *name && other.source != *source);
        let path = if is_ambiguous { format!("{}:", source.display()) } else { String::new() };
        property.name = format!("{path}{name}.{}", property.name);
        *uses.entry(property.name.clone()).or_default() += 1;
    }
    for property in found.properties.iter_mut().filter(|property| uses[&property.name] > 1) {
        property.name.extend(labels[property.fixture].iter().map(|label| format!(" ({label})")));
    }
    found.properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Found { warnings: [reader.warnings(), warnings].concat(), ..found })
}

/// With the types of its arguments only if it is overloaded.
fn name_in(abi: &JsonAbi, function: &Function) -> String {
    let is_overloaded = abi.function(&function.name).is_some_and(|all| all.len() > 1);
    if is_overloaded { function.signature() } else { function.name.clone() }
}

impl Finder<'_> {
    /// Whether tests use it, and it has none that are plainly its own. Then its `checkOnlyOwner()` is no check.
    fn is_helper(&self, contract: &Contract, abi: &JsonAbi) -> bool {
        let is_plain_test =
            |name: &String| mode_of(name, false).or(mode_of(name, true).filter(|&mode| mode != Mode::Check)).is_some();
        if contract.name.ends_with("Test") || abi.functions.keys().any(is_plain_test) {
            return false;
        }
        let is_mock = format!("{} {}", contract.source.display(), contract.name).to_lowercase().contains("mock");
        let has_suite = contract.source.to_string_lossy().ends_with(".t.sol") || abi.function("setUp").is_some();
        (is_mock && !has_suite) || self.is_created(&contract.name)
    }

    fn is_created(&self, name: &str) -> bool {
        let find_created = || {
            let Project { sources, config, .. } = self.project;
            let own = sources.files().into_iter().filter(|file| !config.is_dependency(file));
            let texts = own.filter_map(|file| sources.text(file));
            texts
                .flat_map(|text| created(&String::from_utf8_lossy(&text)).map(String::from).collect::<Vec<_>>())
                .collect()
        };
        self.created.get_or_init(find_created).contains(name)
    }

    fn tests<'a>(&self, contract: &Contract, abi: &'a JsonAbi) -> Vec<(&'a Function, Mode)> {
        let is_in_test = contract.source.starts_with(&self.project.config.tests)
            || contract.source.to_string_lossy().ends_with(".t.sol")
            || contract.name.ends_with("Test")
            || ["IS_TEST", "setUp"].iter().any(|&name| abi.function(name).is_some());
        let needs_arguments = abi.constructor().is_some_and(|constructor| !constructor.inputs.is_empty());
        let test = |function: &'a Function| {
            let name = &function.name;
            let is_helpers =
                |mode| mode == Mode::Check && mode_of(name, false).is_none() && self.is_helper(contract, abi);
            let mode = mode_of(name, is_in_test).filter(|&mode| !is_helpers(mode));
            let is_left = |campaign: &Campaign| campaign.is_property(function) && campaign.leaves_to_forge(abi);
            let mode = mode.or(self.campaigns.iter().any(is_left).then_some(Mode::Invariant));
            let mode = mode.or(self.selection.has_prefix(name).then_some(Mode::Check))?;
            // A mock or handler that happens to have such a name is no test.
            let is_meant =
                !needs_arguments || ["test_", "check_", "prove_"].iter().any(|prefix| name.starts_with(prefix));
            (is_meant && self.selection.takes_test(&contract.name, name, &function.signature()))
                .then_some((function, mode))
        };
        abi.functions().filter_map(test).collect()
    }

    /// Returns the position of the settings that `layers` make, a later one winning.
    fn settle(&mut self, mode: Mode, layers: &[&[Entry]], adjust: impl Fn(&mut Settings)) -> Result<usize, Error> {
        let is_test = mode == Mode::Test;
        let mut settings = if is_test { &self.base.for_tests } else { &self.base.for_checks }.clone();
        let mut entries = layers.concat();
        entries.retain(|entry| !is_test || entry.bears_on_tests());
        self.reader.apply(&entries, &mut settings, None)?;
        self.reader.apply(self.flags, &mut settings, Some(&mut Selection::default()))?;
        settings.overrides_calls &= mode == Mode::Invariant;
        adjust(&mut settings);
        Ok(self.position_of(settings))
    }

    /// A summary that reads settings is pinned to their position.
    fn position_of(&mut self, settings: Settings) -> usize {
        self.found.settings.iter().position(|known| *known == settings).unwrap_or_else(|| {
            self.found.settings.push(settings);
            self.found.settings.len() - 1
        })
    }

    fn obstacle(&self, abi: &JsonAbi, mode: Mode, settings: &Settings) -> Option<&'static str> {
        let has_several = |name: &str| abi.functions().filter(|it| it.name.eq_ignore_ascii_case(name)).count() > 1;
        let is_forges = matches!(mode, Mode::Test | Mode::Invariant);
        let obstacles = [
            (is_forges && has_several("setUp"), "forge refuses a contract with several `setUp` functions"),
            (is_forges && has_several("afterInvariant"), "forge refuses several `afterInvariant` functions"),
        ];
        obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle)).or(settings.obstacle)
    }

    fn add(&mut self, position: usize, artifact: &Artifact) -> Result<(), Error> {
        let (project, abi) = (self.project, &artifact.abi);
        let contract = &project.contracts[position];
        let tests = self.tests(contract, abi);
        if tests.is_empty() || artifact.creation.bytes.is_empty() {
            return Ok(());
        }
        let creation = project.link(contract, &artifact.creation)?;
        let [names_svm, names_ep] =
            [SVM, EP].map(|own| creation.windows(own.len()).any(|bytes| bytes == own.as_slice()));
        let locate = |text: &str| project.sources.place_of(&contract.source, text);
        let (annotations, inline) = (Annotations::new(&artifact.metadata, &locate), Inline::read(project, contract)?);
        let (shared, Layers { default, active }) = (annotations.of_contract(), inline.of_contract());
        let is_for_halmos = names_svm || shared.iter().any(|entry| entry.tool == Tool::Halmos);
        let of_contract = |settings: &mut Settings, deployer: Address| {
            settings.is_for_halmos |= is_for_halmos;
            settings.compiler = (contract.version.clone(), contract.compiler_profile.clone());
            settings.deployer = deployer;
        };
        let named = |name: &str| abi.function(name).into_iter().flatten();
        // Halmos calls it `setUpSymbolic` when it takes arguments.
        let set_up = named("setUpSymbolic").chain(named("setUp").min_by_key(|function| function.inputs.len())).next();
        // Forge looks for no options on `setUp`.
        let own = set_up.map(|function| annotations.of_function(&function.signature())).unwrap_or_default();
        let of_set_up = self.settle(Mode::Check, &[&shared, default, &own, active], |it| of_contract(it, it.sender))?;
        let deployer = self.found.settings[of_set_up].deployer;
        for (function, mode) in tests {
            let (annotated, own) = (annotations.of_function(&function.signature()), inline.of_function(&function.name));
            let layers = [&shared[..], default, &annotated, &own.default, active, &own.active];
            let settings = self.settle(mode, &layers, |it| of_contract(it, deployer))?;
            let obstacle = self.obstacle(abi, mode, &self.found.settings[settings]);
            let obstacle = obstacle.or(self.found.settings[of_set_up].obstacle);
            let (name, fixture, function) = (name_in(abi, function), self.found.fixtures.len(), function.clone());
            self.found.properties.push(Property { name, fixture, function, mode, claim: None, settings, obstacle });
        }
        let libraries = self.libraries()?;
        self.found.fixtures.push(Fixture {
            contract: position,
            abi: abi.clone(),
            libraries,
            creation,
            set_up: set_up.cloned(),
            settings: of_set_up,
            names_svm,
            names_ep,
            asserts_by_fault: artifact.asserts_by_fault,
            targets: None,
        });
        Ok(())
    }

    fn libraries(&self) -> Result<Arc<[Vec<u8>]>, Error> {
        match self.found.fixtures.first() {
            Some(first) => Ok(first.libraries.clone()),
            None => Ok(self.project.linked_libraries()?.into()),
        }
    }

    fn add_fuzzers(&mut self, suite: &fuzzers::Suite) -> Result<(), Error> {
        let contract = &self.project.contracts[suite.contract];
        let (artifact @ Artifact { abi, .. }, fixture) = (contract.artifact()?, self.found.fixtures.len());
        let is_taken = |(function, ..): &&(Function, _, _)| {
            self.selection.takes_contract(&contract.source, &contract.name)
                && self.selection.takes_test(&contract.name, &function.name, &function.signature())
        };
        let tests: Vec<_> = suite.tests.iter().filter(is_taken).cloned().collect();
        if tests.is_empty() {
            return Ok(());
        }
        let mut settings = Settings::of_campaign(&suite.campaign, suite.contract);
        self.reader.apply(self.flags, &mut settings, Some(&mut Selection::default()))?;
        settings.compiler = (contract.version.clone(), contract.compiler_profile.clone());
        let (shared_obstacle, settings) = (settings.obstacle, self.position_of(settings));
        for (function, claim, obstacle) in tests {
            let (name, claim, obstacle) = (name_in(abi, &function), Some(claim), obstacle.or(shared_obstacle));
            let mode = Mode::Invariant;
            self.found.properties.push(Property { name, fixture, function, mode, claim, settings, obstacle });
        }
        self.found.fixtures.push(Fixture {
            contract: suite.contract,
            abi: abi.clone(),
            libraries: self.libraries()?,
            creation: self.project.link(contract, &artifact.creation)?,
            set_up: suite.campaign.set_up(abi).cloned(),
            settings,
            names_svm: false,
            names_ep: false,
            asserts_by_fault: artifact.asserts_by_fault,
            targets: Some(suite.targets.clone()),
        });
        Ok(())
    }
}
