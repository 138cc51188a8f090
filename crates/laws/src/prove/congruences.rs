//! What solvers do not find by themselves about remainders of remainders, and wraps of wraps.

use everypath_term::{IntOp, Op, Term, Terms};

const MOST_DEPTH: usize = 5;

/// True facts about the remainders and wraps in `roots`.
pub fn congruences(terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
    let mut facts = Vec::new();
    for term in terms.nodes(roots) {
        let Some(Op::Int(op @ (IntOp::Rem | IntOp::Wrap(_)))) = terms.op(term) else { continue };
        let (mut args, mut conditions) = (terms.args(term).to_vec(), Vec::new());
        let operand = args[0];
        args[0] = unreduced(terms, operand, term, &mut conditions, MOST_DEPTH);
        if args[0] == operand {
            continue;
        }
        let (other, zero) = (terms.int(op, &args), terms.integer(0));
        let mut fact = terms.eq(term, other);
        if op == IntOp::Rem {
            // A remainder has the sign of its dividend, so congruent dividends agree only if their signs do.
            let [signs, divisible] = [([operand, args[0]], IntOp::Lt), ([term, other], IntOp::Eq)].map(|(pair, op)| {
                let [a, b] = pair.map(|side| terms.int(op, &[side, zero]));
                terms.eq(a, b)
            });
            let if_signs_agree = terms.implies(signs, fact);
            fact = terms.and(divisible, if_signs_agree);
            conditions.push(terms.ne(args[1], zero));
        }
        let conditions = terms.all(conditions);
        facts.push(terms.implies(conditions, fact));
    }
    facts
}

/// A term that is congruent to `term`, by the modulus of `outer`, where `conditions` hold.
fn unreduced(terms: &mut Terms, term: Term, outer: Term, conditions: &mut Vec<Term>, depth: usize) -> Term {
    let (Some(Op::Int(op)), args, true) = (terms.op(term), terms.args(term).to_vec(), depth > 0) else { return term };
    match (op, terms.op(outer), terms.args(outer)) {
        (IntOp::Add | IntOp::Sub | IntOp::Mul, ..) => {
            let args = [0, 1].map(|at| unreduced(terms, args[at], outer, conditions, depth - 1));
            return terms.int(op, &args);
        }
        (IntOp::Wrap(inner), Some(Op::Int(IntOp::Wrap(bits))), _) if inner >= bits => {}
        (IntOp::Rem, _, &[_, modulus]) => {
            let (left_over, zero) = (terms.int(IntOp::Rem, &[args[1], modulus]), terms.integer(0));
            conditions.extend([terms.ne(args[1], zero), terms.eq(left_over, zero)]);
        }
        _ => return term,
    }
    unreduced(terms, args[0], outer, conditions, depth - 1)
}
