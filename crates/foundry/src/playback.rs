//! A counterexample, one instruction at a time, with its source lines.

use crate::explain::Secrets;
use crate::harness::{Cx, Evm};
use crate::project::Project;
use alloy_primitives::{U256, hex};
use everypath_evm::{Cell, Code, Env, FRAME_ENTRY, Slot, address_of, context, inspect, opcode};
use everypath_exec::{Assignment, Engine, Explorer, Inputs, Limits, Run, Script, Start};
use everypath_report::{Moment, Panel, Playback, Position, View, wording};
use everypath_term::{Op, Term};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

const NAMES: &str = "stack[N], memory[OFFSET], storage[SLOT], this, msg.sender, msg.value and block.timestamp";

pub struct Replay<'s> {
    engine: &'s Engine<Evm>,
    start: &'s Start<Evm>,
    script: Script<Evm>,
    inputs: Assignment,
    /// Why the property fails.
    reason: String,
    /// `None` if the run that finds them ran out of time.
    secrets: Option<Secrets>,
    /// By the id of some code.
    lines: RefCell<FxHashMap<U256, FxHashMap<usize, Position>>>,
}

impl<'s> Replay<'s> {
    pub fn new(
        engine: &'s Engine<Evm>,
        start: &'s Start<Evm>,
        (script, inputs): (Script<Evm>, Assignment),
        reason: String,
    ) -> Replay<'s> {
        let secrets = {
            let limits = Limits::within(engine.options.timeout);
            let mut explorer = Explorer::concrete(engine, Inputs::Given(inputs.clone()), limits);
            explorer.property = Some((start, &script));
            let refutation = explorer.replay(inputs.clone(), u64::MAX).and_then(Result::ok);
            refutation.map(|refutation| Secrets::of(refutation.events()))
        };
        Replay { engine, start, script, inputs, reason, secrets, lines: RefCell::default() }
    }
}

/// By position in the code. A whole contract or function is no place to stop at.
fn lines(project: &Project, code: &Code) -> Option<FxHashMap<usize, Position>> {
    let (contract, _, bytecode) = project.identify(code.bytes())?;
    let mut files = FxHashMap::<_, (Arc<str>, Vec<usize>)>::default();
    let position = |pc: usize| {
        let excerpt = project.sources.excerpt(contract, bytecode, pc).filter(|excerpt| !excerpt.is_contract())?;
        let about_file = || (excerpt.file.display().to_string().into(), excerpt.line_starts());
        let (file, starts) = files.entry(excerpt.file.clone()).or_insert_with(about_file);
        Some((pc, Position { file: file.clone(), line: starts.partition_point(|&start| start <= excerpt.bytes.start) }))
    };
    Some(bytecode.spans().map(|(pc, _)| pc).filter_map(position).collect())
}

impl Playback for Replay<'_> {
    fn play(&self, visit: &mut dyn FnMut(&mut dyn Moment) -> bool) -> Option<String> {
        let Some(secrets) = &self.secrets else { return Some("the run could not be repeated in time".into()) };
        let mut goes_on = true;
        let (run, _) = self.engine.watch(self.start, &self.script, &self.inputs, |at, cx| {
            if let (everypath_evm::Routine::Code(code), true) = (at.routine, at.pc != FRAME_ENTRY) {
                goes_on = visit(&mut Instant { replay: self, secrets, code, pc: at.pc as usize, cx });
            }
            goes_on
        });
        goes_on.then(|| match run {
            Run::Ambiguous | Run::CutShort(_) => format!("the input {}", wording::run(&run)),
            _ => self.reason.clone(),
        })
    }
}

struct Instant<'a, 'c> {
    replay: &'a Replay<'a>,
    secrets: &'a Secrets,
    code: &'a Code,
    pc: usize,
    cx: &'a mut Cx<'c>,
}

fn number(value: U256) -> String {
    if value.bit_len() <= 64 { value.to_string() } else { format!("{value:#x}") }
}

impl Instant<'_, '_> {
    fn spell(&self, term: Term) -> String {
        self.cx.terms.value(term).map_or_else(
            || "(not modelled)".into(),
            |value| self.secrets.mask_word(value).map_or_else(|| number(value), String::from),
        )
    }

