//! Loops and recursion: how often they may go round, and when induction takes over.

use crate::explore::{Activation, Explorer, Halt, States};
use crate::path::Path;
use crate::state::{Iterations, State};
use crate::{Bound, Gap, Machine, Pc, Site, SummaryKey, scope};
use everypath_term::{Term, U256};
use std::rc::Rc;

/// A loop on known conditions that takes this much work is worth a try at induction.
const EARLY_ITERATIONS: usize = 2;
const WORK_OF_LONG_LOOP: u64 = 4_000_000;

/// Proves a loop or a recursion for any length. It runs the body on the same explorer, so it may be entered again.
pub trait Generaliser<M: Machine> {
    /// Whether to stop unrolling the loop at `pc`, of whose iterations some were `unknown` to be taken.
    fn takes_over(&self, routine: &M::Routine, pc: Pc, iterations: usize, unknown: usize, bound: usize) -> bool;

    /// Whether not to run even one iteration of the loop at `pc`.
    fn takes_over_at_once(&self, routine: &M::Routine, pc: Pc) -> bool;

    /// `entry` has just come to the head of the loop that lies between `ranks`.
    fn generalise(
        &self,
        explorer: &mut Explorer<'_, M>,
        run: &mut Activation<'_, M>,
        entry: &State<M>,
        ranks: [u32; 2],
    ) -> Result<(), Halt<M>>;

    /// The states after a call, if a contract stands in for its body, at whose start `state` is.
    fn call(
        &self,
        explorer: &mut Explorer<'_, M>,
        key: &SummaryKey<M>,
        state: &State<M>,
    ) -> Option<Result<States<M>, Halt<M>>>;

    /// A failure past a generalised loop may only show that the invariant is too weak.
    fn examine(&self, explorer: &mut Explorer<'_, M>, failing: &Path) -> Result<(), Halt<M>>;
}

impl<M: Machine> Explorer<'_, M> {
    pub(crate) fn note_known_loop(&mut self, run: &mut Activation<'_, M>) {
        if self.work - *run.looping_since.get_or_insert(self.work) > WORK_OF_LONG_LOOP {
            self.progress.has_long_loop.set(true);
        }
    }

    #[inline]
    pub(crate) fn by_induction(&mut self, key: &SummaryKey<M>, state: &State<M>) -> Option<Result<States<M>, Halt<M>>> {
        self.generaliser.clone().filter(|_| self.context.scopes.is_empty())?.call(self, key, state)
    }

    /// The calls under way that were made after a split, outermost first.
    pub fn conditional_calls(&self) -> &[SummaryKey<M>] {
        &self.calls.conditional
    }

    /// For a state that comes to the head of a loop from before it. Returns whether an induction has taken it.
    pub(crate) fn enter_loop(
        &mut self,
        run: &mut Activation<'_, M>,
        state: &State<M>,
        end: u32,
    ) -> Result<bool, Halt<M>> {
        let is_wanted = |it: &Rc<dyn Generaliser<M> + '_>| it.takes_over_at_once(run.routine, state.control.pc);
        let Some(generaliser) = self.generaliser.clone().filter(|it| self.context.scopes.is_empty() && is_wanted(it))
        else {
            return Ok(false);
        };
        let mut entry = state.clone();
        entry.control.loops.retain(|iterations| iterations.head < state.control.rank);
        generaliser.generalise(self, run, &entry, [state.control.rank, end]).map(|()| true)
    }

    /// Returns whether the state is to go round again.
    pub(crate) fn count_iteration(
        &mut self,
        run: &mut Activation<'_, M>,
        state: &mut State<M>,
        loop_end: Option<u32>,
    ) -> Result<bool, Halt<M>> {
        let (head, pc, loops) = (state.control.rank, state.control.pc, &mut state.control.loops);
        loops.retain(|iterations| iterations.head <= head);
        if loops.iter().all(|iterations| iterations.head != head) {
            loops.push(Iterations { head, count: 0, all: 0, path: run.path.clone() });
        }
        let iterations = loops.iter_mut().find(|iterations| iterations.head == head).expect("it was just added");
        let earlier = std::mem::replace(&mut iterations.path, state.path.clone());
        let is_known = earlier.is(&state.path);
        (iterations.all, iterations.count) = (iterations.all + 1, iterations.count + usize::from(!is_known));
        let (all, count) = (iterations.all, iterations.count);
        if let (Some(generaliser), Some(end), true) = (&self.generaliser, loop_end, self.context.scopes.is_empty())
            && generaliser.takes_over(run.routine, pc, all, count, self.bound())
        {
            return generaliser.clone().generalise(self, run, state, [head, end]).map(|()| false);
        } else if is_known {
            self.note_known_loop(run);
            return Ok(true);
        }
        if count > self.bound() {
            let head = Site { routine: run.routine.clone(), pc };
            self.ledger.cut_loops.extend((!self.ledger.cut_loops.contains(&head)).then_some(head));
        }
        let goes_on = self.may_repeat(state, &earlier, count, Bound::Iterations)?;
        self.ledger.most_iterations = self.ledger.most_iterations.max(if goes_on { count } else { 0 });
        Ok(goes_on)
    }

    /// Whether a loop or recursion that has split `count` times, lately since `earlier`, may go on.
    pub(crate) fn may_repeat(
        &mut self,
        state: &State<M>,
        earlier: &Path,
        count: usize,
        bound: fn(usize) -> Bound,
    ) -> Result<bool, Halt<M>> {
        if let Some(most) = self.context.scopes.last().map(|scope| scope.most_iterations) {
            // But for a contract, a summary repeats only as often as its caller's values say.
            let conditions = state.path.since(earlier.common_start(&state.path).len());
            let pin =
                |condition: Term| scope::pin(&mut self.terms, &mut self.context.scopes, &Default::default(), condition);
            let values: Vec<U256> =
                conditions.into_iter().filter(|condition| !condition.is_constant()).filter_map(pin).collect();
            return if values.is_empty() && count >= most {
                Err(Halt::Abandoned)
            } else {
                Ok(!values.contains(&U256::ZERO))
            };
        }
        self.progress.has_repeated.set(self.progress.has_repeated.get() || count > 1);
        if count > self.bound() {
            self.record_gap(state, Gap::Bound(bound(self.bound())));
            return Ok(false);
        }
        // An infeasible path that gets through is asked about again, at the next iteration.
        Ok(if count <= EARLY_ITERATIONS {
            self.is_not_quickly_refuted(&state.path)
        } else {
            self.may_be_feasible(&state.path)
        })
    }
}
