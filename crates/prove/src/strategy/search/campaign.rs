//! Chooses what to run next, and keeps what takes new edges.

use super::account::{Account, Reading};
use super::corpus::{Call, Corpus, Job, Seed};
use super::frontier::{self, Attempts};
use super::fuel::{FUEL_TO_PERSEVERE, Fuel, MOST_FUEL};
use super::mutation::{Mutants, mutate, narrowed};
use super::runner::{Runner, Subject};
use super::watch;
use everypath_exec::{BOUNDS, Gap, Machine, Novelty, Refutation, Run, State, Tape};
use everypath_term::U256;
use rand::Rng;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// A search gives up after so many runs are skipped, or so many do not end, and a few more for each that passed.
pub const MOST_SKIPPED: usize = 32;
const MOST_ENDLESS: usize = 1024;
const RUNS_BEFORE_SOLVING: usize = 512;
const CHOICES_FOR_SUGGESTION: usize = 6;
const NARROW_BITS: [usize; 12] = [6, 8, 10, 12, 13, 14, 15, 16, 17, 18, 19, 20];

pub type Outcome<T, M> = Result<T, Box<Refutation<M>>>;

/// A sequence that got to its end, and the state there.
type Reached<M> = (Arc<Call>, Rc<State<M>>);

/// A call whose inputs the solver is varying, and the goals that are left.
struct Question<'c, M: Machine> {
    job: Option<Job<'c>>,
    call: Arc<Call>,
    from: Option<Reached<M>>,
    goals: std::vec::IntoIter<frontier::Goal>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub runs: usize,
    pub passed: usize,
    /// Those that met a limit of the machine, or what it does not model.
    pub skipped: usize,
    /// Those that ran out of fuel.
    pub endless: usize,
    pub discarded: usize,
    /// Those of the discarded that count toward a project's budget, as under forge.
    pub reverted: usize,
    /// The most calls in a sequence.
    pub depth: usize,
    /// The value of `runs` when an edge was last found.
    pub last_growth: usize,
    /// Whether a run has taken no input, so that there is no other.
    pub is_exhausted: bool,
}

impl Counts {
    pub fn is_futile(&self) -> bool {
        self.skipped > MOST_SKIPPED + 4 * self.passed || self.endless > MOST_ENDLESS + 4 * self.passed
    }
}

pub struct Campaign<'e, M: Machine> {
    pub runner: Runner<'e, M>,
    pub counts: Counts,
    /// Why some run may have failed, though none is known to.
    pub doubt: Option<Gap>,
    corpus: &'e Corpus,
    /// How many of the corpus's calls were looked at.
    adopted: usize,
    /// For each of its stored calls that was run again, how far the sequence has come.
    restored: Vec<Option<Arc<Call>>>,
    seeds: Vec<Arc<Seed>>,
    /// For each suggestion, after how many seeds it was tried.
    followed: Vec<usize>,
    words: FxHashSet<U256>,
    mutants: Mutants,
    fuel: Fuel,
    /// The latest call that ran out of fuel.
    endless: Option<Arc<Call>>,
    /// The latest for which, or for whose check, even `MOST_FUEL` was too little.
    unfinished: Option<Arc<Call>>,
    has_persevered: bool,
    /// Set once the claim has failed where it is not checked. A call that changes nothing may then be what shows it.
    checks_every_call: bool,
    attempts: Attempts,
    question: Option<Question<'e, M>>,
    account: Account,
}

