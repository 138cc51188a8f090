//! Guesses that a recursive function is a polynomial, by fitting one to its runs. A list stands for its length.

use super::goal::Claim;
use super::logic::Logic;
use crate::compile::Target;
use crate::program::{Op, Relation, Type};
use crate::random_tests::Dice;
use crate::runner::Runner;
use crate::value::Value;
use everypath_prove::Polynomial;
use everypath_term::{IntOp, Sort, Term};
use num_bigint::BigInt;

const FUEL: u64 = 100_000;
const SAMPLES: usize = 80;
const LARGEST_ARGUMENT: usize = 14;
/// By the number of parameters.
const DEGREES: [usize; 6] = [0, 6, 3, 2, 2, 1];

impl Logic<'_> {
    /// The sizes of the arguments and of the result, for runs on small arguments.
    fn samples(&self, function: usize) -> Vec<(Vec<usize>, BigInt)> {
        let (definition, mut dice) = (&self.program.functions[function], Dice::default());
        let Ok(mut runner) = Runner::new(self.program, Target::Function(function)) else { return Vec::new() };
        let mut samples: Vec<(Vec<usize>, BigInt)> = Vec::new();
        for _ in 0..SAMPLES {
            self.terms.unwind_if_exhausted();
            let sizes: Vec<usize> = definition.parameters.iter().map(|_| dice.below(LARGEST_ARGUMENT + 1)).collect();
            let argument = |(&size, (_, ty)): (&usize, &(String, Type))| match ty {
                Type::Int => Value::Int(size.into()),
                _ => Value::List((0..size).map(|_| Value::Int(dice.below(100).into())).collect()),
            };
            let arguments: Vec<Value> = sizes.iter().zip(&definition.parameters).map(argument).collect();
            match runner.call("function", &arguments, definition.result, FUEL) {
                Ok(Value::Int(result)) => samples.push((sizes, result)),
                Ok(Value::List(items)) => samples.push((sizes, items.len().into())),
                _ => {}
            }
        }
        samples.sort();
        samples.dedup();
        samples
    }

    /// Premises under which the recursion is under way, the weakest first.
    fn regions(&mut self, function: usize, variables: &[Term]) -> Vec<Term> {
        let Some(measure) = self.recursion[function].measure.as_ref().and_then(|parts| parts.first()).cloned() else {
            return Vec::new();
        };
        let measure = self.measured(&measure, variables);
        let integers: Vec<Term> = variables.iter().copied().filter(|&it| self.terms.sort(it) == Sort::Int).collect();
        let mut at_least = |values: &[Term], least: i8| {
            let least = self.terms.integer(least);
            values.iter().fold(Term::TRUE, |all, &value| {
                let next = self.compare(value, Relation::AtLeast, least);
                self.terms.and(all, next)
            })
        };
        let all = [&[measure], &integers[..]].concat();
        let mut regions = vec![Term::TRUE, at_least(&[measure], 0), at_least(&all, 0), at_least(&[measure], 1)];
        regions.dedup();
        regions
    }

    /// Alternatives, of which the first that is proved is enough.
    pub fn closed_forms(&mut self, function: usize) -> Vec<Claim> {
        let (program, definition) = (self.program, &self.program.functions[function]);
        let has_size = |ty: Type| matches!(ty, Type::Int | Type::Ints);
        let call = Op::Call(function).of([]);
        let is_free =
            |callee: usize| program.functions[callee].body.parts().iter().any(|p| matches!(p.op, Op::Free(_)));
        let is_sized = has_size(definition.result) && definition.parameters.iter().all(|&(_, ty)| has_size(ty));
        let degree = DEGREES.get(definition.parameters.len());
        let Some(&degree) = degree.filter(|_| is_sized && !program.reached([&call]).into_iter().any(is_free)) else {
            return Vec::new();
        };
        let variables = self.parameters(function);
        let (samples, mut forms) = (self.samples(function), Vec::new());
        for region in self.regions(function, &variables) {
            let is_within = |(sizes, _): &&(Vec<usize>, BigInt)| {
                let mut values = variables.clone();
                for (value, &size) in values.iter_mut().zip(sizes) {
                    *value = if self.terms.sort(*value) == Sort::Int { self.terms.integer(size) } else { *value };
                }
                self.substitute(region, &variables, &values) != Term::FALSE
            };
            if let Some(polynomial) = Polynomial::fit(samples.iter().filter(is_within), variables.len(), degree) {
                let equation = self.equation(function, &variables, polynomial);
                let returns = self.returns(function, &variables);
                let premise = self.terms.and(returns, region);
                forms.push(Claim { formula: self.terms.implies(premise, equation), variables: variables.clone() });
            }
        }
        forms
    }

    fn equation(&mut self, function: usize, variables: &[Term], Polynomial { scale, terms }: Polynomial) -> Term {
        let mut sum = self.terms.integer(0);
        for (coefficient, factors) in terms {
            let product = factors.iter().fold(self.terms.integer(coefficient), |product, &at| {
                let factor = self.size(variables[at]);
                self.terms.int(IntOp::Mul, &[product, factor])
            });
            sum = self.terms.int(IntOp::Add, &[sum, product]);
        }
        let result = self.call(function, variables);
        let factors = [self.terms.integer(scale), self.size(result)];
        let scaled = self.terms.int(IntOp::Mul, &factors);
        self.compare(scaled, Relation::Equal, sum)
    }
}
