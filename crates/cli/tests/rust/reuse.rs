use crate::support::{Ran, folder_with};
use crate::{library, run};

/// For each property in the order of their names: its verdict, and a star if it was cached.
fn outcomes(ran: &Ran) -> String {
    let mark = |it: &serde_json::Value| {
        format!("{}{}", it["verdict"].as_str().unwrap(), if it["cached"] == true { "*" } else { "" })
    };
    Vec::from_iter(ran.results().values().map(mark)).join(" ")
}

#[test]
fn an_edit_reopens_only_the_harnesses_that_reach_it() {
    let mut source = String::from(
        "#![cfg(kani)]
        use std::hint::black_box;
        #[inline(never)] fn half(n: u8) -> u8 { n / 2 }
        static STEPS: [&u8; 2] = [&1, &2];
        trait Limit { fn limit(&self) -> u8; }
        impl Limit for () { fn limit(&self) -> u8 { 100 } }
        #[kani::proof] fn a_calls() { assert!(half(kani::any()) < 128) }
        #[kani::proof] fn b_reads() { assert!(*black_box(&STEPS)[usize::from(kani::any::<bool>())] < 3) }
        #[kani::proof] fn c_dispatches() { assert!(black_box::<&dyn Limit>(&()).limit() < 101) }
        #[kani::proof] fn d_fails() { assert!(kani::any::<u8>() != 7) }
        static FILE: (&str, u64) = (\"like/a/location.rs\", 40);
        #[kani::proof] fn e_pair() { assert!(black_box(&FILE).1 == 40); let _ = 50; }",
    );
    let folder = library("edited", "");
    for (old, new, wanted) in [
        ("", "", "proved proved proved refuted proved"),
        ("n / 2", "n.checked_sub(black_box(9)).expect(\"moves all data\")", "refuted proved* proved* refuted* proved*"),
        ("&2]", "&3]", "refuted* refuted proved* refuted* proved*"),
        ("use std", "\nuse std", "refuted refuted proved* refuted proved*"),
        ("{ 100 }", "{ 101 }", "refuted* refuted* refuted refuted* proved*"),
        (", 40)", ", 41)", "refuted* refuted* refuted* refuted* refuted"),
        (", 41)", ", 40)", "refuted* refuted* refuted* refuted* proved*"),
        ("= 50", "= std::env::var_os(\"A\")", "refuted* refuted* refuted* refuted* unknown"),
    ] {
        source = source.replacen(old, new, 1);
        let file = folder.path().join("src/lib.rs");
        std::fs::write(&file, &source).unwrap();
        // As if it came from a backup.
        std::fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(outcomes(&run(folder.path(), &["verify", "--json"])), wanted, "after {new:?}");
    }
}

#[test]
fn an_edit_of_a_module_reopens_only_the_laws_that_reach_it() {
    let mut source = String::from(
        r#"(module (memory 1) (data (i32.const 0) "\01") (global $g i32 (i32.const 5))
        (func $one (result i32) (i32.const 11))
        (func (export "law_a") (result i32) (call $one))
        (func (export "law_b") (result i32) (i32.load8_u (i32.const 0)))
        (func (export "law_c") (result i32) (global.get $g)))"#,
    );
    let folder = folder_with(&[]);
    for (old, new, wanted) in [
        ("", "", "proved proved proved"),
        ("(func $one", "(func $new) (func $one", "proved* proved* proved*"),
        ("i32.const 11", "i32.const 0", "refuted proved* proved*"),
        ("i32.const 5", "i32.const 0", "refuted* proved* refuted"),
        ("\\01", "\\00", "refuted refuted refuted"),
    ] {
        source = source.replacen(old, new, 1);
        std::fs::write(folder.path().join("m.wat"), &source).unwrap();
        assert_eq!(outcomes(&run(folder.path(), &["verify", "--json", "m.wat"])), wanted, "after {new:?}");
    }
}
