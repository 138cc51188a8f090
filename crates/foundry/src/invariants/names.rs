//! The source's names for what an inferred invariant speaks of.

use super::{Caller, Phase};
use crate::harness::{Cell, Evm, Routine};
use crate::naming::Layout;
use crate::project::Contract;
use alloy_primitives::Address;
use everypath_evm::{Cell as Own, Env, address_of};
use everypath_exec::{Key, Machine, Start};
use everypath_prove::{FailedStep, Field};
use everypath_term::{Pattern, Role, Sort, Term};
use std::sync::{Mutex, OnceLock, PoisonError};

pub struct Names<'e> {
    evm: &'e Evm,
    start: &'e Start<Evm>,
    property: usize,
    /// Those that the set-up has left.
    contracts: OnceLock<Vec<(Address, &'e Contract)>>,
    cause: Mutex<Option<FailedStep<Own<Cell>>>>,
}

/// For a layout that the compiler does not know.
fn by_number<'k>(pattern: &Pattern, keys: &mut impl Iterator<Item = &'k str>) -> String {
    match pattern {
        Pattern::Constant { value, .. } if value.bit_len() > 32 => format!("{value:#x}"),
        Pattern::Constant { value, .. } => value.to_string(),
        Pattern::Key { rest, .. } if rest.is_zero() => keys.next().unwrap_or_default().into(),
        Pattern::Key { rest, .. } => format!("{} with {rest:#x}", keys.next().unwrap_or_default()),
        Pattern::Hash { words, offset, .. } => {
            let mut spelt: Vec<String> = words.iter().rev().map(|word| by_number(word, keys)).collect();
            spelt.reverse();
            let offset = if offset.is_zero() { String::new() } else { format!(" + {offset}") };
            format!("keccak256({}){offset}", spelt.join(", "))
        }
    }
}

impl<'e> Names<'e> {
    pub fn new(evm: &'e Evm, start: &'e Start<Evm>, property: usize) -> Names<'e> {
        Names { evm, start, property, contracts: OnceLock::new(), cause: Mutex::default() }
    }

    /// Why induction found no proof.
    pub fn cause(&self) -> Option<String> {
        self.cause.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(|step| step.describe(self))
    }

    fn contracts(&self) -> &[(Address, &'e Contract)] {
        self.contracts.get_or_init(|| {
            let Some((terms, cells)) = self.start.state(self.evm) else { return Vec::new() };
            let deployed = |&(key, id): &(Key<Own<Cell>>, Term)| {
                let Key::Cell(Own::Code(account)) = key else { return None };
                Some((account, self.evm.host.project.identify(self.evm.code_with_id(terms.value(id)?)?.bytes())?.0))
            };
            cells.iter().filter_map(deployed).collect()
        })
    }

    fn contract(&self, account: Address) -> Option<&'e Contract> {
        self.contracts().iter().find(|(address, _)| *address == account).map(|&(_, contract)| contract)
    }

    fn account(&self, account: Address) -> String {
        let Some(Contract { name, .. }) = self.contract(account) else { return account.to_string() };
        let is_alone = self.contracts().iter().filter(|(_, other)| other.name == *name).count() == 1;
        if is_alone { name.clone() } else { format!("{name}({account})") }
    }

    fn variable(&self, account: Address, pattern: &Pattern, bits: (u16, u16), keys: &[&str]) -> Option<String> {
        let mut terms = self.evm.terms();
        let variables =
            Vec::from_iter((0..pattern.key_count()).map(|at| terms.var(Role::Input, at as u32, Sort::Bits(256))));
        let slot = pattern.index(&mut terms, &variables);
        let spell = |key: Term| variables.iter().position(|&it| it == key).map_or("?", |at| keys[at]).to_string();
        let fields = Layout::of(&self.evm.host.project, self.contract(account)?, true).fields(&terms, slot, &spell);
        // A number that stays small is read by its low bytes alone.
        let is_alone = fields.len() == 1;
        let (_, mut name) =
            fields.into_iter().find(|((low, width), _)| *low == bits.0 && (*width >= bits.1 || is_alone))?;
        for &(address, _) in self.contracts() {
            let key = everypath_term::U256::from_be_slice(&*address.0);
            name = name.replace(&format!("[{key:#x}]"), &format!("[{}]", self.account(address)));
        }
        Some(name)
    }
}

impl everypath_prove::Names<Evm> for Names<'_> {
    fn property(&self) -> &str {
        &self.evm.host.properties[self.property].name
    }

    fn field(&self, field: &Field<Own<Cell>>, keys: &[&str]) -> String {
        let by_number = |pattern| by_number(pattern, &mut keys.iter().copied());
        let whole = match (field.cell, &field.pattern) {
            (Own::Storage(account), Some(pattern)) => match self.variable(account, pattern, field.bits, keys) {
                Some(name) => return format!("{}.{name}", self.account(account)),
                None => format!("{}.sload({})", self.account(account), by_number(pattern)),
            },
            (Own::Transient(account), Some(pattern)) => {
                format!("{}.tload({})", self.account(account), by_number(pattern))
            }
            (Own::Balances, Some(Pattern::Constant { value, .. })) => {
                format!("{}.balance", self.account(address_of(*value)))
            }
            (Own::Env(Env::Timestamp), _) => "block.timestamp".into(),
            (Own::Env(Env::Number), _) => "block.number".into(),
            (cell, _) => format!("{cell:?}"),
        };
        match field.bits {
            (0, 256) => whole,
            (low, width) => format!("bits {low} to {} of {whole}", low + width - 1),
        }
    }

    fn routine(&self, routine: &everypath_evm::Routine<crate::harness::Harness>) -> String {
        match routine {
            everypath_evm::Routine::Host(Routine::Repeated(Caller::UnknownCode)) => "while unknown code runs".into(),
            everypath_evm::Routine::Host(Routine::Repeated(_) | Routine::Invariant(_, Phase::Call)) => {
                "between calls".into()
            }
            &everypath_evm::Routine::Host(Routine::Property(index)) => self.evm.host.properties[index].name.clone(),
            _ => unreachable!("nothing else repeats, or is claimed"),
        }
    }

    fn explain(&self, cause: FailedStep<Own<Cell>>) {
        *self.cause.lock().unwrap_or_else(PoisonError::into_inner) = Some(cause);
    }
}
