//! Runs one query in the encoding that suits it, and in the other and on other solvers as well when that is slow.
//! The thread that waits for them bisects and builds decision diagrams meanwhile.

use crate::bisection;
use crate::diagram::decide;
use crate::dialect::Brand;
use crate::encode::{Encoded, Encoding, Profile, encode, spread_comparisons};
use crate::pacer::Pacer;
use crate::process::{Backend, Reply, Request, Worker};
use crate::query::Doubt;
use crate::thresholds::{self, Finding};
use everypath_term::{Evaluator, Facts, Model, Term, Terms};
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// How long the first encoding runs alone.
const HEAD_START: Duration = Duration::from_millis(250);
const HEAD_START_WHEN_MIXED: Duration = Duration::from_millis(30);
/// How long each later contestant waits, since they all share the cores.
const INTERVAL: Duration = Duration::from_millis(1500);
/// After this, the solvers of a race yield to those of younger ones.
const DEMOTION: Duration = Duration::from_millis(200);
/// A linearisation whose rounds take less is getting on, so it keeps its priority and the others wait.
const QUICK_ROUND: Duration = Duration::from_millis(700);
const CANCEL_POLL: Duration = Duration::from_millis(25);
/// Diagrams take as long for these as a solver does to start on bit-vectors.
const STEPS_ALONE: usize = 1 << 18;
/// About a second, and 100 MB.
const STEPS_ON_BITS: usize = 1 << 24;
/// On arithmetic a solver is usually first, and diagrams are either small or hopeless.
const STEPS_ON_ARITHMETIC: usize = 1 << 21;
const WAIT_TO_DRAW: Duration = Duration::from_millis(1000);
/// A search that is not sure to end gets a small part of these. The second are about twenty seconds.
const FEW_INTERVALS: usize = 1 << 18;
const MANY_INTERVALS: usize = 1 << 28;
const WAIT_TO_BISECT: Duration = Duration::from_millis(100);

/// A procedure of our own, with a limit on its steps and a way to ask whether it is still wanted.
type Decide = fn(&Terms, &[Term], &Facts, usize, &mut dyn FnMut() -> bool) -> Option<Outcome>;

pub enum Outcome {
    Sat(Model),
    Unsat,
    Unknown(Doubt),
}

#[derive(Clone, Copy)]
pub struct Deadline {
    pub soft: Instant,
    /// For a linearisation that is getting on. It would have to start anew.
    pub hard: Instant,
}

/// The encoding that has won the last races on both bits and arithmetic, where the profile says little, and how many.
/// After two it starts first, and each doubles its head start, as a rival costs a process.
#[derive(Default)]
pub struct Streak(Option<(Encoding, u32)>);

impl Streak {
    fn of(&self, encoding: Encoding) -> u32 {
        self.0.filter(|&(winner, _)| winner == encoding).map_or(0, |(_, wins)| wins)
    }

    /// The likelier encoding first.
    fn encodings(&self, profile: &Profile) -> Vec<Encoding> {
        let [first, second] = profile.encodings();
        let has_turned = profile.is_mixed() && !profile.has_floats() && self.of(second) >= 2;
        let mut encodings = if has_turned { vec![second, first] } else { vec![first, second] };
        profile.rank_of_linearisation().into_iter().for_each(|rank| encodings.insert(rank, Encoding::Linearised));
        encodings
    }
}

/// The best solver for each encoding, and then the rest.
fn contestants(backend: &Backend, profile: &Profile, encodings: &[Encoding]) -> VecDeque<(Brand, Encoding)> {
    let mut all = Vec::new();
    for &encoding in encodings {
        let present =
            Brand::ranked(encoding, profile.has_floats()).iter().filter(|&&brand| backend.program(brand).is_some());
        all.extend(present.enumerate().map(|(rank, &brand)| (rank, (brand, encoding))));
    }
    all.sort_by_key(|&(rank, _)| rank);
    all.into_iter().map(|(_, contestant)| contestant).collect()
}

