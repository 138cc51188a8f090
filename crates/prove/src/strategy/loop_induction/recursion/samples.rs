//! Guesses that a result is a polynomial in the parameters, or a power of two, by evaluating the body's terms on small numbers.

use super::super::Prover;
use super::Body;
use super::shape::{Contract, Use};
use crate::Polynomial;
use everypath_exec::Machine;
use everypath_term::{Evaluator, MAX_WIDTH, Model, Op, Term, Terms, U256, is_negative, mask};
use num_bigint::{BigInt, Sign};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

const SAMPLES: usize = 60;
const LARGEST_ARGUMENT: usize = 12;
const MOST_CALLS: usize = 150;
/// A function of two arguments may have a form of its own for each value of one below this, as Ackermann's has.
const SMALL_VALUES: usize = 4;
const MOST_CALLS_IN_A_ROW: usize = 1500;
/// By the number of arguments.
const DEGREES: [usize; 6] = [0, 3, 2, 2, 2, 1];

/// The body, for the runs in which every call ends in one way.
struct Interpreter<'b> {
    outcome: usize,
    /// The parameters, and then other variables that the results depend on.
    variables: Vec<Term>,
    /// Each with the condition under which it is reached.
    calls: Vec<(Term, &'b Use)>,
    ends: Vec<(Term, Vec<Term>)>,
    known: FxHashMap<Vec<U256>, Vec<U256>>,
    fuel: usize,
}

fn values_of(terms: &Terms, model: &Model, roots: &[Term]) -> Vec<U256> {
    let mut evaluator = Evaluator::default();
    roots.iter().map(|&root| if root.is_scalar() { evaluator.value(terms, model, root) } else { U256::ZERO }).collect()
}

impl Interpreter<'_> {
    fn run(&mut self, terms: &Terms, args: Vec<U256>) -> Option<Vec<U256>> {
        if let Some(known) = self.known.get(&args) {
            return Some(known.clone());
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let mut model = Model::default();
        model.values.extend(self.variables.iter().copied().zip(args.iter().copied()));
        for (is_reached, call) in self.calls.clone() {
            if Evaluator::default().holds(terms, &model, is_reached) {
                let inner = [&values_of(terms, &model, &call.args)[..], &args[call.args.len()..]].concat();
                let results = self.run(terms, inner)?;
                model.values.extend(call.outputs[self.outcome].iter().copied().zip(results));
                model.values.insert(call.selector, U256::from(self.outcome));
            }
        }
        let (_, results) =
            self.ends.iter().find(|&&(condition, _)| Evaluator::default().holds(terms, &model, condition))?;
        let results = values_of(terms, &model, results);
        self.known.insert(args, results.clone());
        Some(results)
    }
}

/// The values of the arguments, and of the results.
type Run = (Vec<usize>, Vec<U256>);

impl Interpreter<'_> {
    fn sample(&mut self, terms: &Terms, arguments: &[Term], values: Vec<usize>, fuel: usize) -> Option<Run> {
        let value =
            |variable: &Term| U256::from(arguments.iter().position(|it| it == variable).map_or(0, |at| values[at]));
        let args = self.variables.iter().map(value).collect();
        self.fuel = fuel;
        self.run(terms, args).map(|results| (values, results))
    }
}

/// That the result at `position` is linear in `arguments` and in two to the power of one of them.
fn exponential(terms: &mut Terms, runs: &[Run], arguments: &[Term], position: usize, result: Term) -> Option<Term> {
    let width = result.width();
    (0..arguments.len()).find_map(|at| {
        let sample =
            |(values, results): &Run| ([values, &[1 << values[at]][..]].concat(), signed(width, results[position]));
        let polynomial = Polynomial::fit(Vec::from_iter(runs.iter().map(sample)).iter(), arguments.len() + 1, 1)?;
        let exponent = terms.resize(arguments[at], width);
        let power = terms.binary(Op::Shl, Term::small(width, 1), exponent);
        equation(terms, &polynomial, &[arguments, &[power]].concat(), result, width)
    })
}

/// An equation for each small value of one of two arguments.
fn by_rows(
    terms: &mut Terms,
    interpreter: &mut Interpreter<'_>,
    arguments: &[Term],
    position: usize,
    result: Term,
) -> Vec<Term> {
    let mut found = Vec::new();
    for (fixed, value) in (0..2).flat_map(|fixed| (0..SMALL_VALUES).map(move |value| (fixed, value))) {
        let run = |other: usize| {
            let values = if fixed == 0 { vec![value, other] } else { vec![other, value] };
            Some((vec![other], interpreter.sample(terms, arguments, values, MOST_CALLS_IN_A_ROW)?.1))
        };
        let row = Vec::from_iter((0..=LARGEST_ARGUMENT).map_while(run));
        let is_row = terms.eq(arguments[fixed], Term::small(arguments[fixed].width(), value as u64));
        let equation = exponential(terms, &row, &[arguments[1 - fixed]], position, result);
        found.extend(equation.map(|equation| terms.implies(is_row, equation)));
    }
    found
}

fn signed(width: u16, value: U256) -> BigInt {
    let (sign, size) =
        if is_negative(width, value) { (Sign::Minus, value.wrapping_neg() & mask(width)) } else { (Sign::Plus, value) };
    BigInt::from_bytes_le(sign, &size.to_le_bytes::<32>())
}

