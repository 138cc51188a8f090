//! Derives the engine's version from its source, so that no other build reads its cache or joins its cluster.

use std::path::Path;
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut digest = blake3::Hasher::new();
    for member in WalkDir::new("..").min_depth(2).max_depth(2).sort_by_file_name() {
        let member = member?;
        if ["src", "java", "Cargo.toml"].iter().any(|name| member.file_name() == *name) {
            add(&mut digest, member.path())?;
        }
    }
    println!("cargo::rustc-env=ENGINE_VERSION={}+{}", env!("CARGO_PKG_VERSION"), &digest.finalize().to_hex()[..16]);
    Ok(())
}

fn add(digest: &mut blake3::Hasher, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={}", path.display());
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            digest
                .update(entry.file_name().as_encoded_bytes())
                .update(blake3::hash(&std::fs::read(entry.path())?).as_bytes());
        }
    }
    Ok(())
}
