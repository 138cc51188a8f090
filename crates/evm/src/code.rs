//! Bytecode, analysed once and shared by all jobs.
//!
//! Code may have *holes*: words that are not constant, such as a symbolic constructor argument or immutable.
//! The words themselves are terms, so they live in cells and locals.

use crate::Data;
use crate::opcode::{self, INVALID, JUMP, JUMPDEST, MSIZE, RETURN, REVERT, SHAPES, STOP};
use crate::subroutines::Subroutines;
use alloy_primitives::Keccak256;
use everypath_term::{Term, Terms, U256};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

pub struct Code {
    /// Zero for no code; otherwise its Keccak hash, if it has no holes.
    pub(crate) id: U256,
    /// Followed by zeros, so that the last instruction can be read whole.
    padded: Vec<u8>,
    /// The indices of the words that are holes.
    pub(crate) holes: Vec<usize>,
    /// From here on, it is not known where instructions begin.
    pub(crate) known_until: usize,
    /// For each position, one more than its number among the jump targets, or zero.
    targets: Vec<u32>,
    pub(crate) reads_memory_size: bool,
    /// For each position in `padded`, as `schedule::arrears` gives them.
    pub(crate) arrears: Vec<u32>,
    /// By position, if the host watches any.
    pub(crate) flags: Vec<Option<Arc<AtomicBool>>>,
    subroutines: OnceLock<Subroutines>,
    unwatched: OnceLock<Vec<u8>>,
    copy_loops: OnceLock<Vec<OnceLock<bool>>>,
}

impl Code {
    /// `unknown` has, for each hole, its index and the mask of the bits that are not known.
    fn new(id: U256, mut bytes: Vec<u8>, unknown: &[(usize, U256)], watched: Vec<(usize, Arc<AtomicBool>)>) -> Code {
        let unknown_bits: FxHashMap<usize, U256> = unknown.iter().copied().collect();
        let is_unknown = |pc: usize| unknown_bits.get(&(pc / 32)).is_some_and(|bits| bits.byte(31 - pc % 32) != 0);
        let (mut targets, mut count) = (vec![0; bytes.len()], 0);
        let (mut known_until, mut reads_memory_size, mut is_reachable) = (usize::MAX, false, true);
        for (pc, opcode) in opcode::instructions(&bytes) {
            match opcode {
                _ if is_unknown(pc) => {
                    known_until = pc;
                    break;
                }
                JUMPDEST => {
                    count += 1;
                    (targets[pc], is_reachable) = (count, true);
                }
                MSIZE => reads_memory_size |= is_reachable,
                STOP | JUMP | RETURN | REVERT => is_reachable = false,
                _ => is_reachable &= SHAPES[usize::from(opcode)].is_some(),
            }
        }
        let mut flags = vec![None; if watched.is_empty() { 0 } else { bytes.len() }];
        watched.into_iter().for_each(|(pc, flag)| flags[pc] = Some(flag));
        bytes.extend([STOP; 33]);
        let holes = unknown.iter().map(|&(index, _)| index).collect();
        let (arrears, (subroutines, unwatched, copy_loops)) =
            (crate::gas::schedule::arrears(&bytes), Default::default());
        Code {
            id,
            padded: bytes,
            holes,
            known_until,
            targets,
            reads_memory_size,
            arrears,
            flags,
            subroutines,
            unwatched,
            copy_loops,
        }
    }

    /// Unknown bits read as zero.
    pub fn bytes(&self) -> &[u8] {
        &self.padded[..self.targets.len()]
    }

    #[inline(always)]
    pub(crate) fn padded(&self) -> &[u8] {
        &self.padded
    }

