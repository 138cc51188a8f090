//! The mean of two words, rounded down, from bitwise operators. As a sum of halves it suits the integer encoding.

use super::prover::Prover;
use super::samples::Samples;
use everypath_term::{MAX_WIDTH, Op, Term};

impl Prover<'_> {
    pub fn averages(&mut self, roots: Vec<Term>, operands: [Term; 2]) -> Vec<Term> {
        let terms = &mut *self.terms;
        let [a, b] = operands.map(|word| terms.binary(Op::Lshr, word, Term::small(MAX_WIDTH, 1)));
        let lowest = operands.map(|word| terms.extract(word, 0, 1));
        let are_odd = terms.all_equal(&lowest, &[Term::small(1, 1); 2]);
        let carry = terms.bit(are_odd, MAX_WIDTH);
        let (mean, mut samples) = (terms.total(MAX_WIDTH, &[a, b, carry]), Samples::of(operands, |_, _| ()));
        self.replace(roots, &operands, |prover, node| {
            samples.agree(prover.terms, node, mean).then_some(())?;
            prover.once(node, |prover| prover.are_equal(&[], node, mean).then_some(mean))
        })
    }
}
