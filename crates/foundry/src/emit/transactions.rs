//! Reads from a replay's events what an emitted test must repeat, and what makes that hard.

use crate::cheatcodes::selector;
use crate::harness::{self, CONSOLE, EP, Evm, Harness, SVM, VM};
use crate::project::Project;
use crate::properties::Fixture;
use alloy_primitives::{Address, U256};
use everypath_evm::opcode::{CALL, CALLCODE, DELEGATECALL, GAS, ORIGIN, STATICCALL, TLOAD};
use everypath_evm::{CallKind, Code, Event, Fault, Outcome, Routine, opcode};
use everypath_exec::Site;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

const CALLS: [u8; 4] = [CALL, CALLCODE, DELEGATECALL, STATICCALL];

/// What a cheatcode means to an emitted test.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// Forge does not have it.
    Foreign(&'static str),
    ArbitraryStorage,
    CopyStorage,
    ClearMocks,
    Prank {
        is_single: bool,
    },
    StopPrank,
    /// It applies to the next call, which under forge a call to `svm` is.
    Expectation,
    SeesDepth,
}

static EFFECTS: LazyLock<FxHashMap<[u8; 4], Effect>> = LazyLock::new(|| {
    let mut effects = FxHashMap::default();
    let mut add = |effect, name: &str, lists: &[&str]| {
        effects.extend(lists.iter().map(|list| (selector(&format!("{name}({list})")), effect)));
    };
    add(Effect::Foreign("symbolicStorage"), "symbolicStorage", &["address", "address,string"]);
    add(Effect::Foreign("infiniteGas"), "infiniteGas", &[""]);
    add(Effect::Foreign("setGas"), "setGas", &["uint256"]);
    add(Effect::ArbitraryStorage, "setArbitraryStorage", &["address", "address,bool"]);
    add(Effect::CopyStorage, "copyStorage", &["address,address"]);
    add(Effect::ClearMocks, "clearMockedCalls", &[""]);
    for (is_single, prank, broadcast) in [(true, "prank", "broadcast"), (false, "startPrank", "startBroadcast")] {
        let lists = ["address", "address,address", "address,bool", "address,address,bool"];
        add(Effect::Prank { is_single }, prank, &lists);
        add(Effect::Prank { is_single }, broadcast, &["", "address", "uint256"]);
    }
    add(Effect::StopPrank, "stopPrank", &[""]);
    add(Effect::StopPrank, "stopBroadcast", &[""]);
    add(Effect::Expectation, "expectRevert", &["", "bytes", "bytes4", "address", "bytes,address", "bytes4,address"]);
    add(Effect::Expectation, "expectPartialRevert", &["bytes4", "bytes4,address"]);
    for name in ["revertTo", "revertToAndDelete", "revertToState", "revertToStateAndDelete"] {
        add(Effect::SeesDepth, name, &["uint256"]);
    }
    add(Effect::SeesDepth, "stopAndReturnStateDiff", &[""]);
    effects
});

/// What the code that ran in a transaction may have noticed.
#[derive(Clone, Copy, Default)]
pub struct Senses {
    pub gas: bool,
    pub origin: bool,
    pub transient_storage: bool,
    /// By a cheatcode, or by a prank that an earlier transaction left open.
    pub depth: bool,
}

impl Senses {
    /// Of a call to `code` with this input.
    fn add(&mut self, project: &Project, code: &Code, input: &[u8]) {
        let (bytes, known) = (code.bytes(), project.identify(code.bytes()));
        // Data follows the instructions, and only those have a source.
        let last = known.and_then(|(.., bytecode)| Some(bytecode.spans().last()?.0));
        let instructions = || opcode::instructions(bytes).take_while(|&(pc, _)| last.is_none_or(|last| pc <= last));
        let has = |wanted| instructions().any(|(_, opcode)| opcode == wanted);
        // The instruction may be there for another function.
        let may_reach = |words: &[&str]| {
            let Some((contract, artifact, _)) = known else { return true };
            let Some(entry) = artifact.function(input) else { return true };
            let outline = project.sources.outline(&artifact.source_files());
            let reachable = outline.reachable(&contract.name, &[&entry.name]);
            reachable.iter().any(|function| words.iter().any(|word| function.mentions(word)))
        };
        let reads_gas =
            |(pc, opcode): (usize, u8)| opcode == GAS && bytes.get(pc + 1).is_some_and(|it| !CALLS.contains(it));
        self.gas = self.gas || (instructions().any(reads_gas) && may_reach(&["gas", "gasleft"]));
        self.origin = self.origin || (has(ORIGIN) && may_reach(&["origin"]));
        self.transient_storage |= has(TLOAD);
    }
}

