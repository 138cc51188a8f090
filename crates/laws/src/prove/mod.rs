//! Proves a law by SMT. Every model that the solver gives is run, and only a failing run refutes.

mod conjectures;
mod goal;
mod logic;
mod smt;
mod termination;

pub use logic::Recursion;
pub use termination::groups;

use crate::program::{Law, Program, Relation};
use crate::trials::{Tester, Violation};
use everypath_solver::{Backend, Doubt};
use everypath_wasm::Kind;
use goal::{Claim, Induction};
use logic::{Id, Logic, TRUE};
use num_bigint::BigInt;
use smt::Tactic;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const PATIENCE_FOR_GUESSES: Duration = Duration::from_millis(300);

pub struct Prover<'p, 't> {
    logic: Logic<'p>,
    law: &'p Law,
    functions: BTreeSet<usize>,
    backend: &'p Backend,
    pub tester: &'t mut Tester<'p>,
    deadline: Instant,
    /// Each with its name, if it is a law.
    lemmas: Vec<(Claim, Option<&'p str>)>,
    /// The queries that had a model, which more time would not change.
    satisfiable: BTreeSet<Vec<Id>>,
    pub doubt: Option<Doubt>,
}

/// How a claim was proved, in words.
type Proof = Result<Option<String>, Violation>;

impl<'p, 't> Prover<'p, 't> {
    pub fn new(
        program: &'p Program,
        law: &'p Law,
        backend: &'p Backend,
        tester: &'t mut Tester<'p>,
        deadline: Instant,
    ) -> Self {
        let mut logic = Logic::new(program, vec![Recursion::default(); program.functions.len()]);
        let functions = program.reached([&law.premise, &law.claim]);
        termination::analyse(&mut logic, &functions, backend, deadline);
        let (lemmas, satisfiable) = Default::default();
        Prover { logic, law, functions, backend, tester, deadline, lemmas, satisfiable, doubt: None }
    }

    pub fn recursion(&self) -> &[Recursion] {
        &self.logic.recursion
    }

    /// A function of the law that is not known to return on every input, and whether it is on some.
    pub fn partial_function(&self) -> Option<(&'p str, bool)> {
        let known = self.functions.iter().map(|&function| (function, &self.logic.recursion[function]));
        let partial =
            known.filter(|(_, known)| known.is_recursive && (known.measure.is_none() || known.domain.is_some()));
        partial
            .map(|(f, known)| (&self.logic.program.functions[f].name[..], known.measure.is_some()))
            .min_by_key(|found| found.1)
    }

    /// The law, and that its premise is never true.
    fn claims(&mut self, law: &Law) -> [Claim; 2] {
        let logic = &mut self.logic;
        let variables: Vec<Id> = law.variables.iter().enumerate().map(|(at, v)| logic.variable(at, v.ty)).collect();
        let mut in_range = TRUE;
        for (variable, &id) in law.variables.iter().zip(&variables) {
            let Some(kind) = variable.kind else { continue };
            let half: BigInt = BigInt::from(1) << if kind == Kind::I32 { 31 } else { 63 };
            for (relation, bound) in [(Relation::AtLeast, logic.int(-&half)), (Relation::Less, logic.int(half))] {
                let holds = logic.compare(id, relation, bound);
                in_range = logic.and(in_range, holds);
            }
        }
        let (premise, premise_returns) = logic.meaning(&law.premise, &variables);
        let (claim, claim_returns) = logic.meaning(&law.claim, &variables);
        let claim = logic.and(claim_returns, claim);
        [logic.implies(premise, claim), logic.not(premise)].map(|formula| {
            let formula = logic.and(premise_returns, formula);
            Claim { formula: logic.implies(in_range, formula), variables: variables.clone() }
        })
    }

    /// Whether `other` says something about the recursive functions that this law uses.
    pub fn could_use(&self, other: &Law) -> bool {
        let theirs = self.logic.program.reached([&other.premise, &other.claim]);
        theirs.intersection(&self.functions).any(|&function| self.logic.recursion[function].is_recursive)
    }

    /// `lemma` must be proved, and `recursion` is what its proof found out.
    pub fn learn(&mut self, lemma: &'p Law, recursion: &[Recursion]) {
        let program = self.logic.program;
        for function in program.reached([&lemma.premise, &lemma.claim]) {
            if !self.functions.contains(&function) && !self.logic.recursion[function].is_recursive {
                self.logic.recursion[function] = recursion[function].clone();
            } else if self.logic.recursion[function].domain != recursion[function].domain {
                return;
            }
        }
        let [claim, _] = self.claims(lemma);
        self.lemmas.push((claim, Some(&lemma.name)));
    }

