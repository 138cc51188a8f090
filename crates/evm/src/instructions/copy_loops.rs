//! Loops that copy or clear one word each time round, as compilers write them for `bytes` and arrays. In a run that
//! covers every length, such a loop is done in one step.
//!
//! The body is run once on variables. If each item of the stack grows by a constant, the state after any number of
//! iterations follows from that. Any other loop is left to the engine.

use super::loop_body::{Access, Body};
use super::memory::calldata_position;
use super::storage::require_writable;
use crate::frame::{self, CALLDATA, MEMORY, own_account};
use crate::layers::{self, FAR, Layer, in_order, is_wide};
use crate::machine::Trap;
use crate::opcode::*;
use crate::{Cell, Code, Cx, Host, ONE, ZERO, word};
use everypath_exec::{Abstraction, Pc, Stop};
use everypath_term::{Op, Sort, Substitution, Term, U256};

/// All iterations of a loop that is about to go round.
struct Run<'b> {
    body: &'b Body,
    /// From the body's variables to their values in the first iteration.
    first: Substitution,
    count: Term,
    /// Of as many words.
    bytes: Term,
}

/// Where a run reads.
enum Source {
    Nothing,
    /// They begin at zero.
    Layers(Vec<Layer>),
    /// An array of words, and the first index.
    Words(Term, Term),
}

/// `condition` and `target` were popped for the `JUMPI` at `pc`. Returns where to go on, if the loop is over.
#[inline(never)]
pub fn skip<H: Host>(
    evm: &crate::Evm<H>,
    code: &Code,
    (pc, target): (Pc, Term),
    condition: Term,
    cx: &mut Cx<'_, H>,
) -> Result<Option<bool>, Trap> {
    let is_loop = *code.is_copy_loop(pc).get_or_init(|| Body::find(evm, code, pc, target, cx).is_some());
    if !is_loop || cx.is_metered() || !H::covers_every_length(cx)? || cx.abstraction()? != Abstraction::None {
        return Ok(None);
    }
    let Some(body) = Body::find(evm, code, pc, target, cx) else { return Ok(None) };
    let goes_round = if body.is_taken { condition } else { cx.terms.not(condition) };
    if !cx.decide(goes_round)? || !cx.reserve(body.items.len(), body.growth)? {
        return Ok(None);
    }
    let Some(mut run) = Run::of(&body, cx)? else { return Ok(cx.confirm_path().map(|()| None)?) };
    if run.transfer(code, cx)?.is_none() {
        return Ok(None);
    }
    let last = cx.terms.sub(run.count, ONE);
    let mut in_last = body.values_in(last, cx);
    for (depth, &(_, stride)) in body.items.iter().enumerate().filter(|(_, (_, stride))| *stride != Some(ZERO)) {
        let value = match (stride, body.left[depth]) {
            (Some(stride), _) => {
                let growth = if stride == word(32) { run.bytes } else { cx.terms.mul(run.count, stride) };
                cx.terms.add(cx.peek(depth), growth)
            }
            (None, Some(left)) => in_last.apply(cx.terms, left),
            // Compilers leave what was last loaded in a slot that is not read again.
            (None, None) => cx.unknown(Sort::Bits(256))?,
        };
        cx.replace(depth, value);
    }
    Ok(Some(!body.is_taken))
}

