//! When induction over a loop is tried, and with how much effort.

use super::Prover;
use crate::strategy::Board;
use crate::strategy::exploration::explore;
use crate::{Budget, Induction, Obligation, Report, Standing, Strategy};
use everypath_exec::{Activation, Explorer, Gap, Generaliser, Halt, Machine, Path, Pc, Site, State};
use everypath_term::Term;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

/// A loop on known conditions is generalised after this many iterations, once such a loop has run too long.
const MOST_KNOWN_ITERATIONS: usize = 300;
/// The first try is short, and holds up the search for deep failures.
const TIME_FOR_FIRST_TRY: Duration = Duration::from_secs(3);
const SHARE_OF_FIRST_TRY: f32 = 32.0;

/// The settings and results of one exploration with induction.
pub(super) struct Pass<M: Machine> {
    /// The heads of the loops that unrolling had to cut off. Without any, the long loops are generalised.
    loops: Vec<Site<M>>,
    /// Whether to propose more than bounds on the number of iterations and the user's own invariants.
    pub is_thorough: bool,
    pub timeout: Duration,
    /// Whether more time might have helped.
    pub has_doubted: Cell<bool>,
    pub proofs: RefCell<Vec<Induction<Site<M>>>>,
    /// The variables that count iterations.
    pub counters: RefCell<Vec<Term>>,
    /// How many variables it has made.
    pub variables: Cell<u32>,
}

impl<M: Machine> Generaliser<M> for Pass<M> {
    fn takes_over(&self, routine: &M::Routine, pc: Pc, iterations: usize, unknown: usize, bound: usize) -> bool {
        let was_cut = || self.loops.iter().any(|head| head.pc == pc && head.routine == *routine);
        unknown > bound || (unknown > 0 && was_cut()) || (self.loops.is_empty() && iterations > MOST_KNOWN_ITERATIONS)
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

    fn examine(&self, explorer: &mut Explorer<'_, M>, failing: &Path) -> Result<(), Halt<M>> {
        Prover { explorer, pass: self }.examine(failing)
    }
}

/// One for each round of unrolling, since a later round may meet more loops, and one for long loops.
pub fn strategies<'a, M: Machine>(obligation: &'a Obligation<'a, M>, board: &'a Board<M>) -> Vec<Strategy<'a, M>> {
    if !obligation.engine.options.induction {
        return Vec::new();
    }
    let rounds = board.cut_loops.iter().enumerate();
    let cut = rounds.map(|(round, loops)| strategy(obligation, board, move || Some((round, &loops.get()?[..]))));
    let long = strategy(obligation, board, || board.progress.has_long_loop.get().then(|| (board.round.get(), &[][..])));
    cut.chain([long]).collect()
}

/// It begins once `task` gives a round and its loops.
fn strategy<'a, M: Machine>(
    obligation: &'a Obligation<'a, M>,
    board: &'a Board<M>,
    task: impl Fn() -> Option<(usize, &'a [Site<M>])> + Copy + 'a,
) -> Strategy<'a, M> {
    let share = Rc::new(Cell::new(SHARE_OF_FIRST_TRY));
    let own_share = share.clone();
    let strategy = Strategy::new(move |budget: Budget| {
        let Some((round, loops)) = task() else { return Report::unknown(Gap::Untried) };
        let first = budget.at_most(TIME_FOR_FIRST_TRY.min(budget.timeout / 5));
        let (report, has_doubted) = induct(obligation, board, &first, round, loops);
        if report.is_decisive() || !has_doubted || budget.time_left().is_zero() {
            return report;
        }
        own_share.set(1.0);
        induct(obligation, board, &budget.at_most(budget.timeout / 4), round, loops).0.or(report)
    });
    strategy.with_share(move |_: &Standing<'_, M>| task().map_or(0.0, |_| share.get()))
}

/// Also returns whether more time might have helped.
fn induct<M: Machine>(
    obligation: &Obligation<'_, M>,
    board: &Board<M>,
    budget: &Budget,
    round: usize,
    loops: &[Site<M>],
) -> (Report<M>, bool) {
    let (mut report, mut has_doubted, timeout) = (Report::unknown(Gap::Untried), false, budget.time_left() / 8);
    for is_thorough in [false, true] {
        let attempt = explore(obligation, board, budget, |exploration| {
            let (doubt, proofs, counters, variables) = Default::default();
            let loops = loops.to_vec();
            let pass = Rc::new(Pass { loops, is_thorough, timeout, has_doubted: doubt, proofs, counters, variables });
            exploration.explorer.set_generaliser(Some(pass.clone()));
            exploration.run_round(round)?;
            has_doubted |= pass.has_doubted.get();
            match exploration.gaps() {
                [] => exploration.conclude(pass.proofs.take()),
                _ => Ok(Report::unknown(Gap::Untried)),
            }
        });
        report = attempt.filter(Report::is_decisive).or(report);
        if report.is_decisive() {
            break;
        }
    }
    (report, has_doubted || budget.time_left().is_zero())
}
