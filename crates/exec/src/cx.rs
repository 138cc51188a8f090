//! A machine's view of the state during one instruction.

use crate::Dispatch;
use crate::enumerate::small_variable;
use crate::explore::BOUNDS;
use crate::inputs::Inputs;
use crate::path::Path;
use crate::provenance::is_from_inputs;
use crate::record::{Entry, Record};
use crate::scope::{self, COUNTER_WIDTH, Scope};
use crate::state::{Key, Location, State};
use crate::{Abstraction, At, Dependency, Machine, Pc, Site, Stop};
use everypath_term::{Op, Range, Role, Sort, Term, Terms, U256, Var};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

/// A replay keeps no more events than this, apart from those that the machine insists on.
const MOST_EVENTS: usize = 200_000;

#[derive(Clone, Copy)]
enum Undo<C> {
    Stack(usize, Term),
    Local(usize, usize, Option<Term>),
    Cell(Key<C>, Option<Term>),
}

/// The lowest and highest that the operand stack has been, and the most frames.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub lowest: usize,
    pub highest: usize,
    pub frames: usize,
}

/// What all paths of one exploration share.
pub struct Context<M: Machine> {
    pub inputs: Inputs,
    pub scopes: Vec<Scope<M>>,
    pub record: Record,
    /// The routine of each frame, outermost first.
    pub routines: Vec<M::Routine>,
    /// The instructions that called or entered, each with its frame's place in `routines`.
    pub sites: Vec<(usize, Pc)>,
    pub reach: Reach,
    pub round: usize,
    pub is_tracing: bool,
    pub is_inducting: bool,
    /// How many are under way.
    pub(crate) generalised_loops: usize,
    /// How many `fresh` has given.
    pub(crate) fresh_names: u32,
    /// How often a run has come to `Cx::assume_resource`.
    pub resources_used: usize,
    /// Whether that assumes nothing.
    pub has_endless_resources: bool,
    /// See `Cx::tags`.
    pub tags: Vec<u64>,
    pub axioms: crate::axioms::Axioms,
    pub abstraction: Abstraction,
    pub opaque: Option<crate::opaque::Opaque>,
    /// Whether the machine counts what the run costs. A run that does uses no summary.
    pub is_metered: bool,
    /// The first that was met.
    pub(crate) dispatch: Option<Dispatch>,
    /// The path that was last put to the solver for `Stop::Confirm`.
    pub confirmed: Option<Path>,
    /// Only a search keeps one.
    pub tally: Option<Box<crate::Tally>>,
    memos: FxHashMap<u64, Rc<dyn Any>>,
    journal: Vec<Undo<M::Cell>>,
    /// The stack below this height is as the instruction found it; `popped` is what stood above.
    floor: usize,
    popped: Vec<Term>,
    earlier_events: Option<usize>,
}

impl<M: Machine> Context<M> {
    pub fn new(inputs: Inputs) -> Context<M> {
        Context {
            inputs,
            scopes: Vec::new(),
            record: Record::default(),
            routines: Vec::new(),
            sites: Vec::new(),
            reach: Reach::default(),
            round: 0,
            is_tracing: false,
            is_inducting: false,
            generalised_loops: 0,
            fresh_names: 0,
            resources_used: 0,
            has_endless_resources: false,
            tags: Vec::new(),
            axioms: Default::default(),
            abstraction: Abstraction::None,
            opaque: None,
            is_metered: false,
            dispatch: None,
            confirmed: None,
            tally: None,
            memos: FxHashMap::default(),
            journal: Vec::new(),
            floor: 0,
            popped: Vec::new(),
            earlier_events: None,
        }
    }

    pub fn is_symbolic(&self) -> bool {
        matches!(self.inputs, Inputs::Symbolic)
    }

    /// Of the innermost summary, or else of the exploration.
    pub(crate) fn innermost_record(&mut self) -> &mut Record {
        self.scopes.last_mut().map_or(&mut self.record, |scope| &mut scope.record)
    }

    /// The current instruction, the latest jumps, and then the callers from the inside out.
    pub fn backtrace(&self, state: &State<M>) -> Vec<Site<M>> {
        let innermost = self.routines.len().saturating_sub(1);
        let here = [Some(state.control.pc)].into_iter().chain(state.frame.trail).flatten().map(|pc| (innermost, pc));
        let sites = here.chain(self.sites.iter().rev().copied()).take(64);
        sites.filter_map(|(frame, pc)| Some(Site { routine: self.routines.get(frame)?.clone(), pc })).collect()
    }
}

