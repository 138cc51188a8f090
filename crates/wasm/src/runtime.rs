//! Stands in for the parts of Rust's runtime that are hopeless as code: panics, the allocator and wide arithmetic.

use crate::instruction::{Model, Variation};
use crate::instructions::memory::{read_all, require_in_memory, write_all};
use crate::machine::{Cell, Context, Event, Fault, expects_panic, operands};
use crate::program::Program;
use everypath_exec::Stop;
use everypath_term::{Op, Term, U256};

const MEMORY: Cell = Cell::Memory(0);
const GRAIN: u64 = 16;
/// A block of a symbolic size gets this much room, so that every address stays known.
const ROOM: u64 = 1 << 20;
/// Up to so many bytes are copied or compared one by one.
const FEW_BYTES: u64 = 256;
const LONGEST_MESSAGE: u64 = 2000;
const ALLOCATION: &str = "allocation succeeds";
const PRINTING: &str = "what is printed can be formatted without a panic or an effect";

fn address(number: u64) -> Term {
    Term::small(32, number)
}

fn heap_top(cx: Context<'_, '_>) -> Result<u64, Stop> {
    let top = cx.get(Cell::HeapTop);
    Ok(cx.concrete(top, "the top of the heap")?.to())
}

/// Returns the block's address and its room.
fn allocate(program: &Program, cx: Context<'_, '_>, size: Term, align: Term) -> Result<(Term, u64), Stop> {
    let room = match cx.specialise(size) {
        Some(size) => size.to::<u64>().next_multiple_of(GRAIN),
        None => {
            cx.refuse_in_summary()?;
            let fits = cx.terms.ule(size, address(ROOM));
            if !cx.decide(fits)? {
                return Err(Stop::Cut("at most 1 MiB in an allocation whose size is an input".into()));
            }
            ROOM
        }
    };
    let start = heap_top(cx)?.next_multiple_of(cx.concrete(align, "an alignment")?.to::<u64>().max(1));
    if start + room > program.heap.end {
        return Err(Stop::gave_up("the heap is full"));
    }
    cx.note(ALLOCATION);
    cx.set(Cell::HeapTop, address(start + room));
    Ok((address(start), room))
}

/// Only the latest block is used again. That lets paths merge after one has made a temporary.
fn free(cx: Context<'_, '_>, block: Term, size: Term) -> Result<(), Stop> {
    if let Some((block, size)) = cx.specialise(block).zip(cx.specialise(size))
        && block.to::<u64>() + size.to::<u64>().next_multiple_of(GRAIN) == heap_top(cx)?
    {
        cx.set(Cell::HeapTop, address(block.to()));
    }
    Ok(())
}

fn copy(cx: Context<'_, '_>, to: Term, (source, from): (Term, Term), length: u64) {
    if length <= FEW_BYTES {
        let bytes = read_all(cx.terms, source, from, length);
        return write_all(cx, MEMORY, to, bytes);
    }
    let memory = cx.get(MEMORY);
    let memory = cx.terms.copy(memory, to, source, from, address(length));
    cx.set(MEMORY, memory);
}

fn reallocate(program: &Program, cx: Context<'_, '_>) -> Result<Term, Stop> {
    let [block, old, align, new] = operands(cx).map(|it| cx.specialise(it).map_or(it, |known| address(known.to())));
    if cx.range(new).high <= cx.range(old).low {
        return Ok(block);
    }
    free(cx, block, old)?;
    let (moved, room) = allocate(program, cx, new, align)?;
    if moved != block {
        // What follows the old block may be copied too, since the rest of the new one has no value yet.
        let (memory, length) = (cx.get(MEMORY), cx.range(old).high.to::<u64>().min(room));
        copy(cx, moved, (memory, block), length);
    }
    Ok(moved)
}

/// The difference of the first bytes that differ, unless there may be too many.
fn compare_bytes(cx: Context<'_, '_>) -> Result<bool, Fault> {
    let length = cx.peek(0);
    let most = cx.specialise(length).unwrap_or_else(|| cx.range(length).high);
    if most > U256::from(FEW_BYTES) {
        return Ok(false);
    }
    let (memory, mut difference) = (cx.get(MEMORY), Term::zero(32));
    let [a, b, _] = operands(cx).map(|it| cx.specialise(it).map_or(it, |known| address(known.to())));
    [a, b].into_iter().try_for_each(|start| require_in_memory(cx, 0, start, length))?;
    let [a, b] = [a, b].map(|start| read_all(cx.terms, memory, start, most.to()));
    let terms = &mut *cx.terms;
    for (offset, (a, b)) in a.into_iter().zip(b).enumerate().rev() {
        let conditions = [terms.ult(address(offset as u64), length), terms.ne(a, b)];
        let (differs, [a, b]) = (terms.all(conditions), [a, b].map(|byte| terms.resize(byte, 32)));
        let here = terms.sub(a, b);
        difference = terms.ite(differs, here, difference);
    }
    cx.push(difference);
    Ok(true)
}

