//! What each operator means on constants. The constructors and the evaluator share it.

use crate::{Op, Term, Terms, U256};
use ruint::aliases::U512;

/// The value whose low `width` bits are set.
#[inline]
pub fn mask(width: u16) -> U256 {
    if width >= 256 { U256::MAX } else { !(U256::MAX << usize::from(width)) }
}

pub fn is_negative(width: u16, value: U256) -> bool {
    value.bit(usize::from(width) - 1)
}

fn negated_if(negate: bool, width: u16, value: U256) -> U256 {
    if negate { value.wrapping_neg() & mask(width) } else { value }
}

pub(crate) fn magnitude(width: u16, value: U256) -> U256 {
    negated_if(is_negative(width, value), width, value)
}

pub(crate) fn shift_amount(amount: U256) -> usize {
    amount.saturating_to::<usize>().min(256)
}

/// `a * b / divisor`, without its low word if `op` asks for the high one.
pub(crate) fn wide_quotient(op: Op, width: u16, [a, b, divisor]: [U256; 3]) -> U512 {
    let product: U512 = a.widening_mul(b);
    let quotient = product.checked_div(U512::from(divisor)).unwrap_or_default();
    if op == Op::MulDivHigh { quotient >> usize::from(width) } else { quotient }
}

pub fn square_root(value: U256) -> U256 {
    U256::try_from(num_bigint::BigUint::from(value).sqrt()).expect("a root is no larger")
}

/// An operator with two operands of `width` bits.
#[inline(always)]
pub(crate) fn binary(op: Op, width: u16, a: U256, b: U256) -> U256 {
    let signs_differ = || is_negative(width, a) != is_negative(width, b);
    match op {
        Op::Eq => U256::from(a == b),
        Op::Ult => U256::from(a < b),
        Op::ProductOverflows => U256::from(a.checked_mul(b).is_none_or(|product| product > mask(width))),
        Op::SignedProductOverflows => {
            let product: U512 = magnitude(width, a).widening_mul(magnitude(width, b));
            U256::from(product > U512::from(mask(width - 1)) + U512::from(signs_differ()))
        }
        Op::Mul => a.wrapping_mul(b) & mask(width),
        Op::Udiv => a.checked_div(b).unwrap_or_default(),
        Op::Urem => a.checked_rem(b).unwrap_or_default(),
        Op::Sdiv => {
            let quotient = magnitude(width, a).checked_div(magnitude(width, b)).unwrap_or_default();
            negated_if(signs_differ(), width, quotient)
        }
        Op::Srem => {
            let remainder = magnitude(width, a).checked_rem(magnitude(width, b)).unwrap_or_default();
            negated_if(is_negative(width, a), width, remainder)
        }
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => (a << shift_amount(b)) & mask(width),
        Op::Lshr => a >> shift_amount(b),
        Op::Ashr if is_negative(width, a) => ((a ^ mask(width)) >> shift_amount(b)) ^ mask(width),
        Op::Ashr => a >> shift_amount(b),
        _ => unreachable!("{op:?} is not binary"),
    }
}

impl Terms {
    /// The value of `op` when `args` have `values`. Variables and arrays have no meaning here.
    pub(crate) fn fold(&self, op: Op, width: u16, args: &[Term], values: &[U256]) -> U256 {
        match op {
            Op::Not => U256::from(values[0].is_zero()),
            Op::All => U256::from(values.iter().all(|value| !value.is_zero())),
            Op::Ite => values[if values[0].is_zero() { 2 } else { 1 }],
            Op::Sum => {
                let products = values[1..].chunks(2).map(|pair| pair[0].wrapping_mul(pair[1]));
                products.fold(values[0], U256::wrapping_add) & mask(width)
            }
            Op::AddMod => values[0].add_mod(values[1], values[2]),
            Op::MulMod => values[0].mul_mod(values[1], values[2]),
            Op::MulDiv | Op::MulDivHigh => {
                let quotient = wide_quotient(op, width, [values[0], values[1], values[2]]);
                quotient.wrapping_to::<U256>() & mask(width)
            }
            Op::Sqrt => square_root(values[0]),
            Op::Extract(low) => (values[0] >> usize::from(low)) & mask(width),
            Op::Concat => {
                args.iter().zip(values).fold(U256::ZERO, |high, (arg, &low)| high << usize::from(arg.width()) | low)
            }
            Op::Apply(function) => (self.function(function).evaluate)(&bytes_of(args, values)),
            Op::Float(op) => {
                let (a, b) = (values[0].wrapping_to(), values[values.len() - 1].wrapping_to());
                U256::from(crate::float::fold(op, args[0].width(), width, a, b))
            }
            _ => binary(op, args[0].width(), values[0], values[1]),
        }
    }
}

/// The big-endian bytes of `values`, each as wide as its term.
pub(crate) fn bytes_of(args: &[Term], values: &[U256]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(args.len() * 32);
    for (arg, value) in args.iter().zip(values) {
        bytes.extend_from_slice(&value.to_be_bytes::<32>()[32 - usize::from(arg.width() / 8)..]);
    }
    bytes
}
