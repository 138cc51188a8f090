//! Writes a counterexample as a Foundry test.
//!
//! The test does not inherit from the original, whose other tests would come along. It deploys the original's code in
//! its own account, so that addresses, nonces and senders are those of the counterexample.

mod attacker;
mod campaign;
mod helpers;
mod literals;
mod plan;
mod transactions;

use crate::explain::Secrets;
use crate::harness::{Evm, Harness};
use crate::project::headings;
use crate::properties::Property;
use crate::settings::hard_fork;
use alloy_primitives::{hex, keccak256};
use attacker::Attacker;
use everypath_evm::{Event, Fork};
use everypath_report::Finding;
use everypath_report::output::write_sources;
use literals::{LIBRARY, Literals};
use plan::{Plan, Planner};
use std::collections::BTreeMap;
use std::path::Path;
use transactions::Replayed;

const TEMPLATE: &str = include_str!("counterexample.sol.in");
/// Sections of forge's configuration that are about finding inputs.
const IRRELEVANT: [&str; 3] = ["fuzz", "invariant", "symbolic"];

/// Only plain characters, so that nothing of the user's can end the comment. Solc looks for licences in any comment.
pub fn comment(text: &str) -> String {
    let plain = |letter: char| {
        if letter == ' ' || letter.is_ascii_graphic() { letter.into() } else { letter.escape_default().to_string() }
    };
    format!("// {}", text.chars().take(2000).map(plain).collect::<String>().replace("SPDX-", "SPDX "))
}

fn indented(depth: usize, lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("{}{line}\n", "    ".repeat(depth))).collect()
}

fn function(about: &str, head: &str, body: impl IntoIterator<Item = String>) -> String {
    let body = Some(indented(2, body)).filter(|body| !body.is_empty()).map(|body| format!("\n{body}    "));
    let body = body.unwrap_or_default();
    format!("\n    /// {about}\n    function {head} {{{body}}}\n")
}

/// What follows `forge-config:` above a contract, or above its functions of one name.
fn inline_configuration(source: &str, contract: &str, function: Option<&str>) -> Vec<String> {
    let lines = headings(source, contract).into_iter().filter(|it| it.function == function).flat_map(|it| it.lines);
    // Overloads share their settings, and of two for one key the later wins.
    let settings = lines.filter_map(|(_, line)| line.split_once("forge-config:")?.1.split_once('='));
    let settings: BTreeMap<&str, &str> = settings.map(|(key, value)| (key.trim(), value.trim())).collect();
    settings.into_iter().map(|(key, value)| format!("{key} = {value}")).collect()
}

/// `lines` are of the form `PROFILE.KEY = VALUE`.
fn configuration(depth: usize, lines: Vec<String>, disabled: &[&str]) -> String {
    let is_kept = |line: &String| {
        let key = line.split(['.', '=']).nth(1).unwrap_or_default().trim().replace('-', "_");
        !IRRELEVANT.contains(&&*key) && !disabled.contains(&&*key)
    };
    let lines = lines.into_iter().filter(is_kept).chain(disabled.iter().map(|key| format!("default.{key} = false")));
    indented(depth, lines.map(|line| format!("/// forge-config: {line}")))
}

