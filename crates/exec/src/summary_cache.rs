//! The summaries of a run, shared by its jobs, and the choice of what to summarise.
//!
//! A summary is made only once running the body has cost about as much as making one would.

use crate::summary::Summary;
use crate::{Machine, Pc};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How often the summaries of one function were made and used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SummaryUse {
    pub function: String,
    pub made: usize,
    pub reused: usize,
}

/// A body that takes less work than this is simply run.
pub const WORTH_A_LOOK: u64 = 400;
const RUNS_BEFORE_SUMMARY: u32 = 2;
/// Concrete runs are far cheaper than the symbolic one that a summary needs.
const CONCRETE_RUNS_BEFORE_SUMMARY: u32 = 24;
const MOST_SUMMARIES_PER_KEY: usize = 32;
/// How many steps it costs to put a caller's values into one term.
pub const WORK_PER_TERM: u64 = 8;

/// What a summary is of.
pub struct SummaryKey<M: Machine> {
    pub routine: M::Routine,
    pub entry: Pc,
    /// `None` for a subroutine.
    pub variant: Option<u64>,
    /// One bit for each bank that may hold something at the start.
    pub open_banks: u8,
}

impl<M: Machine> SummaryKey<M> {
    /// Whether it runs in its caller's frame.
    pub fn is_subroutine(&self) -> bool {
        self.open_banks == u8::MAX
    }

    fn parts(&self) -> (Pc, Option<u64>, u8, &M::Routine) {
        (self.entry, self.variant, self.open_banks, &self.routine)
    }
}

impl<M: Machine> Clone for SummaryKey<M> {
    fn clone(&self) -> Self {
        SummaryKey { routine: self.routine.clone(), ..*self }
    }
}

impl<M: Machine> PartialEq for SummaryKey<M> {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl<M: Machine> Eq for SummaryKey<M> {}

impl<M: Machine> Hash for SummaryKey<M> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.parts().hash(hasher);
    }
}

pub enum Advice {
    Run,
    Summarise { most_work: u64 },
}

struct Shelf<M: Machine> {
    summaries: Vec<Arc<Summary<M>>>,
    /// How many of them came from an earlier run, if those were looked for.
    loaded: Option<usize>,
    uses: usize,
    failures: u32,
    is_claimed: bool,
    lacks_contract: bool,
    /// Runs of the body since the last attempt, weighted so that the threshold is the same for all.
    credit: u32,
    most_work: u64,
}

impl<M: Machine> Shelf<M> {
    fn made(&self) -> usize {
        self.summaries.len() - self.loaded.unwrap_or(0)
    }

    fn reused(&self) -> usize {
        self.uses.saturating_sub(self.made())
    }
}

pub struct SummaryCache<M: Machine>(Mutex<FxHashMap<SummaryKey<M>, Shelf<M>>>);

impl<M: Machine> Default for SummaryCache<M> {
    fn default() -> Self {
        SummaryCache(Mutex::default())
    }
}

