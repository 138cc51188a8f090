//! The commonest instructions on constants, without a journal. At anything else it stops, and `step` takes over.
//!
//! Only a search runs this way, so a fault here could not refute a claim, or hide a path from a proof. But it could hide
//! a bug from the search, or pass a run that is discarded, and then a claim that is vacuous would be called proved.

use crate::data::{splice_values, straddle_values};
use crate::frame::{CALLDATA, CALLDATA_SHIFT, CONTEXT, COSTLY_BYTES, MEMORY};
use crate::gas::meter::cost_of_memory;
use crate::gas::schedule::Schedule;
use crate::opcode::*;
use crate::{Code, Evm, Fork, Host, Opaque, Slot, ZERO, word};
use everypath_exec::{FastForward, Jumps, Machine, Pc};
use everypath_term::{Op, Term, Terms, U256};
use std::rc::Rc;

/// How far the stack may grow before `step` has another turn.
const HEADROOM: usize = 24;
/// Of a frame's memory.
const USUAL_WORDS: usize = 32;
const SIGN: U256 = U256::ONE.wrapping_shl(255);

type Bank = [Option<Term>];

fn at(bank: &Bank, index: usize) -> Term {
    bank.get(index).copied().flatten().unwrap_or(ZERO)
}

/// The two aligned words that a word at `offset` lies in, if they are constants.
fn around(terms: &Terms, bank: &Bank, offset: usize) -> Option<[U256; 2]> {
    Some([terms.value(at(bank, offset / 32))?, terms.value(at(bank, offset / 32 + 1))?])
}

#[inline(never)]
fn read_unaligned(terms: &mut Terms, bank: &Bank, offset: usize) -> Option<Term> {
    let [high, low] = around(terms, bank, offset)?;
    Some(terms.temporary(straddle_values(high, low, offset % 32)))
}

#[inline(always)]
fn read(terms: &mut Terms, bank: &Bank, offset: usize) -> Option<Term> {
    if offset.is_multiple_of(32) { Some(at(bank, offset / 32)) } else { read_unaligned(terms, bank, offset) }
}

#[inline(never)]
fn write_unaligned(terms: &mut Terms, memory: &mut Bank, offset: usize, value: Term) -> Option<()> {
    let ([high, low], skip) = (around(terms, memory, offset)?, offset % 32);
    let turned = terms.value_of_temporary(value)?.rotate_right(8 * skip);
    memory[offset / 32] = Some(terms.constant(256, splice_values(high, turned, skip, 32)));
    memory[offset / 32 + 1] = Some(terms.constant(256, splice_values(low, turned, 0, skip)));
    Some(())
}

/// `a` was on top of the stack.
#[inline(never)]
fn compute(terms: &mut Terms, opcode: u8, a: Term, b: Term) -> Option<Term> {
    let (x, y) = (terms.value_of_temporary(a)?, terms.value_of_temporary(b)?);
    let value = match opcode {
        ADD => x.wrapping_add(y),
        SUB => x.wrapping_sub(y),
        NOT => !x,
        LT => U256::from(x < y),
        GT => U256::from(x > y),
        SLT => U256::from(x ^ SIGN < y ^ SIGN),
        SGT => U256::from(x ^ SIGN > y ^ SIGN),
        EQ => U256::from(x == y),
        AND => x & y,
        OR => x | y,
        XOR => x ^ y,
        MUL => return terms.fold_temporaries(Op::Mul, a, b),
        DIV => return terms.fold_temporaries(Op::Udiv, a, b),
        SDIV => return terms.fold_temporaries(Op::Sdiv, a, b),
        MOD => return terms.fold_temporaries(Op::Urem, a, b),
        SMOD => return terms.fold_temporaries(Op::Srem, a, b),
        SHL => return terms.fold_temporaries(Op::Shl, b, a),
        SHR => return terms.fold_temporaries(Op::Lshr, b, a),
        SAR => return terms.fold_temporaries(Op::Ashr, b, a),
        _ => return None,
    };
    Some(terms.temporary(value))
}

