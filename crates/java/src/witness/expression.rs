//! The Java expressions of assumptions.

use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;

pub const RESULT: &str = "\\result";

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Literal(Value),
    Null,
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Call(Box<Expression>, String, Vec<Expression>),
    Unary(char, Box<Expression>),
    Cast(Kind, Box<Expression>),
    /// Java's operators, and JBMC's `=` and `;`.
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

impl Expression {
    /// The variables that it mentions, in order and each once. A class that a method is called on is none.
    pub fn names(&self) -> Vec<&str> {
        let parts: Vec<&Expression> = match self {
            Expression::Name(name) => return vec![name],
            Expression::Literal(_) | Expression::Null => Vec::new(),
            Expression::Call(owner, _, arguments) if owner.is_library_class() => arguments.iter().collect(),
            Expression::Call(receiver, _, arguments) => [&**receiver].into_iter().chain(arguments).collect(),
            Expression::Field(inner, _) | Expression::Unary(_, inner) | Expression::Cast(_, inner) => vec![inner],
            Expression::Index(a, b) | Expression::Binary(_, a, b) => vec![a, b],
        };
        let mut names = Vec::new();
        for name in parts.into_iter().flat_map(Expression::names) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names
    }

    pub fn is_library_class(&self) -> bool {
        matches!(self, Expression::Name(name) if matches!(&name[..], "Double" | "Float" | "Math"))
    }

    /// The variable and the literal of `x == 5`, `x = 5` or `s.equals("a")`.
    pub fn equation(&self) -> Option<(&str, &Value)> {
        let (a, b) = match self {
            Expression::Binary("==" | "=", a, b) => (&**a, &**b),
            Expression::Call(a, method, arguments) if method == "equals" && arguments.len() == 1 => {
                (&**a, &arguments[0])
            }
            _ => return None,
        };
        match (a, b) {
            (Expression::Name(name), Expression::Literal(value))
            | (Expression::Literal(value), Expression::Name(name)) => Some((name, value)),
            _ => None,
        }
    }

    /// As Java, with each variable spelt by `spell`.
    pub fn source(&self, spell: &dyn Fn(&str) -> String) -> String {
        let inner = |part: &Expression| match part {
            Expression::Binary(..) | Expression::Cast(..) | Expression::Unary(..) => {
                format!("({})", part.source(spell))
            }
            Expression::Name(class) if part.is_library_class() => class.clone(),
            _ => part.source(spell),
        };
        match self {
            Expression::Literal(value) => value.source(),
            Expression::Null => "null".into(),
            Expression::Name(name) => spell(name),
            Expression::Field(owner, name) => format!("{}.{name}", inner(owner)),
            Expression::Index(array, index) => format!("{}[{}]", inner(array), index.source(spell)),
            Expression::Call(receiver, name, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|argument| argument.source(spell)).collect();
                format!("{}.{name}({})", inner(receiver), arguments.join(", "))
            }
            Expression::Unary(operator, operand) => format!("{operator}{}", inner(operand)),
            Expression::Cast(kind, operand) => format!("({}) {}", kind.keyword(), inner(operand)),
            Expression::Binary(operator, a, b) => {
                let operator = if *operator == "=" {
                    "=="
                } else if *operator == ";" {
                    "&&"
                } else {
                    operator
                };
                format!("{} {operator} {}", inner(a), inner(b))
            }
        }
    }
}
