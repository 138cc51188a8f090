//! Bytes at symbolic positions. Memory and calldata are a bank of aligned words with a stack of layers on top, and a
//! read settles by case splits which layers it meets. No solver ever sees memory as an array of bytes.
//!
//! Every position is below `FAR`, so none of the arithmetic here wraps.

use crate::data::{splice, straddle};
use crate::frame::{CALLDATA, LAYERS, MEMORY, RETURNDATA, context_number, read_aligned, set_context};
use crate::{Cx, Data, Host, ONE, Slot, ZERO, word};
use everypath_exec::{Abstraction, Stop};
use everypath_term::{Op, Range, Sort, Term, Terms, U256};

/// No symbolic position or length reaches this without the gas running out.
pub(crate) const FAR: usize = 1 << 46;
/// A term with fewer values than this gets a path for each, which keeps pointers concrete.
const WIDE: u64 = 4096;
const MOST_LAYERS: usize = 1024;
const FIELDS: usize = 4;
const STACKS: usize = 4;

/// The bytes from `start` to `end` are those of `source`, an array of words whose first byte lies at `origin`.
#[derive(Clone, Copy)]
pub struct Layer {
    pub start: Term,
    pub end: Term,
    pub origin: Term,
    /// Narrower values are padded with zeros on the left.
    pub source: Term,
}

/// A byte string whose length is symbolic: layers over zeros.
pub struct OpenData {
    pub layers: Vec<Layer>,
    pub length: Term,
}

fn array_of(terms: &mut Terms, words: &[Term]) -> Term {
    let zeros = terms.filled(256, ZERO);
    let filled = words.iter().enumerate().filter(|(_, value)| !value.is_zero());
    filled.fold(zeros, |array, (index, &value)| terms.store(array, word(index), value))
}

impl Layer {
    pub fn of(terms: &mut Terms, start: Term, data: &Data) -> Layer {
        Layer { start, end: terms.add(start, word(data.length)), origin: start, source: array_of(terms, &data.words) }
    }

    pub fn shifted(self, terms: &mut Terms, by: Term) -> Layer {
        let [start, end, origin] = [self.start, self.end, self.origin].map(|position| terms.add(position, by));
        Layer { start, end, origin, ..self }
    }

    /// The index of the item that begins at `position`, if one plainly does. Induction needs it as a plain sum.
    fn item_at<H: Host>(self, cx: &mut Cx<'_, H>, position: Term) -> Option<Term> {
        let distance = cx.terms.sub(position, self.origin);
        let (linear, mut parts) = (cx.terms.linear(distance), Vec::new());
        for (part, factor) in linear.summands.into_iter().chain([(ONE, linear.constant)]) {
            (factor.trailing_zeros() >= 5).then_some(())?;
            let factor = cx.terms.constant(256, factor.arithmetic_shr(5));
            parts.push(cx.terms.mul(part, factor));
        }
        Some(cx.terms.total(256, &parts)).filter(|&item| cx.range(item).high < U256::from(FAR))
    }

    /// The word of the source at `position`, which may begin a little before the source does.
    pub(crate) fn word_at(self, terms: &mut Terms, position: Term) -> Term {
        let (distance, whole) = (terms.sub(position, self.origin), word(32));
        let distance = terms.add(distance, whole);
        let next = terms.binary(Op::Lshr, distance, word(5));
        let [high, low] = [terms.sub(next, ONE), next].map(|index| {
            let value = terms.select(self.source, index);
            terms.resize(value, 256)
        });
        let skip = terms.extract(distance, 0, 5);
        if let Some(skip) = terms.range(skip).single() {
            return straddle(terms, high, low, skip.to());
        }
        (1..32).fold(high, |otherwise, bytes| {
            let (is_this, value) = (terms.eq(skip, Term::small(5, bytes as u64)), straddle(terms, high, low, bytes));
            terms.ite(is_this, value, otherwise)
        })
    }
}

/// Whether `term` has too many values for a path each.
pub(crate) fn is_wide<H: Host>(cx: &mut Cx<'_, H>, term: Term) -> Result<bool, Stop> {
    let is_wide = |range: Range| range.high - range.low > U256::from(WIDE);
    if cx.terms.is_finite(term) {
        return Ok(false);
    } else if cx.specialise(term).is_none() && is_wide(cx.range(term)) {
        return Ok(true);
    }
    // What the path has narrowed stays open, so that equal bytes are held in one way.
    Ok(is_wide(cx.terms.range(term)) && is_test_of_every_length(cx)?)
}

/// False in a summary, and in an induction over calls.
pub(crate) fn is_test_of_every_length<H: Host>(cx: &mut Cx<'_, H>) -> Result<bool, Stop> {
    Ok(matches!(cx.abstraction(), Ok(Abstraction::None)) && H::covers_every_length(cx)?)
}

