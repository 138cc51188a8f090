//! One frame that takes the inputs, runs each program, and checks what is claimed.

use crate::instructions::execute;
use crate::laws::{self, Evaluation, Number};
use crate::machine::{Claim, Cx, FinalClock, Iam, Point, locate, pc_of, rank};
use crate::program::{Input, Program, REGISTERS, WORDS};
use crate::state::{
    self, CLOCK, COUNTER_WIDTH, EARLIER, INPUTS, LAST_RESULT, MEMORY, OLD_MEMORY, OUTPUTS, OVERFLOW, PROCESSOR, STEPS,
    Snapshot, WIDTH,
};
use everypath_exec::{At, Ending, Flow, Machine, Pc, Place, Rank, Step, Stop};
use everypath_syntax::{Expr, Source, Span};
use everypath_term::{Sort, Term, Terms, U256};

/// A run is watched for a state that comes back only after this many steps.
const FIRST_COMPARISON: u64 = 1 << 12;

const COUNTERS_DO_NOT_WRAP: &str = "the clock stays below 2^128";

#[derive(Clone)]
pub struct Failure {
    pub what: String,
    pub program: usize,
    pub span: Span,
    pub state: Snapshot,
}

impl Input {
    /// No wider than the range needs, so that intervals hold without the path's help.
    pub fn width(&self) -> u16 {
        let bits = |value: i64| (i64::BITS - value.max(!value).leading_zeros()) as u16;
        let (low, high) = (*self.range.start(), *self.range.end());
        if low < 0 { bits(low).max(bits(high)) + 1 } else { bits(high).max(1) }
    }

    pub fn sort(&self) -> Sort {
        Sort::Bits(self.width())
    }

    /// From the bits of its variable.
    pub fn value(&self, bits: U256) -> i64 {
        let unused = if *self.range.start() < 0 { WIDTH - self.width() } else { 0 };
        ((bits.to::<u64>() << unused) as i64) >> unused
    }

    fn take(&self, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let bits = cx.input(self.sort())?;
        let value =
            if *self.range.start() < 0 { cx.terms.sign_extend(bits, WIDTH) } else { cx.terms.resize(bits, WIDTH) };
        let (low, high) = (state::word(cx, *self.range.start()), state::word(cx, *self.range.end()));
        let bounds = [cx.terms.sle(low, value), cx.terms.sle(value, high)];
        let is_within = cx.terms.all(bounds);
        cx.assume(is_within).map(|()| value)
    }
}

/// Ends a step early.
enum Exit {
    Stop(Stop),
    Fail(String, Span),
}

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Exit {
        Exit::Stop(stop)
    }
}

