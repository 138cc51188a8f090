//! Reads a cheatcode's arguments. Offsets and lengths must be concrete; contents need not be.

use crate::harness::Cx;
use alloy_primitives::Address;
use everypath_engine::Stop;
use everypath_evm::{Data, ZERO, address_of};
use everypath_term::Term;

/// An ABI-encoded sequence of values.
pub struct Arguments(pub Data);

fn malformed() -> Stop {
    Stop::unsupported("the arguments of a cheatcode are malformed")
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

    pub fn account(&self, position: usize, cx: &mut Cx<'_>) -> Result<Address, Stop> {
        let address = self.address(position, cx);
        cx.concrete(address, "an address given to a cheatcode").map(address_of)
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

    pub fn text(&self, position: usize, cx: &mut Cx<'_>) -> Result<String, Stop> {
        let data = self.bytes(position, cx)?;
        let words: Option<Vec<_>> = data.words.iter().map(|&word| cx.specialise(word)).collect();
        let words = words.ok_or_else(|| Stop::unsupported("a cheatcode is given a symbolic name"))?;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes::<32>()).take(data.length).collect();
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// For a replay's report only.
    pub fn label(&self, position: usize, cx: &mut Cx<'_>) -> String {
        String::from_utf8_lossy(&self.bytes(position, cx).unwrap_or_default().known_bytes(cx.terms)).into()
    }
}
