//! They are destroyed when the harness ends.

use std::cell::{Cell, RefCell};

struct Guard(Cell<u32>);

impl Drop for Guard {
    fn drop(&mut self) {
        assert!(self.0.get() != 0x1234_5677);
        if self.0.get() == 0x7654_3211 {
            NAMES.with_borrow(Vec::len);
        }
    }
}

thread_local! {
    /// With a comment.
    pub static LAZY: Guard = Guard(Cell::new(0));
    static CONSTANT: Guard = const { Guard(Cell::new(0)) };
    static NAMES: RefCell<Vec<u8>> = RefCell::new(vec![1]);
    static NEVER_MADE: Cell<u8> = panic!()
}

#[kani::proof]
fn bug_destructor_fails() {
    LAZY.with(|guard| guard.0.set(kani::any()));
}

#[kani::proof]
fn bug_destructor_of_a_constant_fails() {
    CONSTANT.with(|guard| guard.0.set(kani::any()));
}

#[kani::proof]
fn bug_destructor_uses_what_is_destroyed() {
    LAZY.with(|guard| guard.0.set(kani::any_where(|&n| n != 0x1234_5677)));
    NAMES.take();
}

#[kani::proof]
fn ok_destructor_uses_what_is_older() {
    assert_eq!(NAMES.take(), [1]);
    LAZY.with(|guard| guard.0.set(kani::any_where(|&n| n != 0x1234_5677)));
}

#[kani::proof]
fn ok_set_needs_no_initial_value() {
    NEVER_MADE.set(3);
    if kani::any() {
        CONSTANT.with(|_| ());
    }
    assert_eq!(NEVER_MADE.get(), 3);
}
