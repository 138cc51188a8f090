//! Why a package cannot be verified.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {0}: {1}. {GET_RUST}")]
    Missing(String, std::io::Error),
    #[error("Rust's library for wasm32-unknown-unknown is not installed. {GET_TARGET}")]
    NoTarget,
    /// What could not be done, and what the tool said.
    #[error("cannot {0}:\n{1}")]
    Failed(String, String),
    #[error(
        "no harness was found in {}. Mark a function with #[kani::proof], in a module with #[cfg(kani)]. \
        If it needs a feature, add --features, and if it needs #[cfg(test)], --tests", .0.display()
    )]
    NoHarness(PathBuf),
    #[error("no package has the feature `{0}`")]
    NoFeature(String),
    #[error(transparent)]
    Module(#[from] everypath_wasm::Error),
    #[error("cannot write what the build needs: {0}")]
    Io(#[from] std::io::Error),
}

impl Error {
    /// On one line, with the first thing that a tool said.
    pub fn in_brief(&self) -> String {
        Vec::from_iter(self.to_string().lines().take(2)).join(" ")
    }
}

pub const GET_RUST: &str = "Install Rust with rustup, or conda-forge's rust";
pub const GET_TARGET: &str = "Install it with `rustup target add wasm32-unknown-unknown`, \
    or with conda-forge's rust-std-wasm32-unknown-unknown";
