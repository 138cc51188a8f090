//! A counterexample for the stepper: by line, with the variables of the source or else the locals of the module.

use crate::dwarf::{DebugInfo, Frame, Locals};
use everypath_exec::{Assignment, Engine, Run, Script, Start};
use everypath_report::{Moment, Panel, Playback, Position, View, wording};
use everypath_term::Term;
use everypath_wasm::instruction::{Instruction, LOCALS, PARAMETERS};
use everypath_wasm::instructions::memory::read_all;
use everypath_wasm::machine::{Cell, Context, Routine, Wasm, shown};
use everypath_wasm::program::{Function, Instance};
use everypath_wasm::{Kind, Module};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::ops::RangeInclusive;

/// What the module calls its locals, by the function's number in the program and the local's index.
pub struct Names(FxHashMap<(u32, u32), String>);

pub struct Replay<'s> {
    pub engine: &'s Engine<Wasm>,
    pub start: &'s Start<Wasm>,
    pub debug: &'s DebugInfo,
    pub names: &'s Names,
    pub script: Script<Wasm>,
    pub inputs: Assignment,
    pub ending: String,
    pub steps: OnceCell<RangeInclusive<u64>>,
}

impl Names {
    pub fn of(module: &Module, instance: &Instance) -> Names {
        let numbered = |(function, local, name): (u32, u32, &str)| {
            Some(((*instance.functions.get(function as usize)?, local), name.into()))
        };
        Names(module.local_names().filter_map(numbered).collect())
    }
}

impl Replay<'_> {
    fn function(&self, number: u32) -> &Function {
        &self.engine.machine.program.functions[number as usize]
    }

    /// Shows `visit` the steps in the module's own code.
    fn watch(&self, visit: &mut dyn FnMut(&mut Instant<'_, '_, '_>) -> bool) -> Run {
        let watched = self.engine.watch(self.start, &self.script, &self.inputs, |at, cx| {
            let Routine::Function(number) = *at.routine else { return true };
            let Some(&offset) = self.function(number).offsets.get(at.pc as usize) else { return true };
            visit(&mut Instant { replay: self, number, pc: at.pc as usize, offset, cx })
        });
        watched.0
    }

    /// From the first step in the user's lines to the last, or else all.
    fn steps_with_lines(&self) -> RangeInclusive<u64> {
        let (mut step, mut steps, mut has_line) = (0, None::<RangeInclusive<u64>>, FxHashMap::default());
        self.watch(&mut |moment| {
            if *has_line.entry(moment.offset).or_insert_with(|| moment.frame().is_some()) {
                steps = Some(steps.as_ref().map_or(step, |steps| *steps.start())..=step);
            }
            step += 1;
            self.debug.exists()
        });
        steps.unwrap_or(0..=u64::MAX)
    }
}

impl Playback for Replay<'_> {
    fn play(&self, visit: &mut dyn FnMut(&mut dyn Moment) -> bool) -> Option<String> {
        let (steps, mut step, mut goes_on) = (self.steps.get_or_init(|| self.steps_with_lines()), 0, true);
        let run = self.watch(&mut |moment| {
            goes_on = !steps.contains(&step) || visit(moment);
            step += 1;
            goes_on
        });
        goes_on.then(|| match run {
            Run::Failed => self.ending.clone(),
            _ => format!("the input {}", wording::run(&run)),
        })
    }
}

struct Instant<'a, 'b, 'c> {
    replay: &'a Replay<'a>,
    number: u32,
    pc: usize,
    offset: u32,
    cx: Context<'b, 'c>,
}

