//! Guesses for a loop that tests a point between two ends, and moves one of them there, as a binary search does.

use super::candidates::{Proposal, both_ways};
use super::cells::{answers, comparisons_in};
use super::horizon::mentions;
use super::shape::{Part, Shape};
use super::{Step, roots};
use everypath_term::{Op, Substitution, Term, Terms, U256};

const MOST_TESTS: usize = 6;

/// The values among which `next` chooses.
fn choices(terms: &Terms, next: Term) -> Vec<Term> {
    let is_choice = |terms: &Terms, term: Term| terms.op(term) == Some(Op::Ite) && term.width() == next.width();
    let ways = terms.below(&[next], is_choice).into_iter().filter_map(|choice| terms.matching(choice, Op::Ite));
    let values = ways.flat_map(|[_, a, b]| [a, b]).chain([next]);
    values.filter(|&value| !is_choice(terms, value)).collect()
}

/// The summand of `value` that is computed from `end` and from something else that changes, such as half their distance.
fn midpoint<C: Clone>(terms: &mut Terms, shape: &Shape<C>, end: Term, value: Term) -> Option<Term> {
    let summands = terms.linear(value).summands.into_iter();
    let mut plain = summands.filter(|&(_, coefficient)| coefficient == U256::ONE).map(|(summand, _)| summand);
    plain.find(|&summand| mentions(terms, summand, &[end]) && !shape.is_fixed(terms, summand, &[end]))
}

/// What the body found of the point that it moved `end` to holds of `end`, unless that has not moved yet.
fn of_end<C: Clone>(terms: &mut Terms, shape: &Shape<C>, end: &Part<C>, value: Term, tests: &[Term]) -> Vec<Term> {
    let Some(midpoint) = midpoint(terms, shape, end.value, value) else { return Vec::new() };
    // Sums are flattened, so `value` is no subterm of the tests. This turns it into `end` all the same.
    let rest = terms.sub(value, midpoint);
    let mut to_end = Substitution::from_iter([(midpoint, terms.sub(end.value, rest))]);
    let mut tests = Vec::from_iter(tests.iter().copied().filter(|&test| mentions(terms, test, &[midpoint])));
    tests.iter_mut().for_each(|test| *test = to_end.apply(terms, *test));
    tests.retain(|&test| !test.is_constant() && shape.is_fixed(terms, test, &[end.value]));
    // The test that steers the search comes after those that guard it.
    let found = Vec::from_iter(tests.into_iter().rev().take(MOST_TESTS).flat_map(|test| answers(terms, test)));
    let has_stayed = terms.eq(end.value, end.entry);
    found.into_iter().map(|answer| terms.or(has_stayed, answer)).collect()
}

pub fn propose<C: Clone>(terms: &mut Terms, shape: &Shape<C>, steps: &[Step], proposal: &mut Proposal) {
    let (tests, mut ends) = (comparisons_in(terms, &roots(steps)), Vec::<Term>::new());
    let open = shape.parts.iter().enumerate().filter(|(_, part)| part.gain.is_none() && part.value.is_bit_vector());
    for (position, part) in open {
        let values = Vec::from_iter(steps.iter().flat_map(|step| choices(terms, step.next[position])));
        let claims = Vec::from_iter(values.into_iter().flat_map(|value| of_end(terms, shape, part, value, &tests)));
        ends.extend((!claims.is_empty()).then_some(part.value));
        proposal.on_values.extend(claims);
    }
    // Ends that are both inclusive pass each other by one.
    for (&a, &b) in ends.iter().flat_map(|a| ends.iter().map(move |b| (a, b))) {
        if a != b && a.width() == b.width() {
            let past = terms.offset(b, U256::ONE);
            proposal.on_values.extend(both_ways(terms, a, past));
            proposal.measures.push(terms.sub(past, a));
        }
    }
}
