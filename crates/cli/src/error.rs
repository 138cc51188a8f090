//! Why a command ends with the status for bad input.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A message that says what to do.
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Arguments(#[from] clap::Error),
    #[error(transparent)]
    Driver(#[from] everypath_driver::Error),
    #[error(transparent)]
    Foundry(#[from] everypath_foundry::Error),
    #[error(transparent)]
    Wasm(#[from] everypath_wasm::Error),
    #[error(transparent)]
    Java(#[from] everypath_java::Error),
    #[error(transparent)]
    Rust(#[from] everypath_cargo::rust::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Input(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::Input(message.into())
    }
}
