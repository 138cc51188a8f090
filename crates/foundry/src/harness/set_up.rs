//! From an empty chain to the state that every test of a contract starts in.

use super::encode::results;
use super::failures::reverted;
use super::records::List;
use super::transactions::{after_peek, any_call, commit, conclude, originate, peek, send};
use super::{CREATE2_DEPLOYER, CREATE2_DEPLOYER_CODE, CREATE2_DEPLOYER_CREATOR, Cell, Cx, EP, Evm, SVM, Step, VM};
use super::{cell, use_settings, values};
use crate::fuzzers::{self, Campaign, Deployment};
use crate::invariants::{QUESTIONS, world};
use crate::project::LIBRARY_DEPLOYER;
use crate::properties::{Fixture, Mode};
use crate::settings::{DEFAULT_SENDER, FIRST_NONCE};
use alloy_json_abi::Function;
use alloy_primitives::{Address, U256};
use everypath_evm::{CallKind, Data, Message, ONE, Outcome, ZERO, address_word, word};
use everypath_exec::{Flow, Pc, Stop};

fn set_balance(address: Address, balance: U256, cx: &mut Cx<'_>) {
    let (address, balance) = (address_word(cx.terms, address), cx.terms.constant(256, balance));
    Evm::set_balance(cx, address, balance);
}

fn create_accounts(evm: &Evm, fixture: &Fixture, mode: Mode, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let settings = &evm.host.settings[fixture.settings];
    cx.note(everypath_evm::GAS_LIMIT_IS_NOT_REACHED);
    cx.note(everypath_evm::HASHES_ARE_APART);
    cx.set(cell(Cell::FailsAtOnce), word(usize::from(mode.is_check(settings))));
    use_settings(evm, fixture.settings, cx)?;
    // Solidity calls only an address that has code. Under forge, Halmos's has none.
    for address in [VM].into_iter().chain(fixture.names_svm.then_some(SVM)).chain(fixture.names_ep.then_some(EP)) {
        let stop = Data::from_bytes(cx.terms, &[0]);
        evm.set_code(cx, address, &stop)?;
    }
    if let Some(campaign) = &settings.campaign {
        fuzzers::prepare(campaign, cx);
        return Ok(());
    }
    for sender in [settings.deployer, DEFAULT_SENDER, LIBRARY_DEPLOYER] {
        set_balance(sender, U256::MAX, cx);
    }
    set_balance(settings.test_contract(), evm.host.project.config.initial_balance, cx);
    Evm::set_nonce(cx, settings.deployer, word(FIRST_NONCE))
}

/// What forge does between the test contract's constructor and its `setUp`.
fn after_constructor(evm: &Evm, fixture: &Fixture, cx: &mut Cx<'_>) -> Result<(), Stop> {
    for sender in [evm.host.settings[fixture.settings].deployer, DEFAULT_SENDER, LIBRARY_DEPLOYER] {
        set_balance(sender, evm.host.project.config.initial_balance, cx);
    }
    install_create2_deployer(evm, cx)
}

fn install_create2_deployer(evm: &Evm, cx: &mut Cx<'_>) -> Result<(), Stop> {
    if !Evm::has_code(cx, CREATE2_DEPLOYER)? {
        let deployer = Data::from_bytes(cx.terms, &CREATE2_DEPLOYER_CODE);
        evm.set_code(cx, CREATE2_DEPLOYER, &deployer)?;
        Evm::set_nonce(cx, CREATE2_DEPLOYER, ONE)?;
        Evm::set_nonce(cx, CREATE2_DEPLOYER_CREATOR, ONE)?;
    }
    Ok(())
}

