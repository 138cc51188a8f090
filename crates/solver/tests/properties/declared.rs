//! A declared function may be any function, and nothing else.

use crate::{answer, backend, rounds};
use everypath_solver::{Encoding, Tactic};
use everypath_term::{Role, Sort, Substitution, Term, Terms};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const WORD: Sort = Sort::Bits(2);
const ROUTES: [Option<Encoding>; 4] =
    [None, Some(Encoding::Integers), Some(Encoding::BitVectors), Some(Encoding::Unbounded(Tactic::Usual))];

/// The first two nodes are variables. Each later one applies the function to a node, or adds two.
fn run(steps: &[(usize, Option<usize>)], inputs: [u8; 2], table: u8) -> Vec<u8> {
    let mut values = Vec::from(inputs);
    for &(a, b) in steps {
        values.push(b.map_or(table >> (2 * values[a]), |b| values[a] + values[b]) & 3);
    }
    values
}

#[test]
fn queries_get_the_answer_that_trying_every_function_gives() {
    let (backend, mut answers) = (backend(), [0; 2]);
    for seed in rounds(60) {
        let (mut rng, terms) = (SmallRng::seed_from_u64(seed), &mut Terms::new(&[]));
        let mut step = |count| (rng.random_range(0..count), rng.random_bool(0.3).then(|| rng.random_range(0..count)));
        let steps: Vec<(usize, Option<usize>)> = (2..9).map(&mut step).collect();
        let goals = [(); 4].map(|()| (rng.random_range(0..9), rng.random_range(0..4u8)));
        let mut runs = (0..4096u16).map(|bits| run(&steps, [bits as u8 & 3, bits as u8 >> 2 & 3], (bits >> 4) as u8));
        let truth = runs.any(|values| goals.iter().all(|&(at, wanted)| values[at] == wanted));

        let mut built = vec![terms.var(Role::Input, 0, WORD), terms.var(Role::Input, 1, WORD)];
        for &(a, b) in &steps {
            built.push(match b {
                Some(b) => terms.add(built[a], built[b]),
                None => terms.declared(0, &[built[a]], WORD),
            });
        }
        let conditions = goals.map(|(at, wanted)| terms.eq(built[at], Term::small(2, wanted.into())));
        for route in ROUTES {
            assert_eq!(answer(&backend, route, terms, &conditions), Some(truth), "seed {seed} in {route:?}");
        }
        // Beside an integer, the solver gets the function itself.
        let (counts, one) = (terms.declared(1, &[built[8]], Sort::Int), terms.integer(1));
        let beside = [&conditions[..], &[terms.eq(counts, one)]].concat();
        assert_eq!(answer(&backend, None, terms, &beside), Some(truth), "seed {seed}");
        answers[usize::from(truth)] += 1;
    }
    assert!(answers.iter().all(|&count| count > 10), "{answers:?}");
}

#[test]
fn only_one_function_on_the_same_sorts_is_related_to_itself() {
    let (backend, terms) = (backend(), &mut Terms::new(&[]));
    let [x, y] = [0, 1].map(|index| terms.var(Role::Input, index, Sort::Bits(8)));
    let (wide, array) = (terms.resize(y, 16), terms.var(Role::Input, 2, Sort::Array { index: 8, value: 8 }));
    let (same, of_x) = (terms.eq(x, y), terms.declared(0, &[x], WORD));
    let others = [
        (0, vec![y], false),
        (1, vec![y], true),
        (0, vec![wide], true),
        (0, vec![y, y], true),
        (0, vec![array, y], true),
    ];
    for (function, args, may_differ) in others {
        let other = terms.declared(function, &args, WORD);
        let differ = terms.ne(of_x, other);
        for route in ROUTES {
            assert_eq!(answer(&backend, route, terms, &[same, differ]), Some(may_differ), "{args:?} in {route:?}");
        }
    }
}

#[test]
fn arrays_that_a_function_returns_agree_where_its_arguments_do() {
    let (backend, terms) = (backend(), &mut Terms::new(&[]));
    let [x, y, i, j] = [0, 1, 2, 3].map(|index| terms.var(Role::Input, index, Sort::Bits(8)));
    let [a, b] = [(x, i), (y, j)].map(|(argument, index)| {
        let array = terms.declared(0, &[argument], Sort::Array { index: 8, value: 8 });
        terms.select(array, index)
    });
    let [same_argument, same_index, differ] = [terms.eq(x, y), terms.eq(i, j), terms.ne(a, b)];
    assert_eq!(answer(&backend, None, terms, &[same_argument, same_index, differ]), Some(false));
    assert_eq!(answer(&backend, None, terms, &[same_argument, differ]), Some(true));
    assert_eq!(answer(&backend, None, terms, &[same_index, differ]), Some(true));
    assert_eq!(Substitution::from_iter([(x, y), (i, j)]).apply(terms, a), b);
}

#[test]
fn many_reads_of_one_array_agree_where_their_indices_do() {
    let (backend, terms) = (backend(), &mut Terms::new(&[]));
    let array = terms.var(Role::Input, 0, Sort::Array { index: 16, value: 16 });
    let indices = Vec::from_iter((1..=24).map(|index| terms.var(Role::Input, index, Sort::Bits(16))));
    let cells = Vec::from_iter(indices.iter().map(|&index| terms.select(array, index)));
    let rising = Vec::from_iter(cells.windows(2).map(|pair| terms.ult(pair[0], pair[1])));
    let meet = [terms.ule(indices[3], indices[20]), terms.ule(indices[20], indices[3])];
    for route in ROUTES {
        assert_eq!(answer(&backend, route, terms, &[&rising, &meet[..1]].concat()), Some(true), "{route:?}");
        assert_eq!(answer(&backend, route, terms, &[&rising, &meet[..]].concat()), Some(false), "{route:?}");
    }
}
