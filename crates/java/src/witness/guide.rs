//! Steers a run along a witness.
//!
//! A run carries the states that the witness's automaton may be in. A state moves when the run comes to the place of
//! one of its transitions, and otherwise waits. A run with no state left is pruned.

use super::automaton::Timing;
use super::claim::Claim;
use super::evaluate::Scope;
use super::spot::{Point, Spot};
use everypath_exec::Stop;
use everypath_jvm::machine::{Cell, Event, Monitor, Run, Trap, int};
use everypath_jvm::program::address::Address;
use everypath_jvm::program::class::Method;
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::split_descriptor;
use everypath_term::Term;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::RwLock;

#[derive(Clone)]
pub struct Place {
    pub points: Vec<Point>,
    /// Where a transition may be taken or not, since producers cut a line into operations as they please.
    pub passing: Vec<Point>,
    /// Conditional jumps, each with whether it is taken.
    pub outcomes: Vec<(Point, bool)>,
    /// For each point, the type of the result on top of the stack, if the assumptions are about that.
    pub results: Vec<&'static str>,
    /// Otherwise, the variables that they are about.
    pub names: Vec<String>,
    /// The variable that takes the result, if the witness knows it by that name.
    pub variable: Option<String>,
    pub timing: Timing,
    pub spot: Spot,
}

impl Place {
    /// With no points yet.
    pub fn at(spot: Spot, timing: Timing) -> Place {
        let (points, passing, outcomes, results, names, variable) = Default::default();
        Place { points, passing, outcomes, results, names, variable, timing, spot }
    }

    pub fn before(spots: &[Spot], timing: Timing) -> Result<Place, &'static str> {
        let first = *spots.first().ok_or("its location has no such operation")?;
        Ok(Place { points: spots.iter().map(Spot::point).collect(), ..Place::at(first, timing) })
    }
}

pub struct Transition {
    pub place: usize,
    pub claim: Option<Claim>,
    /// `None` is a sink.
    pub to: Option<usize>,
    /// Its position in [`Guide::claims`].
    pub woven: Option<usize>,
}

#[derive(Default)]
pub struct State {
    pub transitions: Vec<Transition>,
    /// Where edges lead that could not be placed, and so may be taken at any time.
    pub leaps: Vec<usize>,
    pub is_violation: bool,
    /// Whether a failure counts here if the witness gave every input that was read.
    pub has_only_spare_values: bool,
}

type States = BTreeSet<usize>;

/// How a run comes to a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Arrival {
    At(Point),
    Jumping(Point, bool),
}

#[derive(Default)]
pub struct Guide {
    pub places: Vec<Place>,
    /// The assumptions that can be written into the source, each with its place.
    pub claims: Vec<(usize, Claim)>,
    pub states: Vec<State>,
    pub entry: usize,
    /// Whether a transition to a sink overrules the others.
    pub must_avoid: bool,
    /// The instructions that a run must fail in.
    pub target: Option<FxHashSet<Point>>,
    /// Each place with whether the run is only passing.
    arrivals: FxHashMap<Arrival, Vec<(usize, bool)>>,
    /// By method and line, the places that any of its operations matches.
    lines: FxHashMap<(&'static Method, u16), Vec<(usize, bool)>>,
    watched: FxHashSet<&'static Method>,
    /// The sets of several states that runs have been in. A cell holds a number.
    sets: RwLock<Vec<States>>,
}

impl Guide {
    /// Returns its number.
    pub fn add(&mut self, place: &Place) -> usize {
        let is_same = |known: &Place| {
            (&known.points, &known.outcomes, &known.names) == (&place.points, &place.outcomes, &place.names)
                && (&known.passing, &known.results, known.timing) == (&place.passing, &place.results, place.timing)
        };
        let number = self.places.iter().position(is_same).unwrap_or(self.places.len());
        if number == self.places.len() {
            let points = place.points.iter().map(|&point| (Arrival::At(point), false));
            let jumps = place.outcomes.iter().map(|&(point, is_taken)| (Arrival::Jumping(point, is_taken), false));
            for (arrival, is_passing) in
                points.chain(jumps).chain(place.passing.iter().map(|&it| (Arrival::At(it), true)))
            {
                self.arrivals.entry(arrival).or_default().push((number, is_passing));
                let (Arrival::At((method, _)) | Arrival::Jumping((method, _), _)) = arrival;
                self.watched.extend((!place.names.is_empty()).then_some(method));
            }
            if !place.passing.is_empty() {
                self.lines.entry((place.spot.method, place.spot.line())).or_default().push((number, true));
            }
            self.places.push(place.clone());
        }
        number
    }

