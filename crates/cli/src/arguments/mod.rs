//! The command line.

pub mod common;
pub mod foundry;
pub mod iam;
pub mod java;
pub mod rust;
pub mod standards;
pub mod wasm;

use clap::{Args, Parser, Subcommand, ValueEnum};
use common::Common;
use std::path::PathBuf;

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
    /// Prove the rules of the standards that a contract implements: ERC-20, ERC-721, ERC-4626 and Ownable
    #[command(after_help = "The exit status is as for `verify`.")]
    Check(standards::Check),
    /// Add the Solidity library for rules, which has `ep`, to a Foundry project
    Init(standards::Init),
    /// Run a program on concrete values
    Run(Run),
    /// Step through a run or a counterexample, forwards and back
    Step(Step),
    /// Prove that two programs agree, or show where they differ
    Equiv(Equiv),
    #[command(flatten)]
    Wasm(wasm::Command),
    #[command(flatten)]
    Java(java::Command),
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
    /// The Foundry or Cargo project, or else the folder where `verify` was run
    #[arg(value_name = "PATH", default_value = ".")]
    pub project: PathBuf,
    /// The cache, if it is elsewhere
    #[arg(long, value_name = "DIR")]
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
    pub foundry: foundry::FoundryOptions,
    #[command(flatten)]
    pub wasm: wasm::WasmOptions,
    #[command(flatten)]
    pub java: java::JavaOptions,
    #[command(flatten)]
    pub rust: rust::RustOptions,
    #[command(flatten)]
    pub iam: iam::IamOptions,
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
    pub wasm: wasm::WasmRunOptions,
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
    pub iam: iam::IamEquivOptions,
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
