//! `svm.createCalldata`: any call to a contract.

use super::{Arguments, Table, artifacts, reply_bytes};
use crate::harness::values::{Lengths, any_bytes, any_call, beyond_lengths};
use crate::harness::{Cell, Cx, Event, Evm, Step, cell, number, observe, open};
use crate::project::Artifact;
use crate::reuse::Outer;
use alloy_json_abi::{Function, StateMutability};
use alloy_primitives::{Selector, hex};
use everypath_evm::{CallKind, Data, Message, ONE};
use everypath_exec::Stop;
use std::collections::BTreeMap;

/// A selector and 1,024 bytes. To a contract without a fallback, this length stands for all.
const LONG: u64 = 1028;
/// By round, of calldata that calls no listed function.
const OTHER_LENGTHS: [Lengths; 4] = [
    &[LONG..=LONG],
    &[1..=5, 20..=20, 32..=32, 36..=36, 68..=68, 100..=100, LONG..=LONG],
    &[1..=68, 100..=100, 132..=132, LONG..=LONG],
    &[1..=260, LONG..=LONG],
];
const CALLDATA_IS_WELL_FORMED: &str = "svm.createCalldata gives nothing, a well-formed call to a listed function, \
    or other calldata whose length matters only to a fallback";

pub(super) fn register(table: &mut Table) {
    let finders: [(&str, usize, Finder); 3] =
        [("address", 1, deployed_at), ("string", 1, named), ("string,string", 2, named_in_file)];
    for (kinds, count, find) in finders {
        table.add(&format!("createCalldata({kinds})"), move |evm, arguments, cx| {
            any_calldata(evm, &find(evm, arguments, cx)?, false, cx)
        });
        table.add(&format!("createCalldata({kinds},bool)"), move |evm, arguments, cx| {
            let with_views = arguments.number(count, cx)? != 0;
            any_calldata(evm, &find(evm, arguments, cx)?, with_views, cx)
        });
    }
}

type Finder = for<'e> fn(&'e Evm, &Arguments, &mut Cx<'_>) -> Result<Vec<&'e Artifact>, Stop>;

fn deployed_at<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Vec<&'e Artifact>, Stop> {
    let account = arguments.account(0, cx)?;
    cx.depend_on(Outer::Interfaces.into());
    let found = evm.host.project.identify(evm.code(cx, account)?.0.bytes());
    found
        .map(|(_, artifact, _)| vec![artifact])
        .ok_or_else(|| Stop::unsupported(format!("svm.createCalldata finds no artifact for {account}")))
}

fn named<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Vec<&'e Artifact>, Stop> {
    all_named(evm, &arguments.text(0, cx)?, cx)
}

fn named_in_file<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Vec<&'e Artifact>, Stop> {
    all_named(evm, &format!("{}:{}", arguments.text(0, cx)?, arguments.text(1, cx)?), cx)
}

/// Libraries often repeat an interface. Taking the functions of them all loses no call.
fn all_named<'e>(evm: &'e Evm, name: &str, cx: &mut Cx<'_>) -> Result<Vec<&'e Artifact>, Stop> {
    let found = artifacts::named(evm, name, cx);
    if found.is_empty() {
        return Err(Stop::unsupported(format!("svm.createCalldata finds no contract named {name:?}")));
    }
    found
        .into_iter()
        .map(|contract| contract.artifact().map_err(|cause| Stop::unsupported(cause.to_string())))
        .collect()
}

fn any_calldata(evm: &Evm, artifacts: &[&Artifact], with_views: bool, cx: &mut Cx<'_>) -> Step {
    cx.note(CALLDATA_IS_WELL_FORMED);
    let is_view =
        |function: &&Function| matches!(function.state_mutability, StateMutability::View | StateMutability::Pure);
    let listed: BTreeMap<_, &Function> = artifacts
        .iter()
        .flat_map(|artifact| artifact.abi.functions())
        .map(|function| (function.selector(), function))
        .collect();
    let functions: Vec<&Function> =
        listed.values().copied().filter(|function| with_views || !is_view(function)).collect();
    let choices: Vec<u64> = (0..functions.len() as u64 + 2).collect();
    let data = match cx.choose(&choices, || Stop::Pruned)? as usize {
        0 => Data::default(),
        choice if choice <= functions.len() => {
            let (function, length_bits) = (functions[choice - 1], number(cx, Cell::LengthBits)? as u16);
            if length_bits > 0 && open::applies(&function.inputs) {
                let input = open::any_input(&evm.host.project, function, length_bits, cx)?;
                match open::as_data(&input, cx.terms)? {
                    Some(data) => data,
                    None if cx.is_metered() => return Err(Stop::gave_up("gas is counted on calldata of any length")),
                    None => return Ok(open::return_bytes(&input, cx.terms)),
                }
            } else {
                any_call(&evm.host, function, cx)?.0
            }
        }
        _ => other_calldata(listed.keys(), cx)?,
    };
    observe(cx, |cx| Event::Input { name: "calldata".into(), value: hex::encode_prefixed(data.known_bytes(cx.terms)) });
    reply_bytes(cx, data)
}

fn other_calldata<'a>(listed: impl Iterator<Item = &'a Selector>, cx: &mut Cx<'_>) -> Result<Data, Stop> {
    let lengths: Vec<u64> = OTHER_LENGTHS[cx.round()].iter().cloned().flatten().collect();
    let length = cx.choose(&lengths, || Stop::Pruned)?;
    let mut data = any_bytes(cx, length.min(4) as usize)?;
    for selector in listed {
        let selector = Data::from_bytes(cx.terms, selector.as_slice());
        let is_listed = data.equals(cx.terms, &selector);
        let is_other = cx.terms.not(is_listed);
        cx.assume(is_other)?;
    }
    let rest = any_bytes(cx, length.saturating_sub(4) as usize)?;
    data.append(cx.terms, &rest);
    if length == LONG {
        cx.set(cell(Cell::HasOtherCalldata), ONE);
    }
    Ok(data)
}

/// The lengths become a bound once such calldata may reach a fallback, in whichever contract it is sent to.
pub fn before_message(evm: &Evm, message: &Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let is_long = message.kind != CallKind::Create && message.input.length as u64 >= LONG;
    if !is_long || number(cx, Cell::HasOtherCalldata)? == 0 {
        return Ok(());
    }
    let Some(account) = Evm::resolve(cx, message.target)? else { return Ok(()) };
    let code = evm.code(cx, account)?.0;
    cx.depend_on(Outer::Interfaces.into());
    let has_fallback = || evm.host.project.identify(code.bytes()).is_none_or(|(_, it, _)| it.abi.fallback.is_some());
    if !code.bytes().is_empty() && has_fallback() {
        let lengths = [&[0..=0], OTHER_LENGTHS[cx.round()]].concat();
        cx.choose(&[0], || beyond_lengths("the length of calldata for a fallback".into(), &lengths))?;
    }
    Ok(())
}
