//! Which variables stood before a loop or a recursion began, and so are the same throughout it.

use super::Prover;
use everypath_exec::{FIRST_OF_INDUCTION, Key, Location, Machine, State};
use everypath_term::{Op, Role, Sort, Term, Terms, U256, Var};

#[derive(Clone)]
pub struct Horizon {
    /// How many inputs, unknowns and variables of other inductions there were on entry.
    older: [u32; 3],
    /// Those of an induction over calls.
    forgotten: std::ops::RangeInclusive<u32>,
}

impl Horizon {
    pub fn is_older(&self, terms: &Terms, variable: Term) -> bool {
        let [inputs, unknowns, generalised] = self.older;
        match terms.op(variable) {
            Some(Op::Var(Var { role: Role::Input, index })) => index < inputs,
            Some(Op::Var(Var { role: Role::Image | Role::Function, .. })) => true,
            Some(Op::Var(Var { role: Role::Unknown, index })) => {
                index < unknowns
                    || (FIRST_OF_INDUCTION..generalised).contains(&index)
                    || self.forgotten.contains(&index)
            }
            _ => false,
        }
    }

    /// Whether `term` changes only through `changing`. An input that the body takes is new each time.
    pub fn is_fixed(&self, terms: &Terms, term: Term, changing: &[Term]) -> bool {
        terms
            .variables(&[term])
            .into_iter()
            .all(|variable| changing.contains(&variable) || self.is_older(terms, variable))
    }
}

/// One run of a body stands for all, so its inputs may take the numbers of the first.
pub fn is_count<C>(location: Location<C>) -> bool {
    matches!(location, Location::Cell(Key::InputCount | Key::UnknownCount))
}

pub fn mentions(terms: &Terms, term: Term, parts: &[Term]) -> bool {
    terms.nodes(&[term]).iter().any(|node| parts.contains(node))
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn fresh_variable(&mut self, sort: Sort) -> Term {
        let number = self.pass.variables.replace(self.pass.variables.get() + 1);
        self.explorer.terms.var(Role::Unknown, FIRST_OF_INDUCTION + number, sort)
    }

    pub(super) fn horizon(&mut self, entry: &State<M>) -> Horizon {
        let [inputs, unknowns] = [Key::InputCount, Key::UnknownCount].map(|key| {
            let count = self.explorer.read(entry, Location::Cell(key));
            self.explorer.terms.value(count).unwrap_or(U256::ZERO).saturating_to()
        });
        let older = [inputs, unknowns, FIRST_OF_INDUCTION + self.pass.variables.get()];
        Horizon { older, forgotten: self.explorer.fresh_names() }
    }
}
