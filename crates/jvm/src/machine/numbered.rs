//! The objects that a generalised loop makes. There may be any number, so each field of theirs is one array for the
//! whole class, and a reference holds the number of its object.

use super::{Cell, LOCALS, Run, Trap, int};
use crate::program::address::{Address, NUMBER_BITS, TAG_BITS};
use crate::program::class::{Class, Origin};
use crate::program::types::REFERENCE_WIDTH;
use everypath_exec::{Objects, Stop};
use everypath_term::{Op, Sort, Term, Terms, U256};

const FEW_OBJECTS: &str = "a run makes fewer than 2^63 objects of one class, which none has the time to exceed";
/// No array is as long.
const ALL_ELEMENTS: u64 = 1 << 31;

pub const OBJECTS: Objects<Cell> = Objects {
    width: REFERENCE_WIDTH,
    tag_bits: TAG_BITS,
    count_of_tag: |tag| Some(Address::of(tag)).filter(|it| it.is_numbered()).map(|it| Cell::Numbered(it.class_id())),
    count_of_cell: |cell| if let Cell::Column { class, .. } = cell { Some(Cell::Numbered(class)) } else { None },
    cell_of: |cell, tag| {
        let (Cell::Column { class, column: Column::Field(id), width }, object) = (cell, Address::of(tag)) else {
            return None;
        };
        let own = if object.is_numbered() { cell } else { Cell::Field { object, id, width } };
        (tag != 0 && object.class_id() == class).then_some(own)
    },
};

/// What a column holds of each object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Column {
    Field(u32),
    Length,
    Elements,
    Capacity,
    Number,
    Attachment,
}

impl Column {
    pub fn index_width(self) -> u16 {
        NUMBER_BITS + if self == Column::Elements { 32 } else { 0 }
    }
}

fn number_of(terms: &mut Terms, object: Address) -> Term {
    terms.extract(object.term(), TAG_BITS, NUMBER_BITS)
}

fn element_index(terms: &mut Terms, object: Address, index: Term) -> Term {
    let number = number_of(terms, object);
    terms.concat(&[number, index])
}

impl Cell {
    /// Its object, if that is a numbered one.
    #[inline(always)]
    pub(super) fn numbered_owner(self) -> Option<Address> {
        match self {
            Cell::Field { object, .. }
            | Cell::Length(object)
            | Cell::Elements(object)
            | Cell::Capacity(object)
            | Cell::Number(object)
            | Cell::Attachment(object) => Some(object).filter(|object| object.is_numbered()),
            _ => None,
        }
    }
}

impl Run<'_, '_> {
    /// Where `cell` of the numbered `object` lies.
    fn column(&self, cell: Cell, object: Address) -> Cell {
        let (column, width) = match cell {
            Cell::Field { id, width, .. } => (Column::Field(id), width),
            Cell::Length(_) => (Column::Length, 32),
            Cell::Elements(_) => (Column::Elements, super::heap::packed_width(self.jvm.program, object)),
            Cell::Capacity(_) => (Column::Capacity, 32),
            Cell::Number(_) => (Column::Number, 64),
            _ => (Column::Attachment, REFERENCE_WIDTH),
        };
        Cell::Column { class: object.class_id(), column, width }
    }

    pub(super) fn read_numbered(&mut self, cell: Cell, object: Address) -> Term {
        let (column, terms) = (self.cx.get(self.column(cell, object)), &mut *self.cx.terms);
        let (Cell::Elements(_), Sort::Array { value, .. }) = (cell, terms.sort(column)) else {
            let number = number_of(terms, object);
            return terms.select(column, number);
        };
        let (zeros, start) = (terms.filled(32, Term::zero(value)), element_index(terms, object, int(0)));
        terms.copy(zeros, int(0), column, start, int(ALL_ELEMENTS))
    }

    pub(super) fn write_numbered(&mut self, cell: Cell, object: Address, value: Term) {
        let place = self.column(cell, object);
        let (column, terms) = (self.cx.get(place), &mut *self.cx.terms);
        let is_zeros = |terms: &Terms, it: Term| terms.matching(it, Op::Filled).is_some_and(|[all]| all.is_zero());
        // A column that is never used then needs no invariant.
        if is_zeros(terms, column) && (value.is_zero() || is_zeros(terms, value)) {
            return;
        }
        let column = if value.is_array() {
            let start = element_index(terms, object, int(0));
            terms.copy(column, start, value, int(0), Term::small(start.width(), 1 << 32))
        } else {
            let number = number_of(terms, object);
            terms.store(column, number, value)
        };
        self.cx.set(place, column);
    }

    pub(super) fn numbered_element(&mut self, object: Address, index: Term) -> Term {
        let column = self.cx.get(self.column(Cell::Elements(object), object));
        let index = element_index(self.cx.terms, object, index);
        self.cx.terms.select(column, index)
    }

    pub(super) fn set_numbered_element(&mut self, object: Address, index: Term, value: Term) {
        let place = self.column(Cell::Elements(object), object);
        let (column, index) = (self.cx.get(place), element_index(self.cx.terms, object, index));
        let column = self.cx.terms.store(column, index, value);
        self.cx.set(place, column);
    }

    /// What a class's initialiser makes exists once, and a witness follows objects one by one.
    pub(super) fn numbers_objects(&self) -> bool {
        self.cx.is_in_generalised_loop() && self.may_number_objects()
    }

    pub(super) fn may_number_objects(&self) -> bool {
        self.jvm.monitor.is_none() && self.cx.backtrace().iter().all(|site| site.routine.name != "<clinit>")
    }

