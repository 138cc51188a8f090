//! Cheatcodes on the block, accounts and senders.

use super::assertions::raise_flag;
use super::{Arguments, Table, keys, misused, refuse, reply, symbolic};
use crate::harness::{self, CREATE2_DEPLOYER, Cx, Event, Evm, Step, VM, observe, prank};
use alloy_primitives::uint;
use everypath_evm::{Cell, Env, Fork, ONE, ZERO, address_of, address_word, word};
use everypath_exec::Stop;
use everypath_term::{Sort, Term, U256};

/// `bytes32("failed")`: where DSTest raises its flag, in the storage of `vm`.
const FLAG_SLOT: U256 = uint!(0x6661696c65640000000000000000000000000000000000000000000000000000_U256);

pub fn register(table: &mut Table) {
    let setters = [
        ("warp(uint256)", Env::Timestamp),
        ("roll(uint256)", Env::Number),
        ("coinbase(address)", Env::Coinbase),
        ("prevrandao(bytes32)", Env::Prevrandao),
        ("prevrandao(uint256)", Env::Prevrandao),
        // Forge refuses it after the merge, but Halmos takes it.
        ("difficulty(uint256)", Env::Prevrandao),
        ("blobBaseFee(uint256)", Env::BlobBaseFee),
    ];
    for (signature, name) in setters {
        table.add(signature, move |_, arguments, cx| {
            cx.set(Cell::Env(name), arguments.word(0));
            reply(cx, &[])
        });
    }
    for (signature, name) in
        [("fee(uint256)", Env::BaseFee), ("chainId(uint256)", Env::ChainId), ("txGasPrice(uint256)", Env::GasPrice)]
    {
        table.add(signature, move |_, arguments, cx| {
            let most = cx.terms.number(256, u64::MAX);
            let fits = cx.terms.ule(arguments.word(0), most);
            if !super::assertions::fails_at_once(cx)? && !cx.decide(fits)? {
                return refuse(cx, "the value must be less than 2^64");
            }
            cx.set(Cell::Env(name), arguments.word(0));
            reply(cx, &[])
        });
    }
    for (signature, name) in [
        ("getBlockTimestamp()", Env::Timestamp),
        ("getBlockNumber()", Env::Number),
        ("getChainId()", Env::ChainId),
        ("getBlobBaseFee()", Env::BlobBaseFee),
    ] {
        table.add(signature, move |_, _, cx| {
            let value = cx.get(Cell::Env(name));
            reply(cx, &[value])
        });
    }
    for (name, kind) in [("prank", 0), ("startPrank", prank::LASTING)] {
        for (origin, sets_origin) in [("", false), (",address", true)] {
            table.add(&format!("{name}(address{origin})"), move |_, arguments, cx| {
                let (sender, origin) = (arguments.address(0, cx), sets_origin.then(|| arguments.address(1, cx)));
                start_prank(sender, origin, kind, cx)
            });
        }
    }
    table.add("stopPrank()", |_, _, cx| prank::stop(cx).and_then(|()| reply(cx, &[])));
    for (name, kind) in [("broadcast", prank::BROADCASTS), ("startBroadcast", prank::BROADCASTS | prank::LASTING)] {
        table.add(&format!("{name}()"), move |_, _, cx| {
            let sender = cx.get(Cell::Env(Env::Origin));
            start_prank(sender, Some(sender), kind, cx)
        });
        table.add(&format!("{name}(address)"), move |_, arguments, cx| {
            let sender = arguments.address(0, cx);
            start_prank(sender, Some(sender), kind, cx)
        });
        table.add(&format!("{name}(uint256)"), move |_, arguments, cx| match keys::owner(arguments.word(0), cx)? {
            Some(sender) => start_prank(sender, Some(sender), kind, cx),
            None => refuse(cx, keys::BAD_KEY),
        });
    }
    table.add("stopBroadcast()", |_, _, cx| match prank::stop_broadcast(cx)? {
        true => reply(cx, &[]),
        false => misused(cx, "no broadcast in progress to stop"),
    });
    table.add("blobhashes(bytes32[])", |_, arguments, cx| {
        let ((length, hashes), none) = (arguments.array(0, cx)?, cx.terms.filled(256, ZERO));
        cx.set(Cell::BlobHashes, none);
        (0..length).for_each(|position| Evm::store(cx, Cell::BlobHashes, word(position), hashes.word(position)));
        reply(cx, &[])
    });
    table.add("deal(address,uint256)", |_, arguments, cx| {
        Evm::set_balance(cx, arguments.word(0), arguments.word(1));
        wrote_directly(cx)
    });
    table.add("load(address,bytes32)", load);
    table.add("store(address,bytes32,bytes32)", store);
    table.add("etch(address,bytes)", etch);
    table.add("setBlockhash(uint256,bytes32)", set_block_hash);
    table.add("copyStorage(address,address)", |_, arguments, cx| {
        let (from, to) = (arguments.account(0, cx)?, arguments.account(1, cx)?);
        let storage = cx.get(Cell::Storage(from));
        cx.set(Cell::Storage(to), storage);
        reply(cx, &[])
    });
    table.add("skip(bool)", skip);
    table.add("skip(bool,string)", skip);
    register_nonces(table);
    table.add("label(address,string)", |_, arguments, cx| {
        observe(cx, |cx| {
            Event::Label(address_of(cx.likely(arguments.word(0)).unwrap_or_default()), arguments.label(1, cx))
        });
        reply(cx, &[])
    });
    // Gas is not counted anyway, and there is no fork to persist across.
    let without_effect = [
        "infiniteGas()",
        "pauseGasMetering()",
        "resumeGasMetering()",
        "resetGasMetering()",
        "cool(address)",
        "coolSlot(address,bytes32)",
        "warmSlot(address,bytes32)",
        "pauseTracing()",
        "resumeTracing()",
        "breakpoint(string)",
        "breakpoint(string,bool)",
        "allowCheatcodes(address)",
        "makePersistent(address)",
        "makePersistent(address,address)",
        "makePersistent(address,address,address)",
        "makePersistent(address[])",
        "setSeed(uint256)",
        "startSnapshotGas(string)",
        "startSnapshotGas(string,string)",
        "snapshotValue(string,uint256)",
        "snapshotValue(string,string,uint256)",
    ];
    for signature in [
        "stopSnapshotGas()",
        "stopSnapshotGas(string)",
        "stopSnapshotGas(string,string)",
        "snapshotGasLastCall(string)",
        "snapshotGasLastCall(string,string)",
    ] {
        table.add(signature, |_, _, cx| gas_figures(1, cx));
    }
    table.add("lastCallGas()", |_, _, cx| gas_figures(5, cx));
    // The first two contexts are any kind of test, and `forge test`.
    table.add("isContext(uint8)", |_, arguments, cx| {
        let is_test = cx.terms.ule(arguments.word(0), ONE);
        let is_test = cx.terms.bit(is_test, 256);
        reply(cx, &[is_test])
    });
    for signature in without_effect {
        table.add(signature, |_, _, cx| reply(cx, &[]));
    }
    table.add("setGas(uint256)", |_, _, cx| {
        cx.note("kevm.setGas has no effect");
        reply(cx, &[])
    });
}