    fn storage(&mut self) -> Term {
        let account = context(self.cx, Slot::Account);
        let account = address_of(self.cx.terms.value(account).unwrap_or_default());
        self.cx.get(Cell::Storage(account))
    }

    /// The slots that were written, the latest first.
    fn slots(&mut self) -> Vec<U256> {
        let storage = self.storage();
        let terms = &*self.cx.terms;
        let stores = std::iter::successors(terms.matching(storage, Op::Store), |&[inner, _, _]| {
            terms.matching(inner, Op::Store)
        });
        let mut seen = rustc_hash::FxHashSet::default();
        stores.filter_map(|[_, slot, _]| terms.value(slot)).filter(|&slot| seen.insert(slot)).collect()
    }
}

impl Moment for Instant<'_, '_> {
    fn position(&mut self) -> Option<Position> {
        let (project, mut known) = (&self.replay.engine.machine.host.project, self.replay.lines.borrow_mut());
        known
            .entry(self.code.id())
            .or_insert_with(|| lines(project, self.code).unwrap_or_default())
            .get(&self.pc)
            .cloned()
    }

    fn is_whole_line(&self) -> bool {
        false
    }

    fn value(&mut self, name: &str) -> Result<String, String> {
        let indexed = name.strip_suffix(']').and_then(|name| name.split_once('['));
        let term = match (name, indexed.and_then(|(array, index)| Some((array, index.trim().parse::<U256>().ok()?)))) {
            ("this", _) => context(self.cx, Slot::Address),
            ("msg.sender", _) => context(self.cx, Slot::Caller),
            ("msg.value", _) => context(self.cx, Slot::Value),
            ("block.timestamp", _) => self.cx.get(Cell::Env(Env::Timestamp)),
            (_, Some(("stack", depth))) => match self.cx.stack().iter().nth_back(depth.saturating_to()) {
                Some(&item) => item,
                None => return Ok("(empty)".into()),
            },
            (_, Some(("memory", offset))) if offset.wrapping_to::<u8>() % 32 == 0 => inspect::memory(self.cx)
                .get(offset.saturating_to::<usize>() / 32)
                .copied()
                .unwrap_or(everypath_evm::ZERO),
            (_, Some(("memory", _))) => return Err("give an offset that is a multiple of 32".into()),
            (_, Some(("storage", slot))) => {
                let (storage, slot) = (self.storage(), self.cx.terms.constant(256, slot));
                self.cx.terms.select(storage, slot)
            }
            _ => return Err(format!("`{name}` is none of {NAMES}")),
        };
        Ok(self.spell(term))
    }

    fn view(&mut self) -> View {
        let memory = inspect::memory(self.cx);
        let in_use = (0..memory.len()).rev().filter(|&index| !memory[index].is_zero());
        let groups = [
            ("call", ["this", "msg.sender", "msg.value"].map(String::from).to_vec()),
            ("stack", (0..self.cx.stack().len()).map(|depth| format!("stack[{depth}]")).collect()),
            ("storage", self.slots().into_iter().map(|slot| format!("storage[{}]", number(slot))).collect()),
            ("memory", in_use.take(64).map(|index| format!("memory[{:#x}]", 32 * index)).collect()),
        ];
        let panels = groups.map(|(title, names): (_, Vec<String>)| Panel {
            title,
            rows: names
                .into_iter()
                .map(|name| (self.secrets.mask(&name), self.value(&name).unwrap_or_default()))
                .collect(),
        });
        let mut bytes = self.code.bytes().iter().copied().skip(self.pc);
        let code = bytes.next().unwrap_or(opcode::STOP);
        let immediate: Vec<u8> = bytes.take(opcode::immediate_length(code)).collect();
        let mut instruction = opcode::name(code).to_owned();
        instruction.extend((!immediate.is_empty()).then(|| format!(" {}", hex::encode_prefixed(immediate))));
        let sources = &self.replay.engine.machine.host.project.sources;
        let text = self.position().and_then(|position| sources.text(Path::new(&*position.file)));
        let source = text.map(|text| self.secrets.mask(&String::from_utf8_lossy(&text)).into());
        View { instruction: self.secrets.mask(&instruction), source, panels: panels.into() }
    }
}
