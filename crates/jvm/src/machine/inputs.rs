//! Symbolic inputs, and their values in a replay.

use super::{Cell, Event, Preference, Run, Trap, element_kind, int};
use crate::program::address::Address;
use crate::program::types::{Kind, class_name, source_name};
use crate::program::value::Value;
use crate::program::{STRING, STRINGS};
use everypath_exec::Stop;
use everypath_term::{Sort, Term};

/// A counterexample's strings and arrays are no longer than this, if it can be helped.
const SMALL_INPUT: u64 = 40;
/// No generated test, and no replay, is attempted on a longer one.
const LONGEST_TESTED: u64 = 300;
const LONGEST_REPLAYED: u64 = 1 << 16;
/// Each is an object of its own, so their number needs a bound.
const MOST_STRINGS: u64 = 4;
const ANY_LENGTH: [u64; 2] = [0, i32::MAX as u64];

impl Run<'_, '_> {
    /// Any primitive or string, or an array of those. `argument` names it, if it is one.
    pub fn input(&mut self, descriptor: &str, argument: Option<&str>) -> Result<Term, Trap> {
        let (input, value) = match Kind::of(descriptor) {
            Kind::Reference if descriptor == STRINGS => self.strings().map(|(array, value)| (array.term(), value))?,
            Kind::Reference => self.sequence(descriptor, ANY_LENGTH).map(|(object, value)| (object.term(), value))?,
            kind => self.primitive(kind)?,
        };
        if let Some(value) = value {
            self.cx.observe(|cx| Event::Input { value, argument: argument.map(String::from), sites: cx.backtrace() });
        }
        if let Some(monitor) = &self.jvm.monitor {
            monitor.count_input(self)?;
        }
        Ok(input)
    }

    /// With its value, if that is known.
    pub fn primitive(&mut self, kind: Kind) -> Result<(Term, Option<Value>), Trap> {
        let packed = match kind {
            Kind::Boolean => self.cx.input(Sort::Bool).map(|truth| self.cx.terms.bit(truth, 1))?,
            _ => self.cx.input(Sort::Bits(kind.packed_width()))?,
        };
        let value = self.cx.terms.value(packed).map(|bits| Value::Primitive(kind, bits.to()));
        Ok((self.unpack(kind, packed), value))
    }

    /// A generated length is brought into the range, or few would be in it.
    fn length_within(&mut self, [least, most]: [u64; 2]) -> Result<Term, Trap> {
        let longest = least + LONGEST_TESTED;
        let length = self.cx.input_length(31, if most > longest { longest } else { u64::MAX })?;
        let length = self.cx.terms.resize(length, 32);
        match length.as_small() {
            Some(length) if least <= most && !(least..=most).contains(&length) => {
                Ok(int(least + length % (most - least + 1)))
            }
            _ => {
                let bounds = [self.cx.terms.ule(int(least), length), self.cx.terms.ule(length, int(most))];
                bounds.into_iter().filter(|&it| it != Term::TRUE).try_for_each(|bound| self.cx.assume(bound))?;
                Ok(length)
            }
        }
    }

    /// A string, or an array of primitives.
    pub fn sequence(&mut self, descriptor: &str, lengths: [u64; 2]) -> Result<(Address, Option<Value>), Trap> {
        let class = self.jvm.program.class(class_name(descriptor))?;
        let (object, kind) = (self.allocate(class)?, element_kind(class));
        let length = self.length_within(lengths)?;
        let elements = self.cx.input(Sort::Array { index: 32, value: kind.packed_width() })?;
        self.write(Cell::Length(object), length);
        self.write(Cell::Elements(object), elements);
        self.prefer_at_most(Preference::Small, length, SMALL_INPUT);
        let Some(length) = length.as_small() else { return Ok((object, None)) };
        let longest = if self.cx.is_tracing() { LONGEST_REPLAYED } else { LONGEST_TESTED + lengths[0] };
        if length > longest {
            return Err(Stop::gave_up(format!("an input is longer than {longest}")).into());
        }
        let values = (0..length).map(|index| {
            let element = self.element(object, int(index));
            self.cx.terms.value(element).unwrap_or_default().to::<u64>()
        });
        let value = match class.component {
            Some(_) => Value::Array(kind, values.collect()),
            None => Value::Text(values.map(|unit| unit as u16).collect()),
        };
        Ok((object, Some(value)))
    }

    fn strings(&mut self) -> Result<(Address, Option<Value>), Trap> {
        let mut strings = Vec::new();
        while self.cx.input(Sort::Bool).and_then(|has_more| self.cx.decide(has_more))? {
            if strings.len() as u64 == MOST_STRINGS {
                return Err(Stop::Cut(format!("at most {MOST_STRINGS} strings in an argument's array").into()).into());
            }
            strings.push(self.sequence(STRING, ANY_LENGTH)?);
        }
        let array = self.new_array(self.jvm.program.class(STRINGS)?, &[int(strings.len() as u64)])?;
        for (index, (string, _)) in (0..).zip(&strings) {
            self.set_element(array, int(index), string.term())?;
        }
        let values: Option<Vec<Value>> = strings.into_iter().map(|(_, value)| value).collect();
        Ok((array, values.map(|values| Value::Objects(STRING.into(), values))))
    }

    pub(super) fn argument(&mut self, name: &str, descriptor: &str) -> Result<Term, Trap> {
        let is_primitive_array = descriptor.starts_with('[') && descriptor.len() == 2;
        if class_name(descriptor) == STRING || descriptor == STRINGS || is_primitive_array {
            self.cx.note("the entry point's strings and arrays are distinct objects, and not null");
        } else if Kind::of(descriptor) == Kind::Reference {
            let what = format!("the argument {name} of type {} cannot be made symbolic", source_name(descriptor));
            return Err(Stop::unsupported(what).into());
        }
        self.input(descriptor, Some(name))
    }
}
