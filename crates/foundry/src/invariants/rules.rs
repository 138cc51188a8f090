//! `ep.anyCall` and `ep.anyCalls`, with which a test is a rule about any sequence of calls.

use super::nested::{self, Caller};
use super::world;
use crate::harness::records::List;
use crate::harness::{Cell, Cx, Evm, Step, cell, is_static, prank};
use everypath_evm::{Data, Outcome, ZERO, exit_with, word};
use everypath_exec::{Abstraction, Bound, Flow, Pc, Stop};

/// By round.
const MOST_SYMBOLIC_CALLS: [usize; 4] = [1, 2, 3, 5];
/// In a run on constants, with those that fail.
const MOST_CALLS: usize = 256;
const MOST_TRIES: usize = 16;

/// The steps of `ep`'s frame, after the first. On top of its stack is how many calls it has made.
const ONE_CALL: Pc = 1;
const MORE_CALLS: Pc = 2;
const END: Pc = 3;

fn begin(evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
    cx.refuse_in_summary()?;
    if is_static(cx)? {
        return Err(Stop::unsupported(
            "`ep.anyCall` and `ep.anyCalls` change the state, so they cannot be used in a view",
        ));
    } else if crate::harness::number(cx, Cell::IsRule)? == 0 {
        return Err(Stop::unsupported(
            "`ep.anyCall` and `ep.anyCalls` are for tests, and not for a set-up or an invariant",
        ));
    } else if List::ExpectedRevert.len(cx)? > 0 {
        return Err(Stop::unsupported("a revert is expected of `ep`, whose calls always succeed"));
    }
    world::open(evm, cx)?;
    prank::suspend(cx)?;
    // The calls are transactions of their own, and so cannot be rules themselves.
    cx.set(cell(Cell::IsRule), ZERO);
    world::let_code_appear(cx);
    cx.push(ZERO);
    evm.end_nested_transaction(cx)
}

fn end(results: Vec<everypath_term::Term>, cx: &mut Cx<'_>) -> Step {
    cx.pop();
    // Its calls are transactions of their own, which cost the test nothing.
    if cx.is_metered() {
        everypath_evm::refill_gas(cx);
    }
    cx.set(cell(Cell::IsRule), everypath_evm::ONE);
    prank::resume(cx).map(|()| exit_with(cx, Outcome::Return, Data::from_words(results)))
}

pub fn any_call(evm: &Evm, cx: &mut Cx<'_>) -> Step {
    begin(evm, cx).map(|()| Flow::Next(ONE_CALL))
}

pub fn any_calls(evm: &Evm, cx: &mut Cx<'_>) -> Step {
    begin(evm, cx)?;
    if cx.abstraction()? > Abstraction::None {
        nested::repeat(Caller::Sender, END, cx)
    } else {
        Ok(Flow::Next(MORE_CALLS))
    }
}

pub fn step(evm: &Evm, pc: Pc, cx: &mut Cx<'_>) -> Step {
    let (made, most) = (cx.peek(0).as_small().unwrap_or_default() as usize, MOST_SYMBOLIC_CALLS[cx.round()]);
    let goes_on = match pc {
        ONE_CALL if made == MOST_TRIES => return Err(Stop::Pruned),
        ONE_CALL => true,
        MORE_CALLS if made < MOST_CALLS => {
            let choices = match (cx.is_symbolic(), cx.is_searching()) {
                (true, _) if made >= most => &[0][..],
                (_, true) => &[0, 1, 1, 1, 1, 1, 1, 1],
                _ => &[0, 1],
            };
            cx.choose(choices, || Stop::Cut(Box::new(Bound::Calls(most))))? != 0
        }
        _ => false,
    };
    if !goes_on {
        return end(Vec::new(), cx);
    }
    cx.replace(0, word(made + 1));
    nested::send_as_sender(evm, cx)?.or_else(|outcome| after_call(evm, pc, outcome, cx))
}

pub fn after_call(evm: &Evm, pc: Pc, outcome: Outcome, cx: &mut Cx<'_>) -> Step {
    let (called, _) = nested::finish(Caller::Sender, outcome, cx)?;
    evm.end_nested_transaction(cx)?;
    if pc != ONE_CALL || !called.has_succeeded {
        return Ok(Flow::Next(pc));
    } else if cx.abstraction()? > Abstraction::None {
        cx.set(cell(Cell::LastFunction), called.selector);
    }
    end(vec![called.target, called.selector, called.sender], cx)
}
