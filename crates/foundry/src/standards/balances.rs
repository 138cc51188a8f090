//! Which of a token's variables holds its balances. Names differ, so each is written to, and `balanceOf` is asked.

use crate::cheatcodes::selector;
use crate::naming::{Entry, Layout};
use alloy_primitives::{Address, U256, keccak256};
use everypath_evm::{CallKind, Cell, Cx, Data, Evm, Fork, Host, Message, Outcome, Routine, Step, ZERO, address_word};
use everypath_exec::{Backend, Engine, Flow, Options, Pc, Start};
use std::collections::BTreeMap;
use std::sync::Arc;

const TOKEN: Address = Address::repeat_byte(0x70);
const HOLDER: Address = Address::repeat_byte(0x40);
/// It fits in any field.
const BALANCE: usize = 0xb7;

struct Probe {
    runtime: Vec<u8>,
    entries: Vec<Entry>,
}

impl Host for Probe {
    /// The position of the entry that is tried.
    type Routine = usize;
    type Cell = ();
    type Failure = ();
    type Event = ();

    const ACCOUNTS: &[(Address, usize)] = &[];

    fn step(evm: &Evm<Probe>, position: usize, _: Pc, cx: &mut Cx<'_, Probe>) -> Step<Probe> {
        let Entry { root, distance, offset, .. } = evm.host.entries[position];
        let slot = U256::from_be_bytes(keccak256([HOLDER.into_word().0, root.to_be_bytes()].concat()).0);
        let [slot, value] = [slot.wrapping_add(distance), U256::from(BALANCE) << (8 * usize::from(offset))]
            .map(|number| cx.terms.constant(256, number));
        let [code, input] = [&evm.host.runtime, &[&selector("balanceOf(address)"), &HOLDER.into_word()[..]].concat()]
            .map(|bytes| Data::from_bytes(cx.terms, bytes));
        evm.set_code(cx, TOKEN, &code)?;
        Evm::store(cx, Cell::Storage(TOKEN), slot, value);
        let [holder, token] = [HOLDER, TOKEN].map(|address| address_word(cx.terms, address));
        evm.call(cx, Message::outermost(CallKind::Call, holder, token, ZERO, input))
    }

    fn resume(
        _: &Evm<Probe>,
        _: usize,
        _: Pc,
        (outcome, output): (Outcome, Data),
        _: &mut Cx<'_, Probe>,
    ) -> Step<Probe> {
        let is_balance = outcome == Outcome::Return && output.words.first() == Some(&everypath_evm::word(BALANCE));
        Ok(if is_balance { Evm::leave_host() } else { Flow::Fail(Box::new(())) })
    }
}

/// As `ep.sum` names it. `None` unless `balanceOf` gives the entries of just one mapping, which the layout has.
pub fn variable(runtime: &[u8], layout: &Layout, backend: Arc<Backend>) -> Option<String> {
    let probe = Probe { runtime: runtime.into(), entries: layout.numbers_by_address() };
    let engine = Engine::new(Evm::new(probe, Fork::OSAKA..=Fork::OSAKA, BTreeMap::new()), backend, Options::default());
    let entries = &engine.machine.host.entries;
    let is_read = |&position: &usize| engine.run_once(&Start::empty(), &Routine::Host(position), false).is_some();
    let [only] = (0..entries.len()).filter(is_read).collect::<Vec<_>>()[..] else { return None };
    // A private variable may have the name of another.
    let name = &entries[only].name;
    (entries.iter().filter(|entry| entry.name == *name).count() == 1).then(|| name.clone())
}
