//! The cheatcodes that are modelled, by selector. A call to any other makes the verdict unknown.

mod allocs;
mod arguments;
pub mod artifacts;
mod assertions;
mod block;
pub mod calldata;
mod chance;
mod context;
mod delegation;
mod documents;
mod eip712;
mod environment;
mod expect;
mod files;
mod forks;
pub mod gas;
pub mod hooks;
mod keys;
mod labels;
pub mod mappings;
pub mod mocks;
mod programs;
pub mod recording;
mod rules;
pub mod safe_memory;
mod senders;
pub mod signed;
pub mod snapshots;
mod state;
pub mod state_diffs;
pub mod symbolic;
mod table;
mod text;
mod unsupported;
mod wording;

pub use arguments::Arguments;
pub use assertions::assume;
pub use keys::signatures::on_recover;
pub use table::Cheatcode;

use crate::harness::encode::{Encoded, results, with_selector};
use crate::harness::{Cx, Evm, Routine, Step};
use alloy_primitives::{hex, keccak256};
use everypath_evm::{Data, Outcome, Slot, address_of, calldata, context, exit_with};
use everypath_exec::Stop;
use everypath_term::Term;
use std::sync::LazyLock;
use table::{Answer, NOTHING, Refusal, Table};

/// Kontrol's share the address of forge's.
static VM: LazyLock<Table> = LazyLock::new(|| {
    Table::of(&[
        ("Not supported", unsupported::register),
        ("Accounts", state::register),
        ("Accounts", allocs::register),
        ("Artifacts", artifacts::register),
        ("Assertions", assertions::register),
        ("Block", block::register),
        ("Delegation", delegation::register),
        ("Gas", gas::register),
        ("Recording", mappings::register),
        ("Expectations", safe_memory::register),
        ("Senders", senders::register),
        ("Senders", signed::register),
        ("Recording", state_diffs::register),
        ("Context", context::register),
        ("JSON", documents::register_json),
        ("TOML", documents::register_toml),
        ("Hashes", eip712::register),
        ("Environment", environment::register),
        ("Expectations", expect::register),
        ("Files", files::register),
        ("Forks", forks::register),
        ("Storage hooks", hooks::register),
        ("Keys", keys::register),
        ("Labels", labels::register),
        ("Mocks", mocks::register),
        ("Programs", programs::register),
        ("Recording", recording::register),
        ("Snapshots", snapshots::register_in_vm),
        ("Random values", symbolic::register_in_vm),
        ("Random values", chance::register),
        ("Text", text::register),
    ])
});
static SVM: LazyLock<Table> =
    LazyLock::new(|| Table::of(&[("`svm`", snapshots::register_in_svm), ("`svm`", symbolic::register_in_svm)]));
static EP: LazyLock<Table> = LazyLock::new(|| Table::of(&[("`ep`", rules::register)]));

/// Those of `vm` and those of `svm`, each by signature.
pub fn cheatcodes() -> [Vec<&'static Cheatcode>; 2] {
    [VM.all(), SVM.all()]
}

pub fn selector(signature: &str) -> [u8; 4] {
    let [a, b, c, d, ..] = keccak256(signature).0;
    [a, b, c, d]
}

/// Of the current frame.
fn called_selector(cx: &mut Cx<'_>) -> Result<[u8; 4], Stop> {
    let first = calldata(cx, 0)?.word_at(cx.terms, 0);
    let first = cx.terms.extract(first, 224, 32);
    Ok(cx.concrete(first, "the selector of a cheatcode")?.to::<u32>().to_be_bytes())
}

/// Whether the caller is not the test, and does not have the address that it has called in its code.
fn is_by_chance(evm: &Evm, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    cx.refuse_in_summary()?;
    let [caller, own] = [Slot::Caller, Slot::Address].map(|slot| {
        let address = context(cx, slot);
        cx.specialise(address).map(address_of)
    });
    let test = crate::harness::transactions::test_contract(evm, cx)?;
    let (Some(caller), Some(own)) = (caller.filter(|&caller| caller != test), own) else { return Ok(false) };
    let (code, _) = evm.code(cx, caller)?;
    Ok(!code.bytes().is_empty() && !code.bytes().windows(own.len()).any(|bytes| bytes == own.as_slice()))
}

const LOOK_INSIDE_ACCOUNTS: [&str; 6] = ["load", "getNonce", "copyStorage", "cloneAccount", "etch", "sum"];