impl<M: Machine> SummaryCache<M> {
    fn shelves(&self) -> MutexGuard<'_, FxHashMap<SummaryKey<M>, Shelf<M>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_shelf<T>(&self, key: &SummaryKey<M>, action: impl FnOnce(&mut Shelf<M>) -> T) -> T {
        let empty = || Shelf {
            summaries: Vec::new(),
            loaded: None,
            uses: 0,
            failures: 0,
            is_claimed: false,
            lacks_contract: false,
            credit: 0,
            most_work: 0,
        };
        action(self.shelves().entry(key.clone()).or_insert_with(empty))
    }

    /// The summaries after the first `seen`, and what to do if none fits.
    pub fn consult(&self, key: &SummaryKey<M>, seen: usize, always: bool) -> (Vec<Arc<Summary<M>>>, Advice) {
        self.with_shelf(key, |shelf| {
            let made = shelf.made();
            let has_earned =
                shelf.credit >= CONCRETE_RUNS_BEFORE_SUMMARY << (2 * shelf.failures) && made <= 1 + shelf.reused();
            let advice = match always {
                _ if shelf.failures > 3 || made >= MOST_SUMMARIES_PER_KEY => Advice::Run,
                true => Advice::Summarise { most_work: 2_000_000 },
                false if has_earned => Advice::Summarise { most_work: 4 * shelf.most_work + 5000 },
                false => Advice::Run,
            };
            (shelf.summaries[seen..].to_vec(), advice)
        })
    }

    /// The right to make a summary now. Meanwhile other jobs, and recursive calls, run the body.
    pub fn claim<'c>(&'c self, key: &'c SummaryKey<M>) -> Option<Claim<'c, M>> {
        let is_free = self.with_shelf(key, |shelf| !std::mem::replace(&mut shelf.is_claimed, true));
        is_free.then(|| Claim { cache: self, key })
    }

    pub fn may_have_contract(&self, key: &SummaryKey<M>) -> bool {
        self.with_shelf(key, |shelf| !shelf.lacks_contract && shelf.made() < MOST_SUMMARIES_PER_KEY)
    }

    /// With `None`, no other is looked for.
    pub fn deliver_contract(&self, key: &SummaryKey<M>, contract: Option<Arc<Summary<M>>>) {
        self.with_shelf(key, |shelf| {
            shelf.lacks_contract |= contract.is_none();
            shelf.summaries.extend(contract);
        });
    }

    pub fn count_run(&self, key: &SummaryKey<M>, work: u64, did_split: bool) {
        self.with_shelf(key, |shelf| {
            let weight = if did_split { CONCRETE_RUNS_BEFORE_SUMMARY / RUNS_BEFORE_SUMMARY } else { 1 };
            shelf.credit = shelf.credit.saturating_add(weight);
            shelf.most_work = shelf.most_work.max(work);
        });
    }

    pub fn count_use(&self, key: &SummaryKey<M>) {
        self.with_shelf(key, |shelf| shelf.uses += 1);
    }

    pub fn load_once(&self, key: &SummaryKey<M>, load: impl FnOnce() -> Vec<Arc<Summary<M>>>) {
        if self.with_shelf(key, |shelf| shelf.loaded.is_none()) {
            let loaded = load();
            self.with_shelf(key, |shelf| {
                if shelf.loaded.is_none() {
                    shelf.loaded = Some(loaded.len());
                    shelf.summaries.extend(loaded);
                }
            });
        }
    }

    pub fn all(&self) -> Vec<(SummaryKey<M>, Arc<Summary<M>>)> {
        let shelves = self.shelves();
        let each = shelves.iter().flat_map(|(key, shelf)| shelf.summaries.iter().map(move |summary| (key, summary)));
        each.map(|(key, summary)| (key.clone(), summary.clone())).collect()
    }

    /// Totals by name, in order. What `name` gives none is left out.
    pub fn uses(&self, name: impl Fn(&SummaryKey<M>) -> Option<String>) -> Vec<SummaryUse> {
        let mut totals = BTreeMap::<String, (usize, usize)>::new();
        for (key, shelf) in self.shelves().iter().filter(|(_, shelf)| !shelf.summaries.is_empty()) {
            let Some(name) = name(key) else { continue };
            let (made, reused) = totals.entry(name).or_default();
            (*made, *reused) = (*made + shelf.made(), *reused + shelf.reused());
        }
        totals.into_iter().map(|(function, (made, reused))| SummaryUse { function, made, reused }).collect()
    }
}

/// It ends when it is dropped, since a strategy may be stopped halfway through a summary.
pub struct Claim<'c, M: Machine> {
    cache: &'c SummaryCache<M>,
    key: &'c SummaryKey<M>,
}

impl<M: Machine> Claim<'_, M> {
    /// Returns whether the summary was kept: it is not if using it would cost more than the body.
    pub fn deliver(self, summary: Option<Arc<Summary<M>>>, always: bool) -> bool {
        self.cache.with_shelf(self.key, |shelf| {
            shelf.credit = 0;
            let summary =
                summary.filter(|summary| always || summary.size() as u64 * WORK_PER_TERM < 2 * shelf.most_work);
            let kept = summary.is_some();
            shelf.failures += u32::from(!kept);
            shelf.summaries.extend(summary);
            kept
        })
    }
}

impl<M: Machine> Drop for Claim<'_, M> {
    fn drop(&mut self) {
        self.cache.with_shelf(self.key, |shelf| shelf.is_claimed = false);
    }
}
