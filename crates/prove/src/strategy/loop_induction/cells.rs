//! Guesses at what holds of all the cells of an array that a loop has passed, and of those that it has not.

use super::candidates::both_ways;
use super::horizon::mentions;
use super::shape::{Part, Shape};
use super::{Prover, Step, roots};
use everypath_exec::Machine;
use everypath_term::{MAX_WIDTH, Op, Sort, Substitution, Term, Terms, U256, is_negative};

const MOST_TESTS: usize = 6;
const MOST_FLAGS: usize = 3;
const MOST_STORES: usize = 16;

/// A claim for all values of its variable.
pub struct Universal {
    pub variable: Term,
    pub body: Term,
}

impl Universal {
    /// Whether it needs its variable, and speaks of nothing that is new in an iteration.
    pub fn is_well_formed<C: Clone>(&self, terms: &Terms, shape: &Shape<C>) -> bool {
        mentions(terms, self.body, &[self.variable])
            && shape.is_fixed(terms, self.body, &[shape.variables(), vec![self.variable]].concat())
    }
}

/// Carries a claim about the present over to the past.
#[derive(Clone, Copy)]
struct Past {
    /// What moves on: the count of iterations, or a part such as the length of an output.
    cursor: Term,
    variable: Term,
    /// The earlier value of the cursor that `variable` stands for, and whether there was such a one.
    earlier: Term,
    is_past: Term,
}

impl Past {
    fn always(self, terms: &mut Terms, claim: Term) -> Universal {
        let then = Substitution::from_iter([(self.cursor, self.earlier)]).apply(terms, claim);
        Universal { variable: self.variable, body: terms.implies(self.is_past, then) }
    }
}

pub fn comparisons_in(terms: &Terms, roots: &[Term]) -> Vec<Term> {
    let is_test = |&node: &Term| node.is_bool() && matches!(terms.op(node), Some(Op::Eq | Op::Ult | Op::Float(_)));
    terms.nodes(roots).into_iter().filter(is_test).collect()
}

fn tests(terms: &Terms, steps: &[Step]) -> Vec<Term> {
    comparisons_in(terms, &roots(steps))
}

/// Its two answers, and the weaker orders that a running extreme keeps.
pub fn answers(terms: &mut Terms, test: Term) -> Vec<Term> {
    let orders = terms.matching(test, Op::Ult).map(|[a, b]| terms.ule(a, b));
    [test, terms.not(test)].into_iter().chain(orders).collect()
}

/// Whether `term` reads a cell whose index depends on `cursor`.
fn reads_at(terms: &Terms, term: Term, cursor: Term) -> bool {
    let mut reads = terms.nodes(&[term]).into_iter().filter_map(|node| terms.matching(node, Op::Select));
    reads.any(|[_, index]| mentions(terms, index, &[cursor]))
}

/// Each index of `array` that was stored to, with the value.
pub fn stores(terms: &Terms, array: Term) -> Vec<[Term; 2]> {
    let parts = terms.below(&[array], |terms, term| terms.sort(term) == terms.sort(array));
    parts
        .into_iter()
        .filter_map(|part| terms.matching(part, Op::Store))
        .map(|[_, index, value]| [index, value])
        .collect()
}

/// Each stored value with the read that gives it back. A word that was stored in slices counts too.
fn read_back(terms: &mut Terms, array: Term, stores: &[[Term; 2]]) -> Vec<[Term; 2]> {
    let mut pairs: Vec<[Term; 2]> = stores.iter().map(|&[index, value]| [value, terms.select(array, index)]).collect();
    let whole =
        |terms: &Terms, slice: Term| matches!(terms.op(slice), Some(Op::Extract(_))).then(|| terms.args(slice)[0]);
    for slices in pairs.clone().chunk_by(|a, b| whole(terms, a[0]) == whole(terms, b[0])).collect::<Vec<_>>() {
        let width: u16 = slices.iter().map(|[slice, _]| slice.width()).sum();
        if let Some(word) = whole(terms, slices[0][0]).filter(|word| word.width() == width) {
            let reads: Vec<Term> = slices.iter().rev().map(|&[_, read]| read).collect();
            pairs.retain(|pair| !slices.contains(pair));
            pairs.push([word, terms.concat(&reads)]);
        }
    }
    pairs
}

