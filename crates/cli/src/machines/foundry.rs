//! Foundry projects on the command line.

use super::Suites;
use crate::arguments::{Equiv, Verify};
use crate::session::Session;
use crate::{Complaint, doctor};
use clap::Args;
use everypath_engine::Suite;
use everypath_foundry::FoundrySuite;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Foundry")]
pub struct FoundryOptions {
    /// Use a Foundry project's artifacts as they are
    #[arg(long)]
    pub no_build: bool,
}

pub fn takes(path: &Path) -> bool {
    path.join("foundry.toml").is_file()
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Complaint> {
    let mut suites = Suites::new();
    for path in paths {
        let should_build = !arguments.foundry.no_build;
        let suite =
            FoundrySuite::open(&path.canonicalize()?, should_build, session.backend.clone(), session.options.clone())?;
        if suite.names().is_empty() {
            let advice = "Begin a function's name with test, check_ or prove_";
            return Err(format!("no property was found in {}. {advice}", path.display()).into());
        }
        suites.push(Box::new(suite));
    }
    Ok(suites)
}

pub fn takes_for_equiv(_path: &Path) -> bool {
    false
}

pub fn equiv(_arguments: &Equiv, _session: &Session) -> Result<Box<dyn Suite>, Complaint> {
    unreachable!()
}

pub fn doctor() {
    doctor::examine("forge", "Foundry projects need it, unless you pass --no-build. Install it with foundryup");
}
