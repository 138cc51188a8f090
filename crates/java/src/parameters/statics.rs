//! Whether a constructor uses a static variable or object, such as a counter, so that a later object may differ.

use super::fields::{instructions, is_immutable};
use crate::input::Codebase;
use everypath_jvm::program::class::{Class, Field, Method, Origin};
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::linked;
use everypath_jvm::program::types::class_name;
use noak::AccessFlags;

/// These parts of the library reach code and statics by name.
const REFLECTIVE: [&str; 5] = [
    "java/lang/Class.getEnumConstants",
    "java/lang/Class.newInstance",
    "java/lang/invoke/",
    "java/lang/reflect/",
    "java/util/ServiceLoader",
];
/// These call nothing on the objects that they are given.
const PASSIVE: [&str; 4] = [
    "java/lang/Object.<init>",
    "java/lang/Object.getClass",
    "java/lang/Record.<init>",
    "java/util/Objects.requireNonNull",
];

struct Walk<'c> {
    code: &'c Codebase,
    class: &'static Class,
    reached: Vec<&'static Method>,
    /// The classes of the objects that the reached methods may hold.
    held: Vec<&'static Class>,
    /// Whether the library may be given one of those, and call it back.
    calls_library: bool,
}

/// Its own methods that override the library's.
fn callbacks(class: &'static Class) -> impl Iterator<Item = &'static Method> {
    let above = class.lineage().chain(class.all_interfaces()).filter(|it| it.origin == Origin::Library);
    let selected = above.flat_map(Class::methods).filter_map(|method| class.select(method));
    selected.filter(|method| method.class.origin != Origin::Library)
}

impl Walk<'_> {
    fn reach(&mut self, method: &'static Method) {
        self.reached.extend((!self.reached.contains(&method)).then_some(method));
    }

    /// With all that its objects hold in turn.
    fn hold(&mut self, class: &'static Class) {
        if class.origin != Origin::Library && self.held.iter().all(|known| known.id != class.id) {
            self.held.push(class);
            let (code, fields) = (self.code, class.lineage().flat_map(Class::fields).filter(|it| !it.is_static()));
            let below = if class.flags.contains(AccessFlags::ENUM) { code.subclasses(class) } else { Vec::new() };
            let of_fields = fields.filter_map(|field| code.program.class(class_name(&field.descriptor)).ok());
            of_fields.chain(below).for_each(|class| self.hold(class));
        }
    }

    fn may_be_overridden(&self, method: &Method) -> bool {
        let overrides = |below: &'static Class| {
            below.id != method.class.id && below.declared(&method.name, &method.descriptor).is_some()
        };
        let is_overridden = || {
            let held = self.held.iter().copied().filter(|it| it.is_a(method.class)).flat_map(Class::lineage);
            let below = held.filter(|it| it.is_a(method.class)).chain(self.code.subclasses(method.class));
            below.chain([self.class]).any(overrides)
        };
        method.is_abstract() || (method.is_virtual() && method.name != "<init>" && is_overridden())
    }

    fn is_variable(&mut self, field: &'static Field) -> bool {
        if !field.is_static() || field.class.origin != Origin::Program {
            return false;
        }
        self.code.program.class(class_name(&field.descriptor)).into_iter().for_each(|class| self.hold(class));
        !field.flags.contains(AccessFlags::FINAL) || !is_immutable(self.code, &field.descriptor, 0)
    }

    /// Whether the instruction may use a static, unless by way of a method that it adds to those that are reached.
    fn visit(&mut self, method: &'static Method, instruction: &Instruction) -> bool {
        let program = self.code.program;
        match instruction {
            Instruction::Get(link) => return program.link_field(link).is_ok_and(|field| self.is_variable(field)),
            Instruction::New(link) => program.link_class(link).into_iter().for_each(|class| self.hold(class)),
            Instruction::Singleton(class) => self.hold(class),
            Instruction::InvokeDynamic(link) => match linked(link, |&at| program.link_call_site(method.class, at)) {
                Ok(target) => self.reach(target),
                Err(_) => return true,
            },
            Instruction::Invoke(call) => match program.link_method(&call.method) {
                Ok(callee) if callee.class.origin == Origin::Program => self.reach(callee),
                Ok(callee) => {
                    let name = format!("{}.{}", callee.class.name, callee.name);
                    self.calls_library |= !PASSIVE.contains(&&name[..]) || callee.descriptor.contains("/function/");
                    return REFLECTIVE.iter().any(|prefix| name.starts_with(prefix));
                }
                Err(_) => return true,
            },
            _ => {}
        }
        false
    }
}

/// `operands` has the classes of all that the constructors of `class` may be given.
pub fn are_used_to_make(code: &Codebase, class: &'static Class, operands: Vec<&'static Class>) -> bool {
    let reached = class.methods().iter().filter(|method| method.name == "<init>").collect();
    let (mut walk, mut next) = (Walk { code, class, reached, held: Vec::new(), calls_library: false }, 0);
    operands.into_iter().chain([class]).for_each(|class| walk.hold(class));
    while let Some(&method) = walk.reached.get(next) {
        next += 1;
        if instructions(code, method).iter().any(|instruction| walk.visit(method, instruction)) {
            return true;
        } else if next == walk.reached.len() && walk.calls_library {
            walk.held.clone().into_iter().flat_map(callbacks).for_each(|callback| walk.reach(callback));
        }
    }
    let mut calls = walk.reached.iter().flat_map(|method| instructions(code, method));
    calls.any(|instruction| {
        let Instruction::Invoke(call) = instruction else { return false };
        let callee = code.program.link_method(&call.method);
        callee.is_ok_and(|it| it.class.origin == Origin::Program && walk.may_be_overridden(it))
    })
}
