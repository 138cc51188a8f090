//! The storage hooks of forge's symbolic engine, which call a test back after each load or store.
//!
//! All their state is in cells, so a summary is pinned to the hooks that it was made under, and holds their effects.

use super::{Arguments, Table, misused, reply};
use crate::harness::encode::{Encoded, results};
use crate::harness::inspection::Inspector;
use crate::harness::records::{List, Record};
use crate::harness::{Cell, Cx, Evm, Step, VM, cell, number};
use alloy_json_abi::Function;
use alloy_primitives::{Address, B256, Selector};
use everypath_evm::{Callback, Data, ONE, Opaque, Slot, ZERO, address_word, context, inspect, word};
use everypath_exec::Stop;
use everypath_term::Term;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    Mapping,
}

/// The words of a record in `Hooks`.
const ACCOUNT: u8 = 0;
const KIND: u8 = 1;
const ROOT: u8 = 2;
const LISTENER: u8 = 3;
const SELECTOR: u8 = 4;

pub(super) fn register(table: &mut Table) {
    for (signature, kind) in [
        ("registerSloadHook(address,bytes4)", Kind::Load),
        ("registerSstoreHook(address,bytes4)", Kind::Store),
        ("registerMappingSstoreHook(address,bytes32,bytes4)", Kind::Mapping),
    ] {
        table.add(signature, move |_, arguments, cx| add(kind, arguments, cx));
    }
}

fn add(kind: Kind, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let account = arguments.account(0, cx)?;
    let (key, listener) = (address_word(cx.terms, account), context(cx, Slot::Caller));
    if kind == Kind::Store && !hooks(Kind::Mapping, account, cx)?.is_empty() {
        return misused(cx, "cannot register raw SSTORE hook: mapping SSTORE hooks already exist for target");
    } else if kind == Kind::Mapping && !hooks(Kind::Store, account, cx)?.is_empty() {
        return misused(cx, "cannot register mapping SSTORE hook: raw SSTORE hook already exists for target");
    } else if kind == Kind::Mapping {
        Inspector::Hooks.switch(true, cx)?;
        // Only hashes that come after this count. No account has such a key.
        let nobody = cx.terms.ones(256);
        hashes(account, cx)?.into_iter().for_each(|hash| hash.set(cx, ACCOUNT, nobody));
    }
    let (root, selector) = if kind == Kind::Mapping { (arguments.word(1), 2) } else { (ZERO, 1) };
    List::Hooks.push(cx, &[key, word(kind as usize), root, listener, arguments.word(selector)], &[])?;
    reply(cx, &[])
}

/// The latest first.
fn about(list: List, account: Address, cx: &mut Cx<'_>) -> Result<Vec<Record>, Stop> {
    let mut own = Vec::new();
    for record in list.records(cx)?.into_iter().rev() {
        let key = record.get(cx, ACCOUNT);
        own.extend((account.into_word() == B256::from(cx.concrete(key, "the account of a hook")?)).then_some(record));
    }
    Ok(own)
}

fn hooks(kind: Kind, account: Address, cx: &mut Cx<'_>) -> Result<Vec<Record>, Stop> {
    let mut own = Vec::new();
    for hook in about(List::Hooks, account, cx)? {
        own.extend((hook.number(cx, KIND)? == kind as usize).then_some(hook));
    }
    Ok(own)
}

/// Each has the account, a hash, and the key and the slot that gave it.
fn hashes(account: Address, cx: &mut Cx<'_>) -> Result<Vec<Record>, Stop> {
    about(List::HookedHashes, account, cx)
}

pub fn is_in_callback(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::IsInCallback)? != 0)
}

/// Whether a callback is under way, which sees the list as empty.
pub fn hides(list: List, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    use List::*;
    let is_expected = matches!(list, ExpectedRevert | ExpectedEmits | ExpectedCalls | ExpectedCreations | Creations);
    let is_other = matches!(list, Mocks | Redirects | AssumedNoRevert | AcceptedReverts | Logs | Accesses);
    Ok((is_expected || is_other) && is_in_callback(cx)?)
}

