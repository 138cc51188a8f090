//! The facts from which a claim may follow: unfolded calls, instances of lemmas, and hypotheses of an induction.
//!
//! Matching only chooses instances, so it cannot make a proof wrong. Every instance of a lemma is true, and a hypothesis
//! is assumed only where a measure is smaller.

use super::congruences::congruences;
use super::logic::{Application, Logic};
use everypath_solver::Answer;
use everypath_term::{IntOp, Op, Role, Term, Var};
use rustc_hash::FxHashSet;
use std::time::Duration;

const MOST_INSTANCES: usize = 48;
const MOST_MATCHES: usize = 3000;
const MOST_TARGETS: usize = 64;
const MOST_UNFOLDED: usize = 400;

/// A formula that is to hold for all values of its variables.
#[derive(Clone)]
pub struct Claim {
    pub formula: Term,
    pub variables: Vec<Term>,
}

/// The measure to induct on, in terms of the claim's variables.
#[derive(Clone, PartialEq)]
pub struct Induction {
    pub function: usize,
    pub measure: Vec<Term>,
}

impl Logic<'_> {
    /// One along each call in the claim, those on plain variables first.
    pub fn inductions(&mut self, claim: &Claim) -> Vec<Induction> {
        let mut found = Vec::<Induction>::new();
        for (function, args) in self.applications(&[claim.formula]) {
            let parts = self.recursion[function].measure.clone().unwrap_or_default();
            let measure: Vec<Term> = parts.iter().map(|part| self.measured(part, &args)).collect();
            if measure.iter().any(|&part| self.terms.integer_value(part).is_none())
                && found.iter().all(|known| known.measure != measure)
            {
                found.push(Induction { function, measure });
            }
        }
        found.sort_by_key(|induction| self.terms.nodes(&induction.measure).len());
        found.truncate(4);
        found
    }

    /// Returns false if `pattern` asks for another value of a variable than it already has.
    fn bind(&mut self, pattern: Term, term: Term, values: &mut [Option<Term>]) -> bool {
        let terms = &mut self.terms;
        let symbol = |term: Term| terms.as_declared(term).map(|(symbol, _)| symbol);
        let is_alike = terms.op(pattern) == terms.op(term)
            && symbol(pattern) == symbol(term)
            && terms.args(pattern).len() == terms.args(term).len();
        match (terms.op(pattern), terms.int_offset(pattern)) {
            _ if terms.sort(pattern) != terms.sort(term) => true,
            (Some(Op::Var(Var { role: Role::Input, index })), _) => *values[index as usize].get_or_insert(term) == term,
            (_, (inner, by)) if inner != pattern => {
                let by = terms.integer(by);
                let rest = terms.int(IntOp::Sub, &[term, by]);
                self.bind(inner, rest, values)
            }
            _ if is_alike => {
                let (args, operands) = (terms.args(pattern).to_vec(), terms.args(term).to_vec());
                args.into_iter().zip(operands).all(|(pattern, term)| self.bind(pattern, term, values))
            }
            _ => true,
        }
    }

    /// Values for the claim's variables that turn one or two of its calls into some of `targets`.
    fn matches(&mut self, claim: &Claim, targets: &[Application]) -> Vec<Vec<Option<Term>>> {
        let (patterns, targets) = (self.applications(&[claim.formula]), &targets[..targets.len().min(MOST_TARGETS)]);
        let (mut found, mut open) = (Vec::new(), vec![vec![None; claim.variables.len()]]);
        let mut seen = FxHashSet::default();
        for _ in 0..2 {
            for before in std::mem::take(&mut open) {
                for (pattern, target) in
                    patterns.iter().flat_map(|p| targets.iter().filter(|t| t.0 == p.0).map(move |t| (p, t)))
                {
                    let mut values = before.clone();
                    let fits =
                        pattern.1.iter().zip(&target.1).all(|(&pattern, &term)| self.bind(pattern, term, &mut values));
                    if fits && values != before && found.len() < MOST_MATCHES && seen.insert(values.clone()) {
                        open.extend(values.contains(&None).then(|| values.clone()));
                        found.push(values);
                    }
                }
            }
        }
        found
    }

    /// If these cannot all hold, the claim is true.
    pub fn denial(
        &mut self,
        claim: &Claim,
        induction: Option<&Induction>,
        lemmas: &[Claim],
        depth: usize,
    ) -> Vec<Term> {
        let (mut facts, mut unfolded) = (vec![self.terms.not(claim.formula)], FxHashSet::default());
        for level in 0..depth {
            self.unfold_all(&mut facts, &mut unfolded);
            let mut targets = self.applications(&facts);
            let mut closest = FxHashSet::from_iter(targets.iter().cloned());
            if let Some(induction) = induction.filter(|_| level == 0 || (level == 1 && depth > 2)) {
                let hypotheses = self.hypotheses(claim, induction, &targets);
                let least = hypotheses.iter().map(|&formula| self.novelty(formula, &closest)).min();
                let likely =
                    hypotheses.iter().copied().filter(|&formula| Some(self.novelty(formula, &closest)) == least);
                closest.extend(self.applications(&likely.collect::<Vec<Term>>()));
                facts.extend(hypotheses);
                targets = self.applications(&facts);
                targets.sort_by_key(|target| !closest.contains(target));
            }
            for lemma in lemmas.iter().filter(|_| level < 2) {
                let complete =
                    self.matches(lemma, &targets).into_iter().filter_map(|values| values.into_iter().collect());
                let complete: Vec<Vec<Term>> = complete.collect();
                let mut instances: Vec<Term> =
                    complete.iter().map(|it| self.substitute(lemma.formula, &lemma.variables, it)).collect();
                instances.sort_by_cached_key(|&formula| self.novelty(formula, &closest));
                facts.extend(instances.into_iter().take(MOST_INSTANCES / 3));
            }
        }
        facts.extend(self.masks_at_constants(claim.formula));
        if depth > 2 {
            facts.extend(self.unfoldings_at_constants(&[claim.formula]));
        }
        facts.extend(congruences(&mut self.terms, &facts));
        facts.sort_unstable();
        facts.dedup();
        facts
    }

    pub fn follows(
        &mut self,
        claim: &Claim,
        induction: Option<&Induction>,
        lemmas: &[Claim],
        depth: usize,
        timeout: Duration,
    ) -> bool {
        let facts = self.denial(claim, induction, lemmas, depth);
        matches!(self.check(&facts, timeout), Answer::Unsat)
    }

    /// The instances that are likeliest to help speak of the fewest new calls.
    fn novelty(&self, instance: Term, known: &FxHashSet<Application>) -> usize {
        self.applications(&[instance]).iter().filter(|call| !known.contains(call)).count()
    }

    fn hypotheses(&mut self, claim: &Claim, induction: &Induction, targets: &[Application]) -> Vec<Term> {
        let mut hypotheses = Vec::new();
        for values in self.matches(claim, targets).into_iter().take(MOST_INSTANCES) {
            let values: Vec<Term> = values.iter().zip(&claim.variables).map(|(new, old)| new.unwrap_or(*old)).collect();
            let measure: Vec<Term> =
                induction.measure.iter().map(|&part| self.substitute(part, &claim.variables, &values)).collect();
            if measure != induction.measure {
                let (is_smaller, holds) = (
                    self.precedes(&measure, &induction.measure),
                    self.substitute(claim.formula, &claim.variables, &values),
                );
                hypotheses.push(self.terms.implies(is_smaller, holds));
            }
        }
        hypotheses
    }

    fn unfold_all(&mut self, facts: &mut Vec<Term>, unfolded: &mut FxHashSet<Application>) {
        let mut pending = self.applications(facts);
        pending.reverse();
        while let Some((function, args)) = pending.pop() {
            if unfolded.len() < MOST_UNFOLDED && unfolded.insert((function, args.clone())) {
                let fact = self.unfold(function, &args);
                facts.push(fact);
                // A call on constants is followed to its end.
                let is_input =
                    |term: &Term| matches!(self.terms.op(*term), Some(Op::Var(Var { role: Role::Input, .. })));
                let is_closed = |args: &[Term]| !self.terms.nodes(args).iter().any(is_input);
                pending.extend(self.applications(&[fact]).into_iter().filter(|(_, args)| is_closed(args)));
            }
        }
    }
}