fn register_nonces(table: &mut Table) {
    table.add("getNonce(address)", |_, arguments, cx| {
        let address = arguments.address(0, cx);
        let nonce = Evm::for_account(cx, address, ZERO, |cx, account| Ok(cx.get(Cell::Nonce(account))))?;
        reply(cx, &[nonce])
    });
    for (name, may_lower) in [("setNonce", false), ("setNonceUnsafe", true)] {
        table.add(&format!("{name}(address,uint64)"), move |_, arguments, cx| {
            let account = arguments.account(0, cx)?;
            let current = cx.get(Cell::Nonce(account));
            let is_lower = cx.terms.ult(arguments.word(1), current);
            if !may_lower && cx.decide(is_lower)? {
                return misused(cx, "the new nonce is lower than the current one");
            }
            Evm::set_nonce(cx, account, arguments.word(1)).and_then(|()| wrote_directly(cx))
        });
    }
    table.add("resetNonce(address)", |_, arguments, cx| {
        let account = arguments.account(0, cx)?;
        let has_code = Evm::has_code(cx, account)?;
        Evm::set_nonce(cx, account, word(has_code.into())).and_then(|()| wrote_directly(cx))
    });
    table.add("computeCreateAddress(address,uint256)", |_, arguments, cx| {
        let Ok(nonce) = cx.concrete(arguments.word(1), "a nonce")?.try_into() else {
            return refuse(cx, "nonce must be less than 2^64");
        };
        let address = Evm::address_by_nonce(cx, arguments.word(0), nonce);
        reply(cx, &[address])
    });
    for (deployer, is_given) in [("", false), (",address", true)] {
        table.add(&format!("computeCreate2Address(bytes32,bytes32{deployer})"), move |_, arguments, cx| {
            let deployer = if is_given { arguments.word(2) } else { address_word(cx.terms, CREATE2_DEPLOYER) };
            let address = Evm::address_by_salt(cx, deployer, arguments.word(0), arguments.word(1));
            reply(cx, &[address])
        });
    }
}

