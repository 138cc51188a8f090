//! The options for Foundry projects.

use clap::{ArgAction, Args};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Foundry")]
pub struct FoundryOptions {
    /// Use what Foundry, Maven or Gradle has built as it is
    #[arg(long)]
    pub no_build: bool,
    #[arg(skip)]
    pub is_on_worker: bool,
    /// The project's folder, in place of PATH
    #[arg(long, value_name = "DIR", alias = "foundry-project-root", conflicts_with = "paths")]
    pub root: Option<PathBuf>,
    /// Let tests run programs, and read the files outside the project that fs_permissions grants
    #[arg(long)]
    pub ffi: bool,
    /// Start each test on a fork of the chain at this URL or alias, and let tests read that chain
    #[arg(long, value_name = "URL", visible_alias = "rpc-url")]
    pub fork_url: Option<String>,
    /// The block of the fork that tests start on [default: the latest]
    #[arg(long, value_name = "BLOCK")]
    pub fork_block_number: Option<u64>,
    /// Let tests read the chains that the project's settings name
    #[arg(long)]
    pub allow_rpc: bool,
    /// Let an address that an input chooses have any code, in every test [default: in invariants and rules]
    #[arg(long, conflicts_with = "closed_world")]
    pub open_world: bool,
    /// Assume that only the deployed contracts have code, as forge does
    #[arg(long)]
    pub closed_world: bool,
    /// Write which source lines some input reaches, in LCOV format
    #[arg(long, value_name = "FILE", alias = "coverage-output")]
    pub lcov: Option<PathBuf>,
    /// Only test functions that match
    #[arg(long, value_name = "REGEX", visible_alias = "mt")]
    pub match_test: Option<String>,
    /// Leave out test functions that match
    #[arg(long, value_name = "REGEX", visible_alias = "nmt")]
    pub no_match_test: Option<String>,
    /// Only test contracts that match
    #[arg(long, value_name = "REGEX", visible_alias = "mc")]
    pub match_contract: Option<String>,
    /// Leave out test contracts that match
    #[arg(long, value_name = "REGEX", visible_alias = "nmc")]
    pub no_match_contract: Option<String>,
    /// Only source files that match
    #[arg(long, value_name = "GLOB", visible_alias = "mp")]
    pub match_path: Option<String>,
    /// Leave out source files that match
    #[arg(long, value_name = "GLOB", visible_alias = "nmp")]
    pub no_match_path: Option<String>,
    /// Only the test contract of this name
    #[arg(long, value_name = "NAME")]
    pub contract: Option<String>,
    /// Only functions whose name begins so, whatever the prefix
    #[arg(long, value_name = "PREFIX")]
    pub function: Option<String>,
    /// The panics that fail a check, or * for all [default: 0x01]
    #[arg(long, value_name = "CODE,...")]
    pub panic_error_codes: Option<String>,
    /// The lengths to try for named arguments, such as 'ids={1,2},data=65'
    #[arg(long, value_name = "NAME=LENGTHS,...")]
    pub array_lengths: Option<String>,
    /// The lengths to try for other arrays [default: any]
    #[arg(long, value_name = "LENGTH,...")]
    pub default_array_lengths: Option<String>,
    /// The lengths to try for other bytes and strings [default: any]
    #[arg(long, value_name = "LENGTH,...")]
    pub default_bytes_lengths: Option<String>,
    /// The longest sequence of calls to try for an invariant that induction does not prove [default: 10]
    #[arg(long, value_name = "N")]
    pub invariant_depth: Option<String>,
    /// Only the tests of Echidna or Medusa, with these settings in place of echidna.yaml or medusa.json
    #[arg(long, value_name = "FILE")]
    pub fuzzer_config: Option<PathBuf>,
    /// Only Echidna's tests, in this mode
    #[arg(long, value_name = "MODE", value_parser = ["property", "assertion", "overflow"])]
    pub test_mode: Option<String>,
    // Halmos's and Kontrol's, which get a warning.
    #[arg(long = "loop", alias = "bmc-depth", hide = true)]
    pub loop_bound: Option<String>,
    #[arg(long, alias = "smt-timeout", hide = true)]
    pub solver_timeout_assertion: Option<String>,
    #[arg(long, hide = true)]
    pub solver_timeout_branching: Option<String>,
    #[arg(long, hide = true)]
    pub storage_layout: Option<String>,
    #[arg(long, alias = "max-depth", hide = true)]
    pub depth: Option<String>,
    #[arg(long, hide = true)]
    pub width: Option<String>,
    #[arg(long, alias = "fail-fast", hide = true)]
    pub early_exit: bool,
    #[arg(short, long, action = ArgAction::Count, hide = true)]
    pub verbose: u8,
}
