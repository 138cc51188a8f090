//! Guesses at what a recursion needs of objects and arrays, and at how it leaves them.
//!
//! The inner calls are to the parameters, and the ends to the outputs, what the ways round a loop are to its variables.
//! So the candidates for loops serve here too.

use super::super::candidates::bounds;
use super::super::cells::{Universal, answers, comparisons_in, stores};
use super::super::clauses::{Claim, bound_variable};
use super::super::horizon::mentions;
use super::super::objects::is_reference;
use super::super::shape::{Part, Shape};
use super::super::{DryRun, Prover, Step};
use super::Body;
use super::candidates::cases;
use super::shape::{Contract, Slot};
use everypath_exec::{Key, Location, Machine, State};
use everypath_term::{Op, Sort, Substitution, Term, Terms, U256};

const MOST_VALUES: usize = 4;
const MOST_LIMITS: usize = 3;

/// What `condition` says of the parameters alone.
fn guard<M: Machine>(terms: &mut Terms, contract: &Contract<M>, condition: Term) -> Term {
    let (variables, mut own) = (contract.variables(), terms.conjuncts(condition));
    own.retain(|condition| contract.horizon.is_fixed(terms, *condition, &variables));
    terms.all(own)
}

impl<M: Machine> Prover<'_, '_, M> {
    fn of_any_state(&mut self, state: &State<M>, shape: &Shape<M::Cell>, dry_run: &DryRun) -> Vec<Claim> {
        let references = self.propose_references(state, shape, dry_run, &mut Vec::new());
        let mut found = Vec::from_iter(references.into_iter().map(Claim::plain));
        for Universal { variable, body } in self.propose_objects(state, shape, dry_run) {
            found.push(Claim::for_all(&mut self.explorer.terms, variable, body));
        }
        [found, self.propose_links(state, shape), self.inherited_claims(state, &shape.parts)].concat()
    }

    fn tested(body: &Body<M>) -> Vec<Term> {
        let paths = body.calls.iter().map(|(state, _)| &state.path).chain(body.ends.iter().map(|end| &end.path));
        paths.chain(&body.others).flat_map(|path| path.since(body.start.path.len())).collect()
    }

    pub(super) fn heap_preconditions(&mut self, contract: &Contract<M>, body: &Body<M>) -> Vec<Claim> {
        let shape = self.shape_of(contract.horizon.clone(), contract.parameters.clone());
        let steps = body.calls.iter().map(|(state, _)| self.step_of(&body.start.path, &shape, state)).collect();
        let mut found = self.of_any_state(&body.start, &shape, &DryRun { steps, other_conditions: Self::tested(body) });
        for part in &shape.parts {
            if self.is_count_of_objects(part.location) {
                found.push(Claim::plain(self.explorer.terms.ule(part.entry, part.value)));
            }
        }
        found
    }

    pub(super) fn heap_postconditions(&mut self, contract: &Contract<M>, body: &Body<M>, number: usize) -> Vec<Claim> {
        let (mut after, mut parts, mut results) = (body.start.clone(), Vec::new(), Vec::new());
        for output in &contract.outcomes[number].outputs {
            let (location, entry) = match output.slot {
                Slot::At(location @ Location::Cell(_)) => {
                    after.put(location, output.value);
                    (location, self.explorer.read(&body.start, location))
                }
                _ => (Location::Stack(0), output.value),
            };
            results.extend((entry == output.value && output.is_open).then_some(parts.len()));
            parts.extend(output.is_open.then_some(Part {
                location,
                index: None,
                entry,
                value: output.value,
                gain: None,
            }));
        }
        let mut steps = Vec::new();
        for end in &body.ends {
            let (own, next) = self.results_of(contract, body, end);
            steps.extend((own == number).then(|| Step { conditions: end.path.since(body.start.path.len()), next }));
        }
        let shape = self.shape_of(contract.horizon.clone(), parts);
        let dry_run = DryRun { steps, other_conditions: Self::tested(body) };
        if contract.outcomes[number].exit.is_some_and(M::throws) {
            // Most are never thrown, and the rest are seldom looked into.
            let thrown = Vec::from_iter(results.iter().map(|&position| shape.parts[position].clone()));
            let thrown = self.shape_of(contract.horizon.clone(), thrown);
            let claims = self.propose_references(&after, &thrown, &dry_run, &mut Vec::new());
            return claims.into_iter().map(Claim::plain).collect();
        }
        let mut found = self.of_any_state(&after, &shape, &dry_run);
        for (position, part) in shape.parts.iter().enumerate() {
            if part.value.is_array() {
                let mut arrays = Vec::from_iter(dry_run.steps.iter().map(|step| step.next[position]));
                arrays.extend(body.calls.iter().map(|(state, _)| self.explorer.read(state, part.location)));
                let written = Vec::from_iter(arrays.into_iter().flat_map(|it| stores(&self.explorer.terms, it)));
                found.extend(self.of_array(contract, body, part, &written, &dry_run.other_conditions));
            } else if results.contains(&position) {
                found.extend(self.of_returned_object(
                    contract,
                    [&body.start, &after],
                    &shape,
                    &dry_run.steps,
                    position,
                ));
            } else if is_reference::<M>(part.value) || self.is_count_of_objects(part.location) {
                let terms = &mut self.explorer.terms;
                found.push(Claim::plain(terms.eq(part.value, part.entry)));
                found.extend((!is_reference::<M>(part.value)).then(|| Claim::plain(terms.ule(part.entry, part.value))));
            } else {
                let terms = &mut self.explorer.terms;
                found.extend(
                    bounds(terms, part, &[]).into_iter().chain([terms.eq(part.value, part.entry)]).map(Claim::plain),
                );
            }
        }
        found
    }

