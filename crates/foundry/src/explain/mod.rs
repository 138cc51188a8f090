//! Puts failures and sites in the terms of the Solidity source.

mod confidential;
mod decode;
mod detours;
mod placement;
mod secrets;
mod shared_code;
mod storage;
mod trace;
mod variables;

pub use decode::{console_function, failure, is_from_cheatcode, spell, spell_list};
pub use secrets::Secrets;

use crate::harness::{self, Evm, Failure, Harness, VM};
use crate::project::Excerpt;
use crate::reuse::Outer;
use everypath_evm::{CallKind, Code, Event, Outcome, Routine};
use everypath_exec::{Dependency, Engine, Refutation, Site, Start};
use everypath_prove::{Report, Verdict};
use everypath_report::{Counterexample, Finding, Narrator, SourceLine};
use std::path::Path;

impl Narrator<Evm> for Harness {
    fn locate(&self, sites: &[Site<Evm>]) -> Option<SourceLine> {
        self.line_of(sites, &[])
    }

    fn explain(&self, refutation: &Refutation<Evm>) -> (String, Option<SourceLine>, Counterexample) {
        let events = refutation.events();
        let (what, sites) = self.cause(refutation);
        let secrets = Secrets::of(events);
        let line = self.line_of(sites, &calls_open_at(events, sites));
        let inputs = inputs(self, events).into_iter().map(|(name, value)| (secrets.mask(&name), secrets.mask(&value)));
        (
            secrets.mask(&what),
            line.map(|line| SourceLine { text: secrets.mask(&line.text), ..line }),
            Counterexample { inputs: inputs.collect(), trace: trace::lines(&self.project, &secrets, events) },
        )
    }
}

/// Adds to a finding what takes more than its report, and to the report what the finding then depends on.
pub fn complete(engine: &Engine<Evm>, start: &Start<Evm>, report: &mut Report<Evm>, finding: &mut Finding) {
    let host = Dependency::from(Outer::Host);
    let reads_host = start.touched_code().into_iter().chain([&report.code]).any(|touched| touched.contains(&host));
    let is_constant = |dependency: &Dependency| matches!(dependency, Dependency::Preimage(_));
    // The cache would spell out each constant that was compared with a hash, and one may be a variable's value.
    if reads_host && report.code.iter().any(is_constant) {
        report.code.retain(|dependency| !is_constant(dependency));
        report.code.insert(host);
    }
    if let Verdict::Refuted(refutation) = report.verdict() {
        if let Some(line) = placement::line(engine, start, refutation) {
            report.code.insert(Outer::Source(Path::new(&line.file)).into());
            finding.move_to(line);
        }
    } else if reads_host {
        variables::mask(&engine.machine.host.project, finding);
    }
}

fn failed_assertion(event: &Event<Harness>) -> Option<(String, &[Site<Evm>])> {
    let Event::Host(harness::Event::AssertionFailed { message, sites }) = event else { return None };
    Some((message.clone(), sites))
}

/// A name that was used before gets a number.
fn inputs(harness: &Harness, events: &[Event<Harness>]) -> Vec<(String, String)> {
    let mut attempts = Vec::new();
    let (mut inputs, mut storage, mut open) = (Vec::new(), storage::StorageNames::new(&harness.project), Vec::new());
    // By account. A cheatcode may read an account's storage from outside.
    let mut codes = rustc_hash::FxHashMap::default();
    for event in events {
        match event {
            Event::Call { kind, target, code, .. } => {
                codes.extend(code.as_deref().filter(|_| *kind != CallKind::DelegateCall).map(|code| (*target, code)));
                open.push(code.as_deref().filter(|_| *target != VM));
            }
            Event::End { .. } => _ = open.pop(),
            Event::Host(harness::Event::Input { name, value }) => {
                inputs.push((name.clone(), value.clone()));
            }
            Event::Host(harness::Event::Nested) => attempts.push(inputs.len()),
            // A call that has failed is no part of the story.
            Event::Host(harness::Event::Returned(has_succeeded)) => {
                attempts.pop().filter(|_| !has_succeeded).into_iter().for_each(|start| inputs.truncate(start));
            }
            Event::Host(harness::Event::Slot { account, slot, value, path }) => {
                let code = open.last().copied().flatten().or_else(|| codes.get(account).copied());
                inputs.extend(storage.inputs(*account, code, (*slot, &path.completed(&harness.preimages)), *value));
            }
            _ => {}
        }
    }
    let mut uses = rustc_hash::FxHashMap::<String, usize>::default();
    for (name, _) in &mut inputs {
        let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        name.extend((*count > 1).then(|| format!(" #{count}")));
    }
    inputs
}

