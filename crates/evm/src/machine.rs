//! The EVM as the engine sees it.

use crate::code::Codes;
use crate::frame::{CONTEXT, FREE_MEMORY_POINTER, LAYERS, MEMORY};
use crate::functions::FUNCTIONS;
use crate::message::FRAME_ENTRY;
use crate::{Cell, Code, Data, Env, Event, Host, Slot, ZERO, instructions};
use alloy_primitives::Address;
use everypath_exec::{At, Callee, Ending, Flow, Machine, Place, Rank, Stop, SummaryKey};
use everypath_term::{Term, Terms, U256};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub type Cx<'a, H> = everypath_exec::Cx<'a, Evm<H>>;
pub type Step<H> = everypath_exec::Step<Evm<H>>;

/// Earlier forks run as Paris does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fork {
    Paris,
    Shanghai,
    Cancun,
    Prague,
    Osaka,
}

pub struct Evm<H: Host> {
    pub host: H,
    pub(crate) fork: Fork,
    /// What is missing is zero.
    environment: BTreeMap<Env, U256>,
    pub(crate) codes: Codes,
}

pub enum Routine<H: Host> {
    Code(Arc<Code>),
    Precompile(Address),
    Host(H::Routine),
}

impl<H: Host> Routine<H> {
    fn parts(&self) -> (Option<&Code>, Option<&Address>, Option<&H::Routine>) {
        match self {
            Routine::Code(code) => (Some(code), None, None),
            Routine::Precompile(address) => (None, Some(address), None),
            Routine::Host(routine) => (None, None, Some(routine)),
        }
    }
}

impl<H: Host> Clone for Routine<H> {
    fn clone(&self) -> Self {
        match self {
            Routine::Code(code) => Routine::Code(code.clone()),
            Routine::Precompile(address) => Routine::Precompile(*address),
            Routine::Host(routine) => Routine::Host(*routine),
        }
    }
}

impl<H: Host> PartialEq for Routine<H> {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl<H: Host> Eq for Routine<H> {}

impl<H: Host> Hash for Routine<H> {
    fn hash<S: Hasher>(&self, hasher: &mut S) {
        self.parts().hash(hasher);
    }
}

/// An exceptional halt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Fault {
    InvalidOpcode,
    InvalidJump,
    Stack,
    WriteInStaticCall,
    /// Past the stipend, or past any memory that gas could pay for.
    OutOfGas,
    PastReturnData,
    Funds,
    AddressTaken,
    InvalidCode,
    Precompile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Outcome {
    Return,
    Revert,
    Fault(Fault),
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Exit {
    pub outcome: Outcome,
    /// Of the output, in bytes.
    pub length: usize,
}

/// Why an instruction did not complete.
pub(crate) enum Trap {
    Stop(Stop),
    Fault(Fault),
}

impl From<Stop> for Trap {
    fn from(stop: Stop) -> Trap {
        Trap::Stop(stop)
    }
}

impl From<Fault> for Trap {
    fn from(fault: Fault) -> Trap {
        Trap::Fault(fault)
    }
}

pub(crate) type Attempt<H> = Result<Flow<Evm<H>>, Trap>;

/// Ends the current frame.
pub fn exit_with<H: Host>(cx: &mut Cx<'_, H>, outcome: Outcome, output: Data) -> Flow<Evm<H>> {
    if cx.is_tracing() || outcome != Outcome::Return {
        cx.observe(|cx| {
            let sites = if outcome == Outcome::Return { Vec::new() } else { cx.backtrace() };
            Event::End { outcome, output: output.known_bytes(cx.terms), sites }
        });
    }
    Flow::Exit(Exit { outcome, length: output.length }, output.words.into())
}

#[inline(always)]
fn settle<H: Host>(attempt: Attempt<H>, cx: &mut Cx<'_, H>) -> Step<H> {
    match attempt {
        Ok(flow) => Ok(flow),
        Err(Trap::Stop(stop)) => Err(stop),
        Err(Trap::Fault(fault)) => Ok(exit_with(cx, Outcome::Fault(fault), Data::default())),
    }
}

impl<H: Host> Evm<H> {
    pub fn new(host: H, fork: Fork, environment: BTreeMap<Env, U256>) -> Evm<H> {
        Evm { host, fork, environment, codes: Codes::default() }
    }

    /// Runs one of the host's routines in a frame of its own, so that the paths through it can be merged.
    pub fn enter_host(routine: H::Routine) -> Flow<Self> {
        let routine = Routine::Host(routine);
        Flow::Call(Box::new(Callee { routine, pc: 0, banks: Default::default(), variant: None, merge_exits: true }))
    }

    /// Ends a routine of the host that no message began.
    pub fn leave_host() -> Flow<Self> {
        Flow::Exit(Exit { outcome: Outcome::Return, length: 0 }, Default::default())
    }

    /// Only for wording: a run that reads code must go through `code`.
    pub fn code_with_id(&self, id: U256) -> Option<Arc<Code>> {
        self.codes.find(id)
    }

    pub fn fork(&self) -> Fork {
        self.fork
    }

    #[inline(never)]
    fn step_outside_code(&self, at: At<'_, Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        let attempt = match at.routine {
            _ if at.pc == FRAME_ENTRY => self.open_frame(at.routine, cx),
            Routine::Precompile(address) => self.run_precompile(*address, cx),
            Routine::Host(routine) => return H::step(self, *routine, at.pc, cx),
            Routine::Code(_) => unreachable!("bytecode has its own steps"),
        };
        settle(attempt, cx)
    }
}

impl<H: Host> Machine for Evm<H> {
    type Routine = Routine<H>;
    type Cell = Cell<H::Cell>;
    type Exit = Exit;
    type Failure = H::Failure;
    type Event = Event<H>;

