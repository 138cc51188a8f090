//! `a * b / d` at full width, by exact division: the remainder is taken off the product, the twos are shifted out of
//! that and of `d`, and what is left is multiplied by the inverse of the odd part of `d`.

use super::product::Abstraction;
use super::prover::{Prover, functions_of, substitute, substitute_all};
use super::samples::Samples;
use crate::cases::with_low_bits;
use everypath_term::{MAX_WIDTH, Op, Term, Terms, U256};

/// The division comes first, and then the choice between it and a plain one.
const PASSES: usize = 2;

struct Division {
    operands: [Term; 3],
    quotient: Term,
    /// It takes the divisor to be other than zero.
    abstraction: Abstraction,
    /// The cut points for the product less its remainder, the high word first.
    multiple: [Term; 2],
    /// None has a divisor of zero.
    samples: Samples,
}

/// The factors and the divisor of each remainder among `nodes` that may be the first step.
pub fn operands(terms: &Terms, nodes: &[Term]) -> Vec<Vec<Term>> {
    let is_masked = nodes.iter().any(|&node| terms.op(node) == Some(Op::And));
    let mut wide = super::product::operands(terms, nodes);
    wide.extend(nodes.iter().filter_map(|&node| terms.as_mul_high(node).filter(|_| is_masked)).map(Vec::from));
    let is_first = |&[a, b, divisor]: &[Term; 3]| {
        terms.value(divisor) != Some(U256::MAX)
            && wide.iter().any(|factors| factors[..] == [a, b] || factors[..] == [b, a])
    };
    nodes.iter().filter_map(|&node| terms.matching(node, Op::MulMod)).filter(is_first).map(Vec::from).collect()
}

fn samples(operands: [Term; 3], least: U256) -> Samples {
    Samples::of(operands, |number, values| {
        match number % 8 {
            // Then the quotient fits.
            0 | 2 | 4 => values.sort_unstable(),
            7 => values[2] = U256::ZERO,
            _ => {}
        }
        values[2] = values[2].max(least);
    })
}

