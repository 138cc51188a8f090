//! The opcodes that ask about the frame, an account or the block.

use crate::gas::meter;
use crate::machine::Trap;
use crate::opcode::*;
use crate::world::as_address;
use crate::{Cell, Code, Cx, Env, Evm, Fork, Host, Need, Opaque, Slot, ZERO, context, part, word};
use everypath_exec::{Dependency, Pc, Stop};
use everypath_term::Term;

const REMEMBERED_BLOCKS: Term = word(256);

#[inline(never)]
pub fn query<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Result<Term, Trap> {
    let opcode = code.padded()[pc as usize];
    Ok(match opcode {
        ADDRESS => context(cx, Slot::Address),
        CALLER => context(cx, Slot::Caller),
        CALLVALUE => context(cx, Slot::Value),
        CALLDATASIZE => context(cx, Slot::CalldataSize),
        RETURNDATASIZE => context(cx, Slot::ReturndataSize),
        MSIZE => context(cx, Slot::MemorySize),
        CODESIZE if crate::open_data::has_open_code(cx, code)? => context(cx, Slot::CodeSize),
        CODESIZE => word(code.bytes().len()),
        PC => word(pc as usize),
        // The usual way to pass on all gas. The call takes any larger number the same way, so this observes nothing.
        GAS if matches!(code.padded()[pc as usize + 1], CALL | CALLCODE | DELEGATECALL | STATICCALL)
            && evm.is_from(cx, Fork::TANGERINE)? =>
        {
            cx.terms.number(256, u64::MAX)
        }
        GAS => meter::read(evm, cx)?,
        ORIGIN => cx.get(Cell::Env(Env::Origin)),
        GASPRICE => cx.get(Cell::Env(Env::GasPrice)),
        COINBASE => cx.get(Cell::Env(Env::Coinbase)),
        TIMESTAMP => cx.get(Cell::Env(Env::Timestamp)),
        NUMBER => cx.get(Cell::Env(Env::Number)),
        PREVRANDAO if evm.is_from(cx, Fork::MERGE)? => cx.get(Cell::Env(Env::Prevrandao)),
        PREVRANDAO => cx.get(Cell::Env(Env::Difficulty)),
        GASLIMIT => cx.get(Cell::Env(Env::GasLimit)),
        CHAINID => cx.get(Cell::Env(Env::ChainId)),
        BASEFEE => cx.get(Cell::Env(Env::BaseFee)),
        BLOBBASEFEE => cx.get(Cell::Env(Env::BlobBaseFee)),
        BLOBHASH => {
            let position = cx.pop();
            Evm::load(cx, Cell::BlobHashes, position)
        }
        BLOCKHASH => block_hash(evm, cx)?,
        SELFBALANCE => {
            let own = context(cx, Slot::Address);
            evm.load_account(cx, own, Need::Balance)?;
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
                _ if evm.has_unknown_code(cx, address)? => {
                    Evm::look_of_unknown_code(cx)?[usize::from(opcode == EXTCODEHASH)]
                }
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

fn block_hash<H: Host>(evm: &Evm<H>, cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
    let (asked, current) = (cx.pop(), cx.get(Cell::Env(Env::Number)));
    let age = cx.terms.sub(current, asked);
    let (is_past, is_recent) = (cx.terms.ult(asked, current), cx.terms.ule(age, REMEMBERED_BLOCKS));
    let (is_known, hash) = (cx.terms.and(is_past, is_recent), Opaque::BlockHash.of_words(cx, &[asked]));
    let (is_set, set) = (Evm::load(cx, Cell::HasBlockHash, asked), Evm::load(cx, Cell::BlockHashes, asked));
    let is_set = cx.terms.is_nonzero(is_set);
    let is_unset = cx.terms.not(is_set);
    let is_needed = cx.terms.and(is_known, is_unset);
    let remote = if cx.is_metered() { H::block_hash(evm, asked, is_needed, cx)? } else { None };
    let hash = cx.terms.ite(is_set, set, remote.unwrap_or(hash));
    Ok(cx.terms.ite(is_known, hash, ZERO))
}
