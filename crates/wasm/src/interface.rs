//! What the engine needs to know about WebAssembly.

use crate::instruction::Trap;
use crate::instructions;
use crate::machine::{Cell, Context, Event, Exit, Failure, Fault, Purpose, Routine, Wasm, expects_panic};
use everypath_exec::{At, Cx, Ending, Flow, Machine, Place, Rank, Step, SummaryKey};
use everypath_term::{Term, Terms};
use std::rc::Rc;

impl Wasm {
    fn settle(&self, cx: Context<'_, '_>, outcome: Result<Flow<Wasm>, Fault>) -> Step<Wasm> {
        match (outcome, &self.purpose) {
            (Ok(flow), _) => Ok(flow),
            (Err(Fault::Stop(stop)), _) => Err(stop),
            (Err(Fault::Trap(Trap::Panic)), _) if expects_panic(cx)? => {
                Ok(Flow::Exit(Exit::Trap(Trap::Panic), Rc::new([])))
            }
            (Err(Fault::Trap(trap)), Purpose::Verify) => {
                let what = match trap {
                    Trap::Assertion | Trap::Panic | Trap::NoPanic => trap.to_string(),
                    _ => format!("trap: {trap}"),
                };
                Ok(Flow::Fail(Box::new(Failure { what, trap: Some(trap), sites: cx.backtrace() })))
            }
            (Err(Fault::Trap(trap)), _) => Ok(Flow::Exit(Exit::Trap(trap), Rc::new([]))),
        }
    }
}

impl Machine for Wasm {
    type Routine = Routine;
    type Cell = Cell;
    type Exit = Exit;
    type Failure = Failure;
    type Event = Event;

    const BLANK: Term = Term::zero(32);
    const MOST_STACK_ITEMS: usize = usize::MAX;
    const MOST_FRAMES: usize = 10_000;

    fn terms(&self) -> Terms {
        let mut terms = Terms::default();
        terms.images.clone_from(&self.program.images);
        terms
    }

    fn initial(&self, cell: Cell, terms: &mut Terms) -> Term {
        let program = &self.program;
        match cell {
            Cell::Global(global) => {
                let global = program.globals[global as usize];
                terms.number(global.kind.width(), global.initial)
            }
            Cell::Memory(memory) => match program.initial_images.get(&memory) {
                Some(&image) => terms.image(image),
                None => terms.filled(32, Term::zero(8)),
            },
            Cell::Table(_) => terms.filled(32, Term::zero(32)),
            Cell::Pages(memory) => Term::small(32, program.memories[memory as usize].initial),
            Cell::TableSize(table) => Term::small(32, program.tables[table as usize].1.initial),
            Cell::DataIsDropped(_) | Cell::ElementsAreDropped(_) | Cell::MadeNan | Cell::ExpectsPanic => Term::FALSE,
            Cell::HeapTop => Term::small(32, program.heap.start),
            Cell::NansSeen | Cell::SymbolsTaken => Term::zero(32),
        }
    }

    #[inline]
    fn step(&self, at: At<'_, Wasm>, cx: &mut Cx<'_, Wasm>) -> Step<Wasm> {
        let outcome = match (*at.routine, &self.purpose) {
            (Routine::Function(function), _) => instructions::step(self, function, at.pc, cx),
            (Routine::Comparison(pair), Purpose::Compare(comparison)) => comparison.step(self, pair, at.pc, cx),
            _ => unreachable!("only a comparison compares"),
        };
        self.settle(cx, outcome)
    }

    fn resume(&self, at: At<'_, Wasm>, ending: &Ending<Wasm>, cx: &mut Cx<'_, Wasm>) -> Step<Wasm> {
        let Ending::Exit(exit, results) = ending else { unreachable!("there are no subroutines") };
        match (*at.routine, &self.purpose) {
            (Routine::Function(function), _) => instructions::resume(self, function, at.pc, *exit, results, cx),
            (Routine::Comparison(pair), Purpose::Compare(comparison)) => {
                comparison.resume(self, pair, at.pc, *exit, results, cx)
            }
            _ => unreachable!("only a comparison compares"),
        }
    }

    fn rolls_back(_: Exit) -> bool {
        false
    }

    fn survives_rollback(_: Cell) -> bool {
        false
    }

    fn rank(&self, at: At<'_, Wasm>, _: &[Term]) -> Option<Rank> {
        match *at.routine {
            Routine::Function(function) => Some(self.program.functions[function as usize].rank(at.pc)),
            Routine::Comparison(_) => None,
        }
    }

    fn name_of_subject(&self, subject: &SummaryKey<Wasm>) -> Option<String> {
        self.name_of(subject.routine).map(String::from)
    }

    fn keeps_apart(place: Place<Wasm>, a: Term, b: Term) -> bool {
        matches!(place, Place::Cell(Cell::Pages(_) | Cell::TableSize(_) | Cell::HeapTop))
            && a.is_constant()
            && b.is_constant()
    }
}
