//! Which functions an invariant test calls, by forge's rules.

use crate::cheatcodes::{Arguments, hooks};
use crate::forks;
use crate::harness::records::List;
use crate::harness::transactions::{is_view, test_contract};
use crate::harness::{CREATE2_DEPLOYER, Cell, Cx, Evm, Harness, number};
use crate::project::{Artifact, Contract};
use crate::properties::{Fixture, mode_of};
use crate::reuse::Outer;
use alloy_dyn_abi::{DynSolValue, FunctionExt};
use alloy_json_abi::Function;
use alloy_primitives::{Address, hex};
use everypath_evm::{Data, Host, address_of};
use everypath_exec::Stop;
use everypath_term::Term;
use rustc_hash::FxBuildHasher;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// The functions of forge-std's `StdInvariant`.
pub const QUESTIONS: [&str; 10] = [
    "excludeArtifacts",
    "excludeContracts",
    "excludeSelectors",
    "excludeSenders",
    "targetArtifactSelectors",
    "targetArtifacts",
    "targetContracts",
    "targetInterfaces",
    "targetSelectors",
    "targetSenders",
];

/// What a minimal proxy (EIP-1167) begins with, before the address that it forwards to.
const CLONE: [u8; 10] = hex!("363d3d373d3d3d363d73");

#[derive(Clone, Copy)]
pub struct Target<'e> {
    pub account: Address,
    pub contract: &'e str,
    pub function: &'e Function,
}

pub struct Answers<'f> {
    fixture: &'f Fixture,
    answers: Vec<(&'static str, Data)>,
}

/// A struct of a contract's address or name, and a list of selectors or names.
type Pair = (DynSolValue, Vec<DynSolValue>);

/// A contract that is called, and what the suite says of its functions.
struct Targeted<'e> {
    name: &'e str,
    functions: BTreeMap<&'e str, &'e [Function]>,
    chosen: Vec<&'e Function>,
    excluded: Vec<&'e Function>,
}

/// An account with code that some artifact has.
struct Known<'e> {
    contract: &'e Contract,
    artifact: &'e Artifact,
    is_of_set_up: bool,
}

/// The suite's choice by artifact.
#[derive(Default)]
struct Artifacts<'e> {
    /// Each with the selectors that are named for it.
    chosen: Vec<(&'e Contract, Vec<DynSolValue>)>,
    excluded: Vec<&'e Contract>,
}

fn refused(cause: String) -> Stop {
    Stop::unsupported(format!("forge cannot set the invariant up: {cause}"))
}

fn is_same(a: &Contract, b: &Contract) -> bool {
    a.name == b.name && a.source == b.source
}

fn has_only_views(contract: &Contract) -> bool {
    contract.artifact().is_ok_and(|artifact| artifact.abi.functions().all(is_view))
}

/// `name` is `Name` or `path/File.sol:Name`.
fn all_named<'e>(evm: &'e Evm, name: &DynSolValue) -> Vec<&'e Contract> {
    let (project, name) = (&evm.host.project, name.as_str().unwrap_or_default());
    let is_it = |contract: &&Contract| match name.rsplit_once(':') {
        Some((file, name)) => contract.name == name && contract.source.as_os_str() == file,
        None => contract.name == name && !project.config.is_script(&contract.source),
    };
    let mut found: Vec<_> = project.contracts.iter().filter(is_it).collect();
    found.dedup_by(|a, b| is_same(a, b));
    found
}

fn named<'e>(evm: &'e Evm, name: &DynSolValue) -> Result<&'e Contract, Stop> {
    let [contract] = all_named(evm, name)[..] else {
        return Err(refused(format!("no single contract is named {:?}", name.as_str().unwrap_or_default())));
    };
    Ok(contract)
}

