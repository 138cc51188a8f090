//! From what the engine finds on wasm32, and what native runs then do, to a harness's verdict.

use super::harness::{Forbidden, Harness};
use super::inputs;
use super::native::{Ending, NativeRun};
use crate::narrate::{COMPILED, panicked};
use crate::subject::Subject;
use everypath_exec::{Assignment, Coverage, OVERTIME, Refutation};
use everypath_prove::{Budget, Report, Verdict};
use everypath_report::{Counterexample, Finding, Level, Narrated, Narrator, SourceLine};
use everypath_wasm::Trap;
use everypath_wasm::instruction::Variation;
use everypath_wasm::machine::{Event, Wasm};
use std::time::{Duration, Instant};

const ADDRESSES: &str = "nothing depends on the address that a value happens to have";
const FRAME: &str = "the function whose contract is checked modifies nothing of its caller's, which is not checked";
const RANDOM_KEYS: &str = "it makes random keys, as for a HashMap, so it may not fail on every run";
const NATIVE_TESTS: usize = 32;
const TIME_FOR_TESTS: Duration = Duration::from_secs(1);
const TIME_TO_REPEAT: Duration = Duration::from_secs(10);
const TIME_TO_TRACE: Duration = Duration::from_secs(3);

/// The error says why there was no run.
pub type RunNatively<'a> = &'a dyn Fn(&[u64], Duration) -> Result<NativeRun, String>;

pub struct Verifier<'a> {
    pub subject: &'a Subject,
    pub harness: &'a Harness,
    /// The same, where no functions or calls were merged.
    pub unoptimised: (&'a Subject, &'a Harness),
    pub run: RunNatively<'a>,
    /// For all that is done for the harness.
    pub budget: &'a Budget,
}

pub struct Decision {
    pub finding: Finding,
    /// The native run that confirms a counterexample.
    pub run: Option<NativeRun>,
    /// The same counterexample, on the engine.
    pub replay: Option<(Forbidden, Assignment)>,
}

impl From<Finding> for Decision {
    fn from(finding: Finding) -> Decision {
        Decision { finding, run: None, replay: None }
    }
}

impl Forbidden {
    fn is_met_by(self, ending: Ending) -> bool {
        match self {
            Forbidden::Failure => matches!(ending, Ending::Panicked | Ending::Aborted),
            Forbidden::Abort => ending == Ending::Aborted,
            Forbidden::Return => ending == Ending::Passed,
        }
    }
}

/// `earlier` is withdrawn, and only the work that went into it is kept.
fn withdrawn(earlier: &Finding, reason: String, line: Option<SourceLine>) -> Decision {
    let mut finding = Finding::unknown(reason);
    (finding.effort, finding.line) = (earlier.effort, line);
    finding.into()
}

fn at(line: Option<&SourceLine>) -> String {
    line.map(|line| format!(" at {line}")).unwrap_or_default()
}

fn with(inputs: &[(String, String)]) -> String {
    let list = Vec::from_iter(inputs.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ");
    if list.is_empty() { list } else { format!(", with {list}") }
}

/// A point's name is its place, and after a tab its condition. The place alone declares that there is one.
fn unmet_covers(coverage: &Coverage, is_bounded: bool) -> impl Iterator<Item = String> {
    let none = if is_bounded { "no input within the bounds" } else { "no input" };
    coverage.iter().filter(|&(_, &is_met)| !is_met).filter_map(move |(name, _)| match name.split_once('\t') {
        Some((place, condition)) => Some(format!("{none} satisfies cover!({condition}) at {place}")),
        None if coverage.keys().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('\t'))) => {
            None
        }
        None if name.contains(".rs:") => Some(format!("{none} reaches the cover! at {name}")),
        None => Some(format!("{none} satisfies the cover {name:?}")),
    })
}

/// How wasm32 differs from this machine, in a run or a proof that has met such variations.
fn differences(has_met: impl Fn(Variation) -> bool) -> String {
    let met = Variation::ALL.into_iter().filter(|&it| has_met(it)).map(|variation| match variation {
        Variation::HashKeys => "the keys of a HashMap are not random",
        Variation::Precision => "sin, powf and their kin may round otherwise",
    });
    Vec::from_iter(met.chain(["usize has 32 bits"])).join(" and ")
}

