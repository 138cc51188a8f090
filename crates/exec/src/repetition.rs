//! Any number of runs of a routine, as one step. Induction over calls decides what that stands for.

use crate::cx::Context;
use crate::explore::{Activation, Explorer, Halt, States};
use crate::state::State;
use crate::{Gap, Group, Lemma, Machine, Pc};
use everypath_term::{Role, Sort, Term, Terms};

/// The names above those of the groups, and below those of induction over loops.
const FIRST_FRESH_NAME: u32 = 1 << 29;

/// How far a machine is asked to go beyond the runs that can be replayed. Only a proof is of use then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Abstraction {
    #[default]
    None,
    /// It uses `Flow::Repeat`, and leaves lengths open.
    Repetition,
    /// It also leaves open which objects a step makes, so that steps which make some are alike.
    Allocation,
}

pub trait Repeater<M: Machine> {
    /// States that stand for all that any number of runs of `body` make of `state`. Their paths exclude each other.
    fn repeat(
        &self,
        explorer: &mut Explorer<'_, M>,
        body: &M::Routine,
        state: Box<State<M>>,
    ) -> Result<States<M>, Halt<M>>;
}

impl<M: Machine> Context<M> {
    pub(crate) fn fresh(&mut self, terms: &mut Terms, sort: Sort) -> Term {
        self.fresh_names += 1;
        terms.var(Role::Unknown, FIRST_FRESH_NAME + self.fresh_names, sort)
    }
}

impl<M: Machine> Explorer<'_, M> {
    pub(crate) fn repeat(
        &mut self,
        run: &mut Activation<'_, M>,
        mut state: Box<State<M>>,
        (body, next): (M::Routine, Pc),
    ) -> Result<(), Halt<M>> {
        match self.repeater.clone().filter(|_| self.context.scopes.is_empty()) {
            Some(repeater) => {
                state.control.pc = next;
                run.ready.extend(repeater.repeat(self, &body, state)?);
            }
            None => self.record_gap(&state, Gap::LeftFootprint),
        }
        Ok(())
    }

    /// A variable that no other in this arena is.
    pub fn fresh(&mut self, sort: Sort) -> Term {
        self.context.fresh(&mut self.terms, sort)
    }

    /// The names that `fresh` has given so far.
    pub fn fresh_names(&self) -> std::ops::RangeInclusive<u32> {
        FIRST_FRESH_NAME..=FIRST_FRESH_NAME + self.context.fresh_names
    }

    /// A condition that stands for `body` with all values of `variables`.
    pub fn for_all(&mut self, variables: Vec<Term>, body: Term) -> Term {
        if variables.is_empty() || body.is_constant() {
            return body;
        }
        let guard = self.fresh(Sort::Bool);
        self.lemmas.push(Lemma::new(&mut self.terms, guard, variables, body));
        guard
    }

    /// Takes the inputs for which `condition` is false in `state` as failing.
    pub fn require(&mut self, state: &State<M>, condition: Term) -> Result<(), Halt<M>> {
        let denial = self.terms.not(condition);
        match state.path.assuming(&mut self.terms, denial).map(|path| state.on_path(path)) {
            Some(failing) if !self.defer(&failing, true) => self.suspect(&failing),
            _ => Ok(()),
        }
    }

    /// Like `run_step`, in the middle of another routine.
    pub fn run_aside(&mut self, group: Group, routine: &M::Routine, state: &State<M>) -> Result<States<M>, Halt<M>> {
        let context = &mut self.context;
        let outer = (std::mem::take(&mut context.routines), std::mem::take(&mut context.sites), context.reach);
        let ended = self.run_step(group, routine, vec![Box::new(state.clone())]);
        (self.context.routines, self.context.sites, self.context.reach) = outer;
        ended
    }
}