#[derive(Default)]
pub struct Transaction<'e> {
    pub caller: Address,
    pub target: Address,
    pub value: U256,
    pub input: &'e [u8],
    /// For a call of a sequence: the time and number of its block.
    pub block: Option<[U256; 2]>,
    /// What the caller must have for it.
    pub funds: U256,
    /// `None` if an assertion ended the replay.
    pub ending: Option<(Outcome, &'e [u8])>,
    pub senses: Senses,
    pub calls_out: bool,
    /// The call to a cheatcode by which the test contract left a prank open before.
    pub open_prank: Option<&'e [u8]>,
    /// Whether each of its pranks is for a single call.
    pub pranks: BTreeSet<bool>,
    /// What it read first from storage that forge would fill at random.
    pub slots: BTreeMap<(Address, U256), U256>,
    /// Of the accounts with such storage, those that it created, or whose values it had forge overwrite.
    fresh: BTreeSet<Address>,
}

#[derive(Default)]
pub struct Replayed<'e> {
    pub constructor_arguments: &'e [u8],
    pub transactions: Vec<Transaction<'e>>,
    /// When an invariant is asked, if that is later than the last call.
    pub last_block: Option<[U256; 2]>,
    /// By calldata: what Halmos's cheatcodes answered, in order.
    pub answers: BTreeMap<&'e [u8], Vec<&'e [u8]>>,
    pub calls_svm: bool,
    /// Whether the run got past the set-up.
    pub has_begun: bool,
    /// Of the storage that Halmos's cheatcode made symbolic.
    pub slots: BTreeMap<(Address, U256), U256>,
    /// Of the storage that the settings made symbolic, as the test begins.
    pub initial_slots: BTreeMap<(Address, U256), U256>,
    /// The accounts whose storage forge's cheatcode made arbitrary, and whether that overwrites.
    pub arbitrary: BTreeMap<Address, bool>,
    /// Whether the code around the assertion that failed may catch its revert.
    pub may_catch_assertion: bool,
    /// Whether a prank followed one that no call had used.
    pub replaces_prank: bool,
    pub has_cleared_mocks: bool,
}