/// The values that a part may have until something is found, such as `true`, 0 or -1.
fn flags<C>(terms: &mut Terms, part: &Part<C>) -> Vec<Term> {
    let (mut pending, mut values) = (vec![part.entry], Vec::new());
    while let Some(value) = pending.pop().filter(|_| values.len() < MOST_FLAGS) {
        match terms.matching(value, Op::Ite) {
            Some([_, a, b]) => pending.extend([a, b]),
            None if value.is_constant() => values.push(value),
            None if terms.range(value).high <= U256::ONE => {
                values.extend([U256::ZERO, U256::ONE].map(|it| terms.constant_like(value, it)))
            }
            None => values.push(terms.constant_like(value, U256::ZERO)),
        }
    }
    values.into_iter().map(|value| terms.eq(part.value, value)).collect()
}

/// As are the items of an array in storage.
pub fn is_past_a_hash(terms: &mut Terms, index: Term) -> bool {
    let constant = terms.linear(index).constant;
    [constant, constant.wrapping_neg()].into_iter().any(|it| terms.preimage_near(it).is_some())
}

/// Whether the loop reads or writes an array at an index that moves.
pub fn walks_an_array<C: Clone>(terms: &Terms, shape: &Shape<C>, steps: &[Step]) -> bool {
    let is_read = |test: Term| reads_at(terms, test, shape.iterations);
    shape.parts.iter().any(|part| part.value.is_array()) || tests(terms, steps).into_iter().any(is_read)
}

impl<M: Machine> Prover<'_, '_, M> {
    /// `earlier` iterations ran before the entry.
    pub(super) fn propose_cells(&mut self, shape: &Shape<M::Cell>, steps: &[Step], earlier: usize) -> Vec<Universal> {
        let terms = &self.explorer.terms;
        // `objects` has the candidates for fields, and for arrays of references.
        let is_of_objects = |sort: Sort| {
            let (Some(objects), Sort::Array { index, value }) = (&M::OBJECTS, sort) else { return false };
            value == objects.width || index == objects.width - objects.tag_bits
        };
        let arrays =
            terms.nodes(&roots(steps)).into_iter().map(|node| terms.sort(node)).filter(|&it| !is_of_objects(it));
        let width =
            arrays.filter_map(|sort| if let Sort::Array { index, .. } = sort { Some(index) } else { None }).max();
        let Some(width) = width else { return Vec::new() };
        let (cursor, variable) = (shape.iterations, self.fresh_variable(Sort::Bits(width)));
        let terms = &mut self.explorer.terms;
        let wide = terms.resize(variable, MAX_WIDTH);
        let [since_entry, since_start] = [0, earlier].map(|before| {
            let before = Term::small(MAX_WIDTH, before as u64);
            let all = terms.add(cursor, before);
            Past { cursor, variable, earlier: terms.sub(wide, before), is_past: terms.ult(wide, all) }
        });
        let mut found = of_reads(terms, shape, steps, since_start);
        for (position, part) in shape.parts.iter().enumerate().filter(|(_, part)| part.value.is_array()) {
            let sort = Some(self.explorer.terms.sort(part.value)).filter(|&sort| !is_of_objects(sort));
            let Some(Sort::Array { index: width, .. }) = sort else { continue };
            let index = self.fresh_variable(Sort::Bits(width));
            let terms = &mut self.explorer.terms;
            let mut written: Vec<[Term; 2]> =
                steps.iter().flat_map(|step| stores(terms, step.next[position])).collect();
            written.truncate(MOST_STORES);
            if !self.pass.proposes_all.get() && written.iter().any(|&[index, _]| is_past_a_hash(terms, index)) {
                self.pass.has_left_out.set(true);
                continue;
            }
            found.extend(untouched(terms, shape, part, &written, index));
            for step in steps {
                found.extend(of_results(terms, shape, part, step.next[position], &written, since_entry));
            }
            found.extend(of_stored(terms, shape, steps, part, &written, since_entry));
            for length in shape.parts.iter().filter(|it| it.gain.is_none() && it.value.is_bit_vector()) {
                let terms = &self.explorer.terms;
                if written.iter().any(|&[index, _]| mentions(terms, index, &[length.value])) {
                    let variable = self.fresh_variable(Sort::Bits(length.value.width()));
                    let terms = &mut self.explorer.terms;
                    let past = Past {
                        cursor: length.value,
                        variable,
                        earlier: variable,
                        is_past: terms.ult(variable, length.value),
                    };
                    found.extend(of_stored(terms, shape, steps, part, &written, past));
                }
            }
        }
        found
    }
}

