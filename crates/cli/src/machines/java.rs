//! Java on the command line.

use super::Suites;
use crate::arguments::{Common, Verify};
use crate::jobs::Done;
use crate::session::Session;
use crate::text::{ALARM, DOUBT, GOOD};
use crate::{Complaint, Status, json, text};
use clap::{Args, Subcommand};
use everypath_java::{Answer, JavaSuite, Outputs, Request, Validation};
use everypath_report::Suite;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A report lists no more assumptions of each sort than this. The JSON has them all.
const MOST_LISTED: usize = 20;

#[derive(Args)]
#[command(next_help_heading = "Java")]
pub struct JavaOptions {
    #[command(flatten)]
    goal: Goal,
    /// Write a counterexample as a violation witness: YAML if FILE ends in .yml, and otherwise GraphML
    #[arg(long, value_name = "FILE")]
    pub emit_witness: Option<PathBuf>,
}

#[derive(Args)]
struct Goal {
    /// Start at this method, with symbolic arguments
    #[arg(long, value_name = "CLASS.METHOD")]
    entry: Option<String>,
    /// An SV-COMP property file, `assert` or `no-runtime-exception` [default: the task's, or assert]
    #[arg(long, value_name = "FILE")]
    property: Vec<PathBuf>,
}

impl Goal {
    fn request(&self, paths: &[PathBuf]) -> Request {
        Request { paths: paths.to_vec(), entry: self.entry.clone(), properties: self.property.clone() }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Check a violation witness for a Java program
    #[command(
        after_help = "Exit status: 0 if the witness is confirmed, 1 if it is rejected, 2 for bad input, 3 if unknown."
    )]
    Validate(Validate),
}

#[derive(Args)]
pub struct Validate {
    /// The program: a task file, or sources, classes and jars
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// As GraphML or YAML
    #[arg(long, value_name = "FILE")]
    witness: PathBuf,
    #[command(flatten)]
    goal: Goal,
    /// Write the program with the assumptions as calls of Witness.assume
    #[arg(long, value_name = "DIR")]
    emit_woven: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn takes(path: &Path) -> bool {
    everypath_java::is_java(path)
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Complaint> {
    let outputs = Outputs { tests: arguments.emit_tests.clone(), witness: arguments.java.emit_witness.clone() };
    let suites = JavaSuite::open(&arguments.java.goal.request(paths), &outputs, &session.backend, &session.options)?;
    Ok(suites.into_iter().map(|suite| Box::new(suite) as Box<dyn Suite>).collect())
}

pub fn command(Command::Validate(arguments): &Command) -> Result<Status, Complaint> {
    if arguments.goal.property.len() > 1 {
        return Err("a witness is validated against one property".into());
    }
    let (session, started) = (Session::new(&arguments.common)?, Instant::now());
    let (request, woven) = (arguments.goal.request(&arguments.paths), arguments.emit_woven.as_deref());
    let Validation { answer, property, finding, used, unplaced } =
        Validation::of(&arguments.witness, &request, woven, &session.backend, &session.options)?;
    let (level, reason) = (finding.level, finding.reason.clone());
    let done = [Done { name: property.into(), finding, took: started.elapsed() }];
    if arguments.common.json {
        let mut report: Value =
            serde_json::from_str(&json::report(&done, arguments.common.stats.then(text::Stats::default).as_ref(), 0))?;
        let result = &mut report["results"][0];
        (result["verdict"], result["witness"]) = (json!(answer.name()), json!({ "used": used, "unplaced": unplaced }));
        text::print(format!("{report:#}\n"));
    } else {
        let style = [GOOD, ALARM, DOUBT][answer as usize];
        let mut lines =
            vec![format!("{style}{}{style:#} {property} ({:.2} s)", answer.name(), done[0].took.as_secs_f64())];
        lines.extend((level >= everypath_report::Level::Bounded).then(|| format!("         {reason}")));
        lines.extend(text::result(&done[0]).lines().skip(1).map(String::from));
        for (heading, list) in [("assumptions used", used), ("assumptions that could not be placed", unplaced)] {
            lines.push(format!("{heading}: {}", list.len()));
            lines.extend(list.iter().take(MOST_LISTED).map(|line| format!("  {}", text::harmless(line))));
            lines.extend((list.len() > MOST_LISTED).then(|| "  and more, which --json lists".into()));
        }
        text::print(lines.join("\n") + "\n");
    }
    Ok(match answer {
        Answer::Confirmed => Status::Passed,
        Answer::Rejected => Status::Refuted,
        Answer::Unknown => Status::Short,
    })
}

pub fn doctor() {
    match everypath_java::describe_jdk() {
        Ok(jdk) => anstream::println!("{GOOD}found{GOOD:#}    {jdk}"),
        Err(cause) => anstream::println!("{ALARM}missing{ALARM:#}  a JDK, which Java programs need: {cause}"),
    }
}