struct Reader<'e, 'p> {
    project: &'p Project,
    replayed: Replayed<'e>,
    /// The target and input of each call under way.
    open: Vec<(Address, &'e [u8])>,
    /// By depth: whether the prank in force is for a single call, and the call that began it.
    pranks: BTreeMap<usize, (bool, &'e [u8])>,
    /// The accounts that were given to `svm.enableSymbolicStorage`.
    symbolic: BTreeSet<Address>,
    expects: bool,
    has_unused_prank: bool,
    /// Codes and selectors, in the current transaction.
    scanned: BTreeSet<(U256, Option<&'e [u8; 4]>)>,
}

pub fn read<'e>(evm: &Evm, fixture: &Fixture, events: &'e [Event<Harness>]) -> Result<Replayed<'e>, String> {
    let mut reader = Reader {
        project: &evm.host.project,
        replayed: Replayed::default(),
        open: Vec::new(),
        pranks: BTreeMap::new(),
        symbolic: BTreeSet::new(),
        expects: false,
        has_unused_prank: false,
        scanned: BTreeSet::new(),
    };
    let (mut block, mut funds, mut is_constructor) = (None, U256::ZERO, false);
    for event in events {
        match event {
            Event::Host(harness::Event::Block { is_for_call: true, block: next }) => block = Some(*next),
            Event::Host(harness::Event::Block { block: last, .. }) => reader.replayed.last_block = Some(*last),
            Event::Host(harness::Event::Funds(next)) => funds = *next,
            Event::Host(harness::Event::Begin) => reader.replayed.has_begun = true,
            Event::Host(event) => reader.note(event)?,
            &Event::Call { kind, caller, target, value, ref input, ref code } => {
                if reader.open.is_empty() {
                    if is_constructor && !reader.pranks.is_empty() {
                        return Err("the constructor leaves a prank open".into());
                    }
                    is_constructor =
                        kind == CallKind::Create && target == evm.host.settings[fixture.settings].test_contract();
                    if let Some(code) = code.as_ref().filter(|_| is_constructor) {
                        reader.replayed.constructor_arguments = &code.bytes()[fixture.creation.len()..];
                    }
                    let input = if kind == CallKind::Create { &[][..] } else { input };
                    let senses = Senses { depth: !reader.pranks.is_empty(), ..Senses::default() };
                    let open_prank = reader.pranks.get(&1).map(|&(_, call)| call);
                    let (block, rest) = (block.take(), Transaction { open_prank, ..Transaction::default() });
                    let transaction = Transaction { caller, target, value, input, block, funds, senses, ..rest };
                    reader.replayed.transactions.push(transaction);
                    reader.scanned.clear();
                }
                reader.enter(kind, target, input, code.as_deref())?;
            }
            Event::End { outcome, output, .. } => reader.leave(*outcome, output),
            _ => {}
        }
    }
    Ok(reader.replayed)
}

/// Whether one of these frames is in a `try` or a low-level call.
fn may_catch(project: &Project, sites: &[Site<Evm>]) -> bool {
    let is_catching = |site: &Site<Evm>| {
        let Routine::Code(code) = &site.routine else { return None };
        let (contract, _, bytecode) = project.identify(code.bytes())?;
        let excerpt = project.sources.excerpt(contract, bytecode, site.pc as usize).filter(|it| !it.is_contract())?;
        let callee = String::from_utf8_lossy(excerpt.text());
        Some(["call(", "call{"].iter().any(|end| callee.contains(end)) || excerpt.line().text.contains("try "))
    };
    sites.iter().any(|site| is_catching(site) == Some(true))
}

impl<'e> Reader<'e, '_> {
    fn note(&mut self, event: &harness::Event) -> Result<(), String> {
        let Replayed { transactions, slots, initial_slots, arbitrary, may_catch_assertion, .. } = &mut self.replayed;
        match (event, transactions.last_mut()) {
            (harness::Event::Input { name, .. }, _) if matches!(self.open.last(), Some(&(VM, _))) => {
                return Err(format!("forge cannot be made to give the same value for {name}"));
            }
            (&harness::Event::Slot { account, slot, value, .. }, _) if !arbitrary.contains_key(&account) => {
                let slots = if self.symbolic.contains(&account) { slots } else { initial_slots };
                slots.entry((account, slot)).or_insert(value);
            }
            (&harness::Event::Slot { account, .. }, Some(current)) if current.fresh.contains(&account) => {
                return Err(format!("forge fills the storage of {account} at random before a test can set it"));
            }
            (&harness::Event::Loaded { account, slot, value }, Some(current))
                if arbitrary.contains_key(&account) && !current.fresh.contains(&account) =>
            {
                current.slots.entry((account, slot)).or_insert(value);
            }
            (harness::Event::AssertionFailed { sites, .. }, _) => {
                *may_catch_assertion = self.open.len() > 2 && may_catch(self.project, sites);
            }
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, kind: CallKind, target: Address, input: &'e [u8], code: Option<&Code>) -> Result<(), String> {
        let depth = self.open.len();
        self.open.push((target, input));
        let Replayed { transactions, arbitrary, calls_svm, replaces_prank, has_cleared_mocks, .. } = &mut self.replayed;
        let current = transactions.last_mut().expect("the outermost call began one");
        let has_single_prank = self.pranks.get(&depth).is_some_and(|&(is_single, _)| is_single);
        let account = input.get(16..36).map(Address::from_slice).unwrap_or_default();
        if target == SVM {
            *calls_svm = true;
            self.symbolic.extend(input.starts_with(&selector("enableSymbolicStorage(address)")).then_some(account));
            if has_single_prank || self.expects {
                return Err("under forge, a call to svm would use up the prank or the expectation before it".into());
            } else if *has_cleared_mocks {
                return Err("clearMockedCalls would remove the values of svm".into());
            }
        } else if target == EP {
            if has_single_prank || self.expects {
                return Err("under forge, a call to ep would use up the prank or the expectation before it".into());
            }
        } else if target == VM {
            match input.first_chunk().and_then(|selector| EFFECTS.get(selector)) {
                Some(Effect::Foreign(name)) => return Err(format!("forge does not have the cheatcode {name}")),
                Some(Effect::ArbitraryStorage) => {
                    let overwrites = input.get(67) == Some(&1);
                    arbitrary.insert(account, overwrites);
                    current.fresh.extend(overwrites.then_some(account));
                }
                Some(Effect::CopyStorage) if arbitrary.contains_key(&account) => {
                    return Err("forge fills a copy of arbitrary storage at random".into());
                }
                Some(Effect::ClearMocks) => *has_cleared_mocks = true,
                Some(&Effect::Prank { is_single }) => {
                    self.pranks.insert(depth, (is_single, input));
                    current.pranks.insert(is_single);
                    *replaces_prank |= std::mem::replace(&mut self.has_unused_prank, true);
                }
                Some(Effect::StopPrank) => (self.has_unused_prank, _) = (false, self.pranks.remove(&depth)),
                Some(Effect::Expectation) => self.expects = true,
                Some(Effect::SeesDepth) => current.senses.depth = true,
                Some(Effect::CopyStorage) | None => {}
            }
        } else if target != CONSOLE {
            (self.expects, self.has_unused_prank) = (false, false);
            self.pranks.retain(|&at, _| at != depth || !has_single_prank);
            current.calls_out |= depth > 0;
            current.fresh.extend((kind == CallKind::Create).then_some(target));
            if let Some(code) = code.filter(|code| self.scanned.insert((code.id(), input.first_chunk()))) {
                current.senses.add(self.project, code, input);
            }
        }
        Ok(())
    }

    fn leave(&mut self, outcome: Outcome, output: &'e [u8]) {
        let (Some((target, input)), Some(current)) = (self.open.pop(), self.replayed.transactions.last_mut()) else {
            return;
        };
        current.senses.gas |= outcome == Outcome::Fault(Fault::OutOfGas);
        if self.open.is_empty() {
            current.ending = Some((outcome, output));
        } else if target == SVM && !output.is_empty() {
            self.replayed.answers.entry(input).or_default().push(output);
        }
    }
}
