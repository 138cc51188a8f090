//! The numbers that a contract keeps for each address.

use super::layout::{Layout, Member};
use alloy_primitives::U256;

/// The values of a mapping, or one field of them.
pub struct Entry {
    /// `balances`, or `accounts.balance`.
    pub name: String,
    /// The mapping's slot, and how many slots and then bytes into a value the number lies.
    pub root: U256,
    pub distance: U256,
    pub offset: u16,
}

impl Layout {
    pub fn numbers_by_address(&self) -> Vec<Entry> {
        self.storage.iter().filter_map(|variable| self.numbers_in(variable)).flatten().collect()
    }

    fn numbers_in(&self, variable: &Member) -> Option<Vec<Entry>> {
        let mapping = self.kind(&variable.kind)?;
        self.kind(mapping.key.as_ref()?).filter(|key| key.label.starts_with("address"))?;
        let entry = |name: String, kind: &str, distance, offset| {
            let is_number = self.kind(kind)?.label.strip_prefix("uint")?.parse::<u16>().is_ok();
            (is_number && offset < 32).then_some(Entry { name, root: variable.slot, distance, offset })
        };
        let (label, values) = (&variable.label, mapping.value.as_ref()?);
        let fields = self.kind(values)?.members.iter().flatten();
        let fields = fields.filter_map(|it| entry(format!("{label}.{}", it.label), &it.kind, it.slot, it.offset));
        Some(entry(label.clone(), values, U256::ZERO, 0).into_iter().chain(fields).collect())
    }
}
