//! Failing paths, until each is confirmed by a replay, ruled out by the solver, or given up as a gap.

use crate::explore::{Explorer, Halt};
use crate::ledger::TIMEOUT_AT_FIRST;
use crate::state::State;
use crate::{Assignment, Gap, Located, Machine, Site};
use everypath_solver::{Answer, Doubt};
use everypath_term::{Substitution, Term};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

/// A query that takes longer is split on a merge.
const TIMEOUT_TO_SPLIT: Duration = Duration::from_millis(400);
const MOST_OVERTIME: Duration = Duration::from_secs(4);

/// A failing path that was neither confirmed nor ruled out yet.
pub struct Suspect<M: Machine> {
    conditions: Vec<Term>,
    sites: Vec<Site<M>>,
}

impl<M: Machine> Explorer<'_, M> {
    pub(crate) fn suspect(&mut self, state: &State<M>) -> Result<(), Halt<M>> {
        if let Some(generaliser) = self.generaliser.clone() {
            return generaliser.examine(self, &state.path);
        }
        let suspect = Suspect { conditions: state.path.conditions(), sites: self.context.backtrace(state) };
        let timeout = TIMEOUT_AT_FIRST.min(self.limits.timeout / 8) / (1 + self.ledger.suspects.len() as u32);
        self.examine(suspect, timeout)
    }

    fn examine(&mut self, suspect: Suspect<M>, timeout: Duration) -> Result<(), Halt<M>> {
        let answer = self.check_with_overtime(&suspect.conditions, timeout);
        self.conclude(suspect, answer)
    }

    /// A proof needs the answer sooner or later, so a solver that is getting on is not stopped.
    fn check_with_overtime(&mut self, conditions: &[Term], timeout: Duration) -> Answer {
        self.solver.overtime = Some(Instant::now() + MOST_OVERTIME.min(self.limits.time_left() / 4));
        let answer = self.check(conditions, timeout);
        self.solver.overtime = None;
        answer
    }

    /// Confirms a failure, rules it out, makes it a gap, or keeps it for when there is more time.
    fn conclude(&mut self, suspect: Suspect<M>, answer: Answer) -> Result<(), Halt<M>> {
        let gap = match answer {
            Answer::Unsat => return Ok(()),
            Answer::Unknown(Doubt::TimedOut) => {
                self.ledger.suspects.push(suspect);
                return Ok(());
            }
            Answer::Unknown(doubt) => Gap::Undecided(doubt),
            Answer::Sat(model) => match self.replay(Assignment::of_model(&self.terms, &model), u64::MAX) {
                Some(Ok(refutation)) => return Err(Halt::Refuted(refutation)),
                Some(Err(run)) => Gap::Unconfirmed(Box::new(run)),
                None => {
                    self.ledger.counterexample_to_induction = Some(Assignment::of_model(&self.terms, &model));
                    return Err(Halt::Exhausted(Gap::NotInductive));
                }
            },
        };
        self.add_gap(Located { gap, sites: suspect.sites });
        Ok(())
    }

    /// An exploration may never end, so halfway through its time the suspects get some of the rest.
    pub(crate) fn review_suspects(&mut self) -> Result<(), Halt<M>> {
        if self.ledger.suspects.is_empty() || self.ledger.has_reviewed {
            return Ok(());
        }
        let left = self.limits.time_left();
        self.ledger.has_reviewed = left < self.limits.timeout / 2;
        if self.ledger.has_reviewed { self.share_among_suspects(left / 2) } else { Ok(()) }
    }

    fn share_among_suspects(&mut self, time: Duration) -> Result<(), Halt<M>> {
        let (suspects, deadline) = (std::mem::take(&mut self.ledger.suspects), Instant::now() + time);
        let shares = (1..=suspects.len() as u32).rev();
        suspects.into_iter().zip(shares).try_for_each(|(suspect, share)| {
            self.examine(suspect, deadline.saturating_duration_since(Instant::now()) / share)
        })
    }

    /// Spends the remaining time on the suspects, and makes gaps of those that are left.
    pub fn settle_suspects(&mut self) -> Result<(), Halt<M>> {
        self.meter.is_winding_down = false;
        let (suspects, deadline) = (std::mem::take(&mut self.ledger.suspects), Instant::now());
        let (share, mut deadline) = (self.limits.time_left() / 4 / suspects.len().max(1) as u32, deadline);
        for suspect in suspects {
            deadline += share;
            let answer = self.check_by_cases(&suspect.conditions, deadline);
            self.conclude(suspect, answer.unwrap_or(Answer::Unknown(Doubt::TimedOut)))?;
        }
        if self.ledger.suspects.len() > 1 {
            self.share_among_suspects(self.limits.time_left() / 3)?;
        }
        // A proof needs every one of them, so none has to leave time for the next.
        for suspect in std::mem::take(&mut self.ledger.suspects) {
            self.examine(suspect, self.limits.time_left())?;
        }
        for suspect in std::mem::take(&mut self.ledger.suspects) {
            self.add_gap(Located { gap: Gap::Undecided(Doubt::TimedOut), sites: suspect.sites });
        }
        Ok(())
    }

    /// Asks about each side of the latest merge alone, and so on down. `None` if no merge is in `conditions`.
    fn check_by_cases(&mut self, conditions: &[Term], deadline: Instant) -> Option<Answer> {
        let nodes: FxHashSet<Term> = self.terms.nodes(conditions).into_iter().collect();
        let selector = self.selectors.iter().rev().copied().find(|selector| nodes.contains(selector))?;
        for holds in [true, false] {
            // The selector stays a condition of the case, where it must not be chosen again.
            let mut substitution = Substitution::from_iter([(selector, Term::bool(holds))]);
            let mut case: Vec<Term> = conditions.iter().map(|&it| substitution.apply(&mut self.terms, it)).collect();
            case.push(if holds { selector } else { self.terms.not(selector) });
            let left = || deadline.saturating_duration_since(Instant::now());
            let mut answer = self.check_with_overtime(&case, TIMEOUT_TO_SPLIT.min(left()));
            if matches!(answer, Answer::Unknown(Doubt::TimedOut)) && !left().is_zero() {
                let all = self.selectors.clone();
                self.selectors.retain(|&other| other != selector);
                let by_cases = self.check_by_cases(&case, deadline);
                self.selectors = all;
                answer = by_cases.unwrap_or_else(|| self.check(&case, left()));
            }
            if !matches!(answer, Answer::Unsat) {
                return Some(answer);
            }
        }
        Some(Answer::Unsat)
    }
}
