//! What the solver is told: shared formulas, and the meaning of expressions in them.
//!
//! An expression has a value, and a condition under which it returns without a trap. Calls of recursive functions stay
//! as applications, which `unfold` explains one at a time; all other calls are written out.

use crate::program::{Expr, Op, POWER, Program, Relation, Type};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use rustc_hash::FxHashMap;

/// A power with a larger exponent is an application.
const MOST_FACTORS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Head {
    Op(Op),
    /// Whether this call returns.
    Returns(usize),
    /// The number of items in a list.
    Size(Type),
    IsFinite,
    /// Equality, under which a NaN is itself.
    Same,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub head: Head,
    pub args: Vec<Id>,
    pub ty: Type,
}

#[derive(Clone, Default)]
pub struct Recursion {
    pub is_recursive: bool,
    /// False only if every call is known to return.
    pub may_fail: bool,
    /// Outside this, a call counts as not returning.
    pub domain: Option<Expr>,
    /// Falls, in lexicographic order, at every recursive call. `None` until that is proved.
    pub measure: Option<Vec<Expr>>,
}

pub struct Logic<'p> {
    pub program: &'p Program,
    pub recursion: Vec<Recursion>,
    pub nodes: Vec<Node>,
    ids: FxHashMap<Node, Id>,
    inlined: FxHashMap<(usize, Vec<Id>), (Id, Id)>,
    /// While this is set, each application is recorded with the condition under which it is reached.
    pub calls: Option<Vec<(Id, Id)>>,
}

pub const FALSE: Id = Id(0);
pub const TRUE: Id = Id(1);