fn require(
    condition: Term,
    cx: &mut Cx<'_>,
    span: Span,
    otherwise: impl FnOnce(&Cx<'_>) -> String,
) -> Result<(), Exit> {
    if cx.decide(condition)? { Ok(()) } else { Err(Exit::Fail(otherwise(cx), span)) }
}

impl Iam {
    pub fn new(programs: Vec<Program>, inputs: Vec<Input>, outputs: Vec<(Source, Expr)>) -> Iam {
        let is_overflow_read =
            programs.iter().any(laws::reads_overflow) || outputs.iter().any(|(_, output)| laws::names_overflow(output));
        Iam { ranks: rank(&programs), programs, inputs, outputs, is_overflow_read }
    }

    /// A trap is a failure.
    fn evaluate<'a, T>(
        &'a self,
        program: usize,
        span: Span,
        cx: &mut Cx<'_>,
        work: impl FnOnce(&mut Evaluation<'a, '_, '_>) -> Result<T, Stop>,
    ) -> Result<T, Exit> {
        let mut evaluation = Evaluation::new(&self.programs[program].functions, &self.inputs, cx);
        let (value, traps, is_undefined) = (work(&mut evaluation)?, evaluation.traps, evaluation.is_undefined);
        if cx.decide(is_undefined)? {
            return Err(Stop::gave_up("a recursive function was not shown to return").into());
        }
        let is_safe = cx.terms.not(traps);
        require(is_safe, cx, span, |_| {
            "a division or remainder by zero, a negative power or shift, an empty range or an address outside memory is evaluated".into()
        })
        .map(|()| value)
    }

    fn check(&self, program: usize, claim: &Expr, what: &str, cx: &mut Cx<'_>) -> Result<(), Exit> {
        let holds = self.evaluate(program, claim.span, cx, |evaluation| evaluation.truth(claim, &[]))?;
        require(holds, cx, claim.span, |_| format!("the {what} is false"))
    }

    fn start(&self, program: usize, cx: &mut Cx<'_>) -> Result<(), Exit> {
        for (position, input) in self.inputs.iter().enumerate().filter(|_| program == 0) {
            let value = input.take(cx)?;
            cx.set_local(INPUTS, position, value);
        }
        let mut memory = vec![Iam::BLANK; WORDS];
        for (position, input) in self.inputs.iter().enumerate() {
            input.cell.into_iter().for_each(|cell| memory[cell] = cx.local(INPUTS, position));
        }
        for (&cell, value) in &self.programs[program].initial {
            memory[cell] = self.evaluate(program, value.span, cx, |evaluation| evaluation.wrapped(value, &[]))?;
        }
        for (cell, value) in memory.into_iter().enumerate() {
            cx.set_local(MEMORY, cell, value);
            cx.set_local(OLD_MEMORY, cell, value);
        }
        let counter = Term::zero(COUNTER_WIDTH);
        let others =
            [(LAST_RESULT, Term::small(WIDTH, 1)), (OVERFLOW, Term::FALSE), (CLOCK, counter), (STEPS, counter)];
        for (index, value) in (0..REGISTERS).map(|register| (register, Iam::BLANK)).chain(others) {
            cx.set_local(PROCESSOR, index, value);
        }
        cx.set_local(EARLIER, 0, Iam::BLANK);
        cx.set_local(EARLIER, 1, Iam::BLANK);
        Ok(())
    }

    /// Any run that is too long comes to a backward jump or to its end.
    fn check_steps(&self, program: usize, cx: &mut Cx<'_>) -> Result<(), Exit> {
        let Some((most, span)) = self.programs[program].most_steps else { return Ok(()) };
        let (steps, limit) = (cx.local(PROCESSOR, STEPS), cx.terms.number(COUNTER_WIDTH, most));
        let is_within = cx.terms.ule(steps, limit);
        require(is_within, cx, span, |_| format!("it does not halt within {most} steps"))
    }

    /// Compares the state with the one at the last power of two steps. Equal terms at the same jump go round for ever.
    fn check_progress(&self, pc: Pc, span: Span, cx: &mut Cx<'_>) -> Result<(), Exit> {
        let steps = cx.local(PROCESSOR, STEPS);
        let steps = cx.range(steps).low.saturating_to::<u64>();
        if steps < FIRST_COMPARISON {
            return Ok(());
        }
        let [here, era] = [pc, steps.ilog2()].map(|number| Term::small(WIDTH, number.into()));
        let places =
            (0..=LAST_RESULT).map(|index| (PROCESSOR, index)).chain((0..WORDS).map(|cell| (MEMORY, cell))).zip(2..);
        if cx.local(EARLIER, 0) == here
            && places.clone().all(|((bank, index), slot)| cx.local(bank, index) == cx.local(EARLIER, slot))
        {
            return Err(Exit::Fail("it never halts: the same state comes back".into(), span));
        } else if cx.local(EARLIER, 1) != era {
            let values: Vec<Term> = places.map(|((bank, index), _)| cx.local(bank, index)).collect();
            [here, era]
                .into_iter()
                .chain(values)
                .enumerate()
                .for_each(|(slot, value)| cx.set_local(EARLIER, slot, value));
        }
        Ok(())
    }

    fn instruction(&self, program: usize, index: usize, cx: &mut Cx<'_>) -> Result<Point, Exit> {
        let own = &self.programs[program];
        for (_, claim) in own.invariants.iter().filter(|(at, _)| *at == index) {
            self.check(program, claim, "invariant", cx)?;
        }
        let ran_off = || Exit::Fail("it runs off the end of the program".into(), own.span(index));
        let &(instruction, span) = own.instructions.get(index).ok_or_else(ran_off)?;
        let next = execute(instruction, index, self.is_overflow_read, cx)?;
        if next.is_none_or(|next| next <= index) {
            self.check_steps(program, cx)?;
        }
        if next.is_some_and(|next| next <= index) {
            self.check_progress(pc_of(program, Point::Instruction(index)), span, cx)?;
        }
        Ok(next.map_or(Point::End, Point::Instruction))
    }

    fn compare_outputs(&self, program: usize, cx: &mut Cx<'_>) -> Result<(), Exit> {
        let span = self.programs[program].span(usize::MAX);
        for (position, (source, output)) in self.outputs.iter().enumerate() {
            let value =
                self.evaluate(program, span, cx, |evaluation| evaluation.exact(output, &[])?.wide(evaluation.cx))?;
            if program == 0 {
                cx.set_local(OUTPUTS, position, value);
                continue;
            }
            let first = cx.local(OUTPUTS, position);
            let is_same = cx.terms.eq(first, value);
            require(is_same, cx, span, |cx| {
                let [a, b] = [(0, first), (1, value)].map(|(which, term)| {
                    format!("{} in {}", Number::of_wide(cx.terms, term), self.programs[which].source.name)
                });
                format!("{} is {a}, but {b}", source.text)
            })?;
        }
        Ok(())
    }

    fn end(&self, program: usize, claim: Claim, cx: &mut Cx<'_>) -> Result<(), Exit> {
        let clock = cx.local(PROCESSOR, CLOCK);
        cx.set(FinalClock, clock);
        if cx.range(clock).high.bit_len() == usize::from(COUNTER_WIDTH) {
            cx.note(COUNTERS_DO_NOT_WRAP);
        }
        let laws = &self.programs[program].laws;
        match claim {
            Claim::Nothing => Ok(()),
            Claim::Law(index) => self.check(program, &laws[index].claim, "law", cx),
            Claim::AllLaws => laws.iter().try_for_each(|law| self.check(program, &law.claim, "law", cx)),
            Claim::SameOutputs => self.compare_outputs(program, cx),
        }
    }
}

impl Machine for Iam {
    type Routine = Claim;
    type Cell = FinalClock;
    type Exit = ();
    type Failure = Failure;
    type Event = ();

    const BLANK: Term = Term::zero(WIDTH);
    const MOST_STACK_ITEMS: usize = 0;
    const MOST_FRAMES: usize = 1;

    fn terms(&self) -> Terms {
        Terms::new(&[])
    }

    fn initial(&self, _: FinalClock, _: &mut Terms) -> Term {
        Term::zero(COUNTER_WIDTH)
    }

    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_>) -> Step<Self> {
        let (program, point) = locate(at.pc);
        let next = match point {
            Point::Start => self.start(program, cx).map(|()| Some(pc_of(program, Point::Instruction(0)))),
            Point::Instruction(index) => self.instruction(program, index, cx).map(|next| Some(pc_of(program, next))),
            Point::End => self
                .end(program, *at.routine, cx)
                .map(|()| (program + 1 < self.programs.len()).then(|| pc_of(program + 1, Point::Start))),
        };
        match next {
            Ok(Some(pc)) if self.ranks.contains_key(&pc) => Ok(Flow::Jump(pc)),
            Ok(Some(pc)) => Ok(Flow::Next(pc)),
            Ok(None) => Ok(Flow::Exit((), [].into())),
            Err(Exit::Stop(stop)) => Err(stop),
            Err(Exit::Fail(what, span)) => {
                Ok(Flow::Fail(Box::new(Failure { what, program, span, state: Snapshot::take(cx) })))
            }
        }
    }

    fn resume(&self, _: At<'_, Self>, _: &Ending<Self>, _: &mut Cx<'_>) -> Step<Self> {
        unreachable!("IAM has no calls")
    }

    fn rolls_back((): ()) -> bool {
        false
    }

    fn survives_rollback(_: FinalClock) -> bool {
        true
    }

    fn rank(&self, at: At<'_, Self>, _: &[Term]) -> Option<Rank> {
        self.ranks.get(&at.pc).copied()
    }

    /// Cases of an input were split to make an address concrete.
    fn keeps_apart(place: Place<Self>, a: Term, b: Term) -> bool {
        matches!(place, Place::Local { bank: INPUTS, .. }) && a.is_constant() && b.is_constant()
    }

    fn invariants(&self, at: At<'_, Self>, cx: &mut Cx<'_>) -> Vec<(Term, String)> {
        let (program, point) = locate(at.pc);
        let own = &self.programs[program];
        let claims = own
            .invariants
            .iter()
            .filter(|(index, _)| Point::Instruction(*index) == point)
            .flat_map(|(_, claim)| laws::conjuncts(claim));
        let evaluated = |claim: &Expr| {
            let mut evaluation = Evaluation::new(&own.functions, &self.inputs, cx);
            let (holds, is_undefined) = (evaluation.truth(claim, &[]).ok()?, evaluation.is_undefined);
            let is_defined = cx.terms.not(is_undefined);
            Some((cx.terms.and(is_defined, holds), own.source.excerpt(claim.span)))
        };
        claims.filter_map(evaluated).collect()
    }

    fn name_of(&self, place: Place<Self>) -> Option<String> {
        let Place::Local { bank, index } = place else { return None };
        Some(match (bank, index) {
            (MEMORY, cell) => format!("mem[{cell}]"),
            (PROCESSOR, LAST_RESULT) => "last_result".into(),
            (PROCESSOR, OVERFLOW) => "overflow".into(),
            (PROCESSOR, CLOCK) => "clock".into(),
            (PROCESSOR, STEPS) => "steps".into(),
            (PROCESSOR, register) => format!("r{register}"),
            _ => return None,
        })
    }

    fn name_of_input(&self, index: u32) -> Option<String> {
        self.inputs
            .get(index as usize)
            .map(|input| input.name.replace("mem", if input.cell.is_some() { "old" } else { "mem" }))
    }
}
