//! A crate's harnesses on the engine.

use super::build::{Builder, Purpose};
use super::error::Error;
use super::workspace::Target;
use crate::dwarf::DebugInfo;
use crate::models;
use crate::sources::Sources;
use crate::subject::Subject;
use everypath_exec::{Backend, Options};
use everypath_wasm::instruction::{HarnessOp, Host, Instruction};
use everypath_wasm::link::Provided;
use everypath_wasm::program::Program;
use everypath_wasm::{Module, Signature, Trap};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What must not happen in a run of a harness.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forbidden {
    Failure,
    /// Any failure but a panic.
    Abort,
    Return,
}

pub struct Harness {
    /// It begins with the crate's name. If another has the same, it ends with `@` and the line.
    pub path: String,
    pub should_panic: bool,
    bodies: [u32; 3],
}

pub struct Harnesses {
    pub subject: Subject,
    pub list: Vec<Harness>,
    /// The functions that no run gets past, and whose calls the optimiser may remove.
    unsupported: Vec<u32>,
}

impl Harness {
    pub fn body(&self, forbidden: Forbidden) -> u32 {
        self.bodies[forbidden as usize]
    }
}

fn provide(module: &str, name: &str) -> Option<Provided> {
    let ours = HarnessOp::named(name).filter(|_| module == "everypath").map(|(host, ty)| Provided::Host(host, ty));
    ours.or_else(|| Some(Provided::Unsupported(format!("the foreign function {name} is not modelled"))))
}

impl Harnesses {
    pub fn new(
        builder: &Builder,
        target: &Target,
        purpose: Purpose,
        backend: &Arc<Backend>,
        options: &Options,
    ) -> Result<Harnesses, Error> {
        let module = Module::new(&target.package, &std::fs::read(builder.build(target, purpose)?.path.as_path())?)?;
        let (debug, mut program) =
            (DebugInfo::new(&module, Sources::within(builder.workspace.folders())), Program::default());
        let instance = program.instantiate(&module, &provide)?;
        let unsupported = models::replace_runtime(&mut program, &instance, &debug);
        let exported = |kind: &'static str| {
            instance.exports.keys().filter_map(move |name| name.strip_prefix("everypath ")?.strip_prefix(kind))
        };
        let all = BTreeSet::from_iter(exported("proof ").chain(target.native_harnesses.iter().map(String::as_str)));
        let harness = |&placed: &&str| {
            let (function, (path, _line)) =
                (instance.function(&format!("everypath proof {placed}")), placed.rsplit_once('@')?);
            function.into_iter().for_each(|it| program.functions[it as usize].name = Some(path.into()));
            let call = function.map(Instruction::Call);
            let call = call.unwrap_or_else(|| Instruction::Unsupported("a cfg keeps this harness from wasm32".into()));
            let expect = Instruction::Host(Host::Harness(HarnessOp::ExpectPanic));
            let codes = [vec![call.clone()], vec![expect, call.clone()], vec![call, Instruction::Trap(Trap::NoPanic)]];
            let bodies = codes.map(|code| program.add_function(Signature::default(), code));
            let namesakes = all.iter().filter(|other| other.rsplit_once('@').is_some_and(|it| it.0 == path));
            let path = if namesakes.count() > 1 { placed } else { path };
            Some(Harness { path: path.into(), should_panic: exported("should_panic ").any(|it| it == placed), bodies })
        };
        let own = all.iter().filter(|path| path.split("::").next() == Some(&target.name));
        let mut list = Vec::from_iter(own.filter_map(harness));
        list.sort_by(|a, b| a.path.cmp(&b.path));
        let set_up = instance.set_up(&program);
        let mut subject = Subject::new(&module, program, (&instance, set_up), debug, backend.clone(), options.clone());
        subject.digests.ignore_addresses(builder.reads_locations);
        Ok(Harnesses { subject, list, unsupported })
    }

    pub fn find(&self, path: &str) -> Option<&Harness> {
        self.list.iter().find(|harness| harness.path == path)
    }

    pub fn may_call_unsupported(&self, harness: &Harness) -> bool {
        let Subject { engine, digests, .. } = &self.subject;
        digests.may_call(&engine.machine.program, harness.body(Forbidden::Failure), &self.unsupported)
    }
}
