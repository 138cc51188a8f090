//! References to objects.

use super::class::Class;
use super::types::REFERENCE_WIDTH;
use everypath_term::Term;

pub const CLASS_SHIFT: u32 = 28;
const SPECIAL: u64 = 1 << 27;
pub const LOOSE: u64 = 1 << 26;

/// The class's id, two flags, and a number among the objects of that class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    /// Holds the static fields.
    pub const STATIC: Address = Address(0);

    /// An object that is not allocated: a literal, a `Class` or a lambda without state.
    pub fn special(class: &Class, index: u32) -> Address {
        Address(u64::from(class.id) << CLASS_SHIFT | SPECIAL | u64::from(index))
    }

    /// Marks a new object that a real JVM might have shared: a cached box, or a string that was returned unchanged.
    pub fn loose(self) -> Address {
        Address(self.0 | LOOSE)
    }

    pub fn is_special(self) -> bool {
        self.0 & SPECIAL != 0
    }

    pub fn is_loose(self) -> bool {
        self.0 & LOOSE != 0
    }

    pub fn class_id(self) -> u32 {
        (self.0 >> CLASS_SHIFT) as u32
    }

    pub fn index(self) -> u32 {
        (self.0 % LOOSE) as u32
    }

    pub fn term(self) -> Term {
        Term::small(REFERENCE_WIDTH, self.0)
    }
}
