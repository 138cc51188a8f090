//! The properties that a module states itself: its `law_*` exports, and its assertions if it was written for Owi.

use crate::dwarf::DebugInfo;
use crate::subject::Subject;
use crate::{models, narrate};
use everypath_exec::{Backend, Call, Options, Rules, Scheduled, SummaryUse};
use everypath_prove::{Budget, Report, Verdict};
use everypath_report::{Finding, Level, Playback, Suite};
use everypath_wasm::host::is_owi;
use everypath_wasm::instruction::Instruction;
use everypath_wasm::machine::Wasm;
use everypath_wasm::program::Program;
use everypath_wasm::{Error, Kind, Module};
use std::sync::Arc;

const IS_FIRST_CALL: &str = "the call is the first after instantiation";
const HAS_NO_TYPES: &str = "the module has no DWARF for this function, so a narrow parameter such as a u8 ranges over all \
    32 bits. Build it with -g, or with `debug = true` in Cargo's profile";

struct Property {
    name: String,
    body: u32,
    /// Whether it may have parameters of types that are narrower than we know.
    is_untyped: bool,
}

pub struct ModuleSuite {
    subject: Subject,
    properties: Vec<Property>,
    assumptions: Vec<&'static str>,
}

impl ModuleSuite {
    /// Each of `entries` is an export that must not trap, whatever it returns.
    pub fn new(
        module: &Module,
        entries: &[String],
        backend: Arc<Backend>,
        options: Options,
    ) -> Result<ModuleSuite, Error> {
        let mut program = Program::default();
        let instance = program.instantiate(module, &|_, _| None)?;
        let debug = DebugInfo::beside(module);
        let compiled = narrate::of_compiled_code(module);
        debug.declare_parameters(&mut program, &instance);
        let mut set_up = instance.set_up(&program);
        let laws = module.exports().filter(|name| name.starts_with("law_")).map(|name| (name, true));
        let mut exports: Vec<(&str, bool)> = laws.chain(entries.iter().map(|name| (name.as_str(), false))).collect();
        let is_for_owi = exports.is_empty() && module.imports().any(|(module, _)| is_owi(module));
        if is_for_owi {
            let entry = ["_start", "main"].into_iter().find(|name| instance.function(name).is_some());
            exports.extend(entry.map(|name| (name, false)));
        }
        let mut properties = Vec::new();
        for (name, is_law) in exports {
            let mut parameters = module.parameters(name)?;
            let function = instance.function(name).expect("it has parameters");
            let own = &program.functions[function as usize];
            parameters
                .iter_mut()
                .zip(&own.parameter_names)
                .for_each(|(parameter, name)| parameter.name.clone_from(name));
            let has_words = parameters.iter().any(|parameter| parameter.kind == Some(Kind::I32));
            let is_untyped = has_words && own.parameter_types.is_empty() && !compiled.is_empty();
            properties.push(Property {
                name: name.into(),
                body: program.add_property(function, parameters, is_law),
                is_untyped,
            });
        }
        if let Some(start) = instance.start.filter(|_| is_for_owi && properties.is_empty()) {
            set_up = vec![Instruction::Call(instance.initialiser)];
            let export = module.exports().find(|name| instance.function(name) == Some(start));
            let body = program.add_property(start, Vec::new(), false);
            properties.push(Property { name: export.unwrap_or("start").into(), body, is_untyped: false });
        }
        models::read_panics(&mut program, &instance);
        let assumptions = [
            (!is_for_owi && !module.is_stateless(), IS_FIRST_CALL),
            (program.is_open_to_host(&instance), narrate::HOST_ONLY_CALLS),
        ];
        let assumptions = assumptions.into_iter().filter_map(|(applies, text)| applies.then_some(text));
        let assumptions = assumptions.chain(compiled.iter().copied()).collect();
        let subject = Subject::new(module, program, (&instance, set_up), debug, backend, options);
        Ok(ModuleSuite { subject, properties, assumptions })
    }

    fn decide(&self, index: usize) -> (Report<Wasm>, Finding) {
        let Property { ref name, body, is_untyped } = self.properties[index];
        let report = self.subject.decide(name, body, &Budget::new(self.subject.engine.options.timeout));
        let mut finding = self.subject.narration().finding(&report, &self.assumptions);
        finding.warnings.extend((is_untyped && finding.level() == Level::Refuted).then(|| HAS_NO_TYPES.into()));
        finding.depends_on = self.subject.dependencies(&finding);
        (report, finding)
    }
}

impl Suite for ModuleSuite {
    fn names(&self) -> Vec<String> {
        self.properties.iter().map(|property| property.name.clone()).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        self.decide(index).1
    }

    fn playback(&self, index: usize) -> Result<Box<dyn Playback + '_>, Box<Finding>> {
        let (report, finding) = self.decide(index);
        let Verdict::Refuted(refutation) = report.verdict() else { return Err(finding.into()) };
        Ok(Box::new(self.subject.replay(self.properties[index].body, refutation.inputs(), finding.reason)))
    }

    fn survey(&self, index: usize) -> Vec<Call> {
        self.subject.survey(self.properties[index].body)
    }

    fn summarise_by_layer(&self, threads: usize) -> Vec<Scheduled> {
        self.subject.engine.summarise_by_layer(None, threads)
    }

    fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.subject.rules(function, threads)
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        narrate::summaries(&self.subject.engine)
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        let wording = format!("{:?}", (&self.assumptions, self.properties[index].is_untyped));
        Some(blake3::derive_key("everypath module", wording.as_bytes()))
    }

    fn digest(&self, index: usize, dependency: &str) -> Option<[u8; 32]> {
        self.subject.digest(self.properties[index].body, dependency)
    }
}
