//! Reading state. While a summary is being made, what it has not written is a parameter, made on first read.
//!
//! The caller is consulted for one purpose only: to choose the value of a *pin*, a term that the body needs concrete.
//! Every pin is checked again at each use, so nothing else of the caller enters a summary.

use crate::Machine;
use crate::record::Record;
use crate::state::{Key, Location, State};
use everypath_term::{Facts, Op, Preimages, Role, Substitution, Term, Terms, U256};
use rustc_hash::FxHashMap;

pub const COUNTER_WIDTH: u16 = 32;

/// A summary in the making.
pub struct Scope<M: Machine> {
    caller: Box<State<M>>,
    pub parameters: FxHashMap<Location<M::Cell>, Term>,
    /// From parameters to the caller's terms.
    actuals: Substitution,
    /// Terms with the constants that they must equal.
    pub pins: Vec<(Term, Term)>,
    pinned: Substitution,
    /// The conditions of the paths that the summary does not cover.
    pub residual: Vec<Term>,
    pub record: Record,
    /// How often a loop may go round on conditions that the caller does not settle.
    pub most_iterations: usize,
    /// Of the hashes that the body has folded.
    pub preimages: Preimages,
}

impl<M: Machine> Scope<M> {
    pub fn new(caller: Box<State<M>>, most_iterations: usize) -> Scope<M> {
        Scope {
            caller,
            parameters: FxHashMap::default(),
            actuals: Substitution::default(),
            pins: Vec::new(),
            pinned: Substitution::default(),
            residual: Vec::new(),
            record: Record::default(),
            most_iterations,
            preimages: Preimages::default(),
        }
    }

    /// `term` with the pinned values put in.
    pub fn specialised(&mut self, terms: &mut Terms, term: Term) -> Term {
        if self.pins.is_empty() || !terms.has_parameter(term) { term } else { self.pinned.apply(terms, term) }
    }
}

/// The value at `location` in `state`, which belongs to the last of `scopes`.
pub fn read<M: Machine>(
    machine: &M,
    terms: &mut Terms,
    scopes: &mut [Scope<M>],
    state: &State<M>,
    location: Location<M::Cell>,
) -> Term {
    let frame = &state.frame;
    let written = match location {
        Location::Stack(depth) => Some(frame.stack[frame.stack.len() - 1 - depth]),
        Location::Local(bank, index) if frame.inherited >> bank & 1 == 0 => {
            frame.written(bank, index).or(Some(M::BLANK))
        }
        Location::Local(bank, index) => frame.written(bank, index),
        Location::Cell(key) => state.written(key),
        Location::Input(index, sort) => scopes.is_empty().then(|| terms.var(Role::Input, index, sort)),
    };
    written.unwrap_or_else(|| match location {
        Location::Cell(Key::Cell(cell)) if scopes.is_empty() => machine.initial(cell, terms),
        Location::Cell(_) if scopes.is_empty() => Term::zero(COUNTER_WIDTH),
        _ => parameter(machine, terms, scopes, location),
    })
}

/// What stands for the caller's value at `location` in the last of `scopes`.
pub fn parameter<M: Machine>(
    machine: &M,
    terms: &mut Terms,
    scopes: &mut [Scope<M>],
    location: Location<M::Cell>,
) -> Term {
    let (scope, outer) = scopes.split_last_mut().expect("only a summary has parameters");
    if let Some(&parameter) = scope.parameters.get(&location) {
        return scope.specialised(terms, parameter);
    }
    let actual = read(machine, terms, outer, &scope.caller, location);
    let parameter = terms.var(Role::Parameter, scope.parameters.len() as u32, terms.sort(actual));
    scope.parameters.insert(location, parameter);
    scope.actuals.insert(parameter, actual);
    parameter
}

/// The value that `term` has for the callers at hand, if it has just one. Nothing is pinned.
pub fn ground<M: Machine>(terms: &mut Terms, scopes: &mut [Scope<M>], facts: &Facts, term: Term) -> Option<U256> {
    facts.value(terms, term).or_else(|| ground_in_caller(terms, scopes, term))
}

fn ground_in_caller<M: Machine>(terms: &mut Terms, scopes: &mut [Scope<M>], term: Term) -> Option<U256> {
    let (scope, outer) = scopes.split_last_mut().filter(|_| terms.has_parameter(term))?;
    let actual = scope.actuals.apply(terms, term);
    ground(terms, outer, scope.caller.path.facts(), actual)
}

/// Like `ground`, but makes the value a condition of using the summary.
pub fn pin<M: Machine>(terms: &mut Terms, scopes: &mut [Scope<M>], facts: &Facts, term: Term) -> Option<U256> {
    if let Some(value) = facts.value(terms, term) {
        return Some(value);
    }
    let simpler = scopes.last_mut()?.specialised(terms, term);
    if let Some(value) = facts.value(terms, simpler) {
        return Some(value);
    }
    let value = ground_in_caller(terms, scopes, simpler)?;
    // A pointer plus an offset pins the pointer, which settles its other offsets too.
    let pinned = match terms.matching(simpler, Op::Sum) {
        Some([_, _, base]) => ground_in_caller(terms, scopes, base).map(|value| (base, value)),
        None => None,
    };
    let (pinned, pinned_value) = pinned.unwrap_or((simpler, value));
    let scope = scopes.last_mut()?;
    scope.pins.push((pinned, terms.constant_like(pinned, pinned_value)));
    // A choice is built on the condition that is no negation.
    let opposite = |&(term, value): &(Term, Term)| Some((terms.negated(term)?, Term::bool(value.is_zero())));
    scope.pinned = scope.pins.iter().copied().chain(scope.pins.iter().filter_map(opposite)).collect();
    scope.pinned.insert(term, terms.constant_like(term, value));
    Some(value)
}
