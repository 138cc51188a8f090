//! Every valid value of a type, and no other.

use crate::host::{input, record, size, skip};
use crate::{any, assume};
use std::marker::{PhantomData, PhantomPinned};
use std::mem::MaybeUninit;
use std::num::*;
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::time::Duration;

pub trait Arbitrary: Sized {
    fn any() -> Self;

    #[inline]
    fn any_array<const N: usize>() -> [Self; N] {
        std::array::from_fn(|_| any())
    }

    /// A hint: how many inputs `any` takes.
    #[doc(hidden)]
    const __INPUTS: usize = 0;

    /// As source code has it. A type need not implement `Debug`.
    #[doc(hidden)]
    fn __show(&self) -> Option<String> {
        None
    }
}

pub trait Invariant: Sized {
    fn is_safe(&self) -> bool;
}

/// The last of the `count` alternatives must take the numbers that are left over.
#[inline(always)]
pub fn choice(count: u32) -> u32 {
    if count < 2 { 0 } else { input((count - 1).ilog2() + 1) as u32 }
}

pub const fn most(counts: &[usize]) -> usize {
    let (mut at, mut most) = (0, 0);
    while at < counts.len() {
        if counts[at] > most {
            most = counts[at];
        }
        at += 1;
    }
    most
}

/// Fields with empty names are those of a tuple.
pub fn show_fields(name: &str, fields: &[(&str, Option<String>)]) -> Option<String> {
    let field = |(name, value): &(&str, Option<String>)| match *name {
        "" => value.clone(),
        _ => Some(format!("{name}: {}", value.as_ref()?)),
    };
    let list = fields.iter().map(field).collect::<Option<Vec<_>>>()?.join(", ");
    Some(match fields {
        [] => name.into(),
        [("", _), ..] => format!("{name}({list})"),
        _ => format!("{name} {{ {list} }}"),
    })
}

pub fn show_list<T: Arbitrary>(items: &[T]) -> Option<String> {
    Some(format!("[{}]", items.iter().map(T::__show).collect::<Option<Vec<_>>>()?.join(", ")))
}

fn show_one(name: &str, value: &impl Arbitrary) -> Option<String> {
    show_fields(name, &[("", value.__show())])
}

macro_rules! scalars {
    ($($ty:ty, $inputs:expr => $value:expr;)*) => {$(
        impl Arbitrary for $ty {
            const __INPUTS: usize = $inputs;

            #[track_caller]
            #[inline(always)]
            fn any() -> Self {
                record(|| $value, Self::__show)
            }

            /// A record of each item would make a native run several times as slow.
            #[track_caller]
            #[inline]
            fn any_array<const N: usize>() -> [Self; N] {
                record(|| std::array::from_fn(|_| $value), |items| show_list(items))
            }

            fn __show(&self) -> Option<String> {
                Some(format!("{self:?}"))
            }
        }

        impl Invariant for $ty {
            #[inline(always)]
            fn is_safe(&self) -> bool {
                true
            }
        }
    )*};
}

/// The verifier discards what is not valid, so the rest is never reached.
#[inline(always)]
fn valid<T>(value: Option<T>) -> T {
    assume(value.is_some());
    unsafe { value.unwrap_unchecked() }
}

scalars! {
    (), 0 => ();
    bool, 1 => input(1) != 0;
    char, 1 => valid(char::from_u32(input(21) as u32));
    u8, 1 => input(8) as u8;
    i8, 1 => input(8) as i8;
    u16, 1 => input(16) as u16;
    i16, 1 => input(16) as i16;
    u32, 1 => input(32) as u32;
    i32, 1 => input(32) as i32;
    u64, 1 => input(64);
    i64, 1 => input(64) as i64;
    u128, 2 => u128::from(input(64)) << 64 | u128::from(input(64));
    i128, 2 => u128::any() as i128;
    usize, 1 => size(false) as usize;
    isize, 1 => size(true) as isize;
    f32, 1 => f32::from_bits(input(32) as u32);
    f64, 1 => f64::from_bits(input(64));
    NonZeroU8, 1 => valid(Self::new(any()));
    NonZeroI8, 1 => valid(Self::new(any()));
    NonZeroU16, 1 => valid(Self::new(any()));
    NonZeroI16, 1 => valid(Self::new(any()));
    NonZeroU32, 1 => valid(Self::new(any()));
    NonZeroI32, 1 => valid(Self::new(any()));
    NonZeroU64, 1 => valid(Self::new(any()));
    NonZeroI64, 1 => valid(Self::new(any()));
    NonZeroU128, 2 => valid(Self::new(any()));
    NonZeroI128, 2 => valid(Self::new(any()));
    NonZeroUsize, 1 => valid(Self::new(any()));
    NonZeroIsize, 1 => valid(Self::new(any()));
    PhantomPinned, 0 => PhantomPinned;
    Duration, 2 => Duration::new(any(), valid(Some(input(30) as u32).filter(|&nanoseconds| nanoseconds < 1_000_000_000)));
}