fn wrote_directly(cx: &mut Cx<'_>) -> Step {
    if !super::assertions::fails_at_once(cx)? {
        for counter in [harness::Cell::DirectWritesMade, harness::Cell::DirectWritesKept].map(harness::cell) {
            let count = cx.get(counter);
            let count = cx.terms.add(count, ONE);
            cx.set(counter, count);
        }
    }
    reply(cx, &[])
}

/// Gas is not counted, so each of the `count` figures may be anything.
fn gas_figures(count: usize, cx: &mut Cx<'_>) -> Step {
    let mut figures = Vec::new();
    for _ in 0..count {
        let figure = cx.unknown(Sort::Bits(64))?;
        figures.push(cx.terms.resize(figure, 256));
    }
    reply(cx, &figures)
}

fn skip(_: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let skips = arguments.truth(0, cx);
    if cx.decide(skips)? { Err(Stop::unsupported("the test skips itself with vm.skip")) } else { reply(cx, &[]) }
}

fn set_block_hash(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let current = cx.get(Cell::Env(Env::Number));
    let is_ahead = cx.terms.ult(current, arguments.word(0));
    if evm.fork() >= Fork::Prague {
        cx.note("vm.setBlockhash leaves the history contract of EIP-2935 alone");
    }
    if cx.decide(is_ahead)? {
        return misused(cx, "block number must be less than or equal to the current block number");
    }
    Evm::store(cx, Cell::BlockHashes, arguments.word(0), arguments.word(1));
    Evm::store(cx, Cell::HasBlockHash, arguments.word(0), ONE);
    reply(cx, &[])
}

fn start_prank(sender: Term, origin: Option<Term>, kind: usize, cx: &mut Cx<'_>) -> Step {
    match prank::start(cx, sender, origin, kind)? {
        Some(why_not) => misused(cx, why_not),
        None => reply(cx, &[]),
    }
}

fn is_flag(arguments: &Arguments, cx: &mut Cx<'_>) -> bool {
    cx.specialise(arguments.word(0)).map(address_of) == Some(VM) && cx.specialise(arguments.word(1)) == Some(FLAG_SLOT)
}

fn is_precompile(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let address = arguments.address(0, cx);
    if let Some(known) = cx.specialise(address) {
        return Ok(evm.is_precompile(address_of(known)));
    } else if super::assertions::fails_at_once(cx)? {
        // Making the account assumes that it is none.
        return Ok(false);
    }
    let is_one = evm.is_any_precompile(cx, address);
    cx.decide(is_one)
}

fn load(_: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    if is_flag(arguments, cx) {
        let flag = cx.get(harness::cell(harness::Cell::HasFailed));
        return reply(cx, &[flag]);
    }
    let (address, slot) = (arguments.address(0, cx), arguments.word(1));
    let value = Evm::for_account(cx, address, ZERO, |cx, account| {
        symbolic::on_read(account, slot, cx);
        Ok(Evm::load(cx, Cell::Storage(account), slot))
    })?;
    reply(cx, &[value])
}

fn store(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let (slot, value) = (arguments.word(1), arguments.word(2));
    if is_precompile(evm, arguments, cx)? {
        return misused(cx, "cannot use a precompile as an argument");
    } else if !is_flag(arguments, cx) {
        let account = arguments.account(0, cx)?;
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
    if is_precompile(evm, arguments, cx)? {
        return misused(cx, "cannot use a precompile as an argument");
    }
    let (account, code) = (arguments.account(0, cx)?, arguments.bytes(1, cx)?);
    evm.set_code(cx, account, &code)?;
    reply(cx, &[])
}
