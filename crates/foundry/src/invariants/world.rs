//! Which addresses have code that we do not know, and which contracts that code may call.

use super::options::Options;
use super::targets::{Answers, identify};
use crate::harness::{Cell, Cx, Event, Evm, Harness, VM, cell, number, observe, transactions};
use crate::properties::Fixture;
use alloy_primitives::{Address, U256, keccak256};
use everypath_evm::{Code, Env, Host, ONE, ZERO, address_of, address_word, opcode, word};
use everypath_exec::{Abstraction, Stop};
use everypath_term::{Sort, Term, mask};
use std::collections::BTreeSet;

pub const HANDLERS_ARE_SPARED: &str = "unknown code does not call a handler";
const WHO_HAS_CODE: &str =
    "an address that the set-up names, or one below 2^144, has no code unless it may be a sender";
const CODE_STAYS_AWAY: &str = "an address that was seen to have no code gains none";
/// A shorter number may stand in code as an address, and cannot be told from others.
const NAMED_BITS: usize = 144;
/// The values in `Cell::HasCode`, where zero is that nothing has looked yet. The epoch is added to the second.
const UNKNOWN_CODE: Term = ONE;
const NO_CODE: Term = word(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum World {
    /// Forge's: only what was deployed has code.
    Closed,
    /// Like `Open`, but unknown code calls no handler.
    WithoutHandlers,
    Open,
}

pub fn fixture<'e>(evm: &'e Evm, cx: &mut Cx<'_>) -> Result<&'e Fixture, Stop> {
    let position = number(cx, Cell::Fixture)?.checked_sub(1);
    position
        .map(|at| &evm.host.fixtures[at])
        .ok_or_else(|| Stop::unsupported("`ep` is used, but not by a test contract"))
}

pub fn is_open(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::IsOpen)? != 0)
}

pub fn spares_handlers(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::World)? == World::WithoutHandlers as usize)
}

pub fn is_handler(account: Address, cx: &mut Cx<'_>) -> bool {
    cx.get(cell(Cell::IsHandler(account))) == ONE
}

/// The words of an account's code and storage that may be addresses, keys of mappings too.
fn addresses_in(evm: &Evm, account: Address, cx: &mut Cx<'_>) -> Result<BTreeSet<Address>, Stop> {
    let ((code, _), storage) = (evm.code(cx, account)?, cx.get(everypath_evm::Cell::Storage(account)));
    let pushed = opcode::instructions(code.bytes()).filter_map(|(pc, opcode)| {
        code.bytes().get(pc + 1..pc + 1 + opcode::immediate_length(opcode)).map(U256::from_be_slice)
    });
    let mut words: Vec<U256> = pushed.filter(|word| word.bit_len() <= 160).collect();
    for slot in cx.terms.stored_indices(&[storage]).0 {
        let value = cx.terms.select(storage, slot);
        // A packed address may begin at any byte.
        let windows =
            |value: U256| (0..=value.byte_len().saturating_sub(20)).map(move |at| (value >> (8 * at)) & mask(160));
        words.extend(cx.terms.value(value).into_iter().flat_map(windows));
        let mut place = cx.terms.value(slot);
        while let Some((_, _, input)) = place.and_then(|place| cx.terms.preimage_near(place)) {
            words.extend(input.chunks(32).map(U256::from_be_slice).filter(|word| word.bit_len() <= 160));
            place = input.last_chunk::<32>().map(|last| U256::from_be_bytes(*last));
        }
    }
    Ok(words.into_iter().filter(|word| word.bit_len() > NAMED_BITS).map(address_of).collect())
}

/// The accounts with code, apart from the harness's own.
pub fn contracts(cx: &mut Cx<'_>) -> Result<Vec<Address>, Stop> {
    let mut all = Vec::new();
    for account in Evm::accounts(cx)? {
        let is_own =
            Harness::ACCOUNTS.iter().any(|&(own, _)| own == account) || account == crate::harness::CREATE2_DEPLOYER;
        all.extend((!is_own && Evm::has_code(cx, account)?).then_some(account));
    }
    Ok(all)
}

