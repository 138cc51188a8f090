use crate::support::{folder_with, repository, run};

#[test]
fn a_file_past_its_limit_is_refused() {
    let java = repository("examples/java/whoopsy/Main.java");
    let validate = ["validate", java.to_str().unwrap(), "--witness"];
    let files = ["a.wasp", "a.iam", "a.wasm", "a.wat", "a.yml", "A.class", "A.java", "a.jar"];
    let commands = files.map(|name| (name, vec!["verify", name])).into_iter().chain([
        ("a.graphml", [&validate[..], &["a.graphml"]].concat()),
        ("a.hex", vec!["equiv", "a.hex", "a.hex"]),
        ("foundry.toml", vec!["verify"]),
    ]);
    for (name, arguments) in commands {
        let folder = folder_with(&[]);
        std::fs::File::create(folder.path().join(name)).unwrap().set_len(2 << 30).unwrap();
        let ran = run(folder.path(), &arguments);
        ran.assert_refused(name);
        ran.assert_refused("is larger than");
    }
}

#[test]
fn memory_that_holds_no_terms_counts_too() {
    let locals = "i64 ".repeat(49_000);
    let body = format!("(local {locals}) (local.set 48999 (i64.const 1)) (call $f)");
    let folder = folder_with(&[("a.wat", &format!("(module (func $f (export \"law_deep\") (result i32) {body}))"))]);
    let result = &run(folder.path(), &["verify", "--json", "a.wat"]).results()["law_deep"];
    assert_eq!(result["verdict"], "unknown");
    assert_eq!(result["reason"], "it took more than 2 GB of memory");
}

#[test]
fn one_instruction_that_allocates_without_end_is_cut_short() {
    let source = "class Main { static int[][][][] cube;
        static { cube = new int[2000][2000][2000][2000]; }
        public static void main(String[] words) { assert cube.length > 0; } }";
    let folder = folder_with(&[("Main.java", source)]);
    assert_eq!(
        run(folder.path(), &["verify", "--json", "--timeout", "0.5", "Main.java"]).verdicts()["assert"],
        "unknown"
    );
}
