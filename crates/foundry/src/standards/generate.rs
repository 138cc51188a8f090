//! The Solidity that states a contract's rules.

use super::constructor::Arguments;
use super::recognise::{self, ERC20, ERC4626, OWNABLE, Standard, find};
use super::template::{Parts, Rule, fill, rules_in};
use crate::emit::string_contents;
use crate::library;
use crate::project::{Artifact, Contract};
use alloy_json_abi::{Function, JsonAbi};
use everypath_evm::opcode::{self, NUMBER, TIMESTAMP};
use std::path::PathBuf;

/// The project's own settings are for its own invariants. Rules about a sender would be false of a call in which
/// another account calls back, so only invariants get the open world.
const SETTINGS: &str = "/// @custom:everypath --closed-world
/// forge-config: default.invariant.fail_on_revert = false
";
const CLOCKS: [(u8, &str); 2] = [(TIMESTAMP, "max_time_delay"), (NUMBER, "max_block_delay")];

#[derive(Default)]
pub struct Generated {
    /// Of the standards.
    pub titles: Vec<&'static str>,
    pub rules: Vec<Rule>,
    /// About what is not claimed.
    pub warnings: Vec<String>,
    pub(super) premises: Vec<String>,
    pub(super) files: Vec<(PathBuf, String)>,
}

fn is_among(functions: &[&Function]) -> String {
    let tests: Vec<String> = functions.iter().map(|function| format!("selector == {}", function.selector())).collect();
    if tests.is_empty() { "false".into() } else { tests.join(" || ") }
}

/// Time passes between calls, if the code can tell.
fn settings(runtime: &[u8]) -> String {
    let delay = |(clock, key): (u8, &str)| {
        let is_read = opcode::instructions(runtime).any(|(_, opcode)| opcode == clock);
        format!("/// forge-config: default.invariant.{key} = {}\n", if is_read { u32::MAX } else { 0 })
    };
    SETTINGS.to_owned() + &CLOCKS.map(delay).concat()
}

impl Generated {
    /// `balances` finds the variable that `balanceOf` reads. The error is the cause alone.
    pub fn new(
        (contract, Artifact { abi, runtime, .. }): (&Contract, &Artifact),
        given: Option<&[String]>,
        balances: impl FnOnce() -> Option<String>,
    ) -> Result<Generated, String> {
        let standards: Vec<&Standard> = recognise::ALL.iter().filter(|standard| standard.is_in(abi)).collect();
        let misses = recognise::ALL.iter().filter_map(|standard| standard.near_miss(abi));
        if standards.is_empty() {
            let misses: String = misses.map(|miss| format!(". It {miss}")).collect();
            return Err(format!("its ABI is none of ERC-20, ERC-721, ERC-4626 and Ownable{misses}"));
        }
        let name = &contract.name;
        let mut generated =
            Generated { warnings: misses.map(|miss| format!("{name} {miss}")).collect(), ..Generated::default() };
        let mut parts = Parts::from([("CONTRACT", name.clone()), ("SETTINGS", settings(&runtime.bytes))]);
        generated.deploy(contract, abi, given, &mut parts)?;
        generated.exempt_signed(abi, &mut parts);
        if ERC20.is_in(abi) {
            generated.sum(balances(), &mut parts);
        }
        if OWNABLE.is_in(abi) {
            generated.describe_ownership(abi, &mut parts);
        }
        generated.files.push((library::FILE.into(), library::SOURCE.into()));
        generated.files.push((format!("{name}.Setup.sol").into(), fill(include_str!("Setup.sol.in"), &parts)));
        for standard in standards {
            let source = fill(standard.template, &parts);
            generated.titles.push(standard.title);
            generated.rules.extend(rules_in(&format!("{name}_{}", standard.name), &source));
            generated.files.push((format!("{name}.{}.t.sol", standard.name).into(), source));
        }
        Ok(generated)
    }

