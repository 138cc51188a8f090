//! State that a real JVM would have set up and ours has not. Reading it is a gap.
//!
//! Each static field of the library is unset until something writes it, since the boot sequence might have. So is each
//! of the library's fields in an object whose constructor a model has skipped. An unset field holds an unknown, so where
//! a merge or a summary hides that it is unset, a proof still covers every value.

use super::{Cell, Run, Trap, Unmodelled, int};
use crate::program::Program;
use crate::program::address::Address;
use crate::program::class::{Access, Class, Field, Method, Origin};
use crate::program::code::Instruction;
use everypath_exec::Stop;
use everypath_term::{Sort, Term, Terms};
use noak::AccessFlags;

/// Its getters initialise the class that sets a field, and then look again.
const SHARED_SECRETS: &str = "jdk/internal/access/SharedSecrets";
/// Several classes have one. Only a recording sets it.
const FLIGHT_RECORDER_SWITCH: &str = "jfrTracing";

pub fn unset(terms: &mut Terms, object: Address, field: u32, width: u16) -> Term {
    terms.declared(Unmodelled::Unset as u32, &[object.term(), int(field.into())], Sort::Bits(width))
}

fn library_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    let fields = class.lineage().filter(|class| class.origin == Origin::Library).flat_map(Class::fields);
    fields.filter(|field| !field.is_static() && matches!(field.access, Access::Plain | Access::HashTable))
}

/// Whether `reader` writes `field`, or a method of its class that it calls does.
fn fills(program: &Program, reader: &'static Method, field: &Field) -> bool {
    let (mut reached, mut next) = (vec![reader], 0);
    while let Some(&method) = reached.get(next) {
        next += 1;
        for instruction in program.code(method).map_or(&[][..], |code| &code.instructions) {
            match instruction {
                Instruction::Put(link) if link.name.name == field.name && link.name.class == field.class.name => {
                    return true;
                }
                Instruction::Invoke(call) if call.method.name.class == reader.class.name => {
                    let callee = program.link_method(&call.method).ok();
                    reached.extend(callee.filter(|callee| !reached.contains(callee)));
                }
                _ => {}
            }
        }
    }
    false
}

impl Run<'_, '_> {
    /// For an object on which the constructors of `class` will not run.
    pub fn unset_fields(&mut self, object: Address, class: &'static Class) {
        library_fields(class).for_each(|field| self.unset_field(object, field));
    }

    pub fn unset_field(&mut self, object: Address, field: &Field) {
        let value = unset(self.cx.terms, object, field.id, field.kind.width());
        self.write(Cell::of(object, field), value);
    }

    /// For when they run after all.
    pub(super) fn clear_fields(&mut self, object: Address, class: &'static Class) {
        library_fields(class).for_each(|field| self.write(Cell::of(object, field), Term::zero(field.kind.width())));
    }

    #[inline]
    pub(super) fn read_field(&mut self, object: Address, field: &Field) -> Result<Term, Trap> {
        let value = self.read(Cell::of(object, field));
        if value.is_constant() || self.cx.terms.as_declared(value).is_none_or(|it| it.0 != Unmodelled::Unset as u32) {
            Ok(value)
        } else if field.name == "$assertionsDisabled" {
            Ok(int(1))
        } else if field.is_static() && (field.name == FLIGHT_RECORDER_SWITCH || self.is_set_on_demand(field)) {
            Ok(Term::zero(field.kind.width()))
        } else {
            let (reader, class) = (self.method.title(), field.class.dotted());
            Err(Stop::unsupported(format!("{reader} reads {class}.{}, whose set-up is not modelled", field.name))
                .into())
        }
    }

    /// Whether the running method makes up for finding nothing in `field`, as with a cache. A final field is unset
    /// only while its class is initialised, and then `java` finds nothing either.
    fn is_set_on_demand(&self, field: &Field) -> bool {
        let program = self.jvm.program;
        if field.class.name == SHARED_SECRETS {
            let reads = |each: &Instruction| matches!(each, Instruction::Get(link) if link.name.name == field.name);
            return self.code.instructions[self.pc as usize + 1..].iter().any(reads);
        }
        let is_initialiser_skipped =
            field.class.declared("<clinit>", "()V").and_then(|it| program.model_of(it)).is_some();
        !is_initialiser_skipped && (field.flags.contains(AccessFlags::FINAL) || fills(program, self.method, field))
    }
}
