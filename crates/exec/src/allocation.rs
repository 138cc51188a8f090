//! Loops that allocate. Each iteration leaves more behind, so induction needs the machine's help to make them alike.

use crate::cx::Context;
use crate::explore::{Activation, Explorer, Halt, States};
use crate::{Cx, Machine, State, Stop, SummaryKey};
use everypath_term::Term;

/// More would cost too many paths at each use of a reference.
const MOST_TAGS: usize = 24;

/// How a machine refers to the objects that a generalised loop makes.
///
/// The low bits of a reference are its tag, which names one object, or else a kind. Then the high bits number the
/// objects of that kind, and each of their fields lies in an array, at an index that begins with the number.
pub struct Objects<C> {
    /// Of a reference. No other value has it.
    pub width: u16,
    pub tag_bits: u16,
    /// The cell that counts the objects with a tag, if that names a kind.
    pub count_of_tag: fn(u64) -> Option<C>,
    /// The same for the objects of which a cell holds a field.
    pub count_of_cell: fn(C) -> Option<C>,
    /// For the field that lies in a column, the cell that holds it for the objects with a tag, if they have it.
    pub cell_of: fn(C, u64) -> Option<C>,
}

impl<M: Machine> Explorer<'_, M> {
    /// The states that `change` makes of `state`. It runs as an instruction does, so it may split or stop.
    pub fn rewrite(
        &mut self,
        run: &Activation<'_, M>,
        state: Box<State<M>>,
        change: impl Fn(&mut Cx<'_, M>) -> Result<(), Stop>,
    ) -> Result<States<M>, Halt<M>> {
        let (mut own, mut done) = (run.beside(&state), Vec::new());
        own.ready.push(state);
        while let Some(mut state) = own.ready.pop() {
            let (terms, machine, context) = (&mut self.terms, &self.engine.machine, &mut self.context);
            let mut cx = Cx { terms, machine, context, state: &mut state };
            cx.begin();
            match change(&mut cx).inspect_err(|_| cx.undo()) {
                Ok(()) => done.push(state),
                Err(stop) => self.stopped(&mut own, state, stop)?,
            }
        }
        Ok(done)
    }

    /// See `Machine::start_of_filling`.
    pub fn start_of_filling(&mut self, entry: &State<M>, later: &State<M>) -> Option<Term> {
        let (terms, machine, context) = (&mut self.terms, &self.engine.machine, &mut self.context);
        M::start_of_filling(&entry.frame, &mut Cx { terms, machine, context, state: &mut later.clone() })
    }

    /// Runs a body that stands for all the calls of a recursion, so that the objects which it makes are numbered.
    pub fn run_generalised(&mut self, key: &SummaryKey<M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        self.context.generalised_loops += 1;
        let ended = self.run(&key.routine, key.entry, state);
        self.context.generalised_loops -= 1;
        ended
    }
}

impl<M: Machine> Context<M> {
    /// Returns whether it is new, and there was room for it.
    pub fn learn_tag(&mut self, tag: u64) -> bool {
        let is_new = self.tags.len() < MOST_TAGS && !self.tags.contains(&tag);
        self.tags.extend(is_new.then_some(tag));
        is_new
    }
}

impl<M: Machine> Cx<'_, M> {
    /// Whether this run of the body of a loop or a recursion stands for all.
    pub fn is_in_generalised_loop(&self) -> bool {
        self.context.generalised_loops > 0
    }

    /// A hint: those that a reference which a loop has forgotten may have.
    pub fn tags(&self) -> &[u64] {
        &self.context.tags
    }
}
