//! Jumps and halts.

use super::memory::stays_open;
use super::storage::require_writable;
use super::{copy_loops, opaque};
use crate::abstraction::{exit_with_any, may_leave_open};
use crate::frame::{MEMORY, Span, at_most, context_number, own_account, reach};
use crate::gas::meter;
use crate::gas::schedule::Schedule;
use crate::layers;
use crate::machine::{Attempt, Trap};
use crate::message::FRAME_ENTRY;
use crate::opcode::*;
use crate::open_data::{has_open_code, return_open};
use crate::world::as_address;
use crate::{Cell, Code, Cx, Data, Evm, Fault, Fork, Host, Outcome, Slot, ZERO, context, exit_with, part, word};
use everypath_exec::{At, Dependency, Flow, Pc, Stop};
use everypath_term::Term;

/// New code may not start with this byte (EIP-3541).
const RESERVED_FIRST_BYTE: Term = Term::small(8, 0xef);

/// Where to go on: the `JUMPDEST` itself does nothing.
#[inline(always)]
fn past<H: Host>(code: &Code, target: Term, cx: &mut Cx<'_, H>) -> Result<Pc, Trap> {
    if !target.is_constant() {
        if cx.has_opaque_functions() && target == opaque::nowhere(cx.terms) {
            return Err(Stop::Pruned.into());
        }
        cx.depend_on(Dependency::Code(code.id, part::COMPUTED_JUMP));
    }
    let target = at_most(cx, target, code.bytes().len(), "the target of a jump")?;
    match code.target(target) {
        Some(_) => Ok(target as Pc + 1),
        None if (code.known_until..code.bytes().len()).contains(&target) || has_open_code(cx, code)? => {
            Err(Stop::unsupported("code whose instructions are symbolic").into())
        }
        None => Err(Fault::InvalidJump.into()),
    }
}

#[inline(always)]
pub fn go_to_top<H: Host>(code: &Code, cx: &mut Cx<'_, H>) -> Result<Pc, Trap> {
    // After a subroutine, nothing was reserved yet.
    if !cx.reserve(1, 0)? {
        return Err(Fault::Stack.into());
    }
    let target = cx.pop();
    past(code, target, cx)
}

#[inline(always)]
pub fn jump<H: Host>(evm: &Evm<H>, code: &Code, at: At<'_, Evm<H>>, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let At { entry, height, pc, .. } = at;
    if cx.follows_subroutines()
        && let Some(jump) = code.subroutines().plan(code, entry).jumps.get(&pc)
        && (jump.calls || !jump.returns.is_empty())
        && (jump.local.is_empty()
            || jump.returns.contains(&(cx.stack().len() as isize - 1 - height as isize))
            || !cx.likely(cx.peek(0)).is_some_and(|to| jump.local.contains(&to.saturating_to())))
    {
        if !jump.returns.is_empty() && entry != FRAME_ENTRY {
            // The target stays on the stack for the caller, so that no summary depends on it.
            return Ok(Flow::Leave);
        } else if jump.calls {
            if cx.has_opaque_functions()
                && let Some(flow) = opaque::call(evm, code, cx)?
            {
                return Ok(flow);
            }
            return go_to_top(code, cx).map(Flow::Enter);
        }
    }
    go_to_top(code, cx).map(Flow::Jump)
}

#[inline(always)]
pub fn branch<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let (target, condition) = (cx.pop(), cx.pop());
    let is_taken = cx.terms.is_nonzero(condition);
    let skipped = if is_taken.is_constant() { None } else { copy_loops::skip(evm, code, (pc, target), is_taken, cx)? };
    Ok(Flow::Jump(if skipped.map_or_else(|| cx.decide(is_taken), Ok)? { past(code, target, cx)? } else { pc + 1 }))
}

#[inline(never)]
pub fn halt<H: Host>(evm: &Evm<H>, code: &Code, opcode: u8, cx: &mut Cx<'_, H>) -> Attempt<H> {
    let mut output = Data::default();
    if opcode == SELFDESTRUCT {
        self_destruct(evm, cx)?;
    } else if opcode != STOP {
        let (offset, length) = (cx.pop(), cx.pop());
        let outcome = if opcode == REVERT { Outcome::Revert } else { Outcome::Return };
        if stays_open(cx, length)? && !H::reads_output(cx)? {
            let start = reach(cx, code, offset, length)?;
            if may_leave_open(cx, outcome, [start, length])? {
                return meter::check(cx).map(|()| exit_with_any(cx, outcome, length));
            } else if opcode == RETURN && !cx.is_metered() && context_number(cx, Slot::IsCreation)? == 0 {
                return Ok(return_open(&layers::read_open(cx, MEMORY, start, length)?));
            }
        }
        output = Span::new(cx, code, offset, length)?.read(cx)?;
    }
    meter::check(cx)?;
    if opcode == REVERT {
        return Ok(exit_with(cx, Outcome::Revert, output));
    } else if output.length > 0 && context_number(cx, Slot::IsCreation)? != 0 {
        deposit(evm, &std::mem::take(&mut output), cx)?;
    }
    Ok(exit_with(cx, Outcome::Return, output))
}

/// Ends a creation.
fn deposit<H: Host>(evm: &Evm<H>, code: &Data, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let (fork, first) = (evm.fork(cx)?, cx.terms.extract(code.words[0], 248, 8));
    let is_reserved = cx.terms.eq(first, RESERVED_FIRST_BYTE);
    if fork >= Fork::LONDON && cx.decide(is_reserved)? {
        return Err(Fault::InvalidCode.into());
    } else if fork >= Fork::SPURIOUS_DRAGON && code.length > evm.host.code_size_limit(cx)? {
        return Err(Fault::CodeSize.into());
    } else if cx.is_metered() {
        let cost = word(Schedule::of(fork).params.code_deposit_cost(code.length) as usize);
        if !meter::has(cx, cost)? {
            // Before Homestead, the account is left without code.
            return if fork >= Fork::HOMESTEAD { Err(Fault::OutOfGas.into()) } else { Ok(()) };
        }
        meter::charge(cx, cost);
    }
    let address = own_account(cx)?;
    Ok(evm.set_code(cx, address, code)?)
}

fn self_destruct<H: Host>(evm: &Evm<H>, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    require_writable(cx)?;
    let (heir, own) = (cx.pop(), context(cx, Slot::Address));
    let (heir, account) = (as_address(cx.terms, heir), own_account(cx)?);
    let estate = Evm::balance(cx, own);
    Evm::set_balance(cx, own, ZERO);
    let before = Evm::balance(cx, heir);
    let after = cx.terms.add(before, estate);
    Evm::set_balance(cx, heir, after);
    // Since Cancun, only an account of this very transaction goes away (EIP-6780).
    if evm.fork(cx)? < Fork::CANCUN || !Evm::number_in(cx, Cell::CreatedInTransaction(account))?.is_zero() {
        Evm::set_balance(cx, own, ZERO);
        cx.set(Cell::Destroyed(account), crate::ONE);
    }
    Ok(())
}
