//! The ledger of paths that did not simply pass. A path leaves an exploration through here, or because it is
//! infeasible or an assumption discards it. In a summary, everything here goes to the residual instead.

use crate::concrete::{Replay, replay};
use crate::explore::{Explorer, Halt};
use crate::inputs::Assignment;
use crate::path::Path;
use crate::state::State;
use crate::{Gap, GapKind, Machine, Site};
use everypath_solver::{Answer, Doubt};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// For a check that only saves work.
const PATIENCE_TO_PRUNE: Duration = Duration::from_millis(60);
/// For a check that a verdict may hang on, while other paths wait.
const PATIENCE_AT_FIRST: Duration = Duration::from_millis(1000);
const MOST_REJECTIONS_COUNTED: usize = 100;

/// A failing path that was neither confirmed nor ruled out yet.
pub struct Suspect<M: Machine> {
    pub path: Path,
    pub sites: Vec<Site<M>>,
}

type Events<M> = Rc<Vec<<M as Machine>::Event>>;

pub struct Ledger<M: Machine> {
    pub gaps: Vec<Gap<M>>,
    pub suspects: Vec<Suspect<M>>,
    /// In a concrete run, how the first failing path ended.
    pub failure: Option<(M::Failure, Events<M>)>,
    pub rejections: Vec<Path>,
    /// Time spent on checks that pruned nothing.
    wasted: Duration,
}

impl<M: Machine> Default for Ledger<M> {
    fn default() -> Self {
        Ledger { gaps: Vec::new(), suspects: Vec::new(), failure: None, rejections: Vec::new(), wasted: Duration::ZERO }
    }
}

impl<M: Machine> Ledger<M> {
    pub fn add_gap(&mut self, kind: GapKind, text: String, sites: Vec<Site<M>>) {
        let gap = Gap { kind, text, sites };
        if !self.gaps.iter().any(|known| known.is_like(&gap)) {
            self.gaps.push(gap);
        }
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// False only if `path` is infeasible. Gives up on the solver once such checks have cost too much.
    pub fn seems_feasible(&mut self, path: &Path) -> bool {
        let has_credit = self.ledger.wasted < PATIENCE_TO_PRUNE * 5;
        !self.context.scopes.is_empty()
            || path.mark_examined()
            || self.survives(path, if has_credit { PATIENCE_TO_PRUNE } else { Duration::ZERO })
    }

    /// False only if `path` is infeasible.
    pub fn may_be_feasible(&mut self, path: &Path) -> bool {
        path.mark_examined();
        let has_credit = self.ledger.wasted < self.engine.options.timeout / 10;
        self.survives(path, if has_credit { PATIENCE_AT_FIRST } else { PATIENCE_TO_PRUNE })
    }

    fn survives(&mut self, path: &Path, patience: Duration) -> bool {
        let started = Instant::now();
        let survives = !matches!(self.check(&path.conditions(), patience), Answer::Unsat);
        if survives {
            self.ledger.wasted += started.elapsed();
        }
        survives
    }

    pub fn is_rehearsing(&self) -> bool {
        self.context.scopes.is_empty() && self.induction.as_ref().is_some_and(|pass| pass.overheard.is_some())
    }

    /// Returns false outside a summary or a rehearsal.
    pub fn add_to_residual(&mut self, state: &State<M>) -> bool {
        let Some(scope) = self.context.scopes.last_mut() else {
            let overheard = self.induction.as_mut().and_then(|pass| pass.overheard.as_mut());
            return overheard.map(|paths| paths.push(state.path.clone())).is_some();
        };
        scope.residual.push(self.terms.all(state.path.conditions()));
        true
    }

    pub fn record_gap(&mut self, state: &State<M>, kind: GapKind, text: String) {
        if self.add_to_residual(state) {
            return;
        }
        let gap = Gap { kind, text, sites: self.context.backtrace(state) };
        let is_new = !self.ledger.gaps.iter().any(|known| known.is_like(&gap));
        if is_new && self.survives(&state.path, PATIENCE_AT_FIRST) {
            self.ledger.gaps.push(gap);
        }
    }

    pub fn record_time_out(&mut self) -> Result<(), Halt<M>> {
        if !self.context.scopes.is_empty() {
            return Err(Halt::Abandoned);
        }
        self.ledger.add_gap(GapKind::Undecided, "the time ran out".into(), Vec::new());
        Ok(())
    }

    pub fn record_rejection(&mut self, state: &State<M>) {
        if !self.add_to_residual(state) && self.ledger.rejections.len() < MOST_REJECTIONS_COUNTED {
            self.ledger.rejections.push(state.path.clone());
        }
    }

    pub fn record_failure(&mut self, state: &State<M>, failure: M::Failure) -> Result<(), Halt<M>> {
        if self.add_to_residual(state) || self.surveying.is_some() {
            return Ok(());
        } else if !self.context.is_symbolic() {
            if self.ledger.failure.is_none() && self.may_be_feasible(&state.path) {
                self.ledger.failure = Some((failure, state.events.clone()));
            }
            return Ok(());
        } else if self.induction.is_some() {
            return self.examine_generalised(&state.path);
        }
        let suspect = Suspect { path: state.path.clone(), sites: self.context.backtrace(state) };
        let patience = PATIENCE_AT_FIRST.min(self.engine.options.timeout / 8) / (1 + self.ledger.suspects.len() as u32);
        self.examine(suspect, patience)
    }

    /// Confirms a failure, rules it out, makes it a gap, or keeps it for when there is more time.
    pub fn examine(&mut self, suspect: Suspect<M>, patience: Duration) -> Result<(), Halt<M>> {
        let doubt = match self.check(&suspect.path.conditions(), patience) {
            Answer::Unsat => return Ok(()),
            Answer::Unknown(Doubt::TimedOut) => {
                self.ledger.suspects.push(suspect);
                return Ok(());
            }
            Answer::Unknown(doubt) => doubt.to_string(),
            Answer::Sat(model) => {
                let (start, body) = self.property.expect("a symbolic run has a property");
                match replay(self.engine, start, body, Assignment::of_model(&self.terms, &model), u64::MAX) {
                    Replay::Failed(refutation) => return Err(Halt::Refuted(refutation)),
                    Replay::Inconclusive(why) => format!("the input that the solver found {why}"),
                }
            }
        };
        self.ledger.add_gap(GapKind::Undecided, format!("a failure was not ruled out: {doubt}"), suspect.sites);
        Ok(())
    }
}
