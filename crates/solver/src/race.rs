//! Runs one query in the encoding that suits it, and in the other and on other solvers as well when that is slow.

use crate::dialect::Brand;
use crate::encode::{Encoded, Encoding, Profile, encode};
use crate::process::{Backend, Reply, Request, Worker};
use crate::query::Doubt;
use everypath_term::{Evaluator, Facts, Model, Term, Terms};
use std::collections::VecDeque;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

/// How long the first encoding runs alone.
const HEAD_START: Duration = Duration::from_millis(250);
const HEAD_START_WHEN_MIXED: Duration = Duration::from_millis(30);
/// How long each later contestant waits, since they all share the cores.
const INTERVAL: Duration = Duration::from_millis(1500);
const CANCEL_POLL: Duration = Duration::from_millis(25);

pub enum Outcome {
    Sat(Model),
    Unsat,
    Unknown(Doubt),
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

/// `conditions` hold no arrays and no functions.
pub fn race(
    backend: &Backend,
    terms: &mut Terms,
    conditions: &[Term],
    only: Option<Encoding>,
    deadline: Instant,
) -> Outcome {
    let mut facts = Facts::default();
    if !conditions.iter().all(|&condition| facts.assume(terms, condition)) {
        return Outcome::Unsat;
    }
    let only = only.or((!backend.uses_integers).then_some(Encoding::BitVectors));
    let profile = Profile::of(terms, conditions);
    let mut waiting =
        contestants(backend, &profile, &only.map_or_else(|| profile.encodings().to_vec(), |only| vec![only]));
    let mut first_to_refute = None;
    let head_start = if profile.is_mixed() { HEAD_START_WHEN_MIXED } else { HEAD_START };
    let (reply_to, replies) = channel();
    let mut runners: Vec<(Brand, Encoded, Option<Worker>)> = Vec::new();
    let mut next_start = Instant::now();
    let mut doubt = Doubt::TimedOut;
    loop {
        let now = Instant::now();
        let is_idle = runners.iter().all(|(.., worker)| worker.is_none());
        if is_idle && waiting.is_empty() {
            return Outcome::Unknown(if first_to_refute.is_some() { Doubt::unconfirmed() } else { doubt });
        } else if now >= deadline || backend.is_cancelled() {
            return Outcome::Unknown(Doubt::TimedOut);
        }
        if let Some((brand, encoding)) = (is_idle || now >= next_start).then(|| waiting.pop_front()).flatten() {
            let encoded = encode(terms, conditions, &facts, encoding);
            let (script, get_values) = (encoded.script.clone(), encoded.get_values());
            let request = Request { script, get_values, tag: runners.len(), reply_to: reply_to.clone() };
            match backend.submit(brand, request, encoding == Encoding::Integers && profile.is_linear()) {
                Ok(worker) => runners.push((brand, encoded, Some(worker))),
                Err(cause) => doubt = Doubt::Failed(format!("it could not be started: {cause}")),
            }
            next_start =
                Instant::now() + if runners.len() > 1 && first_to_refute.is_none() { INTERVAL } else { head_start };
            continue;
        }
        let wake = if !waiting.is_empty() { deadline.min(next_start) } else { deadline };
        let Ok((tag, reply)) = replies.recv_timeout((wake - now).min(CANCEL_POLL)) else { continue };
        let &mut (brand, ref encoded, ref mut worker) = &mut runners[tag];
        if let Some(worker) = worker.take().filter(|_| !matches!(reply, Reply::Failed(_))) {
            backend.keep(worker);
        }
        match reply {
            Reply::Unsat if !backend.cross_checks || first_to_refute.is_some_and(|first| first != brand) => {
                return Outcome::Unsat;
            }
            Reply::Unsat => {
                first_to_refute = Some(brand);
                waiting.retain(|&(other, _)| other != brand);
                runners.iter_mut().filter(|(other, ..)| *other == brand).for_each(|(.., worker)| *worker = None);
                next_start = now;
            }
            Reply::Sat(text) => match encoded.read_model(&text).filter(|model| satisfies(terms, model, conditions)) {
                Some(model) => return Outcome::Sat(model),
                None if encoded.is_exact => doubt = Doubt::Failed("its model does not satisfy the query".into()),
                None => {}
            },
            Reply::Unknown => doubt = Doubt::Failed("it answered `unknown`".into()),
            Reply::Failed(cause) => doubt = Doubt::Failed(cause),
        }
    }
}

fn satisfies(terms: &Terms, model: &Model, conditions: &[Term]) -> bool {
    let mut evaluator = Evaluator::default();
    conditions.iter().all(|&condition| evaluator.holds(terms, model, condition))
}
