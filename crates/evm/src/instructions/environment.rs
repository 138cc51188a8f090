//! The opcodes that ask about the frame, an account or the block.

use crate::frame::{set_context, settle};
use crate::message::UNLIMITED_GAS;
use crate::opcode::*;
use crate::world::as_address;
use crate::{Cell, Code, Cx, Env, Evm, Host, Opaque, Slot, ZERO, context, part, word};
use everypath_exec::{Dependency, Pc, Stop};
use everypath_term::{Sort, Term};

/// A frame without a limit has at least this much gas left: half of what forge gives a test.
pub const PLENTY_OF_GAS: usize = 1 << 29;
const REMEMBERED_BLOCKS: Term = word(256);

#[inline(never)]
pub fn query<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
    let opcode = code.padded()[pc as usize];
    Ok(match opcode {
        ADDRESS => context(cx, Slot::Address),
        CALLER => context(cx, Slot::Caller),
        CALLVALUE => context(cx, Slot::Value),
        CALLDATASIZE => context(cx, Slot::CalldataSize),
        RETURNDATASIZE => context(cx, Slot::ReturndataSize),
        MSIZE => context(cx, Slot::MemorySize),
        CODESIZE => word(code.bytes().len()),
        PC => word(pc as usize),
        // The usual way to pass on all gas.
        GAS if matches!(code.padded()[pc as usize + 1], CALL | CALLCODE | DELEGATECALL | STATICCALL) => UNLIMITED_GAS,
        GAS => gas_left(cx)?,
        ORIGIN => cx.get(Cell::Env(Env::Origin)),
        GASPRICE => cx.get(Cell::Env(Env::GasPrice)),
        COINBASE => cx.get(Cell::Env(Env::Coinbase)),
        TIMESTAMP => cx.get(Cell::Env(Env::Timestamp)),
        NUMBER => cx.get(Cell::Env(Env::Number)),
        PREVRANDAO => cx.get(Cell::Env(Env::Prevrandao)),
        GASLIMIT => cx.get(Cell::Env(Env::GasLimit)),
        CHAINID => cx.get(Cell::Env(Env::ChainId)),
        BASEFEE => cx.get(Cell::Env(Env::BaseFee)),
        BLOBBASEFEE => cx.get(Cell::Env(Env::BlobBaseFee)),
        BLOBHASH => {
            let position = cx.pop();
            Evm::load(cx, Cell::BlobHashes, position)
        }
        BLOCKHASH => block_hash(cx),
        SELFBALANCE => {
            let own = context(cx, Slot::Address);
            Evm::balance(cx, own)
        }
        BALANCE | EXTCODESIZE | EXTCODEHASH => {
            let address = cx.pop();
            let address = as_address(cx.terms, address);
            if opcode != BALANCE {
                evm.look_at_code(cx, address)?;
            }
            match opcode {
                BALANCE => Evm::balance(cx, address),
                EXTCODEHASH => evm.code_hash(cx, address)?,
                _ => Evm::for_account(cx, address, ZERO, |cx, account| {
                    let (other, _) = evm.unread_code(cx, account)?;
                    // Solidity asks before most calls whether there is any code.
                    if code.padded()[pc as usize + 1] != ISZERO {
                        cx.depend_on(Dependency::Code(other.id, part::SIZE));
                    }
                    Ok(word(other.bytes().len()))
                })?,
            }
        }
        _ => unreachable!("{opcode:#x} has no meaning"),
    })
}

/// Any amount that the frame may have, and less than the last time that it asked.
fn gas_left<H: Host>(cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
    let (cap, last) = (context(cx, Slot::GasCap), context(cx, Slot::LastGas));
    let is_unlimited = cx.terms.eq(cap, UNLIMITED_GAS);
    let is_unlimited = settle(cx, is_unlimited)?;
    let amount = cx.unknown(Sort::Bits(64))?;
    let amount = cx.terms.resize(amount, 256);
    if !is_unlimited {
        let is_within = cx.terms.ule(amount, cap);
        return Ok(cx.terms.ite(is_within, amount, cap));
    }
    let amount = cx.terms.add(amount, word(PLENTY_OF_GAS));
    let (is_first, has_fallen) = (cx.terms.is_zero(last), cx.terms.ult(amount, last));
    let is_possible = cx.terms.or(is_first, has_fallen);
    cx.assume(is_possible)?;
    set_context(cx, Slot::LastGas, amount);
    Ok(amount)
}

fn block_hash<H: Host>(cx: &mut Cx<'_, H>) -> Term {
    let (asked, current) = (cx.pop(), cx.get(Cell::Env(Env::Number)));
    let age = cx.terms.sub(current, asked);
    let (is_past, is_recent) = (cx.terms.ult(asked, current), cx.terms.ule(age, REMEMBERED_BLOCKS));
    let (is_known, hash) = (cx.terms.and(is_past, is_recent), Opaque::BlockHash.of_words(cx, &[asked]));
    let (is_set, set) = (Evm::load(cx, Cell::HasBlockHash, asked), Evm::load(cx, Cell::BlockHashes, asked));
    let is_set = cx.terms.is_nonzero(is_set);
    let hash = cx.terms.ite(is_set, set, hash);
    cx.terms.ite(is_known, hash, ZERO)
}
