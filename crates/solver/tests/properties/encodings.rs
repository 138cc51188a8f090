//! Z3, through either encoding, agrees with running the formula.

use crate::formula::{Formula, Node};
use crate::{answer, answer_within, backend, rounds};
use everypath_solver::{Backend, Encoding};
use everypath_term::{Role, Sort, Term, Terms, U256};
use rand::Rng;
use std::sync::Arc;
use std::time::Duration;

const ENCODINGS: [Encoding; 3] = [Encoding::Integers, Encoding::Linearised, Encoding::BitVectors];

/// `None` if the solver does not know.
fn is_satisfiable(backend: &Arc<Backend>, encoding: Encoding, terms: &mut Terms, conditions: &[Term]) -> Option<bool> {
    answer_within(Duration::from_millis(500), backend, Some(encoding), terms, conditions)
}

#[test]
fn narrow_queries_get_the_answer_that_trying_every_input_gives() {
    let (backend, mut decided) = (backend(), 0);
    for seed in rounds(200) {
        let (formula, mut rng) = Formula::random(seed, 3, 14);
        let mut terms = Terms::new(&[]);
        let built = formula.build(&mut terms);
        let wanted = [formula.inputs(&mut rng), formula.inputs(&mut rng)].map(|inputs| formula.evaluate(&inputs));
        let goals = [(built.len() - 1, &wanted[0]), (built.len() - 2, &wanted[1]), (built.len() - 4, &wanted[1])];
        let conditions = goals.map(|(at, values)| {
            let value = terms.constant(3, values[at]);
            terms.eq(built[at], value)
        });
        let truth = (0..512u32).map(|bits| formula.evaluate(&[bits & 7, bits >> 3 & 7, bits >> 6].map(U256::from)));
        let truth = { truth }.any(|values| goals.iter().all(|&(at, wanted)| values[at] == wanted[at]));
        for encoding in ENCODINGS {
            let answer = is_satisfiable(&backend, encoding, &mut terms, &conditions);
            assert_ne!(answer, Some(!truth), "seed {seed} in {encoding:?}: {formula:?}");
            decided += usize::from(answer.is_some());
        }
    }
    assert!(decided > 450, "only {decided} were decided");
}

#[test]
fn a_sum_whose_carry_is_stated_takes_the_values_that_it_can() {
    let backend = backend();
    for case in 0..6 * 2 * 4 {
        let (shape, holds, wanted) = (case % 6, case / 6 % 2 == 1, case / 12);
        let state = |terms: &mut Terms, [a, b]: [Term; 2]| {
            let sum = [terms.add(a, b), terms.sub(a, b), terms.sub(b, a)][shape / 2];
            let orders = [[sum, a], [sum, b], [a, b], [b, a], [a, b], [b, a]];
            let (order, doubled) = (terms.ult(orders[shape][0], orders[shape][1]), terms.concat(&[sum, sum]));
            [if holds { order } else { terms.not(order) }, terms.ule(Term::small(4, wanted as u64 * 5), doubled)]
        };
        let terms = &mut Terms::new(&[]);
        let truth = (0..16).any(|it| state(terms, [it & 3, it >> 2].map(|it| Term::small(2, it))) == [Term::TRUE; 2]);
        let variables = [0, 1].map(|index| terms.var(Role::Input, index, Sort::Bits(2)));
        let conditions = state(terms, variables);
        assert_eq!(answer(&backend, Some(Encoding::Integers), terms, &conditions), Some(truth), "case {case}");
    }
}

/// A loop's merged result is such a chain, and a comparison with it is moved to its leaves.
#[test]
fn a_chain_of_choices_can_take_the_values_of_its_reachable_leaves() {
    let (backend, mut answers) = (backend(), [0; 2]);
    for seed in rounds(40) {
        let (mut formula, mut rng) = Formula::random(seed, 3, 10);
        for _ in 0..5 {
            let (count, [a, b, leaf]) = (formula.nodes.len(), [(); 3].map(|()| rng.random_range(0..6)));
            formula.nodes.extend([Node::Ult(a, b), Node::Ite(count, leaf, count - 1)]);
        }
        let mut terms = Terms::new(&[]);
        let built = formula.build(&mut terms);
        let (last, inner) = (built.len() - 1, built.len() - [3, 5, 18][seed as usize % 3]);
        let runs = (0..512u32).map(|bits| formula.evaluate(&[bits & 7, bits >> 3 & 7, bits >> 6].map(U256::from)));
        let runs: Vec<_> = runs.collect();
        for [wanted, avoided] in [[0, 1], [3, 3], [7, 7]].map(|pair| pair.map(U256::from)) {
            let [a, b] = [wanted, avoided].map(|value| terms.constant(3, value));
            let conditions = [terms.eq(built[last], a), terms.ne(built[inner], b)];
            let truth = runs.iter().any(|values| values[last] == wanted && values[inner] != avoided);
            let answer = is_satisfiable(&backend, Encoding::BitVectors, &mut terms, &conditions);
            assert_ne!(answer, Some(!truth), "seed {seed}: {formula:?}");
            answers[usize::from(truth)] += usize::from(answer.is_some());
        }
    }
    assert!(answers.iter().all(|&count| count > 10), "{answers:?}");
}

#[test]
fn wide_terms_can_take_their_value_and_no_other() {
    let (backend, mut decided) = (backend(), 0);
    for seed in rounds(80) {
        let (formula, mut rng) = Formula::random(seed, [64, 256][seed as usize % 2], 12);
        let mut terms = Terms::new(&[]);
        let (built, inputs) = (formula.build(&mut terms), formula.inputs(&mut rng));
        // The inputs are fixed in a way that intervals cannot see through, so that Z3 has to do the work.
        let key = terms.var(everypath_term::Role::Input, 9, everypath_term::Sort::Bits(formula.width));
        let fixed: Vec<Term> = (0..inputs.len())
            .flat_map(|index| {
                let value = terms.constant(formula.width, inputs[index]);
                let hidden = terms.add(built[index], key);
                [terms.eq(hidden, value), terms.is_zero(key)]
            })
            .collect();
        let value = terms.constant(formula.width, *formula.evaluate(&inputs).last().unwrap());
        let (same, other) = (terms.eq(*built.last().unwrap(), value), terms.ne(*built.last().unwrap(), value));
        for (encoding, (goal, truth)) in
            ENCODINGS.into_iter().flat_map(|encoding| [(encoding, (same, true)), (encoding, (other, false))])
        {
            let answer = is_satisfiable(&backend, encoding, &mut terms, &[&fixed[..], &[goal]].concat());
            assert_ne!(answer, Some(!truth), "seed {seed} in {encoding:?}: {formula:?}");
            decided += usize::from(answer.is_some());
        }
    }
    assert!(decided > 250, "only {decided} were decided");
}
