//! What a machine tells the engine.

use crate::state::Frame;
use crate::{BANKS, Cx, Jumps, Objects, Rank, SummaryKey};
use everypath_term::{Term, Terms};
use std::fmt::Debug;
use std::hash::Hash;
use std::rc::Rc;
use std::time::Duration;

/// A position in a routine. Its meaning is the machine's own.
pub type Pc = u32;

pub trait Machine: Sized + Sync {
    /// Code that runs in a frame of its own. Equal routines must behave alike.
    type Routine: Clone + Eq + Hash + Send + Sync;
    /// Names a piece of state outside the frames.
    type Cell: Copy + Ord + Hash + Debug + Send + Sync;
    /// How a frame ended.
    type Exit: Copy + Eq + Send + Sync;
    /// Why a property does not hold.
    type Failure: Clone + Send;
    /// What a replay records for the report.
    type Event: Clone + Send;

    /// The value of a local that was never written.
    const BLANK: Term;
    const MOST_STACK_ITEMS: usize;
    const MOST_FRAMES: usize;
    /// How long a solver may work, after a round, on which of the paths that met `Stop::Rejected` are feasible.
    const TIME_TO_COUNT_REJECTIONS: Duration = Duration::ZERO;
    /// A hint, if the machine has objects.
    const OBJECTS: Option<Objects<Self::Cell>> = None;

    /// A new arena that knows the machine's functions.
    fn terms(&self) -> Terms;

    /// The value of a cell that was never written.
    fn initial(&self, cell: Self::Cell, terms: &mut Terms) -> Term;

    /// The only place where an instruction's meaning is written. After a [`Stop`], its writes are undone.
    fn step(&self, at: At<'_, Self>, cx: &mut Cx<'_, Self>) -> Step<Self>;

    /// Does for some instructions on constants what `step` would, only faster. Returns where it has stopped, and after
    /// how many steps. No proof, set-up or replay runs this way.
    #[inline]
    fn fast_forward(&self, _at: At<'_, Self>, _run: FastForward<'_, Self>) -> Option<(Pc, u64)> {
        None
    }

    /// Finishes the instruction that called or entered, the same way whether the callee ran or was summarised.
    fn resume(&self, at: At<'_, Self>, ending: &Ending<Self>, cx: &mut Cx<'_, Self>) -> Step<Self>;

    /// Whether this exit undoes the frame's writes to cells.
    fn rolls_back(exit: Self::Exit) -> bool;

    fn survives_rollback(cell: Self::Cell) -> bool;

