//! A function's summary as rules for people.

use crate::terminal::harmless;
use everypath_exec::{Rule, Rules};

pub fn text(function: &str, Rules { given, rules, otherwise }: &Rules) -> String {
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
