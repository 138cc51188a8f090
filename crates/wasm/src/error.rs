//! What can be wrong with a module, or with what is asked of it.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0}")]
    Text(String),
    #[error("{0} is not a valid WebAssembly module: {1}")]
    Invalid(String, String),
    #[error("{0} uses the {1} proposal, which is not supported. Everypath takes WebAssembly 2.0 without SIMD")]
    Proposal(String, String),
    #[error("{0} imports {1}, which is unknown. Only Owi's functions and AssemblyScript's env.abort are provided")]
    UnknownImport(String, String),
    #[error("{0} imports {1} with another type than it has")]
    ImportType(String, String),
    #[error("{0} exports no function named `{1}`")]
    NoExport(String, String),
    #[error("{0}")]
    Request(String),
}
