//! Runs a certificate's parts. A proof rests on this file, on `footprint`, and on the formulas of `fact`.
//!
//! At a cut, a state must be one of those that the cut's step starts from, and satisfy its facts. What the body may
//! change is then forgotten, and the facts are assumed. The step shows that one more run of the body keeps all that.
//! A cut that the body itself meets is treated alike, which is an induction on the depth of calls.

use super::certificate::{Certificate, Constants, Cut};
use super::fact::{Fact, Keys, Quantity};
use super::footprint::{FEW_CALLS, Variables};
use everypath_exec::{Deferred, Explorer, Gap, Group, Halt, Machine, Repeater, State, States};
use everypath_term::{MAX_WIDTH, Op, Role, Sort, Term, Terms, Total, Var};
use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex, PoisonError};

const MOST_MODES: usize = 4;
/// Past so many, a cut serves states that differ in more constants.
const MOST_PINNED_CUTS: usize = 6;
const MOST_CUTS: usize = 12;
/// Fewer paths are not merged, since those of different functions make hard queries together.
const MOST_UNMERGED: usize = 64;

/// The steps whose groups name the inputs.
pub const BEGIN: u32 = 0;
pub const BODY: u32 = 2;
const KEYS: u32 = 8;
const FIRST_CLAIM: u32 = 9;

/// The states of a cut's formula, on a path that has `guard` among its conditions if the facts are assumed.
pub struct Occurrence<M: Machine> {
    pub cut: usize,
    pub on_arrival: Box<State<M>>,
    pub now: Box<State<M>>,
}

/// What a survey finds: where facts would be assumed, each time under a guard, and where they would have to be shown.
pub struct Clauses<M: Machine> {
    pub premises: Vec<(Term, Occurrence<M>)>,
    pub goals: Vec<Occurrence<M>>,
    /// The cuts that were met.
    pub met: Vec<usize>,
    pub has_widened: bool,
    /// Whether something changes that cannot be forgotten.
    pub is_stuck: bool,
}

pub type Wider<M> = Arc<Mutex<Option<Certificate<M>>>>;

pub enum Purpose<M: Machine> {
    /// The certificate grows to fit.
    Survey(RefCell<Clauses<M>>),
    /// It must fit as it is. If not, one that comes closer is left here.
    Proof(Wider<M>),
}

#[derive(Clone, Copy, PartialEq)]
enum Running {
    Program,
    ClaimToShow,
    ClaimToAssume,
}

pub struct Checker<M: Machine> {
    pub certificate: RefCell<Certificate<M>>,
    pub variables: RefCell<Variables<M::Cell>>,
    pub purpose: Purpose<M>,
    claims: Vec<M::Routine>,
    /// The state that footprints start from.
    first: Box<State<M>>,
    running: Cell<Running>,
}

/// They stand for all keys.
pub fn generic_keys(terms: &mut Terms) -> Keys {
    std::array::from_fn(|at| terms.var(Role::Input, Group::of_step(KEYS).name(at as u32), Sort::Bits(MAX_WIDTH)))
}

impl<M: Machine> Repeater<M> for Checker<M> {
    fn repeat(
        &self,
        explorer: &mut Explorer<'_, M>,
        body: &M::Routine,
        state: Box<State<M>>,
    ) -> Result<States<M>, Halt<M>> {
        let Some((number, _)) = self.arrive(explorer, std::slice::from_ref(body), &[], &state)? else {
            return Ok(Vec::new());
        };
        let cut = self.cut(number);
        let choice = if cut.modes.len() > 1 { explorer.fresh(Sort::Bits(8)) } else { Term::zero(8) };
        let mut states = Vec::new();
        for mode in 0..cut.modes.len() {
            let is_chosen = explorer.terms.eq(choice, Term::small(8, mode as u64));
            let Some(path) = state.path.assuming(&mut explorer.terms, is_chosen) else { continue };
            states.extend(self.after_any_runs(explorer, (number, &cut), mode, &state.on_path(path))?);
        }
        Ok(states)
    }
}

impl<M: Machine> Checker<M> {
    pub fn new(certificate: Certificate<M>, claims: &[M::Routine], first: &State<M>, purpose: Purpose<M>) -> Self {
        let (certificate, variables, running) = (certificate.into(), RefCell::default(), Running::Program.into());
        Checker { certificate, variables, purpose, claims: claims.into(), first: Box::new(first.clone()), running }
    }

    fn cut(&self, number: usize) -> Cut<M> {
        self.certificate.borrow().cuts[number].clone()
    }

