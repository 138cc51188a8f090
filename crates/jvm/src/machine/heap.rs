//! Objects, fields and arrays. A string or a builder holds its characters itself, as an array does.

use super::numbered::Column;
use super::unset::unset;
use super::{Run, Trap, ill_typed};
use crate::program::Program;
use crate::program::address::{Address, MOST_OBJECTS, NUMBER_BITS, TAG_BITS};
use crate::program::class::{Access, Class, Field, Origin};
use crate::program::types::{Kind, REFERENCE_WIDTH};
use everypath_exec::Stop;
use everypath_term::{Op, Sort, Term, Terms};

pub const NULL: Term = Term::zero(REFERENCE_WIDTH);

/// A counterexample's arrays are no longer than this, if it can be helped.
const SMALL_ARRAY: u64 = 64;
/// The most elements that one instruction handles one by one.
pub const MOST_ELEMENTS: u64 = 1 << 20;

/// The declared functions that stand for what is not modelled.
#[derive(Clone, Copy)]
pub enum Unmodelled {
    /// Of two strings or boxes.
    IsShared,
    /// Of an object.
    IdentityHash,
    /// Of a method and its arguments.
    Result,
    /// Of two ranges of elements: a position at which they differ, if there is one.
    Difference,
    /// Of a text and what is sought in it: the first position at which that stands, if there is one.
    Match,
    /// This and the next two are of a topic, a number and a text, as the models in Java give them.
    Long,
    Length,
    Elements,
    /// Of an object and a field that nothing has set up.
    Unset,
    /// Of a function of `Math` and its arguments.
    Math,
}

/// What a counterexample should be, in this order. The cells only decide which failing input is looked at first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Preference {
    Small,
    /// No model had to approximate.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    Field {
        object: Address,
        id: u32,
        width: u16,
    },
    LibraryStatic {
        id: u32,
        width: u16,
    },
    Length(Address),
    Elements(Address),
    /// Of a builder.
    Capacity(Address),
    /// Of a string that was printed from it. Such a string has a capacity of one.
    Number(Address),
    /// What a model keeps with an object.
    Attachment(Address),
    /// At least how many objects of this class there are.
    Allocated(u32),
    /// How many more a generalised loop has made, and one part of each of those.
    Numbered(u32),
    Column {
        class: u32,
        column: Column,
        width: u16,
    },
    ClassState(u32),
    Preferred(Preference),
    /// How far a witness has been followed.
    WitnessState,
    /// Whether an exception was made or thrown at a witness's target.
    IsFromTarget(Address),
    /// Whether an input was read for which the witness had no assumption.
    HasFreeInput,
}

impl Cell {
    pub fn of(object: Address, field: &Field) -> Cell {
        let (id, width) = (field.id, field.kind.width());
        match object {
            Address::STATIC if field.class.origin == Origin::Library => Cell::LibraryStatic { id, width },
            _ => Cell::Field { object, id, width },
        }
    }

    /// For an invariant in a report.
    pub(super) fn name(self, program: &Program) -> Option<String> {
        let (class, part) = match self {
            Cell::Numbered(class) => return Some(format!("count({})", program.class_numbered(class)?.simple_name())),
            Cell::Column { class, column, .. } => (class, column),
            Cell::Field { object, id, .. } if object != Address::STATIC => (object.class_id(), Column::Field(id)),
            Cell::Length(object) => (object.class_id(), Column::Length),
            Cell::Elements(object) => (object.class_id(), Column::Elements),
            _ => return None,
        };
        let class = program.class_numbered(class)?;
        let part = match part {
            Column::Field(id) => class.lineage().flat_map(Class::fields).find(|field| field.id == id)?.name.clone(),
            other => format!("{other:?}").to_lowercase(),
        };
        Some(format!("{}.{part}", class.simple_name()))
    }
}

pub fn int(value: u64) -> Term {
    Term::small(32, value)
}

/// Anything but an array holds characters.
pub fn element_kind(class: &Class) -> Kind {
    class.component.map_or(Kind::Char, |component| component.kind)
}

pub(super) fn packed_width(program: &Program, object: Address) -> u16 {
    program.class_numbered(object.class_id()).map_or(Kind::Char, element_kind).packed_width()
}

pub fn array_of(terms: &mut Terms, width: u16, values: impl IntoIterator<Item = Term>) -> Term {
    let empty = terms.filled(32, Term::zero(width));
    (0..).zip(values).fold(empty, |array, (index, value)| terms.store(array, int(index), value))
}

