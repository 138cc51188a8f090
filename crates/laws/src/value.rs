//! The values of a running program.

use crate::program::Type;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(BigInt),
    Float(f64),
    List(Vec<Value>),
    /// Stands for a free function: `a x² + b x + c`, where x is the sum of the n-th argument times n.
    Function([i8; 3]),
}

/// To the nearest, ties to even.
pub fn to_float(value: &BigInt) -> f64 {
    value.to_f64().expect("a float is infinite where it must be")
}

impl Value {
    pub(crate) fn parse(ty: Type, text: &str) -> Option<Value> {
        let text = text.trim();
        match ty {
            Type::Float => text.parse().ok().map(Value::Float),
            _ if ty.is_list() => {
                let items =
                    text.strip_prefix('[')?.strip_suffix(']')?.split([' ', ',']).filter(|item| !item.is_empty());
                items.map(|item| Value::parse(ty.element(), item)).collect::<Option<_>>().map(Value::List)
            }
            _ => text.parse().ok().map(Value::Int),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int(value) => write!(f, "{value}"),
            Value::Float(value) => write!(f, "{value:?}"),
            Value::List(items) => write!(f, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")),
            Value::Function([a, b, c]) => write!(f, "x -> {a}*x^2 + {b}*x + {c}"),
        }
    }
}
