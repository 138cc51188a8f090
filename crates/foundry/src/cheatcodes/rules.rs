//! Everypath's own cheatcodes, at the address of `ep`.

use super::{Arguments, Table, reply};
use crate::harness::encode::{Encoded, with_selector};
use crate::harness::{Cx, Event, Evm, Step, observe};
use crate::invariants;
use crate::naming::Layout;
use crate::reuse::Outer;
use alloy_primitives::{Address, U256, uint};
use everypath_evm::{Cell, Outcome, address_of, exit_with, word};
use everypath_exec::Stop;
use everypath_term::{Summand, Term, Total};

/// Of EIP-1967.
const IMPLEMENTATION_SLOT: U256 = uint!(0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc_U256);
const PANIC_OF_OVERFLOW: usize = 0x11;

pub(super) fn register(table: &mut Table) {
    table.add("anyCall()", |evm, _, cx| invariants::rules::any_call(evm, cx));
    table.add("anyCalls()", |evm, _, cx| invariants::rules::any_calls(evm, cx));
    table.add("sum(address,string)", sum);
    table.add("unknownContract()", |_, _, cx| {
        cx.refuse_in_summary()?;
        let address = invariants::world::new_unknown_contract(cx)?;
        reply(cx, &[address])
    });
}

/// What `name` stands for in the storage of `account`, by the layout of its code or of the code behind it.
fn total(evm: &Evm, account: Address, name: &str, cx: &mut Cx<'_>) -> Result<Total, Stop> {
    let (slot, project) = (cx.terms.constant(256, IMPLEMENTATION_SLOT), &evm.host.project);
    let storage = cx.get(Cell::Storage(account));
    let is_written = cx.terms.stored_indices(&[storage]).0.contains(&slot);
    let behind = if is_written { cx.terms.select(storage, slot) } else { word(0) };
    let owner = cx.terms.value(behind).filter(|behind| !behind.is_zero()).map_or(account, address_of);
    let code = evm.code(cx, owner)?.0;
    let find = |_: &mut Cx<'_>| {
        let refused = |cause: String| Stop::unsupported(format!("ep.sum cannot add up {name:?}: {cause}"));
        let (contract, ..) =
            project.identify(code.bytes()).ok_or_else(|| refused(format!("no artifact has the code of {owner}")))?;
        let (pattern, bits) = Layout::of(project, contract, true)
            .mapping(name)
            .map_err(|cause| refused(format!("{} {cause}", contract.name)))?;
        Ok(Total { pattern, bits, summand: Summand::Value(0) })
    };
    cx.memoised((code.id(), name), find).map(|total| Total::clone(&total))
}

fn sum(evm: &Evm, arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    cx.refuse_in_summary()?;
    if !cx.get(Cell::Mount).is_zero() {
        return Err(Stop::unsupported("ep.sum is not supported on a fork, whose entries cannot be listed"));
    }
    // The names of its variables are in no interface.
    cx.depend_on(Outer::Artifacts.into());
    let (account, name) = (arguments.account(0, cx)?, arguments.text(1, cx)?);
    let (total, storage) = (total(evm, account, &name, cx)?, cx.get(Cell::Storage(account)));
    let sum = cx.terms.add_up(&total, storage, &[]);
    if !sum.low.is_constant() && Total::width(total.bits, total.summand).is_some() {
        cx.note(everypath_prove::FEW_CALLS);
    }
    invariants::on_read(account, cx);
    observe(cx, |cx| {
        let mut slots = cx.terms.stored_indices(&[storage]).0;
        slots.retain(|&slot| total.pattern.fit(cx.terms, slot).is_some_and(|fit| fit.condition == Term::TRUE));
        Event::Sum {
            account,
            slots: slots.into_iter().filter_map(|slot| cx.terms.value(slot)).collect(),
            bits: total.bits,
        }
    });
    let fits = cx.terms.is_zero(sum.high);
    if cx.decide(fits)? {
        return reply(cx, &[sum.low]);
    }
    let panic =
        with_selector(cx.terms, &super::selector("Panic(uint256)"), vec![Encoded::word(word(PANIC_OF_OVERFLOW))]);
    Ok(exit_with(cx, Outcome::Revert, panic))
}
