//! The expressions of laws, invariants and initial values, over the state of the machine.

mod built_ins;
mod check;
mod define;
mod evaluate;
mod number;

pub use check::{check, check_output};
pub use evaluate::Evaluation;
pub use number::Number;

use crate::program::{Functions, Program, register_named};
use crate::state::{CLOCK, LAST_RESULT, MEMORY, OLD_MEMORY, OVERFLOW, STEPS};
use everypath_syntax::{Binary, Expr, ExprKind, Name};
use std::collections::BTreeSet;

/// A part of the processor that has a name, by its place there.
#[derive(Clone, Copy, PartialEq)]
pub struct Quantity(pub usize);

impl Quantity {
    pub fn named(name: &str) -> Option<Quantity> {
        let others = [("zero", LAST_RESULT), ("overflow", OVERFLOW), ("clock", CLOCK), ("steps", STEPS)];
        let other = || others.into_iter().find(|(own, _)| name.eq_ignore_ascii_case(own)).map(|(_, index)| index);
        other().or_else(|| name.starts_with(['r', 'R']).then(|| register_named(name))?).map(Quantity)
    }
}

pub fn bank_named(name: &str) -> Option<usize> {
    [("mem", MEMORY), ("old", OLD_MEMORY)]
        .into_iter()
        .find(|(own, _)| name.eq_ignore_ascii_case(own))
        .map(|(_, bank)| bank)
}

impl Functions {
    /// Whether a call of `from` may lead to one of `to`.
    fn reaches(&self, from: &str, to: &str) -> bool {
        let (mut pending, mut seen) = (vec![&self.definitions[from].body], BTreeSet::new());
        while let Some(expr) = pending.pop() {
            if let ExprKind::Variable(name) | ExprKind::Call(Name { text: name, .. }, _) = &expr.kind
                && seen.insert(&name[..])
            {
                pending.extend(self.definitions.get(name).map(|definition| &definition.body));
            }
            pending.extend(expr.kind.children());
        }
        seen.contains(to)
    }

    fn may_recurse(&self, expr: &Expr) -> bool {
        mentions(expr, &|name| self.recursive.contains(name))
    }
}

/// Whether `expr` has a variable or a call whose name `is_it` accepts.
fn mentions(expr: &Expr, is_it: &impl Fn(&str) -> bool) -> bool {
    match &expr.kind {
        ExprKind::Variable(name) => is_it(name),
        ExprKind::Call(name, _) if is_it(&name.text) => true,
        other => other.children().into_iter().any(|child| mentions(child, is_it)),
    }
}

pub fn names_overflow(expr: &Expr) -> bool {
    mentions(expr, &|name| Quantity::named(name) == Some(Quantity(OVERFLOW)))
}

pub fn reads_overflow(program: &Program) -> bool {
    let claims = program.laws.iter().map(|law| &law.claim).chain(program.invariants.iter().map(|(_, claim)| claim));
    claims.chain(program.functions.definitions.values().map(|definition| &definition.body)).any(names_overflow)
}

pub fn conjuncts(claim: &Expr) -> Vec<&Expr> {
    match &claim.kind {
        ExprKind::Binary(Binary::And, left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![claim],
    }
}
