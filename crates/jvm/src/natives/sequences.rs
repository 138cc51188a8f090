//! Strings, builders and arrays, of any length, without a loop. Bounds are the models' to check.
//!
//! Comparing and searching are exact over a number of characters that is known to be small. Otherwise they are exact
//! over the first few, and an unknown position stands for the rest: whatever the true answer is, some position gives it.

use super::native::{Native, VOID};
use crate::machine::{Cell, MOST_ELEMENTS, Preference, Run, Trap, Unmodelled, array_of, int};
use crate::program::address::Address;
use crate::program::types::Kind;
use everypath_term::{Op, Sort, Term, Terms};
use std::sync::atomic::Ordering;

/// The most characters that are all compared when their number is symbolic.
const MOST_UNROLLED: u64 = 48;
/// How many are compared exactly when there may be more than that.
const EXACT_PREFIX: u64 = 10;
const MINUS_ONE: Term = Term::small(32, u32::MAX as u64);

/// Characters from a position on.
#[derive(Clone, Copy)]
struct View {
    elements: Term,
    start: Term,
}

impl View {
    fn at(self, terms: &mut Terms, offset: Term) -> Term {
        let index = terms.add(self.start, offset);
        terms.select(self.elements, index)
    }
}

pub fn find(name: &str) -> Option<Native> {
    Some(match name {
        "length" => |run, _, arguments| run.object(arguments[0]).map(|sequence| run.length(sequence)),
        "at" => |run, _, arguments| {
            let unit = run.object(arguments[0]).map(|sequence| run.element(sequence, arguments[1]))?;
            Ok(run.unpack(Kind::Char, unit))
        },
        "put" => |run, _, arguments| {
            let sequence = run.object(arguments[0])?;
            run.set_element(sequence, arguments[1], arguments[2]).map(|()| VOID)
        },
        "resize" => |run, _, arguments| {
            let sequence = run.object(arguments[0])?;
            run.resize(sequence, arguments[1]).map(|()| VOID)
        },
        "capacity" => |run, _, arguments| run.object(arguments[0]).map(|builder| run.read(Cell::Capacity(builder))),
        "setCapacity" => |run, _, arguments| {
            let builder = run.object(arguments[0])?;
            run.write(Cell::Capacity(builder), arguments[1]);
            Ok(VOID)
        },
        "copy" => |run, _, arguments| {
            let &[source, from, target, to, count] = arguments else { unreachable!() };
            let (source, target) = (run.object(source)?, run.object(target)?);
            run.copy(source, from, target, to, count);
            Ok(VOID)
        },
        "slice" => |run, _, arguments| {
            let (source, [from, count]) = (run.object(arguments[0])?, [arguments[1], arguments[2]]);
            let is_certainly_new =
                [run.length(source), from, count].iter().all(|term| term.is_constant()) && !count.is_zero();
            let string = run.allocate_as(run.jvm.program.string_class(), !is_certainly_new)?;
            run.copy(source, from, string, int(0), count);
            run.write(Cell::Length(string), count);
            Ok(string.term())
        },
        "looseCopy" => |run, _, arguments| {
            let (source, string) = (run.object(arguments[0])?, run.allocate_as(run.jvm.program.string_class(), true)?);
            let length = run.length(source);
            run.copy(source, int(0), string, int(0), length);
            run.write(Cell::Length(string), length);
            Ok(string.term())
        },
        "digits" => |run, _, arguments| run.digits(arguments[0]).map(Address::term),
        "isNumeral" => |run, _, arguments| run.object(arguments[0]).map(|text| run.read(Cell::Capacity(text))),
        "numberOf" => |run, _, arguments| run.object(arguments[0]).map(|text| run.read(Cell::Number(text))),
        "needsLoop" => |run, _, arguments| Ok(Term::bool(!run.jvm.approximates && run.bound(arguments[0]).is_none())),
        "same" => |run, _, arguments| {
            let (a, b) = (run.view(arguments[0], arguments[1])?, run.view(arguments[2], arguments[3])?);
            run.same(a, b, arguments[4])
        },
        "find" => |run, _, arguments| {
            let &[text, wanted, first, step, places] = arguments else { unreachable!() };
            let length = run.object(wanted).map(|wanted| run.length(wanted))?;
            let (text, wanted) = (run.view(text, first)?, run.view(wanted, int(0))?);
            run.search(text, (wanted, length), step, places)
        },
        _ => return None,
    })
}

