//! Reads values out of a concrete run, to show them. No code of the program runs for that.

use super::{Cell, Run, element_kind, int};
use crate::program::address::Address;
use crate::program::class::{Class, Origin};
use crate::program::types::Kind;
use crate::program::value::{Value, short_name};
use everypath_term::Term;

/// How many objects deep fields and elements are shown.
const DEPTH: usize = 3;
const MOST_SHOWN: u64 = 100;

fn unknown() -> Value {
    Value::Opaque("(not modelled)".into())
}

impl Run<'_, '_> {
    pub fn value(&mut self, kind: Kind, term: Term) -> Value {
        self.value_within(kind, term, DEPTH).unwrap_or_else(unknown)
    }

    /// The kind and the value of a field of the object that `reference` leads to.
    pub fn field_named(&mut self, reference: Term, name: &str) -> Option<(Kind, Term)> {
        let object = Address::of(reference.as_small()?);
        let class = self.class_of(object).ok()?;
        if name == "length" && class.component.is_some() {
            return Some((Kind::Int, self.length(object)));
        }
        let field = class.field(name, None)?;
        Some((field.kind, self.read(Cell::of(if field.is_static() { Address::STATIC } else { object }, field))))
    }

    pub fn element_at(&mut self, reference: Term, index: u64) -> Option<(Kind, Term)> {
        let array = Address::of(reference.as_small()?);
        let kind = self.class_of(array).ok()?.component?.kind;
        (index < self.length(array).as_small()?).then(|| (kind, self.element(array, int(index))))
    }

    fn value_within(&mut self, kind: Kind, term: Term, depth: usize) -> Option<Value> {
        let bits: u64 = self.cx.terms.value(term)?.to();
        match kind {
            Kind::Reference if bits == 0 => Some(Value::Null),
            Kind::Reference => self.object_within(Address::of(bits), depth),
            _ => Some(Value::Primitive(kind, bits & (u64::MAX >> (64 - kind.packed_width())))),
        }
    }

    fn inner(&mut self, found: Option<(Kind, Term)>, depth: usize) -> Value {
        found.and_then(|(kind, term)| self.value_within(kind, term, depth.saturating_sub(1))).unwrap_or_else(unknown)
    }

    fn elements(&mut self, array: Term, count: u64, depth: usize) -> Vec<Value> {
        let mut shown = Vec::new();
        for index in 0..count.min(if depth == 0 { 0 } else { MOST_SHOWN }) {
            let element = self.element_at(array, index);
            shown.push(self.inner(element, depth));
        }
        shown.extend((count > shown.len() as u64).then(|| Value::Opaque("...".into())));
        shown
    }

    fn object_within(&mut self, object: Address, depth: usize) -> Option<Value> {
        let (class, reference) = (self.class_of(object).ok()?, object.term());
        let is_a = |name: &str| class.lineage().any(|each| each.name == name);
        if let Some(component) = class.component {
            let length = self.length(object).as_small()?;
            if component.kind == Kind::Reference {
                return Some(Value::Objects(component.name.clone(), self.elements(reference, length, depth)));
            }
            let bits = |index| self.element_at(reference, index).and_then(|(_, term)| self.cx.terms.value(term));
            let elements = (0..length.min(super::MOST_ELEMENTS)).map(bits).map(|bits| Some(bits?.to()));
            return Some(Value::Array(element_kind(class), elements.collect::<Option<_>>()?));
        } else if is_a("java/lang/String") {
            return self.constant_text(object).map(Value::Text);
        } else if is_a("java/lang/AbstractStringBuilder") {
            return Some(Value::Opaque(Value::Text(self.constant_text(object)?).to_string()));
        } else if is_a("java/lang/Class") {
            return Some(Value::Opaque(format!("{}.class", self.mirrored(reference).ok()?.simple_name())));
        } else if Kind::in_box(&class.name).is_some() {
            let (kind, value) = self.field_named(reference, "value")?;
            return self.value_within(kind, value, depth);
        } else if is_a("java/lang/Enum") {
            let name = self.field_named(reference, "name");
            let name = self.inner(name, depth).text()?;
            return Some(Value::Made(class.field(&name, None)?.member(), Vec::new()));
        } else if is_a("java/util/ArrayList") {
            let [(_, array), (_, size)] =
                [self.field_named(reference, "elementData")?, self.field_named(reference, "size")?];
            let shown: Vec<String> =
                self.elements(array, size.as_small()?, depth).iter().map(Value::to_string).collect();
            return Some(Value::Opaque(format!("[{}]", shown.join(", "))));
        }
        let own = class.lineage().filter(|class| class.origin == Origin::Program).flat_map(Class::fields);
        let mut shown = Vec::new();
        for field in own.filter(|field| depth > 0 && !field.is_static() && !field.name.contains('$')) {
            let value = self.read(Cell::of(object, field));
            shown.push(format!("{} = {}", field.name, self.inner(Some((field.kind, value)), depth)));
        }
        let name = if class.origin == Origin::Model { "Object" } else { short_name(&class.name) };
        Some(Value::Opaque(if shown.is_empty() { name.into() } else { format!("{name} {{{}}}", shown.join(", ")) }))
    }
}
