//! The parameters and variables of functions.

use super::types::{Entry, Memory, Place, Printer};
use super::{DebugInfo, Reader};
use addr2line::Context;
use everypath_wasm::program::{Extern, Instance, Program};
use everypath_wasm::{Kind, Scalar};
use gimli::constants::*;
use gimli::{AttributeValue, EvaluationResult, Location, Value};

const MOST_OPERATIONS: u32 = 1000;
const MOST_SCOPES: usize = 256;
const LARGEST_PIECE: u64 = 256;

/// The machine's state, as far as DWARF refers to it. Each is `None` where a value is not known.
pub trait Locals {
    fn local(&mut self, index: u32) -> Option<u64>;
    fn global(&mut self, index: u32) -> Option<u64>;
    fn bytes(&mut self, address: u64, length: u64) -> Option<Vec<u8>>;
}

fn contains(entry: &Entry<'_>, offset: u64) -> bool {
    let Ok(mut ranges) = entry.unit.die_ranges(&entry.die) else { return false };
    std::iter::from_fn(|| ranges.next().ok()?).any(|range| (range.begin..range.end).contains(&offset))
}

fn function_at(context: &Context<Reader>, offset: u64) -> Option<Entry<'_>> {
    let unit = context.find_dwarf_and_unit(offset).skip_all_loads()?;
    let mut entries = unit.unit.entries();
    while let Some(die) = entries.next_dfs().ok()? {
        let function = (die.tag() == DW_TAG_subprogram).then(|| Entry { unit, die: die.clone() });
        if let Some(function) = function.filter(|function| contains(function, offset)) {
            return Some(function);
        }
    }
    None
}

/// Where the attribute of `entry` says that something is, when the code is at `offset`.
fn place(entry: &Entry<'_>, name: DwAt, offset: u64, frame: Option<u64>, locals: &mut dyn Locals) -> Option<Place> {
    let expression = match entry.die.attr_value(name)? {
        AttributeValue::Exprloc(expression) => expression,
        list => {
            let mut list = entry.unit.attr_locations(list).ok()??;
            std::iter::from_fn(|| list.next().ok()?).find(|it| (it.range.begin..it.range.end).contains(&offset))?.data
        }
    };
    // With addresses of 32 bits, an i64 in a local would be cut short.
    let is_whole = gimli::Reader::len(&expression.0) < 8;
    let mut evaluation = expression.evaluation(entry.unit.encoding());
    let mut read = None;
    evaluation.set_max_iterations(MOST_OPERATIONS);
    let mut state = evaluation.evaluate();
    loop {
        state = match state.ok()? {
            EvaluationResult::Complete => break,
            EvaluationResult::RequiresFrameBase => evaluation.resume_with_frame_base(frame?),
            EvaluationResult::RequiresRelocatedAddress(address) => evaluation.resume_with_relocated_address(address),
            EvaluationResult::RequiresWasmLocal { index } => {
                read = locals.local(index);
                evaluation.resume_with_wasm_value(Value::Generic(read?))
            }
            EvaluationResult::RequiresWasmGlobal { index } => {
                evaluation.resume_with_wasm_value(Value::Generic(locals.global(index)?))
            }
            EvaluationResult::RequiresMemory { address, size, .. } => {
                let word =
                    locals.bytes(address, size.into())?.iter().rev().fold(0, |word, &it| word << 8 | u64::from(it));
                evaluation.resume_with_memory(Value::Generic(word))
            }
            _ => return None,
        };
    }
    let mut bytes = Vec::new();
    for piece in evaluation.result() {
        let size = piece.size_in_bits.map(|bits| (bits / 8).min(LARGEST_PIECE));
        match (piece.location, size) {
            (Location::Address { address }, None) => return Some(Place::Address(address)),
            (Location::Address { address }, Some(size)) => bytes.extend(locals.bytes(address, size)?),
            (Location::Value { value }, _) => {
                let narrow = value.to_u64(u32::MAX.into()).ok()?;
                let word = read.filter(|&read| is_whole && read as u32 == narrow as u32).unwrap_or(narrow);
                bytes.extend(word.to_le_bytes().into_iter().take(size.unwrap_or(8) as usize));
            }
            _ => return None,
        }
    }
    Some(Place::Bytes(bytes))
}

