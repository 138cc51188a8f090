//! Totals over a mapping's entries. Like a read, one is resolved through every store, so it needs no ghost variable.
//!
//! Of an array variable it is a declared function, of which one thing is known: distinct entries add up to at most that.

use crate::{MAX_WIDTH, Op, Pattern, Sort, Term, Terms};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const ZERO: Term = Term::zero(MAX_WIDTH);
/// The numbers of the declared functions. Each total has two.
const FIRST_FUNCTION: u32 = 1 << 30;
/// Fewer entries than two to this power are ever written. See `Total::width`.
const COUNT_BITS: u16 = 64;
/// An axiom grows with the square of the entries in it.
const MOST_ENTRIES: usize = 16;

/// A number of two words, so that no sum wraps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wide {
    pub high: Term,
    pub low: Term,
}

impl From<Term> for Wide {
    fn from(low: Term) -> Wide {
        Wide { high: ZERO, low }
    }
}

impl Wide {
    pub fn plus(self, terms: &mut Terms, other: Wide) -> Wide {
        let low = terms.add(self.low, other.low);
        let carries = terms.ult(low, other.low);
        let carry = terms.bit(carries, MAX_WIDTH);
        Wide { high: terms.total(MAX_WIDTH, &[self.high, other.high, carry]), low }
    }

    /// This if `condition` holds.
    pub(crate) fn or_else(self, terms: &mut Terms, condition: Term, other: Wide) -> Wide {
        Wide { high: terms.ite(condition, self.high, other.high), low: terms.ite(condition, self.low, other.low) }
    }

    pub(crate) fn minus(self, terms: &mut Terms, other: Term) -> Wide {
        let borrows = terms.ult(self.low, other);
        let borrow = terms.bit(borrows, MAX_WIDTH);
        Wide { high: terms.sub(self.high, borrow), low: terms.sub(self.low, other) }
    }

    pub fn equals(self, terms: &mut Terms, other: Wide) -> Term {
        terms.all_equal(&[self.high, self.low], &[other.high, other.low])
    }

    pub fn at_most(self, terms: &mut Terms, other: Wide) -> Term {
        let (is_below, is_level) = (terms.ult(self.high, other.high), terms.eq(self.high, other.high));
        let is_within = terms.ule(self.low, other.low);
        let is_within = terms.and(is_level, is_within);
        terms.or(is_below, is_within)
    }
}

/// What is added up, over the entries whose index fits `pattern`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Total {
    pub pattern: Pattern,
    /// The lowest bit of an entry's value, and how many it has.
    pub bits: (u16, u16),
    pub summand: Summand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Summand {
    /// The value of each entry whose first so many keys are the arguments.
    Value(usize),
    /// One for each entry whose value is the argument, unless that is zero.
    Occurrence,
    /// One for each entry that is not zero.
    Nonzero,
}

impl Summand {
    pub fn arity(self) -> usize {
        match self {
            Summand::Value(shared) => shared,
            Summand::Occurrence => 1,
            Summand::Nonzero => 0,
        }
    }
}

#[derive(Default)]
pub(crate) struct Totals {
    all: Vec<Total>,
    /// By total, array and arguments.
    known: FxHashMap<(usize, Term, Vec<Term>), Wide>,
}

impl Total {
    /// `Some` if the total is taken to fit in a word, since few entries are written. Its user must list that assumption.
    pub fn width(bits: (u16, u16), summand: Summand) -> Option<u16> {
        Some(COUNT_BITS + if let Summand::Value(_) = summand { bits.1 } else { 0 }).filter(|&width| width < MAX_WIDTH)
    }

    /// What `word` adds if it lies at `index`.
    fn part(&self, terms: &mut Terms, index: Term, word: Term, arguments: &[Term]) -> Option<Term> {
        let (fit, value) = (self.pattern.decide(terms, index)?, terms.extract(word, self.bits.0, self.bits.1));
        let value = terms.resize(value, MAX_WIDTH);
        let (conditions, part) = match self.summand {
            Summand::Value(shared) => ([terms.all_equal(&fit.keys[..shared], arguments), Term::TRUE], value),
            Summand::Occurrence => {
                ([terms.eq(value, arguments[0]), terms.is_nonzero(value)], Term::small(MAX_WIDTH, 1))
            }
            Summand::Nonzero => ([Term::TRUE, terms.is_nonzero(value)], Term::small(MAX_WIDTH, 1)),
        };
        let counts = terms.all(conditions.into_iter().chain([fit.condition]));
        Some(terms.ite(counts, part, ZERO))
    }
}

