//! Accounts and the block: the state that outlives a frame.

use crate::frame::settle;
use crate::{Code, Cx, Data, Evm, Host, ONE, Opaque, ZERO, word};
use alloy_primitives::{Address, KECCAK256_EMPTY};
use everypath_engine::{Machine, Stop};
use everypath_term::{Term, Terms, U256};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// The list of accounts that may have code or a nonce.
    AccountCount,
    Account(u32),
    IsListed(Address),
    Env(Env),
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

    pub fn accounts(cx: &mut Cx<'_, H>) -> Result<Vec<Address>, Stop> {
        let count = Self::number_in(cx, Cell::AccountCount)?.to::<u32>();
        (0..count).map(|index| Self::number_in(cx, Cell::Account(index)).map(address_of)).collect()
    }

    fn list(cx: &mut Cx<'_, H>, address: Address) -> Result<(), Stop> {
        if Self::number_in(cx, Cell::IsListed(address))?.is_zero() {
            let (count, entry) =
                (Self::number_in(cx, Cell::AccountCount)?.to::<u32>(), address_word(cx.terms, address));
            cx.set(Cell::Account(count), entry);
            cx.set(Cell::AccountCount, word(count as usize + 1));
            cx.set(Cell::IsListed(address), ONE);
        }
        Ok(())
    }

    pub fn set_nonce(cx: &mut Cx<'_, H>, address: Address, nonce: Term) -> Result<(), Stop> {
        cx.set(Cell::Nonce(address), nonce);
        Self::list(cx, address)
    }

    pub fn set_code(&self, cx: &mut Cx<'_, H>, address: Address, data: &Data) -> Result<(), Stop> {
        // A parameter would make a hole of every word.
        cx.refuse_in_summary()?;
        let (code, holes) = self.codes.intern(cx.terms, data);
        let id = cx.terms.constant(256, code.id);
        cx.set(Cell::Code(address), id);
        (0..).zip(holes).for_each(|(index, value)| cx.set(Cell::Hole(address, index), value));
        Self::list(cx, address)
    }

    /// The account's code, and the values of its holes.
    pub fn code(&self, cx: &mut Cx<'_, H>, address: Address) -> Result<(Arc<Code>, Vec<Term>), Stop> {
        let id = Self::number_in(cx, Cell::Code(address))?;
        let code = self.codes.get(cx.terms, id);
        let holes = (0..code.holes.len() as u32).map(|index| cx.get(Cell::Hole(address, index))).collect();
        Ok((code, holes))
    }

    /// Which account `address` is, on a path for each. `None` if it is symbolic and has no code.
    pub fn resolve(cx: &mut Cx<'_, H>, address: Term) -> Result<Option<Address>, Stop> {
        if cx.specialise(address).is_some() || cx.terms.is_finite(address) {
            return Ok(Some(address_of(cx.concrete(address, "an address")?)));
        }
        for account in Self::accounts(cx)? {
            let known = address_word(cx.terms, account);
            let is_this = cx.terms.eq(address, known);
            if !Self::number_in(cx, Cell::Code(account))?.is_zero() && cx.decide(is_this)? {
                return Ok(Some(account));
            }
        }
        Ok(None)
    }

    /// What `property` gives for the account at `address`, or `otherwise` if it has neither code nor nonce.
    pub fn for_account(
        cx: &mut Cx<'_, H>,
        address: Term,
        otherwise: Term,
        mut property: impl FnMut(&mut Cx<'_, H>, Address) -> Result<Term, Stop>,
    ) -> Result<Term, Stop> {
        if let Some(known) = cx.specialise(address) {
            return property(cx, address_of(known));
        }
        Self::accounts(cx)?.into_iter().try_fold(otherwise, |otherwise, account| {
            let (value, known) = (property(cx, account)?, address_word(cx.terms, account));
            let is_this = cx.terms.eq(address, known);
            Ok(cx.terms.ite(is_this, value, otherwise))
        })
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
                let address = address_word(cx.terms, account);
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
