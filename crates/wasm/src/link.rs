//! Adds an instance of a module to a program.

use crate::instruction::{Binary, Branch, Host, Instruction, MemoryOp, Order, PARAMETERS, TableOp, Trap};
use crate::module::FEATURES;
use crate::program::{ActiveElements, Data, Extern, Function, Global, Instance, Limits, Program, append};
use crate::translate::translate;
use crate::{Error, Kind, Module, Signature};
use everypath_term::Image;
use wasmparser::{
    ConstExpr, DataKind, Element, ElementItems, ElementKind, ExternalKind, Import, Operator, Parser, Payload, TypeRef,
    ValidPayload, Validator,
};

/// More data than this becomes an image. Less becomes stores, all of which a solver sees at once.
const MOST_STORED_BYTES: usize = 1 << 14;

/// What an import stands for, besides the functions that every module may import.
pub enum Provided {
    Extern(Extern),
    Host(Host, Signature),
    /// A function of any type, which no run gets past.
    Unsupported(String),
}

pub type Resolver<'r> = &'r dyn Fn(&str, &str) -> Option<Provided>;

struct Linker<'p> {
    program: &'p mut Program,
    module: &'p Module,
    instance: Instance,
    initialiser: Vec<Instruction>,
    imported_functions: usize,
    bodies: usize,
    has_own_memory: bool,
}

impl Program {
    pub fn instantiate(&mut self, module: &Module, resolve: Resolver<'_>) -> Result<Instance, Error> {
        let (first_data, first_elements) = (self.data.len() as u32, self.elements.len() as u32);
        let instance = Instance { first_data, first_elements, ..Instance::default() };
        let mut linker = Linker {
            program: self,
            module,
            instance,
            initialiser: Vec::new(),
            imported_functions: 0,
            bodies: 0,
            has_own_memory: false,
        };
        let invalid = |cause: wasmparser::Error| Error::Invalid(module.file.clone(), cause.to_string());
        let mut validator = Validator::new_with_features(FEATURES);
        for payload in Parser::new(0).parse_all(module.bytes()) {
            let payload = payload.map_err(invalid)?;
            match (validator.payload(&payload).map_err(invalid)?, payload) {
                (ValidPayload::Func(function, body), _) => {
                    let number = linker.instance.functions[linker.imported_functions + linker.bodies];
                    linker.bodies += 1;
                    let validator = function.into_validator(Default::default());
                    translate(linker.program, &linker.instance, number, validator, &body, module.code_start)
                        .map_err(invalid)?;
                }
                (_, Payload::ImportSection(imports)) => {
                    for import in imports.into_imports() {
                        linker.import(&import.map_err(invalid)?, resolve)?;
                    }
                    linker.imported_functions = linker.instance.functions.len();
                }
                (_, payload) => linker.section(payload).map_err(invalid)?,
            }
        }
        let Linker { instance, initialiser, .. } = linker;
        Ok(Instance { initialiser: self.add_function(Signature::default(), initialiser), ..instance })
    }
}

