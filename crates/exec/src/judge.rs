//! From explorations to a verdict: raise the bounds round by round, fall back on tests, and account for every gap.

use crate::archive::{Archive, Store};
use crate::explore::{BOUNDS, Explorer, Halt, LONG_LOOP, Limits, States};
use crate::induct::Pass;
use crate::inputs::Inputs;
use crate::library::Library;
use crate::path::Path;
use crate::survey::Survey;
use crate::{Gap, GapKind, Machine, Method, Refutation, Report, Site, Start, Subject, SummaryUse, Verdict, generate};
use everypath_solver::{Answer, Backend, Doubt};
use everypath_term::ResourceExhausted;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The stack that a thread needs to call into the engine. Little of it is ever touched.
pub const STACK_BYTES: usize = 256 << 20;

/// How many times as long as a round the next one is expected to take.
const GROWTH: [u32; BOUNDS.len() - 1] = [6, 12, 400];

/// The most time for the first try at induction, which holds up the search for deep failures.
const FIRST_TRY_AT_INDUCTION: Duration = Duration::from_secs(3);

const GAVE_WAY: &str = "only the first round was run";

pub const NOT_SHOWN_REACHABLE: &str =
    "some input gets past the assumptions and to the end, which was neither shown nor ruled out";

#[derive(Clone, Debug)]
pub struct Options {
    /// For each property.
    pub timeout: Duration,
    pub merge: bool,
    pub summaries: bool,
    /// Whether to try it on the loops that unrolling cannot finish.
    pub induction: bool,
    /// Summarise even where running the body would be cheaper.
    pub summarise_all: bool,
    /// How many generated inputs make a property `tested`.
    pub trials: usize,
    /// Where summaries are kept between runs.
    pub store: Option<Arc<dyn Store>>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            timeout: Duration::from_secs(60),
            merge: true,
            summaries: true,
            induction: true,
            summarise_all: false,
            trials: 256,
            store: None,
        }
    }
}

/// Verifies properties of one machine, from any number of threads. They share summaries and solver processes.
pub struct Engine<M: Machine> {
    pub machine: M,
    pub(crate) options: Options,
    pub(crate) backend: Arc<Backend>,
    pub(crate) library: Library<M>,
    pub(crate) archive: Option<Archive<M>>,
    pub(crate) survey: Survey<M>,
}

impl<M: Machine> Engine<M> {
    pub fn new(machine: M, backend: Arc<Backend>, options: Options) -> Engine<M> {
        Engine { machine, options, backend, library: Library::default(), archive: None, survey: Survey::default() }
    }

    pub fn summary_uses(&self, name: impl Fn(&Subject<M>) -> Option<String>) -> Vec<SummaryUse> {
        self.library.uses(name)
    }

    /// The property holds if every path of `body` exits, or is discarded.
    pub fn verify(&self, start: &Start<M>, body: &M::Routine) -> Report<M> {
        self.verify_within(start, body, self.options.timeout)
    }

    /// For a property that is made of several parts, which share its time.
    pub fn verify_within(&self, start: &Start<M>, body: &M::Routine, time: Duration) -> Report<M> {
        self.verify_unless(start, body, time, &mut || false)
    }

    /// If the first round does not settle the property and then `gives_way` says so, the verdict is `Unknown`.
    pub fn verify_unless(
        &self,
        start: &Start<M>,
        body: &M::Routine,
        time: Duration,
        gives_way: &mut dyn FnMut() -> bool,
    ) -> Report<M> {
        self.verify_until(start, body, Instant::now() + time, gives_way).0
    }

    /// Also returns the explorer, and the states that passed in its last exploration.
    pub(crate) fn verify_until<'e>(
        &'e self,
        start: &'e Start<M>,
        body: &'e M::Routine,
        deadline: Instant,
        gives_way: &mut dyn FnMut() -> bool,
    ) -> (Report<M>, Explorer<'e, M>, States<M>) {
        let mut preimages = None;
        loop {
            let mut explorer =
                Explorer::new(self, Inputs::Symbolic, Limits { wind_down: deadline, deadline, work: u64::MAX });
            explorer.property = Some((start, body));
            explorer.calls.uses_summaries = self.options.summaries && preimages.is_none();
            preimages.iter().for_each(|known| explorer.terms.learn_preimages(known));
            let mut trial =
                Trial { explorer, start, body, deadline, passing: Vec::new(), passed_tests: None, rejected_paths: 0 };
            let verdict = trial.decide_or_give_up(gives_way);
            let Trial { mut explorer, passing, rejected_paths, .. } = trial;
            preimages = explorer.hashes_for_another_run();
            if preimages.is_some() && matches!(verdict, Verdict::Proved | Verdict::Bounded(_) | Verdict::Vacuous) {
                continue;
            }
            let report = Report {
                verdict,
                method: std::mem::take(&mut explorer.method),
                assumptions: explorer.context.notes.iter().map(ToString::to_string).collect(),
                assumed_not_hashes: explorer.terms.assumed_apart().collect(),
                rejected_paths,
                effort: crate::Effort { solver: explorer.solver.stats, ..explorer.effort },
            };
            return (report, explorer, passing);
        }
    }
}

