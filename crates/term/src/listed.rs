//! Totals over the first items of a list in storage: how many equal a value, or what a mapping holds for them.
//!
//! As in `totals`, one is resolved through every store, and of array variables it is a declared function.

use crate::{MAX_WIDTH, Op, Pattern, Role, Sort, Substitution, Term, Terms, U256, Wide};
use rustc_hash::FxHashMap;

const ZERO: Term = Term::zero(MAX_WIDTH);
const ONE: Term = Term::small(MAX_WIDTH, 1);
/// The numbers of the declared functions lie clear of all others. Each total has two.
const FUNCTIONS: std::ops::Range<u32> = 1 << 28..1 << 29;
/// So many items are added up one by one.
const MOST_SPELT_OUT: u64 = 256;
const MOST_MERGES: usize = 8;
/// Of the items at known positions, an axiom speaks of so many.
const MOST_KNOWN_POSITIONS: u64 = 40;
/// An index less than two to this power past a hash is told apart from others as it is built.
const POSITION_BITS: u16 = 64;

/// What each item of a list adds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// The index of the first item. The others follow it, one to a word.
    pub first: Pattern,
    /// The lowest bit of an item, and how many it has.
    pub bits: (u16, u16),
    /// These bits of the entry whose key it is. Without, it adds one if it equals the subject.
    pub entries: Option<(Pattern, (u16, u16))>,
}

/// A total, but for the number of items.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Series {
    number: usize,
    items: Term,
    /// The array of the entries, or the value that is counted.
    subject: Term,
}

#[derive(Default)]
pub(crate) struct Lists {
    all: Vec<Listed>,
    known: FxHashMap<(Series, Term), Wide>,
    /// The sums that were asked for.
    sums: Vec<Series>,
}

fn field(terms: &mut Terms, word: Term, (low, width): (u16, u16)) -> Term {
    let value = terms.extract(word, low, width);
    terms.resize(value, MAX_WIDTH)
}

impl Series {
    pub fn arrays(self) -> [Term; 2] {
        [self.items, self.subject]
    }

    fn listed(self, terms: &Terms) -> Listed {
        terms.lists_in_storage.all[self.number].clone()
    }

    fn first(self, terms: &mut Terms) -> Term {
        self.listed(terms).first.index(terms, &[])
    }

    /// What the item in `word` adds.
    fn part(self, terms: &mut Terms, word: Term) -> Term {
        let Listed { bits, entries, .. } = self.listed(terms);
        let item = field(terms, word, bits);
        let Some((pattern, bits)) = entries else {
            let is_it = terms.eq(item, self.subject);
            return terms.bit(is_it, MAX_WIDTH);
        };
        let index = pattern.index(terms, &[item]);
        let entry = terms.select(self.subject, index);
        field(terms, entry, bits)
    }

    fn part_at(self, terms: &mut Terms, position: Term) -> Wide {
        let first = self.first(terms);
        let index = terms.add(first, position);
        let word = terms.select(self.items, index);
        self.part(terms, word).into()
    }

    fn declared(self, terms: &mut Terms, length: Term) -> Wide {
        let function = FUNCTIONS.start + 2 * self.number as u32;
        let [low, high] = [function, function + 1]
            .map(|half| terms.declared(half, &[self.items, length, self.subject], Sort::Bits(MAX_WIDTH)));
        Wide { high: if self.subject.is_array() { high } else { ZERO }, low }
    }

    /// The total over so many items.
    pub fn up_to(self, terms: &mut Terms, length: Term) -> Wide {
        self.within(terms, length, 0)
    }

    /// `depth` counts the merges in the length that were taken apart.
    fn within(self, terms: &mut Terms, length: Term, depth: usize) -> Wide {
        if let Some(&known) = terms.lists_in_storage.known.get(&(self, length)) {
            return known;
        }
        let linear = terms.linear(length);
        let last = terms.sub(length, ONE);
        let as_merged =
            |&(it, factor): &(Term, U256)| Some((it, terms.matching(it, Op::Ite).filter(|_| factor == U256::ONE)?));
        let merged = linear.summands.iter().find_map(as_merged).filter(|_| depth < MOST_MERGES);
        let total = if length.is_zero() {
            ZERO.into()
        } else if let Some((merged, [condition, a, b])) = merged {
            let rest = terms.sub(length, merged);
            let [a, b] = [(a, Term::TRUE), (b, Term::FALSE)].map(|(side, truth)| {
                let items = Substitution::from_iter([(condition, truth)]).apply(terms, self.items);
                let length = terms.add(rest, side);
                Series { items, ..self }.within(terms, length, depth + 1)
            });
            a.or_else(terms, condition, b)
        } else if (U256::ONE..=U256::from(MOST_SPELT_OUT)).contains(&linear.constant)
            && !terms.range(length).low.is_zero()
        {
            let part = self.part_at(terms, last);
            self.within(terms, last, depth).plus(terms, part)
        } else {
            self.through_items(terms, length)
        };
        terms.lists_in_storage.known.insert((self, length), total);
        total
    }

