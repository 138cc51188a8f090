//! IEEE 754 operators on 32- and 64-bit patterns, and what they mean on constants.
//!
//! Results round to the nearest, ties to even. Every NaN that an operator returns is [`canonical_nan`]; a machine
//! whose NaNs may have other bits must account for that where the bits are looked at.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// The remainder of truncating division, as C's `fmod` and Java's `%`.
    Rem,
    Sqrt,
    Ceil,
    Floor,
    Trunc,
    Nearest,
    Eq,
    Lt,
    Le,
    /// From the other format.
    Resize,
    /// From an integer of 32 or 64 bits.
    FromSigned,
    FromUnsigned,
    /// To an integer of 32 or 64 bits: towards zero, saturating, and zero for NaN.
    ToSigned,
    ToUnsigned,
}

impl FloatOp {
    pub fn is_comparison(self) -> bool {
        matches!(self, FloatOp::Eq | FloatOp::Lt | FloatOp::Le)
    }

    pub fn is_conversion(self) -> bool {
        use FloatOp::*;
        matches!(self, Resize | FromSigned | FromUnsigned | ToSigned | ToUnsigned)
    }

    pub fn returns_float(self) -> bool {
        !self.is_comparison() && !matches!(self, FloatOp::ToSigned | FloatOp::ToUnsigned)
    }

    pub(crate) fn arity(self) -> usize {
        use FloatOp::*;
        if matches!(self, Add | Sub | Mul | Div | Rem | Eq | Lt | Le) { 2 } else { 1 }
    }
}

/// Positive and quiet, without a payload.
pub fn canonical_nan(width: u16) -> u64 {
    if width == 32 { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 }
}

/// The number that `bits` stand for. Every single is a double.
pub fn float_value(width: u16, bits: u64) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// `value`, rounded to `width` bits.
pub fn float_bits(width: u16, value: f64) -> u64 {
    match width {
        _ if value.is_nan() => canonical_nan(width),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Operands have `from` bits, and the result `to`. A unary operator ignores `b`.
pub(crate) fn fold(op: FloatOp, from: u16, to: u16, a: u64, b: u64) -> u64 {
    let (x, y) = (float_value(from, a), float_value(from, b));
    let signed = if from == 32 { i64::from(a as i32) } else { a as i64 };
    // A double has more than twice the digits of a single, so rounding twice does no harm to these operators.
    let value = match op {
        FloatOp::Add => x + y,
        FloatOp::Sub => x - y,
        FloatOp::Mul => x * y,
        FloatOp::Div => x / y,
        FloatOp::Rem => x % y,
        FloatOp::Sqrt => x.sqrt(),
        FloatOp::Ceil => x.ceil(),
        FloatOp::Floor => x.floor(),
        FloatOp::Trunc => x.trunc(),
        FloatOp::Nearest => x.round_ties_even(),
        FloatOp::Resize => x,
        FloatOp::FromSigned if to == 32 => (signed as f32).into(),
        FloatOp::FromSigned => signed as f64,
        FloatOp::FromUnsigned if to == 32 => (a as f32).into(),
        FloatOp::FromUnsigned => a as f64,
        FloatOp::Eq => return (x == y).into(),
        FloatOp::Lt => return (x < y).into(),
        FloatOp::Le => return (x <= y).into(),
        FloatOp::ToSigned if to == 32 => return (x as i32 as u32).into(),
        FloatOp::ToSigned => return x as i64 as u64,
        FloatOp::ToUnsigned if to == 32 => return (x as u32).into(),
        FloatOp::ToUnsigned => return x as u64,
    };
    float_bits(to, value)
}

/// The bits of numbers at which floating-point code tends to go wrong.
pub fn special_floats(width: u16) -> [u64; 16] {
    let (most, least_normal) =
        if width == 32 { (f32::MAX.into(), f32::MIN_POSITIVE.into()) } else { (f64::MAX, f64::MIN_POSITIVE) };
    let (tiny, infinity) = (float_value(width, 1), f64::INFINITY);
    [0.0, 1.0, -1.0, -0.0, 0.5, 0.1, 0.2, 0.3, 3.0, tiny, least_normal, most, -most, infinity, -infinity, f64::NAN]
        .map(|value| float_bits(width, value))
}
