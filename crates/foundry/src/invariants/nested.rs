//! Calls that the harness makes inside a test's own: those of `ep.anyCall`, and those of unknown code.

use super::calls::{self, Sending};
use super::options::Options;
use super::world;
use crate::harness::records::List;
use crate::harness::values::any_unsigned;
use crate::harness::{Cell, Cx, Event, Evm, Routine, Step, cell, observe, prank};
use crate::reuse::Outer;
use everypath_evm::{
    CallKind, Data, Env, Host, Message, ONE, Outcome, Sent, Slot, ZERO, address_of, set_context, word,
};
use everypath_exec::{Flow, Pc, Stop};
use everypath_term::{Sort, Term};

/// Who makes a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    /// As in an invariant test, in a transaction of its own.
    Sender,
    UnknownCode,
}

/// A call that has ended.
pub struct Called {
    pub has_succeeded: bool,
    pub target: Term,
    pub selector: Term,
    pub sender: Term,
}

/// The stack then has what `finish` needs. Returns the outcome, if a mock has answered.
fn send(evm: &Evm, sending: &Sending<'_>, cx: &mut Cx<'_>) -> Result<Result<Flow<Evm>, Outcome>, Stop> {
    cx.depend_on(Outer::Interfaces.into());
    let (origin, accounts) = (cx.get(prank::ORIGIN), Evm::accounts(cx)?.len());
    observe(cx, |_| Event::Nested);
    let from_frame = Message::from_frame(cx, CallKind::Call, ZERO, ZERO, Data::default());
    let (message, balance) = calls::prepare(evm, sending, from_frame, cx)?;
    let selector = Data::from_bytes(cx.terms, &*sending.callable.function.selector()).word_at(cx.terms, 0);
    let is_paid = word(usize::from(message.value != ZERO));
    let direct_writes = cx.get(everypath_evm::Cell::DirectWrites);
    for kept in [direct_writes, word(accounts), origin, message.target, selector, message.caller, is_paid, balance] {
        cx.push(kept);
    }
    if sending.caller == Caller::Sender {
        cx.set(prank::ORIGIN, message.caller);
    }
    Ok(match evm.send_for_host(cx, message)? {
        Sent::Pending(flow) => Ok(flow),
        Sent::Answered(reply) => Err(reply.outcome),
    })
}

/// Any call to a target, from any sender.
pub fn send_as_sender(evm: &Evm, cx: &mut Cx<'_>) -> Result<Result<Flow<Evm>, Outcome>, Stop> {
    let (settings, options) = (evm.host.settings(cx)?, Options::of(evm, world::fixture(evm, cx)?, cx)?);
    let (_, callable, sender) = calls::choose(evm, settings, &options, cx)?;
    let is_listed = !options.listed_senders.is_empty();
    send(evm, &Sending { callable, sender, is_listed, caller: Caller::Sender, is_nested: true }, cx)
}

/// Any call to any contract. `None` if there is nothing to call.
pub fn send_as_unknown_code(
    evm: &Evm,
    sender: Term,
    cx: &mut Cx<'_>,
) -> Result<Option<Result<Flow<Evm>, Outcome>>, Stop> {
    let callables = Options::entry_points(evm, world::fixture(evm, cx)?, cx)?;
    if callables.is_empty() {
        return Ok(None);
    }
    let callable = calls::any_of(&callables, cx)?.1;
    send(evm, &Sending { callable, sender, is_listed: false, caller: Caller::UnknownCode, is_nested: true }, cx)
        .map(Some)
}

/// Unknown code at `own` can give its ether away, or get more. That of `ep.unknownContract` can also force ether on any
/// account, as `selfdestruct` does.
pub fn change_balance(own: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (mut address, mut balance, may_force) = (own, any_unsigned(cx, 256)?, world::is_unknown_contract(own, cx)?);
    if may_force != Term::FALSE {
        let conditions = [may_force, cx.input(Sort::Bool)?];
        let is_forced = cx.terms.all(conditions);
        if cx.decide(is_forced)? {
            let (contracts, gift) = (world::contracts(cx)?, any_unsigned(cx, calls::VALUE_BITS)?);
            let (chosen, other) = (any_unsigned(cx, 8)?, any_unsigned(cx, 160)?);
            // A small number picks a contract, which a search would seldom hit otherwise.
            address = contracts.into_iter().enumerate().fold(other, |otherwise, (position, account)| {
                let (is_chosen, known) = (cx.terms.eq(chosen, word(position + 1)), Evm::address(cx, account));
                cx.terms.ite(is_chosen, known, otherwise)
            });
            let before = Evm::balance(cx, address);
            balance = cx.terms.add(before, gift);
            let fits = cx.terms.ule(before, balance);
            cx.assume(fits)?;
        }
    }
    Evm::set_balance(cx, address, balance);
    let [address, balance] = [address, balance].map(|term| cx.likely(term).unwrap_or_default());
    observe(cx, |_| Event::Input {
        name: "balance".into(),
        value: format!("{} has {balance} wei", address_of(address)),
    });
    observe(cx, |_| Event::Dealt(address_of(address), balance));
    Ok(())
}

