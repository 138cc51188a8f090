//! Linear memory: one array of bytes, read and written at symbolic addresses as they are.

use super::floats;
use crate::instruction::{Access, MemoryOp, Trap};
use crate::machine::{Cell, Context, Fault, Wasm, operands, trap_if};
use crate::program::{Data, Program};
use everypath_exec::Stop;
use everypath_term::{Term, Terms, U256};

const MOST_PAGES: u64 = 1 << 16;
/// A read from so few addresses is a choice among them, and so does not meet the writes to all the others.
const MOST_CANDIDATES: u64 = 256;
/// The most bytes that one write turns into choices.
const MOST_CHOICES: u64 = 1024;
const MOST_BULK_ITEMS: u64 = 1 << 21;
pub const GROWTH_SUCCEEDS: &str = "a memory or table grows whenever its maximum allows";

/// Traps unless `start + length <= size`. All three have 32 bits or more, and nothing wraps.
pub fn require_within(cx: Context<'_, '_>, start: Term, length: Term, size: Term, trap: Trap) -> Result<(), Fault> {
    let [start, length, size] = [start, length, size].map(|term| cx.terms.resize(term, 64));
    let end = cx.terms.add(start, length);
    let is_beyond = cx.terms.ult(size, end);
    trap_if(cx, is_beyond, trap)
}

pub fn bulk_length(cx: Context<'_, '_>, length: Term) -> Result<u64, Stop> {
    match cx.concrete(length, "the length of a copy or fill")?.to() {
        length @ ..=MOST_BULK_ITEMS => Ok(length),
        _ => Err(Stop::gave_up(format!("more than {MOST_BULK_ITEMS} items are copied or filled at once"))),
    }
}

pub fn plus(terms: &mut Terms, address: Term, offset: u64) -> Term {
    terms.add(address, Term::small(32, offset))
}

/// Leaves out what changes nothing, which keeps the zeros of a module's data out of the array.
pub fn write_all(cx: Context<'_, '_>, cell: Cell, start: Term, values: impl IntoIterator<Item = Term>) {
    let mut array = cx.get(cell);
    for (offset, value) in values.into_iter().enumerate() {
        let address = plus(cx.terms, start, offset as u64);
        if !address.is_constant() || !value.is_constant() || cx.terms.select(array, address) != value {
            array = cx.terms.store(array, address, value);
        }
    }
    cx.set(cell, array);
}

pub fn read_all(terms: &mut Terms, array: Term, start: Term, length: u64) -> Vec<Term> {
    let read = |offset| {
        let address = plus(terms, start, offset);
        terms.select(array, address)
    };
    (0..length).map(read).collect()
}

/// Pushes the old size, or -1. Returns whether it grew.
pub fn grow(cx: Context<'_, '_>, size: Cell, by: Term, most: u64) -> Result<bool, Stop> {
    let old = cx.get(size);
    let room = cx.terms.sub(Term::small(32, most), old);
    let fits = cx.terms.ule(by, room);
    let grows = cx.decide(fits)?;
    if grows {
        cx.note(GROWTH_SUCCEEDS);
        let new = cx.terms.add(old, by);
        cx.set(size, new);
    }
    cx.push(if grows { old } else { Term::small(32, u32::MAX.into()) });
    Ok(grows)
}

fn require_in_segment(
    cx: Context<'_, '_>,
    (size, is_dropped): (u64, Cell),
    [start, length]: [Term; 2],
    trap: Trap,
) -> Result<(), Fault> {
    let is_dropped = cx.get(is_dropped);
    let size = cx.terms.ite(is_dropped, Term::zero(32), Term::small(32, size));
    require_within(cx, start, length, size, trap)
}

/// The items of a segment that `memory.init` or `table.init` asks for.
pub fn segment_part<'s, T>(
    cx: Context<'_, '_>,
    (segment, is_dropped): (&'s [T], Cell),
    [start, length]: [Term; 2],
    trap: Trap,
) -> Result<&'s [T], Fault> {
    require_in_segment(cx, (segment.len() as u64, is_dropped), [start, length], trap)?;
    let (length, start) = (bulk_length(cx, length)?, cx.concrete(start, "an offset into a segment")?.to::<usize>());
    // Out of range only on a path that no input takes.
    Ok(segment.get(start..start + length as usize).ok_or(trap)?)
}