/// The work on one property.
struct Trial<'e, M: Machine> {
    explorer: Explorer<'e, M>,
    start: &'e Start<M>,
    body: &'e M::Routine,
    deadline: Instant,
    /// In the last exploration.
    passing: States<M>,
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

/// What a try at induction lacked.
enum Shortfall {
    Time,
    Invariant,
}

/// The error is a refutation, which ends the work from wherever it is found.
type Outcome<T, M> = Result<T, Box<Refutation<M>>>;

impl<M: Machine> Trial<'_, M> {
    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// After an arena has unwound, nothing that the explorer holds is believed.
    fn decide_or_give_up(&mut self, gives_way: &mut dyn FnMut() -> bool) -> Verdict<M> {
        let outcome = ResourceExhausted::catch(|| self.decide(gives_way).unwrap_or_else(Verdict::Refuted));
        self.explorer.terms.alarm = None;
        outcome.unwrap_or_else(|why| {
            let gap = Gap { kind: GapKind::Undecided, text: why.into(), sites: Vec::new() };
            self.passing.clear();
            match self.run_tests() {
                Err(refutation) => Verdict::Refuted(refutation),
                Ok(0) => Verdict::Unknown(gap),
                Ok(passed) => Verdict::Tested(passed, gap),
            }
        })
    }

    fn decide(&mut self, gives_way: &mut dyn FnMut() -> bool) -> Outcome<Verdict<M>, M> {
        let cut_short = || Verdict::Unknown(Gap { kind: GapKind::Undecided, text: GAVE_WAY.into(), sites: Vec::new() });
        let mut bounded: Option<Vec<Gap<M>>> = None;
        // How many loops induction was last tried on, and what to try again with more time.
        let (mut tried, mut doubted) = (0, None);
        let mut round = 0;
        let may_induct = self.explorer.engine.options.induction;
        self.explorer.minds_long_loops = may_induct;
        let mut gaps = loop {
            let started = Instant::now();
            let gaps = self.explore(round)?;
            let took = started.elapsed();
            if gaps.iter().any(|gap| gap.text == LONG_LOOP) {
                self.explorer.minds_long_loops = false;
                match self.induct(round, &[], FIRST_TRY_AT_INDUCTION)? {
                    Ok(()) => return self.accounted_for(bounded.is_some()),
                    Err(_) => continue,
                }
            } else if gaps.iter().any(|gap| gap.kind != GapKind::Bound) {
                if round == 0 && gives_way() {
                    return Ok(cut_short());
                }
                break gaps;
            } else if gaps.is_empty() {
                return self.accounted_for(false);
            }
            let reachable = self.reachable()?;
            let loops = std::mem::take(&mut self.explorer.cut_loops);
            let is_loop =
                |gap: &Gap<M>| gap.sites.first().is_some_and(|site| loops.iter().any(|head| head.pc == site.pc));
            if may_induct && gaps.iter().all(is_loop) && std::mem::replace(&mut tried, loops.len()) != loops.len() {
                match self.induct(round, &loops, FIRST_TRY_AT_INDUCTION)? {
                    Ok(()) => return self.accounted_for(reachable == Reachable::Yes),
                    Err(Shortfall::Time) => doubted = Some((round, loops)),
                    Err(Shortfall::Invariant) => {}
                }
            }
            if round == 0 && gives_way() {
                return Ok(cut_short());
            }
            // Bounds that the user fixed do not grow.
            let texts = |gaps: &[Gap<M>]| gaps.iter().map(|gap| gap.text.clone()).collect::<Vec<_>>();
            let is_last = bounded.as_ref().is_some_and(|earlier| texts(earlier) == texts(&gaps))
                || GROWTH.get(round).is_none_or(|&growth| took * growth > self.time_left());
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
        self.explorer.minds_long_loops = false;
        if let Some((round, loops)) = doubted
            && self.induct(round, &loops, self.time_left() / 2)?.is_ok()
        {
            return self.accounted_for(bounded.is_some());
        }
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

    /// The verdict when the last exploration left no gap.
    fn accounted_for(&mut self, is_reachable: bool) -> Outcome<Verdict<M>, M> {
        let reachable = if is_reachable { Reachable::Yes } else { self.reachable()? };
        if reachable == Reachable::Unknown {
            self.explorer.context.note(NOT_SHOWN_REACHABLE);
        }
        Ok(if reachable == Reachable::No { Verdict::Vacuous } else { Verdict::Proved })
    }

    /// Explores with `loops` generalised, or with the long ones if there are none. Succeeds only if no gap is left.
    fn induct(&mut self, round: usize, loops: &[Site<M>], most_time: Duration) -> Outcome<Result<(), Shortfall>, M> {
        let time = most_time.min(self.explorer.engine.options.timeout / 5).min(self.time_left());
        let (deadline, mut shortfall) = (Instant::now() + time, Shortfall::Invariant);
        let (watch, rejected_paths) = (std::mem::take(&mut self.explorer.minds_long_loops), self.rejected_paths);
        let notes = self.explorer.context.notes.clone();
        for is_thorough in [false, true] {
            self.explorer.induction = Some(Pass::new(loops.to_vec(), loops.is_empty(), is_thorough, time / 8));
            self.explorer.context.is_inducting = true;
            let gaps = self.explore_until(round, deadline, deadline)?;
            self.explorer.context.is_inducting = false;
            let pass = self.explorer.induction.take().expect("it was set above");
            if gaps.is_empty() {
                self.explorer.method.inductions = pass.proofs;
                return Ok(Ok(()));
            } else if pass.has_doubted || Instant::now() >= deadline {
                shortfall = Shortfall::Time;
            }
            self.explorer.context.notes = notes.clone();
        }
        self.explorer.cut_loops.clear();
        (self.explorer.minds_long_loops, self.rejected_paths) = (watch, rejected_paths);
        Ok(Err(shortfall))
    }

    fn explore(&mut self, round: usize) -> Outcome<Vec<Gap<M>>, M> {
        let (now, left) = (Instant::now(), self.time_left());
        self.explore_until(round, now + left.mul_f32(0.8), now + left.mul_f32(0.9))
    }

    /// Returns everything that was not accounted for.
    fn explore_until(&mut self, round: usize, wind_down: Instant, deadline: Instant) -> Outcome<Vec<Gap<M>>, M> {
        let explorer = &mut self.explorer;
        (explorer.context.round, explorer.method) = (round, Method::default());
        (explorer.limits.wind_down, explorer.limits.deadline) = (wind_down, deadline);
        self.passing =
            explorer.run_property(self.start, self.body).or_else(|halt| self.account_for(halt).map(|()| Vec::new()))?;
        if !self.explorer.ledger.suspects.is_empty() {
            self.run_tests()?;
            self.examine_suspects()?;
        }
        let rejections = std::mem::take(&mut self.explorer.ledger.rejections);
        let is_real = |path: &&Path| matches!(self.explorer.check(&path.conditions(), Duration::ZERO), Answer::Sat(_));
        self.rejected_paths = self.rejected_paths.max(rejections.iter().filter(is_real).count());
        Ok(std::mem::take(&mut self.explorer.ledger.gaps))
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

    fn reachable(&mut self) -> Outcome<Reachable, M> {
        self.explorer.limits.deadline = self.deadline;
        let passing: Vec<Path> = self.passing.iter().map(|state| state.path.clone()).collect();
        let mut open: Vec<&Path> = passing.iter().collect();
        // An invariant may let inputs through that the loop does not, and only a real run can tell.
        let is_exact = self.explorer.method.inductions.is_empty();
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
                    Answer::Sat(_) if is_exact || self.run_tests()? > 0 => return Ok(Reachable::Yes),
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

    /// Runs the generated tests, once. Returns how many passed.
    fn run_tests(&mut self) -> Outcome<usize, M> {
        let engine = self.explorer.engine;
        let passed = match self.passed_tests {
            Some(passed) => passed,
            None => generate::test(engine, self.start, self.body, Instant::now() + engine.options.timeout / 10)?,
        };
        self.passed_tests = Some(passed);
        Ok(passed)
    }
}
