//! Calls two instances in turn, and fails where they differ.
//!
//! A call that leaves both instances as they were says all about its export. After any other, a further call is
//! chosen, up to a bound. A trap ends only its call: the host may read what it left, and call again.

use crate::exports::{Pair, Shared};
use everypath_exec::{Flow, Pc, Step, Stop};
use everypath_term::{Op, Sort, Term};
use everypath_wasm::instruction::{LOCALS, PARAMETERS};
use everypath_wasm::instructions::floats::as_number;
use everypath_wasm::machine::{Cell, Context, Event, Exit, Fault, Harness, Wasm, all_shown, fail, shown};
use everypath_wasm::{Kind, Parameter};
use std::ops::Range;

/// The bank that holds the cells as instantiation left them.
const FRESH: usize = 2;

const STACK_IS_SCRATCH: &str = "nothing relies on what a call leaves in the 64 kB below the stack pointer";

const NANS_ARE_ALIKE: &str = "the host does not tell one NaN from another";

pub struct Comparison {
    pub set_up: u32,
    pub files: [String; 2],
    pub pairs: Vec<Pair>,
    /// Everything that a call can change.
    pub cells: Vec<Cell>,
    pub shared: Vec<Shared>,
    pub mismatches: Vec<String>,
    pub stacks: Vec<(Cell, Range<u64>)>,
}

/// Whether two values are the same, with all NaNs alike. Of references to functions, it tells only null from others.
fn same_value(cx: Context<'_, '_>, kind: Kind, a: Term, b: Term) -> Result<Term, Stop> {
    let terms = &mut *cx.terms;
    Ok(match kind {
        Kind::F32 | Kind::F64 => {
            let (bits_differ, [a, b]) = (terms.ne(a, b), [a, b].map(|value| as_number(terms, value)));
            let nans = [terms.is_nan(a), terms.is_nan(b)];
            let (both_nan, equal) = (terms.all(nans), terms.eq(a, b));
            let (same, is_excused) = (terms.or(both_nan, equal), terms.and(both_nan, bits_differ));
            cx.note_if(a, is_excused, NANS_ARE_ALIKE)?;
            same
        }
        Kind::FuncRef => {
            let [a, b] = [a, b].map(|reference| terms.is_zero(reference));
            terms.eq(a, b)
        }
        _ => terms.eq(a, b),
    })
}

impl Comparison {
    /// Whether each two of `values` are the same. Two functions are if they are a pair, which is a property of its own.
    fn are_same(&self, cx: Context<'_, '_>, kind: Kind, values: &[[Term; 2]]) -> Result<bool, Stop> {
        let same: Vec<Term> = values.iter().map(|&[a, b]| same_value(cx, kind, a, b)).collect::<Result<_, _>>()?;
        let same = cx.terms.all(same);
        if !cx.decide(same)? {
            return Ok(false);
        }
        for references in values.iter().filter(|_| kind == Kind::FuncRef) {
            let known = self.pairs.iter().map(|pair| pair.functions.map(|function| u64::from(function) + 1));
            let is_it = |known: [u64; 2]| cx.terms.all_equal(references, &known.map(|it| Term::small(32, it)));
            let cases: Vec<Term> = known.chain([[0, 0]]).map(is_it).collect();
            let is_known = cx.terms.any(cases);
            if !cx.decide(is_known)? {
                return Err(Stop::unsupported("functions that both do not export at first are not compared"));
            }
        }
        Ok(true)
    }

    /// How the instances differ before any call, as a sentence.
    fn initial_difference(&self, cx: Context<'_, '_>) -> Result<Option<String>, Stop> {
        let [first, second] = &self.files;
        if let Some(mismatch) = self.mismatches.first() {
            return Ok(Some(mismatch.clone()));
        }
        for Shared { what, cells, kind } in &self.shared {
            let values = cells.map(|cell| cx.get(cell));
            let found = match values[0].is_array() {
                true => {
                    self.first_unequal(cx, cells, *kind, values)?.map(|(at, items)| (format!("{what} at {at}"), items))
                }
                false => (!self.are_same(cx, *kind, &[values])?).then(|| (what.clone(), values)),
            };
            if let Some((what, values)) = found {
                let spell = |value: Term| shown(cx.terms, *kind, value);
                return Ok(Some(format!(
                    "{what} is {} in {first}, but {} in {second}",
                    spell(values[0]),
                    spell(values[1])
                )));
            }
        }
        Ok(None)
    }

