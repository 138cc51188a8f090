//! Operators on numbers.

use super::floats;
use crate::instruction::{Binary, Order, Trap, Unary};
use crate::machine::{Context, Fault, Wasm, trap_if};
use everypath_term::{FloatOp, Op, Term, Terms, U256};

pub fn unary(wasm: &Wasm, cx: Context<'_, '_>, op: Unary, a: Term) -> Result<Term, Fault> {
    let terms = &mut *cx.terms;
    Ok(match op {
        Unary::IsZero => {
            let is_zero = terms.is_zero(a);
            terms.bit(is_zero, 32)
        }
        Unary::LeadingZeros => count_zeros(terms, a, true),
        Unary::TrailingZeros => count_zeros(terms, a, false),
        Unary::CountOnes => count_ones(terms, a),
        Unary::Resize(width) => terms.resize(a, width),
        Unary::SignExtend(from, to) => {
            let low = terms.extract(a, 0, from);
            terms.sign_extend(low, to)
        }
        Unary::Float(op) => floats::compute(cx, [a], |terms, args| terms.float(op, &args)),
        Unary::Convert(op @ FloatOp::Resize, width) => {
            floats::compute(cx, [a], |terms, [a]| terms.float_convert(op, a, width))
        }
        Unary::Convert(op @ (FloatOp::FromSigned | FloatOp::FromUnsigned), width) => terms.float_convert(op, a, width),
        Unary::Convert(op, width) => {
            let a = floats::as_number(terms, a);
            terms.float_convert(op, a, width)
        }
        Unary::Truncate(op, width) => floats::truncate(cx, op, a, width)?,
        Unary::Negate => terms.float_neg(a),
        Unary::Magnitude => terms.float_abs(a),
        Unary::BitsOfFloat => floats::as_bits(wasm, cx, a),
    })
}

#[inline]
pub fn binary(wasm: &Wasm, cx: Context<'_, '_>, op: Binary, a: Term, b: Term) -> Result<Term, Fault> {
    let terms = &mut *cx.terms;
    let result = match op {
        Binary::Add => terms.add(a, b),
        Binary::Sub => terms.sub(a, b),
        Binary::Plain(op) => terms.binary(op, a, b),
        Binary::Divide(op) => divide(cx, op, a, b)?,
        Binary::Shift(op) => shift(terms, op, a, b),
        Binary::RotateLeft | Binary::RotateRight => {
            let back = terms.neg(b);
            let (left, right) = if matches!(op, Binary::RotateLeft) { (b, back) } else { (back, b) };
            let (high, low) = (shift(terms, Op::Shl, a, left), shift(terms, Op::Lshr, a, right));
            terms.binary(Op::Or, high, low)
        }
        Binary::Equal => terms.eq(a, b),
        Binary::NotEqual => terms.ne(a, b),
        Binary::Signed(order) => compare(terms, order, a, b, [Terms::slt, Terms::sle]),
        Binary::Unsigned(order) => compare(terms, order, a, b, [Terms::ult, Terms::ule]),
        Binary::Float(op) => floats::compute(cx, [a, b], |terms, args| terms.float(op, &args)),
        Binary::FloatEqual => floats::compare(terms, FloatOp::Eq, a, b),
        Binary::FloatNotEqual => {
            let equal = floats::compare(terms, FloatOp::Eq, a, b);
            terms.not(equal)
        }
        Binary::FloatOrder(order) => {
            let less: Relation = |terms, a, b| floats::compare(terms, FloatOp::Lt, a, b);
            compare(terms, order, a, b, [less, |terms, a, b| floats::compare(terms, FloatOp::Le, a, b)])
        }
        Binary::Least => floats::compute(cx, [a, b], |terms, [a, b]| terms.float_min(a, b)),
        Binary::Greatest => floats::compute(cx, [a, b], |terms, [a, b]| terms.float_max(a, b)),
        Binary::CopySign => {
            let sign = floats::as_bits(wasm, cx, b);
            cx.terms.copy_sign(a, sign)
        }
    };
    Ok(if result.is_bool() { cx.terms.bit(result, 32) } else { result })
}

type Relation = fn(&mut Terms, Term, Term) -> Term;

#[inline]
fn compare(terms: &mut Terms, order: Order, a: Term, b: Term, [less, at_most]: [Relation; 2]) -> Term {
    match order {
        Order::Less => less(terms, a, b),
        Order::Greater => less(terms, b, a),
        Order::AtMost => at_most(terms, a, b),
        Order::AtLeast => at_most(terms, b, a),
    }
}

fn divide(cx: Context<'_, '_>, op: Op, a: Term, b: Term) -> Result<Term, Fault> {
    let by_zero = cx.terms.is_zero(b);
    trap_if(cx, by_zero, Trap::DivisionByZero)?;
    if op == Op::Sdiv {
        let extremes =
            [cx.terms.constant(a.width(), U256::ONE << usize::from(a.width() - 1)), cx.terms.ones(a.width())];
        let overflows = cx.terms.all_equal(&[a, b], &extremes);
        trap_if(cx, overflows, Trap::IntegerOverflow)?;
    }
    Ok(cx.terms.binary(op, a, b))
}

fn shift(terms: &mut Terms, op: Op, a: Term, amount: Term) -> Term {
    let amount = terms.binary(Op::And, amount, Term::small(a.width(), u64::from(a.width()) - 1));
    terms.binary(op, a, amount)
}

fn count_zeros(terms: &mut Terms, a: Term, from_top: bool) -> Term {
    let width = a.width();
    (0..width).rev().fold(Term::small(width, width.into()), |otherwise, count| {
        let bit = terms.extract(a, if from_top { width - 1 - count } else { count }, 1);
        let is_set = terms.is_nonzero(bit);
        terms.ite(is_set, Term::small(width, count.into()), otherwise)
    })
}

/// A tree of narrow sums, which solvers take far better than one long sum.
fn count_ones(terms: &mut Terms, a: Term) -> Term {
    let mut counts: Vec<Term> = (0..a.width()).map(|bit| terms.extract(a, bit, 1)).collect();
    while counts.len() > 1 {
        let add = |pair: &[Term]| {
            let [x, y] = [pair[0], pair[1]].map(|count| terms.resize(count, count.width() + 1));
            terms.add(x, y)
        };
        counts = counts.chunks(2).map(add).collect();
    }
    terms.resize(counts[0], a.width())
}