    /// Whether one of the first `length` items lies at `index`.
    fn locate(self, terms: &mut Terms, index: Term, length: Term) -> Term {
        let (first, any) = (self.first(terms), terms.var(Role::Input, u32::MAX, Sort::Bits(POSITION_BITS)));
        let any = terms.resize(any, MAX_WIDTH);
        let any = terms.add(first, any);
        if terms.range(length).high <= U256::ONE << POSITION_BITS && terms.eq(index, any) == Term::FALSE {
            return Term::FALSE;
        }
        let position = terms.sub(index, first);
        terms.ult(position, length)
    }

    fn through_items(self, terms: &mut Terms, length: Term) -> Wide {
        let mut totals: FxHashMap<Term, Wide> = FxHashMap::default();
        for items in terms.below(&[self.items], |_, term| term.is_array()) {
            let total = match (terms.op(items), &terms.args(items).to_vec()[..]) {
                (Some(Op::Store), &[rest, index, new]) => match self.locate(terms, index, length) {
                    Term::FALSE => totals[&rest],
                    is_inside => {
                        let old = terms.select(rest, index);
                        let [old, new] = [old, new].map(|word| self.part(terms, word));
                        let changed = totals[&rest].minus(terms, old).plus(terms, new.into());
                        changed.or_else(terms, if old == new { Term::FALSE } else { is_inside }, totals[&rest])
                    }
                },
                (Some(Op::Ite), &[condition, a, b]) => totals[&a].or_else(terms, condition, totals[&b]),
                _ => Series { items, ..self }.through_entries(terms, length),
            };
            totals.insert(items, total);
        }
        totals[&self.items]
    }

    /// An entry counts as often as its key is listed. Past once, nothing is said.
    fn through_entries(self, terms: &mut Terms, length: Term) -> Wide {
        let listed = self.listed(terms);
        let Some((pattern, bits)) = listed.entries.clone() else { return self.declared(terms, length) };
        let (counting, mut totals) = (terms.number_of(&Listed { entries: None, ..listed }), FxHashMap::default());
        let item = terms.var(Role::Input, u32::MAX, Sort::Bits(listed.bits.1));
        let item = terms.resize(item, MAX_WIDTH);
        let index = pattern.index(terms, &[item]);
        // Otherwise different items would share an entry.
        let keeps_keys = pattern.fit(terms, index).is_some_and(|fit| fit.keys == [item]);
        for subject in terms.below(&[self.subject], |_, term| term.is_array()) {
            let unresolved = Series { subject, ..self }.declared(terms, length);
            let total: Wide = match (terms.op(subject), &terms.args(subject).to_vec()[..]) {
                (Some(Op::Store), &[rest, index, new]) if keeps_keys => {
                    let (before, old): (Wide, Term) = (totals[&rest], terms.select(rest, index));
                    let [old, new] = [old, new].map(|word| field(terms, word, bits));
                    match pattern.decide(terms, index) {
                        _ if old == new => before,
                        None => unresolved,
                        Some(fit) if fit.condition == Term::FALSE => before,
                        Some(fit) => {
                            let count =
                                Series { number: counting, subject: fit.keys[0], ..self }.declared(terms, length);
                            let [is_absent, is_once] = [ZERO, ONE].map(|times| terms.eq(count.low, times));
                            let changed = before.minus(terms, old).plus(terms, new.into());
                            let if_listed = changed.or_else(terms, is_once, unresolved);
                            before.or_else(terms, is_absent, if_listed).or_else(terms, fit.condition, before)
                        }
                    }
                }
                (Some(Op::Ite), &[condition, a, b]) => Wide::or_else(totals[&a], terms, condition, totals[&b]),
                _ => unresolved,
            };
            totals.insert(subject, total);
        }
        totals[&self.subject]
    }

