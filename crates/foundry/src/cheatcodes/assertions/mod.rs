//! `assume` and the `assert` family.

pub mod assume;
mod fatal;
mod message;
mod open;

use super::text::{STRINGS_ARE_VALID, is_ascii};
use super::{Arguments, Table, reply};
use crate::harness::{Cell, Cx, Event, Evm, Failure, Step, cell, fail, number, observe};
use everypath_evm::{Data, ONE, ZERO};
use everypath_exec::Stop;
use everypath_term::{Op, Term, Terms, U256};

/// What `assertApproxEqRel` calls 100%.
const WHOLE: u64 = 1_000_000_000_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Unsigned,
    Signed,
    Address,
    Word,
    String,
    Bytes,
}

const KINDS: [(&str, Kind); 7] = [
    ("bool", Kind::Bool),
    ("uint256", Kind::Unsigned),
    ("int256", Kind::Signed),
    ("address", Kind::Address),
    ("bytes32", Kind::Word),
    ("string", Kind::String),
    ("bytes", Kind::Bytes),
];

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Is(bool),
    Equal(bool),
    /// The operand at this position is the lower one, and strictly so or not.
    Below(usize, bool),
    Near,
    RelativelyNear,
}

const CLAIMS: [(&str, Claim); 10] = [
    ("assertTrue", Claim::Is(true)),
    ("assertFalse", Claim::Is(false)),
    ("assertEq", Claim::Equal(true)),
    ("assertNotEq", Claim::Equal(false)),
    ("assertLt", Claim::Below(0, true)),
    ("assertLe", Claim::Below(0, false)),
    ("assertGt", Claim::Below(1, true)),
    ("assertGe", Claim::Below(1, false)),
    ("assertApproxEqAbs", Claim::Near),
    ("assertApproxEqRel", Claim::RelativelyNear),
];

#[derive(Clone, Copy)]
struct Assertion {
    name: &'static str,
    claim: Claim,
    kind: Kind,
    is_on_arrays: bool,
    /// The positions of the arguments that only shape the error.
    decimals: Option<usize>,
    message: Option<usize>,
}

pub fn register(table: &mut Table) {
    table.add("assume(bool)", |_, arguments, cx| assume::assume(arguments, cx));
    for (name, claim) in CLAIMS {
        for (spelled, kind) in KINDS {
            let is_number = matches!(kind, Kind::Unsigned | Kind::Signed);
            let plain = Assertion { name, claim, kind, is_on_arrays: false, decimals: None, message: None };
            let operands = match claim {
                Claim::Is(_) if kind == Kind::Bool => vec![spelled],
                Claim::Equal(_) => {
                    let array = format!("{spelled}[]");
                    add(table, name, &[&array, &array], Assertion { is_on_arrays: true, ..plain });
                    vec![spelled; 2]
                }
                Claim::Below(..) if is_number => vec![spelled; 2],
                Claim::Near | Claim::RelativelyNear if is_number => vec![spelled, spelled, "uint256"],
                _ => continue,
            };
            add(table, name, &operands, plain);
            if is_number {
                let assertion = Assertion { decimals: Some(operands.len()), ..plain };
                add(table, &format!("{name}Decimal"), &[&operands[..], &["uint256"]].concat(), assertion);
            }
        }
    }
}

/// Adds it with and without a message.
fn add(table: &mut Table, name: &str, kinds: &[&str], assertion: Assertion) {
    for (last, message) in [("", None), (",string", Some(kinds.len()))] {
        let assertion = Assertion { message, ..assertion };
        let signature = format!("{name}({}{last})", kinds.join(","));
        table.add(&signature, move |evm, arguments, cx| {
            let condition = assertion.holds(arguments, cx)?;
            if cx.decide(condition)? { reply(cx, &[]) } else { violated(evm, assertion, arguments, cx) }
        });
        if assertion.takes_open_input() {
            table.add_for_open_input(&signature, move |evm, cx| assertion.on_open_input(evm, cx));
        }
    }
}

fn violated(evm: &Evm, assertion: Assertion, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    observe(cx, |cx| {
        let note = assertion.message.map_or_else(String::new, |at| format!(" ({:?})", arguments.label(at, cx)));
        Event::AssertionFailed { message: format!("{} failed{note}", assertion.name), sites: cx.backtrace() }
    });
    if fails_at_once(cx)? || !evm.host.settings(cx)?.assertions_revert {
        return raise_flag(cx);
    }
    let is_concrete = arguments.0.words.iter().all(|word| word.is_constant());
    let is_seen = is_concrete || !fatal::ends_the_transaction(cx)?;
    message::of(assertion, arguments, is_seen, cx)?.revert(cx)
}

pub fn fails_at_once(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::FailsAtOnce)? != 0)
}

/// Fails the test without reverting.
pub fn raise_flag(cx: &mut Cx<'_>) -> Step {
    if fails_at_once(cx)? {
        return fail(Failure::Assertion);
    }
    cx.set(cell(Cell::Flag), ONE);
    reply(cx, &[])
}

