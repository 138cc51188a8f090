//! A digest of the code and data that a property can reach, which an edit elsewhere leaves as it is.
//!
//! Functions are known by the order in which they are reached, and not by their numbers. So is data, if the module
//! says which of its constants are addresses. Otherwise all data counts, and each function that a table can hold.

use crate::dwarf::DebugInfo;
use everypath_wasm::instruction::{Access, Instruction};
use everypath_wasm::program::{Extern, Instance, Program};
use everypath_wasm::symbols::{Reference, Symbol, Symbols};
use everypath_wasm::{Kind, Module};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::Write;
use std::sync::{Arc, Mutex};

const SIZE_OF_LOCATION: u64 = 16;

/// Functions have their numbers in the program.
type Node = Symbol;

struct Summary {
    digest: blake3::Hash,
    edges: Vec<Node>,
}

pub struct Digests {
    symbols: Symbols,
    functions: Vec<u32>,
    set_up: u32,
    /// Whether the numbers of lines, which panics report, can change what the code does.
    reads_locations: bool,
    summaries: Mutex<FxHashMap<Node, Arc<Summary>>>,
    lines: Mutex<FxHashMap<u32, blake3::Hash>>,
    /// Of what counts for every property, where addresses are not known.
    shared: Option<(blake3::Hash, Vec<Node>)>,
}

impl Digests {
    pub fn new(module: &Module, program: &Program, instance: &Instance, set_up: u32) -> Digests {
        let symbols = Symbols::of(module);
        let mut digest = blake3::Hasher::new();
        for (address, _, bytes) in &symbols.segments {
            digest.update(format!("{address:?}").as_bytes()).update(blake3::hash(bytes).as_bytes());
        }
        let limits = program.memories.iter().chain(program.tables.iter().map(|(_, limits)| limits));
        let limits = Vec::from_iter(limits.map(|limits| (limits.initial, limits.maximum)));
        digest.update(format!("{limits:?} {:?}", program.elements).as_bytes());
        // Code can make a reference to any function that a segment, a global or an export names.
        let mut references = program.elements.concat();
        references.extend(program.globals.iter().filter(|it| it.kind == Kind::FuncRef).map(|global| global.initial));
        if program.own_code().any(|it| matches!(it, Instruction::Table(..)) && it.changes_instance()) {
            references.extend(instance.exports.values().filter_map(|&exported| match exported {
                Extern::Function(function) => Some(u64::from(function) + 1),
                _ => None,
            }));
        }
        digest.update(format!("{references:?}").as_bytes());
        let referenced = references.iter().filter_map(|it| Some(Node::Function(it.checked_sub(1)? as u32))).collect();
        let (functions, shared) = (instance.functions.clone(), Some((digest.finalize(), referenced)));
        let (summaries, lines) = Default::default();
        Digests { symbols, functions, set_up, reads_locations: true, summaries, lines, shared }
    }

    /// For properties whose findings assume that nothing depends on an address.
    pub fn ignore_addresses(&mut self, reads_locations: bool) {
        if self.symbols.is_known {
            (self.shared, self.reads_locations) = (None, reads_locations);
        }
    }

    fn reference(&self, reference: Option<&Reference>) -> Option<(Node, i64)> {
        match *reference.filter(|_| self.shared.is_none())? {
            (Symbol::Function(index), addend) => Some((Node::Function(*self.functions.get(index as usize)?), addend)),
            (Symbol::Other, _) => None,
            data => Some(data),
        }
    }

    fn of_function(&self, program: &Program, number: u32) -> Summary {
        let (function, mut edges) = (&program.functions[number as usize], Vec::new());
        let mut text = format!("{} {:?}", program.signature(number), function.parameter_types).into_bytes();
        for (pc, instruction) in function.code.iter().enumerate() {
            let operand = |at: u64| {
                let reference = self.symbols.in_code.get(&(u64::from(*function.offsets.get(pc)?) + at));
                self.reference(reference).map(|(_, addend)| addend)
            };
            let placed = |access: Access| Access { offset: 0, ..access };
            let written = match *instruction {
                Instruction::Call(callee) => {
                    edges.push(Node::Function(callee));
                    write!(text, "call;")
                }
                Instruction::Model(model, original) => {
                    edges.extend(model.may_run_original().then_some(Node::Function(original)));
                    write!(text, "{model:?};")
                }
                Instruction::CallIndirect { table, signature } => {
                    write!(text, "call {table} {};", program.signatures[signature as usize])
                }
                Instruction::GlobalGet(global) => {
                    write!(text, "get {global} {};", program.globals[global as usize].initial)
                }
                Instruction::Input(input) => {
                    let (parameter, scalar) = &program.inputs[input as usize];
                    write!(text, "input {:?};", (&parameter.name, parameter.kind, scalar))
                }
                Instruction::Const(32, _) if operand(1).is_some() => write!(text, "address {:?};", operand(1)),
                Instruction::Load { access, width, is_signed } if operand(2).is_some() => {
                    write!(text, "load {:?};", (placed(access), width, is_signed, operand(2)))
                }
                Instruction::Store { access, is_float } if operand(2).is_some() => {
                    write!(text, "store {:?};", (placed(access), is_float, operand(2)))
                }
                _ => write!(text, "{instruction:?};"),
            };
            written.expect("a vector takes it");
        }
        if let Some((&first, &last)) = function.offsets.first().zip(function.offsets.last()) {
            let references = self.symbols.in_code.range(u64::from(first)..=last.into());
            edges.extend(references.filter_map(|(_, it)| Some(self.reference(Some(it))?.0)));
        }
        Summary { digest: blake3::hash(&text), edges }
    }