pub fn initial(program: &Program, cell: Cell, terms: &mut Terms) -> Term {
    match cell {
        Cell::Field { width, .. } => Term::zero(width),
        Cell::LibraryStatic { id, width } => unset(terms, Address::STATIC, id, width),
        Cell::Length(object) => int(program.literal_at(object).map_or(0, |text| text.len() as u64)),
        Cell::Elements(object) => {
            let text = program.literal_at(object).unwrap_or_default();
            array_of(terms, packed_width(program, object), text.iter().map(|&unit| Term::small(16, unit.into())))
        }
        Cell::Attachment(_) => NULL,
        Cell::Numbered(_) => Term::zero(NUMBER_BITS),
        Cell::Column { column, width, .. } => terms.filled(column.index_width(), Term::zero(width)),
        Cell::Number(_) => Term::zero(64),
        Cell::Preferred(_) => Term::TRUE,
        Cell::HasFreeInput | Cell::IsFromTarget(_) => Term::FALSE,
        Cell::Capacity(_) | Cell::Allocated(_) | Cell::ClassState(_) | Cell::WitnessState => int(0),
    }
}

impl Run<'_, '_> {
    /// Each object that the reference may be gets a path.
    #[inline]
    pub fn nullable(&mut self, reference: Term) -> Result<Option<Address>, Trap> {
        let object = match reference.as_small() {
            Some(tag) if tag >> TAG_BITS == 0 => Address::of(tag),
            _ => self.resolve(reference)?,
        };
        Ok((object.tag() != 0).then_some(object))
    }

    #[inline]
    pub fn object(&mut self, reference: Term) -> Result<Address, Trap> {
        self.nullable(reference)?.ok_or(Trap::Raise("nullPointer"))
    }

