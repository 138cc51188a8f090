//! The command line.

use crate::machines;
use clap::{Args, Parser, Subcommand, ValueEnum};
use everypath_report::Level;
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
    Verify(Prove),
    /// Run a program on concrete values
    Run(Run),
    /// Step through a run or a counterexample, forwards and back
    Step(Step),
    /// Prove that two programs agree, or show where they differ
    Equiv(Equiv),
    #[command(flatten)]
    Wasm(machines::wasm::Command),
    #[command(flatten)]
    Java(machines::java::Command),
    /// Print the call graph of the properties, by depth
    Graph(Graph),
    /// Print a function's summary as rules
    Show(Show),
    /// Empty the cache
    Clean(Clean),
    /// Verify one property for a cluster
    #[command(hide = true)]
    Work,
    /// Show which solvers and compilers were found, and how to get the rest
    Doctor,
}

#[derive(Args)]
pub struct Prove {
    /// Verify only the I-th of N parts, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Run the jobs on the Dask cluster that has its scheduler here
    #[arg(long, value_name = "ADDRESS")]
    pub scheduler: Option<String>,
    #[command(flatten)]
    pub reports: Reports,
    #[command(flatten)]
    pub verify: Verify,
}

#[derive(Clone, Copy)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

#[derive(Args, Default)]
pub struct Reports {
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub struct Graph {
    #[arg(long, default_value = "text", ignore_case = true, conflicts_with_all = ["json", "dot", "svg"])]
    pub format: Format,
    /// Short for --format dot
    #[arg(long, conflicts_with_all = ["json", "svg"])]
    pub dot: bool,
    /// Short for --format svg
    #[arg(long, conflicts_with = "json")]
    pub svg: bool,
    #[command(flatten)]
    pub verify: Verify,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Dot,
    Svg,
}

#[derive(Args)]
pub struct Show {
    /// As `graph` names it. The contract's name may be left out
    #[arg(id = "shown", value_name = "FUNCTION")]
    pub function: String,
    #[command(flatten)]
    pub verify: Verify,
}

#[derive(Args)]
pub struct Clean {
    /// The folder that holds .everypath
    #[arg(value_name = "PATH", default_value = ".")]
    pub project: PathBuf,
    /// The cache, if it is elsewhere
    #[arg(long, value_name = "DIR", env = "EVERYPATH_CACHE_DIR")]
    pub cache_dir: Option<PathBuf>,
}

/// What to open, and how to prove it.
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
    #[command(flatten)]
    pub foundry: machines::foundry::FoundryOptions,
    #[command(flatten)]
    pub wasm: machines::wasm::WasmOptions,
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
    pub reports: Reports,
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
    /// Where results are kept [default: .everypath in a Foundry project, or else in the current folder]
    #[arg(long, value_name = "DIR", env = "EVERYPATH_CACHE_DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Past this size, the results that were least recently used are dropped
    #[arg(long, value_name = "MEGABYTES", default_value = "512", value_parser = clap::value_parser!(u64).range(1..=1 << 24))]
    pub cache_limit: u64,
    /// Run each function's body at every call
    #[arg(long)]
    pub no_summaries: bool,
    /// Summarise every function first, the deepest layer first, even where running it would be cheaper
    #[arg(long, conflicts_with = "no_summaries")]
    pub summarise_all: bool,
    /// Keep paths apart where they meet
    #[arg(long)]
    pub no_merge: bool,
    /// Give words to the solver as bit-vectors only
    #[arg(long)]
    pub no_integers: bool,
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

fn shard(text: &str) -> Result<Shard, String> {
    let parse = |(number, count): (&str, &str)| {
        Some(Shard { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
    };
    let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.number));
    shard.ok_or_else(|| "give I/N with I from 1 to N, such as 2/4".into())
}

#[test]
fn no_two_arguments_of_a_command_clash() {
    <Arguments as clap::CommandFactory>::command().debug_assert();
}
