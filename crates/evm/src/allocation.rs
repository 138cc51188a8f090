//! Loops that allocate memory, as each one does that calls a contract. An iteration of their induction starts with any
//! bytes past the free memory pointer of the loop's entry, and with that pointer anywhere among them.

use crate::frame::{CONTEXT, FREE_MEMORY_POINTER, MEMORY};
use crate::layers::{self, FAR, Layer};
use crate::{Cx, Evm, Host, Slot, ZERO, word};
use everypath_exec::{Frame, Place, Stop};
use everypath_term::{Op, Sort, Term, Terms};
use std::collections::BTreeMap;

pub(crate) const GROWTH_BITS: u16 = 42;
const MOST_GROWTH_AT_ONCE: usize = 1 << 44;
/// How far the pointer may lie past the memory that is written. Only that costs gas.
const MOST_UNUSED: usize = 1 << 36;
pub(crate) const FORGOTTEN_END: usize = 4 * FAR;
pub(crate) const MEMORY_FITS: &str =
    "a loop allocates less than 2^42 bytes of memory, which no block has the gas to exceed";

pub(crate) fn shows_allocation<H: Host>(place: Place<Evm<H>>) -> bool {
    let Place::Local { bank, index } = place else { return false };
    [(MEMORY, FREE_MEMORY_POINTER), (CONTEXT, Slot::MemoryLayers as usize)].contains(&(bank, index))
}

pub(crate) fn forget<H: Host>(cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let (start, growth) = (cx.local(MEMORY, FREE_MEMORY_POINTER), cx.unknown(Sort::Bits(GROWTH_BITS))?);
    let is_near = cx.terms.ult(start, word(FAR));
    if !cx.decide(is_near)? {
        return Err(Stop::gave_up("a loop allocates, but not from Solidity's free memory pointer"));
    }
    let growth = cx.terms.resize(growth, 256);
    let (pointer, source) = (cx.terms.add(start, growth), cx.unknown(Sort::Array { index: 256, value: 256 })?);
    cx.set_local(MEMORY, FREE_MEMORY_POINTER, pointer);
    // Its words are then aligned with what is allocated next, and none begins before the source does.
    let origin = cx.terms.sub(pointer, word(1 << GROWTH_BITS));
    layers::push(cx, MEMORY, Layer { start, end: word(FORGOTTEN_END), origin, source })
}

/// Takes off the layers of memory that `entry` did not have, and returns them.
pub(crate) fn later_layers<H: Host>(entry: &Frame, cx: &mut Cx<'_, H>) -> Result<Vec<Layer>, Stop> {
    let kept = entry.written(CONTEXT, Slot::MemoryLayers as usize).unwrap_or(ZERO);
    let kept = cx.concrete(kept, "the size of some data")?.to();
    layers::truncate(cx, MEMORY, kept)
}

pub(crate) fn release<H: Host>(entry: &Frame, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let later = later_layers(entry, cx)?;
    let (Layer { start, origin, .. }, pointer) = (later[0], cx.local(MEMORY, FREE_MEMORY_POINTER));
    let before = cx.terms.add(origin, word(1 << GROWTH_BITS));
    let gain = cx.terms.sub(pointer, before);
    let mut is_covered = cx.terms.ult(gain, word(MOST_GROWTH_AT_ONCE));
    for layer in &later[1..] {
        let is_past = cx.terms.ule(start, layer.start);
        is_covered = cx.terms.and(is_covered, is_past);
    }
    if !cx.decide(is_covered)? {
        return Err(Stop::gave_up("a loop writes memory at a symbolic offset, and not to an item of an array"));
    }
    let growth = cx.terms.sub(pointer, start);
    let fits = cx.terms.ult(growth, word(1 << GROWTH_BITS));
    let mut paid = Vec::from_iter(later[1..].iter().map(|layer| pays_for(cx, layer, pointer)));
    paid.push(is_overwritten_near(cx.terms, &later[0], pointer));
    paid.push(cx.terms.is_zero(gain));
    let is_paid = cx.terms.any(paid);
    if !cx.decide(is_paid)? {
        return Err(Stop::gave_up("a loop moves the free memory pointer past the memory that it uses"));
    }
    cx.set_local(MEMORY, FREE_MEMORY_POINTER, start);
    cx.assume_and_note(fits, MEMORY_FITS)
}

/// Whether `layer` has cost the gas for memory almost up to `pointer`.
fn pays_for<H: Host>(cx: &mut Cx<'_, H>, layer: &Layer, pointer: Term) -> Term {
    // An inner loop has paid for as much as it has allocated.
    let (is_forgotten, allocated) =
        (cx.terms.eq(layer.end, word(FORGOTTEN_END)), cx.terms.add(layer.origin, word(1 << GROWTH_BITS)));
    let end = cx.terms.ite(is_forgotten, allocated, layer.end);
    let reach = cx.terms.add(end, word(MOST_UNUSED));
    let (is_written, is_near) = (cx.terms.ult(layer.start, end), cx.terms.ult(pointer, reach));
    cx.terms.and(is_written, is_near)
}

/// Whether a word was written into the forgotten `layer`, not far below `pointer`.
fn is_overwritten_near(terms: &mut Terms, layer: &Layer, pointer: Term) -> Term {
    let mut answers = BTreeMap::new();
    for node in terms.below(&[layer.source], |_, term| term.is_array()) {
        let of = |source: Term| answers.get(&source).copied().unwrap_or(Term::FALSE);
        let answer = match (terms.op(node), terms.args(node)) {
            (Some(Op::Ite), &[condition, a, b]) => terms.ite(condition, of(a), of(b)),
            (Some(Op::Store), &[before, item, _]) => {
                let offset = terms.mul(item, word(32));
                let reach = terms.total(256, &[layer.origin, offset, word(MOST_UNUSED)]);
                let is_near = terms.ult(pointer, reach);
                terms.or(is_near, of(before))
            }
            _ => continue,
        };
        answers.insert(node, answer);
    }
    answers.get(&layer.source).copied().unwrap_or(Term::FALSE)
}
