//! Explores an obligation in one arena. A proof about a machine is made here, from a ledger with nothing left open.

use super::{Board, search};
use crate::obligation::Goal;
use crate::report::relevance;
use crate::{Budget, Method, Obligation, Proof, Report, Verdict, extremes};
use everypath_exec::{Assumption, Explorer, Gap, Halt, Inputs, Located, Machine, Path, Refutation, Site, States};
use everypath_solver::Answer;
use everypath_term::ResourceExhausted;
use std::time::{Duration, Instant};

/// The time for a first look at whether a path is feasible.
const SHORT_TIMEOUT: Duration = Duration::from_millis(300);

/// The error is a refutation, which ends the work from wherever it is found.
pub type Outcome<T, M> = Result<T, Box<Refutation<M>>>;

pub struct Exploration<'e, M: Machine> {
    pub explorer: Explorer<'e, M>,
    pub budget: &'e Budget,
    obligation: &'e Obligation<'e, M>,
    board: &'e Board<M>,
    /// What the last round left open.
    gaps: Vec<Located<Site<M>>>,
    /// The states that got to the end in the last round.
    passing: States<M>,
    rejected_paths: usize,
}

#[derive(PartialEq)]
enum Reachable {
    Yes,
    No,
    Unknown,
}

/// Runs `work`, and again in a fresh arena for as long as its proof rests on something that it saw to be false,
/// or it needs costs that it did not count.
pub fn explore<'e, M: Machine>(
    obligation: &'e Obligation<'e, M>,
    board: &'e Board<M>,
    budget: &'e Budget,
    mut work: impl FnMut(&mut Exploration<'e, M>) -> Outcome<Report<M>, M>,
) -> Report<M> {
    let (mut preimages, mut is_metered) = (None, obligation.is_metered);
    loop {
        let mut explorer = Explorer::new(obligation.engine, Inputs::Symbolic, budget.limits());
        (explorer.property, explorer.case) = (obligation.script(), obligation.case);
        explorer.calls.uses_summaries = obligation.engine.options.summaries && preimages.is_none();
        explorer.context.is_metered = is_metered;
        if !obligation.lemmas.is_empty() {
            explorer.assume_statements(obligation.lemmas.iter().map(|lemma| &*lemma.statement));
        }
        preimages.iter().for_each(|known| explorer.terms.learn_preimages(known));
        let (gaps, passing) = (vec![Gap::Untried.into()], Vec::new());
        let mut exploration = Exploration { explorer, budget, obligation, board, gaps, passing, rejected_paths: 0 };
        let outcome = ResourceExhausted::catch(|| work(&mut exploration).unwrap_or_else(Report::refuted));
        let mut report = outcome.unwrap_or_else(|resource| Report::unknown(Gap::from(resource)));
        let Exploration { mut explorer, rejected_paths, .. } = exploration;
        explorer.terms.alarm = None;
        if explorer.ledger.needs_metering && !report.is_refuted() && !budget.time_left().is_zero() {
            is_metered = true;
            continue;
        }
        preimages = report.proof().and_then(|_| explorer.hashes_for_another_run());
        if preimages.is_none() {
            (report.code, report.effort) = (explorer.touched_code(), explorer.effort());
            return Report { rejected_paths, ..report };
        }
    }
}

