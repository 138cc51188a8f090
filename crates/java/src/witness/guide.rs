//! Steers a run along a witness.
//!
//! The assumptions wait in a queue. When a run reaches the place of the first, that one is assumed and the next
//! waits; every other visit is free. A failure counts once the queue is empty, or if the witness gave every input
//! that was read, since then its values fail whatever else it says.

use super::claim::Claim;
use super::evaluate::Scope;
use super::read::Timing;
use super::spot::{Point, Spot, file_name};
use everypath_exec::Stop;
use everypath_jvm::machine::{Cell, Event, Monitor, Run, Trap, int};
use everypath_jvm::program::class::Method;
use everypath_term::Term;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

pub struct Place {
    pub points: Vec<Point>,
    /// For each point, the type of the result on top of the stack, if the assumptions are about that.
    pub results: Vec<&'static str>,
    /// Otherwise, the variables that they are about.
    pub names: Vec<String>,
    /// The variable that takes the result, if the witness knows it by that name.
    pub variable: Option<String>,
    pub timing: Timing,
    pub spot: Spot,
}

#[derive(Default)]
pub struct Guide {
    pub places: Vec<Place>,
    /// Each with its place.
    pub claims: Vec<(usize, Claim)>,
    pub target: Option<(String, u16)>,
    at_point: FxHashMap<Point, Vec<usize>>,
    watched: FxHashSet<&'static Method>,
}

impl Guide {
    pub fn add(&mut self, place: Place, claim: Claim) {
        let is_same = |known: &Place| known.points == place.points && known.names == place.names;
        let number = self.places.iter().position(is_same).unwrap_or(self.places.len());
        if number == self.places.len() {
            place.points.iter().for_each(|&point| self.at_point.entry(point).or_default().push(number));
            self.watched.extend(place.points.iter().filter(|_| !place.names.is_empty()).map(|point| point.0));
            self.places.push(place);
        }
        self.claims.push((number, claim));
    }

    fn assumptions_met(run: &mut Run<'_, '_>) -> Result<usize, Trap> {
        let count = run.cx.get(Cell::AssumptionsMet);
        Ok(run.cx.concrete(count, "the progress along the witness")?.to())
    }
}

impl Monitor for Guide {
    fn visit(&self, run: &mut Run<'_, '_>) -> Result<(), Trap> {
        let point = (run.method, run.pc);
        let Some(here) = self.at_point.get(&point) else { return Ok(()) };
        let (mut open, mut met) = (here.clone(), Guide::assumptions_met(run)?);
        while let Some(&(number, ref claim)) = self.claims.get(met).filter(|(number, _)| open.contains(number)) {
            let place = &self.places[number];
            let result =
                place.points.iter().zip(&place.results).find(|(own, _)| **own == point).map(|(_, &result)| result);
            // An assumption that would throw does not hold.
            Scope { run, result }
                .assume(claim)
                .map_err(|trap| if let Trap::Raise(_) = trap { Stop::Pruned.into() } else { trap })?;
            run.cx.observe(|_| Event::Visit { place: number, assumption: Some(met) });
            open.retain(|&other| other != number);
            met += 1;
        }
        open.into_iter().for_each(|place| run.cx.observe(|_| Event::Visit { place, assumption: None }));
        run.cx.set(Cell::AssumptionsMet, int(met as u64));
        Ok(())
    }

    fn count_input(&self, run: &mut Run<'_, '_>) -> Result<(), Trap> {
        let is_given = self.claims.get(Guide::assumptions_met(run)?).is_some_and(|(place, claim)| {
            matches!(claim, Claim::Is(..) | Claim::Near(..))
                && self.places[*place].points.contains(&(run.method, run.pc + 1))
        });
        if !is_given {
            run.cx.set(Cell::HasFreeInput, Term::TRUE);
        }
        Ok(())
    }

    fn watches(&self, method: &'static Method) -> bool {
        self.watched.contains(method)
    }

    fn aims_at(&self, method: &Method, lines: RangeInclusive<u16>) -> bool {
        self.target.as_ref().is_none_or(|(file, line)| {
            lines.contains(line) && method.class.source().is_some_and(|source| file_name(source) == file_name(file))
        })
    }

    fn admit_failure(&self, run: &mut Run<'_, '_>) -> Result<(), Trap> {
        let has_free_input = run.cx.get(Cell::HasFreeInput);
        match Guide::assumptions_met(run)? < self.claims.len() && run.cx.decide(has_free_input)? {
            true => Err(Stop::Pruned.into()),
            false => Ok(()),
        }
    }
}

pub fn visits(events: &[Event]) -> Vec<(usize, Option<usize>)> {
    let visit =
        |event: &Event| if let &Event::Visit { place, assumption } = event { Some((place, assumption)) } else { None };
    events.iter().filter_map(visit).collect()
}
