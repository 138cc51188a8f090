//! Cheatcodes that record logs and accesses to storage. forge-std's `stdStorage` and token `deal` stand on the latter.

use super::text::{checksummed, hexadecimal};
use super::{Table, reply, reply_bytes, reply_with};
use crate::harness::encode::Encoded;
use crate::harness::records::List;
use crate::harness::{Cell, Cx, Evm, cell, number};
use alloy_primitives::Address;
use everypath_evm::{Data, Log, word};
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
        let encode = |Log { emitter, topics, data }| {
            Encoded::sequence(vec![Encoded::words(topics), Encoded::bytes(data), Encoded::word(emitter)])
        };
        let logs = take_logs(cx)?.into_iter().map(encode).collect();
        reply_with(cx, vec![Encoded::array(logs)])
    });
    table.add("getRecordedLogsJson()", |_, _, cx| {
        let text = logs_as_json(take_logs(cx)?, cx);
        reply_bytes(cx, text)
    });
}

/// Forge records from here on, even if it was never asked to.
fn take_logs(cx: &mut Cx<'_>) -> Result<Vec<Log>, Stop> {
    require_known(List::Logs, cx)?;
    let logs = List::Logs.records(cx)?.into_iter().map(|record| record.log(cx)).collect();
    cx.set(cell(Cell::Recorder(List::Logs)), word(ON));
    List::Logs.clear(cx).and(logs)
}

fn logs_as_json(logs: Vec<Log>, cx: &mut Cx<'_>) -> Data {
    let mut text = Data::from_bytes(cx.terms, b"[");
    let mut push = |before: &str, value: Data, after: &str, cx: &mut Cx<'_>| {
        let [before, after] = [before, after].map(|part| Data::from_bytes(cx.terms, part.as_bytes()));
        [before, value, after].iter().for_each(|part| text.append(cx.terms, part));
    };
    for (position, Log { emitter, topics, data }) in logs.into_iter().enumerate() {
        push(if position == 0 { "" } else { "," }, Data::default(), r#"{"topics":["#, cx);
        for (position, topic) in topics.into_iter().enumerate() {
            let topic = hexadecimal(cx.terms, &Data::from_words(vec![topic]));
            push(if position == 0 { "\"" } else { ",\"" }, topic, "\"", cx);
        }
        push(r#"],"data":""#, hexadecimal(cx.terms, &data), "\"", cx);
        push(r#","emitter":""#, checksummed(emitter, cx), "\"}", cx);
    }
    push("", Data::default(), "]", cx);
    text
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
    Ok(number(cx, Cell::Recorder(list))? == ON
        && !is_forgotten(cx.get(cell(Cell::Count(list))), cx)?
        && !super::hooks::hides(list, cx)?)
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
