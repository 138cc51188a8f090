//! What a loop writes, and the terms that stand for it at an arbitrary arrival at the head.

use super::cells::stores;
use super::horizon::{Horizon, is_count};
use super::pass::Effort;
use super::{DryRun, Prover, Step};
use everypath_exec::{Key, Location, Machine, State, differences, same_control};
use everypath_term::{MAX_WIDTH, Op, Sort, Substitution, Term, Terms};

const NO_ITERATIONS: Term = Term::zero(MAX_WIDTH);
const ONE_LAP: Term = Term::small(MAX_WIDTH, 1);

/// A location, or one element of the array there.
#[derive(Clone)]
pub struct Part<C> {
    pub location: Location<C>,
    pub index: Option<Term>,
    pub entry: Term,
    /// A variable, or a closed form in the number of iterations.
    pub value: Term,
    /// For a closed form, what the next iteration adds to it.
    pub gain: Option<Term>,
}

#[derive(Clone)]
pub struct Shape<C> {
    pub parts: Vec<Part<C>>,
    /// The iterations since the entry, and the sum of all smaller numbers. Both wrap.
    pub iterations: Term,
    pub triangle: Term,
    /// What the machine has to forget, beside the parts.
    pub memory: Option<Memory>,
    pub horizon: Horizon,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Allocated,
    /// From this position on.
    Filled(Term),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guessing {
    /// Only gains that are plain from the terms.
    None,
    /// Also those that the first iterations suggest.
    FromSamples,
}

impl<C: Clone> Shape<C> {
    pub fn values(&self) -> Vec<Term> {
        self.parts.iter().map(|part| part.value).collect()
    }

    pub fn arrays(&self) -> Vec<Term> {
        self.values().into_iter().filter(|value| value.is_array()).collect()
    }

    /// Whether no iteration changes `term`, apart from through `changing`. An input that the body takes is new each iteration.
    pub fn is_fixed(&self, terms: &Terms, term: Term, changing: &[Term]) -> bool {
        self.horizon.is_fixed(terms, term, changing)
    }

    fn open_parts(&self) -> impl Iterator<Item = (usize, &Part<C>)> {
        self.parts.iter().enumerate().filter(|(_, part)| part.gain.is_none())
    }

    /// All that stands for something that changes.
    pub fn variables(&self) -> Vec<Term> {
        self.open_parts().map(|(_, part)| part.value).chain([self.iterations, self.triangle]).collect()
    }

    /// From terms about any arrival to terms about the first.
    pub fn on_entry(&self) -> Substitution {
        self.open_parts()
            .map(|(_, part)| (part.value, part.entry))
            .chain([(self.iterations, NO_ITERATIONS), (self.triangle, NO_ITERATIONS)])
            .collect()
    }

    /// From terms about any arrival to terms about the next.
    pub fn after(&self, terms: &mut Terms, step: &Step) -> Substitution {
        let counts = [
            (self.iterations, terms.add(self.iterations, ONE_LAP)),
            (self.triangle, terms.add(self.triangle, self.iterations)),
        ];
        self.open_parts().map(|(position, part)| (part.value, step.next[position])).chain(counts).collect()
    }

    /// A closed form grows by its gain when `iterations` and `triangle` go on. It is right if the body adds the same.
    pub fn closed_form_goals(&self, terms: &mut Terms, step: &Step) -> Vec<Term> {
        let goal = |(part, &next): (&Part<C>, &Term)| {
            let expected = terms.add(part.value, part.gain?);
            Some(terms.eq(next, expected))
        };
        self.parts.iter().zip(&step.next).filter_map(goal).collect()
    }

    /// The value of `term` after no iteration, and what the first adds.
    pub fn line_through(&self, terms: &mut Terms, term: Term) -> (Term, Term) {
        let [first, second] = [NO_ITERATIONS, ONE_LAP]
            .map(|iterations| Substitution::from_iter([(self.iterations, iterations)]).apply(terms, term));
        (first, terms.sub(second, first))
    }