impl Verifier<'_> {
    /// At most `most`, and nothing once the harness's time and overtime have passed.
    fn time(&self, most: Duration) -> Duration {
        most.min((self.budget.deadline + OVERTIME).saturating_duration_since(Instant::now()))
    }

    /// How a native run ended, where, and on which inputs.
    fn tell(&self, run: &NativeRun) -> (String, Option<SourceLine>, Vec<(String, String)>) {
        let sources = &self.subject.debug.sources;
        let panic = run.panic.as_ref().filter(|_| run.ending != Ending::Passed);
        let what = match panic {
            Some(panic) => panicked(&panic.message),
            None if run.ending == Ending::Passed => Trap::NoPanic.to_string(),
            None => "the process aborted".into(),
        };
        (what, panic.and_then(|panic| sources.own_line(&panic.file, panic.line)), inputs::named(&run.inputs, sources))
    }

    /// Refuted if a native run does what is forbidden too, and otherwise unknown.
    fn repeat(&self, forbidden: Forbidden, mut finding: Finding, refutation: &Refutation<Wasm>) -> Decision {
        let taken = refutation.events().iter().filter_map(|event| match *event {
            Event::Any(value, width) => Some((value, width)),
            _ => None,
        });
        let has_met =
            |variation| refutation.events().iter().any(|it| matches!(*it, Event::Varied(it) if it == variation));
        let (widenings, mut first) = (inputs::widenings(&Vec::from_iter(taken)), None);
        // Each native run has other keys.
        let rounds = if has_met(Variation::HashKeys) { NATIVE_TESTS } else { 1 };
        for (tried, numbers) in widenings.iter().cycle().take(rounds * widenings.len()).enumerate() {
            if tried > 0 && self.time(TIME_TO_REPEAT).is_zero() {
                break;
            }
            match (self.run)(numbers, self.time(TIME_TO_REPEAT).max(OVERTIME)) {
                Ok(run) if forbidden.is_met_by(run.ending) => {
                    let (what, line, inputs) = self.tell(&run);
                    let (exact, harness) = self.unoptimised;
                    let (body, time) = (harness.body(forbidden), self.time(TIME_TO_TRACE));
                    let (narration, sites) = match exact.sites_of_failure(body, refutation.inputs(), time) {
                        Some(sites) => (exact.narration(), sites),
                        None => (self.subject.narration(), refutation.failure().sites.clone()),
                    };
                    finding.line = line.or_else(|| narration.locate(&sites));
                    finding.reason = format!("{what}{}", at(finding.line.as_ref()));
                    let trace = narration.backtrace(&sites);
                    finding.counterexample = Some(Counterexample { inputs, trace });
                    finding.warnings.extend(has_met(Variation::HashKeys).then(|| RANDOM_KEYS.into()));
                    return Decision {
                        finding,
                        run: Some(run),
                        replay: Some((forbidden, refutation.inputs().clone())),
                    };
                }
                other => first = first.or(Some(other)),
            }
        }
        let reason = match first.expect("there was a run") {
            Err(why) => format!("on wasm32 {}, but that cannot be repeated natively: {why}", finding.reason),
            Ok(run) if run.ending == Ending::Stopped => {
                format!("on wasm32 {}{}, but the native run did not end", finding.reason, with(&self.tell(&run).2))
            }
            Ok(run) => {
                let inputs = with(&self.tell(&run).2);
                let cause = if run.panic.is_some() { "a panic cannot be caught".into() } else { differences(has_met) };
                format!("only on wasm32, where {cause}: {}{inputs}", finding.reason)
            }
        };
        withdrawn(&finding, reason, finding.line.clone())
    }

    /// The first of a few generated inputs whose native run ends in a way that `is_wanted`.
    fn test_natively(&self, is_random: bool, is_wanted: impl Fn(Ending) -> bool) -> Result<Option<NativeRun>, String> {
        let deadline = Instant::now() + self.time(TIME_FOR_TESTS);
        for numbers in inputs::generated(self.subject.engine.options.seed).take(NATIVE_TESTS) {
            let run = (self.run)(&numbers, TIME_FOR_TESTS)?;
            if is_wanted(run.ending) {
                return Ok(Some(run));
            } else if (run.numbers.is_empty() && !is_random) || Instant::now() > deadline {
                break;
            }
        }
        Ok(None)
    }

    fn passes_sometimes(&self, numbers: &[u64]) -> bool {
        let times = (0..NATIVE_TESTS).map(|_| self.time(TIME_FOR_TESTS)).take_while(|time| !time.is_zero());
        times.flat_map(|time| (self.run)(numbers, time)).any(|run| run.ending == Ending::Passed)
    }

    /// For a harness that no input fails on wasm32. With 64 bits there are more inputs, and `cfg` may give other code.
    fn compare_natively(&self, mut finding: Finding) -> Decision {
        let is_vacuous = finding.level() == Level::Vacuous;
        let differs = |ending| Forbidden::Failure.is_met_by(ending) || (is_vacuous && ending == Ending::Passed);
        let has_met = |variation: Variation| finding.assumptions.iter().any(|it| it == variation.assumption());
        let (is_random, differences) = (has_met(Variation::HashKeys), differences(has_met));
        match self.test_natively(is_random, differs) {
            Ok(None) => {}
            Err(why) => finding.warnings.push(format!("it was not tested natively: {why}")),
            Ok(Some(run)) => {
                let (what, line, inputs) = self.tell(&run);
                let is_by_chance = is_random && self.passes_sometimes(&run.numbers);
                let reason = match run.ending {
                    Ending::Passed => format!(
                        "every input is discarded on wasm32, where {differences}, but not natively{}",
                        with(&inputs)
                    ),
                    _ if (run.is_wide || is_by_chance) && !self.harness.should_panic => {
                        let report = Report::refuted((what, line, Counterexample { inputs, trace: Vec::new() }));
                        let mut finding = Finding::of(&report, &Narrated);
                        finding.warnings.extend(is_by_chance.then(|| RANDOM_KEYS.into()));
                        return Decision { run: Some(run), ..finding.into() };
                    }
                    // The confinement may be the cause.
                    _ => format!(
                        "no input fails on wasm32, where {differences}, but natively {}{what}{}{}",
                        if run.panic.is_some() { "it " } else { "" },
                        at(line.as_ref()),
                        with(&inputs)
                    ),
                };
                return withdrawn(&finding, reason, line);
            }
        }
        finding.into()
    }

    fn attempt(&self, forbidden: Forbidden) -> (Report<Wasm>, Finding) {
        let name = format!("{} {}", self.harness.path, forbidden as u8);
        let report = self.subject.decide(&name, self.harness.body(forbidden), self.budget);
        let assumptions = COMPILED.into_iter().chain([ADDRESSES]).chain(self.harness.contract.as_ref().map(|_| FRAME));
        let mut finding = self.subject.narration().finding(&report, &Vec::from_iter(assumptions));
        if finding.level() >= Level::Bounded {
            finding.warnings.extend(unmet_covers(&report.coverage, finding.level() == Level::Bounded));
        }
        (report, finding)
    }

    /// As under Kani, some input must panic, and none may fail in another way.
    fn decide_should_panic(&self) -> Decision {
        let (report, finding) = self.attempt(Forbidden::Failure);
        let (forbidden, witness) = match report.verdict() {
            Verdict::Refuted(refutation) if refutation.failure().trap == Some(Trap::Panic) => {
                match self.repeat(Forbidden::Failure, finding, refutation) {
                    Decision { finding, run: Some(run), .. } if run.ending == Ending::Panicked => (
                        Forbidden::Abort,
                        Some(format!("as it should, it {}{}", finding.reason, with(&self.tell(&run).2))),
                    ),
                    other => return other,
                }
            }
            Verdict::Refuted(refutation) => return self.repeat(Forbidden::Abort, finding, refutation),
            Verdict::Vacuous(_) => return self.compare_natively(finding),
            Verdict::Proved(_) => match self.compare_natively(finding) {
                doubt if doubt.finding.level() < Level::Proved => return doubt,
                _ => (Forbidden::Return, None),
            },
            _ => {
                let why = if finding.bounds.is_empty() {
                    finding.reason.clone()
                } else {
                    format!("there is none within {}", finding.bounds.join(", "))
                };
                return withdrawn(&finding, format!("no panic was found, nor ruled out: {why}"), finding.line.clone());
            }
        };
        let (report, mut finding) = self.attempt(forbidden);
        match (report.verdict(), witness) {
            (Verdict::Refuted(refutation), _) => self.repeat(forbidden, finding, refutation),
            (_, None) => withdrawn(&finding, "no input panics, but none was seen to finish".into(), None),
            (_, Some(witness)) => {
                finding.method.insert(0, witness);
                finding.into()
            }
        }
    }

    pub fn decide(&self) -> Decision {
        if self.harness.should_panic {
            return self.decide_should_panic();
        }
        let (report, finding) = self.attempt(Forbidden::Failure);
        match report.verdict() {
            Verdict::Refuted(refutation) => self.repeat(Forbidden::Failure, finding, refutation),
            Verdict::Unknown(_) => finding.into(),
            _ => self.compare_natively(finding),
        }
    }
}
