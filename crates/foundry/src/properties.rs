//! Finds the properties of a project, and what must be deployed for each.

use crate::Error;
use crate::project::{Artifact, Contract, Project};
use alloy_json_abi::Function;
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
}

/// A test contract, linked.
pub struct Fixture {
    /// Creation code, in the order of the deployer's nonces.
    pub libraries: Vec<Vec<u8>>,
    pub creation: Vec<u8>,
    pub set_up: Option<Function>,
    /// Whether it has DSTest's `failed()`.
    pub has_flag: bool,
    pub asserts_by_fault: bool,
}

pub struct Property {
    pub name: String,
    pub fixture: usize,
    pub function: Function,
    pub mode: Mode,
    /// Why it cannot be run.
    pub obstacle: Option<&'static str>,
}

enum Role {
    Property(Mode),
    Invariant,
}

/// Outside a test contract, `checkBalance` or `proveWithdrawal` is an ordinary function.
fn role(name: &str, is_in_test: bool) -> Option<Role> {
    let has = |prefix: &str| {
        let rest = name.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.starts_with('_') || (is_in_test && !rest.starts_with(char::is_lowercase)))
    };
    match name {
        _ if name.starts_with("testFail") || has("proveFail") => Some(Role::Property(Mode::MustFail)),
        _ if name.starts_with("test") => Some(Role::Property(Mode::Test)),
        _ if has("check") || has("prove") => Some(Role::Property(Mode::Check)),
        _ if is_in_test && (name.starts_with("invariant") || name.starts_with("statefulFuzz")) => Some(Role::Invariant),
        _ => None,
    }
}

pub fn find(project: &Project) -> Result<(Vec<Fixture>, Vec<Property>), Error> {
    let own: Vec<&Contract> =
        project.contracts.iter().filter(|contract| !project.config.is_dependency(&contract.source)).collect();
    let artifacts: Vec<Result<&Artifact, Error>> = own.par_iter().map(|contract| contract.artifact()).collect();
    let (mut fixtures, mut properties, mut owners) = (Vec::new(), Vec::new(), Vec::<&Contract>::new());
    for (contract, artifact) in own.into_iter().zip(artifacts) {
        let artifact = artifact?;
        // Several compiler settings may have built one contract.
        let is_repeat =
            owners.last().is_some_and(|last| (&last.source, &last.name) == (&contract.source, &contract.name));
        let found = properties_of(project, contract, artifact, fixtures.len());
        if !is_repeat && !found.is_empty() && !artifact.creation.bytes.is_empty() {
            fixtures.push(fixture(project, contract, artifact)?);
            properties.extend(found);
            owners.push(contract);
        }
    }
    for property in &mut properties {
        let Contract { name, source, .. } = owners[property.fixture];
        let is_ambiguous = owners.iter().filter(|other| other.name == *name).count() > 1;
        let path = if is_ambiguous { format!("{}:", source.display()) } else { String::new() };
        property.name = format!("{path}{name}.{}", property.name);
    }
    properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((fixtures, properties))
}

fn properties_of(project: &Project, contract: &Contract, artifact: &Artifact, fixture: usize) -> Vec<Property> {
    let abi = &artifact.abi;
    let is_in_test = contract.source.starts_with(&project.config.tests)
        || contract.source.to_string_lossy().ends_with(".t.sol")
        || ["IS_TEST", "setUp"].iter().any(|&name| abi.function(name).is_some());
    let needs_arguments = abi.constructor().is_some_and(|constructor| !constructor.inputs.is_empty());
    let property = |function: &Function| {
        let role = role(&function.name, is_in_test)?;
        // A mock or handler that happens to have such a name is no test.
        if needs_arguments && !["test_", "check_", "prove_"].iter().any(|prefix| function.name.starts_with(prefix)) {
            return None;
        }
        let obstacle = match role {
            Role::Invariant => Some("stateful invariant tests are not supported"),
            _ if needs_arguments => Some("the test contract's constructor takes arguments"),
            _ if project.config.is_forked => {
                Some("`eth_rpc_url` is set, and the state of a live chain is not supported")
            }
            _ => None,
        };
        let is_overloaded = abi.function(&function.name).is_some_and(|all| all.len() > 1);
        let name = if is_overloaded { function.signature() } else { function.name.clone() };
        let mode = if let Role::Property(mode) = role { mode } else { Mode::Check };
        Some(Property { name, fixture, function: function.clone(), mode, obstacle })
    };
    abi.functions().filter_map(property).collect()
}

fn fixture(project: &Project, contract: &Contract, artifact: &Artifact) -> Result<Fixture, Error> {
    let mut linker = Linker { project, addresses: BTreeMap::new(), libraries: Vec::new() };
    let creation = linker.link(contract)?;
    let named = |name: &str| artifact.abi.function(name).into_iter().flatten();
    // Halmos calls it `setUpSymbolic` when it takes arguments.
    let set_up =
        named("setUpSymbolic").chain(named("setUp").min_by_key(|function| function.inputs.len())).next().cloned();
    let has_flag = named("failed").any(|function| function.signature_with_outputs() == "failed()(bool)");
    Ok(Fixture { libraries: linker.libraries, creation, set_up, has_flag, asserts_by_fault: artifact.asserts_by_fault })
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
