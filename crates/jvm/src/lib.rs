//! Java: the JVM as a machine, SV-COMP's tasks, and violation witnesses.
//!
//! This crate is internal to Everypath and has no stable interface.

mod input;
mod machine;
mod natives;
mod program;
mod report;
mod suite;
mod witness;

pub use input::{Request, describe_jdk, is_java};
pub use suite::{JavaSuite, Outputs};
pub use witness::{Answer, Validation};

/// Bad input, as a message that says what to do.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    fn at(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
        Error(format!("{}: {cause}", path.display()))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<program::pool::Unusable> for Error {
    fn from(cause: program::pool::Unusable) -> Error {
        Error(cause.0)
    }
}
