//! A law file that was checked, and running it.

use crate::compile::Target;
use crate::host::Stopped;
use crate::program::Program;
use crate::random_tests::Violation;
use crate::runner::Runner;
use crate::value::Value;
use everypath_report::{Counterexample, SourceLine};
use everypath_syntax::Source;
use std::path::Path;

pub struct LawFile {
    pub(crate) source: Source,
    pub(crate) program: Program,
}

pub enum RunFailure {
    BadInput(String),
    /// A law was violated, or the program trapped.
    Failed(String),
    RanOut(String),
}

impl LawFile {
    /// The error is a message for the user.
    pub fn read(path: &Path) -> Result<LawFile, String> {
        LawFile::check(Source::read(path)?, path.parent().unwrap_or(Path::new("")))
    }

    pub fn inline(code: &str) -> Result<LawFile, String> {
        LawFile::check(Source::new("<inline>", code), Path::new(""))
    }

    fn check(source: Source, folder: &Path) -> Result<LawFile, String> {
        let program = crate::check::check(&source, folder).map_err(|mistake| source.render(&mistake))?;
        Ok(LawFile { source, program })
    }

    /// Whether it may run only after the functor laws are proved.
    pub fn broadcasts(&self) -> bool {
        self.program.lift.as_ref().is_some_and(|lift| lift.first_use.is_some())
    }

    /// Whether `path` is one of the modules that it uses.
    pub fn uses(&self, path: &Path) -> bool {
        std::fs::read(path).is_ok_and(|bytes| self.program.modules.iter().any(|module| module.bytes() == bytes))
    }

    pub(crate) fn line_of(&self, law: usize) -> SourceLine {
        let (number, text) = self.source.line(self.program.laws[law].span);
        SourceLine { file: self.source.name.clone(), number, text: text.into() }
    }

    pub(crate) fn explain(
        &self,
        number: usize,
        Violation { values, how }: &Violation,
    ) -> (String, Option<SourceLine>, Counterexample) {
        let law = &self.program.laws[number];
        let names = law.variables.iter().map(|variable| &variable.name).chain(&law.free_functions);
        let inputs: Vec<(String, String)> = names.cloned().zip(values.iter().map(Value::to_string)).collect();
        let mut reason = format!("law {} violated", law.name);
        let pairs: Vec<String> = inputs.iter().map(|(name, value)| format!("{name}={value}")).collect();
        reason.extend((!pairs.is_empty()).then(|| format!(": counterexample {}", pairs.join(", "))));
        reason.extend((*how != Stopped::False).then(|| format!(" ({how})")));
        (reason, Some(self.line_of(number)), Counterexample { inputs, ..Counterexample::default() })
    }

    /// The value of the last expression. `given` has a value for each of its free variables.
    pub fn run(&self, given: &[(&str, &str)], asserts: bool, fuel: u64) -> Result<String, RunFailure> {
        let (program, name) = (&self.program, &self.source.name);
        let bad = RunFailure::BadInput;
        let &(_, ty) = program.statements.last().ok_or_else(|| bad(format!("{name} has no expression to run")))?;
        if let Some((unknown, _)) =
            given.iter().find(|(name, _)| program.inputs.iter().all(|input| input.name != *name))
        {
            return Err(bad(format!("the program has no input named `{unknown}`")));
        }
        let mut arguments = Vec::new();
        for input in &program.inputs {
            let missing = || bad(format!("`{0}` is not defined in {name}. Give it a value, as in {0}=1", input.name));
            let (_, text) = given.iter().rfind(|(name, _)| *name == input.name).ok_or_else(missing)?;
            let unreadable = || bad(format!("`{}` is {}, which `{text}` is not", input.name, input.ty.name()));
            arguments.push(Value::parse(input.ty, text).ok_or_else(unreadable)?);
        }
        let mut runner = Runner::new(program, Target::Run { asserts }).map_err(bad)?;
        let how = match runner.call("@main", &arguments, ty, fuel) {
            Ok(value) => return Ok(value.to_string()),
            Err(how) => how,
        };
        Err(match (runner.asserting(program), &how) {
            (Some((law, _)), Stopped::RanOut(_)) => RunFailure::RanOut(format!(
                "the program {how} while it asserted the law {}. --release leaves the checks out",
                program.laws[law].name
            )),
            (None, Stopped::RanOut(_)) => RunFailure::RanOut(format!("the program {how}")),
            (Some((law, values)), _) => RunFailure::Failed(self.explain(law, &Violation { values, how }).0),
            (None, _) => RunFailure::Failed(how.to_string()),
        })
    }
}
