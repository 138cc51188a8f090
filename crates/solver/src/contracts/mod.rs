//! Contracts: what a computation means, where that is easier for a solver than the computation itself.
//!
//! A node is run on `samples` beside each meaning in a small catalogue. One that agrees is only a guess until it is
//! proved. A node is replaced by a term that equals it for every input, so a contract adds no premise and no false model.

mod average;
mod bit_count;
mod inverse;
mod product;
mod prover;
mod quotient;
mod root;
mod samples;
mod scans;

use crate::Solver;
use everypath_term::{MAX_WIDTH, Op, Substitution, Term, Terms};
use prover::Prover;
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};

/// Each pair of them is tried.
const MOST_PARAMETERS: usize = 4;

/// What was proved in one arena. The operands of a computation are cut off first, so this serves each of its uses.
#[derive(Default)]
pub struct Known {
    /// `None` for a guess that was not proved.
    meanings: FxHashMap<Term, Option<Term>>,
    /// The last steps of Newton's method that were not shown to reach the root.
    diverging: FxHashSet<Term>,
}

/// The meanings of a word that have no operator of their own, each with its name.
pub fn named_functions(terms: &mut Terms, word: Term) -> Vec<(&'static str, Term)> {
    let mut named = Vec::from_iter(scans::SCANS.iter().map(|scan| (scan.name, (scan.build)(terms, word))));
    named.push(("popcount", bit_count::count(terms, word)));
    named
}

/// `term`, where the `conditions` hold.
fn under(terms: &mut Terms, conditions: Term, term: Term) -> Term {
    let literal = |holding: Term| terms.negated(holding).map_or((holding, Term::TRUE), |atom| (atom, Term::FALSE));
    let mut known: Substitution = terms.conjuncts(conditions).into_iter().map(literal).collect();
    known.apply(terms, term)
}

impl Solver {
    fn rewrite(
        &mut self,
        terms: &mut Terms,
        roots: &[Term],
        timeout: Duration,
        work: impl FnOnce(&mut Prover<'_>, Vec<Term>) -> Vec<Term>,
    ) -> Option<Vec<Term>> {
        // The prover's own queries get no contracts. A strategy that is stopped in one drops the solver with it.
        let mut known = self.contracts.take()?;
        let mut prover = Prover { solver: self, terms, known: &mut known, deadline: Instant::now() + timeout };
        let rewritten = work(&mut prover, roots.into());
        self.contracts = Some(known);
        (rewritten != roots).then_some(rewritten)
    }

    /// Conditions with the same models. This finds what a compiler has inlined, by operations that stand out.
    pub(crate) fn with_contracts(
        &mut self,
        terms: &mut Terms,
        conjuncts: &[Term],
        timeout: Duration,
    ) -> Option<Vec<Term>> {
        let conjuncts = self.rewrite(terms, conjuncts, timeout, |prover, roots| prover.by_landmarks(roots))?;
        let all = terms.all(conjuncts);
        let (literals, others): (Vec<Term>, Vec<Term>) = terms.conjuncts(all).into_iter().partition(|&conjunct| {
            let atom = terms.negated(conjunct).unwrap_or(conjunct);
            terms.matching(atom, Op::Eq).is_some_and(|[_, other]| other.is_zero())
        });
        let [literals, others] = [literals, others].map(|part| terms.all(part));
        Some(vec![literals, under(terms, literals, others)])
    }

    /// Terms that equal `roots`, which are what a function computes from its variables. `results` has the positions of
    /// values that count only under a condition, each with the position of that.
    pub fn find_contract(
        &mut self,
        terms: &mut Terms,
        roots: &[Term],
        results: &[(usize, usize)],
        timeout: Duration,
    ) -> Option<Vec<Term>> {
        let mut roots = self.rewrite(terms, roots, timeout, |prover, roots| {
            let mut roots = prover.by_landmarks(roots);
            let computed: Vec<Term> = roots.iter().flat_map(|&root| prover.terms.args(root)).copied().collect();
            let mut words = prover.terms.variables(&computed);
            words.retain(|word| word.width() == MAX_WIDTH);
            for (position, &word) in words.iter().enumerate().filter(|_| words.len() <= MOST_PARAMETERS) {
                roots = prover.scans(roots, word);
                roots = prover.bit_counts(roots, word);
                roots = words[..position].iter().fold(roots, |roots, &other| prover.averages(roots, [other, word]));
            }
            roots
        })?;
        for &(value, condition) in results {
            roots[value] = under(terms, roots[condition], roots[value]);
        }
        Some(roots)
    }
}

impl Prover<'_> {
    fn by_landmarks(&mut self, mut roots: Vec<Term>) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        loop {
            let mut nodes = self.terms.nodes(&roots);
            nodes.retain(|node| node.width() == MAX_WIDTH);
            let operands = [quotient::operands, product::operands, root::operands].map(|find| find(self.terms, &nodes));
            let Some(next) = operands.into_iter().flatten().find(|operands| seen.insert(operands.clone())) else {
                return roots;
            };
            roots = self.with_variables_for(roots, &next, |prover, roots, operands| match *operands {
                [x] => prover.square_roots(roots, x),
                [a, b] => prover.high_words(roots, [a, b]),
                [a, b, divisor] => prover.quotients(roots, [a, b, divisor]),
                _ => unreachable!("no other landmark has operands"),
            });
            if self.deadline < Instant::now() {
                return roots;
            }
        }
    }
}
