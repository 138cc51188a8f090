//! Fills in the rules' Solidity, and lists the rules in it.
//!
//! A part's name stands between backticks. A paragraph that names a part which is not given is left out.

use std::collections::BTreeMap;

pub type Parts = BTreeMap<&'static str, String>;

pub struct Rule {
    /// As in a report.
    pub name: String,
    pub claim: String,
    pub(super) premise: Option<String>,
}

pub fn fill(template: &str, parts: &Parts) -> String {
    // Only the template is searched for names, and never the user's text.
    let paragraph = |text: &str| {
        let pieces = text.split('`').enumerate();
        pieces.map(|(at, piece)| if at % 2 == 0 { Some(piece) } else { parts.get(piece).map(String::as_str) }).collect()
    };
    template.split("\n\n").filter_map(paragraph).collect::<Vec<String>>().join("\n\n")
}

/// The first line of a rule's comment is its claim, and a `@dev` line says what it assumes.
pub fn rules_in(contract: &str, source: &str) -> Vec<Rule> {
    let rule = |paragraph: &str| {
        let after = |start: &str| paragraph.lines().find_map(|line| line.trim_start().strip_prefix(start));
        let (name, _) = after("function ")?.split_once('(')?;
        (name.starts_with("check_") || name.starts_with("invariant_")).then_some(Rule {
            name: format!("{contract}.{name}"),
            claim: after("/// ")?.into(),
            premise: after("/// @dev ").map(String::from),
        })
    };
    source.split("\n\n").filter_map(rule).collect()
}
