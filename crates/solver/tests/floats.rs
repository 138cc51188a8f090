//! The solver and constant folding, which uses the processor, must agree on every floating-point operator.

use everypath_solver::{Answer, Backend, Encoding, Solver, find_program};
use everypath_term::{FloatOp, Op, Role, Sort, Term, Terms, special_floats};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::sync::Arc;
use std::time::Duration;

fn apply(terms: &mut Terms, op: FloatOp, [a, b]: [Term; 2], to: u16) -> Term {
    use FloatOp::*;
    match op {
        Sqrt | Ceil | Floor | Trunc | Nearest => terms.float(op, &[a]),
        _ if op.is_conversion() => terms.float_convert(op, a, to),
        _ => terms.float(op, &[a, b]),
    }
}

#[test]
fn the_encoding_agrees_with_folding() {
    use FloatOp::*;
    let mut solver = Solver::new(Arc::new(Backend::new(find_program("z3").unwrap(), 2048, Arc::default())));
    solver.use_only(Encoding::BitVectors);
    let (mut terms, mut rng) = (Terms::default(), SmallRng::seed_from_u64(1));
    let arithmetic = [Add, Sub, Mul, Div, Rem, Sqrt, Ceil, Floor, Trunc, Nearest, Eq, Lt, Le];
    for op in arithmetic.into_iter().chain([Resize, FromSigned, FromUnsigned, ToSigned, ToUnsigned]) {
        for (from, to) in [(32, 32), (32, 64), (64, 32), (64, 64)] {
            let (mut pins, mut differences) = (Vec::new(), Vec::new());
            let key = terms.var(Role::Input, 99, Sort::Bits(from));
            pins.push(terms.is_zero(key));
            for number in 0..12 {
                let constants = [(); 2].map(|()| match rng.random_range(0..4) {
                    0 => terms.number(from, rng.random()),
                    1 => terms.float_constant(from, f64::from(rng.random_range(-20..20)) / 4.0),
                    _ => terms.number(from, special_floats(from)[rng.random_range(0..16)]),
                });
                let variables = [0, 1].map(|index| terms.var(Role::Input, 2 * number + index, Sort::Bits(from)));
                let [folded, symbolic] = [constants, variables].map(|args| apply(&mut terms, op, args, to));
                // Through a mask that is only then fixed, so that intervals do not settle the query.
                let masked = variables.map(|variable| terms.binary(Op::Xor, variable, key));
                pins.push(terms.all_equal(&masked, &constants));
                differences.push(terms.ne(folded, symbolic));
            }
            pins.push(terms.any(differences));
            let answer = solver.check(&mut terms, &pins, Duration::from_secs(60));
            assert!(matches!(answer, Answer::Unsat), "{op:?} from {from} to {to}: {answer:?}");
        }
    }
    assert!(solver.stats.sent > 60);
}