/// What the body found of the cell that it read, it found of all earlier ones, unless a flag says otherwise.
fn of_reads<C: Clone>(terms: &mut Terms, shape: &Shape<C>, steps: &[Step], past: Past) -> Vec<Universal> {
    let changing = shape.variables();
    let mut tests = tests(terms, steps);
    tests.retain(|&test| reads_at(terms, test, past.cursor) && shape.is_fixed(terms, test, &changing));
    let mut found = Vec::new();
    for test in tests.into_iter().take(MOST_TESTS) {
        let mut claims = answers(terms, test);
        for (position, part) in shape.parts.iter().enumerate() {
            let is_set_by_it = steps.iter().any(|step| mentions(terms, step.next[position], &[test]));
            if part.gain.is_none() && part.value.is_scalar() && is_set_by_it && !mentions(terms, test, &[part.value]) {
                for flag in flags(terms, part) {
                    claims.extend([test, terms.not(test)].map(|answer| terms.implies(flag, answer)));
                }
            }
        }
        found.extend(claims.into_iter().map(|claim| past.always(terms, claim)));
    }
    found
}

/// Each cell that was written holds what the body computed for it, from the array as it was or as it is.
fn of_results<C: Clone>(
    terms: &mut Terms,
    shape: &Shape<C>,
    part: &Part<C>,
    next: Term,
    written: &[[Term; 2]],
    past: Past,
) -> Vec<Universal> {
    let mut found = Vec::new();
    for &[index, _] in written {
        let (cell, result) = (terms.select(part.value, index), terms.select(next, index));
        let from_entry = Substitution::from_iter([(part.value, part.entry)]).apply(terms, result);
        for result in [from_entry, result]
            .into_iter()
            .filter(|_| shape.is_fixed(terms, index, &[past.cursor]))
            .collect::<Vec<_>>()
        {
            let claim = terms.eq(cell, result);
            found.push(past.always(terms, claim));
        }
    }
    found
}

/// What was known of a value when it was stored holds of its cell, and so may an order.
fn of_stored<C: Clone>(
    terms: &mut Terms,
    shape: &Shape<C>,
    steps: &[Step],
    part: &Part<C>,
    written: &[[Term; 2]],
    past: Past,
) -> Vec<Universal> {
    let moving: Vec<[Term; 2]> =
        written.iter().copied().filter(|&[index, _]| mentions(terms, index, &[past.cursor])).collect();
    let (tests, mut found) = (tests(terms, steps), Vec::new());
    for [value, cell] in read_back(terms, part.value, &moving) {
        let mut claims = Vec::new();
        let own: Vec<Term> =
            tests.iter().copied().filter(|&test| mentions(terms, test, &[value])).take(MOST_TESTS).collect();
        for test in own {
            let test = Substitution::from_iter([(value, cell)]).apply(terms, test);
            claims.extend(answers(terms, test));
        }
        if !shape.is_fixed(terms, value, &[past.cursor]) {
            let before = terms.offset(past.cursor, U256::MAX);
            let neighbour = Substitution::from_iter([(past.cursor, before)]).apply(terms, cell);
            let others =
                shape.parts.iter().filter(|it| it.gain.is_none() && it.value != past.cursor).map(|it| it.value);
            // The EVM has only words for its variables.
            let limits = others.filter(|other| [cell.width(), MAX_WIDTH].contains(&other.width())).take(MOST_FLAGS);
            for limit in limits.chain([Term::zero(cell.width()), neighbour]) {
                let widened = terms.resize(cell, limit.width());
                claims.extend(both_ways(terms, widened, limit));
            }
        }
        found.extend(claims.into_iter().map(|claim| past.always(terms, claim)));
    }
    found
}

/// The cells that no store has come to are as they were on entry.
fn untouched<C: Clone>(
    terms: &mut Terms,
    shape: &Shape<C>,
    part: &Part<C>,
    written: &[[Term; 2]],
    variable: Term,
) -> Option<Universal> {
    let (mut reached, width) = (Vec::new(), variable.width());
    let (has_begun, last) = (terms.is_nonzero(shape.iterations), terms.offset(shape.iterations, U256::MAX));
    for &[index, _] in written {
        shape.is_fixed(terms, index, &[shape.iterations]).then_some(())?;
        let (first, stride) = shape.line_through(terms, index);
        let latest = Substitution::from_iter([(shape.iterations, last)]).apply(terms, index);
        let (low, high) = if is_negative(width, terms.value(stride)?) { (latest, first) } else { (first, latest) };
        let (offset, extent) = (terms.sub(variable, low), terms.sub(high, low));
        reached.push(terms.ule(offset, extent));
    }
    let [now, before] = [part.value, part.entry].map(|array| terms.select(array, variable));
    let (is_reached, is_same) = (terms.any(reached), terms.eq(now, before));
    let is_written = terms.and(has_begun, is_reached);
    Some(Universal { variable, body: terms.or(is_written, is_same) })
}
