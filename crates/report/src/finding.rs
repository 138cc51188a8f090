//! Results in words, free of any machine: what the command line prints.

use crate::wording::{self, NOT_SHOWN_REACHABLE};
use everypath_exec::{Bound, Effort, Gap, Located};
use everypath_prove::{Domain, Induction, Method, Report, Searched, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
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

/// How a program turns an input away.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Rejection {
    Revert,
    Exception,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Only a report can raise it.
    level: Level,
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
    pub rejection: Rejection,
    pub searched: Option<Searched>,
    /// Where the program starts, if the property's name does not say.
    pub entry: Option<String>,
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
pub trait Narrator<D: Domain> {
    fn locate(&self, sites: &[D::Site]) -> Option<SourceLine>;

    /// A part of the invariant of the loop at `sites`. `None` if it cannot be put in the user's terms.
    fn claim(&self, _sites: &[D::Site], text: &str) -> Option<String> {
        Some(text.into())
    }

    /// What went wrong, where, and on which inputs.
    fn explain(&self, refutation: &D::Counterexample) -> (String, Option<SourceLine>, Counterexample);
}

fn placed(text: &str, line: Option<&SourceLine>) -> String {
    line.map_or_else(|| text.to_owned(), |line| format!("{text} at {line}"))
}

fn spell_methods<D: Domain>(methods: &[Method<D::Site>], narrator: &impl Narrator<D>) -> Vec<String> {
    let has_induction = methods.iter().any(|method| matches!(method, Method::LoopInduction(_)));
    let inferred = |Induction { sites, invariant, measure }: &Induction<_>, when: &str| {
        let invariant: Vec<String> = invariant.iter().filter_map(|text| narrator.claim(sites, text)).collect();
        let claims = (!invariant.is_empty()).then(|| format!(", where {when}{}", invariant.join(" and ")));
        let measure = measure.as_ref().and_then(|text| narrator.claim(sites, text));
        claims
            .into_iter()
            .chain(measure.map(|measure| format!("; it ends because {measure} falls")))
            .collect::<String>()
    };
    let mut lines = Vec::new();
    for method in methods {
        let line = match method {
            Method::LoopInduction(induction) => {
                let start = placed("by induction over the loop", narrator.locate(&induction.sites).as_ref());
                start + &inferred(induction, "after k more iterations ")
            }
            Method::RecursionInduction(name, induction) => {
                let of = name.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
                format!("by induction over the recursion{of}{}", inferred(induction, ""))
            }
            Method::Unrolling(_) if has_induction => continue,
            Method::Unrolling(most) => format!("by unrolling every loop to its end, within {} iterations", most + 1),
            Method::Cases(..=1) => continue,
            Method::Cases(count) => format!("by splitting into {count} cases"),
            Method::CallInduction { with_peers: false } => "by induction over calls".into(),
            Method::CallInduction { with_peers: true } => {
                "by induction over calls, together with the contract's other invariants".into()
            }
            Method::Inferred(text) => format!("inferred: {text}"),
            Method::Lemma(name) => format!("by the lemma {name}"),
            Method::Stated(text) => text.clone(),
        };
        lines.extend((!lines.contains(&line)).then_some(line));
    }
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
            rejection: Rejection::Revert,
            searched: None,
            entry: None,
            effort: Effort::default(),
            is_cached: false,
            is_unsupported: false,
            depends_on: vec![Vec::new()],
        }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    /// In place of the line that the narrator gave.
    pub fn move_to(&mut self, line: SourceLine) {
        let what = self.reason.strip_suffix(&placed("", self.line.as_ref())).unwrap_or(&self.reason);
        (self.reason, self.line) = (placed(what, Some(&line)), Some(line));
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

    pub fn of<D: Domain>(report: &Report<D>, narrator: &impl Narrator<D>) -> Finding {
        let (&Report { rejected_paths, effort, .. }, searched) = (report, report.searched.clone());
        let mut finding = Finding { rejected_paths, effort, searched, ..Finding::unknown(String::new()) };
        finding.is_unsupported = matches!(report.gap(), Some(Gap::Unsupported(_)));
        if let Some(proof) = report.proof() {
            finding.assumptions = proof.premises().assumptions.iter().map(wording::assumption).collect();
        }
        let located = |Located { gap, sites }: &Located<D::Site>| (wording::gap(gap), narrator.locate(sites));
        let (level, (reason, line)) = match report.verdict() {
            Verdict::Proved(proof) => {
                finding.method = spell_methods(proof.methods(), narrator);
                (Level::Proved, ("holds for every input".into(), None))
            }
            Verdict::Vacuous(_) => (Level::Vacuous, ("every input is discarded, so nothing was checked".into(), None)),
            Verdict::Unknown(gap) => (Level::Unknown, located(gap)),
            Verdict::Tested(passed, gap) => {
                let (why, line) = located(gap);
                (Level::Tested, (format!("held on {passed} generated inputs, but {why}"), line))
            }
            Verdict::Bounded(proof) => {
                let spell = |(bound, sites): &(Bound, Vec<D::Site>)| {
                    (!matches!(bound, Bound::Calls(_)), placed(&wording::bound(bound), narrator.locate(sites).as_ref()))
                };
                let bounds: BTreeSet<(bool, String)> = proof.bounds().iter().map(spell).collect();
                finding.bounds = bounds.into_iter().map(|(_, text)| text).collect();
                let is_over_calls =
                    |method: &&Method<_>| matches!(method, Method::CallInduction { .. } | Method::Inferred(_));
                finding.method =
                    spell_methods(&Vec::from_iter(proof.methods().iter().filter(is_over_calls).cloned()), narrator);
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
