//! Whether two modules behave alike: in results, in whether they trap, and in the memories, tables and globals that
//! both export.

use crate::comparison::Comparison;
use crate::dwarf::DebugInfo;
use crate::exports::Exports;
use crate::narrate::{self, Narration};
use everypath_exec::{Backend, Engine, Options, Script, Start, SummaryUse};
use everypath_prove::{Budget, Obligation};
use everypath_report::{Finding, Suite};
use everypath_wasm::instruction::{Binary, Instruction};
use everypath_wasm::machine::{Cell, Purpose, Routine, Wasm};
use everypath_wasm::program::{Function, Instance, Program};
use everypath_wasm::{Error, Kind, Module, Signature};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// What `wasm-ld` reserves, unless it is told otherwise.
const STACK_BYTES: u64 = 1 << 16;
/// The property that compares the instances before any call.
const INSTANTIATION: &str = "(instantiation)";
const IS_FIRST_CALL: &str =
    "the call is the first after instantiation; each other export has the sequences that it begins";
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
    assumptions: Vec<String>,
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
    /// There is one property for each function that both export, and one for whatever else they do.
    pub fn new(modules: [&Module; 2], backend: Arc<Backend>, options: Options) -> Result<EquivSuite, Error> {
        let [first, second] = modules;
        let mut program = Program::default();
        let instances = [program.instantiate(first, &|_, _| None)?, program.instantiate(second, &|_, _| None)?];
        for (module, instance) in modules.into_iter().zip(&instances) {
            DebugInfo::beside(module).declare_parameters(&mut program, instance);
        }
        let files = modules.map(|module| module.file.clone());
        let Exports { pairs, shared, mismatches, unmatched } =
            Exports::of(&program, &instances, &files, first.exports())?;
        let mut names: Vec<String> = pairs.iter().map(|pair| pair.name.clone()).collect();
        names.extend((!shared.is_empty() || !mismatches.is_empty()).then(|| INSTANTIATION.into()));
        if names.is_empty() {
            return Err(Error::Request(format!("{} and {} export nothing of one name", first.file, second.file)));
        }
        let unused = |(names, file): (&Vec<String>, &String)| {
            (!names.is_empty()).then(|| format!("the host does not use what only {file} exports: {}", names.join(", ")))
        };
        let mut assumptions: Vec<String> = unmatched.iter().zip(&files).filter_map(unused).collect();
        if instances.iter().any(|instance| program.is_open_to_host(instance)) {
            assumptions.push(narrate::HOST_ONLY_CALLS.into());
        }
        let has_sequences = pairs.len() > 1 && program.own_code().any(Instruction::changes_instance);
        assumptions.extend(has_sequences.then(|| IS_FIRST_CALL.into()));
        let set_up = instances.iter().flat_map(|instance| instance.set_up(&program)).collect();
        let comparison = Comparison {
            set_up: program.add_function(Signature::default(), set_up),
            files,
            pairs,
            cells: all_cells(&program),
            shared,
            mismatches,
            stacks: instances.iter().filter_map(|instance| stack_of(&program, instance)).collect(),
        };
        let mut digest = blake3::Hasher::new_derive_key("everypath equiv of modules");
        for part in modules.into_iter().flat_map(|module| [module.bytes(), module.file.as_bytes()]) {
            digest.update(blake3::hash(part).as_bytes());
        }
        let set_up = comparison.set_up;
        let engine = Engine::new(Wasm { program, purpose: Purpose::Compare(Box::new(comparison)) }, backend, options);
        Ok(EquivSuite { names, set_up, engine, start: OnceLock::new(), assumptions, digest: digest.finalize() })
    }
}

impl Suite for EquivSuite {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn verify(&self, index: usize) -> Finding {
        let budget = Budget::new(self.engine.options.timeout);
        let start = self.start.get_or_init(|| Start::prepare(&self.engine, Routine::Function(self.set_up)));
        let script = Script::Body(Routine::Comparison(index as u32));
        let report = Obligation::new(&self.engine, start, &script).resume(&self.names[index], &budget);
        Narration { wasm: &self.engine.machine, debug: None }.finding(&report, &self.assumptions)
    }

    fn summaries(&self) -> Vec<SummaryUse> {
        narrate::summaries(&self.engine)
    }

    fn fingerprint(&self, index: usize) -> Option<[u8; 32]> {
        Some(blake3::keyed_hash(self.digest.as_bytes(), &index.to_le_bytes()).into())
    }
}