pub fn call(evm: &Evm, account: Routine, cx: &mut Cx<'_>) -> Step {
    let (table, prefix) = match account {
        Routine::Svm => (&SVM, "svm"),
        Routine::Ep => (&EP, "ep"),
        _ => (&VM, "vm"),
    };
    if !context(cx, Slot::CalldataSize).is_constant() && cx.is_symbolic() && !crate::fuzzers::is_running(cx)? {
        let selector = everypath_evm::selector(cx)?;
        let cheatcode = cx.specialise(selector).and_then(|selector| table.get(&selector.to::<u32>().to_be_bytes()));
        if let Some(step) = cheatcode.and_then(|cheatcode| cheatcode.on_open_input.as_ref()?(evm, cx)) {
            return step;
        }
    }
    // forge-std's `assumePayable` sends this to see whether an account takes ether.
    if calldata(cx, 0)?.length < 4 {
        return revert(cx, "the call names no cheatcode");
    }
    let selector = called_selector(cx)?;
    let Some(cheatcode) = table.get(&selector) else {
        if is_by_chance(evm, cx)? {
            return revert(cx, &format!("unknown cheatcode with selector {}", hex::encode_prefixed(selector)));
        }
        // A newer forge may have it, so it cannot be said to revert.
        let declared = evm.host.project.function(&selector);
        let name = declared.map_or_else(|| hex::encode_prefixed(selector), |known| known.signature());
        return Err(Stop::unsupported(format!("the cheatcode {prefix}.{name} is not supported")));
    };
    if LOOK_INSIDE_ACCOUNTS.contains(&cheatcode.name()) {
        crate::invariants::world::require_none_dissolved(cx)?;
    }
    crate::fuzzers::permit(cheatcode.name(), cx)?;
    let handler = cheatcode.handler.as_ref().map_err(|because| {
        Stop::unsupported(format!("the cheatcode {prefix}.{} is not supported, since {because}", cheatcode.signature))
    })?;
    let mut arguments = Arguments(calldata(cx, 4)?);
    if let Some(flaw) = arguments.flaw(&cheatcode.parameters, cx)? {
        stop_a_check(cx, "its arguments are malformed")?;
        return revert(cx, &flaw);
    }
    arguments.clean(&cheatcode.parameters, cx);
    handler(evm, &arguments, cx)
}

fn reply(cx: &mut Cx<'_>, words: &[Term]) -> Step {
    Ok(exit_with(cx, Outcome::Return, Data::from_words(words.to_vec())))
}

fn reply_with(cx: &mut Cx<'_>, parts: Vec<Encoded>) -> Step {
    Ok(exit_with(cx, Outcome::Return, results(parts)))
}

fn reply_bytes(cx: &mut Cx<'_>, data: Data) -> Step {
    reply_with(cx, vec![Encoded::bytes(data)])
}

/// What forge's cheatcodes revert with.
pub fn error(cx: &mut Cx<'_>, message: &str) -> Data {
    let message = Encoded::bytes(Data::from_bytes(cx.terms, message.as_bytes()));
    with_selector(cx.terms, &selector("CheatcodeError(string)"), vec![message])
}

fn revert(cx: &mut Cx<'_>, message: &str) -> Step {
    let output = error(cx, message);
    Ok(exit_with(cx, Outcome::Revert, output))
}

/// What forge puts before each error of the cheatcode that is running.
fn error_prefix(cx: &mut Cx<'_>) -> Result<String, Stop> {
    let name = VM.get(&called_selector(cx)?).map(Cheatcode::name);
    let name = name.filter(|&name| !name.contains("assert") && name != "rpcUrl");
    Ok(name.map_or_else(String::new, |name| format!("vm.{name}: ")))
}

/// Reverts as forge does, with the cheatcode's name before `message`.
fn refuse(cx: &mut Cx<'_>, message: &str) -> Step {
    let prefix = error_prefix(cx)?;
    revert(cx, &(prefix + message))
}

/// Discarding the inputs that misuse a cheatcode would hide them, so a `check` stops there. So does a test
/// of Echidna or Medusa, which may take what forge refuses.
fn stop_a_check(cx: &mut Cx<'_>, why: &str) -> Result<(), Stop> {
    if assertions::fails_at_once(cx)? || crate::fuzzers::is_running(cx)? {
        Err(Stop::unsupported(format!("a cheatcode is misused: {why}")))
    } else {
        Ok(())
    }
}

/// Like `refuse`, but it stops a `check`.
fn misused(cx: &mut Cx<'_>, message: &str) -> Step {
    stop_a_check(cx, message)?;
    refuse(cx, message)
}

/// Like `misused`, for a message that may quote an argument, and so a variable's value.
fn declined(cx: &mut Cx<'_>, message: &str) -> Step {
    let why = if environment::has_given_a_value(cx) { "it refuses its arguments" } else { message };
    stop_a_check(cx, why.lines().next().unwrap_or_default())?;
    refuse(cx, message)
}

/// Ends a cheatcode that returns nothing.
fn unless_refused(why_not: Option<&str>, cx: &mut Cx<'_>) -> Step {
    match why_not {
        Some(message) => misused(cx, message),
        None => reply(cx, &[]),
    }
}
