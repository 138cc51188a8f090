//! The types of expressions, and the conversions between them.

use super::{Checker, Scope, Typed};
use crate::program::{Expr, Op, Relation, Type, int};
use crate::value::to_float;
use everypath_syntax::{self as syntax, Binary, ExprKind, Mistake, Name, Span, Unary};

pub fn and(a: Expr, b: Expr) -> Expr {
    Op::If(Type::Bool).of([a, b, Op::Bool(false).of([])])
}

impl Checker<'_> {
    pub(super) fn coerce(&self, (expr, from): Typed, to: Type, span: Span) -> Result<Expr, Mistake> {
        Ok(match (from, to, &expr.op) {
            _ if from == to || from == Type::Unknown || to == Type::Unknown => expr,
            (Type::Empty, Type::Ints | Type::Floats, _) => retype(expr, to),
            (Type::Bool, Type::Int, _) => Op::If(to).of([expr, int(1), int(0)]),
            (Type::Bool, Type::Float, _) => Op::If(to).of([expr, float(1.0), float(0.0)]),
            (Type::Int, Type::Float, Op::Int(value)) => float(to_float(value)),
            (Type::Int, Type::Float, _) => Op::ToFloat.of([expr]),
            (Type::Int | Type::Float, Type::Bool, _) => {
                let zero = if from == Type::Int { int(0) } else { float(0.0) };
                Op::Not.of([Op::Compare(Relation::Equal, from).of([expr, zero])])
            }
            _ => return Err(Mistake::new(span, format!("expected {}, but this is {}", to.name(), from.name()))),
        })
    }

    /// The type that both can become.
    pub(super) fn join(&self, a: Type, b: Type, span: Span) -> Result<Type, Mistake> {
        use Type::*;
        Ok(match (a, b) {
            (Unknown, other) | (other, Unknown) => other,
            _ if a == b => a,
            (Empty, list @ (Ints | Floats)) | (list @ (Ints | Floats), Empty) => list,
            (Bool | Int, Bool | Int) => Int,
            (Bool | Int | Float, Bool | Int | Float) => Float,
            _ => return Err(Mistake::new(span, format!("this mixes {} with {}", a.name(), b.name()))),
        })
    }

    pub(super) fn condition(&mut self, scope: &Scope, expr: &syntax::Expr) -> Result<Expr, Mistake> {
        let typed = self.expression(scope, expr)?;
        self.coerce(typed, Type::Bool, expr.span)
    }

    /// Never a Bool.
    pub(super) fn value(&mut self, scope: &Scope, expr: &syntax::Expr) -> Result<Typed, Mistake> {
        let typed = self.expression(scope, expr)?;
        if typed.1 == Type::Bool { Ok((self.coerce(typed, Type::Int, expr.span)?, Type::Int)) } else { Ok(typed) }
    }

    fn number(&mut self, scope: &Scope, expr: &syntax::Expr) -> Result<Typed, Mistake> {
        let typed = self.value(scope, expr)?;
        if typed.1.is_list() {
            Err(Mistake::new(expr.span, "expected a number, but this is a list"))
        } else {
            Ok(typed)
        }
    }

    fn integer(&mut self, scope: &Scope, expr: &syntax::Expr) -> Result<Expr, Mistake> {
        let typed = self.value(scope, expr)?;
        self.coerce(typed, Type::Int, expr.span)
    }

    /// The operator and the value of a `let`, and the scope of its body.
    pub(super) fn binding(
        &mut self,
        scope: &Scope,
        name: &Name,
        value: &syntax::Expr,
    ) -> Result<(Op, Expr, Scope), Mistake> {
        let typed = self.value(scope, value)?;
        let ty = if typed.1 == Type::Empty { Type::Ints } else { typed.1 };
        Ok((Op::Let(scope.values.len(), ty), self.coerce(typed, ty, value.span)?, scope.with_bound(&name.text, ty)))
    }

    /// On two's complement, with as many bits as it takes.
    fn bitwise(&mut self, scope: &Scope, op: Binary, a: &syntax::Expr, b: &syntax::Expr) -> Result<Typed, Mistake> {
        let (x, y) = (self.integer(scope, a)?, self.integer(scope, b)?);
        let (function, y) = match op {
            Binary::ShiftLeft => return Ok((Op::Multiply(Type::Int).of([x, Op::Power.of([int(2), y])]), Type::Int)),
            Binary::ShiftRight => ("_floor", Op::Power.of([int(2), y])),
            Binary::BitAnd => ("_and", y),
            Binary::BitOr => ("_or", y),
            _ => ("_xor", y),
        };
        Ok((self.call_prelude(function, vec![(x, Type::Int), (y, Type::Int)], b.span)?.0, Type::Int))
    }

    fn expression(&mut self, scope: &Scope, expr: &syntax::Expr) -> Result<Typed, Mistake> {
        let span = expr.span;
        self.step(span)?;
        Ok(match &expr.kind {
            ExprKind::Integer(value) => (int(value.clone()), Type::Int),
            ExprKind::Float(value) => (float(*value), Type::Float),
            ExprKind::Variable(name) => match scope.value(name) {
                Some(variable) => variable,
                None if self.callee(scope, name).is_some() => {
                    self.call(scope, &Name { text: name.clone(), span }, &[])?
                }
                None => return Err(Mistake::new(span, format!("`{name}` is not defined"))),
            },
            ExprKind::List(items) => self.list(scope, items, span)?,
            ExprKind::Call(name, args) => self.call(scope, name, args)?,
            ExprKind::Bracketed(name, items) => match (scope.value(&name.text), &items[..]) {
                (Some(list), [index]) if list.1.is_list() || list.1 == Type::Unknown => {
                    self.index(scope, list, index, name.span)?
                }
                _ => {
                    let list = syntax::Expr { kind: ExprKind::List(items.clone()), span, height: expr.height };
                    self.call(scope, name, &[list])?
                }
            },
            ExprKind::Index(list, index) => {
                let typed = self.value(scope, list)?;
                self.index(scope, typed, index, list.span)?
            }
            ExprKind::Range(..) => return Err(Mistake::new(span, "only the memory of an IAM program has ranges")),
            ExprKind::Let(name, value, body) => {
                let (binding, value, inner) = self.binding(scope, name, value)?;
                let (body, ty) = self.expression(&inner, body)?;
                (binding.of([value, body]), ty)
            }
            ExprKind::Unary(Unary::Complement, operand) => match self.integer(scope, operand)? {
                Expr { op: Op::Int(value), .. } => (int(!value), Type::Int),
                operand => (Op::Subtract(Type::Int).of([int(-1), operand]), Type::Int),
            },
            ExprKind::Unary(Unary::Not, operand) => (Op::Not.of([self.condition(scope, operand)?]), Type::Bool),
            ExprKind::Unary(Unary::Negate, operand) => match self.number(scope, operand)? {
                (Expr { op: Op::Int(value), .. }, ty) => (int(-value), ty),
                (operand, Type::Float) => (Op::NegateFloat.of([operand]), Type::Float),
                (operand, ty) => (Op::Subtract(Type::Int).of([int(0), operand]), ty),
            },
            ExprKind::Binary(op, a, b) => self.binary(scope, *op, a, b, span)?,
            ExprKind::Cast(operand, name) => {
                let operand = self.number(scope, operand)?;
                let whole =
                    if operand.1 == Type::Float { Op::Truncate.of([operand.0.clone()]) } else { operand.0.clone() };
                match name.text.as_str() {
                    "int" | "integer" => (whole, Type::Int),
                    "i64" => (Op::Wrap(64).of([whole]), Type::Int),
                    "i32" => (Op::Wrap(32).of([whole]), Type::Int),
                    "float" | "f64" | "double" => (self.coerce(operand, Type::Float, span)?, Type::Float),
                    _ => return Err(Mistake::new(name.span, "`as` converts to int, i64, i32 or float")),
                }
            }
            ExprKind::Conditional(condition, a, b) => {
                let (condition, a, b) =
                    (self.condition(scope, condition)?, self.expression(scope, a)?, self.expression(scope, b)?);
                let ty = self.join(a.1, b.1, span)?;
                (Op::If(ty).of([condition, self.coerce(a, ty, span)?, self.coerce(b, ty, span)?]), ty)
            }
        })
    }

    fn list(&mut self, scope: &Scope, items: &[syntax::Expr], span: Span) -> Result<Typed, Mistake> {
        if items.len() > MOST_ITEMS {
            return Err(Mistake::new(span, format!("a list that is written out can have at most {MOST_ITEMS} items")));
        }
        let items: Vec<Typed> = items.iter().map(|item| self.number(scope, item)).collect::<Result<_, _>>()?;
        let ty = match items.iter().any(|item| item.1 == Type::Float) {
            _ if items.is_empty() => Type::Empty,
            true => Type::Floats,
            false if items.iter().any(|item| item.1 == Type::Unknown) => Type::Unknown,
            false => Type::Ints,
        };
        let cons = |list, item| Ok(Op::Cons(ty).of([self.coerce(item, ty.element(), span)?, list]));
        Ok((items.into_iter().rev().try_fold(Op::Nil(ty).of([]), cons)?, ty))
    }

    fn binary(
        &mut self,
        scope: &Scope,
        op: Binary,
        a: &syntax::Expr,
        b: &syntax::Expr,
        span: Span,
    ) -> Result<Typed, Mistake> {
        if matches!(op, Binary::And | Binary::Or | Binary::Implies) {
            let (a, b, truth) = (self.condition(scope, a)?, self.condition(scope, b)?, Op::Bool(true).of([]));
            let expr = match op {
                Binary::And => and(a, b),
                Binary::Or => Op::If(Type::Bool).of([a, truth, b]),
                _ => Op::If(Type::Bool).of([a, b, truth]),
            };
            return Ok((expr, Type::Bool));
        } else if matches!(op, Binary::ShiftLeft | Binary::ShiftRight | Binary::BitAnd | Binary::BitOr | Binary::BitXor)
        {
            return self.bitwise(scope, op, a, b);
        }
        let operand = if matches!(op, Binary::Equal | Binary::NotEqual) { Self::value } else { Self::number };
        let (x, y) = (operand(self, scope, a)?, operand(self, scope, b)?);
        let ty = match op {
            Binary::Divide => Type::Float,
            Binary::Power if x.1 == Type::Float => return self.call_prelude("_float_power", vec![x, y], b.span),
            Binary::Power | Binary::Quotient | Binary::Remainder => Type::Int,
            _ => self.join(x.1, y.1, span)?,
        };
        let ty = if ty == Type::Empty { Type::Ints } else { ty };
        let (x, y) = (self.coerce(x, ty, a.span)?, self.coerce(y, ty, b.span)?);
        let (op, result) = match op {
            Binary::Add => (Op::Add(ty), ty),
            Binary::Subtract => (Op::Subtract(ty), ty),
            Binary::Multiply => (Op::Multiply(ty), ty),
            Binary::Divide => (Op::Divide, ty),
            Binary::Quotient => (Op::Quotient, ty),
            Binary::Remainder => (Op::Remainder, ty),
            Binary::Power => (Op::Power, ty),
            Binary::Less => (Op::Compare(Relation::Less, ty), Type::Bool),
            Binary::AtMost => (Op::Compare(Relation::AtMost, ty), Type::Bool),
            Binary::Greater => (Op::Compare(Relation::Greater, ty), Type::Bool),
            Binary::AtLeast => (Op::Compare(Relation::AtLeast, ty), Type::Bool),
            _ => {
                let equal = match (&x.op, &y.op) {
                    (_, Op::Nil(_)) => Op::IsNil(ty).of([x]),
                    (Op::Nil(_), _) => Op::IsNil(ty).of([y]),
                    _ if ty == Type::Floats => {
                        let same = self.call_prelude("_same", vec![(x, ty), (y, ty)], span)?;
                        self.coerce(same, Type::Bool, span)?
                    }
                    _ => Op::Compare(Relation::Equal, ty).of([x, y]),
                };
                return Ok((if op == Binary::Equal { equal } else { Op::Not.of([equal]) }, Type::Bool));
            }
        };
        Ok((op.of([x, y]), result))
    }
}

const MOST_ITEMS: usize = 10_000;

fn float(value: f64) -> Expr {
    Op::Float(value.to_bits()).of([])
}

/// Gives its type to a list that is empty whichever way it is reached.
fn retype(mut expr: Expr, ty: Type) -> Expr {
    if let Op::Let(..) = expr.op {
        let body = expr.args.pop().map(|body| retype(body, ty));
        expr.args.extend(body);
    } else if let Op::Nil(open) | Op::If(open) = &mut expr.op
        && *open == Type::Empty
    {
        *open = ty;
        expr.args = expr.args.into_iter().map(|arg| retype(arg, ty)).collect();
    }
    expr
}
