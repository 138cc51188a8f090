//! What a function with a contract calls. Its body always runs, so no proof rests on a contract.

use crate::{assume, unsupported};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// A hash of the name of the function that the harness checks, until its first call. The verifier sees to it that the
/// harness reaches no namesake.
static TARGET: AtomicU64 = AtomicU64::new(0);
/// How many calls have postconditions that were not yet checked.
static OPEN: AtomicU32 = AtomicU32::new(0);

#[inline]
pub fn aim(name: u64) {
    TARGET.store(name, Relaxed)
}

/// Whether this is the call that the harness checks.
#[inline]
pub fn take_target(name: u64) -> bool {
    TARGET.compare_exchange(name, 0, Relaxed, Relaxed).is_ok()
}

#[track_caller]
#[inline]
pub fn require(condition: bool, is_target: bool, message: &'static str) {
    assume(condition || !is_target);
    crate::assert(condition, message)
}

#[track_caller]
#[inline]
pub fn ensure<T>(result: &T, condition: impl FnOnce(&T) -> bool, message: &'static str) {
    crate::assert(condition(result), message)
}

#[inline]
pub fn open() {
    OPEN.fetch_add(1, Relaxed);
}

#[inline]
pub fn close() {
    OPEN.fetch_sub(1, Relaxed);
}

/// A harness that never gets to its function is vacuous.
pub fn finish() {
    if OPEN.load(Relaxed) != 0 {
        unsupported("a return from within a macro, in a const fn with a contract,")
    }
    assume(TARGET.load(Relaxed) == 0)
}

/// It has a value only at run time, and needs no destructor in a constant function.
pub struct Later<T>(MaybeUninit<T>);

impl<T> Later<T> {
    #[inline(always)]
    pub fn get(self) -> T {
        unsafe { self.0.assume_init() }
    }
}

/// Lets the closure move what it captures.
#[inline(always)]
pub fn call<T>(closure: impl FnOnce() -> T) -> T {
    closure()
}

/// Calls the closure even from a constant function, unless the compiler is evaluating that.
#[inline(always)]
pub const fn at_run_time<T, F: FnOnce() -> T>(closure: F) -> Later<T> {
    #[inline(always)]
    fn run<T, F: FnOnce() -> T>(closure: F) -> Later<T> {
        Later(MaybeUninit::new(closure()))
    }

    const fn skip<T, F: FnOnce() -> T>(closure: F) -> Later<T> {
        std::mem::forget(closure);
        Later(MaybeUninit::uninit())
    }

    std::intrinsics::const_eval_select((closure,), skip, run)
}
