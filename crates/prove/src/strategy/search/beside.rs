//! The search beside the strategies that prove: its share of the time, and what it makes of their verdict.

use super::goal::Goal;
use super::runner::{Runner, Subject};
use super::shrink;
use super::team::Status;
use crate::{Budget, Corpus, Obligation, Report, Standing, Strategy, Verdict};
use everypath_exec::{Dependencies, Gap, Limits, Located, Machine, OVERTIME, Refutation};
use everypath_term::ResourceExhausted;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Until the project's budget of runs is met, the share grows by one in so much time, up to a limit. The longer a proof
/// has taken, the less likely it is to come.
const TIME_TO_GROW: Duration = Duration::from_millis(1000);
const MOST_GROWTH: f32 = 2.5;
/// Until enough inputs have passed for `tested`, without which not even a bounded proof counts.
const URGENT_SHARE: f32 = 8.0;

fn usual_share(status: &Status, spent: Duration) -> f32 {
    let growth = if status.has_enough.get() { 0.0 } else { spent.div_duration_f32(TIME_TO_GROW).min(MOST_GROWTH) };
    match (status.has_least.get(), status.is_stalled.get()) {
        (false, _) => 0.5,
        (true, false) => 0.35 + growth,
        (true, true) => 0.06 + growth,
    }
}

impl<'a, M: Machine> Goal<'a, M> {
    /// Runs `others` beside the search, which gets `share` times its usual share of the time.
    pub fn decide(
        &'a self,
        budget: &Budget,
        others: Vec<Strategy<'a, M>>,
        is_reachable: &'a Cell<bool>,
        share: impl Fn(&Standing<'_, M>) -> f32 + 'a,
    ) -> Report<M> {
        let status = Rc::<Status>::default();
        let [own, of_share] = [status.clone(), status.clone()];
        let search =
            Strategy::new(move |budget| self.search(&budget, &own, is_reachable)).with_share(move |standing| {
                of_share.has_proof.set(standing.best.proof().is_some());
                // Inference takes long to fail, and a search over calls that still finds new code may soon show why.
                let is_spreading = matches!(self.subject, Subject::Calls(_)) && !of_share.is_stalled.get();
                let is_urgent = (of_share.is_gaining.get() && standing.spent > TIME_TO_GROW / 2)
                    || (is_spreading && standing.spent > TIME_TO_GROW / 10);
                if is_urgent { URGENT_SHARE } else { usual_share(&of_share, standing.spent) * share(standing) }
            });
        let mut report = crate::decide(budget, others.into_iter().chain([search]));
        report.verdict = match report.verdict {
            Verdict::Bounded(proof) if status.falls_short.get() => {
                let (bound, sites) = proof.bounds.into_iter().next().expect("a bounded proof has a bound");
                Verdict::Unknown(
                    status.doubt.take().map_or(Located { gap: Gap::Untested(bound), sites }, Located::from),
                )
            }
            Verdict::Refuted(refutation) if !self.is_inexact.is_some_and(|it| it.load(Ordering::Relaxed)) => {
                Verdict::Refuted(self.shrink(budget, refutation, &mut report.code))
            }
            other => other,
        };
        report
    }

    /// It comes when the other strategies and their solvers have stopped.
    fn shrink(&self, budget: &Budget, refutation: Box<Refutation<M>>, code: &mut Dependencies) -> Box<Refutation<M>> {
        let time = budget.time_left().min(budget.timeout / 10).max(OVERTIME.min(budget.timeout / 5));
        let limits = Limits { deadline: Instant::now() + time, ..budget.limits() };
        let mut runner = Runner::new(self.engine, self.start, self.subject, limits, 0);
        let improved = ResourceExhausted::catch(|| shrink::improve(&mut runner, &refutation));
        code.extend(runner.touched_code());
        let Ok(Some((smaller, tapes))) = improved else { return refutation };
        self.corpus.add_counterexample(tapes);
        smaller.unwrap_or(refutation)
    }
}

impl<M: Machine> Obligation<'_, M> {
    /// For a report on this claim that was made with no search beside it. A bound stands only if tests pass too.
    pub fn test_beyond(&self, report: Report<M>, budget: &Budget) -> Report<M> {
        let corpus = Corpus::default();
        match Goal::of_inputs(self, &corpus).filter(|_| matches!(report.verdict, Verdict::Bounded(_))) {
            Some(goal) => goal.decide(budget, vec![Strategy::new(|_| report)], &Cell::default(), |_| 1.0),
            None => report,
        }
    }
}
