//! Pranks. As in forge, one belongs to a depth of calls, and changes the messages that its author sends from there.
//! A broadcast is a prank that also sets the origin and spends nonces.

use super::{CREATE2_DEPLOYER, Cell, Cx, Evm, cell};
use everypath_evm::{CallKind, Env, Message, ONE, Slot, ZERO, address_word, context, word};
use everypath_exec::Stop;
use everypath_term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Field {
    /// A set of the flags below.
    State,
    Author,
    Sender,
    Origin,
    EarlierOrigin,
}

const ACTIVE: usize = 1;
pub const LASTING: usize = 2;
const SETS_ORIGIN: usize = 4;
const USED: usize = 8;
pub const BROADCASTS: usize = 16;

const ORIGIN: everypath_evm::Cell<Cell> = everypath_evm::Cell::Env(Env::Origin);

fn get(cx: &mut Cx<'_>, depth: u16, field: Field) -> Term {
    cx.get(cell(Cell::Prank(depth, field)))
}

fn set(cx: &mut Cx<'_>, depth: u16, field: Field, value: Term) {
    cx.set(cell(Cell::Prank(depth, field)), value);
}

fn number(cx: &mut Cx<'_>, term: Term) -> Result<usize, Stop> {
    Ok(cx.concrete(term, "the state of a prank")?.to())
}

fn state(cx: &mut Cx<'_>, depth: u16) -> Result<usize, Stop> {
    let state = get(cx, depth, Field::State);
    number(cx, state)
}

fn depth(cx: &mut Cx<'_>) -> Result<u16, Stop> {
    Ok(super::depth(cx)? as u16)
}

/// The depth and state of the deepest prank at or above `depth`.
fn nearest(cx: &mut Cx<'_>, depth: u16) -> Result<Option<(u16, usize)>, Stop> {
    for depth in (0..=depth).rev() {
        match state(cx, depth)? {
            0 => {}
            state => return Ok(Some((depth, state))),
        }
    }
    Ok(None)
}

pub fn any_is_active(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let count = cx.get(cell(Cell::PrankCount));
    Ok(number(cx, count)? > 0)
}

fn remove(cx: &mut Cx<'_>, depth: u16) -> Result<(), Stop> {
    if state(cx, depth)? != 0 {
        let count = cx.get(cell(Cell::PrankCount));
        let count = cx.terms.sub(count, ONE);
        cx.set(cell(Cell::PrankCount), count);
        // Cleared whole, so that paths with different past pranks merge without a trace.
        for field in [Field::State, Field::Author, Field::Sender, Field::Origin, Field::EarlierOrigin] {
            set(cx, depth, field, ZERO);
        }
    }
    Ok(())
}

/// In a cheatcode's frame. `kind` may hold `LASTING` and `BROADCASTS`. Returns why not, if forge would refuse.
pub fn start(cx: &mut Cx<'_>, sender: Term, origin: Option<Term>, kind: usize) -> Result<Option<&'static str>, Stop> {
    let depth = depth(cx)? - 1;
    match nearest(cx, depth)? {
        Some((at, state)) if state & BROADCASTS != 0 || (kind & BROADCASTS != 0 && at == depth) => {
            return Ok(Some("a broadcast does not go with a prank or another broadcast"));
        }
        Some(_) if kind & BROADCASTS != 0 => {}
        Some((_, state)) if state & USED == 0 => {
            return Ok(Some("cannot overwrite a prank until it is applied at least once"));
        }
        Some((_, state)) if state & LASTING != kind & LASTING => {
            return Ok(Some("cannot override an ongoing prank with a single vm.prank; use vm.startPrank"));
        }
        _ => remove(cx, depth)?,
    }
    let state = ACTIVE | kind | if origin.is_some() { SETS_ORIGIN } else { 0 };
    let (author, earlier, count) = (context(cx, Slot::Caller), cx.get(ORIGIN), cx.get(cell(Cell::PrankCount)));
    let count = cx.terms.add(count, ONE);
    cx.set(cell(Cell::PrankCount), count);
    set(cx, depth, Field::State, word(state));
    set(cx, depth, Field::Author, author);
    set(cx, depth, Field::Sender, sender);
    set(cx, depth, Field::Origin, origin.unwrap_or(ZERO));
    set(cx, depth, Field::EarlierOrigin, earlier);
    Ok(None)
}

/// In a cheatcode's frame.
pub fn stop(cx: &mut Cx<'_>) -> Result<(), Stop> {
    let depth = depth(cx)? - 1;
    if state(cx, depth)? & BROADCASTS == 0 { remove(cx, depth) } else { Ok(()) }
}

/// In a cheatcode's frame. Returns whether there was one.
pub fn stop_broadcast(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let depth = depth(cx)?;
    match nearest(cx, depth)? {
        Some((depth, state)) if state & BROADCASTS != 0 => remove(cx, depth).map(|()| true),
        _ => Ok(false),
    }
}

/// Makes `message` a transaction of its caller's.
fn broadcast(message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if message.kind == CallKind::Call || message.salt.is_some() {
        let account = Evm::account(cx, message.caller)?;
        let nonce = cx.get(everypath_evm::Cell::Nonce(account));
        let nonce = cx.terms.add(nonce, ONE);
        Evm::set_nonce(cx, account, nonce)?;
    }
    if message.salt.is_some() {
        let deployer = address_word(cx.terms, CREATE2_DEPLOYER);
        let is_free = cx.terms.is_zero(message.value);
        if !cx.decide(is_free)? {
            return Err(Stop::unsupported("broadcasting a CREATE2 that sends ether is not supported"));
        }
        message.caller = deployer;
    }
    Ok(())
}

pub fn apply(message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !any_is_active(cx)? {
        return Ok(());
    }
    let current = depth(cx)?;
    let Some((depth, state)) = nearest(cx, current)? else { return Ok(()) };
    if depth != current && state & (SETS_ORIGIN | BROADCASTS) != SETS_ORIGIN {
        return Ok(());
    }
    let author = get(cx, depth, Field::Author);
    let is_author = cx.terms.eq(message.caller, author);
    if cx.decide(is_author)? {
        if depth == current {
            message.caller = get(cx, depth, Field::Sender);
        }
        if state & BROADCASTS != 0 {
            broadcast(message, cx)?;
        }
        if state & SETS_ORIGIN != 0 {
            let origin = get(cx, depth, Field::Origin);
            cx.set(ORIGIN, origin);
        }
        set(cx, depth, Field::State, word(state | USED));
    }
    Ok(())
}

pub fn finish_call(cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !any_is_active(cx)? {
        return Ok(());
    }
    let depth = depth(cx)?;
    let state = state(cx, depth)?;
    if state != 0 {
        let earlier = get(cx, depth, Field::EarlierOrigin);
        cx.set(ORIGIN, earlier);
    }
    if state & LASTING == 0 { remove(cx, depth) } else { Ok(()) }
}
