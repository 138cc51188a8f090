//! A hint: which internal functions are pure, and do enough arithmetic to be worth the search for a contract.

use crate::Code;
use crate::opcode::{self, *};
use crate::subroutines::label_at;
use everypath_exec::Pc;
use rustc_hash::{FxHashMap, FxHashSet};

const LEAST_WEIGHT: u32 = 3;
const MOST_NESTING: usize = 8;

pub fn may_have_contract(code: &Code, entry: Pc) -> bool {
    let find = || weight(code, entry, 0, &mut FxHashMap::default()).is_some_and(|weight| weight >= LEAST_WEIGHT);
    *code.subroutines().plan(code, entry).may_have_contract.get_or_init(find)
}

/// Of its own instructions, and of callees that are too light for a contract of their own. `None` if it is not pure.
fn weight(code: &Code, entry: Pc, depth: usize, known: &mut FxHashMap<Pc, Option<u32>>) -> Option<u32> {
    if let Some(&weight) = known.get(&entry).or((depth > MOST_NESTING).then_some(&None)) {
        return weight;
    }
    known.insert(entry, None);
    let (plan, mut sum, mut callees) = (code.subroutines().plan(code, entry), 0, Vec::new());
    for start in plan.ranks.keys().map(|&(start, _)| start as usize).collect::<FxHashSet<usize>>() {
        let mut label = None;
        for (offset, opcode) in opcode::instructions(code.bytes().get(start..)?) {
            let pc = start + offset;
            match opcode {
                MULMOD => sum += LEAST_WEIGHT,
                XOR | BYTE => sum += 2,
                DIV | SHR => sum += 1,
                JUMP if plan.jumps.get(&(pc as Pc)).is_some_and(|jump| jump.calls) => callees.push(label? + 1),
                // Memory is for the message of a revert.
                ADD..=SIGNEXTEND | LT..=CLZ | POP | MLOAD | MSTORE | JUMP | JUMPI | JUMPDEST | PUSH0..=SWAP16 => {}
                REVERT | INVALID => {}
                _ => return None,
            }
            label = label_at(code, pc);
            if matches!(opcode, JUMP | JUMPI | JUMPDEST | REVERT | INVALID) {
                break;
            }
        }
    }
    for callee in callees {
        sum += Some(weight(code, callee, depth + 1, known)?).filter(|&own| own < LEAST_WEIGHT).unwrap_or(0);
    }
    let weight = Some(if plan.has_loop() { sum * LEAST_WEIGHT } else { sum });
    known.insert(entry, weight);
    weight
}
