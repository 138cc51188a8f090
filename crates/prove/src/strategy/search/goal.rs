//! What is searched, and the loop that every kind of search runs in.

use super::campaign::{Campaign, Counts, MOST_SKIPPED, Outcome};
use super::monitor::Monitor;
use super::runner::{Runner, Subject, call_in};
use super::{Corpus, Search};
use crate::{Budget, Obligation, Report, Searched, TransitionSystem};
use everypath_exec::{Assignment, Engine, Limits, Machine, OVERTIME, Start, Tape};
use everypath_term::ResourceExhausted;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const MOST_SUGGESTIONS: usize = 4;

pub struct Goal<'a, M: Machine> {
    pub(super) engine: &'a Engine<M>,
    pub(super) start: &'a Start<M>,
    pub(super) subject: Subject<'a, M>,
    pub(super) corpus: &'a Corpus,
    /// How many runs make the claim `tested`.
    pub(super) wanted: usize,
    pub(super) is_inexact: Option<&'a AtomicBool>,
    /// Calls that break the claim from some state, which the search may have reached.
    pub(super) suggestions: Mutex<Vec<Tape>>,
}

impl<'a, M: Machine> Goal<'a, M> {
    pub(super) fn new(
        (engine, start): (&'a Engine<M>, &'a Start<M>),
        subject: Subject<'a, M>,
        corpus: &'a Corpus,
        wanted: usize,
    ) -> Goal<'a, M> {
        Goal { engine, start, subject, corpus, wanted, is_inexact: None, suggestions: Mutex::default() }
    }

    /// `None` if the claim is not to be tested.
    pub fn of_inputs(obligation: &'a Obligation<'a, M>, corpus: &'a Corpus) -> Option<Goal<'a, M>> {
        let ((start, script), engine, wanted) = (obligation.script()?, obligation.engine, obligation.tests);
        let plain = Goal::new((engine, start), Subject::Script(script), corpus, wanted);
        let goal = Goal { is_inexact: obligation.is_inexact, ..plain };
        (wanted > 0 && engine.options.random_tests > 0 && obligation.case.is_none()).then_some(goal)
    }

    pub fn of_sequences(system: &'a TransitionSystem<'a, M>) -> Option<Goal<'a, M>> {
        let TransitionSystem { engine, start, search: Search { corpus, depth, calls }, .. } = *system;
        let goal = Goal::new((engine, start), Subject::Calls(system), corpus, calls);
        (calls > 0 && depth > 0 && engine.options.random_tests > 0).then_some(goal)
    }

    /// The call is the `step` of `inputs` with that number.
    pub fn suggest(&self, inputs: &Assignment, step: u32, round: usize) {
        let (tape, mut known) = (call_in(inputs, step, round), self.suggestions());
        if known.len() < MOST_SUGGESTIONS && !known.contains(&tape) {
            known.push(tape);
        }
    }

    pub(super) fn suggestions(&self) -> MutexGuard<'_, Vec<Tape>> {
        self.suggestions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `step` until it returns false. The search gets a tenth of the timeout, whatever is left of it.
    pub(super) fn pursue(
        &self,
        budget: &Budget,
        thread: u64,
        mut step: impl FnMut(&mut Campaign<'_, M>, Instant) -> Outcome<bool, M>,
    ) -> (Report<M>, Counts) {
        let (Goal { engine, start, corpus, .. }, timeout) = (self, budget.timeout / 10);
        let deadline = budget.deadline.max((Instant::now() + timeout).min(budget.limits().end + OVERTIME));
        let limits = Limits { deadline: deadline + OVERTIME.min(timeout), timeout, ..budget.limits() };
        let (mut report, mut monitor) = (Report::tested(0), Monitor::start());
        let seed = engine.options.seed ^ thread.reverse_bits();
        let mut campaign = Campaign::new(Runner::new(engine, start, self.subject, limits, seed), corpus);
        while Instant::now() < deadline && !engine.backend.is_cancelled() {
            match ResourceExhausted::catch(|| step(&mut campaign, deadline)) {
                Ok(Ok(true)) if !campaign.runner.is_full() => {}
                Ok(Ok(true)) => campaign.renew(),
                Ok(Ok(false)) => break,
                Ok(Err(refutation)) => {
                    report = Report::refuted(refutation);
                    break;
                }
                Err(_) => {
                    campaign.counts.skipped += MOST_SKIPPED / 2;
                    campaign.renew();
                }
            }
            monitor.update(corpus, campaign.counts.runs, campaign.runner.edges().covered);
            campaign.runner.explorer.report_work();
            if campaign.counts.is_exhausted || campaign.counts.is_futile() {
                break;
            }
        }
        corpus.lock().is_unsaved |= campaign.has_restored();
        corpus.lock().has_searched = true;
        let report = campaign.doubt.take().map(Report::unknown).into_iter().fold(report, Report::or);
        let Counts { runs, discarded, depth, .. } = campaign.counts;
        let (edges, targets) = (campaign.runner.edges().covered, campaign.runner.tally().by_name());
        monitor.update(corpus, runs, edges);
        let searched = Some(Searched { runs, discarded, depth, edges, targets, growth: monitor.into_growth() });
        (Report { code: campaign.runner.touched_code(), searched, ..report }, campaign.counts)
    }
}

/// `Tested` as soon as one generated input passes.
pub fn first_pass<M: Machine>(obligation: &Obligation<'_, M>, budget: &Budget) -> Report<M> {
    let (Some((start, script)), engine) = (obligation.script(), obligation.engine) else { return Report::tested(0) };
    let corpus = Corpus::default();
    let goal = Goal::new((engine, start), Subject::Script(script), &corpus, 1);
    let started = budget.time_used();
    let (report, counts) = goal.pursue(budget, 0, |campaign, _| {
        let is_late = budget.time_used() - started >= budget.timeout / 10;
        if is_late || campaign.counts.passed > 0 || campaign.counts.runs >= 8 * engine.options.random_tests {
            return Ok(false);
        }
        campaign.fuzz(|_| false).map(|()| true)
    });
    Report { searched: None, ..report.filter(Report::is_refuted).or(Report::tested(counts.passed)) }
}