/// The code and input of each call under way at the event that holds `sites`, outermost first.
fn calls_open_at<'e>(events: &'e [Event<Harness>], sites: &[Site<Evm>]) -> Vec<(&'e Code, &'e [u8])> {
    let mut open = Vec::new();
    for event in events {
        match event {
            Event::End { sites: own, .. } | Event::Host(harness::Event::AssertionFailed { sites: own, .. })
                if std::ptr::eq(&own[..], sites) =>
            {
                break;
            }
            Event::Call { code, input, .. } => open.push(code.as_deref().map(|code| (code, &input[..]))),
            Event::End { .. } => _ = open.pop(),
            _ => {}
        }
    }
    open.into_iter().flatten().collect()
}

impl Harness {
    /// What went wrong, and the backtrace there.
    fn cause<'r>(&self, refutation: &'r Refutation<Evm>) -> (String, &'r [Site<Evm>]) {
        let events = refutation.events();
        match refutation.failure() {
            Failure::DidNotRevert => ("it does not revert".into(), &[]),
            Failure::Assertion => {
                events.iter().rev().find_map(failed_assertion).unwrap_or(("assertion failed".into(), &[]))
            }
            Failure::Reverted { in_set_up } => {
                let (what, sites) = self.origin_of_revert(events);
                (if *in_set_up { format!("in the set-up, {what}") } else { what }, sites)
            }
        }
    }

    /// Prefers a statement to a whole function, and the user's code to a dependency's.
    fn line_of(&self, sites: &[Site<Evm>], calls: &[(&Code, &[u8])]) -> Option<SourceLine> {
        let project = &self.project;
        let excerpts = sites.iter().filter_map(|site| {
            let Routine::Code(code) = &site.routine else { return None };
            let (contract, _, bytecode) = project.identify(code.bytes())?;
            let excerpt = project.sources.excerpt(contract, bytecode, site.pc as usize)?;
            (!excerpt.is_contract()).then_some((excerpt, code))
        });
        let (excerpt, code) = excerpts.min_by_key(|(excerpt, _)| {
            (project.config.is_dependency(&excerpt.file), excerpt.declares("function").is_some())
        })?;
        Some(self.as_called(code, excerpt, calls).line())
    }

    /// Moves an excerpt of `code` into a function that `calls` can reach.
    fn as_called(&self, code: &Code, excerpt: Excerpt, calls: &[(&Code, &[u8])]) -> Excerpt {
        let Some((contract, artifact, _)) = self.project.identify(code.bytes()) else { return excerpt };
        let inputs = calls.iter().filter(|(called, _)| called.id() == code.id()).map(|&(_, input)| input);
        let entries: Option<Vec<&str>> = inputs.map(|input| Some(&*artifact.function(input)?.name)).collect();
        match entries.filter(|entries| !entries.is_empty()) {
            Some(entries) => shared_code::as_called(&self.project.sources, (contract, artifact), &entries, excerpt),
            None => excerpt,
        }
    }

    /// Follows the last revert back through the frames that only passed it on.
    fn origin_of_revert<'e>(&self, events: &'e [Event<Harness>]) -> (String, &'e [Site<Evm>]) {
        let mut origin: Option<(Outcome, &[u8], _)> = None;
        for event in events.iter().rev() {
            match (event, origin) {
                (Event::End { outcome, output, sites }, _)
                    if *outcome != Outcome::Return && origin.is_none_or(|(_, later, _)| later == output) =>
                {
                    origin = Some((*outcome, output, sites));
                }
                _ => match failed_assertion(event) {
                    Some(assertion) if origin.is_none_or(|(_, output, _)| decode::is_from_cheatcode(output)) => {
                        return assertion;
                    }
                    _ => break,
                },
            }
        }
        origin.map_or(("it reverts".into(), &[]), |(outcome, output, sites)| {
            (decode::failure(&self.project, outcome, output), sites)
        })
    }
}
