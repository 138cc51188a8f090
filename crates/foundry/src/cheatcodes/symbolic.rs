//! Cheatcodes that make new inputs: values, storage and calldata.

use super::{Arguments, Table, reply, reply_bytes};
use crate::explain::spell;
use crate::harness::values::{any_bytes, any_call, any_signed, any_unsigned};
use crate::harness::{Cx, Event, Evm, Step, observe};
use crate::project::Artifact;
use alloy_dyn_abi::DynSolType;
use alloy_json_abi::{Function, StateMutability};
use alloy_primitives::hex;
use everypath_engine::Stop;
use everypath_evm::{Cell, Data};
use everypath_term::{Op, Sort, Term};

/// What follows a selector that the contract does not list.
const FALLBACK_BYTES: usize = 1024;
const CALLDATA_IS_WELL_FORMED: &str =
    "svm.createCalldata gives nothing, a well-formed call to a listed function, or another selector and 1,024 bytes";
const MOST_BYTES: usize = 1 << 20;

/// The type of a one-word value.
#[derive(Clone, Copy)]
enum Kind {
    Unsigned(usize),
    Signed(usize),
    Address,
    Bool,
    Bytes(usize),
}

pub fn register_in_vm(table: &mut Table) {
    table.add("setArbitraryStorage(address)", |_, arguments, cx| any_storage(arguments, Term::FALSE, false, cx));
    table.add("setArbitraryStorage(address,bool)", |_, arguments, cx| {
        any_storage(arguments, arguments.truth(1, cx), false, cx)
    });
    table.add("symbolicStorage(address)", |_, arguments, cx| any_storage(arguments, Term::TRUE, false, cx));
}

pub fn register_in_svm(table: &mut Table) {
    let plain = [
        ("createUint256", Kind::Unsigned(256)),
        ("createInt256", Kind::Signed(256)),
        ("createAddress", Kind::Address),
        ("createBool", Kind::Bool),
        ("createBytes4", Kind::Bytes(4)),
        ("createBytes32", Kind::Bytes(32)),
    ];
    for (name, kind) in plain {
        table.add(&format!("{name}(string)"), move |_, arguments, cx| any_word(kind, arguments, 0, cx));
    }
    for (name, kind) in [("createUint", Kind::Unsigned as fn(usize) -> Kind), ("createInt", Kind::Signed)] {
        table.add(&format!("{name}(uint256,string)"), move |_, arguments, cx| match arguments.number(0, cx)? {
            bits @ 1..=256 => any_word(kind(bits), arguments, 1, cx),
            _ => Err(Stop::unsupported(format!("svm.{name} takes 1 to 256 bits"))),
        });
    }
    for signature in ["createBytes(uint256,string)", "createString(uint256,string)"] {
        table.add(signature, |_, arguments, cx| {
            let length = Some(arguments.number(0, cx)?).filter(|&length| length <= MOST_BYTES);
            let data =
                any_bytes(cx, length.ok_or_else(|| Stop::gave_up("more than 1 MB of symbolic bytes are asked for"))?)?;
            observe(cx, |cx| Event::Input {
                name: arguments.label(1, cx),
                value: hex::encode_prefixed(data.known_bytes(cx.terms)),
            });
            reply_bytes(cx, data)
        });
    }
    table.add("enableSymbolicStorage(address)", |_, arguments, cx| any_storage(arguments, Term::FALSE, true, cx));
    let finders: [(&str, usize, Finder); 3] =
        [("address", 1, deployed_at), ("string", 1, named), ("string,string", 2, named_in_file)];
    for (kinds, count, find) in finders {
        table.add(&format!("createCalldata({kinds})"), move |evm, arguments, cx| {
            any_calldata(evm, find(evm, arguments, cx)?, false, cx)
        });
        table.add(&format!("createCalldata({kinds},bool)"), move |evm, arguments, cx| {
            let with_views = arguments.number(count, cx)? != 0;
            any_calldata(evm, find(evm, arguments, cx)?, with_views, cx)
        });
    }
}

fn any_word(kind: Kind, arguments: &Arguments, name_at: usize, cx: &mut Cx<'_>) -> Step {
    let (value, shown_as) = match kind {
        Kind::Unsigned(bits) => (any_unsigned(cx, bits)?, DynSolType::Uint(256)),
        Kind::Signed(bits) => (any_signed(cx, bits)?, DynSolType::Int(256)),
        Kind::Address => (any_unsigned(cx, 160)?, DynSolType::Address),
        Kind::Bool => (any_unsigned(cx, 1)?, DynSolType::Bool),
        Kind::Bytes(length) => (any_bytes(cx, length)?.words[0], DynSolType::FixedBytes(length)),
    };
    observe(cx, |cx| {
        let decoded = shown_as.abi_decode(&cx.likely(value).unwrap_or_default().to_be_bytes::<32>());
        Event::Input {
            name: arguments.label(name_at, cx),
            value: decoded.map(|value| spell(&value, &[])).unwrap_or_default(),
        }
    });
    reply(cx, &[value])
}

