//! Houdini for loops and recursions that lie in each other.
//!
//! An inner invariant may need the outer one, and the other way round. So one dry run gives each an unknown predicate,
//! and collects the Horn clauses that they must meet. The largest solution among the candidates is only a guess: the
//! real run checks it.

use super::Prover;
use super::horizon::Horizon;
use everypath_exec::{FIRST_OF_INDUCTION, Machine, follows_links};
use everypath_term::{Role, Sort, Substitution, Term, Terms};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Clear of the variables that stand for values.
const BOUND_VARIABLE: u32 = FIRST_OF_INDUCTION + (1 << 30);

/// With a variable, it is made for all values of that.
#[derive(Clone, Copy, PartialEq)]
pub struct Claim {
    pub body: Term,
    pub variable: Option<Term>,
}

impl Claim {
    pub fn plain(body: Term) -> Claim {
        Claim { body, variable: None }
    }

    /// Its rank by the instances that a query needs of it.
    fn cost(self, terms: &Terms) -> u8 {
        u8::from(self.variable.is_some()) + u8::from(self.follows_links(terms))
    }

    pub fn follows_links(self, terms: &Terms) -> bool {
        self.variable.is_some_and(|variable| follows_links(terms, variable, self.body))
    }

    /// All claims share one variable of each sort. A goal then reads few cells, and so needs few instances.
    pub fn for_all(terms: &mut Terms, variable: Term, body: Term) -> Claim {
        let shared = bound_variable(terms, variable.width());
        Claim { body: Substitution::from_iter([(variable, shared)]).apply(terms, body), variable: Some(shared) }
    }
}

pub fn bound_variable(terms: &mut Terms, width: u16) -> Term {
    terms.var(Role::Unknown, BOUND_VARIABLE, Sort::Bits(width))
}

/// A conjunction of some of its candidates.
#[derive(Clone, Copy, PartialEq)]
pub struct Predicate(usize);

/// A condition of a path that stands for a predicate of some values.
struct Application {
    condition: Term,
    predicate: Predicate,
    instances: Vec<Term>,
}

/// The predicate follows from the premises. There is a goal for each of its candidates.
struct Clause {
    premises: Vec<Term>,
    predicate: Predicate,
    goals: Vec<Term>,
}

#[derive(Default)]
pub struct Clauses {
    candidates: Vec<Vec<Claim>>,
    applications: Vec<Application>,
    clauses: Vec<Clause>,
}

/// For each predicate, which of its candidates it has.
type Solution = Vec<Vec<bool>>;

impl Clauses {
    fn premises(&self, terms: &Terms, clause: &Clause, solution: &Solution) -> (Vec<Term>, Vec<[Term; 2]>) {
        let mentioned: FxHashSet<Term> =
            terms.variables(&[&clause.premises[..], &clause.goals].concat()).into_iter().collect();
        let (mut premises, mut implications) = (clause.premises.clone(), Vec::new());
        for Application { condition, predicate, instances } in &self.applications {
            let held = instances.iter().zip(&solution[predicate.0]).filter(|it| *it.1).map(|it| *it.0);
            if clause.premises.contains(condition) {
                premises.extend(held);
            } else if mentioned.contains(condition) {
                implications.extend(held.map(|instance| [*condition, instance]));
            }
        }
        (premises, implications)
    }
}

impl<M: Machine> Prover<'_, '_, M> {
    /// What `claims` say after `substitution`, as premises. Those about all cells are instantiated where `arrays` are read.
    pub(super) fn as_premises(
        &mut self,
        claims: &[Claim],
        substitution: &mut Substitution,
        arrays: &[Term],
    ) -> Vec<Term> {
        let premise = |claim: &Claim| {
            let body = substitution.apply(&mut self.explorer.terms, claim.body);
            let variable = claim.variable.filter(|it| self.explorer.terms.variables(&[body]).contains(it));
            variable.map_or(body, |variable| self.explorer.for_all_cells(variable, body, arrays))
        };
        claims.iter().map(premise).collect()
    }

    /// Those of `claims` that say something, and speak of nothing newer than `horizon` but what is `changing`. Each once.
    pub(super) fn well_formed(&self, horizon: &Horizon, changing: &[Term], mut claims: Vec<Claim>) -> Vec<Claim> {
        let mut seen = FxHashSet::default();
        claims.retain(|&Claim { body, variable }| {
            let changing = [changing, variable.as_slice()].concat();
            body != Term::TRUE && seen.insert(body) && horizon.is_fixed(&self.explorer.terms, body, &changing)
        });
        claims
    }

