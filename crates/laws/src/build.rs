//! The files that `build` writes: the module with its verdicts, and a script that runs it under Node.

use crate::LawSuite;
use crate::compile::{Target, compile};
use crate::program::{Type, Variable};
use everypath_report::Finding;
use serde_json::{Value, json};
use wasm_encoder::{CustomSection, Section};

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Float => "float",
        Type::Floats => "floats",
        Type::Ints | Type::Empty => "ints",
        _ => "int",
    }
}

fn typed(variables: &[Variable]) -> Value {
    variables.iter().map(|variable| json!([variable.name, type_name(variable.ty)])).collect()
}

impl LawSuite {
    /// Reads the module that has its own name, but ends in `.wasm`.
    pub const NODE_SCRIPT: &str = include_str!("loader.mjs");

    /// `findings` has one for each of the suite's names.
    pub fn module(&self, findings: &[&Finding], asserts: bool) -> Vec<u8> {
        let program = &self.file.program;
        let law = |(law, finding): (&crate::program::Law, &&Finding)| {
            json!({
                "name": law.name,
                "function": law.owner,
                "variables": typed(&law.variables),
                "verdict": finding.level().name(),
                "reason": finding.reason,
                "method": finding.method,
                "bounds": finding.bounds,
                "assumptions": finding.assumptions,
            })
        };
        let laws: Vec<Value> = program.laws.iter().zip(findings).map(law).collect();
        let functions = program.functions.iter().filter(|function| function.is_plain).map(|function| {
            let parameters: Value =
                function.parameters.iter().map(|(name, ty)| json!([name, type_name(*ty)])).collect();
            (function.name.clone(), json!({ "parameters": parameters, "result": type_name(function.result) }))
        });
        let main = program.statements.last().map(|&(_, ty)| {
            ("@main".to_owned(), json!({ "parameters": typed(&program.inputs), "result": type_name(ty) }))
        });
        let source = blake3::hash(self.file.source.text.as_bytes()).to_string();
        let verdicts = json!({ "schema": 1, "source": source, "laws": laws }).to_string();
        let types = Value::Object(functions.chain(main).collect()).to_string();
        let used = program.modules.iter().map(|module| ("everypath.use", module.bytes()));
        let mut bytes = compile(program, Target::Run { asserts });
        for (name, data) in
            [("everypath.laws", verdicts.as_bytes()), ("everypath.types", types.as_bytes())].into_iter().chain(used)
        {
            CustomSection { name: name.into(), data: data.into() }.append_to(&mut bytes);
        }
        bytes
    }
}
