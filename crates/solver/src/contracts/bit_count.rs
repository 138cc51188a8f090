//! The number of bits that are set, by sums in the fields of a word. Each node is written as a weighted sum of the
//! input's bits, which a mask or a shift keeps so as long as no field carries into the next.

use super::prover::{Prover, functions_of, substitute};
use super::samples::Samples;
use everypath_term::{MAX_WIDTH, Op, Term, Terms, U256, mask};
use rustc_hash::FxHashMap;

/// A constant, and then the weight of each bit of the input. Their sum is a node's value, modulo its width.
#[derive(Clone, PartialEq)]
struct Weights(Vec<U256>);

impl Weights {
    fn of(constant: U256, weight: impl Fn(usize) -> U256) -> Weights {
        Weights([constant].into_iter().chain((0..MAX_WIDTH.into()).map(weight)).collect())
    }

    /// Whether the sum of the lowest `bits` of the weights never needs more.
    fn fits(&self, bits: u16) -> bool {
        let most = self.0.iter().try_fold(U256::ZERO, |sum, &weight| sum.checked_add(weight & mask(bits)));
        most.is_some_and(|most| most <= mask(bits))
    }

    fn slice(&self, low: u16, width: u16) -> Option<Weights> {
        let sliced = self.0.iter().map(|&weight| (weight >> usize::from(low)) & mask(width));
        self.fits(low).then(|| Weights(sliced.collect()))
    }

    /// Adds a field that lies `low` bits up, and is not to wrap.
    fn with_field(self, field: &Weights, low: u16, width: u16) -> Option<Weights> {
        let field = field.slice(0, width).filter(|field| field.fits(width))?;
        Some(self.plus(&field, U256::ONE << usize::from(low)))
    }

    fn plus(mut self, other: &Weights, times: U256) -> Weights {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = own.wrapping_add(other.wrapping_mul(times)));
        self
    }

    fn of_node(terms: &Terms, node: Term, known: &FxHashMap<Term, Weights>) -> Option<Weights> {
        let constant = |value| Weights::of(value, |_| U256::ZERO);
        let of = |term: &Term| terms.value(*term).map(constant).or_else(|| known.get(term).cloned());
        let (mut sum, mut low) = (constant(U256::ZERO), 0);
        match (terms.op(node)?, terms.args(node)) {
            (Op::Extract(low), [whole]) => return of(whole)?.slice(low, node.width()),
            (Op::Sum, [first, pairs @ ..]) => {
                return pairs
                    .chunks(2)
                    .try_fold(of(first)?, |sum, it| Some(sum.plus(&of(&it[1])?, terms.value(it[0])?)));
            }
            (Op::Concat, parts) => {
                for part in parts.iter().rev() {
                    sum = sum.with_field(&of(part)?, low, part.width())?;
                    low += part.width();
                }
            }
            (Op::And, [word, bits]) => {
                let (word, bits) = (of(word)?, terms.value(*bits)?);
                while !(bits >> usize::from(low)).is_zero() {
                    low += (bits >> usize::from(low)).trailing_zeros() as u16;
                    let width = (bits >> usize::from(low)).trailing_ones() as u16;
                    sum = sum.with_field(&word.slice(low, width)?, low, width)?;
                    low += width;
                }
            }
            _ => return None,
        }
        Some(sum)
    }
}

pub fn count(terms: &mut Terms, x: Term) -> Term {
    let bit = |position: u16| {
        let bit = terms.extract(x, position, 1);
        terms.resize(bit, MAX_WIDTH)
    };
    let bits: Vec<Term> = (0..MAX_WIDTH).map(bit).collect();
    terms.total(MAX_WIDTH, &bits)
}

impl Prover<'_> {
    pub fn bit_counts(&mut self, roots: Vec<Term>, x: Term) -> Vec<Term> {
        let mut samples = Samples::of([x], |_, _| ());
        self.replace(roots, &[x], |prover, node| {
            let agrees = samples.all(prover.terms, [node, x], |[own, x]| own == U256::from(x.count_ones()));
            (agrees && node.width() == MAX_WIDTH).then_some(())?;
            prover.once(node, |prover| prover.counts_bits(node, x).then(|| count(prover.terms, x)))
        })
    }

    fn counts_bits(&mut self, node: Term, x: Term) -> bool {
        let ([count], terms) = (self.cut_points(0), &mut *self.terms);
        let mut known = FxHashMap::from_iter([(x, Weights::of(U256::ZERO, |position| U256::ONE << position))]);
        let (each_once, mut pairs) = (Weights::of(U256::ZERO, |_| U256::ONE), Vec::new());
        for part in functions_of(terms, &[node], &[x]) {
            let Some(weights) = Weights::of_node(terms, part, &known).and_then(|it| it.slice(0, part.width())) else {
                continue;
            };
            pairs.extend((weights == each_once).then(|| (part, terms.resize(count, part.width()))));
            known.insert(part, weights);
        }
        let (most, zero) = (Term::small(MAX_WIDTH, MAX_WIDTH.into()), Term::zero(MAX_WIDTH));
        let mut given = vec![terms.ule(count, most)];
        for (number, word) in [(zero, zero), (most, terms.ones(MAX_WIDTH))] {
            let [has_count, is_word] = [terms.eq(count, number), terms.eq(x, word)];
            given.push(terms.eq(has_count, is_word));
        }
        let node = substitute(terms, &pairs, node);
        !pairs.is_empty() && self.are_equal(&given, node, count)
    }
}