    fn clauses(&self) -> Option<std::cell::RefMut<'_, Clauses<M>>> {
        if let Purpose::Survey(clauses) = &self.purpose { Some(clauses.borrow_mut()) } else { None }
    }

    /// Puts `cut` at this position of the certificate, or after the last.
    fn widen_to(&self, number: usize, cut: Cut<M>) -> Result<(), Halt<M>> {
        let mut wider = self.certificate.borrow().clone();
        wider.cuts.splice(number..wider.cuts.len().min(number + 1), [cut]);
        match &self.purpose {
            Purpose::Survey(clauses) => {
                (*self.certificate.borrow_mut(), clauses.borrow_mut().has_widened) = (wider, true)
            }
            Purpose::Proof(left) => {
                *left.lock().unwrap_or_else(PoisonError::into_inner) = Some(wider);
                return Err(Halt::Exhausted(Gap::NotInductive));
            }
        }
        Ok(())
    }

    fn give_up(&self, explorer: &mut Explorer<'_, M>, state: &State<M>) {
        if explorer.may_be_feasible(&state.path) {
            self.clauses().into_iter().for_each(|mut clauses| clauses.is_stuck = true);
            explorer.record_gap(state, Gap::LeftFootprint);
        }
    }

    /// The position of the cut for `state`, and that cut, which is new if no other serves.
    fn find(&self, explorer: &mut Explorer<'_, M>, body: &[M::Routine], state: &State<M>) -> Option<(usize, Cut<M>)> {
        let Constants { mut pins, others: constants, mode } = Constants::of(explorer, &self.first, state);
        let (mode, cuts) = (mode?, &self.certificate.borrow().cuts);
        let has_room = cuts.len() < MOST_PINNED_CUTS && matches!(self.purpose, Purpose::Survey(_));
        let serves = |(_, cut): &(usize, &Cut<M>)| {
            let is_enough = !has_room || cut.pins.len() == pins.len();
            cut.body == body && cut.modes[0] == mode && is_enough && cut.pins.iter().all(|pin| pins.contains(pin))
        };
        if let Some((number, cut)) = cuts.iter().enumerate().filter(serves).max_by_key(|(_, cut)| cut.pins.len()) {
            return Some((number, cut.clone()));
        } else if !has_room {
            pins.clear();
        }
        let (varying, changing, facts) = Default::default();
        let cut = Cut { body: body.into(), pins, constants, modes: vec![mode], varying, changing, facts };
        (cuts.len() < MOST_CUTS).then_some((cuts.len(), cut))
    }

    /// Returns the position of the cut, which has the `given` facts if it is new, and what `show` does.
    fn arrive(
        &self,
        explorer: &mut Explorer<'_, M>,
        body: &[M::Routine],
        given: &[Fact<Quantity<M::Cell>>],
        state: &State<M>,
    ) -> Result<Option<(usize, States<M>)>, Halt<M>> {
        if self.running.get() == Running::ClaimToAssume {
            explorer.record_gap(state, Gap::LeftFootprint);
            return Ok(None);
        }
        let Some((number, mut cut)) = self.find(explorer, body, state) else {
            self.give_up(explorer, state);
            return Ok(None);
        };
        let is_new = number == self.certificate.borrow().cuts.len();
        if is_new && !explorer.may_be_feasible(&state.path) {
            return Ok(None);
        }
        cut.facts.extend(given.iter().filter(|_| is_new).cloned());
        let (base, variables) = (cut.base(explorer, &self.first), self.variables.borrow());
        let mut is_wider = cut.varying.widen(explorer, [&base, state], &variables);
        // Without a single run of the body, the state must still be among those that stand for any number.
        is_wider |= cut.changing.widen(explorer, [state, state], &variables);
        drop(variables);
        if let Some(mut clauses) = self.clauses() {
            is_wider |= cut.changing.list_elements_of(explorer, state);
            let is_known = clauses.met.contains(&number);
            clauses.met.extend((!is_known).then_some(number));
        }
        if is_new || is_wider {
            self.widen_to(number, cut.clone())?;
        }
        Ok(Some((number, self.show(explorer, (number, &cut), [state, state])?)))
    }

    /// For an invariant, whose cut is met first. Returns the states in which its claim gets to its end.
    pub fn conclude(
        &self,
        explorer: &mut Explorer<'_, M>,
        body: &[M::Routine],
        state: &State<M>,
    ) -> Result<States<M>, Halt<M>> {
        let Some((number, passing)) = self.arrive(explorer, body, &[Fact::Claim(0)], state)? else {
            return Ok(Vec::new());
        };
        let (cut, mut ended) = (self.cut(number), Vec::new());
        if !cut.facts.contains(&Fact::Consequence) {
            return Ok(passing);
        }
        for mode in 0..cut.modes.len() {
            let Some(any) = self.after_any_runs(explorer, (number, &cut), mode, state)? else { continue };
            ended.extend(self.run_claim(explorer, 0, &any, Running::ClaimToShow)?);
        }
        Ok(ended)
    }

    fn after_any_runs(
        &self,
        explorer: &mut Explorer<'_, M>,
        (number, cut): (usize, &Cut<M>),
        mode: usize,
        on_arrival: &State<M>,
    ) -> Result<Option<Box<State<M>>>, Halt<M>> {
        let mut now = Box::new(on_arrival.clone());
        cut.enter_mode(explorer, &self.first, mode, &mut now);
        cut.changing.forget(explorer, &mut now, &mut self.variables.borrow_mut());
        self.assume(explorer, (number, cut), on_arrival, now)
    }

    /// Runs the body of a cut once more. Returns the states in which the first claim then gets to its end.
    pub fn step(&self, explorer: &mut Explorer<'_, M>, number: usize) -> Result<States<M>, Halt<M>> {
        let (cut, mut passing) = (self.cut(number), Vec::new());
        let mut on_arrival = cut.base(explorer, &self.first);
        if !cut.varying.is_empty() {
            cut.varying.forget(explorer, &mut on_arrival, &mut self.variables.borrow_mut());
            let Some(state) = self.assume(explorer, (number, &cut), &on_arrival, on_arrival.clone())? else {
                return Ok(passing);
            };
            on_arrival = state;
        }
        // The modes are never merged, since nothing in their paths tells them apart.
        for mode in 0..cut.modes.len() {
            let Some(before) = self.after_any_runs(explorer, (number, &cut), mode, &on_arrival)? else { continue };
            let mut states = vec![before.clone()];
            for (step, routine) in (BODY..).zip(&cut.body) {
                for state in std::mem::take(&mut states) {
                    states.extend(explorer.run_step(Group::of_step(step), routine, vec![state])?);
                }
                states = if states.len() > MOST_UNMERGED { explorer.merge_all(states) } else { states };
            }
            for after in states {
                if self.cover(explorer, number, [&before, &after])? {
                    passing.extend(self.show(explorer, (number, &cut), [&on_arrival, &after])?);
                }
            }
        }
        Ok(passing)
    }

    /// Sees to it that the cut covers what one run of its body has changed. Returns false if that cannot be.
    fn cover(&self, explorer: &mut Explorer<'_, M>, number: usize, states: [&State<M>; 2]) -> Result<bool, Halt<M>> {
        let (mut cut, after) = (self.cut(number), states[1]);
        let mode = Constants::of(explorer, &self.first, after).mode;
        let Some(mode) = mode.filter(|mode| cut.modes.len() < MOST_MODES || cut.modes.contains(mode)) else {
            self.give_up(explorer, after);
            return Ok(false);
        };
        let is_new = !cut.modes.contains(&mode);
        if is_new && !explorer.may_be_feasible(&after.path) {
            return Ok(false);
        }
        cut.modes.extend(is_new.then_some(mode));
        let is_wider = cut.changing.widen(explorer, states, &self.variables.borrow());
        if is_new || is_wider { self.widen_to(number, cut).map(|()| true) } else { Ok(true) }
    }

    fn assume(
        &self,
        explorer: &mut Explorer<'_, M>,
        (number, cut): (usize, &Cut<M>),
        on_arrival: &State<M>,
        now: Box<State<M>>,
    ) -> Result<Option<Box<State<M>>>, Halt<M>> {
        let mut conditions = Vec::new();
        for fact in &cut.facts {
            let (variables, formula) = self.formula(explorer, fact, [on_arrival, &now])?;
            conditions.push(explorer.for_all(variables, formula));
        }
        if let Some(mut clauses) = self.clauses() {
            let (guard, on_arrival) = (explorer.fresh(Sort::Bool), Box::new(on_arrival.clone()));
            clauses.premises.push((guard, Occurrence { cut: number, on_arrival, now: now.clone() }));
            conditions.push(guard);
        }
        let all = explorer.terms.all(conditions);
        Ok(now.path.assuming(&mut explorer.terms, all).map(|path| now.on_path(path)))
    }

    fn show(
        &self,
        explorer: &mut Explorer<'_, M>,
        (number, cut): (usize, &Cut<M>),
        states @ [on_arrival, now]: [&State<M>; 2],
    ) -> Result<States<M>, Halt<M>> {
        if let Some(mut clauses) = self.clauses() {
            let [on_arrival, now] = [on_arrival, now].map(|state| Box::new(state.clone()));
            clauses.goals.push(Occurrence { cut: number, on_arrival, now });
        }
        let mut passing = Vec::new();
        for fact in &cut.facts {
            match *fact {
                // It would be asked inside itself.
                Fact::Claim(_) if self.running.get() != Running::Program => self.give_up(explorer, now),
                Fact::Claim(number) => {
                    let ended = self.run_claim(explorer, number, now, Running::ClaimToShow)?;
                    passing.extend(ended.into_iter().filter(|_| number == 0));
                }
                // `conclude` shows it once for all states.
                Fact::Consequence => passing.push(Box::new(now.clone())),
                Fact::Implication(..) => {
                    let (_, formula) = self.formula(explorer, fact, states)?;
                    explorer.require(now, formula)?;
                }
            }
        }
        Ok(passing)
    }

    /// A claim has the same inputs wherever it runs, so it is shown to be kept for each of their values.
    fn run_claim(
        &self,
        explorer: &mut Explorer<'_, M>,
        number: usize,
        state: &State<M>,
        running: Running,
    ) -> Result<States<M>, Halt<M>> {
        let outer = (self.running.replace(running), std::mem::replace(&mut explorer.ledger.rejections_fail, true));
        let ended = explorer.run_aside(Group::of_step(FIRST_CLAIM + number as u32), &self.claims[number], state);
        self.running.set(outer.0);
        explorer.ledger.rejections_fail = outer.1;
        ended
    }

    /// What `fact` says, and the variables for all values of which it does.
    pub fn formula(
        &self,
        explorer: &mut Explorer<'_, M>,
        fact: &Fact<Quantity<M::Cell>>,
        states: [&State<M>; 2],
    ) -> Result<(Vec<Term>, Term), Halt<M>> {
        let (premise, conclusion) = match fact {
            &Fact::Claim(number) => return self.formula_of_claim(explorer, number, states[1]),
            Fact::Consequence => return Ok((Vec::new(), Term::TRUE)),
            Fact::Implication(premise, conclusion) => (premise, conclusion),
        };
        let mut totals = fact.quantities().filter(|it| it.list.is_none());
        if totals.any(|it| it.summand.and_then(|summand| Total::width(it.field.bits, summand)).is_some()) {
            explorer.note(FEW_CALLS);
        }
        let (keys, arity) = (generic_keys(&mut explorer.terms), fact.quantities().map(Quantity::arity).max());
        let premise = premise.as_ref().map_or(Term::TRUE, |premise| premise.formula(explorer, states, &keys));
        let conclusion = conclusion.formula(explorer, states, &keys);
        Ok((keys[..arity.unwrap_or(0)].into(), explorer.terms.implies(premise, conclusion)))
    }

    /// That it is not seen to fail. To say that it passes would be wrong, since a claim that discards a state says
    /// nothing against it.
    fn formula_of_claim(
        &self,
        explorer: &mut Explorer<'_, M>,
        number: usize,
        state: &State<M>,
    ) -> Result<(Vec<Term>, Term), Halt<M>> {
        let (generaliser, outer) =
            (explorer.set_generaliser(None), explorer.ledger.deferred.replace(Deferred::default()));
        let ended = self.run_claim(explorer, number, state, Running::ClaimToAssume);
        let Deferred { failures, .. } = std::mem::replace(&mut explorer.ledger.deferred, outer).unwrap_or_default();
        explorer.set_generaliser(generaliser);
        ended?;
        let terms = &mut explorer.terms;
        let failures = failures.iter().map(|path| terms.all(path.since(path.common_start(&state.path).len())));
        let failures: Vec<Term> = failures.collect();
        let fails = terms.any(failures);
        let is_own = |&variable: &Term| {
            matches!(terms.op(variable), Some(Op::Var(Var { role: Role::Input, index }))
                if variable.is_scalar() && Group::step_of(index) == Some(FIRST_CLAIM + number as u32))
        };
        let variables = terms.variables(&[fails]).into_iter().filter(is_own).collect();
        Ok((variables, terms.not(fails)))
    }
}
