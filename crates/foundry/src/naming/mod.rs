//! The source's names for functions, and for what their summaries read and write.

mod entries;
mod layout;
mod mappings;
mod slots;

pub use entries::Entry;
pub use layout::Layout;
pub use slots::SlotPath;

use crate::explain;
use crate::harness::{self, Evm};
use crate::project::{Excerpt, Project};
use alloy_dyn_abi::{DynSolType, Specifier};
use alloy_json_abi::Param;
use alloy_primitives::{Address, U256};
use everypath_evm::{Cell, Code, Data, Env, Exit, FRAME_ENTRY, Outcome, Routine, Slot, address_of, inspect};
use everypath_exec::{Field, Key, Location, Pc, Pinned, Spelling, SummaryKey, Vocabulary};
use everypath_term::{Term, Terms};
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static SCOPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(?:abstract\s+)?(contract|library)\s+([A-Za-z0-9_$]+)").expect("the pattern is well formed")
});

fn declaration(project: &Project, code: &Code, entry: Pc) -> Option<Excerpt> {
    let (contract, _, bytecode) = project.identify(code.bytes())?;
    project.sources.excerpt(contract, bytecode, (entry as usize).checked_sub(1)?)
}

/// An inherited function counts as the deployed contract's, and a library's as the library's.
pub fn function(project: &Project, code: &Code, entry: Pc, selector: Option<u64>) -> Option<String> {
    let (contract, artifact, _) = project.identify(code.bytes())?;
    if entry == FRAME_ENTRY {
        let name = match selector.map(u32::try_from) {
            None => "constructor",
            Some(Ok(selector)) => {
                artifact.function(&selector.to_be_bytes()).map_or("fallback", |function| &function.name)
            }
            Some(Err(_)) => return None,
        };
        return Some(format!("{}.{name}", contract.name));
    }
    let excerpt = declaration(project, code, entry)?;
    let (name, text) = (excerpt.declares("function")?, project.sources.text(&excerpt.file)?);
    let library = SCOPE.captures_iter(&text[..excerpt.bytes.start]).last().filter(|scope| &scope[1] == b"library");
    Some(format!(
        "{}.{name}",
        library.map_or_else(|| contract.name.clone(), |scope| String::from_utf8_lossy(&scope[2]).into())
    ))
}

/// A name for each word that `param` has in the head of a call.
fn words(param: &Param, name: String) -> Vec<String> {
    match param.resolve() {
        Ok(kind) if kind.is_dynamic() => vec![format!("{name}.offset")],
        Ok(DynSolType::Tuple(_) | DynSolType::CustomStruct { .. }) => {
            param.components.iter().flat_map(|field| words(field, format!("{name}.{}", field.name))).collect()
        }
        Ok(kind) if kind.minimum_words() > 1 => {
            (0..kind.minimum_words()).map(|word| format!("{name}[{word}]")).collect()
        }
        _ => vec![name],
    }
}

/// The names that a function's declaration gives its parameters.
fn declared_parameters(excerpt: &Excerpt) -> Option<Vec<String>> {
    let text = String::from_utf8_lossy(excerpt.text());
    let (list, _) = text.split_once('(')?.1.split_once(')')?;
    Some(list.split(',').filter_map(|parameter| parameter.split_whitespace().last().map(String::from)).collect())
}

pub struct Names<'e> {
    project: &'e Project,
    /// Of the words after the selector.
    arguments: Vec<String>,
    /// Of a subroutine's, from the top of the stack.
    parameters: Vec<String>,
    /// Each with what goes before the names of its variables.
    accounts: BTreeMap<Address, (String, Layout)>,
    is_via_ir: bool,
}

