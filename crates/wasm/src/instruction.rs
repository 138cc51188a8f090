//! The instructions that the machine runs. Every index is into the whole program, and every branch is resolved.

use crate::Kind;
use everypath_exec::Pc;
use everypath_term::{FloatOp, Op};
use std::fmt;

/// The banks of locals.
pub const PARAMETERS: usize = 0;
pub const LOCALS: usize = 1;

/// Keeps the top `keep` items of the stack, and removes `drop` items below them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Branch {
    pub target: Pc,
    pub keep: u32,
    pub drop: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub memory: u32,
    pub offset: u32,
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug)]
pub enum Order {
    Less,
    Greater,
    AtMost,
    AtLeast,
}

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    IsZero,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    Resize(u16),
    /// From this many low bits, to this width.
    SignExtend(u16, u16),
    Float(FloatOp),
    Convert(FloatOp, u16),
    /// Traps where `Convert` saturates.
    Truncate(FloatOp, u16),
    Negate,
    Magnitude,
    BitsOfFloat,
}

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Add,
    Sub,
    Plain(Op),
    Divide(Op),
    Shift(Op),
    RotateLeft,
    RotateRight,
    Equal,
    NotEqual,
    Signed(Order),
    Unsigned(Order),
    Float(FloatOp),
    FloatEqual,
    FloatNotEqual,
    FloatOrder(Order),
    Least,
    Greatest,
    CopySign,
}

#[derive(Clone, Copy, Debug)]
pub enum MemoryOp {
    Size,
    Grow,
    Fill,
    Copy,
    Init(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum TableOp {
    Get,
    Set,
    Size,
    Grow,
    Fill,
    CopyFrom(u32),
    Init(u32),
}

#[derive(Clone, Debug)]
pub enum Instruction {
    Br(Branch),
    BrIf(Branch),
    BrUnless(Branch),
    /// The default comes last.
    BrTable(Box<[Branch]>),
    Return,
    Trap(Trap),
    Call(u32),
    CallIndirect {
        table: u32,
        signature: u32,
    },
    Host(Host),
    /// Does what this function would, or else calls it.
    Model(Model, u32),
    Unsupported(Box<str>),
    Drop,
    Select,
    Const(u16, u64),
    /// Sets these locals to a zero of 64 bits. Any other local is blank, which is a zero of 32.
    ZeroWideLocals(Box<[std::ops::Range<u32>]>),
    LocalGet(usize, u32),
    LocalSet(usize, u32),
    LocalTee(usize, u32),
    GlobalGet(u32),
    GlobalSet(u32),
    Unary(Unary),
    Binary(Binary),
    Load {
        access: Access,
        width: u16,
        is_signed: bool,
    },
    Store {
        access: Access,
        is_float: bool,
    },
    Memory(u32, MemoryOp),
    Table(u32, TableOp),
    DropData(u32),
    DropElements(u32),
    /// Pushes the program's input with this number.
    Input(u32),
    /// Fails if the top of the stack is zero.
    RequireLaw,
    /// Calls a function of a script, and records how it ended.
    Record(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    Unreachable,
    DivisionByZero,
    IntegerOverflow,
    InvalidConversion,
    MemoryOutOfBounds,
    TableOutOfBounds,
    UndefinedElement,
    UninitializedElement,
    TypeMismatch,
    ImportTooSmall,
    Abort,
    Assertion,
    Panic,
    /// A harness that should panic has returned.
    NoPanic,
    /// Only in a script: a proof treats this as a bound.
    StackExhausted,
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Trap::Unreachable => "unreachable",
            Trap::DivisionByZero => "integer divide by zero",
            Trap::IntegerOverflow => "integer overflow",
            Trap::InvalidConversion => "invalid conversion to integer",
            Trap::MemoryOutOfBounds => "out of bounds memory access",
            Trap::TableOutOfBounds => "out of bounds table access",
            Trap::UndefinedElement => "undefined element",
            Trap::UninitializedElement => "uninitialized element",
            Trap::TypeMismatch => "indirect call type mismatch",
            Trap::ImportTooSmall => "incompatible import type",
            Trap::Abort => "abort",
            Trap::Assertion => "assertion failed",
            Trap::Panic => "panicked",
            Trap::NoPanic => "the harness should panic, but no input makes it",
            Trap::StackExhausted => "call stack exhausted",
        })
    }
}

impl Instruction {
    pub fn changes_instance(&self) -> bool {
        match self {
            Instruction::Memory(_, op) => !matches!(op, MemoryOp::Size),
            Instruction::Table(_, op) => !matches!(op, TableOp::Get | TableOp::Size),
            Instruction::Store { .. } | Instruction::GlobalSet(_) | Instruction::Model(..) => true,
            Instruction::DropData(_) | Instruction::DropElements(_) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Host {
    /// Any value of this kind that fits in so many bits.
    Symbol(Kind, u16),
    /// Any `i32` from the first operand up to, but not including, the second.
    SymbolInRange,
    Assume,
    Assert,
    Abort,
    Integer(IntegerOp),
    Harness(HarnessOp),
    /// Records a panic's payload and location, which are the operands.
    ReadPanic,
}

/// What our `kani` crate asks for.
#[derive(Clone, Copy, Debug)]
pub enum HarnessOp {
    Any(Width),
    Skip,
    Cover,
    Refuse,
    ExpectPanic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Fixed,
    Usize,
    Isize,
}

/// A function of Rust's runtime, with the same parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Ends in this trap.
    Panic(Trap),
    Allocate,
    AllocateZeroed,
    Reallocate,
    Free,
    Print,
    /// The function's own code runs, but natively it may give something else.
    Varying(Variation),
    CompareBytes,
    /// On 128 bits.
    Wide(Op),
    WideCheckedMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    HashKeys,
    Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Less,
    Equal,
    Wrap(u16),
    /// From a machine integer, which already is one.
    Widen,
    ToFloat,
    FromFloat,
}
