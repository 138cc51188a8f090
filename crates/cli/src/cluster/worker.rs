//! `everypath work`: verifies one property for a cluster.
//!
//! It starts in a folder that holds copies of the user's files, each under its absolute path.

use crate::arguments::{Arguments, Command};
use crate::cache::Record;
use crate::jobs::Job;
use crate::session::Session;
use crate::{Complaint, ENGINE_VERSION, Status, machines, text};
use clap::Parser;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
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
    pub record: Record,
    pub took: Duration,
    configuration: Option<[u8; 32]>,
}

fn configuration(job: &Job<'_>) -> Option<[u8; 32]> {
    job.suite.digest(job.index, everypath_report::CONFIGURATION)
}

impl Reply {
    /// Whether the worker saw what this machine sees.
    pub fn is_about(&self, job: &Job<'_>) -> bool {
        self.configuration == configuration(job) && self.record.holds(job)
    }
}

/// `word`, with any absolute path of a file that came along moved under `root`.
fn moved(word: &str, root: &str) -> String {
    let (option, path) = word.split_at(if word.starts_with("--") { word.find('=').map_or(0, |at| at + 1) } else { 0 });
    let is_here = path.starts_with('/') && Path::new(&format!("{root}{path}")).exists();
    if is_here { format!("{option}{root}{path}") } else { word.into() }
}

pub fn run() -> Result<Status, Complaint> {
    let (invocation, order): (serde_json::Value, serde_json::Value) = serde_json::from_reader(std::io::stdin())?;
    if order["engine"] != ENGINE_VERSION {
        return Err(format!("a worker has Everypath {ENGINE_VERSION}, but the job is for {}", order["engine"]).into());
    }
    let (Invocation { words, folder, .. }, order): (Invocation, Order) =
        (serde_json::from_value(invocation)?, serde_json::from_value(order)?);
    let root = std::env::current_dir()?.display().to_string();
    let Command::Verify(command) = Arguments::try_parse_from(words.iter().map(|word| moved(word, &root)))?.command
    else {
        return Err("a job must come from `verify`".into());
    };
    let (mut arguments, folder) = (command.verify, format!("{root}{}", folder.display()));
    std::fs::create_dir_all(&folder).and_then(|()| std::env::set_current_dir(&folder))?;
    arguments.foundry.no_build = true;
    // The jobs of one run share their summaries there.
    arguments.common.cache_dir = Some(Path::new(&root).join(".everypath"));

    let session = Session::new(&arguments.common)?;
    let suites = machines::open(&arguments, &session)?;
    let suite = suites
        .get(order.suite)
        .filter(|suite| suite.names().get(order.index).is_some_and(|name| name.replace(&root, "") == order.name));
    let job =
        Job { suite: &**suite.ok_or("a worker does not find the property")?, name: order.name, index: order.index };
    let started = Instant::now();
    let record = Record::new(&job, job.suite.verify(job.index), arguments.common.timeout);
    let reply = Reply { record, took: started.elapsed(), configuration: configuration(&job) };
    text::print(serde_json::to_string(&reply)?.replace(&root, ""));
    Ok(Status::Passed)
}
