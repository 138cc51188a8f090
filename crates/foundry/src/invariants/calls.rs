//! One call of a sequence: any target function, with any arguments, from any sender.

use super::nested::Caller;
use super::options::{Callable, Options};
use super::{reverts, world};
use crate::explain::spell_list;
use crate::forks;
use crate::harness::values::{any_call, any_unsigned};
use crate::harness::{
    self, Cx, Event, Evm, Failure, Harness, Step, cell, failures, observe, open, property, transactions,
};
use crate::properties::Property;
use crate::settings::Settings;
use alloy_dyn_abi::JsonAbiExt;
use alloy_json_abi::StateMutability;
use alloy_primitives::Selector;
use everypath_evm::{CallKind, Cell, Data, Env, Host, Message, ONE, Outcome, ZERO, address_of, address_word, word};
use everypath_exec::{Abstraction, Stop};
use everypath_term::{Sort, Term, U256};

/// More than all the ether that there is.
pub const VALUE_BITS: usize = 96;
/// Forge sends from none of these, nor from zero, whichever hard fork is in force.
const LAST_PRECOMPILE: usize = 0x11;
const P256_PRECOMPILE: usize = 0x100;

const WHAT_IS_CALLED: &str = "an invariant's targets get well-formed calls to their listed functions, each as a \
    transaction, with less than 2^96 wei and from no precompile or zero address";
const SENDERS_CAN_PAY: &str = "an invariant's sender is given the ether that it lacks, or all that it sends if it is a \
    contract that targetSenders does not list";
const TIME_STANDS_STILL: &str = "no time passes between an invariant's calls, unless a handler says so";

pub struct Sending<'c> {
    pub callable: &'c Callable,
    pub sender: Term,
    /// Whether the suite lists its senders.
    pub is_listed: bool,
    pub caller: Caller,
    /// Whether it is made inside a test's own call.
    pub is_nested: bool,
}

pub fn is_precompile(address: Term, cx: &mut Cx<'_>) -> Term {
    let (is_low, is_p256) = (cx.terms.ule(address, word(LAST_PRECOMPILE)), cx.terms.eq(address, word(P256_PRECOMPILE)));
    cx.terms.or(is_low, is_p256)
}

fn any_sender(evm: &Evm, settings: &Settings, options: &Options, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let mut excluded = options.excluded_senders.clone();
    let (mut listed, any) = (options.listed_senders.clone(), any_unsigned(cx, 160)?);
    excluded.extend(Harness::ACCOUNTS.iter().map(|&(address, _)| address_word(cx.terms, address)).chain([ZERO]));
    excluded.push(address_word(cx.terms, harness::CREATE2_DEPLOYER));
    // Halmos takes any sender that is listed.
    let is_refused =
        |&sender: &Term, cx: &mut Cx<'_>| !settings.is_for_halmos && is_precompile(sender, cx) == Term::TRUE;
    listed.retain(|sender| !excluded.contains(sender) && !is_refused(sender, cx));
    let (sender, mut is_excluded) = match listed.split_last() {
        None if settings.is_for_halmos => (any, vec![evm.is_any_precompile(cx, any)?]),
        None => (any, vec![is_precompile(any, cx)]),
        Some((&last, others)) => {
            let pick = |otherwise, (position, &sender): (usize, &Term)| {
                let is_picked = cx.terms.eq(any, word(position));
                cx.terms.ite(is_picked, sender, otherwise)
            };
            (others.iter().enumerate().fold(last, pick), Vec::new())
        }
    };
    is_excluded.extend(excluded.into_iter().map(|address| cx.terms.eq(sender, address)));
    let is_excluded = cx.terms.any(is_excluded);
    let is_allowed = cx.terms.not(is_excluded);
    cx.assume(is_allowed).map(|()| sender)
}

