//! One exploration with induction: what it proposes, and where it takes over from unrolling.

use super::Prover;
use super::clauses::Clauses;
use super::definitions::Call;
use super::links::SharedClaims;
use super::recursion::Recursions;
use crate::Method;
use crate::strategy::Cut;
use everypath_exec::{
    Activation, Explorer, Gap, Generaliser, Halt, Machine, Path, Pc, Site, State, States, SummaryKey,
};
use everypath_term::Term;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

/// A loop on known conditions is generalised after this many iterations, once such a loop has run too long.
const MOST_KNOWN_ITERATIONS: usize = 300;

/// What is proposed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Effort {
    /// Bounds on the number of iterations, and the user's own invariants.
    Quick,
    /// Also relations between numbers.
    Thorough,
    /// Also claims about all the cells of an array, and about functions that are defined by recursion.
    Deep,
    /// Also claims about linked objects, and contracts over the heap. What is nested is inferred together.
    Joint,
}

/// The settings and results of one exploration with induction.
pub(super) struct Pass<M: Machine> {
    /// The heads of the loops that unrolling had to cut off.
    loops: Vec<Site<M>>,
    generalises_long_loops: bool,
    /// The heads of those whose first iterations would only multiply the paths: over objects, or nested.
    taken_at_once: RefCell<Vec<Site<M>>>,
    pub recursions: RefCell<Recursions<M>>,
    pub effort: Effort,
    /// Whether a part that grows steadily is written in terms of the iterations. Without that, queries are much easier.
    pub has_closed_forms: Cell<bool>,
    /// Whether a loop was seen for which `Effort::Deep` has candidates.
    pub wants_more: Cell<bool>,
    /// The same for `Effort::Joint`. Its strategy sees that at once.
    pub wants_joint: Rc<Cell<bool>>,
    /// Whether any loop was generalised.
    pub has_loops: Cell<bool>,
    /// How many have begun.
    pub inductions: Cell<usize>,
    /// Set in the dry run that collects them.
    pub clauses: RefCell<Option<Clauses>>,
    /// From the inductions of this round, the latest last.
    pub shared_claims: RefCell<Vec<SharedClaims<M::Cell>>>,
    /// Those that failing paths spoke of.
    pub calls: RefCell<Vec<Call>>,
    /// Whether the last failure has suggested a new candidate.
    pub has_learnt: Cell<bool>,
    /// Whether to propose the costly claims about fields and about arrays in storage, which seldom help, and whether there were any.
    pub proposes_all: Cell<bool>,
    pub has_left_out: Cell<bool>,
    /// Whether a loop was seen that `number_theory` has something for.
    pub uses_theorems: Cell<bool>,
    /// How many are under way.
    pub dry_runs: Cell<usize>,
    /// Whether a dry run only looks at what is tested after a loop.
    pub is_looking_ahead: Cell<bool>,
    /// Whether the round has ended only to start anew.
    pub starts_anew: Cell<bool>,
    pub timeout: Duration,
    /// Whether more time might have helped.
    pub has_doubted: Cell<bool>,
    pub proofs: RefCell<Vec<Method<Site<M>>>>,
    /// The variables that count iterations.
    pub counters: RefCell<Vec<Term>>,
    /// How many variables it has made.
    pub variables: Cell<u32>,
}

impl<M: Machine> Pass<M> {
    /// With no `cut`, the long loops are generalised.
    pub fn new(cut: Option<&Cut<M>>, effort: Effort, timeout: Duration, wants_joint: &Rc<Cell<bool>>) -> Pass<M> {
        let (loops, recursions) = cut.map_or((&[][..], &[][..]), |cut| (&cut.loops[..], &cut.recursions[..]));
        Pass {
            loops: loops.to_vec(),
            generalises_long_loops: cut.is_none(),
            has_closed_forms: Cell::new(effort != Effort::Joint),
            recursions: RefCell::new(Recursions::new(recursions.to_vec())),
            effort,
            wants_more: Cell::default(),
            wants_joint: wants_joint.clone(),
            has_loops: Cell::default(),
            inductions: Cell::default(),
            clauses: RefCell::default(),
            shared_claims: RefCell::default(),
            calls: RefCell::default(),
            has_learnt: Cell::default(),
            proposes_all: Cell::default(),
            has_left_out: Cell::default(),
            uses_theorems: Cell::default(),
            dry_runs: Cell::default(),
            is_looking_ahead: Cell::default(),
            starts_anew: Cell::default(),
            taken_at_once: RefCell::default(),
            timeout,
            has_doubted: Cell::default(),
            proofs: RefCell::default(),
            counters: RefCell::default(),
            variables: Cell::default(),
        }
    }

    /// The round starts anew, if that lets induction take the loop at `head` over before its first iteration.
    pub fn skip_first_iteration(&self, head: Site<M>) -> Result<(), Halt<M>> {
        let is_new = !self.takes_over_at_once(&head.routine, head.pc);
        self.taken_at_once.borrow_mut().extend(is_new.then_some(head));
        let starts_anew = is_new && !self.is_looking_ahead.get();
        // It would propose nothing that helps here.
        let is_in_vain = self.effort == Effort::Thorough;
        self.starts_anew.set(starts_anew && !is_in_vain);
        if starts_anew || is_in_vain { Err(Halt::Exhausted(Gap::NotInductive)) } else { Ok(()) }
    }

    /// Returns how many have begun, with this one.
    pub fn count_induction(&self) -> usize {
        self.inductions.set(self.inductions.get() + 1);
        self.inductions.get()
    }
}

impl<M: Machine> Generaliser<M> for Pass<M> {
    fn takes_over(&self, routine: &M::Routine, pc: Pc, iterations: usize, unknown: usize, bound: usize) -> bool {
        let was_cut = || self.loops.iter().any(|head| head.pc == pc && head.routine == *routine);
        // A loop over an array that an earlier loop has filled met no bound, since that one did.
        let follows_another =
            self.effort == Effort::Joint || (self.effort == Effort::Deep && !self.counters.borrow().is_empty());
        unknown > bound
            || (unknown > 0 && (follows_another || was_cut()))
            || (self.generalises_long_loops && iterations > MOST_KNOWN_ITERATIONS)
    }

    fn takes_over_at_once(&self, routine: &M::Routine, pc: Pc) -> bool {
        self.taken_at_once.borrow().iter().any(|head| head.pc == pc && head.routine == *routine)
    }

    fn generalise(
        &self,
        explorer: &mut Explorer<'_, M>,
        run: &mut Activation<'_, M>,
        entry: &State<M>,
        ranks: [u32; 2],
    ) -> Result<(), Halt<M>> {
        Prover { explorer, pass: self }.induct(run, entry, ranks)
    }

    fn call(
        &self,
        explorer: &mut Explorer<'_, M>,
        key: &SummaryKey<M>,
        state: &State<M>,
    ) -> Option<Result<States<M>, Halt<M>>> {
        Prover { explorer, pass: self }.call(key, state)
    }

    fn examine(&self, explorer: &mut Explorer<'_, M>, failing: &Path) -> Result<(), Halt<M>> {
        Prover { explorer, pass: self }.examine(failing)
    }
}
