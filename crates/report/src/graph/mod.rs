//! The call graph of the selected properties, by depth.

mod picture;

use crate::terminal::harmless;
use everypath_exec::{Call, Cycle, layers};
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
    /// From each property's name and the calls that its survey met.
    pub fn new(surveys: &[(&str, Vec<Call>)]) -> CallGraph {
        let mut calls =
            BTreeMap::<&str, BTreeSet<&str>>::from_iter(surveys.iter().map(|&(name, _)| (name, BTreeSet::new())));
        for (property, survey) in surveys {
            for (caller, callee) in survey {
                calls.entry(callee).or_default();
                // A property is often one function, which has its name.
                if caller.is_some() || callee != property {
                    calls.entry(caller.as_deref().unwrap_or(property)).or_default().insert(callee);
                }
            }
        }
        let names: Vec<String> = calls.keys().map(|&name| name.into()).collect();
        let number = |name: &str| names.partition_point(|other| other.as_str() < name);
        let callees: Vec<Vec<usize>> =
            calls.values().map(|callees| callees.iter().map(|name| number(name)).collect()).collect();
        let layers = layers(&callees, &surveys.iter().map(|(name, _)| number(name)).collect::<Vec<_>>());
        CallGraph { names, callees, layers }
    }

    /// Of the properties, and then of the functions by depth.
    pub fn names(&self) -> Vec<&str> {
        self.named(self.functions().map(|(_, _, function)| function))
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

    pub fn text(&self) -> String {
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

    pub fn json(&self) -> Value {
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

    pub fn dot(&self) -> String {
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
