//! Splits a query on a term that has few values, each of which turns hard operations into mere slicing.

use everypath_term::{Facts, Op, Substitution, Term, Terms, U256};

const MOST_SHIFT_AMOUNTS: usize = 33;
/// Solvers cope with narrower words.
const LEAST_WIDTH: u16 = 65;

pub enum Split {
    /// The one amount by which words are shifted, and its values.
    Shift(Term, Vec<U256>),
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

impl Split {
    pub fn of(terms: &mut Terms, conjuncts: &[Term], facts: &Facts) -> Option<Split> {
        let mut nodes = terms.nodes(conjuncts);
        nodes.retain(|node| node.is_scalar() && node.width() >= LEAST_WIDTH);
        Split::on_shift(terms, &nodes, facts).or_else(|| {
            nodes.into_iter().find_map(|node| {
                let mut operands = terms.matching::<2>(node, Op::And)?.into_iter();
                operands.find(|&x| lowest_bit_and_rest(terms, x).contains(&node)).map(Split::LowestBit)
            })
        })
    }

    fn on_shift(terms: &Terms, nodes: &[Term], facts: &Facts) -> Option<Split> {
        let is_shift = |&&term: &&Term| matches!(terms.op(term), Some(Op::Shl | Op::Lshr | Op::Ashr));
        let mut amounts = nodes.iter().filter(is_shift).map(|&shift| terms.args(shift)[1]);
        let amount = amounts.next().filter(|&first| !first.is_constant() && amounts.all(|other| other == first))?;
        let range = facts.range(terms, amount);
        let most = u16::try_from(range.high).ok().filter(|&most| most <= amount.width())?;
        let values: Vec<U256> = (0..=most).map(U256::from).filter(|&value| range.contains(value)).collect();
        (values.len() <= MOST_SHIFT_AMOUNTS).then_some(Split::Shift(amount, values))
    }

    pub fn count(&self) -> usize {
        match self {
            Split::Shift(_, values) => values.len(),
            Split::LowestBit(x) => usize::from(x.width()) + 1,
        }
    }

    /// A case that takes more than one part in so many of the time leaves no hope for the rest.
    pub fn parts_of_time(&self) -> u32 {
        if matches!(self, Split::Shift(..)) { 1 } else { 8 }
    }

    /// `conjuncts` in the case with this `number`.
    pub fn case(&self, terms: &mut Terms, conjuncts: &[Term], number: usize) -> Vec<Term> {
        let (known, condition) = match *self {
            Split::Shift(amount, ref values) => {
                let value = terms.constant(amount.width(), values[number]);
                (vec![(amount, value)], terms.eq(amount, value))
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
