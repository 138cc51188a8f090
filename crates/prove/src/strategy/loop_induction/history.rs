//! Guesses at what the iterations so far have left behind: the latest item, and totals of small changes.

use super::cells::{comparisons_in, stores};
use super::horizon::mentions;
use super::shape::{Part, Shape};
use super::{DryRun, Step, roots};
use everypath_term::{MAX_WIDTH, Op, Substitution, Term, Terms, U256};

const MOST_COUNTERS: usize = 4;
const MOST_PACE: u64 = 1 << 32;

/// Each part whose next value is also stored in an array, with that cell.
fn stored_parts<C: Clone>(terms: &mut Terms, shape: &Shape<C>, step: &Step) -> Vec<[Term; 2]> {
    let (parts, mut pairs) = (|| shape.parts.iter().zip(&step.next), Vec::new());
    for (array, &changed) in parts().filter(|(part, _)| part.value.is_array()) {
        for [index, value] in stores(terms, changed).into_iter().filter(|[_, value]| value.is_bit_vector()) {
            for (part, &next) in parts().filter(|(part, _)| part.gain.is_none() && part.value.is_bit_vector()) {
                if terms.resize(next, value.width()) == value && shape.is_fixed(terms, index, &[shape.iterations]) {
                    let cell = terms.select(array.value, index);
                    pairs.push([part.value, terms.resize(cell, next.width())]);
                }
            }
        }
    }
    pairs
}

/// What is compared with the current item, or set to it, holds the one before.
fn of_latest<C: Clone>(terms: &mut Terms, shape: &Shape<C>, dry_run: &DryRun) -> Vec<Term> {
    let tests = comparisons_in(terms, &roots(&dry_run.steps)).into_iter();
    let sides = tests.filter_map(|test| terms.matching(test, Op::Eq).or_else(|| terms.matching(test, Op::Ult)));
    let mut pairs = Vec::from_iter(sides.flat_map(|[a, b]| [[a, b], [b, a]]));
    for step in &dry_run.steps {
        pairs.extend(shape.parts.iter().zip(&step.next).map(|(part, &next)| [part.value, next]));
    }
    let reads = |term: Term| terms.nodes(&[term]).into_iter().any(|node| terms.op(node) == Some(Op::Select));
    pairs.retain(|&[kept, item]| {
        let is_item = shape.is_fixed(terms, item, &[shape.iterations]) && mentions(terms, item, &[shape.iterations]);
        is_item && item.is_scalar() && reads(item) && !shape.is_fixed(terms, kept, &[shape.iterations])
    });
    pairs.extend(dry_run.steps.iter().flat_map(|step| stored_parts(terms, shape, step)));
    let (previous, is_first) = (terms.offset(shape.iterations, U256::MAX), terms.is_zero(shape.iterations));
    let mut back = Substitution::from_iter([(shape.iterations, previous)]);
    let claims = pairs.into_iter().flat_map(|[kept, item]| {
        let latest = back.apply(terms, item);
        let holds = terms.eq(kept, latest);
        [holds, terms.or(is_first, holds)]
    });
    claims.collect()
}

/// Of two counters one goes on each time, and a part gains no more than the body adds to it.
fn of_totals<C: Clone>(terms: &mut Terms, shape: &Shape<C>, dry_run: &DryRun) -> Vec<Term> {
    let mut sums = terms.nodes(&roots(&dry_run.steps));
    sums.retain(|&node| terms.op(node) == Some(Op::Sum) && terms.args(node).len() == 3);
    let (mut claims, mut counters) = (Vec::new(), Vec::<Term>::new());
    let open = shape.parts.iter().enumerate().filter(|(_, part)| part.gain.is_none() && part.value.is_bit_vector());
    for (position, Part { value, entry, .. }) in open {
        let is_own = |sum: &&Term| terms.variables(&[**sum]) == [*value];
        let paces = sums.iter().filter(is_own).filter_map(|&sum| terms.args(sum)[0].as_small());
        let paces = Vec::from_iter(paces.filter(|pace| (1..MOST_PACE).contains(pace)));
        let moved = terms.sub(*value, *entry);
        let moved = terms.resize(moved, MAX_WIDTH);
        for &pace in &paces {
            let most = terms.mul(shape.iterations, Term::small(MAX_WIDTH, pace));
            claims.push(terms.ule(moved, most));
        }
        let counts = dry_run.steps.iter().all(|step| {
            let gain = terms.sub(step.next[position], *value);
            terms.range(gain).high <= U256::ONE
        });
        if (counts || paces.contains(&1)) && counters.len() < MOST_COUNTERS {
            for &other in &counters {
                let both = terms.add(moved, other);
                claims.push(terms.eq(both, shape.iterations));
            }
            counters.push(moved);
        }
    }
    claims
}

pub fn propose<C: Clone>(terms: &mut Terms, shape: &Shape<C>, dry_run: &DryRun) -> Vec<Term> {
    [of_latest(terms, shape, dry_run), of_totals(terms, shape, dry_run)].concat()
}
