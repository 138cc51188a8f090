//! What refers to what in a module that was linked with `--emit-relocs`.

use crate::module::{Module, demangled};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use wasmparser::{DataKind, KnownCustom, Linking, Operator, Parser, Payload, RelocationType, SymbolInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// By its index in the module.
    Function(u32),
    /// Its address and its size.
    Data(u64, u64),
    /// A global, a table, or an address that the linker chose.
    Other,
}

/// The address of a symbol, plus a number.
pub type Reference = (Symbol, i64);

#[derive(Default)]
pub struct Symbols {
    /// By the offset in the code section.
    pub in_code: BTreeMap<u64, Reference>,
    /// By the address of the pointer.
    pub in_data: BTreeMap<u64, Reference>,
    /// Each with its address, if it is active, and its offset in the data section.
    pub segments: Vec<(Option<u64>, u64, Vec<u8>)>,
    /// For each function, by its index in the module, the names by which code and data refer to it.
    pub names: BTreeMap<u32, BTreeSet<String>>,
    /// The data that can be written to, with its names.
    pub variables: Vec<(Symbol, String)>,
    /// Whether the module says what its addresses stand for.
    pub is_known: bool,
}

impl Symbols {
    pub fn of(module: &Module) -> Symbols {
        let mut symbols = Symbols::default();
        symbols.is_known = symbols.read(module).is_ok_and(|has_table| has_table);
        symbols
    }

    fn read(&mut self, module: &Module) -> wasmparser::Result<bool> {
        let (mut table, mut is_read_only) = (Vec::new(), Vec::new());
        for payload in Parser::new(0).parse_all(module.bytes()) {
            match payload? {
                Payload::DataSection(segments) => {
                    let start = segments.range().start;
                    for segment in segments {
                        let segment = segment?;
                        let address = match &segment.kind {
                            DataKind::Active { offset_expr, .. } => match offset_expr.get_operators_reader().read()? {
                                Operator::I32Const { value } => Some(u64::from(value as u32)),
                                _ => None,
                            },
                            DataKind::Passive => None,
                        };
                        let offset = segment.range.end - segment.data.len() as u64 - start;
                        self.segments.push((address, offset, segment.data.to_vec()));
                    }
                }
                Payload::CustomSection(section) => match (section.name(), section.as_known()) {
                    (_, KnownCustom::Linking(linking)) => {
                        for part in linking.subsections() {
                            match part? {
                                Linking::SymbolTable(entries) => {
                                    table = entries.into_iter().collect::<Result<_, _>>()?
                                }
                                Linking::SegmentInfo(segments) => {
                                    is_read_only.extend(segments.into_iter().flatten().map(|it| it.name == ".rodata"))
                                }
                                _ => {}
                            }
                        }
                    }
                    (name @ ("reloc.CODE" | "reloc.DATA"), KnownCustom::Reloc(relocations)) => {
                        for entry in relocations.entries() {
                            let entry = entry?;
                            if entry.ty == RelocationType::TypeIndexLeb {
                                continue;
                            }
                            let found = table.get_mut(entry.index as usize).and_then(|it| self.refer_to(it));
                            let Some(symbol) = found else { return Ok(false) };
                            let (offset, reference) = (u64::from(entry.offset), (symbol, entry.addend));
                            if name == "reloc.CODE" {
                                self.in_code.insert(offset, reference);
                            } else if let Some(&(Some(address), start, _)) =
                                self.segments.iter().rfind(|it| it.1 <= offset)
                            {
                                self.in_data.insert(address + offset - start, reference);
                            }
                        }
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        for entry in &mut table {
            if let SymbolInfo::Data { name, symbol: Some(data), .. } = *entry
                && is_read_only.get(data.index as usize) != Some(&true)
            {
                let symbol = self.refer_to(entry).filter(|&symbol| symbol != Symbol::Other);
                self.variables.extend(symbol.map(|symbol| (symbol, demangled(name))));
            }
        }
        Ok(!table.is_empty())
    }

    fn refer_to(&mut self, entry: &mut SymbolInfo<'_>) -> Option<Symbol> {
        Some(match entry {
            SymbolInfo::Func { index, name, .. } => {
                self.names.entry(*index).or_default().extend(name.take().map(demangled));
                Symbol::Function(*index)
            }
            SymbolInfo::Data { symbol: Some(data), .. } if data.size > 0 => {
                Symbol::Data(self.segments.get(data.index as usize)?.0? + u64::from(data.offset), data.size.into())
            }
            _ => Symbol::Other,
        })
    }

    /// What a new instance has there, if it lies within one segment.
    pub fn bytes(&self, addresses: Range<u64>) -> Option<&[u8]> {
        self.segments.iter().find_map(|&(start, _, ref bytes)| {
            bytes.get(addresses.start.checked_sub(start?)? as usize..(addresses.end - start?) as usize)
        })
    }
}
