//! The high word of a product, from remainders by the Chinese remainder theorem, or from products of halves.

use super::prover::{Prover, substitute};
use super::samples::Samples;
use crate::linear::is_linear;
use everypath_term::{MAX_WIDTH, Op, Term, Terms, U256};

const HALF: u16 = MAX_WIDTH / 2;

/// Terms over cut points for what is not linear in a product. For any operands, some values of the cut points make each
/// pair equal and all that is `given` true.
#[derive(Clone)]
pub struct Abstraction {
    pub pairs: Vec<(Term, Term)>,
    pub given: Vec<Term>,
    pub high: Term,
}

fn halves(terms: &mut Terms, word: Term) -> [Term; 2] {
    [0, HALF].map(|low| {
        let half = terms.extract(word, low, HALF);
        terms.resize(half, MAX_WIDTH)
    })
}

/// The factors of the products whose high word may be computed among `nodes`.
pub fn operands(terms: &Terms, nodes: &[Term]) -> Vec<Vec<Term>> {
    let whole = |half: Term| {
        let [_, slice] = terms.matching(half, Op::Concat).filter(|[top, _]| *top == Term::zero(HALF))?;
        terms.matching(slice, Op::Extract(HALF)).map(|[word]| word)
    };
    let factors = |&node: &Term| match (terms.op(node)?, terms.args(node)) {
        (Op::MulMod, &[a, b, modulus]) if terms.value(modulus) == Some(U256::MAX) => Some(vec![a, b]),
        (Op::Mul, &[a, b]) => Some(vec![whole(a)?, whole(b)?]),
        _ => None,
    };
    nodes.iter().filter_map(factors).collect()
}

impl Prover<'_> {
    /// For a product whose words are `high` and `low`.
    pub fn abstraction(&mut self, roots: &[Term], [a, b]: [Term; 2], [high, low]: [Term; 2]) -> Abstraction {
        let (partials, terms) = (self.cut_points::<4>(8), &mut *self.terms);
        let (ones, sum) = (terms.ones(MAX_WIDTH), terms.add(high, low));
        // The modulus is one less than 2^256, so a carry counts as one.
        let carry = terms.ult(sum, low);
        let carry = terms.bit(carry, MAX_WIDTH);
        let sum = terms.add(sum, carry);
        let is_modulus = terms.eq(sum, ones);
        let mut pairs = vec![
            (terms.mul(a, b), low),
            (terms.mul_high(a, b), high),
            (terms.mul_mod(a, b, ones), terms.ite(is_modulus, Term::zero(MAX_WIDTH), sum)),
            (terms.binary(Op::ProductOverflows, a, b), terms.is_nonzero(high)),
        ];
        let [has_zero, is_zero] = [[a, b], [high, low]].map(|words| words.map(|word| terms.is_zero(word)));
        let (has_zero, is_zero) = (terms.any(has_zero), terms.all(is_zero));
        let mut given = vec![terms.ne(high, ones), terms.implies(has_zero, is_zero)];

        let ([a0, a1], [b0, b1]) = (halves(terms, a), halves(terms, b));
        let products = [(a0, b0), (a0, b1), (a1, b0), (a1, b1)].map(|(a, b)| terms.mul(a, b));
        if terms.nodes(roots).contains(&products[3]) {
            for (product, partial) in products.into_iter().zip(partials) {
                let most = terms.constant(MAX_WIDTH, terms.range(product).high);
                pairs.push((product, partial));
                given.push(terms.ule(partial, most));
            }
            let [[lowest, carried], [left, left_high], [right, right_high], _] = partials.map(|it| halves(terms, it));
            let middle = terms.total(MAX_WIDTH, &[carried, left, right]);
            let [middle, carry] = halves(terms, middle);
            let lower = [middle, lowest].map(|half| terms.resize(half, HALF));
            let words = [terms.total(MAX_WIDTH, &[partials[3], left_high, right_high, carry]), terms.concat(&lower)];
            // The high word is the sum of these without a wrap, so the part beside the largest is no more than it.
            given.extend([terms.all_equal(&words, &[high, low]), terms.ule(partials[3], high)]);
        }
        Abstraction { pairs, given, high }
    }

    /// Whether `a` and `b` are equal for a reason that is linear in the cut points.
    pub fn are_linearly_equal(&mut self, abstraction: &Abstraction, a: Term, b: Term) -> bool {
        let [a, b] = [a, b].map(|term| substitute(self.terms, &abstraction.pairs, term));
        is_linear(self.terms, &[a, b]) && self.are_equal(&abstraction.given, a, b)
    }

    pub fn high_words(&mut self, roots: Vec<Term>, factors @ [a, b]: [Term; 2]) -> Vec<Term> {
        let (words, overflows) = (self.cut_points(0), self.terms.binary(Op::ProductOverflows, a, b));
        let meanings = [self.terms.mul_high(a, b), overflows, self.terms.not(overflows), Term::TRUE, Term::FALSE];
        let (abstraction, mut samples) = (self.abstraction(&roots, factors, words), Samples::of(factors, |_, _| ()));
        self.replace(roots, &factors, |prover, node| {
            let guess = meanings.into_iter().find(|&meaning| samples.agree(prover.terms, node, meaning))?;
            prover.once(node, |prover| prover.are_linearly_equal(&abstraction, node, guess).then_some(guess))
        })
    }
}
