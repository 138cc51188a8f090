//! Laws of rings and of bits are decided as the terms are built, and nothing else passes for one.

use crate::formula::{Formula, Node};
use crate::rounds;
use everypath_term::{Evaluator, Op, Role, Sort, Term, Terms, U256};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

#[test]
fn laws_need_no_solver() {
    let t = &mut Terms::new(&[]);
    let [a, b, c] = [0, 1, 2].map(|index| t.var(Role::Input, index, Sort::Bits(256)));
    let mut laws = Vec::new();
    for op in [Op::And, Op::Or, Op::Xor, Op::Mul] {
        let (left, right) = (t.binary(op, a, b), t.binary(op, b, c));
        laws.push([t.binary(op, left, c), t.binary(op, a, right)]);
    }
    for op in [Op::Mul, Op::Shl] {
        let (sum, left, right) = (t.add(a, b), t.binary(op, a, c), t.binary(op, b, c));
        laws.push([t.binary(op, sum, c), t.add(left, right)]);
    }
    let [both, either] = [Op::And, Op::Or].map(|op| t.binary(op, a, b));
    let [not_a, not_b] = [a, b].map(|term| t.complement(term));
    laws.push([t.add(both, either), t.add(a, b)]);
    laws.push([t.complement(both), t.binary(Op::Or, not_a, not_b)]);
    laws.push([t.binary(Op::Shl, a, Term::small(256, 3)), t.mul(a, Term::small(256, 8))]);
    let [b_bits, c_bits] = [3, 4].map(|index| t.var(Role::Input, index, Sort::Bits(8)));
    let [near, far] = [b_bits, c_bits].map(|amount| t.resize(amount, 256));
    for op in [Op::Shl, Op::Lshr] {
        let (once, sum) = (t.binary(op, a, near), t.add(near, far));
        laws.push([t.binary(op, once, far), t.binary(op, a, sum)]);
    }
    for (number, [left, right]) in laws.into_iter().enumerate() {
        let next = t.offset(right, U256::ONE);
        assert_eq!([t.eq(left, right), t.eq(left, next)], [Term::TRUE, Term::FALSE], "law {number}");
    }
}

/// With two variables and few bits, many pairs of terms are equal or nearly so.
#[test]
fn any_two_terms_compare_as_their_values_do() {
    for seed in rounds(1500) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let width = *[2, 3, 4, 256].choose(&mut rng).unwrap();
        let mut nodes = vec![Node::Variable(0), Node::Variable(1)];
        nodes.extend([U256::ZERO, U256::ONE, U256::MAX].map(Node::Constant));
        for count in nodes.len()..30 {
            let ([a, b], bits) = ([(); 2].map(|()| rng.random_range(0..count)), rng.random_range(1..width));
            let cut = [Node::Splice(a, 0, bits, b), Node::Splice(2, 0, bits, a), Node::SignExtend(a, bits)];
            let binary = [Op::Mul, Op::Shl, Op::And, Op::Or, Op::Xor].map(|op| Node::Binary(op, a, b));
            let choices = [&cut[..], &binary, &[Node::Add(a, b), Node::Sub(a, b), Node::Sub(4, a)]].concat();
            nodes.push(choices.choose(&mut rng).unwrap().clone());
        }
        let (formula, mut terms) = (Formula { width, nodes }, Terms::new(&[]));
        let built = formula.build(&mut terms);
        let pairs = (0..built.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let equalities: Vec<_> = pairs.map(|(a, b)| (a, b, terms.eq(built[a], built[b]))).collect();
        for _ in 0..16 {
            let inputs = formula.inputs(&mut rng);
            let (values, model) = (formula.evaluate(&inputs), formula.model(&mut terms, &inputs));
            let mut evaluator = Evaluator::default();
            for &(a, b, equal) in &equalities {
                assert_eq!(evaluator.holds(&terms, &model, equal), values[a] == values[b], "seed {seed}: {a} and {b}");
            }
        }
    }
}