/// What was stored before stays, unless `overwrites`. To forge a stored zero is a slot that was never set.
fn any_storage(arguments: &Arguments, overwrites: Term, keeps_zeros: bool, cx: &mut Cx<'_>) -> Step {
    cx.refuse_in_summary()?;
    let account = arguments.account(0, cx)?;
    let (old, any) = (cx.get(Cell::Storage(account)), cx.input(Sort::Array { index: 256, value: 256 })?);
    let new = if cx.decide(overwrites)? { any } else { cx.terms.rebase(old, any, keeps_zeros) };
    cx.set(Cell::Storage(account), new);
    let mut rest = any;
    let shown = |cx: &Cx<'_>, term: Term| cx.terms.value(term).unwrap_or_default();
    while let Some([below, slot, value]) = cx.terms.matching(rest, Op::Store) {
        observe(cx, |cx| Event::Input {
            name: format!("slot {:#x} of {account}", shown(cx, slot)),
            value: shown(cx, value).to_string(),
        });
        rest = below;
    }
    if let Some([value]) = cx.terms.matching(rest, Op::Filled) {
        observe(cx, |cx| Event::Input {
            name: format!("any other slot of {account}"),
            value: shown(cx, value).to_string(),
        });
    }
    reply(cx, &[])
}

type Finder = for<'e> fn(&'e Evm, &Arguments, &mut Cx<'_>) -> Result<&'e Artifact, Stop>;

fn deployed_at<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<&'e Artifact, Stop> {
    let account = arguments.account(0, cx)?;
    let found = evm.host.project.identify(evm.code(cx, account)?.0.bytes());
    found
        .map(|(_, artifact, _)| artifact)
        .ok_or_else(|| Stop::unsupported(format!("svm.createCalldata finds no artifact for {account}")))
}

fn named<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<&'e Artifact, Stop> {
    only_contract(evm, "", &arguments.text(0, cx)?)
}

fn named_in_file<'e>(evm: &'e Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<&'e Artifact, Stop> {
    only_contract(evm, &arguments.text(0, cx)?, &arguments.text(1, cx)?)
}

fn only_contract<'e>(evm: &'e Evm, file: &str, name: &str) -> Result<&'e Artifact, Stop> {
    let mut found: Vec<_> = evm
        .host
        .project
        .contracts
        .iter()
        .filter(|contract| contract.name == name && contract.source.ends_with(file))
        .collect();
    found.dedup_by_key(|contract| &contract.source);
    match found[..] {
        [only] => only.artifact().map_err(|cause| Stop::unsupported(cause.to_string())),
        _ => Err(Stop::unsupported(format!("svm.createCalldata finds {} contracts named {name:?}", found.len()))),
    }
}

fn any_calldata(evm: &Evm, artifact: &Artifact, with_views: bool, cx: &mut Cx<'_>) -> Step {
    cx.note(CALLDATA_IS_WELL_FORMED);
    let is_view =
        |function: &&Function| matches!(function.state_mutability, StateMutability::View | StateMutability::Pure);
    let functions: Vec<&Function> =
        artifact.abi.functions().filter(|function| with_views || !is_view(function)).collect();
    let choices: Vec<u64> = (0..functions.len() as u64 + 2).collect();
    let data = match cx.choose(&choices, || Stop::Pruned)? as usize {
        0 => Data::default(),
        choice if choice <= functions.len() => any_call(&evm.host.project, functions[choice - 1], cx)?,
        _ => {
            let mut data = any_bytes(cx, 4)?;
            for function in artifact.abi.functions() {
                let listed = Data::from_bytes(cx.terms, function.selector().as_slice());
                let differs = cx.terms.ne(data.words[0], listed.words[0]);
                cx.assume(differs)?;
            }
            let rest = any_bytes(cx, FALLBACK_BYTES)?;
            data.append(cx.terms, &rest);
            data
        }
    };
    observe(cx, |cx| Event::Input { name: "calldata".into(), value: hex::encode_prefixed(data.known_bytes(cx.terms)) });
    reply_bytes(cx, data)
}
