//! Calls two instances in turn, and fails where they differ.
//!
//! A call that leaves both instances as they were says all about its export. After any other, a further call is
//! chosen, up to a bound.

use everypath_exec::{Flow, Pc, Step, Stop};
use everypath_term::{Op, Sort, Term, Terms};
use everypath_wasm::instruction::{LOCALS, PARAMETERS};
use everypath_wasm::instructions::floats::as_number;
use everypath_wasm::machine::{Cell, Context, Event, Exit, Fault, Harness, Wasm, all_shown, fail};
use everypath_wasm::{Kind, Parameter};
use std::ops::Range;

/// The bank that holds the cells as instantiation left them.
const FRESH: usize = 2;

const STACK_IS_SCRATCH: &str = "nothing relies on what a call leaves in the 64 kB below the stack pointer";

pub struct Pair {
    pub name: String,
    pub functions: [u32; 2],
    pub parameters: Vec<Parameter>,
}

pub struct Comparison {
    pub set_up: u32,
    pub files: [String; 2],
    pub pairs: Vec<Pair>,
    /// Everything that a call can change.
    pub cells: Vec<Cell>,
    /// The cells that both export, with what to call them.
    pub shared: Vec<(String, [Cell; 2], Kind)>,
    pub stacks: Vec<(Cell, Range<u64>)>,
}

/// Whether two values are the same, with all NaNs alike.
fn same_value(terms: &mut Terms, kind: Kind, a: Term, b: Term) -> Term {
    match kind {
        Kind::F32 | Kind::F64 => {
            let [a, b] = [a, b].map(|value| as_number(terms, value));
            let nans = [terms.is_nan(a), terms.is_nan(b)];
            let (both_nan, equal) = (terms.all(nans), terms.eq(a, b));
            terms.or(both_nan, equal)
        }
        Kind::FuncRef => {
            let [a, b] = [a, b].map(|reference| terms.is_zero(reference));
            terms.eq(a, b)
        }
        _ => terms.eq(a, b),
    }
}

impl Comparison {
    /// The program counter holds how many calls came before, which pair is called, and in which module.
    fn place(&self, first: u32, pc: Pc) -> (u32, &Pair, usize) {
        let (earlier, pair) = (pc / 2 / self.pairs.len() as u32, pc as usize / 2 % self.pairs.len());
        (earlier, &self.pairs[if earlier == 0 { first as usize } else { pair }], pc as usize % 2)
    }

    /// Completes a sentence about the export.
    fn difference(
        &self,
        wasm: &Wasm,
        pair: &Pair,
        exit: Exit,
        results: &[Term],
        probe: Term,
        cx: Context<'_, '_>,
    ) -> Result<Option<String>, Stop> {
        let [first, second] = &self.files;
        let first_returned = cx.local(LOCALS, 0);
        match (cx.decide(first_returned)?, exit) {
            (false, Exit::Return) => return Ok(Some(format!("traps in {first} but not in {second}"))),
            (true, Exit::Trap(_)) => return Ok(Some(format!("traps in {second} but not in {first}"))),
            (false, Exit::Trap(_)) => return Ok(None),
            (true, Exit::Return) => {}
        }
        let kinds = &wasm.program.signature(pair.functions[0]).results;
        let before: Vec<Term> = (0..results.len()).map(|index| cx.local(LOCALS, 1 + index)).collect();
        for (index, &kind) in kinds.iter().enumerate() {
            let same = same_value(cx.terms, kind, before[index], results[index]);
            if !cx.decide(same)? {
                let [a, b] = [&before[..], results].map(|values| all_shown(cx.terms, kinds, values).join(", "));
                return Ok(Some(format!("returns {a} in {first} and {b} in {second}")));
            } else if kind == Kind::FuncRef && !results[index].is_zero() {
                return Err(Stop::unsupported("references to functions are not compared"));
            }
        }
        for (what, cells, kind) in &self.shared {
            let [a, b] = cells.map(|cell| cx.get(cell));
            let same = if a.is_array() {
                let written: Vec<Term> = cells.iter().flat_map(|&cell| self.written(cx, cell, probe)).collect();
                self.agree_at(cx, cells, [a, b], written)
            } else if let Cell::Pages(_) = cells[0] {
                let [fresh_a, fresh_b] = cells.map(|cell| self.fresh(cx, cell));
                let (growth_a, growth_b) = (cx.terms.sub(a, fresh_a), cx.terms.sub(b, fresh_b));
                cx.terms.eq(growth_a, growth_b)
            } else {
                same_value(cx.terms, *kind, a, b)
            };
            if !cx.decide(same)? {
                return Ok(Some(format!("leaves {what} different")));
            }
        }
        Ok(None)
    }

    fn fresh(&self, cx: Context<'_, '_>, cell: Cell) -> Term {
        cx.local(FRESH, self.cells.iter().position(|&other| other == cell).expect("every cell is listed"))
    }

