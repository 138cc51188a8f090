//! What forge puts around the EVM: the accounts that answer cheatcodes, and the transactions of a test.

pub mod broadcast;
pub mod encode;
pub mod expectations;
pub mod failures;
mod host;
pub mod inspection;
mod items;
mod messages;
pub mod open;
pub mod prank;
pub mod property;
pub mod records;
mod set_up;
pub mod table;
pub mod transactions;
pub mod values;

use crate::cheatcodes;
use crate::coverage::Coverage;
use crate::forks::Forks;
use crate::invariants::{Caller, Phase, World};
use crate::outside::Outside;
use crate::project::Project;
use crate::properties::{Fixture, Mode, Property};
use crate::settings::{Settings, hard_fork};
use alloy_primitives::{Address, U256, address, hex};
use everypath_evm::{Env, Fork, Gas, Slot, address_word, context, word};
use everypath_exec::{Flow, Site, Stop};
use everypath_term::{Dictionary, Term};
use records::{List, Record};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub const VM: Address = address!("0x7109709ECfa91a80626fF3989D68f67F5b1DD12D");
pub const SVM: Address = address!("0xF3993A62377BCd56AE39D773740A5390411E8BC9");
pub const EP: Address = address!("0x1265a0d787097bb63aebe0114718cdb951d0a573");
pub const CONSOLE: Address = address!("0x000000000000000000636F6e736F6c652e6c6f67");
pub const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");
/// The account whose first transaction creates it.
pub const CREATE2_DEPLOYER_CREATOR: Address = address!("0x3fAB184622Dc19b6109349B94811493BF2a45362");
pub const CREATE2_DEPLOYER_CODE: [u8; 69] = hex!(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe0"
    "3601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
);

/// Of EIP-7825.
const TRANSACTION_GAS_CAP: u64 = 1 << 24;

pub type Evm = everypath_evm::Evm<Harness>;
pub type Cx<'a> = everypath_evm::Cx<'a, Harness>;
pub type Step = everypath_evm::Step<Harness>;

