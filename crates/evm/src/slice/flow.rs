//! Follows every pushed constant to its uses, on all paths from one entry.
//!
//! Unlike `subroutines`, this is no guess: it covers every run or gives up. Each subroutine is followed once, on a
//! stack that it does not know, and which jumps count as calls changes only how long that takes.

use crate::Code;
use crate::opcode::*;
use crate::open_stack::{self, OpenStack};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::rc::Rc;

pub const AS_DATA: u8 = 1;
pub const AS_TARGET: u8 = 2;
/// As the offset of a `CODECOPY`.
pub const AS_SOURCE: u8 = 4;

const MOST_BLOCKS: usize = 200_000;
/// How often a recursion may turn out to do more than was assumed of it.
const MOST_PASSES: usize = 8;
const MOST_ITEMS: usize = 256;
const MOST_NESTING: usize = 200;
/// What Solidity does to a pointer before it calls an internal function.
const POINTER_MASK: usize = 0xffff_ffff;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    /// What the instruction at this position pushes.
    Pushed(u32),
    /// What the caller left at this depth.
    Given(u32),
    /// The first word of the calldata.
    Head,
    Selector,
    /// Known to be other than zero, or to be zero.
    Nonzero(bool),
    Other,
}

impl open_stack::Item for Item {
    fn given(depth: usize) -> Item {
        Item::Given(depth as u32)
    }
}

type Stack = OpenStack<Item>;

/// All that a subroutine does with its caller's stack.
#[derive(Default)]
struct Effect {
    /// The depths of the items that it uses as data.
    used: BTreeSet<u32>,
    /// Each jump to one of the items: its depth, and the stack after that.
    returns: Vec<(u32, Stack)>,
}

impl Effect {
    fn covers(&self, other: &Effect) -> bool {
        self.used.is_superset(&other.used) && other.returns.iter().all(|exit| self.returns.contains(exit))
    }
}

/// The work on one subroutine.
#[derive(Default)]
struct Walk {
    effect: Effect,
    pending: Vec<(usize, Stack)>,
    seen: FxHashSet<(usize, Stack)>,
}

pub struct Flow<'c> {
    code: &'c Code,
    selector: Option<usize>,
    /// By the position of a push.
    pub uses: Vec<u8>,
    /// The pushes that are copied from, each with a length.
    pub copies: BTreeSet<(usize, usize)>,
    /// By the position of a `JUMPI`: whether it may fall through, and whether it may jump.
    pub ways: FxHashMap<usize, [bool; 2]>,
    /// `None` while it is being followed.
    effects: FxHashMap<usize, Option<Rc<Effect>>>,
    /// What a subroutine is taken to do where it calls itself, which is checked afterwards.
    assumed: FxHashMap<usize, Rc<Effect>>,
    nesting: usize,
    blocks: usize,
    /// Until then a zero is remembered from block to block, as it may be where the selector is read.
    has_read_head: bool,
}

pub fn ends_block(opcode: u8) -> bool {
    matches!(opcode, JUMP | STOP | RETURN | REVERT | SELFDESTRUCT) || SHAPES[usize::from(opcode)].is_none()
}