impl DebugInfo {
    /// The names and values of those in scope at `offset`, in the function that is inlined `depth` deep.
    pub fn variables(&self, offset: u32, depth: usize, locals: &mut dyn Locals) -> Vec<(String, String)> {
        let (offset, mut rows) = (u64::from(offset), Vec::<(String, String)>::new());
        self.with_context(|context| {
            let function = function_at(context, offset)?;
            let frame = place(&function, DW_AT_frame_base, offset, None, locals).and_then(|place| match place {
                Place::Address(address) => Some(address),
                Place::Bytes(bytes) => Some(u32::from_le_bytes(*bytes.first_chunk()?).into()),
            });
            let inner = |scope: &Entry<'_>| scope.children().into_iter().position(|child| contains(&child, offset));
            let scopes =
                std::iter::successors(Some(function), |scope| Some(scope.children().swap_remove(inner(scope)?)));
            let mut level = 0;
            for scope in scopes.take(MOST_SCOPES) {
                level += usize::from(scope.tag() == DW_TAG_inlined_subroutine);
                let is_variable = |entry: &Entry<'_>| matches!(entry.tag(), DW_TAG_variable | DW_TAG_formal_parameter);
                for variable in scope.children().iter().filter(|child| level == depth && is_variable(child)) {
                    let constant = variable.number(DW_AT_const_value).map(|it| Place::Bytes(it.to_le_bytes().into()));
                    let (name, place) = (variable.name(), place(variable, DW_AT_location, offset, frame, locals));
                    let memory: Memory<'_> = &mut |address, length| locals.bytes(address, length);
                    let value = place.or(constant).map(|place| Printer::new(memory).show(variable.ty(), &place, 0));
                    rows.retain(|(shadowed, _)| *shadowed != name);
                    rows.extend((!name.is_empty()).then(|| (name, value.unwrap_or_else(|| "(optimised out)".into()))));
                }
            }
            Some(())
        });
        rows
    }

    /// Gives the exported functions the names and types that their parameters have in the source.
    pub fn declare_parameters(&self, program: &mut Program, instance: &Instance) {
        for (name, &exported) in &instance.exports {
            let Extern::Function(number) = exported else { continue };
            let kinds = program.signature(number).parameters.clone();
            let function = &mut program.functions[number as usize];
            let parameters = self.with_context(|context| {
                let entry = function_at(context, (*function.offsets.first()?).into())?;
                // Functions with the same code may have become one, though their types differ.
                let is_shared = instance.exports.values().filter(|&&other| other == exported).count() > 1;
                let is_own = !is_shared || entry.text(DW_AT_linkage_name).unwrap_or_else(|| entry.name()) == *name;
                let parameter = |it: Entry<'_>| Some((it.name(), it.ty()?.scalar(), it.ty()?.tag()));
                is_own.then(|| {
                    entry.children_that_are(DW_TAG_formal_parameter).map(parameter).collect::<Option<Vec<_>>>()
                })?
            });
            // An aggregate takes any number of places, so the others cannot be told.
            let is_single = |(_, scalar, tag): &(_, Option<Scalar>, _)| {
                scalar.is_some() || matches!(*tag, DW_TAG_base_type | DW_TAG_pointer_type)
            };
            let Some(parameters) = parameters.filter(|all| all.len() == kinds.len() && all.iter().all(is_single))
            else {
                continue;
            };
            for (at, ((name, scalar, _), kind)) in parameters.into_iter().zip(kinds).enumerate() {
                if !name.is_empty() && !function.parameter_names.contains(&name) {
                    function.parameter_names[at] = name;
                }
                function.parameter_types.push(scalar.filter(|scalar| match *scalar {
                    Scalar::Integer { bits, .. } => kind == if bits > 32 { Kind::I64 } else { Kind::I32 },
                    _ => matches!(kind, Kind::I32 | Kind::I64),
                }));
            }
        }
    }
}
