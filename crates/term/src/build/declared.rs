//! Declared functions, of which nothing is known but that equal arguments give equal results.
//!
//! A function is a variable, so it is sliced, exported and given a value like any other.

use crate::arena::Args;
use crate::{Op, Role, Sort, Term, Terms, Var};

impl Terms {
    /// The function with this number, on `args`. Applications whose sorts differ are unrelated.
    ///
    /// An array among `args` counts by its term and not by its contents, which allows more models, never fewer.
    /// A read from an array that a function returns is that function, with the index as one more argument.
    pub fn declared(&mut self, function: u32, args: &[Term], sort: Sort) -> Term {
        let function = self.var(Role::Function, function, Sort::Function);
        let args: Args = [function].into_iter().chain(args.iter().copied()).collect();
        self.intern(Op::Declared, sort, &args)
    }

    /// The number of the function and the arguments, if `term` applies a declared function.
    pub fn as_declared(&self, term: Term) -> Option<(u32, &[Term])> {
        let (&function, args) = self.args(term).split_first().filter(|_| self.op(term) == Some(Op::Declared))?;
        let Some(Op::Var(Var { index, .. })) = self.op(function) else { unreachable!("a function is a variable") };
        Some((index, args))
    }
}
