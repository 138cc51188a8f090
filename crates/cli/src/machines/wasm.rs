//! Laws and WebAssembly on the command line.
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
#[command(next_help_heading = "Laws and WebAssembly")]
pub struct WasmOptions {}
#[derive(Args)]
#[command(next_help_heading = "Laws and WebAssembly")]
pub struct WasmRunOptions {}
/// The suite that `-e` gives, if any.
pub fn open_inline(_arguments: &Verify, _session: &Session) -> Result<Suites, Complaint> {
    Ok(Suites::new())
}
pub fn takes_run(_arguments: &Run) -> bool {
    false
}
pub fn run(_arguments: &Run) -> Result<Status, Complaint> {
    unreachable!()
}
pub fn equiv(_arguments: &Equiv, _session: &Session) -> Result<Box<dyn everypath_engine::Suite>, Complaint> {
    unreachable!()
}
