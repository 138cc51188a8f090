//! Queries that are already SMT-LIB, for theories that terms do not have: unbounded integers and lists.

use crate::dialect::Brand;
use crate::process::{Backend, RESET, Reply, Request, Worker};
use crate::query::Doubt;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

const CANCEL_POLL: Duration = Duration::from_millis(25);
/// How long a solver gets to notice its own time limit, which spares us starting another.
const GRACE: Duration = Duration::from_millis(400);

/// A series of scripts for one Z3 process. Each has a scope of its own, since a reset costs more than most queries.
pub struct Dialogue<'b> {
    backend: &'b Backend,
    /// With the last script's scope still open.
    worker: Option<Worker>,
}

fn not_started(cause: std::io::Error) -> Doubt {
    Doubt::Failed(format!("it could not be started: {cause}"))
}

fn request(script: String, get_values: &str) -> (Request, Receiver<(usize, Reply)>) {
    let (reply_to, replies) = channel();
    (Request { script, get_values: get_values.into(), tag: 0, reply_to }, replies)
}

impl<'b> Dialogue<'b> {
    pub fn new(backend: &'b Backend) -> Dialogue<'b> {
        Dialogue { backend, worker: None }
    }

    /// Runs a script whose last line checks it. Returns the reply to `get_values` if it is satisfiable, and `None` if
    /// it is not. The caller must check any model.
    pub fn ask(&mut self, script: &str, get_values: &str, timeout: Duration) -> Result<Option<String>, Doubt> {
        let (backend, deadline) = (self.backend, Instant::now() + timeout);
        if backend.is_cancelled() {
            return Err(Doubt::TimedOut);
        }
        let limit = timeout.as_millis().clamp(1, (u32::MAX - 1).into());
        // The option outlives a reset, so it is lifted again for whoever has this process next.
        let scoped = format!("(push)\n(set-option :timeout {limit})\n{script}\n(set-option :timeout {})", u32::MAX);
        let (mut query, replies) = request(scoped, get_values);
        let worker = match self.worker.take() {
            Some(worker) => backend.follow_up(worker, "(pop)", query),
            None => {
                query.script.insert_str(0, RESET);
                backend.submit(Brand::Z3, query, false)
            }
        };
        let worker = worker.map_err(not_started)?;
        let answer = match self.wait(&replies, timeout)? {
            Reply::Sat(values) => Some(values),
            Reply::Unsat => None,
            Reply::Failed(cause) => return Err(Doubt::Failed(cause)),
            Reply::Unknown => {
                backend.keep(worker);
                return Err(Doubt::TimedOut);
            }
        };
        self.worker = Some(worker);
        let confirms = |brand| self.confirms(brand, script, deadline.saturating_duration_since(Instant::now()));
        if answer.is_none() && backend.cross_checks && ![Brand::Cvc5, Brand::Yices].into_iter().any(confirms) {
            return Err(Doubt::unconfirmed());
        }
        Ok(answer)
    }

    fn confirms(&self, brand: Brand, script: &str, timeout: Duration) -> bool {
        let (query, replies) = request(script.into(), "");
        let Ok(worker) = self.backend.submit(brand, query, false) else { return false };
        let is_confirmed = matches!(self.wait(&replies, timeout), Ok(Reply::Unsat));
        if is_confirmed {
            self.backend.keep(worker);
        }
        is_confirmed
    }

    fn wait(&self, replies: &Receiver<(usize, Reply)>, timeout: Duration) -> Result<Reply, Doubt> {
        let started = Instant::now();
        while started.elapsed() < timeout + GRACE && !self.backend.is_cancelled() {
            if let Ok((_, reply)) = replies.recv_timeout(CANCEL_POLL) {
                return Ok(reply);
            }
        }
        Err(Doubt::TimedOut)
    }
}

impl Drop for Dialogue<'_> {
    fn drop(&mut self) {
        self.worker.take().into_iter().for_each(|worker| self.backend.keep(worker));
    }
}
