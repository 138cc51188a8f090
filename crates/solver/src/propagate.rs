//! Refutes a query without a solver, by simplifying each condition under the others and by a few case splits.
//!
//! Merged states give many queries of this kind: an if-then-else whose condition the path has since decided.
//! Each step derives only consequences, so a contradiction refutes the query, and nothing else is concluded.

use everypath_term::{Facts, Op, RangeCache, Substitution, Term, Terms};
use rustc_hash::FxHashMap;

const MOST_PASSES: usize = 6;
const MOST_PASSES_BEFORE_SOLVER: usize = 24;
/// A limit on nodes visited, which keeps the search cheaper than a call to the solver.
const MOST_WORK: usize = 6_000;

/// Conditions that follow from a query.
#[derive(Clone)]
pub struct Consequences {
    conjuncts: Vec<Term>,
    /// They hold every conjunct, and those that the conjuncts replaced.
    facts: Facts,
}

impl Consequences {
    /// `None` if they contradict each other. `facts` has assumed `conjuncts`.
    pub fn of(terms: &mut Terms, conjuncts: &[Term], facts: &Facts) -> Option<Consequences> {
        Consequences { conjuncts: conjuncts.to_vec(), facts: facts.clone() }.propagated(terms, &mut 0)
    }

    pub fn are_refuted_by_cases(&self, terms: &mut Terms) -> bool {
        self.search(terms, &mut 0)
    }

    fn search(&self, terms: &mut Terms, work: &mut usize) -> bool {
        let Some(condition) = self.undecided(terms) else { return false };
        [terms.not(condition), condition].into_iter().all(|side| {
            let mut case = self.clone();
            case.conjuncts.extend(terms.conjuncts(side));
            *work < MOST_WORK
                && (!case.facts.assume(terms, side)
                    || case.propagated(terms, work).is_none_or(|case| case.search(terms, work)))
        })
    }

    /// A condition to split on, from the newest conjunct that has a choice in it.
    fn undecided(&self, terms: &Terms) -> Option<Term> {
        let is_open = |&condition: &Term| self.facts.truth(terms, condition).is_none();
        self.conjuncts.iter().rev().find_map(|&conjunct| {
            terms.nodes(&[conjunct]).into_iter().rev().find_map(|node| match terms.op(node)? {
                Op::Ite => Some(terms.args(node)[0]).filter(is_open),
                Op::All => terms.args(node).iter().copied().find(is_open),
                _ => None,
            })
        })
    }

    fn propagated(mut self, terms: &mut Terms, work: &mut usize) -> Option<Consequences> {
        for _ in 0..MOST_PASSES {
            let nodes = terms.nodes(&self.conjuncts);
            *work += nodes.len();
            let (mut known, mut simpler) = (self.known(terms, &nodes), Vec::new());
            for &conjunct in &self.conjuncts {
                let simplified = simplified_inside(terms, conjunct, &mut known);
                if simplified != conjunct && !self.facts.assume(terms, simplified) {
                    return None;
                }
                simpler.extend(terms.conjuncts(simplified));
            }
            if std::mem::replace(&mut self.conjuncts, simpler) == self.conjuncts || *work > MOST_WORK {
                break;
            }
        }
        Some(self)
    }

    /// The conditions among `nodes` that are decided, and the variables that equal another.
    fn known(&self, terms: &Terms, nodes: &[Term]) -> Substitution {
        let (mut known, mut ranges) = (Substitution::default(), RangeCache::default());
        for &node in nodes.iter().filter(|node| node.is_bool()) {
            let Some(truth) = self.facts.range_cached(terms, node, &mut ranges).single() else { continue };
            known.insert(node, Term::bool(!truth.is_zero()));
            if let Some([a, b]) = terms.matching(node, Op::Eq).filter(|_| !truth.is_zero())
                && [a, b].iter().all(|&side| matches!(terms.op(side), Some(Op::Var(_))))
            {
                known.insert(a.max(b), a.min(b));
            }
        }
        known
    }
}

/// Conditions with the same models, in which none is still asked about inside another.
pub fn under_each_other(terms: &mut Terms, mut conjuncts: Vec<Term>) -> Vec<Term> {
    for _ in 0..MOST_PASSES_BEFORE_SOLVER {
        let literal = |&holding: &Term| terms.negated(holding).map_or((holding, Term::TRUE), |it| (it, Term::FALSE));
        let literals = Vec::from_iter(conjuncts.iter().map(literal).filter(|it| !it.0.is_constant()));
        let mut known = Substitution::from_iter([restatements(terms, &conjuncts, &literals), literals].concat());
        let simpler = Vec::from_iter(conjuncts.iter().map(|&it| simplified_inside(terms, it, &mut known)));
        let simpler = Vec::from_iter(simpler.into_iter().flat_map(|it| terms.conjuncts(it)));
        if std::mem::replace(&mut conjuncts, simpler) == conjuncts {
            break;
        }
    }
    conjuncts
}

/// The equations under `roots` that say the same as one of `literals`, as `x + 1 == 0` does of `x == -1`.
fn restatements(terms: &mut Terms, roots: &[Term], literals: &[(Term, Term)]) -> Vec<(Term, Term)> {
    let difference = |terms: &mut Terms, atom: Term| {
        let [a, b] = terms.matching(atom, Op::Eq).filter(|[a, _]| a.is_bit_vector())?;
        Some(terms.sub(a, b).min(terms.sub(b, a)))
    };
    let truths = FxHashMap::from_iter(literals.iter().filter_map(|&(it, truth)| Some((difference(terms, it)?, truth))));
    terms.nodes(roots).into_iter().filter_map(|node| Some((node, *truths.get(&difference(terms, node)?)?))).collect()
}

/// Applies `known` below the top of `conjunct`, which is itself known.
fn simplified_inside(terms: &mut Terms, conjunct: Term, known: &mut Substitution) -> Term {
    if let Some(opposite) = terms.negated(conjunct) {
        let simplified = simplified_inside(terms, opposite, known);
        return terms.not(simplified);
    }
    let before = terms.args(conjunct).to_vec();
    let args: Vec<Term> = before.iter().map(|&arg| known.apply(terms, arg)).collect();
    match terms.op(conjunct) {
        Some(op) if args != before => terms.build(op, terms.sort(conjunct), &args),
        _ => conjunct,
    }
}
