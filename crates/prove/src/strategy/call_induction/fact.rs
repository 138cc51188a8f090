//! Auxiliary invariants. Each is a formula over two states: the one on arrival at a cut, and the current one.

use super::footprint::read;
use everypath_exec::{Explorer, Machine, State};
use everypath_term::{Listed, MAX_WIDTH, Op, Pattern, Summand, Term, Terms, Total, U256, Wide};
use serde::{Deserialize, Serialize};

/// No fact is about more keys at once.
pub const MOST_KEYS: usize = 3;

pub type Keys = [Term; MOST_KEYS];

/// Some bits of a cell, of one element of an array, or of each entry of a mapping.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Field<C> {
    pub cell: C,
    /// If the cell is an array.
    pub pattern: Option<Pattern>,
    /// The lowest bit, and how many.
    pub bits: (u16, u16),
}

/// A number in a state, which may depend on keys.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Quantity<C> {
    pub field: Field<C>,
    /// Set for a total over the field's entries.
    pub summand: Option<Summand>,
    /// Set if the total is only over the keys that a list has. A count is of the list's own items.
    pub list: Option<List<C>>,
}

/// An array in storage with one item in each word.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct List<C> {
    pub cell: C,
    pub length: Pattern,
    pub first: Pattern,
    pub bits: (u16, u16),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Operand<Q> {
    Constant(U256),
    Now(Q),
    OnArrival(Q),
    FirstKey,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Side<Q> {
    Only(Operand<Q>),
    Sum(Operand<Q>, Operand<Q>),
    Product(Operand<Q>, Operand<Q>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Relation {
    Equal,
    Unequal,
    AtMost,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Comparison<Q>(pub Side<Q>, pub Relation, pub Side<Q>);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly all are implications")]
pub enum Fact<Q> {
    /// The user's invariant with this number does not fail.
    Claim(usize),
    /// The first claim follows from the other facts, and so is not assumed.
    Consequence,
    /// For all keys, wherever the first holds, so does the second.
    Implication(Option<Comparison<Q>>, Comparison<Q>),
}

impl<C> Field<C> {
    pub fn key_count(&self) -> usize {
        self.pattern.as_ref().map_or(0, Pattern::key_count)
    }
}

impl<C: Copy> Quantity<C> {
    pub fn arity(&self) -> usize {
        self.summand.map_or_else(|| self.field.key_count(), Summand::arity)
    }

    pub fn value<M: Machine<Cell = C>>(&self, explorer: &mut Explorer<'_, M>, state: &State<M>, keys: &Keys) -> Wide {
        let Field { cell, ref pattern, bits } = self.field;
        let items = self.list.as_ref().map(|list| (list, read(explorer, state, list.cell)));
        let (mut word, terms) = (read(explorer, state, cell), &mut explorer.terms);
        if let Some((list, items)) = items {
            let entries = pattern.clone().map(|pattern| (pattern, bits)).filter(|_| self.arity() == 0);
            let (subject, slot) = (if entries.is_some() { word } else { keys[0] }, list.length.index(terms, &[]));
            let length = terms.select(items, slot);
            let listed = Listed { first: list.first.clone(), bits: list.bits, entries };
            return terms.series(&listed, items, subject).up_to(terms, length);
        } else if let Some((pattern, summand)) = pattern.clone().zip(self.summand) {
            return terms.add_up(&Total { pattern, bits, summand }, word, keys);
        } else if let Some(pattern) = pattern {
            let index = pattern.index(terms, keys);
            word = terms.select(word, index);
        }
        let value = terms.extract(word, bits.0, bits.1);
        terms.resize(value, MAX_WIDTH).into()
    }
}

impl<Q> Side<Q> {
    fn map<R>(&self, change: &mut impl FnMut(&Operand<Q>) -> Operand<R>) -> Side<R> {
        match self {
            Side::Only(only) => Side::Only(change(only)),
            Side::Sum(a, b) => Side::Sum(change(a), change(b)),
            Side::Product(a, b) => Side::Product(change(a), change(b)),
        }
    }

    fn operands(&self) -> impl Iterator<Item = &Operand<Q>> + Clone {
        let (first, second) = match self {
            Side::Only(only) => (only, None),
            Side::Sum(a, b) | Side::Product(a, b) => (a, Some(b)),
        };
        [first].into_iter().chain(second)
    }
}

impl<Q> Operand<Q> {
    pub fn quantity(&self) -> Option<&Q> {
        if let Operand::Now(quantity) | Operand::OnArrival(quantity) = self { Some(quantity) } else { None }
    }
}

impl<Q> Comparison<Q> {
    pub fn operands(&self) -> impl Iterator<Item = &Operand<Q>> + Clone {
        self.0.operands().chain(self.2.operands())
    }
}

impl<Q> Fact<Q> {
    pub fn map<R>(&self, mut change: impl FnMut(&Operand<Q>) -> Operand<R>) -> Fact<R> {
        let mut map = |Comparison(left, relation, right): &Comparison<Q>| {
            Comparison(left.map(&mut change), *relation, right.map(&mut change))
        };
        match self {
            &Fact::Claim(number) => Fact::Claim(number),
            Fact::Consequence => Fact::Consequence,
            Fact::Implication(premise, conclusion) => {
                Fact::Implication(premise.as_ref().map(&mut map), map(conclusion))
            }
        }
    }

    pub fn quantities(&self) -> impl Iterator<Item = &Q> {
        let parts = match self {
            Fact::Claim(_) | Fact::Consequence => [None, None],
            Fact::Implication(premise, conclusion) => [premise.as_ref(), Some(conclusion)],
        };
        parts.into_iter().flatten().flat_map(Comparison::operands).filter_map(Operand::quantity)
    }
}

/// Past a word, a product only counts as large.
fn product(terms: &mut Terms, a: Wide, b: Wide) -> Wide {
    let overflows = terms.binary(Op::ProductOverflows, a.low, b.low);
    Wide { high: terms.bit(overflows, MAX_WIDTH), low: terms.mul(a.low, b.low) }
}

impl<C: Copy> Comparison<Quantity<C>> {
    /// `states` are the one on arrival and the current one.
    pub fn formula<M: Machine<Cell = C>>(
        &self,
        explorer: &mut Explorer<'_, M>,
        states: [&State<M>; 2],
        keys: &Keys,
    ) -> Term {
        let [left, right] = [&self.0, &self.2].map(|side| {
            let value = |operand: &Operand<Quantity<C>>| match operand {
                &Operand::Constant(value) => explorer.terms.constant(MAX_WIDTH, value).into(),
                Operand::FirstKey => keys[0].into(),
                Operand::OnArrival(quantity) => quantity.value(explorer, states[0], keys),
                Operand::Now(quantity) => quantity.value(explorer, states[1], keys),
            };
            let values: Vec<Wide> = side.operands().map(value).collect();
            match side {
                Side::Only(_) => values[0],
                Side::Sum(..) => values[0].plus(&mut explorer.terms, values[1]),
                Side::Product(..) => product(&mut explorer.terms, values[0], values[1]),
            }
        });
        let terms = &mut explorer.terms;
        match (self.1, left.equals(terms, right)) {
            (Relation::Equal, is_equal) => is_equal,
            (Relation::Unequal, is_equal) => terms.not(is_equal),
            (Relation::AtMost, _) => left.at_most(terms, right),
        }
    }
}
