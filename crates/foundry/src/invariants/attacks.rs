//! Which world a property is decided in. A handler's bookkeeping was not written for re-entry, so an attack on it
//! only bounds the verdict, and the attacks that count are looked for first.

use super::world::{self, HANDLERS_ARE_SPARED, World};
use crate::harness::{Cx, Event, Evm, Harness, observe};
use crate::properties::Property;
use alloy_primitives::Address;
use everypath_evm::NO_CODE;
use everypath_exec::{Assumption, Bound, Refutation};
use everypath_prove::{Budget, Report, Verdict};
use everypath_report::{Counterexample, SourceLine};
use std::time::Duration;

const CLOSED_WORLD: &str = "an address that a sender chooses is a deployed contract or has no code";

pub struct Decision {
    pub report: Report<Evm>,
    /// One that does not count.
    pub attack: Option<Box<Refutation<Evm>>>,
}

/// In a replay, marks a look at the storage of a handler.
pub fn on_read(account: Address, cx: &mut Cx<'_>) {
    if cx.is_tracing() && world::is_handler(account, cx) {
        observe(cx, |_| Event::Handler);
    }
}

pub fn describe_attack((what, line, attack): (String, Option<SourceLine>, Counterexample)) -> String {
    let place = line.map(|line| format!(" at {line}")).unwrap_or_default();
    let steps: Vec<String> = attack.inputs.into_iter().map(|(name, value)| format!("{name} = {value}")).collect();
    format!("an attack on a handler's bookkeeping does not count: {what}{place} after {}", steps.join("; "))
}

/// Whether it has met unknown code, and the transaction that fails is a handler's or reads a handler's storage.
fn rests_on_handler(attack: &Refutation<Evm>) -> bool {
    let (mut has_met_code, mut rests_on_handler, mut depth) = (false, false, 0);
    for event in attack.events() {
        match event {
            everypath_evm::Event::Host(Event::HasCode(_)) => has_met_code = true,
            everypath_evm::Event::Host(Event::Nested) => depth += 1,
            everypath_evm::Event::Host(Event::Returned(_)) => depth -= 1,
            everypath_evm::Event::Host(Event::Handler) => rests_on_handler |= depth == 0,
            everypath_evm::Event::Host(Event::Committed) => rests_on_handler = false,
            _ => {}
        }
    }
    has_met_code && rests_on_handler
}

/// For an invariant or a rule. Echidna's and Medusa's suites, and forks, have a closed one unless the user opens it.
pub fn usual_world(harness: &Harness, property: &Property) -> World {
    let settings = &harness.settings[property.settings];
    match settings.has_open_world {
        _ if settings.campaign.is_some() => World::Closed,
        _ if settings.overrides_calls => World::Open,
        Some(true) => World::WithoutHandlers,
        None if !harness.forks.is_open() => World::WithoutHandlers,
        _ => World::Closed,
    }
}

pub fn decide(
    harness: &Harness,
    property: &Property,
    timeout: Duration,
    decide_in: impl Fn(World, &Budget) -> Report<Evm>,
) -> Decision {
    let (settings, budget) = (&harness.settings[property.settings], Budget::new(timeout));
    let [no_code, spared] = [NO_CODE, HANDLERS_ARE_SPARED].map(|text| Assumption::Stated(text.into()));
    let (closed, world) = (Bound::Stated(CLOSED_WORLD.into()), usual_world(harness, property));
    let mut report = decide_in(world, &budget);
    let again = |world, earlier: &mut Report<Evm>| {
        let mut later = decide_in(world, &Budget::new(budget.time_left().max(timeout / 4)));
        later.code.extend(earlier.code.iter().cloned());
        earlier.code.clone_from(&later.code);
        later
    };
    let attack_in =
        |report: Report<Evm>| if let Verdict::Refuted(attack) = report.into_verdict() { Some(attack) } else { None };
    let (report, attack) = match (world, report.verdict()) {
        (World::Closed, _) if settings.has_open_world == Some(false) && settings.campaign.is_none() => (report, None),
        (World::Closed, _) => (report.bounding(&no_code, closed), None),
        (World::WithoutHandlers, Verdict::Refuted(attack)) if rests_on_handler(attack) => {
            let smaller = again(World::Closed, &mut report).assuming(no_code.clone()).bounding(&no_code, closed);
            let attack = attack_in(report).filter(|_| !smaller.is_refuted());
            (smaller, attack)
        }
        (World::WithoutHandlers, Verdict::Proved(proof)) if proof.premises().assumptions.contains(&spared) => {
            let larger = again(World::Open, &mut report);
            match larger.verdict() {
                Verdict::Proved(_) => (larger, None),
                _ => (report, attack_in(larger)),
            }
        }
        _ => (report, None),
    };
    Decision { report: report.bounding(&spared, Bound::Stated(HANDLERS_ARE_SPARED.into())), attack }
}
