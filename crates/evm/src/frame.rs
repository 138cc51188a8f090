//! The locals of a frame: its context, and its byte strings as banks of aligned words.

use crate::data::{splice, straddle};
use crate::gas::meter;
use crate::layers::{self, FAR, Layer, is_wide};
use crate::machine::Trap;
use crate::{Code, Cx, Data, Fault, Host, USUAL_GAS_LIMIT, ZERO, address_of, word};
use alloy_primitives::Address;
use everypath_exec::Stop;
use everypath_term::{Op, Term, U256};

pub(crate) const MEMORY: usize = 0;
pub(crate) const CALLDATA: usize = 1;
pub(crate) const RETURNDATA: usize = 2;
pub(crate) const CONTEXT: usize = 3;
pub(crate) const HOLES: usize = 4;
pub(crate) const LAYERS: usize = 5;
/// Names the layers of code that has any.
pub(crate) const CODE: usize = HOLES;

/// The word of memory where Solidity keeps it.
pub(crate) const FREE_MEMORY_POINTER: usize = 2;
/// Calldata starts this far into its bank, so that each argument after the selector is one word.
pub(crate) const CALLDATA_SHIFT: usize = 28;

/// No block has the gas for this much memory.
const UNPAYABLE_BYTES: usize = 1 << 32;
/// Memory past this costs more than `USUAL_GAS_LIMIT`.
const PAYABLE_BYTES: usize = 23_726_592;
const MOST_BYTES: usize = 1 << 24;
/// From here on, it pays to see whether there is gas for memory before filling it.
pub(crate) const COSTLY_BYTES: usize = 1 << 14;

/// The words of the context.
#[derive(Clone, Copy)]
pub enum Slot {
    Address,
    Caller,
    Value,
    /// What the frame takes from its caller as it opens.
    Transfer,
    IsStatic,
    IsCreation,
    /// Zero for the host's own messages.
    Depth,
    CalldataSize,
    /// The key of the account at `Address`.
    Account,
    /// How many layers lie on calldata, and on memory.
    CalldataLayers,
    MemoryLayers,
    ReturndataSize,
    MemorySize,
    /// Of the message under way: the account that it runs in, and how it was sent.
    Callee,
    Route,
    /// What `Cell::DirectWrites` was when it left.
    DirectWrites,
    /// One more than the name of the array that holds the return data, if its length is symbolic.
    OpenReturndata,
    /// How many layers make up the return data, and the code. With any, these have a symbolic size.
    ReturndataLayers,
    CodeLayers,
    CodeSize,
    /// The rest are used only while gas is counted. See `gas::meter`.
    GasGiven,
    GasLimit,
    GasUsed,
    /// One if this frame, or one around it, was given less than it could have been.
    IsCapped,
    /// What the caller had spent when it came to its call.
    SpentByCaller,
    GasAtStart,
    RefundAtStart,
    SpentBeforeCall,
    /// The value of `Cell::Pauses` if gas is paused, and what was left when the pause began.
    Pause,
    GasAtPause,
    /// The value of `Cell::Inspection`.
    Inspection,
    /// While a message runs as a transaction of its own: the sender's epoch, and the gas that it allowed.
    OuterEpoch,
    InnerAllowance,
}

#[inline]
pub fn context<H: Host>(cx: &mut Cx<'_, H>, slot: Slot) -> Term {
    cx.local(CONTEXT, slot as usize)
}

pub fn set_context<H: Host>(cx: &mut Cx<'_, H>, slot: Slot, value: Term) {
    cx.set_local(CONTEXT, slot as usize, value);
}

/// A word of the context that is never symbolic for long.
#[inline]
pub(crate) fn context_number<H: Host>(cx: &mut Cx<'_, H>, slot: Slot) -> Result<usize, Stop> {
    let value = context(cx, slot);
    Ok(cx.concrete(value, "the size of some data")?.saturating_to())
}

/// The key of the account that the frame runs in.
pub(crate) fn own_account<H: Host>(cx: &mut Cx<'_, H>) -> Result<Address, Stop> {
    let key = context(cx, Slot::Account);
    cx.concrete(key, "an address").map(address_of)
}

/// Like `decide`, but a summary is made only for the answer that its caller gives.
pub(crate) fn settle<H: Host>(cx: &mut Cx<'_, H>, condition: Term) -> Result<bool, Stop> {
    match cx.specialise(condition) {
        Some(value) => Ok(!value.is_zero()),
        None => cx.decide(condition),
    }
}

