//! The `everypath` command.

mod arguments;
mod batch;
mod check;
mod clean;
mod cluster;
mod doctor;
mod error;
mod graph;
mod init;
mod machines;
mod outputs;
mod programs;
mod status;
mod stepper;
mod verify;
mod work;

use arguments::{Arguments, Command};
use clap::Parser;
use everypath_exec::Metered;
use everypath_report::terminal::{self, ALARM};
use status::Status;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: Metered<mimalloc::MiMalloc> = Metered(mimalloc::MiMalloc);

/// Runs before Rust's runtime, which puts `/dev/null` in the place of a closed descriptor.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static CHECK_OUTPUT: extern "C" fn() = {
    extern "C" fn check() {
        // SAFETY: this only asks about the descriptor.
        let is_closed = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFD) } < 0;
        terminal::IS_CLOSED.store(is_closed, std::sync::atomic::Ordering::Relaxed);
    }
    check
};

fn main() -> ExitCode {
    let command = match Arguments::try_parse() {
        Ok(arguments) => arguments.command,
        Err(error) if error.use_stderr() => {
            outputs::discard_named(&Vec::from_iter(std::env::args_os()));
            error.exit()
        }
        Err(help) => {
            terminal::print(help.render().ansi().to_string());
            return conclude(Ok(Status::Passed));
        }
    };
    // The engine and the evaluators recurse deeply.
    let worker = std::thread::Builder::new().stack_size(everypath_exec::STACK_BYTES).spawn(|| obey(command));
    worker.ok().and_then(|worker| worker.join().ok()).unwrap_or(ExitCode::from(Status::BadInput as u8))
}

fn obey(command: Command) -> ExitCode {
    conclude(match command {
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Init(arguments) => init::run(&arguments),
        Command::Run(arguments) => machines::run(&arguments),
        Command::Step(arguments) => stepper::run(&arguments),
        Command::Equiv(arguments) => verify::equiv(&arguments),
        Command::Wasm(command) => machines::wasm::command(&command),
        Command::Java(command) => machines::java::command(&command),
        Command::Graph(arguments) => graph::run(&arguments),
        Command::Show(arguments) => graph::show(&arguments),
        Command::Clean(arguments) => clean::run(&arguments),
        Command::Work => work::run(),
        Command::Doctor => Ok(doctor::run()),
    })
}

fn conclude(status: Result<Status, error::Error>) -> ExitCode {
    let status = status.and_then(|status| Ok(terminal::check_printed().map(|()| status)?));
    ExitCode::from(status.unwrap_or_else(|error| {
        anstream::eprintln!("{ALARM}error{ALARM:#}: {error}");
        Status::BadInput
    }) as u8)
}
