//! Foundry projects on the command line.

use super::Suites;
use crate::arguments::{Equiv, Verify};
use crate::session::Session;
use crate::text::DOUBT;
use crate::{Complaint, doctor};
use clap::{ArgAction, Args};
use everypath_foundry::{Equivalence, FoundrySuite, Request};
use everypath_report::Suite;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Foundry")]
pub struct FoundryOptions {
    /// Use a Foundry project's artifacts as they are
    #[arg(long)]
    pub no_build: bool,
    /// The project's folder, in place of PATH
    #[arg(long, value_name = "DIR", alias = "foundry-project-root", conflicts_with = "paths")]
    pub root: Option<PathBuf>,
    /// Let tests run programs and read files
    #[arg(long)]
    pub ffi: bool,
    /// Write which source lines some input reaches, in LCOV format
    #[arg(long, value_name = "FILE", alias = "coverage-output")]
    pub lcov: Option<PathBuf>,
    /// Only test functions that match
    #[arg(long, value_name = "REGEX", visible_alias = "mt")]
    match_test: Option<String>,
    /// Leave out test functions that match
    #[arg(long, value_name = "REGEX", visible_alias = "nmt")]
    no_match_test: Option<String>,
    /// Only test contracts that match
    #[arg(long, value_name = "REGEX", visible_alias = "mc")]
    match_contract: Option<String>,
    /// Leave out test contracts that match
    #[arg(long, value_name = "REGEX", visible_alias = "nmc")]
    no_match_contract: Option<String>,
    /// Only source files that match
    #[arg(long, value_name = "GLOB", visible_alias = "mp")]
    match_path: Option<String>,
    /// Leave out source files that match
    #[arg(long, value_name = "GLOB", visible_alias = "nmp")]
    no_match_path: Option<String>,
    /// Only the test contract of this name
    #[arg(long, value_name = "NAME")]
    contract: Option<String>,
    /// Only functions whose name begins so, whatever the prefix
    #[arg(long, value_name = "PREFIX")]
    function: Option<String>,
    /// The panics that fail a check, or * for all [default: 0x01]
    #[arg(long, value_name = "CODE,...")]
    panic_error_codes: Option<String>,
    /// The lengths to try for named arguments, such as 'ids={1,2},data=65'
    #[arg(long, value_name = "NAME=LENGTHS,...")]
    array_lengths: Option<String>,
    /// The lengths to try for other arrays [default: any]
    #[arg(long, value_name = "LENGTH,...")]
    default_array_lengths: Option<String>,
    /// The lengths to try for other bytes and strings [default: any]
    #[arg(long, value_name = "LENGTH,...")]
    default_bytes_lengths: Option<String>,
    /// The longest sequence of calls to try for an invariant that induction does not prove [default: 10]
    #[arg(long, value_name = "N")]
    invariant_depth: Option<String>,
    // Halmos's and Kontrol's, which get a warning.
    #[arg(long = "loop", alias = "bmc-depth", hide = true)]
    loop_bound: Option<String>,
    #[arg(long, alias = "smt-timeout", hide = true)]
    solver_timeout_assertion: Option<String>,
    #[arg(long, hide = true)]
    solver_timeout_branching: Option<String>,
    #[arg(long, hide = true)]
    storage_layout: Option<String>,
    #[arg(long, alias = "max-depth", hide = true)]
    depth: Option<String>,
    #[arg(long, hide = true)]
    width: Option<String>,
    #[arg(long, alias = "fail-fast", hide = true)]
    early_exit: bool,
    #[arg(short, long, action = ArgAction::Count, hide = true)]
    verbose: u8,
}

fn given<const N: usize>(flags: [(&'static str, &Option<String>); N]) -> Vec<(&'static str, String)> {
    flags.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
}

fn request(arguments: &Verify) -> Request {
    let options = &arguments.foundry;
    let prefix = options
        .function
        .as_ref()
        .map(|prefix| format!("^(?:{prefix}).*{}", options.match_test.as_deref().unwrap_or_default()));
    Request {
        should_build: !options.no_build,
        ffi: options.ffi,
        forge_flags: given([
            ("match-test", &prefix.or_else(|| options.match_test.clone())),
            ("no-match-test", &options.no_match_test),
            ("match-contract", &options.match_contract),
            ("no-match-contract", &options.no_match_contract),
            ("match-path", &options.match_path),
            ("no-match-path", &options.no_match_path),
        ]),
        halmos_flags: given([
            ("contract", &options.contract),
            ("function", &options.function),
            ("panic-error-codes", &options.panic_error_codes),
            ("array-lengths", &options.array_lengths),
            ("default-array-lengths", &options.default_array_lengths),
            ("default-bytes-lengths", &options.default_bytes_lengths),
            ("invariant-depth", &options.invariant_depth),
            ("loop", &options.loop_bound),
            ("solver-timeout-assertion", &options.solver_timeout_assertion),
            ("solver-timeout-branching", &options.solver_timeout_branching),
            ("storage-layout", &options.storage_layout),
            ("depth", &options.depth),
            ("width", &options.width),
            ("early-exit", &options.early_exit.then(String::new)),
            ("verbose", &(options.verbose > 0).then(String::new)),
        ]),
        emit_tests: arguments.emit_tests.clone(),
        lcov: options.lcov.clone(),
    }
}

pub fn takes(path: &Path) -> bool {
    path.join("foundry.toml").is_file()
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Complaint> {
    if paths.len() > 1 && arguments.foundry.lcov.is_some() {
        return Err("--lcov takes one project at a time".into());
    }
    let mut suites = Suites::new();
    for path in paths {
        let suite = FoundrySuite::open(
            &path.canonicalize()?,
            request(arguments),
            session.backend.clone(),
            session.options.clone(),
        )?;
        for warning in suite.warnings() {
            anstream::eprintln!("{DOUBT}warning{DOUBT:#}: {warning}");
        }
        if suite.names().is_empty() {
            let advice =
                "Begin a function's name with test, check_, prove_ or invariant, and see that no filter leaves it out";
            return Err(format!("no property was found in {}. {advice}", path.display()).into());
        }
        suites.push(Box::new(suite));
    }
    Ok(suites)
}

pub fn takes_for_equiv(path: &Path) -> bool {
    Equivalence::takes(path)
}

pub fn equiv(arguments: &Equiv, session: &Session) -> Result<Box<dyn Suite>, Complaint> {
    let paths = [&*arguments.first, &*arguments.second];
    Ok(Box::new(Equivalence::open(paths, session.backend.clone(), session.options.clone())?))
}

pub fn doctor() {
    doctor::examine("forge", "Foundry projects need it, unless you pass --no-build. Install it with foundryup");
}
