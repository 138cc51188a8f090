//! Cheatcodes that say what should happen next.

use super::{Arguments, Table, misused, reply};
use crate::harness::expectations::{call, emit, revert};
use crate::harness::records::List;
use crate::harness::{Cx, Step, depth};
use everypath_evm::{CallKind, Data, ONE, ZERO, word};
use everypath_term::Term;

pub fn register(table: &mut Table) {
    for reason in ["", "bytes4", "bytes"] {
        for rest in ["", "address", "uint64", "address,uint64"] {
            let kinds: Vec<&str> =
                [reason].into_iter().chain(rest.split(',')).filter(|kind| !kind.is_empty()).collect();
            table.add(&format!("expectRevert({})", kinds.join(",")), move |_, arguments, cx| {
                expect_revert(&kinds, revert::WHOLE, arguments, cx)
            });
        }
    }
    for kinds in [&["bytes4"][..], &["bytes4", "address"]] {
        table.add(&format!("expectPartialRevert({})", kinds.join(",")), move |_, arguments, cx| {
            expect_revert(kinds, revert::SELECTOR, arguments, cx)
        });
    }
    table.add("assumeNoRevert()", |_, _, cx| {
        let depth = word(depth(cx)? - 1);
        List::AssumedNoRevert.push(cx, &[depth], &[])?;
        reply(cx, &[])
    });
    for (name, flags) in [("expectEmit", 0), ("expectEmit", 4), ("expectEmitAnonymous", 0), ("expectEmitAnonymous", 5)]
    {
        for rest in [&[][..], &["address"], &["uint64"], &["address", "uint64"]] {
            let kinds = [&vec!["bool"; flags], rest].concat();
            table.add(&format!("{name}({})", kinds.join(",")), move |_, arguments, cx| {
                expect_emit(&kinds, arguments, cx)
            });
        }
    }
    for start in [&["address", "bytes"][..], &["address", "uint256", "bytes"]] {
        for kinds in [start.to_vec(), [start, &["uint64"]].concat()] {
            table.add(&format!("expectCall({})", kinds.join(",")), move |_, arguments, cx| {
                expect_call(&kinds, None, arguments, cx)
            });
        }
        let by_kind =
            [("Regular", CallKind::Call), ("Static", CallKind::StaticCall), ("Delegate", CallKind::DelegateCall)];
        for (name, kind) in by_kind {
            table.add(&format!("expect{name}Call({})", start.join(",")), move |_, arguments, cx| {
                expect_call(start, Some(kind), arguments, cx)
            });
        }
    }
}

/// Whether there is an argument of this type, and its value or else `default`.
pub fn optional(kinds: &[&str], wanted: &str, default: Term, arguments: &Arguments) -> (Term, Term) {
    kinds.iter().position(|&kind| kind == wanted).map_or((ZERO, default), |at| (ONE, arguments.word(at)))
}

fn expect_revert(kinds: &[&str], how: usize, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    if List::ExpectedRevert.len(cx)? > 0 {
        return misused(cx, "you must call another function prior to expecting a second revert");
    }
    let (how, reason) = match kinds.first() {
        Some(&"bytes4") => (how, arguments.0.slice(cx.terms, 0, 4)),
        Some(&"bytes") => (how, arguments.bytes(0, cx)?),
        _ => (revert::ANY, Data::default()),
    };
    let (has_reverter, reverter) = optional(kinds, "address", ZERO, arguments);
    let count = optional(kinds, "uint64", ONE, arguments).1;
    let words = [word(depth(cx)? - 1), word(how), has_reverter, reverter, count, ZERO, ZERO];
    List::ExpectedRevert.push(cx, &words, &[&reason])?;
    reply(cx, &[])
}

fn expect_emit(kinds: &[&str], arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let expected = List::ExpectedEmits.push(cx, &[ZERO; emit::IS_FILLED as usize + 1], &[])?;
    // The flags that are given are the last of the five.
    let unsaid = 5 - kinds.iter().filter(|&&kind| kind == "bool").count();
    for (field, check) in (emit::CHECKS..).zip(0..5usize) {
        expected.set(cx, field, check.checked_sub(unsaid).map_or(ONE, |at| arguments.word(at)));
    }
    let (has_emitter, emitter) = optional(kinds, "address", ZERO, arguments);
    let (depth, count) = (word(depth(cx)? - 1), optional(kinds, "uint64", ONE, arguments).1);
    for (field, value) in
        [(emit::DEPTH, depth), (emit::HAS_EMITTER, has_emitter), (emit::EMITTER, emitter), (emit::COUNT, count)]
    {
        expected.set(cx, field, value);
    }
    reply(cx, &[])
}

fn expect_call(kinds: &[&str], kind: Option<CallKind>, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (has_value, value) = optional(kinds, "uint256", ZERO, arguments);
    let (is_exact, count) = optional(kinds, "uint64", ONE, arguments);
    let (target, start) = (arguments.word(0), arguments.bytes(if has_value == ONE { 2 } else { 1 }, cx)?);
    let kind = word(kind.map_or(0, |kind| kind as usize + 1));
    for earlier in List::ExpectedCalls.records(cx)? {
        let key = [earlier.get(cx, call::TARGET), earlier.get(cx, call::KIND)];
        let parts = [cx.terms.all_equal(&key, &[target, kind]), earlier.data(cx, 0)?.equals(cx.terms, &start)];
        let is_same = cx.terms.all(parts);
        if !cx.decide(is_same)? {
            continue;
        } else if is_exact == ONE || earlier.number(cx, call::IS_EXACT)? != 0 {
            return misused(cx, "counted expected calls can only be set once");
        }
        let count = earlier.get(cx, call::COUNT);
        let count = cx.terms.add(count, ONE);
        earlier.set(cx, call::COUNT, count);
        return reply(cx, &[]);
    }
    let expected = List::ExpectedCalls.push(cx, &[target, ZERO, ZERO, is_exact, count, ZERO, kind], &[&start])?;
    expected.set(cx, call::HAS_VALUE, has_value);
    expected.set(cx, call::VALUE, value);
    reply(cx, &[])
}
