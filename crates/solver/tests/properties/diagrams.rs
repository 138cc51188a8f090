//! Decision diagrams agree with running the formula.

use crate::deciders::is_satisfiable_by;
use crate::formula::{Formula, VARIABLES};
use crate::rounds;
use everypath_solver::{Answer, Backend, Solver, decide_by_diagrams};
use everypath_term::{Facts, Op, Role, Sort, Term, Terms, U256, mask};
use rand::Rng;
use std::sync::Arc;
use std::time::Duration;

fn is_satisfiable(terms: &mut Terms, conditions: &[Term], steps: usize) -> Option<bool> {
    is_satisfiable_by(decide_by_diagrams, terms, conditions, steps)
}

/// Two bits of each input are open, at any places, so that every input can be tried at any width.
#[test]
fn a_term_can_take_the_values_that_trying_every_input_gives_and_no_other() {
    let mut answers = [0; 2];
    for seed in rounds(400) {
        let width = [2, 3, 5, 8, 13, 32, 64, 256][seed as usize % 8];
        let (formula, mut rng) = Formula::random(seed, width, 14);
        let terms = &mut Terms::new(&[]);
        let (built, base) = (formula.build(terms), formula.inputs(&mut rng));
        let places = [(); VARIABLES].map(|()| [(); 2].map(|()| rng.random_range(0..usize::from(width))));
        let input = |choice: usize, index: usize| {
            (0..2)
                .fold(base[index], |input, at| input ^ U256::from(choice >> (2 * index + at) & 1) << places[index][at])
        };
        let runs: Vec<_> =
            (0..64).map(|choice| formula.evaluate(&[0, 1, 2].map(|index| input(choice, index)))).collect();
        let is_tried = [0, 1, 2].map(|index| {
            let kept = places[index].iter().fold(mask(width), |kept, &place| kept & !(U256::ONE << place));
            let (kept, wanted) = (terms.constant(width, kept), terms.constant(width, base[index] & kept));
            let own = terms.binary(Op::And, built[index], kept);
            terms.eq(own, wanted)
        });
        for at in built.len() - 4..built.len() {
            let wanted =
                runs[rng.random_range(0..64)][at] ^ U256::from(rng.random::<bool>()) << rng.random_range(0..width);
            let value = terms.constant(width, wanted);
            let conditions = [&is_tried[..], &[terms.eq(built[at], value)]].concat();
            let truth = runs.iter().any(|values| values[at] == wanted);
            if let Some(answer) = is_satisfiable(terms, &conditions, 200_000) {
                assert_eq!(answer, truth, "seed {seed}, node {at}: {formula:?}");
                answers[usize::from(answer)] += 1;
            }
        }
    }
    assert!(answers.iter().all(|&count| count > 250), "{answers:?}");
}

#[test]
fn narrow_terms_take_no_value_but_their_own_for_any_input() {
    for seed in rounds(300) {
        let (formula, _) = Formula::random(seed, 3, 16);
        let terms = &mut Terms::new(&[]);
        let last = *formula.build(terms).last().unwrap();
        let mut differs = Term::FALSE;
        for bits in 0..512u32 {
            let inputs = [bits & 7, bits >> 3 & 7, bits >> 6].map(U256::from);
            let value = terms.constant(3, *formula.evaluate(&inputs).last().unwrap());
            let mut case = vec![terms.ne(last, value)];
            for (index, input) in inputs.into_iter().enumerate() {
                let (variable, input) = (formula.variable(terms, index), terms.constant(3, input));
                case.push(terms.eq(variable, input));
            }
            let case = terms.all(case);
            differs = terms.any([differs, case]);
        }
        assert_eq!(is_satisfiable(terms, &[differs], usize::MAX), Some(false), "seed {seed}: {formula:?}");
    }
}

#[test]
fn an_unknown_condition_can_be_true_or_false() {
    let t = &mut Terms::new(&[]);
    let [a, b] = [0, 1].map(|index| t.var(Role::Input, index, Sort::Bool));
    let (not_a, not_b) = (t.not(a), t.not(b));
    let [either, not_both, a_needs_b, b_needs_a] =
        [[a, b], [not_a, not_b], [not_a, b], [a, not_b]].map(|pair| t.any(pair));
    let clauses = [either, not_both, a_needs_b, b_needs_a];
    for left_out in 0..clauses.len() {
        let rest = [&clauses[..left_out], &clauses[left_out + 1..]].concat();
        assert_eq!(is_satisfiable(t, &rest, 1000), Some(true));
    }
    assert_eq!(is_satisfiable(t, &clauses, 1000), Some(false));
}

/// Two neighbours in the Gray code differ in one bit.
fn gray_code_fails(t: &mut Terms) -> Term {
    let one = Term::small(256, 1);
    let x = t.var(Role::Input, 0, Sort::Bits(256));
    let [a, b] = [x, t.add(x, one)].map(|number| {
        let half = t.binary(Op::Lshr, number, one);
        t.binary(Op::Xor, number, half)
    });
    let changed = t.binary(Op::Xor, a, b);
    let below = t.sub(changed, one);
    let others = t.binary(Op::And, changed, below);
    t.is_nonzero(others)
}

#[test]
fn a_law_of_wide_bits_needs_no_solver() {
    let t = &mut Terms::new(&[]);
    let fails = gray_code_fails(t);
    let mut solver = Solver::new(Arc::new(Backend::new("absent".into(), 0, Arc::default())));
    assert!(matches!(solver.check(t, &[fails], Duration::from_secs(60)), Answer::Unsat));
}

#[test]
fn a_rotation_by_an_unknown_amount_is_undone_by_its_opposite() {
    let t = &mut Terms::new(&[]);
    let [x, by] = [0, 1].map(|index| t.var(Role::Input, index, Sort::Bits(64)));
    let (is_near, rest) = (t.ult(by, Term::small(64, 64)), t.sub(Term::small(64, 64), by));
    let back = [[by, rest], [rest, by]].into_iter().fold(x, |word, [left, right]| {
        let (upper, lower) = (t.binary(Op::Shl, word, left), t.binary(Op::Lshr, word, right));
        t.binary(Op::Or, upper, lower)
    });
    let differs = t.ne(back, x);
    assert_eq!(is_satisfiable(t, &[is_near, differs], 1 << 22), Some(false));
    assert_eq!(is_satisfiable(t, &[differs], 1 << 22), Some(true));
}

#[test]
fn work_that_is_cut_short_gives_no_answer() {
    let t = &mut Terms::new(&[]);
    let fails = gray_code_fails(t);
    assert_eq!([1000, usize::MAX].map(|steps| is_satisfiable(t, &[fails], steps)), [None, Some(false)]);
    assert!(decide_by_diagrams(t, &[fails], &Facts::default(), usize::MAX, &mut || false).is_none());
}
