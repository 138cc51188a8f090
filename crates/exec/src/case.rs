//! Parts of a property's inputs that can be explored apart from each other.

use crate::scope::COUNTER_WIDTH;
use everypath_term::{Sort, Term, Terms, Var};

/// An input that chooses between many ways to go on, such as which function is called.
#[derive(Clone)]
pub struct Dispatch {
    pub(crate) input: Var,
    pub(crate) choices: Vec<u64>,
}

/// The inputs with which a dispatch goes one way.
#[derive(Clone, Copy)]
pub struct Case<'d> {
    dispatch: &'d Dispatch,
    number: usize,
}

impl Dispatch {
    /// Fewer choices are not worth exploring apart.
    pub(crate) const LEAST_CHOICES: usize = 4;

    /// Every value of the input is in exactly one of them, whatever the input is used for.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = Case<'_>> {
        (0..self.choices.len()).map(|number| Case { dispatch: self, number })
    }
}

impl Case<'_> {
    pub(crate) fn condition(self, terms: &mut Terms) -> Term {
        let Dispatch { input, choices } = self.dispatch;
        let input = terms.var(input.role, input.index, Sort::Bits(COUNTER_WIDTH));
        let mut is = |&choice: &u64| terms.eq(input, Term::small(COUNTER_WIDTH, choice));
        if self.number + 1 < choices.len() {
            return is(&choices[self.number]);
        }
        let others: Vec<Term> = choices[..self.number].iter().map(is).collect();
        let is_another = terms.any(others);
        terms.not(is_another)
    }
}
