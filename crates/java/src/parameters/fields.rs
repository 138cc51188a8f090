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

fn instructions(code: &Codebase, method: &'static Method) -> &'static [Instruction] {
    code.program.code(method).map_or(&[], |code| &code.instructions)
}

fn is_immutable(code: &Codebase, descriptor: &str, depth: usize) -> bool {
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

/// Whether a constructor uses a static variable or object, such as a counter, so that a later object may differ.
pub fn is_made_from_statics(code: &Codebase, class: &'static Class) -> bool {
    let mut reached: Vec<&'static Method> = class.methods().iter().filter(|method| method.name == "<init>").collect();
    let mut next = 0;
    while let Some(&method) = reached.get(next) {
        next += 1;
        let lambdas = method.class.methods().iter().filter(|it| it.name.starts_with("lambda$"));
        let lambdas: Vec<&'static Method> = lambdas.filter(|it| !reached.contains(it)).collect();
        reached.extend(lambdas);
        for instruction in instructions(code, method) {
            match instruction {
                Instruction::Get(link) => {
                    let Ok(field) = code.program.link_field(link) else { continue };
                    let is_fixed = field.flags.contains(AccessFlags::FINAL) && is_immutable(code, &field.descriptor, 0);
                    if field.is_static() && field.class.origin == Origin::Program && !is_fixed {
                        return true;
                    }
                }
                Instruction::Invoke(call) => {
                    let callee = code.program.link_method(&call.method).ok();
                    let may_be_overridden = |it: &Method| {
                        let is_own = it.class.origin == Origin::Program && it.is_virtual() && it.name != "<init>";
                        let overrides = |below: &&'static Class| below.declared(&it.name, &it.descriptor).is_some();
                        it.flags.contains(AccessFlags::ABSTRACT)
                            || (is_own
                                && (code.subclasses(it.class).iter().any(overrides)
                                    || overrides(&class) && it.class.id != class.id))
                    };
                    if callee.is_some_and(may_be_overridden) {
                        return true;
                    }
                    reached.extend(callee.filter(|it| it.class.origin == Origin::Program && !reached.contains(it)));
                }
                _ => {}
            }
        }
    }
    false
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
