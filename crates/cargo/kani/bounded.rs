//! Every value up to a size.

use crate::arbitrary::show_list;
use crate::host::{input, record, skip};
use crate::{any, assume, Arbitrary};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

pub trait BoundedArbitrary {
    fn bounded_any<const N: usize>() -> Self;

    #[doc(hidden)]
    fn __show_bounded(&self) -> Option<String> {
        None
    }
}

#[track_caller]
#[inline]
pub fn bounded_any<T: BoundedArbitrary, const N: usize>() -> T {
    record(T::bounded_any::<N>, T::__show_bounded)
}

/// It has no more bits than it needs, so that few generated inputs are discarded.
#[inline(always)]
fn at_most(most: usize) -> usize {
    let count = input(most.max(1).ilog2() + 1) as usize;
    assume(count <= most);
    count
}

pub mod vec {
    use super::*;

    #[track_caller]
    pub fn any_vec<T: Arbitrary, const MAX_LENGTH: usize>() -> Vec<T> {
        let mut items: Vec<T> = bounded_any::<_, MAX_LENGTH>();
        items.shrink_to_fit();
        items
    }

    #[track_caller]
    pub fn exact_vec<T: Arbitrary, const LENGTH: usize>() -> Vec<T> {
        any::<[T; LENGTH]>().into()
    }
}

pub mod slice {
    use super::*;

    #[track_caller]
    fn any_range(length: usize) -> std::ops::Range<usize> {
        let range = record(|| at_most(length)..at_most(length), Arbitrary::__show);
        assume(range.start <= range.end);
        range
    }

    #[track_caller]
    pub fn any_slice_of_array<T, const LENGTH: usize>(array: &[T; LENGTH]) -> &[T] {
        &array[any_range(LENGTH)]
    }

    #[track_caller]
    pub fn any_slice_of_array_mut<T, const LENGTH: usize>(array: &mut [T; LENGTH]) -> &mut [T] {
        &mut array[any_range(LENGTH)]
    }
}

impl<T: Arbitrary> BoundedArbitrary for Vec<T> {
    fn bounded_any<const N: usize>() -> Self {
        let (length, mut items) = (at_most(N), vec::exact_vec::<T, N>());
        items.truncate(length);
        items
    }

    fn __show_bounded(&self) -> Option<String> {
        show_list(self)
    }
}

impl<T: Arbitrary> BoundedArbitrary for Box<[T]> {
    fn bounded_any<const N: usize>() -> Self {
        Vec::bounded_any::<N>().into()
    }

    fn __show_bounded(&self) -> Option<String> {
        show_list(self)
    }
}

impl BoundedArbitrary for String {
    fn bounded_any<const N: usize>() -> Self {
        let text = String::from_utf8(Vec::bounded_any::<N>());
        assume(text.is_ok());
        text.unwrap_or_default()
    }

    fn __show_bounded(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }
}

impl<T: BoundedArbitrary> BoundedArbitrary for Option<T> {
    fn bounded_any<const N: usize>() -> Self {
        any::<bool>().then(bounded_any::<T, N>)
    }
}

impl<T: BoundedArbitrary, E: BoundedArbitrary> BoundedArbitrary for Result<T, E> {
    fn bounded_any<const N: usize>() -> Self {
        if any() { Ok(bounded_any::<T, N>()) } else { Err(bounded_any::<E, N>()) }
    }
}

macro_rules! collections {
    ($([$($parameter:tt)*] $ty:ty, $item:ty;)*) => {$(
        impl<$($parameter)*> BoundedArbitrary for $ty {
            fn bounded_any<const N: usize>() -> Self {
                let (count, mut collection) = (at_most(N), Self::default());
                (0..count).for_each(|_| collection.extend([any::<$item>()]));
                (count..N).for_each(|_| skip(<$item>::__INPUTS));
                collection
            }
        }
    )*};
}

collections! {
    [K: Arbitrary + Ord] BTreeSet<K>, K;
    [K: Arbitrary + Ord, V: Arbitrary] BTreeMap<K, V>, (K, V);
    [K: Arbitrary + Eq + Hash, S: BuildHasher + Default] HashSet<K, S>, K;
    [K: Arbitrary + Eq + Hash, V: Arbitrary, S: BuildHasher + Default] HashMap<K, V, S>, (K, V);
}
