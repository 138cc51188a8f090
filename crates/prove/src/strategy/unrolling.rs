//! Runs every path, with bounds on loops and cases that rise round by round.
//!
//! Merging makes few paths but hard queries, and so may a summary. Which is better cannot be told beforehand, so once
//! the first strategy has done either and is slow, others run beside it that do without.

use super::exploration::{Exploration, Outcome, explore};
use super::{Board, Cut, HEAD_START};
use crate::{Obligation, Report, Standing, Strategy, Verdict};
use everypath_exec::{BOUNDS, Bound, Explorer, Gap, Located, Machine, Progress, Site};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

/// How many times as long as a round the next one is expected to take.
const GROWTH: [u32; BOUNDS.len() - 1] = [6, 12, 400];
/// An exploration that has split so often is probably lost in its paths, and its share halves.
const MANY_SPLITS: f32 = 1500.0;
const LEAST_SHARE: f32 = 1.0 / 16.0;
/// A rival gets one part in so many of the memory that the first strategy does.
const PARTS_OF_MEMORY: isize = 3;

pub fn strategies<'a, M: Machine>(obligation: &'a Obligation<'a, M>, board: &'a Board<M>) -> Vec<Strategy<'a, M>> {
    let first = Strategy::new(move |budget| {
        explore(obligation, board, &budget, |exploration| {
            exploration.explorer.progress = board.progress.clone();
            deepen(exploration, &board.round, board, &board.is_deepening)
        })
    });
    let (has_merged, has_used_summary) = (&board.progress.has_merged, &board.progress.has_used_summary);
    // A summary holds the merges of whoever made it.
    let unmerged =
        rival(obligation, board, false, || if has_merged.get() || has_used_summary.get() { 1.0 } else { 0.0 });
    // Where nothing may merge, this one would repeat the other.
    let may_merge = obligation.engine.options.merge;
    let inlined =
        rival(obligation, board, true, move || match (may_merge && has_used_summary.get(), has_merged.get()) {
            (false, _) => 0.0,
            (true, false) => 0.25,
            (true, true) => 0.125,
        });
    vec![first, unmerged, inlined]
}

/// An exploration without summaries.
fn rival<'a, M: Machine>(
    obligation: &'a Obligation<'a, M>,
    board: &'a Board<M>,
    merges: bool,
    full_share: impl Fn() -> f32 + 'a,
) -> Strategy<'a, M> {
    let (progress, round) = (Rc::<Progress>::default(), Rc::new(Cell::new(0)));
    let (own_progress, own_round) = (progress.clone(), round.clone());
    let strategy = Strategy::new(move |budget| {
        explore(obligation, board, &budget, |exploration| {
            let explorer = &mut exploration.explorer;
            (explorer.progress, explorer.calls.uses_summaries) = (own_progress.clone(), false);
            explorer.merges &= merges;
            explorer.terms.limit_memory(PARTS_OF_MEMORY);
            deepen(exploration, &own_round, board, &Cell::default())
        })
    });
    strategy.with_share(move |standing: &Standing<'_, M>| {
        let is_outrun = match standing.best.verdict() {
            Verdict::Bounded(proof) => proof.depth >= round.get(),
            _ => standing.best.gap().is_some_and(|gap| *gap == Gap::NotInductive || progress.has_gap.get()),
        };
        if is_outrun || (standing.spent < HEAD_START && !standing.is_idle) {
            return 0.0;
        }
        board.need_for_rivals(standing)
            * full_share()
            * LEAST_SHARE.max(1.0 / (1.0 + (progress.splits.get() as f32 / MANY_SPLITS).powi(2)))
    })
}

impl<M: Machine> Board<M> {
    /// Notes the loops and recursions that were cut off, if there are more than `known`, and nothing else is in the way.
    fn offer_to_induction(&self, round: usize, explorer: &Explorer<'_, M>, known: &mut usize) {
        let Explorer { ledger, context, .. } = explorer;
        let (loops, recursions) = (&ledger.cut_loops, &ledger.cut_recursions);
        let is_inductive = |gap: &Located<Site<M>>| {
            let is_loop = gap.sites.first().is_some_and(|site| loops.iter().any(|it| it.pc == site.pc));
            let is_open = matches!(gap.gap, Gap::Bound(Bound::Recursion(_)) | Gap::Undecided(_));
            let is_length = matches!(gap.gap, Gap::Bound(Bound::Values(..))) && context.axioms.wants_arrays;
            is_loop || is_open || is_length || context.axioms.wants_definitions
        };
        let count =
            loops.len() + recursions.len() + usize::from(context.axioms.wants_arrays && !ledger.gaps.is_empty());
        if ledger.gaps.iter().all(is_inductive) && std::mem::replace(known, count) != count {
            self.cut[round].get_or_init(|| Cut { loops: loops.clone(), recursions: recursions.clone() });
        }
    }
}

/// Tells `board` of the loops and recursions that are worth a try at induction.
fn deepen<M: Machine>(
    exploration: &mut Exploration<'_, M>,
    round: &Cell<usize>,
    board: &Board<M>,
    is_deepening: &Cell<bool>,
) -> Outcome<Report<M>, M> {
    let (mut bounded, mut earlier_gaps, mut known_loops) = (None, Vec::new(), 0);
    round.set(0);
    loop {
        let started = Instant::now();
        exploration.run_paths(round.get())?;
        // A solver may take all the time for a failure after a few iterations, which induction rules out at once.
        board.offer_to_induction(round.get(), &exploration.explorer, &mut known_loops);
        exploration.settle(round.get())?;
        let took = started.elapsed();
        let report = exploration.conclude(Vec::new())?;
        let gaps: Vec<Gap> = exploration.gaps().iter().map(|located| located.gap.clone()).collect();
        match report.gap() {
            _ if report.is_decisive() => return Ok(report),
            None | Some(Gap::NeverFinishes(_)) => {}
            Some(Gap::Unsupported(_)) => return Ok(report),
            Some(gap) if gap.is_solver_timeout() && bounded.is_none() && exploration.budget.time_left() > took => {
                exploration.explorer.limits.timeout = exploration.explorer.limits.timeout.saturating_mul(4);
                continue;
            }
            Some(_) => return Ok(bounded.unwrap_or(report)),
        }

        let time_left = match report.proof() {
            Some(_) => exploration.budget.deepen_until.saturating_duration_since(Instant::now()),
            None => exploration.budget.time_left(),
        };
        // Bounds that the user fixed do not grow.
        let is_last = std::mem::replace(&mut earlier_gaps, gaps) == earlier_gaps
            || GROWTH.get(round.get()).is_none_or(|&growth| took * growth > time_left);
        match (is_last, report.proof()) {
            (true, Some(_)) => return Ok(report),
            (true, None) => return Ok(bounded.unwrap_or(report)),
            (false, Some(_)) => {
                is_deepening.set(true);
                bounded = Some(report);
            }
            (false, None) => {}
        }
        round.set(round.get() + 1);
    }
}
