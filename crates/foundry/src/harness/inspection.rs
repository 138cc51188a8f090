//! The cheatcodes that watch single instructions. Once one is on, the rest of the run counts gas and uses no summary.

use super::{Cx, Evm};
use crate::cheatcodes::{hooks, mappings, safe_memory, state_diffs};
use crate::forks::loading;
use everypath_evm::{Cell, Data, word};
use everypath_exec::Stop;

#[derive(Clone, Copy)]
pub enum Inspector {
    StateDiffs,
    SafeMemory,
    Mappings,
    Fork,
    Hooks,
}

fn all(cx: &mut Cx<'_>) -> Result<usize, Stop> {
    let all = cx.get(Cell::Inspection);
    Ok(cx.concrete(all, "the state of a cheatcode")?.to())
}

impl Inspector {
    /// False in any run that does not count gas, without a look at the state.
    pub fn is_on(self, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(cx.is_metered() && all(cx)? >> self as usize & 1 == 1)
    }

    pub fn switch(self, is_on: bool, cx: &mut Cx<'_>) -> Result<(), Stop> {
        cx.require_metering()?;
        let others = all(cx)? & !(1 << self as usize);
        cx.set(Cell::Inspection, word(others | usize::from(is_on) << self as usize));
        Ok(())
    }
}

/// Returns what the frame reverts with, if it does.
pub fn before_instruction(evm: &Evm, opcode: u8, cx: &mut Cx<'_>) -> Result<Option<Data>, Stop> {
    if Inspector::Fork.is_on(cx)? {
        loading::before_instruction(evm, opcode, cx)?;
    }
    if Inspector::StateDiffs.is_on(cx)? {
        state_diffs::before_instruction(evm, opcode, cx)?;
    }
    if Inspector::Mappings.is_on(cx)? && !hooks::is_in_callback(cx)? {
        mappings::before_instruction(opcode, cx)?;
    }
    if opcode == everypath_evm::opcode::KECCAK256 && Inspector::Hooks.is_on(cx)? {
        hooks::before_hash(cx)?;
    }
    if Inspector::SafeMemory.is_on(cx)? { safe_memory::before_instruction(opcode, cx) } else { Ok(None) }
}