/// The functions beside the test, and what the constructor does for them.
fn members(plan: &Plan, replayed: &Replayed<'_>, literals: &Literals<'_>) -> Result<(String, Vec<String>), String> {
    let (mut members, mut led) = (String::new(), vec!["test_counterexample()"]);
    if plan.has_set_up {
        members += &function("Forge calls the original's in its place.", "setUp() external", []);
    }
    if !plan.prelude.is_empty() {
        let mut body = Vec::from_iter(plan.shortcut.as_ref().map(|holds| format!("if ({holds}) return calls;")));
        body.push(format!("calls = new bytes[]({});", plan.prelude.len()));
        body.extend(plan.prelude.iter().enumerate().map(|(at, call)| format!("calls[{at}] = {call};")));
        let mutability =
            if body.iter().any(|line| line.contains("secret(")) || plan.shortcut.is_some() { "" } else { " pure" };
        let head = format!("beforeTestSetup(bytes4) external{mutability} returns (bytes[] memory calls)");
        members += &function("Forge sends each of these as a transaction, before the test.", &head, body);
        led.push("beforeTestSetup(bytes4)");
    }
    if !plan.steps.is_empty() {
        let step = |(lines, number): (&Vec<String>, usize)| {
            let inner = lines.iter().map(|line| format!("    {line}"));
            [format!("if (number == {number}) {{")].into_iter().chain(inner).chain(["}".into()]).collect::<Vec<_>>()
        };
        let body = plan.steps.iter().zip(1..).flat_map(step);
        members += &function("A transaction before the test.", "counterexampleStep(uint256 number) external", body);
        led.push("counterexampleStep(uint256)");
    }
    let lead = |signature| format!("vm.mockFunction(address(this), REPLAY, abi.encodeWithSignature({signature:?}));");
    let mut preparation: Vec<String> = led.into_iter().map(lead).collect();
    if replayed.calls_svm {
        let store = |slot @ (&(account, _), _)| {
            Ok::<_, String>(format!("if (account == {}) {}", literals.address(account)?, literals.store(slot)?))
        };
        let body: Vec<String> = replayed.slots.iter().map(store).collect::<Result<_, _>>()?;
        let head = format!("enableSymbolicStorage(address{}) external", if body.is_empty() { "" } else { " account" });
        members += &function("Stands in for Halmos's cheatcode of this name.", &head, body);
        preparation.push("vm.etch(SVM, code);".into());
    }
    preparation.extend((!replayed.answers.is_empty()).then(|| "bytes[] memory answers;".into()));
    for (input, answers) in &replayed.answers {
        preparation.push(format!("answers = new bytes[]({});", answers.len()));
        for (at, answer) in answers.iter().enumerate() {
            preparation.push(format!("answers[{at}] = {};", literals.bytes(answer)?));
        }
        preparation.push(format!("vm.mockCalls(SVM, {}, answers);", literals.bytes(input)?));
    }
    Ok((members, preparation))
}

pub fn string_contents(path: &Path) -> String {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | ..b' ' | b'\x7f'.. => format!("\\x{byte:02x}"),
        _ => char::from(byte).into(),
    };
    path.to_string_lossy().bytes().map(escaped).collect()
}

