//! A property of pure functions that was proved, and that other proofs may assume.

use crate::{Method, Proof, Report, Verdict};
use everypath_exec::{Assumption, Functions, Machine, Premises, Statement};
use std::sync::Arc;

#[derive(Clone)]
pub struct ProvedLemma {
    pub(crate) statement: Arc<Statement>,
    /// Its own, and those of the lemmas that it rests on.
    names: Vec<String>,
    premises: Premises,
}

impl ProvedLemma {
    /// `report` and `statement` are of one property. `None` unless that is proved, for inputs of any origin.
    pub fn new<M: Machine>(name: &str, statement: Arc<Statement>, report: &Report<M>) -> Option<ProvedLemma> {
        let Verdict::Proved(Proof { premises, methods, .. }) = report.verdict() else { return None };
        // That restricts the property's own inputs, and no others.
        if premises.assumptions.iter().any(|assumption| matches!(assumption, Assumption::NoPreimage(_))) {
            return None;
        }
        let used = methods
            .iter()
            .filter_map(|method| if let Method::Lemma(name) = method { Some(name.clone()) } else { None });
        Some(ProvedLemma { statement, names: used.chain([name.into()]).collect(), premises: premises.clone() })
    }

    pub fn speaks_of(&self, functions: &Functions) -> bool {
        !self.statement.functions.is_disjoint(functions)
    }

    pub(crate) fn support<S>(&self, proof: &mut Proof<S>) {
        proof.premises.add(self.premises.clone());
        for name in &self.names {
            if !proof.methods.iter().any(|method| matches!(method, Method::Lemma(known) if known == name)) {
                proof.methods.push(Method::Lemma(name.clone()));
            }
        }
    }
}