    /// A hint: where the block at `at` stands among those of its subroutine, given the stack. Paths
    /// wait for each other in this order. `None` lets a path run on alone.
    fn rank(&self, at: At<'_, Self>, stack: &[Term]) -> Option<Rank>;

    /// A hint: whether two paths with these different values at `place` are better left unmerged.
    fn keeps_apart(place: Place<Self>, a: Term, b: Term) -> bool;

    /// A hint: whether induction may let this cell stand for any value. Each value of a cell that must be known for
    /// the machine to run is a case of its own.
    fn may_forget(_cell: Self::Cell) -> bool {
        true
    }

    /// A hint: whether a frame that ends like this passes on an exception.
    fn throws(_exit: Self::Exit) -> bool {
        false
    }

    /// A hint: whether a loop that changes this place needs the next two.
    fn shows_allocation(_place: Place<Self>) -> bool {
        false
    }

    /// At the head of a loop, makes the state stand for all in which any number of iterations have allocated more.
    fn forget_allocations(_cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// After an iteration, leaves a state of which `forget_allocations` would make one that covers this one. `entry`
    /// is from before that was first done.
    fn release_allocations(_entry: &Frame, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// A hint, for an iteration that has filled memory which was allocated before: where that begins. Then the next two
    /// take the place of the last two.
    fn start_of_filling(_entry: &Frame, _cx: &mut Cx<'_, Self>) -> Option<Term> {
        None
    }

    /// Makes the state stand for all with any contents from `start` on.
    fn forget_filling(_start: Term, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    fn release_filling(_entry: &Frame, _cx: &mut Cx<'_, Self>) -> Result<(), Stop> {
        Ok(())
    }

    /// A hint: whether the program's own variables lie in this cell, so that an inferred invariant may speak of it.
    fn holds_variables(_cell: Self::Cell) -> bool {
        true
    }

    /// A hint: whether this is pure arithmetic, whose meaning may be simpler than its body.
    fn may_have_contract(&self, _subject: &SummaryKey<Self>) -> bool {
        false
    }

    /// Whether a property also claims that every loop ends.
    fn claims_termination(&self) -> bool {
        true
    }

    /// A hint: what the user says holds at the head of this loop, each claim with its text. It is never trusted.
    fn invariants(&self, _at: At<'_, Self>, _cx: &mut Cx<'_, Self>) -> Vec<(Term, String)> {
        Vec::new()
    }

    /// For reports.
    fn name_of(&self, _place: Place<Self>) -> Option<String> {
        None
    }

    /// For the call graph. `None` for code that the user did not write.
    fn name_of_subject(&self, _subject: &SummaryKey<Self>) -> Option<String> {
        None
    }

    /// For reports. Inputs are numbered as a run takes them.
    fn name_of_input(&self, _index: u32) -> Option<String> {
        None
    }
}

pub struct At<'a, M: Machine> {
    pub routine: &'a M::Routine,
    /// Where the innermost subroutine began.
    pub entry: Pc,
    /// Of the stack then.
    pub height: usize,
    pub pc: Pc,
}

impl<M: Machine> Clone for At<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for At<'_, M> {}

pub struct FastForward<'a, M: Machine> {
    pub terms: &'a mut Terms,
    pub frame: &'a mut Frame,
    pub jumps: Jumps<'a, M>,
    pub is_metered: bool,
    /// It should stop at the first jump after so many.
    pub most_steps: u64,
}

/// An instruction, for pointing at source code.
pub struct Site<M: Machine> {
    pub routine: M::Routine,
    pub pc: Pc,
}

impl<M: Machine> Clone for Site<M> {
    fn clone(&self) -> Self {
        Site { routine: self.routine.clone(), pc: self.pc }
    }
}

impl<M: Machine> PartialEq for Site<M> {
    fn eq(&self, other: &Self) -> bool {
        self.pc == other.pc && self.routine == other.routine
    }
}

pub enum Place<M: Machine> {
    Stack,
    Local { bank: usize, index: usize },
    Cell(M::Cell),
    Result(M::Exit),
}

pub type Step<M> = Result<Flow<M>, Stop>;

pub enum Flow<M: Machine> {
    Next(Pc),
    /// Goes on at the start of a block, where paths may meet.
    Jump(Pc),
    /// Goes on in a subroutine, in the same frame. Where subroutines begin and end may be a guess: it decides what is
    /// merged and summarised, not what is computed.
    Enter(Pc),
    /// Ends the innermost subroutine.
    Leave,
    Call(Box<Callee<M>>),
    /// Ends the frame, with its results.
    Exit(M::Exit, Rc<[Term]>),
    Fail(Box<M::Failure>),
    /// Goes on at the position after any number of runs of the routine, each as an outermost frame. Only for
    /// [`Abstraction::Repetition`](crate::Abstraction) and above.
    Repeat(Box<(M::Routine, Pc)>),
}

pub struct Callee<M: Machine> {
    pub routine: M::Routine,
    pub pc: Pc,
    pub banks: [Vec<Term>; BANKS],
    /// Tells apart the uses of one routine that deserve summaries of their own. `None` asks for no summary.
    pub variant: Option<u64>,
    /// Whether to merge the paths that end alike.
    pub merge_exits: bool,
}

pub enum Ending<M: Machine> {
    Leave,
    Exit(M::Exit, Rc<[Term]>),
}

impl<M: Machine> Clone for Ending<M> {
    fn clone(&self) -> Self {
        match self {
            Ending::Leave => Ending::Leave,
            Ending::Exit(exit, results) => Ending::Exit(*exit, results.clone()),
        }
    }
}

/// Why an instruction did not complete.
#[derive(Debug)]
pub enum Stop {
    /// Run it again with this condition true, and with it false.
    Split(Term),
    /// Run it again for each value of this term, which is the named thing.
    Enumerate(Term, &'static str),
    /// Run it again, unless the solver finds that no input comes this way.
    Confirm,
    /// An assumption excludes the input.
    Pruned,
    /// The program turned the input away, which the property allows. The report counts these.
    Rejected,
    /// The input lies outside the named bound.
    Cut(Box<crate::Bound>),
    /// The machine does not model this.
    Unsupported(Box<str>),
    /// A limit of ours was reached.
    GaveUp(Box<str>),
    /// This cannot be done on a summary's parameters.
    NeedsCaller,
    /// The result depends on what the run has cost, which was not counted. The exploration starts anew, and counts.
    NeedsMetering,
}

impl Stop {
    pub fn unsupported(what: impl Into<Box<str>>) -> Stop {
        Stop::Unsupported(what.into())
    }

    pub fn gave_up(why: impl Into<Box<str>>) -> Stop {
        Stop::GaveUp(why.into())
    }
}
