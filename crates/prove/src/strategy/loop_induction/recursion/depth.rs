//! That a recursion ends, and what happens if it outgrows the stack first.

use super::super::Prover;
use super::super::objects::is_reference;
use super::super::termination::bounded_by_type;
use super::shape::{Contract, Slot};
use super::{Body, is_lasting, not_inductive};
use everypath_exec::{BOUNDS, Ending, Explorer, Gap, Halt, Location, Machine, State, States, SummaryKey};
use everypath_term::{MAX_WIDTH, Sort, Term};

const ROOM_ON_THE_STACK: &str = "recursion never runs out of stack";

/// A limit on the stack that unrolling can reach is part of a machine's meaning. A higher one is only ours.
fn has_small_stack<M: Machine>() -> bool {
    M::MOST_FRAMES.min(M::MOST_STACK_ITEMS) <= BOUNDS[BOUNDS.len() - 1]
}

/// Whether the depth of this recursion may be left open. A frame that overflows may be caught at any level, and costs
/// differ from one level to the next.
pub fn may_be_open<M: Machine>(explorer: &Explorer<'_, M>, key: &SummaryKey<M>) -> bool {
    !explorer.context.is_metered && (!has_small_stack::<M>() || key.is_subroutine())
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Unsigned terms, of which at each inner call the first that changes falls.
    pub(super) fn find_measure(
        &mut self,
        contract: &Contract<M>,
        body: &Body<M>,
        measures: &[Term],
    ) -> Option<Vec<Term>> {
        if !self.explorer.engine.machine.claims_termination() {
            return None;
        }
        // What grows from call to call is bounded by the heap, and so is whatever chases it. Neither ends a recursion.
        let (cells, own): (Vec<_>, Vec<_>) =
            contract.parameters.iter().partition(|part| matches!(part.location, Location::Cell(_)));
        let (may_chase, own) =
            (contract.may_exhaust && !cells.is_empty(), Vec::from_iter(own.iter().map(|part| part.value)));
        let mut measures = measures.to_vec();
        for &value in own.iter().filter(|value| may_chase && value.is_bit_vector()) {
            let by_type = bounded_by_type(&mut self.explorer.terms, value);
            measures.retain(|measure| !by_type.contains(measure));
        }
        let (mut calls, mut order) = (Vec::from_iter(&body.calls), Vec::new());
        let mut holds = |measure: Term, (state, call): &(Box<State<M>>, super::Use), is_strict: bool| {
            let terms = &mut self.explorer.terms;
            let after = contract.at(&call.args).apply(terms, measure);
            let goal = if is_strict { terms.ult(after, measure) } else { terms.ule(after, measure) };
            let mut premises = state.path.conditions();
            if may_chase && !(own.contains(&measure) && is_reference::<M>(measure)) {
                premises.retain(|&premise| contract.horizon.is_fixed(terms, premise, &own));
                if !contract.horizon.is_fixed(terms, goal, &own) {
                    return false;
                }
            }
            self.follows(&premises, goal)
        };
        if let Some(&single) = measures.iter().find(|&&measure| calls.iter().all(|call| holds(measure, call, true))) {
            return Some(vec![single]);
        }
        while !calls.is_empty() {
            let (measure, rest) = measures.iter().find_map(|&measure| {
                calls.iter().all(|call| holds(measure, call, false)).then_some(())?;
                let rest: Vec<_> = calls.iter().copied().filter(|call| !holds(measure, call, true)).collect();
                (rest.len() < calls.len()).then_some((measure, rest))
            })?;
            order.push(measure);
            calls = rest;
        }
        Some(order)
    }

    /// Adds to `ended` the runs that overflow a small stack. On a large one, the recursion must end if that is claimed.
    pub(super) fn bound_depth(
        &mut self,
        key: &SummaryKey<M>,
        entry: &State<M>,
        contract: &Contract<M>,
        body: &Body<M>,
        measure: Option<&[Term]>,
        ended: &mut States<M>,
    ) -> Result<(), Halt<M>> {
        if !has_small_stack::<M>() {
            if self.explorer.engine.machine.claims_termination() && self.pass.dry_runs.get() == 0 {
                measure.ok_or(Halt::Exhausted(Gap::NoMeasure))?;
                self.explorer.note(ROOM_ON_THE_STACK);
            }
            return Ok(());
        }
        // An overflow ends the frame wherever it happens, so nothing that would outlast it may be under way.
        let outputs = contract.outcomes.iter().flat_map(|outcome| &outcome.outputs);
        let written =
            outputs.filter_map(|output| if let Slot::At(location) = output.slot { Some(location) } else { None });
        if written.chain(contract.parameters.iter().map(|part| part.location)).any(is_lasting::<M>) {
            return Err(not_inductive());
        }
        let height = entry.frame.stack.len();
        let growth = body.calls.iter().map(|(state, _)| state.frame.stack.len().saturating_sub(height)).max();
        let is_outermost = self.pass.recursions.borrow().under_way.is_empty();
        let is_deep = match (measure, M::MOST_STACK_ITEMS.checked_sub(height + body.rise)) {
            (Some(&[measure]), Some(room)) if is_outermost => {
                let terms = &mut self.explorer.terms;
                let depth = contract.on_entry().apply(terms, measure);
                let (depth, most) = (terms.resize(depth, MAX_WIDTH), room / growth.unwrap_or(0).max(1));
                terms.ult(Term::small(MAX_WIDTH, most as u64), depth)
            }
            _ => Term::TRUE,
        };
        let chosen = self.fresh_variable(Sort::Bool);
        let overflows = self.explorer.terms.and(is_deep, chosen);
        let Some(path) = entry.path.assuming(&mut self.explorer.terms, overflows) else { return Ok(()) };
        let has_room = self.explorer.terms.not(overflows);
        ended.retain_mut(|end| {
            end.path.assuming(&mut self.explorer.terms, has_room).map(|path| end.path = path).is_some()
        });
        // The machine itself says what an overflow is.
        let (mut full, reach) = (entry.on_path(path), self.explorer.context.reach);
        full.frame.stack.splice(0..0, std::iter::repeat_n(M::BLANK, M::MOST_STACK_ITEMS + 1));
        let faults = self.explorer.run(&key.routine, key.entry, full)?;
        self.explorer.context.reach = reach;
        if faults.is_empty()
            || !faults.iter().all(|it| matches!(it.ending, Some(Ending::Exit(exit, _)) if M::rolls_back(exit)))
        {
            return Err(not_inductive());
        }
        ended.extend(faults);
        Ok(())
    }
}
