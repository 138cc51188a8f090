//! The values of a running program.

use crate::program::Type;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(BigInt),
    Float(f64),
    List(Vec<Value>),
    Function(Function),
}

/// What a law's free function is in one instance.
#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    /// One of `FORMULAS`.
    Formula(usize),
    /// Zero for all other arguments.
    Table(BTreeMap<Vec<BigInt>, BigInt>),
}

/// The coefficients of `a x² + b x + c`, where x is the sum of the n-th argument times n.
pub const FORMULAS: [(&str, [i8; 3]); 6] = [
    ("x", [0, 1, 0]),
    ("x + 1", [0, 1, 1]),
    ("2*x", [0, 2, 0]),
    ("x^2", [1, 0, 0]),
    ("7", [0, 0, 7]),
    ("-x", [0, -1, 0]),
];

impl Function {
    pub fn apply(&self, arguments: &[BigInt]) -> BigInt {
        match self {
            Function::Table(rows) => rows.get(arguments).cloned().unwrap_or_default(),
            &Function::Formula(number) => {
                let [a, b, c] = FORMULAS[number].1;
                let x: BigInt = arguments.iter().zip(1..).map(|(argument, n)| argument * n).sum();
                (&x * a + b) * x + c
            }
        }
    }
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
            &Value::Function(Function::Formula(number)) => write!(f, "(x -> {})", FORMULAS[number].0),
            Value::Function(Function::Table(rows)) => {
                write!(f, "(")?;
                for (arguments, result) in rows {
                    write!(
                        f,
                        "{} -> {result}; ",
                        arguments.iter().map(BigInt::to_string).collect::<Vec<_>>().join(" ")
                    )?;
                }
                write!(f, "else 0)")
            }
        }
    }
}
