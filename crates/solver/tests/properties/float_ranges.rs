//! Conditions on floats that some input satisfies are never refuted, whatever is cut out of them.

use crate::{answer_within, backend, rounds};
use everypath_term::{FloatOp, Role, Sort, Substitution, Term, Terms, special_floats};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::time::Duration;

fn number(terms: &mut Terms, rng: &mut SmallRng) -> Term {
    match rng.random_range(0..4) {
        0 => terms.number(32, *special_floats(32).choose(rng).unwrap()),
        _ => terms.float_constant(32, f64::from(rng.random_range(-2000..2000)) / 7.0),
    }
}

#[test]
fn conditions_that_hold_of_an_input_are_not_refuted() {
    use FloatOp::*;
    let (backend, mut refuted) = (backend(), 0);
    for seed in rounds(80) {
        let (terms, rng) = (&mut Terms::default(), &mut SmallRng::seed_from_u64(seed));
        let mut floats = Vec::from_iter((0..1 + seed as u32 % 2).map(|it| terms.var(Role::Input, it, Sort::Bits(32))));
        let mut input = Substitution::from_iter(floats.iter().map(|&variable| (variable, number(terms, rng))));
        for _ in 0..3 {
            let mut operands = [floats[floats.len() - 1], if rng.random() { number(terms, rng) } else { floats[0] }];
            operands.rotate_left(rng.random_range(0..2));
            floats.push(terms.float(*[Add, Sub, Mul, Div].choose(rng).unwrap(), &operands));
        }
        // The earlier ones are pinned between their value and itself, so the last follows from them.
        let mut conditions = Vec::new();
        for &float in &floats {
            let value = input.apply(terms, float);
            for atom in [terms.float(Le, &[float, value]), terms.float(Le, &[value, float])] {
                conditions.push(if input.apply(terms, atom) == Term::TRUE { atom } else { terms.not(atom) });
            }
        }
        let timeout = Duration::from_millis(200);
        let some = Vec::from_iter(conditions.choose_multiple(rng, 5).copied());
        assert_ne!(answer_within(timeout, &backend, None, terms, &some), Some(false), "seed {seed}");
        let last = conditions.pop().unwrap();
        conditions.push(terms.not(last));
        refuted += usize::from(answer_within(timeout, &backend, None, terms, &conditions) == Some(false));
    }
    assert!(refuted > 30, "{refuted}");
}
