//! The options in a test contract's NatSpec, as the compiler recorded it.

use super::files::forge_entries;
use super::{Entry, Tool};
use crate::Error;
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

    pub fn of_contract(&self) -> Result<Vec<Entry>, Error> {
        self.entries([&self.docs["devdoc"], &self.docs["userdoc"]])
    }

    pub fn of_function(&self, signature: &str) -> Result<Vec<Entry>, Error> {
        self.entries(["devdoc", "userdoc"].map(|kind| &self.docs[kind]["methods"][signature]))
    }

    fn entries(&self, docs: [&Value; 2]) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for (tag, text) in docs.into_iter().flat_map(strings) {
            let mut parts = text.split("forge-config:");
            let own = parts.next().unwrap_or_default();
            if tag == "custom:halmos" {
                entries.extend(self.flags(own));
            } else if let Some(name) = tag.strip_prefix("custom:kontrol-") {
                entries.push(Entry {
                    tool: Tool::KontrolTag,
                    name: name.into(),
                    value: own.into(),
                    place: (self.locate)(tag),
                });
            }
            for line in parts {
                entries.extend(self.forge_config(line.trim())?);
            }
        }
        Ok(entries)
    }

    fn flags(&self, text: &str) -> Vec<Entry> {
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
            Entry { tool: Tool::Halmos, name: name.into(), value: value.into(), place: (self.locate)(flag[0].trim()) }
        };
        found.iter().zip(ends).map(entry).collect()
    }

    /// `line` is `PROFILE.KEY = VALUE`, and may run on into the rest of the comment.
    fn forge_config(&self, line: &str) -> Result<Vec<Entry>, Error> {
        let place = (self.locate)(line.split('=').next().unwrap_or_default().trim());
        let mut ends = std::iter::once(line.len()).chain(line.rmatch_indices(' ').map(|(end, _)| end));
        let profiles = ends.find_map(|end| line[..end].parse::<toml::Table>().ok().filter(|table| !table.is_empty()));
        let cause = format!("`forge-config: {line}` is not of the form PROFILE.KEY = VALUE");
        let profiles = profiles.ok_or_else(|| Error::Configuration { path: place.clone().into(), cause })?;
        let selected = std::env::var("FOUNDRY_PROFILE").unwrap_or_default();
        let active = profiles.iter().filter(|(name, _)| *name == "default" || name.eq_ignore_ascii_case(&selected));
        let keys = active.filter_map(|(_, keys)| keys.as_table()).flatten();
        Ok(keys.flat_map(|(key, value)| forge_entries(key, value, &place)).collect())
    }
}
