//! The options for IAM programs.

use clap::Args;

#[derive(Args, Default)]
#[command(next_help_heading = "IAM")]
pub struct IamOptions {
    /// Also find the exact best and worst clock, each with an input that reaches it
    #[arg(long)]
    pub timing: bool,
}

#[derive(Args)]
#[command(next_help_heading = "IAM")]
pub struct IamEquivOptions {
    /// What the programs must agree on: a register, a cell, or any expression of a law. Give it once for each
    #[arg(long = "output", alias = "outputs", value_name = "EXPRESSION", value_delimiter = ',')]
    pub outputs: Vec<String>,
}