impl Instant<'_, '_, '_> {
    fn frame(&self) -> Option<Frame> {
        self.replay.debug.frames(self.offset).into_iter().next()
    }

    fn kinds(&self) -> &[Kind] {
        &self.replay.engine.machine.program.signature(self.number).parameters
    }

    fn term(&mut self, local: usize) -> Term {
        match local.checked_sub(self.kinds().len()) {
            None => self.cx.local(PARAMETERS, local),
            Some(index) => self.cx.local(LOCALS, index),
        }
    }

    fn spell(&self, term: Term, kind: Option<Kind>) -> String {
        shown(self.cx.terms, kind.unwrap_or(if term.width() == 64 { Kind::I64 } else { Kind::I32 }), term)
    }

    fn locals(&mut self) -> Vec<(String, String)> {
        let (replay, offset) = (self.replay, self.offset);
        let variables = self.frame().map(|frame| replay.debug.variables(offset, frame.depth, self));
        if let Some(variables) = variables.filter(|_| replay.debug.has_variables) {
            return variables;
        }
        let function = replay.function(self.number);
        let row = |local: usize| {
            let name = function.parameter_names.get(local).or_else(|| replay.names.0.get(&(self.number, local as u32)));
            let (term, kind) = (self.term(local), self.kinds().get(local).copied());
            let is_float =
                |kind: &Kind| function.float_locals.contains(&(local as u32)) && kind.width() == term.width();
            let kind = kind.or([Kind::F32, Kind::F64].into_iter().find(is_float));
            (name.cloned().unwrap_or_else(|| format!("local{local}")), self.spell(term, kind))
        };
        (0..function.locals as usize).map(row).collect()
    }
}

impl Locals for Instant<'_, '_, '_> {
    fn local(&mut self, index: u32) -> Option<u64> {
        let term = (index < self.replay.function(self.number).locals).then(|| self.term(index as usize))?;
        Some(self.cx.terms.value(term)?.to())
    }

    fn global(&mut self, index: u32) -> Option<u64> {
        self.replay.engine.machine.program.globals.get(index as usize)?;
        let term = self.cx.get(Cell::Global(index));
        Some(self.cx.terms.value(term)?.to())
    }

    fn bytes(&mut self, address: u64, length: u64) -> Option<Vec<u8>> {
        let (memory, start) = (self.cx.get(Cell::Memory(0)), Term::small(32, u32::try_from(address).ok()?.into()));
        read_all(self.cx.terms, memory, start, length).into_iter().map(|byte| Some(byte.as_small()? as u8)).collect()
    }
}

impl Moment for Instant<'_, '_, '_> {
    fn position(&mut self) -> Option<Position> {
        let Frame { file, line, .. } = self.frame()?;
        Some(Position { file: self.replay.debug.sources.name(&file).into(), line: line as usize })
    }

    fn is_whole_line(&self) -> bool {
        false
    }

    fn value(&mut self, name: &str) -> Result<String, String> {
        let locals = self.locals();
        let names = || Vec::from_iter(locals.iter().map(|(name, _)| name.as_str())).join(", ");
        let found = locals.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone());
        found.ok_or_else(|| format!("`{name}` is not in scope here. The locals are: {}", names()))
    }

    fn view(&mut self) -> View {
        let (replay, frame) = (self.replay, self.frame());
        let function = replay.function(self.number);
        let name = frame.as_ref().map(|frame| frame.function.clone()).filter(|name| !name.is_empty());
        let name = name.or_else(|| function.name.clone()).unwrap_or_default();
        let instruction = match function.code[self.pc] {
            Instruction::Call(callee) => match &replay.function(callee).name {
                Some(callee) => format!("a call of {callee} in {name}"),
                None => format!("a call in {name}"),
            },
            _ => format!("offset {:#x} in {name}", self.offset),
        };
        let mut panels = vec![Panel { title: "locals", rows: self.locals() }];
        if frame.is_none() || !replay.debug.has_variables {
            let items = self.cx.stack().iter().rev().enumerate();
            let rows = items.map(|(depth, &item)| (depth.to_string(), self.spell(item, None))).collect();
            panels.push(Panel { title: "stack", rows });
        }
        View { instruction, source: frame.and_then(|frame| replay.debug.sources.text(&frame.file)), panels }
    }
}