/// A contract's ether is for its own code to spend, unless the suite names it as a sender.
fn fund(&Sending { sender, is_listed, is_nested, .. }: &Sending<'_>, value: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
    cx.note(SENDERS_CAN_PAY);
    let own = Evm::balance(cx, sender);
    let is_kept = |cx: &mut Cx<'_>, account| Ok(word(usize::from(!is_listed && Evm::has_code(cx, account)?)));
    let is_kept = Evm::for_account(cx, sender, ZERO, is_kept)?;
    let (is_kept, is_short) = (cx.terms.is_nonzero(is_kept), cx.terms.ult(own, value));
    let (with_gift, enough) = (cx.terms.add(own, value), cx.terms.ite(is_short, value, own));
    // A balance that the gift would wrap is enough as it is.
    let fits = cx.terms.ule(own, with_gift);
    let is_given = cx.terms.all([is_kept, fits]);
    let funds = cx.terms.ite(is_given, with_gift, enough);
    Evm::set_balance(cx, sender, funds);
    observe(cx, |cx| {
        let [sender, funds] = [sender, funds].map(|term| cx.likely(term).unwrap_or_default());
        if is_nested { Event::Dealt(address_of(sender), funds) } else { Event::Funds(funds) }
    });
    Ok(())
}

/// To any later value that fits in 64 bits.
fn advance(name: Env, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (now, later) = (cx.get(Cell::Env(name)), any_unsigned(cx, 64)?);
    let is_later = cx.terms.ult(now, later);
    let next = cx.terms.ite(is_later, later, now);
    cx.set(Cell::Env(name), next);
    Ok(())
}

/// By less than `limit`.
fn delay(name: Env, limit: u64, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if limit > 1 {
        let (now, step, limit) = (cx.get(Cell::Env(name)), any_unsigned(cx, 32)?, cx.terms.number(256, limit));
        let later = cx.terms.add(now, step);
        let (is_short, fits) = (cx.terms.ult(step, limit), cx.terms.ule(now, later));
        let is_allowed = cx.terms.and(is_short, fits);
        let next = cx.terms.ite(is_allowed, later, now);
        cx.set(Cell::Env(name), next);
    }
    Ok(())
}

/// Returns whether it does. Halmos lets time pass between calls, and forge does not unless it is told to.
fn let_time_pass(settings: &Settings, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let time_passes = settings.time_delay > 1 || settings.is_for_halmos;
    if settings.is_for_halmos {
        advance(Env::Timestamp, cx)?;
    } else if time_passes {
        delay(Env::Timestamp, settings.time_delay, cx)?;
    } else {
        cx.note(TIME_STANDS_STILL);
    }
    delay(Env::Number, settings.block_delay, cx).map(|()| time_passes)
}

fn block(cx: &mut Cx<'_>) -> [U256; 2] {
    let block = [Env::Timestamp, Env::Number].map(|name| cx.get(Cell::Env(name)));
    block.map(|term| cx.likely(term).unwrap_or_default())
}

/// Halmos lets time pass before the invariant is asked, too.
pub fn wait(settings: &Settings, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let before = block(cx);
    if settings.is_for_halmos {
        advance(Env::Timestamp, cx)?;
    }
    if cx.is_tracing() && block(cx) != before {
        let block @ [time, number] = block(cx);
        observe(cx, |_| Event::Input { name: "then".into(), value: format!("time {time}, block {number}") });
        observe(cx, |_| Event::Block { is_for_call: false, block });
    }
    Ok(())
}

pub fn any_of<'c>(callables: &'c [Callable], cx: &mut Cx<'_>) -> Result<(usize, &'c Callable), Stop> {
    let choice = cx.choose(&Vec::from_iter(0..callables.len() as u64), || Stop::Pruned)? as usize;
    // A replay may be given an input that was drawn for another choice.
    Ok((choice, callables.get(choice).ok_or(Stop::Pruned)?))
}

/// Said in this form, it spares each call to `address` a path for every precompile.
pub fn assume_no_precompile(address: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let is_precompile = is_precompile(address, cx);
    let is_none = cx.terms.not(is_precompile);
    cx.assume(is_none)
}

/// Any target function, with its position, and any sender.
pub fn choose<'o>(
    evm: &Evm,
    settings: &Settings,
    options: &'o Options,
    cx: &mut Cx<'_>,
) -> Result<(usize, &'o Callable, Term), Stop> {
    if options.targets.is_empty() {
        return Err(Stop::unsupported("the test has no target function to call"));
    }
    cx.note(WHAT_IS_CALLED);
    let (choice, callable) = any_of(&options.targets, cx)?;
    cx.cover(&callable.name, false);
    Ok((choice, callable, any_sender(evm, settings, options, cx)?))
}

