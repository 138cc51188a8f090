//! Proves a law by SMT. Every model that the solver gives is run, and only a failing run refutes.

mod accumulators;
mod bits;
mod closed_forms;
mod congruences;
mod conjectures;
mod constants;
mod goal;
mod logic;
mod observers;
mod sizes;
mod symbols;
mod termination;

pub use logic::Recursion;
pub use termination::groups;

use crate::alarm::GRACE;
use crate::decide::{Report, stated};
use crate::program::{Expr, Law, Op, POWER, Program, Relation, Type};
use crate::random_tests::{Tester, Violation};
use crate::value::{Function, Value};
use accumulators::Generalisation;
use everypath_exec::Gap;
use everypath_prove::Budget;
use everypath_solver::{Backend, Doubt};
use everypath_term::{Evaluator, Model, Term};
use everypath_wasm::Kind;
use goal::{Claim, Induction};
use logic::Logic;
use num_bigint::BigInt;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};
use symbols::Symbol;

const TIMEOUT_FOR_GUESSES: Duration = Duration::from_millis(300);

pub struct Prover<'p, 't> {
    logic: Logic<'p>,
    law: &'p Law,
    functions: BTreeSet<usize>,
    tester: &'t RefCell<Tester<'p>>,
    deadline: Instant,
    /// Each with its name, if it is a law.
    lemmas: Vec<(Claim, Option<&'p str>)>,
    /// The queries that had a model, which more time would not change.
    satisfiable: BTreeSet<Vec<Term>>,
    pub doubt: Option<Doubt>,
}

/// A report comes only with a proof.
type Proof = Result<Option<Report>, Violation>;

fn fits(logic: &mut Logic<'_>, value: Term, kind: Kind) -> Term {
    let half: BigInt = BigInt::from(1) << if kind == Kind::I32 { 31 } else { 63 };
    let (least, limit) = (logic.terms.integer(-&half), logic.terms.integer(half));
    let (above, below) = (logic.compare(value, Relation::AtLeast, least), logic.compare(value, Relation::Less, limit));
    logic.terms.and(above, below)
}

/// For each variable of `law`, whether it is an Int that the first conditions of the premise keep within 64 bits.
pub fn confined(program: &Program, law: &Law, backend: &Arc<Backend>, budget: &Budget) -> Vec<bool> {
    let mut logic = Logic::new(program, backend, budget.deadline);
    let variables = logic.variables(law.variables.iter().map(|variable| variable.ty));
    let is_simple = |part: &&Expr| !part.is_partial() && !matches!(part.op, Op::Call(_) | Op::Import(_) | Op::Power);
    let conditions = law.premise.conjuncts().into_iter().take_while(|it| it.parts().iter().all(is_simple));
    let facts: Vec<Term> = conditions.map(|condition| logic.meaning(condition, &variables).0).collect();
    let premise = logic.terms.all(facts);
    let mut is_confined = |term: Term| {
        let fits = fits(&mut logic, term, Kind::I64);
        let claim = logic.terms.implies(premise, fits);
        logic.is_valid(claim, Duration::from_secs(2).min(budget.time_left()))
    };
    let is_unbounded = law.variables.iter().map(|variable| variable.ty == Type::Int && variable.kind.is_none());
    is_unbounded.zip(variables).map(|(is_unbounded, term)| is_unbounded && is_confined(term)).collect()
}

impl<'p, 't> Prover<'p, 't> {
    pub fn new(
        program: &'p Program,
        law: &'p Law,
        backend: &Arc<Backend>,
        tester: &'t RefCell<Tester<'p>>,
        budget: &Budget,
    ) -> Self {
        let (mut logic, functions) =
            (Logic::new(program, backend, budget.deadline), program.reached([&law.premise, &law.claim]));
        let (now, deadline) = (Instant::now(), budget.deadline);
        logic.solver.pacer = budget.limits().pacer;
        let sizes = termination::analyse(&mut logic, &functions, now + deadline.saturating_duration_since(now) / 2);
        let (lemmas, satisfiable) = (sizes.into_iter().map(|lemma| (lemma, None)).collect(), BTreeSet::new());
        Prover { logic, law, functions, tester, deadline, lemmas, satisfiable, doubt: None }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn set_deadline(&mut self, deadline: Instant) {
        (self.deadline, self.logic.terms.alarm) = (deadline, Some(deadline + GRACE));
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
        let variables = logic.variables(law.variables.iter().map(|variable| variable.ty));
        let mut in_range = Term::TRUE;
        for (variable, &term) in law.variables.iter().zip(&variables) {
            let Some(kind) = variable.kind else { continue };
            let fits = fits(logic, term, kind);
            in_range = logic.terms.and(in_range, fits);
        }
        let (premise, premise_returns) = logic.meaning(&law.premise, &variables);
        let (claim, claim_returns) = logic.meaning(&law.claim, &variables);
        let claim = logic.terms.and(claim_returns, claim);
        [logic.terms.implies(premise, claim), logic.terms.not(premise)].map(|formula| {
            let formula = logic.terms.and(premise_returns, formula);
            Claim { formula: logic.terms.implies(in_range, formula), variables: variables.clone() }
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

    /// Callees come first.
    fn recursive_among(&self, subjects: &BTreeSet<usize>) -> Vec<usize> {
        let program = self.logic.program;
        let mut functions = groups(program, subjects).concat();
        functions.retain(|&function| self.logic.recursion[function].is_recursive);
        functions
    }

    /// Keeps `conjecture` as a lemma, if it can be proved.
    fn adopt(&mut self, conjecture: Claim) -> Result<bool, Violation> {
        let is_proved = self.search(&conjecture, &[1, 2], TIMEOUT_FOR_GUESSES, false)?.is_some();
        self.lemmas.extend(is_proved.then_some((conjecture, None)));
        Ok(is_proved)
    }

    pub fn guess_lemmas(&mut self) -> Result<(), Violation> {
        let functions = self.recursive_among(&self.logic.program.subjects(self.law));
        for &function in &functions {
            for conjecture in self.logic.conjectures(function, &functions) {
                self.adopt(conjecture)?;
            }
            let forms = if function == POWER { Vec::new() } else { self.logic.closed_forms(function) };
            for form in forms {
                if self.adopt(form)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A second round of guesses, about pairs of functions over lists. Returns whether any was proved.
    pub fn guess_observations(&mut self) -> Result<bool, Violation> {
        let (program, before) = (self.logic.program, self.lemmas.len());
        let formulas: Vec<Term> = self.lemmas.iter().map(|(lemma, _)| lemma.formula).collect();
        let calls: Vec<Expr> =
            self.logic.applications(&formulas).into_iter().map(|(it, _)| Op::Call(it).of([])).collect();
        let functions = self.recursive_among(&(&program.reached(&calls) | &self.functions));
        for conjecture in self.logic.observations(&functions) {
            self.adopt(conjecture)?;
        }
        Ok(self.lemmas.len() > before)
    }

    /// By an invariant of one of its tail recursions.
    pub fn prove_more_generally(&mut self, timeout: Duration) -> Proof {
        let [claim, _] = self.claims(self.law);
        let lemmas: Vec<Claim> = self.lemmas.iter().map(|(lemma, _)| lemma.clone()).collect();
        let time_to_guess = TIMEOUT_FOR_GUESSES.min(self.deadline.saturating_duration_since(Instant::now()));
        for Generalisation { function, step, conclusion } in self.logic.generalisations(&claim, time_to_guess) {
            let mut proofs = Vec::new();
            for part in [conclusion, step] {
                let facts = self.logic.denial(&part, None, &lemmas, 2);
                proofs.extend(self.refute(facts, None, timeout)?);
            }
            if let Ok([conclusion, step]) = <[Report; 2]>::try_from(proofs) {
                let name = &self.logic.program.functions[function].name;
                let method =
                    format!("{}, with induction on the turns of {name}, whose accumulators it described", self.means());
                return Ok(Some(conclusion.and(step).by(stated(method))));
            }
        }
        Ok(None)
    }

    /// `timeout` is for each query.
    pub fn prove(&mut self, depths: &[usize], timeout: Duration) -> Proof {
        let [claim, _] = self.claims(self.law);
        if let Some(proof) = self.search(&claim, depths, timeout, true)? {
            return Ok(Some(proof));
        }
        let mut proofs = Vec::new();
        for case in self.logic.by_residues(&claim) {
            let facts = self.logic.denial(&case, None, &[], 1);
            let Some(proof) = self.refute(facts, None, timeout)? else { return Ok(None) };
            proofs.push(proof);
        }
        let method = format!("{}, in {} cases of remainders", self.means(), proofs.len());
        Ok(proofs.into_iter().reduce(Report::and).map(|proof| proof.by(stated(method))))
    }

    /// On the way, the tester may come upon an input for which the premise is true.
    pub fn prove_premise_false(&mut self, timeout: Duration) -> Proof {
        let [_, never] = self.claims(self.law);
        self.search(&never, &[2], timeout, true)
    }

    /// Whether the last queries about the premise showed it to be satisfiable.
    pub fn premise_has_model(&mut self) -> bool {
        let [_, never] = self.claims(self.law);
        let denial = vec![self.logic.terms.not(never.formula)];
        let is_exact = Symbol::below(&self.logic.terms, &denial).iter().all(|found| matches!(found.0, Symbol::Free(_)));
        is_exact && self.satisfiable.contains(&denial)
    }

    fn search(&mut self, claim: &Claim, depths: &[usize], timeout: Duration, is_law: bool) -> Proof {
        let inductions = self.logic.inductions(claim);
        let lemmas: Vec<Claim> = self.lemmas.iter().map(|(lemma, _)| lemma.clone()).collect();
        let is_plain = self.logic.applications(&[claim.formula]).is_empty();
        let plans: Vec<Option<&Induction>> =
            if inductions.is_empty() { vec![None] } else { inductions.iter().map(Some).collect() };
        for &depth in if is_plain { &depths[..1] } else { depths } {
            for &plan in &plans {
                if Instant::now() >= self.deadline {
                    self.doubt = Some(Doubt::TimedOut);
                    return Ok(None);
                }
                self.logic.terms.unwind_if_exhausted();
                let facts = self.logic.denial(claim, plan, &lemmas, depth);
                if let Some(proof) = self.refute(facts, is_law.then_some(&claim.variables), timeout)? {
                    return Ok(Some(proof.by(stated(self.describe(plan, is_plain)))));
                }
            }
        }
        Ok(None)
    }

    fn means(&self) -> &'static str {
        if self.logic.solver.stats.sent == 0 { "by simplification" } else { "by Z3" }
    }

    fn describe(&self, plan: Option<&Induction>, is_plain: bool) -> String {
        let mut words = String::from(self.means());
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
    fn refute(&mut self, facts: Vec<Term>, variables: Option<&[Term]>, timeout: Duration) -> Proof {
        let timeout = timeout.min(self.deadline.saturating_duration_since(Instant::now()));
        if self.satisfiable.contains(&facts) {
            return Ok(None);
        } else if timeout.is_zero() {
            self.doubt = Some(Doubt::TimedOut);
            return Ok(None);
        }
        match self.logic.refute(&facts, timeout) {
            Ok(report) => match report.gap() {
                None => return Ok(Some(report)),
                Some(Gap::Undecided(doubt)) => self.doubt = Some(doubt.clone()),
                Some(_) => {}
            },
            Err(model) => {
                if let Some(variables) = variables.filter(|_| !self.law.is_closed()) {
                    self.tester.borrow_mut().replay(self.instance(variables, &facts, &model), facts.len() == 1)?;
                }
                self.satisfiable.insert(facts);
            }
        }
        Ok(None)
    }

    /// What a model of `facts` says about the law's variables and free functions.
    fn instance(&self, variables: &[Term], facts: &[Term], model: &Model) -> Vec<Value> {
        let (terms, mut evaluator) = (&self.logic.terms, Evaluator::default());
        let mut value = |&term: &Term| evaluator.any_value(terms, model, term);
        let mut instance: Vec<Value> = variables.iter().map(&mut value).map(runnable).collect();
        let mut integer = |term: &Term| match value(term) {
            everypath_term::Value::Int(integer) => integer,
            other => unreachable!("a free function has only integers, not {other:?}"),
        };
        let mut tables = vec![BTreeMap::new(); self.law.free_functions.len()];
        for term in terms.nodes(facts) {
            // A lemma's free functions may be more than the law's.
            if let Some((Symbol::Free(number), args)) = Symbol::of(terms, term)
                && let Some(table) = tables.get_mut(number)
            {
                table.insert(args.iter().map(&mut integer).collect(), integer(&term));
            }
        }
        instance.extend(tables.into_iter().map(|table| Value::Function(Function::Table(table))));
        instance
    }
}

fn runnable(value: everypath_term::Value) -> Value {
    match value {
        everypath_term::Value::Int(integer) => Value::Int(integer),
        everypath_term::Value::Word(bits) => Value::Float(f64::from_bits(bits.to())),
        everypath_term::Value::List(items) => Value::List(items.into_iter().map(runnable).collect()),
        everypath_term::Value::Opaque(_) => unreachable!("a law has no arrays"),
    }
}
