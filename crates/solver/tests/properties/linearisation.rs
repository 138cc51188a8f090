//! The lemmas about products rule out no model, and they suffice for what vaults rely on.

use crate::{answer, answer_within, backend, rounds};
use everypath_solver::Encoding;
use everypath_term::{Op, Role, Sort, Substitution, Term, Terms};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::time::Duration;

const WIDTH: u16 = 4;

/// Long sums, choices, products and quotients of each other, and comparisons of those.
fn random_query(terms: &mut Terms, rng: &mut SmallRng, variables: [Term; 3]) -> Vec<Term> {
    let mut words = [&variables[..], &[Term::small(WIDTH, 1)]].concat();
    for step in 0..12 {
        let [a, b, c] = [(); 3].map(|()| *words.choose(rng).unwrap());
        let (sum, is_less) = (terms.add(a, b), terms.ult(a, c));
        let word = match step % 4 {
            0 => terms.add(sum, c),
            1 => terms.sub(sum, c),
            2 if rng.random() => terms.mul_div(a, sum, c),
            2 => terms.binary(*[Op::Mul, Op::Udiv, Op::Urem, Op::Sdiv, Op::Srem].choose(rng).unwrap(), sum, c),
            _ if rng.random() => terms.ite(is_less, b, sum),
            _ => terms.mul_div(b, a, c),
        };
        words.push(word);
    }
    let compare = |late: usize| {
        let (a, b) = (words[late], *words.choose(rng).unwrap());
        [terms.ule(a, b), terms.ule(b, a), terms.ult(b, a)][rng.random_range(0..3)]
    };
    (9..16).map(compare).collect()
}

#[test]
fn an_answer_is_that_of_trying_every_input() {
    let (backend, mut answers) = (backend(), [0; 2]);
    for seed in rounds(60) {
        let (terms, rng) = (&mut Terms::default(), &mut SmallRng::seed_from_u64(seed));
        let variables = [0, 1, 2].map(|index| terms.var(Role::Input, index, Sort::Bits(WIDTH)));
        let query = random_query(terms, rng, variables);
        let whole = terms.all(query.iter().copied());
        let has_model = (0..1 << 12).any(|bits| {
            let values = [0, 4, 8].map(|low| Term::small(WIDTH, bits >> low & 15));
            Substitution::from_iter(variables.into_iter().zip(values)).apply(terms, whole) == Term::TRUE
        });
        let answer = answer_within(Duration::from_millis(500), &backend, Some(Encoding::Linearised), terms, &query);
        assert_ne!(answer, Some(!has_model), "seed {seed}");
        answers[usize::from(has_model)] += usize::from(answer.is_some());
    }
    assert!(answers.iter().all(|&count| count > 3), "{answers:?}");
}

#[test]
fn shares_that_are_burnt_for_nothing_leave_their_holder_no_richer() {
    let terms = &mut Terms::default();
    let [own, shares, assets, burnt] = [0, 1, 2, 3].map(|index| terms.var(Role::Input, index, Sort::Bits(256)));
    let [own_left, shares_left] = [own, shares].map(|count| terms.sub(count, burnt));
    let (before, after) = (terms.mul_div(own, assets, shares), terms.mul_div(own_left, assets, shares_left));
    let query = [terms.ule(burnt, own), terms.ult(own, shares), terms.ult(before, after)];
    assert_eq!(answer(&backend(), Some(Encoding::Linearised), terms, &query), Some(false));
}
