//! What a client and a worker say to each other.

use crate::cache::Record;
use crate::job::Job;
use crate::session::Session;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How the user ran `verify`. The adapter sets the environment.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub words: Vec<String>,
    pub folder: PathBuf,
    pub environment: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub engine: String,
    pub suite: usize,
    pub index: usize,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub(super) record: Record,
    pub(super) took: Duration,
    configuration: Option<[u8; 32]>,
}

fn configuration(job: &Job<'_>) -> Option<[u8; 32]> {
    job.suite.digest(job.index, everypath_report::CONFIGURATION)
}

impl Reply {
    /// Does the job, on a worker.
    pub fn verify(job: &Job<'_>, session: &Session) -> Reply {
        let started = Instant::now();
        let record = Record::new(job, job.suite.verify(job.index), session.options.timeout);
        Reply { record, took: started.elapsed(), configuration: configuration(job) }
    }

    /// Whether the worker saw what this machine sees.
    pub(super) fn is_about(&self, job: &Job<'_>) -> bool {
        self.configuration == configuration(job) && self.record.holds(job)
    }
}