impl<'e> Targeted<'e> {
    fn new(name: &'e str) -> Targeted<'e> {
        Targeted { name, functions: BTreeMap::new(), chosen: Vec::new(), excluded: Vec::new() }
    }

    fn of(known: &Known<'e>) -> Targeted<'e> {
        let mut targeted = Targeted::new(&known.contract.name);
        targeted.add(known.artifact);
        targeted
    }

    fn add(&mut self, artifact: &'e Artifact) {
        self.functions.extend(artifact.abi.functions.iter().map(|(name, overloads)| (&name[..], &overloads[..])));
    }

    fn all(&self) -> impl Iterator<Item = &'e Function> {
        self.functions.values().flat_map(|&overloads| overloads)
    }

    fn selected(&self, selectors: &[DynSolValue]) -> Result<Vec<&'e Function>, Stop> {
        let function = |selector: &DynSolValue| {
            let selector = selector.as_fixed_bytes().map_or(&[][..], |(bytes, _)| &bytes[..4]);
            let missing = || refused(format!("{} has no selector 0x{}", self.name, hex::encode(selector)));
            self.all().find(|function| function.selector() == *selector).ok_or_else(missing)
        };
        selectors.iter().map(function).collect()
    }

    /// Exclusions count only where nothing is chosen.
    fn called(&self) -> Vec<&'e Function> {
        let is_called = |function: &&Function| match self.chosen.is_empty() {
            true => !is_view(function) && !self.excluded.contains(function),
            false => self.chosen.contains(function),
        };
        self.all().filter(is_called).collect()
    }
}

impl Artifacts<'_> {
    fn selectors(&self, contract: &Contract) -> Vec<DynSolValue> {
        let own = self.chosen.iter().filter(|(chosen, _)| is_same(chosen, contract));
        own.flat_map(|(_, selectors)| selectors.clone()).collect()
    }

    fn excludes(&self, contract: &Contract) -> bool {
        self.excluded.iter().any(|excluded| is_same(excluded, contract)) || has_only_views(contract)
    }

    fn admit(&self, contract: &Contract) -> bool {
        (self.chosen.is_empty() || self.chosen.iter().any(|(chosen, _)| is_same(chosen, contract)))
            && !self.excludes(contract)
    }
}

pub(super) fn identify<'e>(
    evm: &'e Evm,
    account: Address,
    cx: &mut Cx<'_>,
) -> Result<Option<(&'e Contract, &'e Artifact)>, Stop> {
    let mut code = evm.code(cx, account)?.0;
    if let Some(original) = code.bytes().strip_prefix(&CLONE).and_then(<[u8]>::first_chunk::<20>) {
        code = evm.code(cx, original.into())?.0;
    }
    let exact = evm.host.project.identify(code.bytes()).map(|(contract, artifact, _)| (contract, artifact));
    if exact.is_some() || code.bytes().is_empty() {
        return Ok(exact);
    }
    cx.depend_on(Outer::Artifacts.into());
    Ok(evm.host.project.nearest(code.bytes()))
}

/// Whether a function of the test contract is no target by default.
fn is_reserved(name: &str, is_for_halmos: bool) -> bool {
    ["test", "invariant", "statefulFuzz", "table", "fixture"].iter().any(|prefix| name.starts_with(prefix))
        || ["setUp", "afterInvariant", "beforeTestSetup"].iter().any(|whole| name.eq_ignore_ascii_case(whole))
        || (is_for_halmos && (mode_of(name, false).is_some() || name == "setUpSymbolic"))
}

