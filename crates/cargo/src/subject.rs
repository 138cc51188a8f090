//! One module on the engine, with what is known of its source.

use crate::digests::Digests;
use crate::dwarf::DebugInfo;
use crate::narrate::Narration;
use crate::playback::{Names, Replay};
use everypath_exec::{Assignment, Backend, Call, Engine, Options, PlainVocabulary, Rules, Script, Site, Start};
use everypath_prove::{Budget, Obligation, Report};
use everypath_report::{Finding, Level};
use everypath_wasm::instruction::Instruction;
use everypath_wasm::machine::{Exit, Purpose, Routine, Wasm};
use everypath_wasm::program::{Instance, Program};
use everypath_wasm::{Module, Signature};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// What a finding can depend on.
const CODE: &str = "code";
pub const LINES: &str = "lines";

pub struct Subject {
    pub engine: Engine<Wasm>,
    pub debug: DebugInfo,
    pub digests: Digests,
    names: Names,
    set_up: u32,
    start: OnceLock<Start<Wasm>>,
}

impl Subject {
    pub fn new(
        module: &Module,
        mut program: Program,
        (instance, set_up): (&Instance, Vec<Instruction>),
        debug: DebugInfo,
        backend: Arc<Backend>,
        options: Options,
    ) -> Subject {
        let set_up = program.add_function(Signature::default(), set_up);
        let (digests, names) = (Digests::new(module, &program, instance, set_up), Names::of(module, instance));
        let engine = Engine::new(Wasm { program, purpose: Purpose::Verify }, backend, options);
        Subject { engine, debug, digests, names, set_up, start: OnceLock::new() }
    }

    fn start(&self) -> &Start<Wasm> {
        self.start.get_or_init(|| Start::prepare(&self.engine, Routine::Function(self.set_up)))
    }

    /// Its search goes on from the last one under this `name`.
    pub fn decide(&self, name: &str, body: u32, budget: &Budget) -> Report<Wasm> {
        Obligation::new(&self.engine, self.start(), &Script::Body(Routine::Function(body))).resume(name, budget)
    }

    pub fn narration(&self) -> Narration<'_> {
        Narration { wasm: &self.engine.machine, debug: Some(&self.debug) }
    }

    /// `ending` says how the run ends.
    pub fn replay(&self, body: u32, inputs: &Assignment, ending: String) -> Replay<'_> {
        let (Subject { engine, debug, names, .. }, script) = (self, Script::Body(Routine::Function(body)));
        Replay {
            engine,
            start: self.start(),
            debug,
            names,
            script,
            inputs: inputs.clone(),
            ending,
            steps: Default::default(),
        }
    }

    /// Where the run on `inputs` fails, unless that takes more than `time`.
    pub fn sites_of_failure(&self, body: u32, inputs: &Assignment, time: Duration) -> Option<Vec<Site<Wasm>>> {
        let (start, script, deadline) = (self.start(), Script::Body(Routine::Function(body)), Instant::now() + time);
        Some(self.engine.watch(start, &script, inputs, |_, _| Instant::now() < deadline).1?.sites)
    }

    pub fn survey(&self, body: u32) -> Vec<Call> {
        self.engine.survey(self.start(), &Script::Body(Routine::Function(body)))
    }

    pub fn rules(&self, function: &str, threads: usize) -> Vec<Rules> {
        self.engine.summarise_by_layer(Some(function), threads);
        let machine = &self.engine.machine;
        self.engine.rules(function, |subject, _| {
            let names = match subject.routine {
                Routine::Function(function) => &machine.program.functions[function as usize].parameter_names[..],
                Routine::Comparison(_) => &[],
            };
            let verb = |exit| if exit == Exit::Return { "returns" } else { "traps" };
            PlainVocabulary { machine, parameters: names.iter().cloned().enumerate().collect(), verb }
        })
    }

    /// A proof that names no line stands when its code has only moved.
    pub fn dependencies(&self, finding: &Finding) -> Vec<Vec<String>> {
        let names_line = |text: &String| text.contains(" at ");
        let is_unplaced =
            finding.level() == Level::Proved && !finding.method.iter().chain(&finding.warnings).any(names_line);
        vec![[CODE].into_iter().chain((!is_unplaced).then_some(LINES)).map(String::from).collect()]
    }

    pub fn digest(&self, body: u32, dependency: &str) -> Option<[u8; 32]> {
        let program = &self.engine.machine.program;
        match dependency {
            CODE => self.digests.of_code(program, body),
            LINES => self.digests.of_lines(program, &self.debug, body),
            _ => None,
        }
    }
}
