//! Splits a query on a term that has few values, each of which turns hard operations into mere slicing.

use everypath_term::{Facts, MAX_WIDTH, Op, Substitution, Term, Terms, U256};
use rustc_hash::FxHashMap;

const MOST_SHIFT_AMOUNTS: usize = 33;
const BITS_OF_REMAINDER: u16 = 5;
/// Solvers cope with narrower words.
const LEAST_WIDTH: u16 = 65;

pub enum Split {
    /// The one amount by which words are shifted, and its values.
    Shift(Term, Vec<U256>),
    /// A length whose remainder by a word's bytes decides every shift, and whether it has no more bits than that.
    Remainder(Term, bool),
    /// A word `x` of which `x & -x` or `x & (x - 1)` is taken.
    LowestBit(Term),
}

/// `x & -x` and `x & (x - 1)`.
fn lowest_bit_and_rest(terms: &mut Terms, x: Term) -> [Term; 2] {
    [terms.neg(x), terms.offset(x, U256::MAX)].map(|other| terms.binary(Op::And, x, other))
}

/// `word`, with `low` for its lowest bits.
pub fn with_low_bits(terms: &mut Terms, word: Term, count: u16, low: U256) -> Term {
    if count == 0 {
        return word;
    }
    let low = terms.constant(count, low);
    let high = (count < word.width()).then(|| terms.extract(word, count, word.width() - count));
    terms.concat(&Vec::from_iter(high.into_iter().chain([low])))
}

fn shift_amounts(terms: &Terms, nodes: &[Term]) -> Vec<Term> {
    let is_shift = |&&term: &&Term| matches!(terms.op(term), Some(Op::Shl | Op::Lshr | Op::Ashr));
    nodes.iter().filter(is_shift).map(|&shift| terms.args(shift)[1]).collect()
}

/// `term` over 32, rounded down, as a sum, if all but its constant is a multiple of that and nothing wraps.
fn words_in(terms: &mut Terms, term: Term) -> Option<Term> {
    let (linear, width) = (terms.linear(term), term.width());
    let mut parts = Vec::new();
    for (part, factor) in linear.summands {
        (factor.trailing_zeros() >= BITS_OF_REMAINDER.into()).then_some(())?;
        let factor = terms.constant(width, factor.arithmetic_shr(BITS_OF_REMAINDER.into()));
        parts.push(terms.mul(part, factor));
    }
    parts.push(terms.constant(width, linear.constant.arithmetic_shr(BITS_OF_REMAINDER.into())));
    let words = terms.total(width, &parts);
    (terms.range(words).high.leading_zeros() >= BITS_OF_REMAINDER.into()).then_some(words)
}

/// The same conditions, in which rounding to words is linear, so that equal positions are one term.
fn in_whole_words(terms: &mut Terms, conjuncts: &[Term]) -> Vec<Term> {
    let (mut known, mut whole) = (Substitution::default(), FxHashMap::default());
    for node in terms.nodes(conjuncts) {
        let parts = terms.args(node).to_vec();
        match (terms.op(node), &parts[..]) {
            (Some(Op::Extract(BITS_OF_REMAINDER)), &[bytes]) if node.width() == MAX_WIDTH - BITS_OF_REMAINDER => {
                let bytes = known.apply(terms, bytes);
                whole.extend(words_in(terms, bytes).map(|words| (node, words)));
            }
            (Some(Op::Concat), _) if node.width() == MAX_WIDTH => {
                let unknown = Vec::from_iter(parts.iter().enumerate().filter(|(_, part)| !part.is_constant()));
                let [(position, &part)] = unknown[..] else { continue };
                let below: u16 = parts[position + 1..].iter().map(|part| part.width()).sum();
                let wide = whole.get(&part).copied().unwrap_or_else(|| {
                    let part = known.apply(terms, part);
                    terms.resize(part, MAX_WIDTH)
                });
                if below == BITS_OF_REMAINDER || whole.contains_key(&part) {
                    let factor = terms.constant(MAX_WIDTH, U256::ONE << usize::from(below));
                    let rest =
                        Vec::from_iter(parts.iter().map(|&it| if it == part { Term::zero(it.width()) } else { it }));
                    let (scaled, rest) = (terms.mul(wide, factor), terms.concat(&rest));
                    known.insert(node, terms.add(scaled, rest));
                }
            }
            _ => {}
        }
    }
    conjuncts.iter().map(|&conjunct| known.apply(terms, conjunct)).collect()
}

impl Split {
    pub fn of(terms: &mut Terms, conjuncts: &[Term], facts: &Facts) -> Option<Split> {
        let mut nodes = terms.nodes(conjuncts);
        nodes.retain(|node| node.is_scalar() && node.width() >= LEAST_WIDTH);
        Split::on_remainder(terms, &nodes, facts).or_else(|| Split::on_shift(terms, &nodes, facts)).or_else(|| {
            nodes.into_iter().find_map(|node| {
                let mut operands = terms.matching::<2>(node, Op::And)?.into_iter();
                operands.find(|&x| lowest_bit_and_rest(terms, x).contains(&node)).map(Split::LowestBit)
            })
        })
    }