impl Prover<'_> {
    pub fn quotients(&mut self, mut roots: Vec<Term>, operands @ [a, b, d]: [Term; 3]) -> Vec<Term> {
        let [multiple_high, multiple_low, rest, quotient, narrow] = self.cut_points(0);
        let low = self.terms.add(multiple_low, rest);
        let carry = self.terms.ult(low, rest);
        let carry = self.terms.bit(carry, MAX_WIDTH);
        let high = self.terms.add(multiple_high, carry);
        let (mut abstraction, terms) = (self.abstraction(&roots, [a, b], [high, low]), &mut *self.terms);
        let (product, excess, is_zero) = (terms.mul(a, b), terms.mul_div_high(a, b, d), terms.is_zero(d));
        let (is_below, is_narrow) = (terms.ult(high, d), terms.is_zero(abstraction.high));
        abstraction.pairs.extend([
            (terms.mul_mod(a, b, d), rest),
            (terms.mul_div(a, b, d), quotient),
            (terms.binary(Op::Udiv, product, d), narrow),
            (terms.is_zero(excess), terms.or(is_below, is_zero)),
        ]);
        let agree = terms.eq(narrow, quotient);
        abstraction.given.extend([terms.ule(multiple_high, high), terms.implies(is_narrow, agree)]);

        let (real_high, is_set) = (terms.mul_high(a, b), terms.not(is_zero));
        let fits = terms.ult(real_high, d);
        let fails = terms.not(fits);
        let conditions = [fits, fails, is_zero, is_set, terms.and(is_set, fails)];
        let (mut all, mut nonzero) = (samples(operands, U256::ZERO), abstraction.clone());
        nonzero.given.push(is_set);
        let (quotient, multiple) = (terms.mul_div(a, b, d), [multiple_high, multiple_low]);
        let mut division =
            Division { operands, quotient, abstraction: nonzero, multiple, samples: samples(operands, U256::ONE) };
        for _ in 0..PASSES {
            roots = self.replace(roots, &operands, |prover, node| {
                if let Some(guess) = conditions.into_iter().find(|&it| all.agree(prover.terms, node, it)) {
                    return prover.once(node, |it| it.are_linearly_equal(&abstraction, node, guess).then_some(guess));
                }
                division.samples.agree(prover.terms, node, quotient).then_some(())?;
                prover.once(node, |prover| {
                    let is_proved = prover.are_linearly_equal(&division.abstraction, node, quotient)
                        || prover.divides_exactly(&mut division, node).is_some();
                    is_proved.then(|| if d.is_constant() { quotient } else { prover.unless_zero(d, node, quotient) })
                })
            });
        }
        roots
    }

    /// Shows that `node` times the odd part of the divisor is the quotient times that, modulo 2^256.
    fn divides_exactly(&mut self, division: &mut Division, node: Term) -> Option<()> {
        let (&Division { operands: [a, b, d], quotient, multiple, .. }, terms) = (&*division, &mut *self.terms);
        let (nodes, negative) = (functions_of(terms, &[node], &division.operands), terms.neg(d));
        let (low, high, rest) = (terms.mul(a, b), terms.mul_high(a, b), terms.mul_mod(a, b, d));
        let (twos, borrow) = (terms.binary(Op::And, d, negative), terms.ult(low, rest));
        let (odd, borrow) = (terms.binary(Op::Udiv, d, twos), terms.bit(borrow, MAX_WIDTH));
        let meanings = [terms.sub(high, borrow), terms.sub(low, rest), twos, odd, terms.mul(quotient, odd)];
        let [highs, lows, all_twos, odds, shifted] = meanings.map(|meaning| {
            Vec::from_iter(nodes.iter().copied().filter(|&node| division.samples.agree(terms, node, meaning)))
        });
        let shifted = if d.is_constant() { terms.mul(node, odd) } else { *shifted.first()? };
        if !d.is_constant() {
            self.multiplies_by_inverse(node, shifted, &odds).then_some(())?;
        }

        let (mut pairs, [cut_twos]) = (Vec::new(), self.cut_points(5));
        for (cut, nodes) in multiple.into_iter().zip([highs, lows]) {
            let is_proved = |&node: &Term| self.are_linearly_equal(&division.abstraction, node, cut);
            pairs.extend(nodes.into_iter().filter(is_proved).map(|node| (node, cut)));
        }
        pairs.extend(all_twos.into_iter().filter(|&node| self.are_equal(&[], node, twos)).map(|node| (node, cut_twos)));
        let pairs = [&division.abstraction.pairs[..], &pairs].concat();
        let (shifted, odds) = (substitute(self.terms, &pairs, shifted), substitute_all(self.terms, &pairs, &odds));
        let only = self.terms.value(d).map(|divisor| divisor.trailing_zeros() as u16);
        for count in only.map_or(0..MAX_WIDTH, |only| only..only + 1) {
            let (terms, bit) = (&mut *self.terms, U256::ONE << usize::from(count));
            // A multiple of the divisor has as many twos.
            let divisor = with_low_bits(terms, d, count + 1, bit);
            let low = with_low_bits(terms, multiple[1], count, U256::ZERO);
            let case = [(d, divisor), (multiple[1], low), (cut_twos, terms.constant(MAX_WIDTH, bit))];
            let mut words = vec![terms.extract(low, count, MAX_WIDTH - count)];
            words.splice(0..0, (count > 0).then(|| terms.extract(multiple[0], 0, count)));
            let (expected, odd) = (terms.concat(&words), terms.binary(Op::Udiv, divisor, case[2].1));
            let given = substitute_all(terms, &case, &division.abstraction.given);
            for (actual, expected) in odds.iter().map(|&node| (node, odd)).chain([(shifted, expected)]) {
                let actual = substitute(self.terms, &case, actual);
                self.are_equal(&given, actual, expected).then_some(())?;
            }
        }
        Some(())
    }
}
