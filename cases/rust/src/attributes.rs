//! Attributes mean what they do under Kani, or leave the harness unknown.

fn one() -> u8 {
    1
}

fn two() -> u8 {
    2
}

#[kani::should_panic]
#[kani::proof]
fn ok_one_input_panics() {
    let n: u32 = kani::any();
    assert!(n != 0xdead_beef, "the one");
}

#[kani::proof]
#[kani::should_panic]
fn bug_no_input_panics() {
    let n: u8 = kani::any();
    assert!(u32::from(n) < 256);
}

#[kani::proof]
#[kani::should_panic]
fn bug_abort_is_no_panic() {
    let n: u8 = kani::any();
    assert!(n == 77);
    std::process::abort();
}

#[kani::proof]
#[kani::should_panic]
fn vacuous_panic_is_excluded() {
    kani::assume(false);
    panic!();
}

#[kani::proof]
fn ok_covers() {
    let n: u8 = kani::any();
    kani::cover!(n == 200);
    kani::cover!(n / 2 > 127, "too large");
    if std::hint::black_box(n / 2) > 127 {
        kani::cover!();
    }
}

/// Kani would stop at the bound, and fail.
#[kani::proof]
#[kani::unwind(2)]
#[kani::solver(cadical)]
fn bug_beyond_the_unwinding() {
    let (limit, mut steps) = (kani::any::<u8>() % 16, 0);
    while std::hint::black_box(steps) < limit {
        steps += 1;
    }
    assert!(steps != 12);
}

#[kani::proof]
#[kani::stub(one, two)]
fn unknown_stub_would_fail() {
    assert_eq!(one(), 1);
}

#[kani::stub(one, two)]
#[kani::proof]
fn unknown_stub_would_pass() {
    assert_eq!(one(), two());
}

#[kani::proof]
async fn bug_in_a_future() {
    let n = async { kani::any::<u8>() }.await;
    kani::assert(n != 9, "nine");
}

fn first() {
    #[kani::proof]
    #[kani::should_panic]
    fn ok_namesake() {
        panic!();
    }
}

fn second() {
    #[kani::proof]
    fn ok_namesake() {}
}
