//! What all the proofs of one command share.

use crate::arguments::{Common, Verify};
use crate::cache::Cache;
use crate::{Complaint, doctor, machines, text};
use everypath_exec::{Backend, Options, Store};
use everypath_solver::find_program;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Session {
    pub backend: Arc<Backend>,
    pub options: Options,
    pub cancelled: Arc<AtomicBool>,
    pub cache: Option<Cache>,
    pub threads: usize,
}

impl Session {
    pub fn new(arguments: &Common) -> Result<Session, Complaint> {
        Session::within(arguments, Path::new("."))
    }

    /// A project keeps its cache in its own folder.
    pub fn for_input(arguments: &Verify) -> Result<Session, Complaint> {
        Session::within(&arguments.common, machines::project(arguments).unwrap_or(Path::new(".")))
    }

    fn within(arguments: &Common, folder: &Path) -> Result<Session, Complaint> {
        let cache = Cache::open(arguments, folder);
        let threads = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let cancelled = Arc::new(AtomicBool::new(false));
        let z3 = find_program("z3").map_err(|missing| format!("{missing}. {}", doctor::GET_Z3))?;
        let options = Options {
            timeout: arguments.timeout,
            merge: !arguments.no_merge,
            summaries: !arguments.no_summaries,
            summarise_all: arguments.summarise_all,
            store: cache.as_ref().map(|cache| cache.folder.clone() as Arc<dyn Store>),
            ..Options::default()
        };
        let mut backend = Backend::new(z3, arguments.solver_memory, cancelled.clone()).with_portfolio();
        if arguments.no_integers {
            backend = backend.without_integers();
        }
        if arguments.cross_check {
            backend = backend
                .with_cross_check()
                .ok_or("--cross-check needs a second solver on PATH: yices-smt2, bitwuzla or cvc5")?;
        }
        if let Some(folder) = &arguments.dump_smt {
            backend = backend
                .with_transcripts(folder)
                .map_err(|cause| format!("cannot create {}: {cause}", folder.display()))?;
        }
        Ok(Session { backend: Arc::new(backend), options, cancelled, cache, threads })
    }

    pub fn close(&self) {
        self.cache.iter().filter_map(|cache| cache.folder.close()).for_each(|failure| text::warn(&failure));
    }

    /// From now on Ctrl-C ends the proofs, and not the process.
    pub fn catch_interrupt(&self) -> Result<(), Complaint> {
        let cancelled = self.cancelled.clone();
        Ok(ctrlc::set_handler(move || cancelled.store(true, Ordering::Relaxed))?)
    }
}