#[inline(never)]
fn immediate(terms: &mut Terms, code: &[u8], pc: usize, length: usize) -> Option<Term> {
    let bytes = code.get(pc + 1..)?.first_chunk::<32>()?;
    Some(terms.temporary(U256::from_be_bytes(*bytes) >> (256 - 8 * length)))
}

/// Each method changes nothing that `step` could see if it returns `None`.
struct Interpreter<'a, H: Host> {
    terms: &'a mut Terms,
    jumps: Jumps<'a, Evm<H>>,
    code: &'a Code,
    bytes: &'a [u8],
    schedule: &'a Schedule,
    /// The run is in this or a later one.
    fork: Fork,
    pc: usize,
    stack: &'a mut [Term],
    height: usize,
    memory: &'a mut Vec<Option<Term>>,
    memory_size: usize,
    calldata: &'a Bank,
    context: &'a Bank,
    gas_used: u64,
    gas_limit: u64,
    /// The limit, less the cost of memory.
    most_gas: u64,
    steps_left: i64,
}

impl<H: Host> Interpreter<'_, H> {
    #[inline(always)]
    fn peek(&self, depth: usize) -> Option<Term> {
        self.stack.get(self.height.wrapping_sub(depth + 1)).copied()
    }

    /// Ends an instruction of one byte, which takes so many operands.
    #[inline(always)]
    fn give(&mut self, taken: usize, value: Term) -> Option<()> {
        *self.stack.get_mut(self.height - taken)? = value;
        (self.height, self.pc) = (self.height - taken + 1, self.pc + 1);
        Some(())
    }

    #[inline(always)]
    fn push(&mut self, length: usize, value: Term) -> Option<()> {
        self.give(0, value).map(|()| self.pc += length)
    }

    /// `quick` is for small numbers, and may decline.
    #[inline(always)]
    fn binary(&mut self, opcode: u8, quick: impl FnOnce(u64, u64) -> Option<u64>) -> Option<()> {
        let (a, b) = (self.peek(0)?, self.peek(1)?);
        let small = a.as_small().zip(b.as_small()).and_then(|(a, b)| quick(a, b));
        let value = match small.filter(|&value| value < Term::SMALL_LIMIT) {
            Some(value) => Term::small(256, value),
            None => compute(self.terms, opcode, a, b)?,
        };
        self.give(2, value)
    }

    /// What will have been used after this instruction, unless that is too much.
    #[inline(always)]
    fn gas_after(&self, cost: u64) -> Option<u64> {
        Some(self.gas_used + u64::from(*self.code.arrears.get(self.pc)?) - 1 + cost).filter(|&gas| gas <= self.most_gas)
    }

    #[inline(always)]
    fn cost(&self, opcode: u8) -> u64 {
        self.schedule.costs[usize::from(opcode)].into()
    }

    #[inline(always)]
    fn past(&self, target: Term) -> Option<usize> {
        let target = target.as_small()? as usize;
        self.code.target(target).map(|_| target + 1)
    }

    #[inline(always)]
    fn jump(&mut self, taken: usize, cost: u64, to: usize) -> Option<()> {
        self.gas_used = self.gas_after(cost)?;
        self.jumps.take(self.pc as Pc, to as Pc);
        (self.height, self.pc) = (self.height - taken, to);
        (self.steps_left > 0).then_some(())
    }

    /// The offset on top of the stack. `step` would grow memory just as far, so that may be done too early.
    #[inline(always)]
    fn reach(&mut self, length: usize) -> Option<usize> {
        let offset = self.peek(0)?.as_small()? as usize;
        if offset + length > self.memory_size {
            self.memory_size = Some((offset + length).next_multiple_of(32)).filter(|&size| size <= COSTLY_BYTES)?;
            self.most_gas = self.gas_limit.saturating_sub(cost_of_memory(self.memory_size));
        }
        Some(offset)
    }

    #[inline(always)]
    fn store(&mut self) -> Option<()> {
        let (value, gas, offset) = (self.peek(1)?, self.gas_after(self.cost(MSTORE))?, self.reach(32)?);
        if self.memory.len() < (offset + 32).div_ceil(32) {
            self.memory.resize((offset + 32).div_ceil(32), None);
        }
        match offset % 32 {
            0 => self.memory[offset / 32] = Some(self.terms.intern_temporary(value)),
            _ => write_unaligned(self.terms, self.memory, offset, value)?,
        }
        (self.gas_used, self.height, self.pc) = (gas, self.height - 2, self.pc + 1);
        Some(())
    }

    /// Of a key and a slot, as for a mapping.
    #[inline(always)]
    fn hash(&mut self) -> Option<()> {
        self.peek(1).filter(|&length| length == word(64))?;
        let gas = self.gas_after(self.cost(KECCAK256) + self.schedule.params.keccak256_cost(64))?;
        let offset = self.reach(64).filter(|offset| offset.is_multiple_of(32))?;
        let words = [at(self.memory, offset / 32), at(self.memory, offset / 32 + 1)];
        let hash = self.terms.apply_to_pair(Opaque::Keccak as u8, words)?;
        self.gas_used = gas;
        self.give(2, hash)
    }

    #[inline(always)]
    fn give_context(&mut self, slot: Slot) -> Option<()> {
        self.give(0, at(self.context, slot as usize))
    }

    #[inline(always)]
    fn step(&mut self) -> Option<()> {
        self.steps_left -= 1;
        match *self.bytes.get(self.pc)? {
            PUSH0 if self.fork >= Fork::SHANGHAI => self.push(0, ZERO),
            PUSH1 => self.push(1, word((*self.bytes.get(self.pc + 1)?).into())),
            PUSH2 => self.push(2, word(u16::from_be_bytes(*self.bytes.get(self.pc + 1..)?.first_chunk()?).into())),
            opcode @ PUSH3..=PUSH32 => {
                let value = immediate(self.terms, self.bytes, self.pc, immediate_length(opcode))?;
                self.push(immediate_length(opcode), value)
            }
            POP => self.peek(0).map(|_| (self.height, self.pc) = (self.height - 1, self.pc + 1)),
            opcode @ DUP1..=DUP16 => self.give(0, self.peek(usize::from(opcode - DUP1))?),
            opcode @ SWAP1..=SWAP16 => {
                let (top, depth) = (self.peek(0)?, usize::from(opcode - SWAP1) + 1);
                let other = std::mem::replace(self.stack.get_mut(self.height.wrapping_sub(depth + 1))?, top);
                self.give(1, other)
            }
            JUMPDEST => self.jump(0, 0, self.pc + 1),
            JUMP => self.jump(1, self.cost(JUMP), self.past(self.peek(0)?)?),
            JUMPI => {
                let condition = self.peek(1).filter(|condition| condition.is_constant())?;
                let to = if condition.is_zero() { self.pc + 1 } else { self.past(self.peek(0)?)? };
                self.jump(2, self.cost(JUMPI), to)
            }
            ADD => self.binary(ADD, |a, b| Some(a + b)),
            SUB => self.binary(SUB, u64::checked_sub),
            MUL => self.binary(MUL, u64::checked_mul),
            DIV => self.binary(DIV, u64::checked_div),
            MOD => self.binary(MOD, u64::checked_rem),
            LT => self.binary(LT, |a, b| Some((a < b).into())),
            GT => self.binary(GT, |a, b| Some((a > b).into())),
            SLT => self.binary(SLT, |a, b| Some((a < b).into())),
            SGT => self.binary(SGT, |a, b| Some((a > b).into())),
            EQ => self.binary(EQ, |a, b| Some((a == b).into())),
            AND => self.binary(AND, |a, b| Some(a & b)),
            OR => self.binary(OR, |a, b| Some(a | b)),
            XOR => self.binary(XOR, |a, b| Some(a ^ b)),
            opcode @ (SDIV | SMOD) => self.binary(opcode, |_, _| None),
            opcode @ (SHL | SHR | SAR) if self.fork >= Fork::PETERSBURG => self.binary(opcode, |_, _| None),
            ISZERO => self.give(1, word(self.peek(0).filter(|a| a.is_constant())?.is_zero().into())),
            NOT => self.peek(0).and_then(|a| compute(self.terms, NOT, a, ZERO)).and_then(|value| self.give(1, value)),
            MLOAD => {
                let (gas, offset) = (self.gas_after(self.cost(MLOAD))?, self.reach(32)?);
                let value = read(self.terms, self.memory, offset)?;
                self.gas_used = gas;
                self.give(1, value)
            }
            MSTORE => self.store(),
            KECCAK256 => self.hash(),
            CALLDATALOAD if at(self.context, Slot::CalldataLayers as usize) == ZERO => {
                let offset = self.peek(0)?.as_small()? as usize + CALLDATA_SHIFT;
                read(self.terms, self.calldata, offset).and_then(|value| self.give(1, value))
            }
            ADDRESS => self.give_context(Slot::Address),
            CALLER => self.give_context(Slot::Caller),
            CALLVALUE => self.give_context(Slot::Value),
            CALLDATASIZE => self.give_context(Slot::CalldataSize),
            RETURNDATASIZE if self.fork >= Fork::BYZANTIUM => self.give_context(Slot::ReturndataSize),
            _ => None,
        }
    }
}

