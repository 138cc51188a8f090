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
/// In an induction step, what earlier calls recorded is not known.
const UNKNOWN: usize = 2;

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

pub fn is_on(list: List, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::Recorder(list))? == ON)
}

fn require_known(list: List, cx: &mut Cx<'_>) -> Result<(), Stop> {
    match number(cx, Cell::Recorder(list))? {
        UNKNOWN => Err(Stop::unsupported("a call reads what earlier calls recorded")),
        _ => Ok(()),
    }
}

pub fn forget(cx: &mut Cx<'_>) {
    [List::Accesses, List::Logs].into_iter().for_each(|list| cx.set(cell(Cell::Recorder(list)), word(UNKNOWN)));
}

pub fn on_storage(account: Address, slot: Term, is_write: bool, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if is_on(List::Accesses, cx)? {
        let address = Evm::address(cx, account);
        List::Accesses.push(cx, &[address, slot, word(is_write.into())], &[])?;
    }
    Ok(())
}