impl<'c> Flow<'c> {
    fn new(code: &'c Code, selector: Option<u32>) -> Option<Flow<'c>> {
        code.holes.is_empty().then(|| Flow {
            code,
            selector: selector.map(|selector| selector as usize),
            uses: vec![0; code.padded().len()],
            copies: BTreeSet::new(),
            ways: FxHashMap::default(),
            effects: FxHashMap::default(),
            assumed: FxHashMap::default(),
            nesting: 0,
            blocks: 0,
            has_read_head: selector.is_none(),
        })
    }

    /// Starts from the assumption that no recursive call returns, and widens that until it holds.
    fn settled(code: &'c Code, selector: Option<u32>, entry: usize) -> Option<(Flow<'c>, Effect)> {
        let mut assumed = FxHashMap::default();
        for _ in 0..MOST_PASSES {
            let mut flow = Flow { assumed, ..Flow::new(code, selector)? };
            let effect = flow.follow(entry)?;
            let found = |label: &usize| flow.effects.get(label).cloned().flatten();
            if flow.assumed.iter().all(|(label, assumed)| found(label).is_none_or(|found| assumed.covers(&found))) {
                return Some((flow, effect));
            }
            assumed = flow.assumed.keys().filter_map(|label| Some((*label, found(label)?))).collect();
        }
        None
    }

    pub fn of_frame(code: &'c Code, selector: Option<u32>) -> Option<Flow<'c>> {
        let (flow, effect) = Flow::settled(code, selector, 0)?;
        effect.returns.is_empty().then_some(flow)
    }

    pub fn of_subroutine(code: &'c Code, entry: usize) -> Option<Flow<'c>> {
        let (mut flow, Effect { used, returns }) = Flow::settled(code, None, entry)?;
        // The caller may do anything with the results.
        for &item in returns.iter().flat_map(|(_, stack)| &stack.items) {
            flow.use_as_data(item, &mut Effect::default());
        }
        returns.iter().all(|(depth, _)| !used.contains(depth)).then_some(flow)
    }

    /// What the instruction at `pc` pushes, if that is small.
    pub fn value(&self, pc: usize) -> Option<usize> {
        let bytes = &self.code.padded()[pc + 1..][..immediate_length(self.code.padded()[pc])];
        bytes.iter().try_fold(0usize, |value, &byte| Some(value.checked_mul(256)? | usize::from(byte)))
    }

    fn constant(&self, item: Item) -> Option<usize> {
        if let Item::Pushed(pc) = item { self.value(pc as usize) } else { None }
    }

    fn label(&self, item: Item) -> Option<usize> {
        self.constant(item).filter(|&target| self.code.target(target).is_some())
    }

    fn use_as_data(&mut self, item: Item, effect: &mut Effect) {
        match item {
            Item::Pushed(pc) => self.uses[pc as usize] |= AS_DATA,
            Item::Given(depth) => _ = effect.used.insert(depth),
            _ => {}
        }
    }

    fn follow(&mut self, entry: usize) -> Option<Effect> {
        let mut walk = Walk { pending: vec![(entry, Stack::default())], ..Walk::default() };
        while let Some((pc, mut stack)) = walk.pending.pop() {
            // Constants that are no labels are let go, or each one would double the stacks to follow.
            for item in stack.items.iter_mut().filter(|item| matches!(item, Item::Pushed(_))) {
                if self.label(*item).is_none() && (self.has_read_head || self.constant(*item) != Some(0)) {
                    self.use_as_data(std::mem::replace(item, Item::Other), &mut walk.effect);
                }
            }
            if walk.seen.insert((pc, stack.clone())) {
                self.blocks += 1;
                (self.blocks < MOST_BLOCKS && stack.items.len().max(stack.taken) < MOST_ITEMS).then_some(())?;
                self.follow_block(pc, stack, &mut walk)?;
            }
        }
        Some(walk.effect)
    }

    fn follow_block(&mut self, mut pc: usize, mut stack: Stack, walk: &mut Walk) -> Option<()> {
        loop {
            let opcode = self.code.padded()[pc];
            let (Some(shape), next) = (SHAPES[usize::from(opcode)], pc + 1 + immediate_length(opcode)) else {
                return Some(());
            };
            match opcode {
                PUSH0..=PUSH32 => stack.items.push(Item::Pushed(pc as u32)),
                POP => _ = stack.pop(),
                DUP1..=DUP16 => {
                    let item = stack.get(usize::from(opcode - DUP1));
                    stack.items.push(item);
                }
                SWAP1..=SWAP16 => {
                    let (other, top) = (stack.reach(usize::from(opcode - SWAP1) + 1), stack.reach(0));
                    stack.items.swap(other, top);
                }
                JUMPDEST => {
                    walk.pending.push((next, stack));
                    return Some(());
                }
                JUMP => return self.jump(stack.pop(), stack, true, walk),
                JUMPI => {
                    let (target, condition) = (stack.pop(), stack.pop());
                    self.use_as_data(condition, &mut walk.effect);
                    let [falls, jumps] = [true, false].map(|is_nonzero| condition != Item::Nonzero(is_nonzero));
                    let ways = self.ways.entry(pc).or_default();
                    *ways = [ways[0] || falls, ways[1] || jumps];
                    walk.pending.extend(falls.then(|| (next, stack.clone())));
                    return if jumps { self.jump(target, stack, false, walk) } else { Some(()) };
                }
                CODECOPY => {
                    let [to, from, length] = [stack.pop(), stack.pop(), stack.pop()];
                    let (Item::Pushed(source), bytes) = (from, self.constant(length)?) else { return None };
                    self.code.bytes().get(self.constant(from)?..)?.get(..bytes)?;
                    self.uses[source as usize] |= AS_SOURCE;
                    self.copies.insert((source as usize, bytes));
                    [to, length].into_iter().for_each(|item| self.use_as_data(item, &mut walk.effect));
                }
                _ => {
                    let operands: smallvec::SmallVec<[Item; 8]> = (0..shape.takes).map(|_| stack.pop()).collect();
                    let result = self.result(opcode, &operands);
                    let mut kept = (opcode == AND).then_some(result);
                    for operand in operands.into_iter().filter(|operand| kept.take_if(|kept| kept == operand).is_none())
                    {
                        self.use_as_data(operand, &mut walk.effect);
                    }
                    stack.items.extend(std::iter::repeat_n(result, shape.leaves.into()));
                    if ends_block(opcode) {
                        return Some(());
                    }
                }
            }
            pc = next;
        }
    }

    fn result(&mut self, opcode: u8, operands: &[Item]) -> Item {
        let known = |item: Item| if item == Item::Selector { self.selector } else { self.constant(item) };
        let is_pointer = |item: Item| self.label(item).is_some_and(|label| label <= POINTER_MASK);
        match (opcode, operands) {
            (CALLDATALOAD, &[offset]) if self.constant(offset) == Some(0) && self.selector.is_some() => {
                self.has_read_head = true;
                Item::Head
            }
            (SHR, &[bits, Item::Head]) if self.constant(bits) == Some(224) => Item::Selector,
            (ISZERO, &[Item::Nonzero(is_nonzero)]) => Item::Nonzero(!is_nonzero),
            (EQ | GT | LT | SUB | XOR, &[a, b]) if operands.contains(&Item::Selector) => match known(a).zip(known(b)) {
                Some((a, b)) if opcode == EQ => Item::Nonzero(a == b),
                Some((a, b)) if opcode == GT => Item::Nonzero(a > b),
                Some((a, b)) if opcode == LT => Item::Nonzero(a < b),
                Some((a, b)) => Item::Nonzero(a != b),
                None => Item::Other,
            },
            (AND, &[mask, item]) if self.constant(mask) == Some(POINTER_MASK) && is_pointer(item) => item,
            (AND, &[item, mask]) if self.constant(mask) == Some(POINTER_MASK) && is_pointer(item) => item,
            _ => Item::Other,
        }
    }

    fn jump(&mut self, target: Item, stack: Stack, may_call: bool, walk: &mut Walk) -> Option<()> {
        let pc = match target {
            Item::Pushed(pc) => pc as usize,
            Item::Given(depth) => {
                let exit = (depth, stack);
                walk.effect.returns.extend((!walk.effect.returns.contains(&exit)).then_some(exit));
                return Some(());
            }
            _ => return None,
        };
        let label = self.label(target)?;
        self.uses[pc] |= AS_TARGET;
        let is_call = may_call && self.nesting < MOST_NESTING && self.code.subroutines().is_entry(label as u32);
        if is_call && !self.effects.contains_key(&label) {
            self.effects.insert(label, None);
            self.nesting += 1;
            let effect = self.follow(label + 1)?;
            self.nesting -= 1;
            self.effects.insert(label, Some(Rc::new(effect)));
        }
        match self.effects.get(&label).filter(|_| is_call).cloned() {
            Some(known) => {
                let effect = known.unwrap_or_else(|| self.assumed.entry(label).or_default().clone());
                self.apply(&effect, stack, walk)
            }
            None => {
                walk.pending.push((label + 1, stack));
                Some(())
            }
        }
    }

    fn apply(&mut self, effect: &Effect, mut stack: Stack, walk: &mut Walk) -> Option<()> {
        for &depth in &effect.used {
            self.use_as_data(stack.get(depth as usize), &mut walk.effect);
        }
        for (target, left) in &effect.returns {
            let mut after = stack.clone();
            let given: Vec<Item> = (0..left.taken).map(|_| after.pop()).collect();
            let actual = |&item: &Item| if let Item::Given(depth) = item { given[depth as usize] } else { item };
            after.items.extend(left.items.iter().map(actual));
            self.jump(given[*target as usize], after, false, walk)?;
        }
        Some(())
    }
}
