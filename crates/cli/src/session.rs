//! What all the proofs of one command share.

use crate::arguments::Common;
use crate::{Complaint, doctor};
use everypath_engine::{Backend, Options};
use everypath_solver::find_program;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Session {
    pub backend: Arc<Backend>,
    pub options: Options,
    pub cancelled: Arc<AtomicBool>,
}

impl Session {
    pub fn new(arguments: &Common) -> Result<Session, Complaint> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let z3 = find_program("z3").map_err(|missing| format!("{missing}. {}", doctor::GET_Z3))?;
        let options = Options {
            timeout: arguments.timeout,
            merge: !arguments.no_merge,
            summaries: !arguments.no_summaries,
            summarise_all: arguments.summarise_all,
            ..Options::default()
        };
        let mut backend = Backend::new(z3, arguments.solver_memory, cancelled.clone()).with_portfolio();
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
        Ok(Session { backend: Arc::new(backend), options, cancelled })
    }

    /// From now on Ctrl-C ends the proofs, and not the process.
    pub fn catch_interrupt(&self) -> Result<(), Complaint> {
        let cancelled = self.cancelled.clone();
        Ok(ctrlc::set_handler(move || cancelled.store(true, Ordering::Relaxed))?)
    }
}
