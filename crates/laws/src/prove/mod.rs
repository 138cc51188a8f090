//! Proves a law by SMT. Every model that the solver gives is run, and only a failing run refutes.

mod closed_forms;
mod congruences;
mod conjectures;
mod goal;
mod logic;
mod smt;
mod termination;

pub use logic::Recursion;
pub use termination::groups;

use crate::program::{Expr, Law, Op, POWER, Program, Relation, Type};
use crate::trials::{Tester, Violation};
use crate::value::{Function, Value};
use everypath_solver::{Backend, Dialogue, Doubt};
use everypath_wasm::Kind;
use goal::{Claim, Induction};
use logic::{Id, Logic, TRUE};
use num_bigint::BigInt;
use smt::Tactic;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

const PATIENCE_FOR_GUESSES: Duration = Duration::from_millis(300);

pub struct Prover<'p, 't> {
    logic: Logic<'p>,
    law: &'p Law,
    functions: BTreeSet<usize>,
    dialogue: Dialogue<'p>,
    pub tester: &'t mut Tester<'p>,
    pub deadline: Instant,
    /// Each with its name, if it is a law.
    lemmas: Vec<(Claim, Option<&'p str>)>,
    /// The queries that had a model, which more time would not change.
    satisfiable: BTreeSet<Vec<Id>>,
    pub doubt: Option<Doubt>,
}

/// How a claim was proved, in words.
type Proof = Result<Option<String>, Violation>;

fn fits(logic: &mut Logic<'_>, value: Id, kind: Kind) -> Id {
    let half: BigInt = BigInt::from(1) << if kind == Kind::I32 { 31 } else { 63 };
    let (least, limit) = (logic.int(-&half), logic.int(half));
    let (above, below) = (logic.compare(value, Relation::AtLeast, least), logic.compare(value, Relation::Less, limit));
    logic.and(above, below)
}

/// For each variable of `law`, whether it is an Int that the first conditions of the premise keep within 64 bits.
pub fn confined(program: &Program, law: &Law, backend: &Backend) -> Vec<bool> {
    let (mut logic, mut dialogue) = (Logic::new(program, Vec::new()), Dialogue::new(backend));
    let variables: Vec<Id> = law.variables.iter().enumerate().map(|(at, v)| logic.variable(at, v.ty)).collect();
    let is_simple = |part: &&Expr| !part.is_partial() && !matches!(part.op, Op::Call(_) | Op::Import(_) | Op::Power);
    let conditions = law.premise.conjuncts().into_iter().take_while(|it| it.parts().iter().all(is_simple));
    let facts: Vec<Id> = conditions.map(|condition| logic.meaning(condition, &variables).0).collect();
    let mut is_confined = |id: Id| {
        let fits = fits(&mut logic, id, Kind::I64);
        let facts = [&facts[..], &[logic.not(fits)]].concat();
        smt::solve(&mut dialogue, &logic, (&facts, &[]), Tactic::Expand, Duration::from_secs(2)) == Ok(None)
    };
    let is_unbounded = law.variables.iter().map(|variable| variable.ty == Type::Int && variable.kind.is_none());
    is_unbounded.zip(variables).map(|(is_unbounded, id)| is_unbounded && is_confined(id)).collect()
}

impl<'p, 't> Prover<'p, 't> {
    pub fn new(
        program: &'p Program,
        law: &'p Law,
        backend: &'p Backend,
        tester: &'t mut Tester<'p>,
        deadline: Instant,
    ) -> Self {
        let mut logic = Logic::new(program, vec![Recursion::default(); program.functions.len()]);
        let (functions, mut dialogue) = (program.reached([&law.premise, &law.claim]), Dialogue::new(backend));
        let now = Instant::now();
        termination::analyse(&mut logic, &functions, &mut dialogue, now + deadline.saturating_duration_since(now) / 2);
        let (lemmas, satisfiable) = Default::default();
        Prover { logic, law, functions, dialogue, tester, deadline, lemmas, satisfiable, doubt: None }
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
            let fits = fits(logic, id, kind);
            in_range = logic.and(in_range, fits);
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
        let program = self.logic.program;
        let shared = &program.subjects(other) & &program.subjects(self.law);
        shared.into_iter().any(|function| self.logic.recursion[function].is_recursive)
    }

    /// `lemma` must be proved, and `recursion` is what its proof found out.
    pub fn learn(&mut self, lemma: &'p Law, recursion: &[Recursion]) {
        let theirs = self.logic.program.reached([&lemma.premise, &lemma.claim]);
        let is_known =
            |function: &usize| self.functions.contains(function) || self.logic.recursion[*function].is_recursive;
        let (known, new): (Vec<usize>, Vec<usize>) = theirs.into_iter().partition(is_known);
        // Both proofs must agree on which calls count as returning.
        if known.into_iter().any(|function| self.logic.recursion[function].domain != recursion[function].domain) {
            return;
        }
        new.into_iter().for_each(|function| self.logic.recursion[function] = recursion[function].clone());
        let [claim, _] = self.claims(lemma);
        self.lemmas.push((claim, Some(&lemma.name)));
    }

