//! From addresses to accounts. An account at a symbolic address gets a made-up key, and only on a path where that
//! address differs from every other account's.

use crate::world::as_address;
use crate::{Cell, Cx, Data, Evm, Host, ONE, Opaque, ZERO, address_of, address_word, word};
use alloy_primitives::{Address, hex};
use everypath_exec::Stop;
use everypath_term::Term;

/// How a made-up key begins. The rest is its number.
const ALIAS_PREFIX: [u8; 16] = hex!("a11a5ed0c4e1f7b29d3856e0417cbb93");
const NOT_RESERVED: &str = "a symbolic address that is given code, storage or a nonce is no precompile or cheatcode";

fn alias(number: u32) -> Address {
    Address::from_slice(&[&ALIAS_PREFIX[..], &number.to_be_bytes()].concat())
}

fn alias_number(key: Address) -> Option<u32> {
    key.strip_prefix(&ALIAS_PREFIX)?.try_into().ok().map(u32::from_be_bytes)
}

impl<H: Host> Evm<H> {
    /// The keys of all accounts that may have code, storage or a nonce.
    pub fn accounts(cx: &mut Cx<'_, H>) -> Result<Vec<Address>, Stop> {
        let count = Self::number_in(cx, Cell::AccountCount)?.to::<u32>();
        (0..count).map(|index| Self::number_in(cx, Cell::Account(index)).map(address_of)).collect()
    }

    pub(crate) fn aliases(cx: &mut Cx<'_, H>) -> Result<Vec<Address>, Stop> {
        Ok((0..Self::number_in(cx, Cell::AliasCount)?.to()).map(alias).collect())
    }

    pub(crate) fn list(cx: &mut Cx<'_, H>, key: Address) -> Result<(), Stop> {
        if Self::number_in(cx, Cell::IsListed(key))?.is_zero() {
            let (count, entry) = (Self::number_in(cx, Cell::AccountCount)?.to::<u32>(), address_word(cx.terms, key));
            cx.set(Cell::Account(count), entry);
            cx.set(Cell::AccountCount, word(count as usize + 1));
            cx.set(Cell::IsListed(key), ONE);
        }
        Ok(())
    }

    pub fn address(cx: &mut Cx<'_, H>, key: Address) -> Term {
        match alias_number(key) {
            Some(number) => cx.get(Cell::Alias(number)),
            None => address_word(cx.terms, key),
        }
    }

