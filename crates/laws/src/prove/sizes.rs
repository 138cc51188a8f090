//! How long the lists are that a function returns. A recursion on such a list, as in a merge sort, ends only by these.

use super::goal::Claim;
use super::logic::Logic;
use crate::program::Type;
use everypath_term::{IntOp, Term};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_millis(300);

impl Logic<'_> {
    /// Guesses about one call, of a function with one list and at most one number.
    fn size_guesses(&mut self, function: usize, variables: &[Term]) -> Vec<Term> {
        let definition = &self.program.functions[function];
        let of_type = |wanted: fn(Type) -> bool| -> Vec<Term> {
            variables.iter().zip(&definition.parameters).filter(|(_, it)| wanted(it.1)).map(|(&it, _)| it).collect()
        };
        let [list] = of_type(Type::is_list)[..] else { return Vec::new() };
        let (result, returns) = (self.call(function, variables), self.returns(function, variables));
        let (given, zero) = (self.size(list), self.terms.integer(0));
        let mut guesses = Vec::new();
        if definition.result == Type::Int {
            guesses.push(self.terms.eq(result, given));
        } else if definition.result.is_list() {
            let size = self.size(result);
            guesses.push(self.terms.int_le(size, given));
            let one = self.terms.integer(1);
            let (is_shorter, is_short) = (self.terms.int(IntOp::Lt, &[size, given]), self.terms.int_le(given, one));
            guesses.push(self.terms.or(is_shorter, is_short));
            if let [count] = of_type(|ty| ty == Type::Int)[..] {
                for most in [count, self.terms.int(IntOp::Sub, &[given, count])] {
                    let (is_within, is_empty) = (self.terms.int_le(size, most), self.terms.eq(size, zero));
                    guesses.push(self.terms.or(is_within, is_empty));
                }
            }
        }
        guesses.into_iter().map(|guess| self.terms.implies(returns, guess)).collect()
    }

    /// Proved claims about the functions of `group`, which call each other and are known to end.
    pub fn size_lemmas(&mut self, group: &[usize]) -> Vec<Claim> {
        let types = |function: usize| self.program.functions[function].parameters.iter().map(|&(_, ty)| ty);
        if !group.iter().all(|&function| types(function).eq(types(group[0]))) {
            return Vec::new();
        }
        let variables = self.parameters(group[0]);
        let each: Vec<Vec<Term>> = group.iter().map(|&function| self.size_guesses(function, &variables)).collect();
        let mut lemmas = Vec::new();
        for at in 0..each.iter().map(Vec::len).min().unwrap_or(0) {
            let claim = Claim { formula: self.terms.all(each.iter().map(|own| own[at])), variables: variables.clone() };
            let inductions = self.inductions(&claim);
            if inductions.iter().any(|induction| self.follows(&claim, Some(induction), &lemmas, 2, TIMEOUT)) {
                lemmas.push(claim);
            }
        }
        lemmas
    }
}
