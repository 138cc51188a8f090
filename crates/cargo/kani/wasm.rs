//! Asks the verifier, and destroys thread-local values as a native thread would.

use std::cell::{Cell, UnsafeCell};

mod imports {
    #[link(wasm_import_module = "everypath")]
    extern "C" {
        #[link_name = "everypath_any"]
        pub fn any(bits: u32) -> u64;
        #[link_name = "everypath_any_usize"]
        pub fn any_usize(bits: u32) -> u64;
        #[link_name = "everypath_any_isize"]
        pub fn any_isize(bits: u32) -> u64;
        #[link_name = "everypath_skip"]
        pub fn skip(inputs: usize);
        #[link_name = "everypath_assume"]
        pub fn assume(condition: u32);
        #[link_name = "everypath_cover"]
        pub fn cover(condition: u32, name: *const u8, length: usize);
        #[link_name = "everypath_refuse"]
        pub fn refuse(what: *const u8, length: usize) -> !;
    }
}

#[inline(always)]
pub fn input(bits: u32) -> u64 {
    unsafe { imports::any(bits) }
}

#[inline(always)]
pub fn size(is_signed: bool) -> u64 {
    unsafe { if is_signed { imports::any_isize(usize::BITS) } else { imports::any_usize(usize::BITS) } }
}

/// Paths are merged only if they have taken equally many inputs.
#[inline(always)]
pub fn skip(inputs: usize) {
    if inputs > 0 {
        unsafe { imports::skip(inputs) }
    }
}

#[inline(always)]
pub fn assume(condition: bool) {
    unsafe { imports::assume(condition.into()) }
}

#[inline(always)]
pub fn cover(condition: bool, name: &'static str) {
    unsafe { imports::cover(condition.into(), name.as_ptr(), name.len()) }
}

#[inline(always)]
pub fn refuse(what: &'static str) -> ! {
    unsafe { imports::refuse(what.as_ptr(), what.len()) }
}

#[inline(always)]
pub fn record<T>(make: impl FnOnce() -> T, _: impl FnOnce(&T) -> Option<String>) -> T {
    make()
}

/// A thread-local value.
pub struct Slot<T> {
    value: UnsafeCell<Option<T>>,
    is_destroyed: Cell<bool>,
    earlier: Cell<Option<&'static dyn Destroy>>,
}

// There is one thread.
unsafe impl<T> Sync for Slot<T> {}

trait Destroy {
    fn destroy(&self);
}

/// The head of the list of those that are still to be destroyed.
static mut LATEST: Option<&'static dyn Destroy> = None;

impl<T> Slot<T> {
    pub const fn new() -> Slot<T> {
        Slot { value: UnsafeCell::new(None), is_destroyed: Cell::new(false), earlier: Cell::new(None) }
    }

    /// Null once its destructor has begun.
    pub unsafe fn get(&'static self, given: Option<&mut Option<T>>, initial: fn() -> T) -> *const T {
        if self.is_destroyed.get() {
            return std::ptr::null();
        }
        if (*self.value.get()).is_none() {
            let value = given.and_then(Option::take).unwrap_or_else(initial);
            // `initial` may have come here too.
            if (*self.value.get()).replace(value).is_none() && std::mem::needs_drop::<T>() {
                self.earlier.set(LATEST);
                LATEST = Some(self);
            }
        }
        (*self.value.get()).as_ref().unwrap_unchecked()
    }
}

impl<T> Destroy for Slot<T> {
    fn destroy(&self) {
        self.is_destroyed.set(true);
        unsafe {
            LATEST = self.earlier.get();
            *self.value.get() = None;
        }
    }
}

/// The latest goes first, as on Linux.
pub fn end_thread() {
    while let Some(latest) = unsafe { LATEST } {
        latest.destroy();
    }
}
