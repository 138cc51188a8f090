//! The steps of each phase.

use super::{Phase, calls, members};
use crate::cheatcodes::recording;
use crate::harness::records::List;
use crate::harness::{Cell, Cx, Event, Evm, Routine, Step, Strictness, cell, observe, prank};
use everypath_evm::{Data, ONE, Outcome, word};
use everypath_exec::{Flow, Pc, Stop};

/// Snapshots that no cheatcode can name.
const AFTER_SET_UP: u32 = u32::MAX;
const BEFORE_INVARIANT: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
enum Action {
    Begin,
    /// Leaves only what no call changes.
    Forget,
    Invariant(usize, Strictness),
    /// One of a sequence, merged with the other calls that could have been made.
    MergedCall,
    Call,
    Wait,
    /// Ends the path if the call changed something that `Forget` left.
    Compare,
}

fn action(evm: &Evm, index: usize, phase: Phase, pc: Pc) -> Option<Action> {
    let all = |company, strictness| {
        members(&evm.host, index, company).into_iter().map(move |member| Action::Invariant(member, strictness))
    };
    let actions: Vec<Action> = match phase {
        Phase::Sequence(depth) => {
            let calls = std::iter::repeat_n(Action::MergedCall, depth).chain((depth > 0).then_some(Action::Wait));
            [Action::Begin].into_iter().chain(calls).chain([Action::Invariant(index, Strictness::Ordinary)]).collect()
        }
        Phase::Base(company) => all(company, Strictness::MustReturn).collect(),
        Phase::Step(company) => {
            let before = [Action::Begin, Action::Forget].into_iter().chain(all(company, Strictness::Assumed));
            before
                .chain([Action::Call, Action::Wait, Action::Compare])
                .chain(all(company, Strictness::MustReturn))
                .collect()
        }
        Phase::Call => vec![Action::Call],
    };
    actions.get(pc as usize).copied()
}

/// Induction knows the accounts and the block only, so nothing else may carry over from one call to the next.
fn require_nothing_pending(cx: &mut Cx<'_>) -> Result<(), Stop> {
    let mut is_pending = prank::any_is_active(cx)?;
    for list in [List::ExpectedRevert, List::AssumedNoRevert, List::ExpectedEmits, List::ExpectedCalls] {
        is_pending |= list.len(cx)? > 0;
    }
    recording::forget(cx);
    if is_pending { Err(Stop::unsupported("a prank or an expectation outlasts a call")) } else { Ok(()) }
}

pub fn step(evm: &Evm, index: usize, phase: Phase, pc: Pc, cx: &mut Cx<'_>) -> Step {
    let (property, footprints) = (&evm.host.properties[index], &evm.host.footprints[index]);
    let Some(action) = action(evm, index, phase, pc) else { return Ok(Evm::leave_host()) };
    cx.set(cell(Cell::Settings), word(property.settings));
    match action {
        Action::Begin => observe(cx, |_| Event::Begin),
        Action::Forget => {
            require_nothing_pending(cx)?;
            cx.set(cell(Cell::IsInInduction), ONE);
            evm.save(cx, AFTER_SET_UP)?;
            footprints.forget(&evm.world(cx)?, cx)?;
        }
        Action::Invariant(member, strictness) => {
            cx.set(cell(Cell::Strictness), word(strictness as usize));
            evm.save(cx, BEFORE_INVARIANT)?;
            return Ok(Evm::enter_host(Routine::Property(member)));
        }
        Action::MergedCall => return Ok(Evm::enter_host(Routine::Invariant(index, Phase::Call))),
        Action::Call => return calls::send(evm, property, cx),
        Action::Wait => calls::wait(&evm.host.settings[property.settings], cx)?,
        Action::Compare => {
            require_nothing_pending(cx)?;
            if !footprints.compare(&evm.saved(cx, AFTER_SET_UP)?, &evm.world(cx)?, cx)? {
                return Ok(Evm::leave_host());
            }
        }
    }
    Ok(Flow::Next(pc + 1))
}

pub fn resume(evm: &Evm, index: usize, phase: Phase, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    match action(evm, index, phase, pc) {
        Some(Action::Invariant(..)) => {
            // What an invariant writes is not kept.
            evm.restore(cx, BEFORE_INVARIANT)?;
            cx.set(cell(Cell::Strictness), word(Strictness::Ordinary as usize));
            if !phase.is_real() {
                require_nothing_pending(cx)?;
            }
        }
        Some(Action::Call) => {
            if let Some(failure) = calls::finish(evm, &evm.host.properties[index], ended, cx)? {
                return Ok(Flow::Fail(Box::new(failure)));
            }
        }
        _ => {}
    }
    Ok(Flow::Next(pc + 1))
}
