//! What forge puts around the EVM: the accounts that answer cheatcodes, and the transactions of a test.

pub mod broadcast;
pub mod encode;
pub mod expectations;
pub mod failures;
pub mod inspection;
mod messages;
pub mod open;
pub mod prank;
pub mod property;
pub mod records;
mod set_up;
pub mod table;
pub mod transactions;
pub mod values;

use crate::cheatcodes::{self, gas, recording, symbolic};
use crate::coverage::Coverage;
use crate::explain::console_function;
use crate::forks::{Forks, loading, privileges, switching};
use crate::fuzzers;
use crate::invariants::{self, Caller, Phase, World};
use crate::outside::Outside;
use crate::project::Project;
use crate::properties::{Fixture, Mode, Property};
use crate::settings::{Settings, hard_fork};
use alloy_primitives::{Address, U256, address, hex};
use everypath_evm::{
    Data, Env, Fork, Gas, Host, Log, Message, Need, Outcome, Reply, Slot, address_word, context, exit_with, word,
};
use everypath_exec::{Flow, Pc, Site, Stop};
use everypath_term::{Dictionary, Sort, Term};
use records::{List, Record};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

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

/// Forge refuses what it cannot decode, such as a plain transfer.
fn log_to_console(cx: &mut Cx<'_>) -> Step {
    let (size, value) = (context(cx, Slot::CalldataSize), context(cx, Slot::Value));
    let (is_short, is_paid) = (cx.terms.ult(size, word(4)), cx.terms.is_nonzero(value));
    if cx.decide(is_short)? {
        Ok(exit_with(cx, Outcome::Revert, Data::default()))
    } else if cx.decide(is_paid)? {
        Err(Stop::unsupported("sending ether with a console.log is not supported"))
    } else {
        let selector = everypath_evm::selector(cx)?;
        let is_known =
            cx.specialise(selector).is_some_and(|it| console_function(&it.to::<u32>().to_be_bytes()).is_some());
        // Solidity's console ignores the outcome, so forge's whole list is not worth keeping.
        let is_taken = if is_known { Term::TRUE } else { cx.unknown(Sort::Bool)? };
        let outcome = if cx.decide(is_taken)? { Outcome::Return } else { Outcome::Revert };
        Ok(exit_with(cx, outcome, Data::default()))
    }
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

impl Host for Harness {
    type Routine = Routine;
    type Cell = Cell;
    type Failure = Failure;
    type Event = Event;

    const ACCOUNTS: &[(Address, Routine)] =
        &[(VM, Routine::Vm), (SVM, Routine::Svm), (EP, Routine::Ep), (CONSOLE, Routine::Console)];
    const UNKNOWN_CODE: &[Routine] = &[Routine::UnknownCode(false), Routine::UnknownCode(true)];

    fn step(evm: &Evm, routine: Routine, pc: Pc, cx: &mut Cx<'_>) -> Step {
        if let (Routine::SetUp(fixture, _), 0) = (routine, pc) {
            let fixture = &evm.host.fixtures[fixture];
            if evm.host.settings[fixture.settings].campaign.is_none() {
                switching::launch(evm, fixture, cx)?;
            }
        } else if routine == Routine::Vm
            && let Some(refusal) = privileges::refusal(evm, cx)?
        {
            if number(cx, Cell::FailsAtOnce)? != 0 {
                return Err(Stop::unsupported(refusal));
            }
            let output = cheatcodes::error(cx, &refusal);
            return Ok(exit_with(cx, Outcome::Revert, output));
        }
        match routine {
            Routine::Vm => invariants::on_cheatcode(cx).and_then(|()| cheatcodes::call(evm, routine, cx)),
            Routine::Ep if pc > 0 => invariants::rules::step(evm, pc, cx),
            Routine::Svm | Routine::Ep => cheatcodes::call(evm, routine, cx),
            Routine::UnknownCode(has_gas) => invariants::unknown::step(evm, has_gas, pc, cx),
            Routine::Repeated(caller) => invariants::nested::step(evm, caller, cx),
            Routine::Rule(index, world) => property::step_of_rule(evm, index, world, pc, cx),
            Routine::Console => log_to_console(cx),
            Routine::SetUp(fixture, mode) => set_up::step(evm, fixture, mode, pc, cx),
            Routine::Property(index) => property::step(evm, index, None, pc, cx),
            Routine::AnyLength(index, bits) => property::step(evm, index, Some(bits), pc, cx),
            Routine::Invariant(index, phase) => invariants::step(evm, index, phase, cx),
        }
    }

    fn resume(evm: &Evm, routine: Routine, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
        match routine {
            Routine::SetUp(fixture, mode) => set_up::after_step(evm, &evm.host.fixtures[fixture], mode, pc, ended, cx),
            Routine::Property(index) | Routine::AnyLength(index, _) | Routine::Rule(index, _) => {
                property::after_step(evm, &evm.host.properties[index], pc, ended, cx)
            }
            Routine::Invariant(index, phase) => invariants::resume(evm, index, phase, ended, cx),
            Routine::Vm if cheatcodes::signed::is_awaited(cx) => cheatcodes::signed::after(evm, ended, cx),
            Routine::Vm => cheatcodes::artifacts::after_deploy(evm, ended, cx),
            Routine::Ep | Routine::UnknownCode(_) | Routine::Repeated(_) => {
                let outcome = invariants::nested::receive(evm, ended, cx)?;
                match routine {
                    Routine::Repeated(caller) => invariants::nested::after_step(evm, caller, outcome, cx),
                    Routine::Ep => invariants::rules::after_call(evm, pc, outcome, cx),
                    _ => invariants::unknown::after_call(outcome, cx),
                }
            }
            Routine::Svm | Routine::Console => unreachable!("these send no messages"),
        }
    }

    fn before_message(evm: &Evm, message: &mut Message, cx: &mut Cx<'_>) -> Result<Option<(Outcome, Data)>, Stop> {
        messages::before(evm, message, cx)
    }

    fn create2_factory(evm: &Evm, cx: &mut Cx<'_>) -> Result<Option<Address>, Stop> {
        broadcast::create2_factory(evm, cx)
    }

    fn after_message(evm: &Evm, reply: &mut Reply, cx: &mut Cx<'_>) -> Result<(), Stop> {
        let unsettled = reply.outcome.is_revert().then(|| reply.output.clone());
        messages::after(evm, reply, cx)?;
        // Forge does not count a revert that a cheatcode has made or changed.
        if unsettled.as_ref() == Some(&reply.output) { failures::note_reverter(evm, reply, cx) } else { Ok(()) }
    }

    fn after_charge(_: &Evm, reply: &Reply, cx: &mut Cx<'_>) -> Result<(), Stop> {
        if reply.is_from_host { gas::after_cheatcode(cx) } else { Ok(()) }
    }

    fn inspect(evm: &Evm, opcode: u8, cx: &mut Cx<'_>) -> Result<Option<Data>, Stop> {
        inspection::before_instruction(evm, opcode, cx)
    }

    fn load_account(evm: &Evm, address: Term, need: Need, cx: &mut Cx<'_>) -> Result<(), Stop> {
        loading::load_account(evm, address, need, cx)
    }

    fn read_slot(evm: &Evm, account: Address, slot: Term, cx: &mut Cx<'_>) -> Result<Option<Term>, Stop> {
        loading::read_slot(evm, account, slot, cx)
    }

    fn block_hash(evm: &Evm, number: Term, is_needed: Term, cx: &mut Cx<'_>) -> Result<Option<Term>, Stop> {
        loading::block_hash(evm, number, is_needed, cx)
    }

    fn on_creation(evm: &Evm, message: &Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
        privileges::on_creation(evm, message, cx)
    }

    fn gas_limit(&self, cx: &mut Cx<'_>) -> Result<u64, Stop> {
        if fuzzers::is_running(cx)? {
            return fuzzers::gas_limit(cx);
        }
        // Halmos has no gas, so its checks may survive one fault after another.
        Ok(if self.assumes_as_halmos(cx)? { u64::MAX } else { self.settings(cx)?.gas_limit })
    }

    fn enforces_memory_limit(cx: &mut Cx<'_>) -> Result<bool, Stop> {
        // A `check` discards what runs out of gas, and no fuzzer sends calldata of every length.
        Ok(number(cx, Cell::FailsAtOnce)? == 0 && !Self::covers_every_length(cx)?)
    }

    fn code_size_limit(&self, cx: &mut Cx<'_>) -> Result<usize, Stop> {
        let settings = self.settings(cx)?;
        // Echidna's holds only for what contracts create.
        let is_exempt = settings.campaign.as_ref().is_some_and(|it| it.is_echidnas()) && depth(cx)? == 0;
        Ok(settings.code_size_limit.filter(|_| !is_exempt).unwrap_or(usize::MAX))
    }

    fn on_log(
        &self,
        log: impl FnOnce(&mut Cx<'_>) -> Result<Log, Stop>,
        cx: &mut Cx<'_>,
    ) -> Result<Option<Data>, Stop> {
        let is_recording = recording::is_on(List::Logs, cx)?;
        if self.settings.iter().any(Settings::has_failing_events) && fuzzers::is_running(cx)? {
            return fuzzers::on_log(self, &log(cx)?, cx).map(|()| None);
        } else if !is_recording && List::ExpectedEmits.len(cx)? == 0 {
            return Ok(None);
        }
        let log = log(cx)?;
        if is_recording {
            List::Logs.push(cx, &[], &[])?.set_log(cx, &log);
        }
        expectations::emits::on_log(&log, cx)
    }

    fn on_storage(&self, account: Address, slot: Term, is_write: bool, cx: &mut Cx<'_>) -> Result<(), Stop> {
        symbolic::assume_short_array(self, account, slot, cx)?;
        if !is_write {
            symbolic::on_read(account, slot, cx);
            invariants::on_read(account, cx);
        }
        recording::on_storage(account, slot, is_write, cx)
    }

    fn storage_callback(
        evm: &Evm,
        access: (Address, Term, Option<Term>),
        cx: &mut Cx<'_>,
    ) -> Result<Option<everypath_evm::Callback>, Stop> {
        cheatcodes::hooks::callback(evm, access, cx)
    }

    fn after_callback(cx: &mut Cx<'_>) {
        cx.set(cell(Cell::IsInCallback), word(0));
    }

    fn reads_input(cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(List::Mocks.len(cx)? + List::Redirects.len(cx)? + List::ExpectedCalls.len(cx)? > 0
            || List::Interceptions.len(cx)? > 0
            || inspection::Inspector::StateDiffs.is_on(cx)?)
    }

    fn covers_every_length(cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(number(cx, Cell::CoversEveryLength)? != 0)
    }

    fn assumes_balances_fit(&self, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        self.assumes_as_halmos(cx)
    }

    fn on_symbolic_target(evm: &Evm, target: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
        if !evm.host.assumes_as_halmos(cx)? {
            return Ok(());
        }
        evm.host.assume_not_predeployed(target, cx)?;
        let own = transactions::test_contract(evm, cx)?;
        let own = address_word(cx.terms, own);
        let (is_precompile, is_own) = (evm.is_any_precompile(cx, target)?, cx.terms.eq(target, own));
        let is_either = cx.terms.or(is_precompile, is_own);
        let is_neither = cx.terms.not(is_either);
        cx.restrict(
            target,
            is_neither,
            "a symbolic address that is called is neither a precompile nor the test contract",
        )
    }

    /// To Halmos, the cheatcodes are no accounts.
    fn on_foreign_code(&self, address: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
        if self.assumes_as_halmos(cx)? {
            Evm::assume_not_the_host(cx, address)?;
            self.assume_not_predeployed(address, cx)?;
        }
        Ok(())
    }

    fn is_world_open(cx: &mut Cx<'_>) -> Result<bool, Stop> {
        invariants::world::is_open(cx)
    }

    fn has_unknown_code(evm: &Evm, address: Term, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        invariants::world::has_unknown_code(evm, address, cx)
    }

    fn reads_output(cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(List::ExpectedRevert.len(cx)? + List::AssumedNoRevert.len(cx)? > 0
            || inspection::Inspector::StateDiffs.is_on(cx)?)
    }

    fn watches_storage(account: Address, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(List::Hooks.len(cx)? + number(cx, Cell::HasSymbolicStorage(account))? > 0
            || recording::is_on(List::Accesses, cx)?)
    }

    fn on_recover(input: [Term; 4], signer: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
        cheatcodes::on_recover(input, signer, cx)
    }

    /// What a rule itself creates stays at its address.
    fn may_create_anywhere(_: &Evm, _: &Message, cx: &mut Cx<'_>) -> Result<bool, Stop> {
        Ok(number(cx, Cell::Fixture)? != 0 && (number(cx, Cell::IsRule)? == 0 || depth(cx)? > 0))
    }

    fn initial(cell: Cell, terms: &mut everypath_term::Terms) -> Term {
        if matches!(cell, Cell::HasCode | Cell::IsNamed) { terms.filled(160, word(0)) } else { word(0) }
    }

    fn may_forget(cell: Cell) -> bool {
        match cell {
            Cell::World | Cell::IsOpen | Cell::IsHandler(_) | Cell::UnknownContracts | Cell::IsRule => false,
            Cell::ActiveFork | Cell::Mount | Cell::Mounts => false,
            Cell::Count(list) => matches!(list, List::Accesses | List::Logs),
            Cell::Prank(_, field) => field != prank::Field::State,
            cell => !matches!(cell, Cell::PrankCount | Cell::Settings | Cell::FailsAtOnce | Cell::HasLostFlag),
        }
    }

    fn survives_rollback(cell: Cell) -> bool {
        !matches!(cell, Cell::Acquaintance(_) | Cell::Flag)
    }

    fn keeps_apart(cell: Cell) -> bool {
        matches!(
            cell,
            Cell::Count(_)
                | Cell::Length(..)
                | Cell::Prank(_, prank::Field::State)
                | Cell::ActiveFork
                | Cell::Mount
                | Cell::Mounts
                | Cell::IsOpen
                | Cell::UnknownContracts
                | Cell::Actions
                | Cell::LastFunction
        )
    }

    fn watch(&self, code: &[u8]) -> Vec<(usize, Arc<AtomicBool>)> {
        self.coverage.watch(&self.project, code)
    }

    fn name_of_function(&self, code: &everypath_evm::Code, entry: Pc, selector: Option<u64>) -> Option<String> {
        crate::naming::function(&self.project, code, entry, selector)
    }

    fn dictionary(&self) -> Option<Dictionary> {
        Some(self.preimages.clone())
    }
}
