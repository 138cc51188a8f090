//! The transactions that forge sends to a test contract.

use super::{Cx, Evm, Step, expectations, values};
use crate::cheatcodes::{assume, gas, hooks, selector};
use crate::settings::DEFAULT_SENDER;
use alloy_json_abi::{Function, StateMutability};
use alloy_primitives::Address;
use everypath_evm::{CallKind, Data, Env, Message, Outcome, Reply, ZERO, address_word};
use everypath_exec::Stop;
use everypath_term::Term;

/// A number that no snapshot of a test's own gets.
pub(super) const BEFORE_QUESTION: u32 = u32::MAX;

pub fn test_contract(evm: &Evm, cx: &mut Cx<'_>) -> Result<Address, Stop> {
    // The settings are read only if they can matter, so that a summary serves tests with different ones.
    let all = &evm.host.settings;
    let is_shared = all.iter().all(|any| any.place() == all[0].place());
    Ok(if is_shared { &all[0] } else { evm.host.settings(cx)? }.test_contract())
}

/// Begins a transaction of `sender`.
pub(super) fn originate(sender: Address, cx: &mut Cx<'_>) -> Term {
    let sender = address_word(cx.terms, sender);
    cx.set(everypath_evm::Cell::Env(Env::Origin), sender);
    sender
}

pub(super) fn to_test_contract(evm: &Evm, sender: Address, input: Data, cx: &mut Cx<'_>) -> Result<Message, Stop> {
    let (target, caller) = (test_contract(evm, cx)?, originate(sender, cx));
    Ok(Message::outermost(CallKind::Call, caller, address_word(cx.terms, target), ZERO, input))
}

pub(super) fn send(evm: &Evm, sender: Address, input: Data, cx: &mut Cx<'_>) -> Step {
    let mut message = to_test_contract(evm, sender, input, cx)?;
    crate::cheatcodes::mocks::redirect(&mut message, cx)?;
    evm.call(cx, message)
}

pub(super) fn ask(evm: &Evm, name: &str, cx: &mut Cx<'_>) -> Step {
    let input = Data::from_bytes(cx.terms, &selector(&format!("{name}()")));
    send(evm, DEFAULT_SENDER, input, cx)
}

pub fn is_view(function: &Function) -> bool {
    matches!(function.state_mutability, StateMutability::View | StateMutability::Pure)
}

/// A call of which forge keeps only the answer. `after_peek` must follow.
pub(super) fn peek(evm: &Evm, function: &Function, input: Data, cx: &mut Cx<'_>) -> Step {
    if !is_view(function) {
        evm.save(cx, BEFORE_QUESTION)?;
    }
    send(evm, DEFAULT_SENDER, input, cx)
}

pub(super) fn after_peek(evm: &Evm, function: &Function, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !is_view(function) {
        evm.restore(cx, BEFORE_QUESTION)?;
    }
    hooks::forget_hashes(cx)?;
    evm.end_transaction(cx)
}

pub(super) fn listed(function: &Function, input: Data, cx: &mut Cx<'_>) -> Data {
    if cx.is_tracing() {
        values::record_arguments(&function.inputs, &input.known_bytes(cx.terms)[4..], cx);
    }
    input
}

pub(super) fn any_call(evm: &Evm, function: &Function, cx: &mut Cx<'_>) -> Result<Data, Stop> {
    let (input, _) = values::any_call(&evm.host, function, cx)?;
    Ok(listed(function, input, cx))
}

/// Ends a transaction whose effects stay.
pub fn commit(evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
    hooks::forget_hashes(cx)?;
    evm.end_transaction(cx).and_then(|()| crate::cheatcodes::symbolic::forget_zeros(cx))
}

/// Settles the expectations that are still open. An unmet one reverts.
pub fn conclude(evm: &Evm, (outcome, output): (Outcome, Data), cx: &mut Cx<'_>) -> Result<(Outcome, Data), Stop> {
    let own = test_contract(evm, cx)?;
    let mut reply = Reply {
        kind: CallKind::Call,
        address: address_word(cx.terms, own),
        outcome,
        output,
        is_from_host: false,
        is_transaction: false,
    };
    expectations::after_transaction(evm, &mut reply, cx)?;
    if outcome != Outcome::Return && reply.outcome == Outcome::Return {
        Evm::overlook_revert(cx);
    }
    if reply.outcome.is_revert() {
        assume::discard_if_rejected(evm, &reply.output, cx)?;
    }
    gas::after_transaction(cx);
    Ok((reply.outcome, reply.output))
}
