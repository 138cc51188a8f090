//! Finds models of conditions on floats by local search, where solvers are slow or, past `sin` and `pow`, blind.
//!
//! The score of a model says how far each false comparison is from holding, in the logarithm of ulps.

use crate::slice::Part;
use everypath_term::{
    Evaluator, FloatOp, Model, Op, Term, Terms, U256, Value, float_bits, float_value, mask, special_floats,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::time::{Duration, Instant};

/// More than any two numbers are apart.
const FAR: f64 = 100.0;
/// A descent starts afresh after this many moves per variable that gained nothing.
const STALL_PER_VARIABLE: usize = 60;
const MOST_DEPTH: u32 = 6;
/// Where a solver could decide the query, it should not be kept waiting.
const BRIEFLY: Duration = Duration::from_millis(25);

struct Search<'a> {
    terms: &'a Terms,
    conjuncts: &'a [Term],
    model: Model,
    evaluator: Evaluator,
    rng: SmallRng,
}

pub fn local_search(terms: &Terms, part: &Part, timeout: Duration) -> Option<Model> {
    let nodes = terms.nodes(&part.conjuncts);
    let floats = || nodes.iter().filter(|&&node| matches!(terms.op(node), Some(Op::Float(_))));
    floats().next()?;
    let is_opaque = nodes.iter().any(|&node| matches!(terms.op(node), Some(Op::Apply(_))));
    let deadline = Instant::now() + if is_opaque { timeout.mul_f32(0.7) } else { BRIEFLY.min(timeout / 4) };
    let is_integer = |variable: Term| {
        let converts = |&node: &Term| terms.matching(node, Op::Float(FloatOp::FromSigned)) == Some([variable]);
        !matches!(variable.width(), 32 | 64) || floats().any(converts)
    };
    let applications = nodes.iter().filter(|&&node| terms.op(node) == Some(Op::Declared));
    let numbers = part.variables.iter().chain(applications).filter(|variable| variable.width() <= 64);
    let variables: Vec<(Term, bool)> = numbers.map(|&variable| (variable, !is_integer(variable))).collect();
    let constants = floats().flat_map(|&node| terms.args(node));
    let landmarks: Vec<f64> =
        constants.filter_map(|&arg| Some(float_value(arg.width(), terms.value(arg)?.to()))).chain([0.0, 1.0]).collect();
    let (model, evaluator, rng) = (Model::default(), Evaluator::default(), SmallRng::seed_from_u64(timeout.as_secs()));
    let mut search = Search { terms, conjuncts: &part.conjuncts, model, evaluator, rng };
    while !variables.is_empty() && Instant::now() < deadline {
        if search.descend(&variables, &landmarks, deadline) {
            return Some(search.model);
        }
    }
    None
}

/// Floats in order, as integers.
fn rank(width: u16, bits: u64) -> i128 {
    let magnitude = i128::from(bits & !(1 << (width - 1)));
    if bits >> (width - 1) == 0 { magnitude } else { -magnitude }
}