    /// Whether the data is a `Location`: the name of a file, a line and a column. Unlike a string of the user's, the
    /// name is followed by a zero that its length leaves out.
    fn is_location(&self, start: u64, size: u64) -> bool {
        let Some(&(Symbol::Data(name, extent), 0)) = self.symbols.in_data.get(&start) else { return false };
        size == SIZE_OF_LOCATION
            && self.symbols.bytes(start + 4..start + 8) == Some(&(extent as u32 - 1).to_le_bytes())
            && self.symbols.bytes(name..name + extent).is_some_and(|name| name.ends_with(b".rs\0"))
    }

    fn of_data(&self, start: u64, size: u64) -> Option<Summary> {
        let (mut bytes, mut edges) = (self.symbols.bytes(start..start + size)?.to_vec(), Vec::new());
        if !self.reads_locations && self.is_location(start, size) {
            bytes[8..].fill(0);
        }
        for (address, reference) in self.symbols.in_data.range(start..start + size) {
            let Some((node, addend)) = self.reference(Some(reference)) else { continue };
            bytes.get_mut((address - start) as usize..)?.get_mut(..4)?.fill(0);
            bytes.extend(format!("{} {addend};", address - start).bytes());
            edges.push(node);
        }
        Some(Summary { digest: blake3::Hasher::new().update(&size.to_le_bytes()).update(&bytes).finalize(), edges })
    }

    fn summary(&self, program: &Program, node: Node) -> Option<Arc<Summary>> {
        if let Some(known) = self.summaries.lock().ok()?.get(&node) {
            return Some(known.clone());
        }
        let summary = Arc::new(match node {
            Node::Function(function) => self.of_function(program, function),
            Node::Data(start, size) => self.of_data(start, size)?,
            Node::Other => return None,
        });
        self.summaries.lock().ok()?.insert(node, summary.clone());
        Some(summary)
    }

    /// With all that `body` reaches.
    fn walk(&self, program: &Program, body: u32) -> Option<(blake3::Hasher, Vec<Node>)> {
        let (mut digest, mut nodes, mut positions) = (blake3::Hasher::new(), Vec::new(), FxHashMap::default());
        let mut edges = vec![Node::Function(body)];
        if let Some((shared, referenced)) = &self.shared {
            digest.update(shared.as_bytes());
            edges.extend([Node::Function(self.set_up)].iter().chain(referenced));
        }
        for next in 0.. {
            digest.update(&edges.len().to_le_bytes());
            for edge in edges {
                let position: &mut usize = positions.entry(edge).or_insert_with(|| {
                    nodes.push(edge);
                    nodes.len()
                });
                digest.update(&position.to_le_bytes());
            }
            let Some(&node) = nodes.get(next) else { break };
            let summary = self.summary(program, node)?;
            digest.update(summary.digest.as_bytes());
            edges = summary.edges.clone();
        }
        Some((digest, nodes))
    }

    /// Tells whether `body` may reach a function, by its number in the program, or data.
    pub fn reach(&self, program: &Program, body: u32) -> impl Fn(Symbol) -> bool + use<> {
        let nodes = self.walk(program, body).map(|(_, nodes)| FxHashSet::from_iter(nodes));
        move |node| nodes.as_ref().is_none_or(|nodes| nodes.contains(&node))
    }

    pub fn of_code(&self, program: &Program, body: u32) -> Option<[u8; 32]> {
        Some(self.walk(program, body)?.0.finalize().into())
    }

    /// Of the names, lines and text by which a report could speak of that code.
    pub fn of_lines(&self, program: &Program, debug: &DebugInfo, body: u32) -> Option<[u8; 32]> {
        let of_function = |&number: &u32| {
            let function = &program.functions[number as usize];
            let frames = function.offsets.iter().flat_map(|&offset| debug.frames(offset));
            let mut places = Vec::from_iter(frames.map(|frame| (frame.function, frame.file, frame.line)));
            let mut digest = blake3::Hasher::new();
            digest.update(format!("{:?} {places:?}", function.name).as_bytes());
            places.sort_unstable();
            places.dedup();
            places.iter().for_each(|(_, file, line)| {
                _ = digest.update(format!("{:?}", debug.sources.line(file, *line)).as_bytes())
            });
            digest.finalize()
        };
        let mut digest = blake3::Hasher::new();
        for node in self.walk(program, body)?.1 {
            match node {
                Node::Function(it) => {
                    digest.update(self.lines.lock().ok()?.entry(it).or_insert_with_key(of_function).as_bytes())
                }
                Node::Data(start, size) if self.is_location(start, size) => {
                    digest.update(self.symbols.bytes(start + 8..start + size)?)
                }
                _ => continue,
            };
        }
        Some(digest.finalize().into())
    }
}
