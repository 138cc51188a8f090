//! The files that the executable is made from.

use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The lock file stands for the libraries, which decide verdicts as much as our own code does.
const OF_THE_WORKSPACE: [&str; 3] = ["Cargo.lock", "Cargo.toml", "integrations/dask/adapter.py"];
const OF_A_CRATE: [&str; 4] = ["Cargo.toml", "java", "kani", "src"];

/// Files and folders, in a fixed order.
pub fn list(workspace: &Path) -> io::Result<Vec<PathBuf>> {
    let mut sources = Vec::from(OF_THE_WORKSPACE.map(|name| workspace.join(name)));
    for entry in WalkDir::new(workspace.join("crates")).min_depth(2).max_depth(2).sort_by_file_name() {
        let entry = entry?;
        if OF_A_CRATE.iter().any(|name| entry.file_name() == *name) {
            sources.push(entry.into_path());
        }
    }
    Ok(sources)
}

/// It does not depend on where the workspace is.
pub fn digest(workspace: &Path, sources: &[PathBuf]) -> io::Result<blake3::Hash> {
    let mut digest = blake3::Hasher::new();
    for entry in sources.iter().flat_map(|source| WalkDir::new(source).sort_by_file_name()) {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path.strip_prefix(workspace).map_err(io::Error::other)?;
            digest.update(blake3::hash(name.as_os_str().as_encoded_bytes()).as_bytes());
            digest.update(blake3::hash(&std::fs::read(&path)?).as_bytes());
        }
    }
    Ok(digest.finalize())
}
