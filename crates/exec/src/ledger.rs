//! The ledger of paths that did not simply pass. A path leaves an exploration through here, or because it is
//! infeasible or an assumption discards it. In a summary, everything here goes to the residual instead.

use crate::explore::{Explorer, Halt};
use crate::path::Path;
use crate::state::State;
use crate::suspects::Suspect;
use crate::{Assignment, Gap, Located, Machine, Site};
use everypath_solver::Answer;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// For a check that only saves work.
const TIMEOUT_TO_PRUNE: Duration = Duration::from_millis(60);
/// Most explorations end before a solver would have saved what it costs to start.
const WORK_BEFORE_PRUNING: u64 = 50_000;
const NANOS_TO_PRUNE_PER_STEP: u64 = 40;
/// For a check that a verdict may hang on, while other paths wait.
pub const TIMEOUT_AT_FIRST: Duration = Duration::from_millis(1000);
const MOST_REJECTIONS_COUNTED: usize = 100;

type Events<M> = Rc<Vec<<M as Machine>::Event>>;

/// The paths that a dry run has not accounted for.
#[derive(Default)]
pub struct Deferred {
    pub failures: Vec<Path>,
    pub others: Vec<Path>,
}

impl Deferred {
    pub fn all(self) -> Vec<Path> {
        [self.failures, self.others].concat()
    }
}

pub struct Ledger<M: Machine> {
    pub gaps: Vec<Located<Site<M>>>,
    pub(crate) suspects: Vec<Suspect<M>>,
    /// Whether the suspects have had a second look before the exploration's end.
    pub(crate) has_reviewed: bool,
    /// In a concrete run, how the first failing path ended.
    pub failure: Option<(M::Failure, Events<M>)>,
    /// The inputs of a failure from a state that may not be reachable.
    pub counterexample_to_induction: Option<Assignment>,
    pub rejections: Vec<Path>,
    /// Whether a path that turns its input away counts as failing.
    pub rejections_fail: bool,
    /// Whether the exploration ended on `Stop::NeedsMetering`.
    pub needs_metering: bool,
    /// Set in a dry run.
    pub deferred: Option<Deferred>,
    /// The heads of the loops that met their bound.
    pub cut_loops: Vec<Site<M>>,
    pub cut_recursions: Vec<crate::SummaryKey<M>>,
    /// The most iterations of a loop that were unrolled on unknown conditions.
    pub most_iterations: usize,
    /// The most values that a term was split into.
    pub most_values: usize,
    /// Time spent on checks that pruned nothing.
    wasted: Duration,
}

impl<M: Machine> Default for Ledger<M> {
    fn default() -> Self {
        Ledger {
            gaps: Vec::new(),
            suspects: Vec::new(),
            has_reviewed: false,
            failure: None,
            counterexample_to_induction: None,
            rejections: Vec::new(),
            rejections_fail: false,
            needs_metering: false,
            deferred: None,
            cut_loops: Vec::new(),
            cut_recursions: Vec::new(),
            most_iterations: 0,
            most_values: 0,
            wasted: Duration::ZERO,
        }
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// False only if `path` is infeasible. A solver is asked only while that costs little beside the exploration.
    pub(crate) fn seems_feasible(&mut self, path: &Path) -> bool {
        if !self.context.scopes.is_empty() || path.mark_examined() {
            return true;
        }
        let credit = Duration::from_nanos(self.work.saturating_sub(WORK_BEFORE_PRUNING) * NANOS_TO_PRUNE_PER_STEP);
        if self.ledger.wasted < credit.min(TIMEOUT_TO_PRUNE * 5) {
            self.survives(path, TIMEOUT_TO_PRUNE)
        } else {
            !self.solver.refutes_at_once(&mut self.terms, &path.conditions())
        }
    }

    /// False only if `path` is infeasible.
    pub fn may_be_feasible(&mut self, path: &Path) -> bool {
        path.mark_examined();
        let has_credit = self.ledger.wasted < self.limits.timeout / 10;
        self.survives(path, if has_credit { TIMEOUT_AT_FIRST } else { TIMEOUT_TO_PRUNE })
    }

    /// False only if `path` is infeasible. Solvers refute most paths far sooner than they find a model.
    pub(crate) fn is_not_quickly_refuted(&mut self, path: &Path) -> bool {
        self.survives(path, TIMEOUT_TO_PRUNE * 2)
    }

    fn survives(&mut self, path: &Path, timeout: Duration) -> bool {
        let started = Instant::now();
        let survives = !matches!(self.check(&path.conditions(), timeout), Answer::Unsat);
        if survives {
            self.ledger.wasted += started.elapsed();
        }
        survives
    }

    /// Returns false outside a summary.
    pub(crate) fn add_to_residual(&mut self, state: &State<M>) -> bool {
        let Some(scope) = self.context.scopes.last_mut() else { return false };
        scope.residual.push(self.terms.all(state.path.conditions()));
        true
    }

    /// Returns false outside a summary or a dry run.
    pub(crate) fn defer(&mut self, state: &State<M>, is_failure: bool) -> bool {
        if self.add_to_residual(state) {
            return true;
        }
        let Some(Deferred { failures, others }) = &mut self.ledger.deferred else { return false };
        if is_failure { failures } else { others }.push(state.path.clone());
        true
    }

    /// For another concrete run in the same arena.
    pub fn clear_ledger(&mut self) {
        self.ledger = Ledger::default();
        self.context.record.clear();
    }

    pub fn add_gap(&mut self, gap: Located<Site<M>>) {
        if !matches!(gap.gap, Gap::Bound(_)) {
            self.progress.has_gap.set(true);
        }
        if !self.ledger.gaps.iter().any(|known| known.is_like(&gap)) {
            self.ledger.gaps.push(gap);
        }
    }

    pub fn record_gap(&mut self, state: &State<M>, gap: Gap) {
        if self.defer(state, false) {
            return;
        }
        let gap = Located { gap, sites: self.context.backtrace(state) };
        let is_new = !self.ledger.gaps.iter().any(|known| known.is_like(&gap));
        if is_new && self.survives(&state.path, TIMEOUT_AT_FIRST) {
            self.add_gap(gap);
        }
    }

    pub(crate) fn record_time_out(&mut self) -> Result<(), Halt<M>> {
        if !self.context.scopes.is_empty() {
            return Err(Halt::Abandoned);
        }
        self.add_gap(Gap::OutOfTime.into());
        Ok(())
    }

    pub(crate) fn record_rejection(&mut self, state: &State<M>) -> Result<(), Halt<M>> {
        if self.defer(state, self.ledger.rejections_fail) {
        } else if self.ledger.rejections_fail {
            return self.suspect(state);
        } else if self.ledger.rejections.len() < MOST_REJECTIONS_COUNTED {
            self.ledger.rejections.push(state.path.clone());
        }
        Ok(())
    }

    pub(crate) fn record_failure(&mut self, state: &State<M>, failure: M::Failure) -> Result<(), Halt<M>> {
        if self.defer(state, true) || self.surveying.is_some() {
            return Ok(());
        } else if self.context.is_symbolic() {
            return self.suspect(state);
        }
        if self.ledger.failure.is_none() && self.may_be_feasible(&state.path) {
            self.ledger.failure = Some((failure, state.events.clone()));
        }
        Ok(())
    }
}
