//! Proves a law by running its compiled code, with the modules that it uses, on the WebAssembly machine.

use crate::LawSuite;
use crate::compile::{Target, compile};
use crate::decide::open;
use crate::program::{Op, Type, Variable};
use crate::prove::confined;
use crate::random_tests::{Tester, Violation};
use crate::value::Value;
use everypath_cargo::verify_linked;
use everypath_exec::Options;
use everypath_report::{Finding, Level};
use everypath_wasm::{Kind, Module, Parameter};
use std::time::Duration;

impl LawSuite {
    pub(crate) fn on_machine(
        &self,
        number: usize,
        tester: &mut Tester<'_>,
        time: Duration,
    ) -> Result<Finding, Violation> {
        let (program, law) = (&self.file.program, &self.file.program.laws[number]);
        let has_lists = law.variables.iter().any(|variable| variable.ty.is_list());
        if has_lists || program.parts_of(law).iter().any(|part| matches!(part.op, Op::Nil(_) | Op::Free(_))) {
            return Ok(open(tester, "a law about a module is proved only if it has no list and no free function"));
        }
        let parameter = |(variable, is_confined): (&Variable, bool)| Parameter {
            name: variable.name.clone(),
            kind: if variable.ty == Type::Float {
                Some(Kind::F64)
            } else {
                variable.kind.or(is_confined.then_some(Kind::I64))
            },
        };
        let parameters = law.variables.iter().zip(confined(program, law, &self.backend)).map(parameter).collect();
        let modules = if program.calls_module(law) { &program.modules[..] } else { &[] };
        let names: Vec<String> = (0..modules.len()).map(|module| format!("use{module}")).collect();
        let used: Vec<(&str, &Module)> = names.iter().map(String::as_str).zip(modules).collect();
        let options = Options { trials: self.settings.random_tests, timeout: time, ..self.options.clone() };
        let verified = Module::new(&self.file.source.name, &compile(program, Target::Prove(number)))
            .and_then(|module| verify_linked(&used, &module, "law", parameters, self.backend.clone(), options));
        let mut finding = verified.unwrap_or_else(|cause| Finding::unknown(cause.to_string()));
        if let Some(found) = &finding.counterexample {
            let read = |(variable, (_, text)): (&Variable, &(String, String))| {
                Value::parse(variable.ty, if text.contains("nan") { "NaN" } else { text })
            };
            let values: Option<Vec<Value>> = law.variables.iter().zip(&found.inputs).map(read).collect();
            if let Some(values) = values.filter(|values| values.len() == law.variables.len()) {
                tester.replay(values, true)?;
            }
            return Ok(open(tester, "the input that the solver found does not fail on the compiled module"));
        } else if matches!(finding.level, Level::Tested | Level::Unknown) {
            let why = finding.reason.split_once(", but ").map_or(&finding.reason[..], |(_, why)| why);
            return Ok(open(tester, why));
        } else if finding.level >= Level::Bounded {
            finding.method.insert(0, "by symbolic execution of the module, with Z3".into());
            let has_state = modules.iter().any(|module| !module.is_stateless());
            finding.assumptions.extend(has_state.then(|| "each instance of the law starts from fresh modules".into()));
        }
        Ok(finding)
    }
}