fn source(evm: &Evm, index: usize, name: &str, events: &[Event<Harness>], finding: &Finding) -> Result<String, String> {
    let (project, property) = (&evm.host.project, &evm.host.properties[index]);
    let fixture = &evm.host.fixtures[property.fixture];
    let (contract, replayed) = (&project.contracts[fixture.contract], transactions::read(evm, fixture, events)?);
    let (secrets, settings) = (Secrets::of(events), &evm.host.settings[property.settings]);
    let (isolates, is_check) = (settings.isolates, property.mode.is_check(settings));
    let literals = &Literals { secrets: &secrets, libraries: project.library_addresses().collect() };
    let test_contract = evm.host.settings[fixture.settings].test_contract();
    let attacker = Attacker::read(events, literals)?;
    let etch = |&address| Ok(format!("vm.etch({}, type(Attacker_{name}).runtimeCode);", literals.address(address)?));
    let opening = attacker.iter().flat_map(|it| &it.early).map(etch).collect::<Result<_, String>>()?;
    let plan = Planner { replayed: &replayed, fixture, property, test_contract, isolates, is_check, literals }
        .plan(opening)?;
    let reads_origin = replayed.transactions.iter().any(|it| it.senses.origin);
    if reads_origin && attacker.as_ref().is_some_and(|it| it.stands_for_ep && it.sends()) {
        return Err("a call reads tx.origin, which forge cannot be made to repeat inside a rule".into());
    } else if replayed.has_cleared_mocks && attacker.as_ref().is_some_and(Attacker::has_turns) {
        return Err("clearMockedCalls would remove the count of the calls to unknown code".into());
    }
    // The compiler's own code for bytes copies memory by an instruction that came with Cancun.
    let metadata = contract.artifact().map_or("", |artifact| &artifact.metadata);
    let is_before_cancun = |name: &str| hard_fork(name).is_some_and(|fork| fork < Fork::CANCUN);
    let built_for = metadata.split_once(r#""evmVersion":""#).and_then(|(_, rest)| rest.split('"').next());
    let is_built_for_later = !built_for.is_some_and(is_before_cancun);
    let is_earlier = |settings: usize| is_before_cancun(&evm.host.settings[settings].hardfork);
    let is_plain = plan.prelude.is_empty() && matches!(&plan.test[..], [only] if only.starts_with("run(hex"));
    if is_built_for_later && (is_earlier(fixture.settings) || (is_earlier(property.settings) && !is_plain)) {
        return Err("it would be compiled for a later hard fork than it runs on".into());
    }
    let (mut members, mut preparation) = members(&plan, &replayed, literals)?;
    preparation.extend(attacker.iter().flat_map(|it| it.preparation(name)));
    let attacker = attacker.map(|it| it.source(name, literals)).transpose()?.unwrap_or_default();
    let (test, preparation) = (indented(2, plan.test), indented(2, preparation));
    let arguments = literals.bytes(replayed.constructor_arguments)?;
    let own = [&*members, &test, &preparation, &arguments].concat();
    members.extend(helpers::HELPERS.iter().filter(|(call, _)| own.contains(call)).map(|(_, text)| *text));

    let own = own + &attacker;
    let named = project.library_contracts().enumerate().filter(|(at, _)| own.contains(&format!("{LIBRARY}{at})")));
    let imports = named.map(|(at, library)| {
        format!("import {{{} as {LIBRARY}{at}}} from \"{}\";\n", library.name, string_contents(&library.source))
    });

    let text = project.sources.text(&contract.source).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let inline = |function| inline_configuration(&text, &contract.name, function);
    let is_old = metadata.contains(r#""version":"0.6."#);
    let parts = BTreeMap::from([
        ("HEADING", heading(property, finding)),
        ("SOURCE", string_contents(&contract.source)),
        ("IMPORTS", imports.collect()),
        ("ORIGINAL", contract.name.clone()),
        ("NAME", name.into()),
        ("ATTACKER", attacker),
        ("CONTRACT_CONFIG", configuration(0, inline(None), &plan.disabled)),
        ("TEST_CONFIG", configuration(1, inline(Some(&property.function.name)), &plan.disabled)),
        ("TEST", test),
        ("MEMBERS", members),
        ("VISIBILITY", if is_old { "public " } else { "" }.into()),
        ("PREPARATION", preparation),
        ("ARGUMENTS", arguments),
    ]);
    Ok(fill(TEMPLATE, &parts))
}

fn heading(property: &Property, finding: &Finding) -> String {
    let inputs = finding.counterexample.iter().flat_map(|counterexample| &counterexample.inputs);
    let lines = [format!("{}: {}", property.name, finding.reason)].into_iter();
    let lines = lines.chain(inputs.map(|(name, value)| format!("  {name} = {value}")));
    lines.map(|line| comment(&line)).collect::<Vec<_>>().join("\n")
}

/// Every second piece names a part, so the user's text is never searched for names.
fn fill(template: &str, parts: &BTreeMap<&str, String>) -> String {
    template.split('`').enumerate().map(|(at, piece)| if at % 2 == 0 { piece } else { &parts[piece] }).collect()
}

/// The error says why there is no test.
pub fn write(
    evm: &Evm,
    index: usize,
    events: &[Event<Harness>],
    finding: &Finding,
    folder: &Path,
) -> Result<(), String> {
    let property = &evm.host.properties[index];
    let contract = &evm.host.project.contracts[evm.host.fixtures[property.fixture].contract];
    let mut name = format!("{}_{}", contract.name, property.function.name);
    if property.name != format!("{}.{}", contract.name, property.function.name) {
        name += &format!("_{}", hex::encode(&keccak256(&property.name)[..4]));
    }
    let source = match &evm.host.settings[property.settings].campaign {
        Some(campaign) => campaign::source(evm, (index, campaign), &name, events, finding)?,
        None => source(evm, index, &name, events, finding)?,
    };
    write_sources(folder, &[(format!("{name}.t.sol"), source)]).map_err(|cause| cause.to_string())
}
