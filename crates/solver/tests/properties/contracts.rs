//! Each function of the catalogue gets its meaning, and a mutant that is wrong for one input stays wrong there.

use crate::backend;
use everypath_solver::{Solver, named_functions};
use everypath_term::{Evaluator, Model, Op, Role, Sort, Term, Terms, U256, interesting_value};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::time::Duration;

type Function = fn(&mut Writer<'_>, [Term; 3]) -> Term;

/// Builds a function. The result of the operation with the number of the `fault` gets a bit flipped, under its condition.
struct Writer<'t> {
    terms: &'t mut Terms,
    count: usize,
    fault: Option<(usize, Term, U256)>,
}

fn small(value: u64) -> Term {
    Term::small(256, value)
}

impl Writer<'_> {
    fn made(&mut self, result: Term) -> Term {
        let result = if result.is_bool() { self.terms.bit(result, 256) } else { result };
        self.count += 1;
        let Some((_, condition, bit)) = self.fault.filter(|fault| fault.0 == self.count) else { return result };
        let bit = self.terms.constant(256, bit);
        let flipped = self.terms.binary(Op::Xor, result, bit);
        self.terms.ite(condition, flipped, result)
    }

    fn op(&mut self, op: Op, a: Term, b: Term) -> Term {
        let result = self.terms.binary(op, a, b);
        self.made(result)
    }

    fn add(&mut self, a: Term, b: Term) -> Term {
        let result = self.terms.add(a, b);
        self.made(result)
    }

    fn sub(&mut self, a: Term, b: Term) -> Term {
        let result = self.terms.sub(a, b);
        self.made(result)
    }

    fn mul_mod(&mut self, a: Term, b: Term, modulus: Term) -> Term {
        let result = self.terms.mul_mod(a, b, modulus);
        self.made(result)
    }
}

fn high_word(w: &mut Writer<'_>, [a, b, _]: [Term; 3]) -> Term {
    let ones = w.terms.ones(256);
    let (low, folded) = (w.op(Op::Mul, a, b), w.mul_mod(a, b, ones));
    let (gap, borrow) = (w.sub(folded, low), w.op(Op::Ult, folded, low));
    w.sub(gap, borrow)
}

/// From the seed 1, which has one right bit.
fn quotient<const STEPS: usize>(w: &mut Writer<'_>, operands @ [a, b, d]: [Term; 3]) -> Term {
    let (high, low, rest) = (high_word(w, operands), w.op(Op::Mul, a, b), w.mul_mod(a, b, d));
    let (borrow, negative) = (w.op(Op::Ult, low, rest), w.sub(small(0), d));
    let (high, low, twos) = (w.sub(high, borrow), w.sub(low, rest), w.op(Op::And, d, negative));
    let (odd, low, negative) = (w.op(Op::Udiv, d, twos), w.op(Op::Udiv, low, twos), w.sub(small(0), twos));
    let others = w.op(Op::Udiv, negative, twos);
    let weight = w.add(others, small(1));
    let high = w.op(Op::Mul, high, weight);
    let inverse = (0..STEPS).fold(small(1), |inverse, _| {
        let product = w.op(Op::Mul, odd, inverse);
        let factor = w.sub(small(2), product);
        w.op(Op::Mul, inverse, factor)
    });
    let shifted = w.add(low, high);
    w.op(Op::Mul, shifted, inverse)
}

fn log2(w: &mut Writer<'_>, [x, ..]: [Term; 3]) -> Term {
    [128, 64, 32, 16, 8, 4, 2, 1].into_iter().fold(small(0), |bits, step| {
        let (rest, most) = (w.op(Op::Lshr, x, bits), w.terms.constant(256, (U256::ONE << step) - U256::ONE));
        let is_longer = w.op(Op::Ult, most, rest);
        let more = w.op(Op::Mul, is_longer, small(step as u64));
        w.op(Op::Or, bits, more)
    })
}

fn root<const STEPS: usize>(w: &mut Writer<'_>, operands @ [x, ..]: [Term; 3]) -> Term {
    let bits = log2(w, operands);
    let half = w.op(Op::Lshr, bits, small(1));
    let last = (0..STEPS).fold(w.op(Op::Shl, small(1), half), |guess, _| {
        let quotient = w.op(Op::Udiv, x, guess);
        let sum = w.add(guess, quotient);
        w.op(Op::Lshr, sum, small(1))
    });
    let quotient = w.op(Op::Udiv, x, last);
    let excess = w.op(Op::Ult, quotient, last);
    w.sub(last, excess)
}

fn popcount(w: &mut Writer<'_>, [x, ..]: [Term; 3]) -> Term {
    (0..8).map(|level| 1usize << level).fold(x, |fields, width| {
        let mask = w.terms.constant(256, U256::MAX / ((U256::ONE << width) + U256::ONE));
        let shifted = w.op(Op::Lshr, fields, small(width as u64));
        let [low, high] = [fields, shifted].map(|word| w.op(Op::And, word, mask));
        w.add(low, high)
    })
}

