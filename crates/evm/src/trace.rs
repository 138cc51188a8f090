//! What a replay records, for the call trace.

use crate::{CallKind, Code, Evm, Host, Outcome};
use alloy_primitives::{Address, B256};
use everypath_exec::Site;
use everypath_term::U256;
use std::sync::Arc;

pub enum Event<H: Host> {
    Call {
        kind: CallKind,
        caller: Address,
        target: Address,
        value: U256,
        input: Vec<u8>,
        code: Option<Arc<Code>>,
    },
    /// Ends the latest open call. `sites` is where a frame that failed was, innermost first.
    End {
        outcome: Outcome,
        output: Vec<u8>,
        sites: Vec<Site<Evm<H>>>,
    },
    Log {
        topics: Vec<B256>,
        data: Vec<u8>,
    },
    Host(H::Event),
}

impl<H: Host> Clone for Event<H> {
    fn clone(&self) -> Self {
        match self {
            &Event::Call { kind, caller, target, value, ref input, ref code } => {
                Event::Call { kind, caller, target, value, input: input.clone(), code: code.clone() }
            }
            Event::End { outcome, output, sites } => {
                Event::End { outcome: *outcome, output: output.clone(), sites: sites.clone() }
            }
            Event::Log { topics, data } => Event::Log { topics: topics.clone(), data: data.clone() },
            Event::Host(event) => Event::Host(event.clone()),
        }
    }
}
