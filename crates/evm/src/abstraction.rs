//! What only an induction over calls does: outputs of any length, and contracts that stand for many.

use crate::frame::{self, context_number};
use crate::gas::meter;
use crate::layers::{self, Layer};
use crate::machine::Trap;
use crate::{
    Cell, Code, Cx, Data, Evm, Exit, Fault, Host, ONE, Outcome, Slot, ZERO, address_word, context, set_context, word,
};
use alloy_primitives::Address;
use everypath_exec::{Abstraction, Flow, Stop};
use everypath_term::{HASH_MARGIN_BITS, Op, Role, Sort, Term, U256, Var};

/// In an `Exit`, of an output whose one result is its length, and whose bytes may be any.
pub(crate) const OPEN_LENGTH: usize = usize::MAX;
const BYTES: Sort = Sort::Array { index: 256, value: 256 };
/// A slot that lies less than two to this power past a hash is told apart from others as it is built.
const OFFSET_BITS: u16 = 64;

/// Ends the current frame with any `length` bytes.
pub fn exit_with_any<H: Host>(cx: &mut Cx<'_, H>, outcome: Outcome, length: Term) -> Flow<Evm<H>> {
    if cx.is_metered() {
        meter::close(cx, outcome);
    }
    Flow::Exit(Exit { outcome, length: OPEN_LENGTH, rolls_back: outcome != Outcome::Return }, [length].into())
}

/// Leaves the current frame any part of its gas.
pub fn spend_any_gas<H: Host>(cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let (any, left) = (cx.unknown(Sort::Bits(64))?, meter::left(cx));
    let any = cx.terms.resize(any, 256);
    let is_less = cx.terms.ule(any, left);
    meter::set_left(cx, any);
    cx.assume(is_less)
}

/// Stands for a precompile whose input is too little known, if an induction is running.
pub(crate) fn end_in_any_way<H: Host>(cx: &mut Cx<'_, H>) -> Result<Option<Flow<Evm<H>>>, Trap> {
    if cx.abstraction()? == Abstraction::None || H::reads_output(cx)? {
        return Ok(None);
    }
    let (fails, length) = (cx.unknown(Sort::Bool)?, cx.unknown(Sort::Bits(32))?);
    if cx.decide(fails)? {
        return Err(Fault::Precompile.into());
    } else if cx.is_metered() {
        spend_any_gas(cx)?;
    }
    let length = cx.terms.resize(length, 256);
    Ok(Some(exit_with_any(cx, Outcome::Return, length)))
}

/// Whether an output of this symbolic `length` may stand for any other of that length. The host must see what a
/// contract reverts with, unless that only passes on such an output.
pub(crate) fn may_leave_open<H: Host>(
    cx: &mut Cx<'_, H>,
    outcome: Outcome,
    [start, length]: [Term; 2],
) -> Result<bool, Trap> {
    if cx.abstraction()? == Abstraction::None {
        return Ok(false);
    } else if outcome == Outcome::Return {
        return Ok(context_number(cx, Slot::IsCreation)? == 0);
    }
    let (Some(source), size) = (open_returndata(cx)?, context(cx, Slot::ReturndataSize)) else { return Ok(false) };
    let is_as_long = cx.terms.eq(length, size);
    if !cx.decide(is_as_long)? {
        return Ok(false);
    }
    let output = layers::read_open(cx, frame::MEMORY, start, length)?;
    Ok(matches!(output.layers[..], [only] if only.source == source && only.origin == ZERO))
}

/// The bytes of the frame's return data, if they may be any.
fn open_returndata<H: Host>(cx: &mut Cx<'_, H>) -> Result<Option<Term>, Stop> {
    let name = context_number(cx, Slot::OpenReturndata)?.checked_sub(1);
    Ok(name.map(|name| cx.terms.var(Role::Unknown, name as u32, BYTES)))
}

/// Makes any `length` bytes the frame's return data. Returns what a call leaves in `room` bytes of memory.
pub(crate) fn receive_any<H: Host>(cx: &mut Cx<'_, H>, length: Term, room: usize) -> Result<Data, Stop> {
    let source = cx.unknown(BYTES)?;
    let Some(Op::Var(Var { index, .. })) = cx.terms.op(source) else { unreachable!("it is a variable") };
    set_context(cx, Slot::OpenReturndata, word(index as usize + 1));
    set_context(cx, Slot::ReturndataSize, length);
    // Past a short output, memory keeps what it had. Those bytes are among any.
    let is_empty = cx.terms.is_zero(length);
    let room = if room == 0 || cx.decide(is_empty)? { 0 } else { room };
    let words = (0..room.div_ceil(32)).map(|index| cx.terms.select(source, word(index))).collect();
    Ok(Data::truncated(cx.terms, words, room))
}

