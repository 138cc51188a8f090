//! The arguments of `check` and `init`.

use super::common::Common;
use super::foundry::FoundryOptions;
use super::{Reports, Shard, shard};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(mut_arg("root", |root| root.conflicts_with(clap::builder::Resettable::Reset).help("The project's folder")))]
pub struct Check {
    /// Such as src/Token.sol:Token. The name may be left out if it is the file's
    #[arg(value_name = "FILE:CONTRACT")]
    pub subject: PathBuf,
    /// A value for each argument, or _ to leave it open [default: all open]
    #[arg(long, value_name = "VALUE", num_args = 1.., allow_negative_numbers = true)]
    pub constructor_args: Option<Vec<String>>,
    /// Write the rules as Solidity
    #[arg(long, value_name = "DIR")]
    pub emit_rules: Option<PathBuf>,
    /// Write each counterexample as a Foundry test. Without --emit-rules, the rules that it needs go there too
    #[arg(long, value_name = "DIR")]
    pub emit_tests: Option<PathBuf>,
    /// Verify only the I-th of N parts, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub reports: Reports,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub foundry: FoundryOptions,
}

#[derive(Args)]
pub struct Init {
    /// The folder with a foundry.toml
    #[arg(value_name = "PATH", default_value = ".")]
    pub project: PathBuf,
}
