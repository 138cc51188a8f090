//! The transactions of one test, in forge's order.

use super::failures::{fail_with, has_failed, is_excused, is_set, returns_false, reverted};
use super::records::List;
use super::transactions::{
    BEFORE_QUESTION, after_peek, any_call, ask, commit, conclude, listed, peek, send, to_test_contract,
};
use super::{CREATE2_DEPLOYER, Cell, Cx, EP, Event, Evm, Failure, SVM, Step, VM};
use super::{cell, fail, number, observe, open, table, use_settings};
use crate::cheatcodes::Arguments;
use crate::invariants::world::{self, World};
use crate::properties::{Fixture, Mode, Property};
use crate::settings::DEFAULT_SENDER;
use alloy_json_abi::Function;
use alloy_primitives::Address;
use everypath_evm::{Data, ONE, Outcome, ZERO, word};
use everypath_exec::{Abstraction, Flow, Pc, Stop};
use everypath_term::Sort;

const OTHERS_REVERT: &str = "a run passes if another contract is the first to revert, as `fuzz.fail_on_revert` is off";

/// The steps of a property. The prelude is the calls that forge's `beforeTestSetup` asks for.
const BEGIN: Pc = 0;
const ASK_FIXTURE: Pc = 1;
const ASK_PRELUDE: Pc = 2;
const PRELUDE: Pc = 3;
const CALL: Pc = 4;
const ASK_FLAG: Pc = 5;
const AFTER_INVARIANT: Pc = 6;
const ASK_FLAG_AGAIN: Pc = 7;

/// The functions that are called beside a test, if its contract has them.
pub const ASKED_OF_A_TEST_CONTRACT: [&str; 3] = ["beforeTestSetup", "failed", "afterInvariant"];

/// The test contract's function of this name, if it has these `types` of arguments and results.
fn declared<'f>(fixture: &'f Fixture, name: &str, types: &str) -> Option<&'f Function> {
    fixture.abi.function(name)?.iter().find(|it| it.signature_with_outputs().strip_prefix(name) == Some(types))
}

fn prelude_of(fixture: &Fixture) -> Option<&Function> {
    declared(fixture, ASKED_OF_A_TEST_CONTRACT[0], "(bytes4)(bytes[])")
}

pub fn has_after_invariant(fixture: &Fixture) -> bool {
    fixture.abi.function(ASKED_OF_A_TEST_CONTRACT[2]).is_some()
}

pub fn has_called(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    is_set(Cell::HasCalled, cx)
}

/// Puts the settings of `property` in force.
pub fn enter(evm: &Evm, property: &Property, cx: &mut Cx<'_>) -> Result<(), Stop> {
    use_settings(evm, property.settings, cx)?;
    if property.mode == Mode::Check && evm.host.settings[property.settings].has_generic_storage {
        for account in Evm::accounts(cx)? {
            if ![VM, SVM, EP, CREATE2_DEPLOYER].contains(&account) && Evm::has_code(cx, account)? {
                fill_storage(account, cx)?;
            }
        }
    }
    Ok(())
}

/// Gives any value to each slot that was never written.
fn fill_storage(account: Address, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (storage, any) = (everypath_evm::Cell::Storage(account), cx.input(Sort::Array { index: 256, value: 256 })?);
    let written = cx.get(storage);
    let filled = cx.terms.rebase(written, any, true);
    cx.set(storage, filled);
    cx.set(cell(Cell::HasSymbolicStorage(account)), ONE);
    cx.set(cell(Cell::HasLostFlag), ONE);
    if cx.is_tracing() {
        cx.set(cell(Cell::SymbolicStorage(account)), any);
    }
    Ok(())
}

