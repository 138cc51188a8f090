//! What `expectRevert`, `assumeNoRevert`, `expectEmit` and `expectCall` do to the messages and logs that follow.

use super::encode::starts_with;
use super::records::{List, Record};
use super::{Cell, Cx, Event, Harness, cell, depth, number, observe};
use crate::cheatcodes::{Arguments, error, selector};
use everypath_evm::{CallKind, Data, Log, Message, ONE, Outcome, Reply, ZERO, word};
use everypath_exec::Stop;
use everypath_term::Term;

/// What forge makes a call return when it reverts as expected, so that any result can be decoded.
const DUMMY_OUTPUT_WORDS: usize = 256;

/// The words of an expected revert. Its one byte string is the reason.
pub mod revert {
    pub const DEPTH: u8 = 0;
    pub const REASON: u8 = 1;
    pub const HAS_REVERTER: u8 = 2;
    pub const REVERTER: u8 = 3;
    /// How many more calls must revert. Zero expects the next one not to.
    pub const COUNT: u8 = 4;
    pub const WENT_DEEPER: u8 = 5;
    /// One more than the address of the innermost frame that failed, or zero.
    pub const REVERTED_BY: u8 = 6;

    /// The values of `REASON`.
    pub const ANY: usize = 0;
    pub const WHOLE: usize = 1;
    pub const SELECTOR: usize = 2;
}

/// The words of an expected log, after that of the log itself.
pub mod emit {
    pub const DEPTH: u8 = 1;
    /// Five words: whether to compare each topic, and the data.
    pub const CHECKS: u8 = 2;
    pub const HAS_EMITTER: u8 = 7;
    pub const EMITTER: u8 = 8;
    pub const COUNT: u8 = 9;
    pub const SEEN: u8 = 10;
    /// Whether the test has emitted the log to compare with.
    pub const IS_FILLED: u8 = 11;
}

/// The words of an expected call. Its one byte string is how the calldata begins.
pub mod call {
    pub const TARGET: u8 = 0;
    pub const HAS_VALUE: u8 = 1;
    pub const VALUE: u8 = 2;
    pub const IS_EXACT: u8 = 3;
    pub const COUNT: u8 = 4;
    pub const SEEN: u8 = 5;
    /// One more than a `CallKind`, or zero for any.
    pub const KIND: u8 = 6;
}

/// Turns the reply into a revert, as forge does. A `check` would discard that, so there it is also flagged.
fn unmet(reply: &mut Reply, message: &str, cx: &mut Cx<'_>) -> Result<(), Stop> {
    observe(cx, |cx| Event::AssertionFailed { message: message.into(), sites: cx.backtrace() });
    if number(cx, Cell::FailsAtOnce)? != 0 {
        cx.set(cell(Cell::HasFailed), ONE);
    }
    (reply.outcome, reply.output) = (Outcome::Revert, error(cx, message));
    Ok(())
}

/// Whether `message` goes to the target of `record`, with its value if it has one, and begins with its calldata.
pub fn is_aimed_at(record: Record, message: &Message, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let ([target, has_value, value], start) = (record.words(cx), record.data(cx, 0)?);
    let same_value =
        if message.kind == CallKind::DelegateCall { Term::FALSE } else { cx.terms.eq(value, message.value) };
    let any_value = cx.terms.is_zero(has_value);
    let same_target = cx.terms.eq(target, message.target);
    if same_target == Term::FALSE {
        return Ok(Term::FALSE);
    }
    let parts = [same_target, cx.terms.or(any_value, same_value), starts_with(cx.terms, &message.input, &start)];
    Ok(cx.terms.all(parts))
}

pub fn before_message(message: &Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if let Some(expected) = List::ExpectedRevert.last(cx)?
        && depth(cx)? >= expected.number(cx, revert::DEPTH)?
    {
        expected.set(cx, revert::WENT_DEEPER, ONE);
    }
    for expected in List::ExpectedCalls.records(cx)?.into_iter().filter(|_| message.kind != CallKind::Create) {
        if [0, message.kind as usize + 1].contains(&expected.number(cx, call::KIND)?) {
            let (matches, seen) = (is_aimed_at(expected, message, cx)?, expected.get(cx, call::SEEN));
            let step = cx.terms.bit(matches, 256);
            let seen = cx.terms.add(seen, step);
            expected.set(cx, call::SEEN, seen);
        }
    }
    Ok(())
}

