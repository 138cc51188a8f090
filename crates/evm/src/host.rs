//! What surrounds the EVM: a test harness, with its cheatcodes.

use crate::{Cx, Data, Evm, Message, Outcome, Step};
use alloy_primitives::Address;
use everypath_engine::{Pc, Stop};
use everypath_term::Dictionary;
use std::fmt::Debug;
use std::hash::Hash;

pub trait Host: Sized + Sync {
    /// Runs in a frame of its own, as bytecode does.
    type Routine: Copy + Eq + Hash + Send + Sync + 'static;
    /// Starts as the word zero, and survives reverts.
    type Cell: Copy + Ord + Hash + Debug + Send + Sync;
    type Failure: Clone + Send;
    type Event: Clone + Send;

    /// The addresses that the host answers for. A symbolic address is assumed to be none of them.
    const ACCOUNTS: &[(Address, Self::Routine)];

    fn step(evm: &Evm<Self>, routine: Self::Routine, pc: Pc, cx: &mut Cx<'_, Self>) -> Step<Self>;

    /// Goes on after the message that the step at `pc` sent.
    fn resume(
        evm: &Evm<Self>,
        routine: Self::Routine,
        pc: Pc,
        ended: (Outcome, Data),
        cx: &mut Cx<'_, Self>,
    ) -> Step<Self>;

    /// May change a call or creation that bytecode makes, unless it goes to the host.
    fn before_message(&self, _message: &mut Message, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Follows each `before_message`, in the same frame.
    fn after_message(&self, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Likely inputs of hashes.
    fn dictionary(&self) -> Option<Dictionary> {
        None
    }
}
