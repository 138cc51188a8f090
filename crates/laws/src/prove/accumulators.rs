//! A loop in the form of a tail recursion, against the definition that it is said to compute.
//!
//! The more general claim is the loop's invariant: after `k` turns, each accumulator is that definition at about `k`.

use super::goal::Claim;
use super::logic::{Application, Logic};
use everypath_term::{IntOp, Op, Role, Sort, Term};
use std::time::Duration;

/// A guess at an accumulator must be right after each of so many turns.
const TURNS_SAMPLED: usize = 4;
const MOST_LOOPS: usize = 3;

/// The claim holds if both do.
pub struct Generalisation {
    pub function: usize,
    /// That the invariant, which is trivial below zero, holds at `k` if it does at `k - 1`.
    pub step: Claim,
    /// That the claim follows from the invariant at the last turn.
    pub conclusion: Claim,
}

impl Logic<'_> {
    /// The arguments of the one call that `function` makes of itself, if that is its result.
    fn tail_call(&mut self, function: usize, parameters: &[Term]) -> Option<Vec<Term>> {
        let (body, _) = self.body(function, parameters);
        let own = self.applications(&[body]).into_iter().filter(|(callee, _)| *callee == function);
        let [(_, next)] = <[Application; 1]>::try_from(own.collect::<Vec<_>>()).ok()?;
        let (call, mut results) = (self.call(function, &next), vec![body]);
        while let Some(result) = results.pop().filter(|&result| result != call) {
            results.extend(self.terms.matching(result, Op::Ite).into_iter().flat_map(|[_, a, b]| [a, b]));
            if results.is_empty() {
                return None;
            }
        }
        Some(next)
    }

    fn plus(&mut self, term: Term, offset: i8) -> Term {
        let offset = self.terms.integer(offset);
        self.terms.int(IntOp::Add, &[term, offset])
    }

    /// The claim's other calls, each with a variable replaced by `turns` plus about one of `starts`.
    fn guesses(&mut self, claim: &Claim, function: usize, turns: Term, starts: &[Term]) -> Vec<Application> {
        let mut guesses = Vec::new();
        for (other, args) in self.applications(&[claim.formula]).into_iter().filter(|(other, _)| *other != function) {
            let mut variables = self.terms.variables(&args);
            variables.retain(|&variable| self.terms.sort(variable) == Sort::Int);
            for (&start, offset) in starts.iter().flat_map(|start| [0, 1, -1, 2].map(|offset| (start, offset))) {
                let position = self.terms.int(IntOp::Add, &[turns, start]);
                let position = self.plus(position, offset);
                for &variable in &variables {
                    let guess =
                        (other, args.iter().map(|&arg| self.substitute(arg, &[variable], &[position])).collect());
                    guesses.extend((!guesses.contains(&guess)).then_some(guess));
                }
            }
        }
        guesses
    }

    /// The arguments after `turns` turns from `args`, and that the calls in them return.
    fn state_after(
        &mut self,
        claim: &Claim,
        (function, args): &Application,
        turns: Term,
        timeout: Duration,
    ) -> Option<(Vec<Term>, Term)> {
        let parameters = self.parameters(*function);
        let next = self.tail_call(*function, &parameters)?;
        let (mut samples, mut starts, mut state) = (vec![args.clone()], vec![self.terms.integer(0)], Vec::new());
        for turn in 1..TURNS_SAMPLED {
            let later = next.iter().map(|&arg| self.substitute(arg, &parameters, &samples[turn - 1])).collect();
            samples.push(later);
        }
        for ((&parameter, &next), &first) in parameters.iter().zip(&next).zip(args) {
            let (base, stride) = self.terms.int_offset(next);
            starts.extend((base == parameter && stride == 1.into()).then_some(first));
            state.push((base == parameter).then(|| {
                let stride = self.terms.integer(stride);
                let moved = self.terms.int(IntOp::Mul, &[turns, stride]);
                if next == parameter { first } else { self.terms.int(IntOp::Add, &[first, moved]) }
            }));
        }
        let (guesses, mut returns) = (self.guesses(claim, *function, turns, &starts), Term::TRUE);
        for (at, accumulator) in state.iter_mut().enumerate().filter(|(_, known)| known.is_none()) {
            let (other, guess) = guesses.iter().find(|(other, guess)| {
                let value = self.call(*other, guess);
                self.terms.sort(value) == self.terms.sort(args[at]) && {
                    let agree = |(turn, sample): (usize, &Vec<Term>)| {
                        let turn = self.terms.integer(turn);
                        let value = self.substitute(value, &[turns], &[turn]);
                        self.terms.eq(value, sample[at])
                    };
                    let agreements: Vec<Term> = samples.iter().enumerate().map(agree).collect();
                    let formula = self.terms.all(agreements);
                    self.follows(
                        &Claim { formula, variables: claim.variables.clone() },
                        None,
                        &[],
                        TURNS_SAMPLED + 1,
                        timeout,
                    )
                }
            })?;
            let own = self.returns(*other, guess);
            (*accumulator, returns) = (Some(self.call(*other, guess)), self.terms.and(returns, own));
        }
        Some((state.into_iter().flatten().collect(), returns))
    }

    pub fn generalisations(&mut self, claim: &Claim, timeout: Duration) -> Vec<Generalisation> {
        let turns = self.terms.var(Role::Input, claim.variables.len() as u32, Sort::Int);
        let (mut found, variables) = (Vec::new(), [&claim.variables[..], &[turns]].concat());
        for start in self.applications(&[claim.formula]).into_iter().take(MOST_LOOPS) {
            let (function, args) = (start.0, &start.1);
            let Some([measure]) = self.recursion[function].measure.clone().and_then(|it| <[_; 1]>::try_from(it).ok())
            else {
                continue;
            };
            let Some((state, returns)) = self.state_after(claim, &start, turns, timeout) else { continue };
            let [(value, ends), (later_value, later_ends)] =
                [args, &state].map(|args| (self.call(function, args), self.returns(function, args)));
            let (same_value, same_ending) = (self.terms.eq(value, later_value), self.terms.eq(ends, later_ends));
            let if_it_ends = self.terms.implies(ends, same_value);
            let (holds, measure) = (self.terms.all([returns, same_ending, if_it_ends]), self.measured(&measure, args));
            for offset in [0, 1] {
                let (zero, last, previous) = (self.terms.integer(0), self.plus(measure, offset), self.plus(turns, -1));
                let bounds = [self.terms.int_le(zero, turns), self.terms.int_le(turns, last)];
                let is_under_way = self.terms.all(bounds);
                let invariant = self.terms.implies(is_under_way, holds);
                let [before, at_end] = [previous, last].map(|turn| self.substitute(invariant, &[turns], &[turn]));
                // Where the claim holds there is nothing to show, so the step may use its premise.
                let step = self.terms.implies(before, invariant);
                let formulas = [self.terms.or(claim.formula, step), self.terms.implies(at_end, claim.formula)];
                let [step, conclusion] = formulas.map(|formula| Claim { formula, variables: variables.clone() });
                found.push(Generalisation { function, step, conclusion });
            }
        }
        found
    }
}
