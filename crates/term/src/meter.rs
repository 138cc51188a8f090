//! Counts the memory that each thread holds, so that a job can be ended before the process is.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// A job's memory is limited only in a program that has this as its global allocator.
pub struct Metered<A>(pub A);

fn count(bytes: isize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

// SAFETY: each call is passed on as it is, and counting allocates nothing.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { self.0.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Lets each coroutine of a thread have a count of its own. Returns the count until now.
pub fn swap_memory_count(bytes: isize) -> isize {
    HELD.replace(bytes)
}

/// What this thread held at one moment.
pub(crate) struct Mark(isize);

impl Default for Mark {
    fn default() -> Mark {
        Mark(HELD.get())
    }
}

impl Mark {
    /// As though so much had been allocated.
    pub fn count(&mut self, bytes: isize) {
        self.0 = self.0.wrapping_sub(bytes);
    }

    pub fn growth(&self) -> isize {
        HELD.get().wrapping_sub(self.0)
    }
}