impl<'e, M: Machine> Campaign<'e, M> {
    pub fn new(runner: Runner<'e, M>, corpus: &'e Corpus) -> Campaign<'e, M> {
        let (counts, restored, seeds, words, fuel, attempts, account) = Default::default();
        Campaign {
            runner,
            counts,
            doubt: None,
            corpus,
            adopted: 0,
            restored,
            seeds,
            followed: Vec::new(),
            words,
            mutants: Mutants::default(),
            fuel,
            endless: None,
            unfinished: None,
            has_persevered: false,
            checks_every_call: false,
            attempts,
            question: None,
            account,
        }
    }

    fn note_gap(&mut self, run: &Run, call: &Arc<Call>) {
        match run {
            Run::CutShort(Gap::OutOfFuel) => {
                self.counts.endless += 1;
                if self.runner.fuel == MOST_FUEL {
                    self.unfinished = Some(call.clone());
                }
            }
            Run::CutShort(_) | Run::Ambiguous => self.counts.skipped += 1,
            _ => {}
        }
        if let Run::CutShort(gap @ Gap::Unsupported(_)) = run {
            self.doubt.get_or_insert_with(|| gap.clone());
        }
    }

    fn rng(&mut self) -> &mut impl Rng {
        &mut self.runner.generator().rng
    }

    /// Runs one call and then the check. `known` is its seed, if the corpus has it.
    fn try_call(
        &mut self,
        from: Option<&Reached<M>>,
        tape: Tape,
        known: Option<&Arc<Seed>>,
    ) -> Outcome<Option<Reached<M>>, M> {
        let (before, work) = (from.map(|(_, state)| &**state), self.runner.explorer.work);
        let is_sequence = matches!(self.runner.subject, Subject::Calls(_));
        let trial = self.runner.call(before, tape);
        self.fuel.record(&trial.run, self.runner.explorer.work - work);
        let has_reverted = self.runner.tally().commit();
        self.counts.reverted += usize::from(has_reverted && trial.run == Run::Discarded);
        let novelty = self.runner.edges().commit();
        self.account.after_run(self.runner.explorer.work - work, novelty == Novelty::Edge && known.is_none());
        let call = known.map_or_else(|| Call::after(from.map(|(call, _)| call), trial.tape), |it| it.call.clone());
        if from.is_some() || !is_sequence || trial.run != Run::Passed {
            self.counts.runs += 1;
            self.counts.passed += usize::from(trial.run == Run::Passed);
            self.note_gap(&trial.run, &call);
            self.counts.discarded += usize::from(trial.run == Run::Discarded);
            self.counts.depth = self.counts.depth.max(call.depth);
            self.counts.is_exhausted |= from.is_none() && call.tape.inputs.is_empty();
        }
        if trial.run == Run::CutShort(Gap::OutOfFuel) {
            self.endless = Some(call.clone());
        }
        let mut failure = (trial.run == Run::Failed).then(Tape::default);
        let changed = trial.state.clone().filter(|state| !before.is_some_and(|before| before.has_cells_of(state)));
        let checked = if self.checks_every_call { &trial.state } else { &changed };
        if let (Some(state), Some(_)) = (checked, from) {
            let check = self.runner.check(state, Tape { inputs: Vec::new(), round: call.tape.round });
            self.runner.edges().discard();
            self.counts.passed -= usize::from(check.run != Run::Passed);
            self.note_gap(&check.run, &call);
            // Each replay takes as long as its whole sequence, and would be discarded again.
            let is_futile = self.checks_every_call && has_reverted;
            failure = (check.run == Run::Failed && !is_futile).then_some(check.tape);
        }
        // How often an endless run takes an edge says only how much fuel it had.
        let least = if matches!(trial.run, Run::CutShort(_)) { Novelty::Edge } else { Novelty::Count };
        if novelty >= least || known.is_some() {
            self.keep(from, &call, trial.state.as_ref(), novelty, known);
        }
        match failure.map(|check| self.runner.confirm(&call.tapes(), &check)) {
            Some(Ok(refutation)) => return Err(refutation),
            // A replay discards a sequence that ends in a call after which the claim is not checked.
            Some(Err(Run::Discarded)) if is_sequence => self.checks_every_call = true,
            Some(Err(run)) => _ = self.doubt.get_or_insert(Gap::Unconfirmed(Box::new(run))),
            None => {}
        }
        Ok(changed.map(|state| (call, state)))
    }

    fn keep(
        &mut self,
        from: Option<&Reached<M>>,
        call: &Arc<Call>,
        after: Option<&Rc<State<M>>>,
        novelty: Novelty,
        known: Option<&Arc<Seed>>,
    ) {
        if novelty == Novelty::Edge {
            self.counts.last_growth = self.counts.runs;
        }
        for (call, state) in from.map(|(call, state)| (call, state)).into_iter().chain(after.map(|state| (call, state)))
        {
            self.runner.keep(call, state);
        }
        let seed = known.cloned().unwrap_or_else(|| {
            let states = [from.map(|(_, state)| state), after].map(|state| state.map(|state| &**state));
            let (seed, mut contents) = (Arc::new(watch::seed(&mut self.runner, call, states)), self.corpus.lock());
            self.adopted += usize::from(self.adopted == contents.seeds.len());
            contents.seeds.push(seed.clone());
            contents.unsolved.extend((novelty == Novelty::Edge).then(|| call.clone()));
            seed
        });
        for &word in seed.comparisons.iter().flatten().chain(&seed.words) {
            if self.words.insert(word) {
                self.runner.generator().learn(word);
            }
        }
        self.seeds.push(seed);
    }

    /// `None` if the sequence no longer gets to `call`, and `Some(None)` for the set-up.
    fn before(&mut self, call: &Call) -> Option<Option<Reached<M>>> {
        let Some(before) = &call.before else { return Some(None) };
        Some(Some((before.clone(), self.runner.state_after(before)?)))
    }

    /// Checks the claim after a call that the search for another has kept. Returns whether there was one.
    pub fn adopt(&mut self) -> Outcome<bool, M> {
        let Some(seed) = self.corpus.lock().seeds.get(self.adopted).cloned() else { return Ok(false) };
        self.adopted += 1;
        if !self.seeds.iter().any(|own| Arc::ptr_eq(own, &seed))
            && seed.call.depth <= self.most_calls()
            && let Some(from) = self.before(&seed.call)
        {
            self.runner.fuel = MOST_FUEL;
            self.try_call(from.as_ref(), seed.call.tape.clone(), Some(&seed))?;
        }
        Ok(true)
    }

    /// Tries a call that was suggested, by its number, after one more kept sequence. Returns whether any was left.
    pub fn follow(&mut self, suggested: impl Fn(usize) -> Option<Tape>) -> Outcome<bool, M> {
        let number = self.followed.iter().position(|&tried| tried < self.seeds.len()).unwrap_or(self.followed.len());
        let Some(tape) = suggested(number).filter(|_| !self.seeds.is_empty()) else { return Ok(false) };
        self.followed.resize(self.followed.len().max(number + 1), 0);
        let Seed { ref call, has_passed, .. } = *self.seeds[self.followed[number]].clone();
        self.followed[number] += 1;
        let state = (has_passed && call.depth < self.most_calls()).then(|| self.runner.state_after(call)).flatten();
        let Some(from) = state.map(|state| (call.clone(), state)) else { return Ok(true) };
        (self.runner.fuel, self.runner.generator().takes_least) = (self.fuel.next(), true);
        let mut tape = self.runner.call(Some(&from.1), tape).tape;
        self.runner.edges().discard();
        self.runner.generator().takes_least = false;
        // The state that it needs may be out of reach, while another function does the same from one that is not.
        for _ in 0..CHOICES_FOR_SUGGESTION {
            self.try_call(Some(&from), tape.clone(), None)?;
            tape.inputs.retain(|input| !input.is_choice);
        }
        Ok(true)
    }

    /// Runs the next call that an earlier run has stored. Returns whether there was one.
    pub fn restore(&mut self) -> Outcome<bool, M> {
        let Some((before, tape)) = self.corpus.stored().get(self.restored.len()) else { return Ok(false) };
        let last = before.and_then(|at| self.restored[at].clone()).filter(|last| last.depth < self.most_calls());
        self.restored.push(last.clone());
        let from = last.and_then(|last| Some((last.clone(), self.runner.state_after(&last)?)));
        self.runner.fuel = MOST_FUEL;
        if from.is_some() == before.is_some()
            && let Some((call, state)) = self.try_call(from.as_ref(), tape.clone(), None)?
        {
            self.runner.keep(&call, &state);
            *self.restored.last_mut().expect("it was pushed above") = Some(call);
        }
        Ok(true)
    }

    /// Whether the corpus has all that is worth keeping of the stored one.
    pub fn has_restored(&self) -> bool {
        self.restored.len() == self.corpus.stored().len()
    }

    fn most_calls(&self) -> usize {
        if let Subject::Calls(system) = self.runner.subject { system.search.depth } else { 0 }
    }

    /// Later ones are chosen more often, since they have had fewer turns and lie deeper.
    fn any_seed(&mut self) -> Option<usize> {
        let count = Some(self.seeds.len()).filter(|&count| count > 0)?;
        let picks = [(); 2].map(|()| self.rng().random_range(0..count));
        picks.into_iter().max_by_key(|&at| (self.seeds[at].has_passed, at))
    }

    fn mutant(&mut self, seed: usize) -> Tape {
        let Seed { call, comparisons, .. } = &*self.seeds[seed];
        let mut tape = mutate(&call.tape, comparisons, self.runner.generator());
        // After another sequence, or with a choice that is left to the run, the same inputs are worth another try.
        if self.most_calls() == 0 && tape.inputs.len() == call.tape.inputs.len() {
            self.mutants.make_new(&mut tape, &mut self.runner.generator().rng);
        }
        tape
    }

    fn blank(&mut self) -> Tape {
        // Mostly short arrays and strings, as they are quick.
        let round = self
            .rng()
            .random_range(0..16usize)
            .checked_sub(13)
            .map_or(1, |extra| (2 + extra / 2).min(BOUNDS.len() - 1));
        Tape { inputs: Vec::new(), round }
    }

    /// A run that uses up all its fuel is followed by the same on ever wider numbers, for as long as those end. So a
    /// loop is taken about as far as it can be, and past the bounds of a proof.
    fn try_generated(&mut self, from: Option<&Reached<M>>, tape: Tape) -> Outcome<Option<Reached<M>>, M> {
        (self.runner.fuel, self.endless) = (self.fuel.next(), None);
        let reached = self.try_call(from, tape, None)?;
        let Some(endless) = self.endless.take().filter(|_| self.runner.fuel == MOST_FUEL) else { return Ok(reached) };
        for bits in NARROW_BITS {
            let narrow = narrowed(&endless.tape, bits, self.runner.generator());
            if narrow == endless.tape || self.endless.is_some() || self.runner.is_full() {
                break;
            }
            self.try_call(from, narrow, None)?;
        }
        Ok(reached)
    }

    /// Once in a search, runs a call that did not end again with far more fuel. Returns whether it did.
    pub fn persevere(&mut self) -> Outcome<bool, M> {
        let Some(call) = self.unfinished.take().filter(|_| !self.has_persevered) else { return Ok(false) };
        self.has_persevered = true;
        if let Some(from) = self.before(&call) {
            self.runner.fuel = FUEL_TO_PERSEVERE;
            self.try_call(from.as_ref(), call.tape.clone(), None)?;
        }
        Ok(true)
    }

    /// Runs a fresh or a changed input, and for an invariant goes on with further calls.
    pub fn fuzz(&mut self, may_go_on: impl Fn(&Counts) -> bool) -> Outcome<(), M> {
        self.runner.generator().forget();
        let seed = self.any_seed().filter(|_| self.rng().random_ratio(2, 3));
        let call = seed.map(|seed| self.seeds[seed].call.clone());
        let Some(from) = call.as_ref().map_or(Some(None), |call| self.before(call)) else { return Ok(()) };
        let tape = match (seed, &call) {
            (_, Some(call)) if self.most_calls() > 0 && self.rng().random() => call.tape.clone(),
            (Some(seed), _) => self.mutant(seed),
            _ => self.blank(),
        };
        match self.try_generated(from.as_ref(), tape)?.or(from) {
            Some(reached) if self.most_calls() > 0 => self.walk(reached, may_go_on),
            _ => Ok(()),
        }
    }

    fn walk(&mut self, mut reached: Reached<M>, may_go_on: impl Fn(&Counts) -> bool) -> Outcome<(), M> {
        let earlier: Vec<_> = std::iter::successors(Some(&*reached.0), |call| call.before.as_deref()).take(8).collect();
        earlier.into_iter().rev().for_each(|call| self.runner.generator().remember(&call.tape));
        // A walk that keeps to a few calls gets where the others would undo its work.
        let favourites: Vec<usize> = (0..self.rng().random_range(0..4)).filter_map(|_| self.any_seed()).collect();
        let (keeps_to_them, length) = (self.rng().random(), 1 << self.rng().random_range(2..=11));
        let counts_costs = self.rng().random_ratio(1, 8);
        self.runner.count_costs(counts_costs);
        // Only the same call, again and again, takes a sum as far as it can go.
        let (repeats, mut is_repeating) = (self.rng().random_ratio(1, 8), false);
        for _ in 0..length {
            if reached.0.depth >= self.most_calls() || self.runner.is_full() || !may_go_on(&self.counts) {
                break;
            }
            let seed = match self.rng().random_range(0..12usize) {
                pick if !favourites.is_empty() && (keeps_to_them || pick < 4) => {
                    Some(favourites[pick % favourites.len()])
                }
                pick if pick < 6 => self.any_seed(),
                _ => None,
            };
            let tape = match seed.filter(|&seed| self.seeds[seed].call.depth > 0) {
                _ if is_repeating => reached.0.tape.clone(),
                Some(seed) if keeps_to_them && self.rng().random() => self.seeds[seed].call.tape.clone(),
                Some(seed) => self.mutant(seed),
                None => self.blank(),
            };
            let next = self.try_generated(Some(&reached), tape)?;
            is_repeating = repeats && next.is_some();
            if let Some(next) = next {
                self.runner.generator().remember(&next.0.tape);
                reached = next;
            }
        }
        self.runner.count_costs(true);
        Ok(())
    }

    pub fn has_unsolved(&self) -> bool {
        self.question.is_some() || !self.corpus.lock().unsolved.is_empty()
    }

    pub fn is_solver_fruitful(&self) -> bool {
        self.account.is_fruitful() && self.has_unsolved()
    }

    /// Unless inputs `are_passing`, it may be the only way past an assumption.
    pub fn is_solver_due(&mut self, are_passing: bool) -> bool {
        let is_promising = self.question.as_ref().map_or_else(|| self.has_unsolved(), |it| it.job.is_some());
        self.account.parts = if !are_passing {
            1
        } else if is_promising {
            5
        } else {
            20
        };
        self.counts.runs >= RUNS_BEFORE_SOLVING && self.account.is_solvers_turn(!are_passing)
    }

    /// About a call that found an edge, or else any kept call after any kept sequence.
    fn next_question(&mut self) -> Option<Question<'e, M>> {
        let mut job = Job::next(self.corpus);
        let seeds = [self.any_seed(), self.any_seed()].map(|seed| seed.map(|seed| self.seeds[seed].call.clone()));
        let call = match (&job, seeds) {
            (Some(job), _) => job.call.clone(),
            (None, [Some(first), Some(next)]) if next.depth > 0 && first.depth < self.most_calls() => {
                Call::after(Some(&first), next.tape.clone())
            }
            (None, [call, _]) => call?,
        };
        let Some(from) = self.before(&call) else {
            job.iter_mut().for_each(|job| job.is_done = true);
            return None;
        };
        // With all of a test's inputs open, this would repeat the proof.
        let are_all = self.counts.passed == 0 || (from.is_some() && (job.is_some() || self.rng().random()));
        let goals = frontier::goals(&mut self.runner, from.as_ref().map(|(_, state)| &**state), &call.tape, are_all);
        Some(Question { job, call, from, goals: goals.into_iter() })
    }

    /// Has the solver try one goal of a call.
    pub fn solve(&mut self, time_used: impl Fn() -> Duration) -> Outcome<(), M> {
        let (before, edges) = (Reading::of(&self.runner.explorer, time_used()), self.runner.edges().covered);
        match self.question.take().or_else(|| self.next_question()) {
            Some(mut question) if question.goals.len() > 0 => {
                let Question { call, from, goals, .. } = &mut question;
                if let Some(tape) = goals.next().and_then(|it| self.attempts.solve(&mut self.runner, &it, &call.tape)) {
                    self.runner.fuel = MOST_FUEL;
                    self.try_call(from.as_ref(), tape, None)?;
                }
                self.question = Some(question);
            }
            Some(Question { mut job, call, .. }) => {
                // The calls that it has found lie on the paths that were just explored.
                self.corpus.lock().unsolved.retain(|other| !other.varies(&call));
                job.iter_mut().for_each(|job| job.is_done = true);
            }
            None => self.fuzz(|_| false)?,
        }
        let has_found_edge = self.runner.edges().covered > edges;
        self.account.after_solving(&before, &Reading::of(&self.runner.explorer, time_used()), has_found_edge);
        Ok(())
    }

    /// Starts a new arena.
    pub fn renew(&mut self) {
        self.question = None;
        self.runner.renew();
    }
}
