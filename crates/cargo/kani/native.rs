//! Runs one harness on the numbers on standard input, and says on standard error what became of it.

use std::io::{Read, Write};
use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::OnceLock;

const STACK_BYTES: usize = 256 << 20;

static NUMBERS: OnceLock<Vec<u64>> = OnceLock::new();
static TAKEN: AtomicUsize = AtomicUsize::new(0);

fn is_traced() -> bool {
    static IS_TRACED: OnceLock<bool> = OnceLock::new();
    *IS_TRACED.get_or_init(|| std::env::var_os("EVERYPATH_TRACE").is_some())
}

/// It begins a new line, since the harness may print too.
fn say(fields: std::fmt::Arguments<'_>) {
    let _ = std::io::stderr().write_all(format!("\neverypath\t{fields}\n").as_bytes());
}

fn trace(fields: std::fmt::Arguments<'_>) {
    if is_traced() {
        say(fields)
    }
}

fn end(how: &str, status: i32) -> ! {
    say(format_args!("{how}"));
    std::process::exit(status)
}

/// The label has the harness's path and line, in a form that can be found in the executable. A harness that is asked
/// for without a line is found wherever it has moved.
pub fn offer(label: &str, harness: fn()) {
    let placed = label.rsplit(' ').next().unwrap_or_default().trim_end_matches(';');
    let name = placed.rsplit_once('@').map_or(placed, |(path, _)| path);
    if !std::env::var("EVERYPATH_HARNESS").is_ok_and(|wanted| wanted == placed || wanted == name) {
        return;
    }
    let mut text = String::new();
    std::io::stdin().read_to_string(&mut text).expect("the inputs can be read");
    NUMBERS.get_or_init(|| text.split_whitespace().map(|word| word.parse().expect("a number")).collect());
    if is_traced() {
        std::panic::set_hook(Box::new(|panic| {
            let payload = panic.payload();
            let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(|it| &it[..]));
            let (file, line) = panic.location().map_or(("", 0), |at| (at.file(), at.line()));
            say(format_args!("panic\t{file}\t{line}\t{}", text.unwrap_or_default().replace('\n', "\t")));
        }));
    }
    say(format_args!("started"));
    let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(harness);
    match thread.map(|thread| thread.join()) {
        Ok(Ok(())) => {
            crate::contract::finish();
            end("passed", 0)
        }
        Ok(Err(_)) => end("panicked", 101),
        Err(_) => end("refused", 0),
    }
}

/// When the numbers run out, they begin again.
pub fn input(bits: u32) -> u64 {
    let numbers = NUMBERS.get().expect("kani::any is called only in a harness");
    let at = TAKEN.fetch_add(1, Ordering::Relaxed) % numbers.len().max(1);
    let number = numbers.get(at).map_or(0, |number| number & (u64::MAX >> (64 - bits)));
    trace(format_args!("took\t{number}"));
    number
}

pub fn size(is_signed: bool) -> u64 {
    let number = input(usize::BITS);
    if if is_signed { i32::try_from(number as isize).is_err() } else { u32::try_from(number).is_err() } {
        trace(format_args!("wide"));
    }
    number
}

pub fn skip(_: usize) {}

pub fn assume(condition: bool) {
    if !condition {
        end("discarded", 0)
    }
}

pub fn cover(_: bool, _: &'static str) {}

pub fn refuse(_: &'static str) -> ! {
    end("refused", 0)
}

/// A value that cannot be shown is told by those that it was made from.
#[track_caller]
pub fn record<T>(make: impl FnOnce() -> T, show: impl FnOnce(&T) -> Option<String>) -> T {
    let at = Location::caller();
    trace(format_args!("begin\t{}\t{}\t{}", at.file(), at.line(), at.column()));
    let value = make();
    if is_traced() {
        match show(&value) {
            Some(text) => say(format_args!("value\t{text}")),
            None => say(format_args!("opaque")),
        }
    }
    value
}
