//! Describes all the values of a parameter, in the shapes that `everypath.Any` reads.

mod constraints;
mod fields;
mod objects;
mod shapes;
mod statics;

use crate::declarations::{Type, parameter_types};
use crate::input::Codebase;
use constraints::Constraints;
use everypath_jvm::program::class::{Class, Method};
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;
use everypath_jvm::program::{Argument, STRING, STRINGS};
pub use shapes::with_shared_strings;
use shapes::{Shapes, noted};

const NO_NULLS: &str = "no parameter is null or holds null, unless its class holds itself, and none shares an array or an object with another";

/// With their names. `method` is called on an object of `class`.
pub fn parameters(
    code: &Codebase,
    class: &'static Class,
    method: &'static Method,
) -> Result<Vec<(String, Type)>, Unusable> {
    let types = parameter_types(&Type::named(&class.name), class, method)?;
    Ok(code.program.parameter_names(method).into_iter().zip(types).collect())
}

pub fn describe(code: &Codebase, name: &str, declared: &Type) -> Result<Value, Unusable> {
    let mut shapes = Shapes::new(code);
    let shape = shapes.of(declared).map_err(|Unusable(why)| {
        Unusable(format!("the argument {name} of type {} cannot be made symbolic: {why}", declared.title()))
    })?;
    let shape = if Kind::of_keyword(&declared.class).is_some() { shape } else { noted(NO_NULLS, shape) };
    Ok(Value::list([name.into(), shape, Value::list(shapes.classes.into_iter().map(|(_, shape)| shape))]))
}

/// For an entry point.
pub fn arguments(
    code: &Codebase,
    class: &'static Class,
    entry: &'static Method,
    has_no_strings: bool,
) -> Result<Vec<Argument>, Unusable> {
    let argument = |(name, declared): (String, Type)| {
        let class = &declared.class[..];
        let is_plain = Kind::of_keyword(class).is_some()
            || [STRING, STRINGS].contains(&class)
            || (class.starts_with('[') && class.len() == 2);
        if class == STRINGS && has_no_strings {
            Ok(Argument::NoStrings)
        } else if is_plain && !Constraints::of(code.program, &declared)?.are_given {
            Ok(Argument::Plain(name))
        } else {
            describe(code, &name, &declared).map(Argument::Described)
        }
    };
    parameters(code, class, entry)?.into_iter().map(argument).collect()
}
