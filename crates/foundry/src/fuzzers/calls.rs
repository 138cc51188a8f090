//! One step of a fuzzer's sequence: time passes, and then any sender calls any target.
//!
//! Both fuzzers undo all of a call that reverts but for its delay. So such a call is dropped, and a step may be a wait.

use super::claims::{self, Claim};
use super::targets::{Account, Entry, Interface, Target};
use super::{Campaign, chain};
use crate::cheatcodes::selector;
use crate::explain::spell_list;
use crate::harness::values::{Lengths, any_bytes, any_call, beyond_lengths};
use crate::harness::{self, Cx, Event, Evm, Step, cell, fail, observe, property};
use crate::invariants::Phase;
use crate::properties::Property;
use alloy_dyn_abi::JsonAbiExt;
use alloy_primitives::hex;
use everypath_evm::{CallKind, Cell, Data, Env, Message, Outcome, ZERO, address_of, word};
use everypath_exec::Stop;
use everypath_term::Term;

/// By round, of the random bytes that Medusa sends to a fallback. The last has all.
const FALLBACK_LENGTHS: [Lengths; 4] = [&[1..=1, 4..=4], &[1..=4, 36..=36], &[1..=68], &[1..=255]];

const WHAT_IS_CALLED: &str =
    "a fuzzer's targets get well-formed calls, and one that is `view` or `pure` changes nothing";
/// Of the choices for a step. The targets follow.
const WAIT: u64 = 0;

pub fn step(evm: &Evm, property: &Property, campaign: &Campaign, phase: Phase, cx: &mut Cx<'_>) -> Step {
    match phase {
        Phase::Begin(_) => {
            property::enter(evm, property, cx)?;
            if let Some(failure) = claims::failure_of_set_up(property, cx)? {
                return fail(failure);
            } else if !campaign.is_echidnas() {
                // Medusa checks nothing before its first call, which has a block of its own.
                chain::let_time_pass(campaign, true, cx)?;
            }
            let price = cx.terms.constant(256, campaign.gas_price);
            cx.set(Cell::Env(Env::GasPrice), price);
            observe(cx, |_| Event::Begin);
        }
        Phase::Call | Phase::LastCall => return send(evm, property, campaign, phase == Phase::LastCall, cx),
        Phase::Wait => {}
    }
    Ok(Evm::leave_host())
}

fn fallback_input(campaign: &Campaign, interface: &Interface, cx: &mut Cx<'_>) -> Result<Data, Stop> {
    if campaign.is_echidnas() {
        return Ok(Data::from_bytes(cx.terms, &selector("()")));
    }
    let (ranges, are_all) = (FALLBACK_LENGTHS[cx.round()], cx.round() + 1 == FALLBACK_LENGTHS.len());
    let beyond =
        || if are_all { Stop::Pruned } else { beyond_lengths("the length of a fallback's input".into(), ranges) };
    let length = cx.choose(&Vec::from_iter(ranges.iter().cloned().flatten()), beyond)?;
    let input = any_bytes(cx, length as usize)?;
    for selector in &interface.selectors {
        let selector = Data::from_bytes(cx.terms, selector);
        let is_function = harness::encode::starts_with(cx.terms, &input, &selector);
        let is_other = cx.terms.not(is_function);
        cx.assume(is_other)?;
    }
    Ok(input)
}

fn spell(interface: &Interface, target: &Target, input: &[u8]) -> String {
    match &target.entry {
        Entry::Function(function) => {
            let arguments = function.abi_decode_input(&input[4..]).unwrap_or_default();
            format!("{}.{}({})", interface.name, function.name, spell_list(&arguments, &function.inputs))
        }
        Entry::Fallback => format!("{}({})", target.name, hex::encode_prefixed(input)),
        Entry::Receive => format!("{}()", target.name),
    }
}

/// The account and the target that a choice stands for.
fn chosen<'a, 't>(accounts: &'a [Account<'t>], choice: u64) -> Option<(&'a Account<'t>, &'t Target)> {
    all(accounts).nth(choice.checked_sub(WAIT + 1)? as usize)
}

