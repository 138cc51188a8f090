//! Hands properties to a Dask cluster, through the adapter in `integrations/dask`.

mod protocol;

pub use protocol::{Invocation, Order, Reply};

use crate::error::Error;
use crate::job::Job;
use crate::progress::progress;
use crate::session::Session;
use crate::version::ENGINE_VERSION;
use everypath_report::{Finding, Suite, terminal};
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const ADAPTER: &str = include_str!("../../../../integrations/dask/adapter.py");
const GET_DASK: &str = "Install it with `pip install 'everypath[cluster]'`";

/// Where to send the jobs, and what a worker needs to open the same suites.
pub struct Cluster {
    pub address: String,
    pub invocation: Invocation,
    pub files: BTreeSet<PathBuf>,
}

/// One line of the adapter's output.
#[derive(Deserialize)]
struct News {
    position: usize,
    reply: Option<Reply>,
    failure: Option<String>,
}

/// The findings that the cluster gave, by position among `jobs`. The others are left for this machine.
pub(crate) fn run(
    Cluster { address, invocation, files }: &Cluster,
    jobs: &[(usize, &Job<'_>)],
    suites: &[&dyn Suite],
    session: &Session,
) -> Result<BTreeMap<usize, (Finding, Duration)>, Error> {
    let order = |&(_, job): &(usize, &Job<'_>)| Order {
        engine: ENGINE_VERSION.into(),
        suite: suites.iter().position(|&suite| std::ptr::addr_eq(suite, job.suite)).expect("each job has its suite"),
        index: job.index,
        name: job.name.clone(),
    };
    let request = json!({
        "scheduler": address,
        "files": files,
        "command": invocation,
        "orders": jobs.iter().map(order).collect::<Vec<_>>(),
        "remedy": GET_DASK,
    });
    let python = everypath_solver::find_program("python3").map_err(|missing| Error::NoPython(missing.to_string()))?;
    // Python would import modules from the current folder, which is the code under analysis.
    let elsewhere = tempfile::tempdir()?;
    let mut adapter = (Command::new(python).args(["-c", ADAPTER]).current_dir(elsewhere.path()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    // If it has ended already, its status tells why.
    adapter.stdin.take().map(|mut input| input.write_all(request.to_string().as_bytes()));
    let (output, (sender, lines)) = (adapter.stdout.take().expect("it is piped"), channel());
    std::thread::spawn(move || {
        BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let bar = progress("{spinner} {pos}/{len} {elapsed} on the cluster");
    bar.set_length(jobs.len() as u64);
    let (mut findings, mut failures) = (BTreeMap::new(), BTreeMap::<String, usize>::new());
    while !session.is_cancelled() {
        let line = match lines.recv_timeout(Duration::from_millis(100)) {
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
            Ok(line) => line,
        };
        let Some((news, &(position, job))) =
            serde_json::from_str::<News>(&line).ok().and_then(|news| jobs.get(news.position).map(|job| (news, job)))
        else {
            continue;
        };
        bar.inc(1);
        match news.reply {
            Some(reply) if reply.is_about(job) => {
                session.cache.iter().for_each(|cache| cache.keep(job, &reply.record.finding));
                findings.insert(position, (reply.record.finding, reply.took));
            }
            _ => {
                *failures
                    .entry(news.failure.unwrap_or("the result depends on what only this machine has".into()))
                    .or_default() += 1
            }
        }
    }
    bar.finish_and_clear();
    if session.is_cancelled() {
        adapter.kill()?;
    }
    if !adapter.wait()?.success() && !session.is_cancelled() {
        return Err(Error::Scheduler(address.clone()));
    }
    for (why, count) in failures {
        terminal::warn(&format!("{count} of the properties will be verified here, and not on the cluster: {why}"));
    }
    Ok(findings)
}
