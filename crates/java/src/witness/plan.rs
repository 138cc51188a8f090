//! Places a whole witness in the bytecode, and makes guides of it.

use super::automaton::{Edge, Operation, Witness};
use super::claim::{Claim, variable_at};
use super::guide::{Guide, Place, State, Transition};
use super::habits::{Habits, OWN_STEPS, REPEATED, is_in_verifier, is_temporary};
use super::locate::{File, Found};
use super::parse::parse;
use super::place::Placer;
use super::spot::Point;
use crate::input::Subject;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// What became of an edge.
enum Fate {
    Placed(Box<Placed>),
    /// Left out for this reason, which is a known habit of its producer.
    Excused(&'static str),
    /// It restricts nothing.
    Idle,
    Unplaced(&'static str),
}

struct Placed {
    place: Place,
    claim: Option<Claim>,
    /// Of a branch: where it goes the other way.
    opposite: Option<Place>,
}

impl From<(Place, Claim)> for Placed {
    fn from((place, claim): (Place, Claim)) -> Placed {
        Placed { place, claim: Some(claim), opposite: None }
    }
}

/// What to make of the edges that could not be placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Allows only runs that the witness does.
    Narrow,
    /// Allows every run that the witness does.
    Wide,
}

pub struct Plan<'w> {
    witness: &'w Witness,
    fates: Vec<Fate>,
    targets: Vec<Found<Vec<Point>>>,
    has_spare_values: bool,
}

struct Files<'s> {
    subject: &'s Subject,
    known: FxHashMap<Option<String>, Rc<File>>,
}

impl Files<'_> {
    fn of(&mut self, edge: &Edge) -> Rc<File> {
        let has_location =
            edge.line.is_some() || edge.offsets != [None; 2] || matches!(edge.operation, Operation::Branch(_));
        let of_entry = || self.subject.entry.class.source().filter(|_| has_location).map(String::from);
        let name = edge.file.clone().or_else(of_entry).filter(|_| !is_in_verifier(edge));
        self.known.entry(name).or_insert_with_key(|name| Rc::new(File::open(self.subject, name.as_deref()))).clone()
    }
}

fn place(subject: &Subject, placer: &Placer<'_>, file: &File, edge: &Edge, is_waypoint: bool) -> Found<Placed> {
    let edge = &edge.flaw.map_or_else(|| file.settle(edge), Err)?;
    let (mut place, opposite) = match &edge.operation {
        Operation::Branch(outcome) => match outcome.parse::<bool>() {
            Ok(value) => (file.branch(edge, value, is_waypoint)?, Some(file.branch(edge, !value, is_waypoint)?)),
            Err(_) if is_waypoint => return file.case(edge, outcome).map(Placed::from),
            Err(_) => return Err("its control is neither condition-true nor condition-false"),
        },
        Operation::Any | Operation::Statement => {
            file.check_column(edge)?;
            if !edge.text.is_empty() {
                return placer.place(file, edge).map(Placed::from);
            }
            (file.visits(subject, edge.line)?, None)
        }
        Operation::Return(_) if !edge.text.is_empty() => return placer.place(file, edge).map(Placed::from),
        Operation::Enter(_) | Operation::Return(_) | Operation::EnterLoop => (file.crossing(edge)?, None),
    };
    let mut claim = None;
    if !edge.text.is_empty() {
        let expression = parse(&edge.text).ok_or("it is no Java expression that can be read")?;
        place.names = expression.names().into_iter().map(String::from).collect();
        let mut points = place.points.iter().chain(place.outcomes.iter().map(|(point, _)| point));
        if !points.all(|&(method, pc)| {
            place.names.iter().all(|it| variable_at(subject.code.program, method, pc, it).is_some())
        }) {
            return Err("it names no variable of its line");
        }
        claim = Some(Claim::Holds(expression));
    }
    Ok(Placed { place, claim, opposite })
}