/// Fills `message` in, with any value and arguments. Also returns the balance that the sender had, if it pays.
pub fn prepare(
    evm: &Evm,
    sending: &Sending<'_>,
    mut message: Message,
    cx: &mut Cx<'_>,
) -> Result<(Message, Term), Stop> {
    let (&Sending { callable: Callable { account, contract, function, unlike, .. }, sender, caller, .. }, settings) =
        (sending, evm.host.settings(cx)?);
    let (value, earlier) = (any_unsigned(cx, VALUE_BITS)?, block(cx));
    let time_passes = caller == Caller::Sender && let_time_pass(settings, cx)?;
    let is_open = cx.abstraction()? > Abstraction::None && settings.has_free_lengths();
    if is_open && open::applies(&function.inputs) {
        open::any_call(&evm.host.project, function, open::ANY_LENGTH_BITS, &mut message, cx)?;
    } else if is_open && function.inputs.iter().any(open::is_dynamic) {
        open::any_calldata(function, &mut message, cx)?;
    } else if !function.name.is_empty() {
        message.input = any_call(&evm.host, function, cx)?.0;
    }
    if let Some(others) = unlike {
        let any = cx.input(Sort::Bits(32))?;
        let mut differs = |other: &Selector| {
            let other = cx.terms.number(32, u32::from_be_bytes(other.0).into());
            cx.terms.ne(any, other)
        };
        let differs: Vec<Term> = others.iter().map(&mut differs).collect();
        let is_new = cx.terms.all(differs);
        cx.assume(is_new)?;
        let rest = cx.terms.extract(message.input.words[0], 0, 224);
        message.input.words[0] = cx.terms.concat(&[any, rest]);
    }
    let value = if function.state_mutability == StateMutability::Payable { value } else { ZERO };
    let mut balance = ZERO;
    if value != ZERO {
        evm.load_account(cx, sender, everypath_evm::Need::Balance)?;
        balance = Evm::balance(cx, sender);
        fund(sending, value, cx)?;
    }
    observe(cx, |cx| {
        let ([sender, value], input) =
            ([sender, value].map(|term| cx.likely(term).unwrap_or_default()), message.input.known_bytes(cx.terms));
        let arguments = input.get(4..).and_then(|input| function.abi_decode_input(input).ok()).unwrap_or_default();
        let name = if function.name.is_empty() { "receive" } else { &function.name };
        let call = format!("{contract}.{name}({})", spell_list(&arguments, &function.inputs));
        let paid = if value.is_zero() { String::new() } else { format!(" with {value} wei") };
        let time = time_passes.then(|| format!(" at time {}", block(cx)[0]));
        Event::Input {
            name: if caller == Caller::Sender { "call" } else { "callback" }.into(),
            value: format!("{call} from {}{paid}{}", address_of(sender), time.unwrap_or_default()),
        }
    });
    if !sending.is_nested {
        observe(cx, |cx| Event::Block { is_for_call: true, block: block(cx) });
    } else if cx.is_tracing() && block(cx) != earlier {
        observe(cx, |cx| Event::Waited(block(cx)));
    }
    let target = Evm::address(cx, *account);
    (message.caller, message.address, message.target, message.value) = (sender, target, target, value);
    Ok((message, balance))
}

pub fn send(evm: &Evm, property: &Property, cx: &mut Cx<'_>) -> Step {
    let (settings, options) =
        (&evm.host.settings[property.settings], Options::of(evm, &evm.host.fixtures[property.fixture], cx)?);
    let (choice, callable, sender) = choose(evm, settings, &options, cx)?;
    let is_listed = !options.listed_senders.is_empty();
    let sending = Sending { callable, sender, is_listed, caller: Caller::Sender, is_nested: false };
    let (message, balance) =
        prepare(evm, &sending, Message::outermost(CallKind::Call, ZERO, ZERO, ZERO, Data::default()), cx)?;
    cx.set(Cell::Env(Env::Origin), sender);
    forks::targets::on_call(message.target, cx)?;
    super::on_read(callable.account, cx);
    let accounts = word(Evm::accounts(cx)?.len());
    for kept in [accounts, word(choice), sender, balance, cx.get(Cell::Env(Env::ChainId)), reverts::watch(cx)] {
        cx.push(kept);
    }
    cx.tally_call(&callable.name);
    evm.call(cx, message)
}

