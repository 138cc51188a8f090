//! Runs a harness on this machine, confined, and reads what our `kani` crate says of the run.

use super::build::Built;
use super::inputs::Input;
use everypath_exec::Backend;
use std::error::Error;
use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const MOST_OUTPUT: u64 = 64 << 20;
const MOST_MEMORY: u64 = 4 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Panicked,
    /// By a signal, or by `exit`.
    Aborted,
    Discarded,
    /// It met something that is not supported, or a limit of ours.
    Stopped,
}

pub struct Panic {
    pub file: String,
    pub line: u32,
    pub message: String,
}

pub struct NativeRun {
    pub ending: Ending,
    pub panic: Option<Panic>,
    pub inputs: Vec<Input>,
    /// Those that it took.
    pub numbers: Vec<u64>,
    /// Whether a `usize` or `isize` among them needs more than 32 bits.
    pub is_wide: bool,
}

impl NativeRun {
    fn read(output: &str) -> Option<NativeRun> {
        let lines = output.lines().filter_map(|line| line.strip_prefix("everypath\t"));
        let mut lines = lines.skip_while(|&line| line != "started");
        lines.next()?;
        let mut run =
            NativeRun { ending: Ending::Aborted, panic: None, inputs: Vec::new(), numbers: Vec::new(), is_wide: false };
        let mut open: Vec<Input> = Vec::new();
        for line in lines {
            match line.splitn(4, '\t').collect::<Vec<_>>()[..] {
                ["took", number] => run.numbers.extend(number.parse::<u64>()),
                ["wide"] => run.is_wide = true,
                ["begin", file, line, column] => {
                    let [line, column] = [line, column].map(|number| number.parse().unwrap_or(0));
                    open.push(Input { file: file.into(), line, column, value: None, parts: Vec::new() });
                }
                ["value", value] => run.close(&mut open, Some(value)),
                ["opaque"] => run.close(&mut open, None),
                ["panic", file, line, message] => {
                    run.panic =
                        Some(Panic { file: file.into(), line: line.parse().unwrap_or(0), message: message.into() });
                }
                ["passed"] => run.ending = Ending::Passed,
                ["panicked"] => run.ending = Ending::Panicked,
                ["discarded"] => run.ending = Ending::Discarded,
                ["refused"] => run.ending = Ending::Stopped,
                _ => {}
            }
        }
        while !open.is_empty() {
            run.close(&mut open, None);
        }
        Some(run)
    }

    fn close(&mut self, open: &mut Vec<Input>, value: Option<&str>) {
        let Some(mut input) = open.pop() else { return };
        if let Some(value) = value {
            (input.value, input.parts) = (Some(value.into()), Vec::new());
        }
        open.last_mut().map_or(&mut self.inputs, |outer| &mut outer.parts).push(input);
    }
}

/// `harness` is its whole path.
pub fn run(
    program: &Built,
    harness: &str,
    numbers: &[u64],
    time: Duration,
    backend: &Backend,
) -> Result<NativeRun, Box<dyn Error>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(String::from_iter(numbers.iter().map(|number| format!("{number} "))).as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(&program.path);
    // Variables may hold secrets.
    command.env_clear().env("EVERYPATH_HARNESS", harness).env("EVERYPATH_TRACE", "1");
    command.stdin(input).stdout(Stdio::null()).stderr(Stdio::piped());
    everypath_sandbox::confine(&mut command, std::slice::from_ref(&program.path))?;
    everypath_sandbox::limit_memory(&mut command, MOST_MEMORY);
    let (mut child, deadline, mut output) = (command.spawn()?, Instant::now() + time, Vec::new());
    let pipe = child.stderr.take().expect("it was asked for");
    let has_ended = std::thread::scope(|scope| -> std::io::Result<bool> {
        scope.spawn(|| pipe.take(MOST_OUTPUT).read_to_end(&mut output));
        while Instant::now() < deadline && !backend.is_cancelled() {
            if child.wait_timeout(Duration::from_millis(50))?.is_some() {
                return Ok(true);
            }
        }
        child.kill().and_then(|()| child.wait()).map(|_| false)
    })?;
    let said = String::from_utf8_lossy(&output);
    let mut run = NativeRun::read(&said).ok_or("the harness did not start. Is it only for wasm32?")?;
    let is_out_of_memory = run.ending == Ending::Aborted && said.contains("memory allocation of ");
    if !has_ended || is_out_of_memory || output.len() as u64 == MOST_OUTPUT {
        run.ending = Ending::Stopped;
    }
    Ok(run)
}

/// Each by its path, `@` and its line.
pub fn harnesses(program: &Built) -> std::io::Result<Vec<String>> {
    let label = regex::bytes::Regex::new(r"everypath offers ([\w:#]+@\d+);").expect("it is well formed");
    let bytes = std::fs::read(&program.path)?;
    Ok(label.captures_iter(&bytes).map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect())
}
