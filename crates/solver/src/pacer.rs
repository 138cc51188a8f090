//! How work that shares a thread with other work takes turns.

use std::time::Duration;

/// Either call may pause the caller, and unwinds it if its result is no longer wanted. Hold no lock across one.
pub trait Pacer {
    /// So many steps were taken since the last call.
    fn work(&self, steps: u64);

    /// The caller waits for a process. Returns for how long it may block before it calls again.
    fn wait(&self) -> Duration;
}
