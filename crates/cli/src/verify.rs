//! `everypath verify`.

use crate::arguments::Verify;
use crate::jobs::{self, Job};
use crate::{Complaint, Status, doctor, inputs, json, text};
use everypath_engine::{Backend, Level, Suite, SummaryUse};
use everypath_solver::find_program;
use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub fn run(arguments: &Verify) -> Result<Status, Complaint> {
    let cancelled = Arc::new(AtomicBool::new(false));
    let z3 = find_program("z3").map_err(|missing| format!("{missing}. {}", doctor::GET_Z3))?;
    let backend = Arc::new(Backend::new(z3, arguments.solver_memory, cancelled.clone()));
    let suites = open_all(arguments, &backend)?;
    let jobs = select(arguments, &suites)?;

    let flag = cancelled.clone();
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?;
    let threads = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let started = Instant::now();
    let results = jobs::run(&jobs, threads, &cancelled, |done| {
        print(if arguments.json { String::new() } else { text::result(done) })
    })?;

    let summaries: Option<Vec<SummaryUse>> =
        arguments.stats.then(|| suites.iter().flat_map(|suite| suite.summaries()).collect());
    let unfinished = jobs.len() - results.len();
    print(match arguments.json {
        true => json::report(&results, summaries.as_deref(), unfinished),
        false => text::ending(&results, summaries.as_deref(), unfinished, started.elapsed()),
    });
    Ok(match results.iter().map(|done| done.finding.level).min() {
        _ if unfinished > 0 => Status::Interrupted,
        Some(Level::Refuted) => Status::Refuted,
        Some(lowest) if lowest >= arguments.require.into() => Status::Passed,
        _ => Status::Short,
    })
}

/// A reader that has gone away changes neither the work nor the exit status.
fn print(text: String) {
    anstream::stdout().write_all(text.as_bytes()).ok();
}

fn open_all(arguments: &Verify, backend: &Arc<Backend>) -> Result<Vec<Box<dyn Suite>>, Complaint> {
    let spinner = jobs::progress("{spinner} {elapsed} {wide_msg}");
    let open = |path: &std::path::PathBuf| {
        spinner.set_message(format!("building {}", path.display()));
        inputs::open(path, arguments, backend)
    };
    let suites = arguments.paths.iter().map(open).collect();
    spinner.finish_and_clear();
    suites
}

fn select<'s>(arguments: &Verify, suites: &'s [Box<dyn Suite>]) -> Result<Vec<Job<'s>>, Complaint> {
    let mut jobs = Vec::new();
    for (path, suite) in arguments.paths.iter().zip(suites) {
        let names = suite.names();
        if names.is_empty() {
            return Err(format!(
                "no property was found in {}. Begin a function's name with test, check_ or prove_",
                path.display()
            )
            .into());
        }
        jobs.extend(names.into_iter().enumerate().map(|(index, name)| Job { name, suite: &**suite, index }));
    }
    let (count, example) = (jobs.len(), jobs[0].name.clone());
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