/// The value of `term`, or `limit` if it is at least that.
#[inline]
pub(crate) fn at_most<H: Host>(
    cx: &mut Cx<'_, H>,
    term: Term,
    limit: usize,
    what: &'static str,
) -> Result<usize, Stop> {
    if let Some(value) = term.as_small() {
        return Ok(limit.min(value as usize));
    }
    let value = match cx.specialise(term) {
        Some(value) => value,
        None => {
            let is_below = cx.terms.ult(term, word(limit));
            if cx.decide(is_below)? { cx.concrete(term, what)? } else { U256::MAX }
        }
    };
    Ok(limit.min(value.saturating_to()))
}

/// Whether `term` is wide and yet within reach of the gas. A wide term that is not has the value `FAR` for all purposes.
pub(crate) fn is_open<H: Host>(cx: &mut Cx<'_, H>, term: Term) -> Result<bool, Stop> {
    if term.is_constant() || !is_wide(cx, term)? {
        return Ok(false);
    }
    let is_near = cx.terms.ult(term, word(FAR));
    Ok(cx.decide(is_near)? && is_wide(cx, term)?)
}

/// Pays for memory of any length, and returns where it starts.
pub(crate) fn reach<H: Host>(cx: &mut Cx<'_, H>, code: &Code, offset: Term, length: Term) -> Result<Term, Trap> {
    let start = match is_open(cx, offset)? {
        true => offset,
        false => match at_most(cx, offset, UNPAYABLE_BYTES, "an offset in memory")? {
            UNPAYABLE_BYTES => return Err(Fault::OutOfGas.into()),
            start => word(start),
        },
    };
    if !(start.is_constant() && length.is_constant()) {
        require_payable(cx, start, length)?;
    }
    grow(cx, code, start, length);
    Ok(start)
}

fn require_payable<H: Host>(cx: &mut Cx<'_, H>, start: Term, length: Term) -> Result<(), Trap> {
    let end = cx.terms.add(start, length);
    let is_unpayable = cx.terms.ult(word(PAYABLE_BYTES), end);
    if is_unpayable == Term::FALSE || cx.is_inducting() || !H::enforces_memory_limit(cx)? || !cx.decide(is_unpayable)? {
        return Ok(());
    }
    cx.refuse_in_summary()?;
    cx.require_metering()?;
    let given = context(cx, Slot::GasGiven);
    match cx.range(given).high <= U256::from(USUAL_GAS_LIMIT) {
        true => Err(Fault::OutOfGas.into()),
        false => Err(too_much_memory()),
    }
}

pub(crate) fn require_within_returndata<H: Host>(cx: &mut Cx<'_, H>, start: Term, length: Term) -> Result<(), Trap> {
    let size = context(cx, Slot::ReturndataSize);
    let rest = cx.terms.sub(size, start);
    let is_past = [cx.terms.ult(size, start), cx.terms.ult(rest, length)];
    let is_past = cx.terms.any(is_past);
    if cx.decide(is_past)? { Err(Fault::PastReturnData.into()) } else { Ok(()) }
}

fn too_much_memory() -> Trap {
    Stop::gave_up("a frame uses more than 16 MB of memory").into()
}

#[inline]
fn grow<H: Host>(cx: &mut Cx<'_, H>, code: &Code, start: Term, length: Term) {
    if !code.reads_memory_size && !cx.is_metered() {
        return;
    }
    let size = context(cx, Slot::MemorySize);
    if let (Some(start), Some(length), Some(size)) = (start.as_small(), length.as_small(), size.as_small()) {
        if start + length > size {
            set_context(cx, Slot::MemorySize, word((start + length).next_multiple_of(32) as usize));
        }
    } else {
        let (end, whole_words) = (cx.terms.add(start, length), cx.terms.complement(word(31)));
        let end = cx.terms.add(end, word(31));
        let end = cx.terms.binary(Op::And, end, whole_words);
        let grows = cx.terms.ult(size, end);
        let size = cx.terms.ite(grows, end, size);
        set_context(cx, Slot::MemorySize, size);
    }
}

/// A part of memory that the frame may use.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: Term,
    pub length: usize,
}

impl Span {
    #[inline]
    pub fn new<H: Host>(cx: &mut Cx<'_, H>, code: &Code, offset: Term, length: Term) -> Result<Span, Trap> {
        let length = at_most(cx, length, UNPAYABLE_BYTES, "a length in memory")?;
        if length == 0 {
            return Ok(Span { start: ZERO, length });
        }
        let start = reach(cx, code, offset, word(length))?;
        match start.as_small().unwrap_or(0) as usize + length {
            UNPAYABLE_BYTES.. => Err(Fault::OutOfGas.into()),
            end if end > MOST_BYTES => {
                cx.require_metering()?;
                meter::check(cx)?;
                Err(too_much_memory())
            }
            end if end > COSTLY_BYTES && cx.is_metered() => meter::glance(cx).map(|()| Span { start, length }),
            _ => Ok(Span { start, length }),
        }
    }

