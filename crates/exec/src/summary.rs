//! Making a summary, by running a body once on parameters, and using it in place of the body.
//!
//! For every caller that meets the pins, each input falls in one case or in the residual, or an assumption
//! discards it. In the residual the body is run, so nothing that a summary left open can vanish.

use crate::cx::Reach;
use crate::explore::{Explorer, Halt, States};
use crate::record::Entry;
use crate::scope::{self, Scope};
use crate::state::{Frame, Key, Location, State};
use crate::summary_cache::{SummaryKey, WORK_PER_TERM};
use crate::{BANKS, Dependencies, Ending, Machine, Path};
use everypath_term::{Preimages, Substitution, Term, Terms, Wire};
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The position of a term among a summary's roots.
type Root = usize;

#[derive(Serialize, Deserialize)]
#[serde(bound = "M::Cell: Serialize + DeserializeOwned, M::Exit: Serialize + DeserializeOwned")]
pub struct Case<M: Machine> {
    pub condition: Root,
    /// `None` leaves a subroutine.
    pub exit: Option<M::Exit>,
    /// The frame's results, or what replaces the reached part of the stack.
    pub values: Vec<Root>,
    locals: Vec<(usize, usize, Root)>,
    pub cells: Vec<(Key<M::Cell>, Root)>,
}

/// Free of any arena.
#[derive(Serialize, Deserialize)]
#[serde(bound = "M::Cell: Serialize + DeserializeOwned, M::Exit: Serialize + DeserializeOwned")]
pub struct Summary<M: Machine> {
    pub wire: Wire,
    pub parameters: Vec<(Location<M::Cell>, Root)>,
    pub pins: Vec<(Root, Root)>,
    pub cases: Vec<Case<M>>,
    pub residual: Root,
    /// How many stack items it reaches, and how much room it needs above them and for frames.
    pub items: usize,
    stack_growth: usize,
    frame_growth: usize,
    /// Its assumptions and cover points, each with the condition under which the body meets it.
    entries: Vec<(Entry, Root)>,
    pub code: Dependencies,
    preimages: Preimages,
    pub is_contract: bool,
}

impl<M: Machine> Summary<M> {
    pub fn size(&self) -> usize {
        self.wire.size()
    }

    /// Whether it writes no cell, and assumes nothing.
    pub fn is_pure(&self) -> bool {
        self.entries.is_empty() && self.cases.iter().all(|case| case.cells.is_empty())
    }

    /// `wire` has a term for each root, which is equal to it wherever it counts.
    pub fn into_contract(self, wire: Wire) -> Summary<M> {
        Summary { wire, is_contract: true, ..self }
    }

    /// What it reads, and the cells that it writes.
    pub fn locations(&self) -> impl Iterator<Item = Location<M::Cell>> {
        let written = self.cases.iter().flat_map(|case| &case.cells).map(|&(key, _)| Location::Cell(key));
        self.parameters.iter().map(|&(location, _)| location).chain(written)
    }

    /// Whether each case that leaves a subroutine has on top of the stack something that the caller put there.
    /// Otherwise it may hold a position in the code, which an edit would move.
    pub fn leaves_as_told(&self, terms: &mut Terms) -> bool {
        let Ok(roots) = terms.import(&self.wire) else { return false };
        let is_given = |&top: &Root| {
            self.parameters.iter().any(|&(at, root)| matches!(at, Location::Stack(_)) && roots[root] == roots[top])
        };
        self.cases.iter().all(|case| case.exit.is_some() || case.values.last().is_some_and(is_given))
    }
}

pub struct Imported<M: Machine> {
    pub summary: Arc<Summary<M>>,
    roots: Vec<Term>,
}