    /// For a `new`. An object gets its number only once its constructor's arguments are known, which the JVM's verifier
    /// makes safe. No half-made object then exists while they are computed, and it is newer than those that they make.
    pub(super) fn begin_object(&mut self, class: &'static Class) -> Result<Address, Trap> {
        if self.method.class.origin != Origin::Program || !self.numbers_objects() {
            return self.allocate(class);
        }
        self.cx.refuse_in_summary()?;
        Ok(Address::pending(class, self.pc))
    }

    /// Makes the object, and puts it wherever the frame has `pending`.
    #[cold]
    pub(super) fn make_pending(&mut self, pending: Address) -> Result<Address, Trap> {
        let object = self.allocate(self.class_of(pending)?)?;
        for depth in 0..self.cx.stack().len() {
            if self.cx.peek(depth) == pending.term() {
                self.cx.replace(depth, object.term());
            }
        }
        for slot in 0..self.cx.bank_length(LOCALS) {
            if self.cx.local(LOCALS, slot) == pending.term() {
                self.cx.set_local(LOCALS, slot, object.term());
            }
        }
        Ok(object)
    }

    /// Returns the number of the first of `amount` new objects, which are fewer than 2^32.
    fn take_numbers(&mut self, class: &Class, amount: Term) -> Result<Term, Trap> {
        self.cx.refuse_in_summary()?;
        let (count, most) =
            (self.cx.get(Cell::Numbered(class.id)), self.cx.terms.constant(NUMBER_BITS, U256::ONE << 63));
        let (has_room, more) = (self.cx.terms.ult(count, most), self.cx.terms.add(count, amount));
        self.cx.assume_resource(has_room, Some(FEW_OBJECTS))?;
        self.cx.set(Cell::Numbered(class.id), more);
        Ok(count)
    }

    /// The elements of an array of `rows` new arrays, each of this `length`.
    pub(super) fn numbered_rows(&mut self, class: &'static Class, rows: Term, length: Term) -> Result<Term, Trap> {
        let (kind, amount) = (Address::kind(class, false), self.cx.terms.resize(rows, NUMBER_BITS));
        let first = self.take_numbers(class, amount)?;
        for cell in [Cell::Length, Cell::Elements, Cell::Capacity, Cell::Number, Cell::Attachment].map(|it| it(kind)) {
            let place = self.column(cell, kind);
            let (column, terms) = (self.cx.get(place), &mut *self.cx.terms);
            let Sort::Array { index, value } = terms.sort(column) else { return Err(super::ill_typed()) };
            let same = terms.filled(index, if matches!(cell, Cell::Length(_)) { length } else { Term::zero(value) });
            let [start, count] =
                [first, amount].map(|it| if index > NUMBER_BITS { terms.concat(&[it, int(0)]) } else { it });
            if column != same {
                let column = terms.copy(column, start, same, Term::zero(index), count);
                self.cx.set(place, column);
            }
        }
        Ok(self.cx.terms.lambda(32, |terms, index| {
            let position = terms.resize(index, NUMBER_BITS);
            let number = terms.add(first, position);
            Address::numbered(terms, kind, number).term()
        }))
    }

    pub(super) fn allocate_numbered(&mut self, class: &'static Class, is_loose: bool) -> Result<Address, Trap> {
        let count = self.take_numbers(class, Term::small(NUMBER_BITS, 1))?;
        let object = Address::numbered(self.cx.terms, Address::kind(class, is_loose), count);
        // The loop has forgotten that the columns are zero past the count.
        let fields = class.lineage().flat_map(Class::fields).filter(|field| !field.is_static());
        let others = [Cell::Length, Cell::Elements, Cell::Capacity, Cell::Number, Cell::Attachment];
        for cell in fields.map(|field| Cell::of(object, field)).chain(others.map(|cell| cell(object))) {
            let zero = super::heap::initial(self.jvm.program, cell, self.cx.terms);
            self.write_numbered(cell, object, zero);
        }
        Ok(object)
    }

    fn guess(&mut self, tag: Term) -> Result<u64, Stop> {
        self.cx.refuse_in_summary()?;
        let merged = self.cx.terms.below(&[tag], |_, term| term.width() == TAG_BITS);
        let merged = merged.into_iter().flat_map(|node| self.cx.terms.args(node)).filter(|it| it.width() == TAG_BITS);
        let merged = Vec::from_iter(merged.filter_map(|it| it.as_small()));
        for known in [&[0], &merged[..], self.cx.tags()].concat() {
            let is_this = self.cx.terms.eq(tag, Term::small(TAG_BITS, known));
            if self.cx.decide(is_this)? {
                return self.cx.confirm_path().map(|()| known);
            }
        }
        Err(Stop::gave_up("a reference could be to any object"))
    }

    /// The object of a reference that is no plain constant. Each tag that it may have gets a path.
    pub(super) fn resolve(&mut self, reference: Term) -> Result<Address, Trap> {
        let reference = match self.cx.terms.is_finite(reference) {
            true => self.cx.concrete(reference, "a reference").map(|it| self.cx.terms.constant(REFERENCE_WIDTH, it))?,
            false => reference,
        };
        let tag = self.cx.terms.extract(reference, 0, TAG_BITS);
        let is_listed = tag.is_constant() || self.cx.terms.is_finite(tag);
        let object = Address::of(if is_listed { self.cx.concrete(tag, "a reference")?.to() } else { self.guess(tag)? });
        let number = self.cx.terms.extract(reference, TAG_BITS, NUMBER_BITS);
        Ok(if object.is_numbered() { Address::numbered(self.cx.terms, object, number) } else { object })
    }
}
