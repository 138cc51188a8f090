//! Modules that the user has built, with DWARF.

use crate::support::folder_with;
use crate::{assert_has, run, step, with_rust};
use serde_json::json;
use std::process::Command;
use tempfile::TempDir;

const RUSTC: &str =
    "rustc m.rs --edition=2021 --crate-type=cdylib --target=wasm32-unknown-unknown -Coverflow-checks -O -Awarnings";
const LAWS: &str = r#"use std::{hint::black_box, num::NonZeroU16};
#[repr(C)] pub enum Side { Left = -2, Right = 7 }
#[inline(never)] fn share(part: u8, whole: u8) -> u32 {
    assert!(whole != 0, "{part} of nothing");
    u32::from(part) * 100 / u32::from(whole)
}
#[no_mangle] pub extern "C" fn law_byte(n: u8) -> bool { [true; 256][usize::from(n)] & (black_box(u32::from(n)) < 256) }
#[no_mangle] pub extern "C" fn law_valid(flag: bool, letter: char, side: Side, count: NonZeroU16) -> bool {
    black_box(flag as u32) < 2 && char::from_u32(black_box(letter as u32)).is_some()
        && [-2, 7].contains(&black_box(side as i32)) && black_box(u32::from(count.get())) > 0
}
#[no_mangle] pub extern "C" fn law_shown(small: i8, large: u64, letter: char, side: Side) -> bool {
    !(small == -128 && large == u64::MAX && letter == 'é' && matches!(side, Side::Left))
}
#[no_mangle] pub extern "C" fn law_share(whole: u8) -> bool { share(black_box(7), whole) > 0 }
"#;

fn built(file: &str, source: &str, recipe: &str) -> TempDir {
    let (folder, words) = (folder_with(&[(file, source)]), Vec::from_iter(recipe.split(' ')));
    assert!(with_rust(Command::new(words[0])).args(&words[1..]).current_dir(&folder).status().unwrap().success());
    folder
}

#[test]
fn parameters_have_their_rust_types_and_a_panic_its_message() {
    let results = run(built("m.rs", LAWS, &format!("{RUSTC} -g")).path(), &["verify", "--json", "m.wasm"]).results();
    for name in ["law_byte", "law_valid"] {
        assert_has(&results[name].to_string(), &["\"proved\"", "32 bits", "undefined behaviour"]);
    }
    let inputs = json!({"small": "-128", "large": u64::MAX.to_string(), "letter": "'é'", "side": "Left"});
    assert_eq!(results["law_shown"]["counterexample"], inputs);
    assert_eq!(results["law_share"]["reason"], "panicked with \"7 of nothing\" at m.rs:4");
    assert_has(&results["law_share"].to_string(), &["m::share("]);
}

#[test]
fn without_dwarf_a_counterexample_says_that_types_are_not_known() {
    let results = run(built("m.rs", LAWS, RUSTC).path(), &["verify", "--json", "m.wasm"]).results();
    assert_has(&results["law_byte"].to_string(), &["Build it with -g"]);
    assert_eq!(results["law_share"]["reason"], "panicked with \"7 of nothing\" at m.rs:4");
}

#[test]
fn c_has_its_types_lines_and_locals() {
    let source = "struct pair { int low; unsigned char parts[2]; };
int law_byte(unsigned char n) { return n + 1 <= 256; }
int law_divides(short n) {
  struct pair pair = {n + 3, {1, 2}};
  return 100000 / pair.low;
}";
    let folder = built("m.c", source, "clang --target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g m.c -o m.wasm");
    let results = run(folder.path(), &["verify", "--json", "m.wasm"]).results();
    assert_has(
        &results["law_byte"].to_string(),
        &["\"proved\"", "size_t and pointers have 32 bits", "undefined behaviour"],
    );
    assert_eq!(results["law_divides"]["reason"], "trap: integer divide by zero in law_divides at m.c:5");
    let out = step(folder.path(), &["m.wasm"], "break 5\ncontinue");
    assert_has(&out, &["at m.c:5", "n = -3, pair = pair { low: 0, parts: [1, 2] }"]);
}

#[test]
fn the_text_format_is_stepped_by_its_own_lines() {
    let source = "(module\n(func (export \"law_a\") (param $n i32) (result i32) (local $rest i32) (local $half f32)\n\
        (local.set $half (f32.const 0.5))\n(local.set $rest (i32.sub (local.get $n) (i32.const 9)))\n(local.get $rest)))";
    let out = step(folder_with(&[("m.wat", source)]).path(), &["m.wat"], "break 5\ncontinue");
    assert_has(&out, &["at m.wat:5", "n = 9, rest = 0, half = 0.5"]);
}
