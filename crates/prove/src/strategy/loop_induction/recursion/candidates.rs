//! Guesses at preconditions, postconditions and measures. A wrong guess costs only time.

use super::super::Prover;
use super::super::candidates::{both_ways, bounds, relations};
use super::super::horizon::mentions;
use super::super::objects::is_reference;
use super::super::products::is_nonlinear;
use super::Body;
use super::hints::abstraction;
use super::shape::{Contract, SELECTOR_WIDTH, Slot};
use everypath_exec::{Definition, Function, Machine, State, SummaryKey};
use everypath_term::{Op, Role, Substitution, Term, Terms, U256, Var};

const MOST_COMPARISONS: usize = 12;
const MOST_RELATED: usize = 5;
const MOST_HARD_HINTS: usize = 4;
const MOST_CASES: usize = 8;

pub struct Proposal {
    pub preconditions: Vec<Term>,
    /// The easy ones and then the hard ones, by outcome.
    pub postconditions: [Vec<Vec<Term>>; 2],
    /// Unsigned terms that may fall at each call.
    pub measures: Vec<Term>,
}

/// Whether `variable` is the same in every run.
fn is_global(terms: &Terms, variable: Term) -> bool {
    matches!(terms.op(variable), Some(Op::Var(Var { role: Role::Function | Role::Image, .. })))
}

