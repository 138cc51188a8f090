//! The meaning of each opcode, one file per family.

mod arithmetic;
mod calls;
mod control;
mod copy_loops;
mod environment;
mod loop_body;
mod memory;
mod opaque;
mod storage;

pub use memory::calldata_word;

use crate::gas::{costs, meter};
use crate::machine::{Attempt, OpenOutput};
use crate::opcode::*;
use crate::{Code, Cx, Data, Evm, Fault, Host, Outcome, Slot, ZERO, context, exit_with, frame, word};
use everypath_exec::{At, Flow, Pc, Stop};
use everypath_term::{Term, U256};
use std::sync::atomic::Ordering;

#[inline(always)]
pub(crate) fn execute<H: Host>(evm: &Evm<H>, code: &Code, at: At<'_, Evm<H>>, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let pc = at.pc;
    let opcode = code.padded()[pc as usize];
    if pc as usize >= code.known_until {
        return Err(Stop::unsupported("code whose instructions are symbolic").into());
    }
    if let Some(Some(flag)) = code.flags.get(pc as usize)
        && !flag.load(Ordering::Relaxed)
    {
        cx.confirm_path()?;
        flag.store(true, Ordering::Relaxed);
    }
    let shape = match SHAPES[usize::from(opcode)] {
        Some(shape) if evm.is_from(cx, shape.since)? => shape,
        _ => return invalid(code, pc, cx),
    };
    if !cx.reserve(shape.takes.into(), shape.leaves.saturating_sub(shape.takes).into())? {
        return Err(Fault::Stack.into());
    }
    if cx.is_metered()
        && let Some(arrears) = code.arrears[pc as usize].checked_sub(1)
    {
        if !context(cx, Slot::Inspection).is_zero()
            && let Some(output) = H::inspect(evm, opcode, cx)?
        {
            return Ok(exit_with(cx, Outcome::Revert, output));
        }
        costs::pay(evm, opcode, arrears, cx)?;
    }
    match opcode {
        PUSH0 => cx.push(ZERO),
        PUSH1..=PUSH32 => {
            let length = immediate_length(opcode);
            let value = immediate(code, pc as usize + 1, length, cx);
            cx.push(value);
            return Ok(Flow::Next(pc + 1 + length as Pc));
        }
        POP => _ = cx.pop(),
        DUP1..=DUP16 => cx.push(cx.peek(usize::from(opcode - DUP1))),
        SWAP1..=SWAP16 => {
            let depth = usize::from(opcode - SWAP1) + 1;
            let (top, other) = (cx.peek(0), cx.peek(depth));
            cx.replace(0, other);
            cx.replace(depth, top);
        }
        JUMPDEST => return Ok(Flow::Jump(pc + 1)),
        JUMP => return control::jump(evm, code, at, cx),
        JUMPI => return control::branch(evm, code, pc, cx),
        STOP | RETURN | REVERT | SELFDESTRUCT => return control::halt(evm, code, opcode, cx),
        CALL | CALLCODE | DELEGATECALL | STATICCALL => return calls::call(evm, code, pc, cx),
        CREATE | CREATE2 => return calls::create(evm, code, pc, cx),
        ADD..=CLZ => arithmetic::execute(opcode, cx)?,
        MLOAD => memory::load(code, cx)?,
        MSTORE => memory::store(code, cx)?,
        CALLDATALOAD => {
            let offset = cx.pop();
            let value = calldata_word(cx, offset)?;
            cx.push(value);
        }
        MSTORE8 | MCOPY | KECCAK256 | CALLDATACOPY | CODECOPY | EXTCODECOPY | RETURNDATACOPY => {
            memory::execute(evm, code, opcode, cx)?;
        }
        SLOAD | SSTORE | TLOAD | TSTORE => {
            if let Some(callback) = storage::access(evm, opcode, cx)? {
                return evm.call_back(cx, callback);
            }
        }
        LOG0..=LOG4 => {
            if let Some(output) = storage::log(evm, code, usize::from(opcode - LOG0), cx)? {
                return Ok(exit_with(cx, Outcome::Revert, output));
            }
        }
        _ => {
            let value = environment::query(evm, code, pc, cx)?;
            cx.push(value);
        }
    }
    Ok(Flow::Next(pc + 1))
}

#[cold]
fn invalid<H: Host>(code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    // A host that hides the fault from the caller lets it keep the rest of the gas.
    if cx.is_metered() {
        meter::charge(cx, word(code.arrears[pc as usize].saturating_sub(1) as usize));
        meter::check(cx)?;
    }
    Err(Fault::InvalidOpcode.into())
}

/// Finishes the instruction at `pc`. `ended` is `None` after a subroutine.
pub(crate) fn resume<H: Host>(
    evm: &Evm<H>,
    code: &Code,
    pc: Pc,
    (ended, open): (Option<(Outcome, Data)>, Option<OpenOutput>),
    cx: &mut Cx<'_, H>,
) -> Attempt<H> {
    match ended {
        None => control::go_to_top(code, cx).map(Flow::Jump),
        Some(ended) if matches!(code.padded()[pc as usize], SLOAD | SSTORE) => Evm::after_callback(cx, pc, ended),
        Some(ended) => {
            let reply = evm.receive(cx, calls::kind_of(code.padded()[pc as usize]), ended)?;
            calls::finish(code, pc, (reply, open), cx)
        }
    }
}

#[inline(always)]
fn immediate<H: Host>(code: &Code, offset: usize, length: usize, cx: &mut Cx<'_, H>) -> Term {
    let bytes = &code.padded()[offset..offset + length];
    if !code.holes.is_empty() {
        immediate_among_holes(code, offset, length, cx)
    } else if length <= 6 {
        Term::small(256, bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    } else {
        cx.terms.constant(256, U256::from_be_slice(bytes))
    }
}

#[inline(never)]
fn immediate_among_holes<H: Host>(code: &Code, offset: usize, length: usize, cx: &mut Cx<'_, H>) -> Term {
    if [offset, offset + length - 1].iter().all(|position| code.holes.binary_search(&(position / 32)).is_err()) {
        return cx.terms.constant(256, U256::from_be_slice(&code.padded()[offset..offset + length]));
    }
    let holes = frame::holes(cx, code);
    let bytes = code.slice(cx.terms, &holes, offset, length).chunks(cx.terms)[0];
    cx.terms.resize(bytes, 256)
}
