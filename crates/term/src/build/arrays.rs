//! Arrays. A read is resolved through every store, so solvers only see reads of array variables.

use crate::{Op, Role, Sort, Substitution, Term, Terms};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Consecutive stores at constant indices, indexed so that a concrete read need not walk them.
struct Run {
    below: Term,
    length: u32,
    /// For each index, its values by position in the run.
    history: FxHashMap<Term, SmallVec<[(u32, Term); 1]>>,
}

#[derive(Default)]
pub(crate) struct Arrays {
    runs: Vec<Run>,
    /// The run of a store, and how many of the run's stores it includes.
    places: FxHashMap<Term, (usize, u32)>,
    reads: FxHashMap<(Term, Term), Term>,
}

impl Arrays {
    fn record(&mut self, store: Term, array: Term, index: Term, value: Term) {
        let run = match self.places.get(&array) {
            Some(&(run, length)) if self.runs[run].length == length => run,
            _ => {
                self.runs.push(Run { below: array, length: 0, history: FxHashMap::default() });
                self.runs.len() - 1
            }
        };
        let Run { length, history, .. } = &mut self.runs[run];
        *length += 1;
        history.entry(index).or_default().push((*length, value));
        self.places.insert(store, (run, *length));
    }

    /// The value at a constant index, or else the first array below that is not a constant store.
    fn find(&self, mut array: Term, index: Term) -> Result<Term, Term> {
        while let Some(&(run, length)) = self.places.get(&array) {
            let history = self.runs[run].history.get(&index).map_or(&[][..], |history| history);
            match history[..history.partition_point(|&(position, _)| position <= length)].last() {
                Some(&(_, value)) => return Ok(value),
                None => array = self.runs[run].below,
            }
        }
        Err(array)
    }
}

impl Terms {
    pub fn filled(&mut self, index_width: u16, value: Term) -> Term {
        self.intern(Op::Filled, Sort::Array { index: index_width, value: value.width() }, &[value])
    }

    /// The array in which each index has the value that `cell` gives for it. `cell` makes no such array itself.
    pub fn lambda(&mut self, index_width: u16, cell: impl FnOnce(&mut Terms, Term) -> Term) -> Term {
        let index = self.index_of_lambda(index_width);
        let value = cell(self, index);
        self.intern(Op::Lambda, Sort::Array { index: index_width, value: value.width() }, &[value])
    }

    fn index_of_lambda(&mut self, width: u16) -> Term {
        self.var(Role::Unknown, u32::MAX, Sort::Bits(width))
    }

    pub fn store(&mut self, array: Term, index: Term, value: Term) -> Term {
        let sort = self.sort(array);
        debug_assert_eq!(sort, Sort::Array { index: index.width(), value: value.width() });
        let array = match self.matching(array, Op::Store) {
            Some([below, last, _]) if last == index && !index.is_constant() => below,
            _ => array,
        };
        let store = self.intern(Op::Store, sort, &[array, index, value]);
        if index.is_constant() && !self.arrays.places.contains_key(&store) {
            self.arrays.record(store, array, index, value);
        }
        store
    }

    /// `target` with the `count` values at `to` taken from `source` at `from`. Indices wrap, and those of the
    /// source may have another width.
    pub fn copy(&mut self, target: Term, to: Term, source: Term, from: Term, count: Term) -> Term {
        if count.is_zero() {
            target
        } else {
            self.intern(Op::Copy, self.sort(target), &[target, to, source, from, count])
        }
    }

    pub fn select(&mut self, array: Term, index: Term) -> Term {
        let mut candidates: Vec<(Term, Term)> = Vec::new();
        let mut below = array;
        let last = loop {
            if index.is_constant() {
                match self.arrays.find(below, index) {
                    Ok(value) => break value,
                    Err(rest) => below = rest,
                }
            }
            if let Some([value]) = self.matching(below, Op::Filled) {
                break value;
            } else if let Some(&value) = self.arrays.reads.get(&(below, index)) {
                break value;
            } else if let Some([rest, at, value]) = self.matching(below, Op::Store) {
                match self.eq(at, index) {
                    Term::TRUE => break value,
                    Term::FALSE => {}
                    hit if candidates.iter().any(|&(earlier, _)| earlier == hit) => {}
                    hit => candidates.push((hit, value)),
                }
                below = rest;
            } else {
                break self.select_from_base(below, index);
            }
        };
        let value = candidates.iter().rev().fold(last, |otherwise, &(hit, value)| self.ite(hit, value, otherwise));
        if !index.is_constant() || !candidates.is_empty() {
            self.arrays.reads.insert((array, index), value);
        }
        value
    }