/// With `length_bits`, the dynamic arguments have any length that fits in so many bits.
pub fn step(evm: &Evm, index: usize, length_bits: Option<u16>, pc: Pc, cx: &mut Cx<'_>) -> Step {
    let property @ Property { function, .. } = &evm.host.properties[index];
    let (fixture, settings) = (&evm.host.fixtures[property.fixture], &evm.host.settings[property.settings]);
    if let Some(campaign) = &settings.campaign {
        return crate::fuzzers::check(evm, property, campaign, cx);
    }
    let ([_, flag, after_invariant], is_invariant) = (ASKED_OF_A_TEST_CONTRACT, property.mode == Mode::Invariant);
    let sender = if is_invariant { DEFAULT_SENDER } else { settings.sender };
    let has_after_invariant = is_invariant && has_after_invariant(fixture);
    let has_flag = |cx: &mut Cx<'_>| {
        let is_asked = settings.has_legacy_assertions && declared(fixture, flag, "()(bool)").is_some();
        Ok(is_asked && number(cx, Cell::HasLostFlag)? == 0)
    };
    match pc {
        BEGIN => {
            enter(evm, property, cx)?;
            if is_invariant {
                return Ok(Flow::Next(CALL));
            }
            observe(cx, |_| Event::Begin);
            Ok(Flow::Next(if property.is_table() { ASK_FIXTURE } else { ASK_PRELUDE }))
        }
        ASK_FIXTURE => match table::question(&fixture.abi, function, cx)? {
            Some((asked, input)) => peek(evm, asked, input, cx),
            None => Ok(Flow::Next(ASK_PRELUDE)),
        },
        ASK_PRELUDE => {
            let Some(prelude) = prelude_of(fixture) else { return Ok(Flow::Next(CALL)) };
            let question = [&prelude.selector()[..], &*function.selector(), &[0; 28]];
            peek(evm, prelude, Data::from_bytes(cx.terms, &question.concat()), cx)
        }
        PRELUDE => match List::Prelude.pop(cx)? {
            Some(call) => send(evm, sender, call.data(cx, 0)?, cx),
            None => Ok(Flow::Next(CALL)),
        },
        CALL if property.is_table() => match table::any_row(function, cx)? {
            Ok(input) => {
                cx.set(cell(Cell::AssumeReverts), ONE);
                send(evm, sender, listed(function, input, cx), cx)
            }
            Err(cause) => fail_with(cause, cx),
        },
        CALL => {
            if has_after_invariant {
                evm.save(cx, BEFORE_QUESTION)?;
            }
            if is_invariant {
                if is_set(Cell::EndsInRevert, cx)? || (property.is_maximised() && has_called(cx)?) {
                    return Ok(Flow::Next(AFTER_INVARIANT));
                }
                let has_no_input = function.inputs.is_empty() && !settings.is_for_halmos;
                cx.set(cell(Cell::AssumeReverts), word(usize::from(has_no_input)));
            } else if settings.excuses_reverts {
                cx.set(cell(Cell::Reverter), ZERO);
            }
            let Some(bits) = length_bits else { return send(evm, sender, any_call(evm, function, cx)?, cx) };
            cx.set(cell(Cell::LengthBits), word(bits.into()));
            let mut message = to_test_contract(evm, sender, Data::default(), cx)?;
            open::any_call(&evm.host.project, function, bits, &mut message, cx)?;
            evm.call(cx, message)
        }
        // DSTest's flag.
        ASK_FLAG | ASK_FLAG_AGAIN if has_flag(cx)? => ask(evm, flag, cx),
        // Forge runs it when a sequence is over, and keeps nothing that the invariant wrote.
        AFTER_INVARIANT if has_after_invariant && has_called(cx)? => {
            evm.restore(cx, BEFORE_QUESTION)?;
            ask(evm, after_invariant, cx)
        }
        ASK_FLAG => Ok(Flow::Next(AFTER_INVARIANT)),
        _ if property.mode == Mode::MustFail => fail(Failure::DidNotRevert),
        _ => Ok(Evm::leave_host()),
    }
}

/// An induction proves it for arguments of every length, where that applies.
pub fn step_of_rule(evm: &Evm, index: usize, world: World, pc: Pc, cx: &mut Cx<'_>) -> Step {
    let property = &evm.host.properties[index];
    let is_open = cx.abstraction()? > Abstraction::None && property.has_free_lengths(&evm.host.settings);
    let flow = step(evm, index, is_open.then_some(open::ANY_LENGTH_BITS), pc, cx)?;
    if pc == BEGIN {
        world::choose(evm, world, cx)?;
        cx.set(cell(Cell::IsRule), ONE);
        if evm.host.settings[property.settings].has_open_world == Some(true) {
            world::open(evm, cx)?;
        }
    }
    Ok(flow)
}

/// After one of the calls that come before the test's own.
fn after_prelude(evm: &Evm, property: &Property, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    let (fixture, ended) = (&evm.host.fixtures[property.fixture], conclude(evm, ended, cx)?);
    match (pc, prelude_of(fixture)) {
        (ASK_FIXTURE, _) => {
            let asked = table::answer(&fixture.abi, &property.function, &ended, cx)?;
            return after_peek(evm, asked, cx).map(|()| Flow::Next(ASK_FIXTURE));
        }
        (ASK_PRELUDE, Some(prelude)) => {
            if ended.0 == Outcome::Return {
                let (length, calls) = Arguments(ended.1).array(0, cx)?;
                for position in (0..length).rev() {
                    let call = calls.bytes(position, cx)?;
                    List::Prelude.push(cx, &[], &[&call])?;
                }
            }
            after_peek(evm, prelude, cx)?;
        }
        _ if ended.0 == Outcome::Return => commit(evm, cx)?,
        _ => return fail(Failure::Reverted { in_set_up: true }),
    }
    Ok(Flow::Next(PRELUDE))
}

pub fn after_step(evm: &Evm, property: &Property, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    if property.claim.is_some() {
        return crate::fuzzers::after_check(property, ended, cx);
    } else if pc < CALL {
        return after_prelude(evm, property, pc, ended, cx);
    } else if pc == CALL && is_excused(evm, property, cx)? {
        cx.note(OTHERS_REVERT);
        return if ended.0 == Outcome::Return { Ok(Evm::leave_host()) } else { Err(Stop::Rejected) };
    }
    let ended = if matches!(pc, ASK_FLAG | ASK_FLAG_AGAIN) { ended } else { conclude(evm, ended, cx)? };
    let flag = match (pc, ended.0, property.mode) {
        (ASK_FLAG | ASK_FLAG_AGAIN, Outcome::Return, _) => ended.1.word_at(cx.terms, 0),
        (ASK_FLAG | ASK_FLAG_AGAIN, ..) => ZERO,
        (_, Outcome::Return, _) => word(has_failed(cx)?.into()),
        (_, _, Mode::MustFail) => ONE,
        (_, _, mode) => return reverted(evm, &evm.host.fixtures[property.fixture], mode, false, ended, cx),
    };
    let is_raised = cx.terms.is_nonzero(flag);
    match (cx.decide(is_raised)?, property.mode) {
        (true, Mode::MustFail) => Ok(Evm::leave_host()),
        (true, _) => fail(Failure::Assertion),
        (false, Mode::Invariant) if pc == CALL && returns_false(&property.function, &ended.1, cx)? => {
            fail_with("it returns false".into(), cx)
        }
        (false, _) => Ok(Flow::Next(pc + 1)),
    }
}
