//! The transactions that make up a test, and what their endings mean.

use super::{CREATE2_DEPLOYER, Cell, Cx, Event, Evm, Failure, SVM, Step, VM, cell, observe, values};
use crate::properties::{Fixture, LIBRARY_DEPLOYER, Mode, Property};
use alloy_json_abi::Function;
use alloy_primitives::hex;
use everypath_engine::{Flow, Pc, Stop};
use everypath_evm::{CallKind, Data, Fault, Message, ONE, Outcome, ZERO, address_word, exit_with, word};

const ASSERTION_PANIC: [u8; 36] = hex!("4e487b710000000000000000000000000000000000000000000000000000000000000001");
const FAILED_SELECTOR: [u8; 4] = hex!("ba414fa6");
/// The sender's nonce when it deploys the test contract.
const FIRST_NONCE: usize = 1;

/// The steps of a property.
const CALL: Pc = 0;
const ASK_FLAG: Pc = 1;

fn pass(cx: &mut Cx<'_>) -> Step {
    Ok(exit_with(cx, Outcome::Return, Data::default()))
}

fn fail(failure: Failure) -> Step {
    Ok(Flow::Fail(Box::new(failure)))
}

fn send(evm: &Evm, input: Data, cx: &mut Cx<'_>) -> Step {
    let sender = evm.host.project.config.sender;
    let [caller, target] = [sender, sender.create(FIRST_NONCE as u64)].map(|address| address_word(cx.terms, address));
    evm.call(cx, Message::outermost(CallKind::Call, caller, target, ZERO, input))
}

fn send_any_call(evm: &Evm, function: &Function, cx: &mut Cx<'_>) -> Step {
    let input = values::any_call(&evm.host.project, function, cx)?;
    values::record_arguments(function, &input, cx);
    send(evm, input, cx)
}

fn create_accounts(evm: &Evm, fixture: &Fixture, mode: Mode, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let config = &evm.host.project.config;
    cx.note("gas is unlimited");
    cx.set(cell(Cell::FailsAtOnce), word(usize::from(mode == Mode::Check)));
    // Solidity calls only an address that has code. Under forge, Halmos's has none.
    let names_svm = fixture.creation.windows(SVM.len()).any(|bytes| bytes == SVM.as_slice());
    for address in [VM, CREATE2_DEPLOYER].into_iter().chain(names_svm.then_some(SVM)) {
        let stop = Data::from_bytes(cx.terms, &[0]);
        evm.set_code(cx, address, &stop)?;
    }
    for address in [config.sender, config.sender.create(FIRST_NONCE as u64)] {
        let (address, balance) = (address_word(cx.terms, address), cx.terms.constant(256, config.initial_balance));
        Evm::set_balance(cx, address, balance);
    }
    Evm::set_nonce(cx, config.sender, word(FIRST_NONCE))
}

/// Each step is one transaction: the libraries, the test contract, and then `setUp`.
pub fn set_up(evm: &Evm, fixture: &Fixture, mode: Mode, pc: Pc, cx: &mut Cx<'_>) -> Step {
    if pc == 0 {
        create_accounts(evm, fixture, mode, cx)?;
    }
    let libraries = fixture.libraries.iter().map(|code| (LIBRARY_DEPLOYER, code));
    let mut deployments = libraries.chain([(evm.host.project.config.sender, &fixture.creation)]);
    match (deployments.nth(pc as usize), &fixture.set_up) {
        (Some((deployer, code)), _) => {
            let (deployer, code) = (address_word(cx.terms, deployer), Data::from_bytes(cx.terms, code));
            Ok(evm.create(cx, Message::outermost(CallKind::Create, deployer, ZERO, ZERO, code), None)?.1)
        }
        (None, Some(function)) if pc as usize == fixture.libraries.len() + 1 => send_any_call(evm, function, cx),
        (None, _) => pass(cx),
    }
}

pub fn after_set_up(evm: &Evm, fixture: &Fixture, mode: Mode, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    if ended.0 != Outcome::Return {
        return reverted(fixture, mode, true, ended, cx);
    }
    evm.end_transaction(cx)?;
    Ok(Flow::Next(pc + 1))
}

fn reverted(
    fixture: &Fixture,
    mode: Mode,
    in_set_up: bool,
    (outcome, output): (Outcome, Data),
    cx: &mut Cx<'_>,
) -> Step {
    let is_failure =
        mode != Mode::Check || (fixture.asserts_by_fault && outcome == Outcome::Fault(Fault::InvalidOpcode)) || {
            let panic = Data::from_bytes(cx.terms, &ASSERTION_PANIC);
            let is_assertion = output.equals(cx.terms, &panic);
            cx.decide(is_assertion)?
        };
    if is_failure { fail(Failure::Reverted { in_set_up }) } else { Err(Stop::Rejected) }
}

pub fn test(evm: &Evm, property: &Property, pc: Pc, cx: &mut Cx<'_>) -> Step {
    if pc == CALL {
        observe(cx, |_| Event::Begin);
        return send_any_call(evm, &property.function, cx);
    }
    let input = Data::from_bytes(cx.terms, &FAILED_SELECTOR);
    send(evm, input, cx)
}

pub fn after_test(evm: &Evm, property: &Property, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    let fixture = &evm.host.fixtures[property.fixture];
    let flag = match (pc, ended.0, property.mode) {
        (CALL, Outcome::Return, _) => cx.get(cell(Cell::HasFailed)),
        (CALL, _, Mode::MustFail) => ONE,
        (CALL, _, mode) => return reverted(fixture, mode, false, ended, cx),
        (_, Outcome::Return, _) => ended.1.word_at(cx.terms, 0),
        _ => ZERO,
    };
    let has_failed = cx.terms.is_nonzero(flag);
    match (cx.decide(has_failed)?, property.mode) {
        (true, Mode::MustFail) => pass(cx),
        (true, _) => fail(Failure::Assertion),
        (false, _) if pc == CALL && fixture.has_flag => Ok(Flow::Next(ASK_FLAG)),
        (false, Mode::MustFail) => fail(Failure::DidNotRevert),
        (false, _) => pass(cx),
    }
}
