//! Under induction, a recursion on symbolic arguments is not unrolled, but stated as the definition of a function.
//!
//! That function takes words and gives one. It is defined where the recursion returns without a trap, and all that it
//! passes on fits in a word. An invariant then has to show that it is defined for the law's arguments.

use super::Number;
use super::evaluate::{Bindings, Evaluation};
use crate::state::WIDTH;
use everypath_exec::{Definition, Function, Stop};
use everypath_term::{Op, Role, Sort, Term, Var};

const WORD: Sort = Sort::Bits(WIDTH);
/// Each definition may need those of the functions that it calls.
const MOST_NESTED: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Exact,
    /// Modulo 2^64.
    Wrapped,
}

/// The definition that an evaluation is making.
pub struct Defining<'a> {
    name: &'a str,
    precision: Precision,
    nesting: usize,
}

impl<'a> Evaluation<'a, '_, '_> {
    fn define(&mut self, name: &'a str, precision: Precision) -> Option<Function> {
        let (functions, inputs, definition) = (self.functions, self.inputs, &self.functions.definitions[name]);
        let nesting =
            Some(self.defining.as_ref().map_or(0, |outer| outer.nesting + 1)).filter(|&it| it < MOST_NESTED)?;
        self.cx.define(|cx| {
            let parameters: Vec<Term> =
                (0..definition.parameters.len()).map(|at| Function::parameter(cx.terms, at, WORD)).collect();
            let names = definition.parameters.iter().map(|parameter| &parameter.name.text[..]);
            let bound: Bindings<'a> = names.zip(parameters.iter().map(|&word| Number::of_word(cx, word))).collect();
            let mut inner = Evaluation::new(functions, inputs, cx);
            inner.defining = Some(Defining { name, precision, nesting });
            let (value, fits) = match precision {
                Precision::Wrapped => (inner.wrapped(&definition.body, &bound).ok()?, Term::TRUE),
                Precision::Exact => inner.exact(&definition.body, &bound).and_then(|it| it.as_word(inner.cx)).ok()?,
            };
            let fails = [inner.traps, inner.is_undefined];
            let fails = cx.terms.any(fails);
            let returns = cx.terms.not(fails);
            let is_defined = cx.terms.and(returns, fits);
            // What a loop changes cannot be part of a function that its invariant speaks of.
            let is_changing = |&it: &Term| matches!(cx.terms.op(it), Some(Op::Var(Var { role: Role::Unknown, .. })));
            let changes = cx.terms.variables(&[is_defined, value]).iter().any(is_changing);
            (!changes).then_some(Definition { parameters, is_defined, value })
        })
    }

    /// `None` if the body is to be evaluated.
    pub(super) fn by_definition(
        &mut self,
        name: &'a str,
        bound: &Bindings<'a>,
        precision: Precision,
    ) -> Result<Option<Term>, Stop> {
        let functions = self.functions;
        if !functions.recursive.contains(name)
            || bound.iter().all(|(_, value)| value.known().is_some())
            || !functions.reaches(name, name)
        {
            return Ok(None);
        }
        let function = match self.defining {
            None if !self.cx.may_define() => return Ok(None),
            None => match self.define(name, precision) {
                Some(function) => function,
                None => return Ok(None),
            },
            Some(ref own) if own.name == name && (own.precision == precision || own.precision == Precision::Exact) => {
                Function::ITSELF
            }
            // Of functions that call each other, the others are part of the first one's body.
            Some(ref own) if own.name != name && functions.reaches(name, own.name) => return Ok(None),
            Some(_) => self.define(name, precision).ok_or_else(|| Stop::gave_up("a recursion has no definition"))?,
        };
        let pairs = bound.iter().map(|(_, value)| value.as_word(self.cx)).collect::<Result<Vec<_>, _>>()?;
        let (args, mut needs): (Vec<Term>, Vec<Term>) = pairs.into_iter().unzip();
        needs.push(function.is_defined_at(self.cx.terms, &args));
        let is_defined = self.cx.terms.all(needs);
        let is_undefined = self.cx.terms.not(is_defined);
        self.undefined_if(is_undefined);
        Ok(Some(function.value(self.cx.terms, &args, WORD)))
    }
}
