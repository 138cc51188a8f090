//! Runs properties on several threads, and hands their results back in order.

use everypath_engine::{Finding, STACK_BYTES, Suite};
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

pub struct Job<'s> {
    pub name: String,
    pub suite: &'s dyn Suite,
    pub index: usize,
}

pub struct Done {
    pub name: String,
    pub finding: Finding,
    pub took: Duration,
}

enum News {
    Started(usize),
    Finished(usize, Box<Done>),
}

/// Draws only on a terminal.
pub fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

fn work(jobs: &[Job<'_>], next: &AtomicUsize, cancelled: &AtomicBool, news: &Sender<News>) -> Option<()> {
    loop {
        let position = next.fetch_add(1, Ordering::Relaxed);
        let job = jobs.get(position)?;
        news.send(News::Started(position)).ok()?;
        let started = Instant::now();
        let finding = catch_unwind(AssertUnwindSafe(|| job.suite.verify(job.index)))
            .unwrap_or_else(|_| Finding::unknown("Everypath itself failed, which is a bug; see standard error".into()));
        // What was cut short has no verdict.
        if cancelled.load(Ordering::Relaxed) {
            return None;
        }
        news.send(News::Finished(
            position,
            Box::new(Done { name: job.name.clone(), finding, took: started.elapsed() }),
        ))
        .ok()?;
    }
}

/// Calls `show` on each result as soon as those before it are in. If `cancelled` is set, some may be missing.
pub fn run(
    jobs: &[Job<'_>],
    threads: usize,
    cancelled: &AtomicBool,
    mut show: impl FnMut(&Done),
) -> std::io::Result<Vec<Done>> {
    let bar = progress("{spinner} {pos}/{len} {elapsed} {wide_msg}");
    bar.set_length(jobs.len() as u64);
    let (next, (sender, news)) = (&AtomicUsize::new(0), channel());
    let (mut shown, mut waiting, mut running) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    thread::scope(|scope| {
        for sender in vec![sender; threads.min(jobs.len())] {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || work(jobs, next, cancelled, &sender))?;
        }
        for item in news {
            match item {
                News::Started(position) => _ = running.insert(position),
                News::Finished(position, done) => {
                    running.remove(&position);
                    waiting.insert(position, *done);
                    bar.inc(1);
                }
            }
            bar.set_message(running.iter().map(|&position| &jobs[position].name[..]).collect::<Vec<_>>().join(", "));
            while let Some(done) = waiting.remove(&shown.len()) {
                bar.suspend(|| show(&done));
                shown.push(done);
            }
        }
        std::io::Result::Ok(())
    })?;
    bar.finish_and_clear();
    waiting.values().for_each(show);
    shown.extend(waiting.into_values());
    Ok(shown)
}
