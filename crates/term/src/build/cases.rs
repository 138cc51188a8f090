//! The terms that a merged value stands for: what is left of it for each way to decide its conditions.

use crate::{Op, Role, Term, Terms};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const MOST_CASES: usize = 64;

/// `None` for a term that may stand for anything.
type Cases = Option<Rc<[Term]>>;

#[derive(Default)]
pub(crate) struct CaseTable(FxHashMap<Term, Cases>);

impl Terms {
    /// Terms over inputs alone, one of which `root` equals for each assignment. `None` if there are too many, or if a
    /// variable that is no input may flow into it. Building them computes each hash that has become concrete.
    pub(super) fn cases(&mut self, root: Term) -> Cases {
        let is_new = |terms: &Terms, term: Term| !terms.is_atom(term) && !terms.case_table.0.contains_key(&term);
        for term in self.below(&[root], is_new) {
            let cases = self.cases_of_node(term);
            self.case_table.0.insert(term, cases);
        }
        self.settled_cases(root)
    }

    fn is_atom(&self, term: Term) -> bool {
        term.is_bool() || term.is_array() || matches!(self.op(term), None | Some(Op::Var(_) | Op::Select))
    }

    fn settled_cases(&self, term: Term) -> Cases {
        if !self.is_atom(term) {
            return self.case_table.0[&term].clone();
        }
        let source = self.matching(term, Op::Select).map_or(term, |[array, _]| array);
        let is_open = matches!(self.op(source), Some(Op::Var(var)) if var.role != Role::Input);
        (!is_open).then(|| [term].into())
    }

    fn cases_of_node(&mut self, term: Term) -> Cases {
        let (op, args) = (self.op(term)?, self.args(term).to_vec());
        let mut cases = if let (Op::Ite, &[_, a, b]) = (op, &args[..]) {
            [self.settled_cases(a)?, self.settled_cases(b)?].concat()
        } else {
            let mut lists = vec![Vec::new()];
            for &arg in &args {
                let choices = self.settled_cases(arg).filter(|choices| choices.len() * lists.len() <= MOST_CASES)?;
                let extend = |list: Vec<Term>| choices.iter().map(move |&next| [&list[..], &[next]].concat());
                lists = lists.into_iter().flat_map(extend).collect();
            }
            let rebuilt = |list: Vec<Term>| if list == args { term } else { self.build(op, self.sort(term), &list) };
            lists.into_iter().map(rebuilt).collect()
        };
        cases.sort_unstable_by_key(|&case| self.order(case));
        cases.dedup();
        (cases.len() <= MOST_CASES).then(|| cases.into())
    }
}
