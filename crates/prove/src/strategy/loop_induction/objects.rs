//! Guesses at what holds of the objects that a loop makes, and of the references that it changes.

use super::cells::{Universal, answers, comparisons_in, stores};
use super::horizon::mentions;
use super::pass::Effort;
use super::shape::{Part, Shape};
use super::{DryRun, Prover, roots};
use everypath_exec::{Key, Location, Machine, Objects, State};
use everypath_term::{Op, Sort, Substitution, Term, Terms};

const MOST_TESTS: usize = 12;
const MOST_NODES_OF_TEST: usize = 12;
const MOST_LIMITS: usize = 3;

/// The tags that a reference may have, each with the count of its objects if it names a kind.
pub struct Tags {
    pub bits: u16,
    pub all: Vec<(u64, Option<Term>)>,
}

impl Tags {
    pub fn has(&self, terms: &mut Terms, reference: Term, tag: u64) -> Term {
        let own = terms.extract(reference, 0, self.bits);
        terms.eq(own, Term::small(self.bits, tag))
    }

    pub fn number(&self, terms: &mut Terms, reference: Term) -> Term {
        terms.extract(reference, self.bits, reference.width() - self.bits)
    }

    /// That it refers to an object that exists, and for each tag, that it has another.
    fn claims(&self, terms: &mut Terms, reference: Term) -> Vec<Term> {
        let (mut ways, mut claims) = (Vec::new(), Vec::new());
        for &(tag, count) in &self.all {
            let (has_tag, number) = (self.has(terms, reference, tag), self.number(terms, reference));
            let exists = if let Some(count) = count { terms.ult(number, count) } else { terms.is_zero(number) };
            ways.push(terms.and(has_tag, exists));
            claims.push(terms.not(has_tag));
        }
        claims.push(terms.any(ways));
        claims
    }

    /// That it refers to none of the objects with this `count`, or to an older one than `own`, or a newer.
    fn orders(&self, terms: &mut Terms, reference: Term, own: Term, count: Term) -> [Term; 2] {
        let alike = self.all.iter().filter(|it| it.1 == Some(count)).map(|it| self.has(terms, reference, it.0));
        let (alike, number) = (Vec::from_iter(alike), self.number(terms, reference));
        let is_alike = terms.any(alike);
        [terms.ult(number, own), terms.ult(own, number)].map(|order| terms.implies(is_alike, order))
    }
}

/// The longer ones come from merged paths, and cost more than they are likely to say.
fn is_short(terms: &Terms, test: Term) -> bool {
    terms.nodes(&[test]).len() <= MOST_NODES_OF_TEST
}

fn holds_references<C>(terms: &Terms, objects: &Objects<C>, term: Term) -> bool {
    matches!(terms.sort(term), Sort::Bits(width) | Sort::Array { value: width, .. } if width == objects.width)
}

pub fn is_reference<M: Machine>(term: Term) -> bool {
    M::OBJECTS.as_ref().is_some_and(|objects| term.width() == objects.width)
}

