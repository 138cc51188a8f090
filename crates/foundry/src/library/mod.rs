//! The Solidity library that gives tests `ep`.

use crate::Error;
use crate::project::Config;
use everypath_report::output::write_sources;
use std::path::{Path, PathBuf};

pub const FILE: &str = "Everypath.sol";
pub const SOURCE: &str = include_str!("Everypath.sol");

/// Returns the path to import. In the test folder it needs no remapping, and is committed with the tests.
pub fn add_library(root: &Path) -> Result<PathBuf, Error> {
    let path = Config::read(root)?.tests.join(FILE);
    write_sources(root, &[(&path, SOURCE.into())]).map_err(Error::Unwritable)?;
    Ok(path)
}
