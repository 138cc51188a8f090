//! All that a proof by induction over calls claims. It holds no terms, and none of it is trusted.

use super::fact::{Fact, Quantity};
use super::footprint::{Bytes, Footprint, byte, constant_indices, differing, element, index_width, read, splice};
use everypath_exec::{Abstraction, Explorer, Key, Machine, State};
use everypath_term::{MAX_WIDTH, U256};

/// A constant in a cell, or in some bytes of an element.
#[derive(Clone, PartialEq)]
pub struct Pin<C> {
    cell: C,
    element: Option<(U256, Bytes)>,
    value: U256,
}

pub type Pins<C> = Vec<Pin<C>>;

/// The points at which one body repeats, from states that are alike.
pub struct Cut<M: Machine> {
    /// Routines that run in turn.
    pub body: Vec<M::Routine>,
    /// The constants in which the program's variables differ from those of the first state. A lock is one.
    pub pins: Pins<M::Cell>,
    /// Those of the other cells, as the first state that came here had them.
    pub constants: Pins<M::Cell>,
    /// Those of the cells that cannot be forgotten: on arrival, and then as the body leaves them. Each is a case.
    pub modes: Vec<Pins<M::Cell>>,
    /// What else may differ from the first state, on arrival.
    pub varying: Footprint<M::Cell>,
    /// What the body may change.
    pub changing: Footprint<M::Cell>,
    /// They hold on arrival, and after each run of the body.
    pub facts: Vec<Fact<Quantity<M::Cell>>>,
}

pub struct Certificate<M: Machine> {
    pub abstraction: Abstraction,
    pub cuts: Vec<Cut<M>>,
}

impl<M: Machine> Certificate<M> {
    /// Says how an invariant's claim is shown: as `Fact::Claim(0)`, or as `Fact::Consequence`.
    pub fn with_claim_as(&self, role: Fact<Quantity<M::Cell>>) -> Certificate<M> {
        let mut certificate = self.clone();
        let facts = certificate.cuts.iter_mut().take(1).flat_map(|cut| &mut cut.facts);
        facts.filter(|fact| matches!(fact, Fact::Claim(0) | Fact::Consequence)).for_each(|fact| *fact = role.clone());
        certificate
    }
}

impl<M: Machine> Clone for Cut<M> {
    fn clone(&self) -> Self {
        let Cut { body, pins, constants, modes, varying, changing, facts } = self;
        let (body, pins, constants, modes) = (body.clone(), pins.clone(), constants.clone(), modes.clone());
        Cut { body, pins, constants, modes, varying: varying.clone(), changing: changing.clone(), facts: facts.clone() }
    }
}

impl<M: Machine> Clone for Certificate<M> {
    fn clone(&self) -> Self {
        Certificate { abstraction: self.abstraction, cuts: self.cuts.clone() }
    }
}

/// The constants by which a state differs from the first.
pub struct Constants<C> {
    pub pins: Pins<C>,
    pub others: Pins<C>,
    /// `None` if a cell that cannot be forgotten is not constant.
    pub mode: Option<Pins<C>>,
}

impl<C: Copy> Constants<C> {
    pub fn of<M: Machine<Cell = C>>(explorer: &mut Explorer<'_, M>, first: &State<M>, state: &State<M>) -> Self {
        let (mut pins, mut others, mut mode) = (Vec::new(), Vec::new(), Some(Vec::new()));
        for (cell, old, new) in differing(explorer, first, state) {
            let terms = &mut explorer.terms;
            let whole = terms.value(new).map(|value| Pin { cell, element: None, value });
            if !M::may_forget(cell) {
                mode = mode.zip(whole).map(|(mode, pin)| [mode, vec![pin]].concat());
            } else if M::holds_variables(cell) && index_width(terms, new).is_some() {
                let mut indices = constant_indices(terms, new);
                indices.sort_unstable();
                indices.dedup();
                for number in indices {
                    let (mut bytes, mut value, [old, new]) =
                        (0, U256::ZERO, [old, new].map(|it| element(terms, it, number).1));
                    for at in (0..32).filter(|_| old != new) {
                        let (old, new) = (byte(terms, old, at), byte(terms, new, at));
                        if let Some(known) = terms.value(new).filter(|_| old != new) {
                            (bytes, value) = (bytes | 1 << at, value | known << (8 * usize::from(at)));
                        }
                    }
                    pins.extend((bytes != 0).then_some(Pin { cell, element: Some((number, bytes)), value }));
                }
            } else {
                others.extend(whole);
            }
        }
        Constants { pins, others, mode }
    }
}

pub fn apply<M: Machine>(explorer: &mut Explorer<'_, M>, pins: &[Pin<M::Cell>], state: &mut State<M>) {
    for &Pin { cell, element: part, value } in pins {
        let (old, terms) = (read(explorer, state, cell), &mut explorer.terms);
        let new = match part {
            None => terms.constant_like(old, value),
            Some((number, bytes)) => {
                let ((index, word), value) = (element(terms, old, number), terms.constant(MAX_WIDTH, value));
                let word = splice(terms, word, value, bytes);
                terms.store(old, index, word)
            }
        };
        state.write(Key::Cell(cell), Some(new));
    }
}

impl<M: Machine> Cut<M> {
    /// `first`, with the constants that a state has on arrival.
    pub fn base(&self, explorer: &mut Explorer<'_, M>, first: &State<M>) -> Box<State<M>> {
        let mut state = Box::new(first.clone());
        [&self.pins, &self.constants, &self.modes[0]].into_iter().for_each(|pins| apply(explorer, pins, &mut state));
        state
    }

    /// Takes `state` from the mode of arrival to the one with this `number`.
    pub fn enter_mode(&self, explorer: &mut Explorer<'_, M>, first: &State<M>, number: usize, state: &mut State<M>) {
        for &Pin { cell, .. } in &self.modes[0] {
            let value = read(explorer, first, cell);
            state.write(Key::Cell(cell), Some(value));
        }
        apply(explorer, &self.modes[number], state);
    }
}
