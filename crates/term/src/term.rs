//! The vocabulary: handles, sorts and operators.

use crate::{FloatOp, IntOp, ListOp};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::NonZeroU64;

/// The widest bit-vector. Wider data is a list of terms.
pub const MAX_WIDTH: u16 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sort {
    Bool,
    Bits(u16),
    Array {
        index: u16,
        value: u16,
    },
    /// Unbounded.
    Int,
    List(Item),
    /// Of the variable that names a declared function.
    Function,
}

/// What a list holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    Int,
    Bits(u16),
}

/// Who chooses a variable's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// Whoever runs the program. A counterexample fixes it.
    Input,
    /// Nobody we know of: a value that the machine does not model.
    Unknown,
    /// The caller of a summary. It stands for any term, not only for any value.
    Parameter,
    /// The solver, inside one query.
    Auxiliary,
    /// Nobody we know of, once for all its arguments: a declared function.
    Function,
    /// The machine, once and for all: one of the arena's [`Image`](crate::Image)s.
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Var {
    pub role: Role,
    pub index: u32,
}

/// Division and remainder by zero give zero. Shifts by the width or more shift everything out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Var(Var),
    Not,
    All,
    Ite,
    Eq,
    Ult,
    ProductOverflows,
    SignedProductOverflows,
    /// Arguments: a constant, then pairs of a constant coefficient and a term.
    Sum,
    Mul,
    Udiv,
    Urem,
    Sdiv,
    Srem,
    /// `(a + b) % m`, without wrapping the sum.
    AddMod,
    /// `(a * b) % m`, without wrapping the product.
    MulMod,
    And,
    Or,
    Xor,
    Shl,
    Lshr,
    Ashr,
    /// The node's width of bits, from this one up.
    Extract(u16),
    /// Most significant part first.
    Concat,
    /// The array that has its argument at every index.
    Filled,
    Store,
    /// Always on an array variable: reads are resolved through stores as they are built.
    Select,
    /// One of the arena's [`Function`](crate::Function)s, on the bytes of the arguments.
    Apply(u8),
    Float(FloatOp),
    /// Arguments: a target array and index, a source array and index, and a count.
    Copy,
    /// Arguments: the variable that names a declared function, then what it is applied to.
    Declared,
    Int(IntOp),
    List(ListOp),
    /// The low word of `a * b / d`, without wrapping the product.
    MulDiv,
    /// Its high word.
    MulDivHigh,
    /// Rounded down.
    Sqrt,
    /// The array that has its argument at each index, which a variable that is kept for it stands for there.
    Lambda,
}

impl Op {
    /// Whether the ranges of the arguments say nothing about the result's.
    pub(crate) fn hides_ranges(self) -> bool {
        matches!(self, Op::Var(_) | Op::Select | Op::Apply(_) | Op::Declared | Op::Int(_) | Op::List(_))
    }
}

/// A handle into one arena. Small constants need no arena: the handle holds the value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(NonZeroU64);

const PAYLOAD_BITS: u32 = 52;
const KIND_SHIFT: u32 = 62;
const TEMPORARY: u64 = 0;
const SMALL: u64 = 1;
const LARGE: u64 = 2;
const NODE: u64 = 3;
const ARRAY_WIDTH: u16 = 1023;
const FUNCTION_WIDTH: u16 = 1022;
const UNBOUNDED_WIDTH: u16 = 1021;

impl Term {
    pub const FALSE: Term = Term::pack(SMALL, 0, 0);
    pub const TRUE: Term = Term::pack(SMALL, 0, 1);
    /// The first value that does not fit in a handle.
    pub const SMALL_LIMIT: u64 = 1 << PAYLOAD_BITS;

    #[inline(always)]
    const fn pack(kind: u64, width: u16, payload: u64) -> Term {
        Term(NonZeroU64::new(kind << KIND_SHIFT | (width as u64) << PAYLOAD_BITS | payload).unwrap())
    }

    /// A constant below [`Term::SMALL_LIMIT`] that fits in `width` bits.
    #[inline(always)]
    pub const fn small(width: u16, value: u64) -> Term {
        assert!(value < Self::SMALL_LIMIT && (width >= 64 || value >> width == 0));
        Term::pack(SMALL, width, value)
    }

    #[inline(always)]
    pub const fn zero(width: u16) -> Term {
        Term::pack(SMALL, width, 0)
    }

    #[inline(always)]
    pub const fn bool(value: bool) -> Term {
        Term::pack(SMALL, 0, value as u64)
    }

    pub(crate) fn large(width: u16, index: u32) -> Term {
        Term::pack(LARGE, width, index.into())
    }

    #[inline(always)]
    pub(crate) fn temporary(index: usize) -> Term {
        Term::pack(TEMPORARY, MAX_WIDTH, index as u64)
    }

    #[inline(always)]
    pub(crate) fn is_temporary(self) -> bool {
        self.0.get() >> KIND_SHIFT == TEMPORARY
    }

    pub(crate) fn node(sort: Sort, index: u32) -> Term {
        let width = match sort {
            Sort::Bool => 0,
            Sort::Bits(width) => width,
            Sort::Array { .. } => ARRAY_WIDTH,
            Sort::Function => FUNCTION_WIDTH,
            Sort::Int | Sort::List(_) => UNBOUNDED_WIDTH,
        };
        Term::pack(NODE, width, index.into())
    }

    /// The width of a bit-vector; zero for a Bool.
    #[inline(always)]
    pub const fn width(self) -> u16 {
        (self.0.get() >> PAYLOAD_BITS) as u16 & 1023
    }

    #[inline(always)]
    pub const fn is_bool(self) -> bool {
        self.width() == 0
    }

    /// Whether it is a Bool or a bit-vector.
    #[inline(always)]
    pub const fn is_scalar(self) -> bool {
        self.width() <= MAX_WIDTH
    }

    #[inline(always)]
    pub const fn is_bit_vector(self) -> bool {
        self.is_scalar() && !self.is_bool()
    }

    /// Whether it is an integer or a list.
    #[inline(always)]
    pub const fn is_unbounded(self) -> bool {
        self.width() == UNBOUNDED_WIDTH
    }

    pub const fn is_array(self) -> bool {
        self.width() == ARRAY_WIDTH
    }

    #[inline(always)]
    pub const fn is_constant(self) -> bool {
        self.0.get() >> KIND_SHIFT != NODE
    }

    #[inline(always)]
    pub const fn as_small(self) -> Option<u64> {
        if self.0.get() >> KIND_SHIFT == SMALL { Some(self.0.get() & (Self::SMALL_LIMIT - 1)) } else { None }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.as_small() == Some(0)
    }

    #[inline(always)]
    pub(crate) const fn index(self) -> usize {
        (self.0.get() & (Self::SMALL_LIMIT - 1)) as usize
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_small() {
            Some(value) => write!(f, "{value}:{}", self.width()),
            None if self.is_constant() => write!(f, "c{}:{}", self.index(), self.width()),
            None => write!(f, "t{}:{}", self.index(), self.width()),
        }
    }
}
