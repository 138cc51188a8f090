//! Which functions of `std` do on wasm32 what they do natively. Many others are stubs there, which fail or find
//! nothing, and a proof must not rest on that. `core` and `alloc` know no operating system.

use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Each module or type of `std` with those of its items that are portable, and all that is inside them. The
/// implementations of traits for a type that has a row count too.
const PORTABLE: [(&str, &str); 17] = [
    ("", "alloc ascii collections error f16 f32 f64 f128 ffi hash num panicking rt sync"),
    ("panic", "catch_unwind panic_any resume_unwind set_hook take_hook update_hook PanicHookInfo"),
    ("process", "abort exit"),
    ("thread", "local id"),
    ("thread::functions", "panicking"),
    ("thread::current", "id current_id"),
    (
        "io",
        "buffered copy cursor impls util Read Write Seek BufRead Bytes Chain Guard IoSlice IoSliceMut Lines SeekFrom \
        SizeHint SpecReadByte Split Take append_to_string default_read_buf default_read_buf_exact default_read_exact \
        default_read_to_end default_read_to_string default_read_vectored default_write_fmt default_write_vectored \
        inlined_slow_read_byte uninlined_slow_read_byte read_to_string read_until skip_until stream_len_default",
    ),
    ("io::error", "repr_unpacked Custom ErrorData ErrorKind SimpleMessage"),
    (
        "io::error::Error",
        "new _new other from_static_message raw_os_error get_ref get_mut into_inner downcast kind is_interrupted",
    ),
    ("io::stdio", "stdout stderr Stdout Stderr StdoutLock StderrLock StdoutRaw StderrRaw"),
    (
        "path",
        "PathBuf Ancestors Component Components Display Iter Prefix PrefixComponent State StripPrefixError \
        compare_components has_physical_root is_separator iter_after rsplit_file_at_dot split_file_at_dot \
        validate_extension",
    ),
    (
        "path::Path",
        "new ancestors as_os_str as_mut_os_str as_u8_slice components display ends_with _ends_with extension file_name \
        file_prefix file_stem from_inner_mut from_u8_slice has_root into_path_buf iter join _join parent starts_with \
        _starts_with strip_prefix _strip_prefix to_path_buf to_str to_string_lossy with_added_extension with_extension \
        _with_extension with_file_name _with_file_name",
    ),
    ("sys", "alloc os_str sync thread_local"),
    ("sys::backtrace", "__rust_end_short_backtrace"),
    ("sys::io", "io_slice kernel_copy"),
    ("sys::pal::unsupported::common", "abort_internal"),
    ("sys::path::unix", "is_sep_byte"),
];

/// Only for the wording.
const USES: [(&str, &str); 6] = [
    ("::fs::", "the file system"),
    ("::env::", "the environment"),
    ("::net::", "the network"),
    ("::process::", "another process"),
    ("::time::", "the clock"),
    ("::thread::", "threads"),
];

/// `<T as Trait>` and `<impl Trait for T>` stay.
pub fn without_generics(name: &str) -> String {
    let (name, mut kept, mut depth) = (name.replace("->", " "), String::new(), 0);
    let is_in_path = |letter: char| letter.is_alphanumeric() || "_:".contains(letter);
    for (at, letter) in name.char_indices() {
        match letter {
            '<' if depth > 0 || (kept.trim_end().ends_with(is_in_path) && !name[at..].starts_with("<impl ")) => {
                depth += 1
            }
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(letter),
            _ => {}
        }
    }
    kept
}

/// `path` lacks the `std`.
fn is_portable(path: &[&str]) -> bool {
    PORTABLE.iter().any(|(parent, items)| match path.strip_prefix(&Vec::from_iter(parent.split_terminator("::"))[..]) {
        Some([item, ..]) => items.split(' ').any(|known| known == *item),
        rest => rest.is_some(),
    })
}

/// What a function of this name may use, if it speaks of a part of `std` that is not known to be portable.
fn uses(name: &str) -> Option<&'static str> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|[^\w:])std((?:>?:{2,}\w+)+)").expect("it is well formed"));
    let plain = name.contains("std::").then(|| without_generics(name))?;
    let mut paths = PATH.captures_iter(&plain).map(|found| found[1].replace('>', "") + "::");
    let path = paths.find(|path| !is_portable(&Vec::from_iter(path.split(':').filter(|part| !part.is_empty()))))?;
    Some(USES.iter().find(|(part, _)| path.contains(part)).map_or("the operating system", |&(_, what)| what))
}

/// Why no run gets past a function with these names.
pub fn objection(names: &BTreeSet<String>) -> Option<String> {
    let (names, what): (Vec<&str>, Vec<&str>) = names.iter().filter_map(|name| Some((&name[..], uses(name)?))).unzip();
    what.first().map(|what| format!("{} uses {what}, which is not modelled", names.join(" or ")))
}

#[test]
fn only_what_is_listed_is_portable_in_either_mangling() {
    for name in [
        "<std::path::Path>::join::<&str>",
        "std::path::<impl core::convert::AsRef<std::path::Path> for str>::as_ref",
        "<std::path::Path as core::fmt::Debug>::fmt",
        "<core::option::Option<std::time::Instant>>::map::<fn() -> std::fs::File>",
        "<std::sync::poison::mutex::Mutex<std::fs::File>>::lock",
        "<mine::Source as std::io::Read>::read",
        "mine::std::fs::read",
        "async_std::fs::read",
    ] {
        assert_eq!(uses(name), None);
    }
    for name in [
        "<std::path::Path>::exists",
        "std::path::Path::is_dir",
        "std::unforeseen::stub",
        "std::io::unforeseen::<u8>",
        "<std::time::SystemTime as core::ops::arith::Add<core::time::Duration>>::add",
        "<&std::fs::File as std::io::Read>::read",
        "<std::io::stdio::Stdout as std::io::stdio::IsTerminal>::is_terminal",
        "<(&str, u16) as std::net::socket_addr::ToSocketAddrs>::to_socket_addrs",
        "<<std::fs::ReadDir as core::iter::Iterator>::next::Inner>::step",
    ] {
        assert!(uses(name).is_some(), "{name}");
    }
}