impl Linker<'_> {
    fn import(&mut self, import: &Import<'_>, resolve: Resolver<'_>) -> Result<(), Error> {
        let (file, name) = (self.module.file.clone(), format!("{}.{}", import.module, import.name));
        let built_in = || Host::named(import.module, import.name).map(|(host, ty)| Provided::Host(host, ty));
        let provided = match resolve(import.module, import.name).or_else(built_in) {
            None => return Err(Error::UnknownImport(file, name)),
            Some(Provided::Extern(provided)) => provided,
            Some(Provided::Unsupported(what)) => {
                let TypeRef::Func(ty) = import.ty else { return Err(Error::UnknownImport(file, name)) };
                let signature = self.program.signatures[self.instance.signatures[ty as usize] as usize].clone();
                Extern::Function(self.program.add_function(signature, vec![Instruction::Unsupported(what.into())]))
            }
            Some(Provided::Host(host, signature)) => {
                let arguments = (0..signature.parameters.len()).map(|at| Instruction::LocalGet(PARAMETERS, at as u32));
                let code = arguments.chain([Instruction::Host(host)]).collect();
                Extern::Function(self.program.add_function(signature, code))
            }
        };
        let within =
            |given: Limits, most: Option<u64>| most.is_none_or(|most| given.maximum.is_some_and(|m| m <= most));
        let fits = match (import.ty, provided) {
            (TypeRef::Func(ty), Extern::Function(function)) => {
                self.instance.functions.push(function);
                self.program.functions[function as usize].signature == self.instance.signatures[ty as usize]
            }
            (TypeRef::Global(ty), Extern::Global(global)) => {
                self.instance.globals.push(global);
                let Global { kind, is_mutable, .. } = self.program.globals[global as usize];
                (kind, is_mutable) == (Kind::of(ty.content_type), ty.mutable)
            }
            (TypeRef::Memory(ty), Extern::Memory(memory)) => {
                self.instance.memories.push(memory);
                self.require_size(Instruction::Memory(memory, MemoryOp::Size), ty.initial);
                within(self.program.memories[memory as usize], ty.maximum)
            }
            (TypeRef::Table(ty), Extern::Table(table)) => {
                self.instance.tables.push(table);
                self.require_size(Instruction::Table(table, TableOp::Size), ty.initial);
                let (kind, limits) = self.program.tables[table as usize];
                kind == Kind::of(ty.element_type.into()) && within(limits, ty.maximum)
            }
            _ => false,
        };
        if fits { Ok(()) } else { Err(Error::ImportType(file, name)) }
    }

    /// What is imported may have grown by the time that it is, so this is left to the run.
    fn require_size(&mut self, size: Instruction, least: u64) {
        let past = Branch { target: self.initialiser.len() as u32 + 5, ..Branch::default() };
        let is_enough = Instruction::Binary(Binary::Unsigned(Order::AtLeast));
        let refuse = Instruction::Trap(Trap::ImportTooSmall);
        self.initialiser.extend([size, Instruction::Const(32, least), is_enough, Instruction::BrIf(past), refuse]);
    }

    fn section(&mut self, payload: Payload<'_>) -> wasmparser::Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    self.instance.signatures.push(self.program.number_signature(Signature::of(&ty?)));
                }
            }
            Payload::FunctionSection(types) => {
                for ty in types {
                    let index = self.instance.functions.len() as u32;
                    let name = self.module.function_names.get(&index).cloned();
                    let name = name.or_else(|| Some(format!("function {index}")));
                    let signature = self.instance.signatures[ty? as usize];
                    let parameter_names = self
                        .module
                        .names_of_parameters(index, self.program.signatures[signature as usize].parameters.len());
                    let function =
                        Function { name, parameter_names, signature, may_be_summarised: true, ..Function::default() };
                    self.instance.functions.push(append(&mut self.program.functions, function));
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    let ty = table?.ty;
                    let table = (Kind::of(ty.element_type.into()), Limits { initial: ty.initial, maximum: ty.maximum });
                    self.instance.tables.push(append(&mut self.program.tables, table));
                }
            }
            Payload::MemorySection(memories) => {
                for ty in memories {
                    let limits = ty.map(|ty| Limits { initial: ty.initial, maximum: ty.maximum })?;
                    self.instance.memories.push(append(&mut self.program.memories, limits));
                    self.has_own_memory = true;
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let wasmparser::Global { ty, init_expr } = global?;
                    let (kind, initial) = (Kind::of(ty.content_type), self.constant(&init_expr)?);
                    let global = Global { kind, is_mutable: ty.mutable, initial };
                    self.instance.globals.push(append(&mut self.program.globals, global));
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let (export, instance) = (export?, &mut self.instance);
                    let index = export.index as usize;
                    let exported = match export.kind {
                        ExternalKind::Table => Extern::Table(instance.tables[index]),
                        ExternalKind::Memory => Extern::Memory(instance.memories[index]),
                        ExternalKind::Global => Extern::Global(instance.globals[index]),
                        _ => Extern::Function(instance.functions[index]),
                    };
                    instance.exports.insert(export.name.into(), exported);
                }
            }
            Payload::StartSection { func, .. } => self.instance.start = Some(self.instance.functions[func as usize]),
            Payload::ElementSection(segments) => {
                segments.into_iter().try_for_each(|segment| self.elements(segment?))?
            }
            Payload::DataSection(segments) => self.data(&segments.into_iter().collect::<Result<Vec<_>, _>>()?)?,
            _ => {}
        }
        Ok(())
    }

    /// In the 2.0 core, a constant expression is one instruction, and reads only immutable globals.
    fn constant(&self, expression: &ConstExpr<'_>) -> wasmparser::Result<u64> {
        Ok(match expression.get_operators_reader().read()? {
            Operator::I32Const { value } => (value as u32).into(),
            Operator::I64Const { value } => value as u64,
            Operator::F32Const { value } => value.bits().into(),
            Operator::F64Const { value } => value.bits(),
            Operator::RefNull { .. } => 0,
            Operator::RefFunc { function_index } => self.reference(function_index),
            Operator::GlobalGet { global_index } => {
                self.program.globals[self.instance.globals[global_index as usize] as usize].initial
            }
            other => unreachable!("validation refuses {other:?} in a constant"),
        })
    }

    fn reference(&self, function: u32) -> u64 {
        u64::from(self.instance.functions[function as usize]) + 1
    }

    fn copy_segment(&mut self, offset: u64, length: usize, copy: Instruction) {
        self.initialiser.extend([offset, 0, length as u64].map(|operand| Instruction::Const(32, operand)));
        self.initialiser.push(copy);
    }

    fn elements(&mut self, segment: Element<'_>) -> wasmparser::Result<()> {
        let items: wasmparser::Result<Vec<u64>> = match segment.items {
            ElementItems::Functions(items) => items.into_iter().map(|item| Ok(self.reference(item?))).collect(),
            ElementItems::Expressions(_, items) => items.into_iter().map(|item| self.constant(&item?)).collect(),
        };
        let number = append(&mut self.program.elements, items?);
        if let ElementKind::Active { table_index, offset_expr } = &segment.kind {
            let table = self.instance.tables[table_index.unwrap_or(0) as usize];
            let (offset, length) = (self.constant(offset_expr)?, self.program.elements[number as usize].len());
            self.copy_segment(offset, length, Instruction::Table(table, TableOp::Init(number)));
            self.instance.active_elements.push(ActiveElements { table, offset, segment: number });
        }
        if !matches!(segment.kind, ElementKind::Passive) {
            self.initialiser.push(Instruction::DropElements(number));
        }
        Ok(())
    }

    fn data(&mut self, segments: &[wasmparser::Data<'_>]) -> wasmparser::Result<()> {
        let placed = segments.iter().map(|segment| match &segment.kind {
            DataKind::Active { offset_expr, .. } => Ok((Some(self.constant(offset_expr)?), segment.data)),
            DataKind::Passive => Ok((None, segment.data)),
        });
        let placed: Vec<(Option<u64>, &[u8])> = placed.collect::<wasmparser::Result<_>>()?;
        let active: Vec<(u64, &[u8])> = placed.iter().filter_map(|&(offset, bytes)| Some((offset?, bytes))).collect();
        self.instance.data_ends = active.iter().map(|(offset, bytes)| offset + bytes.len() as u64).collect();
        let is_preloaded = self.preload(&active);
        for (offset, bytes) in placed {
            // An empty segment is as one that was dropped.
            let (offset, bytes) = if is_preloaded && offset.is_some() { (None, &[][..]) } else { (offset, bytes) };
            let data = match bytes.len() {
                ..=MOST_STORED_BYTES => Data::Bytes(bytes.to_vec()),
                length => Data::Image(self.image(&[(0, bytes)]), length as u64),
            };
            let number = append(&mut self.program.data, data);
            if let Some(offset) = offset {
                self.copy_segment(
                    offset,
                    bytes.len(),
                    Instruction::Memory(self.instance.memories[0], MemoryOp::Init(number)),
                );
                self.initialiser.push(Instruction::DropData(number));
            }
        }
        Ok(())
    }

    /// Lets a new memory begin with its active segments, if they are large and all fit. Returns whether it did.
    fn preload(&mut self, active: &[(u64, &[u8])]) -> bool {
        let Some(&memory) = self.instance.memories.first().filter(|_| self.has_own_memory) else { return false };
        let size = self.program.memories[memory as usize].initial << 16;
        let is_large = active.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > MOST_STORED_BYTES;
        let image = (is_large && self.instance.data_ends.iter().all(|&end| end <= size)).then(|| self.image(active));
        self.program.initial_images.extend(image.map(|image| (memory, image)));
        image.is_some()
    }

    fn image(&mut self, parts: &[(u64, &[u8])]) -> u32 {
        let mut image = Image::default();
        parts.iter().for_each(|&(offset, bytes)| image.write(offset, bytes));
        self.program.number_image(image)
    }
}
