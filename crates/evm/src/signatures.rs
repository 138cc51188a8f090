//! Shows that what an internal function returns, and whether it does, depends on its arguments alone.
//!
//! Unlike `subroutines`, this is no guess: it follows every path or gives up.

use crate::Code;
use crate::opcode::*;
use crate::open_stack::OpenStack;
use crate::subroutines::{Item, label_at};
use everypath_exec::Pc;
use everypath_term::U256;
use rustc_hash::FxHashSet;

const MOST_BLOCKS: usize = 20_000;
const MOST_ARGUMENTS: usize = 16;
pub const MOST_ITEMS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub struct Signature {
    /// The same for all copies of the function.
    pub digest: U256,
    /// The return address lies under them.
    pub arguments: usize,
    pub results: usize,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Path {
    pc: usize,
    stack: OpenStack<Item>,
    /// One bit for each of the caller's items that was used as data.
    used: u32,
    /// Such a path may only revert.
    has_used_memory: bool,
}

impl Path {
    fn consume(&mut self) {
        if let Item::Given(depth) = self.stack.pop() {
            self.used |= 1 << depth.min(MOST_ARGUMENTS);
        }
    }

    /// The numbers of arguments and results, if it may return to the caller's item at `depth`.
    fn returning_to(&self, depth: usize) -> Option<(usize, usize)> {
        let is_hidden = self.used >> depth == 0 && !self.stack.items.contains(&Item::Given(depth));
        let is_plain = depth < MOST_ARGUMENTS && self.stack.taken == depth + 1 && !self.has_used_memory;
        (is_hidden && is_plain).then_some((depth, self.stack.items.len()))
    }
}

pub fn of(code: &Code, entry: Pc) -> Option<Signature> {
    let (mut pending, mut seen, mut shape) =
        (vec![Path { pc: entry as usize, ..Path::default() }], FxHashSet::default(), None);
    while let Some(mut path) = pending.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        while seen.len() < MOST_BLOCKS && path.stack.items.len() < MOST_ITEMS && path.stack.taken <= MOST_ARGUMENTS {
            let (pc, opcode) = (path.pc, *code.bytes().get(path.pc).filter(|_| code.holes.is_empty())?);
            path.pc += 1 + immediate_length(opcode);
            match opcode {
                PUSH0..=PUSH32 => path.stack.items.push(label_at(code, pc).map_or(Item::Other, Item::Label)),
                DUP1..=DUP16 => {
                    let item = path.stack.get(usize::from(opcode - DUP1));
                    path.stack.items.push(item);
                }
                SWAP1..=SWAP16 => {
                    let (other, top) = (path.stack.reach(usize::from(opcode - SWAP1) + 1), path.stack.reach(0));
                    path.stack.items.swap(other, top);
                }
                POP => _ = path.stack.pop(),
                JUMPDEST => {}
                REVERT | INVALID => break,
                JUMP | JUMPI => {
                    let target = path.stack.pop();
                    if opcode == JUMPI {
                        path.consume();
                        pending.push(path.clone());
                    }
                    match target {
                        Item::Label(label) => pending.push(Path { pc: label as usize, ..path.clone() }),
                        Item::Given(depth) => {
                            let own = path.returning_to(depth)?;
                            (*shape.get_or_insert(own) == own).then_some(())?;
                        }
                        Item::Other => return None,
                    }
                    break;
                }
                ADD..=SIGNEXTEND | LT..=CLZ | MLOAD | MSTORE | MSTORE8 => {
                    let shape = SHAPES[usize::from(opcode)]?;
                    (0..shape.takes).for_each(|_| path.consume());
                    path.stack.items.extend((shape.leaves > 0).then_some(Item::Other));
                    path.has_used_memory |= opcode >= MLOAD;
                }
                _ => return None,
            }
        }
        (seen.len() < MOST_BLOCKS && path.stack.items.len() < MOST_ITEMS && path.stack.taken <= MOST_ARGUMENTS)
            .then_some(())?;
    }
    let ((arguments, results), slice) = (shape?, code.subroutine(entry).filter(|slice| !slice.is_watched)?);
    Some(Signature { digest: U256::from_be_bytes(slice.digest), arguments, results })
}
