//! Keeps the dialogue with the solvers, as scripts that can be run again.

use crate::process::{Reply, Request};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;

pub struct Transcripts {
    folder: PathBuf,
    count: AtomicUsize,
}

impl Transcripts {
    pub fn new(folder: &Path) -> io::Result<Transcripts> {
        std::fs::create_dir_all(folder).map(|()| Transcripts { folder: folder.into(), count: AtomicUsize::new(0) })
    }

    /// Writes the query now, and its reply as comments on the way back. A query that lost a race gets none.
    pub fn record(&self, request: &mut Request) -> io::Result<()> {
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let mut file = File::create(self.folder.join(format!("{number:06}.smt2")))?;
        file.write_all(request.script.as_bytes())?;
        let (relay, replies) = channel();
        let asker = std::mem::replace(&mut request.reply_to, relay);
        let pass_on = move || {
            let (tag, reply) = replies.recv().ok()?;
            let text = match &reply {
                Reply::Sat(model) => format!("sat\n{model}"),
                Reply::Unsat => "unsat".into(),
                Reply::Unknown => "unknown".into(),
                Reply::Failed(cause) => cause.clone(),
            };
            // The answer matters more than its record.
            text.lines().try_for_each(|line| writeln!(file, "; {line}")).ok();
            asker.send((tag, reply)).ok()
        };
        std::thread::Builder::new().spawn(pass_on).map(drop)
    }
}