fn write(cx: Context<'_, '_>, to: Term, value: Term) -> Result<(), Fault> {
    let (to, length) = (cx.specialise(to).map_or(to, |known| address(known.to())), value.width() / 8);
    require_in_memory(cx, 0, to, address(length.into()))?;
    let bytes = Vec::from_iter((0..length).map(|byte| cx.terms.extract(value, byte * 8, 8)));
    write_all(cx, MEMORY, to, bytes);
    Ok(())
}

/// Where the result goes, and the two numbers.
fn wide_operands(cx: Context<'_, '_>) -> [Term; 3] {
    let [result, a_low, a_high, b_low, b_high] = operands(cx);
    [result, cx.terms.concat(&[a_high, a_low]), cx.terms.concat(&[b_high, b_low])]
}

impl Variation {
    pub const ALL: [Variation; 2] = [Variation::HashKeys, Variation::Precision];

    pub fn assumption(self) -> &'static str {
        match self {
            Variation::HashKeys => "nothing depends on the random keys of a HashMap, such as on its order",
            Variation::Precision => "nothing depends on how sin, powf and their kin round, which varies by platform",
        }
    }
}

impl Model {
    pub fn may_run_original(self) -> bool {
        matches!(self, Model::Panic(_) | Model::Varying(_) | Model::CompareBytes)
    }

    /// Returns false, with the operands as they were, if the function's own code is to run.
    pub(crate) fn run(self, program: &Program, cx: Context<'_, '_>) -> Result<bool, Fault> {
        match self {
            // Only a replay goes on, to format the message.
            Model::Panic(_) if cx.is_tracing() && !expects_panic(cx)? => {
                cx.observe(|_| Event::Panicking);
                return Ok(false);
            }
            Model::Panic(trap) => return Err(trap.into()),
            Model::Allocate | Model::AllocateZeroed => {
                let [size, align] = operands(cx);
                let (block, room) = allocate(program, cx, size, align)?;
                if self == Model::AllocateZeroed {
                    let (zeros, length) = (cx.terms.filled(32, Term::zero(8)), cx.range(size).high.to::<u64>());
                    copy(cx, block, (zeros, address(0)), length.min(room));
                }
                cx.push(block);
            }
            Model::Reallocate => {
                let block = reallocate(program, cx)?;
                cx.push(block);
            }
            Model::Free => {
                let [block, size, _align] = operands(cx);
                free(cx, block, size)?;
            }
            Model::Print => cx.note(PRINTING),
            Model::Varying(variation) => {
                cx.note(variation.assumption());
                cx.observe(|_| Event::Varied(variation));
                return Ok(false);
            }
            Model::CompareBytes => return compare_bytes(cx),
            Model::Wide(op) => {
                let [result, a, b] = wide_operands(cx);
                let value = if op == Op::Mul { cx.terms.mul(a, b) } else { cx.terms.binary(op, a, b) };
                write(cx, result, value)?;
            }
            Model::WideCheckedMul => {
                let (flag, [result, a, b]) = (cx.pop(), wide_operands(cx));
                let [wide_a, wide_b] = [a, b].map(|factor| cx.terms.sign_extend(factor, 256));
                let (exact, product) = (cx.terms.mul(wide_a, wide_b), cx.terms.mul(a, b));
                let kept = cx.terms.sign_extend(product, 256);
                let overflows = cx.terms.ne(exact, kept);
                let overflows = cx.terms.bit(overflows, 32);
                write(cx, flag, overflows)?;
                write(cx, result, product)?;
            }
        }
        Ok(true)
    }
}

/// The operands point to a `&dyn Any` and to a `Location`. Their layouts are the library's own, so nothing but the
/// wording of a report rests on them.
pub(crate) fn read_panic(cx: Context<'_, '_>) {
    let ([payload, location], memory) = (operands(cx).map(Term::as_small), cx.get(MEMORY));
    let mut bytes = |start: u64, length: u64| -> Option<Vec<u8>> {
        let read = read_all(cx.terms, memory, address(start & u64::from(u32::MAX)), length.min(LONGEST_MESSAGE));
        read.into_iter().map(|byte| Some(byte.as_small()? as u8)).collect()
    };
    let mut words = |start: u64| -> Option<[u64; 3]> {
        let bytes = bytes(start, 12)?;
        Some([0, 1, 2].map(|word| u32::from_le_bytes(bytes.as_chunks().0[word]).into()))
    };
    let message =
        payload.and_then(&mut words).and_then(|[value, vtable, _]| match (words(vtable)?[1], words(value)?) {
            (8, [start, length, _]) | (12, [_, start, length]) => Some((start, length)),
            _ => None,
        });
    let location = location.and_then(&mut words);
    let mut text = |(start, length)| String::from_utf8(bytes(start, length)?).ok();
    let message = message.and_then(&mut text);
    let location = location.and_then(|[start, length, line]| Some((text((start, length))?, line as u32)));
    cx.observe(|_| Event::Panic { message, location });
}
