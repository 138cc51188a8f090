//! `sin`, `pow` and their kin, which are opaque to the solver.
//!
//! Those of `StrictMath` are exact. Those of `Math` may be off by an ulp or two, and JVMs do differ. So libm's estimate
//! serves only to find inputs that are worth a replay, and a proof covers every result that is near it.

use super::strict;
use crate::machine::{Event, Run, Trap, Unmodelled};
use crate::program::class::Method;
use everypath_exec::Stop;
use everypath_term::{FloatOp, Function, Sort, Term, Terms, U256, float_bits};
use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::atomic::Ordering;

/// How many doubles an allowed result may be from the estimate. Each is within 2.5 ulps of the truth, and below a power
/// of two there are twice as many doubles to the ulp.
const SLACK: u64 = 10;
/// The square of a whole number up to this is a double.
const MOST_SQUARED: f64 = (1 << 26) as f64;

fn argument(bytes: &[u8], position: usize) -> f64 {
    f64::from_be_bytes(bytes[position * 8..][..8].try_into().expect("eight bytes"))
}

macro_rules! function {
    ($name:expr, $bytes:ident => $value:expr) => {
        Function { name: $name, width: 64, is_hash: false, evaluate: |$bytes| U256::from(float_bits(64, $value)) }
    };
}

macro_rules! functions {
    ($($name:literal: $estimate:path [$($position:literal),*]),* $(,)?) => {
        /// For each name: the strict value, the estimate, and the two ends of what `Math` may return.
        pub const FUNCTIONS: &[Function] = &[$(
            function!($name, bytes => strict::compute($name, bytes)),
            function!($name, bytes => $estimate($(argument(bytes, $position)),*)),
            function!($name, bytes => allowed($name, &[$(argument(bytes, $position)),*], $estimate($(argument(bytes, $position)),*))[0]),
            function!($name, bytes => allowed($name, &[$(argument(bytes, $position)),*], $estimate($(argument(bytes, $position)),*))[1]),
        )*];
    };
}

functions! {
    "sin": libm::sin[0], "cos": libm::cos[0], "tan": libm::tan[0],
    "asin": libm::asin[0], "acos": libm::acos[0], "atan": libm::atan[0], "atan2": libm::atan2[0, 1],
    "exp": libm::exp[0], "expm1": libm::expm1[0], "log": libm::log[0], "log10": libm::log10[0], "log1p": libm::log1p[0],
    "sinh": libm::sinh[0], "cosh": libm::cosh[0], "tanh": libm::tanh[0],
    "pow": pow[0, 1], "cbrt": libm::cbrt[0], "hypot": libm::hypot[0, 1], "IEEEremainder": libm::remainder[0, 1],
}

/// Unlike C, Java has no exception for a base of one.
fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// Whether two whole numbers have a power that is a double, unless it overflows or underflows.
fn is_exact_power(base: f64, exponent: f64) -> bool {
    let significand = base.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let odd = significand >> significand.trailing_zeros();
    let fits = exponent >= 0.0 && odd.checked_pow(exponent as u32).is_some_and(|power| power < 1 << 53);
    base.fract() == 0.0 && exponent.fract() == 0.0 && (odd == 1 || fits)
}

/// Of the results that the specification of `Math` allows, the nearest to zero and the farthest. They have one sign.
fn allowed(name: &str, arguments: &[f64], estimate: f64) -> [f64; 2] {
    let is_special = |argument: &f64| *argument == 0.0 || argument.is_infinite();
    let is_specified = match (name, arguments) {
        ("IEEEremainder", _) => true,
        ("acos", &[x]) => x == 1.0,
        ("hypot", &[x, y]) => x.is_infinite() || y.is_infinite() || (x == 0.0 && y == 0.0),
        _ if arguments.iter().any(is_special) => true,
        ("log", &[x]) => x == 1.0,
        ("log1p", &[x]) => x == -1.0,
        ("log10", &[x]) => (0..=22).any(|power| x == 10u128.pow(power) as f64 && estimate == f64::from(power)),
        ("pow", &[x, y]) => y == 1.0 || (is_exact_power(x, y) && estimate.is_normal()),
        _ => false,
    };
    if is_specified || estimate.is_nan() {
        return [estimate; 2];
    }
    let magnitude = estimate.abs().to_bits();
    let ends = [magnitude.saturating_sub(SLACK), (magnitude + SLACK).min(f64::INFINITY.to_bits())];
    ends.map(|bits| f64::from_bits(bits).copysign(estimate))
}

