//! Cheatcodes that record logs and accesses to storage. forge-std's `stdStorage` and token `deal` stand on the latter.

use super::{Table, reply, reply_with};
use crate::harness::encode::Encoded;
use crate::harness::records::List;
use crate::harness::{Cell, Cx, Evm, cell, number};
use alloy_primitives::Address;
use everypath_evm::{Log, word};
use everypath_exec::Stop;
use everypath_term::Term;

/// The values of `Cell::Recorder`.
const OFF: usize = 0;
const ON: usize = 1;

pub(super) fn register(table: &mut Table) {
    for (signature, list) in [("record()", List::Accesses), ("recordLogs()", List::Logs)] {
        table.add(signature, move |_, _, cx| {
            list.clear(cx)?;
            cx.set(cell(Cell::Recorder(list)), word(ON));
            reply(cx, &[])
        });
    }
    table.add("stopRecord()", |_, _, cx| {
        if is_on(List::Accesses, cx)? {
            cx.set(cell(Cell::Recorder(List::Accesses)), word(OFF));
        }
        reply(cx, &[])
    });
    table.add("accesses(address)", |_, arguments, cx| {
        require_known(List::Accesses, cx)?;
        let (wanted, mut reads, mut writes) = (arguments.address(0, cx), Vec::new(), Vec::new());
        for access in List::Accesses.records(cx)? {
            let [address, slot] = access.words(cx);
            let is_wanted = cx.terms.eq(address, wanted);
            if cx.decide(is_wanted)? {
                reads.push(slot);
                writes.extend((access.number(cx, 2)? != 0).then_some(slot));
            }
        }
        reply_with(cx, vec![Encoded::words(reads), Encoded::words(writes)])
    });
    table.add("getRecordedLogs()", |_, _, cx| {
        require_known(List::Logs, cx)?;
        let mut logs = Vec::new();
        for record in List::Logs.records(cx)? {
            let Log { emitter, topics, data } = record.log(cx)?;
            logs.push(Encoded::sequence(vec![Encoded::words(topics), Encoded::bytes(data), Encoded::word(emitter)]));
        }
        List::Logs.clear(cx)?;
        reply_with(cx, vec![Encoded::array(logs)])
    });
}

/// Whether induction over calls has forgotten `value`.
fn is_forgotten(value: Term, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    match cx.specialise(value) {
        Some(_) => Ok(false),
        None if cx.terms.has_parameter(value) => Err(Stop::NeedsCaller),
        None => Ok(!cx.terms.is_finite(value)),
    }
}

/// A list that may or may not be added to has no known length until it is cleared.
pub fn is_on(list: List, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let recorder = cx.get(cell(Cell::Recorder(list)));
    if is_forgotten(recorder, cx)? {
        cx.set(cell(Cell::Count(list)), recorder);
        return Ok(false);
    }
    Ok(number(cx, Cell::Recorder(list))? == ON && !is_forgotten(cx.get(cell(Cell::Count(list))), cx)?)
}

fn require_known(list: List, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let is_known = !is_forgotten(cx.get(cell(Cell::Count(list))), cx)?;
    if is_known { Ok(()) } else { Err(Stop::unsupported("a call reads what earlier calls recorded")) }
}

pub fn on_storage(account: Address, slot: Term, is_write: bool, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if is_on(List::Accesses, cx)? {
        let address = Evm::address(cx, account);
        List::Accesses.push(cx, &[address, slot, word(is_write.into())], &[])?;
    }
    Ok(())
}
