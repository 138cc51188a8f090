//! Calls and creations. Their operands stay on the stack until the callee has ended.

use super::environment::PLENTY_OF_GAS;
use super::memory::is_open_length;
use super::storage::{STIPEND, require_more_than_stipend, require_writable};
use crate::frame::{self, MEMORY, RETURNDATA, Span, set_context, settle};
use crate::layers;
use crate::machine::{Attempt, Trap};
use crate::opcode::*;
use crate::world::as_address;
use crate::{
    CallKind, Code, Cx, Data, Evm, Fault, Host, Message, ONE, Outcome, Reply, Slot, ZERO, address_of, context, word,
};
use everypath_exec::{Flow, Pc};
use everypath_term::{Term, U256};

/// The depth of a call's operands for input and output.
fn spans_depth(opcode: u8) -> usize {
    if matches!(opcode, CALL | CALLCODE) { 3 } else { 2 }
}

fn kind_of(opcode: u8) -> CallKind {
    match opcode {
        CALL => CallKind::Call,
        CALLCODE => CallKind::CallCode,
        DELEGATECALL => CallKind::DelegateCall,
        STATICCALL => CallKind::StaticCall,
        _ => CallKind::Create,
    }
}

fn span_at<H: Host>(cx: &mut Cx<'_, H>, code: &Code, depth: usize) -> Result<Span, Trap> {
    Span::new(cx, code, cx.peek(depth), cx.peek(depth + 1))
}

/// The most gas that a callee gets, when `asked` is given to it out of `own`.
fn gas_cap<H: Host>(cx: &mut Cx<'_, H>, own: Term, asked: Term, sends_value: Term) -> Term {
    let plenty = PLENTY_OF_GAS / 2;
    if cx.range(asked).low >= U256::from(plenty) {
        return own;
    }
    let bonus = cx.terms.ite(sends_value, STIPEND, ZERO);
    let (given, is_limit) = (cx.terms.add(asked, bonus), cx.terms.ult(asked, word(plenty)));
    let is_less = cx.terms.ult(given, own);
    let applies = cx.terms.and(is_limit, is_less);
    cx.terms.ite(applies, given, own)
}

#[inline(never)]
pub fn call<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let opcode = code.padded()[pc as usize];
    let (gas, target) = (cx.peek(0), cx.peek(1));
    let (target, value) = (as_address(cx.terms, target), if spans_depth(opcode) == 3 { cx.peek(2) } else { ZERO });
    let sends_value = cx.terms.is_nonzero(value);
    if sends_value != Term::FALSE {
        match if opcode == CALL { require_writable(cx, true) } else { require_more_than_stipend(cx) } {
            Err(Trap::Fault(_)) if !settle(cx, sends_value)? => {}
            allowed => allowed?,
        }
    }
    let mut message = Message::from_frame(cx, CallKind::Call, target, value, Data::default());
    let (offset, length) = (cx.peek(spans_depth(opcode)), cx.peek(spans_depth(opcode) + 1));
    if is_open_length(cx, length)? && !H::reads_input(cx)? {
        let start = frame::reach(cx, code, offset, length)?;
        message.open_input = Some(layers::read_open(cx, MEMORY, start, length)?);
    } else {
        message.input = Span::new(cx, code, offset, length)?.read(cx)?;
    }
    span_at(cx, code, spans_depth(opcode) + 2)?;
    message.gas_cap = gas_cap(cx, message.gas_cap, gas, sends_value);
    message.kind = kind_of(opcode);
    if matches!(opcode, CALLCODE | DELEGATECALL) {
        (message.address, message.account) = (message.caller, Some(context(cx, Slot::Account)));
    }
    match opcode {
        STATICCALL => message.is_static = ONE,
        DELEGATECALL => (message.caller, message.value) = (context(cx, Slot::Caller), context(cx, Slot::Value)),
        _ => {}
    }
    let mut callee = evm.find_callee(cx, target)?;
    if callee.and_then(Evm::<H>::host_routine).is_none() {
        if let Some((outcome, output)) = H::before_message(evm, &mut message, cx)? {
            return finish(evm, code, pc, outcome, output, cx);
        } else if message.target != target {
            callee = evm.find_callee(cx, message.target)?;
        }
    }
    if !cx.may_call()? {
        return finish(evm, code, pc, Outcome::Fault(Fault::Stack), Data::default(), cx);
    }
    Ok(evm.call_at(cx, message, callee)?)
}

#[inline(never)]
pub fn create<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    require_writable(cx, true)?;
    let (value, salt) = (cx.peek(0), (code.padded()[pc as usize] == CREATE2).then(|| cx.peek(3)));
    let input = span_at(cx, code, 1)?.read_settled(cx)?;
    let mut message = Message { salt, ..Message::from_frame(cx, CallKind::Create, ZERO, value, input) };
    if let Some((outcome, output)) = H::before_message(evm, &mut message, cx)? {
        return finish(evm, code, pc, outcome, output, cx);
    }
    let funds = Evm::balance(cx, message.caller);
    let is_short = cx.terms.ult(funds, value);
    if cx.decide(is_short)? || !cx.may_call()? {
        return finish(evm, code, pc, Outcome::Fault(Fault::Funds), Data::default(), cx);
    }
    let (address, flow) = evm.create(cx, message)?;
    set_context(cx, Slot::Created, address);
    Ok(flow)
}

pub fn finish<H: Host>(
    evm: &Evm<H>,
    code: &Code,
    pc: Pc,
    outcome: Outcome,
    output: Data,
    cx: &mut Cx<'_, H>,
) -> Attempt<H> {
    let opcode = code.padded()[pc as usize];
    let kind = kind_of(opcode);
    let target = if kind == CallKind::Create { context(cx, Slot::Created) } else { cx.peek(1) };
    let target = as_address(cx.terms, target);
    let address = if matches!(opcode, CALLCODE | DELEGATECALL) { context(cx, Slot::Address) } else { target };
    let mut reply = Reply { kind, address, outcome, output };
    if cx.specialise(target).and_then(|target| Evm::<H>::host_routine(address_of(target))).is_none() {
        H::after_message(evm, &mut reply, cx)?;
    }
    let Reply { outcome, output, address, .. } = reply;
    let success = if kind == CallKind::Create { address } else { ONE };
    if kind != CallKind::Create {
        span_at(cx, code, spans_depth(opcode) + 2)?.write(cx, &output)?;
    }
    output.words.iter().enumerate().for_each(|(index, &word)| cx.set_local(RETURNDATA, index, word));
    set_context(cx, Slot::ReturndataSize, word(output.length));
    for _ in 0..SHAPES[usize::from(opcode)].map_or(0, |shape| shape.takes) {
        cx.pop();
    }
    cx.push(if outcome == Outcome::Return { success } else { ZERO });
    Ok(Flow::Next(pc + 1))
}
