//! The call trace of a replay, as indented lines.

use super::{Secrets, confidential, decode};
use crate::cheatcodes::selector;
use crate::harness::{self, CONSOLE, EP, Harness, SVM, VM};
use crate::project::Project;
use alloy_dyn_abi::{DynSolValue, FunctionExt, JsonAbiExt};
use alloy_json_abi::{Function, Param};
use alloy_primitives::{Address, hex};
use everypath_evm::{CallKind, Code, Event, Outcome};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A long trace keeps this many lines of its start and of its end.
const FIRST_LINES: usize = 10;
const LAST_LINES: usize = 50;
const MOST_LINE_CHARACTERS: usize = 400;
const MOST_INDENT: usize = 30;

/// An event that gets a line, with the call whose frame it happens in.
struct Entry<'e> {
    event: &'e Event<Harness>,
    within: Option<&'e Event<Harness>>,
    depth: usize,
}

struct Names<'p> {
    project: &'p Project,
    secrets: &'p Secrets,
    labels: FxHashMap<Address, String>,
}

/// It says nothing, since every assumption of a counterexample holds.
fn is_assumption(target: Address, input: &[u8]) -> bool {
    target == VM && input.starts_with(&selector("assume(bool)"))
}

/// The arguments or results of a cheatcode that handles secrets.
fn masked_list(values: &[DynSolValue], params: &[Param]) -> String {
    let spelled = |(value, param): (&DynSolValue, &Param)| {
        let is_alias = param.name == "urlOrAlias" && !value.as_str().is_some_and(confidential::is_url);
        let own = || decode::spell_list(std::slice::from_ref(value), std::slice::from_ref(param));
        confidential::placeholder(param).filter(|_| !is_alias).map_or_else(own, String::from)
    };
    values.iter().zip(params).map(spelled).collect::<Vec<_>>().join(", ")
}

fn list(target: Address, input: &[u8], values: &[DynSolValue], params: &[Param]) -> String {
    let is_confidential = target == VM && confidential::function(input).is_some();
    if is_confidential { masked_list(values, params) } else { decode::spell_list(values, params) }
}

pub fn lines(project: &Project, secrets: &Secrets, events: &[Event<Harness>]) -> Vec<String> {
    let mut names = Names {
        project,
        secrets,
        labels: [(VM, "vm"), (SVM, "svm"), (EP, "ep"), (CONSOLE, "console")]
            .map(|(at, name)| (at, name.into()))
            .into_iter()
            .collect(),
    };
    let (mut entries, mut open) = (Vec::<Entry<'_>>::new(), Vec::new());
    for event in events {
        let entry = Entry { event, within: open.last().copied(), depth: open.len() };
        match event {
            Event::Host(harness::Event::Begin) => entries.clear(),
            Event::Host(harness::Event::Label(address, label)) => {
                _ = names.labels.insert(*address, label.escape_debug().to_string())
            }
            Event::Host(_) => {}
            Event::Log { .. } => entries.push(entry),
            Event::Call { target, input, .. } => {
                entries.extend((!is_assumption(*target, input)).then_some(entry));
                open.push(event);
            }
            Event::End { outcome, output, .. } => {
                if open.pop().is_some() && (*outcome != Outcome::Return || !output.is_empty()) {
                    entries.push(entry);
                }
            }
        }
    }
    let hidden = entries.len().saturating_sub(FIRST_LINES + LAST_LINES);
    if hidden > 0 {
        entries.drain(FIRST_LINES..FIRST_LINES + hidden);
    }
    let mut lines: Vec<String> = entries.iter().map(|entry| names.line(entry)).collect();
    if hidden > 0 {
        lines.insert(FIRST_LINES, format!("... {hidden} more lines ..."));
    }
    lines
}

impl Names<'_> {
    fn line(&self, entry: &Entry<'_>) -> String {
        let text = match entry.event {
            Event::Call { .. } => self.call(entry),
            Event::Log { topics, data } => {
                let emitter = match entry.within {
                    Some(Event::Call { code: Some(code), .. }) => self.project.identify(code.bytes()),
                    _ => None,
                };
                format!("emit {}", decode::log(self.project, emitter.map(|(_, artifact, _)| artifact), topics, data))
            }
            Event::End { outcome: Outcome::Return, output, .. } => {
                format!("<- {}", self.returned(entry.within, output))
            }
            Event::End { outcome, output, .. } => format!("<- {}", decode::failure(self.project, *outcome, output)),
            Event::Host(_) => unreachable!("the harness's events get no line"),
        };
        // A secret that was cut in two would not be found.
        let mut text = self.secrets.mask(&text);
        if let Some((cut, _)) = text.char_indices().nth(MOST_LINE_CHARACTERS) {
            text.replace_range(cut.., "...");
        }
        "  ".repeat(entry.depth.min(MOST_INDENT)) + &text
    }

    fn account(&self, address: Address, code: Option<&Arc<Code>>) -> String {
        let compiled = || Some(self.project.identify(code?.bytes())?.0.name.clone());
        self.labels.get(&address).cloned().or_else(compiled).unwrap_or_else(|| address.to_string())
    }

    fn function(&self, target: Address, code: Option<&Arc<Code>>, input: &[u8]) -> Option<&Function> {
        let own = || self.project.identify(code?.bytes())?.1.function(input);
        match target {
            CONSOLE => decode::console_function(input),
            VM => confidential::function(input).or_else(|| self.project.function(input)),
            _ => own().or_else(|| self.project.function(input)),
        }
    }

    fn call(&self, entry: &Entry<'_>) -> String {
        let Event::Call { kind, caller, target, value, input, code } = entry.event else {
            unreachable!("it is a call")
        };
        let account = self.account(*target, code.as_ref());
        let decoded = self.function(*target, code.as_ref(), input).and_then(|function| {
            let values = function.abi_decode_input(&input[4..]).ok()?;
            Some(format!("{account}.{}({})", function.name, list(*target, input, &values, &function.inputs)))
        });
        let mut text = match kind {
            CallKind::Create => format!("new {account} at {target}"),
            _ => decoded.unwrap_or_else(|| format!("{account}.call({})", hex::encode_prefixed(input))),
        };
        let is_pranked = matches!(entry.within, Some(Event::Call { kind: CallKind::Call | CallKind::Create, target, .. }) if target != caller);
        if *kind == CallKind::DelegateCall {
            text += " by delegatecall";
        } else {
            text.extend((!value.is_zero()).then(|| format!(" with {value} wei")));
            text.extend(is_pranked.then(|| format!(" from {}", self.account(*caller, None))));
        }
        text
    }

    fn returned(&self, call: Option<&Event<Harness>>, output: &[u8]) -> String {
        let decoded = || {
            let Event::Call { target, input, code, .. } = call? else { return None };
            let function =
                self.function(*target, code.as_ref(), input).filter(|function| !function.outputs.is_empty())?;
            Some(list(*target, input, &function.abi_decode_output(output).ok()?, &function.outputs))
        };
        decoded().unwrap_or_else(|| hex::encode_prefixed(output))
    }
}
