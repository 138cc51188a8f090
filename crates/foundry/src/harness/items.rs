//! The items of an array whose length is symbolic, where they are not plain unsigned numbers.

use super::Cx;
use super::encode::Encoded;
use super::values::enum_size;
use crate::project::Project;
use alloy_dyn_abi::DynSolType;
use alloy_json_abi::{InternalType, Param};
use everypath_evm::{Data, Layer, ONE, ZERO, word};
use everypath_exec::Stop;
use everypath_term::{Op, Sort, Term, Terms};

/// A read of an item chooses among as many forms.
pub const MOST_WORDS_OF_ITEM: usize = 32;
const MOST_ITEMS_TO_RUN: u64 = 1 << 13;

/// How many words a value takes in the head of the sequence that holds it.
pub fn head_words(kind: &DynSolType) -> usize {
    if kind.is_dynamic() { 1 } else { kind.minimum_words() }
}

/// The types of the words of a static value. `param` is the declaration that `kind` is, or is an element of.
fn words_of<'a>(kind: &'a DynSolType, param: &'a Param) -> Vec<(&'a DynSolType, &'a Param)> {
    match kind {
        DynSolType::FixedArray(element, length) => words_of(element, param).repeat(*length),
        DynSolType::Tuple(kinds) | DynSolType::CustomStruct { tuple: kinds, .. } => {
            kinds.iter().zip(&param.components).flat_map(|(kind, field)| words_of(kind, field)).collect()
        }
        _ => vec![(kind, param)],
    }
}

/// A value of `kind`, which is `raw` itself if that is one.
fn cleaned(terms: &mut Terms, kind: &DynSolType, raw: Term) -> Term {
    let (low, bits) = match *kind {
        DynSolType::Bool => (0, 1),
        DynSolType::Address => (0, 160),
        DynSolType::Uint(bits) | DynSolType::Int(bits) => (0, bits as u16),
        DynSolType::FixedBytes(length) => (256 - 8 * length as u16, 8 * length as u16),
        DynSolType::Function => (64, 192),
        _ => (0, 256),
    };
    let value = terms.extract(raw, low, bits);
    match kind {
        DynSolType::Int(_) => terms.sign_extend(value, 256),
        _ if low > 0 => terms.concat(&[value, Term::zero(low)]),
        _ => terms.resize(value, 256),
    }
}

/// Any `count` values of the static `kind`, from `start` on.
pub fn any_static(
    project: &Project,
    (kind, param): (&DynSolType, &Param),
    [start, count]: [Term; 2],
    cx: &mut Cx<'_>,
) -> Result<Layer, Stop> {
    let (raw, mut forms) = (cx.input(Sort::Array { index: 256, value: 256 })?, Vec::new());
    for (kind, param) in words_of(kind, param) {
        let members = match &param.internal_type {
            Some(InternalType::Enum { ty, .. }) => enum_size(Some(project), ty, cx),
            _ => None,
        };
        forms.push((kind, members));
    }
    let source = cx.terms.lambda(256, |terms, index| {
        let (raw, position) = (terms.select(raw, index), terms.binary(Op::Urem, index, word(forms.len())));
        (0..).zip(&forms).fold(ZERO, |other, (at, &(kind, members))| {
            let mut value = cleaned(terms, kind, raw);
            if let Some(members) = members {
                let is_member = terms.ult(value, word(members));
                value = terms.ite(is_member, value, word(members - 1));
            }
            let is_here = if at == 0 { Term::TRUE } else { terms.eq(position, word(at)) };
            terms.ite(is_here, value, other)
        })
    });
    let size = cx.terms.mul(count, word(32 * forms.len()));
    Ok(Layer { start, end: cx.terms.add(start, size), origin: start, source })
}

/// The shortest value of `kind`.
fn least(kind: &DynSolType) -> Encoded {
    match kind {
        DynSolType::Bytes | DynSolType::String | DynSolType::Array(_) => Encoded::array(Vec::new()),
        DynSolType::FixedArray(element, length) => Encoded::sequence((0..*length).map(|_| least(element)).collect()),
        DynSolType::Tuple(kinds) | DynSolType::CustomStruct { tuple: kinds, .. } => {
            Encoded::sequence(kinds.iter().map(least).collect())
        }
        _ => Encoded::word(ZERO),
    }
}

/// The words behind the offsets of an array's dynamic items.
struct Tails {
    words: Term,
    count: Term,
    length_bits: u16,
}

