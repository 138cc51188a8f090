//! What tells this build from every other.

/// The release, and a digest of its source and of `Cargo.lock`.
pub const ENGINE_VERSION: &str = env!("ENGINE_VERSION");
