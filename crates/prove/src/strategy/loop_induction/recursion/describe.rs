//! A contract in words.

use super::super::Prover;
use super::super::horizon::mentions;
use super::shape::{Contract, Slot};
use crate::{Induction, Method};
use everypath_exec::{Function, Location, Machine, Path, Site, SummaryKey, name_of_location, spell};
use everypath_term::Term;

const MOST_SHOWN: usize = 6;

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn describe_contract(
        &mut self,
        key: &SummaryKey<M>,
        contract: &Contract<M>,
        start: &Path,
        postconditions: &[Vec<Term>],
        measure: Option<&[Term]>,
    ) -> Method<Site<M>> {
        let mut claims = Vec::new();
        for (outcome, conjuncts) in
            contract.outcomes.iter().zip(postconditions).filter(|(_, it)| !it.contains(&Term::FALSE))
        {
            let (terms, open) = (&self.explorer.terms, outcome.open());
            let is_definition =
                |&claim: &Term| terms.nodes(&[claim]).iter().any(|&node| Function::called_by(terms, node).is_some());
            let mut own: Vec<Term> =
                conjuncts.iter().copied().filter(|it| mentions(terms, *it, &open) && !is_definition(it)).collect();
            own.sort_by_key(|&claim| terms.op(claim) != Some(everypath_term::Op::Eq));
            claims.extend(self.without_implied(start, &own, |_| false));
        }
        let (machine, terms) = (&self.explorer.engine.machine, &self.explorer.terms);
        let name = |term: Term| {
            let mut outputs =
                contract.outcomes.iter().flat_map(|outcome| &outcome.outputs).filter(|output| output.is_open);
            if let Some(output) = outputs.find(|output| output.value == term) {
                return Some(match output.slot {
                    Slot::Result(_) | Slot::At(Location::Stack(_)) => "result".into(),
                    Slot::At(location) => format!("{} afterwards", name_of_location(machine, location)),
                });
            }
            let position = contract.parameters.iter().position(|part| part.value == term)?;
            Some(name_of_location(machine, contract.parameters[position].location))
        };
        let spelled =
            |all: &[Term]| all.iter().take(MOST_SHOWN).map(|&term| spell(terms, term, &name)).collect::<Vec<_>>();
        let measure = measure.filter(|parts| !parts.is_empty()).map(|parts| spelled(parts).join(", or else "));
        let sites = vec![Site { routine: key.routine.clone(), pc: 0 }];
        Method::RecursionInduction(
            machine.name_of_subject(key),
            Induction { sites, invariant: spelled(&claims), measure },
        )
    }
}
