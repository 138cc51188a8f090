//! A call that the host makes in the middle of a frame, after `SLOAD` or `SSTORE`. The frame notices only its revert.

use crate::frame::CONTEXT;
use crate::gas::meter;
use crate::machine::Attempt;
use crate::{CallKind, Cell, Cx, Data, Evm, Gas, Host, Message, ONE, Outcome, Slot, ZERO, exit_with};
use everypath_exec::{Flow, Pc, Stop};
use everypath_term::Term;

/// Where the context keeps what the callback must leave as it was.
const KEPT: usize = Slot::InnerAllowance as usize + 1;

pub struct Callback {
    pub caller: Term,
    pub target: Term,
    pub input: Data,
}

/// The cells by which a callback would show in the gas. An account that it creates comes last.
fn traces<H: Host>(cx: &mut Cx<'_, H>) -> Result<Vec<Cell<H::Cell>>, Stop> {
    let slots = Evm::accounts(cx)?.into_iter().map(Cell::WarmSlots);
    Ok([Cell::Gas(Gas::Refund), Cell::WarmAccounts].into_iter().chain(slots).collect())
}

impl<H: Host> Evm<H> {
    pub(crate) fn call_back(&self, cx: &mut Cx<'_, H>, Callback { caller, target, input }: Callback) -> Attempt<H> {
        meter::check(cx)?;
        if !cx.may_call()? {
            H::after_callback(cx);
            return Ok(exit_with(cx, Outcome::Revert, Data::default()));
        }
        let mut message = Message::from_frame(cx, CallKind::Call, target, ZERO, input);
        (message.caller, message.is_static) = (caller, ZERO);
        if cx.is_metered() {
            message.gas = meter::left(cx);
            for (index, cell) in (KEPT..).zip(traces(cx)?) {
                let value = cx.get(cell);
                cx.set_local(CONTEXT, index, value);
            }
        }
        let target = self.find_target(cx, target)?;
        let routine = self.routine_of(cx, &message, &target)?;
        Ok(Self::call_with(cx, message, &target, routine))
    }

    /// Finishes the instruction at `pc`.
    pub(crate) fn after_callback(cx: &mut Cx<'_, H>, pc: Pc, (outcome, output): (Outcome, Data)) -> Attempt<H> {
        H::after_callback(cx);
        if cx.is_metered() {
            for (index, cell) in (KEPT..).zip(traces(cx)?) {
                let value = cx.local(CONTEXT, index);
                if value.is_array() || index == KEPT {
                    cx.set(cell, value);
                }
                cx.set_local(CONTEXT, index, ZERO);
            }
            cx.set(Cell::Gas(Gas::HasCooled), ONE);
            meter::follow_host(cx)?;
        }
        Ok(if outcome == Outcome::Return { Flow::Next(pc + 1) } else { exit_with(cx, Outcome::Revert, output) })
    }
}