    /// How its totals over `lengths` follow from each other, and from the items that `nodes` read.
    fn axioms(self, terms: &mut Terms, lengths: &[Term], nodes: &[Term]) -> Vec<Term> {
        let (first, mut axioms, mut known) = (self.first(terms), Vec::new(), 0);
        let mut totals = Vec::from_iter(lengths.iter().map(|&length| (length, self.declared(terms, length))));
        for &read in nodes {
            let Some([_, index]) = terms.matching(read, Op::Select).filter(|&[array, _]| array == self.items) else {
                continue;
            };
            let position = terms.sub(index, first);
            // A loop that is unrolled adds up the entries at known positions.
            if let Some(at) = position.as_small().filter(|&it| it < MOST_KNOWN_POSITIONS && self.subject.is_array()) {
                let part = self.part(terms, read);
                let mut reads = terms.nodes(&[part]).into_iter().filter(|&it| terms.op(it) == Some(Op::Select));
                known = known.max(if reads.all(|it| nodes.contains(&it)) { at + 1 } else { 0 });
            }
            for &(length, total) in totals.iter().filter(|_| !self.subject.is_array()) {
                let (is_inside, part) = (self.locate(terms, index, length), self.part(terms, read));
                let is_counted = terms.ule(part, total.low);
                axioms.push(terms.implies(is_inside, is_counted));
            }
        }
        let mut total = Wide::from(ZERO);
        for length in (0..=known).map(|length| Term::small(MAX_WIDTH, length)) {
            totals.push((length, total));
            let part = self.part_at(terms, length);
            total = total.plus(terms, part);
        }
        for (at, &(longer, whole)) in totals[..lengths.len()].iter().enumerate() {
            for (_, &(shorter, start)) in totals.iter().enumerate().filter(|&(other, _)| other != at) {
                let (is_same, is_shorter) = (terms.eq(shorter, longer), terms.ult(shorter, longer));
                let (are_equal, is_less) = (start.equals(terms, whole), start.at_most(terms, whole));
                axioms.extend([terms.implies(is_same, are_equal), terms.implies(is_shorter, is_less)]);
                if !shorter.is_constant() {
                    let (part, next) = (self.part_at(terms, shorter), terms.add(shorter, ONE));
                    let (more, is_next) = (start.plus(terms, part), terms.eq(next, longer));
                    let (is_whole, is_within) = (more.equals(terms, whole), more.at_most(terms, whole));
                    let relation = terms.ite(is_next, is_whole, is_within);
                    axioms.push(terms.implies(is_shorter, relation));
                }
            }
        }
        axioms
    }
}

impl Terms {
    fn number_of(&mut self, listed: &Listed) -> usize {
        let all = &mut self.lists_in_storage.all;
        all.iter().position(|known| known == listed).unwrap_or_else(|| {
            all.push(listed.clone());
            all.len() - 1
        })
    }

    /// `subject` is the array of the entries, or the value that is counted. No array may hold a parameter.
    pub fn series(&mut self, listed: &Listed, items: Term, subject: Term) -> Series {
        let series = Series { number: self.number_of(listed), items, subject };
        let sums = &mut self.lists_in_storage.sums;
        sums.extend((subject.is_array() && !sums.contains(&series)).then_some(series));
        series
    }

    /// All that were made in this arena.
    pub fn listed_sums(&self) -> &[Series] {
        &self.lists_in_storage.sums
    }

    pub(crate) fn has_series(&self) -> bool {
        !self.lists_in_storage.all.is_empty()
    }

    /// If `node` is a word of a total that could not be resolved: its series, and the number of items.
    pub fn as_listed(&self, node: Term) -> Option<(Series, Term)> {
        let (function, &[items, length, subject]) = self.as_declared(node).filter(|it| FUNCTIONS.contains(&it.0))?
        else {
            return None;
        };
        Some((Series { number: (function - FUNCTIONS.start) as usize / 2, items, subject }, length))
    }

    /// If `node` counts the items that equal a value: the number of its list, and that value.
    pub fn as_count_of_items(&self, node: Term) -> Option<(usize, Term)> {
        self.as_listed(node).map(|(series, _)| (series.number, series.subject)).filter(|it| !it.1.is_array())
    }

    /// What is known of the totals over lists among `nodes`.
    pub(crate) fn axioms_of_lists(&mut self, nodes: &[Term]) -> Vec<Term> {
        let mut groups: Vec<(Series, Vec<Term>)> = Vec::new();
        for (series, length) in nodes.iter().filter_map(|&node| self.as_listed(node)) {
            match groups.iter_mut().find(|group| group.0 == series) {
                Some((_, lengths)) => lengths.extend((!lengths.contains(&length)).then_some(length)),
                None => groups.push((series, vec![length])),
            }
        }
        groups.into_iter().flat_map(|(series, lengths)| series.axioms(self, &lengths, nodes)).collect()
    }
}
