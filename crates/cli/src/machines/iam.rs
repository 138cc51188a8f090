//! IAM programs on the command line.

use crate::arguments::{Equiv, Run, Verify};
use crate::error::Error;
use crate::status::Status;
use everypath_assembly::{Ending, IamSuite, Simulation};
use everypath_driver::Session;
use everypath_exec::has_extension;
use everypath_iam::{Program, Snapshot};
use everypath_report::{Suite, Suites, terminal};
use everypath_syntax::Source;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

const MOST_STEPS_BY_DEFAULT: u64 = 10_000_000;

pub fn takes(path: &Path) -> bool {
    has_extension(path, &["iam"])
}

fn read(path: &Path) -> Result<Program, String> {
    Program::assemble(&Source::read(path)?)
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    let suite = |path: &PathBuf| -> Result<Box<dyn Suite>, Error> {
        Ok(Box::new(IamSuite::of_laws(
            read(path)?,
            arguments.iam.timing,
            session.backend.clone(),
            session.options.clone(),
        )?))
    };
    paths.iter().map(suite).collect()
}

pub fn equiv(arguments: &Equiv, session: &Session) -> Result<Box<dyn Suite>, Error> {
    // A comma between a call's arguments does not end an output.
    let mut outputs = Vec::<String>::new();
    for piece in &arguments.iam.outputs {
        match outputs.last_mut().filter(|last| last.matches('(').count() > last.matches(')').count()) {
            Some(open) => open.extend([",", piece]),
            None => outputs.push(piece.trim().into()),
        }
    }
    let programs = [read(&arguments.first)?, read(&arguments.second)?];
    Ok(Box::new(IamSuite::of_equivalence(programs, &outputs, session.backend.clone(), session.options.clone())?))
}

pub fn simulation(path: &Path, settings: &[String]) -> Result<Simulation, String> {
    Simulation::new(read(path)?, settings)
}

fn as_json(state: &Snapshot) -> Value {
    let registers =
        state.registers.iter().enumerate().map(|(register, value)| (format!("r{register}"), value.to_string().into()));
    let changed = state.changed_cells().map(|cell| (cell.to_string(), state.memory[cell].to_string().into()));
    json!({
        "registers": registers.collect::<Map<_, _>>(),
        "zero": state.zero,
        "overflow": state.overflow,
        "clock": state.clock.to_string(),
        "steps": state.steps.to_string(),
        "changed_memory": changed.collect::<Map<_, _>>(),
    })
}

pub fn run(path: &Path, arguments: &Run) -> Result<Status, Error> {
    let most_steps = arguments.steps.unwrap_or(MOST_STEPS_BY_DEFAULT);
    let (ending, state) = simulation(path, &arguments.words[1..])?.run(most_steps);
    let (outcome, reason, status) = match ending {
        Ending::Halted => ("halted", "it halts".into(), Status::Passed),
        Ending::OutOfSteps if arguments.steps.is_some() => {
            ("stopped", format!("it is stopped after {most_steps} steps, and has not halted"), Status::Passed)
        }
        Ending::OutOfSteps => (
            "stopped",
            format!("it does not halt within {most_steps} steps. Pass --steps to run for longer"),
            Status::Short,
        ),
        Ending::Failed(why) => ("failed", why, Status::Refuted),
        Ending::Unchecked(why) => ("unknown", why, Status::Short),
    };
    terminal::print(match arguments.json {
        true => format!(
            "{:#}\n",
            json!({ "schema": 1, "outcome": outcome, "reason": reason, "state": state.as_ref().map(as_json) })
        ),
        false => [reason].into_iter().chain(state.iter().flat_map(Snapshot::lines)).map(|line| line + "\n").collect(),
    });
    Ok(status)
}
