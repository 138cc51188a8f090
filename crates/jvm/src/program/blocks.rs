//! Lays instructions out in blocks, ranks those, and finds the locals that are dead at each.
//!
//! Control enters a block only through a jump, so the instruction after any other is never a target.

use super::class::Method;
use super::code::{Block, Code, Handler, Instruction, Local};
use super::pool::{Unusable, malformed};
use everypath_exec::{Pc, rank_blocks};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::ops::Range;

/// Code whose targets and ranges are labels.
#[derive(Default)]
pub struct Draft {
    /// Each with its label and line. Labels never decrease.
    pub instructions: Vec<(Pc, u16, Instruction)>,
    pub handlers: Vec<Handler>,
    pub locals: Vec<Local>,
}

impl Draft {
    pub fn finish(self, method: &Method) -> Result<Code, Unusable> {
        let mut code = self.lay_out()?;
        describe_blocks(&mut code, method);
        Ok(code)
    }

    fn lay_out(mut self) -> Result<Code, Unusable> {
        let jumps = self.instructions.iter_mut().flat_map(|(_, _, instruction)| instruction.targets());
        let mut targets: FxHashSet<Pc> = jumps.map(|target| *target).collect();
        targets.extend(self.handlers.iter().map(|handler| handler.target));
        let mut code = Code { handlers: self.handlers, locals: self.locals, ..Code::default() };
        if !code.handlers.is_empty() {
            code.instructions.push(Instruction::MarkStack);
            code.lines.push(0);
        }
        // For each label, where the jump that falls into it stands, and where it does itself.
        let mut places: Vec<(Pc, Pc, Pc)> = Vec::new();
        for (label, line, instruction) in self.instructions {
            if places.last().is_none_or(|place| place.0 != label) {
                let before = code.instructions.len() as Pc;
                if targets.contains(&label) && code.instructions.last().is_none_or(|last| !last.ends_block()) {
                    code.instructions.push(Instruction::Goto(label));
                    code.lines.push(0);
                }
                places.push((label, before, code.instructions.len() as Pc));
            }
            code.instructions.push(instruction);
            code.lines.push(line);
        }
        if code.instructions.last().is_none_or(|last| !last.ends_block()) {
            return Err(malformed("code runs past its end"));
        }
        let end = code.instructions.len() as Pc;
        let find = |label: Pc| places.get(places.partition_point(|place| place.0 < label));
        let bound = |label: Pc| find(label).map_or(end, |place| place.2);
        for local in &mut code.locals {
            let start = find(local.range.start).map_or(end, |place| place.1);
            // One further, so that a variable can be read just after the last instruction of its scope.
            local.range = start..find(local.range.end).map_or(end, |place| place.1 + 1);
        }
        for handler in &mut code.handlers {
            handler.range = bound(handler.range.start)..bound(handler.range.end);
            let landing = Instruction::Goto(std::mem::replace(&mut handler.target, code.instructions.len() as Pc));
            code.instructions.push(landing);
            code.lines.push(0);
        }
        for target in code.instructions.iter_mut().flat_map(Instruction::targets) {
            let place = find(*target).filter(|place| place.0 == *target);
            *target = place.ok_or_else(|| malformed("a jump leads to no instruction"))?.2;
        }
        Ok(code)
    }
}

/// A block as a search from the entry finds it. Edges name blocks by where they start.
struct Node {
    range: Range<usize>,
    jumps: Vec<Pc>,
    handlers: Vec<Pc>,
}

fn reachable_blocks(code: &mut Code) -> Vec<Node> {
    let (mut nodes, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![0]);
    while let Some(start) = pending.pop() {
        if !seen.insert(start) {
            continue;
        }
        let rest = &code.instructions[start as usize..];
        let last = start + rest.iter().position(Instruction::ends_block).expect("the code ends with one") as Pc;
        let jumps: Vec<Pc> = code.instructions[last as usize].targets().into_iter().map(|target| *target).collect();
        let mut handlers = Vec::new();
        for handler in code.handlers.iter().filter(|handler| handler.range.start <= last && start < handler.range.end) {
            handlers.extend(code.instructions[handler.target as usize].targets().into_iter().map(|target| *target));
        }
        pending.extend(jumps.iter().chain(&handlers).rev());
        nodes.push(Node { range: start as usize..last as usize + 1, jumps, handlers });
    }
    nodes
}

fn describe_blocks(code: &mut Code, method: &Method) {
    let nodes = reachable_blocks(code);
    let mut numbers = vec![0; code.instructions.len()];
    nodes.iter().enumerate().for_each(|(number, node)| numbers[node.range.start] = number);
    let number = |start: &Pc| numbers[*start as usize];
    let successors: Vec<Vec<usize>> =
        nodes.iter().map(|node| node.jumps.iter().chain(&node.handlers).map(number).collect()).collect();

    let mut live = vec![BTreeSet::<u16>::new(); nodes.len()];
    let mut written = live.clone();
    for (block, node) in nodes.iter().enumerate() {
        for instruction in &code.instructions[node.range.clone()] {
            match *instruction {
                Instruction::Load(_, slot) | Instruction::Increment(slot, _) if !written[block].contains(&slot) => {
                    live[block].insert(slot);
                }
                Instruction::Store(_, slot) => _ = written[block].insert(slot),
                _ => {}
            }
        }
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (block, node) in nodes.iter().enumerate().rev() {
            let after = node.jumps.iter().flat_map(|next| live[number(next)].difference(&written[block]));
            let needed: Vec<u16> =
                after.chain(node.handlers.iter().flat_map(|next| &live[number(next)])).copied().collect();
            needed.into_iter().for_each(|slot| has_grown |= live[block].insert(slot));
        }
    }
    written[0].extend(0..method.parameters.iter().map(|kind| kind.slots()).sum());
    let mut dead = vec![BTreeSet::<u16>::new(); nodes.len()];
    for (block, nexts) in successors.iter().enumerate() {
        for &next in nexts {
            dead[next].extend(live[block].union(&written[block]).filter(|slot| !live[next].contains(slot)));
        }
    }
    code.blocks.resize_with(code.instructions.len(), || None);
    for ((node, rank), dead) in nodes.iter().zip(rank_blocks(&successors)).zip(dead) {
        code.blocks[node.range.start] = Some(Block { rank, dead: dead.into_iter().collect() });
    }
}