pub struct Cx<'a, M: Machine> {
    pub terms: &'a mut Terms,
    pub(crate) machine: &'a M,
    pub(crate) context: &'a mut Context<M>,
    pub(crate) state: &'a mut State<M>,
}

/// The operand stack. Call `reserve` first.
impl<M: Machine> Cx<'_, M> {
    /// Whether the stack has `needed` items, and room to grow by `growth`.
    #[inline(always)]
    pub fn reserve(&mut self, needed: usize, growth: usize) -> Result<bool, Stop> {
        let height = self.state.frame.stack.len();
        if height < needed || height + growth > M::MOST_STACK_ITEMS {
            return self.refuse_in_summary().map(|()| false);
        }
        let reach = &mut self.context.reach;
        (reach.lowest, reach.highest) = (reach.lowest.min(height - needed), reach.highest.max(height + growth));
        Ok(true)
    }

    #[inline(always)]
    pub fn push(&mut self, value: Term) {
        self.state.frame.stack.push(value);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Term {
        let stack = &mut self.state.frame.stack;
        let value = stack.pop().expect("the item was reserved");
        if stack.len() < self.context.floor {
            self.context.floor = stack.len();
            self.context.popped.push(value);
        }
        value
    }

    #[inline(always)]
    pub fn peek(&self, depth: usize) -> Term {
        let stack = &self.state.frame.stack;
        stack[stack.len() - 1 - depth]
    }

    #[inline(always)]
    pub fn replace(&mut self, depth: usize, value: Term) {
        let index = self.state.frame.stack.len() - 1 - depth;
        let old = std::mem::replace(&mut self.state.frame.stack[index], value);
        if index < self.context.floor {
            self.context.journal.push(Undo::Stack(index, old));
        }
    }
}

/// Locals and cells.
impl<M: Machine> Cx<'_, M> {
    #[inline]
    pub fn local(&mut self, bank: usize, index: usize) -> Term {
        match self.state.frame.written(bank, index) {
            Some(value) => value,
            None => self.read(Location::Local(bank, index)),
        }
    }

    #[inline]
    pub fn set_local(&mut self, bank: usize, index: usize, value: Term) {
        let old = self.state.frame.write(bank, index, Some(value));
        self.context.journal.push(Undo::Local(bank, index, old));
    }

    #[inline]
    pub fn get(&mut self, cell: M::Cell) -> Term {
        match self.state.written(Key::Cell(cell)) {
            Some(value) => value,
            None if self.context.scopes.is_empty() => self.machine.initial(cell, self.terms),
            None => self.read(Location::Cell(Key::Cell(cell))),
        }
    }

    pub fn set(&mut self, cell: M::Cell, value: Term) {
        self.write(Key::Cell(cell), value);
    }

    pub(crate) fn read(&mut self, location: Location<M::Cell>) -> Term {
        scope::read(self.machine, self.terms, &mut self.context.scopes, self.state, location)
    }

    fn write(&mut self, key: Key<M::Cell>, value: Term) {
        self.terms.tick();
        let old = self.state.write(key, Some(value));
        self.context.journal.push(Undo::Cell(key, old));
    }
}

