//! Has the kernel confine a process that runs the code under analysis.
//!
//! This crate is internal to Everypath and has no stable interface.

#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "linux")]
pub use linux::{confine, limit_memory};

#[cfg(not(target_os = "linux"))]
pub fn confine(_: &mut std::process::Command, _: &[std::path::PathBuf]) -> Result<(), Box<dyn std::error::Error>> {
    Err("it can be confined only on Linux".into())
}

#[cfg(not(target_os = "linux"))]
pub fn limit_memory(_: &mut std::process::Command, _: u64) {}
