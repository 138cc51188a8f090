//! A whole search: when it fuzzes and when it solves, who helps, and when it is over.

use super::campaign::Counts;
use super::goal::Goal;
use super::helpers::{Helpers, Team};
use super::runner::Subject;
use crate::{Budget, Report, Searched};
use everypath_exec::{Gap, Machine};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

/// If time runs out first, this many inputs still make a claim `tested`.
const LEAST_TESTS: usize = 256;
/// Without a proof, the search goes on for so many runs after its last new edge, or for a quarter of the timeout.
const PATIENCE: usize = 150_000;
/// It gives up if it has discarded this many times the inputs that are wanted.
const MOST_DISCARDS: usize = 64;
/// If it takes more, only the solver is likely to get past the assumptions.
const RUNS_TO_A_PASS: usize = 16;
/// Other threads join a search that has lasted so long.
const TIME_ALONE: Duration = Duration::from_millis(150);

/// What a search and the scheduler tell each other.
#[derive(Default)]
pub struct Status {
    pub has_proof: Cell<bool>,
    /// Whether more time may soon make enough inputs pass, and it has not had much yet.
    pub is_gaining: Cell<bool>,
    /// Whether enough inputs have passed for `tested`, should the time run out.
    pub has_least: Cell<bool>,
    /// Whether it has made as many runs as the project asks for.
    pub has_enough: Cell<bool>,
    /// Whether it has gone without a new edge for as long as it took to find the last.
    pub is_stalled: Cell<bool>,
    /// The rest are set when it has ended.
    pub falls_short: Cell<bool>,
    pub doubt: Cell<Option<Gap>>,
}

fn may_go_on(counts: &Counts, deadline: Instant) -> bool {
    !counts.is_futile() && Instant::now() < deadline
}

impl<M: Machine> Goal<'_, M> {
    /// On a thread of its own, and without a solver.
    fn help(&self, budget: &Budget, thread: u64, team: &Team) -> (Report<M>, Counts) {
        let mut used = Duration::ZERO;
        let (report, counts) = self.pursue(budget, thread, |campaign, deadline| {
            let (started, before) = (Instant::now(), campaign.counts);
            if team.may_work(used) && !campaign.adopt()? {
                campaign.fuzz(|counts| may_go_on(counts, deadline) && !team.is_over())?;
                used += started.elapsed();
            }
            team.runs.fetch_add(campaign.counts.runs - before.runs, Relaxed);
            team.passed.fetch_add(campaign.counts.passed - before.passed, Relaxed);
            team.reverted.fetch_add(campaign.counts.reverted - before.reverted, Relaxed);
            Ok(!team.is_over())
        });
        team.has_refuted.fetch_or(report.is_refuted(), Relaxed);
        (report, counts)
    }

    /// `between` comes before each step, and may end the search.
    fn lead(
        &self,
        budget: &Budget,
        (status, team): (&Status, &Team),
        mut between: impl FnMut(&Counts) -> bool,
    ) -> (Report<M>, Counts) {
        let (least, is_sequence) = (self.wanted.min(LEAST_TESTS), matches!(self.subject, Subject::Calls(_)));
        let (mut last_growth, mut runs_by_then, mut time_by_then) = (0, 0, Duration::ZERO);
        self.pursue(budget, 0, |campaign, deadline| {
            let (counts, now) = (campaign.counts, budget.time_used());
            let (runs, passed) = (counts.runs + team.runs.load(Relaxed), counts.passed + team.passed.load(Relaxed));
            if counts.last_growth != last_growth {
                (last_growth, runs_by_then, time_by_then) = (counts.last_growth, runs, now);
            }
            let has_enough = passed >= least && passed + counts.reverted + team.reverted.load(Relaxed) >= self.wanted;
            let is_stalled = runs - runs_by_then >= runs_by_then.max(least);
            let is_hopeless = (status.has_proof.get() && !(is_sequence && campaign.has_unsolved()))
                || runs - runs_by_then > PATIENCE
                || now - time_by_then > budget.timeout / 4;
            let are_passing = passed >= least || (passed > 0 && runs <= RUNS_TO_A_PASS * passed);
            let may_pass = are_passing || runs < RUNS_TO_A_PASS;
            status.is_gaining.set(passed < least && may_pass && now < budget.timeout / 2);
            status.has_least.set(passed >= least);
            status.has_enough.set(has_enough);
            status.is_stalled.set(is_stalled && !campaign.is_solver_fruitful());
            if !between(&counts) {
                return Ok(false);
            } else if campaign.adopt()?
                || campaign.restore()?
                || campaign.follow(|at| self.suggestions().get(at).cloned())?
                || (is_stalled && campaign.persevere()?)
            {
                return Ok(true);
            } else if is_stalled && is_hopeless && (has_enough || runs / MOST_DISCARDS > self.wanted) {
                return Ok(false);
            }
            match campaign.is_solver_due(are_passing) {
                true => campaign.solve(|| budget.time_used()).map(|()| true),
                false => campaign.fuzz(|counts| may_go_on(counts, deadline)).map(|()| true),
            }
        })
    }

    pub(super) fn search(&self, budget: &Budget, status: &Status, is_reachable: &Cell<bool>) -> Report<M> {
        let (team, times) = (&Team::default(), (budget.deadline, budget.deepen_until, budget.timeout));
        let results = thread::scope(|scope| {
            let (mut helpers, mut allowed_until) = (Helpers::new(team), TIME_ALONE);
            let own = self.lead(budget, (status, team), |counts| {
                is_reachable.set(is_reachable.get() || counts.passed > 0);
                if let Some(time) = budget.time_used().checked_sub(allowed_until).filter(|time| time.as_micros() > 500)
                {
                    allowed_until += time;
                    team.allow(time * if status.has_enough.get() && status.is_stalled.get() { 1 } else { 4 });
                    helpers.hire(scope, move |thread| self.help(&Budget::until(times), thread, team));
                }
                !team.has_refuted.load(Relaxed)
            });
            [own].into_iter().chain(helpers.dismiss()).collect::<Vec<_>>()
        });
        let passed = results.iter().map(|(_, counts)| counts.passed).sum();
        let is_enough = passed >= self.wanted.min(LEAST_TESTS) || (passed > 0 && results[0].1.is_exhausted);
        let doubt = results.iter().filter_map(|(report, _)| report.gap()).find(|&gap| *gap != Gap::Untried);
        let is_enough = is_enough && doubt.is_none();
        status.doubt.set(doubt.cloned());
        let searched = results.iter().filter_map(|(report, _)| report.searched.clone()).reduce(Searched::and);
        is_reachable.set(is_reachable.get() || passed > 0);
        status.falls_short.set(!is_enough);
        let tested = Report::tested(if is_enough { passed } else { 0 });
        Report { searched, ..results.into_iter().map(|(report, _)| report).fold(tested, Report::or) }
    }
}
