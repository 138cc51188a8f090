//! The harness's answers to what the machine asks of its host.

use super::records::List;
use super::{CONSOLE, Cell, Cx, EP, Event, Evm, Failure, Harness, Routine, SVM, Step, VM};
use super::{
    broadcast, cell, depth, expectations, failures, inspection, messages, number, prank, property, set_up, transactions,
};
use crate::cheatcodes::{self, gas, recording, symbolic};
use crate::explain::console_function;
use crate::forks::{loading, privileges, switching};
use crate::settings::Settings;
use crate::{fuzzers, invariants};
use alloy_primitives::Address;
use everypath_evm::{Data, Host, Log, Message, Need, Outcome, Reply, Slot, address_word, context, exit_with, word};
use everypath_exec::{Pc, Stop};
use everypath_term::{Dictionary, Sort, Term};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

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