/// Modulo two to the `width`.
fn equation(terms: &mut Terms, polynomial: &Polynomial, arguments: &[Term], result: Term, width: u16) -> Option<Term> {
    let widened = |terms: &mut Terms, term: Term| {
        if term.width() < width { terms.sign_extend(term, width) } else { terms.resize(term, width) }
    };
    let constant = |terms: &mut Terms, value: &BigInt| {
        let size = terms.constant(width, U256::from(u64::try_from(value.magnitude()).ok()?) & mask(width));
        Some(if value.sign() == Sign::Minus { terms.neg(size) } else { size })
    };
    let mut products = Vec::new();
    for (coefficient, factors) in &polynomial.terms {
        let product = factors.iter().fold(constant(terms, coefficient)?, |product, &at| {
            let factor = widened(terms, arguments[at]);
            terms.mul(product, factor)
        });
        products.push(product);
    }
    let (scale, result) = (constant(terms, &polynomial.scale)?, widened(terms, result));
    let (scaled, sum) = (terms.mul(scale, result), terms.total(width, &products));
    Some(terms.eq(scaled, sum))
}

impl<M: Machine> Prover<'_, '_, M> {
    /// The linear equations, and the others.
    pub(super) fn fitted(&mut self, contract: &Contract<M>, body: &Body<M>, outcome: usize) -> [Vec<Term>; 2] {
        let (mut ends, mut found) = (Vec::new(), [Vec::new(), Vec::new()]);
        for end in &body.ends {
            let (number, results) = self.results_of(contract, body, end);
            let condition = self.explorer.terms.all(end.path.since(body.start.path.len()));
            ends.extend((number == outcome).then_some((condition, results)));
        }
        let terms = &mut self.explorer.terms;
        let calls: Vec<_> =
            body.calls.iter().map(|(state, call)| (terms.all(state.path.since(body.start.path.len())), call)).collect();
        let roots = ends.iter().flat_map(|(condition, results)| results.iter().chain([condition]));
        let roots: Vec<Term> = roots.chain(calls.iter().flat_map(|(_, call)| &call.args)).copied().collect();
        let used = terms.variables(&roots);
        let older = used.iter().copied().filter(|it| it.is_bit_vector() && contract.horizon.is_older(terms, *it));
        let variables: Vec<Term> = contract.variables().into_iter().chain(older).collect();
        let arguments: Vec<Term> =
            variables.iter().copied().filter(|it| it.is_bit_vector() && used.contains(it)).collect();
        let Some(&degree) = DEGREES.get(arguments.len()) else { return found };

        let mut interpreter = Interpreter { outcome, variables, calls, ends, known: FxHashMap::default(), fuel: 0 };
        let (mut rng, mut runs) = (SmallRng::seed_from_u64(0), Vec::new());
        for _ in 0..SAMPLES {
            let most = |argument: &Term| mask(argument.width() - 1).saturating_to::<usize>().min(LARGEST_ARGUMENT);
            let values: Vec<usize> = arguments.iter().map(|argument| rng.random_range(0..=most(argument))).collect();
            runs.extend(interpreter.sample(terms, &arguments, values, MOST_CALLS));
        }
        runs.sort();
        runs.dedup();
        for (position, result) in
            contract.outcomes[outcome].open().into_iter().enumerate().filter(|(_, it)| it.is_bit_vector())
        {
            let samples: Vec<_> = runs
                .iter()
                .map(|(values, results)| (values.clone(), signed(result.width(), results[position])))
                .collect();
            let fit = |least: usize| {
                let within = samples.iter().filter(|(values, _)| values.iter().all(|&value| value >= least));
                Some((least, Polynomial::fit(within, arguments.len(), degree)?))
            };
            let Some((least, polynomial)) = fit(0).or_else(|| fit(1)) else {
                found[0].extend(exponential(terms, &runs, &arguments, position, result));
                if arguments.len() == 2 && arguments.iter().all(|it| it.width() >= 8) {
                    found[0].extend(by_rows(terms, &mut interpreter, &arguments, position, result));
                }
                continue;
            };
            let mut regions: Vec<Term> =
                arguments.iter().map(|&it| terms.sle(Term::small(it.width(), least as u64), it)).collect();
            regions.extend([terms.all(regions.clone()), Term::TRUE]);
            // An even scale hides the highest bits of the result, unless the equation has room for them.
            let exact = (result.width() + polynomial.scale.trailing_zeros().unwrap_or(0) as u16).min(MAX_WIDTH);
            let is_linear = polynomial.terms.iter().all(|(_, factors)| factors.len() < 2);
            if is_linear {
                let equation = equation(terms, &polynomial, &arguments, result, result.width());
                found[0].extend(
                    equation
                        .iter()
                        .flat_map(|&it| regions.iter().map(move |&region| (region, it)))
                        .map(|(region, it)| terms.implies(region, it)),
                );
                continue;
            }
            let region = regions[arguments.len()];
            for (width, region) in [(result.width(), Term::TRUE), (result.width(), region), (exact, region)] {
                let equation = equation(terms, &polynomial, &arguments, result, width);
                found[1].extend(equation.map(|equation| terms.implies(region, equation)));
            }
        }
        found
    }
}