impl Assertion {
    fn holds(self, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let [left, right, most] = [0, 1, 2].map(|position| arguments.word(position));
        let as_wanted = |is_so: Term, wanted, cx: &mut Cx<'_>| if wanted { is_so } else { cx.terms.not(is_so) };
        Ok(match self.claim {
            Claim::Is(wanted) => as_wanted(arguments.truth(0, cx), wanted, cx),
            Claim::Equal(wanted) if self.is_on_arrays => as_wanted(self.equal_arrays(arguments, cx)?, wanted, cx),
            Claim::Equal(wanted) => as_wanted(self.equal([(arguments, 0), (arguments, 1)], cx)?, wanted, cx),
            Claim::Below(lower, true) => self.less(cx.terms, arguments.word(lower), arguments.word(1 - lower)),
            Claim::Below(lower, false) => {
                as_wanted(self.less(cx.terms, arguments.word(1 - lower), arguments.word(lower)), false, cx)
            }
            Claim::Near => {
                let gap = self.distance(cx.terms, left, right);
                cx.terms.ule(gap, most)
            }
            Claim::RelativelyNear => self.relatively_near(left, right, most, cx)?,
        })
    }

    fn equal(self, [(left, i), (right, j)]: [(&Arguments, usize); 2], cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let [left, right] = match self.kind {
            Kind::String => return Ok(self.equal_strings([left.bytes(i, cx)?, right.bytes(j, cx)?], cx)),
            Kind::Bytes => {
                let (left, right) = (left.bytes(i, cx)?, right.bytes(j, cx)?);
                return Ok(left.equals(cx.terms, &right));
            }
            Kind::Bool => [left.truth(i, cx), right.truth(j, cx)].map(|truth| cx.terms.bit(truth, 256)),
            Kind::Address => [left.address(i, cx), right.address(j, cx)],
            _ => [left.word(i), right.word(j)],
        };
        Ok(cx.terms.eq(left, right))
    }

    /// Forge replaces what is not UTF-8, so strings with different bytes may be equal to it.
    fn equal_strings(self, sides: [Data; 2], cx: &mut Cx<'_>) -> Term {
        let texts = sides.each_ref().map(|side| Some(String::from_utf8_lossy(&side.to_bytes(cx.terms)?).into_owned()));
        if let [Some(left), Some(right)] = &texts {
            return Term::bool(left == right);
        }
        // An `assertEq` that fails on that account is found out in the replay.
        let is_sound = texts.iter().flatten().any(|text| !text.contains(char::REPLACEMENT_CHARACTER))
            || sides.iter().any(|side| is_ascii(side, cx.terms));
        if self.claim == Claim::Equal(false) && !is_sound {
            cx.note(STRINGS_ARE_VALID);
        }
        sides[0].equals(cx.terms, &sides[1])
    }

    fn equal_arrays(self, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let ((length, left), (other_length, right)) = (arguments.array(0, cx)?, arguments.array(1, cx)?);
        if length != other_length {
            return Ok(Term::FALSE);
        }
        let each: Result<Vec<Term>, Stop> =
            (0..length).map(|index| self.equal([(&left, index), (&right, index)], cx)).collect();
        Ok(cx.terms.all(each?))
    }

    fn less(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        if self.kind == Kind::Signed { terms.slt(a, b) } else { terms.ult(a, b) }
    }

    fn distance(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        let (is_less, up, down) = (self.less(terms, a, b), terms.sub(b, a), terms.sub(a, b));
        terms.ite(is_less, up, down)
    }

    /// Whether the distance, as a share of the right side and rounded down, is at most `most`.
    fn relatively_near(self, left: Term, right: Term, most: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let (gap, base) = (self.distance(cx.terms, left, right), self.distance(cx.terms, right, ZERO));
        let (whole, widest) = (cx.terms.number(256, WHOLE), cx.terms.constant(256, U256::MAX / U256::from(WHOLE)));
        let fits = cx.terms.ule(gap, widest);
        let is_near = if cx.decide(fits)? {
            let scaled = cx.terms.mul(gap, whole);
            let share = cx.terms.binary(Op::Udiv, scaled, base);
            cx.terms.ule(share, most)
        } else {
            is_share_at_most(cx.terms, [gap, whole], base, most)
        };
        let (is_equal, has_base) = (cx.terms.eq(left, right), cx.terms.is_nonzero(base));
        let is_near = cx.terms.and(has_base, is_near);
        Ok(cx.terms.or(is_equal, is_near))
    }
}

/// Whether `a * b < (most + 1) * base`, in 512 bits.
fn is_share_at_most(terms: &mut Terms, [a, b]: [Term; 2], base: Term, most: Term) -> Term {
    let (next, ones) = (terms.add(most, ONE), terms.ones(256));
    let ([high, low], [limit_high, limit_low]) =
        ([terms.mul_high(a, b), terms.mul(a, b)], [terms.mul_high(next, base), terms.mul(next, base)]);
    let has_wrapped = terms.eq(most, ones);
    let limit_high = terms.ite(has_wrapped, base, limit_high);
    let (is_tied, by_low, by_high) =
        (terms.eq(high, limit_high), terms.ult(low, limit_low), terms.ult(high, limit_high));
    terms.ite(is_tied, by_low, by_high)
}