impl<'b> Run<'b> {
    fn of<H: Host>(body: &'b Body, cx: &mut Cx<'_, H>) -> Result<Option<Run<'b>>, Stop> {
        let values = body.items.iter().enumerate().map(|(depth, &(item, _))| (item, cx.peek(depth)));
        let mut first: Substitution = values.collect();
        let [next, limit] = [body.counter, body.limit].map(|term| first.apply(cx.terms, term));
        let counter = cx.terms.sub(next, body.step);
        let distance = cx.terms.sub(limit, counter);
        let conditions = [cx.terms.ult(counter, limit), cx.terms.ult(distance, word(FAR))];
        let may_wrap = cx.range(limit).high.checked_add(U256::from(32)).is_none();
        if may_wrap || !is_wide(cx, distance)? || !cx.decide(conditions[0])? || !cx.decide(conditions[1])? {
            return Ok(None);
        }
        let bytes = match (body.step == ONE, cx.terms.range(distance).maybe.trailing_zeros() >= 5) {
            (true, _) => cx.terms.mul(distance, word(32)),
            (false, true) => distance,
            (false, false) => {
                let (padded, whole_words) = (cx.terms.add(distance, word(31)), cx.terms.complement(word(31)));
                cx.terms.binary(Op::And, padded, whole_words)
            }
        };
        let count = if body.step == ONE { distance } else { cx.terms.binary(Op::Lshr, bytes, word(5)) };
        Ok((cx.range(bytes).high < U256::from(FAR)).then_some(Run { body, first, count, bytes }))
    }

    fn start<H: Host>(&mut self, access: Access, cx: &mut Cx<'_, H>) -> Term {
        self.first.apply(cx.terms, access.place)
    }

    fn source<H: Host>(&mut self, code: &Code, cx: &mut Cx<'_, H>) -> Result<Source, Trap> {
        let Some(load) = self.body.load else { return Ok(Source::Nothing) };
        let start = self.start(load, cx);
        let (bank, start) = match load.opcode {
            SLOAD => return Ok(own_account(cx).map(|own| Source::Words(cx.get(Cell::Storage(own)), start))?),
            MLOAD => (MEMORY, frame::reach(cx, code, start, self.bytes)?),
            _ => (CALLDATA, calldata_position(cx, start)?),
        };
        let layers = layers::read_open(cx, bank, start, self.bytes)?.layers;
        Ok(match layers[..] {
            [only] if cx.terms.range(only.origin).maybe.trailing_zeros() >= 5 => {
                let skipped = cx.terms.neg(only.origin);
                Source::Words(only.source, cx.terms.binary(Op::Lshr, skipped, word(5)))
            }
            _ => Source::Layers(layers),
        })
    }

    /// Does all the loads and stores. `None`, with nothing written, if that cannot be done at once.
    fn transfer<H: Host>(&mut self, code: &Code, cx: &mut Cx<'_, H>) -> Result<Option<()>, Trap> {
        let &Body { load, store, .. } = self.body;
        let opcodes = [load, store].map(|access| access.map_or(STOP, |access| access.opcode));
        if opcodes.iter().any(|opcode| matches!(*opcode, SLOAD | SSTORE)) && H::watches_storage(own_account(cx)?, cx)? {
            return Ok(None);
        } else if let (Some(load), Some(store), [MLOAD, MSTORE]) = (load, store, opcodes) {
            let [from, to] = [load, store].map(|access| self.start(access, cx));
            let [from, to] = [frame::reach(cx, code, from, self.bytes)?, frame::reach(cx, code, to, self.bytes)?];
            let end = cx.terms.add(from, self.bytes);
            // Otherwise it would read what it has written.
            if !in_order(cx, end, to)? && !in_order(cx, to, from)? {
                return Ok(None);
            }
        }
        // One copy would read zeros from so far on, but the loop's offset may wrap and come back.
        if let Some(load) = load.filter(|load| load.opcode == CALLDATALOAD) {
            let start = self.start(load, cx);
            let is_near = cx.terms.ult(start, word(FAR));
            if !cx.decide(is_near)? {
                return Ok(None);
            }
        }
        let source = self.source(code, cx)?;
        let (element, stored) = self.any_iteration(&source, cx);
        let Some(stored) = stored else { return Ok(None) };
        let Some(store) = store else { return Ok(Some(())) };
        let (to, is_copy) = (self.start(store, cx), load.is_some() && stored == element);
        let source = match is_copy {
            true => source,
            false if stored.is_constant() => Source::Words(cx.terms.filled(256, stored), ZERO),
            false => return Ok(None),
        };
        let layers = match (store.opcode, source) {
            (SSTORE, Source::Words(array, from)) if opcodes[0] != SLOAD => {
                let cell = own_account(cx).map(Cell::Storage)?;
                let storage = cx.get(cell);
                if cx.terms.sort(array) != cx.terms.sort(storage) {
                    return Ok(None);
                }
                require_writable(cx)?;
                let storage = cx.terms.copy(storage, to, array, from, self.count);
                cx.set(cell, storage);
                return Ok(Some(()));
            }
            (MSTORE, Source::Words(array, from)) if is_copy && opcodes[0] == SLOAD => {
                // A slot is too large a number for a position in bytes.
                let zeros = cx.terms.filled(256, ZERO);
                let source = cx.terms.copy(zeros, ZERO, array, from, self.count);
                vec![Layer { start: ZERO, end: self.bytes, origin: ZERO, source }]
            }
            (MSTORE, Source::Words(source, from)) => {
                let skipped = cx.terms.mul(from, word(32));
                vec![Layer { start: ZERO, end: self.bytes, origin: cx.terms.neg(skipped), source }]
            }
            (MSTORE, Source::Layers(layers)) => layers,
            _ => return Ok(None),
        };
        let to = frame::reach(cx, code, to, self.bytes)?;
        for layer in layers {
            let layer = layer.shifted(cx.terms, to);
            layers::push(cx, MEMORY, layer)?;
        }
        Ok(Some(()))
    }

    /// What an iteration loads, and what it stores. That is `None` unless every iteration passes the body's checks.
    fn any_iteration<H: Host>(&mut self, source: &Source, cx: &mut Cx<'_, H>) -> (Term, Option<Term>) {
        let (body, number) = (self.body, Body::iteration(cx.terms));
        let element = match *source {
            Source::Words(array, from) => {
                let index = cx.terms.add(from, number);
                let element = cx.terms.select(array, index);
                cx.terms.resize(element, 256)
            }
            _ => body.loaded,
        };
        let mut values = body.values_in(number, cx);
        values.insert(body.loaded, element);
        let [checks, stored] = [body.checks, body.stored].map(|term| values.apply(cx.terms, term));
        let is_same = cx.terms.eq(stored, element);
        let stored = if holds_for_each(is_same, element, cx) { element } else { stored };
        (element, holds_for_each(checks, element, cx).then_some(stored))
    }
}

/// Whether `condition` plainly holds, or does for both values of an `element` that is one bit.
fn holds_for_each<H: Host>(condition: Term, element: Term, cx: &mut Cx<'_, H>) -> bool {
    let bit = cx.terms.matching(element, Op::Concat).filter(|[top, _]| *top == Term::zero(255));
    [0, 1].into_iter().all(|value| {
        let mut case = Substitution::from_iter(bit.map(|[_, bit]| (bit, Term::small(1, value))));
        let condition = case.apply(cx.terms, condition);
        !cx.range(condition).low.is_zero()
    })
}
