//! The options and commands for laws and WebAssembly.

use super::common::Common;
use clap::{Args, Subcommand};
use std::path::PathBuf;

pub const RANDOM_TESTS: usize = 64;

#[derive(Subcommand)]
pub enum Command {
    /// Compile a law file to WebAssembly, with its verdicts and a script for Node
    Build(Build),
}

#[derive(Args)]
pub struct Build {
    /// The law file
    pub file: PathBuf,
    /// Where to write the module [default: FILE with the extension .wasm]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Leave out the checks of laws
    #[arg(long)]
    pub release: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub laws: LawOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Laws and WebAssembly")]
pub struct LawOptions {
    /// How many generated inputs each law is tested on before it is proved
    #[arg(long, value_name = "N", default_value_t = RANDOM_TESTS)]
    pub trials: usize,
    /// Have Lean confirm what the solver proved
    #[arg(long)]
    pub lean: bool,
    /// Write the functions and laws as Lean source
    #[arg(long, value_name = "FILE")]
    pub emit_lean: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Laws and WebAssembly")]
pub struct WasmOptions {
    /// Verify this code in the law language
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    pub code: Option<String>,
    /// Also prove that this export of a module never traps
    #[arg(long = "export", value_name = "NAME")]
    pub exports: Vec<String>,
    #[command(flatten)]
    pub laws: LawOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Laws and WebAssembly")]
pub struct WasmRunOptions {
    /// Run this code in the law language
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    pub code: Option<String>,
    /// Leave out the checks of laws
    #[arg(long)]
    pub release: bool,
}
