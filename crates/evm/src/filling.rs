//! Loops that fill a buffer piece by piece, as the one does that encodes a `bytes[]`. An iteration of their induction
//! starts with any bytes from where the first one began to write. What lies before is kept, such as a call's selector.

use crate::allocation::{FORGOTTEN_END, GROWTH_BITS, MEMORY_FITS, later_layers};
use crate::frame::{FREE_MEMORY_POINTER, MEMORY};
use crate::layers::{self, FAR, Layer};
use crate::{Cx, Host, ZERO, word};
use everypath_exec::{Frame, Stop};
use everypath_term::{Sort, Term};

/// Where the first write to the aligned words has begun. It may have left some bytes as they were.
fn first_change<H: Host>(entry: &Frame, cx: &mut Cx<'_, H>) -> Option<usize> {
    let mut words = (FREE_MEMORY_POINTER + 1..cx.bank_length(MEMORY))
        .map(|at| (at, [entry.written(MEMORY, at).unwrap_or(ZERO), cx.local(MEMORY, at)]));
    let (at, both) = words.find(|(_, [old, new])| old != new)?;
    let is_same = |&byte: &u16| {
        let [old, new] = both.map(|value| cx.terms.extract(value, 248 - 8 * byte, 8));
        old == new
    };
    let changed = 32 * at + (0..31).take_while(is_same).count();
    let pointers = entry.stack.iter().filter_map(|item| usize::try_from(item.as_small()?).ok());
    Some(pointers.filter(|&it| it <= changed && changed < it + 32).max().unwrap_or(32 * at))
}

/// `None` for a loop that allocates, or that writes at the free memory pointer as a call does.
pub(crate) fn start<H: Host>(entry: &Frame, cx: &mut Cx<'_, H>) -> Option<Term> {
    let pointer = cx.local(MEMORY, FREE_MEMORY_POINTER);
    (entry.written(MEMORY, FREE_MEMORY_POINTER) == Some(pointer)).then_some(())?;
    let mut starts = Vec::from_iter(later_layers(entry, cx).ok()?.into_iter().map(|layer| layer.start));
    starts.extend(first_change(entry, cx).map(word));
    let least = starts.into_iter().reduce(|least, next| {
        let gap = cx.terms.sub(next, least);
        if cx.range(gap).low.bit(255) { next } else { least }
    });
    least.filter(|&least| least != pointer)
}

pub(crate) fn forget<H: Host>(start: Term, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let is_near = cx.terms.ult(start, word(FAR));
    if !cx.decide(is_near)? {
        return Err(Stop::gave_up("a loop writes memory that no gas pays for"));
    }
    let source = cx.unknown(Sort::Array { index: 256, value: 256 })?;
    layers::push(cx, MEMORY, Layer { start, end: word(FORGOTTEN_END), origin: start, source })
}

pub(crate) fn release<H: Host>(entry: &Frame, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let later = later_layers(entry, cx)?;
    let (start, mut is_covered, mut fits) = (later[0].start, Vec::new(), Vec::new());
    // A layer that an inner loop has forgotten was not written to its end, and an empty one costs no gas.
    for layer in &later[1..] {
        let extent = cx.terms.sub(layer.end, start);
        is_covered.push(cx.terms.ule(start, layer.start));
        let (is_forgotten, is_small) =
            (cx.terms.eq(layer.end, word(FORGOTTEN_END)), cx.terms.ult(extent, word(1 << GROWTH_BITS)));
        let is_empty = cx.terms.ule(layer.end, layer.start);
        fits.push(cx.terms.any([is_forgotten, is_empty, is_small]));
    }
    let [is_covered, fits] = [is_covered, fits].map(|all| cx.terms.all(all));
    if !cx.decide(is_covered)? {
        return Err(Stop::gave_up("a loop writes memory before where its first iteration did"));
    }
    cx.assume_resource(fits, Some(MEMORY_FITS))
}