/// One field of all the objects of a kind.
struct Column<'s, C> {
    part: &'s Part<C>,
    count: Term,
    written: Vec<[Term; 2]>,
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Of the references in `values`. Returns whether any is new.
    pub(super) fn learn_tags(&mut self, values: &[Term]) -> bool {
        let Some(objects) = &M::OBJECTS else { return false };
        let terms = &mut self.explorer.terms;
        let mut found: Vec<Term> = values.iter().copied().filter(|&it| holds_references(terms, objects, it)).collect();
        let within = terms.below(&found, |terms, term| holds_references(terms, objects, term));
        found.extend(within.into_iter().flat_map(|node| terms.args(node)));
        found.retain(|term| term.width() == objects.width);
        let tags = Vec::from_iter(found.into_iter().filter_map(|it| terms.extract(it, 0, objects.tag_bits).as_small()));
        tags.into_iter().filter(|&tag| tag != 0 && self.explorer.context.learn_tag(tag)).count() > 0
    }

    pub(super) fn changes_references(&self, shape: &Shape<M::Cell>) -> bool {
        let holds = |objects, part: &Part<M::Cell>| holds_references(&self.explorer.terms, objects, part.value);
        M::OBJECTS.as_ref().is_some_and(|objects| shape.parts.iter().any(|part| holds(objects, part)))
    }

    /// Whether it counts objects.
    pub(super) fn is_count_of_objects(&self, location: Location<M::Cell>) -> bool {
        let (Some(objects), Location::Cell(Key::Cell(cell))) = (&M::OBJECTS, location) else { return false };
        self.explorer.context.tags.iter().any(|&tag| (objects.count_of_tag)(tag) == Some(cell))
    }

    pub(super) fn count_in(&mut self, state: &State<M>, cell: Option<M::Cell>) -> Option<Term> {
        cell.map(|cell| self.explorer.read(state, Location::Cell(Key::Cell(cell))))
    }

    pub(super) fn tags(&mut self, objects: &Objects<M::Cell>, start: &State<M>) -> Tags {
        let known = [0].into_iter().chain(self.explorer.context.tags.clone());
        Tags {
            bits: objects.tag_bits,
            all: known.map(|tag| (tag, self.count_in(start, (objects.count_of_tag)(tag)))).collect(),
        }
    }

    /// Puts claims about what the loop's references refer to in the place of those that take them for numbers.
    pub(super) fn propose_references(
        &mut self,
        start: &State<M>,
        shape: &Shape<M::Cell>,
        dry_run: &DryRun,
        on_values: &mut Vec<Term>,
    ) -> Vec<Term> {
        let Some(objects) = &M::OBJECTS else { return Vec::new() };
        let references = Vec::from_iter(shape.values().into_iter().filter(|&value| is_reference::<M>(value)));
        let (tags, terms) = (self.tags(objects, start), &mut self.explorer.terms);
        on_values.retain(|&claim| !mentions(terms, claim, &references));
        for step in dry_run.steps.iter().filter(|_| !references.is_empty()) {
            let is_of_tag = |terms: &Terms, test: Term| {
                terms
                    .matching(test, Op::Eq)
                    .is_some_and(|[a, b]| a.width() == tags.bits && (a.is_constant() || b.is_constant()))
            };
            let is_about_objects =
                |terms: &Terms, test: Term| is_short(terms, test) && mentions(terms, test, &references);
            let guards = step.conditions.iter().copied();
            let guards =
                Vec::from_iter(guards.filter(|&it| is_of_tag(terms, it) && shape.is_fixed(terms, it, &references)));
            let guard = terms.all(guards);
            let mut tests = comparisons_in(terms, &step.conditions);
            tests.retain(|&test| !is_of_tag(terms, test) && guard != Term::TRUE && is_about_objects(terms, test));
            for test in tests.into_iter().take(MOST_TESTS) {
                let [a, b] = [0, 1].map(|side| terms.args(test).get(side).copied().unwrap_or(Term::TRUE));
                if a.width() == b.width() && !a.is_bool() && a.width() < tags.bits {
                    on_values.extend([terms.ule(a, b), terms.ule(b, a)].map(|order| terms.implies(guard, order)));
                }
            }
        }
        references.into_iter().flat_map(|reference| tags.claims(terms, reference)).collect()
    }

    pub(super) fn propose_objects(
        &mut self,
        start: &State<M>,
        shape: &Shape<M::Cell>,
        dry_run: &DryRun,
    ) -> Vec<Universal> {
        let Some(objects) = &M::OBJECTS else { return Vec::new() };
        let (tags, mut found, mut columns) = (self.tags(objects, start), Vec::new(), Vec::new());
        for (position, part) in shape.parts.iter().enumerate() {
            let (Sort::Array { index: width, value }, Location::Cell(Key::Cell(cell))) =
                (self.explorer.terms.sort(part.value), part.location)
            else {
                continue;
            };
            let count = self.count_in(start, (objects.count_of_cell)(cell));
            let written = dry_run.steps.iter().flat_map(|step| stores(&self.explorer.terms, step.next[position]));
            let written = Vec::from_iter(written);
            let position_bits = count.map_or(width, |count| width - count.width());
            if value == objects.width {
                found.extend(self.of_references(&tags, part.value, count));
                found.extend(self.of_filled_items(&tags, part.value, &written, position_bits));
            }
            columns.extend(count.filter(|_| position_bits == 0).map(|count| Column { part, count, written }));
        }
        while let Some(&Column { count, .. }) = columns.first() {
            let (own, others): (Vec<_>, Vec<_>) = columns.into_iter().partition(|column| column.count == count);
            found.extend(self.of_fields(shape, dry_run, &own, objects.width));
            columns = others;
        }
        found
    }

    /// What each cell of `array` refers to.
    fn of_references(&mut self, tags: &Tags, array: Term, count: Option<Term>) -> Vec<Universal> {
        let Sort::Array { index: width, .. } = self.explorer.terms.sort(array) else { return Vec::new() };
        let (variable, terms) = (self.fresh_variable(Sort::Bits(width)), &mut self.explorer.terms);
        let (cell, mut exists) = (terms.select(array, variable), Term::TRUE);
        let mut claims = tags.claims(terms, cell);
        if let Some(count) = count {
            let own = terms.extract(variable, width - count.width(), count.width());
            exists = terms.ult(own, count);
            claims.extend(tags.orders(terms, cell, own, count));
        }
        claims.into_iter().map(|claim| Universal { variable, body: terms.implies(exists, claim) }).collect()
    }

    /// The items before one that is written are not null. The low `bits` of an index are the item's position.
    fn of_filled_items(&mut self, tags: &Tags, array: Term, written: &[[Term; 2]], bits: u16) -> Vec<Universal> {
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        for &[index, _] in written.iter().filter(|_| bits > 0) {
            if seen.contains(&index) {
                continue;
            }
            seen.push(index);
            let (variable, terms) = (self.fresh_variable(Sort::Bits(bits)), &mut self.explorer.terms);
            let owner = (bits < index.width()).then(|| terms.extract(index, bits, index.width() - bits));
            let (earlier, position) =
                (Vec::from_iter(owner.into_iter().chain([variable])), terms.extract(index, 0, bits));
            let earlier = terms.concat(&earlier);
            let (item, is_before) = (terms.select(array, earlier), terms.ult(variable, position));
            let is_null = tags.has(terms, item, 0);
            let is_wrong = terms.and(is_before, is_null);
            found.push(Universal { variable, body: terms.not(is_wrong) });
        }
        found
    }

    /// What is tested of the fields of one object, when it is made or later, holds of all of its kind.
    fn of_fields(
        &mut self,
        shape: &Shape<M::Cell>,
        dry_run: &DryRun,
        columns: &[Column<'_, M::Cell>],
        reference_width: u16,
    ) -> Vec<Universal> {
        let count = columns[0].count;
        let (variable, terms) = (self.fresh_variable(Sort::Bits(count.width())), &mut self.explorer.terms);
        let mut tests = comparisons_in(terms, &[roots(&dry_run.steps), dry_run.other_conditions.clone()].concat());
        let (nodes, mut fields, mut claims) = (terms.nodes(&tests), Vec::new(), Vec::new());
        tests.retain(|&test| is_short(terms, test));
        for Column { part, written, .. } in columns {
            let cell = terms.select(part.value, variable);
            if cell.width() == reference_width {
                continue;
            }
            let is_read = |&node: &Term| terms.matching(node, Op::Select).is_some_and(|[array, _]| array == part.value);
            if !self.pass.proposes_all.get() && self.pass.effort != Effort::Joint && !nodes.iter().any(is_read) {
                self.pass.has_left_out.set(true);
                continue;
            }
            fields.extend(nodes.iter().copied().filter(is_read).map(|read| (read, cell)));
            fields.extend(written.iter().filter(|[_, value]| !value.is_constant()).map(|&[_, value]| (value, cell)));
            for [_, value] in Vec::from_iter(written.iter().copied().filter(|it| shape.is_fixed(terms, it[1], &[]))) {
                claims.extend([
                    terms.eq(cell, value),
                    terms.ne(cell, value),
                    terms.sle(value, cell),
                    terms.sle(cell, value),
                ]);
            }
            let limits = shape.values().into_iter().filter(|limit| limit.width() == cell.width());
            for limit in limits.take(MOST_LIMITS) {
                claims.extend([terms.sle(cell, limit), terms.sle(limit, cell)]);
            }
        }
        let (known, mut to_any) = (Vec::from_iter(fields.iter().map(|it| it.0)), Substitution::from_iter(fields));
        for test in Vec::from_iter(tests.into_iter().filter(|&test| mentions(terms, test, &known)).take(MOST_TESTS)) {
            let test = to_any.apply(terms, test);
            claims.extend(answers(terms, test));
        }
        let exists = terms.ult(variable, count);
        claims.into_iter().map(|claim| Universal { variable, body: terms.implies(exists, claim) }).collect()
    }
}