/// A call that fails changes nothing, so a symbolic run, which has the path without it, drops it.
pub fn receive(evm: &Evm, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Result<Outcome, Stop> {
    if ended.0 != Outcome::Return && cx.is_symbolic() {
        return Err(Stop::Pruned);
    }
    Ok(evm.receive(cx, CallKind::Call, ended)?.outcome)
}

pub fn finish(caller: Caller, outcome: Outcome, cx: &mut Cx<'_>) -> Result<(Called, usize), Stop> {
    let [balance, is_paid, sender, selector, target, origin, accounts, direct_writes] =
        std::array::from_fn(|_| cx.pop());
    let has_succeeded = outcome == Outcome::Return;
    if cx.get(everypath_evm::Cell::DirectWrites) != direct_writes {
        // What a cheatcode has written counts as the call's own doing, which a later revert undoes.
        cx.set(everypath_evm::Cell::DirectWrites, direct_writes);
        if !has_succeeded {
            return Err(Stop::Pruned);
        }
    } else if !has_succeeded && is_paid == ONE {
        Evm::set_balance(cx, sender, balance);
        observe(cx, |cx| {
            Event::Dealt(address_of(cx.likely(sender).unwrap_or_default()), cx.likely(balance).unwrap_or_default())
        });
    }
    observe(cx, |_| Event::Returned(has_succeeded));
    prank::stop_all(cx)?;
    cx.set(everypath_evm::Cell::Env(Env::Origin), origin);
    if caller == Caller::Sender {
        calls::forget_unknown_code(cx);
        crate::cheatcodes::hooks::forget_hashes(cx)?;
    }
    Ok((Called { has_succeeded, target, selector, sender }, cx.concrete(accounts, "the number of accounts")?.to()))
}

/// Any number of calls, after which the current routine goes on at `next`.
pub fn repeat(caller: Caller, next: Pc, cx: &mut Cx<'_>) -> Step {
    for list in [List::ExpectedRevert, List::AssumedNoRevert, List::ExpectedEmits, List::ExpectedCalls] {
        if list.len(cx)? > 0 {
            return Err(Stop::gave_up("any number of calls are made while something is expected"));
        }
    }
    Ok(Flow::Repeat(Box::new((everypath_evm::Routine::Host(Routine::Repeated(caller)), next))))
}

/// One of those calls, as an outermost frame.
pub fn step(evm: &Evm, caller: Caller, cx: &mut Cx<'_>) -> Step {
    set_context(cx, Slot::Depth, ONE);
    if cx.is_metered() {
        let limit = evm.host.gas_limit(cx)?;
        let limit = cx.terms.number(256, limit);
        everypath_evm::set_gas_left(cx, limit);
    }
    let sent = match caller {
        Caller::Sender => Some(send_as_sender(evm, cx)?),
        Caller::UnknownCode => {
            let sender = any_unsigned(cx, 160)?;
            let may_act = world::may_act(evm, sender, cx)?;
            cx.assume(may_act)?;
            calls::assume_no_precompile(sender, cx)?;
            match cx.choose(&[0, 1], || Stop::Pruned)? {
                0 => change_balance(sender, cx).map(|()| None)?,
                _ => send_as_unknown_code(evm, sender, cx)?,
            }
        }
    };
    match sent {
        Some(Ok(flow)) => Ok(flow),
        Some(Err(outcome)) => after_step(evm, caller, outcome, cx),
        None => Ok(Evm::leave_host()),
    }
}

pub fn after_step(evm: &Evm, caller: Caller, outcome: Outcome, cx: &mut Cx<'_>) -> Step {
    let (called, accounts) = finish(caller, outcome, cx)?;
    if !called.has_succeeded {
        return Err(Stop::Pruned);
    }
    world::dissolve_creations(evm, accounts, cx)?;
    if caller == Caller::Sender {
        evm.end_nested_transaction(cx)?;
    }
    cx.set(cell(Cell::HasLastingEffect), ZERO);
    Ok(Evm::leave_host())
}
