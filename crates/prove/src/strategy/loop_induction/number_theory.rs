//! Loops whose invariants no solver can check: Newton's method for a square root, and Euclid's algorithm.
//!
//! The candidates are guesses like any others. The theorems that a query gets for them are trusted.

use super::primes::{is_prime, is_test_exact};
use super::shape::Shape;
use super::{Step, roots};
use everypath_term::{Op, Sort, Term, Terms, U256};

/// The number of the declared function of `Euclid::is_reached`.
const IS_REACHED: u32 = 1 << 27;
/// Of those before an induction takes over.
const MOST_STEPS_BEFORE: usize = 3;

/// A state of the extended algorithm, which inverts `value` by `modulus`. The coefficients are signed.
#[derive(Clone, Copy, PartialEq)]
struct Euclid {
    value: Term,
    modulus: Term,
    remainders: [Term; 2],
    coefficients: [Term; 2],
}

impl Euclid {
    fn first(terms: &mut Terms, value: Term, modulus: Term) -> Euclid {
        let (remainder, coefficients) =
            (terms.binary(Op::Urem, value, modulus), [0, 1].map(|it| Term::small(value.width(), it)));
        Euclid { value, modulus, remainders: [modulus, remainder], coefficients }
    }

    fn of(terms: &Terms, node: Term) -> Option<Euclid> {
        let (IS_REACHED, &[value, modulus, a, b, x, y]) = terms.as_declared(node)? else { return None };
        Some(Euclid { value, modulus, remainders: [a, b], coefficients: [x, y] })
    }

    /// That the modulus is not zero, and the algorithm comes to this state.
    fn is_reached(self, terms: &mut Terms) -> Term {
        terms.declared(
            IS_REACHED,
            &[[self.value, self.modulus], self.remainders, self.coefficients].concat(),
            Sort::Bool,
        )
    }

    fn next(self, terms: &mut Terms) -> Euclid {
        let quotient = terms.binary(Op::Udiv, self.remainders[0], self.remainders[1]);
        let [remainders, coefficients] = [self.remainders, self.coefficients].map(|[older, newer]| {
            let multiple = terms.mul(newer, quotient);
            [newer, terms.sub(older, multiple)]
        });
        Euclid { remainders, coefficients, ..self }
    }

    /// What holds of a state that is reached.
    fn properties(self, terms: &mut Terms) -> Term {
        let (Euclid { value, modulus, remainders: [divisor, remainder], coefficients: [x, _] }, next) =
            (self, self.next(terms));
        let [zero, one] = [0, 1].map(|it| Term::small(value.width(), it));
        let exact = terms.binary(Op::Urem, divisor, remainder);
        let going_on = [terms.eq(next.remainders[1], exact), terms.ult(exact, remainder)];
        let (is_negative, raised) = (terms.slt(x, zero), terms.add(modulus, x));
        let inverse = terms.ite(is_negative, raised, x);
        let product = terms.mul_mod(value, inverse, modulus);
        let inverts = [terms.eq(product, one), terms.ult(inverse, modulus), terms.is_nonzero(inverse)];
        let is_coprime = [terms.eq(divisor, one), terms.ult(one, modulus)];
        let [is_coprime, inverts] = [terms.all(is_coprime), terms.all(inverts)];
        let left_over = [value, modulus].map(|it| terms.binary(Op::Urem, it, divisor));
        let mut at_end = vec![terms.implies(is_coprime, inverts), terms.all_equal(&left_over, &[zero; 2])];
        if is_known_prime(terms, modulus) {
            let residue = terms.binary(Op::Urem, value, modulus);
            let (is_multiple, is_one) = (terms.is_zero(residue), terms.eq(divisor, one));
            at_end.push(terms.or(is_multiple, is_one));
        }
        let (has_ended, at_end, going_on) = (terms.is_zero(remainder), terms.all(at_end), terms.all(going_on));
        let all = [terms.ult(remainder, divisor), terms.ule(divisor, modulus), terms.ite(has_ended, at_end, going_on)];
        terms.all(all)
    }

    /// The condition under which the first few steps lead here, if their terms are these.
    fn way_from_first(self, terms: &mut Terms) -> Option<Term> {
        let (mut state, mut conditions) =
            (Euclid::first(terms, self.value, self.modulus), vec![terms.is_nonzero(self.modulus)]);
        for _ in 0..MOST_STEPS_BEFORE {
            conditions.push(terms.is_nonzero(state.remainders[1]));
            state = state.next(terms);
            if state == self {
                return Some(terms.all(conditions));
            }
        }
        None
    }

