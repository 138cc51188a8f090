//! What the parser builds.

use crate::Span;
use num_bigint::BigInt;

/// The functions that every file has, unless it gives their names another meaning.
pub const BUILT_INS: [&str; 4] = ["abs", "min", "max", "sum"];

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Not,
    /// `~`.
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Power,
    Multiply,
    Divide,
    /// `div`, which truncates.
    Quotient,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    /// It rounds down.
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    And,
    Or,
    Implies,
}

impl Binary {
    /// Whether it gives a number, and not a truth.
    pub fn is_arithmetic(self) -> bool {
        use Binary::*;
        !matches!(self, Equal | NotEqual | Less | AtMost | Greater | AtLeast | And | Or | Implies)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `true` and `false` are 1 and 0.
    Integer(BigInt),
    Float(f64),
    Variable(String),
    List(Vec<Expr>),
    Call(Name, Vec<Expr>),
    /// `mem[i]`, `xs[i]`, or the broadcast `square [1 2 3]`.
    Bracketed(Name, Vec<Expr>),
    /// `mem[first..last]`.
    Range(Name, Box<Expr>, Box<Expr>),
    /// An item of a list that has no name, as in `sort(xs)[0]`.
    Index(Box<Expr>, Box<Expr>),
    /// The name, its value, and where it is used.
    Let(Name, Box<Expr>, Box<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// The name of the type is in lower case.
    Cast(Box<Expr>, Name),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// One for a leaf. The parser limits it, so that walking a tree cannot exhaust the stack.
    pub height: usize,
}

impl ExprKind {
    /// In the order in which they are written.
    pub fn children(&self) -> Vec<&Expr> {
        match self {
            ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Variable(_) => Vec::new(),
            ExprKind::List(items) | ExprKind::Call(_, items) | ExprKind::Bracketed(_, items) => items.iter().collect(),
            ExprKind::Unary(_, operand) | ExprKind::Cast(operand, _) => vec![operand],
            ExprKind::Binary(_, left, right)
            | ExprKind::Range(_, left, right)
            | ExprKind::Index(left, right)
            | ExprKind::Let(_, left, right) => vec![left, right],
            ExprKind::Conditional(condition, then, otherwise) => vec![condition, then, otherwise],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    /// The name of its type, in lower case.
    pub kind: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Law {
    pub name: Option<Name>,
    /// From its `for` lines.
    pub variables: Vec<Parameter>,
    /// The conjunction of its lines.
    pub claim: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Definition(Definition),
    Law(Law),
    /// `use "math.wasm"`, with the path as the name.
    Use(Name),
    Lift(Name),
    Expression(Expr),
}
