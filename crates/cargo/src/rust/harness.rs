//! A crate's harnesses on the engine.

use super::build::{Builder, Purpose};
use super::error::Error;
use super::workspace::Target;
use crate::dwarf::DebugInfo;
use crate::models;
use crate::portable::without_generics;
use crate::sources::Sources;
use crate::subject::Subject;
use everypath_exec::{Backend, Options};
use everypath_wasm::instruction::{HarnessOp, Host, Instruction};
use everypath_wasm::link::Provided;
use everypath_wasm::program::Program;
use everypath_wasm::symbols::{Symbol, Symbols};
use everypath_wasm::{Module, Signature, Trap};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A function with a contract has one by this name and its own inside it, which it calls.
const MARK: &str = "::__kani_contract_of_";

const LIBRARY: [&str; 4] = ["std", "core", "alloc", "kani"];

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
    /// The path of the function whose contract it checks, as it is written.
    pub contract: Option<String>,
    /// Whether a name in that path may be another's, by `use … as`.
    has_alias: bool,
    bodies: [u32; 3],
}

pub struct Harnesses {
    pub subject: Subject,
    pub list: Vec<Harness>,
    /// The functions that no run gets past, and whose calls the optimiser may remove.
    unsupported: Vec<u32>,
    /// Those that can change, but for the library's and ours.
    statics: Vec<(Symbol, String)>,
}

impl Harness {
    pub fn body(&self, forbidden: Forbidden) -> u32 {
        self.bodies[forbidden as usize]
    }
}

/// The names in a path.
fn words(path: &str) -> Vec<&str> {
    let words = path.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '#');
    let names = words.filter(|word| !["", "crate", "self", "super", "Self", "as"].contains(word));
    names.map(|name| name.trim_start_matches("r#")).collect()
}

/// An `impl` for a type of the library's also names its trait, which may be the user's.
fn is_of_library(name: &str) -> bool {
    let paths = name.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    let mut crates = paths.filter_map(|path| Some(path.split_once("::")?.0)).filter(|it| !it.is_empty()).peekable();
    name.starts_with("__rust") || crates.peek().is_some() && crates.all(|it| LIBRARY.contains(&it))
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
        let symbols = Symbols::of(&module);
        if !symbols.is_known {
            return Err(Error::Failed(format!("read the module of {}", target.package), "it has no symbols".into()));
        }
        let unsupported = models::replace_runtime(&mut program, &instance, &symbols, &debug);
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
            let should_panic = exported("should_panic ").any(|it| it == placed);
            let contract = exported("contract ").find_map(|it| it.strip_prefix(placed)?.strip_prefix(' '));
            let has_alias = contract.is_some_and(|it| builder.workspace.renames_to(&words(&without_generics(it))));
            Some(Harness { path: path.into(), should_panic, contract: contract.map(String::from), has_alias, bodies })
        };
        let own = all.iter().filter(|path| path.split("::").next() == Some(&target.name));
        let mut list = Vec::from_iter(own.filter_map(harness));
        list.sort_by(|a, b| a.path.cmp(&b.path));
        let set_up = instance.set_up(&program);
        let mut subject = Subject::new(&module, program, (&instance, set_up), debug, backend.clone(), options.clone());
        subject.digests.ignore_addresses(builder.reads_locations);
        let statics = symbols.variables.into_iter().filter(|(_, name)| !is_of_library(name)).collect();
        Ok(Harnesses { subject, list, unsupported, statics })
    }

    pub fn find(&self, path: &str) -> Option<&Harness> {
        self.list.iter().find(|harness| harness.path == path)
    }

    fn reach(&self, harness: &Harness) -> impl Fn(Symbol) -> bool {
        self.subject.digests.reach(&self.subject.engine.machine.program, harness.body(Forbidden::Failure))
    }

    pub fn may_call_unsupported(&self, harness: &Harness) -> bool {
        self.unsupported.iter().copied().map(Symbol::Function).any(self.reach(harness))
    }

    /// Says why a run of the harness would be no check of its contract. It needs a build without optimisation.
    pub fn admit_contract(&self, harness: &Harness) -> Result<(), String> {
        let Some(target) = &harness.contract else { return Ok(()) };
        let (path, reaches) = (without_generics(target), self.reach(harness));
        if let Some((_, name)) = self.statics.iter().find(|&&(symbol, _)| reaches(symbol)) {
            return Err(format!("a contract must hold for any value of {name}, which is not supported"));
        } else if harness.has_alias {
            return Err(format!("it is not clear what {target} is, since a `use` renames something to a name in it"));
        }
        // A run assumes the precondition of the first function that has the target's name.
        let wanted = words(&path);
        let mark = format!("{MARK}{}", wanted.last().unwrap_or(&""));
        let functions = (0..).zip(&self.subject.engine.machine.program.functions);
        let (mut owners, mut namesakes) = (Vec::new(), BTreeSet::new());
        for (number, name) in functions.filter_map(|(number, function)| Some((number, function.name.as_deref()?))) {
            let (owner, is_reached) = (name.strip_suffix(&mark), reaches(Symbol::Function(number)));
            owners.extend(owner.filter(|_| is_reached).map(without_generics));
            // Only the compiler resolves a path, so any function that it may stand for counts.
            let namesake = owner.or((is_reached && !is_of_library(name)).then_some(name));
            let may_be_meant = |own: &[&str]| own.last() == wanted.last() && wanted.iter().all(|it| own.contains(it));
            let namesake = namesake.map(|whole| (without_generics(whole), owner.is_some(), whole));
            namesakes.extend(namesake.filter(|(plain, ..)| may_be_meant(&words(plain))));
        }
        let mut pairs = namesakes.iter().zip(namesakes.iter().skip(1));
        if let Some((a, b)) = pairs.find(|(a, b)| owners.contains(&a.0) && (&a.0, a.1) == (&b.0, b.1)) {
            return Err(format!("it is not clear whether {target} is {} or {}", a.2, b.2));
        }
        let mut candidates = BTreeSet::from_iter(namesakes.into_iter().map(|(plain, ..)| plain));
        let own_crate = harness.path.split("::").next().unwrap_or_default();
        let whole = path.replace(' ', "").strip_prefix("crate::").map(|rest| format!("{own_crate}::{rest}"));
        if let Some(whole) = whole.filter(|whole| candidates.contains(whole)) {
            candidates = BTreeSet::from([whole]);
        }
        match &owners[..] {
            [] => Err(format!("the harness reaches no contract of {target}")),
            [only] if candidates.iter().eq([only]) => Ok(()),
            _ => {
                candidates.retain(|it| !owners.contains(it));
                owners.extend(candidates);
                Err(format!("it is not clear that {target} is {}", owners.join(" and not ")))
            }
        }
    }
}