/// Finds the addresses that the set-up has named.
pub fn after_set_up(evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (contracts, accounts) = (contracts(cx)?, Evm::accounts(cx)?);
    let mut named = BTreeSet::from_iter(accounts.iter().copied());
    for &account in &contracts {
        named.extend(addresses_in(evm, account, cx)?);
    }
    for address in named.into_iter().filter(|address| !contracts.contains(address)) {
        let index = cx.terms.constant(160, address.into_word().into());
        Evm::store(cx, cell(Cell::IsNamed), index, ONE);
    }
    cx.set(cell(Cell::AccountsOfSetUp), word(accounts.len()));
    Ok(())
}

fn uses_cheatcodes(code: &Code) -> bool {
    code.bytes().windows(VM.len()).any(|bytes| bytes == VM.as_slice())
}

fn mark_handlers(evm: &Evm, options: &Options, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let (contracts, test) = (contracts(cx)?, transactions::test_contract(evm, cx)?);
    let mut outside = BTreeSet::new();
    for &account in &contracts {
        let is_test = |source: &std::path::Path| {
            source.starts_with(&evm.host.project.config.tests) || source.to_string_lossy().ends_with(".t.sol")
        };
        outside.extend(identify(evm, account, cx)?.is_none_or(|(it, _)| !is_test(&it.source)).then_some(account));
    }
    for account in contracts {
        let is_target = options.targets.iter().any(|target| target.account == account);
        let is_handler = match account == test {
            true => is_target,
            false if uses_cheatcodes(&evm.code(cx, account)?.0) => true,
            false => is_target && !outside.contains(&account) && !addresses_in(evm, account, cx)?.is_disjoint(&outside),
        };
        if is_handler {
            cx.set(cell(Cell::IsHandler(account)), ONE);
        }
    }
    Ok(())
}

pub fn choose(evm: &Evm, world: World, cx: &mut Cx<'_>) -> Result<(), Stop> {
    cx.set(cell(Cell::World), word(world as usize));
    if cx.is_searching() {
        let digest = Answers::read(fixture(evm, cx)?, cx)?.digest();
        cx.set(cell(Cell::DigestOfAnswers), digest);
    }
    if cx.abstraction()? > Abstraction::None {
        cx.set(cell(Cell::CoversEveryLength), ONE);
    }
    Ok(())
}

/// From here on, the world that was chosen is in force.
pub fn open(evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if number(cx, Cell::World)? != World::Closed as usize && !is_open(cx)? {
        mark_handlers(evm, &*Options::of(evm, fixture(evm, cx)?, cx)?, cx)?;
        cx.set(cell(Cell::IsOpen), ONE);
        cx.set(cell(Cell::MayHaveUnknownCode), ONE);
        observe(cx, |_| Event::Opened);
    }
    Ok(())
}

fn give_unknown_code(address: Term, cx: &mut Cx<'_>) {
    let index = cx.terms.resize(address, 160);
    Evm::store(cx, cell(Cell::HasCode), index, UNKNOWN_CODE);
    cx.set(cell(Cell::MayHaveUnknownCode), ONE);
}

fn unknown_contract(number: usize, cx: &mut Cx<'_>) -> Term {
    address_word(cx.terms, Address::from_word(keccak256(format!("unknown contract {number}"))))
}

pub fn new_unknown_contract(cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let count = number(cx, Cell::UnknownContracts)?;
    cx.set(cell(Cell::UnknownContracts), word(count + 1));
    let address = unknown_contract(count, cx);
    give_unknown_code(address, cx);
    observe(cx, |cx| Event::UnknownContract(address_of(cx.likely(address).unwrap_or_default())));
    Ok(address)
}

