//! What linearisation needs to know of a script over integers: its products, and how its names hang together.

use super::Script;
use super::integers::{power, signed_value};
use everypath_term::{Op, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// Names or numerals, each with a coefficient.
pub type Combination = Vec<(BigInt, String)>;

pub struct Product {
    pub name: String,
    pub factors: [String; 2],
    /// Whether the first factor is a quotient, and the second its divisor.
    pub is_division: bool,
}

#[derive(Default)]
pub struct Outline {
    pub products: Vec<Product>,
    /// What a name equals, but for wrapping.
    pub sums: FxHashMap<String, Combination>,
    pub choices: FxHashMap<String, [String; 2]>,
    /// The script hangs on the signs of these.
    pub comparisons: Vec<Combination>,
}

impl Outline {
    /// A variable in the place of a product.
    pub(super) fn product(&mut self, script: &mut Script<'_>, factors: [&str; 2], is_division: bool) -> String {
        let factors = factors.map(|factor| script.define("Int", factor.into()));
        if let Some(known) = self.products.iter().find(|product| product.factors == factors) {
            return known.name.clone();
        }
        let name = script.declare("Int");
        script.out.is_exact = false;
        self.products.push(Product { name: name.clone(), factors, is_division });
        name
    }

    pub fn note_congruent(&mut self, name: &str, other: &str) {
        if name != other && !other.starts_with('(') {
            self.sums.insert(name.into(), vec![(1.into(), other.into())]);
        }
    }

    pub fn note_remainder(&mut self, dividend: String, quotient: &str, divisor: &BigInt) {
        let remainder = vec![(1.into(), dividend), (-divisor, quotient.into())];
        self.comparisons.extend([[&remainder[..], &[(-divisor, "1".into())]].concat(), remainder]);
    }

    /// Of a node that has its name. `unwrapped` is that of its value before wrapping.
    pub(super) fn note(&mut self, script: &Script<'_>, term: Term, args: &[String], unwrapped: Option<&String>) {
        let (name, operands) = (&script.names[&term], script.terms.args(term));
        let signed = |at: usize| signed_value(term.width(), script.terms.value(operands[at]).expect("a coefficient"));
        let sum: Combination = match script.terms.op(term) {
            Some(Op::Sum) => (1..args.len()).step_by(2).map(|at| (signed(at), args[at + 1].clone())).collect(),
            Some(Op::Extract(0)) => vec![(1.into(), args[0].clone())],
            Some(Op::Concat) if operands.len() == 2 && operands[1].is_zero() => {
                vec![(power(operands[1].width()), args[0].clone())]
            }
            Some(Op::Ite) if !term.is_bool() => {
                self.choices.insert(name.clone(), [args[1].clone(), args[2].clone()]);
                return;
            }
            Some(Op::Ult | Op::Eq) if !operands[0].is_bool() => {
                return self.comparisons.push(vec![(1.into(), args[0].clone()), ((-1).into(), args[1].clone())]);
            }
            _ => return,
        };
        // A name that is older than this node keeps its meaning, so that no name depends on itself.
        for name in unwrapped.into_iter().chain([name]).filter(|name| !args.contains(name)) {
            self.sums.entry(name.clone()).or_insert_with(|| sum.clone());
        }
    }
}
