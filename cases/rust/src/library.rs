//! The standard library, with the models of its runtime.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hint::black_box;

#[kani::proof]
fn ok_wide_arithmetic() {
    let (a, b): (u64, u64) = (kani::any(), kani::any());
    let product = u128::from(a) * u128::from(b);
    assert_eq!(a.checked_mul(b).is_some(), black_box(product) >> 64 == 0);
    assert_eq!(black_box(-7i128 << 70) / black_box(2 << 70), -3);
    assert_eq!(black_box(-7i128 << 70) % black_box(2 << 70), -1 << 70);
    assert_eq!(black_box(u128::MAX) / black_box(1 << 100), (1 << 28) - 1);
    assert_eq!(black_box(u128::MAX) % black_box(10), 5);
    assert_eq!(black_box(1i128 << 64).checked_mul(black_box(-1 << 63)), Some(i128::MIN));
    assert_eq!(black_box(1i128 << 64).checked_mul(black_box(1 << 63)), None);
}

#[kani::proof]
fn ok_slices_are_ordered_as_numbers() {
    let (a, b): ([u8; 3], [u8; 3]) = (kani::any(), kani::any());
    let number = |[high, middle, low]: [u8; 3]| u32::from_be_bytes([0, high, middle, low]);
    assert_eq!(black_box(&a[..]).cmp(black_box(&b[..])), number(a).cmp(&number(b)));
}

#[kani::proof]
fn ok_vectors_keep_their_items() {
    let (mut first, mut second, item) = (Vec::new(), Vec::new(), kani::any::<u32>());
    for step in 0..100 {
        first.push(item ^ step);
        second.push(step);
    }
    assert!(black_box(first)[3] == item ^ 3 && black_box(second)[99] == 99);
}

#[kani::proof]
fn ok_zeros_after_reuse() {
    drop(black_box(vec![7u8; 400]));
    let length = kani::any_where(|&length: &usize| length <= 400);
    let (zeros, at) = (black_box(vec![0u8; length]), kani::any::<usize>());
    assert!(zeros.get(at).is_none_or(|&byte| byte == 0));
}

#[kani::proof]
fn ok_write_at_any_index() {
    let (mut cells, at, other) = ([0u16; 16], kani::any::<usize>() % 16, kani::any::<usize>() % 16);
    cells[at] = 5;
    assert_eq!(black_box(cells)[other] == 5, at == other);
}

#[kani::proof]
fn ok_copy_of_any_length() {
    let (source, mut target) = (kani::any::<[u8; 8]>(), [0; 8]);
    let length = kani::any_where(|&length: &usize| length < 8);
    target[..length].copy_from_slice(&source[..length]);
    assert!(black_box(target)[..length] == source[..length] && target[length] == 0);
}

#[kani::proof]
fn ok_sorts() {
    let mut items: [i32; 4] = kani::any();
    items.sort();
    assert!(items.windows(2).all(|pair| pair[0] <= pair[1]));
}

#[kani::proof]
fn ok_collections() {
    let (a, b): (u8, u8) = (kani::any(), kani::any());
    let tree = BTreeMap::from([(a, 1), (b, 2)]);
    assert_eq!(tree[&a], if a == b { 2 } else { 1 });
    let mut queue = VecDeque::from([a]);
    queue.push_front(b);
    assert_eq!(queue.pop_back(), Some(a));
    assert_eq!(HashMap::from([(1, a), (2, b)])[&2], b);
}

#[kani::proof]
fn ok_decimal_round_trip() {
    let n: u8 = kani::any();
    println!("{n}");
    assert_eq!(n.to_string().parse(), Ok(n));
}

#[kani::proof]
fn bug_not_a_boundary() {
    let letter: char = kani::any();
    black_box(&letter.to_string()[..1]);
}

#[kani::proof]
fn bug_trait_object() {
    let steps: [Box<dyn Fn(u8) -> Option<u8>>; 2] = [Box::new(Some), Box::new(|n| n.checked_add(200))];
    let n: u8 = kani::any();
    black_box(&steps)[usize::from(kani::any::<bool>())](n).unwrap();
}

#[kani::proof]
fn ok_loop_of_any_length() {
    let (n, mut up) = (kani::any::<u32>(), 0u32);
    let mut down = n;
    while down > 0 {
        (down, up) = (down - 1, up + 1);
    }
    assert_eq!(up, n);
}

#[kani::proof]
fn ok_paths_and_streams_in_memory() {
    use std::io::{BufRead, Cursor, ErrorKind, Read, Write};
    let path = std::path::Path::new(black_box("/a")).join("b.txt");
    assert!(path.extension().is_some_and(|it| it == "txt") && path.components().count() == 3);
    let (mut written, mut read, byte) = (Vec::new(), [0; 2], kani::any::<u8>());
    written.write_all(&[byte]).unwrap();
    assert_eq!(Cursor::new(&written).read_exact(&mut read).unwrap_err().kind(), ErrorKind::UnexpectedEof);
    assert_eq!(black_box(&b"a\nb"[..]).lines().count(), 2);
    assert_eq!(std::io::Error::other("mine").to_string(), "mine");
    assert!(black_box(None::<std::time::Instant>).is_none());
}

#[kani::proof]
fn ok_locks_and_channels() {
    let (item, (sender, receiver)) = (kani::any::<u8>(), std::sync::mpsc::sync_channel(1));
    sender.send(item).unwrap();
    let shared = std::sync::Mutex::new(receiver.try_recv().unwrap());
    assert_eq!(*std::sync::OnceLock::new().get_or_init(|| *shared.lock().unwrap()), item);
}

#[derive(PartialEq, kani::Arbitrary)]
struct Opaque(u8);

fn assert_differ<T: PartialEq>(a: T, b: T) {
    assert_ne!(a, b, "of {}", 2);
}

#[kani::proof]
fn ok_operands_need_no_debug() {
    assert_eq!(Opaque(1), Opaque(1));
    assert_differ(Opaque(1), Opaque(2));
}

#[kani::proof]
fn bug_operands_without_debug() {
    assert_differ(Opaque(1), kani::any());
}

#[kani::proof]
fn bug_operands_are_shown() {
    debug_assert_eq!(kani::any::<u8>() / 255, 0, "of {}", 2);
}
