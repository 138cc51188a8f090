//! When induction over loops and recursion is tried, and with how much effort.

use super::pass::{Effort, Pass};
use crate::strategy::exploration::{Exploration, Outcome, explore};
use crate::strategy::{Board, Cut};
use crate::{Budget, Obligation, Report, Standing, Strategy};
use everypath_exec::{Gap, Machine};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// The first try is short, and holds up the search for deep failures.
const TIME_FOR_FIRST_TRY: Duration = Duration::from_secs(3);
const SHARE_OF_FIRST_TRY: f32 = 32.0;
const SHARE_OF_DEEP_TRY: f32 = 8.0;
const SHARE_OF_JOINT_TRY: f32 = 8.0;
/// Nested loops and trees have so many paths that even the first round of unrolling may never end.
const TIME_FOR_FIRST_ROUND: Duration = Duration::from_millis(200);
const TIMEOUT_OF_DEEP_QUERY: Duration = Duration::from_secs(2);
/// Each try may use what the failures of the earlier ones suggest.
const MOST_TRIES: usize = 5;

/// One for each round of unrolling, since a later round may meet more loops, one for long loops, and one
/// for all that is nested.
pub fn strategies<'a, M: Machine>(obligation: &'a Obligation<'a, M>, board: &'a Board<M>) -> Vec<Strategy<'a, M>> {
    if !obligation.engine.options.induction {
        return Vec::new();
    }
    let (rounds, wants_joint) = (board.cut.iter().enumerate(), Rc::<Cell<bool>>::default());
    let cut = rounds
        .flat_map(|(round, cut)| for_task(obligation, board, &wants_joint, move || Some((round, Some(cut.get()?)))));
    let long = for_task(obligation, board, &wants_joint, || {
        board.progress.has_long_loop.get().then(|| (board.round.get(), None))
    });
    cut.chain(long).chain([joint(obligation, board, wants_joint.clone())]).collect()
}

/// It takes over every loop and recursion that splits, so it need not wait to be told which were cut off.
fn joint<'a, M: Machine>(
    obligation: &'a Obligation<'a, M>,
    board: &'a Board<M>,
    is_wanted: Rc<Cell<bool>>,
) -> Strategy<'a, M> {
    let flag = is_wanted.clone();
    let strategy = Strategy::new(move |budget: Budget| {
        let none = Cut { loops: Vec::new(), recursions: Vec::new() };
        let cut = (!board.progress.has_long_loop.get()).then_some(&none);
        let round = board.cut.iter().position(|cut| cut.get().is_some()).unwrap_or(0);
        induct(obligation, board, &budget, (round, cut), (Effort::Joint, timeout_of_deep_query(&budget)), &flag).report
    });
    let began = Cell::new(None);
    strategy.with_share(move |standing: &Standing<'_, M>| {
        let Board { progress, round, cut, .. } = board;
        let is_lost =
            round.get() == 0 && cut[0].get().is_none() && progress.has_repeated.get() && !progress.has_gap.get();
        if !is_wanted.get() && began.get().is_none() && !(is_lost && standing.spent > TIME_FOR_FIRST_ROUND) {
            return 0.0;
        }
        first_try_share(&began, standing.spent, if is_wanted.get() { SHARE_OF_JOINT_TRY } else { 1.0 })
    })
}

/// `share` for the first seconds since it `began`, and then one.
fn first_try_share(began: &Cell<Option<Duration>>, spent: Duration, share: f32) -> f32 {
    began.set(began.get().or(Some(spent)));
    if began.get().is_some_and(|began| spent < began + TIME_FOR_FIRST_TRY) { share } else { 1.0 }
}

fn timeout_of_deep_query(budget: &Budget) -> Duration {
    TIMEOUT_OF_DEEP_QUERY.min(budget.timeout / 20)
}

/// A round, and what it has cut off. With nothing, the long loops are generalised.
type Task<'a, M> = (usize, Option<&'a Cut<M>>);

/// What an exploration with induction has come to.
struct Attempt<M: Machine> {
    report: Report<M>,
    /// Whether more time might have helped.
    has_doubted: bool,
    /// Whether `Effort::Deep` might.
    wants_more: bool,
}