fn trailing_zeros(w: &mut Writer<'_>, [x, ..]: [Term; 3]) -> Term {
    let negative = w.sub(small(0), x);
    let lowest = w.op(Op::And, x, negative);
    log2(w, [lowest; 3])
}

fn average(w: &mut Writer<'_>, [a, b, _]: [Term; 3]) -> Term {
    let (both, either) = (w.op(Op::And, a, b), w.op(Op::Xor, a, b));
    let half = w.op(Op::Lshr, either, small(1));
    w.add(both, half)
}

fn inputs(terms: &mut Terms) -> [Term; 3] {
    [0, 1, 2].map(|index| terms.var(Role::Input, index, Sort::Bits(256)))
}

fn contract_within(timeout: Duration, solver: &mut Solver, terms: &mut Terms, body: Term) -> Term {
    solver.find_contract(terms, &[body], &[], timeout).map_or(body, |roots| roots[0])
}

fn contract(solver: &mut Solver, terms: &mut Terms, body: Term) -> Term {
    contract_within(Duration::from_secs(60), solver, terms, body)
}

fn solver() -> Solver {
    let mut solver = Solver::new(backend());
    solver.use_contracts();
    solver
}

fn value(terms: &mut Terms, term: Term, values: [U256; 3]) -> U256 {
    let model = Model { values: inputs(terms).into_iter().zip(values).collect(), ..Model::default() };
    Evaluator::default().value(terms, &model, term)
}

#[test]
fn each_function_gets_its_meaning() {
    let (terms, solver) = (&mut Terms::new(&[]), &mut solver());
    let operands @ [a, b, d] = inputs(terms);
    let named = std::collections::BTreeMap::from_iter(named_functions(terms, a));
    let cases: [(Function, Term); 6] = [
        (high_word, terms.mul_high(a, b)),
        (quotient::<8>, terms.mul_div(a, b, d)),
        (root::<7>, terms.square_root(a)),
        (log2, named["log2"]),
        (popcount, named["popcount"]),
        (trailing_zeros, named["trailing_zeros"]),
    ];
    let mut rng = SmallRng::seed_from_u64(1);
    for (number, (function, meaning)) in cases.into_iter().enumerate() {
        let body = function(&mut Writer { terms, count: 0, fault: None }, operands);
        let found = contract(solver, terms, body);
        assert!(found == meaning || terms.args(found).contains(&meaning), "function {number}");
        for _ in 0..300 {
            let values = [(); 3].map(|()| interesting_value(&mut rng, 256));
            assert_eq!(value(terms, found, values), value(terms, body, values), "function {number} on {values:?}");
        }
    }
    let body = average(&mut Writer { terms, count: 0, fault: None }, operands);
    let found = contract(solver, terms, body);
    assert!(terms.nodes(&[found]).iter().all(|&node| terms.op(node) != Some(Op::Xor)));
}

#[test]
fn one_step_too_few_gets_no_meaning() {
    let (terms, solver) = (&mut Terms::new(&[]), &mut solver());
    let operands = inputs(terms);
    for (function, op) in [(quotient::<7> as Function, Op::MulDiv), (root::<6>, Op::Sqrt)] {
        let body = function(&mut Writer { terms, count: 0, fault: None }, operands);
        let found = contract(solver, terms, body);
        assert!(terms.nodes(&[found]).iter().all(|&node| terms.op(node) != Some(op)), "{op:?}");
    }
}

/// No sample meets the fault, so only the proof can.
#[test]
fn a_fault_in_any_operation_for_one_input_is_kept() {
    let functions: [Function; 7] = [high_word, quotient::<8>, root::<7>, log2, popcount, trailing_zeros, average];
    let (mut rng, solver, mut faults) = (SmallRng::seed_from_u64(2), &mut solver(), 0);
    let terms = &mut Terms::new(&[]);
    let operands = inputs(terms);
    for (number, function) in functions.into_iter().enumerate() {
        let mut writer = Writer { terms, count: 0, fault: None };
        let (right, count) = (function(&mut writer, operands), writer.count);
        for operation in (1..=count).rev().step_by(1 + count / 12) {
            let mut values = [(); 3].map(|()| U256::from_limbs(rng.random()) >> rng.random_range(0..100usize));
            values.sort_unstable();
            let at = if number == 1 { 2 } else { 0 };
            let magic = terms.constant(256, values[at]);
            let fault = Some((operation, terms.eq(operands[at], magic), U256::ONE << rng.random_range(0..8usize)));
            let body = function(&mut Writer { terms, count: 0, fault }, operands);
            let (found, wrong) =
                (contract_within(Duration::from_millis(400), solver, terms, body), value(terms, body, values));
            assert_eq!(value(terms, found, values), wrong, "function {number}, operation {operation}");
            faults += usize::from(wrong != value(terms, right, values));
        }
    }
    assert!(faults > 30, "{faults}");
}
