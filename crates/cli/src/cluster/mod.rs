//! Hands properties to a Dask cluster, through the adapter in `integrations/dask`.

pub mod worker;

use crate::arguments::Verify;
use crate::jobs::{self, Job};
use crate::session::Session;
use crate::{Complaint, ENGINE_VERSION, machines, text};
use everypath_report::{Finding, Suite};
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use worker::{Order, Reply};

const ADAPTER: &str = include_str!("../../../../integrations/dask/adapter.py");
const GET_DASK: &str = "Install it with `pip install 'everypath[cluster]'`";

/// One line of the adapter's output.
#[derive(Deserialize)]
struct News {
    position: usize,
    reply: Option<Reply>,
    failure: Option<String>,
}

/// What the suites read, and every file that the command line names.
fn files(arguments: &Verify, words: &[String], suites: &[&dyn Suite]) -> BTreeSet<PathBuf> {
    let named = words.iter().map(|word| Path::new(word.split_once('=').map_or(&word[..], |(_, value)| value)));
    let folders = arguments.paths.iter().filter(|path| !machines::is_project(path));
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let within = folders
        .flat_map(|path| walkdir::WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible).flatten());
    let all = named.map(Path::to_owned).chain(within.map(|entry| entry.into_path()));
    all.chain(suites.iter().flat_map(|suite| suite.files()))
        .filter(|path| path.is_file())
        .filter_map(|path| std::path::absolute(path).ok())
        .collect()
}

/// Foundry's settings, without keys and without the addresses of nodes, which often hold one.
fn environment() -> BTreeMap<String, String> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let is_secret =
        |name: &str| ["KEY", "TOKEN", "SECRET", "JWT", "URL", "HEADERS"].iter().any(|word| name.contains(word));
    variables.filter(|(name, _)| name.starts_with("FOUNDRY_") && !is_secret(name)).collect()
}

/// The findings that the cluster gave, by position among `jobs`. The others are left for this machine.
pub fn run(
    address: &str,
    jobs: &[(usize, &Job<'_>)],
    suites: &[&dyn Suite],
    arguments: &Verify,
    session: &Session,
) -> Result<BTreeMap<usize, (Finding, Duration)>, Complaint> {
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into()).collect();
    let order = |&(_, job): &(usize, &Job<'_>)| Order {
        engine: ENGINE_VERSION.into(),
        suite: suites.iter().position(|&suite| std::ptr::addr_eq(suite, job.suite)).expect("each job has its suite"),
        index: job.index,
        name: job.name.clone(),
    };
    let request = json!({
        "scheduler": address,
        "files": files(arguments, &words[1..], suites),
        "command": worker::Invocation { words, folder: std::env::current_dir()?, environment: environment() },
        "orders": jobs.iter().map(order).collect::<Vec<_>>(),
        "remedy": GET_DASK,
    });
    let python = everypath_solver::find_program("python3")
        .map_err(|missing| format!("{missing}. --scheduler needs it, with Dask"))?;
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

    let bar = jobs::progress("{spinner} {pos}/{len} {elapsed} on the cluster");
    bar.set_length(jobs.len() as u64);
    let (mut findings, mut failures) = (BTreeMap::new(), BTreeMap::<String, usize>::new());
    while !session.cancelled.load(Ordering::Relaxed) {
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
    if session.cancelled.load(Ordering::Relaxed) {
        adapter.kill()?;
    }
    if !adapter.wait()?.success() && !session.cancelled.load(Ordering::Relaxed) {
        return Err(format!("cannot use the scheduler at {address}").into());
    }
    for (why, count) in failures {
        text::warn(&format!("{count} of the properties will be verified here, and not on the cluster: {why}"));
    }
    Ok(findings)
}
