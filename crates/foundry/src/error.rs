//! What can be wrong with a project. Each message says what to do.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}: {cause}", path.display())]
    Configuration { path: PathBuf, cause: String },
    #[error("cannot compare {}: {cause}", path.display())]
    Incomparable { path: PathBuf, cause: String },
    #[error("cannot check {}: {cause}", path.display())]
    Uncheckable { path: PathBuf, cause: String },
    #[error(transparent)]
    Unwritable(std::io::Error),
    #[error("forge was not found on PATH. Install Foundry, or pass --no-build to use the artifacts as they are")]
    NoForge,
    #[error(
        "forge was not found on PATH, and the settings have changed since the artifacts were built. Install Foundry, \
         or run `everypath verify` where it is installed"
    )]
    StaleSettings,
    #[error("`forge build` failed in {}. Fix what it reports, and run again:\n{output}", root.display())]
    Build { root: PathBuf, output: String },
    #[error("there are no artifacts in {}. Run `forge build`, or leave out --no-build", .0.display())]
    NoArtifacts(PathBuf),
    #[error("{} is broken: {cause}. Run `forge build --force` to write it anew", path.display())]
    Broken { path: PathBuf, cause: String },
}