/// Leaves out those of JBMC's assignments that say nothing about the program, or nothing new.
fn excuse(habits: Habits, witness: &Witness, positions: &[usize], fates: &mut [Fate]) {
    let assignments: Vec<&Edge> = positions.iter().map(|&position| &witness.edges[position]).collect();
    for (&position, objection) in positions.iter().zip(habits.objections(&assignments)) {
        if let (Some(why), _) | (None, &Fate::Unplaced(why)) = (objection, &fates[position]) {
            fates[position] = Fate::Excused(why);
        }
    }
    // The result of a call and the variable that takes it are one visit, not two.
    for pair in positions.windows(2).filter(|pair| is_temporary(&witness.edges[pair[0]])) {
        if let (Fate::Placed(result), Fate::Placed(variable)) = (&fates[pair[0]], &fates[pair[1]])
            && variable.place.variable.is_some()
            && variable.place.points == result.place.points
        {
            fates[pair[0]] = Fate::Excused(REPEATED);
        }
    }
}

impl<'w> Plan<'w> {
    pub fn new(subject: &Subject, witness: &'w Witness) -> Plan<'w> {
        let (habits, leaving) = (Habits::of(witness), witness.leaving());
        let placer = Placer { subject, habits };
        let mut files = Files { subject, known: FxHashMap::default() };
        // Only an edge that is the one way on can be left out.
        let is_link = |edge: &Edge| leaving[edge.from].len() == 1 && edge.to.is_some();
        let fate = |edge: &Edge| {
            let has_location = edge.line.is_some() || edge.offsets != [None; 2] || edge.flaw.is_some();
            if edge.is_plain() && is_link(edge) && (habits.lists_assignments || !has_location) {
                return if has_location { Fate::Excused(OWN_STEPS) } else { Fate::Idle };
            }
            match place(subject, &placer, &files.of(edge), edge, witness.has_waypoints) {
                Ok(placed) => Fate::Placed(Box::new(placed)),
                Err(flaw) => Fate::Unplaced(flaw),
            }
        };
        let mut fates: Vec<Fate> = witness.edges.iter().map(fate).collect();
        let is_assignment =
            |&position: &usize| is_link(&witness.edges[position]) && habits.is_assignment(&witness.edges[position]);
        excuse(habits, witness, &Vec::from_iter((0..fates.len()).filter(is_assignment)), &mut fates);
        let target = |edge: &Edge| {
            let file = files.of(edge);
            file.target(&file.settle(edge)?)
        };
        let targets = witness.targets.iter().map(target).collect();
        Plan { witness, fates, targets, has_spare_values: habits.has_spare_values }
    }

    /// Each restriction in words, with why it was not placed, and whether an answer may do without it then.
    pub fn restrictions(&self) -> Vec<(String, Option<(&'static str, bool)>)> {
        let edges = self.witness.edges.iter().zip(&self.fates).filter_map(|(edge, fate)| {
            let flaw = match *fate {
                Fate::Idle | Fate::Excused(OWN_STEPS) => return None,
                Fate::Placed(_) if edge.is_plain() && edge.to.is_some() => return None,
                Fate::Placed(_) => None,
                Fate::Excused(why) => Some((why, true)),
                Fate::Unplaced(why) => Some((why, false)),
            };
            Some((edge.to_string(), flaw))
        });
        let targets = self.witness.targets.iter().zip(&self.targets).filter_map(|(edge, target)| {
            Some((format!("{}: the target", edge.location()), Some((*target.as_ref().err()?, false))))
        });
        // There may be thousands of these, so they share one entry.
        let steps =
            self.witness.edges.iter().zip(&self.fates).filter(|(_, fate)| matches!(fate, Fate::Excused(OWN_STEPS)));
        let mut seen = FxHashSet::default();
        let lines = Vec::from_iter(steps.map(|(edge, _)| edge.location()).filter(|line| seen.insert(line.clone())));
        let steps =
            (!lines.is_empty()).then(|| (format!("{}: each is visited", lines.join(", ")), Some((OWN_STEPS, true))));
        edges.chain(steps).chain(targets).collect()
    }

    /// `None` if it allows no run at all.
    pub fn guide(&self, reading: Reading) -> Option<Guide> {
        let (witness, leaving) = (self.witness, self.witness.leaving());
        let is_doubted = |state: usize| {
            reading == Reading::Narrow
                && leaving[state].iter().any(|&edge| matches!(self.fates[edge], Fate::Unplaced(_)))
        };
        let is_alive = witness.leading_to_violation(|edge| !is_doubted(edge.from));
        let is_alive = |state: usize| is_alive[state] && !is_doubted(state);
        // Every link leads on towards a violation, so none is part of a circle of links.
        let mut landings: Vec<Option<usize>> = vec![None; leaving.len()];
        let mut landing = |start: usize| {
            let (mut way, mut state) = (Vec::new(), start);
            while let (None, &[edge]) = (landings[state], &leaving[state][..])
                && let (Fate::Idle | Fate::Excused(_), Some(to)) = (&self.fates[edge], witness.edges[edge].to)
            {
                way.push(std::mem::replace(&mut state, to));
            }
            let end = landings[state].unwrap_or(state);
            way.into_iter().for_each(|state| landings[state] = Some(end));
            Some(end).filter(|&end| is_alive(end))
        };

        let mut guide = Guide::default();
        (guide.entry, guide.must_avoid) = (landing(0)?, witness.has_waypoints);
        let is_value = |edge: &Edge| leaving[edge.from].len() == 1 && edge.operation == Operation::Any;
        let has_only_values = witness.leading_to_violation(|edge| is_value(edge) && !is_doubted(edge.from));
        for (number, edges) in leaving.iter().enumerate() {
            let (is_violation, has_only_spare_values) =
                (witness.is_violation[number], self.has_spare_values && has_only_values[number]);
            let mut state = State { is_violation, has_only_spare_values, ..State::default() };
            for &position in edges {
                let (edge, to) = (&witness.edges[position], witness.edges[position].to.and_then(&mut landing));
                match &self.fates[position] {
                    Fate::Placed(placed) => self.add(&mut guide, &mut state, (edge, placed, to), edges),
                    Fate::Unplaced(_) => state.leaps.extend(to),
                    Fate::Idle | Fate::Excused(_) => {}
                }
            }
            guide.states.push(state);
        }
        let is_open = self.targets.is_empty() || (reading == Reading::Wide && self.targets.iter().any(Result::is_err));
        guide.target = (!is_open).then(|| self.targets.iter().flatten().flatten().copied().collect());
        guide.target.as_ref().is_none_or(|points| !points.is_empty()).then_some(guide)
    }

    fn add(
        &self,
        guide: &mut Guide,
        state: &mut State,
        (edge, placed, to): (&Edge, &Placed, Option<usize>),
        siblings: &[usize],
    ) {
        let mut place = placed.place.clone();
        // A plain edge matches the very operation that its more particular sibling does.
        for &sibling in siblings.iter().filter(|&&sibling| edge.is_plain() && !self.witness.edges[sibling].is_plain()) {
            let Fate::Placed(other) = &self.fates[sibling] else { continue };
            let spot = other.place.spot;
            let is_on_line =
                |&(method, pc): &Point| method == spot.method && spot.code.lines[pc as usize] == spot.line();
            if placed.place.points.iter().any(is_on_line) {
                [&mut place.points, &mut place.passing]
                    .into_iter()
                    .for_each(|points| points.retain(|it| !is_on_line(it)));
                for shared in [&other.place].into_iter().chain(&other.opposite) {
                    state.transitions.push(Transition { place: guide.add(shared), claim: None, to, woven: None });
                }
            }
        }
        let place = guide.add(&place);
        let is_woven = edge.to.is_some() && !matches!(edge.operation, Operation::Branch(_) | Operation::EnterLoop);
        let woven = placed.claim.clone().filter(|_| is_woven).map(|claim| {
            guide.claims.push((place, claim));
            guide.claims.len() - 1
        });
        // Unlike a sink, a state that is only in doubt takes the run whether or not the assumption holds.
        let claim = placed.claim.clone().filter(|_| to.is_some() || edge.to.is_none());
        state.transitions.push(Transition { place, claim, to, woven });
        if let Some(opposite) = placed.opposite.as_ref().filter(|_| self.witness.has_waypoints && edge.to.is_some()) {
            state.transitions.push(Transition { place: guide.add(opposite), claim: None, to: None, woven: None });
        }
    }
}