impl Tails {
    /// What holds of the usual encoding of a value of `kind` that begins at the word `at`. Not all of it.
    fn holds(&self, terms: &mut Terms, kind: &DynSolType, at: Term) -> Term {
        let (first, most) = (terms.select(self.words, at), word(1 << self.length_bits));
        let (size, mut facts) = match kind {
            DynSolType::Bytes | DynSolType::String | DynSolType::Array(_) => {
                let length = terms.resize(first, self.length_bits);
                let length = terms.resize(length, 256);
                let words = if let DynSolType::Array(element) = kind {
                    terms.mul(length, word(head_words(element)))
                } else {
                    let longer = terms.add(length, word(31));
                    terms.binary(Op::Lshr, longer, word(5))
                };
                (terms.add(words, ONE), vec![terms.ult(first, most)])
            }
            DynSolType::FixedArray(element, length) if *length > MOST_WORDS_OF_ITEM => {
                (word(head_words(element).saturating_mul(*length).min(u32::MAX as usize)), Vec::new())
            }
            DynSolType::FixedArray(element, length) => self.of_sequence(terms, &vec![(**element).clone(); *length], at),
            DynSolType::Tuple(kinds) | DynSolType::CustomStruct { tuple: kinds, .. } => {
                self.of_sequence(terms, kinds, at)
            }
            _ => {
                let clean = cleaned(terms, kind, first);
                (ONE, vec![terms.eq(first, clean)])
            }
        };
        let end = terms.add(at, size);
        facts.push(terms.ule(end, self.count));
        terms.all(facts)
    }

    /// The size of its head, and what holds of its parts.
    fn of_sequence(&self, terms: &mut Terms, kinds: &[DynSolType], at: Term) -> (Term, Vec<Term>) {
        let (mut place, mut facts) = (at, Vec::new());
        for kind in kinds {
            let mut own = place;
            if kind.is_dynamic() {
                let offset = terms.select(self.words, place);
                let words = terms.extract(offset, 5, self.length_bits);
                let words = terms.resize(words, 256);
                let aligned = terms.mul(words, word(32));
                facts.push(terms.eq(offset, aligned));
                own = terms.add(at, words);
            }
            facts.push(self.holds(terms, kind, own));
            place = terms.add(place, word(head_words(kind)));
        }
        (terms.sub(place, at), facts)
    }
}

/// Any `count` values of the dynamic `kind`, from `start` on.
///
/// Where an item lies is a sum over all those before it, which no query could hold. So a proof knows only that each
/// lies somewhere behind the offsets, which covers the usual encoding. A run has the shortest items.
pub fn any_dynamic(
    kind: &DynSolType,
    [start, count]: [Term; 2],
    length_bits: u16,
    cx: &mut Cx<'_>,
) -> Result<Vec<Layer>, Stop> {
    let places = cx.input(Sort::Array { index: 256, value: length_bits })?;
    let (words, size) = (cx.input(Sort::Array { index: 256, value: 256 })?, cx.input(Sort::Bits(length_bits))?);
    if let Some(count) = count.as_small() {
        if count > MOST_ITEMS_TO_RUN {
            return Err(Stop::gave_up(format!("an array has more than {MOST_ITEMS_TO_RUN} items to run with")));
        }
        let items = Encoded::sequence((0..count).map(|_| least(kind)).collect());
        return Ok(vec![Layer::of(cx.terms, start, &Data::from_words(items.words))]);
    }
    let tails = Tails { words, count: cx.terms.resize(size, 256), length_bits };
    let place_of = |terms: &mut Terms, index: Term| {
        let place = terms.select(places, index);
        terms.resize(place, 256)
    };
    cx.assume_for_all(places, |terms, index| {
        let (is_item, at) = (terms.ult(index, count), place_of(terms, index));
        let holds = tails.holds(terms, kind, at);
        terms.implies(is_item, holds)
    })?;
    let offsets = cx.terms.lambda(256, |terms, index| {
        let place = place_of(terms, index);
        let behind = terms.add(count, place);
        terms.mul(behind, word(32))
    });
    let [heads, rest] = [count, tails.count].map(|words| cx.terms.mul(words, word(32)));
    let middle = cx.terms.add(start, heads);
    Ok(vec![
        Layer { start, end: middle, origin: start, source: offsets },
        Layer { start: middle, end: cx.terms.add(middle, rest), origin: middle, source: words },
    ])
}
