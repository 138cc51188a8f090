//! Equality of `bytes`, strings and arrays whose lengths are symbolic.
//!
//! One position, which may be any, stands for all. Unequal values then take both ways, and equal ones only their own.

use super::{Assertion, Claim, Kind, fails_at_once, fatal, raise_flag};
use crate::cheatcodes::{Arguments, reply, revert};
use crate::harness::{Cx, Evm, Step};
use everypath_evm::{Data, Slot, calldata_word, context, word};
use everypath_exec::Stop;
use everypath_term::{Op, Sort, Term};

const LENGTH_BITS: u16 = 32;
const LONGEST: Term = word((1 << LENGTH_BITS) - 1);
const FURTHEST: Term = word(1 << 44);

impl Assertion {
    pub(super) fn takes_open_input(self) -> bool {
        let is_text = matches!(self.kind, Kind::String | Kind::Bytes);
        // Forge calls some strings equal whose bytes are not.
        let is_exact = self.kind != Kind::String || self.claim == Claim::Equal(true);
        matches!(self.claim, Claim::Equal(_)) && is_text != self.is_on_arrays && is_exact
    }

    /// `None` where the arguments have to be made concrete after all.
    pub(super) fn on_open_input(self, evm: &Evm, cx: &mut Cx<'_>) -> Option<Step> {
        let mut run = || {
            let Some(is_equal) = self.equal_somewhere(cx)? else { return Ok(None) };
            Ok(if cx.decide(is_equal)? == (self.claim == Claim::Equal(true)) {
                Some(reply(cx, &[])?)
            } else if fails_at_once(cx)? || !evm.host.settings(cx)?.assertions_revert {
                Some(raise_flag(cx)?)
            } else if fatal::ends_the_transaction(cx)? {
                Some(revert(cx, "assertion failed")?)
            } else {
                None
            })
        };
        run().transpose()
    }

    /// `None` if the arguments are malformed.
    fn equal_somewhere(self, cx: &mut Cx<'_>) -> Result<Option<Term>, Stop> {
        let size = if self.is_on_arrays { 32 } else { 1 };
        let (Some((left, length)), Some((right, other))) = (contents(0, size, cx)?, contents(1, size, cx)?) else {
            return Ok(None);
        };
        if self.message.is_some() && contents(2, 1, cx)?.is_none() {
            return Ok(None);
        }
        let (is_as_long, number) = (cx.terms.eq(length, other), cx.unknown(Sort::Bits(LENGTH_BITS))?);
        let (number, bytes) = (cx.terms.resize(number, 256), cx.terms.mul(length, word(size)));
        let (offset, rest) = (cx.terms.mul(number, word(32)), cx.terms.binary(Op::And, bytes, word(31)));
        let whole_words = cx.terms.complement(word(31));
        let last = cx.terms.binary(Op::And, bytes, whole_words);
        let (is_whole, has_rest) = (cx.terms.ult(offset, last), cx.terms.is_nonzero(rest));
        if !cx.decide(is_as_long)? || !(cx.decide(is_whole)? || cx.decide(has_rest)?) {
            return Ok(Some(is_as_long));
        }
        let is_whole = cx.decide(is_whole)?;
        let offset = if is_whole { offset } else { last };
        let [left, right] = [left, right].map(|start| cx.terms.add(start, offset));
        let words = [calldata_word(cx, left)?, calldata_word(cx, right)?];
        if self.is_on_arrays {
            let pair = Arguments(Data::from_words(words.into()));
            return self.equal([(&pair, 0), (&pair, 1)], cx).map(Some);
        }
        if is_whole {
            return Ok(Some(cx.terms.eq(words[0], words[1])));
        }
        let agrees = |position: u16| {
            let [left, right] = words.map(|word| cx.terms.extract(word, 248 - 8 * position, 8));
            let (counts, is_equal) = (cx.terms.ult(word(position.into()), rest), cx.terms.eq(left, right));
            cx.terms.implies(counts, is_equal)
        };
        let each: Vec<Term> = (0..31).map(agrees).collect();
        Ok(Some(cx.terms.all(each)))
    }
}

/// Where the items of the argument at `position` begin, and how many there are, if all lie within the calldata.
fn contents(position: usize, size: usize, cx: &mut Cx<'_>) -> Result<Option<(Term, Term)>, Stop> {
    let (head, all) = (4 + 32 * position, context(cx, Slot::CalldataSize));
    let is_at_most = |a: Term, b: Term, cx: &mut Cx<'_>| {
        let is_so = cx.terms.ule(a, b);
        cx.decide(is_so)
    };
    let offset = calldata_word(cx, word(head))?;
    if !is_at_most(word(head + 32), all, cx)? || !is_at_most(offset, FURTHEST, cx)? {
        return Ok(None);
    }
    let [length_at, start] = [4, 36].map(|skip| cx.terms.add(offset, word(skip)));
    let length = calldata_word(cx, length_at)?;
    let bytes = cx.terms.mul(length, word(size));
    let end = cx.terms.add(start, bytes);
    Ok((is_at_most(length, LONGEST, cx)? && is_at_most(end, all, cx)?).then_some((start, length)))
}
