//! The `kani` crate that harnesses are built against. On wasm32 the verifier chooses the inputs, and natively they are
//! read from standard input. Both take them in the same order.
#![feature(core_intrinsics, const_eval_select)]

extern crate self as kani;

mod arbitrary;
mod bounded;
#[doc(hidden)]
pub mod contract;
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[doc(hidden)]
pub mod host;

pub use arbitrary::{Arbitrary, Invariant};
pub use bounded::{bounded_any, slice, vec, BoundedArbitrary};
pub use kani_macros::*;

use std::future::Future;
use std::task::{Context, Poll, Wake};

/// What the macros expand to.
#[doc(hidden)]
pub mod internal {
    pub use crate::arbitrary::{choice, most, show_fields};
    pub use std::string::String;
}

#[track_caller]
#[inline(always)]
pub fn any<T: Arbitrary>() -> T {
    host::record(T::any, T::__show)
}

#[track_caller]
#[inline(always)]
pub fn any_where<T: Arbitrary, F: FnOnce(&T) -> bool>(predicate: F) -> T {
    let value = any();
    assume(predicate(&value));
    value
}

#[inline(always)]
pub fn assume(condition: bool) {
    host::assume(condition)
}

#[track_caller]
#[inline]
pub const fn assert(condition: bool, message: &'static str) {
    if !condition {
        panic!("{}", message)
    }
}

#[inline(always)]
pub fn cover(condition: bool, message: &'static str) {
    host::cover(condition, message)
}

#[macro_export]
macro_rules! cover {
    () => {
        $crate::cover!(true)
    };
    ($condition:expr $(, $message:expr)? $(,)?) => {
        $crate::cover($condition, concat!(file!(), ":", line!(), "\t", stringify!($condition)))
    };
}

#[macro_export]
macro_rules! implies {
    ($premise:expr => $conclusion:expr) => {
        !($premise) || ($conclusion)
    };
}

#[macro_export]
macro_rules! forall {
    ($($anything:tt)*) => {
        $crate::unsupported::<bool>("kani::forall!")
    };
}

#[macro_export]
macro_rules! exists {
    ($($anything:tt)*) => {
        $crate::unsupported::<bool>("kani::exists!")
    };
}

/// No proof and no counterexample gets past this.
#[doc(hidden)]
#[inline(always)]
pub fn unsupported<T>(what: &'static str) -> T {
    host::refuse(what)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Idle;
    impl Wake for Idle {
        fn wake(self: std::sync::Arc<Self>) {}
    }
    let (waker, mut future) = (std::sync::Arc::new(Idle).into(), std::pin::pin!(future));
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return value;
        }
    }
}

/// For the tests that Kani writes, which must compile beside the harnesses.
pub fn concrete_playback_run<F: Fn()>(_: Vec<Vec<u8>>, _: F) {
    unsupported("kani::concrete_playback_run")
}

/// These ask about allocations, of which compiled code keeps no record.
pub mod mem {
    macro_rules! predicates {
        ($($name:ident($($pointer:ty),*);)*) => {$(
            pub fn $name<T: ?Sized>($(_: $pointer),*) -> bool {
                crate::unsupported(concat!("kani::mem::", stringify!($name)))
            }
        )*};
    }

    predicates! {
        can_dereference(*const T);
        can_read_unaligned(*const T);
        can_write(*mut T);
        can_write_unaligned(*const T);
        is_inbounds(*const T);
        same_allocation(*const T, *const T);
    }
}

/// Tells the verifier something, by the name of an export.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($kind:literal, $name:expr, $body:block) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            #[export_name = concat!("everypath ", $kind, " ", module_path!(), "::", $name)]
            extern "C" fn __export() $body
        };
    };
}

/// Natively, a constructor offers the harness before `main`, so it does not matter what kind of crate it is in.
#[doc(hidden)]
#[macro_export]
macro_rules! __harness {
    ($name:expr, $body:block) => {
        $crate::__export!("proof", $name, {
            $body;
            $crate::host::end_thread();
            $crate::contract::finish()
        });
        #[cfg(not(target_family = "wasm"))]
        const _: () = {
            extern "C" fn __offer() {
                $crate::host::offer(concat!("everypath offers ", module_path!(), "::", $name, ";"), || $body)
            }
            #[used]
            #[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
            #[cfg_attr(windows, link_section = ".CRT$XCU")]
            #[cfg_attr(not(any(windows, target_vendor = "apple")), link_section = ".init_array")]
            static __CONSTRUCTOR: extern "C" fn() = __offer;
        };
    };
}