    /// The offset, if it is concrete and no layer lies anywhere on memory.
    #[inline]
    pub fn plain<H: Host>(self, cx: &mut Cx<'_, H>) -> Result<Option<usize>, Stop> {
        let is_bare = layers::count(cx, MEMORY)? == 0;
        Ok(self.start.as_small().filter(|_| is_bare).map(|offset| offset as usize))
    }

    pub fn read<H: Host>(self, cx: &mut Cx<'_, H>) -> Result<Data, Stop> {
        read(cx, MEMORY, self.start, self.length)
    }

    /// With a constant for each word that has one value on this path, as one from a merged path may.
    pub fn read_settled<H: Host>(self, cx: &mut Cx<'_, H>) -> Result<Data, Stop> {
        let mut data = self.read(cx)?;
        for word in data.words.iter_mut().filter(|word| !word.is_constant()) {
            *word = cx.range(*word).single().map_or(*word, |value| cx.terms.constant(256, value));
        }
        Ok(data)
    }

    /// Writes as much of `data` as fits.
    pub fn write<H: Host>(self, cx: &mut Cx<'_, H>, data: &Data) -> Result<(), Stop> {
        let length = self.length.min(data.length);
        let end = cx.terms.add(self.start, word(length));
        if length == 0 {
            return Ok(());
        } else if self.plain(cx)?.is_none()
            && (!self.start.is_constant() || layers::is_covered(cx, MEMORY, self.start, end)?)
        {
            if cx.is_inducting() && length == 32 && layers::overwrite(cx, self.start, data.words[0])? {
                return Ok(());
            }
            let layer = Layer { end, ..Layer::of(cx.terms, self.start, data) };
            return layers::push(cx, MEMORY, layer);
        }
        let start = self.start.as_small().unwrap_or_default() as usize;
        let end = start + length;
        for index in start / 32..end.div_ceil(32) {
            let (from, to) = (start.saturating_sub(32 * index), (end - 32 * index).min(32));
            let mut new = data.word_at(cx.terms, (32 * index) as isize - start as isize);
            if (from, to) != (0, 32) {
                let old = cx.local(MEMORY, index);
                new = splice(cx.terms, old, new, from, to);
            }
            cx.set_local(MEMORY, index, new);
        }
        Ok(())
    }
}

/// From the aligned words alone.
#[inline]
pub(crate) fn read_aligned<H: Host>(cx: &mut Cx<'_, H>, bank: usize, offset: usize) -> Term {
    let high = cx.local(bank, offset / 32);
    if offset.is_multiple_of(32) {
        return high;
    }
    let low = cx.local(bank, offset / 32 + 1);
    straddle(cx.terms, high, low, offset % 32)
}

pub(crate) fn read<H: Host>(cx: &mut Cx<'_, H>, bank: usize, start: Term, length: usize) -> Result<Data, Stop> {
    let is_bare = length == 0 || bank == RETURNDATA || layers::count(cx, bank)? == 0;
    let Some(offset) = start.as_small().filter(|_| is_bare) else { return layers::read(cx, bank, start, length) };
    let words = (0..length.div_ceil(32)).map(|index| read_aligned(cx, bank, offset as usize + 32 * index)).collect();
    Ok(Data::truncated(cx.terms, words, length))
}

/// The frame's input, from `offset` on.
pub fn calldata<H: Host>(cx: &mut Cx<'_, H>, offset: usize) -> Result<Data, Stop> {
    let length = context_number(cx, Slot::CalldataSize)?.saturating_sub(offset);
    if length > MOST_BYTES {
        return Err(Stop::gave_up("a call has more than 16 MB of input"));
    }
    read(cx, CALLDATA, word(CALLDATA_SHIFT + offset), length)
}

/// The first four bytes of the frame's input.
pub fn selector<H: Host>(cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
    let first = read(cx, CALLDATA, word(CALLDATA_SHIFT), 4)?.word_at(cx.terms, 0);
    Ok(cx.terms.extract(first, 224, 32))
}

pub(crate) fn holes<H: Host>(cx: &mut Cx<'_, H>, code: &Code) -> Vec<Term> {
    (0..code.holes.len()).map(|index| cx.local(HOLES, index)).collect()
}
