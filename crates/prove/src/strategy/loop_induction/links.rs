//! Guesses at how an object stands to those that it refers to, and carries claims about cells into nested code.

use super::Prover;
use super::candidates::both_ways;
use super::clauses::{Claim, bound_variable};
use super::objects::Tags;
use super::shape::{Part, Shape};
use everypath_exec::{Key, Location, Machine, Objects, State};
use everypath_term::{Sort, Substitution, Term};

const MOST_FIELDS: usize = 3;
/// Claims are taken over from so many of the latest inductions.
const MOST_SOURCES: usize = 3;

/// The claims of one induction, and the cells that its variables stand for.
pub struct SharedClaims<C> {
    parts: Vec<Part<C>>,
    claims: Vec<Claim>,
}

/// The fields of one class that are written, each as its column.
pub struct Fields<C> {
    pub count: C,
    pub references: Vec<C>,
    pub numbers: Vec<C>,
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Offers `claims` to the inductions in this one and after it.
    pub(super) fn share_claims(&mut self, parts: &[Part<M::Cell>], claims: &[Claim]) {
        let is_cell = |part: &&Part<M::Cell>| matches!(part.location, Location::Cell(_)) && !part.value.is_constant();
        let parts = Vec::from_iter(parts.iter().filter(is_cell).cloned());
        self.pass.shared_claims.borrow_mut().push(SharedClaims { parts, claims: claims.to_vec() });
    }

    /// What other inductions claim of the cells in which `state` differs from theirs, and of the values that `own` begin with.
    pub(super) fn inherited_claims(&mut self, state: &State<M>, own: &[Part<M::Cell>]) -> Vec<Claim> {
        let (mut found, pass) = (Vec::new(), self.pass);
        for SharedClaims { parts, claims } in pass.shared_claims.borrow().iter().rev().take(MOST_SOURCES) {
            let mut now: Substitution = parts.iter().map(|part| (part.value, self.read_part(state, part))).collect();
            own.iter().filter(|part| !part.entry.is_constant()).for_each(|part| now.insert(part.entry, part.value));
            for claim in claims {
                let body = now.apply(&mut self.explorer.terms, claim.body);
                found.extend((body != claim.body).then_some(Claim { body, ..*claim }));
            }
        }
        found
    }

    pub(super) fn fields_among(&self, objects: &Objects<M::Cell>, parts: &[Part<M::Cell>]) -> Vec<Fields<M::Cell>> {
        let mut classes: Vec<Fields<M::Cell>> = Vec::new();
        for part in parts {
            let (Location::Cell(Key::Cell(column)), Sort::Array { index, value }) =
                (part.location, self.explorer.terms.sort(part.value))
            else {
                continue;
            };
            let count = (objects.count_of_cell)(column).filter(|_| index == objects.width - objects.tag_bits);
            let Some(count) = count else { continue };
            if classes.iter().all(|class| class.count != count) {
                classes.push(Fields { count, references: Vec::new(), numbers: Vec::new() });
            }
            let class = classes.iter_mut().find(|class| class.count == count).expect("it was just added");
            let own = if value == objects.width { &mut class.references } else { &mut class.numbers };
            own.extend((own.len() < MOST_FIELDS).then_some(column));
        }
        classes
    }

    /// Whether the object of `reference` has the field that lies in `column`, and its value then.
    pub(super) fn field(&mut self, tags: &Tags, state: &State<M>, column: M::Cell, reference: Term) -> [Term; 2] {
        let all = self.explorer.read(state, Location::Cell(Key::Cell(column)));
        let number = tags.number(&mut self.explorer.terms, reference);
        let (mut ways, mut value) = (Vec::new(), self.explorer.terms.select(all, number));
        for &(tag, _) in &tags.all {
            let Some(cell) = M::OBJECTS.as_ref().and_then(|objects| (objects.cell_of)(column, tag)) else { continue };
            let has_tag = tags.has(&mut self.explorer.terms, reference, tag);
            ways.push(has_tag);
            if cell != column {
                let own = self.explorer.read(state, Location::Cell(Key::Cell(cell)));
                value = self.explorer.terms.ite(has_tag, own, value);
            }
        }
        [self.explorer.terms.any(ways), value]
    }

    /// Orders along each reference, references that lead back, and values that mark an end.
    pub(super) fn propose_links(&mut self, start: &State<M>, shape: &Shape<M::Cell>) -> Vec<Claim> {
        let Some(objects) = &M::OBJECTS else { return Vec::new() };
        let (tags, mut found) = (self.tags(objects, start), Vec::new());
        for class in self.fields_among(objects, &shape.parts) {
            let Some(&any_column) = class.references.first() else { continue };
            let variable = bound_variable(&mut self.explorer.terms, objects.width - objects.tag_bits);
            let mut members = Vec::new();
            for &(tag, count) in tags.all.iter().filter(|it| (objects.cell_of)(any_column, it.0).is_some()) {
                let terms = &mut self.explorer.terms;
                let number = count.map_or(Term::zero(variable.width()), |_| variable);
                let exists = count.map_or(Term::TRUE, |count| terms.ult(variable, count));
                members.push((terms.concat(&[number, Term::small(tags.bits, tag)]), exists, count.map(|_| variable)));
            }
            let mut marks = Vec::new();
            for &column in &class.numbers {
                for &(object, ..) in members.iter().filter(|it| it.2.is_none()) {
                    let [_, value] = self.field(&tags, start, column, object);
                    let first = shape.on_entry().apply(&mut self.explorer.terms, value);
                    marks.extend(first.is_constant().then_some((column, first)));
                }
            }
            for (object, exists, variable) in members {
                let claims = self.links_of(&tags, start, &class, object, &marks).into_iter();
                found.extend(claims.map(|claim| Claim { body: self.explorer.terms.implies(exists, claim), variable }));
            }
        }
        if !self.pass.proposes_all.get() {
            let count = found.len();
            found.retain(|claim| !claim.follows_links(&self.explorer.terms));
            self.pass.has_left_out.set(self.pass.has_left_out.get() || found.len() < count);
        }
        found
    }

    fn links_of(
        &mut self,
        tags: &Tags,
        state: &State<M>,
        class: &Fields<M::Cell>,
        object: Term,
        marks: &[(M::Cell, Term)],
    ) -> Vec<Term> {
        let mut found = Vec::new();
        for &link in &class.references {
            let [_, next] = self.field(tags, state, link, object);
            for &column in &class.numbers {
                let [[_, own], [is_alike, other]] = [object, next].map(|it| self.field(tags, state, column, it));
                let terms = &mut self.explorer.terms;
                let [_, _, rises, falls] = both_ways(terms, own, other);
                let orders = [rises, falls, terms.not(rises), terms.not(falls)];
                found.extend(orders.map(|order| terms.implies(is_alike, order)));
                for &(_, mark) in marks.iter().filter(|it| it.0 == column) {
                    let (is_last, is_marked) = (tags.has(terms, next, 0), terms.eq(own, mark));
                    found.push(terms.implies(is_last, is_marked));
                }
            }
            for &back in class.references.iter().filter(|&&back| back != link) {
                let [is_alike, previous] = self.field(tags, state, back, next);
                let leads_back = self.explorer.terms.eq(previous, object);
                found.push(self.explorer.terms.implies(is_alike, leads_back));
            }
        }
        found
    }
}
