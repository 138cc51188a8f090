//! A failing run: its inputs by name, and what it threw.

use crate::input::Codebase;
use everypath_exec::{Refutation, Site};
use everypath_jvm::machine::{Event, Jvm, Part, frames, is_in_framework, is_in_program};
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::code::{Instruction, Member};
use everypath_jvm::program::value::Value;
use everypath_jvm::program::{Argument, STRING};

pub const FUZZED_DATA: &str = "everypath/FuzzedData";
/// The model that gives each generator of random numbers its seed.
const SEED: &str = "Random.seed";

/// What a run calls.
pub enum Target {
    /// Its class is the one that the user named, which may have inherited the method.
    Entry(Member, Vec<Argument>),
    /// With its plan.
    Test(&'static Method, Value),
}

pub struct Input {
    pub name: String,
    pub value: Value,
    /// The program's call that asked for it. An argument of the entry point has none.
    pub call: Option<Site<Jvm>>,
    /// The variable that the call's result goes straight into.
    pub variable: Option<String>,
    /// What it answers, such as `BufferedReader.readLine`, if it comes from standard input, a socket or chance.
    pub operation: Option<String>,
}

impl Input {
    pub fn is_seed(&self) -> bool {
        self.operation.as_deref() == Some(SEED)
    }
}

/// A failing run.
pub struct Story {
    pub inputs: Vec<Input>,
    /// The arguments in the last row of a parameterized test that was begun.
    pub row: Option<Vec<Value>>,
    pub exception: &'static Class,
    /// Where the exception was made, innermost first.
    pub stack: Vec<Site<Jvm>>,
    /// Whether code would run on after the failure.
    pub may_be_caught: bool,
    /// Whether it took an estimate or an approximation for a result.
    is_inexact: bool,
}

impl Story {
    /// What it does that a replay on `java` must not or cannot.
    pub fn reads_outside(&self) -> Option<&'static str> {
        let mut outside = self.inputs.iter().filter(|input| input.operation.is_some()).peekable();
        outside.peek()?;
        Some(if outside.all(Input::is_seed) { "draws a random seed" } else { "reads input or opens a socket" })
    }

    /// The arguments, what the calls of `Verifier` return, and the script of an `everypath.Peer`.
    pub fn values(&self) -> [Vec<Value>; 3] {
        let (mut given, mut of_verifier, mut script) = (Vec::new(), Vec::new(), Vec::new());
        for input in &self.inputs {
            match (&input.operation, &input.call) {
                (Some(name), _) => script.extend([name[..].into(), input.value.clone()]),
                (None, Some(_)) => of_verifier.push(input.value.clone()),
                (None, None) => given.push(input.value.clone()),
            }
        }
        [given, of_verifier, script]
    }

    /// As `everypath.Recipes` takes them. An array of strings that nothing reads is no input.
    pub fn recipes(&self, target: &Target) -> Vec<Value> {
        let [given, ..] = self.values();
        let mut given = given.iter().map(Value::recipe);
        let Target::Entry(_, arguments) = target else { return given.collect() };
        let recipe = |argument: &Argument| (!matches!(argument, Argument::NoStrings)).then(|| given.next()).flatten();
        arguments.iter().map(recipe).map(|recipe| recipe.unwrap_or(Value::Objects(STRING.into(), Vec::new()))).collect()
    }

    pub fn is_runtime_exception(&self) -> bool {
        self.exception.lineage().any(|class| class.name == "java/lang/RuntimeException")
    }

    /// Why it cannot be believed without a replay on `java`.
    pub fn doubt(&self) -> Option<&'static str> {
        let is_undecodable = |input: &Input| {
            input.operation.is_some()
                && matches!(&input.value, Value::Text(units) if String::from_utf16(units).is_err())
        };
        if self.is_inexact {
            Some("rests on an estimate or an approximation")
        } else {
            self.inputs.iter().any(is_undecodable).then_some("reads a lone surrogate, which UTF-8 cannot encode")
        }
    }
}

