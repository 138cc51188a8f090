//! The EVM as the engine sees it.

use crate::abstraction::OPEN_LENGTH;
use crate::code::Codes;
use crate::filling;
use crate::frame::{CONTEXT, FREE_MEMORY_POINTER, LAYERS, MEMORY};
use crate::functions::FUNCTIONS;
use crate::gas::meter::{self, Gas};
use crate::message::FRAME_ENTRY;
use crate::open_data::{self, LAYERED_LENGTH};
use crate::{Cell, Code, Data, Env, Event, Host, OpenData, Slot, ZERO, allocation, fast_forward, instructions, word};
use alloy_primitives::Address;
use everypath_exec::{At, Callee, Ending, FastForward, Flow, Frame, Machine, Pc, Place, Rank, Stop, SummaryKey};
use everypath_term::{Sort, Term, Terms, U256};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub type Cx<'a, H> = everypath_exec::Cx<'a, Evm<H>>;
pub type Step<H> = everypath_exec::Step<Evm<H>>;

/// Osaka is the last that the machine runs.
pub type Fork = revm_primitives::hardfork::SpecId;

pub struct Evm<H: Host> {
    pub host: H,
    /// Those that the host may choose from. A run starts in the last.
    pub(crate) forks: RangeInclusive<Fork>,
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
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Routine::Code(code) if code.bytes().is_empty())
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self, Routine::Host(routine) if H::UNKNOWN_CODE.contains(routine))
    }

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
    OutOfGas,
    PastReturnData,
    Funds,
    AddressTaken,
    InvalidCode,
    CodeSize,
    Precompile,
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Outcome {
    Return,
    Revert,
    Fault(Fault),
}

impl Outcome {
    /// Whether it is a failure that leaves the sender the rest of its gas.
    pub fn is_revert(self) -> bool {
        matches!(self, Outcome::Revert | Outcome::Fault(Fault::Funds | Fault::Depth))
    }

