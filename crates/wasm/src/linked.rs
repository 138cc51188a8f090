//! A compiled law together with the modules that it uses.

use crate::host::Host;
use crate::instructions::integers::IntegerOp;
use crate::link::Provided;
use crate::machine::{Context, Event, Purpose, Routine, Wasm, shown};
use crate::program::{Instance, Program};
use crate::{Error, Kind, Module, Signature};
use everypath_exec::{Backend, Engine, Options, Start, Stop};
use everypath_report::Finding;
use everypath_term::{Sort, Term};
use std::sync::Arc;

const INTEGER_BITS: u16 = 96;

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// `None` is an unbounded integer.
    pub kind: Option<Kind>,
}

impl Parameter {
    pub(crate) fn all_of(module: &Module, export: &str) -> Result<Vec<Parameter>, Error> {
        let typed = module.parameter_names(export)?.into_iter().zip(module.signature(export)?.parameters);
        Ok(typed.map(|(name, kind)| Parameter { name, kind: Some(kind) }).collect())
    }

    pub(crate) fn choose(&self, cx: Context<'_, '_>) -> Result<Term, Stop> {
        if self.kind == Some(Kind::FuncRef) {
            return Err(Stop::unsupported(format!(
                "the parameter {} is a funcref, which could do anything",
                self.name
            )));
        } else if self.kind.is_none() {
            let beyond = || Stop::Cut(format!("{} of at most {INTEGER_BITS} bits", self.name).into());
            cx.choose(&[0], beyond)?;
        }
        let value = cx.input(Sort::Bits(self.kind.map_or(INTEGER_BITS, Kind::width)))?;
        cx.observe(|cx| Event::Input(Some(self.name.clone()), shown(cx.terms, self.kind.unwrap_or(Kind::I64), value)));
        Ok(value)
    }
}

/// Verifies that `export` of `laws` returns non-zero. That module imports its integer operators from `everypath`, and
/// each of `used` by the name that comes with it.
pub fn verify_linked(
    used: &[(&str, &Module)],
    laws: &Module,
    export: &str,
    parameters: Vec<Parameter>,
    backend: Arc<Backend>,
    options: Options,
) -> Result<Finding, Error> {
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
    Ok(Finding::of(engine.verify(&start, &Routine::Function(body)), &engine.machine))
}