    pub(crate) fn first_at(cx: &mut Cx<'_, H>, address: Term, keys: Vec<Address>) -> Result<Option<Address>, Stop> {
        for key in keys {
            let known = Self::address(cx, key);
            let is_this = cx.terms.eq(address, known);
            if cx.decide(is_this)? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// The key for an address that has one value, or a few.
    fn resolve_known(cx: &mut Cx<'_, H>, address: Term) -> Result<Option<Address>, Stop> {
        if cx.specialise(address).is_none() && !cx.terms.is_finite(address) {
            return Ok(None);
        }
        let (known, aliases) = (address_of(cx.concrete(address, "an address")?), Self::aliases(cx)?);
        if alias_number(known).is_some() {
            return Err(Stop::gave_up(format!("the address {known} is reserved")));
        } else if aliases.is_empty() || !Self::number_in(cx, Cell::IsListed(known))?.is_zero() {
            return Ok(Some(known));
        }
        let address = address_word(cx.terms, known);
        Ok(Self::first_at(cx, address, aliases)?.or(Some(known)))
    }

    /// Which account `address` is, on a path for each. `None` if it is symbolic and has no code.
    pub fn resolve(cx: &mut Cx<'_, H>, address: Term) -> Result<Option<Address>, Stop> {
        if let Some(key) = Self::resolve_known(cx, address)? {
            return Ok(Some(key));
        }
        let mut with_code = Vec::new();
        for key in Self::accounts(cx)? {
            with_code.extend((!Self::number_in(cx, Cell::Code(key))?.is_zero()).then_some(key));
        }
        Self::first_at(cx, address, with_code)
    }

    /// Comes before a look at the code at `address`.
    pub(crate) fn look_at_code(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<(), Stop> {
        if cx.specialise(address).is_some() || cx.terms.is_finite(address) {
            return Ok(());
        }
        self.host.on_foreign_code(address, cx)?;
        let code = Self::for_account(cx, address, ZERO, |cx, account| Ok(cx.get(Cell::Code(account))))?;
        let has_none = if H::is_world_open(cx)? { Term::FALSE } else { cx.terms.eq(code, ZERO) };
        cx.note_if(address, has_none, crate::NO_CODE)
    }

    /// Whether the code at `address` is unknown, on a path for each answer.
    pub(crate) fn has_unknown_code(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<bool, Stop> {
        if let Some(known) = cx.specialise(address)
            && Self::has_code(cx, address_of(known))?
        {
            return Ok(false);
        }
        let is_unknown = H::has_unknown_code(self, address, cx)?;
        cx.decide(is_unknown)
    }

    /// The account at `address`, on a path for each, ready to be written to.
    pub fn account(cx: &mut Cx<'_, H>, address: Term) -> Result<Address, Stop> {
        Self::require_loaded(cx, address)?;
        let key = match Self::resolve_known(cx, address)? {
            Some(key) => key,
            None => Self::symbolic_account(cx, address)?,
        };
        Self::list(cx, key).map(|()| key)
    }

    fn symbolic_account(cx: &mut Cx<'_, H>, address: Term) -> Result<Address, Stop> {
        // The precompiles of every fork: 1 to 0x11, and 0x100.
        let below_first = cx.terms.sub(address, ONE);
        let mut is_reserved = vec![cx.terms.ult(below_first, word(0x11)), cx.terms.eq(address, word(0x100))];
        for &(own, _) in H::ACCOUNTS {
            let own = address_word(cx.terms, own);
            is_reserved.push(cx.terms.eq(address, own));
        }
        let is_reserved = cx.terms.any(is_reserved);
        let is_free = cx.terms.not(is_reserved);
        cx.restrict(address, is_free, NOT_RESERVED)?;
        if !cx.decide(is_free)? {
            return Ok(address_of(cx.concrete(address, "an address")?));
        }
        let accounts = Self::accounts(cx)?;
        if let Some(key) = Self::first_at(cx, address, accounts)? {
            return Ok(key);
        }
        let number = Self::aliases(cx)?.len();
        cx.set(Cell::Alias(number as u32), address);
        cx.set(Cell::AliasCount, word(number + 1));
        Ok(alias(number as u32))
    }

    /// What `property` gives for the account at `address`, or `otherwise` if there is none.
    pub fn for_account(
        cx: &mut Cx<'_, H>,
        address: Term,
        otherwise: Term,
        mut property: impl FnMut(&mut Cx<'_, H>, Address) -> Result<Term, Stop>,
    ) -> Result<Term, Stop> {
        let (otherwise, candidates) = match cx.specialise(address).map(address_of) {
            Some(known) if alias_number(known).is_none() => (property(cx, known)?, Self::aliases(cx)?),
            _ => (otherwise, Self::accounts(cx)?),
        };
        candidates.into_iter().try_fold(otherwise, |otherwise, key| {
            let (value, known) = (property(cx, key)?, Self::address(cx, key));
            let is_this = cx.terms.eq(address, known);
            Ok(cx.terms.ite(is_this, value, otherwise))
        })
    }

    fn address_from(cx: &mut Cx<'_, H>, start: &[u8], creator: Term, rest: &Data) -> Term {
        let (mut preimage, creator) = (Data::from_bytes(cx.terms, start), cx.terms.resize(creator, 160));
        let creator = Data::from_term(cx.terms, creator);
        preimage.append(cx.terms, &creator);
        preimage.append(cx.terms, rest);
        let hash = Opaque::Keccak.of(cx, &preimage);
        as_address(cx.terms, hash)
    }

    /// Where `CREATE` puts a contract: the hash of the two as an RLP list.
    pub fn address_by_nonce(cx: &mut Cx<'_, H>, creator: Term, nonce: u64) -> Term {
        let digits = &nonce.to_be_bytes()[nonce.leading_zeros() as usize / 8..];
        let encoded =
            if (1..0x80).contains(&nonce) { digits.to_vec() } else { [&[0x80 + digits.len() as u8], digits].concat() };
        let rest = Data::from_bytes(cx.terms, &encoded);
        Self::address_from(cx, &[0xc0 + 21 + encoded.len() as u8, 0x80 + 20], creator, &rest)
    }

    /// Where `CREATE2` does.
    pub fn address_by_salt(cx: &mut Cx<'_, H>, creator: Term, salt: Term, code_hash: Term) -> Term {
        Self::address_from(cx, &[0xff], creator, &Data::from_words(vec![salt, code_hash]))
    }
}
