//! The `everypath` command.

mod arguments;
mod doctor;
mod jobs;
mod json;
mod machines;
mod session;
mod text;
mod verify;

use arguments::{Arguments, Command};
use clap::Parser;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit statuses, which scripts rely on.
#[derive(Clone, Copy)]
enum Status {
    Passed = 0,
    Refuted = 1,
    BadInput = 2,
    Short = 3,
    Interrupted = 130,
}

/// A message for the user, which says what to do.
type Complaint = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let status = match Arguments::parse().command {
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Run(arguments) => machines::run(&arguments),
        Command::Equiv(arguments) => verify::equiv(&arguments),
        #[cfg(feature = "wasm")]
        Command::Wasm(command) => machines::wasm::command(&command),
        #[cfg(feature = "jvm")]
        Command::Java(command) => machines::java::command(&command),
        Command::Doctor => Ok(doctor::run()),
    };
    ExitCode::from(status.unwrap_or_else(|complaint| {
        anstream::eprintln!("{}error{0:#}: {complaint}", text::ALARM);
        Status::BadInput
    }) as u8)
}