impl<'p> Logic<'p> {
    pub fn new(program: &'p Program, recursion: Vec<Recursion>) -> Logic<'p> {
        let (nodes, ids, inlined) = Default::default();
        let mut logic = Logic { program, recursion, nodes, ids, inlined, calls: None };
        [false, true].into_iter().for_each(|value| _ = logic.op(Op::Bool(value), &[]));
        logic
    }

    fn intern(&mut self, head: Head, args: &[Id], ty: Type) -> Id {
        *self.ids.entry(Node { head, args: args.into(), ty }).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Id(self.nodes.len() - 1)
        })
    }

    pub fn variable(&mut self, index: usize, ty: Type) -> Id {
        self.intern(Head::Op(Op::Variable(index)), &[], ty)
    }

    pub fn int(&mut self, value: impl Into<BigInt>) -> Id {
        self.intern(Head::Op(Op::Int(value.into())), &[], Type::Int)
    }

    pub fn parts(&self, id: Id) -> (Option<&Op>, &[Id]) {
        let node = &self.nodes[id.0];
        (if let Head::Op(op) = &node.head { Some(op) } else { None }, &node.args)
    }

    pub fn constant(&self, id: Id) -> Option<&BigInt> {
        if let (Some(Op::Int(value)), _) = self.parts(id) { Some(value) } else { None }
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.op(Op::Not, &[a])
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::If(Type::Bool), &[a, b, FALSE])
    }

    pub fn implies(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::If(Type::Bool), &[a, b, TRUE])
    }

    pub fn compare(&mut self, a: Id, relation: Relation, b: Id) -> Id {
        self.op(Op::Compare(relation, self.nodes[a.0].ty), &[a, b])
    }

    pub fn build(&mut self, head: Head, args: &[Id]) -> Id {
        match head {
            Head::Op(op) => self.op(op, args),
            Head::Returns(function) if !self.recursion[function].may_fail => TRUE,
            Head::Size(_) => self.intern(head, args, Type::Int),
            _ => self.intern(head, args, Type::Bool),
        }
    }

    /// Folds just enough that equal calls tend to be one node.
    pub fn op(&mut self, op: Op, args: &[Id]) -> Id {
        if let Some(simpler) = self.simplified(&op, args) {
            return simpler;
        }
        let ty = match op {
            Op::Bool(_) | Op::Compare(..) | Op::Not | Op::IsNil(_) => Type::Bool,
            Op::Float(_) | Op::NegateFloat | Op::Divide | Op::ToFloat => Type::Float,
            Op::Add(ty)
            | Op::Subtract(ty)
            | Op::Multiply(ty)
            | Op::If(ty)
            | Op::Nil(ty)
            | Op::Cons(ty)
            | Op::Rest(ty) => ty,
            Op::First(ty) => ty.element(),
            Op::Call(function) => self.program.functions[function].result,
            _ => Type::Int,
        };
        self.intern(Head::Op(op), args, ty)
    }

    fn simplified(&mut self, op: &Op, args: &[Id]) -> Option<Id> {
        let (&a, &b) = (args.first()?, args.last()?);
        let (x, y) = (self.constant(a).cloned(), self.constant(b).cloned());
        let (inner, below) = (self.parts(a).0.cloned(), self.parts(a).1.to_vec());
        Some(match (op, x, y, inner) {
            (Op::If(_), ..) if a == TRUE || args[1] == b => args[1],
            (Op::If(_), ..) if a == FALSE => b,
            (Op::If(_), ..) if (args[1], b) == (TRUE, FALSE) => a,
            (Op::Not, _, _, Some(Op::Bool(value))) => Id(usize::from(!value)),
            (Op::Not, _, _, Some(Op::Not)) => below[0],
            (Op::Add(_), Some(x), Some(y), _) => self.int(x + y),
            (Op::Add(_), Some(_), None, _) => self.op(op.clone(), &[b, a]),
            (Op::Add(_), _, Some(y), _) if y.is_zero() => a,
            (Op::Add(_), _, Some(y), Some(Op::Add(_))) => {
                let sum = self.int(self.constant(below[1])? + y);
                self.op(op.clone(), &[below[0], sum])
            }
            (Op::Subtract(_), _, Some(y), _) => {
                let negated = self.int(-y);
                self.op(Op::Add(Type::Int), &[a, negated])
            }
            (Op::Multiply(_), Some(x), Some(y), _) if x.bits() + y.bits() < 1 << 16 => self.int(x * y),
            (Op::Remainder, Some(x), Some(y), _) if !y.is_zero() => self.int(x % y),
            (Op::ToFloat, Some(x), ..) => self.op(Op::Float(crate::value::to_float(&x).to_bits()), &[]),
            (&Op::Compare(relation, _), Some(x), Some(y), _) => {
                Id(usize::from([x < y, x <= y, x == y, x >= y, x > y][relation as usize]))
            }
            (Op::IsNil(_), _, _, Some(list @ (Op::Nil(_) | Op::Cons(_)))) => {
                Id(usize::from(matches!(list, Op::Nil(_))))
            }
            (Op::First(_), _, _, Some(Op::Cons(_))) => below[0],
            (Op::Rest(_), _, _, Some(Op::Cons(_))) => below[1],
            (Op::Power, _, y, _) => match y.and_then(|y| y.to_u32()).filter(|&y| y <= MOST_FACTORS) {
                Some(0) => self.int(1),
                Some(count) => (1..count).fold(a, |product, _| self.op(Op::Multiply(Type::Int), &[product, a])),
                None => self.op(Op::Call(POWER), args),
            },
            _ => return None,
        })
    }

    /// The value of `expr` and whether it returns.
    pub fn meaning(&mut self, expr: &Expr, variables: &[Id]) -> (Id, Id) {
        self.meaning_where(TRUE, expr, variables)
    }

    fn meaning_where(&mut self, mut reached: Id, expr: &Expr, variables: &[Id]) -> (Id, Id) {
        let is_recording = self.calls.is_some();
        let narrowed = |logic: &mut Self, reached: Id, by: Id| if is_recording { logic.and(reached, by) } else { TRUE };
        if let Op::Variable(at) = expr.op {
            return (variables[at], TRUE);
        } else if let (Op::If(_), [condition, a, b]) = (&expr.op, &expr.args[..]) {
            let (condition, returns) = self.meaning_where(reached, condition, variables);
            reached = narrowed(self, reached, returns);
            let [a, b] = [(condition, a), (self.not(condition), b)].map(|(taken, side)| {
                let reached = narrowed(self, reached, taken);
                self.meaning_where(reached, side, variables)
            });
            let side_returns = self.op(Op::If(Type::Bool), &[condition, a.1, b.1]);
            return (self.op(expr.op.clone(), &[condition, a.0, b.0]), self.and(returns, side_returns));
        }
        let (mut args, mut returns) = (Vec::new(), TRUE);
        for arg in &expr.args {
            let (value, arg_returns) = self.meaning_where(reached, arg, variables);
            (returns, reached) = (self.and(returns, arg_returns), narrowed(self, reached, arg_returns));
            args.push(value);
        }
        let zero = self.int(0);
        let defined = match expr.op {
            Op::Call(function) if !self.recursion[function].is_recursive => {
                let (value, body_returns) = self.inline(function, args);
                return (value, self.and(returns, body_returns));
            }
            Op::Call(function) => self.build(Head::Returns(function), &args),
            Op::Power => self.compare(args[1], Relation::AtLeast, zero),
            Op::Truncate => self.build(Head::IsFinite, &args),
            Op::Remainder => {
                let by_zero = self.compare(args[1], Relation::Equal, zero);
                self.not(by_zero)
            }
            Op::First(ty) | Op::Rest(ty) => {
                let is_empty = self.op(Op::IsNil(ty), &args);
                self.not(is_empty)
            }
            _ => TRUE,
        };
        let value = self.op(expr.op.clone(), &args);
        if let (Op::Call(_), Some(calls)) = (&expr.op, &mut self.calls) {
            calls.push((value, reached));
        }
        (value, self.and(returns, defined))
    }

    /// A function that is not recursive cannot call back into its caller, so no call inside it is recorded.
    fn inline(&mut self, function: usize, args: Vec<Id>) -> (Id, Id) {
        let key = (function, args);
        if let Some(&known) = self.inlined.get(&key) {
            return known;
        }
        let calls = self.calls.take();
        let meaning = self.meaning(&self.program.functions[function].body, &key.1);
        self.calls = calls;
        self.inlined.insert(key, meaning);
        meaning
    }

    /// What the definition says about one application. It is true whether or not the function always returns.
    pub fn unfold(&mut self, function: usize, args: &[Id]) -> Id {
        let (body, mut body_returns) = self.meaning(&self.program.functions[function].body, args);
        if let Some(domain) = self.recursion[function].domain.clone() {
            let is_inside = self.meaning(&domain, args).0;
            body_returns = self.and(is_inside, body_returns);
        }
        let (value, returns) = (self.op(Op::Call(function), args), self.build(Head::Returns(function), args));
        let (same_value, same_ending) =
            (self.build(Head::Same, &[value, body]), self.build(Head::Same, &[returns, body_returns]));
        let if_it_returns = self.implies(returns, same_value);
        self.and(same_ending, if_it_returns)
    }

    /// The value of one part of a measure.
    pub fn measured(&mut self, measure: &Expr, args: &[Id]) -> Id {
        if let (Op::Add(Type::Int), [a, b]) = (&measure.op, &measure.args[..]) {
            let parts = [a, b].map(|part| self.measured(part, args));
            return self.op(Op::Add(Type::Int), &parts);
        }
        let value = self.meaning(measure, args).0;
        let ty = self.nodes[value.0].ty;
        if ty.is_list() { self.build(Head::Size(ty), &[value]) } else { value }
    }

    /// A well-founded order: the first part that changes falls, from a value that is not negative.
    pub fn precedes(&mut self, smaller: &[Id], larger: &[Id]) -> Id {
        smaller.iter().zip(larger).rev().fold(FALSE, |later, (&a, &b)| {
            let zero = self.int(0);
            let (is_less, is_bounded) = (self.compare(a, Relation::Less, b), self.compare(b, Relation::AtLeast, zero));
            let (falls, stays) = (self.and(is_less, is_bounded), self.compare(a, Relation::AtMost, b));
            let later_falls = self.and(stays, later);
            self.op(Op::If(Type::Bool), &[falls, TRUE, later_falls])
        })
    }

    /// Each once, and after its arguments.
    pub fn below(&self, roots: &[Id]) -> Vec<Id> {
        let (mut seen, mut pending) = (std::collections::BTreeSet::new(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(&self.nodes[id.0].args);
            }
        }
        seen.into_iter().collect()
    }

    /// The calls of recursive functions.
    pub fn applications(&self, roots: &[Id]) -> Vec<(usize, Vec<Id>)> {
        let mut found = Vec::new();
        for node in self.below(roots).into_iter().map(|id| &self.nodes[id.0]) {
            if let Head::Op(Op::Call(function)) | Head::Returns(function) = node.head {
                found.push((function, node.args.clone()));
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|application| seen.insert(application.clone()));
        found
    }

    pub fn substitute(&mut self, root: Id, values: &[Id]) -> Id {
        let mut results = FxHashMap::default();
        for id in self.below(&[root]) {
            let Node { head, args, .. } = self.nodes[id.0].clone();
            let result = match head {
                Head::Op(Op::Variable(at)) => values[at],
                head => self.build(head, &args.iter().map(|arg| results[arg]).collect::<Vec<Id>>()),
            };
            results.insert(id, result);
        }
        results[&root]
    }
}
