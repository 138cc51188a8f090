//! Pranks. As in forge, one belongs to a depth of calls, and changes the messages that its author sends from there.

use super::records::List;
use super::{Cell, Cx, cell};
use everypath_evm::{CallKind, Env, Message, ONE, Slot, ZERO, context, word};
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

const FIELDS: [Field; 5] = [Field::State, Field::Author, Field::Sender, Field::Origin, Field::EarlierOrigin];

const ACTIVE: usize = 1;
const LASTING: usize = 2;
const SETS_ORIGIN: usize = 4;
const USED: usize = 8;
const DELEGATES: usize = 16;

pub const ORIGIN: everypath_evm::Cell<Cell> = everypath_evm::Cell::Env(Env::Origin);

pub struct Prank {
    pub sender: Term,
    pub origin: Option<Term>,
    pub is_lasting: bool,
    /// Whether a `delegatecall` then runs in the sender's account.
    pub delegates: bool,
}

fn get(cx: &mut Cx<'_>, depth: u16, field: Field) -> Term {
    cx.get(cell(Cell::Prank(depth, field)))
}

fn set(cx: &mut Cx<'_>, depth: u16, field: Field, value: Term) {
    cx.set(cell(Cell::Prank(depth, field)), value);
}

fn state(cx: &mut Cx<'_>, depth: u16) -> Result<usize, Stop> {
    super::number(cx, Cell::Prank(depth, Field::State))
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

/// The prank in force for a frame at `depth`, with the depth that it belongs to.
pub fn in_force(cx: &mut Cx<'_>, depth: usize) -> Result<Option<(usize, Prank)>, Stop> {
    let Some((depth, state)) = nearest(cx, depth as u16)? else { return Ok(None) };
    let (sender, origin) = (get(cx, depth, Field::Sender), get(cx, depth, Field::Origin));
    let origin = (state & SETS_ORIGIN != 0).then_some(origin);
    Ok(Some((
        depth.into(),
        Prank { sender, origin, is_lasting: state & LASTING != 0, delegates: state & DELEGATES != 0 },
    )))
}

pub fn any_is_active(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(super::number(cx, Cell::PrankCount)? > 0)
}

fn remove(cx: &mut Cx<'_>, depth: u16) -> Result<(), Stop> {
    if state(cx, depth)? != 0 {
        let count = cx.get(cell(Cell::PrankCount));
        let count = cx.terms.sub(count, ONE);
        cx.set(cell(Cell::PrankCount), count);
        // Cleared whole, so that paths with different past pranks merge without a trace.
        for field in FIELDS {
            set(cx, depth, field, ZERO);
        }
    }
    Ok(())
}

/// In a cheatcode's frame. Returns why not, if forge would refuse.
pub fn start(cx: &mut Cx<'_>, prank: Prank) -> Result<Option<&'static str>, Stop> {
    let depth = depth(cx)? - 1;
    match nearest(cx, depth)? {
        // Echidna and Medusa let a prank take the place of another.
        Some((_, state)) if (state & LASTING != 0) == prank.is_lasting && crate::fuzzers::is_running(cx)? => {
            remove(cx, depth)?;
        }
        Some((_, state)) if state & USED == 0 => {
            return Ok(Some("cannot overwrite a prank until it is applied at least once"));
        }
        Some((_, state)) if (state & LASTING != 0) != prank.is_lasting => {
            return Ok(Some(
                "cannot override an ongoing prank with a single vm.prank; use vm.startPrank to override the current prank",
            ));
        }
        _ if List::Broadcast.len(cx)? > 0 => {
            return Ok(Some(
                "cannot `prank` for a broadcasted transaction; pass the desired `tx.origin` into the `broadcast` cheatcode call",
            ));
        }
        _ => remove(cx, depth)?,
    }
    let flags = [
        (ACTIVE, true),
        (LASTING, prank.is_lasting),
        (SETS_ORIGIN, prank.origin.is_some()),
        (DELEGATES, prank.delegates),
    ];
    let state = flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| flag).sum();
    let (author, earlier, count) = (context(cx, Slot::Caller), cx.get(ORIGIN), cx.get(cell(Cell::PrankCount)));
    let count = cx.terms.add(count, ONE);
    cx.set(cell(Cell::PrankCount), count);
    set(cx, depth, Field::State, word(state));
    set(cx, depth, Field::Author, author);
    set(cx, depth, Field::Sender, prank.sender);
    set(cx, depth, Field::Origin, prank.origin.unwrap_or(ZERO));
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
    let [author, sender, origin] = [Field::Author, Field::Sender, Field::Origin].map(|field| get(cx, depth, field));
    let is_delegated = depth == current && state & DELEGATES != 0 && message.kind == CallKind::DelegateCall;
    if is_delegated {
        message.run_in(cx, sender)?;
        message.caller = sender;
    }
    let is_author = cx.terms.eq(message.caller, author);
    let is_author = cx.decide(is_author)?;
    if (is_author || is_delegated) && state & SETS_ORIGIN != 0 {
        cx.set(ORIGIN, origin);
    }
    if is_author {
        message.caller = if depth == current { sender } else { message.caller };
        set(cx, depth, Field::State, word(state | USED));
    }
    Ok(())
}

pub fn after_message(kind: CallKind, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !any_is_active(cx)? {
        return Ok(());
    }
    let depth = depth(cx)?;
    let state = state(cx, depth)?;
    if state == 0 {
        return Ok(());
    }
    let earlier = get(cx, depth, Field::EarlierOrigin);
    cx.set(ORIGIN, earlier);
    if state & LASTING != 0 {
        return Ok(());
    } else if kind != CallKind::Create {
        return remove(cx, depth);
    }
    // A creation that spends a prank ends those of every depth.
    stop_all(cx)
}

pub fn stop_all(cx: &mut Cx<'_>) -> Result<(), Stop> {
    let mut depth = 0;
    while any_is_active(cx)? {
        remove(cx, depth)?;
        depth += 1;
    }
    Ok(())
}

/// Moves all pranks to the stack of the harness's own frame. The calls that it makes then go alike at any depth.
pub fn suspend(cx: &mut Cx<'_>) -> Result<(), Stop> {
    let count = cx.get(cell(Cell::PrankCount));
    for depth in 0.. {
        if !any_is_active(cx)? {
            break;
        } else if state(cx, depth)? != 0 {
            let values = FIELDS.map(|field| get(cx, depth, field));
            values.into_iter().chain([word(depth.into())]).for_each(|value| cx.push(value));
            remove(cx, depth)?;
        }
    }
    cx.push(count);
    Ok(())
}

pub fn resume(cx: &mut Cx<'_>) -> Result<(), Stop> {
    stop_all(cx)?;
    let count = cx.pop();
    for _ in 0..cx.concrete(count, "the number of pranks")?.to::<usize>() {
        let depth = cx.pop();
        let depth = cx.concrete(depth, "the depth of a prank")?.to();
        for field in FIELDS.into_iter().rev() {
            let value = cx.pop();
            set(cx, depth, field, value);
        }
    }
    cx.set(cell(Cell::PrankCount), count);
    Ok(())
}
