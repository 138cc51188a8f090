//! When an exploration pauses, and when it is over.

use crate::Dispatch;
use crate::explore::{Activation, Explorer, Halt};
use crate::{Gap, Machine};
use everypath_solver::{Answer, Pacer};
use everypath_term::Term;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Clocks and limits are looked at after this many steps.
pub const STEPS_BETWEEN_CHECKS: u64 = 4096;
const MOST_WAITING_STATES: usize = 100_000;
const TIMEOUT_IN_SURVEY: Duration = Duration::from_millis(60);

#[derive(Clone)]
pub struct Limits {
    pub deadline: Instant,
    /// The whole property's deadline, which may be later.
    pub end: Instant,
    /// For so long past the deadline, paths that are unwinding go on, so that failures already met are reported.
    pub grace: Duration,
    /// Each query that need not be answered gets a part of this.
    pub timeout: Duration,
    pub work: u64,
    /// The work counts as spent from then on, for a run whose steps may be slow.
    pub work_until: Option<Instant>,
    /// Lets other strategies have their turn.
    pub pacer: Option<Rc<dyn Pacer>>,
}

impl Limits {
    pub fn within(timeout: Duration) -> Limits {
        let deadline = Instant::now() + timeout;
        Limits {
            deadline,
            end: deadline,
            grace: Duration::ZERO,
            timeout,
            work: u64::MAX,
            work_until: None,
            pacer: None,
        }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

/// What others can see of an exploration while it is paused.
#[derive(Default)]
pub struct Progress {
    pub splits: Cell<u64>,
    pub has_merged: Cell<bool>,
    pub has_used_summary: Cell<bool>,
    /// Whether a loop or a recursion has split twice.
    pub has_repeated: Cell<bool>,
    /// Whether a loop on known conditions has run for long.
    pub has_long_loop: Cell<bool>,
    /// Whether it has left a path open for another reason than a bound.
    pub has_gap: Cell<bool>,
    /// The first that it met.
    pub dispatch: OnceCell<Dispatch>,
}

/// When the limits are next looked at.
#[derive(Default)]
pub struct Meter {
    next_by_work: u64,
    /// A few steps on large terms may take as long as many others.
    next_by_lookups: u64,
    /// The work and lookups that the pacer has heard of.
    reported: u64,
    pub is_winding_down: bool,
}

impl<M: Machine> Explorer<'_, M> {
    #[inline]
    pub(crate) fn is_check_due(&self) -> bool {
        self.work >= self.meter.next_by_work || self.terms.lookups() >= self.meter.next_by_lookups
    }

    /// May pause.
    pub fn report_work(&mut self) {
        let done = self.work + self.terms.lookups();
        let new = done - std::mem::replace(&mut self.meter.reported, done);
        self.progress.splits.set(self.effort.splits);
        if let Some(dispatch) = &self.context.dispatch {
            self.progress.dispatch.get_or_init(|| dispatch.clone());
        }
        self.limits.pacer.iter().for_each(|pacer| pacer.work(new));
    }

    pub(crate) fn check_limits(&mut self, run: &Activation<'_, M>) -> Result<(), Halt<M>> {
        self.report_work();
        if self.context.scopes.is_empty() {
            self.review_suspects()?;
            if self.context.record.is_crowded() && self.ledger.deferred.is_none() {
                self.settle_record();
            }
        }
        self.meter.next_by_work = self.work + STEPS_BETWEEN_CHECKS;
        self.meter.next_by_lookups = self.terms.lookups() + STEPS_BETWEEN_CHECKS;
        let now = Instant::now();
        self.meter.is_winding_down = now >= self.limits.deadline;
        if now >= self.limits.deadline + self.limits.grace || self.engine.backend.is_cancelled() {
            Err(Halt::Exhausted(Gap::OutOfTime))
        } else if self.terms.is_out_of_memory() {
            Err(Halt::Exhausted(Gap::OutOfMemory))
        } else if self.work >= self.limits.work && !self.context.scopes.is_empty() {
            Err(Halt::Abandoned)
        } else if self.work >= self.limits.work || self.limits.work_until.is_some_and(|end| now >= end) {
            Err(Halt::Exhausted(Gap::OutOfFuel))
        } else if self.waiting + run.waiting() + run.ended.len() > MOST_WAITING_STATES {
            Err(Halt::Exhausted(Gap::TooManyPaths))
        } else {
            Ok(())
        }
    }

    /// If so, the next step looks at the limits.
    pub(crate) fn is_past_deadline(&mut self) -> bool {
        let is_past = Instant::now() >= self.limits.deadline;
        if is_past {
            self.meter.next_by_work = self.work;
        }
        is_past
    }

    /// As `Solver::persist`.
    pub fn persist(&mut self, conditions: &[Term]) -> Answer {
        self.report_work();
        self.solver.persist(&mut self.terms, conditions)
    }

    /// Asks the solver, and has the clock read soon after.
    pub fn check(&mut self, conditions: &[Term], timeout: Duration) -> Answer {
        self.report_work();
        self.meter.next_by_work = self.work;
        let timeout = if self.surveying.is_some() { timeout.min(TIMEOUT_IN_SURVEY) } else { timeout };
        let grace = if self.meter.is_winding_down { self.limits.grace } else { Duration::ZERO };
        let left = (self.limits.deadline + grace).saturating_duration_since(Instant::now());
        let axioms = &self.context.axioms;
        let with_axioms = (!axioms.is_empty()).then(|| axioms.instantiate(&mut self.terms, conditions));
        let conditions = with_axioms.as_deref().unwrap_or(conditions);
        if self.lemmas.is_empty() && !self.terms.has_totals() {
            return self.solver.check(&mut self.terms, conditions, timeout.min(left));
        }
        let conditions = crate::instantiate(&mut self.terms, &self.lemmas, conditions);
        self.solver.check(&mut self.terms, &conditions, timeout.min(left))
    }
}
