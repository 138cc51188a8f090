//! Invariants and rules: claims about any sequence of the calls that forge would make, and of those of unknown code.

mod attacks;
mod calls;
mod names;
pub mod nested;
mod options;
mod reverts;
mod routines;
pub mod rules;
mod targets;
pub mod unknown;
pub mod world;

pub use attacks::{Decision, decide, describe_attack, on_read, usual_world};
pub use calls::before_message;
pub use names::Names;
pub use nested::Caller;
pub use reverts::{on_cheatcode, says_assertion};
pub use routines::{Phase, resume, step};
pub use targets::QUESTIONS;
pub use world::World;

use crate::harness::{Evm, Harness, Routine};
use crate::properties::{Mode, Property};
use everypath_exec::{Coverage, Engine, Script, Start};
use everypath_prove::{
    Budget, Corpus, Obligation, Report, Search, Standing, Strategy, TransitionSystem, by_call_induction,
};
use everypath_report::{Finding, Level};
use std::time::Duration;

/// A test that needs no induction is mostly decided within this.
const HEAD_START: Duration = Duration::from_millis(10);

pub fn system<'e>(
    engine: &'e Engine<Evm>,
    start: &'e Start<Evm>,
    corpus: &'e Corpus,
    (index, world): (usize, World),
) -> TransitionSystem<'e, Evm> {
    let (Harness { properties, settings, .. }, host) = (&engine.machine.host, everypath_evm::Routine::Host);
    let (own, settings) = (&properties[index], &settings[properties[index].settings]);
    let is_peer = |&other: &usize| {
        let peer = &properties[other];
        let has_check = peer.mode == Mode::Invariant && peer.claim.is_none_or(crate::fuzzers::Claim::has_check);
        other != index && peer.fixture == own.fixture && has_check && peer.obstacle.is_none()
    };
    TransitionSystem {
        engine,
        start,
        begin: host(Routine::Invariant(index, Phase::Begin(world))),
        transition: host(Routine::Invariant(index, Phase::Call)),
        last_transition: host(Routine::Invariant(index, Phase::LastCall)),
        before_check: host(Routine::Invariant(index, Phase::Wait)),
        invariant: host(Routine::Property(index)),
        peers: (0..properties.len()).filter(is_peer).map(|peer| host(Routine::Property(peer))).collect(),
        most_calls: settings.most_calls(),
        search: Search { corpus, depth: settings.search_depth(), calls: settings.invariant_calls() },
    }
}

/// Whether a test that is no invariant may meet any number of calls.
pub fn is_rule(harness: &Harness, property: &Property) -> bool {
    harness.fixtures[property.fixture].names_ep || harness.settings[property.settings].has_open_world == Some(true)
}

pub fn script_of_test(harness: &Harness, (index, world): (usize, World)) -> Script<Evm> {
    let is_rule = is_rule(harness, &harness.properties[index]);
    Script::Body(everypath_evm::Routine::Host(if is_rule {
        Routine::Rule(index, world)
    } else {
        Routine::Property(index)
    }))
}

/// Real sequences are unrolled and searched, beside an induction.
pub fn decide_rule(
    (engine, start): (&Engine<Evm>, &Start<Evm>),
    corpus: &Corpus,
    (index, world): (usize, World),
    names: &Names<'_>,
    budget: &Budget,
) -> Report<Evm> {
    let (harness, script) = (&engine.machine.host, script_of_test(&engine.machine.host, (index, world)));
    let (property, settings) = (&harness.properties[index], &harness.settings[harness.properties[index].settings]);
    // One path costs little to count, and then even the gas limit is as under forge.
    let is_unit_test = property.mode == Mode::Test && property.function.inputs.is_empty();
    let real = Obligation::new(engine, start, &script)
        .metered(is_unit_test)
        .with_tests(settings.fuzz_runs)
        .with_corpus(corpus);
    let induction = Strategy::new(|budget| by_call_induction((engine, start), &script, names, &budget));
    let head_start = if is_unit_test { budget.timeout / 20 } else { HEAD_START };
    let share = |standing: &Standing<'_, Evm>| if standing.is_idle || standing.spent > head_start { 1.5 } else { 0.0 };
    everypath_prove::decide(budget, [Strategy::new(|budget| real.decide(&budget)), induction.with_share(share)])
}

/// Adds what is particular to an invariant. `coverage` says of each target function whether a call to it may succeed.
pub fn explain(finding: &mut Finding, coverage: &Coverage) {
    let (level, mut warn) = (finding.level(), |text: String| finding.warnings.push(text));
    let within = if matches!(level, Level::Proved | Level::Vacuous) { "" } else { " within the bounds" };
    for (target, _) in coverage.iter().filter(|&(_, &succeeds)| !succeeds) {
        warn(format!("no call to {target} succeeds{within}"));
    }
    if level == Level::Proved {
        finding.reason = "holds after any sequence of calls".into();
    } else if level == Level::Vacuous && !coverage.is_empty() && !coverage.values().any(|&succeeds| succeeds) {
        finding.reason = "no call to a target succeeds, so only the state after the set-up was checked".into();
    }
}