/// Questions about terms.
impl<M: Machine> Cx<'_, M> {
    #[inline(always)]
    pub fn decide(&mut self, condition: Term) -> Result<bool, Stop> {
        match condition.as_small() {
            Some(value) => Ok(value != 0),
            None => self.decide_symbolic(condition),
        }
    }

    fn decide_symbolic(&mut self, condition: Term) -> Result<bool, Stop> {
        let facts = self.state.path.facts();
        if let Some(truth) = facts.truth(self.terms, condition) {
            return Ok(truth);
        }
        let Some(scope) = self.context.scopes.last_mut() else { return Err(Stop::Split(condition)) };
        let condition = scope.specialised(self.terms, condition);
        facts.truth(self.terms, condition).ok_or(Stop::Split(condition))
    }

    /// The value of `term`, which is `what`. Every value that it can have gets a path.
    #[inline]
    pub fn concrete(&mut self, term: Term, what: &'static str) -> Result<U256, Stop> {
        match self.terms.value(term) {
            Some(value) => Ok(value),
            None => self.concrete_symbolic(term, what),
        }
    }

    fn concrete_symbolic(&mut self, term: Term, what: &'static str) -> Result<U256, Stop> {
        if let Some(value) = self.specialise(term) {
            return Ok(value);
        }
        let term = self.context.scopes.last_mut().map_or(term, |scope| scope.specialised(self.terms, term));
        if self.terms.is_finite(term) {
            return self.state.path.facts().resolve(self.terms, term).map_err(Stop::Split);
        }
        self.refuse_in_summary()?;
        Err(Stop::Enumerate(term, what))
    }

    /// Gives each value of the variable in `term` a path, if there is just one and it has few values.
    pub fn split_if_small(&mut self, term: Term, what: &'static str) -> Result<(), Stop> {
        let may_split = self.context.scopes.is_empty() && !self.context.is_inducting;
        match may_split.then(|| small_variable(self.terms, self.state.path.facts(), term)).flatten() {
            Some(variable) => Err(Stop::Enumerate(variable, what)),
            None => Ok(()),
        }
    }

    /// The value of `term` if it has just one. A summary is then made for that value alone.
    #[inline]
    pub fn specialise(&mut self, term: Term) -> Option<U256> {
        let (terms, facts) = (&mut *self.terms, self.state.path.facts());
        terms.value(term).or_else(|| scope::pin(terms, &mut self.context.scopes, facts, term))
    }

    /// The value that `term` has for the callers at hand. It binds no summary, so use it for hints only.
    pub fn likely(&mut self, term: Term) -> Option<U256> {
        scope::ground(self.terms, &mut self.context.scopes, self.state.path.facts(), term)
    }

    /// What the path says about `term`, at a glance.
    pub fn range(&self, term: Term) -> Range {
        self.state.path.facts().range(self.terms, term)
    }

    /// Whether the path plainly keeps `gap` in the lower half of its bits.
    pub fn is_small(&mut self, gap: Term) -> bool {
        self.state.path.facts().is_small(self.terms, gap)
    }

    /// Discards the inputs for which `condition` is false.
    pub fn assume(&mut self, condition: Term) -> Result<(), Stop> {
        // Not undone: on either side of a split, the instruction would come this way again.
        self.state.path = self.state.path.assuming(self.terms, condition).ok_or(Stop::Pruned)?;
        Ok(())
    }

    /// Passes only on a path that the solver has not ruled out.
    pub fn confirm_path(&self) -> Result<(), Stop> {
        self.refuse_in_summary()?;
        let path = &self.state.path;
        let is_confirmed = path.is_empty() || self.context.confirmed.as_ref().is_some_and(|known| known.is(path));
        if is_confirmed { Ok(()) } else { Err(Stop::Confirm) }
    }

    pub fn refuse_in_summary(&self) -> Result<(), Stop> {
        if self.context.scopes.is_empty() { Ok(()) } else { Err(Stop::NeedsCaller) }
    }

    /// Whether to count what the run costs, such as gas. Every set-up and replay does.
    #[inline(always)]
    pub fn is_metered(&self) -> bool {
        self.context.is_metered
    }

    /// Whether loops are being generalised, so that a path may start from a state that no run reaches.
    pub fn is_inducting(&self) -> bool {
        self.context.is_inducting
    }

    /// A summary serves runs at every level, so it cannot ask.
    pub fn abstraction(&self) -> Result<Abstraction, Stop> {
        self.refuse_in_summary().map(|()| self.context.abstraction)
    }

    /// Whether every input is a variable. Such a run may drop a path that another path covers.
    pub fn is_symbolic(&self) -> bool {
        self.context.is_symbolic()
    }

    pub fn require_metering(&self) -> Result<(), Stop> {
        if self.context.is_metered { Ok(()) } else { Err(Stop::NeedsMetering) }
    }

    /// Whether there is room for another frame.
    pub fn may_call(&mut self) -> Result<bool, Stop> {
        let frames = self.context.routines.len() + 1;
        if frames > M::MOST_FRAMES {
            return self.refuse_in_summary().map(|()| false);
        }
        self.context.reach.frames = self.context.reach.frames.max(frames);
        Ok(true)
    }
}

