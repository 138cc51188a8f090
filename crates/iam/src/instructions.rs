//! The meaning of each instruction.

use crate::machine::Cx;
use crate::program::{Instruction, Operation};
use crate::state::{CLOCK, COUNTER_WIDTH, LAST_RESULT, MEMORY, OVERFLOW, PROCESSOR, STEPS, WIDTH, read_memory, word};
use everypath_exec::Stop;
use everypath_term::{Op, Term, Terms, U256};

const ZERO: Term = Term::zero(WIDTH);

fn cycles(instruction: Instruction) -> u64 {
    match instruction {
        Instruction::Jump(_) | Instruction::JumpIfZero(_) => 1,
        Instruction::Set(..) | Instruction::Halt => 2,
        Instruction::Load(..) | Instruction::Store(..) | Instruction::Abs(_) => 4,
        Instruction::LoadIndirect(..) | Instruction::Compute(..) => 6,
    }
}

/// Returns the index of the next instruction, or `None` after `halt`.
/// Unless `is_overflow_read`, the flag is kept up to date only on constants.
pub fn execute(
    instruction: Instruction,
    index: usize,
    is_overflow_read: bool,
    cx: &mut Cx<'_>,
) -> Result<Option<usize>, Stop> {
    for (counter, amount) in [(CLOCK, cycles(instruction)), (STEPS, 1)] {
        let before = cx.local(PROCESSOR, counter);
        let after = cx.terms.add(before, Term::small(COUNTER_WIDTH, amount));
        cx.set_local(PROCESSOR, counter, after);
    }
    let (register, value) = match instruction {
        Instruction::Halt => return Ok(None),
        Instruction::Jump(target) => return Ok(Some(target)),
        Instruction::JumpIfZero(target) => {
            let last = cx.local(PROCESSOR, LAST_RESULT);
            let is_zero = cx.terms.is_zero(last);
            return Ok(Some(if cx.decide(is_zero)? { target } else { index + 1 }));
        }
        Instruction::Store(register, address) => {
            let value = cx.local(PROCESSOR, register);
            cx.set_local(MEMORY, address, value);
            return Ok(Some(index + 1));
        }
        Instruction::Load(register, address) => (register, cx.local(MEMORY, address)),
        Instruction::Set(register, constant) => (register, word(cx, constant.into())),
        Instruction::LoadIndirect(register, pointer) => {
            let address = cx.local(MEMORY, pointer);
            cx.split_if_small(address, "an address")?;
            (register, read_memory(cx, MEMORY, address))
        }
        Instruction::Compute(operation, register, address) => {
            let (a, b) = (cx.local(PROCESSOR, register), cx.local(MEMORY, address));
            (register, compute(operation, a, b, is_overflow_read, cx))
        }
        Instruction::Abs(register) => {
            let value = cx.local(PROCESSOR, register);
            let (is_negative, negated) =
                (cx.terms.slt(value, ZERO), compute(Operation::Subtract, ZERO, value, is_overflow_read, cx));
            let size = cx.terms.ite(is_negative, negated, value);
            cx.set_local(PROCESSOR, LAST_RESULT, size);
            (register, size)
        }
    };
    cx.set_local(PROCESSOR, register, value);
    Ok(Some(index + 1))
}

/// Also sets the flags.
fn compute(operation: Operation, a: Term, b: Term, is_overflow_read: bool, cx: &mut Cx<'_>) -> Term {
    let result = match operation {
        Operation::Add => cx.terms.add(a, b),
        Operation::Subtract => cx.terms.sub(a, b),
        Operation::Multiply => cx.terms.mul(a, b),
        Operation::Divide => cx.terms.binary(Op::Sdiv, a, b),
        Operation::Remainder => cx.terms.binary(Op::Srem, a, b),
    };
    cx.set_local(PROCESSOR, LAST_RESULT, result);
    if is_overflow_read || (a.is_constant() && b.is_constant()) {
        let (before, now) = (cx.local(PROCESSOR, OVERFLOW), overflows(operation, a, b, result, cx.terms));
        let after = cx.terms.or(before, now);
        cx.set_local(PROCESSOR, OVERFLOW, after);
    }
    result
}

fn overflows(operation: Operation, a: Term, b: Term, result: Term, terms: &mut Terms) -> Term {
    // Within a quarter of the range on either side of zero.
    let mut is_short = |word: Term| {
        word.as_small().is_some() || {
            let shifted = terms.offset(word, U256::ONE << (WIDTH - 2));
            terms.range(shifted).high.bit_len() < usize::from(WIDTH)
        }
    };
    match operation {
        Operation::Add | Operation::Subtract if is_short(a) && is_short(b) => Term::FALSE,
        Operation::Add | Operation::Subtract => {
            let (low, high) = if operation == Operation::Add { (result, a) } else { (a, result) };
            let (is_negative, is_less) = (terms.slt(b, ZERO), terms.slt(low, high));
            terms.ne(is_negative, is_less)
        }
        Operation::Multiply => terms.binary(Op::SignedProductOverflows, a, b),
        Operation::Remainder => terms.is_zero(b),
        Operation::Divide => {
            let worst = [terms.constant(WIDTH, U256::ONE << (WIDTH - 1)), terms.ones(WIDTH)];
            let (is_worst, by_zero) = (terms.all_equal(&[a, b], &worst), terms.is_zero(b));
            terms.or(is_worst, by_zero)
        }
    }
}
