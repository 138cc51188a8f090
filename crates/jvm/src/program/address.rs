//! References to objects.

use super::class::Class;
use super::types::REFERENCE_WIDTH;
use everypath_term::{Term, Terms};
use std::hash::{Hash, Hasher};

pub const TAG_BITS: u16 = 48;
pub const NUMBER_BITS: u16 = REFERENCE_WIDTH - TAG_BITS;
/// Of one class, but for the numbered ones.
pub const MOST_OBJECTS: u64 = LOOSE;

const NUMBERED: u64 = 1 << (TAG_BITS - 1);
const CLASS_SHIFT: u32 = 28;
const SPECIAL: u64 = 1 << 27;
const LOOSE: u64 = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// The class's id, three flags, and a position among the objects of that class.
    tag: u64,
    /// The tag, below the symbolic number of an object that a generalised loop has made.
    reference: Term,
}

impl Hash for Address {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.reference.hash(hasher);
    }
}

impl Address {
    /// Holds the static fields.
    pub const STATIC: Address = Address::of(0);

    pub const fn of(tag: u64) -> Address {
        Address { tag, reference: Term::small(REFERENCE_WIDTH, tag) }
    }

    /// It `is_loose` if a real JVM might have shared it: a cached box, or a string that was returned unchanged.
    pub fn allocated(class: &Class, index: u64, is_loose: bool) -> Address {
        Address::of(u64::from(class.id) << CLASS_SHIFT | if is_loose { LOOSE } else { 0 } | index)
    }

    /// An object that is not allocated: a literal, a `Class` or a lambda without state.
    pub fn special(class: &Class, index: u32) -> Address {
        Address::allocated(class, SPECIAL | u64::from(index), false)
    }

    /// What the `new` at `pc` leaves in the place of an object, until its constructor is called.
    pub fn pending(class: &Class, pc: u32) -> Address {
        Address::allocated(class, SPECIAL | u64::from(pc), true)
    }

    pub fn is_pending(self) -> bool {
        self.is_special() && self.is_loose()
    }

    /// The first of the numbered objects of a class.
    pub fn kind(class: &Class, is_loose: bool) -> Address {
        Address::allocated(class, NUMBERED, is_loose)
    }

    pub fn numbered(terms: &mut Terms, Address { tag, .. }: Address, number: Term) -> Address {
        Address { tag, reference: terms.concat(&[number, Term::small(TAG_BITS, tag)]) }
    }

    pub fn is_special(self) -> bool {
        self.tag & SPECIAL != 0
    }

    pub fn is_loose(self) -> bool {
        self.tag & LOOSE != 0
    }

    /// If so, another address may be the same object's.
    pub fn is_numbered(self) -> bool {
        self.tag & NUMBERED != 0
    }

    pub fn class_id(self) -> u32 {
        ((self.tag & !NUMBERED) >> CLASS_SHIFT) as u32
    }

    pub fn index(self) -> u32 {
        (self.tag % LOOSE) as u32
    }

    pub fn tag(self) -> u64 {
        self.tag
    }

    pub fn term(self) -> Term {
        self.reference
    }
}
