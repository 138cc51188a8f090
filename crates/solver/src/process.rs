//! Solver processes: found, started when needed, kept for the next query, and never left behind.

use crate::dialect::Brand;
use crate::transcript::Transcripts;
use rustc_hash::FxHashSet;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

pub(crate) const RESET: &str = "(reset)\n";
/// A demoted solver gets about a sixth of the time that another one does.
const NICENESS: i32 = 8;
const END_OF_REPLY: &str = "everypath-end";
/// No honest reply is longer.
const MOST_REPLY_BYTES: u64 = 64 << 20;
/// Z3 fills 16 MB of tables at each reset. If freed memory is kept, only the first pays for the pages.
const ALLOCATOR_SETTINGS: &str = "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728";

#[derive(Debug, thiserror::Error)]
#[error("{0} was not found beside everypath or on PATH")]
pub struct NotFound(String);

/// Looks beside our own executable, where the wheel puts its dependencies, and then on PATH.
pub fn find_program(name: &str) -> Result<PathBuf, NotFound> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize()).ok();
    let beside = own.and_then(|own| which::which_in(name, own.parent(), ".").ok());
    beside.or_else(|| which::which(name).ok()).ok_or_else(|| NotFound(name.into()))
}

pub(crate) enum Reply {
    /// With the text of the model.
    Sat(String),
    Unsat,
    Unknown,
    Failed(String),
}

pub(crate) struct Request {
    /// Ends with the command that checks it.
    pub script: String,
    pub get_values: String,
    pub tag: usize,
    pub reply_to: Sender<(usize, Reply)>,
}

/// The solver programs, and their idle processes. All jobs of a run share one.
pub struct Backend {
    programs: Vec<(Brand, PathBuf)>,
    /// Whether "unsatisfiable" counts only if two brands say so.
    pub(crate) cross_checks: bool,
    pub(crate) uses_integers: bool,
    memory_megabytes: u64,
    idle: Mutex<Vec<Worker>>,
    /// The digests of the queries that have no model. Strategies ask much the same, each in its own arena.
    pub(crate) unsatisfiable: Mutex<FxHashSet<blake3::Hash>>,
    cancelled: Arc<AtomicBool>,
    transcripts: Option<Transcripts>,
}

impl Backend {
    /// `program` is Z3. Setting `cancelled` makes every query end at once.
    pub fn new(program: PathBuf, memory_megabytes: u64, cancelled: Arc<AtomicBool>) -> Backend {
        Backend {
            programs: vec![(Brand::Z3, program)],
            cross_checks: false,
            uses_integers: true,
            memory_megabytes,
            idle: Mutex::default(),
            unsatisfiable: Mutex::default(),
            cancelled,
            transcripts: None,
        }
    }

    /// Adds the other solvers that are installed.
    pub fn with_portfolio(mut self) -> Backend {
        let found = |brand: Brand| Some((brand, find_program(brand.program()).ok()?));
        self.programs.extend(Brand::OPTIONAL.into_iter().filter_map(found));
        self
    }

    /// Has a second solver confirm each proof. `None` if there is none.
    pub fn with_cross_check(self) -> Option<Backend> {
        (self.programs.len() > 1).then(|| Backend { cross_checks: true, ..self })
    }

    /// For measuring what the integer encoding contributes.
    pub fn without_integers(self) -> Backend {
        Backend { uses_integers: false, ..self }
    }

    pub(crate) fn program(&self, brand: Brand) -> Option<&Path> {
        self.programs.iter().find(|(own, _)| *own == brand).map(|(_, program)| &**program)
    }

    /// Keeps each query and its reply as a file in `folder`.
    pub fn with_transcripts(self, folder: &Path) -> io::Result<Backend> {
        Ok(Backend { transcripts: Some(Transcripts::new(folder)?), ..self })
    }

    /// What `is_cancelled` reads.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.cancelled.clone()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// An `easy` script may run in a scope and not after a reset, which costs more than most such queries.
    pub(crate) fn submit(&self, brand: Brand, mut request: Request, is_easy: bool) -> io::Result<Worker> {
        request.script = brand.translate(&request.script);
        self.transcripts.iter().try_for_each(|transcripts| transcripts.record(&mut request))?;
        let idle = {
            let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            idle.iter().rposition(|worker| worker.brand == brand).map(|position| idle.remove(position))
        };
        let program = self.program(brand).ok_or(io::ErrorKind::NotFound)?;
        let scoped = request.script.strip_prefix(RESET).filter(|_| is_easy && brand == Brand::Z3 && idle.is_some());
        let mut worker = idle.map_or_else(|| Worker::start(brand, program, self.memory_megabytes), Ok)?;
        let undo = if std::mem::replace(&mut worker.has_one_scope, scoped.is_some()) { "(pop)" } else { RESET };
        if let Some(script) = scoped {
            request.script = format!("{undo}(push)\n{script}");
        }
        worker.send(request)?;
        Ok(worker)
    }

