//! Inputs on which a node is run beside a meaning. Agreement proves nothing.

use everypath_term::{Evaluator, MAX_WIDTH, Model, Term, Terms, U256, interesting_value};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const COUNT: usize = 64;

pub struct Samples(Vec<(Model, Evaluator)>);

impl Samples {
    /// `adjust` may change the values of each sample, whose number it is told. Those for constants are not used.
    pub fn of<const N: usize>(operands: [Term; N], adjust: impl Fn(usize, &mut [U256; N])) -> Samples {
        let mut rng = SmallRng::seed_from_u64(0);
        let sample = |number: usize| {
            // Wide values come first, since few meanings agree on them.
            let mut values: [U256; N] = std::array::from_fn(|_| match number < COUNT / 4 {
                true => U256::from_limbs(rng.random()) >> rng.random_range(0..32usize) << rng.random_range(0..8usize),
                false => interesting_value(&mut rng, MAX_WIDTH),
            });
            adjust(number, &mut values);
            (Model { values: operands.into_iter().zip(values).collect(), ..Model::default() }, Evaluator::default())
        };
        Samples((0..COUNT).map(sample).collect())
    }

    /// Whether `holds` is true of the values of `these` in each sample.
    pub fn all<const N: usize>(&mut self, terms: &Terms, these: [Term; N], holds: impl Fn([U256; N]) -> bool) -> bool {
        self.0.iter_mut().all(|(model, evaluator)| holds(these.map(|term| evaluator.value(terms, model, term))))
    }

    pub fn agree(&mut self, terms: &Terms, a: Term, b: Term) -> bool {
        a.width() == b.width() && self.all(terms, [a, b], |[a, b]| a == b)
    }
}
