//! The shapes of enums, records, sealed types and plain objects. An object is made only as the program could make it,
//! so that a counterexample is real. If that may leave values out, the shape says so.

use super::fields::{self, Reach};
use super::shapes::{Shapes, bounded, either, made, noted, or_null, size};
use super::statics;
use crate::declarations::{Type, parameter_types, permitted_subclasses};
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::value::Value;
use noak::AccessFlags;

/// A generic class may hold ever larger types.
const MOST_CLASSES: usize = 200;
/// A proof covers so many calls of the methods that change an object.
const FEW_CALLS: i32 = 2;
const NO_SUBCLASSES: &str = "no class outside the project extends the class of a parameter";

fn is_usable(method: &Method) -> bool {
    !method.flags.intersects(AccessFlags::PRIVATE | AccessFlags::SYNTHETIC)
}

impl Shapes<'_> {
    pub(super) fn of_class(&mut self, declared: &Type) -> Result<Value, Unusable> {
        let number = self.classes.iter().position(|known| known.0 == *declared).unwrap_or(self.classes.len());
        if number == MOST_CLASSES {
            return Err(Unusable(format!("it holds more than {MOST_CLASSES} types")));
        } else if number == self.classes.len() {
            self.classes.push((declared.clone(), Value::Null));
            let shape = self.with_subclasses(declared).inspect_err(|_| self.classes.truncate(number))?;
            self.classes[number].1 = shape;
        }
        Ok(Value::tagged("class", [(number as i32).into()]))
    }

    fn with_subclasses(&mut self, declared: &Type) -> Result<Value, Unusable> {
        let (program, class) = (self.code.program, self.code.program.class(&declared.class)?);
        if class.flags.contains(AccessFlags::ENUM) {
            let constants = class.fields().iter().filter(|field| field.flags.contains(AccessFlags::ENUM));
            let shapes: Vec<Value> = constants.map(|field| made(&field.member(), [])).collect();
            return (!shapes.is_empty())
                .then(|| either(shapes))
                .ok_or_else(|| Unusable(format!("{} is empty", class.dotted())));
        } else if class.origin != Origin::Program {
            return Err(Unusable(format!("not every {} can be made", class.dotted())));
        }
        let (permitted, is_final) = (permitted_subclasses(class)?, class.flags.contains(AccessFlags::FINAL));
        let subclasses: Vec<&'static Class> = match &permitted {
            Some(names) => names.iter().map(|name| program.class(name)).collect::<Result<_, _>>()?,
            None if is_final => Vec::new(),
            None => self.code.subclasses(class),
        };
        let is_abstract = class.flags.contains(AccessFlags::ABSTRACT);
        let mut attempts = Vec::from_iter((!is_abstract).then(|| self.exactly(declared, class)));
        attempts.extend(subclasses.into_iter().map(|below| self.of_class(&declared.narrowed(below))));
        let (shape, is_whole) = some_of(attempts, || format!("no class in the project is a {}", class.dotted()))?;
        Ok(match permitted.is_none() && !is_final {
            is_open if !is_whole || (is_open && is_abstract) => bounded(
                &format!("the kinds of {} in the project that have a constructor to call", class.simple_name()),
                shape,
            ),
            true => noted(NO_SUBCLASSES, shape),
            false => shape,
        })
    }

    /// Only a null ends a chain of objects of one class.
    fn operand(&mut self, declared: &Type) -> Result<Value, Unusable> {
        let is_open = self.classes.iter().any(|(known, shape)| known.class == declared.class && *shape == Value::Null);
        let is_concrete =
            || self.code.program.class(&declared.class).is_ok_and(|it| !it.flags.contains(AccessFlags::ABSTRACT));
        if is_open && is_concrete() { self.of(declared).map(or_null) } else { self.of(declared) }
    }

    fn call(&mut self, declared: &Type, class: &'static Class, method: &Method) -> Result<Value, Unusable> {
        let types = parameter_types(declared, class, method)?;
        Ok(made(&method.member(), types.iter().map(|it| self.operand(it)).collect::<Result<Vec<Value>, _>>()?))
    }

    /// Once the operands of its constructors have their shapes.
    fn is_made_from_statics(&self, class: &'static Class) -> bool {
        let operands = self.classes.iter().filter_map(|(declared, _)| self.code.program.class(&declared.class).ok());
        statics::are_used_to_make(self.code, class, operands.collect())
    }

    /// The objects of this very class.
    fn exactly(&mut self, declared: &Type, class: &'static Class) -> Result<Value, Unusable> {
        if class.parent.is_some_and(|parent| parent.name == "java/lang/Record") {
            let components: String =
                class.fields().iter().filter(|it| !it.is_static()).map(|it| &it.descriptor[..]).collect();
            let canonical = class.declared("<init>", &format!("({components})V"));
            let canonical = canonical.ok_or_else(|| Unusable("a record has no constructor".into()))?;
            let shape = self.call(declared, class, canonical)?;
            return Ok(match self.is_made_from_statics(class) {
                true => bounded(&format!("the first objects of class {} that are made", class.simple_name()), shape),
                false => shape,
            });
        }
        let nesting = class.nesting();
        if nesting.as_ref().is_some_and(|nesting| nesting.outer.is_none()) {
            return Err(Unusable(format!("{} is a local class", class.dotted())));
        }
        // The default constructor of a private class is private too.
        let is_private = nesting.is_some_and(|nesting| nesting.flags.contains(AccessFlags::PRIVATE));
        let constructors =
            class.methods().iter().filter(|it| it.name == "<init>" && !it.flags.contains(AccessFlags::SYNTHETIC));
        let (mut makers, hidden): (Vec<&Method>, Vec<&Method>) =
            constructors.partition(|it| is_private || is_usable(it));
        let (own, mut attempts) = (format!("L{};", class.name), Vec::new());
        if !hidden.is_empty() {
            makers
                .extend(class.methods().iter().filter(|it| it.is_static() && is_usable(it) && it.signature().1 == own));
            let constants = class.fields().iter().filter(|it| it.is_static() && it.descriptor == own);
            attempts.extend(constants.map(|field| Ok(made(&field.member(), []))));
        }
        attempts.extend(makers.into_iter().map(|maker| self.call(declared, class, maker)));
        let (shape, mut is_whole) = some_of(attempts, || format!("{} has no constructor to call", class.dotted()))?;
        is_whole &= hidden.is_empty() && !self.is_made_from_statics(class);

        let mut changes = Vec::new();
        for field in class.lineage().flat_map(Class::fields).filter(|field| !field.is_static()) {
            let change = match fields::reach(self.code, field) {
                Reach::Constructor => continue,
                Reach::Assignment => declared
                    .of_field(class, field)
                    .and_then(|it| Some(made(&field.member(), [self.operand(&it).ok()?]))),
                // An override may refuse a value, or change it.
                Reach::Setter(setter) if class.select(setter) != Some(setter) => None,
                Reach::Setter(setter) => self.call(declared, class, setter).ok(),
                Reach::Methods => None,
            };
            is_whole &= change.is_some();
            changes.extend(change);
        }
        let shape = Value::tagged("each", [shape, Value::list(changes)]);
        if is_whole {
            return Ok(shape);
        }
        let mutators = fields::mutators(self.code, class).into_iter().filter(|method| is_usable(method));
        let calls: Vec<Value> = mutators.filter_map(|method| self.call(declared, class, method).ok()).collect();
        let count =
            size([0, if calls.is_empty() { 0 } else { i32::MAX.into() }], FEW_CALLS, "calls that change an object");
        let bound = format!("the objects of class {} that its own constructors and methods give", class.simple_name());
        Ok(bounded(&bound, Value::tagged("calls", [shape, Value::list(calls), count])))
    }
}

/// The choice among those that succeeded, and whether all did.
fn some_of(attempts: Vec<Result<Value, Unusable>>, none: impl Fn() -> String) -> Result<(Value, bool), Unusable> {
    let shapes: Vec<Value> = attempts.iter().flatten().cloned().collect();
    let refusal = attempts.into_iter().find_map(Result::err);
    if shapes.is_empty() {
        Err(refusal.unwrap_or_else(|| Unusable(none())))
    } else {
        Ok((either(shapes), refusal.is_none()))
    }
}