    const BLANK: Term = ZERO;
    const MOST_STACK_ITEMS: usize = 1024;
    /// The host's, the first message's, and 1,024 below that.
    const MOST_FRAMES: usize = 1026;

    fn terms(&self) -> Terms {
        let mut terms = Terms::new(&FUNCTIONS);
        self.host.dictionary().into_iter().for_each(|dictionary| terms.set_dictionary(dictionary));
        terms
    }

    fn initial(&self, cell: Self::Cell, terms: &mut Terms) -> Term {
        match cell {
            Cell::Storage(_) | Cell::Transient(_) | Cell::BlockHashes | Cell::HasBlockHash | Cell::BlobHashes => {
                terms.filled(256, ZERO)
            }
            Cell::Balances => terms.filled(160, ZERO),
            Cell::Env(name) => terms.constant(256, self.environment.get(&name).copied().unwrap_or_default()),
            _ => ZERO,
        }
    }

    #[inline(always)]
    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        match at.routine {
            Routine::Code(code) if at.pc != FRAME_ENTRY => match instructions::execute(self, code, at.entry, at.pc, cx)
            {
                // Built anew, these stay in registers. A copy of the whole result would stall on its narrow stores.
                Ok(Flow::Next(pc)) => Ok(Flow::Next(pc)),
                Ok(Flow::Jump(pc)) => Ok(Flow::Jump(pc)),
                attempt => settle(attempt, cx),
            },
            _ => self.step_outside_code(at, cx),
        }
    }

    fn resume(&self, at: At<'_, Self>, ending: &Ending<Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        let ended = match ending {
            Ending::Leave => None,
            Ending::Exit(exit, words) => Some((exit.outcome, Data { words: words.to_vec(), length: exit.length })),
        };
        match (at.routine, ended) {
            (Routine::Code(code), ended) => settle(instructions::resume(self, code, at.pc, ended, cx), cx),
            (Routine::Host(routine), Some(ended)) => H::resume(self, *routine, at.pc, ended, cx),
            _ => unreachable!("only bytecode has subroutines, and a precompile calls nothing"),
        }
    }

    fn rolls_back(exit: Exit) -> bool {
        exit.outcome != Outcome::Return
    }

    fn may_forget(cell: Self::Cell) -> bool {
        match cell {
            Cell::Host(cell) => H::may_forget(cell),
            Cell::Nonce(_) | Cell::Code(_) | Cell::IsListed(_) | Cell::AccountCount | Cell::AliasCount => false,
            _ => true,
        }
    }

    fn survives_rollback(cell: Self::Cell) -> bool {
        match cell {
            Cell::Host(cell) => H::survives_rollback(cell),
            _ => matches!(
                cell,
                Cell::Env(_) | Cell::Saved(..) | Cell::BlockHashes | Cell::HasBlockHash | Cell::BlobHashes
            ),
        }
    }

    fn rank(&self, at: At<'_, Self>, growth: isize) -> Option<Rank> {
        let Routine::Code(code) = at.routine else { return None };
        code.subroutines().plan(code, at.entry).ranks.get(&(at.pc, growth)).copied()
    }

    fn name_of_subject(&self, subject: &SummaryKey<Self>) -> Option<String> {
        let Routine::Code(code) = &subject.routine else { return None };
        self.host.name_of_function(code, subject.entry, subject.variant)
    }

    fn keeps_apart(place: Place<Self>, a: Term, b: Term) -> bool {
        match place {
            Place::Local { bank: MEMORY, index } => index == FREE_MEMORY_POINTER && a.is_constant() && b.is_constant(),
            // The caller is about to allocate this much, which would make its pointers symbolic.
            Place::Local { bank: CONTEXT, index } if index == Slot::ReturndataSize as usize => true,
            Place::Local { bank, index } => bank == LAYERS || (bank, index) == (CONTEXT, Slot::MemoryLayers as usize),
            Place::Cell(Cell::Host(cell)) => H::keeps_apart(cell),
            Place::Cell(cell) => matches!(
                cell,
                Cell::Code(_)
                    | Cell::Nonce(_)
                    | Cell::AccountCount
                    | Cell::AliasCount
                    | Cell::Account(_)
                    | Cell::Saved(..)
            ),
            Place::Result(exit) => exit.outcome != Outcome::Return && a.is_constant() && b.is_constant(),
            Place::Stack => false,
        }
    }
}
