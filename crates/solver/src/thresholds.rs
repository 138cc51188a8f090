//! Settles conditions on floats that hang on one intermediate value, whatever that was computed from. A solver would
//! turn the whole computation into bits, and one division of doubles is often too much for it.

use crate::bisection;
use crate::race::Outcome;
use everypath_term::{Facts, FloatOp, Op, Role, Sort, Substitution, Term, Terms};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const MOST_VALUES: usize = 16;
const STEPS: usize = 1 << 22;
const MOST_OTHERS: usize = 4;
const FIRST_VARIABLE: u32 = 1 << 29;

/// Those of `conditions` that depend on `value` and on no other word, with variables for it and for other truths.
/// Its own comes first.
fn about(terms: &mut Terms, conditions: &[Term], nodes: &[Term], value: Term) -> (Term, Vec<Term>) {
    let (mut dependent, mut hidden) = (FxHashSet::from_iter([value]), vec![value]);
    for &node in nodes {
        if terms.args(node).iter().any(|arg| dependent.contains(arg)) {
            dependent.insert(node);
            hidden.extend(terms.args(node).iter().filter(|arg| !arg.is_constant() && !dependent.contains(arg)));
        }
    }
    let mut variables = Substitution::default();
    for (term, index) in FxHashSet::from_iter(hidden).into_iter().zip(FIRST_VARIABLE..) {
        variables.insert(term, terms.var(Role::Auxiliary, index, terms.sort(term)));
    }
    let own = variables.apply(terms, value);
    let kept = conditions.iter().filter(|it| dependent.contains(it)).map(|&it| variables.apply(terms, it));
    let mut kept = Vec::from_iter(kept);
    kept.retain(|&condition| {
        let variables = terms.variables(&[condition]);
        variables.len() <= 1 + MOST_OTHERS && variables.iter().all(|&it| it == own || terms.sort(it) == Sort::Bool)
    });
    (own, kept)
}

pub enum Finding {
    Refuted,
    /// Conditions that imply the query, without its hardest operations.
    Narrowed(Vec<Term>),
}

/// How much a solver is spared if these conditions are made true.
fn weight(terms: &Terms, conditions: &[Term]) -> usize {
    let is_hard = |&node: &Term| matches!(terms.op(node), Some(Op::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Sqrt)));
    let nodes = terms.nodes(conditions);
    if nodes.iter().any(is_hard) { nodes.len() } else { 0 }
}

/// `conditions` hold no arrays.
pub fn examine(terms: &mut Terms, conditions: &[Term]) -> Option<Finding> {
    let (nodes, mut values, mut best) = (terms.nodes(conditions), BTreeSet::new(), (0, None));
    for &node in nodes.iter().filter(|&&node| matches!(terms.op(node), Some(Op::Float(_)))) {
        values.extend(terms.args(node).iter().filter(|it| !it.is_constant()));
    }
    // The latest first, since a failure is about those.
    for value in values.into_iter().rev().take(MOST_VALUES) {
        let ((own, weaker), mut facts) = (about(terms, conditions, &nodes, value), Facts::default());
        if !weaker.iter().all(|&condition| facts.assume(terms, condition)) {
            return Some(Finding::Refuted);
        }
        match bisection::decide(terms, &weaker, &facts, STEPS, &mut || true) {
            Some(Outcome::Unsat) => return Some(Finding::Refuted),
            Some(Outcome::Sat(model)) if weight(terms, &weaker) > best.0 => {
                best = (weight(terms, &weaker), model.values.get(&own).map(|&bits| (value, bits)));
            }
            _ => {}
        }
    }
    let (value, bits) = best.1?;
    let constant = terms.constant(value.width(), bits);
    let (has_it, mut fixed) = (terms.eq(value, constant), Substitution::from_iter([(value, constant)]));
    Some(Finding::Narrowed(conditions.iter().map(|&it| fixed.apply(terms, it)).chain([has_it]).collect()))
}
