//! Traversal and substitution. Neither recurses, so the depth of a term does not matter.

use crate::arena::Args;
use crate::{Op, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

impl Terms {
    /// The nodes under `roots`, each once and after its arguments. A node that `enter` refuses is left out whole.
    pub fn below(&self, roots: &[Term], mut enter: impl FnMut(&Terms, Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut pending: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, expanded)) = pending.pop() {
            if expanded {
                order.push(term);
            } else if !term.is_constant() && seen.insert(term) && enter(self, term) {
                pending.push((term, true));
                pending.extend(self.args(term).iter().rev().map(|&arg| (arg, false)));
            }
        }
        order
    }

    /// The indices that were stored to in `arrays`, and how many arrays they began as.
    pub fn stored_indices(&self, arrays: &[Term]) -> (Vec<Term>, usize) {
        let parts = self.below(arrays, |_, term| term.is_array());
        let indices = parts.iter().filter_map(|&part| self.matching(part, Op::Store)).map(|[_, index, _]| index);
        let is_base = |part: &&Term| part.is_array() && !matches!(self.op(**part), Some(Op::Store | Op::Ite));
        (indices.collect(), parts.iter().filter(is_base).count())
    }

    pub fn nodes(&self, roots: &[Term]) -> Vec<Term> {
        self.below(roots, |_, _| true)
    }

    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        let mut nodes = self.nodes(roots);
        nodes.retain(|&term| matches!(self.op(term), Some(Op::Var(_))));
        nodes
    }
}

/// Replaces terms all at once: what is put in is not looked at again.
#[derive(Clone, Default)]
pub struct Substitution {
    results: FxHashMap<Term, Term>,
}

impl Substitution {
    /// `from` must not lie below a term that was already substituted.
    pub fn insert(&mut self, from: Term, to: Term) {
        self.results.insert(from, to);
    }

    pub fn apply(&mut self, terms: &mut Terms, root: Term) -> Term {
        if root.is_constant() {
            return root;
        } else if let Some(&result) = self.results.get(&root) {
            return result;
        }
        for term in terms.below(&[root], |_, term| !self.results.contains_key(&term)) {
            let args: Args = terms.args(term).iter().map(|arg| *self.results.get(arg).unwrap_or(arg)).collect();
            let result = match terms.op(term) {
                Some(op) if args[..] != *terms.args(term) => terms.build(op, terms.sort(term), &args),
                _ => term,
            };
            self.results.insert(term, result);
        }
        self.results[&root]
    }
}

impl FromIterator<(Term, Term)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (Term, Term)>>(pairs: I) -> Substitution {
        Substitution { results: pairs.into_iter().collect() }
    }
}
