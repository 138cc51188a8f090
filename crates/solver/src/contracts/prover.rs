//! What the proofs of all contracts share: cutting, replacing, and asking whether two terms are equal.

use super::Known;
use crate::race::Outcome;
use crate::{Answer, Solver, diagram};
use everypath_term::{Facts, MAX_WIDTH, Op, Role, Sort, Substitution, Term, Terms};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(5);
const STEPS_OF_DIAGRAMS: usize = 1 << 19;
/// Far past those that a query's own auxiliary variables get.
const FIRST_OPERAND: u32 = 1 << 30;
const FIRST_CUT: u32 = FIRST_OPERAND + 8;

pub struct Prover<'a> {
    pub solver: &'a mut Solver,
    pub terms: &'a mut Terms,
    pub known: &'a mut Known,
    pub deadline: Instant,
}

pub fn substitute(terms: &mut Terms, pairs: &[(Term, Term)], term: Term) -> Term {
    substitute_all(terms, pairs, &[term])[0]
}

pub fn substitute_all(terms: &mut Terms, pairs: &[(Term, Term)], roots: &[Term]) -> Vec<Term> {
    // A constant may be looked up as an argument, and would then be replaced everywhere.
    let mut substitution = Substitution::from_iter(pairs.iter().copied().filter(|(from, _)| !from.is_constant()));
    roots.iter().map(|&root| substitution.apply(terms, root)).collect()
}

/// The nodes under `roots` that are computed from `variables` alone, each after its arguments.
pub fn functions_of(terms: &Terms, roots: &[Term], variables: &[Term]) -> Vec<Term> {
    let mut own: FxHashSet<Term> = variables.iter().copied().collect();
    let mut nodes = terms.nodes(roots);
    nodes.retain(|&node| {
        let is_plain = node.is_scalar() && !matches!(terms.op(node), Some(Op::Var(_) | Op::Apply(_) | Op::Float(_)));
        is_plain && terms.args(node).iter().all(|arg| arg.is_constant() || own.contains(arg)) && own.insert(node)
    });
    nodes
}

impl Prover<'_> {
    /// Words that stand for the values at cut points, the same in each proof. None is left in a meaning.
    pub fn cut_points<const N: usize>(&mut self, first: u32) -> [Term; N] {
        std::array::from_fn(|at| self.terms.var(Role::Auxiliary, FIRST_CUT + first + at as u32, Sort::Bits(MAX_WIDTH)))
    }

    /// Does `work` with a variable in place of each operand that is no constant.
    pub fn with_variables_for(
        &mut self,
        roots: Vec<Term>,
        operands: &[Term],
        work: impl FnOnce(&mut Self, Vec<Term>, &[Term]) -> Vec<Term>,
    ) -> Vec<Term> {
        let variable = |&operand: &Term| {
            let first = operands.iter().position(|&other| other == operand).unwrap_or_default() as u32;
            let variable = self.terms.var(Role::Auxiliary, FIRST_OPERAND + first, Sort::Bits(MAX_WIDTH));
            (operand, if operand.is_constant() { operand } else { variable })
        };
        let there: Vec<(Term, Term)> = operands.iter().map(variable).collect();
        let back: Vec<(Term, Term)> = there.iter().map(|&(operand, variable)| (variable, operand)).collect();
        let cut = substitute_all(self.terms, &there, &roots);
        let rewritten = work(self, cut.clone(), &Vec::from_iter(there.iter().map(|&(_, variable)| variable)));
        if rewritten == cut { roots } else { substitute_all(self.terms, &back, &rewritten) }
    }

    /// Replaces each outermost function of `variables` for which `meaning` has another term.
    pub fn replace(
        &mut self,
        roots: Vec<Term>,
        variables: &[Term],
        mut meaning: impl FnMut(&mut Self, Term) -> Option<Term>,
    ) -> Vec<Term> {
        let own: FxHashSet<Term> = functions_of(self.terms, &roots, variables).into_iter().collect();
        let (mut pending, mut seen, mut pairs) = (roots.clone(), FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if node.is_constant() || !seen.insert(node) {
                continue;
            }
            match own.contains(&node).then(|| meaning(self, node)).flatten().filter(|&other| other != node) {
                Some(other) => pairs.push((node, other)),
                None => pending.extend(self.terms.args(node)),
            }
        }
        if pairs.is_empty() { roots } else { substitute_all(self.terms, &pairs, &roots) }
    }

    /// What `prove` finds `node` to equal. It is asked once, unless the time has run out.
    pub fn once(&mut self, node: Term, prove: impl FnOnce(&mut Self) -> Option<Term>) -> Option<Term> {
        if let Some(&known) = self.known.meanings.get(&node) {
            return known;
        }
        let meaning = prove(self);
        if meaning.is_some() || Instant::now() < self.deadline {
            self.known.meanings.insert(node, meaning);
        }
        meaning
    }

    /// Whether `a` and `b` are equal wherever all that is `given` holds.
    pub fn are_equal(&mut self, given: &[Term], a: Term, b: Term) -> bool {
        let differ = self.terms.ne(a, b);
        if differ == Term::FALSE {
            return true;
        }
        let conditions = [given, &[differ]].concat();
        match diagram::decide(self.terms, &conditions, &Facts::default(), STEPS_OF_DIAGRAMS, &mut || true) {
            Some(outcome) => matches!(outcome, Outcome::Unsat),
            None => {
                let timeout = TIMEOUT.min(self.deadline.saturating_duration_since(Instant::now()));
                matches!(self.solver.check(self.terms, &conditions, timeout), Answer::Unsat)
            }
        }
    }

    /// `meaning`, but `node` itself where `variable` is zero.
    pub fn unless_zero(&mut self, variable: Term, node: Term, meaning: Term) -> Term {
        let (is_zero, zero) = (self.terms.is_zero(variable), [(variable, Term::zero(variable.width()))]);
        match substitute_all(self.terms, &zero, &[node, meaning])[..] {
            [own, other] if own != other => self.terms.ite(is_zero, own, meaning),
            _ => meaning,
        }
    }
}
