//! The premises and cover points that an exploration has met, each with the paths on which it did.
//!
//! One counts only if such a path is feasible. So the list is the same whether a body was run or summarised, and
//! however early an infeasible path was pruned.

use crate::explore::Explorer;
use crate::path::Path;
use crate::{Assumption, Dependencies, Dependency, Machine, Premises};
use everypath_solver::Answer;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

/// Paths take memory, so no more than these wait for the solver.
const MOST_PENDING: usize = 256;
const TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Entry {
    Assumption(Cow<'static, str>),
    /// Something that is expected to happen, and whether it has.
    Cover(String, bool),
}

/// For each cover point, whether it may be hit.
pub type Coverage = BTreeMap<String, bool>;

#[derive(Clone)]
enum Guard {
    Feasible,
    AnyOf(Vec<Path>),
}

#[derive(Clone, Default)]
pub struct Record {
    entries: BTreeMap<Entry, Guard>,
    pending: usize,
    pub code: Dependencies,
}

impl Record {
    pub fn add(&mut self, entry: Entry, path: &Path) {
        match self.entries.entry(entry).or_insert(Guard::AnyOf(Vec::new())) {
            guard if path.is_empty() => *guard = Guard::Feasible,
            Guard::AnyOf(paths) if !paths.last().is_some_and(|last| last.is(path)) => {
                paths.push(path.clone());
                self.pending += 1;
            }
            _ => {}
        }
    }

    /// The first cover point that was declared on the way to `path`.
    pub fn cover_point_before(&self, path: &Path) -> Option<&str> {
        let declared = self.entries.iter().filter_map(|(entry, guard)| match (entry, guard) {
            (Entry::Cover(name, _), Guard::AnyOf(paths)) => {
                Some((paths.iter().filter(|it| it.common_start(path).is(it)).map(Path::len).min()?, &name[..]))
            }
            _ => None,
        });
        declared.min().map(|(_, name)| name)
    }

    /// Keeps only the code.
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.pending = 0;
    }

    pub fn is_crowded(&self) -> bool {
        self.pending > MOST_PENDING
    }

    /// Each entry with its paths, and the code.
    pub fn into_parts(self) -> (impl Iterator<Item = (Entry, Vec<Path>)>, Dependencies) {
        let Record { entries, pending: _, code } = self;
        let paths = |guard| match guard {
            Guard::Feasible => vec![Path::default()],
            Guard::AnyOf(paths) => paths,
        };
        (entries.into_iter().map(move |(entry, guard)| (entry, paths(guard))), code)
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// Leaves only the entries that may be feasible.
    pub(crate) fn settle_record(&mut self) {
        let mut entries = std::mem::take(&mut self.context.record.entries);
        entries.retain(|_, guard| match std::mem::replace(guard, Guard::Feasible) {
            Guard::Feasible => true,
            Guard::AnyOf(paths) => self.may_any_be_feasible(&paths),
        });
        (self.context.record.entries, self.context.record.pending) = (entries, 0);
    }

    fn may_any_be_feasible(&mut self, paths: &[Path]) -> bool {
        paths.iter().take(8).any(|path| matches!(self.check(&path.conditions(), Duration::ZERO), Answer::Sat(_)))
            || paths.iter().any(|path| !matches!(self.check(&path.conditions(), TIMEOUT), Answer::Unsat))
    }

    /// Of all that this explorer has run.
    pub fn premises(&mut self) -> Premises {
        self.settle_record();
        let stated = self.context.record.entries.keys().filter_map(|entry| match entry {
            Entry::Assumption(text) => Some(Assumption::Stated(text.clone())),
            Entry::Cover(..) => None,
        });
        let assumptions = stated.chain(self.terms.assumed_apart().map(Assumption::NoPreimage)).collect();
        Premises { assumptions, code: self.touched_code() }
    }

    /// Lists `assumption` in the report.
    pub fn note(&mut self, assumption: &'static str) {
        self.context.record.add(Entry::Assumption(assumption.into()), &Path::default());
    }

    pub fn depend_on_all(&mut self, code: Dependencies) {
        self.context.record.code.extend(code);
    }

    /// Asks no solver, so it serves after an arena has unwound too.
    pub fn touched_code(&self) -> Dependencies {
        self.context.record.code.iter().cloned().chain(self.terms.looked_up().map(Dependency::Preimage)).collect()
    }

    pub fn coverage(&mut self) -> Coverage {
        self.settle_record();
        let mut coverage = Coverage::new();
        for entry in self.context.record.entries.keys() {
            if let Entry::Cover(name, is_hit) = entry {
                *coverage.entry(name.clone()).or_default() |= is_hit;
            }
        }
        coverage
    }
}
