//! What forge does around each message that a test sends, in its order.

use super::inspection::Inspector;
use super::records::List;
use super::{Cx, Evm, broadcast, cell, depth, expectations, prank};
use crate::cheatcodes::{calldata, gas, mocks, state_diffs};
use crate::forks::targets;
use alloy_primitives::{Address, address};
use everypath_evm::{CallKind, Cell, Data, Env, Message, Outcome, Reply, ZERO, address_of};
use everypath_exec::{Abstraction, Stop};

/// Before 1.8, forge makes these zero in an isolated call.
const FEES: [Env; 2] = [Env::BaseFee, Env::GasPrice];
/// From 1.8, forge keeps block hashes there (EIP-2935).
const HISTORY: Address = address!("0x0000F90827F1C53a10cb7A02335B175320002935");
const NOT_THE_DEPLOYER: &str = "a symbolic address that is sent more than a word is not forge's CREATE2 deployer";

/// Returns the answer, if the message goes no further.
pub fn before(evm: &Evm, message: &mut Message, cx: &mut Cx<'_>) -> Result<Option<(Outcome, Data)>, Stop> {
    if message.kind == CallKind::Create && List::Interceptions.pop(cx)?.is_some() {
        return Ok(Some((Outcome::Revert, std::mem::take(&mut message.input))));
    }
    if evm.host.project.config.is_from_1_8() && cx.likely(message.target).map(address_of) == Some(HISTORY) {
        return Err(Stop::unsupported("the history contract of EIP-2935 is not supported"));
    }
    if message.kind != CallKind::Create
        && cx.terms.value(message.target).map(address_of) == Some(super::VM)
        && crate::fuzzers::is_running(cx)?
    {
        return Err(Stop::unsupported("a fuzzer's cheatcode is not supported through `delegatecall` or `callcode`"));
    }
    avoid_create2_deployer(message, cx)?;
    crate::invariants::before_message(evm, message, cx)?;
    mocks::redirect(message, cx)?;
    expectations::before_message(evm, message, cx)?;
    calldata::before_message(evm, message, cx)?;
    prank::apply(message, cx)?;
    if let Some(answer) = mocks::answer(evm, message, cx)? {
        return Ok(Some(answer));
    } else if let Some(refusal) = broadcast::apply(evm, message, cx)? {
        return Ok(Some(refusal));
    } else if message.kind == CallKind::Create {
        expectations::calls::before_creation(message, cx)?;
    } else {
        targets::on_call(message.address, cx)?;
    }
    if Inspector::StateDiffs.is_on(cx)? {
        state_diffs::before_message(evm, message, cx)?;
    }
    isolate(evm, message, cx).map(|()| None)
}

/// The deployer would run all but the first word of the input, and symbolic instructions cannot be followed.
fn avoid_create2_deployer(message: &Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let is_chosen = message.kind != CallKind::Create && !message.target.is_constant();
    if !is_chosen || cx.specialise(message.target).map(address_of) != Some(super::CREATE2_DEPLOYER) {
        return Ok(());
    } else if cx.abstraction()? > Abstraction::None && (message.open_input.is_some() || message.input.length > 32) {
        cx.note(NOT_THE_DEPLOYER);
        return Err(Stop::Pruned);
    }
    match message.input.clone().word_at(cx.terms, 32).is_constant() {
        true => Ok(()),
        false => Err(Stop::Cut(NOT_THE_DEPLOYER.into())),
    }
}

fn is_isolating(evm: &Evm, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    // The settings are read only if they can matter, so that a summary serves tests with different ones.
    Ok(evm.host.settings.iter().any(|any| any.isolates) && evm.host.settings(cx)?.isolates && depth(cx)? == 0)
}

/// Under `isolate`, each call that a test itself makes is a transaction.
fn isolate(evm: &Evm, message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !is_isolating(evm, cx)? {
        return Ok(());
    }
    match message.kind {
        CallKind::StaticCall => evm.sweep(cx).and_then(|()| evm.cool_all(cx))?,
        CallKind::Call | CallKind::Create if message.salt.is_none() => {
            // Forge loses a `mockFunction` on the way into the transaction.
            (message.is_transaction, message.target) = (true, message.address);
            for fee in FEES.into_iter().filter(|_| !evm.host.project.config.is_from_1_8()) {
                let value = cx.get(Cell::Env(fee));
                cx.set(cell(super::Cell::HiddenFee(fee)), value);
                cx.set(Cell::Env(fee), ZERO);
            }
            for entry in List::Prewarmed.records(cx)? {
                message.access_list.push((entry.get(cx, 0), entry.data(cx, 0)?.words));
            }
        }
        _ => {}
    }
    Ok(())
}

pub fn after(evm: &Evm, reply: &mut Reply, cx: &mut Cx<'_>) -> Result<(), Stop> {
    for fee in FEES.into_iter().filter(|_| reply.is_transaction && !evm.host.project.config.is_from_1_8()) {
        let value = cx.get(cell(super::Cell::HiddenFee(fee)));
        cx.set(cell(super::Cell::HiddenFee(fee)), ZERO);
        cx.set(Cell::Env(fee), value);
    }
    if !reply.is_from_host {
        prank::after_message(reply.kind, cx)?;
        broadcast::after_message(cx)?;
    }
    if expectations::settle_reverts(evm, reply, cx)? || reply.is_from_host {
        return Ok(());
    } else if reply.kind != CallKind::Create {
        gas::after_call(cx);
    }
    if Inspector::StateDiffs.is_on(cx)? {
        state_diffs::after_message(evm, reply, cx)?;
    }
    expectations::settle_others(evm, reply, cx)
}