    fn theorems(self, terms: &mut Terms) -> Vec<Term> {
        let is_reached = self.is_reached(terms);
        if let Some(way) = self.way_from_first(terms) {
            return vec![terms.implies(way, is_reached)];
        }
        let (goes_on, is_next_reached) = (terms.is_nonzero(self.remainders[1]), self.next(terms).is_reached(terms));
        let consequences = [terms.implies(goes_on, is_next_reached), self.properties(terms)];
        consequences.map(|it| terms.implies(is_reached, it)).into()
    }
}

/// Where `dividend / guess` lies beside the root of `dividend`.
fn around_root(terms: &mut Terms, dividend: Term, guess: Term) -> Term {
    let (root, quotient) = (terms.square_root(dividend), terms.binary(Op::Udiv, dividend, guess));
    let (twice, two_more) = (terms.add(root, root), terms.offset(root, U256::from(2)));
    let (half, missing) = (terms.binary(Op::Lshr, dividend, Term::small(root.width(), 1)), terms.sub(twice, guess));
    let above_half = terms.offset(half, U256::ONE);
    let rules = [
        (terms.ult(guess, twice), terms.ule(missing, quotient)),
        (terms.ult(root, guess), terms.ule(quotient, root)),
        (terms.eq(root, guess), terms.ule(quotient, two_more)),
        (terms.ule(guess, root), terms.ule(root, quotient)),
    ];
    let rules = rules.map(|(premise, conclusion)| terms.implies(premise, conclusion));
    let (is_divisor, rules) = (terms.is_nonzero(guess), terms.all(rules));
    let are_zero = [root, dividend].map(|it| terms.is_zero(it));
    let all = [terms.implies(is_divisor, rules), terms.ule(root, above_half), terms.eq(are_zero[0], are_zero[1])];
    terms.all(all)
}

fn is_known_prime(terms: &Terms, term: Term) -> bool {
    terms.value(term).is_some_and(is_prime)
}

/// Whether the theorems for `conditions` may take a number for prime that was only tested.
pub fn trusts_a_test(terms: &Terms, conditions: &[Term]) -> bool {
    let of =
        |node| Euclid::of(terms, node).map(|it| it.modulus).or(terms.matching::<2>(node, Op::Udiv).map(|it| it[0]));
    let mut constants = terms.nodes(conditions).into_iter().filter_map(|node| terms.value(of(node)?));
    constants.any(|it| !is_test_exact(it) && is_prime(it))
}

/// That only one and itself divide a prime.
fn of_prime(terms: &mut Terms, [dividend, divisor]: [Term; 2]) -> Option<Term> {
    let quotient = is_known_prime(terms, dividend).then(|| terms.binary(Op::Udiv, dividend, divisor))?;
    let multiple = terms.mul(divisor, quotient);
    let is_trivial = [Term::small(divisor.width(), 1), dividend].map(|it| terms.eq(divisor, it));
    let (divides, is_trivial) = (terms.eq(multiple, dividend), terms.any(is_trivial));
    Some(terms.implies(divides, is_trivial))
}

/// Those that bear on `conditions`.
pub fn theorems(terms: &mut Terms, conditions: &[Term]) -> Vec<Term> {
    let (nodes, mut found) = (terms.nodes(conditions), Vec::new());
    let radicands = Vec::from_iter(nodes.iter().filter_map(|&node| terms.matching::<1>(node, Op::Sqrt)));
    for node in nodes {
        if let Some([dividend, guess]) = terms.matching(node, Op::Udiv).filter(|&[it, _]| radicands.contains(&[it])) {
            found.extend((dividend.width() >= 8).then(|| around_root(terms, dividend, guess)));
        }
        found.extend(terms.matching(node, Op::Udiv).and_then(|operands| of_prime(terms, operands)));
        found.extend(Euclid::of(terms, node).into_iter().flat_map(|state| state.theorems(terms)));
    }
    found
}

