//! `everypath verify` and `everypath equiv`: from suites to a report and an exit status.

use crate::arguments::{Common, Equiv, Verify};
use crate::jobs::{self, Job};
use crate::session::Session;
use crate::{Complaint, Status, json, machines, text};
use everypath_engine::{Level, Suite, SummaryUse};
use std::num::NonZeroUsize;
use std::time::Instant;

pub fn run(arguments: &Verify) -> Result<Status, Complaint> {
    let session = Session::new(&arguments.common)?;
    let spinner = jobs::progress("{spinner} {elapsed} building");
    let suites = machines::open(arguments, &session);
    spinner.finish_and_clear();
    decide(&suites?, &arguments.common, &session)
}

pub fn equiv(arguments: &Equiv) -> Result<Status, Complaint> {
    let session = Session::new(&arguments.common)?;
    decide(&[machines::equiv(arguments, &session)?], &arguments.common, &session)
}

fn decide(suites: &[Box<dyn Suite>], arguments: &Common, session: &Session) -> Result<Status, Complaint> {
    let all: Vec<&dyn Suite> = suites.iter().map(|suite| &**suite).collect();
    Ok(carry_out(&select(arguments, suites)?, &all, arguments, session)?.0)
}

/// Runs `jobs`, which come from `suites`, and prints the report.
pub fn carry_out(
    jobs: &[Job<'_>],
    suites: &[&dyn Suite],
    arguments: &Common,
    session: &Session,
) -> Result<(Status, Vec<jobs::Done>), Complaint> {
    session.catch_interrupt()?;
    let threads = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let started = Instant::now();
    let results = jobs::run(jobs, threads, &session.cancelled, |done| {
        text::print(if arguments.json { String::new() } else { text::result(done) })
    })?;

    let summaries: Option<Vec<SummaryUse>> =
        arguments.stats.then(|| suites.iter().flat_map(|suite| suite.summaries()).collect());
    let unfinished = jobs.len() - results.len();
    text::print(match arguments.json {
        true => json::report(&results, summaries.as_deref(), unfinished),
        false => text::ending(&results, summaries.as_deref(), unfinished, started.elapsed()),
    });
    suites.iter().try_for_each(|suite| suite.finish())?;
    let status = match results.iter().map(|done| done.finding.level).min() {
        _ if unfinished > 0 => Status::Interrupted,
        Some(Level::Refuted) => Status::Refuted,
        Some(lowest) if lowest >= arguments.require.into() => Status::Passed,
        _ => Status::Short,
    };
    Ok((status, results))
}

pub fn select<'s>(arguments: &Common, suites: &'s [Box<dyn Suite>]) -> Result<Vec<Job<'s>>, Complaint> {
    let mut jobs = Vec::new();
    for suite in suites {
        jobs.extend(suite.names().into_iter().enumerate().map(|(index, name)| Job { name, suite: &**suite, index }));
    }
    let (count, example) = (jobs.len(), jobs.first().ok_or("no property was found")?.name.clone());
    if let Some(filter) = &arguments.filter {
        jobs.retain(|job| filter.is_match(&job.name));
        if jobs.is_empty() {
            return Err(
                format!("none of the {count} properties matches `{filter}`. Their names are like {example}").into()
            );
        }
    }
    Ok(jobs)
}