impl<'e> Names<'e> {
    /// `may_build` lets it ask forge for the layouts of storage, which artifacts seldom hold.
    pub fn new(evm: &'e Evm, subject: &SummaryKey<Evm>, pinned: &Pinned<Evm>, may_build: bool) -> Names<'e> {
        let project = &*evm.host.project;
        let mut names = Names {
            project,
            arguments: Vec::new(),
            parameters: Vec::new(),
            accounts: BTreeMap::new(),
            is_via_ir: false,
        };
        let Routine::Code(code) = &subject.routine else { return names };
        let Some((own, artifact, _)) = project.identify(code.bytes()) else { return names };
        names.is_via_ir = artifact.metadata.contains(r#""viaIR":true"#);
        if let Some(function) = subject.variant.and_then(|selector| artifact.function(&(selector as u32).to_be_bytes()))
        {
            let named = |(position, param): (usize, &Param)| {
                words(
                    param,
                    if param.name.is_empty() { format!("argument{}", position + 1) } else { param.name.clone() },
                )
            };
            names.arguments = function.inputs.iter().enumerate().flat_map(named).collect();
        } else if let Some(mut parameters) =
            declaration(project, code, subject.entry).as_ref().and_then(declared_parameters)
        {
            if !names.is_via_ir {
                parameters.reverse();
            }
            names.parameters = parameters;
        }
        for (location, &id) in pinned {
            if let Location::Cell(Key::Cell(Cell::Code(address))) = *location
                && let Some((contract, ..)) = evm.code_with_id(id).and_then(|code| project.identify(code.bytes()))
            {
                names
                    .accounts
                    .insert(address, (format!("{}.", contract.name), Layout::of(project, contract, may_build)));
            }
        }
        let (bank, index) = inspect::place_of(Slot::Account);
        if let Some(&account) = pinned.get(&Location::Local(bank, index)) {
            names.accounts.insert(address_of(account), (String::new(), Layout::of(project, own, may_build)));
        }
        names
    }

    fn of_cell(&self, cell: Cell<harness::Cell>) -> Option<String> {
        let of_account = |what: &str, account: Address| match self.accounts.get(&account) {
            Some((prefix, _)) => format!("{prefix}{what}"),
            None => format!("{account}.{what}"),
        };
        Some(match cell {
            Cell::Storage(account) => of_account("storage", account),
            Cell::Transient(account) => of_account("transient", account),
            Cell::Balances => "balance".into(),
            Cell::Env(Env::Origin) => "tx.origin".into(),
            Cell::Env(Env::GasPrice) => "tx.gasprice".into(),
            Cell::Env(name) => format!("block.{name:?}").to_lowercase(),
            _ => return None,
        })
    }
}

impl Vocabulary<Evm> for Names<'_> {
    fn name(&self, location: Location<Cell<harness::Cell>>, items: usize) -> Option<String> {
        let context = [(Slot::Address, "this"), (Slot::Caller, "msg.sender"), (Slot::Value, "msg.value")];
        match location {
            // Below them lies the return address. A value that takes two items would shift the names.
            Location::Stack(depth) if items == self.parameters.len() + 1 => self.parameters.get(depth).cloned(),
            Location::Stack(depth) => Some(format!("stack[{depth}]")),
            Location::Local(bank, index) if inspect::is_memory(bank) => Some(format!("memory[{:#x}]", 32 * index)),
            Location::Local(bank, index) => match inspect::argument_at(bank, index) {
                Some(word) => {
                    self.arguments.get(word).cloned().or_else(|| Some(format!("calldata[{}]", 4 + 32 * word)))
                }
                None => context
                    .into_iter()
                    .find(|&(slot, _)| inspect::place_of(slot) == (bank, index))
                    .map(|(_, name)| name.into()),
            },
            Location::Cell(Key::Cell(cell)) => self.of_cell(cell),
            Location::Cell(_) => None,
            Location::Input(index, _) => Some(format!("input{}", index + 1)),
        }
    }

    fn fields(
        &self,
        terms: &Terms,
        cell: Cell<harness::Cell>,
        slot: Term,
        spell: Spelling<'_>,
    ) -> Vec<(Field, String)> {
        let Cell::Storage(account) = cell else { return Vec::new() };
        let Some((prefix, layout)) = self.accounts.get(&account) else { return Vec::new() };
        layout.fields(terms, slot, spell).into_iter().map(|(field, name)| (field, format!("{prefix}{name}"))).collect()
    }

    fn ending(&self, terms: &mut Terms, exit: Option<Exit>, values: &[Term]) -> (String, Vec<Term>) {
        let Some(Exit { outcome, length, .. }) = exit else {
            return ("returns".into(), values.split_last().map_or(&[][..], |(_, results)| results).to_vec());
        };
        let output = Data { words: values.to_vec(), length };
        match (outcome, output.to_bytes(terms)) {
            (Outcome::Return, _) => ("returns".into(), output.words),
            (_, Some(bytes)) => {
                let how = explain::failure(self.project, outcome, &bytes);
                (
                    how.strip_prefix("it ")
                        .filter(|how| how.starts_with("reverts"))
                        .map_or_else(|| format!("reverts: {how}"), String::from),
                    Vec::new(),
                )
            }
            (_, None) => {
                let selector: U256 = terms.range(values[0]).always >> 224;
                let error = self.project.artifacts().flat_map(|(_, artifact)| artifact.abi.errors());
                let name = error.into_iter().find(|error| U256::from_be_slice(&error.selector()[..]) == selector);
                let how = name.map_or_else(
                    || format!("reverts with {selector:#010x} of"),
                    |error| format!("reverts with {} of", error.name),
                );
                (how, (4..length).step_by(32).map(|offset| output.word_at(terms, offset as isize)).collect())
            }
        }
    }
}