impl<M: Machine> Imported<M> {
    pub fn new(terms: &mut Terms, summary: Arc<Summary<M>>) -> Imported<M> {
        Imported { roots: terms.import(&summary.wire).expect("an arena's own export is well formed"), summary }
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// `caller` is the state at the start of the body. `None` if the body needs more of it than pins can give.
    pub fn summarise(
        &mut self,
        subject: &SummaryKey<M>,
        caller: &State<M>,
        most_work: u64,
        most_iterations: usize,
    ) -> Result<Option<Summary<M>>, Halt<M>> {
        let (height, frames) = (caller.frame.stack.len(), self.context.routines.len());
        self.context.scopes.push(Scope::new(Box::new(caller.clone()), most_iterations));
        let (machine, scopes) = (&self.engine.machine, &mut self.context.scopes);
        let parameter = |depth| scope::parameter(machine, &mut self.terms, scopes, Location::Stack(depth));
        let mut stack: Vec<Term> = (0..height).map(parameter).collect();
        stack.reverse();
        let start = State::new(Frame { stack, inherited: subject.open_banks, ..Frame::default() });

        let outer_reach = std::mem::replace(&mut self.context.reach, Reach { lowest: height, highest: height, frames });
        let outer_limit = std::mem::replace(&mut self.limits.work, self.work + most_work);
        let ended = self.run(&subject.routine, subject.entry, start).map(|mut ended| {
            for state in &mut ended {
                if matches!(state.ending, Some(Ending::Exit(exit, _)) if M::rolls_back(exit)) {
                    state.world = Default::default();
                }
            }
            self.merge_all(ended)
        });
        self.limits.work = outer_limit;
        let reach = std::mem::replace(&mut self.context.reach, outer_reach);
        let scope = self.context.scopes.pop().expect("it was pushed above");
        match ended {
            Ok(ended) => Ok(Some(package(&mut self.terms, scope, &ended, reach, (height, frames)))),
            Err(Halt::Abandoned) => Ok(None),
            Err(halt) => Err(halt),
        }
    }

    /// The states after the body, or `None` if the summary is not for this caller.
    pub fn apply(
        &mut self,
        subject: &SummaryKey<M>,
        imported: &Imported<M>,
        state: &State<M>,
    ) -> Result<Option<States<M>>, Halt<M>> {
        let Some(mut actuals) = self.bind(imported, state) else { return Ok(None) };
        let Imported { summary, roots } = imported;
        self.work += summary.size() as u64 * WORK_PER_TERM;
        // A rival would use the contract too.
        self.progress.has_used_summary.update(|has_used| has_used || !summary.is_contract);
        self.terms.learn_preimages(&summary.preimages);
        if let Some(scope) = self.context.scopes.last_mut() {
            scope.preimages.extend(&summary.preimages);
        }
        for (entry, condition) in &summary.entries {
            let condition = actuals.apply(&mut self.terms, roots[*condition]);
            if let Some(path) = state.path.assuming(&mut self.terms, condition) {
                self.context.innermost_record().add(entry.clone(), &path);
            }
        }
        self.context.innermost_record().code.extend(summary.code.iter().cloned());
        let mut ended = Vec::new();
        for case in &summary.cases {
            let condition = actuals.apply(&mut self.terms, roots[case.condition]);
            let Some(path) = state.path.assuming(&mut self.terms, condition) else { continue };
            let mut value = |root: Root| actuals.apply(&mut self.terms, roots[root]);
            let mut next = state.on_path(path);
            for &(key, root) in &case.cells {
                next.write(key, Some(value(root)));
            }
            for &(bank, index, root) in &case.locals {
                next.frame.write(bank, index, Some(value(root)));
            }
            let values = case.values.iter().map(|&root| value(root));
            if let Some(exit) = case.exit {
                (next.frame, next.unwinding) = (Frame::default(), M::rolls_back(exit));
                next.ending = Some(Ending::Exit(exit, values.collect()));
            } else {
                next.frame.stack.splice(state.frame.stack.len() - summary.items.., values);
                next.ending = Some(Ending::Leave);
            }
            ended.push(next);
        }
        let residual = actuals.apply(&mut self.terms, roots[summary.residual]);
        if let Some(path) = state.path.assuming(&mut self.terms, residual) {
            let uncovered = state.on_path(path);
            if !self.add_to_residual(&uncovered) && self.may_be_feasible(&uncovered.path) {
                ended.extend(self.run(&subject.routine, subject.entry, uncovered)?);
            }
        }
        Ok(Some(ended))
    }

    pub fn fits(&mut self, imported: &Imported<M>, state: &State<M>) -> bool {
        self.bind(imported, state).is_some()
    }

    /// The caller's terms for the parameters, if it meets every condition of use.
    fn bind(&mut self, Imported { summary, roots }: &Imported<M>, state: &State<M>) -> Option<Substitution> {
        let (height, frames) = (state.frame.stack.len(), self.context.routines.len() + summary.frame_growth);
        if height < summary.items || height + summary.stack_growth > M::MOST_STACK_ITEMS || frames > M::MOST_FRAMES {
            return None;
        }
        let mut actuals = Substitution::default();
        for &(location, root) in &summary.parameters {
            let actual = self.read(state, location);
            (self.terms.sort(actual) == self.terms.sort(roots[root])).then(|| actuals.insert(roots[root], actual))?;
        }
        let (terms, scopes, facts) = (&mut self.terms, &mut self.context.scopes, state.path.facts());
        // An enclosing summary inherits the pins, but only once all of them are known to hold.
        for settle in [scope::ground, scope::pin] {
            for &(term, value) in &summary.pins {
                let actual = actuals.apply(terms, roots[term]);
                (settle(terms, scopes, facts, actual)? == terms.value(roots[value])?).then_some(())?;
            }
        }
        let reach = &mut self.context.reach;
        *reach = Reach {
            lowest: reach.lowest.min(height - summary.items),
            highest: reach.highest.max(height + summary.stack_growth),
            frames: reach.frames.max(frames),
        };
        Some(actuals)
    }
}

fn package<M: Machine>(
    terms: &mut Terms,
    mut scope: Scope<M>,
    ended: &[Box<State<M>>],
    reach: Reach,
    (height, frames): (usize, usize),
) -> Summary<M> {
    let mut roots: Vec<Term> = scope.pins.iter().flat_map(|&(term, value)| [term, value]).collect();
    let pins = (0..scope.pins.len()).map(|pin| (2 * pin, 2 * pin + 1)).collect();
    let residual = terms.any(std::mem::take(&mut scope.residual));
    let conditions: Vec<Term> = ended.iter().map(|state| terms.all(state.path.conditions())).collect();
    let (entries, code) = std::mem::take(&mut scope.record).into_parts();
    let guarded = |(entry, paths): (Entry, Vec<Path>)| {
        let conditions: Vec<Term> = paths.iter().map(|path| terms.all(path.conditions())).collect();
        (entry, terms.any(conditions))
    };
    let entries: Vec<(Entry, Term)> = entries.map(guarded).collect();
    let mut root = |term: Term| {
        roots.push(scope.specialised(terms, term));
        roots.len() - 1
    };
    let residual = root(residual);
    let entries = entries.into_iter().map(|(entry, guard)| (entry, root(guard))).collect();
    let case = |(state, condition): (&State<M>, Term)| {
        let (exit, values) = match &state.ending {
            Some(Ending::Exit(exit, results)) => (Some(*exit), &results[..]),
            _ => (None, &state.frame.stack[reach.lowest..]),
        };
        let written =
            |bank| state.frame.bank(bank).iter().enumerate().filter_map(move |(at, value)| Some((bank, at, (*value)?)));
        Case {
            condition: root(condition),
            exit,
            values: values.iter().map(|&value| root(value)).collect(),
            locals: (0..BANKS).flat_map(written).map(|(bank, index, value)| (bank, index, root(value))).collect(),
            cells: state.written_cells().map(|(key, value)| (key, root(value))).collect(),
        }
    };
    let cases = ended.iter().map(|state| &**state).zip(conditions).map(case).collect();

    let used: FxHashSet<Term> = terms.variables(&roots).into_iter().collect();
    let mut parameters = Vec::new();
    for (&location, &parameter) in scope.parameters.iter().filter(|(_, parameter)| used.contains(parameter)) {
        parameters.push((location, roots.len()));
        roots.push(parameter);
    }
    Summary {
        wire: terms.export(&roots),
        parameters,
        pins,
        cases,
        residual,
        items: height - reach.lowest,
        stack_growth: reach.highest - height,
        frame_growth: reach.frames - frames,
        entries,
        code,
        preimages: scope.preimages,
        is_contract: false,
    }
}
