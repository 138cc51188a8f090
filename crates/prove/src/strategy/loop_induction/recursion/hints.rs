//! What fails after a call says what its contract lacks. The next round proposes that this never happens.

use super::super::Prover;
use super::super::horizon::mentions;
use super::shape::{Contract, Slot, Use};
use everypath_exec::{Function, Location, Machine, SummaryKey};
use everypath_term::{Op, Substitution, Term, Terms, U256};

const MOST_HINTS: usize = 8;
const MOST_COMPARISONS: usize = 8;

pub struct Hint<M: Machine> {
    key: SummaryKey<M>,
    args: Vec<(Location<M::Cell>, Term)>,
    /// Each with the number of its outcome.
    outputs: Vec<(usize, Slot<M::Cell>, Term)>,
    /// What the contract said of this call.
    known: Vec<Term>,
    /// Those of the path that failed.
    conditions: Vec<Term>,
}

/// From terms about the arguments of one call to terms about the parameters.
pub fn abstraction(terms: &mut Terms, pairs: impl DoubleEndedIterator<Item = (Term, Term)>) -> Substitution {
    let mut substitution = Substitution::default();
    for (arg, parameter) in pairs.rev().filter(|(arg, _)| !arg.is_constant()) {
        let (mut from, mut to) = (arg, parameter);
        loop {
            (from, to) = match (terms.op(from), terms.args(from)) {
                (Some(Op::Sum), &[offset, factor, inner]) if terms.value(factor) == Some(U256::ONE) => {
                    (inner, terms.sub(to, offset))
                }
                (Some(Op::Concat), &[zeros, inner]) if zeros.is_zero() => (inner, terms.resize(to, inner.width())),
                _ => break,
            };
        }
        substitution.insert(from, to);
        substitution.insert(arg, parameter);
    }
    substitution
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn hint_for(
        &mut self,
        key: &SummaryKey<M>,
        contract: &Contract<M>,
        call: Use,
        postconditions: &[Vec<Term>],
    ) -> Hint<M> {
        let (terms, mut outputs, mut known) = (&mut self.explorer.terms, Vec::new(), Vec::new());
        for (number, outcome) in contract.outcomes.iter().enumerate() {
            let slots = outcome.outputs.iter().filter(|output| output.is_open).map(|output| output.slot);
            outputs.extend(slots.zip(&call.outputs[number]).map(|(slot, &value)| (number, slot, value)));
            let whole = terms.all(postconditions[number].iter().copied());
            let holds = contract.instance(&call, number).apply(terms, whole);
            known.extend(terms.conjuncts(holds));
        }
        let args = contract.parameters.iter().map(|part| part.location).zip(call.args).collect();
        Hint { key: key.clone(), args, outputs, known, conditions: Vec::new() }
    }

    /// Returns whether the failure under `conditions` bears on a contract.
    pub(in super::super) fn learn_from(&mut self, conditions: &[Term]) -> bool {
        let (terms, recursions) = (&mut self.explorer.terms, &mut *self.pass.recursions.borrow_mut());
        let (used, before) = (std::mem::take(&mut recursions.used), recursions.hints.len());
        // The results of other calls have names of their own only in this round, unless a definition gives them.
        let mut by_definition = Vec::new();
        for sides in used.iter().flat_map(|it| &it.known).filter_map(|&fact| terms.matching::<2>(fact, Op::Eq)) {
            let is_defined = |&[_, value]: &[Term; 2]| Function::called_by(terms, value).is_some();
            by_definition.extend(
                [sides, [sides[1], sides[0]]].into_iter().find(is_defined).map(|[output, value]| (output, value)),
            );
        }
        for hint in used {
            let outputs: Vec<Term> = hint.outputs.iter().map(|&(.., value)| value).collect();
            let mut others: Substitution =
                by_definition.iter().copied().filter(|(output, _)| !outputs.contains(output)).collect();
            let own = conditions.iter().filter(|condition| !hint.known.contains(condition));
            let conditions: Vec<Term> = own.map(|&condition| others.apply(terms, condition)).collect();
            if recursions.hints.len() < MOST_HINTS && conditions.iter().any(|&it| mentions(terms, it, &outputs)) {
                recursions.hints.push(Hint { conditions, ..hint });
            }
        }
        recursions.hints.len() > before
    }

    /// For the outcome with this number.
    pub(super) fn suggested(&mut self, key: &SummaryKey<M>, contract: &Contract<M>, number: usize) -> Vec<Term> {
        let (terms, mut found) = (&mut self.explorer.terms, Vec::new());
        let (outcome, parameters) = (&contract.outcomes[number], contract.variables());
        let (open, changing) = (outcome.open(), [outcome.open(), contract.variables()].concat());
        for hint in self.pass.recursions.borrow().hints.iter().filter(|hint| hint.key == *key) {
            let output = |&(own, slot, value): &(usize, Slot<M::Cell>, Term)| {
                let output = outcome.outputs.iter().find(|it| own == number && it.is_open && it.slot == slot)?;
                (terms.sort(value) == terms.sort(output.value)).then_some((value, output.value))
            };
            let outputs: Vec<(Term, Term)> = hint.outputs.iter().filter_map(output).collect();
            let parameter = |&(location, arg): &(Location<M::Cell>, Term)| {
                let part = contract.parameters.iter().find(|part| part.location == location)?;
                (terms.sort(arg) == terms.sort(part.value)).then_some((arg, part.value))
            };
            let args: Vec<(Term, Term)> = hint.args.iter().filter_map(parameter).collect();
            // The result of a tail recursion is the same at every depth, in terms of the first arguments.
            for mut substitution in [abstraction(terms, args.into_iter()), Substitution::default()] {
                outputs.iter().for_each(|&(from, to)| substitution.insert(from, to));
                let mut conditions: Vec<Term> =
                    hint.conditions.iter().map(|&it| substitution.apply(terms, it)).collect();
                conditions.retain(|&it| contract.horizon.is_fixed(terms, it, &changing));
                let (failure, rest): (Vec<Term>, Vec<Term>) =
                    conditions.into_iter().partition(|&it| mentions(terms, it, &open));
                let around: Vec<Term> = rest.into_iter().filter(|&it| mentions(terms, it, &parameters)).collect();
                let whole = terms.all(failure.iter().copied());
                let some =
                    around.iter().rev().take(MOST_COMPARISONS).copied().chain([terms.all(around.iter().copied())]);
                for condition in some.chain([Term::TRUE]).filter(|_| !failure.is_empty()) {
                    let fails = terms.and(condition, whole);
                    found.push(terms.not(fails));
                }
                found.extend(failure.iter().rev().take(MOST_COMPARISONS).map(|&condition| terms.not(condition)));
            }
        }
        found
    }
}
