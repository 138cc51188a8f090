//! From explorations to a verdict: raise the bounds round by round, fall back on tests, and account for every gap.

use crate::explore::{BOUNDS, Explorer, Halt, Limits};
use crate::inputs::Inputs;
use crate::library::Library;
use crate::path::Path;
use crate::{Gap, GapKind, Machine, Refutation, Report, Start, SummaryStats, Verdict, concrete};
use everypath_solver::{Answer, Backend, Doubt};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The stack that a thread needs to call into the engine. Little of it is ever touched.
pub const STACK_BYTES: usize = 256 << 20;

/// How many times as long as a round the next one is expected to take.
const GROWTH: [u32; BOUNDS.len() - 1] = [6, 12, 400];

const NOT_SHOWN_REACHABLE: &str = "some input gets past the assumptions, which the solver could neither show nor deny";

#[derive(Clone, Debug)]
pub struct Options {
    /// For each property.
    pub timeout: Duration,
    pub merge: bool,
    pub summaries: bool,
    /// Summarise even where running the body would be cheaper.
    pub summarise_all: bool,
    /// How many generated inputs make a property `tested`.
    pub trials: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options { timeout: Duration::from_secs(60), merge: true, summaries: true, summarise_all: false, trials: 256 }
    }
}

/// Verifies properties of one machine, from any number of threads. They share summaries and solver processes.
pub struct Engine<M: Machine> {
    pub machine: M,
    pub(crate) options: Options,
    pub(crate) backend: Arc<Backend>,
    pub(crate) library: Library<M>,
}

impl<M: Machine> Engine<M> {
    pub fn new(machine: M, backend: Arc<Backend>, options: Options) -> Engine<M> {
        Engine { machine, options, backend, library: Library::default() }
    }

    pub fn summary_stats(&self) -> Vec<SummaryStats<M>> {
        self.library.stats()
    }

    /// The property holds if every path of `body` exits, or is discarded.
    pub fn verify(&self, start: &Start<M>, body: &M::Routine) -> Report<M> {
        let deadline = Instant::now() + self.options.timeout;
        let mut misled: Option<Explorer<'_, M>> = None;
        loop {
            let mut explorer =
                Explorer::new(self, Inputs::Symbolic, Limits { wind_down: deadline, deadline, work: u64::MAX });
            explorer.property = Some((start, body));
            explorer.calls.uses_summaries = self.options.summaries && misled.is_none();
            if let Some(earlier) = &misled {
                explorer.terms.learn_hashes_from(&earlier.terms);
            }
            let mut trial = Trial { explorer, start, body, deadline, passed_tests: None, rejected_paths: 0 };
            let verdict = trial.decide().unwrap_or_else(Verdict::Refuted);
            let Trial { explorer, rejected_paths, .. } = trial;
            if explorer.terms.is_misled() && matches!(verdict, Verdict::Proved | Verdict::Bounded(_) | Verdict::Vacuous)
            {
                misled = Some(explorer);
                continue;
            }
            return Report {
                verdict,
                assumptions: explorer.context.notes.into_iter().collect(),
                assumed_not_hashes: explorer.terms.assumed_apart().collect(),
                rejected_paths,
                effort: crate::Effort { solver: explorer.solver.stats, ..explorer.effort },
            };
        }
    }
}

/// The work on one property.
struct Trial<'e, M: Machine> {
    explorer: Explorer<'e, M>,
    start: &'e Start<M>,
    body: &'e M::Routine,
    deadline: Instant,
    passed_tests: Option<usize>,
    rejected_paths: usize,
}

/// Whether any input gets to the end.
#[derive(PartialEq)]
enum Reachable {
    Yes,
    No,
    Unknown,
}

/// The error is a refutation, which ends the work from wherever it is found.
type Outcome<T, M> = Result<T, Box<Refutation<M>>>;

