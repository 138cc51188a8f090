//! Guesses which jumps call and return from internal functions, and orders the blocks of each.
//!
//! Everything here is a hint. A wrong guess changes what is merged and summarised, never what is computed.

use crate::message::FRAME_ENTRY;
use crate::opcode::{self, *};
use crate::open_stack::{self, OpenStack};
use crate::signatures::Signature;
use crate::{Code, word};
use everypath_exec::{Pc, Rank, rank_blocks};
use everypath_term::Term;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::{Mutex, OnceLock, PoisonError};

/// How many different stacks are followed through one block, and through one subroutine.
const MOST_VISITS_PER_BLOCK: usize = 64;
const MOST_VISITS: usize = 50_000;
/// After a call through a pointer, each number of results up to this is tried.
const MOST_UNKNOWN_RESULTS: usize = 3;
const MOST_NESTING: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Label(Pc),
    /// What the caller left at this depth.
    Given(usize),
    Other,
}

impl open_stack::Item for Item {
    fn given(depth: usize) -> Item {
        Item::Given(depth)
    }
}

type Stack = OpenStack<Item>;

impl Stack {
    fn replace(&mut self, takes: usize, leaves: usize) {
        if takes > 0 {
            let position = self.reach(takes - 1);
            self.items.truncate(position);
        }
        self.items.extend(std::iter::repeat_n(Item::Other, leaves));
    }

    fn growth(&self) -> isize {
        self.items.len() as isize - self.taken as isize
    }
}

/// How a subroutine ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Reverts,
    Halts,
    /// The return address lies under `arguments` items.
    Returns {
        arguments: usize,
        results: usize,
    },
}

#[derive(Default)]
pub struct Jump {
    pub calls: bool,
    /// How far the stack has grown where it returns, without its target. The optimiser may share it with an inlined
    /// function's return to the same address, and only this tells the two apart.
    pub returns: SmallVec<[isize; 1]>,
    /// The targets that stay within the subroutine.
    pub local: SmallVec<[Pc; 1]>,
    /// Those, and the addresses that its calls return to.
    resumes: SmallVec<[Pc; 1]>,
}

/// The addresses on the stack that are jumped to later, each with its depth.
type Continuation = Vec<(usize, Pc)>;
type Ranks = SmallVec<[(Continuation, Rank); 1]>;

#[derive(Default)]
pub struct Plan {
    pub jumps: FxHashMap<Pc, Jump>,
    /// By the start of a block, and how far the stack has grown. The optimiser shares blocks that go on to different
    /// places, which only the stack tells apart. As one, they would seem to close a loop.
    pub ranks: FxHashMap<(Pc, isize), Ranks>,
    pub may_have_contract: OnceLock<bool>,
    pub signature: OnceLock<Option<Signature>>,
}

impl Plan {
    pub fn has_loop(&self) -> bool {
        self.ranks.values().flatten().any(|(_, rank)| rank.loop_end.is_some())
    }

    pub fn rank(&self, pc: Pc, growth: isize, stack: &[Term]) -> Option<Rank> {
        let is_there = |&(depth, label): &(usize, Pc)| stack.iter().nth_back(depth) == Some(&word(label as usize));
        match &self.ranks.get(&(pc, growth))?[..] {
            [(_, only)] => Some(*only),
            ways => ways.iter().max_by_key(|(way, _)| (way.iter().all(is_there), way.len())).map(|&(_, rank)| rank),
        }
    }
}

pub struct Subroutines {
    /// The targets of jumps that are followed by a return address.
    entries: FxHashSet<Pc>,
    effects: Mutex<FxHashMap<Pc, Effect>>,
    /// For the frame, and then for each jump target.
    plans: Vec<OnceLock<Box<Plan>>>,
}

pub fn label_at(code: &Code, pc: usize) -> Option<Pc> {
    let bytes = &code.padded()[pc + 1..][..opcode::immediate_length(code.padded()[pc])];
    let value = || bytes.iter().fold(0, |value, &byte| value << 8 | Pc::from(byte));
    (1..=4).contains(&bytes.len()).then(value).filter(|&label| code.target(label as usize).is_some())
}

