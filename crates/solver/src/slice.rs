//! Splits a conjunction into parts that share no variable.

use everypath_term::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Part {
    pub conjuncts: Vec<Term>,
    pub variables: Vec<Term>,
}

#[derive(Default)]
pub struct Slicer {
    variables: FxHashMap<Term, Rc<[Term]>>,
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
            let variables = self.variables.entry(conjunct).or_insert_with(|| terms.variables(&[conjunct]).into());
            for &variable in variables.iter() {
                if let Some(earlier) = last_user.insert(variable, position) {
                    let earlier = root(&mut parents, earlier);
                    parents[earlier] = position;
                }
            }
        }
        let mut parts: BTreeMap<usize, Part> = BTreeMap::new();
        for (position, &conjunct) in conjuncts.iter().enumerate() {
            parts.entry(root(&mut parents, position)).or_default().conjuncts.push(conjunct);
        }
        for (variable, user) in last_user {
            parts.entry(root(&mut parents, user)).or_default().variables.push(variable);
        }
        parts.into_values().collect()
    }
}
