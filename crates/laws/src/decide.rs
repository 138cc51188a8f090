//! Takes one law up the ladder: tests, then the solver, with more tests and more patience in turn.

use crate::compile::{Target, compile};
use crate::program::{Op, Program};
use crate::prove::{Prover, Recursion};
use crate::trials::{Tester, Violation};
use crate::value::Value;
use crate::{LawSuite, Settings};
use everypath_engine::{Finding, Level, Options};
use everypath_solver::Doubt;
use everypath_wasm::{Kind, Module, Parameter, verify_linked};
use std::time::{Duration, Instant};

const NOT_SHOWN_REACHABLE: &str = "some input satisfies the premise, which the solver could neither show nor deny";

/// What the tests and the solver made of a law.
pub struct Decision {
    pub finding: Finding,
    /// Empty unless termination was looked into.
    pub recursion: Vec<Recursion>,
}

fn with_level(level: Level, reason: &str) -> Finding {
    Finding { level, ..Finding::unknown(reason.into()) }
}

fn open(tester: &Tester<'_>, why: &str) -> Finding {
    let skipped = match tester.skipped {
        0 => String::new(),
        count => format!(" ({count} more ran out of fuel, stack or memory)"),
    };
    match tester.passed {
        0 => Finding::unknown(format!("no generated input got to the claim's end{skipped}, and {why}")),
        passed => with_level(Level::Tested, &format!("held on {passed} generated inputs{skipped}, but {why}")),
    }
}

impl LawSuite {
    pub(crate) fn decide(&self, number: usize) -> Decision {
        let mut recursion = Vec::new();
        let finding = match Tester::new(&self.file.program, number) {
            Ok(mut tester) => {
                self.climb(number, &mut tester, &mut recursion).unwrap_or_else(|v| self.file.refuted(number, &v))
            }
            Err(cause) => Finding::unknown(cause),
        };
        Decision { finding, recursion }
    }

    fn climb<'p>(
        &'p self,
        number: usize,
        tester: &mut Tester<'p>,
        recursion: &mut Vec<Recursion>,
    ) -> Result<Finding, Violation> {
        let (program, Settings { trials, .. }) = (&self.file.program, &self.settings);
        let (law, timeout, started) = (&program.laws[number], self.options.timeout, Instant::now());
        tester.test(*trials, started + timeout / 2)?;
        if program.parts_of(law).iter().any(|part| matches!(part.op, Op::Import(_))) {
            return self.on_machine(program, number, tester);
        }
        let mut prover = Prover::new(program, law, &self.backend, tester, started + timeout.mul_f32(0.9));
        *recursion = prover.recursion().to_vec();
        let search = |tester: &mut Tester<'_>, time: Duration| {
            tester.test(trials.saturating_mul(300), Instant::now() + time / 4)?;
            if *trials > 0 { tester.sweep(Instant::now() + time) } else { Ok(()) }
        };
        if let Some((name, false)) = prover.partial_function() {
            search(prover.tester, timeout / 100)?;
            return Ok(open(
                prover.tester,
                &format!("`{name}` may not return: no measure was found that falls at its calls"),
            ));
        }
        let mut proof = prover.prove(&[1, 2], Duration::from_millis(150))?;
        if proof.is_none() {
            search(prover.tester, timeout / 600)?;
            for (earlier, lemma) in program.laws[..number].iter().enumerate() {
                let decision = prover.could_use(lemma).then(|| self.decision(earlier));
                if let Some(decision) =
                    decision.filter(|it| it.finding.level == Level::Proved && !it.recursion.is_empty())
                {
                    prover.learn(lemma, &decision.recursion);
                }
            }
            proof = prover.prove(&[1, 2, 3], Duration::from_millis(500))?;
        }
        if proof.is_none() {
            prover.guess_lemmas()?;
            proof = prover.prove(&[1, 2, 3, 6], Duration::from_secs(1).min(timeout / 20))?;
        }
        if proof.is_none() {
            search(prover.tester, timeout / 10)?;
            prover.doubt = None;
            proof = prover.prove(&[1, 2], timeout / 4)?;
        }
        let Some(proof) = proof else {
            let why = match (prover.partial_function(), &prover.doubt) {
                (_, Some(failure @ Doubt::Failed(_))) => failure.to_string(),
                (Some((name, _)), _) => format!("`{name}` may not return on some inputs, and no proof avoids them"),
                (_, Some(doubt)) => doubt.to_string(),
                _ => "the solver found no proof, and its models are no counterexamples. An earlier law can be a lemma"
                    .into(),
            };
            return Ok(open(prover.tester, &why));
        };
        let mut finding = Finding { method: vec![proof], ..with_level(Level::Proved, "holds for every input") };
        if prover.tester.passed == 0 && law.premise.op != Op::Bool(true) {
            if prover.is_vacuous(timeout / 20)? {
                return Ok(with_level(Level::Vacuous, "no input satisfies the premise, so nothing was checked"));
            }
            let is_reachable = prover.tester.passed > 0 || prover.premise_has_model();
            finding.assumptions.extend((!is_reachable).then(|| NOT_SHOWN_REACHABLE.into()));
        }
        Ok(finding)
    }

    /// A law about a module is proved on that module's code.
    fn on_machine(&self, program: &Program, number: usize, tester: &mut Tester<'_>) -> Result<Finding, Violation> {
        let law = &program.laws[number];
        let is_beyond = |op: &Op| matches!(op, Op::Nil(_) | Op::Free(_));
        if law.variables.iter().any(|v| v.ty.is_list()) || program.parts_of(law).iter().any(|part| is_beyond(&part.op))
        {
            return Ok(open(tester, "a law about a module is proved only if it has no list and no free function"));
        }
        let parameter = |variable: &crate::program::Variable| Parameter {
            name: variable.name.clone(),
            kind: if variable.ty == crate::program::Type::Float { Some(Kind::F64) } else { variable.kind },
        };
        let names: Vec<String> = (0..program.modules.len()).map(|module| format!("use{module}")).collect();
        let used: Vec<(&str, &Module)> = names.iter().map(String::as_str).zip(&program.modules).collect();
        let options = Options { trials: self.settings.trials, ..self.options.clone() };
        let verified =
            Module::new(&self.file.source.name, &compile(program, Target::Prove(number))).and_then(|module| {
                verify_linked(
                    &used,
                    &module,
                    "law",
                    law.variables.iter().map(parameter).collect(),
                    self.backend.clone(),
                    options,
                )
            });
        let mut finding = verified.unwrap_or_else(|cause| Finding::unknown(cause.to_string()));
        if let Some(found) = &finding.counterexample {
            let read = |(variable, (_, text)): (&crate::program::Variable, &(String, String))| {
                Value::parse(variable.ty, if text.starts_with("nan:") { "NaN" } else { text })
            };
            let values: Option<Vec<Value>> = law.variables.iter().zip(&found.inputs).map(read).collect();
            values
                .filter(|values| values.len() == law.variables.len())
                .map_or(Ok(()), |values| tester.replay(&values, true))?;
            return Ok(open(tester, "the input that the solver found does not fail on the compiled module"));
        } else if matches!(finding.level, Level::Tested | Level::Unknown) {
            let why = finding.reason.split_once(", but ").map_or(&finding.reason[..], |(_, why)| why);
            return Ok(open(tester, why));
        } else if finding.level >= Level::Bounded {
            finding.method.insert(0, "by symbolic execution of the module, with Z3".into());
            finding.assumptions.push("each instance of a law starts from freshly instantiated modules".into());
        }
        Ok(finding)
    }
}
