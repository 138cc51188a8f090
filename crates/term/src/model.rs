//! Assignments of values to variables, and evaluation under them.

use crate::{Op, Term, Terms, U256, mask};
use rand::Rng;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The value of an array variable: zero wherever it has no entry.
pub type Table = BTreeMap<U256, U256>;

/// A variable that is not mentioned is zero.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub values: FxHashMap<Term, U256>,
    pub tables: FxHashMap<Term, Table>,
}

impl Model {
    /// Takes the values of `variables` from `other`.
    pub fn adopt(&mut self, other: &Model, variables: &[Term]) {
        for &variable in variables {
            if variable.is_array() {
                self.tables.insert(variable, other.tables.get(&variable).cloned().unwrap_or_default());
            } else {
                self.values.insert(variable, other.values.get(&variable).copied().unwrap_or_default());
            }
        }
    }
}

/// Evaluates terms under one model, with the real functions.
#[derive(Default)]
pub struct Evaluator {
    known: FxHashMap<Term, U256>,
}

impl Evaluator {
    pub fn holds(&mut self, terms: &Terms, model: &Model, condition: Term) -> bool {
        !self.value(terms, model, condition).is_zero()
    }

    /// `root` must not be an array.
    pub fn value(&mut self, terms: &Terms, model: &Model, root: Term) -> U256 {
        let mut pending: SmallVec<[Term; 16]> = smallvec::smallvec![root];
        let mut values: SmallVec<[U256; 5]> = SmallVec::new();
        while let Some(&term) = pending.last() {
            let (Some(op), false) = (terms.op(term), self.known.contains_key(&term)) else {
                pending.pop();
                continue;
            };
            let args = terms.args(term);
            let needed = if op == Op::Select { &args[1..] } else { args };
            values.clear();
            for &arg in needed {
                match self.look_up(terms, arg) {
                    Some(value) => values.push(value),
                    None => pending.push(arg),
                }
            }
            if values.len() == needed.len() {
                let value = match op {
                    Op::Var(_) => model.values.get(&term).copied().unwrap_or_default(),
                    Op::Select => {
                        model.tables.get(&args[0]).and_then(|table| table.get(&values[0])).copied().unwrap_or_default()
                    }
                    _ => terms.fold(op, term.width(), args, &values),
                };
                self.known.insert(term, value);
            }
        }
        self.look_up(terms, root).expect("the root was evaluated")
    }

    fn look_up(&self, terms: &Terms, term: Term) -> Option<U256> {
        terms.value(term).or_else(|| self.known.get(&term).copied())
    }

    /// Call this when the model changes.
    pub fn forget(&mut self) {
        self.known.clear();
    }
}

/// A random value that favours the edges: small numbers, the extremes, and the neighbours of powers of two and ten.
pub fn interesting_value(rng: &mut impl Rng, width: u16) -> U256 {
    let bits = usize::from(width.max(1));
    let nearby = |rng: &mut dyn rand::RngCore, value: U256| {
        value.wrapping_add(U256::from(rng.random_range(0..3u8))).wrapping_sub(U256::ONE)
    };
    let uniform = U256::from_limbs(rng.random());
    let value = match rng.random_range(0..10) {
        0 | 1 => U256::from(rng.random_range(0..4u8)),
        2 => U256::from(rng.random::<u8>()),
        3 => U256::MAX - U256::from(rng.random_range(0..3u8)),
        4 => nearby(rng, U256::ONE << (bits - 1)),
        5 => {
            let power = U256::ONE << rng.random_range(0..bits);
            nearby(rng, power)
        }
        6 => {
            let power = U256::from(10).pow(U256::from(rng.random_range(0..=bits * 3 / 10)));
            nearby(rng, power)
        }
        7 | 8 => uniform >> (256 - rng.random_range(1..=bits)),
        _ => uniform,
    };
    value & mask(bits as u16)
}