    pub(crate) fn burns_gas(self) -> bool {
        self != Outcome::Return && !self.is_revert()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Exit {
    pub outcome: Outcome,
    /// Of the output, in bytes.
    pub length: usize,
    /// Whether the frame's writes are undone. The host's own never are.
    pub rolls_back: bool,
}

/// An output whose length is symbolic.
pub(crate) enum OpenOutput {
    /// Any bytes, of this length.
    Any(Term),
    Layers(OpenData),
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
    if cx.is_metered() {
        meter::close(cx, outcome);
    }
    if cx.is_tracing() || outcome != Outcome::Return {
        cx.observe(|cx| {
            let sites = if outcome == Outcome::Return { Vec::new() } else { cx.backtrace() };
            Event::End { outcome, output: output.known_bytes(cx.terms), sites }
        });
    }
    Flow::Exit(Exit { outcome, length: output.length, rolls_back: outcome != Outcome::Return }, output.words.into())
}

fn keep_writes<H: Host>(routine: &Routine<H>, flow: Flow<Evm<H>>) -> Flow<Evm<H>> {
    match flow {
        Flow::Exit(exit, output) if !routine.is_unknown() => Flow::Exit(Exit { rolls_back: false, ..exit }, output),
        other => other,
    }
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
    pub fn new(host: H, forks: RangeInclusive<Fork>, environment: BTreeMap<Env, U256>) -> Evm<H> {
        assert!(!forks.is_empty() && *forks.end() <= Fork::OSAKA);
        Evm { host, forks, environment, codes: Codes::default() }
    }

    /// Runs one of the host's routines in a frame of its own, so that the paths through it can be merged.
    pub fn enter_host(routine: H::Routine) -> Flow<Self> {
        let routine = Routine::Host(routine);
        Flow::Call(Box::new(Callee { routine, pc: 0, banks: Default::default(), variant: None, merge_exits: true }))
    }

    /// Ends a routine of the host that no message began.
    pub fn leave_host() -> Flow<Self> {
        Flow::Exit(Exit { outcome: Outcome::Return, length: 0, rolls_back: false }, Default::default())
    }

    /// Only for wording: a run that reads code must go through `code`.
    pub fn code_with_id(&self, id: U256) -> Option<Arc<Code>> {
        self.codes.find(id)
    }

    #[inline(always)]
    pub fn fork(&self, cx: &mut Cx<'_, H>) -> Result<Fork, Stop> {
        if self.forks.start() == self.forks.end() {
            return Ok(*self.forks.start());
        }
        let number = Self::number_in(cx, Cell::Fork)?;
        Ok(Fork::try_from_u8(number.to()).expect("the cell holds a fork"))
    }

    /// Whether the run is in `fork` or a later one.
    #[inline(always)]
    pub fn is_from(&self, cx: &mut Cx<'_, H>, fork: Fork) -> Result<bool, Stop> {
        Ok(fork <= *self.forks.start() || fork <= self.fork(cx)?)
    }

    pub fn set_fork(&self, cx: &mut Cx<'_, H>, fork: Fork) -> Result<(), Stop> {
        if !self.forks.contains(&fork) {
            return Err(Stop::unsupported(format!("a change to the hard fork {fork} is not supported")));
        } else if self.fork(cx)? != fork {
            cx.set(Cell::Fork, word(fork as usize));
        }
        if cx.is_metered() && !cx.get(Cell::OwnFork).is_zero() {
            cx.set(Cell::OwnFork, ZERO);
        }
        Ok(())
    }

    #[inline(never)]
    fn step_outside_code(&self, at: At<'_, Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        let attempt = match at.routine {
            _ if at.pc == FRAME_ENTRY => self.open_frame(at.routine, cx),
            Routine::Precompile(address) => self.run_precompile(*address, cx),
            Routine::Host(routine) => {
                return H::step(self, *routine, at.pc, cx).map(|flow| keep_writes(at.routine, flow));
            }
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
            Cell::Storage(_) | Cell::Transient(_) | Cell::Original(_) | Cell::WarmSlots(_) | Cell::Suspended(..) => {
                terms.filled(256, ZERO)
            }
            Cell::BlockHashes | Cell::HasBlockHash | Cell::BlobHashes => terms.filled(256, ZERO),
            Cell::Balances | Cell::SpentNonces | Cell::WarmAccounts | Cell::Touched => terms.filled(160, ZERO),
            Cell::DirectWrites => terms.filled(crate::direct::INDEX_BITS, ZERO),
            Cell::Overlay(_) | Cell::Seen(_) => terms.filled(256, ZERO),
            Cell::LoadedBalances => terms.filled(160, ZERO),
            Cell::Fork => word(*self.forks.end() as usize),
            Cell::Env(name) => terms.constant(256, self.environment.get(&name).copied().unwrap_or_default()),
            Cell::Host(cell) => H::initial(cell, terms),
            _ => ZERO,
        }
    }

    #[inline(always)]
    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        match at.routine {
            Routine::Code(code) if at.pc != FRAME_ENTRY => match instructions::execute(self, code, at, cx) {
                // Built anew, these stay in registers. A copy of the whole result would stall on its narrow stores.
                Ok(Flow::Next(pc)) => Ok(Flow::Next(pc)),
                Ok(Flow::Jump(pc)) => Ok(Flow::Jump(pc)),
                attempt => settle(attempt, cx),
            },
            _ => self.step_outside_code(at, cx),
        }
    }

    #[inline]
    fn fast_forward(&self, at: At<'_, Self>, run: FastForward<'_, Self>) -> Option<(Pc, u64)> {
        match at.routine {
            Routine::Code(code) if at.pc != FRAME_ENTRY => fast_forward::run(self, code, at.pc, run),
            _ => None,
        }
    }

