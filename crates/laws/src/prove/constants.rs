//! Follows a recursion to its end from a number that the claim singles out, as in `k == 40 ? 2 ^ 40 : doubled(k)`.

use super::logic::{Application, Logic};
use everypath_term::{IntOp, Op, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashSet;

/// Ordinary unfolding gets to smaller ones.
const LEAST_MEASURE: u16 = 3;
const MOST_UNFOLDED: u16 = 2500;

impl Logic<'_> {
    /// Each variable that `roots` compare with a number, and the values at which the answer changes.
    fn singled_out(&mut self, roots: &[Term]) -> Vec<(Term, Term)> {
        let mut found = Vec::new();
        for node in self.terms.nodes(roots) {
            let (Some(Op::Int(op @ (IntOp::Eq | IntOp::Lt))), &[a, b]) = (self.terms.op(node), self.terms.args(node))
            else {
                continue;
            };
            for (side, number, further) in [(a, b, -1), (b, a, 1)] {
                let (variable, offset) = self.terms.int_offset(side);
                let (Some(Op::Var(_)), Some(number)) = (self.terms.op(variable), self.terms.integer_value(number))
                else {
                    continue;
                };
                let steps = [0].into_iter().chain((op == IntOp::Lt).then_some(further));
                found.extend(steps.map(|step| (variable, self.terms.integer(&number - &offset + step))));
            }
        }
        found
    }

    /// Whether the measure of the call is a number from `least` on, and within reach.
    fn is_countdown(&mut self, (function, args): &Application, least: u16) -> bool {
        let Some(measure) = self.recursion[*function].measure.as_ref().and_then(|parts| parts.first()).cloned() else {
            return false;
        };
        let measure = self.measured(&measure, args);
        let range = BigInt::from(least) - 1..BigInt::from(MOST_UNFOLDED);
        self.terms.integer_value(measure).is_some_and(|measure| range.contains(&measure))
    }

    /// True facts, each of which unfolds a call.
    pub fn unfoldings_at_constants(&mut self, roots: &[Term]) -> Vec<Term> {
        let calls = self.applications(roots);
        let mut pending = calls.clone();
        for (variable, value) in self.singled_out(roots) {
            for (function, args) in &calls {
                pending
                    .push((*function, args.iter().map(|&arg| self.substitute(arg, &[variable], &[value])).collect()));
            }
        }
        pending.retain(|call| self.is_countdown(call, LEAST_MEASURE + 1));
        let (mut facts, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(call) = pending.pop().filter(|_| facts.len() < MOST_UNFOLDED.into()) {
            if self.is_countdown(&call, 0) && seen.insert(call.clone()) {
                let (body, _) = self.body(call.0, &call.1);
                facts.push(self.unfold(call.0, &call.1));
                pending.extend(self.applications(&[body]).into_iter().filter(|inner| !seen.contains(inner)));
            }
        }
        facts
    }
}