impl Subroutines {
    pub fn new(code: &Code) -> Subroutines {
        let (mut kept, mut jumps, mut targets) = (FxHashSet::default(), Vec::new(), 0);
        for (pc, opcode) in opcode::instructions(code.bytes()) {
            targets += usize::from(opcode == JUMPDEST);
            let next = pc + 1 + opcode::immediate_length(opcode);
            match (label_at(code, pc), code.padded()[next]) {
                (Some(label), JUMP) => jumps.push((label, next as Pc + 1)),
                (None, _) | (_, JUMPI) => {}
                (Some(label), _) => drop(kept.insert(label)),
            }
        }
        Subroutines {
            entries: jumps.into_iter().filter(|(_, after)| kept.contains(after)).map(|(label, _)| label).collect(),
            effects: Mutex::default(),
            plans: (0..=targets).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn is_entry(&self, label: Pc) -> bool {
        self.entries.contains(&label)
    }

    /// `entry` is just past a jump target, or the start of the frame.
    #[inline]
    pub fn plan(&self, code: &Code, entry: Pc) -> &Plan {
        let number = code.target(entry.wrapping_sub(1) as usize).map_or(0, |number| number + 1);
        self.plans[number].get_or_init(|| {
            let mut effects = self.effects.lock().unwrap_or_else(PoisonError::into_inner);
            let mut survey =
                Survey { code, entries: &self.entries, effects: &mut effects, under_way: Vec::new(), recursions: 0 };
            Box::new(survey.plan(if entry == FRAME_ENTRY { 0 } else { entry }))
        })
    }
}

struct Survey<'a> {
    code: &'a Code,
    entries: &'a FxHashSet<Pc>,
    effects: &'a mut FxHashMap<Pc, Effect>,
    under_way: Vec<Pc>,
    recursions: usize,
}

type Successors = SmallVec<[(Pc, Stack); 2]>;

/// The blocks of one subroutine, in the order in which they were found.
#[derive(Default)]
struct Graph {
    numbers: FxHashMap<(Pc, isize, Continuation), usize>,
    successors: Vec<Vec<usize>>,
    effects: Vec<Effect>,
    jumps: FxHashMap<Pc, Jump>,
}

impl Graph {
    /// The places where a jump goes on that has several.
    fn shared_resumes(&self) -> FxHashSet<Pc> {
        self.jumps.values().filter(|jump| jump.resumes.len() > 1).flat_map(|jump| jump.resumes.clone()).collect()
    }
}

impl Survey<'_> {
    fn plan(&mut self, entry: Pc) -> Plan {
        let mut graph = self.graph(entry, false, &FxHashSet::default());
        let mut ranks = rank_blocks(&graph.successors);
        let shared = graph.shared_resumes();
        if !shared.is_empty() && ranks.iter().any(|rank| rank.loop_end.is_some()) {
            graph = self.graph(entry, false, &shared);
            ranks = rank_blocks(&graph.successors);
        }
        let Graph { numbers, successors, effects, jumps } = graph;
        // A straight run to a revert gets no rank: there is nothing to gain by waiting there.
        let is_doomed = |block: usize| {
            let straight = |&block: &usize| <[usize; 1]>::try_from(&successors[block][..]).ok().map(|[next]| next);
            let last = std::iter::successors(Some(block), straight).take(16).last().unwrap_or(block);
            successors[last].is_empty() && effects[last] == Effect::Reverts
        };
        let mut plan = Plan { jumps, ..Plan::default() };
        for ((pc, growth, continuation), block) in numbers.into_iter().filter(|&(_, block)| !is_doomed(block)) {
            plan.ranks.entry((pc, growth)).or_default().push((continuation, ranks[block]));
        }
        plan
    }

    /// A block counts anew for each way in which the stack holds the labels in `resumes`.
    fn graph(&mut self, entry: Pc, until_return: bool, resumes: &FxHashSet<Pc>) -> Graph {
        let mut graph = Graph::default();
        let mut seen: FxHashSet<(Pc, Stack)> = FxHashSet::default();
        let mut visits: Vec<usize> = Vec::new();
        let mut pending: Vec<(Option<usize>, Pc, Stack)> = vec![(None, entry, Stack::default())];
        while let Some((from, pc, stack)) = pending.pop().filter(|_| seen.len() < MOST_VISITS) {
            let continuation = stack.items.iter().rev().enumerate().filter_map(|(depth, &item)| match item {
                Item::Label(label) if resumes.contains(&label) => Some((depth, label)),
                _ => None,
            });
            let block = *graph.numbers.entry((pc, stack.growth(), continuation.collect())).or_insert(visits.len());
            if block == visits.len() {
                visits.push(0);
                graph.successors.push(Vec::new());
                graph.effects.push(Effect::Reverts);
            }
            if let Some(from) = from.filter(|&from| !graph.successors[from].contains(&block)) {
                graph.successors[from].push(block);
            }
            if visits[block] >= MOST_VISITS_PER_BLOCK || stack.items.len() > 100 || !seen.insert((pc, stack.clone())) {
                continue;
            }
            visits[block] += 1;
            match self.walk(pc as usize, stack, &mut graph.jumps) {
                Ok(next) => pending.extend(next.into_iter().map(|(pc, stack)| (Some(block), pc, stack))),
                Err(effect) => graph.effects[block] = graph.effects[block].max(effect),
            }
            if until_return && graph.effects[block] > Effect::Halts {
                break;
            }
        }
        graph
    }