    fn resume(&self, at: At<'_, Self>, ending: &Ending<Self>, cx: &mut Cx<'_, H>) -> Step<H> {
        let (ended, open) = match ending {
            Ending::Leave => (None, None),
            Ending::Exit(exit, words) if exit.length == OPEN_LENGTH => {
                (Some((exit.outcome, Data::default())), Some(OpenOutput::Any(words[0])))
            }
            Ending::Exit(exit, words) if exit.length == LAYERED_LENGTH => {
                (Some((exit.outcome, Data::default())), Some(OpenOutput::Layers(open_data::of_results(words))))
            }
            Ending::Exit(exit, words) => {
                (Some((exit.outcome, Data { words: words.to_vec(), length: exit.length })), None)
            }
        };
        match (at.routine, ended) {
            (Routine::Code(code), ended) => settle(instructions::resume(self, code, at.pc, (ended, open), cx), cx),
            (Routine::Host(routine), Some(mut ended)) => {
                // The host reads at most a word of a result, such as an invariant's `false`.
                if open.is_some() && ended.0 == Outcome::Return {
                    ended.1 = Data::from_words(vec![cx.unknown(Sort::Bits(256))?]);
                }
                H::resume(self, *routine, at.pc, ended, cx).map(|flow| keep_writes(at.routine, flow))
            }
            _ => unreachable!("only bytecode has subroutines, and a precompile calls nothing"),
        }
    }

    fn rolls_back(exit: Exit) -> bool {
        exit.rolls_back
    }

    fn may_forget(cell: Self::Cell) -> bool {
        match cell {
            Cell::Host(cell) => H::may_forget(cell),
            Cell::Nonce(_) | Cell::Code(_) | Cell::IsListed(_) | Cell::AccountCount | Cell::AliasCount => false,
            Cell::Account(_) | Cell::Fork | Cell::Pauses | Cell::Inspection => false,
            Cell::Mount | Cell::Source(_) | Cell::OwnFork => false,
            _ => true,
        }
    }

    fn shows_allocation(place: Place<Self>) -> bool {
        allocation::shows_allocation(place)
    }

    fn forget_allocations(cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        allocation::forget(cx)
    }

    fn release_allocations(entry: &Frame, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        allocation::release(entry, cx)
    }

    fn start_of_filling(entry: &Frame, cx: &mut Cx<'_, H>) -> Option<Term> {
        filling::start(entry, cx)
    }

    fn forget_filling(start: Term, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        filling::forget(start, cx)
    }

    fn release_filling(entry: &Frame, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        filling::release(entry, cx)
    }

    fn holds_variables(cell: Self::Cell) -> bool {
        matches!(cell, Cell::Storage(_) | Cell::Transient(_) | Cell::Balances | Cell::Env(Env::Timestamp | Env::Number))
    }

    fn survives_rollback(cell: Self::Cell) -> bool {
        match cell {
            Cell::Host(cell) => H::survives_rollback(cell),
            Cell::Gas(name) => name != Gas::Refund,
            Cell::Fork | Cell::OwnFork | Cell::Pauses | Cell::Inspection | Cell::DirectWrites => true,
            _ => matches!(
                cell,
                Cell::Env(_) | Cell::Saved(..) | Cell::BlockHashes | Cell::HasBlockHash | Cell::BlobHashes
            ),
        }
    }

    fn rank(&self, at: At<'_, Self>, stack: &[Term]) -> Option<Rank> {
        let Routine::Code(code) = at.routine else { return None };
        code.subroutines().plan(code, at.entry).rank(at.pc, stack.len() as isize - at.height as isize, stack)
    }

    fn may_have_contract(&self, subject: &SummaryKey<Self>) -> bool {
        let (Routine::Code(code), None) = (&subject.routine, subject.variant) else { return false };
        crate::pure_functions::may_have_contract(code, subject.entry)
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
            Place::Local { bank: CONTEXT, index } if index == Slot::OpenReturndata as usize => true,
            Place::Local { bank: CONTEXT, index } if index == Slot::ReturndataLayers as usize => true,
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
                    | Cell::Fork
                    | Cell::Pauses
                    | Cell::Inspection
                    | Cell::Mount
                    | Cell::Source(_)
                    | Cell::OwnFork
            ),
            Place::Result(exit) if exit.length == LAYERED_LENGTH => true,
            Place::Result(exit) => exit.outcome != Outcome::Return && a.is_constant() && b.is_constant(),
            Place::Stack => false,
        }
    }
}
