//! What the engine needs to know about the JVM.

use super::heap::{self, Cell};
use super::{Event, Exit, Failure, Jvm, Property, Run, is_in_framework, is_in_program};
use crate::natives::FUNCTIONS;
use crate::program::class::Method;
use crate::program::types::REFERENCE_WIDTH;
use crate::program::{ANY, TEST_RUNNER};
use everypath_exec::{At, Cx, Ending, Machine, Objects, Place, Rank, Step, SummaryKey};
use everypath_term::{Term, Terms};

impl Machine for Jvm {
    type Routine = &'static Method;
    type Cell = Cell;
    type Exit = Exit;
    type Failure = Failure;
    type Event = Event;

    const BLANK: Term = Term::FALSE;
    const MOST_STACK_ITEMS: usize = 1 << 16;
    const MOST_FRAMES: usize = 16_000;
    const TIME_TO_COUNT_REJECTIONS: std::time::Duration = std::time::Duration::from_millis(250);
    const OBJECTS: Option<Objects<Cell>> = Some(super::numbered::OBJECTS);

    fn terms(&self) -> Terms {
        Terms::new(FUNCTIONS)
    }

    fn initial(&self, cell: Cell, terms: &mut Terms) -> Term {
        heap::initial(self.program, cell, terms)
    }

    #[inline(always)]
    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_, Self>) -> Step<Self> {
        let mut run = Run::at(self, at, cx);
        run.step().or_else(|trap| run.spring(trap))
    }

    fn resume(&self, at: At<'_, Self>, ending: &Ending<Self>, cx: &mut Cx<'_, Self>) -> Step<Self> {
        let Ending::Exit(exit, results) = ending else { unreachable!("the JVM has no subroutines") };
        let mut run = Run::at(self, at, cx);
        run.resume(*exit, results).or_else(|trap| run.spring(trap))
    }

    fn rolls_back(_: Exit) -> bool {
        false
    }

    fn survives_rollback(_: Cell) -> bool {
        false
    }

    fn rank(&self, at: At<'_, Self>, _: &[Term]) -> Option<Rank> {
        // Their loops go over data of ours, and must not use up the bound on the program's.
        if [ANY, TEST_RUNNER].contains(&&at.routine.class.name[..]) {
            return None;
        }
        Some(self.program.code(at.routine)?.blocks[at.pc as usize].as_ref()?.rank)
    }

    fn may_forget(cell: Cell) -> bool {
        !matches!(cell, Cell::ClassState(_))
    }

    fn throws(exit: Exit) -> bool {
        exit == Exit::Throw
    }

    fn name_of(&self, place: Place<Self>) -> Option<String> {
        let Place::Cell(cell) = place else { return None };
        cell.name(self.program)
    }

    fn claims_termination(&self) -> bool {
        self.property == Property::Test
    }

    fn name_of_subject(&self, subject: &SummaryKey<Self>) -> Option<String> {
        (is_in_program(subject.routine) && !is_in_framework(&subject.routine.class.name))
            .then(|| subject.routine.title())
    }

    fn keeps_apart(place: Place<Self>, a: Term, b: Term) -> bool {
        // A merged reference is split again at each use, and lists and trees never merge back.
        a.width() == REFERENCE_WIDTH
            || match place {
                Place::Cell(Cell::ClassState(_) | Cell::WitnessState) => true,
                Place::Cell(Cell::Length(_)) => a.is_constant() && b.is_constant() && !a.is_zero() && !b.is_zero(),
                _ => false,
            }
    }
}
