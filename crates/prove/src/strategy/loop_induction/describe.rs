//! An invariant in words.

use super::horizon::mentions;
use super::objects::is_reference;
use super::shape::{Part, Shape};
use super::{Prover, number_theory};
use crate::Induction;
use everypath_exec::{Function, Machine, Path, Site, State, name_of_location, spell};
use everypath_solver::Answer;
use everypath_term::{Op, Role, Term, Var};
use std::time::Duration;

const MOST_SHOWN: usize = 12;
const TIMEOUT_TO_TIDY: Duration = Duration::from_millis(20);

impl<M: Machine> Prover<'_, '_, M> {
    /// Leaves out the claims that follow from the others, the last first, but none that `is_given`.
    pub(super) fn without_implied(
        &mut self,
        path: &Path,
        claims: &[Term],
        is_given: impl Fn(Term) -> bool,
    ) -> Vec<Term> {
        let mut needed = claims.to_vec();
        for &claim in claims.iter().rev().filter(|&&claim| !is_given(claim)).take(4 * MOST_SHOWN) {
            let others: Vec<Term> = needed.iter().copied().filter(|&other| other != claim).collect();
            let denial = self.explorer.terms.not(claim);
            let conditions = [&path.conditions()[..], &others, &[denial]].concat();
            if matches!(self.explorer.check(&conditions, TIMEOUT_TO_TIDY), Answer::Unsat) {
                needed = others;
            }
        }
        needed
    }

    /// A claim with one of the `bound` variables holds for all its values.
    pub(super) fn describe(
        &mut self,
        entry: &State<M>,
        shape: &Shape<M::Cell>,
        (invariant, bound): (&[Term], &[Term]),
        given: &[(Term, String)],
        measure: Option<Term>,
    ) -> Induction<Site<M>> {
        let text_of = |claim: Term| given.iter().find(|(other, _)| *other == claim).map(|(_, text)| text.clone());
        // What a reference may refer to has no words but those of its encoding.
        let mut shown = invariant.to_vec();
        shown.retain(|&claim| !self.explorer.terms.nodes(&[claim]).into_iter().any(is_reference::<M>));
        let mut needed = self.without_implied(&entry.path, &shown, |claim| text_of(claim).is_some());
        needed.sort_by_key(|&claim| !mentions(&self.explorer.terms, claim, bound));

        let (machine, terms) = (&self.explorer.engine.machine, &self.explorer.terms);
        let name_of_input = |variable: Term| match terms.op(variable) {
            Some(Op::Var(Var { role: Role::Input, index })) => machine.name_of_input(index),
            _ => None,
        };
        let name_of_part = |part: &Part<M::Cell>| {
            let index =
                part.index.map_or_else(String::new, |index| format!("[{}]", spell(terms, index, &name_of_input)));
            name_of_location(machine, part.location) + &index
        };
        let name = |term: Term| match shape.parts.iter().find(|part| part.gain.is_none() && part.value == term) {
            Some(part) => Some(name_of_part(part)),
            None if term == shape.iterations => Some("k".into()),
            None if bound.contains(&term) => Some("j".into()),
            None if term == shape.triangle => Some("(0 + 1 + ... + (k - 1))".into()),
            None => match Function::called_by(terms, term) {
                Some((_, args)) => {
                    let name = |term| if term == shape.iterations { Some("k".into()) } else { name_of_input(term) };
                    let args = args.iter().map(|&arg| spell(terms, arg, &name)).collect::<Vec<_>>().join(", ");
                    Some(format!("the recursion{} at ({args})", if term.is_bool() { " returns" } else { "" }))
                }
                None => name_of_input(term).or_else(|| number_theory::name_of(terms, term)),
            },
        };
        let closed = shape.parts.iter().filter(|part| part.gain.is_some());
        let closed = closed.map(|part| format!("{} == {}", name_of_part(part), spell(terms, part.value, &name)));
        let (own, inferred): (Vec<Term>, Vec<Term>) = needed.into_iter().partition(|&claim| text_of(claim).is_some());
        let inferred = inferred.into_iter().map(|claim| match spell(terms, claim, &name) {
            text if mentions(terms, claim, bound) => format!("(for all j, {text})"),
            text => text,
        });
        let mut claims: Vec<String> = own.into_iter().filter_map(text_of).chain(closed).chain(inferred).collect();
        if claims.len() > MOST_SHOWN {
            let more = claims.split_off(MOST_SHOWN).len();
            claims.push(format!("{more} more"));
        }
        Induction {
            sites: self.explorer.context.backtrace(entry),
            invariant: claims,
            measure: measure.map(|measure| spell(terms, measure, &name)),
        }
    }
}
