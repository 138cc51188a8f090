//! What differs between wasm32 and a machine with 64 bits.

#[kani::proof]
fn unknown_product_overflows_only_32_bits() {
    let pages: u32 = kani::any();
    std::hint::black_box(pages as usize * 4096);
}

#[kani::proof]
fn bug_sum_overflows_either() {
    let length: usize = kani::any();
    std::hint::black_box(length + 1);
}

#[kani::proof]
fn bug_truncates_only_64_bits() {
    let length: usize = kani::any();
    assert_eq!(length as u32 as usize, length);
}

#[kani::proof]
fn bug_negative_size() {
    let offset: isize = kani::any();
    assert!(offset != -5);
}

#[kani::proof]
fn unknown_discarded_only_on_32_bits() {
    kani::assume(kani::any::<usize>() as u64 > u32::MAX.into());
}

#[kani::proof]
fn unknown_other_code_natively() {
    assert!(cfg!(target_family = "wasm"));
}

#[kani::proof]
fn unknown_caught_panic() {
    assert!(std::panic::catch_unwind(|| panic!()).is_err());
}

#[kani::proof]
fn unknown_file() {
    assert!(std::fs::read("absent").is_err());
}

#[kani::proof]
fn unknown_variable() {
    assert!(std::env::var_os("ABSENT").is_none());
}

/// So that no native test gives a stub away.
const IS_NATIVE: bool = !cfg!(target_family = "wasm");

#[kani::proof]
fn unknown_absolute_path() {
    assert!(IS_NATIVE || !std::path::Path::new("/a").is_absolute());
}

#[kani::proof]
fn unknown_range_of_time() {
    assert!(IS_NATIVE || std::time::UNIX_EPOCH.checked_add(std::time::Duration::from_secs(u64::MAX)).is_some());
}

#[kani::proof]
fn unknown_time_before_the_epoch() {
    assert!(IS_NATIVE || std::time::UNIX_EPOCH.checked_sub(std::time::Duration::from_secs(1)).is_none());
}

#[kani::proof]
fn unknown_aborts_only_natively() {
    if !cfg!(target_family = "wasm") {
        std::process::abort();
    }
}

#[cfg(target_pointer_width = "64")]
#[kani::proof]
fn unknown_absent_from_wasm32() {}

#[kani::proof]
fn unknown_path_is_a_folder() {
    assert!(IS_NATIVE || !std::path::Path::new("/").is_dir());
}

#[kani::proof]
fn unknown_terminal() {
    assert!(IS_NATIVE || !std::io::IsTerminal::is_terminal(&std::io::stdout()));
}

#[kani::proof]
fn unknown_name_of_the_thread() {
    assert!(IS_NATIVE || std::thread::current().name().is_none());
}

#[kani::proof]
fn unknown_last_error() {
    assert!(IS_NATIVE || std::io::Error::last_os_error().raw_os_error() == Some(0));
}

fn random_bit() -> bool {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 1) % 2 == 1
}

/// Whichever bit the fixed keys give, one of these two fails on wasm32, and the other only natively.
#[kani::proof]
fn bug_with_some_keys() {
    assert!(random_bit());
}

#[kani::proof]
fn bug_with_the_other_keys() {
    assert!(!random_bit());
}

#[kani::proof]
fn ok_sine_as_rounded_here() {
    assert!(std::hint::black_box(1f64).sin() < 0.9);
}

#[kani::proof]
fn ok_equal_functions_differ() {
    fn nothing<T>() {}
    let [first, second]: [fn(); 2] = std::hint::black_box([nothing::<u8>, nothing::<i8>]);
    assert!(!std::ptr::fn_addr_eq(first, second));
}