    pub fn guess_lemmas(&mut self) -> Result<(), Violation> {
        for function in groups(self.logic.program, &self.functions).concat() {
            let conjectures =
                if self.logic.recursion[function].is_recursive { self.logic.conjectures(function) } else { Vec::new() };
            for conjecture in conjectures {
                if self.search(&conjecture, &[2], PATIENCE_FOR_GUESSES, false)?.is_some() {
                    self.lemmas.push((conjecture, None));
                }
            }
        }
        Ok(())
    }

    /// `patience` is for each query.
    pub fn prove(&mut self, depths: &[usize], patience: Duration) -> Proof {
        let [claim, _] = self.claims(self.law);
        let proof = self.search(&claim, depths, patience, true)?;
        let cases = if proof.is_none() { self.logic.by_residues(&claim) } else { Vec::new() };
        for case in &cases {
            let facts = self.logic.denial(case, None, &[], 1);
            if !self.is_impossible(facts, &[], Tactic::Expand, patience)? {
                return Ok(None);
            }
        }
        Ok(proof.or_else(|| (!cases.is_empty()).then(|| format!("by Z3, in {} cases of remainders", cases.len()))))
    }

    /// Whether the premise is never true. On the way, the tester may come upon an input for which it is.
    pub fn is_vacuous(&mut self, patience: Duration) -> Result<bool, Violation> {
        let [_, never] = self.claims(self.law);
        Ok(self.search(&never, &[2], patience, true)?.is_some())
    }

    /// Whether the last queries about the premise showed it to be satisfiable.
    pub fn premise_has_model(&mut self) -> bool {
        let [_, never] = self.claims(self.law);
        let denial = vec![self.logic.not(never.formula)];
        let is_exact = self.logic.applications(&denial).is_empty()
            && self.logic.below(&denial).iter().all(|&id| {
                !matches!(self.logic.parts(id).0, Some(crate::program::Op::ToFloat | crate::program::Op::Truncate))
            });
        is_exact && self.satisfiable.contains(&denial)
    }

    fn search(&mut self, claim: &Claim, depths: &[usize], patience: Duration, is_law: bool) -> Proof {
        let inductions = self.logic.inductions(claim);
        let lemmas: Vec<Claim> = self.lemmas.iter().map(|(lemma, _)| lemma.clone()).collect();
        let is_plain = self.logic.applications(&[claim.formula]).is_empty();
        let tactics = if is_plain { [Tactic::Usual, Tactic::Expand] } else { [Tactic::Expand, Tactic::Usual] };
        let plans: Vec<Option<&Induction>> =
            if inductions.is_empty() { vec![None] } else { inductions.iter().map(Some).collect() };
        for &depth in if is_plain { &depths[..1] } else { depths } {
            for (tactic, &plan) in tactics.into_iter().flat_map(|tactic| plans.iter().map(move |plan| (tactic, plan))) {
                let facts = self.logic.denial(claim, plan, &lemmas, depth);
                if self.is_impossible(facts, if is_law { &claim.variables } else { &[] }, tactic, patience)? {
                    return Ok(Some(self.describe(plan, is_plain)));
                }
            }
        }
        Ok(None)
    }

    fn describe(&self, plan: Option<&Induction>, is_plain: bool) -> String {
        let mut words = String::from("by Z3");
        words.extend(
            plan.map(|plan| format!(", with induction along {}", self.logic.program.functions[plan.function].name)),
        );
        let laws: Vec<String> =
            self.lemmas.iter().filter_map(|(_, name)| name.map(|name| format!("`{name}`"))).collect();
        words.extend((!is_plain && !laws.is_empty()).then(|| format!(", given {}", laws.join(" and "))));
        words.extend((!is_plain && laws.len() < self.lemmas.len()).then_some(", and lemmas that it found and proved"));
        words
    }

    /// A model is run as a test, if there are `variables` to read from it.
    fn is_impossible(
        &mut self,
        facts: Vec<Id>,
        variables: &[Id],
        tactic: Tactic,
        patience: Duration,
    ) -> Result<bool, Violation> {
        let patience = patience.min(self.deadline.saturating_duration_since(Instant::now()));
        if self.satisfiable.contains(&facts) {
            return Ok(false);
        } else if patience.is_zero() {
            self.doubt = Some(Doubt::TimedOut);
            return Ok(false);
        }
        match smt::solve(self.backend, &self.logic, (&facts, variables), tactic, patience) {
            Ok(None) => return Ok(true),
            Ok(Some(values)) => {
                if !variables.is_empty() && values.len() == variables.len() {
                    self.tester.replay(&values, facts.len() == 1)?;
                }
                self.satisfiable.insert(facts);
            }
            Err(doubt) => self.doubt = Some(doubt),
        }
        Ok(false)
    }
}
