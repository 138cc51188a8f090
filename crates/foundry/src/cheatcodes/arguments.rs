//! Reads a cheatcode's arguments. Offsets and lengths must be concrete; contents need not be.

use crate::harness::{Cx, Evm};
use alloy_primitives::Address;
use everypath_evm::{Data, ZERO};
use everypath_exec::Stop;
use everypath_term::Term;

/// An ABI-encoded sequence of values.
pub struct Arguments(pub Data);

fn malformed() -> Stop {
    Stop::unsupported("the arguments of a cheatcode are malformed")
}

pub fn known(data: &Data, cx: &mut Cx<'_>) -> Result<Vec<u8>, Stop> {
    let mut bytes = Vec::new();
    for &word in &data.words {
        if cx.specialise(word).is_none() && !cx.terms.is_finite(word) {
            return Err(Stop::gave_up("a cheatcode is given symbolic text"));
        }
        bytes.extend(cx.concrete(word, "a cheatcode's text")?.to_be_bytes::<32>());
    }
    bytes.truncate(data.length);
    Ok(bytes)
}

impl Arguments {
    pub fn word(&self, position: usize) -> Term {
        self.0.words.get(position).copied().unwrap_or(ZERO)
    }

    pub fn truth(&self, position: usize, cx: &mut Cx<'_>) -> Term {
        cx.terms.is_nonzero(self.word(position))
    }

    /// As a word.
    pub fn address(&self, position: usize, cx: &mut Cx<'_>) -> Term {
        let low = cx.terms.resize(self.word(position), 160);
        cx.terms.resize(low, 256)
    }

    /// Its key, on a path for each account that it may be.
    pub fn account(&self, position: usize, cx: &mut Cx<'_>) -> Result<Address, Stop> {
        let address = self.address(position, cx);
        Evm::account(cx, address)
    }

    pub fn number(&self, position: usize, cx: &mut Cx<'_>) -> Result<usize, Stop> {
        Ok(cx.concrete(self.word(position), "a size given to a cheatcode")?.saturating_to())
    }

    /// The length of a dynamic value, and everything after it.
    fn counted(&self, position: usize, cx: &mut Cx<'_>) -> Result<(usize, Data), Stop> {
        let offset = self.number(position, cx)?;
        let rest = self.0.length.checked_sub(offset).and_then(|rest| rest.checked_sub(32)).ok_or_else(malformed)?;
        let length = Arguments(self.0.slice(cx.terms, offset, 32)).number(0, cx)?;
        Ok((length, self.0.slice(cx.terms, offset + 32, rest)))
    }

    pub fn bytes(&self, position: usize, cx: &mut Cx<'_>) -> Result<Data, Stop> {
        let (length, rest) = self.counted(position, cx)?;
        (length <= rest.length).then(|| rest.slice(cx.terms, 0, length)).ok_or_else(malformed)
    }

    /// The length and the elements.
    pub fn array(&self, position: usize, cx: &mut Cx<'_>) -> Result<(usize, Arguments), Stop> {
        let (length, rest) = self.counted(position, cx)?;
        (length <= rest.length / 32).then_some((length, Arguments(rest))).ok_or_else(malformed)
    }

    pub fn known_bytes(&self, position: usize, cx: &mut Cx<'_>) -> Result<Vec<u8>, Stop> {
        known(&self.bytes(position, cx)?, cx)
    }

    pub fn text(&self, position: usize, cx: &mut Cx<'_>) -> Result<String, Stop> {
        Ok(String::from_utf8_lossy(&self.known_bytes(position, cx)?).into())
    }

    /// For a replay's report only.
    pub fn label(&self, position: usize, cx: &mut Cx<'_>) -> String {
        String::from_utf8_lossy(&self.bytes(position, cx).unwrap_or_default().known_bytes(cx.terms)).into()
    }
}
