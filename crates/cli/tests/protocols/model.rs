//! The truth about a protocol: every sequence of calls, with everything that a sender's code can do.

use crate::programs::*;
use std::collections::{BTreeMap, BTreeSet};

/// A protocol with more is passed over.
const MOST_STATES: usize = 300;
/// Stands for every key that is no member's.
const STRANGER: usize = MEMBERS.len();

/// The scalars, and then the entries of `held`.
type State = [u8; SCALARS.len() + STRANGER + 1];

#[derive(Clone, Copy, Default)]
struct Frame {
    own: usize,
    other: usize,
    amount: u8,
    cached: u8,
}

impl Frame {
    fn index(self, place: Place) -> usize {
        match place {
            Place::Of(scalar) => scalar as usize,
            Place::Held(Key::Own) => SCALARS.len() + self.own,
            Place::Held(Key::Other) => SCALARS.len() + self.other,
            Place::Held(Key::Member(member)) => SCALARS.len() + member,
        }
    }

    fn value(self, value: Value, state: &State) -> u8 {
        match value {
            Value::Number(number) => number,
            Value::At(place) => state[self.index(place)],
            Value::Amount => self.amount,
            Value::Cached => self.cached,
            Value::Sum => state[SCALARS.len()..].iter().sum(),
        }
    }

    fn holds(self, Condition(left, relation, right): &Condition, state: &State) -> bool {
        let [left, right] = [left, right].map(|side| side.iter().map(|&value| self.value(value, state)).sum::<u8>());
        match relation {
            Relation::Equal => left == right,
            Relation::Unequal => left != right,
            Relation::AtMost => left <= right,
        }
    }
}

pub struct Model {
    start: State,
    is_open: bool,
    /// Where one call that succeeds can lead, from each state in which a call can begin.
    successors: BTreeMap<State, BTreeSet<State>>,
}

impl Model {
    /// The least fixed point, so calls nest to any depth.
    pub fn new(protocol: &Protocol, is_open: bool) -> Option<Model> {
        let mut start = State::default();
        start[Scalar::Left as usize] = protocol.start;
        let mut model = Model { start, is_open, successors: BTreeMap::from([(start, BTreeSet::new())]) };
        let keys = (0..STRANGER).flat_map(|own| (0..STRANGER).map(move |other| (own, other)));
        let frames: Vec<Frame> = keys
            .flat_map(|(own, other)| (0..=MOST_AMOUNT).map(move |amount| Frame { own, other, amount, cached: 0 }))
            .collect();
        loop {
            let (mut next, mut closures) = (BTreeMap::new(), BTreeMap::new());
            for &state in model.successors.keys() {
                let ends: &mut BTreeSet<State> = next.entry(state).or_default();
                for function in &protocol.functions {
                    frames.iter().for_each(|&frame| model.run(function, frame, state, &mut closures, ends));
                }
            }
            let met: Vec<State> = next.values().flatten().chain(closures.keys()).copied().collect();
            met.into_iter().for_each(|state| _ = next.entry(state).or_default());
            if next == model.successors {
                return Some(model);
            } else if next.len() > MOST_STATES {
                return None;
            }
            model.successors = next;
        }
    }

    /// After any number of calls.
    fn closure(&self, start: State) -> BTreeSet<State> {
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(state) = pending.pop() {
            pending.extend(self.successors.get(&state).into_iter().flatten().filter(|&&next| reached.insert(next)));
        }
        reached
    }

    /// Adds to `ends` each state in which the statements can return.
    fn run(
        &self,
        statements: &[Statement],
        mut frame: Frame,
        mut state: State,
        closures: &mut BTreeMap<State, BTreeSet<State>>,
        ends: &mut BTreeSet<State>,
    ) {
        for (position, statement) in statements.iter().enumerate() {
            let value = |value| i16::from(frame.value(value, &state));
            let (place, new) = match *statement {
                Statement::Set(place, new) => (place, value(new)),
                Statement::Raise(place, by) => (place, value(Value::At(place)) + value(by)),
                Statement::Lower(place, by) => (place, value(Value::At(place)) - value(by)),
                Statement::Require(ref condition) if !frame.holds(condition, &state) => return,
                Statement::Cache(cached) => {
                    frame.cached = frame.value(cached, &state);
                    continue;
                }
                // A sender that reverts has done nothing. One can have any other member call in its place.
                Statement::CallSender { .. } if self.is_open => {
                    for after in closures.entry(state).or_insert_with(|| self.closure(state)).clone() {
                        self.run(&statements[position + 1..], frame, after, closures, ends);
                    }
                    return;
                }
                Statement::Require(_) | Statement::CallSender { .. } => continue,
            };
            let Some(new) = u8::try_from(new).ok().filter(|&new| new <= MOST_VALUE) else { return };
            state[frame.index(place)] = new;
        }
        ends.insert(state);
    }

    /// Between transactions.
    pub fn reached(&self) -> BTreeSet<State> {
        self.closure(self.start)
    }

    pub fn holds(&self, claim: &Claim, states: &BTreeSet<State>) -> bool {
        let holds_in = |frame: Frame, state: &State| match claim {
            Claim::Invariant { given, holds } => {
                given.as_ref().is_some_and(|given| !frame.holds(given, state)) || frame.holds(holds, state)
            }
            Claim::Rule(before, holds) => {
                let frame = Frame { cached: frame.value(*before, state), ..frame };
                self.successors[state].iter().all(|next| frame.holds(holds, next))
            }
        };
        states.iter().all(|state| (0..=STRANGER).all(|own| holds_in(Frame { own, ..Frame::default() }, state)))
    }

    /// Whether the claim is false from the start, or true of states that no call leads to as well.
    pub fn is_trivial(&self, claim: &Claim) -> bool {
        let Claim::Invariant { .. } = claim else { return false };
        let stray = |seed: usize| {
            std::array::from_fn(|at| if at < SCALARS.len() + STRANGER { (seed >> at) as u8 & 3 } else { 0 })
        };
        !self.holds(claim, &[self.start].into()) || self.holds(claim, &(0..256).map(stray).collect())
    }
}
