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

#[kani::proof]
fn unknown_absolute_path() {
    assert!(kani::any::<u32>() != 0x1234_5677 || !std::path::Path::new("/a").is_absolute());
}

#[kani::proof]
fn unknown_range_of_time() {
    kani::assume(kani::any::<u32>() == 0x1234_5677);
    std::hint::black_box(std::time::UNIX_EPOCH + std::time::Duration::from_secs(u64::MAX));
}

#[kani::proof]
fn unknown_time_before_the_epoch() {
    kani::assume(kani::any::<u32>() == 0x1234_5677);
    assert!(std::time::UNIX_EPOCH.checked_sub(std::time::Duration::from_secs(1)).is_none());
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
