//! Java on the command line.
use super::Suites;
use crate::arguments::*;
use crate::session::Session;
use crate::{Complaint, Status};
use clap::{Args, Subcommand};
use std::path::{Path, PathBuf};
#[derive(Subcommand)]
pub enum Command {}
pub fn command(command: &Command) -> Result<Status, Complaint> {
    match *command {}
}
pub fn takes(_path: &Path) -> bool {
    false
}
pub fn open(_paths: &[PathBuf], _arguments: &Verify, _session: &Session) -> Result<Suites, Complaint> {
    unreachable!()
}
pub fn doctor() {}
#[derive(Args)]
#[command(next_help_heading = "Java")]
pub struct JavaOptions {}
