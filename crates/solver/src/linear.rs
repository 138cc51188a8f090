//! A weaker query, with declared functions for products and quotients. Most claims do not hang on their values.

use everypath_term::{Op, Substitution, Term, Terms};

/// With fewer, the exact query is seldom much harder.
pub const LEAST_OPERATIONS: usize = 3;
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
pub fn operator(terms: &Terms, node: Term) -> Option<usize> {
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

pub fn has_many_products(terms: &Terms, roots: &[Term]) -> bool {
    terms.nodes(roots).into_iter().filter_map(|node| operator(terms, node)).count() >= LEAST_OPERATIONS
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
                let cancels = [terms.eq(own, divisor), terms.ne(divisor, zero)];
                rules.push((terms.all(cancels), terms.eq(result, most)));
            }
        }
        _ => {}
    }
    rules.into_iter().map(|(premise, conclusion)| terms.implies(premise, conclusion)).collect()
}

/// If two values are scaled by one fraction of at most one, they keep their order and come no further apart.
fn of_one_fraction(
    terms: &mut Terms,
    [a, b, divisor, result]: [Term; 4],
    [c, d, other, scaled]: [Term; 4],
) -> Vec<Term> {
    let ways = [([a, b], [c, d]), ([a, b], [d, c]), ([b, a], [c, d]), ([b, a], [d, c])];
    let shared = ways.into_iter().find(|([own, _], [same, _])| own == same && divisor == other);
    let Some(([factor, x], [_, y])) = shared else { return Vec::new() };
    let rule = |([x, y], [low, high]): ([Term; 2], [Term; 2])| {
        let (before, after) = (terms.sub(y, x), terms.sub(high, low));
        let (premises, conclusions) =
            ([terms.ule(factor, divisor), terms.ule(x, y)], [terms.ule(low, high), terms.ule(after, before)]);
        let [premise, conclusion] = [terms.all(premises), terms.all(conclusions)];
        terms.implies(premise, conclusion)
    };
    [([x, y], [result, scaled]), ([y, x], [scaled, result])].map(rule).into()
}

/// Conditions that have a model if `conjuncts` do.
pub fn weakened(terms: &mut Terms, conjuncts: &[Term]) -> Vec<Term> {
    let nodes = terms.nodes(conjuncts).into_iter();
    let operations = Vec::from_iter(nodes.filter_map(|node| Some((node, operator(terms, node)?))));
    let (mut replaced, mut conditions) = (Substitution::default(), Vec::new());
    let mut quotients: Vec<[Term; 4]> = Vec::new();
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
        if let (Op::MulDiv, &[a, b, divisor], false) = (OPERATORS[position], &operands[..], is_alone) {
            conditions.extend(quotients.iter().flat_map(|&it| of_one_fraction(terms, it, [a, b, divisor, result])));
            quotients.push([a, b, divisor, result]);
        }
        replaced.insert(node, result);
    }
    conditions.extend(conjuncts.iter().map(|&conjunct| replaced.apply(terms, conjunct)));
    conditions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every four words of four bits.
    fn all_operands() -> impl Iterator<Item = [Term; 4]> {
        (0..1 << 16).map(|bits| [0, 4, 8, 12].map(|low| Term::small(4, bits >> low & 15)))
    }

    #[test]
    fn the_axioms_of_quotients_hold() {
        let mut terms = Terms::default();
        for [a, b, c, divisor] in all_operands() {
            let (low, high) = (terms.mul_div(a, b, divisor), terms.mul_div_high(a, b, divisor));
            let other = terms.mul_div(c, a, divisor);
            let mut all = of_one_fraction(&mut terms, [a, b, divisor, low], [c, a, divisor, other]);
            assert_eq!(all.len(), 2);
            all.extend(axioms(&mut terms, Op::MulDiv, &[a, b, divisor], low));
            all.extend(axioms(&mut terms, Op::MulDivHigh, &[a, b, divisor], high));
            assert_eq!(terms.all(all), Term::TRUE);
        }
    }
}