/// `conditions` hold no arrays, and no functions but declared ones.
pub fn race(
    backend: &Backend,
    pacer: Option<&dyn Pacer>,
    terms: &mut Terms,
    conditions: &[Term],
    only: Option<Encoding>,
    streak: &mut Streak,
    deadline: Deadline,
) -> Outcome {
    let mut facts = Facts::default();
    if !conditions.iter().all(|&condition| facts.assume(terms, condition)) {
        return Outcome::Unsat;
    }
    let profile = Profile::of(terms, conditions);
    let needs_no_solver =
        only.is_none() && !backend.cross_checks && !profile.is_unbounded() && !profile.has_functions();
    match (needs_no_solver && profile.has_floats()).then(|| thresholds::examine(terms, conditions)).flatten() {
        Some(Finding::Refuted) => return Outcome::Unsat,
        Some(Finding::Narrowed(narrowed)) => {
            let soft = Instant::now() + deadline.soft.saturating_duration_since(Instant::now()) / 4;
            if let found @ Outcome::Sat(_) =
                race(backend, pacer, terms, &narrowed, only, streak, Deadline { soft, hard: soft })
            {
                return found;
            }
        }
        None => {}
    }
    let may_draw = needs_no_solver && !profile.has_floats();
    let suits_diagrams = may_draw && profile.encodings()[0] == Encoding::BitVectors;
    if suits_diagrams && let Some(outcome) = decide(terms, conditions, &facts, STEPS_ALONE, &mut || true) {
        return outcome;
    }
    let may_bisect = needs_no_solver && bisection::suits(terms, conditions, &facts);
    if may_bisect && let Some(outcome) = bisection::decide(terms, conditions, &facts, FEW_INTERVALS, &mut || true) {
        return outcome;
    }
    let only = only.or((!backend.uses_integers).then_some(Encoding::BitVectors));
    let only = only.filter(|only| matches!(only, Encoding::Unbounded(_)) || !profile.is_unbounded());
    let encodings = only.map_or_else(|| streak.encodings(&profile), |only| vec![only]);
    let mut race = Race {
        backend,
        pacer,
        over_bits: spread_comparisons(terms, conditions),
        terms,
        conditions,
        streak,
        facts: &facts,
        waiting: contestants(backend, &profile, &encodings),
        profile,
        deadline,
        runners: Vec::new(),
        replies: channel(),
        started: Instant::now(),
        next_start: Instant::now(),
        demotion: Instant::now() + DEMOTION,
        first_to_refute: None,
        doubt: Doubt::TimedOut,
    };
    let (wait, steps) =
        if suits_diagrams { (Duration::ZERO, STEPS_ON_BITS) } else { (WAIT_TO_DRAW, STEPS_ON_ARITHMETIC) };
    let bisect: Decide = bisection::decide;
    let procedures = [(may_bisect, bisect, WAIT_TO_BISECT.min(wait), MANY_INTERVALS), (may_draw, decide, wait, steps)];
    let mut outcome = None;
    for (is_suited, procedure, wait, steps) in procedures {
        outcome = outcome.or_else(|| is_suited.then(|| race.run_until(race.started + wait)).flatten());
        if outcome.is_none() && is_suited {
            let mut is_open = || {
                outcome = race.run_until(Instant::now());
                outcome.is_none()
            };
            outcome = procedure(terms, conditions, &facts, steps, &mut is_open).or(outcome);
        }
    }
    outcome.or_else(|| race.run_until(deadline.hard)).unwrap_or(Outcome::Unknown(Doubt::TimedOut))
}

/// A reply, with the position of the runner that gave it.
type Tagged = (usize, Reply);

/// The solver processes at work on one query.
struct Race<'a> {
    backend: &'a Backend,
    pacer: Option<&'a dyn Pacer>,
    terms: &'a Terms,
    conditions: &'a [Term],
    streak: &'a mut Streak,
    /// The same conditions, in the form that suits bit-vectors.
    over_bits: Vec<Term>,
    facts: &'a Facts,
    profile: Profile,
    deadline: Deadline,
    waiting: VecDeque<(Brand, Encoding)>,
    runners: Vec<(Brand, Encoding, Encoded, Option<Worker>)>,
    replies: (Sender<Tagged>, Receiver<Tagged>),
    started: Instant,
    next_start: Instant,
    demotion: Instant,
    first_to_refute: Option<Brand>,
    doubt: Doubt,
}