/// Whether `a <= b`, on a path that is known to be taken.
pub(crate) fn in_order<H: Host>(cx: &mut Cx<'_, H>, a: Term, b: Term) -> Result<bool, Stop> {
    let gap = cx.terms.sub(b, a);
    let range = cx.range(gap);
    if !range.high.bit(255) || range.low.bit(255) {
        return Ok(!range.low.bit(255));
    }
    let (condition, excess) = (cx.terms.ule(a, b), cx.terms.complement(gap));
    let is_open = cx.range(condition).single().is_none();
    if let Some(side) = [gap, excess].into_iter().find(|&side| is_open && cx.is_small(side)) {
        return Ok(side == gap);
    }
    let is_in_order = cx.decide(condition)?;
    cx.confirm_path().map(|()| is_in_order)
}

/// The counter of a bank's layers, and the turn that they take in the bank of all layers.
fn stack(bank: usize) -> (Slot, usize) {
    match bank {
        MEMORY => (Slot::MemoryLayers, 0),
        CALLDATA => (Slot::CalldataLayers, 1),
        RETURNDATA => (Slot::ReturndataLayers, 2),
        _ => (Slot::CodeLayers, 3),
    }
}

#[inline]
pub(crate) fn count<H: Host>(cx: &mut Cx<'_, H>, bank: usize) -> Result<usize, Stop> {
    context_number(cx, stack(bank).0)
}

fn place(bank: usize, index: usize) -> usize {
    (STACKS * index + stack(bank).1) * FIELDS
}

/// The lowest first.
fn all<H: Host>(cx: &mut Cx<'_, H>, bank: usize) -> Result<Vec<Layer>, Stop> {
    cx.refuse_in_summary()?;
    let count = count(cx, bank)?;
    let layer = |index| {
        let [start, end, origin, source] = std::array::from_fn(|field| cx.local(LAYERS, place(bank, index) + field));
        Layer { start, end, origin, source }
    };
    Ok((0..count).map(layer).collect())
}

pub(crate) fn push<H: Host>(cx: &mut Cx<'_, H>, bank: usize, layer: Layer) -> Result<(), Stop> {
    cx.refuse_in_summary()?;
    let index = count(cx, bank)?;
    if index == MOST_LAYERS {
        return Err(Stop::gave_up(format!("a frame makes more than {MOST_LAYERS} writes at symbolic offsets")));
    }
    put(cx, bank, index, layer);
    set_context(cx, stack(bank).0, word(index + 1));
    Ok(())
}

fn put<H: Host>(cx: &mut Cx<'_, H>, bank: usize, index: usize, layer: Layer) {
    for (field, value) in [layer.start, layer.end, layer.origin, layer.source].into_iter().enumerate() {
        cx.set_local(LAYERS, place(bank, index) + field, value);
    }
}

/// Returns the layers that lay on the first `kept`.
pub(crate) fn truncate<H: Host>(cx: &mut Cx<'_, H>, bank: usize, kept: usize) -> Result<Vec<Layer>, Stop> {
    let later = all(cx, bank)?.split_off(kept);
    let none = Layer { start: ZERO, end: ZERO, origin: ZERO, source: ZERO };
    (kept..kept + later.len()).for_each(|index| put(cx, bank, index, none));
    set_context(cx, stack(bank).0, word(kept));
    Ok(later)
}

/// Writes a word of memory into the layer that it is a word of, so that a loop over an array adds no layers. Returns
/// whether there is one.
pub(crate) fn overwrite<H: Host>(cx: &mut Cx<'_, H>, start: Term, value: Term) -> Result<bool, Stop> {
    let (end, layers) = (cx.terms.add(start, word(32)), all(cx, MEMORY)?);
    let lowest = layers.iter().position(|layer| layer.item_at(cx, start).is_some()).unwrap_or(layers.len());
    for (index, layer) in layers.into_iter().enumerate().skip(lowest).rev() {
        if !meets(cx, layer, start, end)? {
            continue;
        }
        let Sort::Array { index: 256, value: width } = cx.terms.sort(layer.source) else { break };
        let fits = cx.range(value).high.bit_len() <= width.into();
        let Some(item) = layer.item_at(cx, start).filter(|_| fits) else { break };
        if !(in_order(cx, layer.start, start)? && in_order(cx, end, layer.end)?) {
            break;
        }
        let value = cx.terms.resize(value, width);
        let source = cx.terms.store(layer.source, item, value);
        put(cx, MEMORY, index, Layer { source, ..layer });
        return Ok(true);
    }
    Ok(false)
}

/// The bank of layers for a new frame that has these on `bank`.
pub(crate) fn first_bank(bank: usize, layers: &[Layer]) -> Vec<Term> {
    let mut words = vec![ZERO; STACKS * FIELDS * layers.len()];
    for (index, layer) in layers.iter().enumerate() {
        words[place(bank, index)..][..FIELDS].copy_from_slice(&[layer.start, layer.end, layer.origin, layer.source]);
    }
    words
}

