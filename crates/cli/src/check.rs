//! `everypath check`.

use crate::arguments::Shard;
use crate::arguments::standards::Check;
use crate::error::Error;
use crate::status::Status;
use crate::{batch, machines, outputs};
use everypath_driver::{Batch, Job, build_folder, cache_folder, progress};
use everypath_foundry::standards::{Generated, Plan, Subject};
use everypath_report::output::{Kind, Output};
use everypath_report::terminal::{self, FAINT};
use everypath_report::{Suite, say};

fn list(subject: &Subject, generated: &Generated, jobs: &[Job<'_>]) {
    say!("{} is checked as {}:", subject.name, generated.titles.join(", "));
    for rule in generated.rules.iter().filter(|rule| jobs.iter().any(|job| job.name == rule.name)) {
        say!("  {}\n    {FAINT}{}{FAINT:#}", rule.name, rule.claim);
    }
    say!("");
}

pub fn run(arguments: &Check) -> Result<Status, Error> {
    let Check { constructor_args, emit_rules, emit_tests, shard, reports, common, foundry, .. } = arguments;
    let lcov = foundry.lcov.iter().map(|path| Output { path, kind: Kind::Lcov });
    outputs::claim(&[reports.outputs(), lcov.collect()].concat(), &[&arguments.subject])?;
    let subject = Subject::find(&arguments.subject, foundry.root.as_deref())?;
    let session = common.session(&subject.root)?;
    let place = cache_folder(common.cache_dir.as_deref(), &subject.root);
    let place = place.ok_or("there is no folder to build the rules in. Give one with --cache-dir")?;
    let plan = Plan {
        builds: &build_folder(&place).map_err(|cause| format!("cannot build in {}: {cause}", place.display()))?,
        rules_folder: emit_rules.as_deref().or(emit_tests.as_deref()),
        constructor_arguments: constructor_args.as_deref(),
    };
    let spinner = progress("{spinner} {elapsed} building");
    let request = machines::foundry::request(foundry, emit_tests);
    let opened = subject.open(&plan, request, session.backend.clone(), session.options.clone());
    spinner.finish_and_clear();
    let (suite, generated) = opened?;
    suite.warnings().iter().chain(&generated.warnings).for_each(|warning| terminal::warn(warning));

    let suites: [Box<dyn Suite>; 1] = [Box::new(suite)];
    let mut jobs = batch::select(common, &suites)?;
    jobs.retain(|job| generated.rules.iter().any(|rule| rule.name == job.name));
    if jobs.is_empty() {
        return Err("the filters leave out every rule".into());
    }
    let Shard { number, count } = shard.unwrap_or(Shard { number: 1, count: 1 });
    let jobs: Vec<Job<'_>> = jobs.into_iter().skip(number - 1).step_by(count).collect();
    if !common.json {
        list(&subject, &generated, &jobs);
    }
    Ok(batch::run(&Batch { jobs: &jobs, suites: &[&*suites[0]], cluster: None }, common, reports, &session)?.0)
}
