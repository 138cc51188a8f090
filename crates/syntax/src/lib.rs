//! The syntax of laws, definitions and expressions. Law files consist of these; IAM files mix them with their own lines.
//!
//! This crate is internal to Everypath and has no stable interface.

mod ambiguity;
mod expression;
mod lexer;
mod parser;
mod source;
mod statement;
mod tree;

pub use ambiguity::Ambiguity;
pub use lexer::{Token, TokenKind};
pub use parser::Parser;
pub use source::{Mistake, Source, Span};
pub use statement::parse;
pub use tree::{BUILT_INS, Binary, Definition, Expr, ExprKind, Law, Name, Parameter, Statement, Unary};
