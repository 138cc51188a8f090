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
    /// It begins with the crate's name.
    pub path: String,
    pub should_panic: bool,
    bodies: [u32; 3],
}

pub struct Harnesses {
    pub subject: Subject,
    pub list: Vec<Harness>,
    /// Something that is not supported, and that any of them may reach unseen.
    pub refusal: Option<String>,
    system_calls: Vec<u32>,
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
        let system_calls = models::replace_runtime(&mut program, &instance, &debug);
        let exported = |kind: &'static str| {
            instance.exports.keys().filter_map(move |name| name.strip_prefix("everypath ")?.strip_prefix(kind))
        };
        let own = exported("proof ").filter(|path| path.split("::").next() == Some(&target.name));
        let harness = |path: &str| {
            let call = Instruction::Call(instance.function(&format!("everypath proof {path}"))?);
            let expect = Instruction::Host(Host::Harness(HarnessOp::ExpectPanic));
            let codes = [vec![call.clone()], vec![expect, call.clone()], vec![call, Instruction::Trap(Trap::NoPanic)]];
            let bodies = codes.map(|code| program.add_function(Signature::default(), code));
            Some(Harness { path: path.into(), should_panic: exported("should_panic ").any(|it| it == path), bodies })
        };
        let list = own.filter_map(harness).collect();
        let refusal =
            exported("refuse ").find_map(|name| Some(format!("{} is not supported", name.split_once(' ')?.1)));
        let set_up = instance.set_up(&program);
        let mut subject = Subject::new(&module, program, (&instance, set_up), debug, backend.clone(), options.clone());
        subject.digests.ignore_addresses(builder.reads_locations);
        Ok(Harnesses { subject, list, refusal, system_calls })
    }

    pub fn find(&self, path: &str) -> Option<&Harness> {
        self.list.iter().find(|harness| harness.path == path)
    }

    pub fn may_call_system(&self, harness: &Harness) -> bool {
        let Subject { engine, digests, .. } = &self.subject;
        digests.may_call(&engine.machine.program, harness.body(Forbidden::Failure), &self.system_calls)
    }
}