    /// Leaves those of `claims` that follow from `premises` after `substitution`.
    pub(super) fn keep_implied(&mut self, premises: &[Term], substitution: &mut Substitution, claims: &mut Vec<Claim>) {
        let mut bodies = Vec::from_iter(claims.iter().map(|claim| claim.body));
        while self.drop_some(premises, substitution, &mut bodies) {}
        claims.retain(|claim| bodies.contains(&claim.body));
    }

    /// Whether this run is the one that collects clauses.
    pub(super) fn is_collecting(&self) -> bool {
        self.pass.clauses.borrow().is_some()
    }

    /// Only while it `is_collecting`.
    pub(super) fn declare(&mut self, candidates: Vec<Claim>) -> Predicate {
        let mut clauses = self.pass.clauses.borrow_mut();
        let all = &mut clauses.as_mut().expect("clauses are being collected").candidates;
        all.push(candidates);
        Predicate(all.len() - 1)
    }

    fn candidates_of(&self, predicate: Predicate) -> Option<Vec<Claim>> {
        self.pass.clauses.borrow().as_ref().map(|clauses| clauses.candidates[predicate.0].clone())
    }

    /// A condition that stands for `predicate`. It says nothing in a dry run within the one that collects.
    pub(super) fn apply(&mut self, predicate: Predicate, substitution: &mut Substitution, arrays: &[Term]) -> Term {
        let Some(candidates) = self.candidates_of(predicate) else { return Term::TRUE };
        let instances = self.as_premises(&candidates, substitution, arrays);
        let application = Application { condition: self.fresh_variable(Sort::Bool), predicate, instances };
        let condition = application.condition;
        self.pass.clauses.borrow_mut().iter_mut().next().expect("it has candidates").applications.push(application);
        condition
    }

    pub(super) fn require(&mut self, predicate: Predicate, premises: Vec<Term>, substitution: &mut Substitution) {
        let Some(candidates) = self.candidates_of(predicate) else { return };
        let goals = candidates.iter().map(|claim| substitution.apply(&mut self.explorer.terms, claim.body)).collect();
        let clause = Clause { premises, predicate, goals };
        self.pass.clauses.borrow_mut().iter_mut().next().expect("it has candidates").clauses.push(clause);
    }

    /// What is left of the candidates of each predicate that the dry `run` returns.
    pub(super) fn solve_clauses<E>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<Vec<Predicate>, E>,
    ) -> Result<Vec<Vec<Claim>>, E> {
        let known = self.pass.shared_claims.borrow().len();
        let ((wanted, clauses), _) = self.dry(|prover| {
            prover.pass.clauses.replace(Some(Clauses::default()));
            (run(prover), prover.pass.clauses.take().unwrap_or_default())
        });
        self.pass.shared_claims.borrow_mut().truncate(known);
        let (wanted, mut kept) = (wanted?, Vec::from_iter(clauses.candidates.iter().map(|it| vec![false; it.len()])));
        // What holds without the costlier claims is not asked again with them.
        let costs =
            clauses.candidates.iter().map(|all| Vec::from_iter(all.iter().map(|it| it.cost(&self.explorer.terms))));
        let costs = Vec::from_iter(costs);
        for most in BTreeSet::from_iter(costs.iter().flatten()) {
            let admitted = |costs: &Vec<u8>| costs.iter().map(|cost| cost <= most).collect();
            let mut solution: Solution = costs.iter().map(admitted).collect();
            let mut is_stable = false;
            while !std::mem::replace(&mut is_stable, true) {
                for clause in &clauses.clauses {
                    while self.weaken_by(&clauses, clause, &kept, &mut solution) {
                        is_stable = false;
                    }
                }
            }
            kept = solution;
        }
        let left = |Predicate(at)| clauses.candidates[at].iter().zip(&kept[at]).filter(|it| *it.1).map(|it| *it.0);
        Ok(wanted.into_iter().map(|predicate| left(predicate).collect()).collect())
    }

    /// Returns whether `solution` has lost a candidate. Those that are `kept` are known to survive.
    fn weaken_by(&mut self, clauses: &Clauses, clause: &Clause, kept: &Solution, solution: &mut Solution) -> bool {
        let at = clause.predicate.0;
        let open = Vec::from_iter((0..clause.goals.len()).filter(|&it| solution[at][it] && !kept[at][it]));
        if open.is_empty() {
            return false;
        }
        let (mut premises, implications) = clauses.premises(&self.explorer.terms, clause, solution);
        premises.extend(implications.into_iter().map(|[given, claim]| self.explorer.terms.implies(given, claim)));
        let mut goals = Vec::from_iter(open.iter().map(|&it| clause.goals[it]));
        let has_lost = self.drop_some(&premises, &mut Substitution::default(), &mut goals);
        open.into_iter().for_each(|it| solution[at][it] = goals.contains(&clause.goals[it]));
        has_lost
    }
}
