use crate::rounds;
use everypath_solver::Consequences;
use everypath_term::{Facts, Role, Sort, Term, Terms};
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
