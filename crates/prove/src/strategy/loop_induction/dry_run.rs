//! Runs of a loop's body whose failures are not accounted for. They show what it writes and tests.

use super::iteration::Outcome;
use super::pass::Effort;
use super::shape::{Memory, Shape};
use super::{Prover, Step, cells, roots};
use everypath_exec::{Activation, Deferred, Gap, Halt, Machine, Path, State, States};
use everypath_term::{MAX_WIDTH, Op, Substitution, Term, Terms};

const MOST_DRY_RUNS: usize = 12;

/// What a run of the body showed, with nothing assumed.
#[derive(Clone)]
pub(super) struct DryRun {
    pub steps: Vec<Step>,
    /// Of the paths that leave the loop or fail.
    pub other_conditions: Vec<Term>,
}

impl DryRun {
    /// As if no hash plus a variable were ever a given number. With nothing assumed, an item of an array in storage may
    /// lie on any other slot, and guesses would be full of such cases.
    pub fn without_collisions(&self, terms: &mut Terms) -> DryRun {
        let mut atoms = cells::comparisons_in(terms, &[&roots(&self.steps)[..], &self.other_conditions].concat());
        atoms.retain(|&atom| {
            let Some([a, b]) = terms.matching(atom, Op::Eq).filter(|[a, _]| a.width() == MAX_WIDTH) else {
                return false;
            };
            let difference = terms.sub(a, b);
            cells::is_past_a_hash(terms, difference)
        });
        let mut apart = Substitution::from_iter(atoms.into_iter().map(|atom| (atom, Term::FALSE)));
        let mut simpler = self.clone();
        let in_steps = simpler.steps.iter_mut().flat_map(|step| step.conditions.iter_mut().chain(&mut step.next));
        in_steps.chain(&mut simpler.other_conditions).for_each(|term| *term = apart.apply(terms, *term));
        simpler
    }
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Runs the body from ever more general states, until it writes nothing new: a write may hide behind `i == 1000`.
    pub(super) fn run_dry(
        &mut self,
        run: &Activation<'_, M>,
        entry: &State<M>,
        ranks: [u32; 2],
        shape: &mut Shape<M::Cell>,
    ) -> Result<DryRun, Halt<M>> {
        for _ in 0..MOST_DRY_RUNS {
            let start = self.generalise(entry, shape);
            let (outcome, deferred) = self.dry(|prover| prover.iterate(run, (entry, start), shape, ranks));
            let (Outcome { iteration, ended, .. }, before) = (outcome?, shape.values());
            if shape.memory.is_none()
                && let Some(memory) = self.memory_of(entry, shape, &iteration.again)
            {
                shape.memory = Some(memory);
                continue;
            }
            for state in &iteration.again {
                self.widen(shape, entry, state).ok_or(Halt::Exhausted(Gap::NotInductive))?;
            }
            let steps = Vec::from_iter(iteration.again.iter().map(|state| self.step_of(&entry.path, shape, state)));
            // Pointers that could be anywhere would split each access to memory many ways.
            if matches!(shape.memory, Some(Memory::Filled(_))) && before.is_empty() {
                self.close_steady_parts(shape, &steps);
            } else {
                self.open_unsteady_parts(shape, &steps);
            }
            let nexts = steps.iter().flat_map(|step| step.next.iter().copied());
            let has_learnt = self.learn_tags(&Vec::from_iter(shape.parts.iter().map(|part| part.entry).chain(nexts)));
            if shape.values() == before && !has_learnt {
                let others = iteration.left.iter().chain(&ended).map(|state| state.path.clone()).chain(deferred.all());
                let others: Vec<Path> =
                    others.collect::<Vec<Path>>().into_iter().chain(self.look_ahead(run, iteration.left)).collect();
                let other_conditions = others.iter().rev().flat_map(|path| path.since(entry.path.len())).collect();
                return Ok(DryRun { steps, other_conditions });
            }
        }
        Err(Halt::Exhausted(Gap::NotInductive))
    }

    /// The paths that fail after the loop. What they test is often the invariant itself.
    fn look_ahead(&mut self, run: &Activation<'_, M>, left: States<M>) -> Vec<Path> {
        if self.pass.effort == Effort::Quick || self.explorer.ledger.deferred.is_some() || run.iteration.is_some() {
            return Vec::new();
        }
        self.pass.is_looking_ahead.set(true);
        // A dry run that halts has only told less.
        let (ended, deferred): (States<M>, _) = self.dry(|prover| {
            left.into_iter().flat_map(|state| prover.explorer.run_apart(run, state).unwrap_or_default()).collect()
        });
        self.pass.is_looking_ahead.set(false);
        ended.into_iter().map(|state| state.path).chain(deferred.all()).collect()
    }

    /// Also returns the paths that failed or were cut off. They are not accounted for.
    pub(super) fn dry<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (T, Deferred) {
        let (outer, clauses) = (self.explorer.ledger.deferred.replace(Deferred::default()), self.pass.clauses.take());
        self.pass.dry_runs.set(self.pass.dry_runs.get() + 1);
        let result = run(self);
        self.pass.dry_runs.set(self.pass.dry_runs.get() - 1);
        self.pass.clauses.replace(clauses);
        (result, std::mem::replace(&mut self.explorer.ledger.deferred, outer).unwrap_or_default())
    }
}
