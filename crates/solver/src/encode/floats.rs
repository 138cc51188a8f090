//! Floating point, beside bit-vectors. A float's bits are tied to its number by the standard's `to_fp` alone.

use super::Script;
use everypath_term::{FloatOp, Op, Term, canonical_nan, float_bits, mask};
use rustc_hash::FxHashMap;

fn format(width: u16) -> &'static str {
    if width == 32 { "8 24" } else { "11 53" }
}

fn from_bits(width: u16, bits: &str) -> String {
    format!("((_ to_fp {}) {bits})", format(width))
}

fn literal(width: u16, value: f64) -> String {
    from_bits(width, &format!("(_ bv{} {width})", float_bits(width, value)))
}

#[derive(Default)]
pub struct Floats {
    /// The names of results as numbers, so that a chain of operations does not pass through bits.
    numbers: FxHashMap<Term, String>,
}

impl Floats {
    pub fn operation(&mut self, script: &mut Script<'_>, term: Term, op: FloatOp, args: &[String]) -> String {
        let operands = script.terms.args(term);
        let (from, to) = (operands[0].width(), term.width());
        let number = |at: usize| self.numbers.get(&operands[at]).cloned().unwrap_or_else(|| from_bits(from, &args[at]));
        let (a, b) = (number(0), number(operands.len() - 1));
        let result = match op {
            FloatOp::Eq if a == b => return format!("(not (fp.isNaN {a}))"),
            FloatOp::Eq => return format!("(fp.eq {a} {b})"),
            FloatOp::Lt => return format!("(fp.lt {a} {b})"),
            FloatOp::Le => return format!("(fp.leq {a} {b})"),
            FloatOp::ToSigned | FloatOp::ToUnsigned => return saturated(&a, from, to, op == FloatOp::ToSigned),
            FloatOp::Add => format!("(fp.add RNE {a} {b})"),
            FloatOp::Sub => format!("(fp.sub RNE {a} {b})"),
            FloatOp::Mul => format!("(fp.mul RNE {a} {b})"),
            FloatOp::Div => format!("(fp.div RNE {a} {b})"),
            // `fp.rem` rounds the quotient to the nearest, so its result may be one divisor short.
            FloatOp::Rem => format!(
                "(let ((r (fp.rem (fp.abs {a}) (fp.abs {b})))) \
                 (let ((m (ite (fp.isNegative r) (fp.add RNE r (fp.abs {b})) r))) \
                 (ite (fp.isNegative {a}) (fp.neg m) m)))"
            ),
            FloatOp::Sqrt => format!("(fp.sqrt RNE {a})"),
            FloatOp::Ceil => format!("(fp.roundToIntegral RTP {a})"),
            FloatOp::Floor => format!("(fp.roundToIntegral RTN {a})"),
            FloatOp::Trunc => format!("(fp.roundToIntegral RTZ {a})"),
            FloatOp::Nearest => format!("(fp.roundToIntegral RNE {a})"),
            FloatOp::Resize => format!("((_ to_fp {}) RNE {a})", format(to)),
            FloatOp::FromSigned => format!("((_ to_fp {}) RNE {})", format(to), args[0]),
            FloatOp::FromUnsigned => format!("((_ to_fp_unsigned {}) RNE {})", format(to), args[0]),
        };
        let number = script.define(&format!("(_ FloatingPoint {})", format(to)), result);
        let bits = script.declare(&format!("(_ BitVec {to})"));
        if script.bits_are_read.contains(&term) {
            let (nan, same) = (canonical_nan(to), from_bits(to, &bits));
            script.assert(format_args!("(ite (fp.isNaN {number}) (= {bits} (_ bv{nan} {to})) (= {same} {number}))"));
        }
        self.numbers.insert(term, number);
        bits
    }
}

/// Whether `op` takes its operands as numbers, and not as bits.
pub fn takes_numbers(op: Op) -> bool {
    matches!(op, Op::Float(op) if !matches!(op, FloatOp::FromSigned | FloatOp::FromUnsigned))
}

fn saturated(a: &str, from: u16, to: u16, is_signed: bool) -> String {
    let digits = to - u16::from(is_signed);
    let limit = 2f64.powi(digits.into());
    let (name, floor, least) = if is_signed { ("sbv", -limit, 1u128 << digits) } else { ("ubv", 0.0, 0) };
    format!(
        "(ite (fp.isNaN {a}) (_ bv0 {to}) (ite (fp.leq {a} {}) (_ bv{least} {to}) \
         (ite (fp.geq {a} {}) (_ bv{} {to}) ((_ fp.to_{name} {to}) RTZ {a}))))",
        literal(from, floor),
        literal(from, limit),
        mask(digits),
    )
}