    /// The indices at which an array was written since instantiation. `probe` stands for any, if they are not known.
    fn written(&self, cx: Context<'_, '_>, cell: Cell, probe: Term) -> Vec<Term> {
        let (fresh, now) = (self.fresh(cx, cell), cx.get(cell));
        let arrays = cx.terms.below(&[now], |_, term| term.is_array() && term != fresh);
        let mut indices: Vec<Term> = (arrays.into_iter())
            .filter(|&array| cx.terms.op(array) != Some(Op::Ite))
            .map(|array| cx.terms.matching(array, Op::Store).map_or(probe, |[_, index, _]| index))
            .collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    fn agree_at(&self, cx: Context<'_, '_>, cells: &[Cell], [a, b]: [Term; 2], indices: Vec<Term>) -> Term {
        let mut agreements = Vec::new();
        for index in indices {
            let (x, y) = (cx.terms.select(a, index), cx.terms.select(b, index));
            let mut reasons = vec![cx.terms.eq(x, y)];
            for (_, stack) in self.stacks.iter().filter(|(cell, _)| cells.contains(cell)) {
                let offset = cx.terms.sub(index, Term::small(32, stack.start));
                let is_scratch = cx.terms.ult(offset, Term::small(32, stack.end - stack.start));
                if is_scratch != Term::FALSE {
                    cx.note(STACK_IS_SCRATCH);
                }
                reasons.push(is_scratch);
            }
            agreements.push(cx.terms.any(reasons));
        }
        cx.terms.all(agreements)
    }

    fn has_changed(&self, cx: Context<'_, '_>, index: usize, probe: Term) -> Term {
        let cell = self.cells[index];
        let (fresh, now) = (cx.local(FRESH, index), cx.get(cell));
        let same = if now.is_array() {
            let written = self.written(cx, cell, probe);
            self.agree_at(cx, &[cell], [fresh, now], written)
        } else {
            cx.terms.eq(fresh, now)
        };
        cx.terms.not(same)
    }
}

impl Harness for Comparison {
    fn set_up(&self) -> u32 {
        self.set_up
    }

    fn step(&self, wasm: &Wasm, first: u32, pc: Pc, cx: Context<'_, '_>) -> Result<Flow<Wasm>, Fault> {
        let (earlier, pair, side) = self.place(first, pc);
        if pc == 0 {
            for (index, &cell) in self.cells.iter().enumerate() {
                let fresh = cx.get(cell);
                cx.set_local(FRESH, index, fresh);
            }
        }
        for (index, parameter) in pair.parameters.iter().enumerate().filter(|_| side == 0) {
            let later = || format!("{} of call {}, to {}", parameter.name, earlier + 1, pair.name);
            let name = if earlier == 0 { parameter.name.clone() } else { later() };
            let value = Parameter { name, kind: parameter.kind }.choose(cx)?;
            cx.set_local(PARAMETERS, index, value);
        }
        cx.observe(|_| Event::Restart(format!("in {}:", self.files[side])));
        let arguments = (0..pair.parameters.len()).map(|index| cx.local(PARAMETERS, index)).collect();
        wasm.call(cx, pair.functions[side], arguments)
    }

    fn resume(&self, wasm: &Wasm, first: u32, pc: Pc, exit: Exit, results: &[Term], cx: Context<'_, '_>) -> Step<Wasm> {
        let (earlier, pair, side) = self.place(first, pc);
        if let Exit::Trap(trap) = exit {
            cx.observe(|_| Event::Remark(format!("trap: {trap}")));
        }
        if side == 0 {
            cx.set_local(LOCALS, 0, Term::bool(exit == Exit::Return));
            results.iter().enumerate().for_each(|(index, &result)| cx.set_local(LOCALS, 1 + index, result));
            return Ok(Flow::Next(pc + 1));
        }
        let probe = cx.input(Sort::Bits(32))?;
        if let Some(difference) = self.difference(wasm, pair, exit, results, probe, cx)? {
            return Ok(fail(cx, format!("{} {difference}", pair.name)));
        }
        let changes: Vec<Term> = (0..self.cells.len()).map(|index| self.has_changed(cx, index, probe)).collect();
        let has_changed = cx.terms.any(changes);
        // A trap ends a program, so nothing is called after one.
        if exit == Exit::Return && cx.decide(has_changed)? {
            let most = if cx.round() == 0 { 2 } else { 3 };
            let choices: Vec<u64> = (0..=if earlier + 1 < most { self.pairs.len() as u64 } else { 0 }).collect();
            let beyond = || Stop::Cut(format!("at most {most} calls in a row that change the instances").into());
            if let Some(next) = cx.choose(&choices, beyond)?.checked_sub(1) {
                return Ok(Flow::Next(((earlier + 1) * self.pairs.len() as u32 + next as u32) * 2));
            }
        }
        Ok(Flow::Exit(Exit::Return, [].into()))
    }
}
