//! What each instruction means: control here, and one file for each other family.

pub mod floats;
pub mod integers;
pub mod memory;
mod numeric;
mod table;

use crate::Value;
use crate::instruction::{Branch, Instruction, LOCALS, Trap};
use crate::machine::{Cell, Context, Event, Exit, Fault, Outcome, Purpose, Wasm, all_shown, fail, operands};
use everypath_exec::{Flow, Pc, Step, Stop};
use everypath_term::Term;
use std::sync::PoisonError;

fn pop_many(cx: Context<'_, '_>, count: usize) -> Vec<Term> {
    let mut values: Vec<Term> = (0..count).map(|_| cx.pop()).collect();
    values.reverse();
    values
}

#[inline]
fn take(cx: Context<'_, '_>, branch: Branch) -> Flow<Wasm> {
    if branch.drop > 0 {
        let kept = pop_many(cx, branch.keep as usize);
        pop_many(cx, branch.drop as usize);
        kept.into_iter().for_each(|value| cx.push(value));
    }
    Flow::Jump(branch.target)
}

#[inline]
fn pop_truth(cx: Context<'_, '_>) -> Result<bool, Stop> {
    let value = cx.pop();
    let condition = cx.terms.is_nonzero(value);
    cx.decide(condition)
}

fn branch_by_table(cx: Context<'_, '_>, branches: &[Branch]) -> Result<Flow<Wasm>, Fault> {
    let index = cx.pop();
    let (mut low, mut high) = (0, branches.len() - 1);
    // By halves, so that a table of n targets takes paths of length log n.
    while branches[low..high].iter().any(|branch| branch.target != branches[high].target) {
        let middle = (low + high).div_ceil(2);
        let is_below = cx.terms.ult(index, Term::small(32, middle as u64));
        (low, high) = if cx.decide(is_below)? { (low, middle - 1) } else { (middle, high) };
    }
    Ok(take(cx, branches[high]))
}

fn call(wasm: &Wasm, cx: Context<'_, '_>, function: u32) -> Result<Flow<Wasm>, Fault> {
    let arguments = pop_many(cx, wasm.program.signature(function).parameters.len());
    wasm.call(cx, function, arguments)
}

#[inline]
pub fn step(wasm: &Wasm, function: u32, pc: Pc, cx: Context<'_, '_>) -> Result<Flow<Wasm>, Fault> {
    let program = &wasm.program;
    match program.functions[function as usize].code[pc as usize] {
        Instruction::Br(branch) => return Ok(take(cx, branch)),
        Instruction::BrIf(branch) => return Ok(if pop_truth(cx)? { take(cx, branch) } else { Flow::Jump(pc + 1) }),
        Instruction::BrUnless(branch) => return Ok(if pop_truth(cx)? { Flow::Jump(pc + 1) } else { take(cx, branch) }),
        Instruction::BrTable(ref branches) => return branch_by_table(cx, branches),
        Instruction::Return => {
            let kinds = &program.signature(function).results;
            let results = pop_many(cx, kinds.len());
            if cx.is_tracing() {
                cx.observe(|cx| Event::Return(all_shown(cx.terms, kinds, &results)));
            }
            return Ok(Flow::Exit(Exit::Return, results.into()));
        }
        Instruction::Trap(trap) => return Err(trap.into()),
        Instruction::Call(callee) | Instruction::Record(callee) => return call(wasm, cx, callee),
        Instruction::CallIndirect { table, signature } => {
            let callee = table::callee(cx, table)?;
            return match program.functions.get(callee as usize) {
                Some(function) if function.signature == signature => call(wasm, cx, callee),
                _ => Err(Trap::TypeMismatch.into()),
            };
        }
        Instruction::Host(host) => host.run(wasm, cx)?,
        Instruction::Model(model, _) if model.run(program, cx)? => {}
        Instruction::Model(_, original) => return call(wasm, cx, original),
        Instruction::Unsupported(ref what) => return Err(Stop::unsupported(what.clone()).into()),
        Instruction::Drop => _ = cx.pop(),
        Instruction::Select => {
            let [a, b, selector] = operands(cx);
            let is_zero = cx.terms.is_zero(selector);
            let chosen = cx.terms.ite(is_zero, b, a);
            cx.push(chosen);
        }
        Instruction::Const(width, bits) => {
            let constant = cx.terms.number(width, bits);
            cx.push(constant);
        }
        Instruction::ZeroWideLocals(ref locals) => {
            locals.iter().cloned().flatten().for_each(|local| cx.set_local(LOCALS, local as usize, Term::zero(64)));
        }
        Instruction::LocalGet(bank, index) => {
            let value = cx.local(bank, index as usize);
            cx.push(value);
        }
        Instruction::LocalSet(bank, index) => {
            let value = cx.pop();
            cx.set_local(bank, index as usize, value);
        }
        Instruction::LocalTee(bank, index) => cx.set_local(bank, index as usize, cx.peek(0)),
        Instruction::GlobalGet(global) => {
            let value = cx.get(Cell::Global(global));
            cx.push(value);
        }
        Instruction::GlobalSet(global) => {
            let value = cx.pop();
            cx.set(Cell::Global(global), value);
        }
        Instruction::Unary(op) => {
            let operand = cx.pop();
            let result = numeric::unary(wasm, cx, op, operand)?;
            cx.push(result);
        }
        Instruction::Binary(op) => {
            let [a, b] = operands(cx);
            let result = numeric::binary(wasm, cx, op, a, b)?;
            cx.push(result);
        }
        Instruction::Load { access, width, is_signed } => memory::load(cx, access, width, is_signed)?,
        Instruction::Store { access, is_float } => memory::store(wasm, cx, access, is_float)?,
        Instruction::Memory(memory, op) => memory::run(program, cx, memory, op)?,
        Instruction::Table(table, op) => table::run(program, cx, table, op)?,
        Instruction::DropData(segment) => cx.set(Cell::DataIsDropped(segment), Term::TRUE),
        Instruction::DropElements(segment) => cx.set(Cell::ElementsAreDropped(segment), Term::TRUE),
        Instruction::Input(input) => {
            let (parameter, scalar) = &program.inputs[input as usize];
            let value = parameter.choose(cx, scalar.as_ref())?;
            cx.push(value);
        }
        Instruction::RequireLaw if pop_truth(cx)? => {}
        Instruction::RequireLaw => return Ok(fail(cx, "the law returned zero".into())),
    }
    Ok(Flow::Next(pc + 1))
}

pub fn resume(wasm: &Wasm, function: u32, pc: Pc, exit: Exit, results: &[Term], cx: Context<'_, '_>) -> Step<Wasm> {
    match (&wasm.program.functions[function as usize].code[pc as usize], &wasm.purpose, exit) {
        (&Instruction::Record(callee), Purpose::Execute(outcomes, _), _) => {
            let value = |(&kind, &term)| Value { kind, bits: cx.terms.value(term).expect("a constant").to() };
            let outcome: Outcome = match exit {
                Exit::Return => Ok(wasm.program.signature(callee).results.iter().zip(results).map(value).collect()),
                Exit::Trap(trap) => Err(trap),
            };
            outcomes.lock().unwrap_or_else(PoisonError::into_inner).push(outcome);
        }
        (_, _, Exit::Return) => results.iter().for_each(|&result| cx.push(result)),
        (_, Purpose::Compare(comparison), Exit::Trap(trap)) if function == comparison.set_up() => {
            return Ok(fail(cx, format!("a module cannot be instantiated: {trap}")));
        }
        _ => return Ok(Flow::Exit(exit, [].into())),
    }
    Ok(Flow::Next(pc + 1))
}