impl Race<'_> {
    /// `None` if it is still open at `pause`. Even after `pause`, it starts who is due and reads who has replied.
    fn run_until(&mut self, pause: Instant) -> Option<Outcome> {
        loop {
            let now = Instant::now();
            let is_idle = self.runners.iter().all(|(.., worker)| worker.is_none());
            if is_idle && self.waiting.is_empty() {
                let doubt = if self.first_to_refute.is_some() { Doubt::unconfirmed() } else { self.doubt.clone() };
                return Some(Outcome::Unknown(doubt));
            } else if now >= self.deadline.soft || self.backend.is_cancelled() {
                return Some(Outcome::Unknown(Doubt::TimedOut));
            } else if (is_idle || now >= self.next_start)
                && let Some((brand, encoding)) = self.waiting.pop_front()
            {
                self.start(brand, encoding);
                continue;
            }
            if now > self.demotion {
                self.runners.iter_mut().filter_map(|(.., worker)| worker.as_mut()).for_each(Worker::demote);
            }
            let wake = pause.min(self.deadline.soft).min(if self.waiting.is_empty() { pause } else { self.next_start });
            let turn = match self.pacer {
                Some(pacer) if now < pause => pacer.wait(),
                // The caller draws diagrams meanwhile, which takes this thread's time.
                Some(pacer) => {
                    pacer.work(0);
                    Duration::ZERO
                }
                None => CANCEL_POLL,
            };
            match self.replies.1.recv_timeout((wake - Instant::now()).min(CANCEL_POLL).min(turn)) {
                Ok((tag, reply)) => {
                    if let Some(outcome) = self.hear(tag, reply) {
                        let winner = self.runners[tag].1;
                        if self.profile.is_mixed() {
                            self.streak.0 = Some((winner, self.streak.of(winner).saturating_add(1)));
                        }
                        return Some(outcome);
                    }
                }
                Err(_) if now >= pause => return None,
                Err(_) => {}
            }
        }
    }

    fn request(&self, tag: usize, encoded: &Encoded) -> Request {
        Request {
            script: encoded.script.clone(),
            get_values: encoded.get_values(),
            tag,
            reply_to: self.replies.0.clone(),
        }
    }

    fn start(&mut self, brand: Brand, encoding: Encoding) {
        let conditions = if encoding == Encoding::BitVectors { &self.over_bits } else { self.conditions };
        let encoded = encode(self.terms, conditions, self.facts, encoding);
        let request = self.request(self.runners.len(), &encoded);
        match self.backend.submit(brand, request, self.profile.is_easy_in(encoding)) {
            Ok(worker) => self.runners.push((brand, encoding, encoded, Some(worker))),
            Err(cause) => self.doubt = Doubt::Failed(format!("it could not be started: {cause}")),
        }
        let head_start = if self.profile.is_mixed() {
            HEAD_START.min(HEAD_START_WHEN_MIXED * (1 << self.streak.of(encoding).min(4)))
        } else {
            HEAD_START
        };
        // Which tactic suits a query is anyone's guess, so even a short timeout must leave time for both.
        let half = self.deadline.soft.saturating_duration_since(Instant::now()) / 2;
        let head_start = if self.profile.is_unbounded() { HEAD_START.min(half) } else { head_start };
        let is_crowded = self.runners.len() > 1 && self.first_to_refute.is_none();
        self.next_start = Instant::now() + if is_crowded { INTERVAL } else { head_start };
        if encoding == Encoding::Linearised && self.runners.len() == 1 {
            self.allow_round();
        }
    }

    fn allow_round(&mut self) {
        let end = Instant::now() + QUICK_ROUND;
        self.deadline.soft = self.deadline.soft.max(end).min(self.deadline.hard);
        if self.runners.len() == 1 {
            // Only the exact encodings find a model of wide products, so half of the time is theirs.
            let halfway = self.started + (self.deadline.hard - self.started) / 2;
            (self.demotion, self.next_start) = (end, end.min(halfway));
        }
    }

    fn hear(&mut self, tag: usize, reply: Reply) -> Option<Outcome> {
        let model = match &reply {
            Reply::Sat(text) => self.runners[tag].2.read_model(self.terms, text),
            _ => None,
        };
        let model = model.filter(|model| satisfies(self.terms, model, self.conditions));
        if let (Reply::Sat(text), None) = (&reply, &model)
            && let Some(lemmas) = self.runners[tag].2.refine(text)
            && let (.., encoded, Some(worker)) = &self.runners[tag]
            && self.backend.resume(worker, self.request(tag, encoded), lemmas).is_ok()
        {
            self.allow_round();
            return None;
        }
        let &mut (brand, encoding, ref encoded, ref mut worker) = &mut self.runners[tag];
        if let Some(worker) = worker.take().filter(|_| !matches!(reply, Reply::Failed(_))) {
            self.backend.keep(worker);
        }
        match reply {
            Reply::Unsat if !self.backend.cross_checks || self.first_to_refute.is_some_and(|first| first != brand) => {
                return Some(Outcome::Unsat);
            }
            Reply::Unsat => {
                self.first_to_refute = Some(brand);
                self.waiting.retain(|&(other, _)| other != brand);
                self.runners.iter_mut().filter(|(other, ..)| *other == brand).for_each(|(.., worker)| *worker = None);
                self.next_start = Instant::now();
            }
            Reply::Sat(_) if model.is_some() => return model.map(Outcome::Sat),
            Reply::Sat(_) if encoding == Encoding::Linearised => self.next_start = Instant::now(),
            Reply::Sat(_) if encoded.is_exact => {
                self.doubt = Doubt::Failed("its model does not satisfy the query".into())
            }
            Reply::Sat(_) => {}
            Reply::Unknown => self.doubt = Doubt::Failed("it answered `unknown`".into()),
            Reply::Failed(cause) => self.doubt = Doubt::Failed(cause),
        }
        None
    }
}

pub fn satisfies(terms: &Terms, model: &Model, conditions: &[Term]) -> bool {
    let mut evaluator = Evaluator::default();
    conditions.iter().all(|&condition| evaluator.holds(terms, model, condition))
}
