//! Which comments after an operand are well-typed numbers, and so may have been meant as divisors.

use super::{Checker, Scope};
use crate::program::Type;
use everypath_syntax::{Ambiguity, Binary, Expr, ExprKind, Parameter};

fn compares(expr: &Expr) -> bool {
    use Binary::*;
    matches!(expr.kind, ExprKind::Binary(Equal | NotEqual | Less | AtMost | Greater | AtLeast, ..))
        || expr.kind.children().first().is_some_and(|left| compares(left))
}

impl Checker<'_> {
    /// `declared` is given for a law. Its comment may compare with variables of its own, as in `a // b == c`.
    pub(super) fn examine_comments(&mut self, scope: &Scope, expr: &Expr, declared: Option<&[Parameter]>) {
        let before = (self.instances.len(), self.first_broadcast);
        for ambiguity @ Ambiguity { operand, whole, .. } in Ambiguity::within(self.ambiguities, expr) {
            let bound = ambiguity.bound_names(expr).into_iter();
            let scope = &bound.fold(scope.clone(), |scope, name| scope.with_bound(&name.text, Type::Unknown));
            if self.ambiguous.is_some() || !self.is_number(scope, operand) {
                continue;
            }
            let declared = declared.filter(|_| compares(whole));
            let wider = declared.and_then(|declared| self.free_variables(declared, &[expr, whole], true).ok());
            if self.value(wider.as_ref().map_or(scope, |(wider, _)| wider), whole).is_ok() {
                self.ambiguous = Some(ambiguity.refusal());
            }
        }
        // A comment calls nothing.
        self.instances.truncate(before.0);
        self.first_broadcast = before.1;
    }

    fn is_number(&mut self, scope: &Scope, expr: &Expr) -> bool {
        self.value(scope, expr).is_ok_and(|(_, ty)| match &expr.kind {
            ExprKind::Call(name, _) | ExprKind::Bracketed(name, _) if ty == Type::Unknown => {
                !self.returns_list(&name.text, 0)
            }
            _ => !ty.is_list(),
        })
    }
}