/// The first of the four entries for `name` in [`FUNCTIONS`].
pub fn position(name: &str) -> Option<u8> {
    FUNCTIONS.iter().position(|function| function.name == name).map(|position| position as u8)
}

fn within(terms: &mut Terms, value: Term, ends: [f64; 2]) -> Term {
    let [low, high] = ends.map(|end| terms.float_constant(64, end));
    let sides = [terms.float(FloatOp::Le, &[low, value]), terms.float(FloatOp::Le, &[value, high])];
    terms.all(sides)
}

pub fn call(run: &mut Run<'_, '_>, method: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    let first = position(&method.name).expect("it was bound by its name");
    let is_square = method.name == "pow" && arguments[1] == run.cx.terms.float_constant(64, 2.0);
    // That class takes logarithms only to size a buffer and to split a number for printing, so any estimate will do.
    let is_hint = method.name == "log" && run.method.class.name == "java/math/BigInteger";
    let result = if method.name == "IEEEremainder" || is_hint {
        run.cx.terms.apply(first + 1, arguments)
    } else if method.class.name == "java/lang/StrictMath" {
        strict::start(run.jvm.program.source)
            .map_err(|cause| Stop::gave_up(format!("java could not be run to compute StrictMath: {cause}")))?;
        run.jvm.has_used_strict_math.store(true, Ordering::Relaxed);
        run.cx.terms.apply(first, arguments)
    } else if run.jvm.estimates {
        run.jvm.has_estimated.store(true, Ordering::Relaxed);
        run.cx.observe(|_| Event::Inexact);
        let terms = &mut *run.cx.terms;
        if is_square { terms.float(FloatOp::Mul, &[arguments[0]; 2]) } else { terms.apply(first + 1, arguments) }
    } else {
        any_allowed(run, first, arguments)?
    };
    // All that the solver is told. Each holds of the function itself, so it discards no input.
    let (all, terms) = ([f64::NEG_INFINITY, f64::INFINITY], &mut *run.cx.terms);
    let (domain, range) = match &method.name[..] {
        "sin" | "cos" => ([f64::MIN, f64::MAX], [-1.0, 1.0]),
        "tanh" => (all, [-1.0, 1.0]),
        "exp" => (all, [0.0, f64::INFINITY]),
        "pow" if is_square && !run.jvm.estimates => (all, [0.0, f64::INFINITY]),
        "atan" => (all, [-FRAC_PI_2, FRAC_PI_2]),
        "asin" => ([-1.0, 1.0], [-FRAC_PI_2, FRAC_PI_2]),
        "acos" => ([-1.0, 1.0], [0.0, PI]),
        "log" | "log10" => ([0.0, f64::INFINITY], all),
        _ => return Ok(result),
    };
    let (is_in_domain, is_in_range) = (within(terms, arguments[0], domain), within(terms, result, range));
    let is_nan = terms.is_nan(result);
    let fact = terms.ite(is_in_domain, is_in_range, is_nan);
    let result = if is_square { square_if_exact(terms, arguments[0], result) } else { result };
    run.cx.assume(fact)?;
    Ok(result)
}

/// The same for the same arguments, which follows from these functions' being semi-monotonic.
fn any_allowed(run: &mut Run<'_, '_>, first: u8, arguments: &[Term]) -> Result<Term, Trap> {
    let [least, most] = [2, 3].map(|entry| run.cx.terms.apply(first + entry, arguments));
    if least == most {
        return Ok(least);
    }
    let result =
        run.unknown(Unmodelled::Math, &[&[Term::small(8, first.into())], arguments].concat(), Sort::Bits(64))?;
    let sides = [run.cx.terms.ule(least, result), run.cx.terms.ule(result, most)];
    let is_allowed = run.cx.terms.all(sides);
    run.cx.assume(is_allowed)?;
    Ok(result)
}

fn square_if_exact(terms: &mut Terms, base: Term, otherwise: Term) -> Term {
    let whole = terms.float(FloatOp::Floor, &[base]);
    let conditions = [terms.eq(whole, base), within(terms, base, [-MOST_SQUARED, MOST_SQUARED])];
    let (is_exact, square) = (terms.all(conditions), terms.float(FloatOp::Mul, &[base; 2]));
    terms.ite(is_exact, square, otherwise)
}
