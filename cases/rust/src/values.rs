//! `any` gives every valid value of a type, and no other.

use std::num::{NonZeroI32, NonZeroU8};

#[derive(Clone, Copy, PartialEq, kani::Arbitrary)]
enum Light {
    Red = 1 << 2,
    Amber = 9,
    Green = 11,
}

#[derive(kani::Arbitrary)]
enum Shape<T, const N: usize = 2>
where
    T: Copy,
{
    Point,
    Circle(T),
    Polygon { corners: [T; N], light: Option<Light> },
}

#[derive(Clone, Copy, kani::Arbitrary)]
#[repr(C, packed)]
pub(crate) struct Packed(pub u8, pub(crate) u32);

#[derive(kani::Arbitrary, kani::Invariant)]
#[safety_constraint(*low <= *high)]
struct Interval {
    #[safety_constraint(*low > 0)]
    low: i8,
    high: i8,
}

struct Even(u16);

impl kani::Arbitrary for Even {
    fn any() -> Even {
        let half: u8 = kani::any();
        Even(u16::from(half) * 2)
    }
}

#[derive(kani::BoundedArbitrary)]
struct Message {
    #[bounded]
    body: Vec<u8>,
    is_urgent: bool,
}

#[kani::proof]
fn ok_values_are_valid() {
    let (flag, letter, light): (bool, char, Light) = (kani::any(), kani::any(), kani::any());
    let opaque = std::hint::black_box::<u32>;
    assert!(opaque(flag.into()) < 2);
    assert!(char::from_u32(opaque(letter.into())).is_some());
    assert!([4, 9, 11].contains(&opaque(light as u32)));
    assert!(opaque(kani::any::<NonZeroU8>().get().into()) > 0);
    assert!(kani::any::<std::time::Duration>().subsec_nanos() < 1_000_000_000);
}

#[kani::proof]
fn bug_last_values_are_reached() {
    let letter: char = kani::any();
    let light: Light = kani::any();
    let number: NonZeroI32 = kani::any();
    let wide: i128 = kani::any();
    assert!(!(letter == char::MAX && light == Light::Green && number.get() == i32::MIN && wide == i128::MIN + 1));
}

#[kani::proof]
fn bug_shape_is_shown() {
    let shape: Shape<i8> = kani::any();
    assert!(!matches!(shape, Shape::Polygon { corners: [-3, 7], light: Some(Light::Amber) }), "found {}", 1 + 1);
}

#[kani::proof]
fn bug_own_implementation() {
    let even: Even = kani::any();
    let packed: Packed = kani::any();
    assert!(even.0 != 100 || packed.0 != 1 || { packed.1 } != 2);
}

#[kani::proof]
fn ok_constraints_hold() {
    let interval: Interval = kani::any();
    assert!(kani::Invariant::is_safe(&interval) && interval.high > 0);
    assert!(!kani::Invariant::is_safe(&Interval { low: 2, high: 1 }));
}

#[kani::proof]
fn ok_many_options() {
    let slots: [Option<u8>; 24] = kani::any();
    assert!(slots.iter().flatten().map(|&it| u32::from(it)).sum::<u32>() <= 24 * 255);
}

#[kani::proof]
fn ok_bounded_lengths() {
    let message: Message = kani::bounded_any::<_, 5>();
    let items = kani::vec::any_vec::<u16, 3>();
    assert!(message.body.len() <= 5 && items.len() <= 3 && items.capacity() == items.len());
}

#[kani::proof]
fn bug_longest_vector() {
    let items = kani::vec::any_vec::<u8, 3>();
    assert!(items != [1, 2, 3]);
}

#[kani::proof]
fn bug_slice_of_array() {
    let bytes = [1, 2, 3, 4];
    assert!(kani::slice::any_slice_of_array(&bytes) != [3, 4]);
}

#[kani::proof]
fn bug_not_a_number() {
    let ratio: f32 = kani::any();
    assert!(ratio == ratio);
}
