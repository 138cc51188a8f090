//! One run of a loop's body, from a state that stands for every arrival at its head.

use super::Prover;
use super::shape::Shape;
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
        if shape.allocates {
            starts = self.explorer.rewrite(run, starts.remove(0), M::forget_allocations)?;
        }
        let Ok([start]) = <[_; 1]>::try_from(starts) else { return Err(Halt::Exhausted(Gap::NotInductive)) };
        let (mut iteration, ended) = self.explorer.run_iteration(run, start, ranks)?;
        let (changed_mode, mut again): (States<M>, _) =
            std::mem::take(&mut iteration.again).into_iter().partition(|state| self.changes_mode(entry, state));
        if shape.allocates {
            for state in std::mem::take(&mut again) {
                again.extend(self.explorer.rewrite(run, state, |cx| M::release_allocations(&entry.frame, cx))?);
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

    pub(super) fn has_allocated(&mut self, entry: &State<M>, later: &State<M>) -> bool {
        self.differs([entry, later], |location| {
            matches!(location, Location::Local(bank, index) if M::shows_allocation(Place::Local { bank, index }))
        })
    }
}