    fn on_remainder(terms: &mut Terms, nodes: &[Term], facts: &Facts) -> Option<Split> {
        let amounts = shift_amounts(terms, nodes);
        let [length] = terms.variables(&amounts)[..] else { return None };
        (BITS_OF_REMAINDER + 1..LEAST_WIDTH).contains(&length.width()).then_some(())?;
        let split = Split::Remainder(length, facts.range(terms, length).high.bit_len() <= BITS_OF_REMAINDER.into());
        split.case(terms, &amounts, 1)[..amounts.len()].iter().all(|amount| amount.is_constant()).then_some(split)
    }

    fn on_shift(terms: &Terms, nodes: &[Term], facts: &Facts) -> Option<Split> {
        let mut amounts = shift_amounts(terms, nodes).into_iter();
        let amount = amounts.next().filter(|&first| !first.is_constant() && amounts.all(|other| other == first))?;
        let range = facts.range(terms, amount);
        let most = u16::try_from(range.high).ok().filter(|&most| most <= amount.width())?;
        let values: Vec<U256> = (0..=most).map(U256::from).filter(|&value| range.contains(value)).collect();
        (values.len() <= MOST_SHIFT_AMOUNTS).then_some(Split::Shift(amount, values))
    }

    pub fn count(&self) -> usize {
        match self {
            Split::Shift(_, values) => values.len(),
            Split::Remainder(..) => 1 << BITS_OF_REMAINDER,
            Split::LowestBit(x) => usize::from(x.width()) + 1,
        }
    }

    /// A case that takes more than one part in so many of the time leaves no hope for the rest.
    pub fn parts_of_time(&self) -> u32 {
        if matches!(self, Split::LowestBit(_)) { 8 } else { 1 }
    }

    /// `conjuncts` in the case with this `number`.
    pub fn case(&self, terms: &mut Terms, conjuncts: &[Term], number: usize) -> Vec<Term> {
        let (known, condition) = match *self {
            Split::Shift(amount, ref values) => {
                let value = terms.constant(amount.width(), values[number]);
                (vec![(amount, value)], terms.eq(amount, value))
            }
            Split::Remainder(length, is_short) => {
                let bits = if is_short { length.width() } else { BITS_OF_REMAINDER };
                let value = with_low_bits(terms, length, bits, U256::from(number));
                let mut known = Substitution::from_iter([(length, value)]);
                let conjuncts = Vec::from_iter(conjuncts.iter().map(|&conjunct| known.apply(terms, conjunct)));
                return [in_whole_words(terms, &conjuncts), vec![terms.eq(length, value)]].concat();
            }
            Split::LowestBit(x) => {
                let (count, bit) = (x.width().min(number as u16 + 1), terms.constant(x.width(), U256::ONE << number));
                let (value, [lowest, rest]) = (terms.range(bit).low, lowest_bit_and_rest(terms, x));
                let [with, without] = [value, U256::ZERO].map(|low| with_low_bits(terms, x, count, low));
                let [actual, expected] = [x, bit].map(|word| terms.extract(word, 0, count));
                (vec![(x, with), (lowest, bit), (rest, without)], terms.eq(actual, expected))
            }
        };
        let mut known = Substitution::from_iter(known);
        conjuncts.iter().map(|&conjunct| known.apply(terms, conjunct)).chain([condition]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use everypath_term::{Evaluator, Model, Role, Sort, interesting_value};
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    #[test]
    fn positions_keep_their_values_in_whole_words() {
        let (mut terms, mut rng, mut changed) = (Terms::default(), SmallRng::seed_from_u64(0), 0);
        let length = terms.var(Role::Input, 0, Sort::Bits(32));
        for _ in 0..300 {
            let bytes = with_low_bits(&mut terms, length, BITS_OF_REMAINDER, U256::from(rng.random_range(0..32)));
            let mut positions = vec![terms.resize(bytes, MAX_WIDTH)];
            for _ in 0..6 {
                let [a, b] = [(); 2].map(|()| *positions.choose(&mut rng).unwrap());
                let whole = terms.complement(Term::small(MAX_WIDTH, 31));
                positions.push(match rng.random_range(0..5) {
                    0 => terms.add(a, b),
                    1 => terms.sub(a, b),
                    2 => terms.offset(a, U256::from(rng.random_range(0..200)).wrapping_sub(U256::from(100))),
                    3 => terms.binary(Op::Lshr, a, Term::small(MAX_WIDTH, 5)),
                    _ => terms.binary(Op::And, a, whole),
                });
            }
            let rewritten = in_whole_words(&mut terms, &positions);
            changed += usize::from(rewritten != positions);
            for _ in 0..8 {
                let model = Model {
                    values: [(length, interesting_value(&mut rng, 32))].into_iter().collect(),
                    ..Model::default()
                };
                let values =
                    |all: &[Term]| Vec::from_iter(all.iter().map(|&it| Evaluator::default().value(&terms, &model, it)));
                assert_eq!(values(&rewritten), values(&positions));
            }
        }
        assert!(changed > 200);
    }
}
