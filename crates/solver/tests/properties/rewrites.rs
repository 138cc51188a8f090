//! Whatever the constructors rewrite, a term means what was written.

use crate::formula::{Formula, VARIABLES};
use crate::rounds;
use everypath_term::{Evaluator, Facts, Substitution, Terms, U256, Wire};
use rand::Rng;

const WIDTHS: [u16; 6] = [3, 4, 8, 64, 255, 256];

#[test]
fn a_term_has_the_value_of_its_formula_and_lies_in_its_range() {
    for seed in rounds(12_000) {
        let (formula, mut rng) = Formula::random(seed, WIDTHS[seed as usize % 6], 20);
        let mut terms = Terms::new(&[]);
        let built = formula.build(&mut terms);
        for _ in 0..12 {
            let inputs = formula.inputs(&mut rng);
            let (model, mut evaluator) = (formula.model(&mut terms, &inputs), Evaluator::default());
            for (at, (&term, expected)) in built.iter().zip(formula.evaluate(&inputs)).enumerate() {
                assert_eq!(
                    evaluator.value(&terms, &model, term),
                    expected,
                    "seed {seed}: node {at} of {formula:?} on {inputs:?}"
                );
                assert!(terms.range(term).contains(expected), "seed {seed}: range of node {at} of {formula:?}");
            }
        }
    }
}

#[test]
fn facts_never_exclude_an_input_that_satisfies_them() {
    for seed in rounds(12_000) {
        let (formula, mut rng) = Formula::random(seed, WIDTHS[seed as usize % 6], 20);
        let mut terms = Terms::new(&[]);
        let (built, inputs) = (formula.build(&mut terms), formula.inputs(&mut rng));
        let (values, mut facts) = (formula.evaluate(&inputs), Facts::default());
        for _ in 0..5 {
            let [a, b] = [(); 2].map(|()| rng.random_range(0..built.len()));
            let (condition, holds) = match rng.random_range(0..3) {
                0 => (terms.is_zero(built[a]), values[a].is_zero()),
                1 => (terms.eq(built[a], built[b]), values[a] == values[b]),
                _ => (terms.ult(built[a], built[b]), values[a] < values[b]),
            };
            let truth = if holds { condition } else { terms.not(condition) };
            assert!(facts.assume(&mut terms, truth), "seed {seed}");
        }
        for (&term, &value) in built.iter().zip(&values) {
            assert!(facts.range(&terms, term).contains(value), "seed {seed}");
            assert!(facts.value(&terms, term).is_none_or(|only| only == value), "seed {seed}");
        }
    }
}

#[test]
fn substituting_constants_one_at_a_time_folds_to_the_value() {
    for seed in rounds(4000) {
        let (formula, mut rng) = Formula::random(seed, WIDTHS[seed as usize % 6], 20);
        let mut terms = Terms::new(&[]);
        let (mut built, inputs) = (formula.build(&mut terms), formula.inputs(&mut rng));
        for (index, &input) in inputs.iter().enumerate() {
            let mut substitution =
                Substitution::from_iter([(formula.variable(&mut terms, index), terms.constant(formula.width, input))]);
            built.iter_mut().for_each(|term| *term = substitution.apply(&mut terms, *term));
        }
        let folded: Vec<U256> = built.iter().map(|&term| terms.value(term).unwrap()).collect();
        assert_eq!(folded, formula.evaluate(&inputs), "seed {seed}");
    }
}

#[test]
fn the_wire_form_keeps_the_meaning_and_ignores_the_order_of_creation() {
    for seed in rounds(2000) {
        let (formula, mut rng) = Formula::random(seed, WIDTHS[seed as usize % 6], 20);
        let [mut first, mut second, mut third] = [(); 3].map(|()| Terms::new(&[]));
        (0..VARIABLES).rev().for_each(|index| _ = formula.variable(&mut second, index));
        Formula::random(!seed, formula.width, 12).0.build(&mut second);
        let [bytes, other_bytes] = [&mut first, &mut second].map(|terms| {
            let roots = formula.build(terms);
            terms.export(&roots).to_bytes()
        });
        assert_eq!(bytes, other_bytes, "seed {seed}");

        let (imported, inputs) = (third.import(&Wire::from_bytes(&bytes).unwrap()).unwrap(), formula.inputs(&mut rng));
        let model = formula.model(&mut third, &inputs);
        let values: Vec<U256> = imported.iter().map(|&term| Evaluator::default().value(&third, &model, term)).collect();
        assert_eq!(values, formula.evaluate(&inputs), "seed {seed}");
    }
}