fn all<'a, 't>(accounts: &'a [Account<'t>]) -> impl Iterator<Item = (&'a Account<'t>, &'t Target)> {
    accounts.iter().flat_map(|account| account.interface.targets.iter().map(move |target| (account, target)))
}

fn list_step(name: &str, what: impl FnOnce(&mut Cx<'_>) -> String, cx: &mut Cx<'_>) {
    observe(cx, |cx| {
        let [time, number] = chain::block(cx);
        Event::Input { name: name.into(), value: format!("{} time {time}, block {number}", what(cx)) }
    });
}

fn send(evm: &Evm, property: &Property, campaign: &Campaign, is_last: bool, cx: &mut Cx<'_>) -> Step {
    let accounts = claims::accounts(evm, property, campaign, cx)?;
    // A sequence that an assertion ends is found at the length at which that call is the last.
    let has_check = property.claim.is_some_and(Claim::has_check);
    let may_be_any = !is_last || has_check;
    let is_of_use = |&(account, target): &(&Account<'_>, &Target)| {
        (may_be_any && !target.is_view) || claims::is_judged(evm, property, campaign, account, target)
    };
    let useful = all(&accounts).zip(WAIT + 1..).filter(|(it, _)| is_of_use(it)).map(|(_, choice)| choice);
    let choices: Vec<u64> = [WAIT].into_iter().chain(useful).collect();
    cx.note(WHAT_IS_CALLED);
    let choice = cx.choose(&choices, || Stop::Pruned)?;
    // A corpus is shared with tests that have other choices.
    if !choices.contains(&choice) {
        return Err(Stop::Pruned);
    }
    chain::let_time_pass(campaign, false, cx)?;
    let Some((account, target)) = chosen(&accounts, choice) else {
        list_step("wait", |_| "until".into(), cx);
        return Ok(Evm::leave_host());
    };
    let is_judged = claims::is_judged(evm, property, campaign, account, target);
    if is_judged || has_check {
        cx.cover(&target.name, false);
    }
    let sender = chain::any_of(&campaign.senders, cx)?;
    let value = if target.is_payable { chain::any_up_to(campaign.most_value, cx)? } else { ZERO };
    let input = match &target.entry {
        Entry::Function(function) => any_call(&evm.host, function, cx)?.0,
        Entry::Fallback => fallback_input(campaign, account.interface, cx)?,
        Entry::Receive => Data::default(),
    };
    let spelled = |cx: &mut Cx<'_>| {
        let [sender, value] = [sender, value].map(|term: Term| cx.likely(term).unwrap_or_default());
        let paid = if value.is_zero() { String::new() } else { format!(" with {value} wei") };
        let call = spell(account.interface, target, &input.known_bytes(cx.terms));
        format!("{call} from {}{paid} at", address_of(sender))
    };
    list_step("call", spelled, cx);
    chain::originate(campaign, sender, value, cx);
    cx.push(word(choice as usize));
    cx.push(word(is_judged.into()));
    cx.tally_call(&target.name);
    let address = Evm::address(cx, account.address);
    chain::send(evm, Message::outermost(CallKind::Call, sender, address, value, input), campaign.call_gas, cx)
}

/// After a call.
pub fn resume(evm: &Evm, property: &Property, campaign: &Campaign, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    let ([is_judged, choice], has_reverted) = ([cx.pop(), cx.pop()], ended.0 != Outcome::Return);
    cx.tally_ending(has_reverted);
    if !cx.concrete(is_judged, "the function that is called")?.is_zero()
        && let Some(failure) = claims::failure_of_call(evm, property, campaign, &ended, cx)?
    {
        return fail(failure);
    } else if has_reverted {
        return Err(Stop::Pruned);
    }
    let (choice, accounts) =
        (cx.concrete(choice, "the function that is called")?, claims::accounts(evm, property, campaign, cx)?);
    if let Some((_, target)) = chosen(&accounts, choice.to()) {
        cx.cover(&target.name, true);
    }
    cx.set(cell(harness::Cell::HasFailingEvent), ZERO);
    chain::end_transaction(evm, cx).map(|()| Evm::leave_host())
}
