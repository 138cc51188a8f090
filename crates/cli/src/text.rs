//! The report for people.

use crate::jobs::Done;
use anstyle::{AnsiColor, Style};
use everypath_engine::{Effort, Figure, Level, SummaryUse};
use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

pub const ALARM: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
const FAINT: Style = Style::new().dimmed();
const INDENT: &str = "         ";

/// A reader that has gone away changes neither the work nor the exit status.
pub fn print(text: String) {
    anstream::stdout().write_all(text.as_bytes()).ok();
}

fn style(level: Level) -> Style {
    match level {
        Level::Proved => GOOD,
        Level::Refuted => ALARM,
        _ => DOUBT,
    }
}

/// Text from the code under analysis must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn result(Done { name, finding, took }: &Done) -> String {
    let mut details = Vec::new();
    if finding.level < Level::Bounded {
        details.push(finding.reason.clone());
    }
    details.extend(
        finding
            .line
            .iter()
            .map(|line| format!("  {} | {}", line.number, line.text.chars().take(200).collect::<String>())),
    );
    for Figure { name, value, inputs } in &finding.figures {
        let inputs: Vec<String> = inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        details.push(format!("{name}: {value}{}{}", if inputs.is_empty() { "" } else { " at " }, inputs.join(", ")));
    }
    details.extend(finding.method.iter().cloned());
    details.extend(finding.bounds.iter().map(|bound| format!("within {bound}")));
    details.extend(finding.warnings.iter().map(|warning| format!("warning: {warning}")));
    if let Some(counterexample) = &finding.counterexample {
        details.extend((!counterexample.inputs.is_empty()).then(|| "inputs:".into()));
        details.extend(counterexample.inputs.iter().map(|(name, value)| format!("  {name} = {value}")));
        details.extend((!counterexample.trace.is_empty()).then(|| "trace:".into()));
        details.extend(counterexample.trace.iter().map(|line| format!("  {line}")));
    }
    let discarded = match finding.rejected_paths {
        0 => String::new(),
        count => format!(", {} discarded", counted(count, "reverting path")),
    };
    let (style, verdict, seconds) = (style(finding.level), finding.level.name(), took.as_secs_f64());
    let heading =
        format!("{style}{verdict:8}{style:#} {} {FAINT}({seconds:.2} s{discarded}){FAINT:#}\n", harmless(name));
    details.iter().fold(heading, |text, line| text + INDENT + &harmless(line) + "\n")
}

fn stats(results: &[Done], summaries: &[SummaryUse]) -> Vec<String> {
    let mut lines = vec![
        String::new(),
        format!(
            "{:>10} {:>7} {:>7} {:>7} {:>9} {:>8}  property",
            "steps", "splits", "merges", "queries", "to solver", "waited"
        ),
    ];
    for Done { name, finding, .. } in results {
        let Effort { steps, splits, merges, solver } = finding.effort;
        let (queries, sent, waited) = (solver.queries, solver.sent, solver.waited.as_secs_f64());
        lines.push(format!(
            "{steps:>10} {splits:>7} {merges:>7} {queries:>7} {sent:>9} {waited:>6.2} s  {}",
            harmless(name)
        ));
    }
    lines.extend([String::new(), format!("{:>10} {:>7}  function", "summarised", "reused")]);
    lines.extend(
        summaries
            .iter()
            .map(|SummaryUse { function, made, reused }| format!("{made:>10} {reused:>7}  {}", harmless(function))),
    );
    lines
}

/// What follows the last result.
pub fn ending(results: &[Done], summaries: Option<&[SummaryUse]>, unfinished: usize, took: Duration) -> String {
    let mut lines = summaries.map_or_else(Vec::new, |summaries| stats(results, summaries));
    let proofs: Vec<&Done> = results.iter().filter(|done| done.finding.level >= Level::Bounded).collect();
    let mut assumed = BTreeMap::<&str, Vec<&str>>::new();
    for done in &proofs {
        done.finding.assumptions.iter().for_each(|assumption| assumed.entry(assumption).or_default().push(&done.name));
    }
    lines.extend((!assumed.is_empty()).then(|| "\nThe proofs assume that:".into()));
    for (assumption, users) in assumed {
        let who = match users[..] {
            _ if users.len() == proofs.len() => String::new(),
            [only] => format!(" ({only})"),
            _ => format!(" ({} of them)", users.len()),
        };
        lines.push(harmless(&format!("  {assumption}{who}")));
    }
    let mut counts = BTreeMap::<Level, usize>::new();
    results.iter().for_each(|done| *counts.entry(done.finding.level).or_default() += 1);
    let mut tally: Vec<String> =
        counts.iter().rev().map(|(&level, count)| format!("{0}{count} {1}{0:#}", style(level), level.name())).collect();
    tally.extend((unfinished > 0).then(|| format!("{DOUBT}{unfinished} interrupted{DOUBT:#}")));
    lines.push(format!("\n{} in {:.2} s\n", tally.join(", "), took.as_secs_f64()));
    lines.join("\n")
}
