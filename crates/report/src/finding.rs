//! Results in words, free of any machine: what the command line prints.

use everypath_exec::{
    Effort, Gap, GapKind, Induction, Machine, Method, NOT_SHOWN_REACHABLE, Refutation, Report, Site, Verdict,
};
use serde::{Deserialize, Serialize};
use std::fmt;

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    Refuted,
    Vacuous,
    Unknown,
    Tested,
    Bounded,
    Proved,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Refuted => "refuted",
            Level::Vacuous => "vacuous",
            Level::Unknown => "unknown",
            Level::Tested => "tested",
            Level::Bounded => "bounded",
            Level::Proved => "proved",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    /// Counted from one.
    pub number: usize,
    pub text: String,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counterexample {
    /// Names and values, in the order in which the run took them.
    pub inputs: Vec<(String, String)>,
    pub trace: Vec<String>,
}

/// A number that the user asked for, with an input that gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub name: String,
    pub value: String,
    pub inputs: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub level: Level,
    pub reason: String,
    /// How it was proved, if that took more than running every path.
    pub method: Vec<String>,
    pub line: Option<SourceLine>,
    pub counterexample: Option<Counterexample>,
    pub bounds: Vec<String>,
    pub assumptions: Vec<String>,
    /// What the user should know, though it does not change the verdict.
    pub warnings: Vec<String>,
    pub figures: Vec<Figure>,
    pub rejected_paths: usize,
    #[serde(skip)]
    pub effort: Effort,
    #[serde(skip)]
    pub is_cached: bool,
    /// Whether it is unknown for a reason that no amount of time would change.
    pub is_unsupported: bool,
    /// It holds in a later run with the same fingerprint, if in any one of these lists each `Suite::digest` is
    /// the same too.
    pub depends_on: Vec<Vec<String>>,
}

/// For which later runs a finding may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Any,
    /// More time might give a better verdict.
    NoMoreTime,
    /// It may be due to the time running out.
    None,
}

/// Puts a machine's sites and failures in the terms of its users' source code.
pub trait Narrator<M: Machine> {
    fn locate(&self, sites: &[Site<M>]) -> Option<SourceLine>;

    /// What went wrong, where, and on which inputs.
    fn explain(&self, refutation: &Refutation<M>) -> (String, Option<SourceLine>, Counterexample);
}

fn placed(text: &str, line: Option<&SourceLine>) -> String {
    line.map_or_else(|| text.to_owned(), |line| format!("{text} at {line}"))
}

fn spell_method<M: Machine>(method: &Method<M>, narrator: &impl Narrator<M>) -> Vec<String> {
    let mut lines = Vec::new();
    for Induction { sites, invariant, measure } in &method.inductions {
        let mut line = placed("by induction over the loop", narrator.locate(sites).as_ref());
        line.extend((!invariant.is_empty()).then(|| format!(", where after k more laps {}", invariant.join(" and "))));
        line.extend(measure.iter().map(|measure| format!("; it ends because {measure} falls")));
        lines.extend((!lines.contains(&line)).then_some(line));
    }
    if method.inductions.is_empty() && method.most_laps > 0 {
        lines.push(format!("by unrolling every loop to its end, within {} laps", method.most_laps + 1));
    }
    lines.extend((method.most_values > 1).then(|| format!("by splitting into {} cases", method.most_values)));
    lines
}

impl Finding {
    pub fn unknown(reason: String) -> Finding {
        Finding {
            level: Level::Unknown,
            reason,
            method: Vec::new(),
            line: None,
            counterexample: None,
            bounds: Vec::new(),
            assumptions: Vec::new(),
            warnings: Vec::new(),
            figures: Vec::new(),
            rejected_paths: 0,
            effort: Effort::default(),
            is_cached: false,
            is_unsupported: false,
            depends_on: vec![Vec::new()],
        }
    }

    pub fn lifetime(&self) -> Lifetime {
        match self.level {
            Level::Proved if self.assumptions.iter().any(|note| note == NOT_SHOWN_REACHABLE) => Lifetime::NoMoreTime,
            Level::Proved | Level::Refuted | Level::Vacuous => Lifetime::Any,
            Level::Bounded => Lifetime::NoMoreTime,
            Level::Unknown if self.is_unsupported => Lifetime::NoMoreTime,
            Level::Unknown | Level::Tested => Lifetime::None,
        }
    }

    pub fn of<M: Machine>(report: Report<M>, narrator: &impl Narrator<M>) -> Finding {
        let Report { verdict, method, assumptions, assumed_not_hashes, rejected_paths, effort } = report;
        let mut finding = Finding { rejected_paths, effort, ..Finding::unknown(String::new()) };
        finding.assumptions = assumptions;
        finding.is_unsupported = matches!(&verdict, Verdict::Unknown(gap) if gap.kind == GapKind::Unsupported);
        let no_preimage = |constant| format!("no input hashes to {constant:#066x}, for which none is known");
        finding.assumptions.extend(assumed_not_hashes.into_iter().map(no_preimage));
        let located = |gap: &Gap<M>| (gap.text.clone(), narrator.locate(&gap.sites));
        let (level, (reason, line)) = match &verdict {
            Verdict::Proved => {
                finding.method = spell_method(&method, narrator);
                (Level::Proved, ("holds for every input".into(), None))
            }
            Verdict::Vacuous => (Level::Vacuous, ("every input is discarded, so nothing was checked".into(), None)),
            Verdict::Unknown(gap) => (Level::Unknown, located(gap)),
            Verdict::Tested(passed, gap) => {
                let (why, line) = located(gap);
                (Level::Tested, (format!("held on {passed} generated inputs, but {why}"), line))
            }
            Verdict::Bounded(gaps) => {
                finding.bounds = gaps.iter().map(located).map(|(text, line)| placed(&text, line.as_ref())).collect();
                finding.bounds.sort();
                finding.bounds.dedup();
                (Level::Bounded, ("holds for every input within the bounds".into(), None))
            }
            Verdict::Refuted(refutation) => {
                let (what, line, counterexample) = narrator.explain(refutation);
                finding.counterexample = Some(counterexample);
                (Level::Refuted, (what, line))
            }
        };
        Finding { level, reason: placed(&reason, line.as_ref()), line, ..finding }
    }
}