    fn deploy(
        &mut self,
        Contract { name, source, .. }: &Contract,
        abi: &JsonAbi,
        given: Option<&[String]>,
        parts: &mut Parts,
    ) -> Result<(), String> {
        let params = abi.constructor().map_or(&[][..], |constructor| &constructor.inputs);
        let asset = ERC4626.is_in(abi).then(|| format!("{name}_Asset"));
        let Arguments { symbolic, statements, fixed, has_asset, .. } = Arguments::new(params, given, asset.as_deref())?;
        if asset.is_some() && !has_asset {
            self.warnings.push(format!("{name} is given no asset, so no call but its own changes one's balances"));
        }
        if abi.functions.keys().any(|function| function.starts_with("initialize")) {
            self.warnings.push(format!("{name} is checked as its constructor leaves it, and not behind a proxy"));
        }
        let is_payable = abi.constructor().is_some_and(|it| it.state_mutability.as_json_str() == "payable");
        let fixed = [fixed, Vec::from_iter(is_payable.then(|| "no ether".into()))].concat();
        self.premises.extend((!fixed.is_empty()).then(|| format!("{name} is deployed with {}", fixed.join(", "))));
        let asset = has_asset.then(|| fill(include_str!("Asset.sol.in"), parts));
        parts.extend((!symbolic.is_empty()).then(|| ("SYMBOLIC", "setUpSymbolic".into())));
        parts.extend([
            ("ASSET", asset.unwrap_or_default()),
            ("SET_UP", if symbolic.is_empty() { "setUp" } else { "setUpSymbolic" }.into()),
            ("PARAMETERS", symbolic.join(", ")),
            ("ARTIFACT", format!("{}:{name}", string_contents(source))),
            ("ARGUMENTS", statements.iter().map(|statement| format!("        {statement}\n")).collect()),
        ]);
        Ok(())
    }

    fn exempt_signed(&mut self, abi: &JsonAbi, parts: &mut Parts) {
        let signed: Vec<&Function> = abi.functions().filter(|function| recognise::is_signed(function)).collect();
        let warning = |it: &&Function| format!("no rule says who may use {}, which takes a signature", it.name);
        self.warnings.extend(signed.iter().map(warning));
        parts.insert("SELECTOR", if signed.is_empty() { "" } else { " selector" }.into());
        parts.insert("SIGNED", is_among(&signed));
    }

    fn sum(&mut self, balances: Option<String>, parts: &mut Parts) {
        let warning = "no rule says that the balances add up to the supply, since balanceOf does not give the \
            entries of a mapping in the storage layout";
        self.warnings.extend(balances.is_none().then(|| warning.into()));
        parts.extend(balances.map(|name| ("BALANCES", string_contents(name.as_ref()))));
    }

    fn describe_ownership(&mut self, abi: &JsonAbi, parts: &mut Parts) {
        let all = |wanted: [&str; 2]| -> Vec<&Function> { wanted.iter().filter_map(|it| find(abi, it)).collect() };
        let accepting = all(["acceptOwnership():", "claimOwnership():"]);
        if let Some(getter) = all(["pendingOwner():address", "nominatedOwner():address"]).first() {
            parts.extend([("NOMINEE", getter.name.clone()), ("ACCEPTS", "true".into())]);
        } else {
            let warning = |it: &&Function| format!("no rule says who may use {}, since no getter tells", it.name);
            self.warnings.extend(accepting.iter().map(warning));
            parts.insert("HAS_HIDDEN_NOMINEE", (!accepting.is_empty()).to_string());
            parts.insert("ACCEPTS", format!("({})", is_among(&accepting)));
        }
        parts.extend(find(abi, "renounceOwnership():").map(|function| ("RENOUNCE", function.name.clone())));
        let is_standard = |event: &&alloy_json_abi::Event| {
            event.signature() == "OwnershipTransferred(address,address)" && event.num_topics() == 3
        };
        parts.extend(abi.events().find(is_standard).map(|event| ("EVENT", event.name.clone())));
    }
}
