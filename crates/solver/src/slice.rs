//! Splits a conjunction into parts that share no variable.

use everypath_term::{Op, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Part {
    pub conjuncts: Vec<Term>,
    pub variables: Vec<Term>,
    /// Whether it speaks of integers or lists.
    pub is_unbounded: bool,
}

#[derive(Default)]
pub struct Slicer {
    variables: FxHashMap<Term, Rc<[Term]>>,
    unbounded: FxHashSet<Term>,
}

fn root(parents: &mut [usize], mut member: usize) -> usize {
    while parents[member] != member {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    member
}

impl Slicer {
    /// Keeps the order of `conjuncts` within each part, and orders the parts by their last conjunct.
    pub fn split(&mut self, terms: &Terms, conjuncts: &[Term]) -> Vec<Part> {
        let mut parents: Vec<usize> = (0..conjuncts.len()).collect();
        let mut last_user: FxHashMap<Term, usize> = FxHashMap::default();
        for (position, &conjunct) in conjuncts.iter().enumerate() {
            let variables = self.variables.entry(conjunct).or_insert_with(|| {
                let nodes = terms.nodes(&[conjunct]);
                self.unbounded.extend(nodes.iter().any(|node| node.is_unbounded()).then_some(conjunct));
                nodes.into_iter().filter(|&node| matches!(terms.op(node), Some(Op::Var(_)))).collect()
            });
            for &variable in variables.iter() {
                if let Some(earlier) = last_user.insert(variable, position) {
                    let earlier = root(&mut parents, earlier);
                    parents[earlier] = position;
                }
            }
        }
        let mut parts: BTreeMap<usize, Part> = BTreeMap::new();
        for (position, &conjunct) in conjuncts.iter().enumerate() {
            let part = parts.entry(root(&mut parents, position)).or_default();
            part.conjuncts.push(conjunct);
            part.is_unbounded |= self.unbounded.contains(&conjunct);
        }
        for (variable, user) in last_user {
            parts.entry(root(&mut parents, user)).or_default().variables.push(variable);
        }
        parts.into_values().collect()
    }
}