impl Run<'_, '_> {
    /// For witnesses: `text.method(other)`, if that is a test that they may use and both are strings.
    pub fn relate_texts(&mut self, method: &str, text: Address, other: Address) -> Result<Option<Term>, Trap> {
        if [text, other].iter().any(|side| side.class_id() != self.jvm.program.string_class().id) {
            return Ok(None);
        }
        let (length, count) = (self.length(text), self.length(other));
        let (is_long_enough, spare) = (self.cx.terms.ule(count, length), self.cx.terms.sub(length, count));
        let start = if method == "endsWith" { spare } else { int(0) };
        let (text, other) = (self.view(text.term(), start)?, self.view(other.term(), int(0))?);
        let (fits, agrees) = match method {
            "equals" | "startsWith" | "endsWith" | "contains" if is_long_enough == Term::FALSE => {
                return Ok(Some(Term::FALSE));
            }
            "equals" => (self.cx.terms.eq(length, count), self.same(text, other, count)?),
            "startsWith" | "endsWith" => (is_long_enough, self.same(text, other, count)?),
            "contains" => {
                let places = self.cx.terms.add(spare, int(1));
                let position = self.search(text, (other, count), int(1), places)?;
                (is_long_enough, self.cx.terms.ne(position, MINUS_ONE))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.cx.terms.and(fits, agrees)))
    }

    fn view(&mut self, sequence: Term, start: Term) -> Result<View, Trap> {
        let sequence = self.object(sequence)?;
        Ok(View { elements: self.read(Cell::Elements(sequence)), start })
    }

    /// The most that `count` can be, if that is few enough to unroll.
    fn bound(&self, count: Term) -> Option<u64> {
        let most: u64 = self.cx.range(count).high.to();
        (most <= if count.is_constant() { MOST_ELEMENTS } else { MOST_UNROLLED }).then_some(most)
    }

    /// How many of `count` things to look at, and an unknown position that stands for any further ones.
    fn unrolling(&mut self, count: Term, position: Unmodelled, key: &[Term]) -> Result<(u64, Option<Term>), Trap> {
        if let Some(most) = self.bound(count) {
            return Ok((most, None));
        }
        self.jvm.has_approximated.store(true, Ordering::Relaxed);
        self.prefer_at_most(Preference::Exact, count, EXACT_PREFIX);
        Ok((EXACT_PREFIX, Some(self.unknown(position, key, Sort::Bits(32))?)))
    }

    fn same(&mut self, a: View, b: View, count: Term) -> Result<Term, Trap> {
        if (a.elements, a.start) == (b.elements, b.start) {
            return Ok(Term::TRUE);
        }
        let (unrolled, further) =
            self.unrolling(count, Unmodelled::Difference, &[a.elements, a.start, b.elements, b.start, count])?;
        let (terms, mut agreements) = (&mut *self.cx.terms, Vec::new());
        for offset in (0..unrolled).map(int).chain(further) {
            let (x, y) = (a.at(terms, offset), b.at(terms, offset));
            let (is_inside, is_equal) = (terms.ult(offset, count), terms.eq(x, y));
            match terms.implies(is_inside, is_equal) {
                Term::FALSE => return Ok(Term::FALSE),
                agrees => agreements.push(agrees),
            }
        }
        Ok(terms.all(agreements))
    }

    /// The first of `places` positions, `step` apart from the start of `text`, at which `wanted` stands; or -1.
    fn search(&mut self, text: View, (wanted, length): (View, Term), step: Term, places: Term) -> Result<Term, Trap> {
        let key = [text.elements, text.start, wanted.elements, wanted.start, length, step, places];
        let (unrolled, further) = self.unrolling(places, Unmodelled::Match, &key)?;
        let mut hits = Vec::new();
        for place in (0..unrolled).map(int).chain(further) {
            let offset = self.cx.terms.mul(place, step);
            let start = self.cx.terms.add(text.start, offset);
            let (is_inside, is_match) =
                (self.cx.terms.ult(place, places), self.same(View { start, ..text }, wanted, length)?);
            let is_hit = self.cx.terms.and(is_inside, is_match);
            hits.push((is_hit, start));
            if is_hit == Term::TRUE {
                break;
            }
        }
        Ok(hits.into_iter().rev().fold(MINUS_ONE, |later, (is_hit, start)| self.cx.terms.ite(is_hit, start, later)))
    }