/// The steps of a set-up, each one transaction.
enum Stage<'f> {
    Library(&'f [u8]),
    Contract,
    SetUp(&'f Function),
    /// By position among `QUESTIONS`.
    Question(usize, &'f Function),
    /// These two are a fuzzer's.
    Deployment(&'f Campaign, &'f Deployment),
    FuzzersSetUp(&'f Campaign, &'f Function),
}

fn stage<'f>(evm: &'f Evm, fixture: &'f Fixture, mode: Mode, pc: Pc) -> Option<Stage<'f>> {
    let libraries = fixture.libraries.iter().map(|code| Stage::Library(code));
    if let Some(campaign) = &evm.host.settings[fixture.settings].campaign {
        let deployments = campaign.deployments.iter().map(|deployment| Stage::Deployment(campaign, deployment));
        let set_up = fixture.set_up.as_ref().map(|function| Stage::FuzzersSetUp(campaign, function));
        return libraries.chain(deployments).chain(set_up).nth(pc as usize);
    }
    let question = |(position, &name)| {
        let function = fixture.abi.function(name)?.iter().find(|function| function.inputs.is_empty())?;
        (mode == Mode::Invariant || fixture.names_ep).then_some(Stage::Question(position, function))
    };
    let own = [Stage::Contract].into_iter().chain(fixture.set_up.as_ref().map(Stage::SetUp));
    libraries.chain(own).chain(QUESTIONS.iter().enumerate().filter_map(question)).nth(pc as usize)
}

pub fn step(evm: &Evm, position: usize, mode: Mode, pc: Pc, cx: &mut Cx<'_>) -> Step {
    let (fixture, settings) = (&evm.host.fixtures[position], &evm.host.settings);
    let is_any_open = || settings.iter().any(|any| any.has_open_world == Some(true));
    let has_world =
        settings[fixture.settings].campaign.is_none() && (mode == Mode::Invariant || fixture.names_ep || is_any_open());
    if pc == 0 {
        create_accounts(evm, fixture, mode, cx)?;
        if has_world {
            cx.set(cell(Cell::Fixture), word(position + 1));
        }
    }
    let (deployer, code) = match stage(evm, fixture, mode, pc) {
        Some(Stage::Library(code)) => match evm.host.project.library_salt() {
            None => (LIBRARY_DEPLOYER, Data::from_bytes(cx.terms, code)),
            Some(salt) => {
                install_create2_deployer(evm, cx)?;
                let (caller, target) = (originate(LIBRARY_DEPLOYER, cx), address_word(cx.terms, CREATE2_DEPLOYER));
                let input = Data::from_bytes(cx.terms, &[&salt[..], code].concat());
                return evm.call(cx, Message::outermost(CallKind::Call, caller, target, ZERO, input));
            }
        },
        Some(Stage::Contract) => {
            // Kontrol gives a constructor symbolic arguments.
            let params = fixture.abi.constructor().map_or(&[][..], |constructor| &constructor.inputs);
            let arguments = results(values::any_values(Some(&evm.host.project), evm.host.settings(cx)?, params, cx)?.0);
            values::record_arguments(params, &arguments.known_bytes(cx.terms), cx);
            let mut code = Data::from_bytes(cx.terms, &fixture.creation);
            code.append(cx.terms, &arguments);
            (evm.host.settings[fixture.settings].deployer, code)
        }
        Some(Stage::SetUp(function)) => return send(evm, DEFAULT_SENDER, any_call(evm, function, cx)?, cx),
        Some(Stage::Question(_, function)) => {
            return peek(evm, function, Data::from_bytes(cx.terms, &*function.selector()), cx);
        }
        Some(Stage::Deployment(campaign, deployment)) => return fuzzers::deploy(evm, campaign, deployment, cx),
        Some(Stage::FuzzersSetUp(campaign, function)) => {
            let deployer = address_word(cx.terms, campaign.deployer);
            fuzzers::originate(campaign, deployer, ZERO, cx);
            return send(evm, campaign.deployer, any_call(evm, function, cx)?, cx);
        }
        None if has_world => return world::after_set_up(evm, cx).map(|()| Evm::leave_host()),
        None => return Ok(Evm::leave_host()),
    };
    let deployer = originate(deployer, cx);
    Ok(evm.create(cx, Message::outermost(CallKind::Create, deployer, ZERO, ZERO, code))?.1)
}

pub fn after_step(
    evm: &Evm,
    fixture: &Fixture,
    mode: Mode,
    pc: Pc,
    mut ended: (Outcome, Data),
    cx: &mut Cx<'_>,
) -> Step {
    match stage(evm, fixture, mode, pc) {
        Some(Stage::SetUp(_)) => ended = conclude(evm, ended, cx)?,
        Some(Stage::Contract) => after_constructor(evm, fixture, cx)?,
        Some(Stage::Question(position, function)) => {
            // One that reverts names nothing.
            if ended.0 == Outcome::Return {
                List::Answers.push(cx, &[word(position)], &[&ended.1])?;
            }
            return after_peek(evm, function, cx).map(|()| Flow::Next(pc + 1));
        }
        Some(Stage::Deployment(campaign, _)) => fuzzers::after_deployment(campaign, cx)?,
        _ => {}
    }
    if ended.0 != Outcome::Return {
        return reverted(evm, fixture, mode, true, ended, cx);
    }
    if fuzzers::is_running(cx)? { fuzzers::end_transaction(evm, cx) } else { commit(evm, cx) }?;
    Ok(Flow::Next(pc + 1))
}
