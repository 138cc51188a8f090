//! The engine's version, which keys the cache.

#[path = "../build/sources.rs"]
mod sources;

use std::fs;
use std::path::Path;

const SOURCES: [&str; 6] = [
    "Cargo.lock",
    "Cargo.toml",
    "integrations/dask/adapter.py",
    "crates/a/Cargo.toml",
    "crates/a/src/deep/b.rs",
    "crates/a/java/models/C.java",
];
const OTHERS: [&str; 2] = ["README.md", "crates/a/tests/d.rs"];

fn digest(workspace: &Path) -> blake3::Hash {
    sources::digest(workspace, &sources::list(workspace).unwrap()).unwrap()
}

fn digest_after_editing(edited: Option<&str>) -> blake3::Hash {
    let workspace = tempfile::tempdir().unwrap();
    for name in SOURCES.into_iter().chain(OTHERS) {
        let path = workspace.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, if edited == Some(name) { "new" } else { "old" }).unwrap();
    }
    digest(workspace.path())
}

#[test]
fn it_changes_with_the_sources_and_the_libraries_and_with_nothing_else() {
    let before = digest_after_editing(None);
    for name in SOURCES {
        assert_ne!(digest_after_editing(Some(name)), before, "{name}");
    }
    for name in OTHERS {
        assert_eq!(digest_after_editing(Some(name)), before, "{name}");
    }
}
