//! `assume`. To forge it is a revert, which discards the input only if the whole transaction ends with it.

use super::{fails_at_once, fatal};
use crate::cheatcodes::{Arguments, reply};
use crate::harness::{Cell, Cx, Evm, Step, number};
use everypath_evm::{Data, Outcome, exit_with};
use everypath_exec::Stop;

const REJECTION: &[u8] = b"FOUNDRY::ASSUME";
/// Of a lemma. It then does not show that its functions return.
pub const REVERT_DISCARDS: &str = "a revert with the data of a false `vm.assume` discards the input";

fn may_discard(cx: &mut Cx<'_>) -> Result<bool, Stop> {
    Ok(number(cx, Cell::AssumeReverts)? == 0)
}

/// The data to revert with, unless the path can be dropped at once, as that of a `check` can.
pub fn rejection(cx: &mut Cx<'_>) -> Result<Data, Stop> {
    if fails_at_once(cx)? && may_discard(cx)? { Err(Stop::Pruned) } else { Ok(Data::from_bytes(cx.terms, REJECTION)) }
}

pub(super) fn assume(arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let condition = arguments.truth(0, cx);
    if may_discard(cx)? && (fails_at_once(cx)? || fatal::ends_the_transaction(cx)?) {
        cx.assume(condition)?;
    } else if !cx.decide(condition)? {
        let output = rejection(cx)?;
        return Ok(exit_with(cx, Outcome::Revert, output));
    }
    reply(cx, &[])
}

/// At the end of a transaction that reverted with `output`.
pub fn discard_if_rejected(evm: &Evm, output: &Data, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let rejection = Data::from_bytes(cx.terms, REJECTION);
    let is_rejected = output.equals(cx.terms, &rejection);
    if !cx.decide(is_rejected)? || !may_discard(cx)? {
        return Ok(());
    } else if evm.host.settings(cx)?.is_lemma {
        cx.note(REVERT_DISCARDS);
    }
    Err(Stop::Pruned)
}
