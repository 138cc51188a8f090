//! The command line.

use crate::machines;
use clap::{Args, Parser, Subcommand, ValueEnum};
use everypath_engine::Level;
use regex::Regex;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

const MOST_SECONDS: f64 = 1e7;

#[derive(Parser)]
#[command(version, about)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prove each property for every input, or find an input that fails
    #[command(after_help = "Exit status: 0 if every property reaches --require, 1 if one is refuted, \
        2 for bad input or no property, 3 if one falls short or is vacuous.")]
    Verify(Verify),
    /// Run a program on concrete values
    Run(Run),
    /// Step through a run or a counterexample, forwards and back
    Step(Step),
    /// Prove that two programs agree, or show where they differ
    Equiv(Equiv),
    #[cfg(feature = "wasm")]
    #[command(flatten)]
    Wasm(machines::wasm::Command),
    #[cfg(feature = "jvm")]
    #[command(flatten)]
    Java(machines::java::Command),
    /// Show which solvers and compilers were found, and how to get the rest
    Doctor,
}

#[derive(Args)]
pub struct Verify {
    /// What to verify, which selects the machine [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Write each counterexample as a test in the input's own language
    #[arg(long, value_name = "DIR")]
    pub emit_tests: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[cfg(feature = "foundry")]
    #[command(flatten)]
    pub foundry: machines::foundry::FoundryOptions,
    #[cfg(feature = "wasm")]
    #[command(flatten)]
    pub wasm: machines::wasm::WasmOptions,
    #[cfg(feature = "jvm")]
    #[command(flatten)]
    pub java: machines::java::JavaOptions,
    #[command(flatten)]
    pub iam: machines::iam::IamOptions,
}

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.value_name("PATH | NAME=VALUE").help("What to step through, and for an IAM run its inputs")))]
pub struct Step {
    /// Verify an IAM program and open the first counterexample, as is always done for other inputs
    #[arg(long)]
    pub counterexample: bool,
    #[command(flatten)]
    pub verify: Verify,
}

#[derive(Args)]
pub struct Run {
    /// The program, and then values as NAME=VALUE
    #[arg(value_name = "PATH | NAME=VALUE")]
    pub words: Vec<String>,
    /// Stop after this many steps
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[cfg(feature = "wasm")]
    #[command(flatten)]
    pub wasm: machines::wasm::WasmRunOptions,
}

#[derive(Args)]
pub struct Equiv {
    #[arg(value_name = "A")]
    pub first: PathBuf,
    #[arg(value_name = "B")]
    pub second: PathBuf,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub iam: machines::iam::IamEquivOptions,
}

/// The options of every command that proves something.
#[derive(Args)]
pub struct Common {
    /// Only properties whose name matches
    #[arg(long = "match", value_name = "REGEX")]
    pub filter: Option<Regex>,
    /// The time for each property
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// How many properties to work on at once [default: all cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The lowest verdict that passes
    #[arg(long, value_name = "LEVEL", default_value = "bounded", ignore_case = true)]
    pub require: Required,
    /// Print the report as JSON, and nothing else on standard output
    #[arg(long)]
    pub json: bool,
    /// Print the work done, and how often each summary was made and reused
    #[arg(long)]
    pub stats: bool,
    /// Neither read nor write results on disk
    #[arg(long)]
    pub no_cache: bool,
    /// Run each function's body at every call
    #[arg(long)]
    pub no_summaries: bool,
    /// Summarise every function, even where running it would be cheaper
    #[arg(long, conflicts_with = "no_summaries")]
    pub summarise_all: bool,
    /// Keep paths apart where they meet
    #[arg(long)]
    pub no_merge: bool,
    /// Have a second solver confirm each proof: Yices, Bitwuzla or cvc5
    #[arg(long)]
    pub cross_check: bool,
    /// Keep each query to a solver, with its reply, in this folder
    #[arg(long, value_name = "DIR")]
    pub dump_smt: Option<PathBuf>,
    /// The memory for each solver process
    #[arg(long, value_name = "MEGABYTES", default_value = "2048", value_parser = clap::value_parser!(u64).range(64..=1 << 24))]
    pub solver_memory: u64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Required {
    Tested,
    Bounded,
    Proved,
}

impl From<Required> for Level {
    fn from(required: Required) -> Level {
        match required {
            Required::Tested => Level::Tested,
            Required::Bounded => Level::Bounded,
            Required::Proved => Level::Proved,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0 && seconds <= MOST_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number above 0 and at most {MOST_SECONDS}"))
}
