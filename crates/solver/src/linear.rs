//! A weaker query, with declared functions for products and quotients. Most claims do not hang on their values.

use everypath_term::{Op, Substitution, Term, Terms};

/// With fewer, the exact query is seldom much harder.
const LEAST_OPERATIONS: usize = 3;
/// With more, each gets a function of its own, since congruence takes an axiom for each pair.
const MOST_CONGRUENT: usize = 12;
const FIRST_FUNCTION: u32 = 1 << 29;
const OPERATORS: [Op; 11] = [
    Op::Mul,
    Op::Udiv,
    Op::Urem,
    Op::MulMod,
    Op::MulDiv,
    Op::MulDivHigh,
    Op::Sqrt,
    Op::Sdiv,
    Op::Srem,
    Op::ProductOverflows,
    Op::SignedProductOverflows,
];

/// The position of the operator, if `node` is not linear.
fn operator(terms: &Terms, node: Term) -> Option<usize> {
    let position = OPERATORS.iter().position(|&op| terms.op(node) == Some(op))?;
    let is_variable = |at: usize| !terms.args(node)[at].is_constant();
    match OPERATORS[position] {
        Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem => is_variable(1),
        Op::MulMod | Op::MulDiv | Op::MulDivHigh => (is_variable(0) && is_variable(1)) || is_variable(2),
        Op::Sqrt => true,
        _ => is_variable(0) && is_variable(1),
    }
    .then_some(position)
}

pub fn is_linear(terms: &Terms, roots: &[Term]) -> bool {
    terms.nodes(roots).into_iter().all(|node| operator(terms, node).is_none())
}

/// What holds of the `result` of `op`.
fn axioms(terms: &mut Terms, op: Op, operands: &[Term], result: Term) -> Vec<Term> {
    let (a, b, divisor) = (operands[0], operands[1.min(operands.len() - 1)], operands[operands.len() - 1]);
    let [zero, one] = [0, 1].map(|value| terms.number(a.width(), value));
    let has_zero = [a, b].map(|operand| terms.eq(operand, zero));
    let has_zero = terms.any(has_zero);
    let mut rules = Vec::new();
    if result.is_bool() {
        rules.push((has_zero, terms.not(result)));
    } else {
        rules.push((has_zero, terms.eq(result, zero)));
    }
    match op {
        Op::Mul => rules.extend([(a, b), (b, a)].map(|(own, other)| (terms.eq(own, one), terms.eq(result, other)))),
        Op::Udiv => {
            rules.push((Term::TRUE, terms.ule(result, a)));
            rules.push((terms.eq(b, one), terms.eq(result, a)));
            rules.push((terms.ult(a, b), terms.eq(result, zero)));
        }
        Op::Urem | Op::MulMod => {
            rules.push((terms.ne(divisor, zero), terms.ult(result, divisor)));
            rules.extend((op == Op::Urem).then(|| (terms.ult(a, b), terms.eq(result, a))));
        }
        Op::MulDiv | Op::MulDivHigh => {
            for (own, other) in [(a, b), (b, a)] {
                let most = if op == Op::MulDiv { other } else { zero };
                rules.push((terms.ule(own, divisor), terms.ule(result, most)));
            }
        }
        _ => {}
    }
    rules.into_iter().map(|(premise, conclusion)| terms.implies(premise, conclusion)).collect()
}

/// Conditions that have a model if `conjuncts` do. `None` if they would be no easier.
pub fn weakened(terms: &mut Terms, conjuncts: &[Term]) -> Option<Vec<Term>> {
    let nodes = terms.nodes(conjuncts).into_iter();
    let operations = Vec::from_iter(nodes.filter_map(|node| Some((node, operator(terms, node)?))));
    if operations.len() < LEAST_OPERATIONS {
        return None;
    }
    let (mut replaced, mut conditions) = (Substitution::default(), Vec::new());
    for (number, &(node, position)) in operations.iter().enumerate() {
        let operands = Vec::from_iter(terms.args(node).to_vec().into_iter().map(|it| replaced.apply(terms, it)));
        let is_alone = operations.iter().filter(|other| other.1 == position).count() > MOST_CONGRUENT;
        let own = if is_alone { OPERATORS.len() + number } else { position };
        let result = terms.declared(FIRST_FUNCTION + own as u32, &operands, terms.sort(node));
        conditions.extend(axioms(terms, OPERATORS[position], &operands, result));
        if !node.is_bool() {
            let most = terms.constant(node.width(), terms.range(node).high);
            conditions.push(terms.ule(result, most));
        }
        replaced.insert(node, result);
    }
    conditions.extend(conjuncts.iter().map(|&conjunct| replaced.apply(terms, conjunct)));
    Some(conditions)
}
