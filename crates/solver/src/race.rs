//! Runs one query in the encoding that suits it, and in the other as well when the first is slow.

use crate::encode::{Encoded, Encoding, Profile, encode};
use crate::process::{Backend, Reply, Request, Worker};
use crate::query::Doubt;
use everypath_term::{Evaluator, Facts, Model, Term, Terms};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

/// How long the first encoding runs alone.
const HEAD_START: Duration = Duration::from_millis(250);
const HEAD_START_WHEN_MIXED: Duration = Duration::from_millis(30);
const CANCEL_POLL: Duration = Duration::from_millis(25);

pub enum Outcome {
    Sat(Model),
    Unsat,
    Unknown(Doubt),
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
    let profile = Profile::of(terms, conditions);
    let mut waiting = only.map_or_else(|| profile.encodings().to_vec(), |only| vec![only]).into_iter().peekable();
    let head_start = if profile.is_mixed() { HEAD_START_WHEN_MIXED } else { HEAD_START };
    let (reply_to, replies) = channel();
    let mut runners: Vec<(Encoded, Option<Worker>)> = Vec::new();
    let mut next_start = Instant::now();
    let mut doubt = Doubt::TimedOut;
    loop {
        let now = Instant::now();
        let is_idle = runners.iter().all(|(_, worker)| worker.is_none());
        if is_idle && waiting.peek().is_none() {
            return Outcome::Unknown(doubt);
        } else if now >= deadline || backend.is_cancelled() {
            return Outcome::Unknown(Doubt::TimedOut);
        }
        if let Some(encoding) = waiting.next_if(|_| is_idle || now >= next_start) {
            let encoded = encode(terms, conditions, &facts, encoding);
            let (script, get_values) = (encoded.script.clone(), encoded.get_values());
            match backend.submit(Request { script, get_values, tag: runners.len(), reply_to: reply_to.clone() }) {
                Ok(worker) => runners.push((encoded, Some(worker))),
                Err(cause) => doubt = Doubt::Failed(format!("it could not be started: {cause}")),
            }
            next_start = Instant::now() + head_start;
            continue;
        }
        let wake = if waiting.peek().is_some() { deadline.min(next_start) } else { deadline };
        let Ok((tag, reply)) = replies.recv_timeout((wake - now).min(CANCEL_POLL)) else { continue };
        let (encoded, worker) = &mut runners[tag];
        if let Some(worker) = worker.take().filter(|_| !matches!(reply, Reply::Failed(_))) {
            backend.keep(worker);
        }
        match reply {
            Reply::Unsat => return Outcome::Unsat,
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