/// `RETURNDATACOPY`, if the return data is such an output. Returns whether it is.
pub(crate) fn copy_any<H: Host>(cx: &mut Cx<'_, H>, code: &Code, [to, from, length]: [Term; 3]) -> Result<bool, Trap> {
    let Some(source) = open_returndata(cx)? else { return Ok(false) };
    cx.refuse_in_summary()?;
    frame::require_within_returndata(cx, from, length)?;
    let is_empty = cx.terms.is_zero(length);
    if cx.decide(is_empty)? {
        return Ok(true);
    }
    let from = word(frame::at_most(cx, from, layers::FAR, "an offset in return data")?);
    let start = frame::reach(cx, code, to, length)?;
    let (end, origin) = (cx.terms.add(start, length), cx.terms.sub(start, from));
    layers::push(cx, frame::MEMORY, Layer { start, end, origin, source })?;
    Ok(true)
}

/// `slot`, with each summand as narrow as the path makes it. An index that was checked is then seen to stay in its array.
pub(crate) fn narrowed<H: Host>(cx: &mut Cx<'_, H>, slot: Term) -> Result<Term, Stop> {
    if cx.terms.op(slot) != Some(Op::Sum) || !H::covers_every_length(cx)? {
        return Ok(slot);
    }
    let linear = cx.terms.linear(slot);
    let mut parts = vec![cx.terms.constant(256, linear.constant)];
    for (mut part, factor) in linear.summands {
        if cx.range(part).high.bit_len() <= OFFSET_BITS.into() {
            let low = cx.terms.resize(part, OFFSET_BITS);
            part = cx.terms.resize(low, 256);
        }
        let factor = cx.terms.constant(256, factor);
        parts.push(cx.terms.mul(part, factor));
    }
    Ok(cx.terms.total(256, &parts))
}

impl<H: Host> Evm<H> {
    /// Any address that a new contract may have. Its creator's nonce is not counted, so none may be read after this.
    pub(crate) fn any_new_address(cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
        let any = cx.unknown(Sort::Bits(160))?;
        let (address, least) = (cx.terms.resize(any, 256), cx.terms.constant(256, U256::ONE << (HASH_MARGIN_BITS - 1)));
        let mut conditions = vec![cx.terms.ule(least, address)];
        let taken: Vec<Term> = Self::accounts(cx)?.into_iter().map(|account| Self::address(cx, account)).collect();
        let own: Vec<Term> = H::ACCOUNTS.iter().map(|&(own, _)| address_word(cx.terms, own)).collect();
        conditions.extend(taken.into_iter().chain(own).map(|other| cx.terms.ne(address, other)));
        let is_new = cx.terms.all(conditions);
        cx.set(Cell::HasLostNonces, ONE);
        cx.assume(is_new).map(|()| address)
    }

    pub(crate) fn require_nonces(cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        let is_lost = cx.get(Cell::HasLostNonces);
        match cx.specialise(is_lost) {
            Some(U256::ZERO) => Ok(()),
            _ => Err(Stop::gave_up("a nonce is read after any number of creations")),
        }
    }

    /// The newest account, if it is past the first `kept`, and this transaction has created it at a symbolic address.
    pub fn newest_creation(cx: &mut Cx<'_, H>, kept: usize) -> Result<Option<Address>, Stop> {
        let newest = Self::accounts(cx)?.get(kept..).and_then(|later| later.last().copied());
        let is_last_alias = newest.is_some() && newest == Self::aliases(cx)?.pop();
        Ok(newest.filter(|&account| is_last_alias && cx.get(Cell::CreatedInTransaction(account)) == ONE))
    }

    /// Leaves no trace of that `account` but its balance. The host must take its address to have code, which it cannot run.
    pub fn dissolve(&self, cx: &mut Cx<'_, H>, account: Address) -> Result<(), Stop> {
        let holes = self.unread_code(cx, account)?.1.len() as u32;
        let [accounts, aliases] = [Self::accounts(cx)?.len() - 1, Self::aliases(cx)?.len() - 1];
        let own = [Cell::Storage, Cell::Transient, Cell::Code, Cell::Nonce, Cell::IsListed, Cell::CreatedInTransaction];
        let cells = own.into_iter().map(|cell| cell(account)).chain((0..holes).map(|hole| Cell::Hole(account, hole)));
        let others = [Cell::Destroyed(account), Cell::Account(accounts as u32), Cell::Alias(aliases as u32)];
        cells.chain(others).for_each(|cell| self.reset(cx, cell));
        cx.set(Cell::AccountCount, word(accounts));
        cx.set(Cell::AliasCount, word(aliases));
        Ok(())
    }

    /// The size and the hash of unknown code. A proof covers all, and a run that can be replayed has these.
    pub(crate) fn look_of_unknown_code(cx: &mut Cx<'_, H>) -> Result<[Term; 2], Stop> {
        if !cx.is_symbolic() {
            return Ok([word(1000), cx.terms.constant(256, U256::MAX / U256::from(3))]);
        }
        let (size, hash) = (cx.unknown(Sort::Bits(16))?, cx.unknown(Sort::Bits(256))?);
        let (size, of_nothing) =
            (cx.terms.resize(size, 256), cx.terms.constant(256, alloy_primitives::KECCAK256_EMPTY.into()));
        let differs = [ZERO, of_nothing].map(|other| cx.terms.ne(hash, other));
        let is_of_code = cx.terms.all(differs);
        cx.assume(is_of_code).map(|()| [cx.terms.add(size, ONE), hash])
    }
}
