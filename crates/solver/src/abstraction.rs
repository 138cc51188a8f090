//! Weakens a query by putting a variable for each product and quotient of unknowns.
//!
//! Most paths are infeasible for a linear reason. Without the products, solvers find it at once, and the query falls
//! apart into pieces that other paths have asked about.

use everypath_term::{Facts, Op, Range, Role, Substitution, Term, Terms};
use rustc_hash::FxHashMap;

/// Flattening numbers its variables below this.
const FIRST_VARIABLE: u32 = 1 << 30;
/// How many more misses than hits it is allowed, before it is only tried now and then.
const MOST_MISSES: i32 = 6;
const RETRY_INTERVAL: u32 = 8;

#[derive(Default)]
pub struct Abstraction {
    /// By the number of its variable.
    terms: FxHashMap<u32, Term>,
    substitution: Substitution,
    /// Each hit makes up for several, since it saves more than a miss costs.
    misses: i32,
    skipped: u32,
}

fn is_nonlinear(terms: &Terms, term: Term) -> bool {
    match terms.op(term) {
        Some(Op::Mul | Op::ProductOverflows | Op::SignedProductOverflows) => {
            terms.args(term).iter().all(|factor| !factor.is_constant())
        }
        Some(Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem) => !terms.args(term)[1].is_constant(),
        Some(Op::MulMod | Op::AddMod) => true,
        _ => false,
    }
}

impl Abstraction {
    /// Conditions that have a model if `conjuncts` do. `None` if it is not worth a try.
    pub fn weaken(&mut self, terms: &mut Terms, conjuncts: &[Term], facts: &Facts) -> Option<Vec<Term>> {
        let nonlinear: Vec<Term> = terms.nodes(conjuncts).into_iter().filter(|&it| is_nonlinear(terms, it)).collect();
        if nonlinear.is_empty() {
            return None;
        } else if self.misses > MOST_MISSES {
            self.skipped += 1;
            if !self.skipped.is_multiple_of(RETRY_INTERVAL) {
                return None;
            }
        }
        let mut weaker = Vec::new();
        for term in nonlinear {
            // The same term gets the same variable in every arena, unless another has taken it.
            let mut index = FIRST_VARIABLE + (terms.fingerprint(term) % u64::from(FIRST_VARIABLE)) as u32;
            while *self.terms.entry(index).or_insert(term) != term {
                index += 1;
            }
            let variable = terms.var(Role::Auxiliary, index, terms.sort(term));
            self.substitution.insert(term, variable);
            let Range { low, high, .. } = facts.range(terms, term);
            let [low, high] = [low, high].map(|limit| terms.constant(term.width(), limit));
            weaker.extend([terms.ule(low, variable), terms.ule(variable, high)]);
        }
        weaker.extend(conjuncts.iter().map(|&conjunct| self.substitution.apply(terms, conjunct)));
        Some(weaker)
    }

    pub fn record(&mut self, is_hit: bool) {
        self.misses = if is_hit { (self.misses.min(MOST_MISSES) - 3).max(-MOST_MISSES) } else { self.misses + 1 };
    }
}