impl<M: Machine> Trial<'_, M> {
    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn decide(&mut self) -> Outcome<Verdict<M>, M> {
        let mut bounded: Option<Vec<Gap<M>>> = None;
        let mut round = 0;
        let mut gaps = loop {
            let started = Instant::now();
            let (passing, gaps) = self.explore(round)?;
            let took = started.elapsed();
            if gaps.iter().any(|gap| gap.kind != GapKind::Bound) {
                break gaps;
            }
            let reachable = self.reachable(&passing)?;
            if gaps.is_empty() {
                if reachable == Reachable::Unknown {
                    self.explorer.context.note(NOT_SHOWN_REACHABLE);
                }
                return Ok(if reachable == Reachable::No { Verdict::Vacuous } else { Verdict::Proved });
            }
            let is_last = GROWTH.get(round).is_none_or(|&growth| took * growth > self.time_left());
            match reachable {
                Reachable::Yes => bounded = Some(gaps),
                _ if is_last => break gaps,
                _ => {}
            }
            if is_last {
                break Vec::new();
            }
            round += 1;
        };
        let passed = self.run_tests()?;
        gaps.sort_by_key(|gap| gap.kind);
        Ok(match (gaps.into_iter().next(), bounded) {
            (Some(gap), _) if gap.kind == GapKind::Unsupported => Verdict::Unknown(gap),
            (_, Some(bounds)) => Verdict::Bounded(bounds),
            (Some(mut gap), None) => {
                if gap.kind == GapKind::Bound {
                    gap.text = format!("no input was seen to finish within {}", gap.text);
                }
                if passed > 0 { Verdict::Tested(passed, gap) } else { Verdict::Unknown(gap) }
            }
            (None, None) => unreachable!("a round without gaps returns"),
        })
    }

    /// Returns the paths that pass, and everything that was not accounted for.
    fn explore(&mut self, round: usize) -> Outcome<(Vec<Path>, Vec<Gap<M>>), M> {
        let (now, left) = (Instant::now(), self.time_left());
        let explorer = &mut self.explorer;
        explorer.context.round = round;
        explorer.limits.wind_down = now + left.mul_f32(0.8);
        explorer.limits.deadline = now + left.mul_f32(0.9);
        let passing = match explorer.run_property(self.start, self.body) {
            Ok(states) => states.into_iter().map(|state| state.path).collect(),
            Err(halt) => {
                self.account_for(halt)?;
                Vec::new()
            }
        };
        if !self.explorer.ledger.suspects.is_empty() {
            self.run_tests()?;
            self.examine_suspects()?;
        }
        let rejections = std::mem::take(&mut self.explorer.ledger.rejections);
        let is_real = |path: &&Path| matches!(self.explorer.check(&path.conditions(), Duration::ZERO), Answer::Sat(_));
        self.rejected_paths = self.rejected_paths.max(rejections.iter().filter(is_real).count());
        Ok((passing, std::mem::take(&mut self.explorer.ledger.gaps)))
    }

    fn account_for(&mut self, halt: Halt<M>) -> Outcome<(), M> {
        match halt {
            Halt::Refuted(refutation) => return Err(refutation),
            Halt::Exhausted(why) => self.explorer.ledger.add_gap(GapKind::Undecided, why.into(), Vec::new()),
            Halt::Abandoned => unreachable!("only a summary is abandoned"),
        }
        Ok(())
    }

    /// Shares the remaining time among the failures that the solver could not settle at once.
    fn examine_suspects(&mut self) -> Outcome<(), M> {
        self.explorer.limits.deadline = self.deadline;
        for _pass in 0..2 {
            let suspects = std::mem::take(&mut self.explorer.ledger.suspects);
            let count = suspects.len();
            for (position, suspect) in suspects.into_iter().enumerate() {
                let patience = self.time_left() / (count - position) as u32;
                self.explorer.examine(suspect, patience).or_else(|halt| self.account_for(halt))?;
            }
        }
        for suspect in std::mem::take(&mut self.explorer.ledger.suspects) {
            let text = format!("a failure was not ruled out: {}", Doubt::TimedOut);
            self.explorer.ledger.add_gap(GapKind::Undecided, text, suspect.sites);
        }
        Ok(())
    }

    fn reachable(&mut self, passing: &[Path]) -> Outcome<Reachable, M> {
        self.explorer.limits.deadline = self.deadline;
        let mut open: Vec<&Path> = passing.iter().collect();
        let short = Duration::from_millis(300);
        for patience in [Duration::ZERO, short, self.time_left() / 2] {
            if patience > short && self.run_tests()? > 0 {
                return Ok(Reachable::Yes);
            }
            let count = open.len() as u32;
            for path in std::mem::take(&mut open) {
                match self
                    .explorer
                    .check(&path.conditions(), if patience > short { patience / count } else { patience })
                {
                    Answer::Sat(_) => return Ok(Reachable::Yes),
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

    /// Runs the generated tests, once. Returns how many passed.
    fn run_tests(&mut self) -> Outcome<usize, M> {
        let engine = self.explorer.engine;
        let passed = match self.passed_tests {
            Some(passed) => passed,
            None => concrete::test(engine, self.start, self.body, Instant::now() + engine.options.timeout / 10)?,
        };
        self.passed_tests = Some(passed);
        Ok(passed)
    }
}
