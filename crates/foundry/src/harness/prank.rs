//! Pranks. As in forge, one belongs to a depth of calls, and changes the messages that its author sends from there.

use super::{Cell, Cx, cell};
use everypath_engine::Stop;
use everypath_evm::{Env, Message, ONE, Slot, ZERO, context, word};
use everypath_term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Field {
    /// A set of the flags below.
    State,
    Author,
    Sender,
    Origin,
    EarlierOrigin,
}

const ACTIVE: usize = 1;
const LASTING: usize = 2;
const SETS_ORIGIN: usize = 4;
const USED: usize = 8;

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

/// In a cheatcode's frame. Returns why not, if forge would refuse.
pub fn start(
    cx: &mut Cx<'_>,
    sender: Term,
    origin: Option<Term>,
    is_lasting: bool,
) -> Result<Option<&'static str>, Stop> {
    let depth = depth(cx)? - 1;
    match nearest(cx, depth)? {
        Some((_, state)) if state & USED == 0 => {
            return Ok(Some("cannot overwrite a prank until it is applied at least once"));
        }
        Some((_, state)) if (state & LASTING != 0) != is_lasting => {
            return Ok(Some("cannot override an ongoing prank with a single vm.prank; use vm.startPrank"));
        }
        _ => remove(cx, depth)?,
    }
    let state = ACTIVE | if is_lasting { LASTING } else { 0 } | if origin.is_some() { SETS_ORIGIN } else { 0 };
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
    remove(cx, depth)
}

pub fn apply(message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !any_is_active(cx)? {
        return Ok(());
    }
    let current = depth(cx)?;
    let Some((depth, state)) = nearest(cx, current)? else { return Ok(()) };
    if depth != current && state & SETS_ORIGIN == 0 {
        return Ok(());
    }
    let author = get(cx, depth, Field::Author);
    let is_author = cx.terms.eq(message.caller, author);
    if cx.decide(is_author)? {
        if depth == current {
            message.caller = get(cx, depth, Field::Sender);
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
