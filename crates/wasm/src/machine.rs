//! What the engine needs to know about WebAssembly.

use crate::equiv::Comparison;
use crate::instruction::{PARAMETERS, Trap};
use crate::instructions::{self, Fault};
use crate::program::Program;
use crate::{Kind, Outcome};
use everypath_exec::{At, Callee, Cx, Ending, Flow, Machine, Place, Rank, Site, Step, Stop, Subject};
use everypath_term::{Term, Terms, U256};
use std::rc::Rc;
use std::sync::Mutex;

pub enum Purpose {
    /// A trap is a failure.
    Verify,
    /// A trap is a way for a call to end.
    Compare(Comparison),
    /// Nothing is symbolic. Each recorded call leaves its outcome here, and Owi's symbols take the given values.
    Execute(Mutex<Vec<Outcome>>, Vec<String>),
}

pub struct Wasm {
    pub program: Program,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Function(u32),
    /// Of the pair of exports with this number.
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Return,
    Trap(Trap),
}

#[derive(Clone)]
pub struct Failure {
    pub what: String,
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
    Flow::Fail(Box::new(Failure { what, sites: cx.backtrace() }))
}

impl Wasm {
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

    fn settle(&self, cx: Context<'_, '_>, outcome: Result<Flow<Wasm>, Fault>) -> Step<Wasm> {
        match (outcome, &self.purpose) {
            (Ok(flow), _) => Ok(flow),
            (Err(Fault::Stop(stop)), _) => Err(stop),
            (Err(Fault::Trap(Trap::Assertion)), Purpose::Verify) => Ok(fail(cx, Trap::Assertion.to_string())),
            (Err(Fault::Trap(trap)), Purpose::Verify) => Ok(fail(cx, format!("trap: {trap}"))),
            (Err(Fault::Trap(trap)), _) => Ok(Flow::Exit(Exit::Trap(trap), Rc::new([]))),
        }
    }
}

impl Machine for Wasm {
    type Routine = Routine;
    type Cell = Cell;
    type Exit = Exit;
    type Failure = Failure;
    type Event = Event;

    const BLANK: Term = Term::zero(32);
    const MOST_STACK_ITEMS: usize = usize::MAX;
    const MOST_FRAMES: usize = 10_000;

    fn terms(&self) -> Terms {
        Terms::default()
    }

    fn initial(&self, cell: Cell, terms: &mut Terms) -> Term {
        let program = &self.program;
        match cell {
            Cell::Global(global) => {
                let global = program.globals[global as usize];
                terms.number(global.kind.width(), global.initial)
            }
            Cell::Memory(_) => terms.filled(32, Term::zero(8)),
            Cell::Table(_) => terms.filled(32, Term::zero(32)),
            Cell::Pages(memory) => Term::small(32, program.memories[memory as usize].initial),
            Cell::TableSize(table) => Term::small(32, program.tables[table as usize].1.initial),
            Cell::DataIsDropped(_) | Cell::ElementsAreDropped(_) | Cell::MadeNan => Term::FALSE,
            Cell::NansSeen | Cell::SymbolsTaken => Term::zero(32),
        }
    }

    #[inline]
    fn step(&self, at: At<'_, Wasm>, cx: &mut Cx<'_, Wasm>) -> Step<Wasm> {
        let outcome = match (*at.routine, &self.purpose) {
            (Routine::Function(function), _) => instructions::step(self, function, at.pc, cx),
            (Routine::Comparison(pair), Purpose::Compare(comparison)) => comparison.step(self, pair, at.pc, cx),
            _ => unreachable!("only a comparison compares"),
        };
        self.settle(cx, outcome)
    }

    fn resume(&self, at: At<'_, Wasm>, ending: &Ending<Wasm>, cx: &mut Cx<'_, Wasm>) -> Step<Wasm> {
        let Ending::Exit(exit, results) = ending else { unreachable!("there are no subroutines") };
        match (*at.routine, &self.purpose) {
            (Routine::Function(function), _) => instructions::resume(self, function, at.pc, *exit, results, cx),
            (Routine::Comparison(pair), Purpose::Compare(comparison)) => {
                comparison.resume(self, pair, at.pc, *exit, results, cx)
            }
            _ => unreachable!("only a comparison compares"),
        }
    }

    fn rolls_back(_: Exit) -> bool {
        false
    }

    fn survives_rollback(_: Cell) -> bool {
        false
    }

    fn rank(&self, at: At<'_, Wasm>, _: isize) -> Option<Rank> {
        match *at.routine {
            Routine::Function(function) => Some(self.program.functions[function as usize].rank(at.pc)),
            Routine::Comparison(_) => None,
        }
    }

    fn name_of_subject(&self, subject: &Subject<Wasm>) -> Option<String> {
        self.name_of(subject.routine).map(String::from)
    }

    fn keeps_apart(place: Place<Wasm>, a: Term, b: Term) -> bool {
        matches!(place, Place::Cell(Cell::Pages(_) | Cell::TableSize(_))) && a.is_constant() && b.is_constant()
    }
}