    /// What the first iteration adds to a part, and by how much each later one adds more.
    fn growth(&self, terms: &mut Terms, position: usize, steps: &[Step], guessing: Guessing) -> Option<(Term, Term)> {
        let (part, next) = (&self.parts[position], steps.first()?.next[position]);
        let gain = terms.sub(next, part.value);
        if steps.iter().any(|step| step.next[position] != next) {
            return None;
        } else if self.is_fixed(terms, gain, &[self.iterations]) {
            let (first, more) = self.line_through(terms, gain);
            let iterations = terms.resize(self.iterations, gain.width());
            let later = terms.mul(iterations, more);
            if terms.add(first, later) == gain || guessing == Guessing::FromSamples {
                return Some((first, more));
            }
        }
        // What is overwritten with something steady, such as a flag or a copy of the counter.
        if self.is_fixed(terms, next, &[self.iterations]) {
            let (first, more) = self.line_through(terms, next);
            if terms.sub(first, more) == part.entry && (more.is_constant() || guessing == Guessing::FromSamples) {
                return Some((more, Term::zero(more.width())));
            }
        }
        let once = Substitution::from_iter([(part.value, part.entry)]).apply(terms, next);
        let twice = Substitution::from_iter([(part.value, once)]).apply(terms, next);
        let first = terms.sub(once, part.entry);
        let is_steady = guessing == Guessing::FromSamples && first.is_constant() && terms.sub(twice, once) == first;
        is_steady.then_some((first, Term::zero(first.width())))
    }

    /// Writes each part that grows steadily as a polynomial in the iterations.
    pub fn with_closed_forms(&self, terms: &mut Terms, dry_run: &DryRun, guessing: Guessing) -> (Shape<C>, DryRun) {
        let (mut shape, mut steps, mut other_conditions) =
            (self.clone(), dry_run.steps.clone(), dry_run.other_conditions.clone());
        // The second time, for parts that grow by those that were closed the first time.
        for position in (0..2).flat_map(|_| 0..self.parts.len()) {
            let Part { entry, value, gain: None, .. } = shape.parts[position] else { continue };
            let Sort::Bits(width) = terms.sort(value) else { continue };
            let Some((first, more)) = shape.growth(terms, position, &steps, guessing) else { continue };
            let [iterations, triangle] = [shape.iterations, shape.triangle].map(|count| terms.resize(count, width));
            let (steady, rising, later) =
                (terms.mul(iterations, first), terms.mul(triangle, more), terms.mul(iterations, more));
            let closed = terms.total(width, &[entry, steady, rising]);
            (shape.parts[position].value, shape.parts[position].gain) = (closed, Some(terms.add(first, later)));
            let mut substitution = Substitution::from_iter([(value, closed)]);
            let in_steps = steps.iter_mut().flat_map(|step| step.conditions.iter_mut().chain(&mut step.next));
            in_steps.chain(&mut other_conditions).for_each(|term| *term = substitution.apply(terms, *term));
        }
        (shape, DryRun { steps, other_conditions })
    }

    /// The indices outside which `array` equals `entry`, if they are few and fixed.
    fn written_indices(&self, terms: &Terms, entry: Term, array: Term) -> Option<Vec<Term>> {
        // A store at the same symbolic index takes the place of the entry's last one.
        let last = terms.matching(entry, Op::Store).filter(|&[_, index, _]| !index.is_constant());
        let is_above =
            |_: &Terms, term: Term| term.is_array() && term != entry && last.is_none_or(|[below, ..]| below != term);
        if array != entry && !is_above(terms, array) {
            return None;
        }
        let mut indices: Vec<Term> = last.map(|[_, index, _]| index).into_iter().collect();
        for term in terms.below(&[array], is_above) {
            match (terms.op(term)?, terms.args(term)) {
                (Op::Store, &[_, index, _]) if self.is_fixed(terms, index, &[]) => indices.push(index),
                (Op::Ite, _) => {}
                _ => return None,
            }
        }
        Some(indices)
    }
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn empty_shape(&mut self, entry: &State<M>) -> Shape<M::Cell> {
        let horizon = self.horizon(entry);
        self.shape_of(horizon, Vec::new())
    }

    pub(super) fn shape_of(&mut self, horizon: Horizon, parts: Vec<Part<M::Cell>>) -> Shape<M::Cell> {
        let [iterations, triangle] = [(); 2].map(|()| self.fresh_variable(Sort::Bits(MAX_WIDTH)));
        Shape { parts, iterations, triangle, memory: None, horizon }
    }

