//! Calls and creations. Their operands stay on the stack until the callee has ended.

use super::memory::{is_open_length, stays_open};
use super::storage::require_writable;
use crate::frame::{self, MEMORY, RETURNDATA, Span, set_context, settle};
use crate::gas::schedule::Schedule;
use crate::gas::{costs, meter};
use crate::machine::{Attempt, OpenOutput, Trap};
use crate::opcode::*;
use crate::world::as_address;
use crate::{
    CallKind, Code, Cx, Data, Evm, Fault, Fork, Host, Message, ONE, Outcome, Reply, Sent, Slot, ZERO, context, word,
};
use crate::{abstraction, layers, open_data};
use everypath_exec::{Abstraction, Flow, Pc};
use everypath_term::Term;

/// The depth of a call's operands for input and output.
fn spans_depth(opcode: u8) -> usize {
    if matches!(opcode, CALL | CALLCODE) { 3 } else { 2 }
}

pub fn kind_of(opcode: u8) -> CallKind {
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

#[inline(never)]
pub fn call<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let opcode = code.padded()[pc as usize];
    let (asked, address) = (cx.peek(0), cx.peek(1));
    let (address, value) = (as_address(cx.terms, address), if spans_depth(opcode) == 3 { cx.peek(2) } else { ZERO });
    let sends_value = cx.terms.is_nonzero(value);
    if sends_value != Term::FALSE && opcode == CALL {
        match require_writable(cx) {
            Err(Trap::Fault(_)) if !settle(cx, sends_value)? => {}
            allowed => allowed?,
        }
    }
    let mut message = Message::from_frame(cx, kind_of(opcode), address, value, Data::default());
    let (offset, length) = (cx.peek(spans_depth(opcode)), cx.peek(spans_depth(opcode) + 1));
    if is_open_length(cx, length)? && !H::reads_input(cx)? {
        let start = frame::reach(cx, code, offset, length)?;
        message.open_input = Some(layers::read_open(cx, MEMORY, start, length)?);
    } else {
        message.input = Span::new(cx, code, offset, length)?.read(cx)?;
    }
    span_at(cx, code, spans_depth(opcode) + 2)?;
    if matches!(opcode, CALLCODE | DELEGATECALL) {
        (message.address, message.account) = (message.caller, Some(context(cx, Slot::Account)));
    }
    match opcode {
        STATICCALL => message.is_static = ONE,
        DELEGATECALL => (message.caller, message.value) = (context(cx, Slot::Caller), context(cx, Slot::Value)),
        _ => {}
    }
    let target = evm.find_target(cx, address)?;
    if cx.is_metered() {
        let sends = cx.decide(sends_value)?;
        costs::pay_for_call(evm, opcode, (address, target.delegate), sends, cx)?;
        let (gas, is_capped) = costs::allowance(evm, asked, cx)?;
        let stipend = if sends { word(Schedule::of(evm.fork(cx)?).params.call_stipend() as usize) } else { ZERO };
        // The caller does not pay for the stipend, and keeps what is left of it.
        meter::raise(cx, Slot::GasLimit, stipend);
        message.gas = cx.terms.add(gas, stipend);
        message.is_capped = if is_capped { ONE } else { message.is_capped };
    }
    let sent = evm.send_call(cx, message, target, asked)?;
    go_on(code, pc, sent, cx)
}

#[inline(never)]
pub fn create<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    require_writable(cx)?;
    let (value, salt) = (cx.peek(0), (code.padded()[pc as usize] == CREATE2).then(|| cx.peek(3)));
    let (most, place) = (evm.host.code_size_limit(cx)?.saturating_mul(2), [cx.peek(1), cx.peek(2)]);
    if salt.is_none()
        && !cx.is_metered()
        && stays_open(cx, place[1])?
        && cx.abstraction()? == Abstraction::None
        && cx.range(place[1]).high.saturating_to::<usize>() <= most
        && !H::reads_input(cx)?
    {
        let (known, whole) = open_data::creation_code(cx, code, place)?;
        let message =
            Message { open_input: Some(whole), ..Message::from_frame(cx, CallKind::Create, ZERO, value, known) };
        return go_on(code, pc, evm.send_creation(cx, message)?, cx);
    }
    let span = span_at(cx, code, 1)?;
    // EIP-3860.
    if span.length > most && evm.fork(cx)? >= Fork::SHANGHAI {
        return Err(Fault::CodeSize.into());
    }
    meter::check(cx)?;
    let input = span.read_settled(cx)?;
    let message = Message { salt, ..Message::from_frame(cx, CallKind::Create, ZERO, value, input) };
    let sent = evm.send_creation(cx, message)?;
    go_on(code, pc, sent, cx)
}

fn go_on<H: Host>(code: &Code, pc: Pc, sent: Sent<H>, cx: &mut Cx<'_, H>) -> Attempt<H> {
    match sent {
        Sent::Pending(flow) => Ok(flow),
        Sent::Answered(reply) => finish(code, pc, (reply, None), cx),
    }
}

/// An `open` output takes the place of the reply's.
pub fn finish<H: Host>(
    code: &Code,
    pc: Pc,
    (reply, open): (Reply, Option<OpenOutput>),
    cx: &mut Cx<'_, H>,
) -> Attempt<H> {
    let (opcode, Reply { outcome, mut output, address, .. }) = (code.padded()[pc as usize], reply);
    let is_creation = kind_of(opcode) == CallKind::Create;
    let span = if is_creation { Span { start: ZERO, length: 0 } } else { span_at(cx, code, spans_depth(opcode) + 2)? };
    set_context(cx, Slot::OpenReturndata, ZERO);
    set_context(cx, Slot::ReturndataLayers, ZERO);
    match open {
        Some(OpenOutput::Any(length)) => output = abstraction::receive_any(cx, length, span.length)?,
        Some(OpenOutput::Layers(layers)) => output = open_data::receive(cx, &layers, span.length)?,
        None => {
            output.words.iter().enumerate().for_each(|(index, &word)| cx.set_local(RETURNDATA, index, word));
            set_context(cx, Slot::ReturndataSize, word(output.length));
        }
    }
    span.write(cx, &output)?;
    for _ in 0..SHAPES[usize::from(opcode)].map_or(0, |shape| shape.takes) {
        cx.pop();
    }
    let success = if is_creation { address } else { ONE };
    cx.push(if outcome == Outcome::Return { success } else { ZERO });
    Ok(Flow::Next(pc + 1))
}