/// They begin once there is a `task`. The deep one waits until it is seen to have something to propose.
fn for_task<'a, M: Machine>(
    obligation: &'a Obligation<'a, M>,
    board: &'a Board<M>,
    wants_joint: &Rc<Cell<bool>>,
    task: impl Fn() -> Option<Task<'a, M>> + Copy + 'a,
) -> [Strategy<'a, M>; 2] {
    let (share, wants_more, began) =
        (Rc::new(Cell::new(SHARE_OF_FIRST_TRY)), Rc::new(Cell::new(false)), Cell::new(None));
    let (own_share, is_deep_wanted) = (share.clone(), wants_more.clone());
    let (flag, deep_flag) = (wants_joint.clone(), wants_joint.clone());
    let has_recursion = move || task().is_some_and(|(_, cut)| cut.is_some_and(|cut| !cut.recursions.is_empty()));
    let shallow = Strategy::new(move |budget: Budget| {
        let mut report = Report::unknown(Gap::Untried);
        let Some(task) = task() else { return report };
        for time in [TIME_FOR_FIRST_TRY.min(budget.timeout / 5), budget.timeout / 4] {
            let (budget, mut has_doubted) = (budget.at_most(time), false);
            let timeout = budget.time_left() / 8;
            for effort in [Effort::Quick, Effort::Thorough] {
                let attempt = induct(obligation, board, &budget, task, (effort, timeout), &flag);
                if attempt.report.is_decisive() {
                    return attempt.report.or(report);
                }
                wants_more.set(wants_more.get() || attempt.wants_more);
                (report, has_doubted) = (attempt.report.or(report), has_doubted || attempt.has_doubted);
            }
            if !has_doubted {
                break;
            }
            own_share.set(1.0);
        }
        report
    });
    let deep = Strategy::new(move |budget: Budget| {
        let (budget, timeout) = (budget.at_most(budget.timeout * 3 / 4), timeout_of_deep_query(&budget));
        task().map_or(Report::unknown(Gap::Untried), |task| {
            induct(obligation, board, &budget, task, (Effort::Deep, timeout), &deep_flag).report
        })
    });
    let shallow = shallow.with_share(move |_| if task().is_none() || has_recursion() { 0.0 } else { share.get() });
    let deep = deep.with_share(move |standing: &Standing<'_, M>| {
        if !is_deep_wanted.get() && !has_recursion() {
            return 0.0;
        }
        first_try_share(&began, standing.spent, SHARE_OF_DEEP_TRY)
    });
    [shallow, deep]
}

/// `timeout` is for each query.
fn induct<M: Machine>(
    obligation: &Obligation<'_, M>,
    board: &Board<M>,
    budget: &Budget,
    (round, cut): Task<'_, M>,
    (effort, timeout): (Effort, Duration),
    wants_joint: &Rc<Cell<bool>>,
) -> Attempt<M> {
    let (mut has_doubted, mut wants_more) = (false, false);
    let report = explore(obligation, board, budget, |exploration| {
        let pass = Rc::new(Pass::new(cut, effort, timeout, wants_joint));
        exploration.explorer.set_generaliser(Some(pass.clone()));
        let is_one_recursion = cut.is_some_and(|cut| cut.loops.is_empty() && cut.recursions.len() == 1);
        exploration.explorer.context.axioms.allows_definitions = effort == Effort::Deep && !is_one_recursion;
        let report = try_until_stuck(exploration, &pass, round)?;
        has_doubted |= pass.has_doubted.get();
        wants_more = pass.wants_more.get()
            || !exploration.explorer.ledger.cut_recursions.is_empty()
            || exploration.explorer.context.axioms.wants_definitions;
        Ok(report)
    });
    Attempt {
        report: report.filter(Report::is_decisive),
        has_doubted: has_doubted || budget.time_left().is_zero(),
        wants_more,
    }
}

fn try_until_stuck<M: Machine>(
    exploration: &mut Exploration<'_, M>,
    pass: &Pass<M>,
    round: usize,
) -> Outcome<Report<M>, M> {
    let mut tries = 0;
    loop {
        exploration.run_round(round)?;
        let (proofs, has_learnt) = (pass.proofs.take(), pass.has_learnt.take());
        if exploration.gaps().is_empty() {
            return exploration.conclude(proofs);
        }
        pass.counters.take();
        pass.shared_claims.take();
        if pass.starts_anew.take() && !exploration.budget.time_left().is_zero() {
            // With the same names, the answers to earlier queries serve again.
            pass.variables.take();
            // The objects of the iterations that are now left out would only add cases.
            exploration.explorer.context.tags.clear();
            continue;
        }
        let (recursions, axioms) = (&mut *pass.recursions.borrow_mut(), &mut exploration.explorer.context.axioms);
        let has_learnt = recursions.begin_round(&exploration.explorer.ledger.cut_recursions) || has_learnt;
        tries += 1;
        if pass.effort < Effort::Deep || exploration.budget.time_left().is_zero() {
            return Ok(Report::unknown(Gap::Untried));
        } else if has_learnt && tries < MOST_TRIES {
            // A definition makes every query harder, so the first hints are tried without.
            axioms.allows_definitions |= tries > 1 && pass.effort == Effort::Deep;
        } else if pass.has_loops.get() && !pass.has_closed_forms.replace(true) {
            tries = MOST_TRIES / 2;
        } else if recursions.has_begun && !std::mem::replace(&mut recursions.skips_first_level, true) {
            (tries, axioms.allows_definitions) = (MOST_TRIES / 2, false);
        } else {
            return Ok(Report::unknown(Gap::Untried));
        }
    }
}