    /// The cell counts from the entry, since it starts at zero.
    fn current(&self, run: &mut Run<'_, '_>) -> Result<States, Trap> {
        let number = run.cx.get(Cell::WitnessState);
        let number: usize = run.cx.concrete(number, "the progress along the witness")?.to();
        let states = match number.checked_sub(self.states.len()) {
            None => Some(States::from([(number + self.entry) % self.states.len()])),
            Some(position) => self.sets.read().expect("nothing here panics").get(position).cloned(),
        };
        Ok(self.after_leaps(states.ok_or_else(|| Stop::gave_up("the progress along the witness is not known"))?))
    }

    fn after_leaps(&self, mut states: States) -> States {
        let mut pending = Vec::from_iter(states.iter().copied());
        while let Some(state) = pending.pop() {
            pending.extend(self.states[state].leaps.iter().filter(|&&next| states.insert(next)));
        }
        states
    }

    fn move_to(&self, run: &mut Run<'_, '_>, states: States) -> Result<(), Trap> {
        let count = self.states.len();
        let number = match (states.first(), states.len()) {
            (None, _) => return Err(Stop::Pruned.into()),
            (Some(only), 1) => (only + count - self.entry) % count,
            _ => {
                let mut sets = self.sets.write().expect("nothing here panics");
                let position = sets.iter().position(|known| *known == states).unwrap_or(sets.len());
                let is_new = position == sets.len();
                sets.extend(is_new.then_some(states));
                count + position
            }
        };
        run.cx.set(Cell::WitnessState, int(number as u64));
        Ok(())
    }

    /// Assuming spares a split where the run would be pruned otherwise. An assumption that would throw does not hold.
    fn holds(&self, run: &mut Run<'_, '_>, transition: &Transition, must_hold: bool) -> Result<bool, Trap> {
        let (Some(claim), place) = (&transition.claim, &self.places[transition.place]) else { return Ok(true) };
        let result = place.points.iter().zip(&place.results).find(|(own, _)| **own == (run.method, run.pc));
        let mut scope = Scope { run, result: result.map(|(_, &result)| result) };
        let holds = match must_hold {
            true => scope.assume(claim).map(|()| true),
            false => scope.test(claim).and_then(|holds| Ok(scope.run.cx.decide(holds)?)),
        };
        if let Err(Trap::Raise(_)) = holds { Ok(false) } else { holds }
    }

    fn arrive(&self, run: &mut Run<'_, '_>, places: Option<&Vec<(usize, bool)>>) -> Result<(), Trap> {
        let Some(places) = places else { return Ok(()) };
        let mut states = self.current(run)?;
        for timing in [Timing::After, Timing::Before, Timing::Ready] {
            let here: Vec<_> = places.iter().copied().filter(|place| self.places[place.0].timing == timing).collect();
            if !here.is_empty() {
                states = self.step(run, self.after_leaps(states), &here)?;
            }
        }
        self.move_to(run, states)
    }

    /// One moment can serve several transitions in a row, but no place twice.
    fn step(&self, run: &mut Run<'_, '_>, states: States, here: &[(usize, bool)]) -> Result<States, Trap> {
        let mut pending: Vec<(usize, BTreeSet<usize>)> =
            states.into_iter().map(|state| (state, BTreeSet::new())).collect();
        let (mut reached, mut seen, mut met) = (States::new(), FxHashSet::default(), FxHashMap::default());
        while let Some((state, used)) = pending.pop() {
            let (mut matching, mut sinks) = (Vec::new(), Vec::new());
            for transition in self.states[state].transitions.iter().filter(|it| !used.contains(&it.place)) {
                match (here.iter().find(|place| place.0 == transition.place), transition.to) {
                    (Some(&(_, is_passing)), Some(to)) => matching.push((transition, to, is_passing)),
                    (Some((_, false)), None) if used.is_empty() => sinks.push(transition),
                    _ => {}
                }
            }
            let mut is_sunk = false;
            for sink in sinks {
                is_sunk = is_sunk || self.holds(run, sink, false)?;
            }
            if is_sunk && self.must_avoid {
                continue;
            } else if !is_sunk && matching.iter().all(|&(_, _, is_passing)| is_passing) {
                reached.insert(state);
            }
            let is_only_way = matching.len() == 1 && pending.is_empty() && reached.is_empty();
            for (transition, to, _) in matching {
                if self.holds(run, transition, is_only_way)? {
                    met.extend(transition.woven.map(|claim| (transition.place, claim)));
                    let next = (to, used.iter().copied().chain([transition.place]).collect::<BTreeSet<usize>>());
                    let leaps = self.after_leaps(States::from([to])).into_iter().map(|state| (state, next.1.clone()));
                    pending.extend(leaps.filter(|next| seen.insert(next.clone())));
                }
            }
        }
        for &(place, _) in here {
            run.cx.observe(|_| Event::Visit { place, assumption: met.get(&place).copied() });
        }
        Ok(reached)
    }

