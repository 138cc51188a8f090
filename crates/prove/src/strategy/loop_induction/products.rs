//! Solvers do not see that two equations with products are one, once terms are moved from side to side. Terms do.

use everypath_exec::{Axioms, Function};
use everypath_term::{Op, Substitution, Term, Terms};

const MOST_EQUATIONS: usize = 40;

fn has_product(terms: &Terms, term: Term) -> bool {
    terms.nodes(&[term]).into_iter().any(|node| terms.op(node) == Some(Op::Mul))
}

/// True facts that say which of the equations in `roots` are the same, in some case of a choice or in all.
pub fn equivalences(terms: &mut Terms, axioms: &Axioms, roots: &[Term]) -> Vec<Term> {
    let mut pending = terms.below(roots, |_, term| term.is_bool());
    pending.retain(|&node| terms.matching(node, Op::Eq).is_some_and(|[a, _]| !a.is_bool()) && has_product(terms, node));
    let (mut facts, mut equations) = (Vec::new(), Vec::<(Term, Term)>::new());
    for equation in pending.clone().into_iter().take(MOST_EQUATIONS / 8) {
        for call in terms.nodes(&[equation]).into_iter().filter(|node| !node.is_bool()) {
            let Some((function, args)) = Function::called_by(terms, call).map(|(it, args)| (it, args.to_vec())) else {
                continue;
            };
            let Some([_, value]) = axioms.body(terms, function, &args) else { continue };
            let unfolded = Substitution::from_iter([(call, value)]).apply(terms, equation);
            let (is_defined, is_same) = (function.is_defined_at(terms, &args), terms.eq(equation, unfolded));
            facts.push(terms.implies(is_defined, is_same));
            pending.insert(0, unfolded);
        }
    }
    for _ in 0..MOST_EQUATIONS {
        let Some(equation) = pending.pop() else { break };
        let Some([left, right]) = terms.matching(equation, Op::Eq) else { continue };
        let is_arithmetic = |terms: &Terms, node: Term| matches!(terms.op(node), Some(Op::Sum | Op::Mul | Op::Ite));
        let parts = terms.below(&[left, right], is_arithmetic);
        if let Some([test, ..]) = parts.into_iter().rev().find_map(|node| terms.matching::<3>(node, Op::Ite)) {
            let [a, b] =
                [Term::TRUE, Term::FALSE].map(|it| Substitution::from_iter([(test, it)]).apply(terms, equation));
            let by_cases = terms.ite(test, a, b);
            facts.push(terms.eq(equation, by_cases));
            pending.extend([a, b]);
            continue;
        }
        let difference = terms.sub(left, right);
        let opposite = terms.neg(difference);
        for &(other, its_difference) in equations.iter().filter(|(_, other)| other.width() == difference.width()) {
            if [difference, opposite].into_iter().any(|own| terms.eq(own, its_difference) == Term::TRUE) {
                facts.push(terms.eq(equation, other));
            }
        }
        equations.push((equation, difference));
    }
    facts
}

pub fn is_nonlinear(terms: &Terms, term: Term) -> bool {
    let is_hard = |node: Term| matches!(terms.op(node), Some(Op::Mul | Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem));
    terms.nodes(&[term]).into_iter().any(|node| is_hard(node) && !terms.args(node).iter().any(|arg| arg.is_constant()))
}