    #[inline]
    pub fn class_of(&self, object: Address) -> Result<&'static Class, Trap> {
        self.jvm.program.class_numbered(object.class_id()).ok_or_else(ill_typed)
    }

    pub fn mirror(&self, class: &Class) -> Term {
        Address::special(self.jvm.program.class_class(), class.id).term()
    }

    /// The class that a `Class` object stands for.
    pub fn mirrored(&mut self, mirror: Term) -> Result<&'static Class, Trap> {
        let index = self.object(mirror)?.index();
        self.jvm.program.class_numbered(index).ok_or_else(ill_typed)
    }

    /// `None` for null.
    pub fn is_instance(&mut self, reference: Term, class: &Class) -> Result<Option<bool>, Trap> {
        self.nullable(reference)?.map(|object| Ok(self.class_of(object)?.fits(class)?)).transpose()
    }

    pub fn allocate(&mut self, class: &'static Class) -> Result<Address, Trap> {
        self.allocate_as(class, false)
    }

    /// See `Address::allocated`.
    pub fn allocate_as(&mut self, class: &'static Class, is_loose: bool) -> Result<Address, Trap> {
        if class.overrides_finalize() && self.jvm.program.has_finalizer(class) {
            return Err(Stop::unsupported(format!("the finalizer of {} is not modelled", class.dotted())).into());
        } else if self.numbers_objects() {
            return self.allocate_numbered(class, is_loose);
        }
        let count = self.cx.get(Cell::Allocated(class.id));
        if !count.is_constant() {
            self.cx.refuse_in_summary()?;
        }
        // After a merge, the greater count will do for both sides.
        let index: u64 = self.cx.terms.range(count).high.to();
        if index + 1 >= MOST_OBJECTS {
            return Err(Stop::gave_up(format!("there are too many objects of class {}", class.dotted())).into());
        }
        self.cx.set(Cell::Allocated(class.id), int(index + 1));
        Ok(Address::allocated(class, index, is_loose))
    }

    /// A cell's value, without the sides of earlier merges that this path has left.
    #[inline]
    pub fn read(&mut self, cell: Cell) -> Term {
        let mut value = match cell.numbered_owner() {
            Some(object) => self.read_numbered(cell, object),
            None => self.cx.get(cell),
        };
        while !value.is_constant()
            && let Some([condition, a, b]) = self.cx.terms.matching(value, Op::Ite)
            && let Some(truth) = self.cx.range(condition).single()
        {
            value = if truth.is_zero() { b } else { a };
        }
        value
    }

    #[inline]
    pub fn write(&mut self, cell: Cell, value: Term) {
        match cell.numbered_owner() {
            Some(object) => self.write_numbered(cell, object, value),
            None => self.cx.set(cell, value),
        }
    }

    pub fn length(&mut self, object: Address) -> Term {
        let length = self.read(Cell::Length(object));
        if length.is_constant() { length } else { self.cx.range(length).single().map_or(length, |only| int(only.to())) }
    }

    /// As it is packed.
    pub fn element(&mut self, object: Address, index: Term) -> Term {
        if let (Some(text), Some(index)) = (self.jvm.program.literal_at(object), index.as_small()) {
            return Term::small(16, text.get(index as usize).map_or(0, |&unit| unit.into()));
        } else if object.is_numbered() {
            return self.numbered_element(object, index);
        }
        let elements = self.read(Cell::Elements(object));
        self.cx.terms.select(elements, index)
    }

    pub fn set_element(&mut self, object: Address, index: Term, value: Term) -> Result<(), Trap> {
        let value = self.cx.terms.resize(value, element_kind(self.class_of(object)?).packed_width());
        if object.is_numbered() {
            self.set_numbered_element(object, index, value);
            return Ok(());
        }
        let elements = self.read(Cell::Elements(object));
        let elements = self.cx.terms.store(elements, index, value);
        self.write(Cell::Elements(object), elements);
        Ok(())
    }

    pub fn unpack(&mut self, kind: Kind, value: Term) -> Term {
        match kind {
            Kind::Byte | Kind::Short => self.cx.terms.sign_extend(value, 32),
            _ => self.cx.terms.resize(value, kind.width()),
        }
    }

    /// A number of things to be handled one by one. Each value that it can have gets a path.
    pub fn count(&mut self, count: Term, what: &'static str) -> Result<u64, Trap> {
        let count: u64 = self.cx.concrete(count, what)?.to();
        if count > MOST_ELEMENTS {
            Err(Stop::gave_up(format!("{what} is above {MOST_ELEMENTS}")).into())
        } else {
            Ok(count)
        }
    }

    /// The array and the kind of its elements, once `index` is known to be within it.
    pub fn indexed(&mut self, array: Term, index: Term) -> Result<(Address, &'static Class), Trap> {
        let array = self.object(array)?;
        let component = self.class_of(array)?.component.ok_or_else(ill_typed)?;
        let length = self.length(array);
        let is_within = self.cx.terms.ult(index, length);
        self.require(is_within, "arrayIndex")?;
        Ok((array, component))
    }

    pub fn new_array(&mut self, class: &'static Class, lengths: &[Term]) -> Result<Address, Trap> {
        for &length in lengths {
            let is_length = self.cx.terms.ult(length, int(1 << 31));
            self.require(is_length, "negativeSize")?;
            self.prefer_at_most(Preference::Small, length, SMALL_ARRAY);
        }
        self.nested_arrays(class, lengths)
    }

    fn nested_arrays(&mut self, class: &'static Class, lengths: &[Term]) -> Result<Address, Trap> {
        let (Some((&length, inner)), Some(component)) = (lengths.split_first(), class.component) else {
            return Err(ill_typed());
        };
        let array = self.allocate(class)?;
        self.write(Cell::Length(array), length);
        if let &[columns] = inner
            && self.cx.range(length).single().is_none()
            && self.may_number_objects()
            && self.cx.may_describe_array()
        {
            let rows = self.numbered_rows(component, length, columns)?;
            self.write(Cell::Elements(array), rows);
        } else if !inner.is_empty() {
            for index in 0..self.count(length, "the number of an array's rows")? {
                let row = self.nested_arrays(component, inner)?;
                self.set_element(array, int(index), row.term())?;
            }
        }
        Ok(array)
    }

    pub fn prefer(&mut self, preference: Preference, condition: Term) {
        if condition != Term::TRUE {
            let so_far = self.cx.get(Cell::Preferred(preference));
            let both = self.cx.terms.and(so_far, condition);
            self.cx.set(Cell::Preferred(preference), both);
        }
    }

    pub fn prefer_at_most(&mut self, preference: Preference, length: Term, most: u64) {
        if !length.is_constant() {
            let is_short = self.cx.terms.ule(length, int(most));
            self.prefer(preference, is_short);
        }
    }

    /// A value that is not modelled, but is the same for equal `arguments`.
    pub fn unknown(&mut self, function: Unmodelled, arguments: &[Term], sort: Sort) -> Result<Term, Trap> {
        // A summary would not record that the run has approximated.
        self.cx.refuse_in_summary()?;
        Ok(self.cx.terms.declared(function as u32, arguments, sort))
    }

    /// The `==` of references.
    pub fn is_same(&mut self, a: Term, b: Term) -> Result<Term, Trap> {
        if a == NULL || b == NULL || a == b {
            return Ok(self.cx.terms.eq(a, b));
        }
        let (a, b) = match (self.nullable(a)?, self.nullable(b)?) {
            (Some(a), Some(b)) if a != b && a.class_id() == b.class_id() => (a.min(b), a.max(b)),
            (a, b) => return Ok(Term::bool(a == b)),
        };
        let (class, is_one) = (self.class_of(a)?, self.cx.terms.eq(a.term(), b.term()));
        if self.cx.decide(is_one)? {
            return Ok(Term::TRUE);
        }
        let is_interned = |run: &mut Self| {
            let attached = [a, b].map(|string| run.read(Cell::Attachment(string)));
            attached[0] == b.term() || attached[1] == a.term() || attached.iter().any(|it| !it.is_constant())
        };
        if class.id == self.jvm.program.string_class().id && (a.is_loose() || b.is_loose() || is_interned(self)) {
            let mut conditions = vec![self.unknown(Unmodelled::IsShared, &[a.term(), b.term()], Sort::Bool)?];
            // Each way round, a long text has its own unknown position at which it differs.
            for (text, other) in [(a, b), (b, a)] {
                conditions.extend(self.relate_texts("equals", text, other)?);
            }
            return Ok(self.cx.terms.all(conditions));
        }
        let Some(value) = class.field("value", None).filter(|_| a.is_loose() && b.is_loose()) else {
            return Ok(Term::FALSE);
        };
        // `valueOf` shares the boxes from -128 to 127. Reflection, which marks its boxes, may or may not use it.
        let [x, y] = [a, b].map(|object| self.read(Cell::of(object, value)));
        let is_reflected = [a, b].iter().any(|&object| self.read(Cell::Attachment(object)) != NULL);
        let may_share = match is_reflected {
            true => self.unknown(Unmodelled::IsShared, &[a.term(), b.term()], Sort::Bool)?,
            false => Term::TRUE,
        };
        let terms = &mut *self.cx.terms;
        let from_least = terms.add(x, Term::small(x.width(), 128));
        let (is_cached, is_equal) = (terms.ult(from_least, Term::small(x.width(), 256)), terms.eq(x, y));
        Ok(terms.all([is_cached, is_equal, may_share]))
    }

    fn not_modelled(&self) -> Trap {
        Stop::unsupported(format!("{} is not modelled", self.method.title())).into()
    }

    fn sealed(&self, field: &Field) -> Result<(), Trap> {
        match field.access {
            Access::Sealed if self.method.class.origin != Origin::Model && field.constant.is_none() => {
                Err(self.not_modelled())
            }
            _ => Ok(()),
        }
    }

    pub fn get_field(&mut self, object: Address, field: &Field) -> Result<Term, Trap> {
        self.sealed(field)?;
        match field.access {
            Access::StringCoder => Ok(int(1)),
            Access::StringValue => {
                let length = self.length(object);
                let count = self.count(length, "the length of a string")?;
                let units: Vec<Term> = (0..count).map(|index| self.element(object, int(index))).collect();
                let bytes: Vec<Term> =
                    units.iter().flat_map(|&unit| [0, 8].map(|low| self.cx.terms.extract(unit, low, 8))).collect();
                let (array, elements) =
                    (self.allocate(self.jvm.program.class("[B")?)?, array_of(self.cx.terms, 8, bytes));
                self.write(Cell::Length(array), int(count * 2));
                self.write(Cell::Elements(array), elements);
                Ok(array.term())
            }
            Access::HashTable => {
                let table = self.read_field(object, field)?;
                self.check_order(table).map(|()| table)
            }
            _ => self.read_field(object, field),
        }
    }

    pub fn put_field(&mut self, object: Address, field: &Field, value: Term) -> Result<(), Trap> {
        self.sealed(field)?;
        match field.access {
            Access::StringCoder if value == int(1) => {}
            Access::StringCoder => return Err(Stop::unsupported("a string of bytes in Latin-1 is not modelled").into()),
            Access::StringValue => {
                let array = self.object(value)?;
                let length = self.length(array);
                let count = self.count(length, "the length of a string")? / 2;
                let unit = |index: u64| {
                    let bytes = [1, 0].map(|half| self.element(array, int(index * 2 + half)));
                    self.cx.terms.concat(&bytes)
                };
                let units: Vec<Term> = (0..count).map(unit).collect();
                let elements = array_of(self.cx.terms, 16, units);
                self.write(Cell::Length(object), int(count));
                self.write(Cell::Elements(object), elements);
            }
            _ => self.write(Cell::of(object, field), value),
        }
        Ok(())
    }

    /// The characters of a string, if they are all known.
    pub fn constant_text(&mut self, string: Address) -> Option<Vec<u16>> {
        let length = self.length(string).as_small().filter(|&length| length <= MOST_ELEMENTS)?;
        (0..length).map(|index| Some(self.element(string, int(index)).as_small()? as u16)).collect()
    }

    pub fn literal(&self, text: &str) -> Term {
        self.jvm.program.literal(&text.encode_utf16().collect::<Vec<u16>>()).term()
    }
}
