//! Guesses that a loop adds up what a mapping holds for the items of a list, where an induction over calls knows that sum.

use super::shape::Shape;
use everypath_exec::Path;
use everypath_term::{MAX_WIDTH, Term, Terms, U256};

const MOST_SUMS: usize = 4;
/// No list in storage has so many items that their positions need more.
const POSITION_BITS: u16 = 64;

/// `earlier` iterations ran before the entry.
pub fn propose<C: Clone>(terms: &mut Terms, entry: &Path, shape: &Shape<C>, earlier: usize) -> Vec<Term> {
    if terms.listed_sums().is_empty() {
        return Vec::new();
    }
    let (mentioned, mut sums) = (terms.variables(&entry.conditions()), terms.listed_sums().to_vec());
    sums.retain(|sum| {
        let own = terms.variables(&sum.arrays());
        !own.is_empty() && own.iter().all(|variable| mentioned.contains(variable))
    });
    let done = terms.offset(shape.iterations, U256::from(earlier));
    let (done, mut claims) = (terms.resize(done, POSITION_BITS), Vec::new());
    let lengths = [Term::small(MAX_WIDTH, earlier as u64), terms.resize(done, MAX_WIDTH)];
    for sum in sums.into_iter().rev().take(MOST_SUMS) {
        let [at_first, now] = lengths.map(|length| sum.up_to(terms, length).low);
        let added = terms.sub(now, at_first);
        for part in shape.parts.iter().filter(|part| part.gain.is_none() && part.value.width() == MAX_WIDTH) {
            let expected = terms.add(part.entry, added);
            claims.push(terms.eq(part.value, expected));
        }
    }
    claims
}
