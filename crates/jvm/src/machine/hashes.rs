//! Identity hashes. They are unknown, so each key that has one could lie in any bucket of a hash table.
//!
//! What a table finds does not depend on that. So where the machine may estimate, a table gets a constant in place of the
//! hash, and only a look at the order of such a table leaves other orders out.

use super::{Event, Run, Trap, Unmodelled, frames, int};
use crate::program::OBJECT;
use crate::program::address::Address;
use crate::program::class::{Class, Method};
use everypath_term::{Sort, Term};
use std::sync::atomic::Ordering;

const TABLES: [&str; 4] = [
    "java/util/HashMap",
    "java/util/ImmutableCollections$MapN",
    "java/util/ImmutableCollections$SetN",
    "java/util/concurrent/ConcurrentHashMap",
];
/// The methods of those that do the same whatever the order.
#[rustfmt::skip]
const LOOKUPS: [&str; 27] = [
    "<init>", "addCount", "capacity", "clear", "compute", "computeIfAbsent", "computeIfPresent", "contains", "containsKey",
    "get", "getNode", "hash", "helpTransfer", "initTable", "merge", "probe", "putAll", "putMapEntries", "putVal",
    "reinitialize", "removeNode", "replaceNode", "resize", "size", "transfer", "treeifyBin", "tryPresize",
];

fn is_lookup(method: &Method) -> bool {
    TABLES.contains(&&method.class.name[..]) && LOOKUPS.contains(&&method.name[..])
}

fn goes_by_identity(class: &'static Class) -> bool {
    let is_inherited = |name, descriptor| {
        class.method(name, descriptor).is_some_and(|it| it.class.name == OBJECT || it.class.name == "java/lang/Enum")
    };
    is_inherited("hashCode", "()I") && is_inherited("equals", "(Ljava/lang/Object;)Z")
}

impl Run<'_, '_> {
    pub fn identity_hash(&mut self, object: Address) -> Result<Term, Trap> {
        self.cx.refuse_in_summary()?;
        if self.jvm.estimates && !object.is_numbered() && goes_by_identity(self.class_of(object)?) {
            let mut callers = frames(self.jvm.program, &self.cx.backtrace()).into_iter().map(|site| site.routine);
            if callers.find(|caller| !caller.class.name.starts_with("everypath/")).is_some_and(is_lookup) {
                self.jvm.has_stood_in_for_hash.store(true, Ordering::Relaxed);
                // Ids depend on what other jobs have loaded, and names do not.
                let (class, index) = match self.class_of(object)? {
                    class if class.name == "java/lang/Class" => (self.mirrored(object.term())?, 0),
                    class => (class, object.index()),
                };
                return Ok(int((class.name.bytes().map(u32::from).sum::<u32>() + index).into()));
            }
        }
        let hash = self.unknown(Unmodelled::IdentityHash, &[object.term()], Sort::Bits(31))?;
        Ok(self.cx.terms.resize(hash, 32))
    }

    /// Whether a table has two keys or more, and one of them has a stand-in. `None` if that is symbolic.
    fn has_arbitrary_order(&mut self, table: Term) -> Option<bool> {
        let (mut keys, mut has_stand_in) = (0, false);
        let buckets = if table.is_zero() { 0 } else { self.field_named(table, "length")?.1.as_small()? };
        for bucket in 0..buckets {
            let mut entry = self.element_at(table, bucket)?.1;
            while entry.as_small()? != 0 {
                let class = self.class_of(Address::of(entry.as_small()?)).ok()?;
                let is_node = class.lineage().any(|it| it.name.ends_with("HashMap$Node"))
                    && self.method.class.name.contains("HashMap");
                let (key, next) = match is_node {
                    true if class.name.ends_with("TreeBin") => return None,
                    true => (self.field_named(entry, "key")?.1, self.field_named(entry, "next")?.1),
                    false => (entry, super::NULL),
                };
                has_stand_in |= self.class_of(Address::of(key.as_small()?)).is_ok_and(goes_by_identity);
                (keys, entry) = (keys + 1, next);
            }
        }
        Some(keys > 1 && has_stand_in)
    }

    /// For each read of a table's buckets. An iterator has had its look when it was made.
    pub(super) fn check_order(&mut self, table: Term) -> Result<(), Trap> {
        if !self.jvm.estimates || is_lookup(self.method) || self.method.name == "nextNode" {
            return Ok(());
        }
        // A summary would serve callers whose tables have stand-ins.
        self.cx.refuse_in_summary()?;
        if self.jvm.has_stood_in_for_hash.load(Ordering::Relaxed) && self.has_arbitrary_order(table) != Some(false) {
            self.jvm.has_fixed_order.store(true, Ordering::Relaxed);
            self.cx.observe(|_| Event::Inexact);
        }
        Ok(())
    }
}
