//! `&` as arithmetic, where it need not be taken bit by bit: with a constant, and among bitwise expressions.

use super::logic::Logic;
use super::symbols::Symbol;
use everypath_term::{IntOp, Op, Substitution, Term, Terms};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use std::collections::BTreeMap;

/// How often the bits of a mask may change between zero and one.
const MOST_EDGES: usize = 64;
const MOST_OPERANDS: usize = 5;
const MOST_STEPS: usize = 2000;
const ROWS: usize = 1 << MOST_OPERANDS;

/// For each choice of one bit of each operand, what a term has in that place. A sum of bitwise expressions is the sum
/// of these over all places, so if each is 0 or 1, they are its bits.
type Table = [i64; ROWS];

/// `None` unless one of the two operands is a numeral.
fn masked(terms: &mut Terms, operands: &[Term]) -> Option<Term> {
    let (value, mask) =
        [(0, 1), (1, 0)].into_iter().find_map(|(a, b)| Some((operands[a], terms.integer_value(operands[b])?)))?;
    let edges: Vec<u64> =
        (1..=mask.bits()).filter(|&at| mask.bit(at) != mask.bit(at - 1)).take(MOST_EDGES + 1).collect();
    if edges.len() > MOST_EDGES {
        return None;
    }
    // A run of ones keeps the bits below its end, less those below its start.
    let above_all = if mask.is_negative() { value } else { terms.integer(0) };
    Some(edges.into_iter().fold(above_all, |sum, at| {
        let low = low_bits(terms, value, at);
        terms.int(if mask.bit(at) { IntOp::Sub } else { IntOp::Add }, &[sum, low])
    }))
}

fn low_bits(terms: &mut Terms, value: Term, count: u64) -> Term {
    let (zero, modulus) = (terms.integer(0), terms.integer(BigInt::from(1) << count));
    let remainder = terms.int(IntOp::Rem, &[value, modulus]);
    let (is_negative, raised) =
        (terms.int(IntOp::Lt, &[remainder, zero]), terms.int(IntOp::Add, &[remainder, modulus]));
    terms.ite(is_negative, raised, remainder)
}

impl Logic<'_> {
    /// `operands` gains the terms that are no sums of bitwise expressions. `None` if there are too many.
    fn table(&self, and: usize, term: Term, operands: &mut Vec<Term>, fuel: &mut usize) -> Option<Table> {
        *fuel = fuel.checked_sub(1)?;
        let (terms, known) = (&self.terms, operands.len());
        let mut combined = |args: &[Term], of: fn(i64, i64) -> Option<i64>| {
            let [a, b] = [self.table(and, args[0], operands, fuel)?, self.table(and, args[1], operands, fuel)?];
            let rows: Option<Vec<i64>> = a.into_iter().zip(b).map(|(a, b)| of(a, b)).collect();
            rows?.try_into().ok()
        };
        let number = |term: Term| terms.integer_value(term)?.to_i64();
        let table = match (terms.op(term), terms.args(term), Symbol::of(terms, term)) {
            // Minus one has every bit set.
            (Some(Op::Int(IntOp::Numeral { .. })), ..) => number(term).and_then(i64::checked_neg).map(|it| [it; ROWS]),
            (Some(Op::Int(IntOp::Add)), args, _) => combined(args, i64::checked_add),
            (Some(Op::Int(IntOp::Sub)), args, _) => combined(args, i64::checked_sub),
            (Some(Op::Int(IntOp::Mul)), args @ &[_, factor], _) if number(factor).is_some() => {
                combined(args, |value, factor| value.checked_mul(factor)?.checked_neg())
            }
            (.., Some((Symbol::Call(function), args))) if function == and => {
                combined(args, |a, b| ((a | b) >> 1 == 0).then_some(a & b))
            }
            _ => None,
        };
        table.or_else(|| {
            operands.truncate(known);
            as_operand(term, operands)
        })
    }

    /// The `&` of `args`, as a sum of the `&`s of plain operands, in one order.
    fn normalised(&mut self, and: usize, args: &[Term]) -> Option<Term> {
        let (mut operands, mut weights, mut fuel) = (Vec::new(), [1; ROWS], MOST_STEPS);
        for &arg in args {
            let known = operands.len();
            let bits =
                self.table(and, arg, &mut operands, &mut fuel).filter(|table| table.iter().all(|row| row >> 1 == 0));
            let bits = bits.or_else(|| {
                operands.truncate(known);
                as_operand(arg, &mut operands)
            })?;
            weights.iter_mut().zip(bits).for_each(|(weight, bit)| *weight *= bit);
        }
        for (operand, row) in (0..MOST_OPERANDS).flat_map(|at| (0..ROWS).map(move |row| (1 << at, row))) {
            if row & operand != 0 {
                weights[row] -= weights[row ^ operand];
            }
        }
        let mut sum = self.terms.integer(0);
        for (row, weight) in weights.into_iter().enumerate().filter(|&(_, weight)| weight != 0) {
            let mut chosen: Vec<Term> =
                (0..operands.len()).filter(|at| row >> at & 1 == 1).map(|at| operands[at]).collect();
            chosen.sort_unstable();
            let all = chosen.into_iter().reduce(|a, b| self.call(and, &[a, b])).unwrap_or(self.terms.integer(-1));
            let weight = self.terms.integer(weight);
            let multiple = self.terms.int(IntOp::Mul, &[all, weight]);
            sum = self.terms.int(IntOp::Add, &[sum, multiple]);
        }
        Some(sum)
    }

    /// True facts, which say what each `&` in `root` is where the variables equal the numbers that they are tested for.
    pub fn masks_at_constants(&mut self, root: Term) -> Vec<Term> {
        let (mut substitution, mut equations, mut facts) = (Substitution::default(), BTreeMap::new(), Vec::new());
        for node in self.terms.nodes(&[root]) {
            let Some([a, b]) = self.terms.matching(node, Op::Int(IntOp::Eq)) else { continue };
            for (variable, number) in [(a, b), (b, a)] {
                if matches!(self.terms.op(variable), Some(Op::Var(_))) && self.terms.integer_value(number).is_some() {
                    equations.entry(variable).or_insert((number, node));
                }
            }
        }
        equations.iter().for_each(|(&variable, &(number, _))| substitution.insert(variable, number));
        let premise = self.terms.all(equations.values().map(|&(_, equation)| equation));
        for (function, args) in self.applications(&[root]) {
            if self.program.functions[function].is_bitwise_and {
                let operands: Vec<Term> = args.iter().map(|&arg| substitution.apply(&mut self.terms, arg)).collect();
                let Some(value) = masked(&mut self.terms, &operands) else { continue };
                let call = self.call(function, &args);
                let is_value = self.terms.eq(call, value);
                facts.push(self.terms.implies(premise, is_value));
                substitution.insert(call, value);
            }
        }
        facts
    }

    /// A call of the prelude's `&`, whose number is `and`, in simpler terms.
    pub fn bitwise_and(&mut self, and: usize, args: &[Term]) -> Option<Term> {
        masked(&mut self.terms, args).or_else(|| (!self.is_unfolding_and).then(|| self.normalised(and, args))?)
    }
}

fn as_operand(term: Term, operands: &mut Vec<Term>) -> Option<Table> {
    let at = operands.iter().position(|&known| known == term).unwrap_or(operands.len());
    operands.extend((at == operands.len()).then_some(term));
    (at < MOST_OPERANDS).then(|| std::array::from_fn(|row| (row >> at & 1) as i64))
}
