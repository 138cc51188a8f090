//! Decides each way through a dispatch on its own, on this thread and on any core that is idle.
//!
//! Paths then merge within a case, where it pays, and never across the dispatch, where it joins unrelated terms.

use super::Board;
use crate::coroutine::Coroutine;
use crate::obligation::Goal;
use crate::{Budget, Core, Obligation, Proof, Report, Standing, Strategy};
use everypath_exec::{Assumption, Case, Dispatch, Engine, Gap, Machine, STACK_BYTES};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

/// Each case repeats all that comes before the dispatch, which the quickest proofs do not repay.
const DELAY: Duration = Duration::from_micros(500);
const SHARE: f32 = 2.0;
/// How often another thread looks whether its case is still wanted.
const POLL: Duration = Duration::from_millis(5);

pub fn strategy<'a, M: Machine>(obligation: &'a Obligation<'a, M>, board: &'a Board<M>) -> Option<Strategy<'a, M>> {
    let goal = Some(obligation.goal).filter(|_| obligation.case.is_none() && obligation.measured.is_none())?;
    let strategy = Strategy::new(move |budget| {
        let dispatch: &Dispatch = board.progress.dispatch.get().expect("it waits for one");
        let (next, is_over) = Default::default();
        let work = Work { engine: obligation.engine, goal, cases: dispatch.cases().collect(), next, is_over };
        // One case may compute the preimage that another assumes to be unknown, which only a whole exploration sees.
        let is_of_a_hash = |assumption: &Assumption| matches!(assumption, Assumption::NoPreimage(_));
        let stands_alone = |proof: &Proof<_>| !proof.premises.assumptions.iter().any(is_of_a_hash);
        work.share(&budget).filter(|report| report.is_refuted() || report.proof().is_some_and(stands_alone))
    });
    Some(strategy.with_share(move |standing: &Standing<'_, M>| {
        let is_hopeless = matches!(standing.best.gap(), Some(Gap::Unsupported(_) | Gap::NotInductive))
            || standing.best.proof().is_some();
        let is_due = board.progress.dispatch.get().is_some() && (standing.spent > DELAY || standing.is_idle);
        if is_due && !is_hopeless { SHARE * board.need_for_rivals(standing) } else { 0.0 }
    }))
}

struct Work<'w, M: Machine> {
    engine: &'w Engine<M>,
    goal: Goal<'w, M>,
    cases: Vec<Case<'w>>,
    next: AtomicUsize,
    is_over: AtomicBool,
}

/// Stops the other threads, also when the strategy is unwound.
struct Stopper<'s>(&'s AtomicBool);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl<M: Machine> Work<'_, M> {
    fn share(&self, budget: &Budget) -> Report<M> {
        let mut reports: Vec<Option<Report<M>>> = self.cases.iter().map(|_| None).collect();
        let (sender, received) = channel();
        let times = (budget.deadline, budget.deepen_until, budget.timeout);
        thread::scope(|scope| {
            let _stopper = Stopper(&self.is_over);
            let help = || {
                let has_work = || self.next.load(Ordering::Relaxed) + 1 < self.cases.len();
                let cores = std::iter::from_fn(Core::take_if_idle).take(if has_work() { self.cases.len() } else { 0 });
                for (core, sender) in cores.map(|core| (core, sender.clone())) {
                    let helper = move || {
                        let _core = core;
                        while let Some(number) = self.take()
                            && let Some(report) = self.decide_until_stopped(number, Budget::until(times))
                            && sender.send((number, report)).is_ok()
                        {}
                    };
                    // Without the thread, this one does its cases.
                    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, helper).ok();
                }
            };
            // Cases are heard in order, so that the counterexample does not depend on a race.
            let is_needed = |reports: &[Option<Report<M>>]| {
                reports
                    .iter()
                    .find(|report| report.as_ref().is_none_or(Report::is_refuted))
                    .is_some_and(Option::is_none)
            };
            while is_needed(&reports) {
                help();
                let is_refuted = reports.iter().flatten().any(Report::is_refuted);
                let ended = match (!is_refuted).then(|| self.take()).flatten() {
                    Some(number) => Ok((number, self.decide(number, budget))),
                    None => received.recv_timeout(budget.wait()),
                };
                if matches!(ended, Err(RecvTimeoutError::Timeout)) && budget.deadline.elapsed() > budget.timeout {
                    break;
                }
                ended
                    .into_iter()
                    .chain(received.try_iter())
                    .for_each(|(number, report)| reports[number] = Some(report));
            }
        });
        let reports = reports.into_iter().map(|report| report.unwrap_or_else(|| Report::unknown(Gap::Untried)));
        reports.reduce(Report::and).expect("a dispatch has cases")
    }

    fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&number| number < self.cases.len())
    }

    /// A case that is hard must leave time for the later ones, which may hold a counterexample.
    fn decide(&self, number: usize, budget: &Budget) -> Report<M> {
        let left = (self.cases.len() - number) as u32;
        let budget = budget.deepening_for(budget.time_left() / left).at_most(budget.time_left() / left.min(2));
        Obligation { case: Some(self.cases[number]), ..Obligation::of(self.engine, self.goal) }.decide(&budget)
    }

    fn decide_until_stopped(&self, number: usize, budget: Budget) -> Option<Report<M>> {
        let Ok(mut coroutine) = Coroutine::new(|turn| self.decide(number, &budget.paced_by(turn))) else {
            return Some(Report::unknown(Gap::OutOfMemory));
        };
        while !self.is_over.load(Ordering::Relaxed) {
            if let (Ok(report), _) = coroutine.resume(POLL) {
                return Some(report);
            }
        }
        None
    }
}
