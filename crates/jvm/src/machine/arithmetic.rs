//! Numbers. A float is its bits.

use crate::program::code::{Arithmetic, Test};
use crate::program::types::Kind;
use everypath_term::{FloatOp, Op, Term, Terms};

/// Division of integers by zero is the caller's to rule out.
#[inline]
pub fn compute(terms: &mut Terms, kind: Kind, operation: Arithmetic, a: Term, b: Term) -> Term {
    use Arithmetic::*;
    let shift = |terms: &mut Terms, op: Op| {
        let distance = terms.extract(b, 0, a.width().ilog2() as u16);
        let distance = terms.resize(distance, a.width());
        terms.binary(op, a, distance)
    };
    match (kind.is_float(), operation) {
        (true, Add) => terms.float(FloatOp::Add, &[a, b]),
        (true, Subtract) => terms.float(FloatOp::Sub, &[a, b]),
        (true, Multiply) => terms.float(FloatOp::Mul, &[a, b]),
        (true, Divide) => terms.float(FloatOp::Div, &[a, b]),
        (true, Remainder) => terms.float(FloatOp::Rem, &[a, b]),
        (_, Add) => terms.add(a, b),
        (_, Subtract) => terms.sub(a, b),
        (_, Multiply) => terms.mul(a, b),
        (_, Divide) => terms.binary(Op::Sdiv, a, b),
        (_, Remainder) => terms.binary(Op::Srem, a, b),
        (_, ShiftLeft) => shift(terms, Op::Shl),
        (_, ShiftRight) => shift(terms, Op::Ashr),
        (_, ShiftRightUnsigned) => shift(terms, Op::Lshr),
        (_, And) => terms.binary(Op::And, a, b),
        (_, Or) => terms.binary(Op::Or, a, b),
        (_, Xor) => terms.binary(Op::Xor, a, b),
    }
}

/// A cast between numeric kinds.
pub fn convert(terms: &mut Terms, from: Kind, to: Kind, value: Term) -> Term {
    let width = to.width();
    let wide = match (from.is_float(), to.is_float()) {
        _ if from == to => return value,
        (true, true) => terms.float_convert(FloatOp::Resize, value, width),
        (true, false) => terms.float_convert(FloatOp::ToSigned, value, width),
        (false, true) => terms.float_convert(FloatOp::FromSigned, value, width),
        (false, false) if width > from.width() => terms.sign_extend(value, width),
        (false, false) => terms.resize(value, width),
    };
    let packed = terms.resize(wide, to.packed_width());
    if matches!(to, Kind::Byte | Kind::Short) { terms.sign_extend(packed, width) } else { terms.resize(packed, width) }
}

/// As the source operators do: only `!=` holds of NaN.
#[inline]
pub fn holds(terms: &mut Terms, kind: Kind, test: Test, a: Term, b: Term) -> Term {
    match (kind.is_float(), test) {
        (_, Test::Greater) => holds(terms, kind, Test::Less, b, a),
        (_, Test::AtLeast) => holds(terms, kind, Test::AtMost, b, a),
        (_, Test::Unequal) => {
            let equal = holds(terms, kind, Test::Equal, a, b);
            terms.not(equal)
        }
        (true, Test::Equal) => terms.float(FloatOp::Eq, &[a, b]),
        (true, Test::Less) => terms.float(FloatOp::Lt, &[a, b]),
        (true, Test::AtMost) => terms.float(FloatOp::Le, &[a, b]),
        (false, Test::Equal) => terms.eq(a, b),
        (false, _) => match (a.width(), a.as_small(), b.as_small()) {
            (32, Some(x), Some(y)) => Term::bool((x as i32) < (y as i32) || (x == y && test == Test::AtMost)),
            _ if test == Test::Less => terms.slt(a, b),
            _ => terms.sle(a, b),
        },
    }
}

/// -1, 0 or 1. `unordered` is the result for NaN.
pub fn compare(terms: &mut Terms, kind: Kind, unordered: i32, a: Term, b: Term) -> Term {
    let number = |value: i32| Term::small(32, (value as u32).into());
    let (strict, weak, sign) =
        if unordered < 0 { (Test::Greater, Test::AtLeast, 1) } else { (Test::Less, Test::AtMost, -1) };
    let (is_beyond, is_level) = (holds(terms, kind, strict, a, b), holds(terms, kind, weak, a, b));
    let rest = terms.ite(is_level, number(0), number(-sign));
    terms.ite(is_beyond, number(sign), rest)
}

/// Whether `compare` would give a result that passes `test` against zero.
pub fn compares(terms: &mut Terms, kind: Kind, unordered: i32, test: Test, a: Term, b: Term) -> Term {
    let opposite = match test {
        Test::Less if unordered < 0 => Test::AtLeast,
        Test::AtMost if unordered < 0 => Test::Greater,
        Test::Greater if unordered > 0 => Test::AtMost,
        Test::AtLeast if unordered > 0 => Test::Less,
        _ => return holds(terms, kind, test, a, b),
    };
    let opposite = holds(terms, kind, opposite, a, b);
    terms.not(opposite)
}