    pub(super) fn read_part(&mut self, state: &State<M>, part: &Part<M::Cell>) -> Term {
        let whole = self.explorer.read(state, part.location);
        part.index.map_or(whole, |index| self.explorer.terms.select(whole, index))
    }

    pub(super) fn generalise(&mut self, entry: &State<M>, shape: &Shape<M::Cell>) -> Box<State<M>> {
        let mut state = Box::new(entry.clone());
        for part in &shape.parts {
            let whole = self.explorer.read(&state, part.location);
            state.put(
                part.location,
                part.index.map_or(part.value, |index| self.explorer.terms.store(whole, index, part.value)),
            );
        }
        state
    }

    /// Takes each part to go on as in `first`, the first iteration, if that adds a constant to it.
    pub(super) fn close_steady_parts(&mut self, shape: &mut Shape<M::Cell>, first: &[Step]) {
        let terms = &mut self.explorer.terms;
        for (position, part) in shape.parts.iter_mut().enumerate().filter(|(_, part)| part.value.is_bit_vector()) {
            let gains = Vec::from_iter(first.iter().map(|step| terms.sub(step.next[position], part.entry)));
            if let Some(&gain) = gains.first().filter(|&gain| gain.is_constant() && gains.iter().all(|it| it == gain)) {
                let iterations = terms.resize(shape.iterations, gain.width());
                let gained = terms.mul(iterations, gain);
                (part.value, part.gain) = (terms.add(part.entry, gained), Some(gain));
            }
        }
    }

    /// Opens those of them that one of `steps` changes in another way.
    pub(super) fn open_unsteady_parts(&mut self, shape: &mut Shape<M::Cell>, steps: &[Step]) {
        for (position, part) in shape.parts.iter_mut().enumerate() {
            let Some(gain) = part.gain else { continue };
            let expected = self.explorer.terms.add(part.value, gain);
            if steps.iter().any(|step| step.next[position] != expected) {
                (part.value, part.gain) = (self.fresh_variable(self.explorer.terms.sort(gain)), None);
            }
        }
    }

    /// Makes `shape` cover all in which `later` differs from `entry`. `None` if no shape can.
    pub(super) fn widen(&mut self, shape: &mut Shape<M::Cell>, entry: &State<M>, later: &State<M>) -> Option<()> {
        same_control(entry, later).then_some(())?;
        let is_column = |cell| M::OBJECTS.as_ref().is_some_and(|objects| (objects.count_of_cell)(cell).is_some());
        for location in differences(entry, later) {
            let (before, after) = (self.explorer.read(entry, location), self.explorer.read(later, location));
            (self.explorer.terms.sort(before) == self.explorer.terms.sort(after)).then_some(())?;
            let has = |shape: &Shape<M::Cell>, index| {
                shape.parts.iter().any(|part| (part.location, part.index) == (location, index))
            };
            if before == after || is_count(location) {
                continue;
            }
            let terms = &self.explorer.terms;
            let indices = match before.is_array().then(|| shape.written_indices(terms, before, after)).flatten() {
                // The length of a list may lie in the array of its items, and grow steadily all the same.
                _ if has(shape, None) => {
                    let is_of_words = matches!(terms.sort(after), Sort::Array { value: 32.., .. })
                        && matches!(location, Location::Cell(Key::Cell(cell)) if !is_column(cell));
                    let stored = stores(terms, after).into_iter().map(|[index, _]| index).filter(|it| it.is_constant());
                    stored.filter(|_| is_of_words && self.pass.effort >= Effort::Deep).map(Some).collect()
                }
                Some(indices) => indices.into_iter().map(Some).collect(),
                None => {
                    shape.parts.retain(|part| part.location != location);
                    vec![None]
                }
            };
            for index in indices {
                if !has(shape, index) {
                    let entry = index.map_or(before, |index| self.explorer.terms.select(before, index));
                    shape.parts.push(Part {
                        location,
                        index,
                        entry,
                        value: self.fresh_variable(self.explorer.terms.sort(entry)),
                        gain: None,
                    });
                }
            }
        }
        Some(())
    }
}