fn is_among(address: Term, others: impl IntoIterator<Item = Term>, cx: &mut Cx<'_>) -> Term {
    let equal: Vec<Term> = others.into_iter().map(|other| cx.terms.eq(address, other)).collect();
    cx.terms.any(equal)
}

/// Whether nothing of the set-up's is at `address`, so that anyone may have put code there.
pub fn is_stranger(address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let (index, least) = (cx.terms.resize(address, 160), cx.terms.constant(256, U256::ONE << NAMED_BITS));
    let (is_named, is_taken) = (Evm::load(cx, cell(Cell::IsNamed), index), is_deployed(address, cx)?);
    let conditions = [cx.terms.is_zero(is_named), cx.terms.ule(least, address), cx.terms.not(is_taken)];
    Ok(cx.terms.all(conditions))
}

pub fn is_deployed(address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let code = Evm::for_account(cx, address, ZERO, |cx, account| Ok(cx.get(everypath_evm::Cell::Code(account))))?;
    let own = Vec::from_iter(Harness::ACCOUNTS.iter().map(|&(own, _)| address_word(cx.terms, own)));
    let (has_code, is_own) = (cx.terms.is_nonzero(code), is_among(address, own, cx));
    Ok(cx.terms.or(has_code, is_own))
}

/// Whether the open world lets `address` have any code.
fn is_eligible(evm: &Evm, address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    if !is_open(cx)? {
        return Ok(Term::FALSE);
    } else if evm.host.settings(cx)?.overrides_calls {
        return is_deployed(address, cx).map(|it| cx.terms.not(it));
    }
    cx.note(WHO_HAS_CODE);
    let (options, is_stranger) = (Options::of(evm, fixture(evm, cx)?, cx)?, is_stranger(address, cx)?);
    // A handler picks its own actors, so to send to one is not to act as the sender.
    let is_sender = match &options.listed_senders[..] {
        [] => Term::bool(options.targets.iter().any(|target| !is_handler(target.account, cx))),
        listed => is_among(address, listed.iter().copied(), cx),
    };
    let is_excluded = is_among(address, options.excluded_senders.iter().copied(), cx);
    let is_refused = [is_excluded, super::calls::is_precompile(address, cx), is_deployed(address, cx)?];
    let is_refused = cx.terms.any(is_refused);
    let is_allowed = cx.terms.not(is_refused);
    let may_send = cx.terms.and(is_sender, is_allowed);
    Ok(cx.terms.or(is_stranger, may_send))
}

pub fn is_unknown_contract(address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let given = Vec::from_iter((0..number(cx, Cell::UnknownContracts)?).map(|number| unknown_contract(number, cx)));
    Ok(is_among(address, given, cx))
}

/// Whether unknown code may ever run at `address`.
pub fn may_act(evm: &Evm, address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let ways = [is_eligible(evm, address, cx)?, is_unknown_contract(address, cx)?];
    Ok(cx.terms.any(ways))
}

/// Whether the origin of the transaction is at `address`, and was not given code. It then makes no other call.
pub fn is_plain_origin(address: Term, cx: &mut Cx<'_>) -> Term {
    let (origin, index) = (cx.get(everypath_evm::Cell::Env(Env::Origin)), cx.terms.resize(address, 160));
    let known = Evm::load(cx, cell(Cell::HasCode), index);
    let conditions = [cx.terms.eq(address, origin), cx.terms.ne(known, UNKNOWN_CODE)];
    cx.terms.all(conditions)
}

/// Between two transactions.
pub fn let_code_appear(cx: &mut Cx<'_>) {
    let epoch = cx.get(cell(Cell::Epoch));
    let epoch = cx.terms.add(epoch, ONE);
    cx.set(cell(Cell::Epoch), epoch);
}