    fn effect(&mut self, label: Pc) -> Effect {
        if let Some(&effect) = self.effects.get(&label) {
            return effect;
        } else if self.under_way.contains(&label) || self.under_way.len() > MOST_NESTING {
            self.recursions += 1;
            return Effect::Halts;
        }
        let recursions = self.recursions;
        self.under_way.push(label);
        let effect =
            self.graph(label + 1, true, &FxHashSet::default()).effects.into_iter().max().unwrap_or(Effect::Halts);
        self.under_way.pop();
        // What met a recursion may yet turn out to return, but only so many second tries are worth it.
        if effect > Effect::Halts || recursions == self.recursions || self.recursions > MOST_NESTING {
            self.effects.insert(label, effect);
        }
        effect
    }

    /// Follows one block. The error is how the subroutine ends there.
    fn walk(&mut self, mut pc: usize, mut stack: Stack, jumps: &mut FxHashMap<Pc, Jump>) -> Result<Successors, Effect> {
        loop {
            let opcode = self.code.padded()[pc];
            let next = pc + 1 + opcode::immediate_length(opcode);
            let shape = SHAPES[usize::from(opcode)].ok_or(Effect::Reverts)?;
            match opcode {
                REVERT => return Err(Effect::Reverts),
                STOP | RETURN | SELFDESTRUCT => return Err(Effect::Halts),
                JUMPDEST => return Ok([(next as Pc, stack)].into_iter().collect()),
                JUMP => return self.jump(next as Pc, stack, jumps.entry(pc as Pc).or_default()),
                JUMPI => {
                    let taken = if let Item::Label(label) = stack.get(0) { Some(label + 1) } else { None };
                    stack.replace(2, 0);
                    return Ok([Some(next as Pc), taken].into_iter().flatten().map(|pc| (pc, stack.clone())).collect());
                }
                PUSH1..=PUSH32 => stack.items.push(label_at(self.code, pc).map_or(Item::Other, Item::Label)),
                DUP1..=DUP16 => {
                    let item = stack.get(usize::from(opcode - DUP1));
                    stack.items.push(item);
                }
                SWAP1..=SWAP16 => {
                    let (other, top) = (stack.reach(usize::from(opcode - SWAP1) + 1), stack.reach(0));
                    stack.items.swap(other, top);
                }
                _ => stack.replace(shape.takes.into(), shape.leaves.into()),
            }
            pc = next;
        }
    }

    fn jump(&mut self, next: Pc, mut stack: Stack, jump: &mut Jump) -> Result<Successors, Effect> {
        let target = stack.get(0);
        stack.replace(1, 0);
        let comes_back = stack.items.iter().rev().position(|&item| item == Item::Label(next));
        let after = |arguments: usize, results: usize, label: Pc| {
            let mut stack = stack.clone();
            stack.replace(arguments + 1, results);
            (label + 1, stack)
        };
        match (target, comes_back) {
            (Item::Label(label), _) => {
                if comes_back.is_some() || self.entries.contains(&label) {
                    match self.effect(label) {
                        Effect::Returns { arguments, results } => {
                            if let Item::Label(back) = stack.clone().get(arguments) {
                                jump.calls = true;
                                jump.resumes.extend((!jump.resumes.contains(&back)).then_some(back));
                                return Ok([after(arguments, results, back)].into_iter().collect());
                            }
                        }
                        ending if comes_back.is_some() => {
                            jump.calls = true;
                            return Err(ending);
                        }
                        _ => {}
                    }
                }
                jump.local.extend((!jump.local.contains(&label)).then_some(label));
                jump.resumes.extend((!jump.resumes.contains(&label)).then_some(label));
                Ok([(label + 1, stack)].into_iter().collect())
            }
            (_, Some(arguments)) => {
                jump.calls = true;
                Ok((0..=MOST_UNKNOWN_RESULTS).map(|results| after(arguments, results, next)).collect())
            }
            (Item::Given(arguments), None) => {
                jump.returns.extend((!jump.returns.contains(&stack.growth())).then_some(stack.growth()));
                Err(Effect::Returns { arguments, results: (stack.growth() + arguments as isize + 1).max(0) as usize })
            }
            (Item::Other, None) => {
                // A table of jumps, or a return that was lost track of. As a call, its target still gets a plan.
                jump.calls = true;
                Err(Effect::Halts)
            }
        }
    }
}
