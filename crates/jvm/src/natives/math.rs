//! `Math`, `StrictMath` and the bits of floats. Transcendental functions are opaque to the solver.

use super::native::Native;
use crate::machine::{Run, Trap};
use crate::program::class::Method;
use everypath_term::{FloatOp, Function, Term, U256, float_bits};

const AS_LIBM: &str =
    "sin, log, pow and their kin give the results of libm, from which a JVM may differ by an ulp or two";
const CANONICAL_NAN: &str = "a NaN that arithmetic gives has the bits of Double.NaN or Float.NaN";

fn argument(bytes: &[u8], position: usize) -> f64 {
    f64::from_be_bytes(bytes[position * 8..][..8].try_into().expect("eight bytes"))
}

macro_rules! functions {
    ($($name:literal: $function:path [$($position:literal),*]),* $(,)?) => {
        pub const FUNCTIONS: &[Function] = &[$(Function {
            name: $name,
            width: 64,
            is_hash: false,
            evaluate: |bytes| U256::from(float_bits(64, $function($(argument(bytes, $position)),*))),
        }),*];
    };
}

functions! {
    "sin": libm::sin[0], "cos": libm::cos[0], "tan": libm::tan[0],
    "asin": libm::asin[0], "acos": libm::acos[0], "atan": libm::atan[0], "atan2": libm::atan2[0, 1],
    "exp": libm::exp[0], "expm1": libm::expm1[0], "log": libm::log[0], "log10": log10[0], "log1p": libm::log1p[0],
    "sinh": libm::sinh[0], "cosh": libm::cosh[0], "tanh": libm::tanh[0],
    "pow": pow[0, 1], "IEEEremainder": libm::remainder[0, 1],
}

/// Unlike C, Java has no exception for a base of one.
fn pow(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// As fdlibm has it: the exponent times log 2, in two parts, and the rest through the natural logarithm.
fn log10(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (high, low) = (f64::from_bits(0x3fd3_4413_509f_6000), f64::from_bits(0x3d59_fef3_11f1_2b36));
    let (fraction, exponent) = libm::frexp(x);
    let (fraction, exponent) = if exponent > 0 { (fraction * 2.0, exponent - 1) } else { (fraction, exponent) };
    (f64::from(exponent) * low + std::f64::consts::LOG10_E * libm::log(fraction)) + f64::from(exponent) * high
}

pub fn find(method: &Method) -> Option<Native> {
    let is_on_floats = method.parameters.iter().all(|kind| kind.is_float());
    Some(match &method.name[..] {
        "intBitsToFloat" | "longBitsToDouble" => |_, _, arguments| Ok(arguments[0]),
        _ if !is_on_floats || !method.is_static() => return None,
        "floatToRawIntBits" | "doubleToRawLongBits" => |run, _, arguments| {
            if run.cx.terms.is_nan(arguments[0]) != Term::FALSE {
                run.cx.note(CANONICAL_NAN);
            }
            Ok(arguments[0])
        },
        "floatToIntBits" | "doubleToLongBits" => |run, _, arguments| {
            let terms = &mut *run.cx.terms;
            let (is_nan, nan) = (terms.is_nan(arguments[0]), terms.float_constant(arguments[0].width(), f64::NAN));
            Ok(terms.ite(is_nan, nan, arguments[0]))
        },
        "abs" => |run, _, arguments| Ok(run.cx.terms.float_abs(arguments[0])),
        "min" => |run, _, arguments| Ok(run.cx.terms.float_min(arguments[0], arguments[1])),
        "max" => |run, _, arguments| Ok(run.cx.terms.float_max(arguments[0], arguments[1])),
        "sqrt" => |run, _, arguments| Ok(run.cx.terms.float(FloatOp::Sqrt, arguments)),
        "floor" => |run, _, arguments| Ok(run.cx.terms.float(FloatOp::Floor, arguments)),
        "ceil" => |run, _, arguments| Ok(run.cx.terms.float(FloatOp::Ceil, arguments)),
        "rint" => |run, _, arguments| Ok(run.cx.terms.float(FloatOp::Nearest, arguments)),
        name if FUNCTIONS.iter().any(|function| function.name == name) => transcendental,
        _ => return None,
    })
}

fn transcendental(run: &mut Run<'_, '_>, method: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    run.cx.note(AS_LIBM);
    let terms = &mut *run.cx.terms;
    if method.name == "pow" && arguments[1] == terms.float_constant(64, 2.0) {
        return Ok(terms.float(FloatOp::Mul, &[arguments[0]; 2]));
    }
    let id = FUNCTIONS.iter().position(|function| function.name == method.name).expect("`find` looked it up");
    let result = terms.apply(id as u8, arguments);
    // All that the solver is told. Each holds of the function itself, so it discards no input.
    let (least, most, from, to) = match &method.name[..] {
        "sin" | "cos" => (-1.0, 1.0, f64::MIN, f64::MAX),
        "tanh" => (-1.0, 1.0, f64::NEG_INFINITY, f64::INFINITY),
        "exp" => (0.0, f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY),
        "atan" => (-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2, f64::NEG_INFINITY, f64::INFINITY),
        "asin" => (-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2, -1.0, 1.0),
        "acos" => (0.0, std::f64::consts::PI, -1.0, 1.0),
        "log" | "log10" => (f64::NEG_INFINITY, f64::INFINITY, 0.0, f64::INFINITY),
        _ => return Ok(result),
    };
    let mut within = |value: Term, low: f64, high: f64| {
        let [low, high] = [low, high].map(|bound| terms.float_constant(64, bound));
        let sides = [terms.float(FloatOp::Le, &[low, value]), terms.float(FloatOp::Le, &[value, high])];
        terms.all(sides)
    };
    let (is_in_domain, is_in_range) = (within(arguments[0], from, to), within(result, least, most));
    let is_nan = terms.is_nan(result);
    let fact = terms.ite(is_in_domain, is_in_range, is_nan);
    run.cx.assume(fact)?;
    Ok(result)
}