impl Terms {
    /// `array` must hold no parameter, since that could stand for more stores.
    pub fn add_up(&mut self, total: &Total, array: Term, arguments: &[Term]) -> Wide {
        let (all, arguments) = (&mut self.totals.all, &arguments[..total.summand.arity()]);
        let number = all.iter().position(|known| known == total).unwrap_or(all.len());
        all.extend((number == all.len()).then(|| total.clone()));
        let key = |array: Term| (number, array, arguments.to_vec());
        let is_new = |terms: &Terms, term: Term| term.is_array() && !terms.totals.known.contains_key(&key(term));
        for part in self.below(&[array], is_new) {
            let of = |terms: &Terms, inner: Term| terms.totals.known[&key(inner)];
            let resolved = match (self.op(part), &self.args(part).to_vec()[..]) {
                (Some(Op::Filled), &[value]) if value.is_zero() => Some(ZERO.into()),
                (Some(Op::Store), &[rest, index, new]) => {
                    let old = self.select(rest, index);
                    let parts = total.part(self, index, old, arguments).zip(total.part(self, index, new, arguments));
                    parts.map(|(old, new)| match old == new {
                        true => of(self, rest),
                        false if Total::width(total.bits, total.summand).is_some() => {
                            let others = self.sub(of(self, rest).low, old);
                            self.add(others, new).into()
                        }
                        false => of(self, rest).minus(self, old).plus(self, new.into()),
                    })
                }
                (Some(Op::Ite), &[condition, a, b]) => {
                    let (a, b) = (of(self, a), of(self, b));
                    Some(a.or_else(self, condition, b))
                }
                _ => None,
            };
            let value = resolved.unwrap_or_else(|| self.declared_total(number, &[&[part], arguments].concat()));
            self.totals.known.insert(key(part), value);
        }
        self.totals.known[&key(array)]
    }

    fn declared_total(&mut self, number: usize, arguments: &[Term]) -> Wide {
        let function = FIRST_FUNCTION + 2 * number as u32;
        if let Some(width) = Total::width(self.totals.all[number].bits, self.totals.all[number].summand) {
            let total = self.declared(function, arguments, Sort::Bits(width));
            return self.resize(total, MAX_WIDTH).into();
        }
        let [low, high] = [0, 1].map(|half| self.declared(function + half, arguments, Sort::Bits(MAX_WIDTH)));
        Wide { high, low }
    }

    pub fn has_totals(&self) -> bool {
        !self.totals.all.is_empty() || self.has_series()
    }

    /// If `node` is a word of a total that could not be resolved: the total's number, its array and its arguments.
    pub fn as_total(&self, node: Term) -> Option<(usize, &[Term])> {
        let (function, arguments) = self.as_declared(node)?;
        Some((function.checked_sub(FIRST_FUNCTION)? as usize / 2, arguments))
    }

    /// The total that `node` is a word of, and what the distinct entries that `nodes` read add up to.
    pub fn least_total(&mut self, node: Term, nodes: &[Term]) -> Option<[Wide; 2]> {
        let (number, arguments) = self.as_total(node).map(|(number, arguments)| (number, arguments.to_vec()))?;
        let (total, mut least, mut indices) = (self.totals.all[number].clone(), Wide::from(ZERO), Vec::new());
        for &read in nodes {
            if let Some([_, index]) = self.matching(read, Op::Select).filter(|&[array, _]| array == arguments[0])
                && indices.len() < MOST_ENTRIES
                && let Some(part) = total.part(self, index, read, &arguments[1..]).filter(|part| !part.is_zero())
            {
                let differs: Vec<Term> = indices.iter().map(|&earlier| self.ne(index, earlier)).collect();
                let is_new = self.all(differs);
                let part = self.ite(is_new, part, ZERO);
                least = least.plus(self, part.into());
                indices.push(index);
            }
        }
        Some([self.declared_total(number, &arguments), least])
    }

    /// What is known of the totals among `nodes`.
    pub fn axioms_of_totals(&mut self, nodes: &[Term]) -> Vec<Term> {
        let axiom = |&node: &Term| self.least_total(node, nodes).map(|[total, least]| least.at_most(self, total));
        let axioms: Vec<Term> = nodes.iter().filter_map(axiom).collect();
        [axioms, self.axioms_of_lists(nodes)].concat()
    }
}
