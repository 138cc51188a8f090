//! The `everypath` command.

mod arguments;
mod cache;
mod cluster;
mod doctor;
mod graph;
mod html;
mod jobs;
mod json;
mod junit;
mod machines;
mod session;
mod stepper;
mod text;
mod verify;

use arguments::{Arguments, Command};
use clap::Parser;
use everypath_exec::Metered;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: Metered<mimalloc::MiMalloc> = Metered(mimalloc::MiMalloc);

/// The release, and a digest of its source.
const ENGINE_VERSION: &str = env!("ENGINE_VERSION");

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
    let command = Arguments::parse().command;
    // The engine and the evaluators recurse deeply.
    let worker = std::thread::Builder::new().stack_size(everypath_exec::STACK_BYTES).spawn(|| obey(command));
    worker.ok().and_then(|worker| worker.join().ok()).unwrap_or(ExitCode::from(Status::BadInput as u8))
}

fn obey(command: Command) -> ExitCode {
    let status = match command {
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Run(arguments) => machines::run(&arguments),
        Command::Step(arguments) => stepper::run(&arguments),
        Command::Equiv(arguments) => verify::equiv(&arguments),
        Command::Wasm(command) => machines::wasm::command(&command),
        Command::Java(command) => machines::java::command(&command),
        Command::Graph(arguments) => graph::run(&arguments),
        Command::Show(arguments) => graph::show(&arguments),
        Command::Clean(arguments) => cache::clean(&arguments),
        Command::Work => cluster::worker::run(),
        Command::Doctor => Ok(doctor::run()),
    };
    ExitCode::from(status.unwrap_or_else(|complaint| {
        anstream::eprintln!("{}error{0:#}: {complaint}", text::ALARM);
        Status::BadInput
    }) as u8)
}
