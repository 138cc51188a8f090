//! Digests of the code that one function can reach, which survive edits elsewhere.
//!
//! Two pieces of code with one digest run in step: the same instructions on the same data, with only the jump
//! targets moved. A push counts by its value unless `flow` shows that it can only ever be jumped to, or copied from.
//! Wherever that cannot be shown, the digest is of the whole code.

mod flow;

use crate::Code;
use crate::opcode::*;
use everypath_exec::Pc;
use flow::Flow;
use rustc_hash::FxHashMap;

/// What a run needed of some code, as the number in its `Dependency`. A smaller number is a selector.
pub mod part {
    /// It was called with an unknown selector.
    pub const ANY_FUNCTION: u64 = 1 << 32;
    pub const SIZE: u64 = ANY_FUNCTION + 1;
    pub const BYTES: u64 = ANY_FUNCTION + 2;
    /// It jumped to a position that was no constant. That adds nothing to a function, but a subroutine may have run
    /// code that its caller chose.
    pub const COMPUTED_JUMP: u64 = ANY_FUNCTION + 3;
}

pub struct Slice {
    pub digest: [u8; 32],
    /// Whether it holds an instruction that the host watches.
    pub is_watched: bool,
}

impl Code {
    pub fn id(&self) -> everypath_term::U256 {
        self.id
    }

    /// `None` for a part that is no dependency by itself.
    pub fn digest(&self, part: u64) -> Option<[u8; 32]> {
        match part {
            part::COMPUTED_JUMP => None,
            part::SIZE => Some(blake3::hash(&self.bytes().len().to_le_bytes()).into()),
            part::BYTES => Some(self.id.to_be_bytes()),
            _ => Some(self.function(part).digest),
        }
    }

    pub(crate) fn function(&self, selector: u64) -> Slice {
        let slice = Flow::of_frame(self, u32::try_from(selector).ok()).map(|flow| self.spell_out(&flow, 0, &[0]));
        slice.unwrap_or_else(|| Slice { digest: self.id.to_be_bytes(), is_watched: !self.flags.is_empty() })
    }

    pub(crate) fn subroutine(&self, entry: Pc) -> Option<Slice> {
        // It keeps count of the memory if any instruction anywhere asks.
        let kind = [1, self.reads_memory_size.into()];
        Flow::of_subroutine(self, entry as usize).map(|flow| self.spell_out(&flow, entry as usize, &kind))
    }

    /// Where the code goes on after a test of the selector, if one begins at `pc` and has a known outcome.
    /// Such a test leaves the stack as it was, and other functions come and go without changing this one.
    fn past_dispatch(&self, flow: &Flow<'_>, pc: usize) -> Option<usize> {
        let next = |&pc: &usize| Some(pc + 1 + immediate_length(*self.bytes().get(pc)?));
        let positions: smallvec::SmallVec<[usize; 5]> = std::iter::successors(Some(pc), next).take(5).collect();
        let positions: [usize; 5] = positions.into_inner().ok()?;
        let is_test = match positions.map(|pc| self.padded()[pc]) {
            [DUP1..=DUP16, PUSH0..=PUSH32, EQ | GT | LT, PUSH1..=PUSH32, JUMPI] => true,
            [PUSH0..=PUSH32, copy @ DUP1..=DUP16, EQ | GT | LT, PUSH1..=PUSH32, JUMPI] => copy != DUP1,
            _ => false,
        };
        match is_test.then(|| flow.ways.get(&positions[4]))?? {
            [true, false] => Some(positions[4] + 1),
            [false, true] => flow.value(positions[3]).filter(|&target| target > pc).map(|target| target + 1),
            _ => None,
        }
    }

    /// Lists the blocks in the order in which they are first named, with each label as its place in that list.
    fn spell_out(&self, flow: &Flow<'_>, start: usize, kind: &[u8]) -> Slice {
        let (mut text, mut is_watched) = (kind.to_vec(), false);
        let (mut starts, mut numbers) = (vec![start], FxHashMap::from_iter([(start, 0usize)]));
        let mut block = 0;
        while let Some(mut pc) = starts.get(block).copied() {
            block += 1;
            let mut label = |target: usize| {
                let number = *numbers.entry(target + 1).or_insert(starts.len());
                starts.extend((number == starts.len()).then_some(target + 1));
                (number as u32).to_le_bytes()
            };
            loop {
                if let Some(next) =
                    matches!(self.padded()[pc], PUSH0..=DUP16).then(|| self.past_dispatch(flow, pc)).flatten()
                {
                    pc = next;
                    continue;
                }
                let opcode = self.padded()[pc];
                is_watched |= self.flags.get(pc).is_some_and(Option::is_some);
                // A label may need more bytes after an edit.
                text.push(if immediate_length(opcode) > 0 { PUSH0 } else { opcode });
                match opcode {
                    PUSH0..=PUSH32 => {
                        let (uses, copies) = (flow.uses[pc], flow.copies.range((pc, 0)..(pc + 1, 0)));
                        text.push(uses);
                        if uses & flow::AS_DATA != 0 {
                            text.push(opcode);
                            text.extend(&self.padded()[pc + 1..][..immediate_length(opcode)]);
                        }
                        let value = || flow.value(pc).expect("the flow has checked it");
                        if uses & flow::AS_TARGET != 0 {
                            text.extend(label(value()));
                        }
                        if uses & flow::AS_SOURCE != 0 {
                            text.extend(copies.clone().count().to_le_bytes());
                            for &(_, length) in copies {
                                text.extend(length.to_le_bytes());
                                text.extend(&self.bytes()[value()..][..length]);
                            }
                        }
                    }
                    PC => text.extend(pc.to_le_bytes()),
                    CODESIZE => text.extend(self.bytes().len().to_le_bytes()),
                    JUMPI => {
                        let ways = flow.ways[&pc];
                        text.extend(ways.map(u8::from));
                        if !ways[0] {
                            break;
                        }
                    }
                    JUMPDEST => {
                        text.extend(label(pc));
                        break;
                    }
                    _ if flow::ends_block(opcode) => break,
                    _ => {}
                }
                pc += 1 + immediate_length(opcode);
            }
        }
        Slice { digest: blake3::hash(&text).into(), is_watched }
    }
}