    /// Which cells are as they were, and what the others hold.
    fn of_array(
        &mut self,
        contract: &Contract<M>,
        body: &Body<M>,
        part: &Part<M::Cell>,
        written: &[[Term; 2]],
        tested: &[Term],
    ) -> Vec<Claim> {
        let Sort::Array { index: width, .. } = self.explorer.terms.sort(part.value) else { return Vec::new() };
        let count = match (part.location, &M::OBJECTS) {
            (Location::Cell(Key::Cell(cell)), Some(objects)) => {
                self.count_in(&body.start, (objects.count_of_cell)(cell))
            }
            _ => None,
        };
        let (terms, parameters) = (&mut self.explorer.terms, contract.variables());
        let variable = bound_variable(terms, width);
        let [now, before] = [part.value, part.entry].map(|array| terms.select(array, variable));
        let is_same = terms.eq(now, before);
        let mut written = written.to_vec();
        written.retain(|&[_, value]| contract.horizon.is_fixed(terms, value, &parameters));
        written.truncate(MOST_VALUES);
        let mut found = vec![is_same];
        for &[_, value] in &written {
            let is_value = terms.eq(now, value);
            found.push(terms.or(is_same, is_value));
        }
        if let Some(count) = count {
            let owner = terms.extract(variable, width - count.width(), count.width());
            let is_old = terms.ult(owner, count);
            found.iter_mut().for_each(|claim| *claim = terms.implies(is_old, *claim));
        } else {
            found.extend(of_ranges(terms, contract, [variable, now, is_same], &written, tested));
        }
        found.into_iter().map(|body| Claim { body, variable: Some(variable) }).collect()
    }

    /// The fields of the result at `position` hold what the body has put there.
    fn of_returned_object(
        &mut self,
        contract: &Contract<M>,
        [start, after]: [&State<M>; 2],
        shape: &Shape<M::Cell>,
        steps: &[Step],
        position: usize,
    ) -> Vec<Claim> {
        let result = shape.parts[position].value;
        let Some(objects) = M::OBJECTS.as_ref().filter(|objects| result.width() == objects.width) else {
            return Vec::new();
        };
        let (tags, parameters, mut found) = (self.tags(objects, start), contract.variables(), Vec::new());
        for class in self.fields_among(objects, &shape.parts) {
            for column in [class.numbers, class.references].concat() {
                let [_, field] = self.field(&tags, after, column, result);
                let terms = &mut self.explorer.terms;
                for step in steps {
                    let mut at_end: Substitution = shape.values().into_iter().zip(step.next.iter().copied()).collect();
                    let (is_taken, value) = (terms.all(step.conditions.iter().copied()), at_end.apply(terms, field));
                    for [condition, value] in cases(terms, is_taken, value) {
                        if contract.horizon.is_fixed(terms, value, &parameters) {
                            let (is_taken, is_value) = (guard(terms, contract, condition), terms.eq(field, value));
                            found.push(Claim::plain(terms.implies(is_taken, is_value)));
                        }
                    }
                }
            }
        }
        found
    }
}

/// Where a parameter is the index of a store, the cells on one side of it are unchanged, and those on the other side,
/// up to a limit that it is compared with, are like that one.
fn of_ranges<M: Machine>(
    terms: &mut Terms,
    contract: &Contract<M>,
    [variable, cell, is_same]: [Term; 3],
    written: &[[Term; 2]],
    tested: &[Term],
) -> Vec<Term> {
    let (parameters, tests, mut found) = (contract.variables(), comparisons_in(terms, tested), Vec::new());
    for &[index, value] in written {
        let moving =
            parameters.iter().copied().filter(|&it| it.width() == index.width() && mentions(terms, index, &[it]));
        let [parameter] = Vec::from_iter(moving)[..] else { continue };
        let offset = terms.sub(index, parameter);
        let own = terms.sub(variable, offset);
        let expected = Substitution::from_iter([(parameter, own)]).apply(terms, value);
        let mut likes = vec![terms.eq(cell, expected)];
        for &test in tests.iter().filter(|_| !value.is_constant()) {
            if mentions(terms, test, &[value]) && likes.len() < MOST_VALUES {
                let test = Substitution::from_iter([(value, cell)]).apply(terms, test);
                likes.extend(answers(terms, test));
            }
        }
        let sides = tests.iter().filter_map(|&it| terms.matching::<2>(it, Op::Ult).or(terms.matching(it, Op::Eq)));
        let sides = Vec::from_iter(sides.filter(|[a, b]| {
            a.width() == index.width() && mentions(terms, *a, &[parameter]) != mentions(terms, *b, &[parameter])
        }));
        let mut limits = Vec::new();
        for [a, b] in sides {
            // The other side, as a value of the parameter.
            let (moving, fixed) = if mentions(terms, a, &[parameter]) { (a, b) } else { (b, a) };
            let shift = terms.sub(moving, parameter);
            let limit = terms.sub(fixed, shift);
            limits.extend(
                (shift.is_constant() && !limits.contains(&limit) && limits.len() < MOST_LIMITS).then_some(limit),
            );
        }
        let (is_from, is_until) = (terms.sle(parameter, own), terms.sle(own, parameter));
        found.extend([terms.or(is_from, is_same), terms.or(is_until, is_same)]);
        for limit in limits {
            let next = terms.offset(limit, U256::ONE);
            let (is_above, is_past) = (terms.sle(limit, own), terms.sle(next, own));
            let is_below = terms.not(is_above);
            for range in [terms.and(is_from, is_below), terms.and(is_until, is_above), terms.and(is_until, is_past)] {
                found.push(terms.or(range, is_same));
                found.extend(likes.iter().map(|&like| terms.implies(range, like)));
            }
        }
    }
    found
}
