//! The storage hooks of forge's symbolic engine. The forge that the tests run has none, so names give the verdicts.

#[path = "../support/mod.rs"]
mod support;

use support::{folder_with, run};

#[test]
fn hooks_are_called_however_the_engine_is_set() {
    let folder =
        folder_with(&[("foundry.toml", "[profile.default]"), ("test/Hooks.t.sol", include_str!("Hooks.t.sol"))]);
    // The third run finds the summaries of the second on disk.
    for flags in [&["--no-cache"][..], &["--summarise-all"], &["--summarise-all", "--seed", "1"], &["--no-merge"]] {
        let results = run(folder.path(), &[&["verify", "--json"], flags].concat()).results();
        assert_eq!(results.len(), include_str!("Hooks.t.sol").matches("_ok_").count() + 5);
        let is_wrong = |(name, result): &(&String, &serde_json::Value)| {
            let verdicts = [("_ok_", "proved"), ("_bug_", "refuted"), ("_unknown_", "unknown")];
            !verdicts.iter().any(|(mark, verdict)| name.contains(mark) && result["verdict"] == *verdict)
        };
        let wrong =
            results.iter().filter(is_wrong).map(|(name, it)| format!("{name}: {} {}", it["verdict"], it["reason"]));
        let wrong: Vec<String> = wrong.collect();
        assert!(wrong.is_empty(), "{flags:?}: {wrong:#?}");
    }
}
