//! Cheatcodes that sign and attach the delegations of EIP-7702.

use super::{Arguments, Table, keys, misused, reply};
use crate::harness::records::List;
use crate::harness::{Cx, Evm, Step, broadcast};
use alloy_primitives::U256;
use everypath_evm::{CURVE_ORDER, Cell, DELEGATION, Data, Env, Need, ONE, Opaque, word};
use everypath_exec::Stop;
use everypath_term::Term;

/// What the signed message begins with.
const MAGIC: u8 = 5;

pub(super) fn register(table: &mut Table) {
    for (name, attaches) in [("signDelegation", false), ("signAndAttachDelegation", true)] {
        for last in ["", ",uint64", ",bool"] {
            table.add(&format!("{name}(address,uint256{last})"), move |evm, arguments, cx| {
                sign(evm, arguments, last, attaches, cx)
            });
        }
    }
    for last in ["", ",bool"] {
        table.add(&format!("attachDelegation((uint8,bytes32,bytes32,uint64,address){last})"), |evm, arguments, cx| {
            let [parity, r, s, nonce] = std::array::from_fn(|position| arguments.word(position));
            let (implementation, is_for_any_chain) = (arguments.address(4, cx), arguments.truth(5, cx));
            let (digest, v) = (digest(implementation, nonce, is_for_any_chain, cx)?, cx.terms.add(parity, word(27)));
            let (authority, half) =
                (Opaque::Recover.of_words(cx, &[digest, v, r, s]), cx.terms.constant(256, CURVE_ORDER >> 1));
            let conditions = [cx.terms.ule(parity, ONE), cx.terms.ule(s, half), cx.terms.is_nonzero(authority)];
            let is_valid = cx.terms.all(conditions);
            if !cx.decide(is_valid)? {
                return misused(cx, "the signature of the delegation is not valid");
            }
            attach(evm, [authority, implementation, nonce], &[], cx)
        });
    }
}

fn rlp_number(value: U256) -> Vec<u8> {
    match value.to_be_bytes_trimmed_vec()[..] {
        [byte @ ..0x80] => vec![byte],
        ref digits => [&[0x80 + digits.len() as u8], digits].concat(),
    }
}

/// Of the chain, the implementation and the nonce, as an RLP list.
fn digest(implementation: Term, nonce: Term, is_for_any_chain: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    let chain = cx.get(Cell::Env(Env::ChainId));
    let chain = if cx.decide(is_for_any_chain)? { U256::ZERO } else { cx.concrete(chain, "the id of the chain")? };
    let (chain, nonce) =
        (rlp_number(U256::from(chain.wrapping_to::<u64>())), rlp_number(cx.concrete(nonce, "a nonce")?));
    let start = [&[MAGIC, 0xc0 + (chain.len() + 21 + nonce.len()) as u8], &chain[..], &[0x80 + 20]].concat();
    let mut message = Data::from_bytes(cx.terms, &start);
    for part in [address_bytes(implementation, cx), Data::from_bytes(cx.terms, &nonce)] {
        message.append(cx.terms, &part);
    }
    Ok(Opaque::Keccak.of(cx, &message))
}

fn address_bytes(address: Term, cx: &mut Cx<'_>) -> Data {
    Data::from_words(vec![address]).slice(cx.terms, 12, 20)
}

/// It follows that of the authority's last delegation, or that of the transaction if the authority sends it.
fn next_nonce(evm: &Evm, authority: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
    evm.load_account(cx, authority, Need::Account)?;
    Evm::warm_account(cx, authority);
    let own = Evm::nonce(cx, authority)?;
    let mut earlier: Vec<[Term; 2]> = broadcast::in_force(cx)?.map(|(sender, _)| [sender, own]).into_iter().collect();
    earlier.extend(List::Delegations.records(cx)?.into_iter().map(|delegation| delegation.words(cx)));
    Ok(earlier.into_iter().fold(own, |otherwise, [account, nonce]| {
        let (is_it, next) = (cx.terms.eq(account, authority), cx.terms.add(nonce, ONE));
        cx.terms.ite(is_it, next, otherwise)
    }))
}

fn sign(evm: &Evm, arguments: &Arguments, last: &str, attaches: bool, cx: &mut Cx<'_>) -> Step {
    let (implementation, key) = (arguments.address(0, cx), arguments.word(1));
    let Some(authority) = keys::owner(key, cx)? else { return keys::refuse_key(key, cx) };
    let nonce = if last == ",uint64" { arguments.word(2) } else { next_nonce(evm, authority, cx)? };
    let is_for_any_chain = if last == ",bool" { arguments.truth(2, cx) } else { Term::FALSE };
    let digest = digest(implementation, nonce, is_for_any_chain, cx)?;
    let [v, r, s] = keys::signatures::signature(key, authority, digest, cx)?;
    let signed = [cx.terms.sub(v, word(27)), r, s, nonce, implementation];
    if attaches { attach(evm, [authority, implementation, nonce], &signed, cx) } else { reply(cx, &signed) }
}

fn attach(evm: &Evm, [authority, implementation, nonce]: [Term; 3], answer: &[Term], cx: &mut Cx<'_>) -> Step {
    let expected = next_nonce(evm, authority, cx)?;
    let (is_next, clears) = (cx.terms.eq(nonce, expected), cx.terms.is_zero(implementation));
    if !cx.decide(is_next)? {
        let [authority, expected, given] = [authority, expected, nonce].map(|term| cx.likely(term).unwrap_or_default());
        return misused(cx, &format!("invalid nonce for {authority:#042x}: expected {expected}, got {given}"));
    }
    let mut code = Data::default();
    if !cx.decide(clears)? {
        code = Data::from_bytes(cx.terms, &DELEGATION);
        let address = address_bytes(implementation, cx);
        code.append(cx.terms, &address);
    }
    let account = Evm::account(cx, authority)?;
    super::state::replace_code(evm, account, &code, cx)?;
    List::Delegations.push(cx, &[authority, nonce], &[])?;
    reply(cx, answer)
}
