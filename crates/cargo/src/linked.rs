//! A compiled law together with the modules that it uses.

use crate::narrate::{Narration, of_compiled_code};
use everypath_exec::{Assumption, Backend, Engine, Options, Script, Start};
use everypath_prove::{Budget, Obligation, Report};
use everypath_report::Narrated;
use everypath_wasm::instruction::{Host, IntegerOp};
use everypath_wasm::link::Provided;
use everypath_wasm::machine::{Purpose, Routine, Wasm};
use everypath_wasm::program::{Instance, Parameter, Program};
use everypath_wasm::{Error, Module, Signature};
use std::sync::Arc;

/// Verifies that `export` of `laws` returns non-zero. That module imports its integer operators from `everypath`, and
/// each of `used` by the name that comes with it.
pub fn verify_linked(
    used: &[(&str, &Module)],
    laws: &Module,
    export: &str,
    parameters: Vec<Parameter>,
    backend: Arc<Backend>,
    options: Options,
    budget: &Budget,
) -> Result<Report<Narrated>, Error> {
    let mut program = Program::default();
    let instantiate = |&(_, module): &(&str, &Module)| program.instantiate(module, &|_, _| None);
    let instances: Vec<Instance> = used.iter().map(instantiate).collect::<Result<_, _>>()?;
    let first_own = program.functions.len();
    let instance =
        program.instantiate(laws, &|module, name| match used.iter().position(|&(known, _)| known == module) {
            Some(position) => instances[position].exports.get(name).copied().map(Provided::Extern),
            None if module == "everypath" => {
                IntegerOp::named(name).map(|(op, ty)| Provided::Host(Host::Integer(op), ty))
            }
            None => None,
        })?;
    // A summary's parameters have fixed widths, which these integers lack.
    program.functions[first_own..].iter_mut().for_each(|function| function.may_be_summarised = false);
    let law = instance.function(export).ok_or_else(|| Error::NoExport(laws.file.clone(), export.into()))?;
    let set_up = instances.iter().flat_map(|instance| instance.set_up(&program)).collect();
    let (set_up, body) =
        (program.add_function(Signature::default(), set_up), program.add_property(law, parameters, true));
    let engine = Engine::new(Wasm { program, purpose: Purpose::Verify }, backend, options);
    let start = Start::prepare(&engine, Routine::Function(set_up));
    let report = Obligation::new(&engine, &start, &Script::Body(Routine::Function(body))).decide(budget);
    let stated = used.iter().flat_map(|(_, module)| of_compiled_code(module));
    let report = stated.fold(report, |report, &text| report.assuming(Assumption::Stated(text.into())));
    Ok(Narrated::of(report, &Narration { wasm: &engine.machine, debug: None }))
}