impl<M: Machine> Exploration<'_, M> {
    pub fn gaps(&self) -> &[Located<Site<M>>] {
        &self.gaps
    }

    pub fn run_round(&mut self, round: usize) -> Outcome<(), M> {
        self.run_paths(round).and_then(|()| self.settle(round))
    }

    /// The first half of a round.
    pub fn run_paths(&mut self, round: usize) -> Outcome<(), M> {
        (self.gaps, self.passing) = (vec![Gap::Untried.into()], Vec::new());
        let explorer = &mut self.explorer;
        (explorer.context.round, explorer.ledger.most_iterations, explorer.ledger.most_values) = (round, 0, 0);
        explorer.ledger.cut_loops.clear();
        explorer.ledger.cut_recursions.clear();
        let ended = match self.obligation.goal {
            Goal::Script(start, script) => explorer.run_property(start, script),
            Goal::Inductive(exploring, _) => exploring(explorer),
        };
        match ended {
            Ok(passing) => self.passing = passing,
            Err(halt) => self.account_for(halt)?,
        }
        Ok(())
    }

    /// The second, which decides the failures that are still open.
    pub fn settle(&mut self, round: usize) -> Outcome<(), M> {
        if !self.explorer.ledger.gaps.iter().any(|located| located.gap == Gap::NotInductive) {
            self.explorer.settle_suspects().or_else(|halt| self.account_for(halt))?;
        }
        if let (Goal::Inductive(_, listener), Some(inputs)) =
            (&self.obligation.goal, self.explorer.ledger.counterexample_to_induction.take())
        {
            listener(&inputs, round);
        }
        let rejections = std::mem::take(&mut self.explorer.ledger.rejections);
        let (started, time) = (Instant::now(), M::TIME_TO_COUNT_REJECTIONS.min(self.budget.time_left() / 20));
        let is_real = |path: &&Path| {
            matches!(self.explorer.check(&path.conditions(), time.saturating_sub(started.elapsed())), Answer::Sat(_))
        };
        self.rejected_paths = self.rejected_paths.max(rejections.iter().filter(is_real).count());
        self.gaps = std::mem::take(&mut self.explorer.ledger.gaps);
        Ok(())
    }

    fn account_for(&mut self, halt: Halt<M>) -> Outcome<(), M> {
        match halt {
            Halt::Refuted(refutation) => return Err(refutation),
            Halt::Exhausted(gap) => self.explorer.add_gap(gap.into()),
            Halt::Abandoned => unreachable!("only a summary is abandoned"),
        }
        Ok(())
    }

    /// What the last round showed. It generalised loops and recursions by the `inductions`.
    pub fn conclude(&mut self, inductions: Vec<Method<Site<M>>>) -> Outcome<Report<M>, M> {
        let as_bound = |Located { gap, sites }: &Located<Site<M>>| match gap {
            Gap::Bound(bound) => Some((bound.clone(), sites.clone())),
            _ => None,
        };
        let Some(bounds) = self.gaps.iter().map(as_bound).collect::<Option<Vec<_>>>() else {
            let most_relevant = self.gaps.iter().rev().max_by_key(|located| relevance(&located.gap));
            return Ok(Report::unknown(most_relevant.expect("one of them is no bound").clone()));
        };
        let reachable = self.reachable(inductions.is_empty() && self.obligation.lemmas.is_empty())?;
        if let Some((bound, sites)) = bounds.first().filter(|_| reachable != Reachable::Yes) {
            return Ok(Report::unknown(Located { gap: Gap::NeverFinishes(bound.clone()), sites: sites.clone() }));
        }
        let mut extremes = None;
        if let Some(cell) = self.obligation.measured.filter(|_| bounds.is_empty() && reachable != Reachable::No) {
            extremes = extremes::find(&mut self.explorer, &self.passing, cell);
            if extremes.is_none() {
                return Ok(Report::unknown(Gap::NoExtremes));
            }
        }

        let mut methods = inductions;
        let ledger = &self.explorer.ledger;
        methods.extend((ledger.most_iterations > 0).then_some(Method::Unrolling(ledger.most_iterations)));
        methods.extend((ledger.most_values > 0).then_some(Method::Cases(ledger.most_values)));
        let (mut premises, coverage) = (self.explorer.premises(), self.explorer.coverage());
        premises.assumptions.extend((reachable == Reachable::Unknown).then_some(Assumption::Reachable));
        let mut proof = Proof { premises, methods, bounds, depth: self.explorer.context.round };
        self.obligation.lemmas.iter().for_each(|lemma| lemma.support(&mut proof));
        let verdict = match reachable {
            Reachable::No => Verdict::Vacuous(proof),
            _ if proof.bounds.is_empty() => Verdict::Proved(proof),
            _ => Verdict::Bounded(proof),
        };
        Ok(Report { coverage, extremes, ..Report::of(verdict) })
    }

    /// Whether any input gets to the end. An invariant may let inputs through that its loop does not, so unless the
    /// round `is_exact`, only a real run can say yes.
    fn reachable(&mut self, is_exact: bool) -> Outcome<Reachable, M> {
        let mut open: Vec<Path> = self.passing.iter().map(|state| state.path.clone()).collect();
        for timeout in [Some(Duration::ZERO), Some(SHORT_TIMEOUT), None] {
            let is_known = self.board.is_reachable.get() && self.gaps.is_empty() && !open.is_empty();
            if is_known || (timeout.is_none() && self.passes_a_test()?) {
                return Ok(Reachable::Yes);
            }
            let timeout = timeout.unwrap_or(self.budget.time_left() / 2 / open.len().max(1) as u32);
            for path in std::mem::take(&mut open) {
                match self.explorer.check(&path.conditions(), timeout) {
                    Answer::Sat(_) if is_exact || self.passes_a_test()? => {
                        self.board.is_reachable.set(true);
                        return Ok(Reachable::Yes);
                    }
                    Answer::Sat(_) => return Ok(Reachable::Unknown),
                    Answer::Unsat => {}
                    Answer::Unknown(_) => open.push(path),
                }
            }
            if open.is_empty() {
                return Ok(Reachable::No);
            }
        }
        Ok(Reachable::Unknown)
    }

    fn passes_a_test(&mut self) -> Outcome<bool, M> {
        let report = search::first_pass(self.obligation, self.budget);
        self.explorer.depend_on_all(report.code);
        match report.verdict {
            Verdict::Refuted(refutation) => Err(refutation),
            Verdict::Tested(..) => {
                self.board.is_reachable.set(true);
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}
