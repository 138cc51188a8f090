//! Java on the command line.

use crate::arguments::Verify;
use crate::arguments::java::Command;
use crate::error::Error;
use crate::status::Status;
use everypath_driver::Session;
use everypath_java::{Answer, JavaSuite, Outputs, Request, TestSuite, Validation};
use everypath_report::terminal::{self, ALARM, DOUBT, GOOD};
use everypath_report::{Level, PropertyResult, Stats, Suite, Suites, json, text};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A report lists no more assumptions of each sort than this. The JSON has them all.
const MOST_LISTED: usize = 20;

pub fn takes(path: &Path) -> bool {
    everypath_java::is_java(path)
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    let outputs = Outputs { tests: arguments.emit_tests.clone(), witness: arguments.java.emit_witness.clone() };
    let (tests, all_values, no_build) = (arguments.java.tests, arguments.java.all_values, arguments.foundry.no_build);
    let request = Request { tests, all_values, no_build, ..arguments.java.goal.request(paths, &arguments.common) };
    if request.wants_tests() {
        let suites = TestSuite::open(&request, &outputs, &session.backend, &session.options)?;
        match suites.iter().map(|suite| suite.disabled).sum::<usize>() {
            0 => {}
            1 => terminal::warn("1 test is disabled, and was left out"),
            count => terminal::warn(&format!("{count} tests are disabled, and were left out")),
        }
        return Ok(suites.into_iter().map(|suite| Box::new(suite) as Box<dyn Suite>).collect());
    }
    let suites = JavaSuite::open(&request, &outputs, &session.backend, &session.options)?;
    Ok(suites.into_iter().map(|suite| Box::new(suite) as Box<dyn Suite>).collect())
}

pub fn command(Command::Validate(arguments): &Command) -> Result<Status, Error> {
    if arguments.goal.property.len() > 1 {
        return Err("a witness is validated against one property".into());
    }
    let (session, started) = (arguments.common.session(Path::new("."))?, Instant::now());
    let (request, woven) =
        (arguments.goal.request(&arguments.paths, &arguments.common), arguments.emit_woven.as_deref());
    let Validation { answer, property, finding, used, unplaced } =
        Validation::of(&arguments.witness, &request, woven, &session.backend, &session.options)?;
    session.close();
    let (level, reason) = (finding.level(), finding.reason.clone());
    let done = [PropertyResult { name: property.into(), finding, took: started.elapsed() }];
    if arguments.common.json {
        let mut report = json::report(&done, arguments.common.stats.then(Stats::default).as_ref(), 0);
        let result = &mut report["results"][0];
        (result["verdict"], result["witness"]) = (json!(answer.name()), json!({ "used": used, "unplaced": unplaced }));
        terminal::print(format!("{report:#}\n"));
    } else {
        let style = [GOOD, ALARM, DOUBT][answer as usize];
        let mut lines =
            vec![format!("{style}{}{style:#} {property} ({:.2} s)", answer.name(), done[0].took.as_secs_f64())];
        lines.extend((level >= Level::Bounded).then(|| format!("         {reason}")));
        lines.extend(text::result(&done[0]).lines().skip(1).map(String::from));
        for (heading, list) in [("assumptions used", used), ("assumptions that could not be placed", unplaced)] {
            lines.push(format!("{heading}: {}", list.len()));
            lines.extend(list.iter().take(MOST_LISTED).map(|line| format!("  {}", terminal::harmless(line))));
            lines.extend((list.len() > MOST_LISTED).then(|| "  and more, which --json lists".into()));
        }
        terminal::print(lines.join("\n") + "\n");
    }
    Ok(match answer {
        Answer::Confirmed => Status::Passed,
        Answer::Rejected => Status::Refuted,
        Answer::Unknown => Status::Short,
    })
}

pub fn doctor() {
    match everypath_java::describe_jdk() {
        Ok(jdk) => everypath_report::say!("{GOOD}found{GOOD:#}    {jdk}"),
        Err(cause) => everypath_report::say!("{ALARM}missing{ALARM:#}  a JDK, which Java programs need: {cause}"),
    }
}
