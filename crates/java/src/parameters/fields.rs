//! How the fields of a plain object come to have their values.

use crate::input::Codebase;
use everypath_jvm::program::class::{Class, Field, Method, Origin};
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::{Kind, class_name};
use everypath_jvm::program::{ClassSource, STRING};
use noak::AccessFlags;

const DEEPEST_IMMUTABLE: usize = 8;

/// What gives a field every value that it can have.
pub enum Reach {
    Constructor,
    Assignment,
    Setter(&'static Method),
    /// Only any number of calls.
    Methods,
}

pub fn instructions(code: &Codebase, method: &'static Method) -> &'static [Instruction] {
    code.program.code(method).map_or(&[], |code| &code.instructions)
}

pub fn is_immutable(code: &Codebase, descriptor: &str, depth: usize) -> bool {
    let name = class_name(descriptor);
    let is_frozen = |field: &Field| {
        field.is_static()
            || (field.flags.contains(AccessFlags::FINAL) && is_immutable(code, &field.descriptor, depth + 1))
    };
    let is_value = |class: &'static Class| {
        let is_concrete = class.origin == Origin::Program && !class.flags.contains(AccessFlags::ABSTRACT);
        let is_closed = is_concrete && (class.flags.contains(AccessFlags::FINAL) || code.subclasses(class).is_empty());
        match class.flags.contains(AccessFlags::ENUM) {
            true if class.origin != Origin::Program => true,
            true => code.subclasses(class).into_iter().chain([class]).flat_map(Class::fields).all(is_frozen),
            false => is_closed && class.lineage().flat_map(Class::fields).all(is_frozen),
        }
    };
    Kind::of(descriptor) != Kind::Reference
        || name == STRING
        || Kind::in_box(name).is_some()
        || (depth < DEEPEST_IMMUTABLE && code.program.class(name).is_ok_and(is_value))
}

pub fn reach(code: &Codebase, field: &'static Field) -> Reach {
    use Instruction::{Load, Put, Return};
    if field.class.origin != Origin::Program {
        return Reach::Methods;
    } else if !field.flags.intersects(AccessFlags::PRIVATE | AccessFlags::FINAL) {
        return Reach::Assignment;
    }
    let writes = |it: &Instruction| matches!(it, Put(link) if link.name.name == field.name && link.name.class == field.class.name);
    let is_setter = |method: &&'static Method| {
        let is_plain = match instructions(code, method) {
            [Load(_, 0), Load(_, 1), put, Return(_)] | [Load(_, 0), Load(_, 1), put, Load(_, 0), Return(_)] => {
                writes(put)
            }
            _ => false,
        };
        is_plain && method.is_virtual() && method.signature().0 == [&field.descriptor]
    };
    if let Some(setter) = field.class.methods().iter().filter(|method| method.name != "<init>").find(is_setter) {
        return Reach::Setter(setter);
    }
    // Nested classes can write each other's private fields.
    let top = field.class.name.split('$').next().unwrap_or_default();
    let is_in_nest = |name: &&str| name.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('$'));
    let nest = code.class_path.program_classes().filter(is_in_nest).filter_map(|name| code.program.class(name).ok());
    let is_settled = |method: &'static Method| {
        let is_own = method.name == "<init>" && method.class.id == field.class.id;
        is_own || !instructions(code, method).iter().any(writes)
    };
    let is_frozen = is_immutable(code, &field.descriptor, 0) && nest.flat_map(Class::methods).all(is_settled);
    if is_frozen { Reach::Constructor } else { Reach::Methods }
}

/// A guess at the methods that change an object.
pub fn mutators(code: &Codebase, class: &'static Class) -> Vec<&'static Method> {
    let own = class.lineage().filter(|class| class.origin == Origin::Program).flat_map(Class::methods);
    let may_change = |method: &&'static Method| {
        let writes = instructions(code, method).iter().any(|it| matches!(it, Instruction::Put(_)));
        let is_command = method.result == Kind::Void || (method.parameters.len() > 1 && method.name != "equals");
        method.is_virtual() && method.name != "<init>" && class.select(method) == Some(method) && (writes || is_command)
    };
    own.filter(may_change).collect()
}
