//! Accounts and the block: the state that outlives a frame.

use crate::{Code, Cx, Data, Evm, Gas, Host, Opaque, ZERO, part};
use alloy_primitives::{Address, KECCAK256_EMPTY};
use everypath_exec::{Dependency, Stop};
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
    Difficulty,
}

impl Env {
    pub const ALL: [Env; 11] = [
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
        Env::Difficulty,
    ];
}

/// What an account has afresh in each transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Part {
    Transient,
    Original,
}

impl Part {
    pub(crate) fn of<C>(self, account: Address) -> Cell<C> {
        if self == Part::Transient { Cell::Transient(account) } else { Cell::Original(account) }
    }
}

/// An account is named by its key: its address, or a made-up one if that is symbolic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Cell<C> {
    Storage(Address),
    Transient(Address),
    /// One array for all accounts, since their addresses are often symbolic.
    Balances,
    /// Use `Evm::nonce`, which adds those that `SpentNonces` has for the address.
    Nonce(Address),
    SpentNonces,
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
    /// See `direct`.
    DirectWrites,
    HasOutlivedRevert,
    Fork,
    Gas(Gas),
    /// The account's storage when the transaction began.
    Original(Address),
    /// Stamps, as `gas::access` says.
    WarmAccounts,
    WarmSlots(Address),
    /// By address: one if it exists though it may be empty, as before Spurious Dragon.
    Touched,
    /// Of the transaction around the one that is running.
    Suspended(Part, Address),
    /// How often gas was paused or resumed.
    Pauses,
    /// Nonzero while the host asks for `Host::inspect`. Only a run that counts gas may set it.
    Inspection,
    /// Nonzero if the world lies over a remote one. The host chooses the number.
    Mount,
    /// A `Source`.
    Source(Address),
    /// By slot of remote storage: one if `Storage` has its value, and one if the run has used it.
    Overlay(Address),
    Seen(Address),
    /// By address: one if `Balances` has its value.
    LoadedBalances,
    /// One more than the transaction's own hard fork, while it has borrowed another.
    OwnFork,
    /// One once a contract was created at any address, which its creator's nonce does not count.
    HasLostNonces,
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

    fn spent_nonces(cx: &mut Cx<'_, H>, address: Term) -> Term {
        let index = cx.terms.resize(address, 160);
        Self::load(cx, Cell::SpentNonces, index)
    }

    pub fn nonce(cx: &mut Cx<'_, H>, address: Term) -> Result<Term, Stop> {
        Self::require_loaded(cx, address)?;
        Self::require_nonces(cx)?;
        let own = Self::for_account(cx, address, ZERO, |cx, account| Ok(cx.get(Cell::Nonce(account))))?;
        let spent = Self::spent_nonces(cx, address);
        Ok(cx.terms.add(own, spent))
    }

    /// Of the account with this key. Every value that it can have gets a path.
    pub fn known_nonce(cx: &mut Cx<'_, H>, account: Address) -> Result<u64, Stop> {
        if Self::has_code(cx, account)? {
            Self::require_nonces(cx)?;
        }
        let address = Self::address(cx, account);
        let spent = Self::spent_nonces(cx, address);
        let spent = cx.concrete(spent, "a nonce")?;
        Ok(Self::number_in(cx, Cell::Nonce(account))?.saturating_add(spent).saturating_to())
    }

    pub fn set_nonce(cx: &mut Cx<'_, H>, account: Address, nonce: Term) -> Result<(), Stop> {
        let address = Self::address(cx, account);
        if !Self::spent_nonces(cx, address).is_zero() {
            let index = cx.terms.resize(address, 160);
            Self::store(cx, Cell::SpentNonces, index, ZERO);
        }
        cx.set(Cell::Nonce(account), nonce);
        Self::list(cx, account)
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

    pub fn code_data(&self, cx: &mut Cx<'_, H>, address: Address) -> Result<Data, Stop> {
        let (code, holes) = self.code(cx, address)?;
        Ok(code.slice(cx.terms, &holes, 0, code.bytes().len()))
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
        let nonce = Self::nonce(cx, address)?;
        let is_unused = cx.terms.all_equal(&[balance, nonce], &[ZERO; 2]);
        let without_code = cx.terms.ite(is_unused, ZERO, of_nothing);
        Self::for_account(cx, address, without_code, |cx, account| {
            let (code, holes) = self.code(cx, account)?;
            if code.id.is_zero() {
                return Ok(without_code);
            }
            // Hashed anew, so that the arena learns the input.
            let data = code.slice(cx.terms, &holes, 0, code.bytes().len());
            Ok(Opaque::Keccak.of(cx, &data))
        })
    }
}
