//! States that random calls reach. Most candidates are false in one of them, which costs no query to see.

use super::Induction;
use super::candidates::{Number, Point};
use super::certificate::{Certificate, Cut};
use super::checker::BODY;
use super::fact::{Keys, MOST_KEYS};
use super::footprint::{constant_indices, index_width, read};
use super::vocabulary::{Vocabulary, Word};
use crate::Budget;
use everypath_exec::{Abstraction, Explorer, Generator, Group, Inputs, Machine, State, Tape};
use everypath_term::{MAX_WIDTH, Term, U256};
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use std::rc::Rc;

const MOST_CALLS: usize = 1200;
/// So many at first show the constants that inputs are compared with, and so does one in this many later.
const WATCHED_CALLS: usize = 16;
const MOST_WORK: u64 = 6_000_000;
const MOST_WORK_OF_CALL: u64 = 300_000;
const MOST_STATES: usize = 128;
const MOST_KEYS_OF_STATE: usize = 5;
/// Of the states of the first cut, so many are where the walks of another begin.
const STARTS: usize = 24;
const STATES_FOR_CLAIMS: usize = 24;

/// The state on arrival, and a later one.
type Sample<M> = [Rc<State<M>>; 2];

pub struct Samples {
    pub points: Vec<Point>,
    /// For each claim, whether it was not seen to fail.
    pub claims: Vec<bool>,
}

struct Walker<'e, M: Machine> {
    explorer: Explorer<'e, M>,
    rng: SmallRng,
}

impl<M: Machine> Walker<'_, M> {
    fn generator(&mut self) -> &mut Generator {
        let Inputs::Generated(generator) = &mut self.explorer.context.inputs else { unreachable!("it was made so") };
        generator
    }

    /// `None` unless the routines pass.
    fn run(&mut self, routines: &[M::Routine], state: &State<M>) -> Option<Box<State<M>>> {
        self.generator().taken = Tape::default();
        let explorer = &mut self.explorer;
        explorer.clear_ledger();
        explorer.limits.work = explorer.work + MOST_WORK_OF_CALL;
        let ended = (BODY..).zip(routines).try_fold(vec![Box::new(state.clone())], |states, (step, routine)| {
            explorer.run_step(Group::of_step(step), routine, states)
        });
        explorer.context.is_metered |= explorer.ledger.needs_metering;
        ended.ok()?.into_iter().find(|state| state.path.is_empty())
    }

    fn walk(&mut self, cut: &Cut<M>, starts: Vec<Rc<State<M>>>) -> Vec<Sample<M>> {
        let mut samples: Vec<Sample<M>> = starts.into_iter().map(|state| [state.clone(), state]).collect();
        let (mut at, end) = (0, self.explorer.work + MOST_WORK);
        if samples.is_empty() {
            return samples;
        }
        for call in 0..MOST_CALLS {
            if samples.len() > 2 * MOST_STATES || self.explorer.work > end || self.explorer.limits.time_left().is_zero()
            {
                break;
            } else if self.rng.random_ratio(1, 12) {
                at = if self.rng.random() { 0 } else { self.rng.random_range(0..samples.len()) };
            }
            if call < WATCHED_CALLS || call % WATCHED_CALLS == 0 {
                self.explorer.terms.watch_comparisons();
            }
            let [start, before] = samples[at].clone();
            let after = self.run(&cut.body, &before).filter(|after| !after.has_cells_of(&before));
            let compared = self.explorer.terms.take_comparisons();
            compared.into_iter().flatten().for_each(|word| self.generator().learn(word));
            if let Some(after) = after {
                let taken = std::mem::take(&mut self.generator().taken);
                self.generator().remember(&taken);
                at = samples.len();
                samples.push([start, Rc::from(after)]);
            }
        }
        samples[1..].shuffle(&mut self.rng);
        samples.truncate(MOST_STATES);
        samples
    }

    /// Those of some entries that `state` has.
    fn keys(&mut self, vocabulary: &Vocabulary<M::Cell>, state: &State<M>) -> Vec<Keys> {
        let mut cells = Vec::from_iter(vocabulary.words.iter().map(|word| word.quantity.field.cell));
        cells.sort_unstable();
        cells.dedup();
        let mut indices = Vec::new();
        for cell in cells {
            let (array, terms) = (read(&mut self.explorer, state, cell), &self.explorer.terms);
            indices.extend(index_width(terms, array).map(|_| constant_indices(terms, array)).into_iter().flatten());
        }
        indices.retain(|index| index.bit_len() > 64);
        let (terms, mut all) = (&mut self.explorer.terms, vec![[Term::zero(MAX_WIDTH); MOST_KEYS]]);
        for &index in indices.choose_multiple(&mut self.rng, MOST_KEYS_OF_STATE) {
            let index = terms.constant(MAX_WIDTH, index);
            all.extend(vocabulary.keys_of(terms, index).first());
        }
        all
    }

    fn points(&mut self, vocabulary: &Vocabulary<M::Cell>, states: &Sample<M>) -> Vec<Point> {
        let keys = self.keys(vocabulary, &states[1]);
        let point = |keys: Keys| Point {
            first_key: self.explorer.terms.value(keys[0]).unwrap_or_default(),
            numbers: states.each_ref().map(|state| {
                let number = |word: &Word<M::Cell>| {
                    let value = word.quantity.value(&mut self.explorer, state, &keys);
                    let [high, low] = [value.high, value.low].map(|half| self.explorer.terms.value(half));
                    let value: [U256; 2] = [high, low].map(Option::unwrap_or_default);
                    Number { value, is_known: high.and(low).is_some() }
                };
                vocabulary.words.iter().map(number).collect()
            }),
        };
        keys.into_iter().map(point).collect()
    }
}

impl<M: Machine + 'static> Induction<'_, M> {
    /// For each cut.
    pub(super) fn sample(
        &self,
        certificate: &Certificate<M>,
        vocabulary: &Vocabulary<M::Cell>,
        budget: &Budget,
    ) -> Vec<Samples> {
        let rng = SmallRng::seed_from_u64(self.engine.options.seed);
        let inputs = Inputs::Generated(Box::new(Generator::new(rng.clone())));
        let mut walker = Walker { explorer: Explorer::concrete(self.engine, inputs, budget.limits()), rng };
        (walker.explorer.context.is_metered, walker.explorer.fast_forwards) = (false, true);
        let firsts = self.first_states(&mut walker.explorer, Abstraction::None).unwrap_or_default();
        let mut starts: Vec<Rc<State<M>>> = firsts.into_iter().take(1).map(Rc::from).collect();
        let mut all = Vec::new();
        for cut in &certificate.cuts {
            let own = starts.iter().map(|state| Rc::from(cut.base(&mut walker.explorer, state))).collect();
            let samples = walker.walk(cut, own);
            if all.is_empty() {
                starts = samples.iter().take(STARTS).map(|[_, state]| state.clone()).collect();
            }
            let holds = |claim: &M::Routine| {
                samples.iter().take(STATES_FOR_CLAIMS).all(|[_, state]| {
                    walker.run(std::slice::from_ref(claim), state).is_some() || walker.explorer.ledger.failure.is_none()
                })
            };
            let claims = self.claims.iter().map(holds).collect();
            all.push(Samples { claims, points: samples.iter().flat_map(|it| walker.points(vocabulary, it)).collect() });
        }
        all
    }
}