/// Under `call_override`, forge may put a call of its own in place of one to a deployed contract, which is not modelled.
pub fn before_message(evm: &Evm, message: &Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let may_be_replaced = message.kind == CallKind::Call && evm.host.settings.iter().any(|any| any.overrides_calls);
    if !may_be_replaced || !evm.host.settings(cx)?.overrides_calls || !world::is_open(cx)? {
        return Ok(());
    }
    cx.refuse_in_summary()?;
    let (own, test) = (everypath_evm::context(cx, everypath_evm::Slot::Address), transactions::test_contract(evm, cx)?);
    let is_from_contract = cx.terms.value(own).map(address_of).filter(|&own| own != test);
    if !cx.is_symbolic() || !is_from_contract.map_or(Ok(false), |own| Evm::has_code(cx, own))? {
        return Ok(());
    }
    let (is_deployed, is_precompile) =
        (world::is_deployed(message.target, cx)?, evm.is_any_precompile(cx, message.target)?);
    let is_known = cx.terms.or(is_deployed, is_precompile);
    match cx.decide(is_known)? {
        true => Err(Stop::unsupported(
            "`invariant.call_override` may replace a call to a deployed contract, which is not modelled",
        )),
        false => Ok(()),
    }
}

/// A call that reverts mostly leaves a shorter sequence, and then its path is dropped.
pub fn finish(
    evm: &Evm,
    property: &Property,
    is_last: bool,
    ended: (Outcome, Data),
    cx: &mut Cx<'_>,
) -> Result<Option<Failure>, Stop> {
    let (fixture, settings) = (&evm.host.fixtures[property.fixture], &evm.host.settings[property.settings]);
    let [pranks, chain, balance, sender, choice, accounts] = std::array::from_fn(|_| cx.pop());
    let (ended, has_after_invariant) =
        (transactions::conclude(evm, ended, cx)?, property::has_after_invariant(fixture));
    let has_reverted = ended.0 != Outcome::Return;
    cx.tally_ending(has_reverted);
    if failures::has_failed(cx)? {
        return Ok(Some(Failure::Assertion));
    } else if has_reverted && (fails_on_revert(settings, cx)? || reverts::is_assertion(evm, fixture, &ended, cx)?) {
        return Ok(Some(Failure::Reverted { in_set_up: false }));
    } else if has_reverted && ((is_last && !has_after_invariant) || !counts(settings, has_after_invariant, pranks, cx)?)
    {
        return Err(Stop::Pruned);
    }
    let choice: usize = cx.concrete(choice, "the function that is called")?.to();
    let options = Options::of(evm, fixture, cx)?;
    let target = &options.targets[choice];
    if !has_reverted {
        forks::targets::after_call(cx)?;
        cx.cover(&target.name, true);
    } else if target.function.state_mutability == StateMutability::Payable {
        Evm::set_balance(cx, sender, balance);
    }
    if has_after_invariant || property.is_maximised() {
        cx.set(cell(harness::Cell::HasCalled), ONE);
    }
    if is_last && has_reverted {
        cx.set(cell(harness::Cell::EndsInRevert), ONE);
    }
    let accounts = cx.concrete(accounts, "the number of accounts")?.to();
    world::dissolve_creations(evm, accounts, cx)?;
    observe(cx, |_| Event::Committed);
    clear_marks(cx);
    // Forge keeps the block from one call to the next, but not the chain.
    cx.set(Cell::Env(Env::ChainId), chain);
    transactions::commit(evm, cx).map(|()| None)
}

/// Unknown code can make any call revert that meets it.
fn fails_on_revert(settings: &Settings, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(settings.fails_on_revert && !failures::is_set(harness::Cell::HasMetUnknownCode, cx)?)
}

pub fn forget_unknown_code(cx: &mut Cx<'_>) {
    for mark in [harness::Cell::HasMetUnknownCode, harness::Cell::Actions].map(cell) {
        if cx.get(mark) != ZERO {
            cx.set(mark, ZERO);
        }
    }
}

/// Of what the last transaction did, so that induction need not forget them.
pub fn clear_marks(cx: &mut Cx<'_>) {
    cx.set(cell(harness::Cell::HasLastingEffect), ZERO);
    cx.set(Cell::Env(Env::Origin), ZERO);
    forget_unknown_code(cx);
}

/// Whether a sequence with a call that reverted may end otherwise than one without it.
fn counts(settings: &Settings, has_after_invariant: bool, pranks: Term, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(settings.time_delay > 1
        || settings.block_delay > 1
        || reverts::leaves_trace(pranks, cx)?
        || (has_after_invariant && !property::has_called(cx)?))
}
