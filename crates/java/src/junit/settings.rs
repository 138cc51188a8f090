//! The settings of JUnit 5 in `junit-platform.properties`.

use super::marks::is_junits_generator;
use crate::input::Codebase;
use everypath_jvm::program::ClassSource;
use everypath_jvm::program::pool::Unusable;
use std::collections::BTreeMap;

/// These change what a test does.
const UNSUPPORTED: [&str; 6] = [
    "junit.jupiter.conditions.",
    "junit.jupiter.execution.timeout.",
    "junit.jupiter.extensions.",
    "junit.jupiter.params.arguments.conversion.",
    "junit.jupiter.testclass.order.",
    "junit.jupiter.testmethod.order.",
];
const LIFE_CYCLE: &str = "junit.jupiter.testinstance.lifecycle.default";
const GENERATOR: &str = "junit.jupiter.displayname.generator.default";
const PATTERN: &str = "junit.jupiter.params.displayname.default";
const SPACES: [char; 3] = [' ', '\t', '\x0c'];

#[derive(Clone, Default)]
pub struct Settings {
    /// Whether by default one instance serves all tests of its class.
    pub is_shared: bool,
    /// For the names of rows.
    pub pattern: Option<String>,
}

/// As `java.util.Properties` reads them, but escapes stay as they are. Of two with one key, the later counts.
fn properties(text: &str) -> BTreeMap<String, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut lines, mut properties) =
        (text.split(['\n', '\r']).map(|it| it.trim_start_matches(SPACES)), BTreeMap::new());
    while let Some(mut line) = lines.find(|line| !line.starts_with(['#', '!'])).map(String::from) {
        while line.chars().rev().take_while(|&letter| letter == '\\').count() % 2 == 1 {
            line.pop();
            line += lines.next().unwrap_or_default();
        }
        let (key, rest) =
            line.split_at(line.find(|it| SPACES.contains(&it) || "=:".contains(it)).unwrap_or(line.len()));
        let rest = rest.trim_start_matches(SPACES);
        properties.insert(key.into(), rest.strip_prefix(['=', ':']).unwrap_or(rest).trim().into());
    }
    properties
}

impl Settings {
    pub fn of(code: &Codebase) -> Result<Settings, Unusable> {
        let bytes = code.class_path.resources("junit-platform.properties").into_iter().next().unwrap_or_default();
        let mut properties = properties(&String::from_utf8_lossy(&bytes));
        let is_supported = |key: &str, value: &str| match key {
            GENERATOR => is_junits_generator(&value.replace('.', "/")),
            LIFE_CYCLE | PATTERN => !value.contains('\\'),
            _ if key.contains('\\') => false,
            _ => value.eq_ignore_ascii_case("false") || !UNSUPPORTED.iter().any(|prefix| key.starts_with(prefix)),
        };
        if let Some((key, _)) = properties.iter().find(|(key, value)| !is_supported(key, value)) {
            return Err(Unusable(format!("the setting {key} in junit-platform.properties is not supported")));
        }
        let is_shared = properties.get(LIFE_CYCLE).is_some_and(|value| value.eq_ignore_ascii_case("per_class"));
        Ok(Settings { is_shared, pattern: properties.remove(PATTERN) })
    }
}
