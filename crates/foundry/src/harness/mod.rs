//! What forge puts around the EVM: the accounts that answer cheatcodes, and the transactions of a test.

pub mod prank;
mod transactions;
pub mod values;

use crate::cheatcodes;
use crate::project::Project;
use crate::properties::{Fixture, Mode, Property};
use alloy_primitives::{Address, address};
use everypath_engine::{Pc, Site, Stop};
use everypath_evm::{Data, Host, Message, Opaque, Outcome, exit_with};
use everypath_term::Dictionary;
use std::sync::Arc;

pub const VM: Address = address!("0x7109709ECfa91a80626fF3989D68f67F5b1DD12D");
pub const SVM: Address = address!("0xF3993A62377BCd56AE39D773740A5390411E8BC9");
pub const CONSOLE: Address = address!("0x000000000000000000636F6e736F6c652e6c6f67");
pub const CREATE2_DEPLOYER: Address = address!("0x4e59b44847b379578588920cA78FbF26c0B4956C");

pub type Evm = everypath_evm::Evm<Harness>;
pub type Cx<'a> = everypath_evm::Cx<'a, Harness>;
pub type Step = everypath_evm::Step<Harness>;

pub struct Harness {
    pub project: Arc<Project>,
    pub fixtures: Vec<Fixture>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Routine {
    Vm,
    Svm,
    Console,
    Create2Deployer,
    /// Deploys a fixture and calls its `setUp`.
    SetUp(usize, Mode),
    Property(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    /// One if a failed assertion is a failure at once, even if its revert would be caught or followed by another.
    FailsAtOnce,
    /// DSTest's flag, which forge keeps across reverts.
    HasFailed,
    PrankCount,
    /// By the depth of the frame that asked for it.
    Prank(u16, prank::Field),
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

impl Host for Harness {
    type Routine = Routine;
    type Cell = Cell;
    type Failure = Failure;
    type Event = Event;

    const ACCOUNTS: &[(Address, Routine)] = &[
        (VM, Routine::Vm),
        (SVM, Routine::Svm),
        (CONSOLE, Routine::Console),
        (CREATE2_DEPLOYER, Routine::Create2Deployer),
    ];

    fn step(evm: &Evm, routine: Routine, pc: Pc, cx: &mut Cx<'_>) -> Step {
        match routine {
            Routine::Vm | Routine::Svm => cheatcodes::call(evm, routine, cx),
            Routine::Console => Ok(exit_with(cx, Outcome::Return, Data::default())),
            Routine::Create2Deployer => Err(Stop::unsupported("a call to forge's CREATE2 deployer is not supported")),
            Routine::SetUp(fixture, mode) => transactions::set_up(evm, &evm.host.fixtures[fixture], mode, pc, cx),
            Routine::Property(index) => transactions::test(evm, &evm.host.properties[index], pc, cx),
        }
    }

    fn resume(evm: &Evm, routine: Routine, pc: Pc, ended: (Outcome, Data), cx: &mut Cx<'_>) -> Step {
        match routine {
            Routine::SetUp(fixture, mode) => {
                transactions::after_set_up(evm, &evm.host.fixtures[fixture], mode, pc, ended, cx)
            }
            Routine::Property(index) => transactions::after_test(evm, &evm.host.properties[index], pc, ended, cx),
            _ => unreachable!("only a test's own routines send messages"),
        }
    }

    fn before_message(&self, message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
        prank::apply(message, cx)
    }

    fn after_message(&self, cx: &mut Cx<'_>) -> Result<(), Stop> {
        prank::finish_call(cx)
    }

    fn dictionary(&self) -> Option<Dictionary> {
        let project = self.project.clone();
        Some(Arc::new(move |function, hash| {
            project.sources.literal_with_hash(hash).filter(|_| function == Opaque::Keccak as u8)
        }))
    }
}
