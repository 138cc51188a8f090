//! One run of a loop's body, from a state that stands for every arrival at its head.

use super::Prover;
use super::shape::{Memory, Shape};
use everypath_exec::{Activation, Gap, Halt, Iteration, Key, Location, Machine, Place, State, States, differences};

pub struct Outcome<M: Machine> {
    pub iteration: Iteration<M>,
    /// The states that end the subroutine.
    pub ended: States<M>,
    /// Those that come back to the head with another value in a cell that cannot be forgotten.
    pub changed_mode: States<M>,
}

impl<M: Machine> Prover<'_, '_, M> {
    pub(super) fn iterate(
        &mut self,
        run: &Activation<'_, M>,
        (entry, start): (&State<M>, Box<State<M>>),
        shape: &Shape<M::Cell>,
        ranks: [u32; 2],
    ) -> Result<Outcome<M>, Halt<M>> {
        let mut starts = vec![start];
        if let Some(memory) = shape.memory {
            starts = self.explorer.rewrite(run, starts.remove(0), |cx| match memory {
                Memory::Allocated => M::forget_allocations(cx),
                Memory::Filled(start) => M::forget_filling(start, cx),
            })?;
        }
        let Ok([start]) = <[_; 1]>::try_from(starts) else { return Err(Halt::Exhausted(Gap::NotInductive)) };
        let (mut iteration, ended) = self.explorer.run_iteration(run, start, ranks)?;
        let (changed_mode, mut again): (States<M>, _) =
            std::mem::take(&mut iteration.again).into_iter().partition(|state| self.changes_mode(entry, state));
        if let Some(memory) = shape.memory {
            for state in std::mem::take(&mut again) {
                again.extend(self.explorer.rewrite(run, state, |cx| match memory {
                    Memory::Allocated => M::release_allocations(&entry.frame, cx),
                    Memory::Filled(_) => M::release_filling(&entry.frame, cx),
                })?);
            }
            again = self.explorer.merge_all(again);
        }
        iteration.again = again;
        Ok(Outcome { iteration, ended, changed_mode })
    }

    fn differs(&mut self, [a, b]: [&State<M>; 2], is_wanted: impl Fn(Location<M::Cell>) -> bool) -> bool {
        let mut wanted = differences(a, b).into_iter().filter(|&location| is_wanted(location));
        wanted.any(|location| self.explorer.read(a, location) != self.explorer.read(b, location))
    }

    fn changes_mode(&mut self, entry: &State<M>, later: &State<M>) -> bool {
        self.differs([entry, later], |location| matches!(location, Location::Cell(Key::Cell(it)) if !M::may_forget(it)))
    }

    /// What has to be forgotten to cover `again`, the states after an iteration.
    pub(super) fn memory_of(
        &mut self,
        entry: &State<M>,
        shape: &Shape<M::Cell>,
        again: &[Box<State<M>>],
    ) -> Option<Memory> {
        let writers = Vec::from_iter(again.iter().filter(|state| self.has_allocated(entry, state)));
        let starts = Vec::from_iter(writers.into_iter().map(|state| self.explorer.start_of_filling(entry, state)));
        let is_agreed = starts.iter().all(|start| *start == starts[0]);
        let start = starts.first()?.filter(|&start| is_agreed && shape.is_fixed(&self.explorer.terms, start, &[]));
        Some(start.map_or(Memory::Allocated, Memory::Filled))
    }

    fn has_allocated(&mut self, entry: &State<M>, later: &State<M>) -> bool {
        self.differs([entry, later], |location| {
            matches!(location, Location::Local(bank, index) if M::shows_allocation(Place::Local { bank, index }))
        })
    }
}
