//! `everypath verify` and `everypath equiv`: from suites to a report and an exit status.

use crate::arguments::{Equiv, Prove, Shard};
use crate::batch::{self, select};
use crate::error::Error;
use crate::status::Status;
use crate::{cluster, machines, outputs};
use everypath_driver::{Batch, Job, progress};
use everypath_report::Suite;
use std::path::Path;

pub fn run(Prove { verify: arguments, shard, scheduler, reports }: &Prove) -> Result<Status, Error> {
    outputs::claim(&[reports.outputs(), arguments.outputs()].concat(), &arguments.paths)?;
    if scheduler.is_some() && (arguments.common.dump_smt.is_some() || machines::needs_this_machine(arguments)) {
        return Err("--scheduler cannot go with --ffi, or with an option that writes files during a proof".into());
    }
    if scheduler.is_some() && machines::has_cargo_project(arguments) {
        return Err("--scheduler cannot verify a Cargo project. Split the work with --shard".into());
    }
    let session = machines::session(arguments)?;
    let spinner = progress("{spinner} {elapsed} building");
    let suites = machines::open(arguments, &session);
    spinner.finish_and_clear();
    let suites = suites?;
    let Shard { number, count } = shard.unwrap_or(Shard { number: 1, count: 1 });
    let jobs: Vec<Job<'_>> = select(&arguments.common, &suites)?.into_iter().skip(number - 1).step_by(count).collect();
    let suites: Vec<&dyn Suite> = suites.iter().map(|suite| &**suite).collect();
    let cluster = scheduler.as_deref().map(|address| cluster::at(address, arguments, &suites)).transpose()?;
    Ok(batch::run(&Batch { jobs: &jobs, suites: &suites, cluster }, &arguments.common, reports, &session)?.0)
}

pub fn equiv(arguments: &Equiv) -> Result<Status, Error> {
    outputs::claim(&arguments.reports.outputs(), &[&arguments.first, &arguments.second])?;
    let session = arguments.common.session(Path::new("."))?;
    let suites = [machines::equiv(arguments, &session)?];
    let batch = Batch { jobs: &select(&arguments.common, &suites)?, suites: &[&*suites[0]], cluster: None };
    Ok(batch::run(&batch, &arguments.common, &arguments.reports, &session)?.0)
}
