use crate::rounds;
use everypath_solver::Consequences;
use everypath_term::{Facts, Op, Role, Sort, Substitution, Term, Terms};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const WIDTH: u16 = 3;
const INPUTS: usize = 1 << (3 * WIDTH);

/// A term, and its value for each input.
type Table = (Term, Vec<u8>);

fn table(term: Term, value: impl Fn(usize) -> u8) -> Table {
    (term, (0..INPUTS).map(value).collect())
}

/// Comparisons of sums and choices, as merging makes them.
fn random_conditions(terms: &mut Terms, rng: &mut SmallRng) -> Vec<Table> {
    let variable = |n: u32| table(terms.var(Role::Input, n, Sort::Bits(WIDTH)), |input| (input >> (3 * n) & 7) as u8);
    let mut words: Vec<Table> = (0..3).map(variable).collect();
    let constant = rng.random_range(0..8u8);
    words.push(table(Term::small(WIDTH, constant.into()), |_| constant));
    let mut conditions = vec![table(terms.eq(words[0].0, words[1].0), |at| (words[0].1[at] == words[1].1[at]).into())];
    for _ in 0..24 {
        let [(a, x), (b, y)] = [(); 2].map(|()| words.choose(rng).unwrap().clone());
        let [(p, u), (q, v)] = [(); 2].map(|()| conditions.choose(rng).unwrap().clone());
        match rng.random_range(0..8) {
            0 => words.push(table(terms.add(a, b), |at| (x[at] + y[at]) & 7)),
            1 | 2 => words.push(table(terms.ite(p, a, b), |at| if u[at] == 1 { x[at] } else { y[at] })),
            3 => conditions.push(table(terms.eq(a, b), |at| (x[at] == y[at]).into())),
            4 => conditions.push(table(terms.ult(a, b), |at| (x[at] < y[at]).into())),
            5 => conditions.push(table(terms.not(p), |at| 1 - u[at])),
            6 => conditions.push(table(terms.or(p, q), |at| u[at] | v[at])),
            _ => conditions.push(table(terms.all([p, q]), |at| u[at] & v[at])),
        }
    }
    conditions.retain(|(condition, _)| !condition.is_constant());
    conditions.choose_multiple(rng, 4).cloned().collect()
}

#[test]
fn only_queries_that_no_input_satisfies_are_refuted() {
    let mut refuted = 0;
    for seed in rounds(4000) {
        let (terms, rng) = (&mut Terms::new(&[]), &mut SmallRng::seed_from_u64(seed));
        let (conditions, values): (Vec<Term>, Vec<Vec<u8>>) = random_conditions(terms, rng).into_iter().unzip();
        let has_model = (0..INPUTS).any(|input| values.iter().all(|values| values[input] == 1));
        let mut facts = Facts::default();
        if conditions.iter().all(|&condition| facts.assume(terms, condition)) {
            let is_refuted =
                Consequences::of(terms, &conditions, &facts).is_none_or(|it| it.are_refuted_by_cases(terms));
            assert!(!(is_refuted && has_model), "seed {seed}");
            refuted += usize::from(is_refuted);
        }
    }
    assert!(refuted > 100, "only {refuted} were refuted");
}

#[test]
fn a_gap_that_an_order_makes_small_is_so_for_every_input() {
    let mut small = 0;
    for seed in rounds(3000) {
        let (terms, rng) = (&mut Terms::new(&[]), &mut SmallRng::seed_from_u64(seed));
        let variables = [0, 1].map(|index| terms.var(Role::Input, index, Sort::Bits(WIDTH)));
        let [i, n] = variables.map(|variable| terms.resize(variable, 32));
        let i = [i, terms.sub(i, Term::small(32, 1)), terms.binary(Op::Urem, i, n)][rng.random_range(0..3)];
        let orders = [terms.ult(i, n), terms.ule(i, n), terms.ule(n, i), terms.is_nonzero(n)];
        let (order, mut facts) = (*orders.choose(rng).unwrap(), Facts::default());
        let [start, end] = [i, n].map(|count| {
            let size = terms.mul(count, Term::small(32, [4, 4, 8][rng.random_range(0..3)]));
            terms.add(size, Term::small(32, rng.random_range(0..8)))
        });
        let gap = terms.sub(end, start);
        if facts.assume(terms, order) && facts.is_small(terms, gap) {
            let is_large = terms.ule(Term::small(32, 1 << 16), gap);
            let both = terms.and(order, is_large);
            for bits in 0..64 {
                let values = [bits & 7, bits >> 3].map(|value| Term::small(WIDTH, value));
                let truth = Substitution::from_iter(variables.into_iter().zip(values)).apply(terms, both);
                assert_eq!(truth, Term::FALSE, "seed {seed}");
            }
            small += 1;
        }
    }
    assert!(small > 300, "{small}");
}

#[test]
fn a_sum_is_rounded_down_as_its_values_are() {
    let terms = &mut Terms::new(&[]);
    let variable = terms.var(Role::Input, 0, Sort::Bits(6));
    for [factor, constant, kept] in (0..1 << 15).map(|bits| [bits & 63, bits >> 6 & 63, 63 << (bits >> 12) & 63]) {
        let product = terms.mul(variable, Term::small(6, factor));
        let sum = terms.add(product, Term::small(6, constant));
        let rounded = terms.binary(Op::And, sum, Term::small(6, kept));
        for value in [1, 22, 63] {
            let result = Substitution::from_iter([(variable, Term::small(6, value))]).apply(terms, rounded);
            assert_eq!(result, Term::small(6, (factor * value + constant) & kept));
        }
    }
}
