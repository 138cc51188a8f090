//! Cheatcodes on the block, accounts, senders and keys.

use super::assertions::{fails_at_once, raise_flag};
use super::{Arguments, Table, refuse, reply};
use crate::harness::{self, Cx, Event, Evm, Step, VM, observe, prank};
use alloy_primitives::{Address, uint};
use everypath_engine::Stop;
use everypath_evm::{Cell, Env, Opaque, ZERO, address_of, word};
use everypath_term::{Term, U256};

const CURVE_ORDER: U256 = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);
/// `bytes32("failed")`: where DSTest raises its flag, in the storage of `vm`.
const FLAG_SLOT: U256 = uint!(0x6661696c65640000000000000000000000000000000000000000000000000000_U256);

pub fn register(table: &mut Table) {
    let setters = [
        ("warp(uint256)", Env::Timestamp),
        ("roll(uint256)", Env::Number),
        ("coinbase(address)", Env::Coinbase),
        ("prevrandao(bytes32)", Env::Prevrandao),
        ("prevrandao(uint256)", Env::Prevrandao),
    ];
    for (signature, name) in setters {
        table.add(signature, move |_, arguments, cx| {
            cx.set(Cell::Env(name), arguments.word(0));
            reply(cx, &[])
        });
    }
    for (signature, name) in [("fee(uint256)", Env::BaseFee), ("chainId(uint256)", Env::ChainId)] {
        table.add(signature, move |_, arguments, cx| {
            let most = cx.terms.number(256, u64::MAX);
            let fits = cx.terms.ule(arguments.word(0), most);
            if !cx.decide(fits)? {
                return refuse(cx, "the value must be less than 2^64");
            }
            cx.set(Cell::Env(name), arguments.word(0));
            reply(cx, &[])
        });
    }
    for (signature, name) in [("getBlockTimestamp()", Env::Timestamp), ("getBlockNumber()", Env::Number)] {
        table.add(signature, move |_, _, cx| {
            let value = cx.get(Cell::Env(name));
            reply(cx, &[value])
        });
    }
    for (name, is_lasting) in [("prank", false), ("startPrank", true)] {
        table.add(&format!("{name}(address)"), move |_, arguments, cx| start_prank(arguments, None, is_lasting, cx));
        table.add(&format!("{name}(address,address)"), move |_, arguments, cx| {
            let origin = arguments.address(1, cx);
            start_prank(arguments, Some(origin), is_lasting, cx)
        });
    }
    table.add("stopPrank()", |_, _, cx| prank::stop(cx).and_then(|()| reply(cx, &[])));
    table.add("deal(address,uint256)", |_, arguments, cx| {
        Evm::set_balance(cx, arguments.word(0), arguments.word(1));
        reply(cx, &[])
    });
    table.add("load(address,bytes32)", load);
    table.add("store(address,bytes32,bytes32)", store);
    table.add("etch(address,bytes)", etch);
    table.add("addr(uint256)", address_of_key);
    table.add("sign(uint256,bytes32)", sign);
    table.add("label(address,string)", |_, arguments, cx| {
        observe(cx, |cx| {
            Event::Label(address_of(cx.likely(arguments.word(0)).unwrap_or_default()), arguments.label(1, cx))
        });
        reply(cx, &[])
    });
    // Gas is not counted anyway.
    for signature in ["infiniteGas()", "pauseGasMetering()", "resumeGasMetering()"] {
        table.add(signature, |_, _, cx| reply(cx, &[]));
    }
}

/// Discarding the inputs that misuse a cheatcode would hide them, so a `check` stops here.
fn misused(cx: &mut Cx<'_>, message: &str) -> Step {
    if fails_at_once(cx)? {
        Err(Stop::unsupported(format!("a cheatcode is misused: {message}")))
    } else {
        refuse(cx, message)
    }
}

fn start_prank(arguments: &Arguments, origin: Option<Term>, is_lasting: bool, cx: &mut Cx<'_>) -> Step {
    let sender = arguments.address(0, cx);
    match prank::start(cx, sender, origin, is_lasting)? {
        Some(why_not) => misused(cx, why_not),
        None => reply(cx, &[]),
    }
}

fn is_flag(account: Address, slot: Term, cx: &mut Cx<'_>) -> bool {
    account == VM && cx.specialise(slot) == Some(FLAG_SLOT)
}

fn load(_: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (account, slot) = (arguments.account(0, cx)?, arguments.word(1));
    let value = match is_flag(account, slot, cx) {
        true => cx.get(harness::cell(harness::Cell::HasFailed)),
        false => Evm::load(cx, Cell::Storage(account), slot),
    };
    reply(cx, &[value])
}

fn store(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (account, slot, value) = (arguments.account(0, cx)?, arguments.word(1), arguments.word(2));
    if evm.is_precompile(account) {
        return misused(cx, "cannot use a precompile as an argument");
    } else if !is_flag(account, slot, cx) {
        Evm::store(cx, Cell::Storage(account), slot, value);
        return reply(cx, &[]);
    }
    let is_raised = cx.terms.is_nonzero(value);
    if cx.decide(is_raised)? {
        observe(cx, |cx| Event::AssertionFailed { message: "assertion failed".into(), sites: cx.backtrace() });
        return raise_flag(cx);
    }
    cx.set(harness::cell(harness::Cell::HasFailed), ZERO);
    reply(cx, &[])
}

fn etch(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (account, code) = (arguments.account(0, cx)?, arguments.bytes(1, cx)?);
    if evm.is_precompile(account) {
        return misused(cx, "cannot use a precompile as an argument");
    }
    evm.set_code(cx, account, &code)?;
    reply(cx, &[])
}

/// `None` if it is no private key.
fn owner(key: Term, cx: &mut Cx<'_>) -> Result<Option<Term>, Stop> {
    let order = cx.terms.constant(256, CURVE_ORDER);
    let (is_nonzero, is_below) = (cx.terms.is_nonzero(key), cx.terms.ult(key, order));
    let is_valid = cx.terms.and(is_nonzero, is_below);
    Ok(cx.decide(is_valid)?.then(|| Opaque::AddressOfKey.of_words(cx, &[key])))
}

const BAD_KEY: &str = "a private key must be above zero and below the order of secp256k1";

fn address_of_key(_: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    match owner(arguments.word(0), cx)? {
        Some(address) => reply(cx, &[address]),
        None => refuse(cx, BAD_KEY),
    }
}

fn sign(_: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (key, digest) = (arguments.word(0), arguments.word(1));
    let Some(signer) = owner(key, cx)? else { return refuse(cx, BAD_KEY) };
    let [r, s, parity] =
        [Opaque::SignatureR, Opaque::SignatureS, Opaque::SignatureParity].map(|part| part.of_words(cx, &[key, digest]));
    let v = cx.terms.add(parity, word(27));
    // True of every signature that forge makes, so no input is lost.
    let (recovered, half) =
        (Opaque::Recover.of_words(cx, &[digest, v, r, s]), cx.terms.constant(256, CURVE_ORDER >> 1));
    let facts = [cx.terms.eq(recovered, signer), cx.terms.ule(s, half), cx.terms.is_nonzero(r), cx.terms.is_nonzero(s)];
    let facts = cx.terms.all(facts);
    cx.assume(facts)?;
    reply(cx, &[v, r, s])
}
