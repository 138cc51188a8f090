//! Arithmetic, comparisons and bits.

use crate::opcode::*;
use crate::{Cx, Host, ONE, Opaque, ZERO, word};
use everypath_exec::Stop;
use everypath_term::{Op, Term, Terms, U256};

/// A symbolic base is raised to each exponent up to this one on a path of its own.
const MOST_EXPONENTS_SPLIT: u64 = 32;
const BITS_OF_LENGTHS: std::ops::RangeInclusive<usize> = 12..=64;

#[inline(always)]
pub fn execute<H: Host>(opcode: u8, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
    let a = cx.pop();
    let b = if matches!(opcode, ISZERO | NOT | CLZ) { ZERO } else { cx.pop() };
    let modulus = if matches!(opcode, ADDMOD | MULMOD) { cx.pop() } else { ZERO };
    let counts_words = opcode == SHL && a == word(5) && BITS_OF_LENGTHS.contains(&cx.range(b).high.bit_len());
    let terms = &mut *cx.terms;
    let result = match opcode {
        // Positions in memory are compared as sums.
        SHL if counts_words => terms.mul(b, word(32)),
        ADD => terms.add(a, b),
        MUL => terms.mul(a, b),
        SUB => terms.sub(a, b),
        DIV => terms.binary(Op::Udiv, a, b),
        SDIV => terms.binary(Op::Sdiv, a, b),
        MOD => terms.binary(Op::Urem, a, b),
        SMOD => terms.binary(Op::Srem, a, b),
        ADDMOD => terms.add_mod(a, b, modulus),
        MULMOD => terms.mul_mod(a, b, modulus),
        EXP => power(cx, a, b)?,
        SIGNEXTEND => sign_extend(terms, a, b),
        LT => terms.ult(a, b),
        GT => terms.ult(b, a),
        SLT => terms.slt(a, b),
        SGT => terms.slt(b, a),
        EQ | ISZERO => terms.eq(a, b),
        AND => terms.binary(Op::And, a, b),
        OR => terms.binary(Op::Or, a, b),
        XOR => exclusive_or(terms, a, b),
        NOT => terms.complement(a),
        BYTE => byte(terms, a, b),
        SHL => terms.binary(Op::Shl, b, a),
        SHR => terms.binary(Op::Lshr, b, a),
        SAR => terms.binary(Op::Ashr, b, a),
        CLZ => leading_zeros(terms, a),
        _ => unreachable!("{opcode:#x} is no arithmetic"),
    };
    let result = if result.is_bool() { cx.terms.bit(result, 256) } else { result };
    cx.push(result);
    Ok(())
}

/// `b ^ ((a ^ b) * condition)` is how libraries choose without a branch. Solvers do far better with the choice itself.
fn exclusive_or(terms: &mut Terms, a: Term, b: Term) -> Term {
    for (choice, other) in [(a, b), (b, a)] {
        if let Some([condition, x, y]) = terms.matching(choice, Op::Ite).filter(|[_, x, y]| x.is_zero() || y.is_zero())
        {
            let [x, y] = [x, y].map(|side| terms.binary(Op::Xor, side, other));
            return terms.ite(condition, x, y);
        }
    }
    terms.binary(Op::Xor, a, b)
}

/// `case(index)` for an index below `count`, and `beyond` for any other.
fn by_cases(
    terms: &mut Terms,
    index: Term,
    count: usize,
    beyond: Term,
    case: impl Fn(&mut Terms, usize) -> Term,
) -> Term {
    let range = terms.range(index);
    let cases = range.low.saturating_to()..count.min(range.high.saturating_to::<usize>().saturating_add(1));
    cases.rev().fold(beyond, |otherwise, number| {
        let (is_this, value) = (terms.eq(index, word(number)), case(terms, number));
        terms.ite(is_this, value, otherwise)
    })
}

fn sign_extend(terms: &mut Terms, last_byte: Term, value: Term) -> Term {
    by_cases(terms, last_byte, 31, value, |terms, last_byte| {
        let low = terms.extract(value, 0, 8 * (last_byte as u16 + 1));
        terms.sign_extend(low, 256)
    })
}

fn byte(terms: &mut Terms, index: Term, value: Term) -> Term {
    let byte =
        by_cases(terms, index, 32, Term::zero(8), |terms, index| terms.extract(value, 248 - 8 * index as u16, 8));
    terms.resize(byte, 256)
}

fn leading_zeros(terms: &mut Terms, value: Term) -> Term {
    if let Some(value) = terms.value(value) {
        return word(value.leading_zeros());
    }
    (0..256).rev().fold(ZERO, |otherwise, bit| {
        let limit = terms.constant(256, U256::ONE << bit);
        let is_below = terms.ult(value, limit);
        terms.ite(is_below, word(256 - bit), otherwise)
    })
}

fn power<H: Host>(cx: &mut Cx<'_, H>, base: Term, exponent: Term) -> Result<Term, Stop> {
    if let Some(exponent) = cx.specialise(exponent) {
        return Ok(constant_power(cx.terms, base, exponent));
    }
    let most = cx.range(exponent).high;
    Ok(match cx.specialise(base) {
        Some(U256::ONE) => ONE,
        Some(base) if base == U256::from(2) => cx.terms.binary(Op::Shl, ONE, exponent),
        // From 256 on, the powers of an even base are zero.
        Some(base) if !base.bit(0) || most < U256::from(256) => {
            let count = most.saturating_to::<usize>().min(255) + 1;
            by_cases(cx.terms, exponent, count, ZERO, |terms, power| {
                terms.constant(256, base.wrapping_pow(U256::from(power)))
            })
        }
        _ if most <= U256::from(MOST_EXPONENTS_SPLIT) => {
            let exponent = cx.concrete(exponent, "an exponent")?;
            constant_power(cx.terms, base, exponent)
        }
        _ => Opaque::Power.of_words(cx, &[base, exponent]),
    })
}

fn constant_power(terms: &mut Terms, base: Term, exponent: U256) -> Term {
    if let Some(base) = terms.value(base) {
        return terms.constant(256, base.wrapping_pow(exponent));
    }
    (0..exponent.bit_len()).rev().fold(ONE, |result, bit| {
        let square = terms.mul(result, result);
        if exponent.bit(bit) { terms.mul(square, base) } else { square }
    })
}