macro_rules! generics {
    ($([$($parameter:tt)*] $ty:ty, $inputs:expr => $value:expr, |$it:pat_param| $show:expr;)*) => {$(
        impl<$($parameter)*> Arbitrary for $ty {
            const __INPUTS: usize = $inputs;

            #[inline]
            fn any() -> Self {
                $value
            }

            fn __show(&self) -> Option<String> {
                let $it = self;
                $show
            }
        }
    )*};
}

#[inline(always)]
fn after_skipping<T>(inputs: usize, value: T) -> T {
    skip(inputs);
    value
}

// Pointers count no inputs, since a type may contain itself through them.
generics! {
    [T: ?Sized] PhantomData<T>, 0 => PhantomData, |_| Some("PhantomData".into());
    [T: Arbitrary, const N: usize] [T; N], T::__INPUTS.saturating_mul(N) => T::any_array(), |it| show_list(it);
    [T: Arbitrary] Box<T>, 0 => Box::new(any()), |it| T::__show(it);
    [T: Arbitrary] std::rc::Rc<T>, 0 => Self::new(any()), |it| T::__show(it);
    [T: Arbitrary] std::sync::Arc<T>, 0 => Self::new(any()), |it| T::__show(it);
    [T: Arbitrary] Wrapping<T>, T::__INPUTS => Wrapping(any()), |it| show_one("Wrapping", &it.0);
    [T: Arbitrary] Saturating<T>, T::__INPUTS => Saturating(any()), |it| show_one("Saturating", &it.0);
    [T: Arbitrary] MaybeUninit<T>, 0 => any::<Option<T>>().map_or(Self::uninit(), Self::new), |_| None;
    [T: Arbitrary] RangeFrom<T>, T::__INPUTS => any().., |it| Some(format!("{}..", it.start.__show()?));
    [T: Arbitrary] RangeTo<T>, T::__INPUTS => ..any(), |it| Some(format!("..{}", it.end.__show()?));
    [T: Arbitrary] RangeToInclusive<T>, T::__INPUTS => ..=any(), |it| Some(format!("..={}", it.end.__show()?));
    [T: Arbitrary] Range<T>, 2 * T::__INPUTS => any()..any(),
        |it| Some(format!("{}..{}", it.start.__show()?, it.end.__show()?));
    [T: Arbitrary] RangeInclusive<T>, 2 * T::__INPUTS => any()..=any(),
        |it| Some(format!("{}..={}", it.start().__show()?, it.end().__show()?));
    [T: Arbitrary] Option<T>, 1 + T::__INPUTS => match choice(2) {
        0 => after_skipping(T::__INPUTS, None),
        _ => Some(any()),
    }, |it| it.as_ref().map_or(Some("None".into()), |value| show_one("Some", value));
    [T: Arbitrary, E: Arbitrary] Result<T, E>, 1 + most(&[T::__INPUTS, E::__INPUTS]) => match choice(2) {
        0 => after_skipping(E::__INPUTS.saturating_sub(T::__INPUTS), Ok(any())),
        _ => after_skipping(T::__INPUTS.saturating_sub(E::__INPUTS), Err(any())),
    }, |it| it.as_ref().map_or_else(|error| show_one("Err", error), |value| show_one("Ok", value));
    [T: Arbitrary] Bound<T>, 1 + T::__INPUTS => match choice(3) {
        0 => after_skipping(T::__INPUTS, Bound::Unbounded),
        1 => Bound::Included(any()),
        _ => Bound::Excluded(any()),
    }, |it| match it {
        Bound::Unbounded => Some("Unbounded".into()),
        Bound::Included(value) => show_one("Included", value),
        Bound::Excluded(value) => show_one("Excluded", value),
    };
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        generics! {
            [$first: Arbitrary $(, $rest: Arbitrary)*] ($first, $($rest),*), $first::__INPUTS $(+ $rest::__INPUTS)*
                => (any::<$first>(), $(any::<$rest>()),*),
                |($first, $($rest),*)| show_fields("", &[("", $first.__show()) $(, ("", $rest.__show()))*]);
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
