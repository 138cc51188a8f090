//! What each machine asks of the files that it is given.

use std::io;
use std::path::Path;

/// Gives `path` back, unless its file is too large to be read.
pub fn at_most(megabytes: u64, path: &Path) -> io::Result<&Path> {
    let too_large = || io::Error::other(format!("it is larger than {megabytes} MB"));
    (path.metadata()?.len() <= megabytes << 20).then_some(path).ok_or_else(too_large)
}

/// In any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