pub struct Harness {
    pub project: Arc<Project>,
    pub fixtures: Vec<Fixture>,
    pub properties: Vec<Property>,
    /// Fixtures and properties refer to these by position.
    pub settings: Vec<Settings>,
    pub outside: Outside,
    pub forks: Forks,
    pub coverage: Coverage,
    pub preimages: Dictionary,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Routine {
    Vm,
    Svm,
    Ep,
    Console,
    /// With whether it has more gas than the stipend of a transfer.
    UnknownCode(bool),
    /// One of any number of calls.
    Repeated(Caller),
    /// Deploys a fixture and calls its `setUp`.
    SetUp(usize, Mode),
    /// Calls a property's function and judges how it ends.
    Property(usize),
    /// The same, with dynamic arguments of any length that fits in this many bits.
    AnyLength(usize, u16),
    /// The same, for a test that may use `ep` or meet unknown code.
    Rule(usize, World),
    /// A part of the work on an invariant.
    Invariant(usize, Phase),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Cell {
    /// One if a failed assertion is a failure at once, even if its revert would be caught or followed by another.
    FailsAtOnce,
    /// DSTest's flag, which a revert undoes.
    Flag,
    /// One if the test fails however it ends.
    HasFailed,
    PrankCount,
    /// By the depth of the frame that asked for it.
    Prank(u16, prank::Field),
    /// The position of the settings in force.
    Settings,
    /// One if the arguments' lengths are symbolic.
    CoversEveryLength,
    /// In a test's run for every length, how many bits a length has.
    LengthBits,
    /// One if the test contract's own storage is symbolic, so that its `failed()` means nothing.
    HasLostFlag,
    /// One if `svm.createCalldata` gave calldata that stands for that of every other length.
    HasOtherCalldata,
    /// The argument of a table test whose fixture is being read.
    Column,
    /// Which kind of account was the first to revert, as `failures::note_reverter` numbers them.
    Reverter,
    /// How many accounts the set-up left.
    AccountsOfSetUp,
    /// One more than the position of the fixture, if its tests may meet unknown code.
    Fixture,
    /// These are for `invariants::world`. The `World` that was chosen, and one once it is in force.
    World,
    IsOpen,
    /// By address.
    HasCode,
    IsNamed,
    IsHandler(Address),
    MayHaveUnknownCode,
    /// How many `ep.unknownContract` has given.
    UnknownContracts,
    /// One once an induction has forgotten a contract that a call created.
    HasDissolved,
    /// How often a rule has used `ep.anyCall` or `ep.anyCalls`.
    Epoch,
    /// Of the transaction: one if it has met unknown code, and how much that has done.
    HasMetUnknownCode,
    Actions,
    /// One where `ep.anyCall` may be used.
    IsRule,
    /// Of the latest `ep.anyCall`. It keeps the paths of different functions apart.
    LastFunction,
    /// In a search, of what the test contract said of its targets.
    DigestOfAnswers,
    /// One after the first call of a sequence, if the check depends on that.
    HasCalled,
    /// One if the last call of a sequence reverted, after which forge does not ask the invariant.
    EndsInRevert,
    /// One if a cheatcode was called whose effect may outlive a revert.
    HasLastingEffect,
    /// One where `vm.assume` has no input to discard.
    AssumeReverts,
    /// Which of Echidna and Medusa the suite is for, if any.
    Fuzzer,
    /// One if the transaction has emitted an event that Echidna takes for a failed assertion.
    HasFailingEvent,
    /// Of a fuzzer's transaction, while it begins.
    GasLimit,
    Count(List),
    /// The parts of a record: a word, the length of a byte string, and a word of that string.
    Word(Record, u8),
    Length(Record, u8),
    Bytes(Record, u8, u32),
    /// Whether this list is being added to.
    Recorder(List),
    /// In a replay, what an account's symbolic storage began as.
    SymbolicStorage(Address),
    /// One if the account's storage was made symbolic.
    HasSymbolicStorage(Address),
    /// One if `setArbitraryStorage` did so.
    RandomisesZeros(Address),
    /// One if `setEvmVersion` was called.
    HasChosenFork,
    /// A fee that the isolated call under way does not see.
    HiddenFee(Env),
    /// The id of the fork that is active, if `Inspector::Fork` is on.
    ActiveFork,
    /// What the machine's `Mount` is unless a revert has undone a change of fork, and how many changes there were.
    Mount,
    Mounts,
    /// Whether an account may use cheatcodes on a fork, and whether any may that is not named.
    MayCheat(Address),
    MayAnyCheat,
    /// As `forks::targets` says.
    Acquaintance(Address),
    /// One if the account's remote storage was read at a symbolic key.
    HasOpenRead(Address),
    /// One while a storage hook's callback runs.
    IsInCallback,
    BlobCount,
    ExcessBlobGas,
    /// These are for `cheatcodes::gas`.
    LastCall(Gas),
    LastCallState,
    GasRequest,
    RequestedGas,
    GasMark,
}

#[derive(Clone)]
pub enum Failure {
    /// The trace tells how.
    Reverted {
        in_set_up: bool,
    },
    /// The trace tells which.
    Assertion,
    DidNotRevert,
}

#[derive(Clone)]
pub enum Event {
    Input {
        name: String,
        value: String,
    },
    /// A slot of symbolic storage was read.
    Slot {
        account: Address,
        slot: U256,
        value: U256,
        path: crate::naming::SlotPath,
    },
    /// Any slot of an account with such storage was read, written before or not.
    Loaded {
        account: Address,
        slot: U256,
        value: U256,
    },
    /// The time and number of the block, for the next call of a sequence or else for the invariant.
    Block {
        is_for_call: bool,
        block: [U256; 2],
    },
    /// The balance of the sender, before the next call of a sequence.
    Funds(U256),
    /// The world has opened.
    Opened,
    /// The address was seen to have unknown code.
    HasCode(Address),
    UnknownContract(Address),
    /// The frame that has just opened runs unknown code.
    Visit {
        has_gas: bool,
    },
    /// That frame, or one of `ep`, makes a call. And whether it succeeded, once it has ended.
    Nested,
    Returned(bool),
    /// It sets a balance, or the time and number of the block.
    Dealt(Address, U256),
    Waited([U256; 2]),
    /// Of `ep.sum`: the slots that were written, and the bits of each.
    Sum {
        account: Address,
        slots: Vec<U256>,
        bits: (u16, u16),
    },
    /// A handler is sent a call, or its storage is read.
    Handler,
    /// A call of a sequence is over.
    Committed,
    Label(Address, String),
    /// The set-up is over.
    Begin,
    AssertionFailed {
        message: String,
        sites: Vec<Site<Evm>>,
    },
}

pub fn cell(cell: Cell) -> everypath_evm::Cell<Cell> {
    everypath_evm::Cell::Host(cell)
}

pub fn observe(cx: &mut Cx<'_>, event: impl FnOnce(&mut Cx<'_>) -> Event) {
    cx.observe(|cx| everypath_evm::Event::Host(event(cx)));
}

/// A cell that is never symbolic for long.
pub fn number(cx: &mut Cx<'_>, of: Cell) -> Result<usize, Stop> {
    let value = cx.get(cell(of));
    Ok(cx.concrete(value, "the state of a cheatcode")?.saturating_to())
}

/// How many calls lie between the transaction's own and the current frame.
pub fn depth(cx: &mut Cx<'_>) -> Result<usize, Stop> {
    let depth = context(cx, Slot::Depth);
    Ok(cx.concrete(depth, "the depth of a call")?.to())
}

pub fn is_static(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    let is_static = context(cx, Slot::IsStatic);
    Ok(!cx.concrete(is_static, "the kind of a call")?.is_zero())
}

pub fn fail(failure: Failure) -> Step {
    Ok(Flow::Fail(Box::new(failure)))
}

/// Puts the settings at `position` in force. A hard fork that the set-up has chosen stays.
pub fn use_settings(evm: &Evm, position: usize, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let settings = &evm.host.settings[position];
    cx.set(cell(Cell::Settings), word(position));
    let unknown = || Stop::unsupported(format!("the hard fork {} is not supported", settings.hardfork));
    let fork = hard_fork(&settings.hardfork).ok_or_else(unknown)?;
    if settings.enables_tx_gas_limit && fork >= Fork::OSAKA && settings.gas_limit > TRANSACTION_GAS_CAP {
        return Err(Stop::unsupported("`gas_limit` is past what `enable_tx_gas_limit` allows, so forge runs no test"));
    }
    if number(cx, Cell::HasChosenFork)? == 0 { evm.set_fork(cx, fork) } else { Ok(()) }
}

impl Harness {
    /// The positions of the properties that are marked as lemmas.
    pub fn lemmas(&self) -> impl Iterator<Item = usize> {
        (0..self.properties.len()).filter(|&index| self.settings[self.properties[index].settings].is_lemma)
    }

