//! The routines of an invariant's transition system.

use super::calls;
use super::targets::Answers;
use super::world::{self, World};
use crate::fuzzers;
use crate::harness::{Cell, Cx, Event, Evm, Step, cell, observe, property};
use everypath_evm::{Data, Outcome, word};
use everypath_exec::{Abstraction, Flow};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Begin(World),
    Call,
    /// A call that the check follows.
    LastCall,
    Wait,
}

pub fn step(evm: &Evm, index: usize, phase: Phase, cx: &mut Cx<'_>) -> Step {
    let property = &evm.host.properties[index];
    if let Some(campaign) = &evm.host.settings[property.settings].campaign {
        return fuzzers::step(evm, property, campaign, phase, cx);
    }
    match phase {
        Phase::Begin(chosen) => {
            property::enter(evm, property, cx)?;
            let answers = Answers::read(&evm.host.fixtures[property.fixture], cx)?;
            answers.load_interfaces(evm, cx)?;
            let accounts = Evm::accounts(cx)?.len();
            cx.set(cell(Cell::AccountsOfSetUp), word(accounts));
            calls::clear_marks(cx);
            world::choose(evm, chosen, cx)?;
            world::open(evm, cx)?;
            observe(cx, |_| Event::Begin);
        }
        Phase::Call | Phase::LastCall => return calls::send(evm, property, cx),
        Phase::Wait => {
            calls::wait(&evm.host.settings[property.settings], cx)?;
            if cx.abstraction()? > Abstraction::None && world::is_open(cx)? {
                world::let_code_appear(cx);
            }
        }
    }
    Ok(Evm::leave_host())
}

/// After a call.
pub fn resume(evm: &Evm, index: usize, phase: Phase, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
    let property = &evm.host.properties[index];
    if let Some(campaign) = &evm.host.settings[property.settings].campaign {
        return fuzzers::resume(evm, property, campaign, ended, cx);
    }
    let failure = calls::finish(evm, property, phase == Phase::LastCall, ended, cx)?;
    Ok(failure.map_or_else(Evm::leave_host, |failure| Flow::Fail(Box::new(failure))))
}
