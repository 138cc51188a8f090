//! `everypath graph` and `everypath show`: the call graph of the selected properties, and one function's summary.

mod picture;

use crate::arguments::{Format, Graph, Show};
use crate::jobs::{self, Job};
use crate::session::Session;
use crate::text::{self, harmless};
use crate::{Complaint, Status, machines, verify};
use everypath_exec::{Cycle, Rule, Rules, layers};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

pub struct CallGraph {
    /// In order.
    names: Vec<String>,
    callees: Vec<Vec<usize>>,
    /// The properties come first.
    layers: Vec<Vec<Cycle>>,
}

impl CallGraph {
    pub fn of(jobs: &[&Job<'_>], session: &Session) -> CallGraph {
        let surveys = jobs::map(jobs, session, "finding the calls", |job| job.suite.survey(job.index));
        let mut calls =
            BTreeMap::<&str, BTreeSet<&str>>::from_iter(jobs.iter().map(|job| (&job.name[..], BTreeSet::new())));
        for (job, survey) in jobs.iter().zip(&surveys) {
            for (caller, callee) in survey.iter().flatten() {
                calls.entry(callee).or_default();
                // A property is often one function, which has its name.
                if caller.is_some() || *callee != job.name {
                    calls.entry(caller.as_ref().unwrap_or(&job.name)).or_default().insert(callee);
                }
            }
        }
        let names: Vec<String> = calls.keys().map(|&name| name.into()).collect();
        let number = |name: &str| names.partition_point(|other| other.as_str() < name);
        let callees: Vec<Vec<usize>> =
            calls.values().map(|callees| callees.iter().map(|name| number(name)).collect()).collect();
        let layers = layers(&callees, &jobs.iter().map(|job| number(&job.name)).collect::<Vec<_>>());
        CallGraph { names, callees, layers }
    }

    /// With the depth and the cycle of each.
    fn functions(&self) -> impl Iterator<Item = (usize, &Cycle, usize)> {
        let cycles =
            self.layers.iter().enumerate().flat_map(|(depth, layer)| layer.iter().map(move |cycle| (depth, cycle)));
        cycles.flat_map(|(depth, cycle)| cycle.iter().map(move |&function| (depth, cycle, function)))
    }

    fn is_recursive(&self, cycle: &Cycle) -> bool {
        cycle.len() > 1 || self.callees[cycle[0]].contains(&cycle[0])
    }

    fn named(&self, functions: impl IntoIterator<Item = usize>) -> Vec<&str> {
        functions.into_iter().map(|function| &self.names[function][..]).collect()
    }

    fn label(&self, cycle: &Cycle) -> String {
        harmless(&self.named(cycle.clone()).join(", ")) + if self.is_recursive(cycle) { " (recursive)" } else { "" }
    }

    fn calls_out_of(&self, cycle: &Cycle) -> BTreeSet<usize> {
        cycle
            .iter()
            .flat_map(|&function| self.callees[function].clone())
            .filter(|callee| !cycle.contains(callee))
            .collect()
    }

    /// From the first function of one cycle to that of another.
    fn edges(&self) -> BTreeSet<(usize, usize)> {
        let first: BTreeMap<usize, usize> = self.functions().map(|(_, cycle, function)| (function, cycle[0])).collect();
        let out_of = |cycle: &Cycle| {
            self.calls_out_of(cycle).into_iter().map(|callee| (cycle[0], first[&callee])).collect::<Vec<_>>()
        };
        self.layers.iter().flatten().flat_map(out_of).collect()
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        for (depth, layer) in self.layers.iter().enumerate() {
            lines.push(format!("depth {depth}\n"));
            for cycle in layer {
                let callees = harmless(&self.named(self.calls_out_of(cycle)).join(", "));
                lines.push(format!(
                    "  {}{}{callees}\n",
                    self.label(cycle),
                    if callees.is_empty() { "" } else { " -> " }
                ));
            }
        }
        lines.concat()
    }

    fn json(&self) -> Value {
        let function = |(depth, cycle, function): (usize, &Cycle, usize)| {
            json!({
                "name": self.names[function],
                "depth": depth,
                "calls": self.named(self.callees[function].clone()),
                "cycle": self.named(cycle.iter().copied().filter(|_| self.is_recursive(cycle))),
            })
        };
        json!({ "schema": 1, "functions": self.functions().map(function).collect::<Vec<_>>() })
    }

    fn dot(&self) -> String {
        let mut lines = vec!["digraph calls {".into(), "  rankdir=LR;".into(), "  node [shape=box];".to_owned()];
        for layer in &self.layers {
            let node = |cycle: &Cycle| {
                format!("n{} [label=\"{}\"];", cycle[0], self.label(cycle).replace('\\', "\\\\").replace('"', "\\\""))
            };
            lines.push(format!("  {{ rank=same; {} }}", layer.iter().map(node).collect::<Vec<_>>().join(" ")));
        }
        lines.extend(self.edges().into_iter().map(|(caller, callee)| format!("  n{caller} -> n{callee};")));
        lines.join("\n") + "\n}\n"
    }
}

pub fn run(arguments: &Graph) -> Result<Status, Complaint> {
    let session = Session::for_input(&arguments.verify)?;
    let suites = machines::open(&arguments.verify, &session)?;
    let jobs = verify::select(&arguments.verify.common, &suites)?;
    let graph = CallGraph::of(&jobs.iter().collect::<Vec<_>>(), &session);
    let asked =
        [(arguments.verify.common.json, Format::Json), (arguments.dot, Format::Dot), (arguments.svg, Format::Svg)];
    text::print(
        match asked.into_iter().find(|&(is_asked, _)| is_asked).map_or(arguments.format, |(_, format)| format) {
            Format::Text => graph.text(),
            Format::Json => format!("{:#}\n", graph.json()),
            Format::Dot => graph.dot(),
            Format::Svg => graph.picture(&|_| None).into_string() + "\n",
        },
    );
    Ok(Status::Passed)
}

fn spell(function: &str, Rules { given, rules, otherwise }: &Rules) -> String {
    let mut lines = vec![function.to_owned()];
    lines.extend(given.iter().map(|condition| format!("  given {condition}")));
    for Rule { when, ending, writes } in rules {
        lines.extend([
            if when == "true" { "  always".into() } else { format!("  when {when}") },
            format!("    {ending}"),
        ]);
        lines.extend(writes.iter().map(|write| format!("    writes {write}")));
    }
    lines.extend(otherwise.iter().flat_map(|when| [format!("  when {when}"), "    runs its body".into()]));
    lines.iter().map(|line| harmless(line) + "\n").collect()
}

pub fn show(Show { function, verify: arguments }: &Show) -> Result<Status, Complaint> {
    let session = Session::for_input(arguments)?;
    let suites = machines::open(arguments, &session)?;
    let jobs = verify::select(&arguments.common, &suites)?;
    let graph = CallGraph::of(&jobs.iter().collect::<Vec<_>>(), &session);
    let names = graph.named(graph.functions().map(|(_, _, function)| function));
    let ending = format!(".{function}");
    let meant: Vec<&str> = names.iter().copied().filter(|name| name.ends_with(&ending)).collect();
    let function = match meant[..] {
        _ if names.contains(&&function[..]) => function,
        [only] => only,
        [] => return Err(format!("no property calls `{function}`. `everypath graph` lists what they call").into()),
        _ => return Err(format!("`{function}` may be any of {}", meant.join(", ")).into()),
    };
    let summaries: Vec<Rules> = suites.iter().flat_map(|suite| suite.rules(function, session.threads)).collect();
    session.close();
    text::print(match arguments.common.json {
        true => format!("{:#}\n", json!({ "schema": 1, "function": function, "summaries": summaries })),
        false if summaries.is_empty() => format!(
            "{} has no summary, so its body is run at each call. It may loop on its inputs, create a contract, or be a property itself.\n",
            harmless(function)
        ),
        false => summaries.iter().map(|summary| spell(function, summary)).collect::<Vec<_>>().join("\n"),
    });
    Ok(if summaries.is_empty() { Status::Short } else { Status::Passed })
}
