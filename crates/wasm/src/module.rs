//! A module that was read and validated.

use crate::instruction::Instruction;
use crate::program::{Parameter, Program};
use crate::{Error, Signature};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use wasmparser::types::Types;
use wasmparser::{ExternalKind, KnownCustom, Name, Parser, Payload, Validator, WasmFeatures};

pub(crate) const FEATURES: WasmFeatures = WasmFeatures::WASM2.difference(WasmFeatures::SIMD);
const MOST_MEGABYTES: u64 = 64;

/// In an order in which each builds only on those before it.
const PROPOSALS: [(&str, WasmFeatures); 13] = [
    ("SIMD", WasmFeatures::SIMD),
    ("relaxed SIMD", WasmFeatures::RELAXED_SIMD),
    ("tail call", WasmFeatures::TAIL_CALL),
    ("threads", WasmFeatures::THREADS),
    ("multi-memory", WasmFeatures::MULTI_MEMORY),
    ("memory64", WasmFeatures::MEMORY64),
    ("extended constants", WasmFeatures::EXTENDED_CONST),
    ("exception handling", WasmFeatures::EXCEPTIONS.union(WasmFeatures::LEGACY_EXCEPTIONS)),
    ("typed function references", WasmFeatures::FUNCTION_REFERENCES),
    ("garbage collection", WasmFeatures::GC),
    ("wide arithmetic", WasmFeatures::WIDE_ARITHMETIC),
    ("custom page sizes", WasmFeatures::CUSTOM_PAGE_SIZES),
    ("stack switching", WasmFeatures::STACK_SWITCHING),
];

pub struct Module {
    pub file: String,
    bytes: Vec<u8>,
    /// The text, if it was read from that.
    text: Option<String>,
    /// Where the code section's contents begin, from which DWARF counts.
    pub(crate) code_start: u64,
    types: Types,
    /// The exported functions, in order.
    functions: Vec<(String, u32)>,
    pub(crate) function_names: FxHashMap<u32, String>,
    local_names: FxHashMap<(u32, u32), String>,
    imports: Vec<(String, String)>,
    is_stateless: OnceLock<bool>,
}

impl Module {
    /// Takes the binary or the text format.
    pub fn read(path: &Path) -> Result<Module, Error> {
        let file = path.display().to_string();
        let source = everypath_exec::at_most(MOST_MEGABYTES, path).and_then(std::fs::read);
        Module::new(&file, &source.map_err(|cause| Error::Unreadable(file.clone(), cause))?)
    }

    /// `file` is what messages call it.
    pub fn new(file: &str, source: &[u8]) -> Result<Module, Error> {
        let invalid = |cause: &dyn std::fmt::Display| Error::Invalid(file.into(), cause.to_string());
        let (bytes, text) = if source.starts_with(b"\0asm") {
            (source.to_vec(), None)
        } else {
            let text = std::str::from_utf8(source).ok().filter(|text| !text.contains('\0'));
            let text = text.ok_or_else(|| invalid(&"it is neither in the binary format nor text in UTF-8"))?;
            let text = text.trim_start_matches('\u{feff}');
            let parsed = wat::Parser::new().parse_str(Some(Path::new(file)), text);
            (parsed.map_err(|cause| Error::Text(cause.to_string()))?, Some(text.into()))
        };
        let types = Validator::new_with_features(FEATURES).validate_all(&bytes).map_err(|cause| {
            missing_proposal(&bytes).map_or_else(|| invalid(&cause), |name| Error::Proposal(file.into(), name.into()))
        })?;
        let (function_names, local_names) = Default::default();
        let (functions, imports, is_stateless) = Default::default();
        let mut module = Module {
            file: file.into(),
            bytes: Vec::new(),
            text,
            code_start: 0,
            types,
            functions,
            function_names,
            local_names,
            imports,
            is_stateless,
        };
        module.index(&bytes).map_err(|cause| invalid(&cause))?;
        Ok(Module { bytes, ..module })
    }