impl Search<'_> {
    /// One descent from a random start. Returns whether it reached a model.
    fn descend(&mut self, variables: &[(Term, bool)], landmarks: &[f64], deadline: Instant) -> bool {
        let scale = 10f64.powi(self.rng.random_range(0..4));
        let lowest = if self.rng.random() { 0.0 } else { -scale };
        for &(variable, is_float) in variables {
            let number = self.rng.random_range(lowest..scale);
            self.set(variable, if is_float { float_bits(variable.width(), number) } else { number as i64 as u64 });
        }
        let (mut best, mut stalled) = (self.score(), 0);
        while best > 0.0 && stalled < STALL_PER_VARIABLE * variables.len() && Instant::now() < deadline {
            let &(variable, is_float) = variables.choose(&mut self.rng).expect("there are some");
            let (before, start) = (best, self.get(variable));
            let (mut kept, mut stride) = (start, self.stride(variable, is_float, variables, landmarks));
            // A stride that gains is doubled; one that loses is halved and turned, which closes in on a root.
            for attempt in 0..200 {
                self.set(variable, kept.wrapping_add_signed(stride));
                let score = self.score();
                if score < best || (score == best && attempt == 0) {
                    (best, kept, stride) = (score, self.get(variable), stride.saturating_mul(2));
                } else {
                    stride = if attempt % 2 == 0 { stride.saturating_neg() } else { stride / 2 };
                }
                if best == 0.0 || stride == 0 || (best == before && attempt > 0) {
                    break;
                }
            }
            self.set(variable, kept);
            stalled = if best < before - 1e-3 { 0 } else { stalled + 1 };
        }
        best == 0.0
    }

    /// A change to a variable's bits.
    fn stride(&mut self, variable: Term, is_float: bool, variables: &[(Term, bool)], landmarks: &[f64]) -> i64 {
        let (width, bits) = (variable.width().max(1), self.get(variable));
        let target = match self.rng.random_range(0..10) {
            0 => {
                let other = variables.choose(&mut self.rng).expect("there are some").0;
                self.get(other)
            }
            1 if is_float => *special_floats(width).choose(&mut self.rng).expect("there are some"),
            2 if is_float => float_bits(width, *landmarks.choose(&mut self.rng).expect("there are some")),
            3 if is_float => {
                float_bits(width, float_value(width, bits).round() + f64::from(self.rng.random_range(-1..2)))
            }
            4..=6 if is_float => {
                let step = self.rng.random_range(-1.0..1.0) * 10f64.powi(self.rng.random_range(-2..4));
                float_bits(width, float_value(width, bits) + step)
            }
            _ => bits.wrapping_add(1 << self.rng.random_range(0..width)),
        };
        target.wrapping_sub(bits) as i64
    }

    /// An application of a declared function counts as a variable.
    fn get(&self, variable: Term) -> u64 {
        Evaluator::default().value(self.terms, &self.model, variable).to()
    }

    fn set(&mut self, variable: Term, bits: u64) {
        let value = Value::Word(U256::from(bits) & mask(variable.width().max(1)));
        self.model.set(self.terms, &mut Evaluator::default(), variable, value);
    }

    /// Zero exactly if every condition holds.
    fn score(&mut self) -> f64 {
        self.evaluator.forget();
        self.conjuncts.iter().map(|&conjunct| self.distance(conjunct, true, MOST_DEPTH)).sum()
    }

    fn distance(&mut self, condition: Term, wanted: bool, depth: u32) -> f64 {
        let terms = self.terms;
        if self.evaluator.holds(terms, &self.model, condition) == wanted {
            return 0.0;
        }
        let mut value = |term: Term| self.evaluator.value(terms, &self.model, term);
        let gap = match (terms.op(condition), terms.args(condition)) {
            (Some(Op::Not), &[inner]) => return self.distance(inner, !wanted, depth),
            (Some(Op::All), parts) if depth > 0 => {
                let each = parts.iter().map(|&part| self.distance(part, wanted, depth - 1));
                return if wanted { each.sum() } else { each.fold(f64::INFINITY, f64::min) };
            }
            (Some(Op::Float(_)), &[a, b]) => {
                let (width, x, y) = (a.width(), value(a).to(), value(b).to());
                if float_value(width, x).is_nan() || float_value(width, y).is_nan() {
                    return FAR;
                }
                rank(width, x).abs_diff(rank(width, y)) as f64
            }
            (Some(Op::Eq), &[a, b]) if !a.is_bool() => {
                let difference = value(a).wrapping_sub(value(b)) & mask(a.width());
                difference.min(difference.wrapping_neg() & mask(a.width())).into()
            }
            (Some(Op::Ult), &[a, b]) => value(a).abs_diff(value(b)).into(),
            _ => return FAR,
        };
        (gap + 2.0).log2()
    }
}
