//! Queries that are already SMT-LIB, for theories that terms do not have: unbounded integers and lists.

use crate::dialect::Brand;
use crate::process::{Backend, Reply, Request};
use crate::query::Doubt;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

const CANCEL_POLL: Duration = Duration::from_millis(25);
/// How long a solver gets to notice its own time limit, which spares us starting another.
const GRACE: Duration = Duration::from_millis(400);

impl Backend {
    /// Runs a Z3 script that ends with the command that checks it. Returns the reply to `get_values` if it is
    /// satisfiable, and `None` if it is not. The caller must check any model.
    pub fn run_script(&self, script: &str, get_values: &str, patience: Duration) -> Result<Option<String>, Doubt> {
        let deadline = Instant::now() + patience;
        let answer = self.run_on(Brand::Z3, script, get_values, patience)?;
        let confirms = |brand| {
            matches!(self.run_on(brand, script, "", deadline.saturating_duration_since(Instant::now())), Ok(None))
        };
        if answer.is_none() && self.cross_checks && ![Brand::Cvc5, Brand::Yices].into_iter().any(confirms) {
            return Err(Doubt::unconfirmed());
        }
        Ok(answer)
    }

    fn run_on(
        &self,
        brand: Brand,
        script: &str,
        get_values: &str,
        patience: Duration,
    ) -> Result<Option<String>, Doubt> {
        let (reply_to, replies) = channel();
        let limit = patience.as_millis().clamp(1, (u32::MAX - 1).into());
        // The option outlives a reset, so it is lifted again for whoever has this process next.
        let script = format!("(reset)\n(set-option :timeout {limit})\n{script}\n(set-option :timeout {})", u32::MAX);
        let request = Request { script, get_values: get_values.into(), tag: 0, reply_to };
        let worker =
            self.submit(brand, request).map_err(|cause| Doubt::Failed(format!("it could not be started: {cause}")))?;
        let started = Instant::now();
        while started.elapsed() < patience + GRACE && !self.is_cancelled() {
            let answer = match replies.recv_timeout(CANCEL_POLL) {
                Ok((_, Reply::Sat(values))) => Ok(Some(values)),
                Ok((_, Reply::Unsat)) => Ok(None),
                Ok((_, Reply::Unknown)) => Err(Doubt::TimedOut),
                Ok((_, Reply::Failed(cause))) => return Err(Doubt::Failed(cause)),
                Err(_) => continue,
            };
            self.keep(worker);
            return answer;
        }
        Err(Doubt::TimedOut)
    }
}
