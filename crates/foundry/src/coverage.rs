//! Which lines some input reaches: all of them for `--lcov`, and otherwise only the assertions of tests.

use crate::project::{Bytecode, Contract, Excerpt, Project};
use crate::properties::{Fixture, Property};
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:vm\.)?assert\w*\s*\("));
/// Written so as not to be reached.
static UNREACHABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:vm\.)?(?:assert(?:True)?\s*\(\s*false|assertFalse\s*\(\s*true)\b"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

type Place = (PathBuf, usize);

struct Line {
    is_reached: Arc<AtomicBool>,
    /// The function that it is an assertion of.
    asserts_for: Option<String>,
}

/// The lines of one bytecode.
#[derive(Default)]
struct Map {
    lines: BTreeMap<Place, Line>,
    flags: Vec<(usize, Arc<AtomicBool>)>,
}

pub struct Coverage {
    /// By property: the position of its contract, and the name of its function unless that is overloaded.
    tests: Vec<(usize, Option<String>)>,
    watches_all: bool,
    /// By the contract's position, and whether it is the creation code.
    maps: Mutex<BTreeMap<(usize, bool), Arc<Map>>>,
}

impl Coverage {
    pub fn new(fixtures: &[Fixture], properties: &[Property], watches_all: bool) -> Coverage {
        let test = |property: &Property| {
            let Fixture { contract, abi, .. } = &fixtures[property.fixture];
            let name = &property.function.name;
            (*contract, abi.function(name).is_some_and(|all| all.len() == 1).then(|| name.clone()))
        };
        Coverage { tests: properties.iter().map(test).collect(), watches_all, maps: Mutex::default() }
    }

    fn map(&self, project: &Project, position: usize, is_creation: bool) -> Arc<Map> {
        let contract = &project.contracts[position];
        let make = || {
            let artifact = contract.artifact().ok()?;
            let bytecode = if is_creation { &artifact.creation } else { &artifact.runtime };
            Some(self.read(project, position, contract, bytecode))
        };
        let mut maps = self.maps.lock().unwrap_or_else(PoisonError::into_inner);
        maps.entry((position, is_creation)).or_insert_with(|| Arc::new(make().unwrap_or_default())).clone()
    }

    fn read(&self, project: &Project, position: usize, contract: &Contract, bytecode: &Bytecode) -> Map {
        let mut by_span = FxHashMap::<(usize, Range<usize>), Vec<usize>>::default();
        for (&pc, span) in bytecode.spans() {
            by_span.entry((span.file, span.bytes.clone())).or_default().push(pc);
        }
        let excerpt = |pcs: Vec<usize>| Some((project.sources.excerpt(contract, bytecode, pcs[0])?, pcs));
        let is_own =
            |(excerpt, _): &(Excerpt, _)| !project.config.is_dependency(&excerpt.file) && !excerpt.is_contract();
        let excerpts: Vec<(Excerpt, Vec<usize>)> = by_span.into_values().filter_map(excerpt).filter(is_own).collect();
        let is_test =
            |name: &String| self.tests.iter().any(|(owner, test)| *owner == position && test.as_ref() == Some(name));
        let tests: Vec<(&Excerpt, String)> = excerpts
            .iter()
            .filter_map(|(excerpt, _)| Some((excerpt, excerpt.declares("function").filter(is_test)?)))
            .collect();

        let (mut map, mut line_starts, mut places) = (Map::default(), FxHashMap::default(), Vec::new());
        for (excerpt, pcs) in &excerpts {
            let starts: &Vec<usize> = line_starts.entry(&excerpt.file).or_insert_with(|| excerpt.line_starts());
            let place = (excerpt.file.clone(), starts.partition_point(|&start| start <= excerpt.bytes.start));
            let line = map.lines.entry(place.clone()).or_insert(Line { is_reached: Arc::default(), asserts_for: None });
            if ASSERTION.is_match(excerpt.text()) && !UNREACHABLE.is_match(excerpt.text()) {
                let holds_it = |test: &Excerpt| test.file == excerpt.file && test.bytes.contains(&excerpt.bytes.start);
                line.asserts_for = tests.iter().find(|(test, _)| holds_it(test)).map(|(_, name)| name.clone());
            }
            places.push((place, pcs));
        }
        for (place, pcs) in places {
            let line = &map.lines[&place];
            if self.watches_all || line.asserts_for.is_some() {
                map.flags.extend(pcs.iter().map(|&pc| (pc, line.is_reached.clone())));
            }
        }
        map
    }

    pub fn watch(&self, project: &Project, code: &[u8]) -> Vec<(usize, Arc<AtomicBool>)> {
        let mut positions: Vec<usize> = match self.watches_all {
            true => (0..project.contracts.len()).collect(),
            false => self.tests.iter().map(|&(position, _)| position).collect(),
        };
        positions.sort_unstable();
        positions.dedup();
        let mut flags = Vec::new();
        for position in positions {
            let Ok(artifact) = project.contracts[position].artifact() else { continue };
            if artifact.runtime.bytes.len() == code.len() && artifact.runtime.begins(code) {
                flags.extend(self.map(project, position, false).flags.clone());
            } else if self.watches_all && artifact.creation.begins(code) {
                flags.extend(self.map(project, position, true).flags.clone());
            }
        }
        flags
    }

    /// Those in the body of the property's own function.
    pub fn unreached_assertions(&self, project: &Project, property: usize) -> Vec<String> {
        let (position, name) = &self.tests[property];
        let map = self.map(project, *position, false);
        let is_missed =
            |line: &Line| name.is_some() && line.asserts_for == *name && !line.is_reached.load(Ordering::Relaxed);
        map.lines
            .iter()
            .filter(|(_, line)| is_missed(line))
            .inspect(|((file, _), _)| crate::reuse::depend_on_outer(crate::reuse::Outer::Source(file)))
            .map(|((file, number), _)| format!("{}:{number}", file.display()))
            .collect()
    }

    /// A line has one hit if any input reaches it.
    pub fn lcov(&self, project: &Project) -> String {
        let mut files = BTreeMap::<PathBuf, BTreeMap<usize, bool>>::new();
        for (position, is_creation) in
            (0..project.contracts.len()).flat_map(|position| [(position, false), (position, true)])
        {
            for ((file, number), line) in &self.map(project, position, is_creation).lines {
                *files.entry(file.clone()).or_default().entry(*number).or_default() |=
                    line.is_reached.load(Ordering::Relaxed);
            }
        }
        let mut text = String::new();
        for (file, lines) in files {
            let hits: String =
                lines.iter().map(|(number, &is_hit)| format!("DA:{number},{}\n", u8::from(is_hit))).collect();
            let (found, hit) = (lines.len(), lines.values().filter(|&&is_hit| is_hit).count());
            writeln!(text, "TN:\nSF:{}\n{hits}LF:{found}\nLH:{hit}\nend_of_record", file.display())
                .expect("writing to a string");
        }
        text
    }
}
