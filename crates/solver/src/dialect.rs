//! What sets the solvers apart. Scripts are written for Z3, and translated for the others.

use crate::encode::{Encoding, Tactic};
use crate::process::RESET;

const PRODUCT_FITS: &str = "(bvumul_noovfl ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brand {
    Z3,
    Yices,
    Bitwuzla,
    Cvc5,
}

impl Brand {
    /// Those that join Z3 when they are installed.
    pub const OPTIONAL: [Brand; 3] = [Brand::Yices, Brand::Bitwuzla, Brand::Cvc5];

    pub fn program(self) -> &'static str {
        match self {
            Brand::Z3 => "z3",
            Brand::Yices => "yices-smt2",
            Brand::Bitwuzla => "bitwuzla",
            Brand::Cvc5 => "cvc5",
        }
    }

    pub(crate) fn arguments(self, memory_megabytes: u64) -> Vec<String> {
        match self {
            Brand::Z3 => vec!["-in".into(), "-smt2".into(), format!("-memory:{memory_megabytes}")],
            Brand::Yices | Brand::Bitwuzla => Vec::new(),
            Brand::Cvc5 => vec!["--lang=smt2".into()],
        }
    }

    /// The solvers that take an encoding, the likeliest to be quick first.
    pub(crate) fn ranked(encoding: Encoding, has_floats: bool) -> &'static [Brand] {
        match encoding {
            Encoding::BitVectors if has_floats => &[Brand::Bitwuzla, Brand::Z3, Brand::Cvc5],
            Encoding::BitVectors => &[Brand::Yices, Brand::Bitwuzla, Brand::Z3, Brand::Cvc5],
            Encoding::Integers | Encoding::Unbounded(Tactic::Expand) => &[Brand::Z3, Brand::Cvc5, Brand::Yices],
            Encoding::Linearised | Encoding::Unbounded(_) => &[Brand::Z3],
        }
    }

    pub(crate) fn translate(self, script: &str) -> String {
        if self == Brand::Z3 {
            return script.into();
        }
        let mut text = format!("{RESET}(set-option :produce-models true)\n");
        if !script.contains("(set-logic ") {
            text += match self {
                Brand::Yices if script.contains("(declare-fun ") => "(set-logic QF_UFNIA)\n",
                Brand::Yices => "(set-logic QF_NIA)\n",
                _ => "(set-logic ALL)\n",
            };
        }
        for line in script.lines().filter(|line| *line != RESET.trim_end() && !line.starts_with("(set-option ")) {
            match line.split_once(PRODUCT_FITS).and_then(|(before, after)| spell_product_fits(script, before, after)) {
                Some(standard) => text += &standard,
                None => text += if line.starts_with("(check-sat") { "(check-sat)" } else { line },
            }
            text.push('\n');
        }
        text
    }
}

/// Splits off a name, or a numeral in brackets.
fn operand(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    Some(text.split_at(if text.starts_with('(') { text.find(')')? + 1 } else { text.find([' ', ')'])? }))
}

fn width(script: &str, operand: &str) -> Option<usize> {
    let sort = match operand.strip_prefix("(_ bv") {
        Some(numeral) => numeral,
        None => {
            [" () (_ ", " (_ "].iter().find_map(|gap| Some(script.split_once(&format!(" {operand}{gap}BitVec"))?.1))?
        }
    };
    sort.split(')').next()?.rsplit(' ').next()?.parse().ok()
}

/// Only Z3 has this operator. `after` follows its name.
fn spell_product_fits(script: &str, before: &str, after: &str) -> Option<String> {
    let (a, rest) = operand(after)?;
    let ((b, rest), bits) = (operand(rest)?, width(script, a)?);
    let product = format!("(bvmul ((_ zero_extend {bits}) {a}) ((_ zero_extend {bits}) {b}))");
    Some(format!("{before}(= ((_ extract {} {bits}) {product}) (_ bv0 {bits}){rest}", 2 * bits - 1))
}
