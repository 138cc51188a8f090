//! A checked program. It is first-order: a function that takes functions has one instance for each use.

use everypath_syntax::Span;
use everypath_wasm::{Kind, Module, Signature};
use num_bigint::BigInt;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    Float,
    Ints,
    Floats,
    /// Of `[]`, until it meets another list.
    Empty,
    /// Of a call whose result is still being inferred.
    Unknown,
}

impl Type {
    pub fn is_list(self) -> bool {
        matches!(self, Type::Ints | Type::Floats | Type::Empty)
    }

    pub fn element(self) -> Type {
        if self == Type::Floats { Type::Float } else { Type::Int }
    }

    pub fn name(self) -> &'static str {
        match self {
            Type::Bool | Type::Int | Type::Unknown => "an Int",
            Type::Float => "a Float",
            Type::Ints | Type::Empty => "a list of Int",
            Type::Floats => "a list of Float",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

/// A type here is that of the operands, or of the list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Bool(bool),
    Int(BigInt),
    Float(u64),
    Variable(usize),
    /// Evaluates its first operand, which the second knows as `Bound`. They are numbered after the variables.
    Let(usize, Type),
    Bound(usize, Type),
    Add(Type),
    Subtract(Type),
    Multiply(Type),
    NegateFloat,
    Divide,
    Quotient,
    Remainder,
    Power,
    Compare(Relation, Type),
    Not,
    /// Evaluates only the side that it takes. The type is the result's.
    If(Type),
    ToFloat,
    Truncate,
    Wrap(u32),
    Nil(Type),
    Cons(Type),
    First(Type),
    Rest(Type),
    IsNil(Type),
    Call(usize),
    /// The law's free function with this number.
    Free(usize),
    Import(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
}

impl Op {
    pub fn of<const N: usize>(self, args: [Expr; N]) -> Expr {
        Expr { op: self, args: args.into() }
    }
}

pub fn int(value: impl Into<BigInt>) -> Expr {
    Op::Int(value.into()).of([])
}

impl Expr {
    /// Itself and all below it.
    pub fn parts(&self) -> Vec<&Expr> {
        let (mut parts, mut pending) = (Vec::new(), vec![self]);
        while let Some(expr) = pending.pop() {
            parts.push(expr);
            pending.extend(expr.args.iter().rev());
        }
        parts
    }

    pub fn calls(&self) -> impl Iterator<Item = usize> {
        self.parts().into_iter().filter_map(|part| if let Op::Call(function) = part.op { Some(function) } else { None })
    }

    /// The conditions that must all hold, in the order in which they are evaluated.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match (&self.op, &self.args[..]) {
            (Op::If(_), [a, b, Expr { op: Op::Bool(false), .. }]) => [a.conjuncts(), b.conjuncts()].concat(),
            _ => vec![self],
        }
    }

    /// Whether it has a meaning outside the `let`s around it, and has none of its own.
    pub fn is_without_let(&self) -> bool {
        !self.parts().iter().any(|part| matches!(part.op, Op::Let(..) | Op::Bound(..)))
    }

    /// Whether this operator itself can trap.
    pub fn is_partial(&self) -> bool {
        match (&self.op, self.args.get(1).map(|operand| &operand.op)) {
            (Op::Quotient | Op::Remainder, Some(Op::Int(divisor))) => *divisor == BigInt::ZERO,
            (Op::Power, Some(Op::Int(exponent))) => *exponent < BigInt::ZERO,
            (op, _) => {
                matches!(op, Op::Quotient | Op::Remainder | Op::Power | Op::Truncate | Op::First(_) | Op::Rest(_))
            }
        }
    }
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
    pub body: Expr,
    /// Whether this is the one instance that the file defines under its name.
    pub is_plain: bool,
    /// Whether it is the prelude's `&`.
    pub is_bitwise_and: bool,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// If it feeds a module's parameter, whose range it then has.
    pub kind: Option<Kind>,
}

pub struct Law {
    pub name: String,
    pub span: Span,
    /// The first of the file's functions that it calls.
    pub owner: Option<String>,
    pub variables: Vec<Variable>,
    pub free_functions: Vec<String>,
    /// The law holds wherever this is false.
    pub premise: Expr,
    pub claim: Expr,
}

impl Law {
    /// Whether it has just one instance.
    pub fn is_closed(&self) -> bool {
        self.variables.is_empty() && self.free_functions.is_empty()
    }
}

pub struct Import {
    pub module: usize,
    pub name: String,
    pub signature: Signature,
}

/// The function that broadcasts go through.
pub struct Lift {
    pub name: String,
    /// Its functor laws are the last two.
    pub is_declared: bool,
    pub first_use: Option<Span>,
}

pub struct Program {
    /// The first is the prelude's power, which gives `^` its meaning for the provers.
    pub functions: Vec<Function>,
    pub laws: Vec<Law>,
    /// The last is the result. They share the inputs.
    pub statements: Vec<(Expr, Type)>,
    pub inputs: Vec<Variable>,
    pub modules: Vec<Module>,
    pub imports: Vec<Import>,
    pub lift: Option<Lift>,
}

pub const POWER: usize = 0;

impl Program {
    /// The functions that `roots` may call, directly or not.
    pub fn reached<'e>(&self, roots: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<usize> {
        let mut pending: Vec<usize> = roots.into_iter().flat_map(Expr::calls).collect();
        let mut reached = BTreeSet::new();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(self.functions[function].body.calls());
            }
        }
        reached
    }

    /// The functions that `law` says something about. A power with an unknown exponent is one.
    pub fn subjects(&self, law: &Law) -> BTreeSet<usize> {
        let mut subjects = self.reached([&law.premise, &law.claim]);
        subjects
            .extend(self.parts_of(law).iter().any(|part| part.op == Op::Power && part.is_partial()).then_some(POWER));
        subjects
    }

    /// A function of the language that only calls this import.
    pub fn wrapper(&self, number: usize) -> Function {
        let Import { name, signature, .. } = &self.imports[number];
        let ty = |kind: &Kind| if kind.is_float() { Type::Float } else { Type::Int };
        let args = (0..signature.parameters.len()).map(|at| Op::Variable(at).of([])).collect();
        Function {
            name: name.clone(),
            parameters: signature.parameters.iter().map(|kind| (String::new(), ty(kind))).collect(),
            result: signature.results.first().map_or(Type::Int, ty),
            body: Expr { op: Op::Import(number), args },
            is_plain: true,
            is_bitwise_and: false,
        }
    }

    pub fn uses_bits(&self, law: &Law) -> bool {
        self.reached([&law.premise, &law.claim]).into_iter().any(|function| self.functions[function].is_bitwise_and)
    }

    pub fn calls_module(&self, law: &Law) -> bool {
        self.parts_of(law).iter().any(|part| matches!(part.op, Op::Import(_)))
    }

    /// Every expression that evaluating `law` may meet.
    pub fn parts_of<'p>(&'p self, law: &'p Law) -> Vec<&'p Expr> {
        let bodies =
            self.reached([&law.premise, &law.claim]).into_iter().map(|function| &self.functions[function].body);
        [&law.premise, &law.claim].into_iter().chain(bodies).flat_map(Expr::parts).collect()
    }
}
