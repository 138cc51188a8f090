//! The options for Cargo projects.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Rust")]
pub struct RustOptions {
    /// Build with these features of Cargo's
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Build with all features
    #[arg(long)]
    pub all_features: bool,
    /// Build without the default features
    #[arg(long)]
    pub no_default_features: bool,
}