/// The model that asked for an input. Its class is named like `everypath/java_net_Socket`.
fn operation(sites: &[Site<Jvm>]) -> Option<String> {
    let mut own = sites.iter().map(|site| site.routine).take_while(|method| method.class.origin == Origin::Model);
    own.find_map(|method| Some(format!("{}.{}", method.class.name.rsplit_once('_')?.1, method.name)))
}

/// Returns an argument once it is whole. `made` holds the values that wait to become operands.
fn assemble(made: &mut Vec<Value>, part: &Part) -> Option<(String, Value)> {
    let mut take = |count: usize| made.split_off(made.len().saturating_sub(count));
    let value = match part.clone() {
        Part::Plain(value) => value,
        Part::Objects(component, count) => Value::Objects(component, take(count)),
        Part::Made(member, count) => Value::Made(member, take(count)),
        Part::Changed(member, count) => Value::Changed(member, take(count)),
        Part::Argument(name) => return Some((name, made.pop()?)),
    };
    made.push(value);
    None
}

impl Codebase {
    /// Whether the result of this call is one input of Jazzer's provider, as it is.
    fn consumes_one(&self, site: &Site<Jvm>) -> bool {
        let instruction = self.program.code(site.routine).map(|code| &code.instructions[site.pc as usize]);
        let Some(Instruction::Invoke(call)) = instruction else { return false };
        let Member { class, name, descriptor } = &call.method.name;
        class.ends_with("/FuzzedDataProvider") && name.starts_with("consume") && !descriptor.contains(")[")
    }

    pub fn story(&self, refutation: &Refutation<Jvm>) -> Story {
        let thrown = refutation.failure().exception;
        let exception = self.program.class_numbered(thrown.class_id()).expect("it was thrown");
        let (mut inputs, mut stack, mut made, mut row) = (Vec::<Input>::new(), Vec::new(), Vec::new(), None);
        let mut uses = rustc_hash::FxHashMap::<String, usize>::default();
        for event in refutation.events() {
            match event {
                Event::Exception(made, sites) if *made == thrown => stack = frames(self.program, sites),
                Event::Row(arguments) => row = Some(arguments.clone()),
                Event::Part(part) => {
                    let argument = |(name, value)| Input { name, value, call: None, variable: None, operation: None };
                    inputs.extend(assemble(&mut made, part).map(argument));
                }
                Event::Input { value, argument, sites } => {
                    let call = frames(self.program, sites)
                        .into_iter()
                        .find(|site| is_in_program(site.routine) && !is_in_framework(&site.routine.class.name));
                    let variable = call
                        .as_ref()
                        .filter(|call| call.routine == sites[0].routine || self.consumes_one(call))
                        .and_then(|call| Some(self.program.code(call.routine)?.assigned_at(call.pc + 1)?.to_owned()));
                    let place = || call.as_ref().map(|call| format!("{}:{}", call.routine.name, self.line_of(call)));
                    let seed = || operation(sites).filter(|it| it == SEED).map(|_| "seed".into());
                    let name =
                        argument.clone().or_else(seed).or_else(|| variable.clone()).or_else(place).unwrap_or_default();
                    let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                    let name = if *count > 1 { format!("{name}#{count}") } else { name };
                    inputs.push(Input { name, value: value.clone(), call, variable, operation: operation(sites) });
                }
                _ => {}
            }
        }
        let is_making = |site: &Site<Jvm>| {
            exception.is_a(site.routine.class) && matches!(&site.routine.name[..], "<init>" | "fillInStackTrace")
        };
        let stack = stack.into_iter().skip_while(is_making);
        let stack = stack.filter(|site| site.routine.class.origin != Origin::Model && !site.routine.is_generated());
        let is_inexact = refutation.events().iter().any(|event| matches!(event, Event::Inexact));
        Story {
            inputs,
            row,
            exception,
            stack: stack.collect(),
            may_be_caught: refutation.failure().may_be_caught,
            is_inexact,
        }
    }
}
