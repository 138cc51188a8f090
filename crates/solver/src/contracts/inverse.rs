//! The inverse of an odd word modulo 2^256, by Newton's method. Each step raises the error `1 - odd * inverse` to a
//! power, and so multiplies the number of bits that are right.

use super::prover::{Prover, functions_of, substitute};
use everypath_term::{Evaluator, MAX_WIDTH, Model, Op, Term, Terms, U256};

/// The first guess is tried on every odd number of so many bits.
const BITS_OF_SEED: usize = 8;
const HIGHEST_POWER: usize = 4;

/// How many of the lowest bits of `odd * node` are those of one, for every value of `odd`.
fn bits_by_trial(terms: &Terms, node: Term, odd: Term) -> usize {
    // Then no higher bit of an argument has a say in a lower one of the result.
    let carries_upwards =
        |node: Term| matches!(terms.op(node), Some(Op::Var(_) | Op::Sum | Op::Mul | Op::And | Op::Or | Op::Xor));
    let right_bits = |value: U256| {
        let model = Model { values: [(odd, value)].into_iter().collect(), ..Model::default() };
        let product = Evaluator::default().value(terms, &model, node).wrapping_mul(value);
        product.wrapping_sub(U256::ONE).trailing_zeros().min(BITS_OF_SEED)
    };
    let values = (1..1usize << BITS_OF_SEED).step_by(2).map(U256::from);
    if terms.nodes(&[node]).into_iter().all(carries_upwards) { values.map(right_bits).min().unwrap_or(0) } else { 0 }
}

impl Prover<'_> {
    /// How many of the lowest bits of `odd * node` are those of `factor`. `inverses` have their right bits with them.
    fn bits_by_step(&mut self, node: Term, [factor, odd]: [Term; 2], inverses: &[(Term, usize)]) -> usize {
        let ([cut], terms) = (self.cut_points(14), &mut *self.terms);
        let product = terms.mul(odd, cut);
        let error = terms.sub(Term::small(MAX_WIDTH, 1), product);
        let right_bits = |&(inverse, bits): &(Term, usize)| {
            let next = substitute(terms, &[(inverse, cut)], node);
            let product = terms.mul(odd, next);
            let (actual, mut expected) = (terms.sub(factor, product), factor);
            let power = (1..=HIGHEST_POWER).find(|_| {
                expected = terms.mul(expected, error);
                terms.eq(actual, expected) == Term::TRUE
            });
            bits * power.unwrap_or(0)
        };
        inverses.iter().map(right_bits).max().unwrap_or(0)
    }

    /// Whether `node` times an odd word is `factor`, if each of `odds` is that word.
    pub fn multiplies_by_inverse(&mut self, node: Term, factor: Term, odds: &[Term]) -> bool {
        let [cut_factor, odd] = self.cut_points(12);
        let pairs = Vec::from_iter(odds.iter().map(|&node| (node, odd)).chain([(factor, cut_factor)]));
        let (node, mut inverses) = (substitute(self.terms, &pairs, node), Vec::new());
        for step in functions_of(self.terms, &[node], &[odd]).into_iter().filter(|step| step.width() == MAX_WIDTH) {
            let mut bits = self.bits_by_step(step, [Term::small(MAX_WIDTH, 1), odd], &inverses);
            if inverses.iter().all(|&(_, bits)| bits < BITS_OF_SEED) {
                bits = bits.max(bits_by_trial(self.terms, step, odd));
            }
            inverses.extend((bits > 0).then_some((step, bits.min(MAX_WIDTH.into()))));
        }
        self.bits_by_step(node, [cut_factor, odd], &inverses) >= MAX_WIDTH.into()
    }
}
