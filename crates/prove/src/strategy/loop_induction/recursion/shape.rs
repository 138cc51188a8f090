//! What differs between the calls of a recursion, and between the ways in which they end.

use super::super::Prover;
use super::super::clauses::{Claim, Predicate};
use super::super::horizon::{Horizon, is_count};
use super::super::objects::is_reference;
use super::super::shape::Part;
use everypath_exec::{Ending, Location, Machine, Place, State, differences};
use everypath_term::{Sort, Substitution, Term, Terms};

const MOST_OUTCOMES: usize = 12;
pub const SELECTOR_WIDTH: u16 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Slot<C> {
    Result(usize),
    At(Location<C>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Output<C> {
    pub slot: Slot<C>,
    /// A variable if it `is_open`, and otherwise a term over the parameters.
    pub value: Term,
    pub is_open: bool,
}

/// One way to end. What is no output is as the caller left it.
pub struct Outcome<M: Machine> {
    /// `None` leaves a subroutine.
    pub exit: Option<M::Exit>,
    /// How many results the frame has, or how many items replace those that the subroutine reached.
    values: usize,
    pub outputs: Vec<Output<M::Cell>>,
    pub postcondition: Postcondition,
}

/// Over the parameters and the open outputs.
#[derive(Clone)]
pub enum Postcondition {
    Known(Vec<Claim>),
    Unknown(Predicate),
}

pub struct Contract<M: Machine> {
    pub horizon: Horizon,
    /// What is no parameter is the same at every call.
    pub parameters: Vec<Part<M::Cell>>,
    /// How deep a subroutine reaches into the stack.
    pub items: usize,
    /// Whether the objects that the body makes are numbered, so that one outcome may stand for results that are any.
    pub covers_objects: bool,
    /// Whether the body discards the runs that exhaust something. Its postconditions hold only of the others.
    pub may_exhaust: bool,
    pub outcomes: Vec<Outcome<M>>,
}

/// A call for which the contract has stood in.
#[derive(Clone)]
pub struct Use {
    pub args: Vec<Term>,
    /// The number of the outcome.
    pub selector: Term,
    /// For each outcome, its open outputs.
    pub outputs: Vec<Vec<Term>>,
}

impl<M: Machine> Clone for Outcome<M> {
    fn clone(&self) -> Self {
        Outcome { outputs: self.outputs.clone(), postcondition: self.postcondition.clone(), ..*self }
    }
}

impl<M: Machine> Clone for Contract<M> {
    fn clone(&self) -> Self {
        let Contract { horizon, parameters, items, covers_objects, may_exhaust, outcomes } = self;
        Contract {
            horizon: horizon.clone(),
            parameters: parameters.clone(),
            items: *items,
            covers_objects: *covers_objects,
            may_exhaust: *may_exhaust,
            outcomes: outcomes.clone(),
        }
    }
}

impl<M: Machine> Outcome<M> {
    pub fn open(&self) -> Vec<Term> {
        self.outputs.iter().filter(|output| output.is_open).map(|output| output.value).collect()
    }

    pub fn rolls_back(&self) -> bool {
        self.exit.is_some_and(M::rolls_back)
    }
}

impl<M: Machine> Contract<M> {
    pub fn variables(&self) -> Vec<Term> {
        self.parameters.iter().map(|part| part.value).collect()
    }

    pub fn at(&self, args: &[Term]) -> Substitution {
        self.variables().into_iter().zip(args.iter().copied()).collect()
    }

    pub fn on_entry(&self) -> Substitution {
        self.parameters.iter().map(|part| (part.value, part.entry)).collect()
    }

    /// From terms about any call that ends with `outcome` to terms about this one.
    pub fn instance(&self, call: &Use, outcome: usize) -> Substitution {
        let outputs = self.outcomes[outcome].open().into_iter().zip(call.outputs[outcome].iter().copied());
        self.variables().into_iter().zip(call.args.iter().copied()).chain(outputs).collect()
    }

    /// Exit, and number of values. `None` if a subroutine has taken more than `items`.
    fn ending_of(&self, start: &State<M>, end: &State<M>) -> Option<(Option<M::Exit>, usize)> {
        Some(match end.ending.as_ref()? {
            Ending::Exit(exit, results) => (Some(*exit), results.len()),
            Ending::Leave => (None, (end.frame.stack.len() + self.items).checked_sub(start.frame.stack.len())?),
        })
    }

    /// The number of the outcome that is like `end`.
    pub fn outcome_of(&self, terms: &Terms, start: &State<M>, end: &State<M>) -> Option<usize> {
        let ending = self.ending_of(start, end)?;
        let is_alike = |output: &Output<M::Cell>| match (output.slot, &end.ending) {
            (Slot::Result(at), Some(Ending::Exit(exit, results))) => {
                let (known, new) = (output.value, results[at]);
                known == new
                    || (self.covers_objects && is_reference::<M>(known) && is_reference::<M>(new))
                    || (terms.sort(known) == terms.sort(new) && !M::keeps_apart(Place::Result(*exit), known, new))
            }
            _ => true,
        };
        self.outcomes.iter().position(|it| (it.exit, it.values) == ending && it.outputs.iter().all(is_alike))
    }
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn read_slot(&mut self, end: &State<M>, slot: Slot<M::Cell>) -> Term {
        match (slot, &end.ending) {
            (Slot::At(location), _) => self.explorer.read(end, location),
            (Slot::Result(at), Some(Ending::Exit(_, results))) => results[at],
            _ => unreachable!("only a frame has results"),
        }
    }

    pub(super) fn start_of(&mut self, entry: &State<M>, contract: &Contract<M>) -> Box<State<M>> {
        let mut start = Box::new(entry.clone());
        contract.parameters.iter().for_each(|part| start.put(part.location, part.value));
        start
    }

    /// Makes a parameter of all in which one of `calls` differs from `start`, and of each symbolic argument. Returns
    /// whether there is a new one, or `None` if no parameter would do.
    pub(super) fn widen_parameters(
        &mut self,
        contract: &mut Contract<M>,
        start: &State<M>,
        calls: &[&State<M>],
    ) -> Option<bool> {
        let (count, items) = (contract.parameters.len(), contract.items);
        let is_reached = |location: &Location<M::Cell>| !matches!(location, Location::Stack(depth) if *depth >= items);
        let is_argument = |&(location, value): &(Location<M::Cell>, Term)| {
            let is_local = matches!(location, Location::Local(..)) && start.frame.stack.is_empty();
            (is_local || matches!(location, Location::Stack(_))) && !value.is_constant()
        };
        let mut locations: Vec<_> = start.contents().filter(is_argument).map(|(location, _)| location).collect();
        for call in calls {
            (call.frame.stack.len() >= items && call.frame.inherited == start.frame.inherited).then_some(())?;
            for location in differences(start, call).into_iter().filter(is_reached).filter(|&it| !is_count(it)) {
                let [before, after] = [start, call].map(|state| self.explorer.read(state, location));
                (self.explorer.terms.sort(before) == self.explorer.terms.sort(after)).then_some(())?;
                locations.extend((before != after).then_some(location));
            }
        }
        for location in locations.into_iter().filter(is_reached) {
            if contract.parameters.iter().all(|part| part.location != location) {
                let entry = self.explorer.read(start, location);
                let value = self.fresh_variable(self.explorer.terms.sort(entry));
                contract.parameters.push(Part { location, index: None, entry, value, gain: None });
            }
        }
        // In an order that does not depend on which arguments were symbolic.
        contract.parameters.sort_by_key(|part| match part.location {
            Location::Stack(depth) => (0, 0, items - depth),
            Location::Local(bank, index) => (1, bank, index),
            _ => (2, 0, 0),
        });
        Some(contract.parameters.len() > count)
    }

    /// Where `end` may differ from what the caller left.
    fn slots_of(&mut self, start: &State<M>, end: &State<M>, outcome: &Outcome<M>) -> Vec<Slot<M::Cell>> {
        let values = (0..outcome.values)
            .map(|at| if outcome.exit.is_some() { Slot::Result(at) } else { Slot::At(Location::Stack(at)) });
        let lasts = |&location: &Location<M::Cell>| match location {
            Location::Local(..) => outcome.exit.is_none(),
            Location::Cell(everypath_exec::Key::Cell(cell)) => !outcome.rolls_back() || M::survives_rollback(cell),
            _ => false,
        };
        values.chain(differences(start, end).into_iter().filter(lasts).map(Slot::At)).collect()
    }

    /// Makes the outcomes cover `ends`, and returns whether they have changed. `None` if no outcomes would do.
    pub(super) fn widen_outcomes(
        &mut self,
        contract: &mut Contract<M>,
        start: &State<M>,
        ends: &[Box<State<M>>],
    ) -> Option<bool> {
        let (before, variables) = (contract.outcomes.clone(), contract.variables());
        let mut numbers = Vec::new();
        for end in ends {
            let number = contract.outcome_of(&self.explorer.terms, start, end).unwrap_or(contract.outcomes.len());
            if number == contract.outcomes.len() {
                let (exit, values) = contract.ending_of(start, end).filter(|_| number < MOST_OUTCOMES)?;
                contract.outcomes.push(Outcome {
                    exit,
                    values,
                    outputs: Vec::new(),
                    postcondition: Postcondition::Known(Vec::new()),
                });
            }
            for slot in self.slots_of(start, end, &contract.outcomes[number]) {
                if contract.outcomes[number].outputs.iter().all(|output| output.slot != slot) {
                    contract.outcomes[number].outputs.push(Output {
                        slot,
                        value: self.read_slot(end, slot),
                        is_open: false,
                    });
                }
            }
            numbers.push(number);
        }
        for (end, number) in ends.iter().zip(numbers) {
            for output in &mut contract.outcomes[number].outputs {
                let value = self.read_slot(end, output.slot);
                let (terms, sort) = (&self.explorer.terms, self.explorer.terms.sort(value));
                (sort == terms.sort(output.value)).then_some(())?;
                if !output.is_open && (value != output.value || !contract.horizon.is_fixed(terms, value, &variables)) {
                    (output.value, output.is_open) = (self.fresh_variable(sort), true);
                }
            }
        }
        let outputs = |outcomes: &[Outcome<M>]| outcomes.iter().map(|it| it.outputs.clone()).collect::<Vec<_>>();
        Some(outputs(&before) != outputs(&contract.outcomes))
    }

    /// The states after a call from `caller`, one for each outcome that may hold.
    pub(super) fn stand_in(&mut self, contract: &Contract<M>, caller: &State<M>) -> Option<(Use, Vec<Box<State<M>>>)> {
        let kept = caller.frame.stack.len().checked_sub(contract.items)?;
        let reach = &mut self.explorer.context.reach;
        reach.lowest = reach.lowest.min(kept);
        let args: Vec<Term> =
            contract.parameters.iter().map(|part| self.explorer.read(caller, part.location)).collect();
        let sort = |term: Term| self.explorer.terms.sort(term);
        contract.parameters.iter().zip(&args).all(|(part, &arg)| sort(part.value) == sort(arg)).then_some(())?;
        let selector = match contract.outcomes.len() {
            0 | 1 => Term::zero(SELECTOR_WIDTH),
            _ => self.fresh_variable(Sort::Bits(SELECTOR_WIDTH)),
        };
        let mut renamed =
            |open: Vec<Term>| open.into_iter().map(|it| self.fresh_variable(self.explorer.terms.sort(it))).collect();
        let call =
            Use { args, selector, outputs: contract.outcomes.iter().map(|outcome| renamed(outcome.open())).collect() };
        self.explorer.context.resources_used += usize::from(contract.may_exhaust);
        let (promises_nothing, mut ended) =
            (contract.may_exhaust && self.explorer.context.has_endless_resources, Vec::new());
        for (number, outcome) in contract.outcomes.iter().enumerate() {
            let mut instance = contract.instance(&call, number);
            let promised = match &outcome.postcondition {
                _ if promises_nothing => Vec::new(),
                Postcondition::Known(claims) => self.as_premises(claims, &mut instance, &call.outputs[number]),
                Postcondition::Unknown(predicate) => vec![self.apply(*predicate, &mut instance, &call.outputs[number])],
            };
            let terms = &mut self.explorer.terms;
            let holds = [terms.eq(selector, Term::small(SELECTOR_WIDTH, number as u64)), terms.all(promised)];
            let Some(path) = holds.into_iter().try_fold(caller.path.clone(), |path, it| path.assuming(terms, it))
            else {
                continue;
            };
            let (mut end, mut results) = (caller.on_path(path), vec![M::BLANK; outcome.values]);
            match outcome.exit {
                Some(_) => (end.frame, end.unwinding) = (Default::default(), outcome.rolls_back()),
                None => end.frame.stack.resize(kept + outcome.values, M::BLANK),
            }
            for output in &outcome.outputs {
                match (output.slot, instance.apply(terms, output.value)) {
                    (Slot::Result(at), value) => results[at] = value,
                    (Slot::At(location), value) => end.put(location, value),
                }
            }
            end.ending = Some(outcome.exit.map_or(Ending::Leave, |exit| Ending::Exit(exit, results.into())));
            ended.push(end);
        }
        Some((call, ended))
    }
}
