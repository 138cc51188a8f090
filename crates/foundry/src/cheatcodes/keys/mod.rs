//! Private keys and signatures.

mod curves;
pub mod signatures;
mod wallets;

use super::{Answer, Arguments, Refusal, Table, labels, misused, refuse, reply};
use crate::harness::records::List;
use crate::harness::{Cx, Step};
use everypath_evm::{CURVE_ORDER, Data, Opaque, word};
use everypath_exec::Stop;
use everypath_term::{Op, Term, U256};
use signatures::signature;

const KEYS_DIFFER: &str = "different private keys have different addresses, none of them zero";

/// An address, the two coordinates of a public key, and the private key.
const WALLET: &str = "(address,uint256,uint256,uint256)";

/// Finds the key to sign with.
type Signer = fn(&Arguments, &mut Cx<'_>) -> Answer<Term>;

pub fn register(table: &mut Table) {
    table.add("addr(uint256)", |_, arguments, cx| match owner(arguments.word(0), cx)? {
        Some(address) => reply(cx, &[address]),
        None => refuse_key(arguments.word(0), cx),
    });
    // The digest is the word at this position.
    let signers: [(String, usize, Signer); 4] = [
        ("uint256,".into(), 1, |arguments, _| Ok(arguments.word(0))),
        (format!("{WALLET},"), 4, |arguments, _| Ok(arguments.word(3))),
        ("address,".into(), 1, |arguments, cx| wallets::key_of(Some(arguments.word(0)), cx)),
        (String::new(), 0, |_, cx| wallets::key_of(None, cx)),
    ];
    for (kinds, position, signer) in signers {
        for (name, is_compact) in [("sign", false), ("signCompact", true)] {
            table.add(&format!("{name}({kinds}bytes32)"), move |_, arguments, cx| match signer(arguments, cx) {
                Ok(key) => reply_signature(key, arguments.word(position), is_compact, cx),
                Err(Refusal::Revert(message)) => misused(cx, &message),
                Err(Refusal::Stop(stop)) => Err(stop),
            });
        }
    }
    table.add("createWallet(uint256)", |_, arguments, cx| wallet(arguments.word(0), None, cx));
    table.add("createWallet(uint256,string)", |_, arguments, cx| {
        wallet(arguments.word(0), Some(&arguments.bytes(1, cx)?), cx)
    });
    table.add("createWallet(string)", |_, arguments, cx| {
        let name = arguments.bytes(0, cx)?;
        wallet(Opaque::Keccak.of(cx, &name), Some(&name), cx)
    });
    curves::register(table);
    wallets::register(table);
}

/// Forge's error for a key that is out of range.
fn bad_key(is_zero: bool, curve: &str, order: U256) -> String {
    if is_zero {
        "private key cannot be 0".into()
    } else {
        format!("private key must be less than the {curve} curve order ({order})")
    }
}

/// For a `key` that has no `owner`.
pub fn refuse_key(key: Term, cx: &mut Cx<'_>) -> Step {
    let is_zero = cx.terms.is_zero(key);
    let message = bad_key(cx.decide(is_zero)?, "Secp256k1", CURVE_ORDER);
    refuse(cx, &message)
}

/// `None` if it is no private key.
pub fn owner(key: Term, cx: &mut Cx<'_>) -> Result<Option<Term>, Stop> {
    let order = cx.terms.constant(256, CURVE_ORDER);
    let (is_nonzero, is_below) = (cx.terms.is_nonzero(key), cx.terms.ult(key, order));
    let is_valid = cx.terms.and(is_nonzero, is_below);
    if !cx.decide(is_valid)? {
        return Ok(None);
    }
    let address = Opaque::AddressOfKey.of_words(cx, &[key]);
    let mut facts = vec![cx.terms.is_nonzero(address)];
    for earlier in List::Keys.records(cx)? {
        let [other_key, other_address] = earlier.words(cx);
        if other_key == key {
            return Ok(Some(address));
        }
        let (same_key, same_address) = (cx.terms.eq(key, other_key), cx.terms.eq(address, other_address));
        facts.push(cx.terms.eq(same_key, same_address));
    }
    let facts = cx.terms.all(facts);
    if facts != Term::TRUE {
        cx.note(KEYS_DIFFER);
        cx.assume(facts)?;
    }
    List::Keys.push(cx, &[key, address], &[])?;
    Ok(Some(address))
}

fn wallet(key: Term, label: Option<&Data>, cx: &mut Cx<'_>) -> Step {
    let Some(address) = owner(key, cx)? else { return refuse_key(key, cx) };
    label.into_iter().for_each(|label| labels::set(address, label, cx));
    let [x, y] = [Opaque::PublicKeyX, Opaque::PublicKeyY].map(|coordinate| coordinate.of_words(cx, &[key]));
    reply(cx, &[address, x, y, key])
}

fn reply_signature(key: Term, digest: Term, is_compact: bool, cx: &mut Cx<'_>) -> Step {
    let Some(signer) = owner(key, cx)? else { return refuse_key(key, cx) };
    match signature(key, signer, digest, cx)? {
        [v, r, s] if is_compact => {
            let parity = cx.terms.sub(v, word(27));
            let top = cx.terms.binary(Op::Shl, parity, word(255));
            let rest = cx.terms.binary(Op::Or, top, s);
            reply(cx, &[r, rest])
        }
        parts => reply(cx, &parts),
    }
}
