//! When induction over loops and recursion is tried, and with how much effort.

use super::Prover;
use super::definitions::Call;
use super::recursion::Recursions;
use crate::strategy::exploration::{Exploration, Outcome, explore};
use crate::strategy::{Board, Cut};
use crate::{Budget, Method, Obligation, Report, Standing, Strategy};
use everypath_exec::{
    Activation, Explorer, Gap, Generaliser, Halt, Machine, Path, Pc, Site, State, States, SummaryKey,
};
use everypath_term::Term;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

/// A loop on known conditions is generalised after this many iterations, once such a loop has run too long.
const MOST_KNOWN_ITERATIONS: usize = 300;
/// The first try is short, and holds up the search for deep failures.
const TIME_FOR_FIRST_TRY: Duration = Duration::from_secs(3);
const SHARE_OF_FIRST_TRY: f32 = 32.0;
const SHARE_OF_DEEP_TRY: f32 = 8.0;
const TIMEOUT_OF_DEEP_QUERY: Duration = Duration::from_secs(2);
/// Each try may use what the failures of the earlier ones suggest.
const MOST_TRIES: usize = 5;

/// What is proposed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Effort {
    /// Bounds on the number of iterations, and the user's own invariants.
    Quick,
    /// Also relations between numbers.
    Thorough,
    /// Also claims about all the cells of an array, and about functions that are defined by recursion.
    Deep,
}

/// The settings and results of one exploration with induction.
pub(super) struct Pass<M: Machine> {
    /// The heads of the loops that unrolling had to cut off.
    loops: Vec<Site<M>>,
    generalises_long_loops: bool,
    /// The heads of those that change references. Their first iterations would only multiply the paths and the objects.
    pub over_objects: RefCell<Vec<Site<M>>>,
    pub recursions: RefCell<Recursions<M>>,
    pub effort: Effort,
    /// Whether a loop was seen for which `Effort::Deep` has candidates.
    pub wants_more: Cell<bool>,
    /// Those that failing paths spoke of.
    pub calls: RefCell<Vec<Call>>,
    /// Whether the last failure has suggested a new candidate.
    pub has_learnt: Cell<bool>,
    /// Whether to propose claims about the fields that no loop is seen to test, and whether there were any.
    pub proposes_all_fields: Cell<bool>,
    pub has_left_out_fields: Cell<bool>,
    /// Whether a loop was seen that `number_theory` has something for.
    pub uses_theorems: Cell<bool>,
    /// How many are under way.
    pub dry_runs: Cell<usize>,
    /// Whether a dry run only looks at what is tested after a loop.
    pub is_looking_ahead: Cell<bool>,
    /// Whether the round has ended only to start anew.
    pub starts_anew: Cell<bool>,
    pub timeout: Duration,
    /// Whether more time might have helped.
    pub has_doubted: Cell<bool>,
    pub proofs: RefCell<Vec<Method<Site<M>>>>,
    /// The variables that count iterations.
    pub counters: RefCell<Vec<Term>>,
    /// How many variables it has made.
    pub variables: Cell<u32>,
}

impl<M: Machine> Generaliser<M> for Pass<M> {
    fn takes_over(&self, routine: &M::Routine, pc: Pc, iterations: usize, unknown: usize, bound: usize) -> bool {
        let was_cut = || self.loops.iter().any(|head| head.pc == pc && head.routine == *routine);
        // A loop over an array that an earlier loop has filled met no bound, since that one did.
        let follows_another = self.effort == Effort::Deep && !self.counters.borrow().is_empty();
        unknown > bound
            || (unknown > 0 && (follows_another || was_cut()))
            || (self.generalises_long_loops && iterations > MOST_KNOWN_ITERATIONS)
    }

    fn takes_over_at_once(&self, routine: &M::Routine, pc: Pc) -> bool {
        self.over_objects.borrow().iter().any(|head| head.pc == pc && head.routine == *routine)
    }

    fn generalise(
        &self,
        explorer: &mut Explorer<'_, M>,
        run: &mut Activation<'_, M>,
        entry: &State<M>,
        ranks: [u32; 2],
    ) -> Result<(), Halt<M>> {
        Prover { explorer, pass: self }.induct(run, entry, ranks)
    }

    fn call(
        &self,
        explorer: &mut Explorer<'_, M>,
        key: &SummaryKey<M>,
        state: &State<M>,
    ) -> Option<Result<States<M>, Halt<M>>> {
        Prover { explorer, pass: self }.call(key, state)
    }

    fn examine(&self, explorer: &mut Explorer<'_, M>, failing: &Path) -> Result<(), Halt<M>> {
        Prover { explorer, pass: self }.examine(failing)
    }
}

