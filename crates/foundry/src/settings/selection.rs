//! Which tests the user asks for.

use super::Tool;
use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use std::path::Path;

#[derive(Default)]
pub struct Selection {
    /// Halmos's `function`: names that begin so are properties too.
    prefix: Option<Regex>,
    /// Each with what to keep, and what to leave out.
    contracts: [Option<Regex>; 2],
    tests: [Option<Regex>; 2],
    paths: [Option<GlobMatcher>; 2],
    /// Kontrol's are matched against `Contract.function(types)`.
    qualified: Option<Regex>,
}

fn pattern(text: &str) -> Result<Option<Regex>, String> {
    Regex::new(text).map(Some).map_err(|cause| cause.to_string())
}

fn glob(text: &str) -> Result<Option<GlobMatcher>, String> {
    let glob = GlobBuilder::new(&format!("**/{}", text.trim_start_matches("./"))).build();
    glob.map(|glob| Some(glob.compile_matcher())).map_err(|cause| cause.to_string())
}

fn passes<T>([keep, leave]: &[Option<T>; 2], matches: impl Fn(&T) -> bool) -> bool {
    keep.as_ref().is_none_or(&matches) && !leave.as_ref().is_some_and(&matches)
}

impl Selection {
    /// Returns whether the option is one of these.
    pub(super) fn set(&mut self, tool: Tool, name: &str, value: &str) -> Result<bool, String> {
        let (side, kind) = name.strip_prefix("no-").map_or((0, name), |kind| (1, kind));
        match (tool, kind) {
            (Tool::Halmos, "contract" | "function" | "match-contract" | "match-test") if value.is_empty() => {}
            (Tool::Halmos, "function") => self.prefix = pattern(&format!("^(?:{value})"))?,
            (Tool::Halmos, "contract") => self.contracts[0] = pattern(&format!("^(?:{value})$"))?,
            (Tool::Halmos | Tool::Forge, "match-contract") => self.contracts[side] = pattern(value)?,
            (Tool::Halmos | Tool::Forge, "match-test") => self.tests[side] = pattern(value)?,
            (Tool::Forge, "match-path") => self.paths[side] = glob(value)?,
            (Tool::Kontrol, "match-test" | "mt") => {
                // Kontrol takes brackets literally, so that a signature can be pasted in.
                let literal =
                    |letter: char| if "()[]".contains(letter) { format!("\\{letter}") } else { letter.into() };
                self.qualified = pattern(&value.chars().map(literal).collect::<String>())?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn has_prefix(&self, function: &str) -> bool {
        self.prefix.as_ref().is_some_and(|prefix| prefix.is_match(function))
    }

    pub fn takes_contract(&self, source: &Path, name: &str) -> bool {
        passes(&self.paths, |glob| glob.is_match(source)) && passes(&self.contracts, |pattern| pattern.is_match(name))
    }

    pub fn takes_test(&self, contract: &str, name: &str, signature: &str) -> bool {
        let qualified = format!("{contract}.{signature}");
        passes(&self.tests, |pattern| [name, signature, &qualified].iter().any(|text| pattern.is_match(text)))
            && self.qualified.as_ref().is_none_or(|pattern| pattern.is_match(&qualified))
    }
}