/// The text of an `Error(string)` or a cheatcode's error, and otherwise the data itself.
fn unwrapped(data: &Data, cx: &mut Cx<'_>) -> Result<Data, Stop> {
    for signature in ["Error(string)", "CheatcodeError(string)"] {
        let start = Data::from_bytes(cx.terms, &selector(signature));
        let is_text = starts_with(cx.terms, data, &start);
        if data.length >= 68 && cx.decide(is_text)? {
            return match Arguments(data.slice(cx.terms, 4, data.length - 4)).bytes(0, cx) {
                Err(Stop::Unsupported(_)) => Ok(data.clone()),
                text => text,
            };
        }
    }
    Ok(data.clone())
}

fn has_reason(expected: Record, actual: &Data, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let (kind, reason) = (expected.number(cx, revert::REASON)?, expected.data(cx, 0)?);
    let same = if kind == revert::SELECTOR {
        starts_with(cx.terms, actual, &reason)
    } else {
        actual.equals(cx.terms, &reason)
    };
    if kind == revert::ANY || cx.decide(same)? {
        return Ok(true);
    }
    let (actual, reason) = (unwrapped(actual, cx)?, unwrapped(&reason, cx)?);
    let same = actual.equals(cx.terms, &reason);
    cx.decide(same)
}

