//! Everypath's, Halmos's and Kontrol's options in a test contract's NatSpec, as the compiler recorded it.

use super::{Entry, Tool};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// The compiler joins a comment's lines without a space, so only the dashes tell where a flag begins.
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"--([\w-]+)|(?:^|\s)-(v|mt|mc|st)v*\b").expect("the pattern is well formed"));

pub struct Annotations<'a> {
    /// The `output` of the compiler's metadata.
    docs: Value,
    /// From a text to the file and line that hold it.
    locate: &'a dyn Fn(&str) -> String,
}

fn strings(docs: &Value) -> impl Iterator<Item = (&str, &str)> {
    docs.as_object().into_iter().flatten().filter_map(|(tag, text)| Some((tag.as_str(), text.as_str()?)))
}

impl<'a> Annotations<'a> {
    pub fn new(metadata: &str, locate: &'a dyn Fn(&str) -> String) -> Annotations<'a> {
        let docs = serde_json::from_str::<Value>(metadata).ok().and_then(|mut all| Some(all.get_mut("output")?.take()));
        Annotations { docs: docs.unwrap_or_default(), locate }
    }

    pub fn of_contract(&self) -> Vec<Entry> {
        self.entries([&self.docs["devdoc"], &self.docs["userdoc"]])
    }

    pub fn of_function(&self, signature: &str) -> Vec<Entry> {
        self.entries(["devdoc", "userdoc"].map(|kind| &self.docs[kind]["methods"][signature]))
    }

    fn entries(&self, docs: [&Value; 2]) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (tag, text) in docs.into_iter().flat_map(strings) {
            let own = text.split("forge-config:").next().unwrap_or_default();
            if tag == "custom:halmos" {
                entries.extend(self.flags(Tool::Halmos, own));
            } else if tag == "custom:everypath" {
                entries.extend(self.flags(Tool::Everypath, own));
            } else if let Some(name) = tag.strip_prefix("custom:kontrol-") {
                entries.push(Entry {
                    tool: Tool::KontrolTag,
                    name: name.into(),
                    value: own.into(),
                    place: (self.locate)(tag),
                });
            }
        }
        entries
    }

    fn flags(&self, tool: Tool, text: &str) -> Vec<Entry> {
        let found: Vec<_> = FLAG.captures_iter(text).collect();
        let ends = found.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
        let entry = |(flag, end): (&regex::Captures<'_>, usize)| {
            let name = match flag.get(1).or(flag.get(2)).map_or("", |name| name.as_str()) {
                "v" => "verbose",
                "mt" => "match-test",
                "mc" => "match-contract",
                "st" => "statistics",
                long => long,
            };
            let value = text[flag.get_match().end()..end].trim_start_matches('=').trim().trim_matches(['"', '\'']);
            Entry { tool, name: name.into(), value: value.into(), place: (self.locate)(flag[0].trim()) }
        };
        found.iter().zip(ends).map(entry).collect()
    }
}
