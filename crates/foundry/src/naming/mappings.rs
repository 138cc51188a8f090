//! From the name of a mapping to the slots of its entries, by the compiler's layout.

use super::layout::{Layout, Member};
use alloy_primitives::U256;
use everypath_evm::Opaque;
use everypath_term::Pattern;

fn shifted(mut place: Pattern, slots: U256) -> Pattern {
    if let Pattern::Constant { value: offset, .. } | Pattern::Hash { offset, .. } = &mut place {
        *offset = offset.wrapping_add(slots);
    }
    place
}

impl Layout {
    /// The slots, and the bits in them, of `variable` or `variable.field`. The error is about the contract.
    pub fn mapping(&self, path: &str) -> Result<(Pattern, (u16, u16)), String> {
        if self.storage.is_empty() {
            return Err("has no variables, or forge could not give its storage layout".into());
        }
        let (mut members, mut place) = (Some(&self.storage[..]), Pattern::Constant { width: 256, value: U256::ZERO });
        let mut value = None;
        for name in path.split('.') {
            let named: Vec<&Member> = members.into_iter().flatten().filter(|member| member.label == name).collect();
            let [member] = named[..] else {
                return Err(format!(
                    "has {} named {name:?}",
                    if named.is_empty() { "nothing" } else { "several variables" }
                ));
            };
            let unknown = || format!("has no type for {name:?}");
            let mut kind = self.kind(&member.kind).ok_or_else(unknown)?;
            place = shifted(place, member.slot);
            while let (Some(key), Some(inner)) = (&kind.key, &kind.value) {
                if self.kind(key).ok_or_else(unknown)?.encoding != "inplace" {
                    return Err(format!("has strings or bytes as the keys of {name:?}, which is not supported"));
                }
                let key = Pattern::Key { width: 256, low: 0, bits: 256, rest: U256::ZERO };
                place = Pattern::Hash { function: Opaque::Keccak as u8, words: vec![key, place], offset: U256::ZERO };
                kind = self.kind(inner).ok_or_else(unknown)?;
            }
            (members, value) = (kind.members.as_deref(), Some((member, kind)));
        }
        let is_number = |label: &str| {
            !label.ends_with(']') && (label == "bool" || label.starts_with("uint") || label.starts_with("enum "))
        };
        match value.filter(|_| place.key_count() > 0) {
            None => Err("has it, but it is no mapping".into()),
            Some((member, kind)) if is_number(&kind.label) => {
                Ok((place, (8 * member.offset, 8 * kind.number_of_bytes.saturating_to::<u16>())))
            }
            Some((_, kind)) => Err(format!("has a {} there, which is no unsigned number", kind.label)),
        }
    }
}