    /// The value at `index` of an array that is built from constants. Unlike `select`, it remembers nothing.
    pub fn constant_at(&self, mut array: Term, mut index: Term) -> Option<u64> {
        loop {
            let (at, width) = (index.as_small()?, index.width());
            array = match self.arrays.find(array, index) {
                Ok(value) => return value.as_small(),
                Err(below) => below,
            };
            (array, index) = match (self.op(array)?, self.args(array)) {
                (Op::Filled, &[value]) => return value.as_small(),
                (Op::Copy, &[target, to, source, from, count]) => {
                    let wrapped = |value: u64, width: u16| value & (u64::MAX >> 64u16.saturating_sub(width));
                    match wrapped(at.wrapping_sub(to.as_small()?), width) {
                        offset if offset < count.as_small()? => {
                            let origin = wrapped(from.as_small()? + offset, from.width());
                            (source, (origin < Term::SMALL_LIMIT).then(|| Term::small(from.width(), origin))?)
                        }
                        _ => (target, index),
                    }
                }
                _ => return Some(self.as_image(array)?.get(at).into()),
            };
        }
    }

    fn select_from_base(&mut self, array: Term, index: Term) -> Term {
        if let Some((image, index)) = self.as_image(array).zip(index.as_small()) {
            return Term::small(8, image.get(index).into());
        }
        let value = match (self.op(array), self.sort(array)) {
            _ if self.as_image(array).is_some() && self.leaves(index) > 0 => {
                self.map_branches(index, |terms, side| terms.select(array, side))
            }
            (Some(Op::Ite), _) => self.map_branches(array, |terms, side| terms.select(side, index)),
            (Some(Op::Lambda), _) => {
                let (variable, value) = (self.index_of_lambda(index.width()), self.args(array)[0]);
                Substitution::from_iter([(variable, index)]).apply(self, value)
            }
            (Some(Op::Copy), _) => {
                let [target, to, source, from, count] = self.matching(array, Op::Copy).expect("five arguments");
                let offset = self.sub(index, to);
                let (inside, distance) = (self.ult(offset, count), self.resize(offset, from.width()));
                let origin = self.add(from, distance);
                match inside {
                    Term::TRUE => self.select(source, origin),
                    Term::FALSE => self.select(target, index),
                    _ => {
                        let (copied, kept) = (self.select(source, origin), self.select(target, index));
                        self.ite(inside, copied, kept)
                    }
                }
            }
            (Some(Op::Declared), Sort::Array { value, .. }) => {
                self.intern(Op::Declared, Sort::Bits(value), &[self.args(array), &[index]].concat())
            }
            (_, Sort::Array { value, .. }) => self.intern(Op::Select, Sort::Bits(value), &[array, index]),
            (_, sort) => unreachable!("a read from {sort:?}"),
        };
        self.arrays.reads.insert((array, index), value);
        value
    }

    /// The stores of `array`, made on `base` instead. Without `keep_zeros`, storing zero uncovers `base`.
    /// `array` must hold no parameter, since that could stand for more stores. Zeros that were copied stay.
    pub fn rebase(&mut self, array: Term, base: Term, keep_zeros: bool) -> Term {
        let mut rebased = FxHashMap::default();
        for term in self.below(&[array], |terms, term| terms.sort(term) == terms.sort(array)) {
            let new = match (self.op(term), self.args(term)) {
                (Some(Op::Store), &[rest, index, value]) => {
                    let value = if value.is_zero() && !keep_zeros { self.select(base, index) } else { value };
                    self.store(rebased[&rest], index, value)
                }
                (Some(Op::Copy), &[target, to, source, from, count]) => {
                    self.copy(rebased[&target], to, source, from, count)
                }
                (Some(Op::Ite), &[condition, a, b]) => self.ite(condition, rebased[&a], rebased[&b]),
                (Some(Op::Filled), &[value]) if value.is_zero() => base,
                _ => term,
            };
            rebased.insert(term, new);
        }
        rebased[&array]
    }
}
