//! Finds the inputs of hashes that the compiler computed ahead of time.
//!
//! The optimiser turns `balances[OWNER]` into a constant slot, which no run ever hashes. To assume that a symbolic key
//! misses that slot would be a false proof. So a constant that the compiler made up is traced to its input, or else
//! nothing is assumed of it.

use crate::project::{Artifact, Project};
use alloy_primitives::{U256, keccak256};
use everypath_evm::{Opaque, opcode};
use everypath_term::{Dictionary, Preimage};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

/// How many of the first slots are tried as that of a mapping or an array.
const FIRST_SLOTS: u64 = 512;
/// An offset into a struct or an array leaves this many leading bytes of a hash alone.
const STEADY_BYTES: usize = 20;
/// A hash has about 30 different bytes. Masks and round numbers have few.
const FEWEST_DIFFERENT_BYTES: usize = 20;

fn around(constant: U256) -> RangeInclusive<U256> {
    let reach = U256::from(u64::MAX);
    constant.saturating_sub(reach)..=constant.saturating_add(reach)
}

pub fn looks_like_hash(constant: U256) -> bool {
    constant.bit_len() > 192 && BTreeSet::from(constant.to_be_bytes::<32>()).len() >= FEWEST_DIFFERENT_BYTES
}

/// As an operand or in the data after the code.
fn holds(code: &[u8], constant: U256) -> bool {
    let start = &constant.to_be_bytes::<32>()[..STEADY_BYTES];
    code.windows(STEADY_BYTES).any(|bytes| bytes == start)
}

fn operands(code: &[u8]) -> impl Iterator<Item = U256> {
    let bytes = |(pc, opcode): (usize, u8)| code.get(pc + 1..pc + 1 + opcode::immediate_length(opcode));
    opcode::instructions(code).filter_map(bytes).map(U256::from_be_slice)
}

/// The slot of an array, or a key and the slot of a mapping, whose hash `constant` lies near.
fn recover(constant: U256, codes: &[&[u8]], mut keys: BTreeSet<U256>) -> Option<Vec<u8>> {
    let pushed: BTreeSet<U256> = codes.iter().flat_map(|code| operands(code)).collect();
    let nested = pushed.iter().copied().filter(|&slot| looks_like_hash(slot));
    let slots: Vec<U256> = (0..FIRST_SLOTS).map(U256::from).chain(nested).collect();
    keys.extend(pushed.iter().chain(&[U256::MAX]));
    let near = around(constant);
    let is_it = |input: &[u8]| near.contains(&U256::from_be_bytes(keccak256(input).0));
    let entries =
        slots.iter().flat_map(|slot| keys.iter().map(|key| [*key, *slot].map(|word| word.to_be_bytes::<32>())));
    let array = slots.iter().map(U256::to_be_bytes::<32>).find(|slot| is_it(slot)).map(Vec::from);
    array.or_else(|| entries.into_iter().find(|entry| is_it(entry.as_flattened())).map(|entry| entry.concat()))
}

/// Each search is made once for all properties.
fn dictionary(look_up: impl Fn(U256) -> Preimage + Send + Sync + 'static) -> Dictionary {
    let answers = Mutex::new(FxHashMap::<U256, Preimage>::default());
    Arc::new(move |function, constant| {
        if function != Opaque::Keccak as u8 || !looks_like_hash(constant) {
            return Preimage::Unknown;
        }
        let mut answers = answers.lock().unwrap_or_else(PoisonError::into_inner);
        answers.entry(constant).or_insert_with(|| look_up(constant)).clone()
    })
}

pub fn of_project(project: Arc<Project>) -> Dictionary {
    dictionary(move |constant| {
        let written = project.sources.literals();
        if let Some((_, text)) = written.by_hash.range(around(constant)).next() {
            return Preimage::Known(text.clone());
        } else if written.words.range(around(constant)).next().is_some() {
            return Preimage::Unknown;
        }
        // A contract's code holds that of all contracts which it creates.
        let holders =
            project.artifacts().map(|(_, artifact)| artifact).filter(|it| holds(&it.creation.bytes, constant));
        let Some(holder) = holders.min_by_key(|artifact| artifact.creation.bytes.len()) else {
            return Preimage::Unknown;
        };
        let Artifact { creation, runtime, .. } = holder;
        let own = project.sources.literals_in(&holder.source_files());
        let keys = own.words.into_iter().chain(own.by_hash.into_keys()).collect();
        match recover(constant, &[&creation.bytes, &runtime.bytes], keys) {
            Some(input) => Preimage::Known(input),
            None if written.blobs.iter().any(|blob| holds(blob, constant)) => Preimage::Unknown,
            None => Preimage::Hidden,
        }
    })
}

/// Without sources, any constant in the code may be the compiler's.
pub fn of_bytecodes(codes: Vec<Vec<u8>>) -> Dictionary {
    dictionary(move |constant| {
        let holders: Vec<&[u8]> = codes.iter().map(Vec::as_slice).filter(|code| holds(code, constant)).collect();
        if holders.is_empty() {
            return Preimage::Unknown;
        }
        recover(constant, &holders, BTreeSet::new()).map_or(Preimage::Hidden, Preimage::Known)
    })
}
