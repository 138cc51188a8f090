//! Guesses at how a loop computes a function that is defined by recursion.

use super::shape::{Part, Shape};
use super::{Step, roots};
use everypath_exec::Function;
use everypath_term::{Sort, Term, Terms, U256};

const MOST_PARTS: usize = 6;
/// The loop's variables are tried as the arguments of a function with at most so many.
const MOST_ARGUMENTS: usize = 4;
/// How many of them are tried for each argument.
const MOST_PERMUTED: usize = 3;

/// One that the property speaks of.
#[derive(Clone, PartialEq)]
pub struct Call {
    pub function: Function,
    pub args: Vec<Term>,
    pub sort: Sort,
}

impl Call {
    /// Whether it is defined for `args`, and its value there.
    fn at(&self, terms: &mut Terms, args: &[Term]) -> [Term; 2] {
        [self.function.is_defined_at(terms, args), self.function.value(terms, args, self.sort)]
    }

    fn with(&self, position: usize, arg: Term) -> Vec<Term> {
        let mut args = self.args.clone();
        args[position] = arg;
        args
    }

    /// That the call is what the loop would make of its variables as they are: `finish` joins it to the work done.
    fn remains(&self, terms: &mut Terms, args: &[Term], finish: impl FnOnce(&mut Terms, Term) -> Term) -> Term {
        let ([is_rest_defined, rest], [is_defined, whole]) = (self.at(terms, args), self.at(terms, &self.args));
        let finished = finish(terms, rest);
        let is_same = terms.eq(finished, whole);
        let both = terms.and(is_defined, is_same);
        terms.implies(is_rest_defined, both)
    }
}

/// `earlier` iterations ran before the entry.
pub fn propose<C: Clone>(
    terms: &mut Terms,
    shape: &Shape<C>,
    steps: &[Step],
    calls: &[Call],
    earlier: usize,
) -> Vec<Term> {
    let is_counter = |part: &&Part<C>| part.gain.is_some_and(|gain| gain.is_constant() && !gain.is_zero());
    let (mut found, read) = (Vec::new(), terms.variables(&roots(steps)));
    // What the body overwrites unread is at most a copy.
    let mut parts: Vec<&Part<C>> = shape.parts.iter().collect();
    parts.sort_by_key(|part| !read.contains(&part.value));
    for call in calls {
        let results = parts.iter().copied().filter(|part| terms.sort(part.value) == call.sort && !is_counter(part));
        let results: Vec<Term> = results.map(|part| part.value).take(MOST_PARTS).collect();
        for (position, &arg) in call.args.iter().enumerate().filter(|(_, arg)| arg.is_bit_vector()) {
            let (width, mut rising, mut falling) = (arg.width(), Vec::new(), Vec::new());
            let count = terms.resize(shape.iterations, width);
            rising.extend((0..4).map(|more| terms.offset(count, U256::from(earlier + more).wrapping_sub(U256::ONE))));
            for part in shape.parts.iter().filter(is_counter).filter(|part| part.value.width() == width) {
                let near = [U256::ZERO, U256::MAX].map(|offset| terms.offset(part.value, offset));
                if part.gain.and_then(Term::as_small) == Some(1) { &mut rising } else { &mut falling }.extend(near);
            }
            for index in rising.into_iter().filter(|_| !arg.is_constant()) {
                let [is_defined, value] = call.at(terms, &call.with(position, index));
                // A value that the loop computes ahead may be one for which the counter would wrap.
                let is_needed = terms.ule(index, arg);
                for &result in &results {
                    let is_same = terms.eq(result, value);
                    let claim = terms.and(is_defined, is_same);
                    found.extend([claim, terms.implies(is_needed, claim)]);
                }
            }
            for args in falling.into_iter().map(|index| call.with(position, index)) {
                for (&result, join) in
                    results.iter().flat_map(|result| [Terms::add, Terms::mul].map(|join| (result, join)))
                {
                    found.push(call.remains(terms, &args, |terms, rest| join(terms, result, rest)));
                }
            }
        }
        if call.args.len() <= MOST_ARGUMENTS {
            let mut choices = vec![Vec::new()];
            for &arg in &call.args {
                let parts = parts.iter().map(|part| part.value).filter(|&it| terms.sort(it) == terms.sort(arg));
                let values: Vec<Term> = parts.take(MOST_PERMUTED).chain([arg]).collect();
                let extended = choices.iter().flat_map(|chosen: &Vec<Term>| {
                    values
                        .iter()
                        .filter(|value| !chosen.contains(value))
                        .map(move |&value| [&chosen[..], &[value]].concat())
                });
                choices = extended.collect();
            }
            found.extend(choices.iter().map(|args| call.remains(terms, args, |_, rest| rest)));
        }
    }
    found
}
