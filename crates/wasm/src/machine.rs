//! The state of the machine, its failures and its events.

use crate::instruction::{PARAMETERS, Trap, Variation, Width};
use crate::program::Program;
use crate::{Kind, Value};
use everypath_exec::{Callee, Cx, Flow, Machine, Pc, Site, Step, Stop};
use everypath_term::{Term, Terms, U256};
use std::sync::Mutex;

pub enum Purpose {
    /// A trap is a failure.
    Verify,
    /// A trap is a way for a call to end.
    Compare(Box<dyn Harness>),
    /// Nothing is symbolic. Each recorded call leaves its outcome here, and Owi's symbols take the given values.
    Execute(Mutex<Vec<Outcome>>, Vec<String>),
}

/// What [`Routine::Comparison`] runs: it calls two instances in turn.
pub trait Harness: Send + Sync {
    /// The function that instantiates both.
    fn set_up(&self) -> u32;

    fn step(&self, wasm: &Wasm, pair: u32, pc: Pc, cx: Context<'_, '_>) -> Result<Flow<Wasm>, Fault>;

    fn resume(&self, wasm: &Wasm, pair: u32, pc: Pc, exit: Exit, results: &[Term], cx: Context<'_, '_>) -> Step<Wasm>;
}

pub struct Wasm {
    pub program: Program,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Function(u32),
    /// Of the pair of functions with this number. One past the last compares the instances before any call.
    Comparison(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    Global(u32),
    Memory(u32),
    Pages(u32),
    Table(u32),
    TableSize(u32),
    DataIsDropped(u32),
    ElementsAreDropped(u32),
    /// Whether an operator may have made a NaN.
    MadeNan,
    /// How often the bits of such a NaN were looked at.
    NansSeen,
    SymbolsTaken,
    /// Where the model of Rust's allocator puts the next block.
    HeapTop,
    /// Whether a panic ends the run as a return would.
    ExpectsPanic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Return,
    Trap(Trap),
}

#[derive(Clone)]
pub struct Failure {
    pub what: String,
    pub trap: Option<Trap>,
    pub sites: Vec<Site<Wasm>>,
}

#[derive(Clone)]
pub enum Event {
    /// Without a name, one of Owi's symbols.
    Input(Option<String>, String),
    Call {
        function: u32,
        arguments: Vec<String>,
    },
    Return(Vec<String>),
    Remark(String),
    /// No call is under way any more.
    Restart(String),
    /// An input of a harness.
    Any(u64, Width),
    Varied(Variation),
    /// The calls that follow only report a panic.
    Panicking,
    Panic {
        message: Option<String>,
        location: Option<(String, u32)>,
    },
}

pub type Context<'a, 'b> = &'a mut Cx<'b, Wasm>;

/// A value in a replay, where only what is not modelled can be symbolic.
pub fn shown(terms: &Terms, kind: Kind, term: Term) -> String {
    match terms.value(term) {
        None => "?".into(),
        // The integers of laws have any width.
        Some(value) if term.width() != kind.width() => match everypath_term::is_negative(term.width(), value) {
            true => format!("-{}", (value ^ everypath_term::mask(term.width())) + U256::ONE),
            false => value.to_string(),
        },
        Some(value) => crate::Value { kind, bits: value.to() }.to_string(),
    }
}

pub fn all_shown(terms: &Terms, kinds: &[Kind], values: &[Term]) -> Vec<String> {
    kinds.iter().zip(values).map(|(&kind, &value)| shown(terms, kind, value)).collect()
}

pub fn fail(cx: Context<'_, '_>, what: String) -> Flow<Wasm> {
    Flow::Fail(Box::new(Failure { what, trap: None, sites: cx.backtrace() }))
}

pub fn expects_panic(cx: Context<'_, '_>) -> Result<bool, Stop> {
    let expects = cx.get(Cell::ExpectsPanic);
    Ok(!cx.concrete(expects, "whether a panic is expected")?.is_zero())
}

impl Wasm {
    pub fn name_of(&self, routine: Routine) -> Option<&str> {
        let Routine::Function(function) = routine else { return None };
        self.program.functions[function as usize].name.as_deref()
    }

    pub fn call(&self, cx: Context<'_, '_>, function: u32, arguments: Vec<Term>) -> Result<Flow<Wasm>, Fault> {
        if !cx.may_call()? {
            return Err(match self.purpose {
                Purpose::Execute(..) => Trap::StackExhausted.into(),
                _ => Stop::Cut(format!("at most {} nested calls", Wasm::MOST_FRAMES).into()).into(),
            });
        }
        if cx.is_tracing() {
            let kinds = &self.program.signature(function).parameters;
            cx.observe(|cx| Event::Call { function, arguments: all_shown(cx.terms, kinds, &arguments) });
        }
        let mut banks: [Vec<Term>; everypath_exec::BANKS] = Default::default();
        banks[PARAMETERS] = arguments;
        let variant = self.program.functions[function as usize].may_be_summarised.then_some(0);
        let routine = Routine::Function(function);
        Ok(Flow::Call(Box::new(Callee { routine, pc: 0, banks, variant, merge_exits: true })))
    }
}

/// Why an instruction did not complete.
pub enum Fault {
    Trap(Trap),
    Stop(Stop),
}

impl From<Trap> for Fault {
    fn from(trap: Trap) -> Fault {
        Fault::Trap(trap)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Stop(stop)
    }
}

#[inline]
pub fn trap_if(cx: Context<'_, '_>, condition: Term, trap: Trap) -> Result<(), Fault> {
    if cx.decide(condition)? { Err(trap.into()) } else { Ok(()) }
}

/// In the order in which they were pushed. Validation has shown that they are there.
#[inline]
pub fn operands<const N: usize>(cx: Context<'_, '_>) -> [Term; N] {
    let mut operands = [Term::FALSE; N];
    operands.iter_mut().rev().for_each(|operand| *operand = cx.pop());
    operands
}

pub type Outcome = Result<Vec<Value>, Trap>;