/// Comes before `KECCAK256`.
pub fn before_hash(cx: &mut Cx<'_>) -> Result<(), Stop> {
    let key = context(cx, Slot::Account);
    let account = everypath_evm::address_of(cx.concrete(key, "an address")?);
    let is_pair = cx.terms.eq(cx.peek(1), word(64));
    if is_in_callback(cx)? || hooks(Kind::Mapping, account, cx)?.is_empty() || !cx.decide(is_pair)? {
        return Ok(());
    }
    let input = inspect::read_memory(cx, cx.peek(0), 64)?;
    let hash = Opaque::Keccak.of(cx, &input);
    if !hashes(account, cx)?.into_iter().any(|known| known.get(cx, 1) == hash) {
        List::HookedHashes.push(cx, &[key, hash, input.words[0], input.words[1]], &[])?;
    }
    Ok(())
}

/// A hash counts only in its own transaction.
pub fn forget_hashes(cx: &mut Cx<'_>) -> Result<(), Stop> {
    if List::HookedHashes.len(cx)? > 0 { List::HookedHashes.clear(cx) } else { Ok(()) }
}

/// The key and the slot that were hashed to give `slot`.
fn origin(slot: Term, hashes: &[Record], cx: &mut Cx<'_>) -> Result<Option<[Term; 2]>, Stop> {
    let mut hashes: Vec<[Term; 4]> = hashes.iter().map(|hash| hash.words(cx)).collect();
    // Equal hashes have equal inputs, so the very same term saves a split for each of the others.
    hashes.sort_by_key(|&[_, hash, ..]| hash != slot);
    for [_, hash, key, parent] in hashes {
        let is_this = cx.terms.eq(hash, slot);
        if cx.decide(is_this)? {
            return Ok(Some([key, parent]));
        }
    }
    Ok(None)
}

/// The hook of the mapping that `slot` is an entry of, and the entry's keys.
fn mapping_hook(account: Address, slot: Term, cx: &mut Cx<'_>) -> Result<Option<(Record, Vec<Term>)>, Stop> {
    let (hashes, mut root, mut keys) = (hashes(account, cx)?, slot, Vec::new());
    while keys.len() < hashes.len()
        && let Some([key, parent]) = origin(root, &hashes, cx)?
    {
        keys.insert(0, key);
        root = parent;
    }
    for hook in hooks(Kind::Mapping, account, cx)?.into_iter().filter(|_| !keys.is_empty()) {
        let own = hook.get(cx, ROOT);
        let is_this = cx.terms.eq(own, root);
        if cx.decide(is_this)? {
            return Ok(Some((hook, keys)));
        }
    }
    Ok(None)
}

/// Comes before the access. `stored` is what a store writes.
pub fn callback(
    evm: &Evm,
    (account, slot, stored): (Address, Term, Option<Term>),
    cx: &mut Cx<'_>,
) -> Result<Option<Callback>, Stop> {
    if List::Hooks.len(cx)? == 0 || is_in_callback(cx)? {
        return Ok(None);
    }
    let (hook, keys) = match hooks(if stored.is_some() { Kind::Store } else { Kind::Load }, account, cx)?.first() {
        Some(&hook) => (hook, None),
        None if stored.is_none() => return Ok(None),
        None => match mapping_hook(account, slot, cx)? {
            Some((hook, keys)) => (hook, Some(keys)),
            None => return Ok(None),
        },
    };
    let mut parts = Vec::from([Evm::address(cx, account), slot].map(Encoded::word));
    if let Some(keys) = keys {
        parts.extend([Encoded::word(hook.get(cx, ROOT)), Encoded::words(keys)]);
    }
    if stored.is_some() {
        // A counterexample must say what symbolic storage held, though the contract never read it.
        super::symbolic::on_read(account, slot, cx);
    }
    parts.extend([evm.read_slot(cx, account, slot)?].into_iter().chain(stored).map(Encoded::word));
    let selector = hook.get(cx, SELECTOR);
    let mut input = Data::truncated(cx.terms, vec![selector], Selector::len_bytes());
    input.append(cx.terms, &results(parts));
    cx.set(cell(Cell::IsInCallback), ONE);
    Ok(Some(Callback { caller: address_word(cx.terms, VM), target: hook.get(cx, LISTENER), input }))
}

/// Whether this function of the account is a callback, and so no target unless it is named.
pub fn is_callback(account: Address, function: &Function, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(List::Hooks.records(cx)?.into_iter().any(|hook| {
        let selector = cx.terms.constant(256, B256::right_padding_from(&*function.selector()).into());
        [hook.get(cx, LISTENER), hook.get(cx, SELECTOR)] == [Evm::address(cx, account), selector]
    }))
}
