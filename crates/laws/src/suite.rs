//! The laws of one file, ready to be verified from any thread.

use crate::LawFile;
use crate::decide::{Decision, NOT_SHOWN_REACHABLE, proved};
use crate::fingerprint::fingerprint;
use crate::lean::{self, Lean, Theorem};
use crate::program::Op;
use everypath_exec::{Backend, Call, Options};
use everypath_report::{Finding, Level, Suite};
use everypath_syntax::Mistake;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct Settings {
    pub random_tests: usize,
    /// Whether Lean is also to confirm what the solver proved.
    pub confirms: bool,
    pub emit_lean: Option<PathBuf>,
}

pub struct LawSuite {
    pub(crate) file: LawFile,
    pub(crate) backend: Arc<Backend>,
    pub(crate) options: Options,
    pub(crate) settings: Settings,
    /// Which laws will be asked for, and so go to Lean together.
    selected: Vec<bool>,
    decisions: Vec<OnceLock<Decision>>,
    /// What Lean made of each law that it was given.
    theorems: OnceLock<BTreeMap<usize, Result<(), String>>>,
}

impl LawSuite {
    /// Refuses a file that broadcasts, unless the functor laws are proved.
    pub fn new(file: LawFile, backend: Arc<Backend>, options: Options, settings: Settings) -> Result<LawSuite, String> {
        let decisions = file.program.laws.iter().map(|_| OnceLock::new()).collect();
        let selected = vec![true; file.program.laws.len()];
        let suite = LawSuite { file, backend, options, settings, selected, decisions, theorems: OnceLock::new() };
        let program = &suite.file.program;
        if let Some((lift, span)) = program.lift.as_ref().and_then(|lift| Some((lift, lift.first_use?))) {
            for number in program.laws.len() - 2..program.laws.len() {
                let Finding { level, reason, .. } = &suite.decision(number).finding;
                if *level != Level::Proved {
                    let (lift, law) = (&lift.name, &program.laws[number].name);
                    let message = format!(
                        "broadcasting through `{lift}` is refused: its functor law {law} is not proved ({reason})"
                    );
                    return Err(suite.file.source.render(&Mistake::new(span, message)));
                }
            }
        }
        Ok(suite)
    }

    /// Only the laws with these names may be verified afterwards.
    pub fn select(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.selected = self.file.program.laws.iter().map(|law| is_wanted(&law.name)).collect();
    }

    pub fn file(&self) -> &LawFile {
        &self.file
    }

    /// A law waits only for earlier ones, so no two wait for each other.
    pub(crate) fn decision(&self, number: usize) -> &Decision {
        self.decisions[number].get_or_init(|| self.decide(number))
    }

    fn is_for_lean(&self, level: Level) -> bool {
        matches!(level, Level::Tested | Level::Unknown) || (level == Level::Proved && self.settings.confirms)
    }

    /// One file for all the laws that are `wanted`, and for each either its theorem or why it has none.
    fn export(&self, wanted: impl Fn(Level) -> bool) -> (String, BTreeMap<usize, Result<Theorem, String>>) {
        let numbers =
            (0..self.names().len()).filter(|&at| self.selected[at] && wanted(self.decision(at).finding.level));
        lean::export(&self.file.program, numbers.map(|number| (number, &self.decision(number).recursion[..])).collect())
    }

    fn ask_lean(&self, lean: &Lean) -> BTreeMap<usize, Result<(), String>> {
        let (text, theorems) = self.export(|level| self.is_for_lean(level));
        let count = theorems.values().flatten().count() as u32;
        let output = if count == 0 {
            Ok(String::new())
        } else {
            lean.run(&text, self.options.timeout / 2 * count, &self.backend)
        };
        let verdict = |theorem: Result<Theorem, String>| theorem?.check(output.as_deref().map_err(String::clone)?);
        theorems.into_iter().map(|(number, theorem)| (number, verdict(theorem))).collect()
    }
}

impl Suite for LawSuite {
    fn names(&self) -> Vec<String> {
        let program = &self.file.program;
        let hidden = if program.lift.as_ref().is_some_and(|lift| !lift.is_declared) { 2 } else { 0 };
        program.laws[..program.laws.len() - hidden].iter().map(|law| law.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let mut finding = self.decision(index).finding.clone();
        if !self.is_for_lean(finding.level) {
            return finding;
        }
        let outcome = match Lean::find() {
            Some(lean) => {
                let theorem = self.theorems.get_or_init(|| self.ask_lean(lean)).get(&index).cloned();
                theorem.unwrap_or(Err("Lean was not tried".into())).map(|()| &lean.version)
            }
            None => Err("Lean was not tried, since it is not installed".into()),
        };
        match (outcome, finding.level) {
            (Ok(version), Level::Proved) => finding.method.push(format!("confirmed by Lean {version}")),
            (Ok(version), _) => {
                let has_premise = self.file.program.laws[index].premise.op != Op::Bool(true);
                let unseen = (has_premise && finding.level == Level::Unknown).then(|| NOT_SHOWN_REACHABLE.into());
                finding = Finding { assumptions: Vec::from_iter(unseen), ..proved(format!("by Lean {version}")) };
            }
            (Err(why), Level::Proved) => finding.method.push(format!("not confirmed: {why}")),
            (Err(why), _) => {
                finding.reason += &format!(". {why}");
                finding.line = Some(self.file.line_of(index));
            }
        }
        finding
    }

    fn files(&self) -> Vec<PathBuf> {
        self.file.program.modules.iter().map(|module| module.file.clone().into()).collect()
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        let program = &self.file.program;
        let roots = [&program.laws[index].premise, &program.laws[index].claim];
        let functions = program.reached(roots).into_iter().map(|function| &program.functions[function]);
        let bodies = functions.map(|function| (Some(&function.name), &function.body));
        let mut calls = Vec::new();
        for (caller, body) in roots.map(|root| (None, root)).into_iter().chain(bodies) {
            calls.extend(body.parts().into_iter().filter_map(|part| match part.op {
                Op::Call(function) => Some((caller.cloned(), program.functions[function].name.clone())),
                Op::Import(import) => Some((caller.cloned(), program.imports[import].name.clone())),
                _ => None,
            }));
        }
        calls
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let Settings { random_tests, confirms, .. } = &self.settings;
        // Only a confirmation rests on Lean for certain, and asking for its version takes longer than most proofs.
        let lean = if *confirms { Lean::find().map(|lean| lean.version.clone()) } else { Lean::identity() };
        Some(fingerprint(&self.file.program, index, (random_tests, confirms, lean, self.file.line_of(index))))
    }

    fn finish(&self) -> std::io::Result<()> {
        let Some(path) = &self.settings.emit_lean else { return Ok(()) };
        let named = |cause: std::io::Error| std::io::Error::other(format!("cannot write {}: {cause}", path.display()));
        std::fs::write(path, self.export(|level| level != Level::Refuted).0).map_err(named)
    }
}