/// New values.
impl<M: Machine> Cx<'_, M> {
    fn count(&mut self, key: Key<M::Cell>) -> Result<u32, Stop> {
        let count = self.read(Location::Cell(key));
        let count = self.concrete(count, "the number of inputs")?.to::<u32>();
        self.write(key, Term::small(COUNTER_WIDTH, u64::from(count) + 1));
        Ok(count)
    }

    fn input_among(&mut self, sort: Sort, choices: &[u64]) -> Result<Term, Stop> {
        let index = self.count(Key::InputCount)?;
        self.named_input(index, sort, choices)
    }

    fn named_input(&mut self, index: u32, sort: Sort, choices: &[u64]) -> Result<Term, Stop> {
        if !self.context.scopes.is_empty() {
            return Ok(self.read(Location::Input(index, sort)));
        }
        self.context.inputs.make(self.terms, index, sort, choices).ok_or_else(|| Stop::gave_up("an input is needed"))
    }

    /// Any value of `sort`. A counterexample says which.
    pub fn input(&mut self, sort: Sort) -> Result<Term, Stop> {
        self.input_among(sort, &[])
    }

    /// An input that is a length. A search takes a short one in place of any above `most_searched`.
    pub fn input_length(&mut self, width: u16, most_searched: u64) -> Result<Term, Stop> {
        let name = self.count(Key::InputCount)?;
        if let Inputs::Generated(generator) = &mut self.context.inputs {
            generator.take_length(name, Sort::Bits(width), most_searched);
        }
        self.named_input(name, Sort::Bits(width), &[])
    }

    /// An input that is explored only for `choices`, each on a path of its own. The others meet `beyond`.
    pub fn choose(&mut self, choices: &[u64], beyond: impl FnOnce() -> Stop) -> Result<u64, Stop> {
        let input = self.input_among(Sort::Bits(COUNTER_WIDTH), choices)?;
        // The solver only ever picks a value that was a choice, though perhaps in another round.
        if let Some(given) = input.as_small().filter(|&given| given != 0 || choices.contains(&0)) {
            return Ok(given);
        }
        if let Some(Op::Var(input @ Var { role: Role::Input, .. })) = self.terms.op(input)
            && choices.len() >= Dispatch::LEAST_CHOICES
        {
            self.context.dispatch.get_or_insert_with(|| Dispatch { input, choices: choices.into() });
        }
        for &choice in choices {
            let chosen = self.terms.eq(input, Term::small(COUNTER_WIDTH, choice));
            if self.decide(chosen)? {
                return Ok(choice);
            }
        }
        Err(beyond())
    }

    /// The value of one of the arena's functions. A summary passes the input of a hash on to its users.
    pub fn apply_to_bytes(&mut self, function: u8, input: &[u8]) -> Term {
        if let Some(scope) = self.context.scopes.last_mut().filter(|_| self.terms.function(function).is_hash) {
            scope.preimages.insert(function, input);
        }
        self.terms.apply_to_bytes(function, input)
    }

    /// A value that the machine does not model. A proof covers all values; a counterexample must fail for all.
    pub fn unknown(&mut self, sort: Sort) -> Result<Term, Stop> {
        let index = self.count(Key::UnknownCount)?;
        Ok(self.terms.var(Role::Unknown, index, sort))
    }
}

/// Searching.
impl<M: Machine> Cx<'_, M> {
    /// No proof rests on such a run, and what it finds is replayed.
    #[inline]
    pub fn is_searching(&self) -> bool {
        matches!(self.context.inputs, Inputs::Generated(_))
    }

    /// In a search, `compute` runs once for each `key` and type of result. It must change no state.
    pub fn memoised<T: 'static>(
        &mut self,
        key: impl Hash,
        compute: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<Rc<T>, Stop> {
        let key = FxBuildHasher.hash_one((TypeId::of::<T>(), key));
        if let Some(known) = self.context.memos.get(&key).and_then(|known| known.clone().downcast().ok()) {
            return Ok(known);
        }
        let value = Rc::new(compute(self)?);
        if self.is_searching() {
            self.context.memos.insert(key, value.clone());
        }
        Ok(value)
    }
}