/// Whether `address` has such code. An input decides that when it is first asked. Code can also appear between
/// transactions, which only an induction follows.
pub fn has_unknown_code(evm: &Evm, address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let may_have = cx.get(cell(Cell::MayHaveUnknownCode));
    if cx.specialise(may_have) == Some(U256::ZERO) {
        return Ok(Term::FALSE);
    }
    cx.refuse_in_summary()?;
    let index = cx.terms.resize(address, 160);
    let mut known = Evm::load(cx, cell(Cell::HasCode), index);
    if is_open(cx)? {
        let (is_eligible, epoch) = (is_eligible(evm, address, cx)?, cx.get(cell(Cell::Epoch)));
        let (is_chosen, none_now) = (cx.input(Sort::Bool)?, cx.terms.add(NO_CODE, epoch));
        let (has_code, mut is_new) = (cx.terms.and(is_eligible, is_chosen), cx.terms.is_zero(known));
        if cx.is_symbolic() && epoch != ZERO {
            let is_settled = is_among(known, [ZERO, UNKNOWN_CODE, none_now], cx);
            let is_stale = cx.terms.not(is_settled);
            let appears = cx.terms.and(is_stale, has_code);
            if cx.abstraction()? == Abstraction::None && cx.decide(appears)? {
                return Err(Stop::Cut(CODE_STAYS_AWAY.into()));
            }
            is_new = cx.terms.or(is_new, is_stale);
        }
        let drawn = cx.terms.ite(has_code, UNKNOWN_CODE, none_now);
        known = cx.terms.ite(is_new, drawn, known);
        Evm::store(cx, cell(Cell::HasCode), index, known);
    }
    let (is_unknown, is_taken) = (cx.terms.eq(known, UNKNOWN_CODE), is_deployed(address, cx)?);
    // An induction has forgotten that none was ever given code.
    let is_precompile = super::calls::is_precompile(address, cx);
    let is_taken = cx.terms.or(is_taken, is_precompile);
    let (is_free, before) = (cx.terms.not(is_taken), cx.get(cell(Cell::HasMetUnknownCode)));
    let has_code = cx.terms.and(is_unknown, is_free);
    let has_met = cx.terms.ite(has_code, ONE, before);
    cx.set(cell(Cell::HasMetUnknownCode), has_met);
    if has_code == Term::TRUE {
        observe(cx, |cx| Event::HasCode(address_of(cx.likely(address).unwrap_or_default())));
    }
    Ok(has_code)
}

/// Forgets each contract that a call has created past the first `kept` accounts, if it can. It then looks like unknown
/// code, but may do more, so see `require_none_dissolved`.
pub fn dissolve_creations(evm: &Evm, kept: usize, cx: &mut Cx<'_>) -> Result<(), Stop> {
    while cx.abstraction()? == Abstraction::Allocation
        && let Some(account) = Evm::newest_creation(cx, kept)?
    {
        let is_target = Options::of(evm, fixture(evm, cx)?, cx)?.targets.iter().any(|it| it.account == account);
        let is_destroyed = !cx.get(everypath_evm::Cell::Destroyed(account)).is_zero();
        if is_target || is_destroyed || !Evm::has_code(cx, account)? {
            break;
        }
        let address = Evm::address(cx, account);
        cx.set(cell(Cell::HasDissolved), ONE);
        evm.dissolve(cx, account)?;
        give_unknown_code(address, cx);
    }
    Ok(())
}

/// Comes before anything that could run such a contract, or look inside it.
pub fn require_none_dissolved(cx: &mut Cx<'_>) -> Result<(), Stop> {
    if cx.abstraction()? != Abstraction::Allocation {
        return Ok(());
    }
    let has_dissolved = cx.get(cell(Cell::HasDissolved));
    let has_dissolved = cx.terms.is_nonzero(has_dissolved);
    match cx.decide(has_dissolved)? {
        true => Err(Stop::gave_up("one of any number of contracts that calls have created may be used")),
        false => Ok(()),
    }
}