    /// The index and the items. Nothing is asked of a solver, as a memory may hold megabytes.
    fn first_unequal(
        &self,
        cx: Context<'_, '_>,
        cells: &[Cell; 2],
        kind: Kind,
        arrays: [Term; 2],
    ) -> Result<Option<(u64, [Term; 2])>, Stop> {
        if arrays[0] == arrays[1] && kind != Kind::FuncRef {
            return Ok(None);
        }
        let unknown = || Stop::unsupported("what instantiation writes depends on the bits of a NaN");
        for index in cx.terms.extents(arrays).ok_or_else(unknown)?.into_iter().flatten() {
            cx.terms.tick();
            let [a, b] = arrays.map(|array| cx.terms.constant_at(array, Term::small(32, index)).ok_or_else(unknown));
            let items = [a?, b?].map(|item| Term::small(32, item));
            if (items[0] == items[1] && kind != Kind::FuncRef) || self.are_same(cx, kind, &[items])? {
                continue;
            }
            // Data is no scratch, though it may lie where the other module has its stack.
            let is_stack = |cell: &Cell| self.stacks.iter().any(|(own, stack)| own == cell && stack.contains(&index));
            if !cells.iter().zip(items).all(|(cell, item)| item.is_zero() || is_stack(cell)) {
                return Ok(Some((index, items)));
            }
            cx.note(STACK_IS_SCRATCH);
        }
        Ok(None)
    }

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
            _ => {}
        }
        let kinds = &wasm.program.signature(pair.functions[0]).results;
        let before: Vec<Term> = (0..results.len()).map(|index| cx.local(LOCALS, 1 + index)).collect();
        for ((&kind, &a), &b) in kinds.iter().zip(&before).zip(results) {
            if !self.are_same(cx, kind, &[[a, b]])? {
                let [a, b] = [&before[..], results].map(|values| all_shown(cx.terms, kinds, values).join(", "));
                return Ok(Some(format!("returns {a} in {first} and {b} in {second}")));
            }
        }
        for Shared { what, cells, kind } in &self.shared {
            if !self.is_left_same(cx, cells, *kind, probe)? {
                let ending = if exit == Exit::Return { "" } else { "traps in both, but " };
                return Ok(Some(format!("{ending}leaves {what} different")));
            }
        }
        Ok(None)
    }

    /// What no call has changed is left to the comparison before any call.
    fn is_left_same(&self, cx: Context<'_, '_>, cells: &[Cell; 2], kind: Kind, probe: Term) -> Result<bool, Stop> {
        let (values, fresh) = (cells.map(|cell| cx.get(cell)), cells.map(|cell| self.fresh(cx, cell)));
        if values == fresh {
            return Ok(true);
        } else if !values[0].is_array() {
            return self.are_same(cx, kind, &[values]);
        }
        let written: Vec<Term> = cells.iter().flat_map(|&cell| self.written(cx, cell, probe)).collect();
        if let Cell::Memory(_) = cells[0] {
            let same = self.agree_at(cx, cells, values, written);
            return cx.decide(same);
        }
        let entries: Vec<[Term; 2]> =
            written.iter().map(|&at| values.map(|table| cx.terms.select(table, at))).collect();
        self.are_same(cx, kind, &entries)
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
        if first as usize == self.pairs.len() {
            return Ok(self.initial_difference(cx)?.map_or(Flow::Exit(Exit::Return, [].into()), |how| fail(cx, how)));
        }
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
            let [own, other] = pair.functions.map(|it| wasm.program.functions[it as usize].parameter_types.get(index));
            let scalar = own.filter(|_| own == other).and_then(Option::as_ref);
            let value = Parameter { name, kind: parameter.kind }.choose(cx, scalar)?;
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
        if cx.decide(has_changed)? {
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