impl<'f> Answers<'f> {
    pub fn read(fixture: &'f Fixture, cx: &mut Cx<'_>) -> Result<Answers<'f>, Stop> {
        let records = List::Answers.records(cx)?.into_iter();
        let answers = records.map(|record| Ok((QUESTIONS[record.number(cx, 0)?], record.data(cx, 0)?)));
        Ok(Answers { fixture, answers: answers.collect::<Result<_, Stop>>()? })
    }

    /// It tells apart the answers within one arena.
    pub fn digest(&self) -> Term {
        let words: Vec<_> = self.answers.iter().map(|(_, answer)| &answer.words).collect();
        Term::small(256, FxBuildHasher.hash_one(words) % Term::SMALL_LIMIT)
    }

    fn answer(&self, question: &str) -> Option<&Data> {
        self.answers.iter().find(|(asked, _)| *asked == question).map(|(_, answer)| answer)
    }

    pub fn addresses(&self, question: &str, cx: &mut Cx<'_>) -> Result<Vec<Term>, Stop> {
        let Some(answer) = self.answer(question) else { return Ok(Vec::new()) };
        let (length, items) = Arguments(answer.clone()).array(0, cx)?;
        Ok(items.0.words[..length].to_vec())
    }

    fn list(&self, question: &str, cx: &Cx<'_>) -> Result<Vec<DynSolValue>, Stop> {
        let Some(answer) = self.answer(question) else { return Ok(Vec::new()) };
        let decoded = || {
            let values = self
                .fixture
                .abi
                .function(question)?
                .iter()
                .find(|it| it.inputs.is_empty())?
                .abi_decode_output(&answer.to_bytes(cx.terms)?)
                .ok()?;
            Some(values.first()?.as_array()?.to_vec())
        };
        decoded().ok_or_else(|| Stop::unsupported(format!("{question}() does not return a concrete list")))
    }

    fn pairs(&self, question: &str, cx: &Cx<'_>) -> Result<Vec<Pair>, Stop> {
        let pair = |value: DynSolValue| match value.as_fixed_seq() {
            Some([subject, DynSolValue::Array(items)]) => Ok((subject.clone(), items.clone())),
            _ => Err(Stop::unsupported(format!("{question}() does not return what forge-std's does"))),
        };
        self.list(question, cx)?.into_iter().map(pair).collect()
    }

    fn artifacts<'e>(&self, evm: &'e Evm, cx: &Cx<'_>) -> Result<Artifacts<'e>, Stop> {
        let mut artifacts = Artifacts::default();
        for (name, selectors) in self.pairs("targetArtifactSelectors", cx)? {
            let contract = named(evm, &name)?;
            let artifact = contract.artifact().map_err(|cause| Stop::unsupported(cause.to_string()))?;
            Targeted::of(&Known { contract, artifact, is_of_set_up: false }).selected(&selectors)?;
            artifacts.chosen.push((contract, selectors));
        }
        for name in self.list("excludeArtifacts", cx)? {
            artifacts.excluded.push(named(evm, &name)?);
        }
        for name in self.list("targetArtifacts", cx)? {
            let contract = named(evm, &name)?;
            if !artifacts.excludes(contract) {
                artifacts.chosen.push((contract, Vec::new()));
            }
        }
        Ok(artifacts)
    }

    /// An account of a fork can be a target though the set-up has not used it.
    pub fn load_interfaces(&self, evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
        for address in self.pairs("targetInterfaces", cx)?.iter().filter_map(|(subject, _)| subject.as_address()) {
            let address = everypath_evm::address_word(cx.terms, address);
            evm.load_account(cx, address, everypath_evm::Need::Account)?;
        }
        Ok(())
    }

    pub fn targets<'e>(&self, evm: &'e Evm, cx: &mut Cx<'_>) -> Result<Vec<Target<'e>>, Stop> {
        let (chosen, excluded) = (self.list("targetContracts", cx)?, self.list("excludeContracts", cx)?);
        let (selectors, excluded_selectors) = (self.pairs("targetSelectors", cx)?, self.pairs("excludeSelectors", cx)?);
        let (artifacts, interfaces) = (self.artifacts(evm, cx)?, self.pairs("targetInterfaces", cx)?);
        let (test, is_for_halmos) = (test_contract(evm, cx)?, evm.host.settings(cx)?.is_for_halmos);
        let of_set_up = number(cx, Cell::AccountsOfSetUp)?;
        let mut unmet: Vec<&Pair> = selectors.iter().chain(&excluded_selectors).filter(|it| !it.1.is_empty()).collect();
        let mut targets = Vec::new();
        for (position, account) in Evm::accounts(cx)?.into_iter().enumerate() {
            if Harness::ACCOUNTS.iter().any(|&(own, _)| own == account) || account == CREATE2_DEPLOYER {
                continue;
            }
            let address = Evm::address(cx, account);
            let address = cx.terms.value(address).map(address_of);
            let is_here = |value: &DynSolValue| value.as_address() == address;
            let listed_here = |pairs: &[Pair]| -> Vec<DynSolValue> {
                pairs.iter().filter(|(subject, _)| is_here(subject)).flat_map(|(_, items)| items.clone()).collect()
            };
            let is_remote = forks::targets::is_remote(account, cx)?;
            let is_of_set_up = position < of_set_up && !is_remote;
            let known =
                identify(evm, account, cx)?.map(|(contract, artifact)| Known { contract, artifact, is_of_set_up });
            let is_unmet =
                is_remote && known.is_some() && !(chosen.is_empty() && forks::targets::is_known(account, cx)?);
            let known = known.filter(|_| !is_unmet);
            let is_chosen = chosen.iter().any(is_here);
            let by_address = (chosen.is_empty() || is_chosen) && !excluded.iter().any(is_here);
            let is_admitted = |known: &&Known<'_>| match known.is_of_set_up {
                _ if account == test => is_chosen,
                true => by_address && artifacts.admit(known.contract),
                false => chosen.is_empty() && artifacts.admit(known.contract),
            };
            let mut targeted = known.as_ref().filter(is_admitted).map(Targeted::of);
            // An interface takes the place of the contract's own.
            let mut faces = listed_here(&interfaces)
                .into_iter()
                .filter_map(|name| all_named(evm, &name).first().copied())
                .peekable();
            if let Some(first) = faces.peek() {
                let own = targeted.take().filter(|_| is_remote).unwrap_or_else(|| Targeted::new(&first.name));
                let own = targeted.insert(own);
                faces.filter_map(|contract| contract.artifact().ok()).for_each(|artifact| own.add(artifact));
            }
            // Selectors make a target of their contract, even those that are excluded.
            let by_artifact = known.as_ref().filter(|_| is_of_set_up || chosen.is_empty());
            let by_artifact = by_artifact.map(|known| artifacts.selectors(known.contract)).unwrap_or_default();
            let (wanted, unwanted) = (listed_here(&selectors), listed_here(&excluded_selectors));
            if targeted.is_none() && [&by_artifact, &wanted, &unwanted].iter().any(|listed| !listed.is_empty()) {
                targeted = known.as_ref().map(Targeted::of);
            }
            let Some(mut targeted) = targeted else {
                if known.is_none() && by_address && !evm.code(cx, account)?.0.bytes().is_empty() {
                    cx.note(
                        "an invariant's target whose code matches no artifact is called only through targetInterface",
                    );
                }
                continue;
            };
            unmet.retain(|(subject, _)| !is_here(subject));
            targeted.chosen = targeted.selected(&[&by_artifact[..], &wanted].concat())?;
            targeted.excluded = targeted.selected(&unwanted)?;
            for function in targeted.all().collect::<Vec<_>>() {
                targeted.excluded.extend(hooks::is_callback(account, function, cx)?.then_some(function));
            }
            if account == test && wanted.is_empty() {
                let is_handler = |function: &&Function| {
                    !is_view(function)
                        && !is_reserved(&function.name, is_for_halmos)
                        && !targeted.excluded.contains(function)
                };
                let handlers: Vec<_> = targeted.all().filter(is_handler).collect();
                // With no handler, forge calls `setUp` and the tests too.
                if handlers.is_empty() && is_for_halmos {
                    continue;
                }
                targeted.chosen.extend(handlers);
            }
            let contract = targeted.name;
            targets.extend(targeted.called().into_iter().map(|function| Target { account, contract, function }));
        }
        match unmet.first().and_then(|(subject, _)| subject.as_address()) {
            Some(address) => Err(refused(format!("selectors are listed for {address}, which has no known contract"))),
            None => Ok(targets),
        }
    }
}