pub fn require_in_memory(cx: Context<'_, '_>, memory: u32, start: Term, length: Term) -> Result<(), Fault> {
    let pages = cx.get(Cell::Pages(memory));
    let size = match cx.specialise(pages) {
        Some(pages) => Term::small(48, pages.to::<u64>() << 16),
        None => cx.terms.concat(&[pages, Term::zero(16)]),
    };
    require_within(cx, start, length, size, Trap::MemoryOutOfBounds)
}

fn address(cx: Context<'_, '_>, access: Access, base: Term) -> Result<Term, Fault> {
    // A summary is made for the pointers of its caller, where those are known.
    let base = cx.specialise(base).map_or(base, |base| Term::small(32, base.to()));
    require_in_memory(cx, access.memory, base, Term::small(64, u64::from(access.offset) + u64::from(access.bytes)))?;
    Ok(plus(cx.terms, base, access.offset.into()))
}

pub fn load(cx: Context<'_, '_>, access: Access, width: u16, is_signed: bool) -> Result<(), Fault> {
    let base = cx.pop();
    let (address, array) = (address(cx, access, base)?, cx.get(Cell::Memory(access.memory)));
    let read = |terms: &mut Terms, address: Term| {
        let mut bytes = read_all(terms, array, address, access.bytes.into());
        bytes.reverse();
        terms.concat(&bytes)
    };
    let value = match candidates(cx, address, array).split_last() {
        None => read(cx.terms, address),
        Some((&last, others)) => others.iter().rev().fold(read(cx.terms, last), |otherwise, &candidate| {
            let (is_here, value) = (cx.terms.eq(address, candidate), read(cx.terms, candidate));
            cx.terms.ite(is_here, value, otherwise)
        }),
    };
    let value = if is_signed { cx.terms.sign_extend(value, width) } else { cx.terms.resize(value, width) };
    cx.push(value);
    Ok(())
}

/// The values of a symbolic address, if they are few and the latest write was not to a symbolic one.
fn candidates(cx: Context<'_, '_>, address: Term, array: Term) -> Vec<Term> {
    let last_write = cx.terms.matching(array, everypath_term::Op::Store);
    if address.is_constant() || last_write.is_some_and(|[_, at, _]| !at.is_constant()) {
        return Vec::new();
    }
    let range = cx.range(address);
    let (low, high) = (range.low.to::<u64>(), range.high.to::<u64>());
    let stride = 1 << (range.always ^ range.maybe).trailing_zeros().min(32);
    if (high - low) / stride >= MOST_CANDIDATES {
        return Vec::new();
    }
    let first = low - low % stride + range.always.to::<u64>() % stride;
    let all = (first..=high).step_by(stride as usize).filter(|&value| range.contains(U256::from(value)));
    all.map(|value| Term::small(32, value)).collect()
}

pub fn store(wasm: &Wasm, cx: Context<'_, '_>, access: Access, is_float: bool) -> Result<(), Fault> {
    let [base, value] = operands(cx);
    let address = address(cx, access, base)?;
    let value = if is_float { floats::as_bits(wasm, cx, value) } else { value };
    let bytes: Vec<Term> = (0..access.bytes).map(|byte| cx.terms.extract(value, u16::from(byte) * 8, 8)).collect();
    write_among_candidates(cx, access.memory, address, &bytes);
    Ok(())
}

/// A write to one of a few addresses is a choice at each of them. Later reads of all other addresses then stay known.
fn write_among_candidates(cx: Context<'_, '_>, memory: u32, address: Term, bytes: &[Term]) {
    let (cell, length) = (Cell::Memory(memory), bytes.len() as u64);
    let array = cx.get(cell);
    let candidates = candidates(cx, address, array);
    if candidates.is_empty() || candidates.len() as u64 * length > MOST_CHOICES || cx.is_inducting() {
        return write_all(cx, cell, address, bytes.iter().copied());
    }
    for candidate in candidates {
        let (is_here, array) = (cx.terms.eq(address, candidate), cx.get(cell));
        let old = read_all(cx.terms, array, candidate, length);
        let chosen = Vec::from_iter(bytes.iter().zip(old).map(|(&new, old)| cx.terms.ite(is_here, new, old)));
        write_all(cx, cell, candidate, chosen);
    }
}

