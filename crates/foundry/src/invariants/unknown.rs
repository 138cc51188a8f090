//! Code that we do not know. It reverts, or else makes any calls and then gives any answer.

use super::nested::{self, Caller};
use super::world;
use crate::harness::values::{any_bytes, any_unsigned};
use crate::harness::{Cell, Cx, Event, Evm, Step, cell, is_static, number, observe, prank};
use alloy_primitives::hex;
use everypath_evm::{Host, ONE, Outcome, Slot, address_of, context, exit_with, exit_with_any, word};
use everypath_exec::{Abstraction, Flow, Pc, Stop};
use everypath_term::{Sort, Term};

const WHAT_IT_DOES: &str = "unknown code makes well-formed calls with ample gas and less than 2^96 wei, to deployed \
    contracts only, and none on the 2,300 gas of a transfer or during the set-up. It deploys nothing in the middle of a \
    transaction. Only that of `ep.unknownContract` forces ether on an account";
const OTHER_ANSWERS: &str = "unknown code reverts with nothing, or answers with 0, 32 or 160 bytes";
const LENGTHS: [usize; 3] = [32, 0, 160];
/// No transaction has the gas for an answer of two to this power.
const LENGTH_BITS: u16 = 32;
/// In one transaction, by round, and in a run on constants.
const MOST_SYMBOLIC_ACTIONS: [usize; 4] = [1, 1, 2, 2];
const MOST_ACTIONS: usize = 24;

/// The choices of what to do next.
const ANSWER: u64 = 0;
const CALL: u64 = 1;
const CHANGE_BALANCE: u64 = 2;

const ACTIONS_IN_SEARCH: [u64; 12] =
    [CALL, CALL, CALL, CALL, CALL, CALL, CHANGE_BALANCE, ANSWER, ANSWER, ANSWER, ANSWER, ANSWER];
const CALLS_TO_DROP: usize = 4;

const BEGIN: Pc = 0;
const ACT: Pc = 1;
const END: Pc = 2;

fn own_address(cx: &mut Cx<'_>) -> Term {
    context(cx, Slot::Address)
}

fn answer(outcome: Outcome, cx: &mut Cx<'_>) -> Step {
    // An induction has forgotten it.
    cx.set(cell(Cell::HasMetUnknownCode), ONE);
    if cx.abstraction()? > Abstraction::None && !crate::harness::Harness::reads_output(cx)? {
        cx.set(cell(Cell::CoversEveryLength), ONE);
        let length = cx.unknown(Sort::Bits(LENGTH_BITS))?;
        let length = cx.terms.resize(length, 256);
        if cx.is_metered() {
            everypath_evm::spend_any_gas(cx)?;
        }
        return Ok(exit_with_any(cx, outcome, length));
    }
    let choices = if outcome == Outcome::Return { &[0, 1, 2][..] } else { &[1] };
    let length = LENGTHS.get(cx.choose(choices, || Stop::Cut(OTHER_ANSWERS.into()))? as usize);
    let output = any_bytes(cx, length.copied().filter(|_| outcome == Outcome::Return).unwrap_or(0))?;
    // A caller that looks at no answer is not told of it.
    if cx.is_tracing() && (outcome != Outcome::Return || context(cx, Slot::CalldataSize) != word(0)) {
        let own = own_address(cx);
        let (own, output) =
            (address_of(cx.likely(own).unwrap_or_default()), hex::encode_prefixed(output.known_bytes(cx.terms)));
        let value =
            if outcome == Outcome::Return { format!("{own} returns {output}") } else { format!("{own} reverts") };
        observe(cx, |_| Event::Input { name: "answer".into(), value });
    }
    Ok(exit_with(cx, outcome, output))
}

fn begin(has_gas: bool, cx: &mut Cx<'_>) -> Step {
    world::require_none_dissolved(cx)?;
    cx.note(WHAT_IT_DOES);
    observe(cx, |_| Event::Visit { has_gas });
    let choices = if cx.is_searching() { &[0, 0, 0, 0, 0, 0, 0, 1][..] } else { &[0, 1] };
    if cx.choose(choices, || Stop::Pruned)? == 1 {
        return answer(Outcome::Revert, cx);
    } else if !has_gas || is_static(cx)? || number(cx, Cell::AccountsOfSetUp)? == 0 {
        return answer(Outcome::Return, cx);
    }
    prank::suspend(cx)?;
    if cx.abstraction()? > Abstraction::None {
        nested::repeat(Caller::UnknownCode, END, cx)
    } else {
        Ok(Flow::Next(ACT))
    }
}

fn act(evm: &Evm, cx: &mut Cx<'_>) -> Step {
    let (done, most) = (number(cx, Cell::Actions)?, MOST_SYMBOLIC_ACTIONS[cx.round()]);
    let choices = match (cx.is_symbolic(), cx.is_searching()) {
        _ if done == MOST_ACTIONS => return Ok(Flow::Next(END)),
        (true, _) if done >= most => &[ANSWER][..],
        // Each call may lead to more, so the longer it goes on, the likelier it is to stop.
        (_, true) => &ACTIONS_IN_SEARCH[done.min(CALLS_TO_DROP)..],
        _ => &[ANSWER, CALL, CHANGE_BALANCE],
    };
    let beyond = || Stop::Cut(format!("at most {most} of unknown code's own calls in a transaction").into());
    let (action, own) = (cx.choose(choices, beyond)?, own_address(cx));
    if action == ANSWER {
        return Ok(Flow::Next(END));
    }
    cx.set(cell(Cell::Actions), word(done + 1));
    // It may have an accomplice make the call.
    let (other, is_helped) = (any_unsigned(cx, 160)?, cx.input(Sort::Bool)?);
    let may_help = match evm.host.settings(cx)?.overrides_calls {
        true => Term::TRUE,
        false if world::is_open(cx)? => world::is_stranger(other, cx)?,
        false => Term::FALSE,
    };
    let is_busy = world::is_plain_origin(other, cx);
    let is_helped = [is_helped, may_help, cx.terms.not(is_busy)];
    let is_helped = cx.terms.all(is_helped);
    let sender = cx.terms.ite(is_helped, other, own);
    super::calls::assume_no_precompile(sender, cx)?;
    if action != CALL {
        return nested::change_balance(own, cx).map(|()| Flow::Next(ACT));
    }
    match nested::send_as_unknown_code(evm, sender, cx)? {
        Some(Ok(flow)) => Ok(flow),
        Some(Err(outcome)) => after_call(outcome, cx),
        None => Ok(Flow::Next(END)),
    }
}

/// Without gas, it was given only the stipend of a transfer.
pub fn step(evm: &Evm, has_gas: bool, pc: Pc, cx: &mut Cx<'_>) -> Step {
    cx.refuse_in_summary()?;
    match pc {
        BEGIN => begin(has_gas, cx),
        ACT => act(evm, cx),
        _ => prank::resume(cx).and_then(|()| answer(Outcome::Return, cx)),
    }
}

pub fn after_call(outcome: Outcome, cx: &mut Cx<'_>) -> Step {
    nested::finish(Caller::UnknownCode, outcome, cx).map(|_| Flow::Next(ACT))
}
