//! Floating point, where it differs from the terms' own.
//!
//! The specification leaves the sign and payload of a computed NaN open, and hosts do differ. Terms always compute the
//! canonical NaN, so it is replaced by an unknown one wherever its bits can be seen.

use crate::instruction::Trap;
use crate::machine::{Cell, Context, Fault, Purpose, Wasm, trap_if};
use everypath_term::{FloatOp, Op, Sort, Term, Terms, canonical_nan};

/// The declared function that gives the bits of each NaN that is seen.
const NAN_BITS: u32 = 0;

fn is_canonical_nan(terms: &mut Terms, a: Term) -> Term {
    let (magnitude, nan) = (terms.float_abs(a), terms.number(a.width(), canonical_nan(a.width())));
    terms.eq(magnitude, nan)
}

/// `a` where its bits can be seen.
pub fn as_bits(wasm: &Wasm, cx: Context<'_, '_>, a: Term) -> Term {
    let made_nan = cx.get(Cell::MadeNan);
    if made_nan == Term::FALSE || matches!(wasm.purpose, Purpose::Execute(..)) {
        return a;
    }
    let is_canonical = is_canonical_nan(cx.terms, a);
    let is_open = cx.terms.and(made_nan, is_canonical);
    if is_open == Term::FALSE {
        return a;
    }
    // A counter in a cell, since paths that took different numbers of the engine's unknowns are never merged.
    let seen = cx.get(Cell::NansSeen);
    let next = cx.terms.add(seen, Term::small(32, 1));
    cx.set(Cell::NansSeen, next);
    let terms = &mut *cx.terms;
    let (chosen, payload_bits) =
        (terms.declared(NAN_BITS, &[seen], Sort::Bits(64)), if a.width() == 32 { 22 } else { 51 });
    let quiet = terms.ones(a.width() - 1 - payload_bits);
    let parts = [terms.extract(chosen, 63, 1), quiet, terms.extract(chosen, 0, payload_bits)];
    let any_nan = terms.concat(&parts);
    terms.ite(is_open, any_nan, a)
}

/// Undoes `as_bits` for an operator that treats all NaNs alike.
pub fn as_number(terms: &mut Terms, mut a: Term) -> Term {
    while let Some([condition, chosen, original]) = terms.matching(a, Op::Ite) {
        let was_nan = is_canonical_nan(terms, original);
        if !terms.is_plainly_nan(chosen) || !terms.conjuncts(condition).contains(&was_nan) {
            break;
        }
        a = original;
    }
    a
}

/// An operator that may make a NaN.
pub fn compute<const N: usize>(
    cx: Context<'_, '_>,
    operands: [Term; N],
    operator: impl FnOnce(&mut Terms, [Term; N]) -> Term,
) -> Term {
    let operands = operands.map(|operand| as_number(cx.terms, operand));
    let result = operator(cx.terms, operands);
    if !result.is_constant() || cx.terms.is_plainly_nan(result) {
        cx.set(Cell::MadeNan, Term::TRUE);
    }
    result
}

pub fn compare(terms: &mut Terms, op: FloatOp, a: Term, b: Term) -> Term {
    let operands = [a, b].map(|operand| as_number(terms, operand));
    terms.float(op, &operands)
}

pub fn truncate(cx: Context<'_, '_>, op: FloatOp, a: Term, width: u16) -> Result<Term, Fault> {
    let a = as_number(cx.terms, a);
    let is_nan = cx.terms.is_nan(a);
    trap_if(cx, is_nan, Trap::InvalidConversion)?;
    let limit = 2f64.powi(i32::from(width) - i32::from(op == FloatOp::ToSigned));
    // Only a double has fractions just below the least integer, and only for 32 bits.
    let (order, floor) = match op {
        FloatOp::ToUnsigned => (FloatOp::Le, -1.0),
        _ if a.width() > width => (FloatOp::Le, -limit - 1.0),
        _ => (FloatOp::Lt, -limit),
    };
    let [floor, limit] = [floor, limit].map(|bound| cx.terms.float_constant(a.width(), bound));
    let (below, above) = (cx.terms.float(order, &[a, floor]), cx.terms.float(FloatOp::Le, &[limit, a]));
    let overflows = cx.terms.or(below, above);
    trap_if(cx, overflows, Trap::IntegerOverflow)?;
    Ok(cx.terms.float_convert(op, a, width))
}
