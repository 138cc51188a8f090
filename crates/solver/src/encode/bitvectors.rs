//! The exact encoding. Arithmetic is done in as few bits as the operands' ranges allow.

use super::floats::Floats;
use super::{Profile, Script, Theory};
use everypath_term::{Op, Term, U256, is_negative, mask};
use num_bigint::BigUint;

#[derive(Default)]
pub struct BitVectors {
    floats: Floats,
}

fn resized(name: &str, from: u16, to: u16) -> String {
    match to.cmp(&from) {
        std::cmp::Ordering::Less => format!("((_ extract {} 0) {name})", to - 1),
        std::cmp::Ordering::Equal => name.into(),
        std::cmp::Ordering::Greater => format!("((_ zero_extend {}) {name})", to - from),
    }
}

/// SMT-LIB gives division by zero another value than we do.
fn unless_zero(divisor: &str, width: u16, result: String) -> String {
    format!("(ite (= {divisor} (_ bv0 {width})) (_ bv0 {width}) {result})")
}

impl Theory for BitVectors {
    fn preamble(&self, profile: &Profile) -> &'static str {
        match (profile.has_floats(), profile.has_functions()) {
            (true, true) => "(set-logic ALL)\n",
            (true, false) => "(set-logic QF_BVFP)\n",
            (false, true) => "(set-logic QF_UFBV)\n",
            (false, false) => "(set-logic QF_BV)\n",
        }
    }

    fn check(&self) -> &'static str {
        "(check-sat)"
    }

    fn sort(width: u16) -> String {
        format!("(_ BitVec {width})")
    }

    fn numeral(width: u16, value: U256) -> String {
        format!("(_ bv{value} {width})")
    }

    fn at_most(a: &str, b: &str) -> String {
        format!("(bvule {a} {b})")
    }

    fn restrict_to_width(_: &mut Script<'_>, _: &str, _: u16) {}

    fn operation(&mut self, script: &mut Script<'_>, term: Term, op: Op, args: &[String]) -> String {
        let operands = script.terms.args(term);
        let width = operands[0].width();
        let used: Vec<u16> =
            operands.iter().map(|&operand| script.range(operand).high.bit_len().max(1) as u16).collect();
        let at = |position: usize, bits: u16| resized(&args[position], width, bits);
        let plain = |name: &str| format!("({name} {})", args.join(" "));
        let narrow = |name: &str, bits: u16| resized(&format!("({name} {} {})", at(0, bits), at(1, bits)), bits, width);
        match op {
            Op::Sum => sum(script, operands, args),
            Op::Mul => narrow("bvmul", width.min(used[0] + used[1])),
            Op::Udiv => unless_zero(&args[1], width, narrow("bvudiv", used[0].max(used[1]))),
            Op::Urem => unless_zero(&args[1], width, narrow("bvurem", used[0].max(used[1]))),
            Op::Sdiv => unless_zero(&args[1], width, plain("bvsdiv")),
            Op::Srem => unless_zero(&args[1], width, plain("bvsrem")),
            Op::AddMod | Op::MulMod => {
                let (name, bits) = if op == Op::AddMod { ("bvadd", width + 1) } else { ("bvmul", 2 * width) };
                let remainder = format!("(bvurem ({name} {} {}) {})", at(0, bits), at(1, bits), at(2, bits));
                unless_zero(&args[2], width, resized(&remainder, bits, width))
            }
            Op::MulDiv | Op::MulDivHigh => {
                let [a, b, divisor] = [0, 1, 2].map(|position| at(position, 2 * width));
                let low = if op == Op::MulDiv { 0 } else { width };
                let word = format!("((_ extract {} {low}) (bvudiv (bvmul {a} {b}) {divisor}))", low + width - 1);
                unless_zero(&args[2], width, word)
            }
            Op::Sqrt => {
                let (half, whole) = (used[0].div_ceil(2), 2 * used[0].div_ceil(2));
                let root = script.declare(&Self::sort(half));
                let (wide, x) = (resized(&root, half, whole), at(0, whole));
                script.assert(format_args!("(bvule (bvmul {wide} {wide}) {x})"));
                script.assert(format_args!("(bvule (bvsub {x} (bvmul {wide} {wide})) (bvadd {wide} {wide}))"));
                resized(&root, half, width)
            }
            Op::ProductOverflows => format!("(not {})", plain("bvumul_noovfl")),
            Op::SignedProductOverflows => {
                let wide = |name: &str| format!("((_ sign_extend {width}) {name})");
                format!("(distinct {} (bvmul {} {}))", wide(&plain("bvmul")), wide(&args[0]), wide(&args[1]))
            }
            Op::And => plain("bvand"),
            Op::Or => plain("bvor"),
            Op::Xor => plain("bvxor"),
            Op::Shl => plain("bvshl"),
            Op::Lshr => plain("bvlshr"),
            Op::Ashr => plain("bvashr"),
            Op::Extract(low) => format!("((_ extract {} {low}) {})", low + term.width() - 1, args[0]),
            Op::Float(op) => self.floats.operation(script, term, op, args),
            Op::Concat => plain("concat"),
            _ => unreachable!("{op:?} was flattened away"),
        }
    }
}

fn sum(script: &mut Script<'_>, operands: &[Term], args: &[String]) -> String {
    let width = operands[0].width();
    let value = |term: Term| script.terms.value(term).unwrap_or_default();
    let (constant, coefficients): (U256, Vec<U256>) =
        (value(operands[0]), operands[1..].iter().step_by(2).map(|&term| value(term)).collect());
    let summands = || coefficients.iter().enumerate().map(|(position, &by)| (by, 2 + 2 * position));
    // The sum is at most this before wrapping, so its higher bits are zero.
    let products = summands().map(|(by, at)| BigUint::from(by) * BigUint::from(script.range(operands[at]).high));
    let bits = (products.sum::<BigUint>() + BigUint::from(constant)).bits().clamp(1, width.into()) as u16;
    let mut total = BitVectors::numeral(bits, constant & mask(bits));
    for (by, at) in summands() {
        let (name, size) = if is_negative(width, by) { ("bvsub", by.wrapping_neg()) } else { ("bvadd", by) };
        let summand = resized(&args[at], width, bits);
        let product = match size & mask(bits) {
            U256::ONE => summand,
            size => format!("(bvmul {} {summand})", BitVectors::numeral(bits, size)),
        };
        total = format!("({name} {total} {product})");
    }
    resized(&total, bits, width)
}
