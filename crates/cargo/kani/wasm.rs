//! Asks the verifier.

mod imports {
    #[link(wasm_import_module = "everypath")]
    extern "C" {
        #[link_name = "everypath_any"]
        pub fn any(bits: u32) -> u64;
        #[link_name = "everypath_any_usize"]
        pub fn any_usize(bits: u32) -> u64;
        #[link_name = "everypath_any_isize"]
        pub fn any_isize(bits: u32) -> u64;
        #[link_name = "everypath_skip"]
        pub fn skip(inputs: usize);
        #[link_name = "everypath_assume"]
        pub fn assume(condition: u32);
        #[link_name = "everypath_cover"]
        pub fn cover(condition: u32, name: *const u8, length: usize);
        #[link_name = "everypath_refuse"]
        pub fn refuse(what: *const u8, length: usize) -> !;
    }
}

#[inline(always)]
pub fn input(bits: u32) -> u64 {
    unsafe { imports::any(bits) }
}

#[inline(always)]
pub fn size(is_signed: bool) -> u64 {
    unsafe { if is_signed { imports::any_isize(usize::BITS) } else { imports::any_usize(usize::BITS) } }
}

/// Paths are merged only if they have taken equally many inputs.
#[inline(always)]
pub fn skip(inputs: usize) {
    if inputs > 0 {
        unsafe { imports::skip(inputs) }
    }
}

#[inline(always)]
pub fn assume(condition: bool) {
    unsafe { imports::assume(condition.into()) }
}

#[inline(always)]
pub fn cover(condition: bool, name: &'static str) {
    unsafe { imports::cover(condition.into(), name.as_ptr(), name.len()) }
}

#[inline(always)]
pub fn refuse(what: &'static str) -> ! {
    unsafe { imports::refuse(what.as_ptr(), what.len()) }
}

#[inline(always)]
pub fn record<T>(make: impl FnOnce() -> T, _: impl FnOnce(&T) -> Option<String>) -> T {
    make()
}