/// Why the reply is not the revert that was expected.
fn mismatch(expected: Record, reply: &Reply, cx: &mut Cx<'_>) -> Result<Option<&'static str>, Stop> {
    let (reverter, reverted_by) = (expected.get(cx, revert::REVERTER), expected.get(cx, revert::REVERTED_BY));
    let reverter = cx.terms.add(reverter, ONE);
    let is_reverter = cx.terms.eq(reverter, reverted_by);
    Ok(match (expected.number(cx, revert::COUNT)?, reply.outcome) {
        (0, Outcome::Return) => None,
        (0, _) => Some("a call reverts that was expected not to"),
        (_, Outcome::Return) => Some("the next call did not revert as expected"),
        _ if expected.number(cx, revert::HAS_REVERTER)? != 0 && !cx.decide(is_reverter)? => {
            Some("a call reverts at another address than was expected")
        }
        _ if !has_reason(expected, &reply.output, cx)? => Some("a call reverts with another error than was expected"),
        _ => None,
    })
}

/// Returns whether the reply was the one that an `expectRevert` waited for. `depth` is `None` when a transaction ends.
fn settle_revert(harness: &Harness, reply: &mut Reply, depth: Option<usize>, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let Some(expected) = List::ExpectedRevert.last(cx)? else { return Ok(false) };
    let (has_failed, count) = (reply.outcome != Outcome::Return, expected.number(cx, revert::COUNT)?);
    if has_failed && expected.number(cx, revert::HAS_REVERTER)? != 0 {
        let (earlier, this) = (expected.get(cx, revert::REVERTED_BY), cx.terms.add(reply.address, ONE));
        let is_first = if count > 1 && reply.kind != CallKind::Create { Term::TRUE } else { cx.terms.is_zero(earlier) };
        let reverted_by = cx.terms.ite(is_first, this, earlier);
        expected.set(cx, revert::REVERTED_BY, reverted_by);
    }
    if depth > Some(expected.number(cx, revert::DEPTH)?) {
        return Ok(false);
    }
    let is_internal = harness.settings(cx)?.allows_internal_expect_revert;
    if is_internal && !has_failed && depth.is_some() && reply.kind != CallKind::Create {
        return Ok(false);
    }
    let why_not = match is_internal || expected.number(cx, revert::WENT_DEEPER)? != 0 {
        true => mismatch(expected, reply, cx)?,
        false => Some("no call follows an expectRevert"),
    };
    match why_not {
        None if count > 1 => expected.set(cx, revert::COUNT, word(count - 1)),
        _ => List::ExpectedRevert.clear(cx)?,
    }
    if let Some(message) = why_not {
        return unmet(reply, message, cx).map(|()| true);
    }
    let words = if reply.kind == CallKind::Create { 0 } else { DUMMY_OUTPUT_WORDS };
    (reply.outcome, reply.output, reply.address) = (Outcome::Return, Data::from_words(vec![ZERO; words]), ONE);
    Ok(true)
}

fn is_awaited(expected: Record, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(expected.number(cx, emit::SEEN)? < expected.number(cx, emit::COUNT)?)
}

fn settle_emits(reply: &mut Reply, depth: Option<usize>, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (mut is_due, mut why_not) = (depth.is_none(), None);
    for expected in List::ExpectedEmits.records(cx)? {
        is_due |= reply.kind != CallKind::StaticCall && Some(expected.number(cx, emit::DEPTH)?) == depth;
        if is_awaited(expected, cx)? {
            why_not = Some("an expected event is not emitted");
        } else if expected.number(cx, emit::SEEN)? > expected.number(cx, emit::COUNT)? {
            why_not = Some("an event is emitted that was expected not to be");
        }
    }
    if is_due {
        List::ExpectedEmits.clear(cx)?;
    }
    why_not.filter(|_| is_due).map_or(Ok(()), |message| unmet(reply, message, cx))
}

fn settle(harness: &Harness, reply: &mut Reply, depth: Option<usize>, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if let Some(assumed) = List::AssumedNoRevert.last(cx)?.filter(|_| reply.kind != CallKind::Create)
        && depth <= Some(assumed.number(cx, 0)?)
    {
        if reply.outcome == Outcome::Revert {
            return Err(Stop::Pruned);
        }
        List::AssumedNoRevert.clear(cx)?;
    }
    if settle_revert(harness, reply, depth, cx)? || reply.outcome != Outcome::Return || reply.kind == CallKind::Create {
        return Ok(());
    }
    settle_emits(reply, depth, cx)
}

pub fn after_message(harness: &Harness, reply: &mut Reply, cx: &mut Cx<'_>) -> Result<(), Stop> {
    // The depth is read only when it matters, so that a summary serves every depth.
    for list in [List::ExpectedRevert, List::AssumedNoRevert, List::ExpectedEmits] {
        if list.len(cx)? > 0 {
            return settle(harness, reply, Some(depth(cx)?), cx);
        }
    }
    Ok(())
}

pub fn after_transaction(harness: &Harness, reply: &mut Reply, cx: &mut Cx<'_>) -> Result<(), Stop> {
    settle(harness, reply, None, cx)?;
    for expected in List::ExpectedCalls.records(cx)?.into_iter().filter(|_| reply.outcome == Outcome::Return) {
        let (count, seen) = (expected.get(cx, call::COUNT), expected.get(cx, call::SEEN));
        let is_exact = expected.number(cx, call::IS_EXACT)? != 0;
        let is_met = if is_exact { cx.terms.eq(count, seen) } else { cx.terms.ule(count, seen) };
        if !cx.decide(is_met)? {
            let message =
                if is_exact { "a call is not made as often as expected" } else { "an expected call is not made" };
            return unmet(reply, message, cx);
        }
    }
    Ok(())
}

fn is_like(expected: Record, log: &Log, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let model = expected.log(cx)?;
    if model.topics.len() != log.topics.len() {
        return Ok(false);
    }
    let emitter = expected.get(cx, emit::EMITTER);
    let mut comparisons = vec![(emit::HAS_EMITTER, cx.terms.eq(emitter, log.emitter))];
    comparisons.push((emit::CHECKS + 4, model.data.equals(cx.terms, &log.data)));
    for (field, (&wanted, &topic)) in (emit::CHECKS..).zip(model.topics.iter().zip(&log.topics)) {
        comparisons.push((field, cx.terms.eq(wanted, topic)));
    }
    let mut is_like = Term::TRUE;
    for (field, same) in comparisons {
        let is_checked = expected.get(cx, field);
        let is_checked = cx.terms.is_nonzero(is_checked);
        let agrees = cx.terms.implies(is_checked, same);
        is_like = cx.terms.and(is_like, agrees);
    }
    cx.decide(is_like)
}

/// The first log after an `expectEmit` is the model. Later ones are compared with the models, in order.
pub fn on_log(log: &Log, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let all = List::ExpectedEmits.records(cx)?;
    for &expected in all.iter().rev() {
        if expected.number(cx, emit::IS_FILLED)? == 0 {
            expected.set_log(cx, log);
            expected.set(cx, emit::IS_FILLED, ONE);
            return Ok(());
        }
    }
    let mut is_next = true;
    for expected in all {
        let is_forbidden = expected.number(cx, emit::COUNT)? == 0;
        let is_its_turn = is_next && is_awaited(expected, cx)?;
        is_next &= !is_its_turn;
        if (is_forbidden || is_its_turn) && is_like(expected, log, cx)? {
            let seen = expected.number(cx, emit::SEEN)?;
            expected.set(cx, emit::SEEN, word(seen + 1));
        }
    }
    Ok(())
}
