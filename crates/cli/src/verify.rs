//! `everypath verify` and `everypath equiv`: from suites to a report and an exit status.

use crate::arguments::{Common, Equiv, Prove, Reports, Shard, Verify};
use crate::graph::CallGraph;
use crate::jobs::{self, Done, Job};
use crate::session::Session;
use crate::text::Stats;
use crate::{Complaint, Status, cluster, html, json, junit, machines, text};
use everypath_report::{Finding, Level, Suite};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// What one command is to verify, and where the results go.
struct Batch<'a> {
    jobs: &'a [Job<'a>],
    suites: &'a [&'a dyn Suite],
    arguments: &'a Common,
    reports: &'a Reports,
    cluster: Option<(&'a str, &'a Verify)>,
}

pub fn run(Prove { verify: arguments, shard, scheduler, reports }: &Prove) -> Result<Status, Complaint> {
    if scheduler.is_some() && (arguments.common.dump_smt.is_some() || machines::needs_this_machine(arguments)) {
        return Err("--scheduler cannot go with --ffi, or with an option that writes files during a proof".into());
    }
    let session = Session::for_input(arguments)?;
    let spinner = jobs::progress("{spinner} {elapsed} building");
    let suites = machines::open(arguments, &session);
    spinner.finish_and_clear();
    let suites = suites?;
    let Shard { number, count } = shard.unwrap_or(Shard { number: 1, count: 1 });
    let jobs: Vec<Job<'_>> = select(&arguments.common, &suites)?.into_iter().skip(number - 1).step_by(count).collect();
    let suites: Vec<&dyn Suite> = suites.iter().map(|suite| &**suite).collect();
    let cluster = scheduler.as_deref().map(|address| (address, arguments));
    Ok(Batch { jobs: &jobs, suites: &suites, arguments: &arguments.common, reports, cluster }.run(&session)?.0)
}

pub fn equiv(arguments: &Equiv) -> Result<Status, Complaint> {
    let session = Session::new(&arguments.common)?;
    let suites = [machines::equiv(arguments, &session)?];
    let (jobs, reports) = (&select(&arguments.common, &suites)?, &arguments.reports);
    Ok(Batch { jobs, suites: &[&*suites[0]], arguments: &arguments.common, reports, cluster: None }.run(&session)?.0)
}

/// Runs `jobs`, which come from `suites`, and prints the report.
pub fn carry_out(
    jobs: &[Job<'_>],
    suites: &[&dyn Suite],
    arguments: &Common,
    session: &Session,
) -> Result<(Status, Vec<Done>), Complaint> {
    Batch { jobs, suites, arguments, reports: &Reports::default(), cluster: None }.run(session)
}

fn write(path: &Path, text: &str) -> Result<(), Complaint> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    Ok(folder
        .and_then(|()| std::fs::write(path, text))
        .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}

impl Batch<'_> {
    fn run(&self, session: &Session) -> Result<(Status, Vec<Done>), Complaint> {
        let Batch { jobs, suites, arguments, reports, .. } = *self;
        // A path that cannot be written should be refused before the work, and not after it.
        [&reports.junit, &reports.html].into_iter().flatten().try_for_each(|path| write(path, ""))?;
        session.catch_interrupt()?;
        let (started, all) = (Instant::now(), jobs.iter().collect::<Vec<_>>());
        let known = self.known(&all, session)?;
        let mut schedule = Vec::new();
        if arguments.summarise_all {
            let open: Vec<&Job<'_>> =
                (0..jobs.len()).filter(|at| !known.contains_key(at)).map(|at| &jobs[at]).collect();
            CallGraph::of(&open, session);
            schedule.extend(suites.iter().flat_map(|suite| suite.summarise_by_layer(session.threads)));
        }
        let decide = |job: &Job<'_>| {
            let finding = job.suite.verify(job.index);
            // What was cut short has no verdict.
            let cache = session.cache.as_ref().filter(|_| !session.cancelled.load(Ordering::Relaxed));
            cache.iter().for_each(|cache| cache.keep(job, &finding));
            finding
        };
        let show = |done: &Done| text::print(if arguments.json { String::new() } else { text::result(done) });
        let results = jobs::run(jobs, known, session, &decide, show)?;
        session.close();

        let stats = arguments
            .stats
            .then(|| Stats { summaries: suites.iter().flat_map(|suite| suite.summaries()).collect(), schedule });
        let (unfinished, took) = (jobs.len() - results.len(), started.elapsed());
        text::print(match arguments.json {
            true => json::report(&results, stats.as_ref(), unfinished),
            false => text::ending(&results, stats.as_ref(), unfinished, took),
        });
        suites.iter().try_for_each(|suite| suite.finish())?;
        if let Some(path) = &reports.junit {
            write(path, &junit::report(&results, arguments.require.into()))?;
        }
        if let Some(path) = &reports.html {
            write(path, &html::report(&results, unfinished, took, &CallGraph::of(&all, session)))?;
        }
        let status = match results.iter().map(|done| done.finding.level).min() {
            _ if unfinished > 0 => Status::Interrupted,
            Some(Level::Refuted) => Status::Refuted,
            Some(lowest) if lowest < arguments.require.into() => Status::Short,
            _ => Status::Passed,
        };
        Ok((status, results))
    }

    /// By position, the findings that the cache or the cluster gives.
    fn known(&self, jobs: &[&Job<'_>], session: &Session) -> Result<BTreeMap<usize, (Finding, Duration)>, Complaint> {
        let mut known = BTreeMap::new();
        if let Some(cache) = &session.cache {
            let found = jobs::map(jobs, session, "reading the cache", |job| {
                let started = Instant::now();
                cache.find(job).map(|finding| (finding, started.elapsed()))
            });
            known.extend(found.into_iter().enumerate().filter_map(|(position, found)| Some((position, found??))));
        }
        if let Some((address, arguments)) = self.cluster {
            let open: Vec<(usize, &Job<'_>)> =
                jobs.iter().copied().enumerate().filter(|(at, _)| !known.contains_key(at)).collect();
            known.extend(cluster::run(address, &open, self.suites, arguments, session)?);
        }
        Ok(known)
    }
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
