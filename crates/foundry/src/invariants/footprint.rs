//! What calls may change. An induction step starts from the set-up's state with just that forgotten, and checks that
//! the call leaves the rest as it was. The footprint starts empty and grows until that check holds on every path.

use crate::cheatcodes::snapshots::stored_indices;
use crate::harness::{self, Cx, Harness};
use everypath_evm::{Cell, World};
use everypath_exec::Stop;
use everypath_term::{Sort, Term, Terms, U256};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Variables that the set-up never wrote may still never change. Solidity puts them in the first slots.
const FIRST_SLOTS: u64 = 64;
const ALL_BYTES: Bytes = u32::MAX;

/// One bit for each byte of a word, from the lowest.
type Bytes = u32;

/// The cells that change. Of an array, everything changes but the bytes of its `indices` that are not listed here.
type Footprint = BTreeMap<Cell<harness::Cell>, BTreeMap<U256, Bytes>>;

#[derive(Default)]
pub struct Footprints {
    /// Fixed during a run, so that every path and its replay forget the same.
    assumed: Mutex<Footprint>,
    seen: Mutex<Footprint>,
}

fn lock(footprint: &Mutex<Footprint>) -> MutexGuard<'_, Footprint> {
    footprint.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The indices of `array` at which the set-up's values may be kept.
fn indices(terms: &mut Terms, array: Term) -> Vec<(U256, Term)> {
    let Sort::Array { index: width, .. } = terms.sort(array) else { return Vec::new() };
    let stored = stored_indices(terms, &[array]).0.into_iter().filter_map(|index| terms.value(index));
    let first = (0..if width == 256 { FIRST_SLOTS } else { 0 }).map(U256::from);
    let all: BTreeSet<U256> = stored.chain(first).collect();
    all.into_iter().map(|index| (index, terms.constant(width, index))).collect()
}

fn byte(terms: &mut Terms, value: Term, position: u16) -> Term {
    terms.extract(value, 8 * position, 8)
}

/// A counter would spread a byte at a time, so a run of bytes that grows upwards is doubled instead.
fn grown(old: Bytes, new: Bytes) -> Bytes {
    let doubled = (1..32).filter(|top| new >> top & 1 == 1).map(|top| {
        let run = (old << (32 - top)).leading_ones();
        (((1u64 << run) - 1) << top) as Bytes
    });
    doubled.fold(old | new, |all, more| all | more)
}

impl Footprints {
    /// Takes in what the last run saw. Returns whether that was anything new.
    pub fn widen(&self) -> bool {
        let (mut assumed, seen) = (lock(&self.assumed), std::mem::take(&mut *lock(&self.seen)));
        let is_new = !seen.is_empty();
        for (cell, changes) in seen {
            let known = assumed.entry(cell).or_default();
            for (index, bytes) in changes {
                let old = known.entry(index).or_default();
                *old = grown(*old, bytes);
            }
        }
        is_new
    }

    pub fn forget(&self, set_up: &World<Harness>, cx: &mut Cx<'_>) -> Result<(), Stop> {
        let assumed = lock(&self.assumed);
        for (cell, before, changes) in
            set_up.iter().filter_map(|&(cell, value)| Some((cell, value, assumed.get(&cell)?)))
        {
            let any = cx.input(cx.terms.sort(before))?;
            let mut after = any;
            for (number, index) in indices(cx.terms, before) {
                let (old, new) = (cx.terms.select(before, index), cx.terms.select(any, index));
                let value = match changes.get(&number).copied().unwrap_or(0) {
                    0 => old,
                    ALL_BYTES => continue,
                    bytes => {
                        let source = |position: u16| if bytes >> position & 1 == 1 { new } else { old };
                        let parts: Vec<Term> =
                            (0..32).rev().map(|position| byte(cx.terms, source(position), position)).collect();
                        cx.terms.concat(&parts)
                    }
                };
                after = cx.terms.store(after, index, value);
            }
            cx.set(cell, after);
        }
        Ok(())
    }

    /// Whether `now` differs from `set_up` only within the footprint. If not, the difference is noted.
    pub fn compare(&self, set_up: &World<Harness>, now: &World<Harness>, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        let (assumed, mut news) = (lock(&self.assumed).clone(), Footprint::new());
        let reshaped = || Stop::unsupported("a call creates or destroys an account");
        if set_up.len() != now.len() {
            return Err(reshaped());
        }
        for (&(cell, before), &(other, after)) in set_up.iter().zip(now).filter(|(before, after)| before != after) {
            if cell != other || !(before.is_array() || matches!(cell, Cell::Env(_))) {
                return Err(reshaped());
            }
            let known = assumed.get(&cell);
            if known.is_none() {
                news.entry(cell).or_default();
            }
            for (number, index) in indices(cx.terms, before) {
                let allowed = known.and_then(|known| known.get(&number)).copied().unwrap_or(0);
                let (old, new) = (cx.terms.select(before, index), cx.terms.select(after, index));
                let differs = |&position: &u16| {
                    allowed >> position & 1 == 0 && byte(cx.terms, old, position) != byte(cx.terms, new, position)
                };
                let bytes: u32 =
                    if old == new { 0 } else { (0..32).filter(differs).map(|position| 1 << position).sum() };
                if bytes != 0 {
                    news.entry(cell).or_default().insert(number, bytes);
                }
            }
        }
        if news.is_empty() {
            return Ok(true);
        }
        cx.confirm_path()?;
        let mut seen = lock(&self.seen);
        for (cell, changes) in news {
            let known = seen.entry(cell).or_default();
            changes.into_iter().for_each(|(index, change)| *known.entry(index).or_default() |= change);
        }
        Ok(false)
    }
}
