//! Logarithms and the positions of bits. Each is a choice among constants, which later operations are pushed into.

use super::prover::Prover;
use super::samples::Samples;
use everypath_term::{MAX_WIDTH, Term, Terms, U256};
use std::ops::Range;

pub struct Scan {
    pub name: &'static str,
    /// Of a word other than zero.
    value: fn(U256) -> usize,
    pub build: fn(&mut Terms, Term) -> Term,
}

pub const SCANS: [Scan; 5] = [
    Scan { name: "log2", value: |x| x.bit_len() - 1, build: |terms, x| logarithm(terms, x, 2) },
    Scan { name: "log10", value: |x| x.to_string().len() - 1, build: |terms, x| logarithm(terms, x, 10) },
    Scan { name: "log256", value: |x| x.byte_len() - 1, build: |terms, x| logarithm(terms, x, 256) },
    Scan { name: "leading_zeros", value: |x| x.leading_zeros(), build: leading_zeros },
    Scan { name: "trailing_zeros", value: |x| x.trailing_zeros(), build: trailing_zeros },
];

/// The last of `numbers` that `is_reached`, or else the first.
fn search(terms: &mut Terms, numbers: Range<usize>, is_reached: &impl Fn(&mut Terms, usize) -> Term) -> Term {
    if numbers.len() == 1 {
        return Term::small(MAX_WIDTH, numbers.start as u64);
    }
    let middle = numbers.start.midpoint(numbers.end);
    let condition = is_reached(terms, middle);
    let [upper, lower] = [middle..numbers.end, numbers.start..middle].map(|half| search(terms, half, is_reached));
    terms.ite(condition, upper, lower)
}

fn logarithm(terms: &mut Terms, x: Term, base: u16) -> Term {
    let powers = Vec::from_iter(std::iter::successors(Some(U256::ONE), |power| power.checked_mul(U256::from(base))));
    search(terms, 0..powers.len(), &|terms, exponent| {
        let power = terms.constant(MAX_WIDTH, powers[exponent]);
        terms.ule(power, x)
    })
}

fn leading_zeros(terms: &mut Terms, x: Term) -> Term {
    search(terms, 0..usize::from(MAX_WIDTH) + 1, &|terms, count| {
        let most = terms.constant(MAX_WIDTH, U256::MAX >> count);
        terms.ule(x, most)
    })
}

fn trailing_zeros(terms: &mut Terms, x: Term) -> Term {
    search(terms, 0..usize::from(MAX_WIDTH) + 1, &|terms, count| {
        let low = terms.extract(x, 0, count as u16);
        terms.is_zero(low)
    })
}

impl Prover<'_> {
    pub fn scans(&mut self, roots: Vec<Term>, x: Term) -> Vec<Term> {
        let mut samples = Samples::of([x], |_, [value]| *value = U256::ONE.max(*value));
        self.replace(roots, &[x], |prover, node| {
            let agrees =
                |scan: &&Scan| samples.all(prover.terms, [node, x], |[own, x]| own == U256::from((scan.value)(x)));
            let scan = SCANS.iter().filter(|_| node.width() == MAX_WIDTH).find(agrees)?;
            prover.once(node, |prover| {
                let guess = (scan.build)(prover.terms, x);
                let guess = prover.unless_zero(x, node, guess);
                prover.are_equal(&[], node, guess).then_some(guess)
            })
        })
    }
}
