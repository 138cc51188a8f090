//! Everything that a set of instances holds, in flat lists. Instantiation is code like any other.

use crate::instruction::{Instruction, PARAMETERS};
use crate::{Kind, Scalar, Signature};
use everypath_exec::{Pc, Rank};
use everypath_term::Image;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Function {
    /// `None` for code of our own, which reports leave out.
    pub name: Option<String>,
    pub parameter_names: Vec<String>,
    /// As the source declares them, where that is known.
    pub parameter_types: Vec<Option<Scalar>>,
    pub signature: u32,
    /// How many it has, with its parameters, and the indices of those that hold floats.
    pub locals: u32,
    pub float_locals: Vec<u32>,
    pub code: Vec<Instruction>,
    /// Of each instruction, in its module's code section. Code of our own has none.
    pub offsets: Vec<u32>,
    /// For the head of each loop, the first instruction after it.
    pub loop_ends: FxHashMap<Pc, Pc>,
    pub may_be_summarised: bool,
}

impl Function {
    /// Structured code is already in an order in which paths meet.
    pub fn rank(&self, pc: Pc) -> Rank {
        Rank { position: 2 * pc + 2, loop_end: self.loop_ends.get(&pc).map(|end| 2 * end + 1) }
    }
}

/// A memory, in pages, or a table.
#[derive(Clone, Copy)]
pub struct Limits {
    pub initial: u64,
    pub maximum: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub kind: Kind,
    pub is_mutable: bool,
    /// A reference to a function is its number plus one.
    pub initial: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extern {
    Function(u32),
    Table(u32),
    Memory(u32),
    Global(u32),
}

/// A data segment.
pub enum Data {
    Bytes(Vec<u8>),
    /// One that is too large to copy byte by byte: the number of its image, and its length.
    Image(u32, u64),
}

/// An element segment that instantiation copies into a table.
pub struct ActiveElements {
    pub table: u32,
    pub offset: u64,
    pub segment: u32,
}

/// From a module's indices to the program's.
#[derive(Default)]
pub struct Instance {
    pub signatures: Vec<u32>,
    pub functions: Vec<u32>,
    pub tables: Vec<u32>,
    pub memories: Vec<u32>,
    pub globals: Vec<u32>,
    pub first_data: u32,
    pub first_elements: u32,
    pub exports: BTreeMap<String, Extern>,
    /// Fills the tables and the memory.
    pub initialiser: u32,
    pub start: Option<u32>,
    /// Where each active data segment ends.
    pub data_ends: Vec<u64>,
    pub active_elements: Vec<ActiveElements>,
}

impl Instance {
    pub fn function(&self, name: &str) -> Option<u32> {
        match self.exports.get(name)? {
            &Extern::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether a host is to call `_initialize` first.
    pub fn is_reactor(&self, program: &Program) -> bool {
        self.function("_initialize").is_some_and(|function| *program.signature(function) == Signature::default())
    }

    /// What a host runs before it calls any export.
    pub fn set_up(&self, program: &Program) -> Vec<Instruction> {
        let reactor = self.function("_initialize").filter(|_| self.is_reactor(program));
        [Some(self.initialiser), self.start, reactor].into_iter().flatten().map(Instruction::Call).collect()
    }
}

#[derive(Default)]
pub struct Program {
    /// Each once, so that equal signatures have equal numbers.
    pub signatures: Vec<Signature>,
    signature_numbers: FxHashMap<Signature, u32>,
    pub functions: Vec<Function>,
    pub tables: Vec<(Kind, Limits)>,
    pub memories: Vec<Limits>,
    pub globals: Vec<Global>,
    pub data: Vec<Data>,
    /// Each once, so that equal data gives equal terms.
    pub images: Vec<Arc<Image>>,
    /// For a memory that begins as an image, the number of that.
    pub initial_images: FxHashMap<u32, u32>,
    pub elements: Vec<Vec<u64>>,
    pub inputs: Vec<(Parameter, Option<Scalar>)>,
    /// What the model of Rust's allocator hands out.
    pub heap: std::ops::Range<u64>,
}

impl Program {
    pub fn signature(&self, function: u32) -> &Signature {
        &self.signatures[self.functions[function as usize].signature as usize]
    }

    /// The instructions of the modules' functions.
    pub fn own_code(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().filter(|function| function.name.is_some()).flat_map(|function| &function.code)
    }

    /// Whether a host could change `instance` other than by calling it.
    pub fn is_open_to_host(&self, instance: &Instance) -> bool {
        instance.exports.values().any(|&exported| match exported {
            Extern::Function(_) => false,
            Extern::Global(global) => self.globals[global as usize].is_mutable,
            Extern::Memory(_) | Extern::Table(_) => true,
        })
    }

    pub fn number_signature(&mut self, signature: Signature) -> u32 {
        *self.signature_numbers.entry(signature).or_insert_with_key(|new| append(&mut self.signatures, new.clone()))
    }

    pub fn number_image(&mut self, image: Image) -> u32 {
        let known = self.images.iter().position(|other| **other == image);
        known.map_or_else(|| append(&mut self.images, image.into()), |position| position as u32)
    }

    /// Adds a function of our own, which returns after `code`.
    pub fn add_function(&mut self, signature: Signature, mut code: Vec<Instruction>) -> u32 {
        code.push(Instruction::Return);
        let signature = self.number_signature(signature);
        append(&mut self.functions, Function { signature, code, ..Function::default() })
    }

    /// Has all calls of `function` run the code that `make` gives for its arguments. Its own code moves to the number
    /// that `make` gets.
    pub fn replace(&mut self, function: u32, make: impl FnOnce(u32) -> Instruction) {
        let signature = self.signature(function).clone();
        let arguments = (0..signature.parameters.len() as u32).map(|at| Instruction::LocalGet(PARAMETERS, at));
        let moved = self.functions.len() as u32;
        self.add_function(signature, arguments.chain([make(moved)]).collect());
        self.functions.swap(function as usize, moved as usize);
    }

    /// Adds a function that calls `function` on inputs. If `is_law`, its results must not be zero.
    pub fn add_property(&mut self, function: u32, parameters: Vec<Parameter>, is_law: bool) -> u32 {
        use crate::instruction::Binary;
        let scalars = self.functions[function as usize].parameter_types.iter().cloned().chain(std::iter::repeat(None));
        let typed = parameters.into_iter().zip(scalars);
        let mut code = Vec::from_iter(typed.map(|input| Instruction::Input(append(&mut self.inputs, input))));
        code.push(Instruction::Call(function));
        for &kind in self.signature(function).results.iter().rev() {
            if is_law && kind.is_float() {
                code.extend([Instruction::Const(kind.width(), 0), Instruction::Binary(Binary::FloatNotEqual)]);
            }
            code.push(if is_law { Instruction::RequireLaw } else { Instruction::Drop });
        }
        self.add_function(Signature::default(), code)
    }
}

/// Returns the item's number.
pub fn append<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    /// `None` is an unbounded integer.
    pub kind: Option<Kind>,
}
