//! What an assumption says, and the variables that it can name.

use super::expression::Expression;
use everypath_exec::Pc;
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Class, Field, Method};
use everypath_jvm::program::code::Local;
use everypath_jvm::program::value::Value;

#[derive(Clone)]
pub enum Claim {
    /// The value has the variable's type.
    Is(String, Value),
    /// To six decimals.
    Near(String, Value),
    Holds(Expression),
}

#[derive(Clone, Copy)]
pub enum Variable {
    Local(&'static Local),
    /// Static, or else of `this`.
    Field(&'static Field),
    Class(&'static Class),
}

impl Variable {
    pub fn descriptor(self) -> &'static str {
        match self {
            Variable::Local(local) => &local.descriptor,
            Variable::Field(field) => &field.descriptor,
            Variable::Class(_) => "V",
        }
    }
}

pub fn variable_at(program: &Program, method: &'static Method, pc: Pc, name: &str) -> Option<Variable> {
    let local = program.code(method)?.local_named(name, pc).map(Variable::Local);
    let field =
        || method.class.field(name, None).filter(|field| field.is_static() || !method.is_static()).map(Variable::Field);
    let class = || {
        let full = program.source.program_classes().find(|class| class.rsplit(['/', '$']).next() == Some(name))?;
        program.class(full).ok().map(Variable::Class)
    };
    local.or_else(field).or_else(class)
}