    /// `padded`, with `INVALID` for each instruction that is watched. `None` if it has holes.
    #[inline]
    pub(crate) fn unwatched(&self) -> Option<&[u8]> {
        let hide = || {
            let mut bytes = self.padded.clone();
            let watched = opcode::instructions(self.bytes()).filter(|&(pc, _)| self.flags[pc].is_some());
            watched.for_each(|(pc, _)| bytes[pc] = INVALID);
            bytes
        };
        let bytes = if self.flags.is_empty() { &self.padded } else { self.unwatched.get_or_init(hide) };
        self.holes.is_empty().then_some(bytes)
    }

    /// The number of the jump target at `pc`, if there is one.
    #[inline(always)]
    pub(crate) fn target(&self, pc: usize) -> Option<usize> {
        self.targets.get(pc)?.checked_sub(1).map(|number| number as usize)
    }

    /// A hint: whether the `JUMPI` at `pc` is that of a loop which only copies.
    pub(crate) fn is_copy_loop(&self, pc: u32) -> &OnceLock<bool> {
        &self.copy_loops.get_or_init(|| vec![OnceLock::new(); self.targets.len()])[pc as usize]
    }

    pub(crate) fn subroutines(&self) -> &Subroutines {
        self.subroutines.get_or_init(|| Subroutines::new(self))
    }

    /// `length` bytes from `offset`. `holes` has the value of each hole.
    pub(crate) fn slice(&self, terms: &mut Terms, holes: &[Term], offset: usize, length: usize) -> Data {
        let end = self.bytes().len();
        let start = if holes.is_empty() { offset.min(end) } else { 0 };
        let mut data = Data::from_bytes(terms, &self.bytes()[start..end.min(offset.saturating_add(length))]);
        for (&index, &value) in self.holes.iter().zip(holes) {
            if let Some(word) = data.words.get_mut(index) {
                *word = value;
            }
        }
        data.slice(terms, offset.min(end) - start, length)
    }
}

impl PartialEq for Code {
    fn eq(&self, other: &Code) -> bool {
        self.id == other.id
    }
}

impl Eq for Code {}

impl Hash for Code {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.as_limbs()[0].hash(hasher);
    }
}

/// All code that a run has met, by id. A cell holds only the id.
#[derive(Default)]
pub(crate) struct Codes(RwLock<FxHashMap<U256, Arc<Code>>>);

impl Codes {
    /// Returns the code, and the values of its holes.
    pub fn intern(
        &self,
        terms: &Terms,
        data: &Data,
        watch: impl FnOnce(&[u8]) -> Vec<(usize, Arc<AtomicBool>)>,
    ) -> (Arc<Code>, Vec<Term>) {
        let bytes = data.known_bytes(terms);
        let open = data.words.iter().copied().enumerate().filter(|(_, word)| !word.is_constant());
        let unknown: Vec<(usize, U256)> =
            open.clone().map(|(index, word)| (index, terms.range(word).always ^ terms.range(word).maybe)).collect();
        let mut hasher = Keccak256::new();
        hasher.update(&bytes);
        for (index, bits) in &unknown {
            hasher.update([&index.to_be_bytes()[..], &bits.to_be_bytes::<32>()].concat());
        }
        let hash = U256::from_be_bytes(hasher.finalize().0);
        // Flipping the bits keeps code with holes apart from any code that spells them out.
        let id = match (bytes.is_empty(), unknown.is_empty()) {
            (true, _) => U256::ZERO,
            (false, true) => hash,
            (false, false) => !hash,
        };
        let code = self.find(id).unwrap_or_else(|| {
            let watched = watch(&bytes);
            let code = Arc::new(Code::new(id, bytes, &unknown, watched));
            self.0.write().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert(code).clone()
        });
        (code, open.map(|(_, word)| word).collect())
    }

    pub fn find(&self, id: U256) -> Option<Arc<Code>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
    }

    pub fn get(&self, terms: &Terms, id: U256) -> Arc<Code> {
        self.find(id).unwrap_or_else(|| {
            assert!(id.is_zero(), "a cell names code that was never interned");
            self.intern(terms, &Data::default(), |_| Vec::new()).0
        })
    }
}