    /// All that a test may run in.
    pub fn hard_forks(&self) -> RangeInclusive<Fork> {
        let selector = cheatcodes::selector("setEvmVersion(string)");
        let chooses = |fixture: &Fixture| fixture.creation.windows(4).any(|bytes| bytes == selector);
        let named = || self.settings.iter().filter_map(|settings| hard_fork(&settings.hardfork));
        match named().min().zip(named().max()) {
            Some((first, last)) if !self.fixtures.iter().any(chooses) => {
                first..=if self.forks.is_open() { Fork::OSAKA } else { last }
            }
            _ => Fork::FRONTIER..=Fork::OSAKA,
        }
    }

    /// Checks written for Halmos count on its assumptions.
    pub fn assumes_as_halmos(&self, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(number(cx, Cell::FailsAtOnce)? != 0 && self.settings(cx)?.is_for_halmos)
    }

    /// Halmos has no CREATE2 deployer, and deploys no library that a test does not use.
    fn assume_not_predeployed(&self, address: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
        for predeployed in self.project.library_addresses().chain([CREATE2_DEPLOYER]) {
            let predeployed = address_word(cx.terms, predeployed);
            let differs = cx.terms.ne(address, predeployed);
            cx.restrict(address, differs, "a symbolic address is neither a library nor the CREATE2 deployer")?;
        }
        Ok(())
    }

    pub fn settings(&self, cx: &mut Cx<'_>) -> Result<&Settings, Stop> {
        Ok(&self.settings[number(cx, Cell::Settings)?])
    }
}
