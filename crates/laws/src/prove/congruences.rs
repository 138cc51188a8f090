//! What solvers do not find by themselves about remainders of remainders, and wraps of wraps.

use super::logic::{Head, Id, Logic, TRUE};
use crate::program::{Op, Relation, Type};

const MOST_DEPTH: usize = 5;

impl Logic<'_> {
    /// True facts about the remainders and wraps in `roots`.
    pub fn congruences(&mut self, roots: &[Id]) -> Vec<Id> {
        let mut facts = Vec::new();
        for id in self.below(roots) {
            let (Some(op @ (Op::Remainder | Op::Wrap(_))), args) = self.parts(id) else { continue };
            let (op, mut args, mut conditions) = (op.clone(), args.to_vec(), TRUE);
            let operand = args[0];
            args[0] = self.unreduced(operand, id, &mut conditions, MOST_DEPTH);
            if args[0] == operand {
                continue;
            }
            let (other, zero) = (self.op(op.clone(), &args), self.int(0));
            let mut fact = self.compare(id, Relation::Equal, other);
            if op == Op::Remainder {
                // A remainder has the sign of its dividend, so congruent dividends agree only if their signs do.
                let [signs, divisible] =
                    [([operand, args[0]], Relation::Less), ([id, other], Relation::Equal)].map(|(pair, relation)| {
                        let pair = pair.map(|side| self.compare(side, relation, zero));
                        self.build(Head::Same, &pair)
                    });
                let (if_signs_agree, is_defined) = (self.implies(signs, fact), self.is_nonzero(args[1]));
                (fact, conditions) = (self.and(divisible, if_signs_agree), self.and(is_defined, conditions));
            }
            facts.push(self.implies(conditions, fact));
        }
        facts
    }

    fn is_nonzero(&mut self, value: Id) -> Id {
        let zero = self.int(0);
        let is_zero = self.compare(value, Relation::Equal, zero);
        self.not(is_zero)
    }

    /// A term that is congruent to `term`, by the modulus of `outer`, where `conditions` hold.
    fn unreduced(&mut self, term: Id, outer: Id, conditions: &mut Id, depth: usize) -> Id {
        let (Some(op), args, true) = (self.parts(term).0.cloned(), self.parts(term).1.to_vec(), depth > 0) else {
            return term;
        };
        match (&op, self.parts(outer)) {
            (Op::Add(Type::Int) | Op::Subtract(Type::Int) | Op::Multiply(Type::Int), _) => {
                let args = [0, 1].map(|at| self.unreduced(args[at], outer, conditions, depth - 1));
                return self.op(op, &args);
            }
            (Op::Wrap(inner), (Some(Op::Wrap(bits)), _)) if inner >= bits => {}
            (Op::Remainder, (_, &[_, modulus])) if args[1] == modulus => {}
            (Op::Remainder, (_, &[_, modulus])) => {
                let left_over = self.op(Op::Remainder, &[args[1], modulus]);
                let (is_defined, is_left_over) = (self.is_nonzero(args[1]), self.is_nonzero(left_over));
                let is_multiple = self.not(is_left_over);
                *conditions = [is_defined, is_multiple].into_iter().fold(*conditions, |all, next| self.and(all, next));
            }
            _ => return term,
        }
        self.unreduced(args[0], outer, conditions, depth - 1)
    }
}
