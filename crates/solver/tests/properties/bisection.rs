//! Bisection agrees with trying every input.

use crate::deciders::is_satisfiable_by;
use crate::formula::Formula;
use crate::rounds;
use everypath_solver::decide_by_bisection;
use everypath_term::{Op, Role, Sort, Term, Terms, U256, interesting_value};
use rand::Rng;

fn is_satisfiable(terms: &mut Terms, conditions: &[Term]) -> Option<bool> {
    is_satisfiable_by(decide_by_bisection, terms, conditions, 1 << 24)
}

/// The first input lies in a window of 64 values, anywhere in a word of any width.
#[test]
fn a_term_can_take_the_values_that_trying_every_input_gives_and_no_other() {
    let mut answers = [0; 2];
    for seed in rounds(600) {
        let width = [7, 8, 13, 64, 256][seed as usize % 5];
        let (formula, mut rng) = Formula::random(seed, width, 16);
        let terms = &mut Terms::new(&[]);
        let (built, [first, second, third]) = (formula.build(terms), formula.inputs(&mut rng));
        let least = first.saturating_sub(U256::from(63));
        let runs = Vec::from_iter((0..64).map(|by| formula.evaluate(&[least + U256::from(by), second, third])));
        let [low, high, second, third] =
            [least, least + U256::from(63), second, third].map(|it| terms.constant(width, it));
        let window =
            [terms.ule(low, built[0]), terms.ule(built[0], high), terms.all_equal(&built[1..3], &[second, third])];
        for at in built.len() - 4..built.len() {
            let wanted =
                if rng.random() { runs[rng.random_range(0..64)][at] } else { interesting_value(&mut rng, width) };
            let value = terms.constant(width, wanted);
            let conditions = [&window[..], &[terms.eq(built[at], value)]].concat();
            let truth = runs.iter().any(|values| values[at] == wanted);
            assert_eq!(is_satisfiable(terms, &conditions), Some(truth), "seed {seed}, node {at}: {formula:?}");
            answers[usize::from(truth)] += 1;
        }
    }
    assert!(answers.iter().all(|&count| count > 400), "{answers:?}");
}

#[test]
fn the_small_remainder_of_a_wide_word_takes_each_of_its_values() {
    let t = &mut Terms::new(&[]);
    let (x, modulus) = (t.var(Role::Input, 0, Sort::Bits(256)), Term::small(256, 1009));
    let rest = t.binary(Op::Urem, x, modulus);
    let square = t.mul_mod(rest, rest, modulus);
    // 11 is no square modulo 1009, and 2 is one.
    let [eleven, two] = [11, 2].map(|value| t.eq(square, Term::small(256, value)));
    assert_eq!(is_satisfiable(t, &[eleven]), Some(false));
    assert_ne!(is_satisfiable(t, &[two]), Some(false));
}