/// A copy or fill whose cost does not depend on its length, which may be symbolic.
fn copy_lazily(cx: Context<'_, '_>, memory: u32, op: MemoryOp, [to, from, length]: [Term; 3]) -> Result<(), Fault> {
    let array = cx.get(Cell::Memory(memory));
    let source = if matches!(op, MemoryOp::Copy) {
        require_in_memory(cx, memory, from, length)?;
        array
    } else {
        let byte = cx.terms.extract(from, 0, 8);
        cx.terms.filled(32, byte)
    };
    let array = cx.terms.copy(array, to, source, from, length);
    cx.set(Cell::Memory(memory), array);
    Ok(())
}

/// A copy or fill of a symbolic length that is known to be short.
fn copy_by_choices(cx: Context<'_, '_>, memory: u32, op: MemoryOp, [to, from, length]: [Term; 3]) -> Result<(), Fault> {
    let (array, most) = (cx.get(Cell::Memory(memory)), cx.range(length).high.to::<u64>());
    let new = if matches!(op, MemoryOp::Copy) {
        require_in_memory(cx, memory, from, length)?;
        read_all(cx.terms, array, from, most)
    } else {
        vec![cx.terms.extract(from, 0, 8); most as usize]
    };
    let choices = (0..).zip(new).zip(read_all(cx.terms, array, to, most)).map(|((offset, new), old)| {
        let is_within = cx.terms.ult(Term::small(32, offset), length);
        cx.terms.ite(is_within, new, old)
    });
    let bytes = Vec::from_iter(choices);
    write_all(cx, Cell::Memory(memory), to, bytes);
    Ok(())
}

fn initialise(
    program: &Program,
    cx: Context<'_, '_>,
    memory: u32,
    segment: u32,
    [to, from, length]: [Term; 3],
) -> Result<(), Fault> {
    let (cell, is_dropped, beyond) = (Cell::Memory(memory), Cell::DataIsDropped(segment), Trap::MemoryOutOfBounds);
    match program.data[segment as usize] {
        Data::Bytes(ref bytes) => {
            let bytes = segment_part(cx, (bytes, is_dropped), [from, length], beyond)?;
            write_all(cx, cell, to, bytes.iter().map(|&byte| Term::small(8, byte.into())));
        }
        Data::Image(image, size) => {
            require_in_segment(cx, (size, is_dropped), [from, length], beyond)?;
            let (array, image) = (cx.get(cell), cx.terms.image(image));
            let array = cx.terms.copy(array, to, image, from, length);
            cx.set(cell, array);
        }
    }
    Ok(())
}

pub fn run(program: &Program, cx: Context<'_, '_>, memory: u32, op: MemoryOp) -> Result<(), Fault> {
    match op {
        MemoryOp::Size => {
            let pages = cx.get(Cell::Pages(memory));
            cx.push(pages);
        }
        MemoryOp::Grow => {
            let by = cx.pop();
            grow(cx, Cell::Pages(memory), by, program.memories[memory as usize].maximum.unwrap_or(MOST_PAGES))?;
        }
        MemoryOp::Fill | MemoryOp::Copy | MemoryOp::Init(_) => {
            let [to, from, length] = operands(cx);
            require_in_memory(cx, memory, to, length)?;
            let is_short = cx.specialise(length).is_some_and(|length| length <= U256::from(MOST_CANDIDATES));
            if !is_short && !matches!(op, MemoryOp::Init(_)) {
                let is_placed = to.is_constant() && (from.is_constant() || matches!(op, MemoryOp::Fill));
                let is_bounded =
                    is_placed && cx.range(length).high <= U256::from(MOST_CANDIDATES) && !cx.is_inducting();
                return if is_bounded { copy_by_choices } else { copy_lazily }(cx, memory, op, [to, from, length]);
            }
            let bytes = match op {
                MemoryOp::Init(segment) => return initialise(program, cx, memory, segment, [to, from, length]),
                MemoryOp::Copy => {
                    require_in_memory(cx, memory, from, length)?;
                    let (length, array) = (bulk_length(cx, length)?, cx.get(Cell::Memory(memory)));
                    read_all(cx.terms, array, from, length)
                }
                _ => vec![cx.terms.extract(from, 0, 8); bulk_length(cx, length)? as usize],
            };
            write_among_candidates(cx, memory, to, &bytes);
        }
    }
    Ok(())
}