    fn index(&mut self, bytes: &[u8]) -> wasmparser::Result<()> {
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        self.imports.push(import.map(|import| (import.module.into(), import.name.into()))?);
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        self.functions
                            .extend((export.kind == ExternalKind::Func).then(|| (export.name.into(), export.index)));
                    }
                }
                Payload::CodeSectionStart { unchecked_range, .. } => self.code_start = unchecked_range.start,
                Payload::CustomSection(section) => {
                    // A damaged name section does not make a module invalid.
                    if let KnownCustom::Name(names) = section.as_known() {
                        names.into_iter().map_while(Result::ok).for_each(|names| self.learn_names(names));
                    }
                }
                _ => {}
            }
        }
        for (name, index) in &self.functions {
            self.function_names.entry(*index).or_insert_with(|| name.clone());
        }
        Ok(())
    }

    fn learn_names(&mut self, names: Name<'_>) {
        match names {
            Name::Function(names) => {
                let names = names.into_iter().map_while(Result::ok);
                self.function_names.extend(names.map(|naming| (naming.index, demangled(naming.name))));
            }
            Name::Local(functions) => {
                for function in functions.into_iter().map_while(Result::ok) {
                    let names = function.names.map_while(Result::ok);
                    self.local_names.extend(names.map(|naming| ((function.index, naming.index), naming.name.into())));
                }
            }
            _ => {}
        }
    }

    /// In the binary format.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// By name. For the text format, they include DWARF that gives its lines.
    pub fn custom_sections(&self) -> FxHashMap<String, Arc<[u8]>> {
        let with_lines = self.text.as_ref().and_then(|text| {
            wat::Parser::new()
                .generate_dwarf(wat::GenerateDwarf::Lines)
                .parse_str(Some(Path::new(&self.file)), text)
                .ok()
        });
        let payloads = Parser::new(0).parse_all(with_lines.as_deref().unwrap_or(&self.bytes)).map_while(Result::ok);
        let section = |payload| match payload {
            Payload::CustomSection(section) => Some((section.name().into(), section.data().into())),
            _ => None,
        };
        payloads.filter_map(section).collect()
    }

    /// Each with the indices of its function and of the local.
    pub fn local_names(&self) -> impl Iterator<Item = (u32, u32, &str)> {
        self.local_names.iter().map(|(&(function, local), name)| (function, local, name.as_str()))
    }

    pub fn is_text(&self) -> bool {
        self.text.is_some()
    }

    /// The names of the exported functions.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|(name, _)| name.as_str())
    }

    /// The module and name of each import.
    pub fn imports(&self) -> impl Iterator<Item = (&str, &str)> {
        self.imports.iter().map(|(module, name)| (module.as_str(), name.as_str()))
    }

    /// Whether no call can leave anything behind for the next.
    pub fn is_stateless(&self) -> bool {
        *self.is_stateless.get_or_init(|| {
            let mut program = Program::default();
            program.instantiate(self, &|_, _| None).is_ok() && !program.own_code().any(Instruction::changes_instance)
        })
    }

    fn function(&self, export: &str) -> Result<u32, Error> {
        let found = self.functions.iter().find(|(name, _)| name == export);
        found.map(|&(_, index)| index).ok_or_else(|| Error::NoExport(self.file.clone(), export.into()))
    }

    pub fn signature(&self, export: &str) -> Result<Signature, Error> {
        Ok(Signature::of(self.types[self.types.as_ref().core_function_at(self.function(export)?)].unwrap_func()))
    }

    /// From the name section, or else `arg0`, `arg1` and so on.
    pub fn parameter_names(&self, export: &str) -> Result<Vec<String>, Error> {
        let (function, count) = (self.function(export)?, self.signature(export)?.parameters.len());
        Ok(self.names_of_parameters(function, count))
    }

    pub fn parameters(&self, export: &str) -> Result<Vec<Parameter>, Error> {
        let typed = self.parameter_names(export)?.into_iter().zip(self.signature(export)?.parameters);
        Ok(typed.map(|(name, kind)| Parameter { name, kind: Some(kind) }).collect())
    }

    pub(crate) fn names_of_parameters(&self, function: u32, count: usize) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for position in 0..count as u32 {
            let given = self.local_names.get(&(function, position)).filter(|name| !names.contains(name));
            names.push(given.cloned().unwrap_or_else(|| format!("arg{position}")));
        }
        names
    }
}

fn missing_proposal(bytes: &[u8]) -> Option<&'static str> {
    if Parser::is_component(bytes) {
        return Some("component model");
    }
    let mut features = FEATURES;
    let enough = PROPOSALS.iter().find(|(_, feature)| {
        features |= *feature;
        Validator::new_with_features(features).validate_all(bytes).is_ok()
    });
    enough.map(|&(name, _)| name)
}

pub(crate) fn demangled(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}
