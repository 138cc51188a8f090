//! Finds the products that a query keeps from overflowing. A compiler's check hides that in a disjunction.
//!
//! The integer encoding then needs no modulus for them, and a quotient shares its division with a `mulmod`.

use everypath_term::{Facts, Op, Substitution, Term, Terms};

/// Whether `conjuncts` plainly fail if the product that `overflows` is about does.
fn rules_out(terms: &mut Terms, conjuncts: &[Term], overflows: Term, factors: [Term; 2]) -> bool {
    let mut case = Substitution::from_iter([(overflows, Term::TRUE)]);
    let mut facts = Facts::default();
    for factor in factors {
        let is_zero = terms.is_zero(factor);
        let (atom, value) = terms.negated(is_zero).map_or((is_zero, Term::FALSE), |opposite| (opposite, Term::TRUE));
        case.insert(atom, if atom.is_constant() { atom } else { value });
    }
    !conjuncts.iter().all(|&conjunct| {
        let simpler = case.apply(terms, conjunct);
        facts.assume(terms, simpler)
    })
}

/// Conditions with the same models as `conjuncts`.
pub fn settle(terms: &mut Terms, conjuncts: Vec<Term>) -> Vec<Term> {
    let (nodes, mut known, mut denials) = (terms.nodes(&conjuncts), Substitution::default(), Vec::new());
    let mut safe = Vec::new();
    for &node in &nodes {
        if let Some(factors) = terms.matching(node, Op::ProductOverflows)
            && rules_out(terms, &conjuncts, node, factors)
        {
            known.insert(node, Term::FALSE);
            safe.push(factors);
        }
    }
    if safe.is_empty() {
        return conjuncts;
    }
    for &node in &nodes {
        let (Some(op @ (Op::MulMod | Op::MulDiv | Op::MulDivHigh)), &[a, b, divisor]) =
            (terms.op(node), terms.args(node))
        else {
            continue;
        };
        if safe.contains(&[a, b]) {
            let [a, b, divisor] = [a, b, divisor].map(|operand| known.apply(terms, operand));
            let product = if op == Op::MulDivHigh { Term::zero(a.width()) } else { terms.mul(a, b) };
            known.insert(node, terms.binary(if op == Op::MulMod { Op::Urem } else { Op::Udiv }, product, divisor));
        }
    }
    for factors in safe {
        let [a, b] = factors.map(|factor| known.apply(terms, factor));
        let overflows = terms.binary(Op::ProductOverflows, a, b);
        denials.push(terms.not(overflows));
    }
    conjuncts.into_iter().map(|conjunct| known.apply(terms, conjunct)).chain(denials).collect()
}
