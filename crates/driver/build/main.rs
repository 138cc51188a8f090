//! Derives the engine's version from its source, so that no other build reads its cache or joins its cluster.

mod sources;

use std::path::Path;

fn main() -> std::io::Result<()> {
    let workspace = Path::new("../..");
    let sources = sources::list(workspace)?;
    for source in &sources {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    let digest = sources::digest(workspace, &sources)?;
    println!("cargo::rustc-env=ENGINE_VERSION={}+{}", env!("CARGO_PKG_VERSION"), &digest.to_hex()[..16]);
    Ok(())
}
