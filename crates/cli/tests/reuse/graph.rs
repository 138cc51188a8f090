use crate::support::{copy_of, folder_with, repository, run};
use crate::{built, uncached};
use serde_json::Value;

#[test]
fn the_graph_is_printed_by_layer_with_recursion_collapsed() {
    assert_eq!(uncached("graph", &["--match", "deposit|parity"]).out, include_str!("graph.txt"));
}

#[test]
fn the_picture_is_well_formed_and_names_every_function() {
    let (graph, picture) = (uncached("graph", &["--json"]).json(), uncached("graph", &["--svg"]).out);
    let (picture, dot) = (roxmltree::Document::parse(&picture).unwrap(), uncached("graph", &["--dot"]).out);
    for function in graph["functions"].as_array().unwrap() {
        let name = function["name"].as_str().unwrap();
        assert!(picture.descendants().any(|node| node.text().is_some_and(|text| text.contains(name))), "{name}");
        assert!(dot.contains(name), "{name}");
    }
}

#[test]
fn a_summary_is_shown_in_the_names_of_the_source() {
    let project = copy_of(built());
    let shown = ["on", "Ledger.add"].map(|function| run(project.path(), &["show", function]).out);
    assert_eq!(shown.join("\n"), include_str!("show.txt"));
    uncached("show", &["absent"]).assert_refused("no property calls `absent`");
}

#[test]
fn a_callee_is_ready_before_its_caller_is_begun() {
    let report = uncached("verify", &["--match", "deposit", "--summarise-all", "--stats", "--json"]).json();
    let times = |function: &str, event: &str| -> Vec<u64> {
        let is_its = |entry: &&Value| entry["function"] == function;
        report["schedule"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_its)
            .map(|entry| entry[event].as_u64().unwrap())
            .collect()
    };
    let begun = times("Bank.deposit", "began").into_iter().min().unwrap();
    for callee in ["Fees.on", "Ledger.add"] {
        assert!(times(callee, "ready").into_iter().max().unwrap() < begun, "{report:#}");
    }
}

#[test]
fn other_machines_have_graphs_and_summaries() {
    let module = r#"(module
        (func $next (param $n i32) (result i32) (i32.add (local.get $n) (i32.const 1)))
        (func (export "law_moves") (param $x i32) (result i32) (i32.ne (call $next (local.get $x)) (local.get $x))))"#;
    let java =
        "class Main { static int next(int n) { return n + 1; } static void moves(int x) { assert next(x) != x; } }";
    let folder = folder_with(&[("a.wat", module), ("Main.java", java)]);
    for (input, name) in [(&["a.wat"][..], "next"), (&["Main.java", "--entry", "Main.moves"], "Main.next")] {
        let graph = run(folder.path(), &[&["graph"], input].concat()).out;
        assert!(graph.ends_with(&format!("\n  {name}\n")), "{graph}");
        let shown = run(folder.path(), &[&["show", "next"], input].concat()).out;
        assert_eq!(shown, format!("{name}\n  always\n    returns n + 1\n"));
    }
    let graph = run(&repository("examples/laws"), &["graph", "--no-cache", "lists.wasp", "--match", "involution"]).out;
    assert!(graph.ends_with("  reverse (recursive) -> append\ndepth 2\n  append (recursive)\n"), "{graph}");
}