fn meets<H: Host>(cx: &mut Cx<'_, H>, layer: Layer, start: Term, end: Term) -> Result<bool, Stop> {
    // The answer that needs no split is looked for first.
    let gap = cx.terms.sub(layer.start, end);
    Ok(cx.range(gap).high.bit(255) && !in_order(cx, layer.end, start)? && !in_order(cx, end, layer.start)?)
}

pub(crate) fn is_covered<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, end: Term) -> Result<bool, Stop> {
    for layer in all(cx, bank)? {
        if meets(cx, layer, start, end)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The aligned words as a layer from `start` to `end`.
fn ground<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, end: Term) -> Result<Layer, Stop> {
    let (first, last) = (cx.range(start).low.saturating_to::<usize>() / 32, cx.bank_length(bank));
    let words: Vec<Term> = (0..last).map(|index| if index < first { ZERO } else { cx.local(bank, index) }).collect();
    Ok(Layer { start, end, origin: ZERO, source: array_of(cx.terms, &words) })
}

/// `old`, with its bytes `from..to` taken from `new`.
fn overlay(terms: &mut Terms, old: Term, new: Term, from: Term, to: Term) -> Term {
    if let (Some(from), Some(to)) = (from.as_small(), to.as_small()) {
        return if from < to { splice(terms, old, new, from as usize, to as usize) } else { old };
    }
    let byte = |position: usize| {
        let (has_begun, has_not_ended) = (terms.ule(from, word(position)), terms.ult(word(position), to));
        let is_new = terms.and(has_begun, has_not_ended);
        let [new, old] = [new, old].map(|value| terms.extract(value, 248 - 8 * position as u16, 8));
        terms.ite(is_new, new, old)
    };
    let bytes: Vec<Term> = (0..32).map(byte).collect();
    terms.concat(&bytes)
}

/// Only the first `length` bytes of the result mean anything.
fn read_part<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, length: usize) -> Result<Term, Stop> {
    let (end, mut patches, mut is_hidden) = (cx.terms.add(start, word(length)), Vec::new(), false);
    let mut known = 0u64;
    for layer in all(cx, bank)?.into_iter().rev() {
        if !meets(cx, layer, start, end)? {
            continue;
        }
        let from = if in_order(cx, layer.start, start)? { ZERO } else { cx.terms.sub(layer.start, start) };
        let to = if in_order(cx, end, layer.end)? { word(length) } else { cx.terms.sub(layer.end, start) };
        let value = match cx.is_inducting().then(|| layer.item_at(cx, start)).flatten() {
            Some(item) => cx.terms.select(layer.source, item),
            None => layer.word_at(cx.terms, start),
        };
        patches.push((cx.terms.resize(value, 256), from, to));
        if let (Some(from @ ..=32), Some(to @ ..=32)) = (from.as_small(), to.as_small()) {
            known |= ((1 << to) - 1) & !((1 << from) - 1);
        }
        is_hidden = known.trailing_ones() as usize >= length;
        if is_hidden {
            break;
        }
    }
    let below = match cx.specialise(start) {
        _ if is_hidden => ZERO,
        Some(start) => read_aligned(cx, bank, start.saturating_to::<usize>().min(4 * FAR)),
        None => ground(cx, bank, start, end)?.word_at(cx.terms, start),
    };
    Ok(patches.into_iter().rev().fold(below, |old, (new, from, to)| overlay(cx.terms, old, new, from, to)))
}

pub(crate) fn read<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, length: usize) -> Result<Data, Stop> {
    let mut words = Vec::new();
    for done in (0..length).step_by(32) {
        let position = cx.terms.add(start, word(done));
        words.push(read_part(cx, bank, position, (length - done).min(32))?);
    }
    Ok(Data::truncated(cx.terms, words, length))
}

pub(crate) fn read_open<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, length: Term) -> Result<OpenData, Stop> {
    let (end, mut layers, mut is_hidden) = (cx.terms.add(start, length), Vec::new(), false);
    for layer in all(cx, bank)?.into_iter().rev() {
        if !is_hidden && meets(cx, layer, start, end)? {
            let (begins_before, ends_after) = (in_order(cx, layer.start, start)?, in_order(cx, end, layer.end)?);
            let (start, end) =
                (if begins_before { start } else { layer.start }, if ends_after { end } else { layer.end });
            layers.push(Layer { start, end, ..layer });
            is_hidden = begins_before && ends_after;
        }
    }
    if !is_hidden {
        layers.push(ground(cx, bank, start, end)?);
    }
    let back = cx.terms.neg(start);
    Ok(OpenData { layers: layers.into_iter().rev().map(|layer| layer.shifted(cx.terms, back)).collect(), length })
}