    pub fn guess_lemmas(&mut self) -> Result<(), Violation> {
        let program = self.logic.program;
        let mut functions = groups(program, &program.subjects(self.law)).concat();
        functions.retain(|&function| self.logic.recursion[function].is_recursive);
        for &function in &functions {
            let is_proved = |prover: &mut Self, conjecture: Claim| {
                let is_proved = prover.search(&conjecture, &[1, 2], PATIENCE_FOR_GUESSES, false)?.is_some();
                prover.lemmas.extend(is_proved.then_some((conjecture, None)));
                Ok(is_proved)
            };
            for conjecture in self.logic.conjectures(function, &functions) {
                is_proved(self, conjecture)?;
            }
            let forms = if function == POWER { Vec::new() } else { self.logic.closed_forms(function) };
            for form in forms {
                if is_proved(self, form)? {
                    break;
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
            if !self.is_impossible(facts, None, Tactic::Expand, patience)? {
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
            && (self.logic.below(&denial).into_iter())
                .all(|id| !matches!(self.logic.parts(id).0, Some(Op::ToFloat | Op::Truncate)));
        is_exact && self.satisfiable.contains(&denial)
    }

    fn search(&mut self, claim: &Claim, depths: &[usize], patience: Duration, is_law: bool) -> Proof {
        let inductions = self.logic.inductions(claim);
        let lemmas: Vec<Claim> = self.lemmas.iter().map(|(lemma, _)| lemma.clone()).collect();
        let is_plain = self.logic.applications(&[claim.formula]).is_empty();
        let has_floats = self.logic.below(&[claim.formula]).iter().any(|id| self.logic.nodes[id.0].ty == Type::Float);
        let tactics: &[Tactic] = match (has_floats, is_plain) {
            (true, _) => &[Tactic::Usual, Tactic::Expand],
            (_, true) => &[Tactic::Expand, Tactic::Usual],
            _ => &[Tactic::Simplex, Tactic::Expand],
        };
        let plans: Vec<Option<&Induction>> =
            if inductions.is_empty() { vec![None] } else { inductions.iter().map(Some).collect() };
        for &depth in if is_plain { &depths[..1] } else { depths } {
            for (tactic, &plan) in tactics.iter().flat_map(|&tactic| plans.iter().map(move |plan| (tactic, plan))) {
                if Instant::now() >= self.deadline {
                    self.doubt = Some(Doubt::TimedOut);
                    return Ok(None);
                }
                let facts = self.logic.denial(claim, plan, &lemmas, depth);
                if self.is_impossible(facts, is_law.then_some(&claim.variables), tactic, patience)? {
                    return Ok(Some(self.describe(plan, is_plain)));
                }
            }
        }
        Ok(None)
    }

    fn describe(&self, plan: Option<&Induction>, is_plain: bool) -> String {
        let mut words = String::from("by Z3");
        words.extend(plan.map(|plan| match plan.function {
            POWER => ", with induction on the exponent".into(),
            function => format!(", with induction along {}", self.logic.program.functions[function].name),
        }));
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
        variables: Option<&[Id]>,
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
        let mut free_calls = if variables.is_none() { Vec::new() } else { self.logic.below(&facts) };
        free_calls.retain(|&id| matches!(self.logic.parts(id).0, Some(Op::Free(_))));
        let arguments = free_calls.iter().flat_map(|&call| self.logic.parts(call).1);
        let wanted: Vec<Id> = variables.into_iter().flatten().chain(&free_calls).chain(arguments).copied().collect();
        match smt::solve(&mut self.dialogue, &self.logic, (&facts, &wanted), tactic, patience) {
            Ok(None) => return Ok(true),
            Ok(Some(model)) => {
                let values: Option<Vec<Value>> =
                    variables.and_then(|all| all.iter().map(|id| model.get(id).cloned()).collect());
                if let Some(values) = values.filter(|_| !wanted.is_empty()) {
                    let tables = (0..self.law.free_functions.len()).map(|free| self.table(free, &free_calls, &model));
                    self.tester.replay(values.into_iter().chain(tables).collect(), facts.len() == 1)?;
                }
                self.satisfiable.insert(facts);
            }
            Err(doubt) => self.doubt = Some(doubt),
        }
        Ok(false)
    }

    /// What a model says about the free function with this number.
    fn table(&self, number: usize, calls: &[Id], model: &BTreeMap<Id, Value>) -> Value {
        let integer = |id: &Id| if let Some(Value::Int(value)) = model.get(id) { Some(value.clone()) } else { None };
        let own = calls.iter().filter(|&&call| self.logic.parts(call).0 == Some(&Op::Free(number)));
        let row =
            |call: &Id| Some((self.logic.parts(*call).1.iter().map(integer).collect::<Option<_>>()?, integer(call)?));
        Value::Function(Function::Table(own.filter_map(row).collect()))
    }
}