/// Premises.
impl<M: Machine> Cx<'_, M> {
    /// Lists `assumption` in the report, if an input comes this way.
    pub fn note(&mut self, assumption: &'static str) {
        if !self.is_searching() {
            self.context.innermost_record().add(Entry::Assumption(assumption.into()), &self.state.path);
        }
    }

    /// Discards the runs in which `condition` is false, and lists `assumption` if there may be any.
    pub fn assume_and_note(&mut self, condition: Term, assumption: &'static str) -> Result<(), Stop> {
        let violation = self.terms.not(condition);
        if let Some(discarded) = self.state.path.assuming(self.terms, violation) {
            self.context.innermost_record().add(Entry::Assumption(assumption.into()), &discarded);
        }
        self.assume(condition)
    }

    /// Discards the runs that exhaust something, which `suffices` rules out. Every endless run may be among them, so no
    /// proof of termination rests on this.
    pub fn assume_resource(&mut self, suffices: Term, assumption: Option<&'static str>) -> Result<(), Stop> {
        if suffices != Term::TRUE {
            self.refuse_in_summary()?;
            self.context.resources_used += 1;
        }
        match assumption {
            _ if self.context.has_endless_resources => Ok(()),
            Some(assumption) => self.assume_and_note(suffices, assumption),
            None => self.assume(suffices),
        }
    }

    /// Whether `assume_resource` lets a run go on that has exhausted something.
    pub fn has_endless_resources(&self) -> bool {
        self.context.has_endless_resources
    }

    /// Like `assume_and_note`, but only on the paths where `value` comes from the property's inputs. The machine must
    /// still handle a false `condition`: `value` may be merged from constants, or stand for a forgotten cell.
    pub fn restrict(&mut self, value: Term, condition: Term, assumption: &'static str) -> Result<(), Stop> {
        if self.state.path.facts().truth(self.terms, condition) == Some(true) {
            return Ok(());
        } else if self.terms.has_parameter(value) {
            return Err(Stop::NeedsCaller);
        }
        let is_input = is_from_inputs(self.terms, value);
        let is_other = self.terms.not(is_input);
        let restriction = self.terms.or(is_other, condition);
        self.assume_and_note(restriction, assumption)
    }

    /// Notes `assumption` if `condition` can hold. It is about `value`, of which a summary would know too little.
    pub fn note_if(&mut self, value: Term, condition: Term, assumption: &'static str) -> Result<(), Stop> {
        if self.terms.has_parameter(value) {
            return Err(Stop::NeedsCaller);
        } else if let Some(path) = self.state.path.assuming(self.terms, condition) {
            self.context.innermost_record().add(Entry::Assumption(assumption.into()), &path);
        }
        Ok(())
    }

    pub fn depend_on(&mut self, dependency: Dependency) {
        self.context.innermost_record().code.insert(dependency);
    }

    /// Declares a cover point, or hits it. The report names those that no input hits.
    pub fn cover(&mut self, name: &str, is_hit: bool) {
        if !self.is_searching() {
            self.context.innermost_record().add(Entry::Cover(name.into(), is_hit), &self.state.path);
        }
    }
}

/// Reporting.
impl<M: Machine> Cx<'_, M> {
    /// Starts at zero and grows each time that bounds are raised.
    pub fn round(&self) -> usize {
        self.context.round
    }

    /// How often, in this round, something may repeat on unknown conditions.
    pub fn bound(&self) -> usize {
        BOUNDS[self.context.round]
    }

    /// The operand stack, for showing it.
    pub fn stack(&self) -> &[Term] {
        &self.state.frame.stack
    }

    /// How many locals of `bank` there are up to the last that was written, for showing them.
    pub fn bank_length(&self, bank: usize) -> usize {
        self.state.frame.bank(bank).len()
    }

    /// Whether the engine has any use for `Enter` and `Leave` in this run.
    #[inline(always)]
    pub fn follows_subroutines(&self) -> bool {
        self.context.is_tracing || self.context.is_symbolic()
    }

    /// Whether this is a replay that still has room for routine events.
    pub fn is_tracing(&self) -> bool {
        self.context.is_tracing && self.state.events.len() < MOST_EVENTS
    }

    /// Records an event, in a replay.
    pub fn observe(&mut self, event: impl FnOnce(&mut Self) -> M::Event) {
        if self.context.is_tracing {
            let event = event(self);
            self.context.earlier_events.get_or_insert(self.state.events.len());
            Rc::make_mut(&mut self.state.events).push(event);
        }
    }

    pub fn backtrace(&self) -> Vec<Site<M>> {
        self.context.backtrace(self.state)
    }
}

/// Running an instruction as a whole or not at all.
impl<M: Machine> Cx<'_, M> {
    #[inline(always)]
    pub(crate) fn attempt(&mut self, at: At<'_, M>) -> crate::Step<M> {
        self.begin();
        self.machine.step(at, self)
    }

    #[inline(always)]
    pub(crate) fn begin(&mut self) {
        let context = &mut *self.context;
        context.floor = self.state.frame.stack.len();
        context.journal.clear();
        context.popped.clear();
        context.earlier_events = None;
    }

    pub(crate) fn undo(&mut self) {
        let (context, state) = (&mut *self.context, &mut *self.state);
        state.frame.stack.truncate(context.floor);
        state.frame.stack.extend(context.popped.drain(..).rev());
        for undo in context.journal.drain(..).rev() {
            match undo {
                Undo::Stack(index, old) => state.frame.stack[index] = old,
                Undo::Local(bank, index, old) => _ = state.frame.write(bank, index, old),
                Undo::Cell(key, old) => _ = state.write(key, old),
            }
        }
        if let Some(length) = context.earlier_events {
            Rc::make_mut(&mut state.events).truncate(length);
        }
    }
}