    fn copy(&mut self, source: Address, from: Term, target: Address, to: Term, count: Term) {
        let is_text = self.class_of(target).is_ok_and(|class| class.component.is_none());
        let mut elements = self.read(Cell::Elements(target));
        match (from.as_small(), to.as_small(), count.as_small()) {
            // What lies beyond the end of a text is never read.
            (Some(0), Some(0), _) if is_text && [int(0), count].contains(&self.length(target)) => {
                elements = self.read(Cell::Elements(source));
            }
            (Some(from), Some(to), Some(count)) if count <= MOST_ELEMENTS && from.max(to) < 1 << 31 => {
                let values: Vec<Term> = (from..from + count).map(|index| self.element(source, int(index))).collect();
                for (index, value) in (to..).zip(values) {
                    elements = self.cx.terms.store(elements, int(index), value);
                }
            }
            _ => {
                let source = self.read(Cell::Elements(source));
                elements = self.cx.terms.copy(elements, to, source, from, count);
            }
        }
        self.write(Cell::Elements(target), elements);
    }

    /// Sets the length of a text, and grows its capacity as a builder does. Memory never runs out.
    fn resize(&mut self, text: Address, length: Term) -> Result<(), Trap> {
        let fits = self.cx.terms.ult(length, int(1 << 31));
        self.cx.assume_resource(fits, None)?;
        // No loop may end by a length that wraps.
        let past = if self.cx.has_endless_resources() { self.cx.unknown(Sort::Bits(32))? } else { length };
        let length = self.cx.terms.ite(fits, length, past);
        self.write(Cell::Length(text), length);
        if text.class_id() != self.jvm.program.string_class().id {
            let (capacity, terms) = (self.read(Cell::Capacity(text)), &mut *self.cx.terms);
            let doubled = terms.mul(capacity, int(2));
            let doubled = terms.add(doubled, int(2));
            let (is_full, is_far) = (terms.ult(capacity, length), terms.slt(doubled, length));
            let grown = terms.ite(is_far, length, doubled);
            let capacity = terms.ite(is_full, grown, capacity);
            self.write(Cell::Capacity(text), capacity);
        }
        Ok(())
    }

    /// An int or a long, in decimal.
    fn digits(&mut self, number: Term) -> Result<Address, Trap> {
        let (string, width) = (self.allocate(self.jvm.program.string_class())?, number.width());
        if !number.is_constant() {
            let long = self.cx.terms.sign_extend(number, 64);
            self.write(Cell::Number(string), long);
            self.write(Cell::Capacity(string), int(1));
        }
        let terms = &mut *self.cx.terms;
        let (length, elements) = if let Some(bits) = terms.value(number) {
            let text =
                if width == 32 { (bits.to::<u32>() as i32).to_string() } else { (bits.to::<u64>() as i64).to_string() };
            (int(text.len() as u64), array_of(terms, 16, text.bytes().map(|digit| Term::small(16, digit.into()))))
        } else {
            let most = if width == 32 { 10 } else { 19 };
            let (is_negative, negated) = (terms.slt(number, Term::zero(width)), terms.neg(number));
            let magnitude = terms.ite(is_negative, negated, number);
            // The digits stand at the right end of `most + 1` places.
            let (mut count, mut padded) = (int(1), terms.filled(32, Term::zero(16)));
            for place in 0..most {
                let power = terms.number(width, 10u64.pow(place as u32));
                let is_shorter = terms.ult(magnitude, power);
                count = terms.ite(is_shorter, count, int(place + 1));
                let upper = terms.binary(Op::Udiv, magnitude, power);
                let digit = terms.binary(Op::Urem, upper, Term::small(width, 10));
                let digit = terms.resize(digit, 16);
                let digit = terms.add(digit, Term::small(16, b'0'.into()));
                padded = terms.store(padded, int(most - place), digit);
            }
            let (sign, first) = (terms.bit(is_negative, 32), terms.sub(int(most + 1), count));
            let minus = terms.filled(32, Term::small(16, b'-'.into()));
            (terms.add(count, sign), terms.copy(minus, sign, padded, first, count))
        };
        self.write(Cell::Length(string), length);
        self.write(Cell::Elements(string), elements);
        Ok(string)
    }
}