    fn is_at_target(&self, run: &Run<'_, '_>) -> bool {
        self.target.as_ref().is_some_and(|target| target.contains(&(run.method, run.pc)))
    }
}

impl Monitor for Guide {
    fn visit(&self, run: &mut Run<'_, '_>) -> Result<(), Trap> {
        // A stack trace, and so a producer, places an exception where it was made.
        if let Instruction::Invoke(call) = &run.code.instructions[run.pc as usize]
            && call.method.name.name == "<init>"
            && self.is_at_target(run)
            && let Some((parameters, _)) = split_descriptor(&call.method.name.descriptor)
            && run.cx.reserve(parameters.len() + 1, 0)?
            && let Some(object) = run.cx.peek(parameters.len()).as_small()
        {
            run.cx.set(Cell::IsFromTarget(Address::of(object)), Term::TRUE);
        }
        self.arrive(run, self.arrivals.get(&Arrival::At((run.method, run.pc))))
    }

    fn branch(&self, run: &mut Run<'_, '_>, is_taken: bool) -> Result<(), Trap> {
        let pc = run.pc + u32::from(matches!(run.code.instructions[run.pc as usize], Instruction::Compare(..)));
        self.arrive(run, self.arrivals.get(&Arrival::Jumping((run.method, pc), is_taken)))
    }

    fn throw(&self, run: &mut Run<'_, '_>, exception: Address) -> Result<(), Trap> {
        if self.is_at_target(run) {
            run.cx.set(Cell::IsFromTarget(exception), Term::TRUE);
        }
        self.arrive(run, self.lines.get(&(run.method, run.code.lines[run.pc as usize])))
    }

    fn count_input(&self, run: &mut Run<'_, '_>) -> Result<(), Trap> {
        let states = self.current(run)?;
        let is_given = states.iter().flat_map(|&state| &self.states[state].transitions).any(|transition| {
            matches!(transition.claim, Some(Claim::Is(..) | Claim::Near(..)))
                && self.places[transition.place].points.contains(&(run.method, run.pc + 1))
        });
        if !is_given {
            run.cx.set(Cell::HasFreeInput, Term::TRUE);
        }
        Ok(())
    }

    fn watches(&self, method: &'static Method) -> bool {
        self.watched.contains(method)
    }

    fn admit_failure(&self, run: &mut Run<'_, '_>, exception: Address) -> Result<(), Trap> {
        let states: Vec<&State> = self.current(run)?.into_iter().map(|state| &self.states[state]).collect();
        let [is_from_target, has_free_input] =
            [Cell::IsFromTarget(exception), Cell::HasFreeInput].map(|it| run.cx.get(it));
        let is_on_target = self.target.is_none() || self.is_at_target(run) || run.cx.decide(is_from_target)?;
        let is_allowed = states.iter().any(|state| state.is_violation)
            || (states.iter().any(|state| state.has_only_spare_values) && !run.cx.decide(has_free_input)?);
        if is_on_target && is_allowed { Ok(()) } else { Err(Stop::Pruned.into()) }
    }
}

pub fn visits(events: &[Event]) -> Vec<(usize, Option<usize>)> {
    let visit =
        |event: &Event| if let &Event::Visit { place, assumption } = event { Some((place, assumption)) } else { None };
    events.iter().filter_map(visit).collect()
}