/// The values that `term` chooses among, each with its condition.
pub fn cases(terms: &mut Terms, condition: Term, term: Term) -> Vec<[Term; 2]> {
    let (mut pending, mut found) = (vec![[condition, term]], Vec::new());
    while let Some([condition, term]) = pending.pop().filter(|_| found.len() < MOST_CASES) {
        match terms.matching(term, Op::Ite) {
            Some([test, a, b]) => {
                pending.extend([(test, a), (terms.not(test), b)].map(|(test, side)| [terms.and(condition, test), side]))
            }
            None => found.push([condition, term]),
        }
    }
    found
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn propose_contract(
        &mut self,
        key: &SummaryKey<M>,
        entry: &State<M>,
        contract: &Contract<M>,
        body: &Body<M>,
    ) -> Proposal {
        let of_objects = self.of_objects(contract);
        let (terms, variables, horizon) = (&mut self.explorer.terms, contract.variables(), &contract.horizon);
        let paths = body.calls.iter().map(|(state, _)| &state.path).chain(body.ends.iter().map(|end| &end.path));
        let conditions: Vec<Term> = paths.chain(&body.others).flat_map(|path| path.since(entry.path.len())).collect();
        let sides =
            |atom: Term| Some((atom, terms.matching::<2>(atom, Op::Eq).or_else(|| terms.matching(atom, Op::Ult))?));
        let seen = terms.below(&conditions, |_, term| term.is_bool()).into_iter().filter_map(sides);
        let seen = seen.filter(|&(atom, [side, _])| side.is_bit_vector() && horizon.is_fixed(terms, atom, &variables));
        let seen: Vec<(Term, [Term; 2])> = seen.take(MOST_COMPARISONS).collect();
        let answers: Vec<Term> = seen.iter().flat_map(|&(atom, _)| [atom, terms.not(atom)]).collect();

        let args: Vec<Term> = body.calls.iter().flat_map(|(_, call)| call.args.iter().copied()).collect();
        let read = terms.variables(&[&conditions[..], &args].concat());
        // The rest, such as an address to return to, is only handed back.
        let matters = |value: Term| value.is_scalar() && read.contains(&value) && !of_objects.contains(&value);
        let parts: Vec<_> = contract.parameters.iter().filter(|part| matters(part.value)).take(MOST_RELATED).collect();
        let limits = seen.iter().flat_map(|&(_, sides)| sides).filter(|&side| horizon.is_fixed(terms, side, &[]));
        let limits: Vec<Term> = limits.chain(parts.iter().map(|part| part.entry)).take(MOST_COMPARISONS).collect();
        let mut of_parameters = abstraction(terms, contract.parameters.iter().map(|part| (part.entry, part.value)));
        let mut preconditions: Vec<Term> =
            entry.path.conditions().into_iter().map(|it| of_parameters.apply(terms, it)).collect();
        preconditions.retain(|&condition| mentions(terms, condition, &variables));
        preconditions.extend(&answers);
        let mut measures = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            preconditions.push(terms.eq(part.value, part.entry));
            preconditions.extend(bounds(terms, part, &limits));
            if part.value.is_bit_vector() {
                let (signed, next) = (
                    terms.offset(part.value, U256::ONE << (part.value.width() - 1)),
                    terms.offset(part.value, U256::ONE),
                );
                preconditions.push(terms.sle(Term::zero(next.width()), next));
                measures.extend([part.value, signed, terms.complement(part.value), terms.complement(signed)]);
                for (at, other) in parts.iter().enumerate().filter(|(_, other)| other.value.width() == next.width()) {
                    preconditions.push(terms.sle(other.value, next));
                    preconditions.extend((at < position).then(|| relations(terms, part, other)).into_iter().flatten());
                }
            }
        }
        // A distance is the tighter bound on the depth, unless a parameter falls by itself.
        let distances = seen.iter().flat_map(|&(_, [a, b])| [terms.sub(a, b), terms.sub(b, a)]);
        let distances: Vec<Term> = distances.collect();
        let distances = distances.iter().flat_map(|&distance| [distance, terms.offset(distance, U256::ONE)]);
        let mut measures =
            Vec::from_iter(measures.iter().step_by(4).copied().chain(distances).chain(measures.iter().copied()));
        // A walk goes to ever older objects, or to ever newer ones.
        for &reference in variables.iter().filter(|&&it| of_objects.contains(&it) && is_reference::<M>(it)) {
            measures.extend([reference, terms.complement(reference)]);
        }

        let numbers: Vec<Term> = parts.iter().map(|part| part.value).filter(|&value| value.is_bit_vector()).collect();
        let mut postconditions = [Vec::new(), Vec::new()];
        for number in 0..contract.outcomes.len() {
            let [linear, mut hard] =
                match contract.outcomes[number].open().iter().all(|it| it.is_array() || of_objects.contains(it)) {
                    true => Default::default(),
                    false => self.fitted(contract, body, number),
                };
            let easy = [vec![Term::FALSE], answers.clone(), self.of_results(contract, body, number, &numbers), linear];
            let suggested = self.suggested(key, contract, number).into_iter();
            let (nonlinear, suggested): (Vec<Term>, _) =
                suggested.partition(|&it| is_nonlinear(&self.explorer.terms, it));
            postconditions[0].push([easy.concat(), suggested].concat());
            hard.extend(nonlinear.into_iter().rev().take(MOST_HARD_HINTS));
            hard.extend(self.by_definition(contract, body, number));
            postconditions[1].push(hard);
        }
        Proposal { preconditions, postconditions, measures }
    }

    /// The parameters and outputs that refer to objects or count them, where `heap` has the candidates for those.
    fn of_objects(&self, contract: &Contract<M>) -> Vec<Term> {
        let outputs = contract.outcomes.iter().flat_map(|outcome| &outcome.outputs).filter(|output| output.is_open);
        let parameters = contract.parameters.iter().map(|part| (Slot::At(part.location), part.value));
        let is_of_objects = |&(slot, value): &(Slot<M::Cell>, Term)| {
            is_reference::<M>(value) || matches!(slot, Slot::At(location) if self.is_count_of_objects(location))
        };
        let all = parameters.chain(outputs.map(|output| (output.slot, output.value)));
        all.filter(|it| contract.covers_objects && is_of_objects(it)).map(|(_, value)| value).collect()
    }

    /// The cases of each open output, over all the ends that have this outcome.
    fn cases_of_outputs(&mut self, contract: &Contract<M>, body: &Body<M>, outcome: usize) -> Vec<Vec<[Term; 2]>> {
        let mut all = vec![Vec::new(); contract.outcomes[outcome].open().len()];
        for end in &body.ends {
            let (number, values) = self.results_of(contract, body, end);
            let condition = self.explorer.terms.all(end.path.since(body.start.path.len()));
            all.iter_mut()
                .zip(values)
                .filter(|_| number == outcome)
                .for_each(|(own, value)| own.push([condition, value]));
        }
        all
    }

    /// What the cases without a call give, and orders and parities.
    fn of_results(&mut self, contract: &Contract<M>, body: &Body<M>, outcome: usize, parameters: &[Term]) -> Vec<Term> {
        let (ends, variables) = (self.cases_of_outputs(contract, body, outcome), contract.variables());
        let of_objects = self.of_objects(contract);
        let (terms, mut found) = (&mut self.explorer.terms, Vec::new());
        let outputs = contract.outcomes[outcome].open().into_iter().zip(ends);
        for (result, ends) in
            outputs.filter(|(result, _)| result.is_scalar() && !of_objects.contains(result)).take(MOST_RELATED)
        {
            if result.is_bool() {
                found.extend([result, terms.not(result)]);
                continue;
            }
            let mut base: Vec<[Term; 2]> =
                ends.into_iter().flat_map(|[condition, value]| cases(terms, condition, value)).collect();
            base.retain(|&[_, value]| contract.horizon.is_fixed(terms, value, &variables));
            let width = result.width();
            let mut limits = vec![Term::zero(width), Term::small(width, 1)];
            for &[condition, value] in base.iter().take(MOST_CASES) {
                let is_value = terms.eq(result, value);
                found.extend([is_value, terms.implies(condition, is_value)]);
                limits.push(value);
            }
            for &parameter in parameters {
                let (parity, own) = (terms.resize(parameter, 1), terms.resize(result, 1));
                let is_same = terms.eq(parity, own);
                found.extend([is_same, terms.not(is_same)]);
                limits.extend((parameter.width() == width).then_some(parameter));
            }
            found.extend(limits.into_iter().flat_map(|limit| both_ways(terms, result, limit)));
        }
        found
    }

    /// That the one result is the function which the body's own terms define.
    fn by_definition(&mut self, contract: &Contract<M>, body: &Body<M>, outcome: usize) -> Option<Term> {
        let [result] = contract.outcomes[outcome].open()[..] else { return None };
        (self.explorer.context.axioms.allows_definitions && result.is_bit_vector()).then_some(())?;
        let ends = self.cases_of_outputs(contract, body, outcome).pop()?;
        let (sort, terms) = (self.explorer.terms.sort(result), &mut self.explorer.terms);
        let reached: Vec<Term> =
            body.calls.iter().map(|(state, _)| terms.all(state.path.since(body.start.path.len()))).collect();
        let mut used = terms.variables(&[ends.concat(), reached.clone()].concat());
        // An argument matters if a result depends on its parameter.
        for _ in &contract.parameters {
            let pairs = body.calls.iter().flat_map(|(_, call)| contract.parameters.iter().zip(&call.args));
            let args: Vec<Term> = pairs.filter(|(part, _)| used.contains(&part.value)).map(|(_, &arg)| arg).collect();
            used = terms.variables(&[used, args].concat());
        }
        // What a loop around the call may change is an argument too.
        let older = used.iter().copied().filter(|&it| contract.horizon.is_older(terms, it) && !is_global(terms, it));
        let arguments: Vec<Term> =
            contract.variables().into_iter().filter(|it| used.contains(it)).chain(older).collect();
        let parameters: Vec<Term> =
            (0..).zip(&arguments).map(|(at, &it)| Function::parameter(terms, at, terms.sort(it))).collect();

        let mut substitution: Substitution = arguments.iter().copied().zip(parameters.iter().copied()).collect();
        let mut needs = Vec::new();
        for ((_, call), is_reached) in body.calls.iter().zip(reached) {
            let args: Vec<Term> =
                arguments.iter().map(|&argument| contract.at(&call.args).apply(terms, argument)).collect();
            let args: Vec<Term> = args.into_iter().map(|arg| substitution.apply(terms, arg)).collect();
            let (is_reached, is_defined) =
                (substitution.apply(terms, is_reached), Function::ITSELF.is_defined_at(terms, &args));
            needs.push(terms.implies(is_reached, is_defined));
            for (number, outputs) in call.outputs.iter().enumerate() {
                for &output in outputs.iter().filter(|output| output.is_scalar()) {
                    let unused = terms.constant_like(output, U256::ZERO);
                    substitution.insert(
                        output,
                        if number == outcome { Function::ITSELF.value(terms, &args, sort) } else { unused },
                    );
                }
            }
            substitution.insert(call.selector, Term::small(SELECTOR_WIDTH, outcome as u64));
        }
        let ends: Vec<[Term; 2]> =
            ends.into_iter().map(|end| end.map(|term| substitution.apply(terms, term))).collect();
        needs.push(terms.any(ends.iter().map(|&[condition, _]| condition)));
        let (&[_, last], earlier) = ends.split_last()?;
        let value = earlier.iter().fold(last, |otherwise, &[condition, value]| terms.ite(condition, value, otherwise));
        let is_defined = terms.all(needs);
        terms
            .variables(&[is_defined, value])
            .iter()
            .all(|&it| parameters.contains(&it) || is_global(terms, it))
            .then_some(())?;
        let function = self.explorer.context.axioms.define(Definition { parameters, is_defined, value })?;
        let value = function.value(terms, &arguments, sort);
        let both = [function.is_defined_at(terms, &arguments), terms.eq(result, value)];
        Some(terms.all(both))
    }
}
