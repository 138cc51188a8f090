//! The functions that need no definition. A file's own meaning of a name comes first.

use super::calls::require_count;
use super::{Callee, Checker, Scope, Typed};
use crate::program::{Op, Type};
use everypath_syntax::{self as syntax, BUILT_INS, Mistake, Name, Span};

/// Each makes the expression one operation deeper.
const MOST_OPERANDS: usize = 64;
/// An index up to this needs no recursion, which spares a proof an induction.
const MOST_UNROLLED: u8 = 4;

pub fn is_built_in(name: &str) -> bool {
    matches!(name, "cons" | "first" | "rest") || BUILT_INS.contains(&name)
}

impl Checker<'_> {
    /// As the argument of another function.
    pub(super) fn built_in_callee(&self, scope: &Scope, name: &str) -> Option<Callee> {
        let is_meant = BUILT_INS.contains(&name) && scope.values.iter().all(|(known, _)| known != name);
        is_meant.then(|| self.definition(&format!("_{name}"), true).map(Callee::Defined))?
    }

    pub(super) fn index(
        &mut self,
        scope: &Scope,
        list: Typed,
        index: &syntax::Expr,
        span: Span,
    ) -> Result<Typed, Mistake> {
        let (is_known, position) = (list.1 != Type::Unknown, self.value(scope, index)?);
        let position = (self.coerce(position, Type::Int, index.span)?, Type::Int);
        if let (Op::Int(position), ty @ (Type::Ints | Type::Floats)) = (&position.0.op, list.1)
            && let Ok(position @ ..=MOST_UNROLLED) = u8::try_from(position)
        {
            return Ok((
                Op::First(ty).of([(0..position).fold(list.0, |list, _| Op::Rest(ty).of([list]))]),
                ty.element(),
            ));
        }
        let (item, ty) = self.call_prelude("_at", vec![list, position], span)?;
        Ok((item, if is_known { ty } else { Type::Unknown }))
    }

    /// `abs`, `min`, `max` and `sum`.
    fn numeric(&mut self, scope: &Scope, name: &Name, args: &[syntax::Expr]) -> Result<Typed, Mistake> {
        let (text, span) = (name.text.as_str(), name.span);
        if matches!(text, "abs" | "sum") || args.is_empty() {
            require_count(text, 1, args.len(), span)?;
        }
        let values: Vec<Typed> = args.iter().map(|arg| self.value(scope, arg)).collect::<Result<_, _>>()?;
        let has = |ty: Type| values.iter().any(|value| value.1 == ty);
        let (has_floats, is_known) = (has(Type::Float) || has(Type::Floats), has(Type::Float) || !has(Type::Unknown));
        let function = format!("{}_{text}", if has_floats { "_float" } else { "" });
        let (expr, ty) = match &values[..] {
            [list] if text == "abs" && list.1.is_list() => {
                let callee = Callee::Defined(self.definition(&function, true).expect("it is in the prelude"));
                self.broadcast(callee, list.clone(), span)?
            }
            [_] if text == "abs" => self.call_prelude(&function, values, args[0].span)?,
            [_] => self.call_prelude(&format!("_list_{text}"), values, args[0].span)?,
            _ if values.len() > MOST_OPERANDS => {
                return Err(Mistake::new(span, format!("`{text}` takes at most {MOST_OPERANDS} arguments, or a list")));
            }
            _ => {
                let mut values = values.into_iter();
                let first = values.next().expect("there are two or more");
                values.try_fold(first, |so_far, next| self.call_prelude(&function, vec![so_far, next], span))?
            }
        };
        Ok((expr, if is_known { ty } else { Type::Unknown }))
    }

    pub(super) fn built_in(&mut self, scope: &Scope, name: &Name, args: &[syntax::Expr]) -> Result<Typed, Mistake> {
        let count = match name.text.as_str() {
            "cons" => 2,
            "first" | "rest" => 1,
            other if BUILT_INS.contains(&other) => return self.numeric(scope, name, args),
            other => {
                let message =
                    format!("no function is named `{other}`. Define it, or in a law declare `for {other}: fn`");
                return Err(Mistake::new(name.span, message));
            }
        };
        require_count(&name.text, count, args.len(), name.span)?;
        let (head, list) = (args[..count - 1].first().map(|arg| self.value(scope, arg)).transpose()?, &args[count - 1]);
        let (span, list) = (list.span, self.value(scope, list)?);
        let is_open = matches!(list.1, Type::Empty | Type::Unknown);
        let head_type = head.as_ref().map(|head| head.1);
        let has_floats = list.1 == Type::Floats || (is_open && head_type == Some(Type::Float));
        let ty = if has_floats { Type::Floats } else { Type::Ints };
        let is_known = list.1 != Type::Unknown || head_type.is_some_and(|ty| ty != Type::Unknown);
        let is_known = is_known && !(is_open && head_type == Some(Type::Unknown));
        let list = self.coerce(list, ty, span)?;
        let (expr, result) = match head {
            Some(head) => (Op::Cons(ty).of([self.coerce(head, ty.element(), args[0].span)?, list]), ty),
            None if name.text == "first" => (Op::First(ty).of([list]), ty.element()),
            None => (Op::Rest(ty).of([list]), ty),
        };
        Ok((expr, if is_known { result } else { Type::Unknown }))
    }
}