/// The roots of what the loop divides by one of its variables.
pub fn square_roots<C: Clone>(terms: &mut Terms, shape: &Shape<C>, steps: &[Step]) -> Vec<Term> {
    let (quotients, variables) = (terms.nodes(&roots(steps)), shape.variables());
    let mut quotients = Vec::from_iter(quotients.into_iter().filter_map(|node| terms.matching(node, Op::Udiv)));
    quotients.retain(|&[dividend, guess]| variables.contains(&guess) && shape.is_fixed(terms, dividend, &[]));
    quotients.into_iter().map(|[dividend, _]| terms.square_root(dividend)).collect()
}

/// The loop's variables as a state of Euclid's algorithm.
fn as_euclid<C: Clone>(terms: &mut Terms, shape: &Shape<C>, step: &Step) -> Option<Euclid> {
    let position = |value: Term| shape.parts.iter().position(|part| part.gain.is_none() && part.value == value);
    let mut quotients = terms.nodes(&step.next).into_iter().filter_map(|node| terms.matching(node, Op::Udiv));
    let remainders = quotients.find(|pair| pair.iter().all(|&it| position(it).is_some()))?;
    let shifts = shape.parts.iter().zip(&step.next).map(|(part, &next)| [part.value, next]);
    let is_other =
        |it: &Term| position(*it).is_some() && !remainders.contains(it) && it.width() == remainders[0].width();
    let coefficients =
        shifts.into_iter().find(|[older, newer]| older != newer && is_other(older) && is_other(newer))?;
    let entry = |pair: [Term; 2]| pair.map(|it| position(it).map_or(it, |at| shape.parts[at].entry));
    let on_entry = [entry(remainders), entry(coefficients)];
    let quotients =
        Vec::from_iter(terms.nodes(&on_entry[1]).into_iter().filter_map(|node| terms.matching(node, Op::Udiv)));
    quotients.into_iter().find_map(|[modulus, residue]| {
        let value =
            terms.matching(residue, Op::Urem).filter(|&[_, by]| by == modulus).map_or(residue, |[value, _]| value);
        Euclid { value, modulus, remainders: on_entry[0], coefficients: on_entry[1] }.way_from_first(terms)?;
        Some(Euclid { value, modulus, remainders, coefficients })
    })
}

pub fn propose<C: Clone>(terms: &mut Terms, shape: &Shape<C>, steps: &[Step]) -> Vec<Term> {
    let mut claims = Vec::new();
    for root in square_roots(terms, shape, steps) {
        for part in shape.parts.iter().filter(|part| part.gain.is_none() && part.value.width() == root.width()) {
            claims.extend([terms.ule(root, part.value), terms.ule(part.value, part.entry)]);
        }
    }
    claims.extend(steps.first().and_then(|step| as_euclid(terms, shape, step)).map(|state| state.is_reached(terms)));
    claims
}

/// For a report.
pub fn name_of(terms: &Terms, node: Term) -> Option<String> {
    Euclid::of(terms, node).map(|_| "its variables are a state of Euclid's extended algorithm".into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use everypath_term::{MAX_WIDTH, interesting_value};
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    /// Every pair of bytes, and random words.
    fn pairs(terms: &mut Terms) -> Vec<[Term; 2]> {
        let mut rng = SmallRng::seed_from_u64(0);
        let words =
            (0..400).map(|_| [(); 2].map(|()| terms.constant(MAX_WIDTH, interesting_value(&mut rng, MAX_WIDTH))));
        words.chain((0..1 << 16).map(|bits| [bits >> 8, bits & 255].map(|byte| Term::small(8, byte)))).collect()
    }

    #[test]
    fn the_theorems_about_roots_hold() {
        let mut terms = Terms::default();
        for [dividend, guess] in pairs(&mut terms) {
            let root = terms.square_root(dividend);
            let near = [U256::MAX, U256::ZERO, U256::ONE].map(|offset| terms.offset(root, offset));
            for guess in near.into_iter().chain([guess]) {
                assert_eq!(around_root(&mut terms, dividend, guess), Term::TRUE, "{dividend:?} / {guess:?}");
            }
        }
    }

    #[test]
    fn each_state_of_euclid_has_its_properties() {
        let mut terms = Terms::default();
        for [value, modulus] in pairs(&mut terms).into_iter().filter(|[_, modulus]| !modulus.is_zero()) {
            let mut state = Euclid::first(&mut terms, value, modulus);
            loop {
                assert_eq!(state.properties(&mut terms), Term::TRUE, "{value:?} by {modulus:?}");
                if state.remainders[1].is_zero() {
                    break;
                }
                state = state.next(&mut terms);
            }
        }
    }
}