/// One for each round of unrolling, since a later round may meet more loops, and one for long loops.
pub fn strategies<'a, M: Machine>(obligation: &'a Obligation<'a, M>, board: &'a Board<M>) -> Vec<Strategy<'a, M>> {
    if !obligation.engine.options.induction {
        return Vec::new();
    }
    let rounds = board.cut.iter().enumerate();
    let cut = rounds.flat_map(|(round, cut)| for_task(obligation, board, move || Some((round, Some(cut.get()?)))));
    let long = for_task(obligation, board, || board.progress.has_long_loop.get().then(|| (board.round.get(), None)));
    cut.chain(long).collect()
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
    task: impl Fn() -> Option<Task<'a, M>> + Copy + 'a,
) -> [Strategy<'a, M>; 2] {
    let (share, wants_more, began) =
        (Rc::new(Cell::new(SHARE_OF_FIRST_TRY)), Rc::new(Cell::new(false)), Cell::new(None));
    let (own_share, is_deep_wanted) = (share.clone(), wants_more.clone());
    let has_recursion = move || task().is_some_and(|(_, cut)| cut.is_some_and(|cut| !cut.recursions.is_empty()));
    let shallow = Strategy::new(move |budget: Budget| {
        let mut report = Report::unknown(Gap::Untried);
        let Some(task) = task() else { return report };
        for time in [TIME_FOR_FIRST_TRY.min(budget.timeout / 5), budget.timeout / 4] {
            let (budget, mut has_doubted) = (budget.at_most(time), false);
            let timeout = budget.time_left() / 8;
            for effort in [Effort::Quick, Effort::Thorough] {
                let attempt = induct(obligation, board, &budget, task, effort, timeout);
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
        let (budget, timeout) =
            (budget.at_most(budget.timeout * 3 / 4), TIMEOUT_OF_DEEP_QUERY.min(budget.timeout / 20));
        task().map_or(Report::unknown(Gap::Untried), |task| {
            induct(obligation, board, &budget, task, Effort::Deep, timeout).report
        })
    });
    let shallow = shallow.with_share(move |_| if task().is_none() || has_recursion() { 0.0 } else { share.get() });
    let deep = deep.with_share(move |standing: &Standing<'_, M>| {
        if !is_deep_wanted.get() && !has_recursion() {
            return 0.0;
        }
        began.set(began.get().or(Some(standing.spent)));
        if began.get().is_some_and(|began| standing.spent < began + TIME_FOR_FIRST_TRY) {
            SHARE_OF_DEEP_TRY
        } else {
            1.0
        }
    });
    [shallow, deep]
}

/// `timeout` is for each query.
fn induct<M: Machine>(
    obligation: &Obligation<'_, M>,
    board: &Board<M>,
    budget: &Budget,
    (round, cut): Task<'_, M>,
    effort: Effort,
    timeout: Duration,
) -> Attempt<M> {
    let (loops, recursions) = cut.map_or((&[][..], &[][..]), |cut| (&cut.loops[..], &cut.recursions[..]));
    let (mut has_doubted, mut wants_more) = (false, false);
    let report = explore(obligation, board, budget, |exploration| {
        let pass = Rc::new(Pass {
            loops: loops.to_vec(),
            generalises_long_loops: cut.is_none(),
            recursions: RefCell::new(Recursions::new(recursions.to_vec())),
            effort,
            wants_more: Cell::default(),
            calls: RefCell::default(),
            has_learnt: Cell::default(),
            proposes_all_fields: Cell::default(),
            has_left_out_fields: Cell::default(),
            uses_theorems: Cell::default(),
            dry_runs: Cell::default(),
            is_looking_ahead: Cell::default(),
            starts_anew: Cell::default(),
            over_objects: RefCell::default(),
            timeout,
            has_doubted: Cell::default(),
            proofs: RefCell::default(),
            counters: RefCell::default(),
            variables: Cell::default(),
        });
        exploration.explorer.set_generaliser(Some(pass.clone()));
        let is_one_recursion = loops.is_empty() && recursions.len() == 1;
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
        if pass.starts_anew.take() && !exploration.budget.time_left().is_zero() {
            // With the same names, the answers to earlier queries serve again.
            pass.variables.take();
            continue;
        }
        let (recursions, axioms) = (&mut *pass.recursions.borrow_mut(), &mut exploration.explorer.context.axioms);
        let has_learnt = recursions.begin_round(&exploration.explorer.ledger.cut_recursions) || has_learnt;
        tries += 1;
        if pass.effort < Effort::Deep || exploration.budget.time_left().is_zero() {
            return Ok(Report::unknown(Gap::Untried));
        } else if has_learnt && tries < MOST_TRIES {
            // A definition makes every query harder, so the first hints are tried without.
            axioms.allows_definitions |= tries > 1;
        } else if recursions.has_begun && !std::mem::replace(&mut recursions.skips_first_level, true) {
            (tries, axioms.allows_definitions) = (MOST_TRIES / 2, false);
        } else {
            return Ok(Report::unknown(Gap::Untried));
        }
    }
}
