//! What surrounds the EVM: a test harness, with its cheatcodes.

use crate::{Callback, Code, Cx, Data, Evm, Message, Need, Outcome, Reply, Step};
use alloy_primitives::Address;
use everypath_exec::{Pc, Stop};
use everypath_term::{Dictionary, Term, Terms};
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(Clone)]
pub struct Log {
    pub emitter: Term,
    pub topics: Vec<Term>,
    pub data: Data,
}

pub trait Host: Sized + Sync {
    /// Runs in a frame of its own, as bytecode does.
    type Routine: Copy + Eq + Hash + Send + Sync + 'static;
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

    /// May change a call or creation that bytecode makes, unless it goes to the host, or answer in the callee's place.
    fn before_message(
        _evm: &Evm<Self>,
        _message: &mut Message,
        _cx: &mut Cx<'_, Self>,
    ) -> Result<Option<(Outcome, Data)>, Stop> {
        Ok(None)
    }

    /// Whether `before_message` will look at the input, whose length must then be concrete.
    fn reads_input(_cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// Whether this run is of use only as a proof for every length. It then hashes and logs without fixing one.
    fn covers_every_length(_cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// The contract to call in place of a `CREATE2` that the current frame makes. It takes a salt and code.
    fn create2_factory(_evm: &Evm<Self>, _cx: &mut Cx<'_, Self>) -> Result<Option<Address>, Stop> {
        Ok(None)
    }

    /// Of each transaction.
    fn gas_limit(&self, _cx: &mut Cx<'_, Self>) -> Result<u64, Stop> {
        Ok(crate::USUAL_GAS_LIMIT)
    }

    /// Whether a path runs out of gas where its inputs can ask for more memory than any transaction can pay for.
    fn enforces_memory_limit(_cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// Of a new contract, in bytes.
    fn code_size_limit(&self, _cx: &mut Cx<'_, Self>) -> Result<usize, Stop> {
        Ok(usize::MAX)
    }

    fn on_gas_observed() -> Result<(), Stop> {
        Ok(())
    }

    /// Follows `after_message` while gas is counted, once the sender has paid.
    fn after_charge(_evm: &Evm<Self>, _reply: &Reply, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// While `Cell::Inspection` is set, comes before each instruction that uses memory, storage or an account, with its
    /// operands on the stack. It may revert the frame, with the data that it returns.
    fn inspect(_evm: &Evm<Self>, _opcode: u8, _cx: &mut Cx<'_, Self>) -> Result<Option<Data>, Stop> {
        Ok(None)
    }

    /// Loads from a remote world. This and the next three are asked only while gas is counted.
    fn load_account(_evm: &Evm<Self>, _address: Term, _need: Need, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// The slot's value, unless `Cell::Storage` is sure to have it.
    fn read_slot(
        _evm: &Evm<Self>,
        _account: Address,
        _slot: Term,
        _cx: &mut Cx<'_, Self>,
    ) -> Result<Option<Term>, Stop> {
        Ok(None)
    }

    /// The hash of a block that has none in `Cell::BlockHashes`. It is of use only if `is_needed`.
    fn block_hash(
        _evm: &Evm<Self>,
        _number: Term,
        _is_needed: Term,
        _cx: &mut Cx<'_, Self>,
    ) -> Result<Option<Term>, Stop> {
        Ok(None)
    }

    /// Comes before the frame of a creation, once its address is known.
    fn on_creation(_evm: &Evm<Self>, _message: &Message, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Follows each message that bytecode sends, in the same frame, and may change what the sender sees.
    fn after_message(_evm: &Evm<Self>, _reply: &mut Reply, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Comes before bytecode looks at the code of the account at `address`.
    fn on_foreign_code(&self, _address: Term, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// `log` reads the entry, which is left unread if nobody listens. The frame reverts with any data that is returned.
    fn on_log(
        &self,
        _log: impl FnOnce(&mut Cx<'_, Self>) -> Result<Log, Stop>,
        _cx: &mut Cx<'_, Self>,
    ) -> Result<Option<Data>, Stop> {
        Ok(None)
    }

    fn on_storage(&self, _account: Address, _slot: Term, _is_write: bool, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// The call to make once a slot has been loaded, or once this value has been stored there. It has not been yet.
    fn storage_callback(
        _evm: &Evm<Self>,
        _access: (Address, Term, Option<Term>),
        _cx: &mut Cx<'_, Self>,
    ) -> Result<Option<Callback>, Stop> {
        Ok(None)
    }

    fn after_callback(_cx: &mut Cx<'_, Self>) {}

    /// Comes before a call to a symbolic address gets a path for each account.
    fn on_symbolic_target(_evm: &Evm<Self>, _target: Term, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Whether to assume that no transfer overflows a balance. Otherwise such a transfer fails.
    fn assumes_balances_fit(&self, _cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// Whether an address that is no deployed contract may have code all the same.
    fn is_world_open(_cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// Whether `address` has code that is not known.
    fn has_unknown_code(_evm: &Evm<Self>, _address: Term, _cx: &mut Cx<'_, Self>) -> Result<Term, Stop> {
        Ok(Term::FALSE)
    }

    /// What runs in place of such code, with only the stipend of a transfer, and with more. Unlike the host's other
    /// routines, these take the value of a call, and a revert undoes what they did.
    const UNKNOWN_CODE: &[Self::Routine] = &[];

    /// Whether `after_message` will look at the output, whose length must then be concrete.
    fn reads_output(_cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(true)
    }

    /// Whether `on_storage` or `storage_callback` would do anything for this account.
    fn watches_storage(_account: Address, _cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(true)
    }

    /// Comes after `ecrecover` has found a symbolic `signer` for a digest, `v`, `r` and `s`.
    fn on_recover(_input: [Term; 4], _signer: Term, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// Whether this creation may get any address, where an induction asks for that.
    fn may_create_anywhere(_evm: &Evm<Self>, _message: &Message, _cx: &mut Cx<'_, Self>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// The value of a cell that was never written.
    fn initial(_cell: Self::Cell, _terms: &mut Terms) -> Term {
        crate::ZERO
    }

    /// As `Machine::may_forget`.
    fn may_forget(_cell: Self::Cell) -> bool {
        true
    }

    fn survives_rollback(_cell: Self::Cell) -> bool {
        true
    }

    /// Whether paths that differ in this cell are better left unmerged.
    fn keeps_apart(_cell: Self::Cell) -> bool {
        false
    }

    /// Positions in `code`, each with a flag to raise when some input runs the instruction there.
    fn watch(&self, _code: &[u8]) -> Vec<(usize, Arc<AtomicBool>)> {
        Vec::new()
    }

    /// Of the subroutine at `entry`, or of a frame, which has a selector unless it is a creation.
    fn name_of_function(&self, _code: &Code, _entry: Pc, _selector: Option<u64>) -> Option<String> {
        None
    }

    /// Likely inputs of hashes.
    fn dictionary(&self) -> Option<Dictionary> {
        None
    }
}
