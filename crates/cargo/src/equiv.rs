//! Whether two modules behave alike: in results, in whether they trap, and in the memory and globals that both export.

use crate::comparison::{Comparison, Pair};
use crate::narrate;
use everypath_exec::{Backend, Engine, Options, Start, SummaryUse};
use everypath_report::{Finding, Suite};
use everypath_wasm::instruction::{Binary, Instruction};
use everypath_wasm::machine::{Cell, Purpose, Routine, Wasm};
use everypath_wasm::program::{Extern, Function, Instance, Program};
use everypath_wasm::{Error, Kind, Module, Signature};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// What `wasm-ld` reserves, unless it is told otherwise.
const STACK_BYTES: u64 = 1 << 16;
const DATA_IS_PRIVATE: &str = "the host reads only what calls write to the memory, since the initial data differs";
/// Unoptimised code moves the operands through locals first.
const LONGEST_PROLOGUE: usize = 8;

/// Where a compiler keeps its stack: below the first global, if functions begin by lowering that.
fn stack_of(program: &Program, instance: &Instance) -> Option<(Cell, Range<u64>)> {
    let (&global, &memory) = (instance.globals.first()?, instance.memories.first()?);
    let pointer = program.globals[global as usize];
    let top = pointer.initial;
    let data_end = instance.data_ends.iter().copied().filter(|&end| end <= top).max().unwrap_or(0);
    let is_plausible = pointer.is_mutable && pointer.kind == Kind::I32 && top.is_multiple_of(16) && top >= STACK_BYTES;
    let opens_frame = |function: &Function| {
        let mut prologue = function.code.iter().take(LONGEST_PROLOGUE);
        prologue.any(|it| matches!(*it, Instruction::GlobalGet(read) if read == global))
            && prologue.any(|it| matches!(it, Instruction::Binary(Binary::Sub)))
    };
    (is_plausible && program.functions.iter().any(opens_frame))
        .then(|| (Cell::Memory(memory), data_end.max(top - STACK_BYTES)..top))
}

pub struct EquivSuite {
    names: Vec<String>,
    set_up: u32,
    engine: Engine<Wasm>,
    start: OnceLock<Start<Wasm>>,
    assumptions: Vec<&'static str>,
    digest: blake3::Hash,
}

fn all_cells(program: &Program) -> Vec<Cell> {
    let numbered = |count: usize, cell: fn(u32) -> Cell| (0..count as u32).map(cell);
    let kinds = [
        numbered(program.globals.len(), Cell::Global),
        numbered(program.memories.len(), Cell::Memory),
        numbered(program.memories.len(), Cell::Pages),
        numbered(program.tables.len(), Cell::Table),
        numbered(program.tables.len(), Cell::TableSize),
        numbered(program.data.len(), Cell::DataIsDropped),
        numbered(program.elements.len(), Cell::ElementsAreDropped),
    ];
    kinds.into_iter().flatten().collect()
}

impl EquivSuite {
    /// There is one property for each function that both export.
    pub fn new(modules: [&Module; 2], backend: Arc<Backend>, options: Options) -> Result<EquivSuite, Error> {
        let [first, second] = modules;
        let mut program = Program::default();
        let instances = [program.instantiate(first, &|_, _| None)?, program.instantiate(second, &|_, _| None)?];
        let mut pairs = Vec::new();
        for name in first.exports().filter(|&name| name != "_initialize") {
            let [Some(a), Some(b)] = instances.each_ref().map(|instance| instance.function(name)) else { continue };
            let (left, right) = (program.signature(a), program.signature(b));
            if left != right {
                let (first, second) = (&first.file, &second.file);
                return Err(Error::Request(format!("`{name}` is {left} in {first}, but {right} in {second}")));
            }
            pairs.push(Pair { name: name.into(), functions: [a, b], parameters: first.parameters(name)? });
        }
        if pairs.is_empty() {
            return Err(Error::Request(format!("{} and {} export no function of one name", first.file, second.file)));
        }
        let mut shared = Vec::new();
        for (name, exported) in &instances[0].exports {
            let global = |number: u32| program.globals[number as usize];
            match (*exported, instances[1].exports.get(name).copied()) {
                (Extern::Memory(a), Some(Extern::Memory(b))) => {
                    shared.push((format!("the memory `{name}`"), [a, b].map(Cell::Memory), Kind::I32));
                    shared.push((format!("the size of the memory `{name}`"), [a, b].map(Cell::Pages), Kind::I32));
                }
                (Extern::Global(a), Some(Extern::Global(b)))
                    if global(a).kind == global(b).kind && (global(a).is_mutable || global(b).is_mutable) =>
                {
                    shared.push((format!("the global `{name}`"), [a, b].map(Cell::Global), global(a).kind));
                }
                _ => {}
            }
        }
        let mut assumptions = Vec::new();
        if instances.iter().any(|instance| program.is_open_to_host(instance)) {
            assumptions.push(narrate::HOST_ONLY_CALLS);
        }
        let (first_data, second_data) = program.data.split_at(instances[1].first_data as usize);
        let has_same_data = first_data == second_data && instances[0].data_ends == instances[1].data_ends;
        if !has_same_data && shared.iter().any(|(_, [cell, _], _)| matches!(cell, Cell::Memory(_))) {
            assumptions.push(DATA_IS_PRIVATE);
        }
        let set_up = instances.iter().flat_map(|instance| instance.set_up(&program)).collect();
        let comparison = Comparison {
            set_up: program.add_function(Signature::default(), set_up),
            files: modules.map(|module| module.file.clone()),
            pairs,
            cells: all_cells(&program),
            shared,
            stacks: instances.iter().filter_map(|instance| stack_of(&program, instance)).collect(),
        };
        let mut digest = blake3::Hasher::new_derive_key("everypath equiv of modules");
        for part in modules.into_iter().flat_map(|module| [module.bytes(), module.file.as_bytes()]) {
            digest.update(blake3::hash(part).as_bytes());
        }
        let (names, set_up) = (comparison.pairs.iter().map(|pair| pair.name.clone()).collect(), comparison.set_up);
        let engine = Engine::new(Wasm { program, purpose: Purpose::Compare(Box::new(comparison)) }, backend, options);
        Ok(EquivSuite { names, set_up, engine, start: OnceLock::new(), assumptions, digest: digest.finalize() })
    }
}

impl Suite for EquivSuite {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn verify(&self, index: usize) -> Finding {
        let start = self.start.get_or_init(|| Start::prepare(&self.engine, Routine::Function(self.set_up)));
        narrate::finding(&self.engine, start, Routine::Comparison(index as u32), &self.assumptions)
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        narrate::summaries(&self.engine)
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        Some(blake3::keyed_hash(self.digest.as_bytes(), &index.to_le_bytes()).into())
    }
}