    /// Goes on with the script of a `worker` that has replied. `request` has all of it, with these `commands` last.
    pub(crate) fn resume(&self, worker: &Worker, mut request: Request, commands: String) -> io::Result<()> {
        self.transcripts.iter().try_for_each(|transcripts| transcripts.record(&mut request))?;
        worker.send(Request { script: commands, ..request })
    }

    /// Only for a worker that has replied in good order.
    pub(crate) fn keep(&self, worker: Worker) {
        if !worker.is_demoted {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
        }
    }
}

/// A process, and a thread that talks to it, so that a stuck process blocks nobody. Dropping it kills the process.
pub(crate) struct Worker {
    brand: Brand,
    child: Child,
    requests: Sender<Request>,
    /// Whether `(pop)` undoes all that was sent since the last reset.
    has_one_scope: bool,
    /// It cannot get its priority back, so it is not used again.
    is_demoted: bool,
}

impl Worker {
    fn start(brand: Brand, program: &Path, memory_megabytes: u64) -> io::Result<Worker> {
        let mut command = Command::new(program);
        let settings = std::env::var_os("GLIBC_TUNABLES").unwrap_or(ALLOCATOR_SETTINGS.into());
        command.args(brand.arguments(memory_megabytes)).env("GLIBC_TUNABLES", settings);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        confine(&mut command, memory_megabytes);
        let (requests, inbox) = channel::<Request>();
        let (started, child) = channel();
        // The process is tied to the thread that starts it, so that thread must be the one that stays.
        thread::Builder::new().name("solver".into()).spawn(move || {
            let mut child = command.spawn();
            let pipes = child.as_mut().ok().and_then(|child| child.stdin.take().zip(child.stdout.take()));
            let (Ok(()), Some((mut input, output))) = (started.send(child), pipes) else { return };
            let mut output = BufReader::new(output);
            for request in inbox {
                let reply = converse(&mut input, &mut output, &request);
                let reply = reply.unwrap_or_else(|cause| Reply::Failed(cause.to_string()));
                // Nobody listens any more if the race is over.
                request.reply_to.send((request.tag, reply)).ok();
            }
        })?;
        Ok(Worker {
            brand,
            child: child.recv().map_err(io::Error::other)??,
            requests,
            has_one_scope: false,
            is_demoted: false,
        })
    }

    fn send(&self, request: Request) -> io::Result<()> {
        self.requests.send(request).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Lets other solvers go first. A query that has taken long is likely to take much longer.
    pub(crate) fn demote(&mut self) {
        if !std::mem::replace(&mut self.is_demoted, true) {
            // SAFETY: the child leads its own group, and has not been waited for, so the number is still ours.
            #[cfg(unix)]
            unsafe {
                libc::setpriority(
                    libc::PRIO_PGRP,
                    self.child.id(),
                    libc::getpriority(libc::PRIO_PROCESS, 0) + NICENESS,
                );
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // The whole group, in case the program is a wrapper script.
        #[cfg(unix)]
        // SAFETY: the child leads its own group, and has not been waited for, so the number is still ours.
        unsafe {
            libc::kill(-(self.child.id() as libc::pid_t), libc::SIGKILL);
        }
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Keeps the terminal's Ctrl-C from the process; on Linux also caps its memory and ends it if we are killed.
fn confine(command: &mut Command, #[allow(unused_variables)] memory_megabytes: u64) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(target_os = "linux")]
    {
        // Z3 checks its own limit only now and then; this one is for when that is too late.
        let bytes = (memory_megabytes + 1024) << 20;
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: both calls are async-signal-safe and touch only the new process.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(command, move || {
                libc::setrlimit(libc::RLIMIT_AS, &limit);
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
    }
}

fn converse(input: &mut ChildStdin, output: &mut BufReader<ChildStdout>, request: &Request) -> io::Result<Reply> {
    let mut ask = |commands: &str| -> io::Result<String> {
        let exited = || io::Error::other("its process ended");
        input.write_all(format!("{commands}\n(echo \"{END_OF_REPLY}\")\n").as_bytes()).map_err(|_| exited())?;
        let mut reply = String::new();
        for line in io::Read::take(&mut *output, MOST_REPLY_BYTES).lines() {
            let line = line?;
            if line.trim().trim_matches('"') == END_OF_REPLY {
                return Ok(reply);
            }
            reply.extend([&line, "\n"]);
        }
        Err(exited())
    };
    // Anything besides the one word, such as an error about an assertion, voids the answer.
    Ok(match ask(&request.script)?.trim() {
        "sat" => Reply::Sat(ask(&request.get_values)?),
        "unsat" => Reply::Unsat,
        "unknown" => Reply::Unknown,
        other => Reply::Failed(format!("it replied `{}`", other.lines().next().unwrap_or_default())),
    })
}
