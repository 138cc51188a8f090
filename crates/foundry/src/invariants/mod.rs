//! Stateful invariants: by induction over calls if that works, and otherwise by ever longer sequences.

mod calls;
mod footprint;
mod routines;
mod targets;

pub use footprint::Footprints;
pub use routines::{resume, step};
pub use targets::QUESTIONS;

use crate::harness::Harness;
use crate::properties::Mode;
use everypath_report::{Finding, Level};
use std::time::{Duration, Instant};

const DEFAULT_DEPTH: usize = 10;
/// A sequence one call longer is tried only if there is time for this many times the work.
const GROWTH: u32 = 2;

/// Whether induction takes the contract's other invariants along, so that they can support each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Company {
    Alone,
    Together,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    /// This many calls, and then the invariant.
    Sequence(usize),
    Base(Company),
    Step(Company),
    /// One call of a sequence.
    Call,
}

impl Phase {
    /// Whether it starts from a state that can be reached, so that a failure is a counterexample.
    pub fn is_real(self) -> bool {
        matches!(self, Phase::Sequence(_))
    }
}

fn members(harness: &Harness, index: usize, company: Company) -> Vec<usize> {
    let is_peer = |&other: &usize| {
        let (own, other) = (&harness.properties[index], &harness.properties[other]);
        other.fixture == own.fixture && other.mode == Mode::Invariant && other.obstacle.is_none()
    };
    if company == Company::Alone { vec![index] } else { (0..harness.properties.len()).filter(is_peer).collect() }
}

fn left_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

/// `judge` verifies one phase within a time.
pub fn decide(
    harness: &Harness,
    index: usize,
    timeout: Duration,
    judge: impl Fn(Phase, Duration) -> Finding,
) -> Finding {
    let mut finding = climb(harness, index, timeout, judge);
    if finding.level >= Level::Bounded && !harness.properties[index].function.outputs.is_empty() {
        finding.warnings.push("what the invariant returns is not looked at, as under forge. Assert it".into());
    }
    if finding.level == Level::Bounded && finding.rejected_paths > 0 {
        finding.warnings.push("the invariant reverts after some sequences, which forge counts as a failure".into());
    }
    finding
}

fn climb(harness: &Harness, index: usize, timeout: Duration, judge: impl Fn(Phase, Duration) -> Finding) -> Finding {
    let deadline = Instant::now() + timeout;
    let mut best = judge(Phase::Sequence(0), timeout / 2);
    if best.level < Level::Bounded && best.level != Level::Vacuous {
        return best;
    }
    let has_peers = members(harness, index, Company::Together).len() > 1;
    for company in [Company::Alone].into_iter().chain(has_peers.then_some(Company::Together)) {
        if let Some(proof) = induct(harness, index, company, Instant::now() + left_until(deadline) / 3, &judge) {
            return proof;
        }
    }
    let (mut depth, mut took) = (0, Duration::ZERO);
    let most = harness.settings[harness.properties[index].settings].invariant_depth.unwrap_or(DEFAULT_DEPTH);
    while depth < most && (depth == 0 || took * GROWTH < left_until(deadline)) {
        // A bound on some length would grow until all the time was used, so the first calls get only a share.
        let (started, is_last) = (Instant::now(), depth + 1 == most);
        let mut deeper = judge(Phase::Sequence(depth + 1), left_until(deadline) / if is_last { 1 } else { 2 });
        took = if deeper.level == Level::Bounded { Duration::ZERO } else { started.elapsed() };
        match deeper.level {
            Level::Refuted => return deeper,
            Level::Unknown | Level::Tested if depth == 0 || best.level == Level::Vacuous => return deeper,
            Level::Unknown | Level::Tested => break,
            Level::Vacuous => best.rejected_paths = best.rejected_paths.max(deeper.rejected_paths),
            Level::Bounded | Level::Proved => {
                absorb(&mut deeper, best);
                best = deeper;
            }
        }
        depth += 1;
    }
    if best.level != Level::Vacuous {
        (best.level, best.reason) = (Level::Bounded, "holds for every input within the bounds".into());
        best.bounds.insert(0, format!("sequences of at most {depth} call{}", if depth == 1 { "" } else { "s" }));
    }
    best
}

/// Carries over what an earlier part of the proof rests on.
fn absorb(finding: &mut Finding, earlier: Finding) {
    // A longer sequence names the same arguments, with bounds that are no wider.
    if finding.bounds.is_empty() {
        finding.bounds = earlier.bounds;
    }
    finding.rejected_paths = finding.rejected_paths.max(earlier.rejected_paths);
    let new: Vec<String> = earlier.assumptions.into_iter().filter(|text| !finding.assumptions.contains(text)).collect();
    finding.assumptions.extend(new);
}

fn induct(
    harness: &Harness,
    index: usize,
    company: Company,
    deadline: Instant,
    judge: impl Fn(Phase, Duration) -> Finding,
) -> Option<Finding> {
    let base = Some(judge(Phase::Base(company), left_until(deadline))).filter(|base| base.level == Level::Proved)?;
    let mut step = loop {
        let step = judge(Phase::Step(company), left_until(deadline));
        // Only a step in which no call changed more than was allowed for counts.
        if !harness.footprints[index].widen() {
            break step;
        } else if step.level == Level::Refuted || left_until(deadline).is_zero() {
            return None;
        }
    };
    match step.level {
        Level::Proved => {}
        Level::Vacuous => step.warnings.push("every call to the targets reverts".into()),
        _ => return None,
    }
    absorb(&mut step, base);
    let peers = if company == Company::Alone { "" } else { ", together with the contract's other invariants" };
    step.method.push(format!("by induction over calls{peers}"));
    Some(Finding { level: Level::Proved, reason: "holds after any sequence of calls".into(), ..step })
}
