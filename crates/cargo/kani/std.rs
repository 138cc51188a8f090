//! What harnesses and their dependencies get as `std`: the real one, with a few macros replaced.
#![feature(allow_internal_unstable, allow_internal_unsafe, prelude_2024)]

#[doc(hidden)]
pub extern crate kani as __kani;

pub use std::*;

macro_rules! editions {
    ($($edition:ident)*) => {$(
        pub mod $edition {
            pub use crate::{assert_eq, assert_ne, debug_assert_eq, debug_assert_ne, thread_local};
            pub use std::prelude::$edition::*;
        }
    )*};
}

pub mod prelude {
    /// A `no_std` crate may import this beside the prelude of `core`, with whose assertions ours would clash.
    pub mod v1 {
        pub use crate::thread_local;
        use crate::{assert_eq, assert_ne, debug_assert_eq, debug_assert_ne};
        pub use std::prelude::v1::*;
    }

    editions!(rust_2015 rust_2018 rust_2021 rust_2024);
}

/// As under Kani, the operands need no `Debug`.
#[doc(hidden)]
#[macro_export]
macro_rules! __compare {
    ($is_equal:literal, $left:expr, $right:expr $(,)?) => {
        $crate::__compare!(@ $is_equal, $left, $right, $crate::option::Option::None)
    };
    ($is_equal:literal, $left:expr, $right:expr, $($text:tt)+) => {
        $crate::__compare!(@ $is_equal, $left, $right, $crate::option::Option::Some($crate::format_args!($($text)+)))
    };
    (@ $is_equal:literal, $left:expr, $right:expr, $message:expr) => {
        match (&$left, &$right) {
            (left, right) => {
                if (*left == *right) != $is_equal {
                    use $crate::__compare::{Operand as __Operand, Shown as _, Unshown as _};
                    let (left, right) = (&__Operand(left), &__Operand(right));
                    $crate::__compare::fail($is_equal, [left.__debug(), right.__debug()], $message);
                }
            }
        }
    };
}

#[doc(hidden)]
pub mod __compare {
    use std::fmt::{Arguments, Debug};

    pub struct Operand<'a, T: ?Sized>(pub &'a T);

    pub trait Shown {
        fn __debug(&self) -> Option<&dyn Debug>;
    }

    /// It takes one more reference, so a call finds it only if `Shown` does not apply.
    pub trait Unshown {
        fn __debug(&self) -> Option<&dyn Debug> {
            None
        }
    }

    impl<T: Debug + ?Sized> Shown for Operand<'_, T> {
        fn __debug(&self) -> Option<&dyn Debug> {
            Some(&self.0)
        }
    }

    impl<T: ?Sized> Unshown for &Operand<'_, T> {}

    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn fail(is_equal: bool, [left, right]: [Option<&dyn Debug>; 2], message: Option<Arguments<'_>>) -> ! {
        let (operator, colon) = (if is_equal { "==" } else { "!=" }, if message.is_some() { ": " } else { "" });
        let message = message.unwrap_or(format_args!(""));
        match left.zip(right) {
            Some((left, right)) => {
                panic!("assertion `left {operator} right` failed{colon}{message}\n  left: {left:?}\n right: {right:?}")
            }
            None => panic!("assertion `left {operator} right` failed{colon}{message}"),
        }
    }
}

#[macro_export]
macro_rules! assert_eq {
    ($($all:tt)*) => { $crate::__compare!(true, $($all)*) };
}

#[macro_export]
macro_rules! assert_ne {
    ($($all:tt)*) => { $crate::__compare!(false, $($all)*) };
}

#[macro_export]
macro_rules! debug_assert_eq {
    ($($all:tt)*) => { $crate::assert_eq!($($all)*) };
}

#[macro_export]
macro_rules! debug_assert_ne {
    ($($all:tt)*) => { $crate::assert_ne!($($all)*) };
}

/// The library for wasm32 never destroys these values.
#[cfg(target_family = "wasm")]
#[macro_export]
#[allow_internal_unstable(thread_local_internals)]
#[allow_internal_unsafe]
macro_rules! thread_local {
    () => {};
    (@ $(#[$attribute:meta])* $vis:vis $name:ident: $ty:ty, $is_lazy:literal, $value:expr) => {
        $(#[$attribute])*
        $vis const $name: $crate::thread::LocalKey<$ty> = {
            fn __initial() -> $ty {
                $value
            }
            static __SLOT: $crate::__kani::host::Slot<$ty> = $crate::__kani::host::Slot::new();
            unsafe { $crate::thread::LocalKey::new(|__given| __SLOT.get(__given.filter(|_| $is_lazy), __initial)) }
        };
    };
    ($(#[$attribute:meta])* $vis:vis static $name:ident: $ty:ty = const $value:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!(@ $(#[$attribute])* $vis $name: $ty, false, $value);
        $($crate::thread_local!($($rest)*);)?
    };
    ($(#[$attribute:meta])* $vis:vis static $name:ident: $ty:ty = $value:expr $(; $($rest:tt)*)?) => {
        $crate::thread_local!(@ $(#[$attribute])* $vis $name: $ty, true, $value);
        $($crate::thread_local!($($rest)*);)?
    };
}