/// Returns where it has stopped, and how many steps that took.
pub(crate) fn run<H: Host>(evm: &Evm<H>, code: &Code, pc: Pc, run: FastForward<'_, Evm<H>>) -> Option<(Pc, u64)> {
    let FastForward { terms, frame, jumps, is_metered, most_steps } = run;
    let (bytes, fork) = (code.unwatched()?, *evm.forks.start());
    let [memory, calldata, context] = frame.banks.get_disjoint_mut([MEMORY, CALLDATA, CONTEXT]).ok()?;
    let context = Rc::make_mut(context.as_mut()?);
    if [Slot::MemoryLayers, Slot::Pause, Slot::Inspection].iter().any(|&slot| at(context, slot as usize) != ZERO) {
        return None;
    }
    let gas_used = at(context, Slot::GasUsed as usize).as_small().filter(|&gas| gas < Term::SMALL_LIMIT / 2)?;
    let gas_limit =
        if is_metered { terms.value(at(context, Slot::GasLimit as usize))?.saturating_to() } else { u64::MAX };
    let memory_size = at(context, Slot::MemorySize as usize).as_small().filter(|&size| size >> 32 == 0)? as usize;
    let height = frame.stack.len();
    frame.stack.resize((height + HEADROOM).min(Evm::<H>::MOST_STACK_ITEMS), ZERO);
    let mut interpreter = Interpreter {
        terms: &mut *terms,
        jumps,
        code,
        bytes,
        schedule: Schedule::of(fork),
        fork,
        pc: pc as usize,
        stack: &mut frame.stack,
        height,
        memory: Rc::make_mut(memory.get_or_insert_with(|| Rc::new(Vec::with_capacity(USUAL_WORDS)))),
        memory_size,
        calldata: calldata.as_ref().map_or(&[], |bank| bank),
        context,
        gas_used,
        gas_limit,
        most_gas: gas_limit.saturating_sub(cost_of_memory(memory_size)),
        steps_left: most_steps as i64,
    };
    while interpreter.step().is_some() {}
    let Interpreter { pc, height, memory_size, gas_used, steps_left, .. } = interpreter;
    frame.stack.truncate(height);
    terms.drop_temporaries(&mut frame.stack);
    if is_metered {
        context[Slot::GasUsed as usize] = Some(Term::small(256, gas_used));
    }
    if context.len() <= Slot::MemorySize as usize {
        context.resize(Slot::MemorySize as usize + 1, None);
    }
    context[Slot::MemorySize as usize] = Some(word(memory_size));
    Some((pc as Pc, (most_steps as i64 - steps_left - 1) as u64))
}
