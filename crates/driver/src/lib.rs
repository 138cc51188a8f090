//! Runs properties as jobs, with a cache on disk and on a cluster. It sees each input as a `Suite`.
//!
//! This crate is internal to Everypath and has no stable interface.

mod batch;
mod cache;
pub mod cluster;
mod error;
mod job;
mod pool;
mod progress;
mod session;
mod settings;
mod version;

pub use batch::{Batch, call_graph};
pub use cache::{build_folder, cache_folder, empty_cache};
pub use error::{Error, GET_Z3};
pub use job::Job;
pub use progress::progress;
pub use session::Session;
pub use settings::{Settings, Switches};
pub use version::ENGINE_VERSION;
