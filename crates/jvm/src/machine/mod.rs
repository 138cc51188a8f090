//! The JVM as a [`Machine`].
//!
//! A reference is a constant, or a tree of if-then-else over constants, and its class is part of its address. Only
//! an induction has others, which `numbered` describes.
//! Longs and doubles take one item of the stack and two locals.

mod arithmetic;
mod calls;
mod hashes;
mod heap;
mod inputs;
mod inspect;
mod interface;
mod junit;
mod numbered;
mod step;
mod unset;

pub use arithmetic::{compute, convert, holds};
pub use heap::{Cell, MOST_ELEMENTS, NULL, Preference, Unmodelled, array_of, element_kind, int};
pub use junit::is_in_framework;

use crate::program::Program;
use crate::program::address::Address;
use crate::program::class::{Method, Origin};
use crate::program::code::{Code, Member};
use crate::program::pool::Unusable;
use crate::program::types::Kind;
use crate::program::value::Value;
use everypath_exec::{At, Cx, Pc, Site, Stop};
use everypath_term::Term;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The one bank of locals.
pub const LOCALS: usize = 0;

/// What counts as a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    Assert,
    NoRuntimeException,
    /// Whatever is thrown, and a run that never ends.
    Test,
}

impl Property {
    /// Those of a program, which a user can choose from.
    pub const ALL: [Property; 2] = [Property::Assert, Property::NoRuntimeException];

    pub fn name(self) -> &'static str {
        ["assert", "no-runtime-exception", "test"][self as usize]
    }
}

/// Which uncaught exceptions discard a run, of those that the property allows. With any other, the run passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discards {
    #[default]
    Nothing,
    AllButRuntimeExceptions,
    Exceptions,
}

/// Watches a run, and prunes it where it goes astray.
pub trait Monitor: Send + Sync {
    /// Called before each instruction.
    fn visit(&self, run: &mut Run<'_, '_>) -> Result<(), Trap>;

    /// Called by the instruction that reads an input.
    fn count_input(&self, run: &mut Run<'_, '_>) -> Result<(), Trap>;

    /// Whether it reads this method's variables.
    fn watches(&self, method: &'static Method) -> bool;

    /// Called by a conditional jump, once it knows which way it goes.
    fn branch(&self, run: &mut Run<'_, '_>, is_taken: bool) -> Result<(), Trap>;

    /// Called in each frame that an exception comes to.
    fn throw(&self, run: &mut Run<'_, '_>, exception: Address) -> Result<(), Trap>;

    /// Called before a run fails.
    fn admit_failure(&self, run: &mut Run<'_, '_>, exception: Address) -> Result<(), Trap>;
}

pub struct Jvm {
    pub program: &'static Program,
    pub property: Property,
    pub discards: Discards,
    /// Whether a throwable counts as a runtime exception if one caused it. By SV-COMP's rules it does not.
    pub follows_causes: bool,
    pub monitor: Option<Arc<dyn Monitor>>,
    /// Whether a model may answer with an unknown value where an exact answer would take a loop over a string.
    pub approximates: bool,
    pub has_approximated: AtomicBool,
    /// Whether `Math.sin` and its kin give libm's results, and hash tables one order, in place of any that are allowed.
    /// No proof may rest on those.
    pub estimates: bool,
    pub has_estimated: AtomicBool,
    pub has_used_strict_math: AtomicBool,
    pub has_stood_in_for_hash: AtomicBool,
    pub has_fixed_order: AtomicBool,
}

impl Jvm {
    pub fn new(
        program: &'static Program,
        property: Property,
        monitor: Option<Arc<dyn Monitor>>,
        approximates: bool,
    ) -> Jvm {
        Jvm {
            program,
            property,
            discards: Discards::Nothing,
            follows_causes: false,
            monitor,
            approximates,
            has_approximated: false.into(),
            estimates: false,
            has_estimated: false.into(),
            has_used_strict_math: false.into(),
            has_stood_in_for_hash: false.into(),
            has_fixed_order: false.into(),
        }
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
    /// A step in the making of an argument. Each comes after those that made its operands.
    Part(Part),
    /// A row of a parameterized test begins, with these arguments.
    Row(Vec<Value>),
    Exception(Address, Vec<Site<Jvm>>),
    /// The run took an estimate or an approximation for a result.
    Inexact,
    /// A visit to one of a witness's places, and the assumption that it met there.
    Visit {
        place: usize,
        assumption: Option<usize>,
    },
}

#[derive(Clone)]
pub enum Part {
    Plain(Value),
    /// These three are as the kinds of `Value`, with the number of their operands.
    Objects(String, usize),
    Made(Member, usize),
    Changed(Member, usize),
    /// The argument of this name is whole.
    Argument(String),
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
    pub fn at(jvm: &'a Jvm, at: At<'_, Jvm>, cx: &'a mut Cx<'c, Jvm>) -> Self {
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
