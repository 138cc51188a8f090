//! The options and commands for Java.

use super::common::Common;
use clap::{Args, Subcommand};
use everypath_java::Request;
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Java")]
pub struct JavaOptions {
    #[command(flatten)]
    pub goal: Goal,
    /// Verify JUnit tests in place of main, as is the default in a Maven or Gradle project
    #[arg(id = "java_tests", long = "tests", conflicts_with_all = ["entry", "property"])]
    pub tests: bool,
    /// Make the parameters of each @ParameterizedTest symbolic
    #[arg(long, conflicts_with_all = ["entry", "property"])]
    pub all_values: bool,
    /// Write a counterexample as a violation witness: YAML if FILE ends in .yml, and otherwise GraphML
    #[arg(long, value_name = "FILE")]
    pub emit_witness: Option<PathBuf>,
}

#[derive(Args)]
pub struct Goal {
    /// Start at this method, with symbolic arguments
    #[arg(long, value_name = "CLASS.METHOD")]
    pub entry: Option<String>,
    /// An SV-COMP property file, `assert` or `no-runtime-exception` [default: the task's, or both]
    #[arg(long, value_name = "FILE")]
    pub property: Vec<PathBuf>,
}

impl Goal {
    pub fn request(&self, paths: &[PathBuf], common: &Common) -> Request {
        Request {
            paths: paths.to_vec(),
            entry: self.entry.clone(),
            properties: self.property.clone(),
            filter: common.filter.clone(),
            ..Request::default()
        }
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
    pub paths: Vec<PathBuf>,
    /// As GraphML or YAML
    #[arg(long, value_name = "FILE")]
    pub witness: PathBuf,
    #[command(flatten)]
    pub goal: Goal,
    /// Write the program with the assumptions as calls of Witness.assume
    #[arg(long, value_name = "DIR")]
    pub emit_woven: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}
