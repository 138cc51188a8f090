//! Storage and logs: what a static call may not change.

use super::memory::stays_open;
use crate::frame::{Span, context_number, own_account, reach};
use crate::gas::meter;
use crate::layers::is_test_of_every_length;
use crate::machine::Trap;
use crate::opcode::*;
use crate::{Callback, Cell, Code, Cx, Data, Event, Evm, Fault, Host, Log, Slot, context};
use everypath_exec::Stop;
use everypath_term::{Op, Term, U256};

pub fn require_writable<H: Host>(cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    if context_number(cx, Slot::IsStatic)? == 0 { Ok(()) } else { Err(Fault::WriteInStaticCall.into()) }
}

/// Returns the call that the host wants to follow it, if any.
#[inline(never)]
pub fn access<H: Host>(evm: &Evm<H>, opcode: u8, cx: &mut Cx<'_, H>) -> Result<Option<Callback>, Trap> {
    let (slot, address, mut callback) = (cx.pop(), own_account(cx)?, None);
    if matches!(opcode, SLOAD | SSTORE) {
        evm.host.on_storage(address, slot, opcode == SSTORE, cx)?;
    }
    if matches!(opcode, SSTORE | TSTORE) {
        require_writable(cx)?;
    }
    if matches!(opcode, SLOAD | SSTORE) {
        callback = H::storage_callback(evm, (address, slot, (opcode == SSTORE).then(|| cx.peek(0))), cx)?;
    }
    let slot = crate::abstraction::narrowed(cx, slot)?;
    let cell = if matches!(opcode, SLOAD | SSTORE) { Cell::Storage(address) } else { Cell::Transient(address) };
    if matches!(opcode, SLOAD | TLOAD) {
        let value = if opcode == SLOAD { evm.read_slot(cx, address, slot)? } else { Evm::load(cx, cell, slot) };
        cx.push(value);
    } else {
        let value = cx.pop();
        // Short `bytes` share a word with their length, which no simplification would find there again.
        if let Some(length) = cx
            .terms
            .matching::<2>(value, Op::Or)
            .into_iter()
            .flatten()
            .find(|&part| cx.range(part).high < U256::from(64))
            && is_test_of_every_length(cx)?
        {
            cx.split_if_small(length, "the length of short `bytes`")?;
        }
        Evm::store(cx, cell, slot, value);
    }
    Ok(callback)
}

/// Returns what the host makes the frame revert with, if anything.
#[inline(never)]
pub fn log<H: Host>(evm: &Evm<H>, code: &Code, topics: usize, cx: &mut Cx<'_, H>) -> Result<Option<Data>, Trap> {
    require_writable(cx)?;
    let (offset, length) = (cx.pop(), cx.pop());
    let span = match stays_open(cx, length)? {
        true => reach(cx, code, offset, length).map(|_| None)?,
        false => Some(Span::new(cx, code, offset, length)?),
    };
    meter::check(cx)?;
    let data = |cx: &mut Cx<'_, H>| span.ok_or_else(|| Stop::gave_up("a log of unknown length is looked at"))?.read(cx);
    let topics: smallvec::SmallVec<[Term; 4]> = (0..topics).map(|_| cx.pop()).collect();
    if cx.is_tracing() {
        cx.observe(|cx| Event::Log {
            topics: topics.iter().map(|&topic| cx.likely(topic).unwrap_or_default().into()).collect(),
            data: data(cx).unwrap_or_default().known_bytes(cx.terms),
        });
    }
    let read =
        |cx: &mut Cx<'_, H>| Ok(Log { emitter: context(cx, Slot::Address), topics: topics.to_vec(), data: data(cx)? });
    Ok(evm.host.on_log(read, cx)?)
}
