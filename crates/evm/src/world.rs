//! Accounts and the block: the state that outlives a frame.

use crate::frame::settle;
use crate::{Code, Cx, Data, Evm, Host, Opaque, ZERO, part};
use alloy_primitives::{Address, KECCAK256_EMPTY};
use everypath_exec::{Dependency, Machine, Stop};
use everypath_term::{Term, Terms, U256};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Env {
    Origin,
    GasPrice,
    Coinbase,
    Timestamp,
    Number,
    Prevrandao,
    GasLimit,
    ChainId,
    BaseFee,
    BlobBaseFee,
}

impl Env {
    pub const ALL: [Env; 10] = [
        Env::Origin,
        Env::GasPrice,
        Env::Coinbase,
        Env::Timestamp,
        Env::Number,
        Env::Prevrandao,
        Env::GasLimit,
        Env::ChainId,
        Env::BaseFee,
        Env::BlobBaseFee,
    ];
}

/// An account is named by its key: its address, or a made-up one if that is symbolic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Cell<C> {
    Storage(Address),
    Transient(Address),
    /// One array for all accounts, since their addresses are often symbolic.
    Balances,
    Nonce(Address),
    /// The id of the account's code.
    Code(Address),
    Hole(Address, u32),
    CreatedInTransaction(Address),
    Destroyed(Address),
    /// The list of accounts that may have code, storage or a nonce.
    AccountCount,
    Account(u32),
    IsListed(Address),
    /// How many keys were made up, and the address that each stands for.
    AliasCount,
    Alias(u32),
    Env(Env),
    /// By block number: the hashes that the host has set, and one for each of them.
    BlockHashes,
    HasBlockHash,
    /// Of the transaction, by position.
    BlobHashes,
    /// A snapshot's terms, in order.
    Saved(u32, u32),
    Host(C),
}

pub fn address_of(value: U256) -> Address {
    Address::from_word(value.into())
}

pub fn address_word(terms: &mut Terms, address: Address) -> Term {
    terms.constant(256, address.into_word().into())
}

/// The low 160 bits of a word, as a word.
pub(crate) fn as_address(terms: &mut Terms, value: Term) -> Term {
    let low = terms.resize(value, 160);
    terms.resize(low, 256)
}

impl<H: Host> Evm<H> {
    pub fn balance(cx: &mut Cx<'_, H>, address: Term) -> Term {
        let (balances, index) = (cx.get(Cell::Balances), cx.terms.resize(address, 160));
        cx.terms.select(balances, index)
    }

    pub fn set_balance(cx: &mut Cx<'_, H>, address: Term, balance: Term) {
        let (balances, index) = (cx.get(Cell::Balances), cx.terms.resize(address, 160));
        let balances = cx.terms.store(balances, index, balance);
        cx.set(Cell::Balances, balances);
    }

    /// Reads from a cell of storage, lasting or transient.
    pub fn load(cx: &mut Cx<'_, H>, cell: Cell<H::Cell>, slot: Term) -> Term {
        let storage = cx.get(cell);
        cx.terms.select(storage, slot)
    }

    pub fn store(cx: &mut Cx<'_, H>, cell: Cell<H::Cell>, slot: Term, value: Term) {
        let storage = cx.get(cell);
        let storage = cx.terms.store(storage, slot, value);
        cx.set(cell, storage);
    }

    pub(crate) fn number_in(cx: &mut Cx<'_, H>, cell: Cell<H::Cell>) -> Result<U256, Stop> {
        let value = cx.get(cell);
        cx.concrete(value, "the state of an account")
    }

    pub fn set_nonce(cx: &mut Cx<'_, H>, address: Address, nonce: Term) -> Result<(), Stop> {
        cx.set(Cell::Nonce(address), nonce);
        Self::list(cx, address)
    }

    pub fn set_code(&self, cx: &mut Cx<'_, H>, address: Address, data: &Data) -> Result<(), Stop> {
        // A parameter would make a hole of every word.
        cx.refuse_in_summary()?;
        let (code, holes) = self.intern(cx.terms, data);
        let id = cx.terms.constant(256, code.id);
        cx.set(Cell::Code(address), id);
        (0..).zip(holes).for_each(|(index, value)| cx.set(Cell::Hole(address, index), value));
        Self::list(cx, address)
    }

    pub(crate) fn intern(&self, terms: &Terms, data: &Data) -> (Arc<Code>, Vec<Term>) {
        self.codes.intern(terms, data, |bytes| self.host.watch(bytes))
    }

    /// The account's code, and the values of its holes.
    pub fn code(&self, cx: &mut Cx<'_, H>, address: Address) -> Result<(Arc<Code>, Vec<Term>), Stop> {
        self.unread_code(cx, address).inspect(|(code, _)| cx.depend_on(Dependency::Code(code.id, part::BYTES)))
    }

    pub fn has_code(cx: &mut Cx<'_, H>, address: Address) -> Result<bool, Stop> {
        Ok(!Self::number_in(cx, Cell::Code(address))?.is_zero())
    }

    /// The caller must say which part of it the run depends on.
    pub(crate) fn unread_code(&self, cx: &mut Cx<'_, H>, address: Address) -> Result<(Arc<Code>, Vec<Term>), Stop> {
        let id = Self::number_in(cx, Cell::Code(address))?;
        let code = self.codes.get(cx.terms, id);
        let holes = (0..code.holes.len() as u32).map(|index| cx.get(Cell::Hole(address, index))).collect();
        Ok((code, holes))
    }

    pub(crate) fn code_hash(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<Term, Stop> {
        let (of_nothing, balance) = (cx.terms.constant(256, KECCAK256_EMPTY.into()), Self::balance(cx, address));
        let is_broke = cx.terms.is_zero(balance);
        let if_unused = cx.terms.ite(is_broke, ZERO, of_nothing);
        Self::for_account(cx, address, if_unused, |cx, account| {
            let (code, holes) = self.code(cx, account)?;
            if code.id.is_zero() {
                let nonce = cx.get(Cell::Nonce(account));
                let is_unused = cx.terms.is_zero(nonce);
                return Ok(cx.terms.ite(is_unused, if_unused, of_nothing));
            }
            // Hashed anew, so that the arena learns the input.
            let data = code.slice(cx.terms, &holes, 0, code.bytes().len());
            Ok(Opaque::Keccak.of(cx, &data))
        })
    }

    /// Clears transient storage, and removes the accounts that destroyed themselves.
    pub fn end_transaction(&self, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        for account in Self::accounts(cx)? {
            let mut cells = vec![Cell::Transient(account), Cell::CreatedInTransaction(account)];
            let destroyed = cx.get(Cell::Destroyed(account));
            let is_destroyed = cx.terms.is_nonzero(destroyed);
            if settle(cx, is_destroyed)? {
                cells.extend([Cell::Storage, Cell::Nonce, Cell::Code, Cell::Destroyed].map(|cell| cell(account)));
                let address = Self::address(cx, account);
                Self::set_balance(cx, address, ZERO);
            }
            for cell in cells {
                let initial = self.initial(cell, cx.terms);
                if cx.get(cell) != initial {
                    cx.set(cell, initial);
                }
            }
        }
        Ok(())
    }
}
