//! Guesses for a loop whose counters are variables like any other, and no closed forms.

use super::candidates::comparisons;
use super::shape::Shape;
use super::{DryRun, roots};
use everypath_term::{Op, Term, Terms, U256};

const MOST_COUNTERS: usize = 4;

/// A claim about a parity is none, and costs a solver more than all the others.
pub fn is_order(terms: &Terms, claim: Term) -> bool {
    let atom = terms.negated(claim).unwrap_or(claim);
    terms.matching::<2>(atom, Op::Eq).is_none_or(|[side, _]| side.width() != 1)
}

pub fn propose<C: Clone>(terms: &mut Terms, shape: &Shape<C>, dry_run: &DryRun) -> Vec<Term> {
    let (mut claims, tested) = (Vec::new(), [roots(&dry_run.steps), dry_run.other_conditions.clone()].concat());
    // A counter passes the limit that stops it by one at most, unless it began there.
    for (atom, [a, b]) in comparisons(terms, shape, &tested) {
        if terms.op(atom) == Some(Op::Ult) {
            let next = terms.offset(a, U256::ONE);
            for order in [terms.ule(a, b), terms.ule(b, next)] {
                let at_first = shape.on_entry().apply(terms, order);
                claims.extend([order, terms.implies(at_first, order)]);
            }
        }
    }
    // One counter moves as far as two others together, as in a merge.
    let numbers = Vec::from_iter(shape.parts.iter().filter(|part| part.value.is_bit_vector()).take(MOST_COUNTERS));
    let moved = Vec::from_iter(numbers.iter().map(|part| terms.sub(part.value, part.entry)));
    for (at, &a) in moved.iter().enumerate() {
        for (&b, &whole) in moved[..at].iter().flat_map(|b| moved.iter().map(move |whole| (b, whole))) {
            if whole != a && whole != b && a.width() == b.width() && a.width() == whole.width() {
                let sum = terms.add(a, b);
                claims.push(terms.eq(sum, whole));
            }
        }
    }
    claims
}
