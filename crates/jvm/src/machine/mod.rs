//! The JVM as a [`Machine`].
//!
//! A reference is a constant, or a tree of if-then-else over constants, and its class is part of its address.
//! Longs and doubles take one item of the stack and two locals.

mod arithmetic;
mod calls;
mod heap;
mod inputs;
mod step;

pub use arithmetic::{compute, convert, holds};
pub use heap::{Address, Cell, MOST_ELEMENTS, NULL, Preference, array_of, element_kind, int};
pub use inputs::Value;

use crate::input::Property;
use crate::natives::FUNCTIONS;
use crate::program::Program;
use crate::program::class::{Method, Origin};
use crate::program::code::Code;
use crate::program::pool::Unusable;
use crate::program::types::{Kind, REFERENCE_WIDTH};
use crate::witness::Guide;
use everypath_exec::{At, Cx, Ending, Machine, Pc, Place, Rank, Site, Step, Stop, Subject};
use everypath_term::{Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

/// The one bank of locals.
pub const LOCALS: usize = 0;

pub struct Jvm {
    pub program: &'static Program,
    pub property: Property,
    pub guide: Option<Arc<Guide>>,
    /// Whether a model may answer with an unknown value where an exact answer would take a loop over a string.
    pub approximates: bool,
    pub has_approximated: AtomicBool,
    /// Whether a replay read input or used the network, so that it must not be repeated on a real JVM.
    pub has_touched_host: AtomicBool,
    /// Numbers the unknown values, by what they are a function of.
    unknowns: Mutex<FxHashMap<SmallVec<[Term; 6]>, u32>>,
}

impl Jvm {
    pub fn new(program: &'static Program, property: Property, guide: Option<Arc<Guide>>, approximates: bool) -> Jvm {
        let (has_approximated, has_touched_host, unknowns) = Default::default();
        Jvm { program, property, guide, approximates, has_approximated, has_touched_host, unknowns }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Return,
    Throw,
    /// `System.exit`.
    Halt,
}

#[derive(Clone)]
pub struct Failure {
    pub exception: Address,
    pub message: Option<String>,
    /// Whether code would run on after it: an assertion counts as failed even if its error is caught.
    pub may_be_caught: bool,
}

#[derive(Clone)]
pub enum Event {
    /// With the name of the argument, or else the call that returned it.
    Input {
        value: Value,
        argument: Option<String>,
        sites: Vec<Site<Jvm>>,
    },
    Exception(Address, Vec<Site<Jvm>>),
    /// A visit to one of a witness's places, and the assumption that it met there.
    Visit {
        place: usize,
        assumption: Option<usize>,
    },
}

/// Why an instruction did not simply go on to the next.
pub enum Trap {
    Stop(Stop),
    /// Calls this method of `everypath.Raise`.
    Raise(&'static str),
    Halt,
    /// A native method's result is that of this call.
    Forward(&'static Method, Vec<Term>),
}

impl From<Stop> for Trap {
    fn from(stop: Stop) -> Trap {
        Trap::Stop(stop)
    }
}

impl From<Unusable> for Trap {
    fn from(Unusable(why): Unusable) -> Trap {
        Trap::Stop(Stop::unsupported(why))
    }
}

pub fn ill_typed() -> Trap {
    Stop::unsupported("the bytecode would not pass the JVM's verifier").into()
}

/// One instruction under way.
pub struct Run<'a, 'c> {
    pub jvm: &'a Jvm,
    pub cx: &'a mut Cx<'c, Jvm>,
    pub method: &'static Method,
    pub code: &'static Code,
    pub pc: Pc,
}

impl<'a, 'c> Run<'a, 'c> {
    #[inline(always)]
    fn at(jvm: &'a Jvm, at: At<'_, Jvm>, cx: &'a mut Cx<'c, Jvm>) -> Self {
        let code = jvm.program.code(at.routine).expect("only methods with code get a frame");
        Run { jvm, cx, method: at.routine, code, pc: at.pc }
    }

    #[inline(always)]
    pub fn pop_any(&mut self) -> Result<Term, Trap> {
        if self.cx.reserve(1, 0)? { Ok(self.cx.pop()) } else { Err(ill_typed()) }
    }

    #[inline(always)]
    pub fn pop(&mut self, kind: Kind) -> Result<Term, Trap> {
        Some(self.pop_any()?).filter(|value| value.width() == kind.width()).ok_or_else(ill_typed)
    }

    /// Raises `exception` unless `condition` holds.
    #[inline(always)]
    pub fn require(&mut self, condition: Term, exception: &'static str) -> Result<(), Trap> {
        if self.cx.decide(condition)? { Ok(()) } else { Err(Trap::Raise(exception)) }
    }
}

/// The calls under way, innermost first.
pub fn frames(program: &Program, sites: &[Site<Jvm>]) -> Vec<Site<Jvm>> {
    let is_frame =
        |site: &&Site<Jvm>| program.code(site.routine).is_some_and(|code| !code.instructions[site.pc as usize].jumps());
    sites.iter().filter(is_frame).cloned().collect()
}

pub fn is_in_program(method: &Method) -> bool {
    method.class.origin == Origin::Program && !method.is_generated()
}

impl Machine for Jvm {
    type Routine = &'static Method;
    type Cell = Cell;
    type Exit = Exit;
    type Failure = Failure;
    type Event = Event;

    const BLANK: Term = Term::FALSE;
    const MOST_STACK_ITEMS: usize = 1 << 16;
    const MOST_FRAMES: usize = 16_000;

    fn terms(&self) -> Terms {
        Terms::new(FUNCTIONS)
    }

    fn initial(&self, cell: Cell, terms: &mut Terms) -> Term {
        heap::initial(self.program, cell, terms)
    }

    #[inline(always)]
    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_, Self>) -> Step<Self> {
        let mut run = Run::at(self, at, cx);
        run.step().or_else(|trap| run.spring(trap))
    }

    fn resume(&self, at: At<'_, Self>, ending: &Ending<Self>, cx: &mut Cx<'_, Self>) -> Step<Self> {
        let Ending::Exit(exit, results) = ending else { unreachable!("the JVM has no subroutines") };
        let mut run = Run::at(self, at, cx);
        run.resume(*exit, results).or_else(|trap| run.spring(trap))
    }

    fn rolls_back(_: Exit) -> bool {
        false
    }

    fn survives_rollback(_: Cell) -> bool {
        false
    }

    fn rank(&self, at: At<'_, Self>, _: isize) -> Option<Rank> {
        Some(self.program.code(at.routine)?.blocks[at.pc as usize].as_ref()?.rank)
    }

    /// A run that never ends breaks neither property.
    fn claims_termination(&self) -> bool {
        false
    }

    fn name_of_subject(&self, subject: &Subject<Self>) -> Option<String> {
        is_in_program(subject.routine).then(|| subject.routine.title())
    }

    fn keeps_apart(place: Place<Self>, a: Term, b: Term) -> bool {
        // A merged reference is split again at each use, and lists and trees never merge back.
        a.width() == REFERENCE_WIDTH
            || match place {
                Place::Cell(Cell::ClassState(_) | Cell::AssumptionsMet) => true,
                Place::Cell(Cell::Length(_)) => a.is_constant() && b.is_constant() && !a.is_zero() && !b.is_zero(),
                _ => false,
            }
    }
}
