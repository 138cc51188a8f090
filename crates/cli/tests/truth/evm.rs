//! On the EVM, a deep recursion overflows the stack, and a proof must not pass over that.

use crate::support::{folder_with, run};

#[test]
fn recursions_and_arrays_get_the_verdicts_in_their_names() {
    let source = include_str!("Induction.t.sol");
    let folder = folder_with(&[("foundry.toml", "[profile.default]"), ("test/Induction.t.sol", source)]);
    let results = run(folder.path(), &["verify", "--json", "--no-cache"]).results();
    assert_eq!(results.len(), source.matches("_ok_").count() + source.matches("_bug_").count());
    for (name, result) in results {
        assert_eq!(result["verdict"], if name.contains("_ok_") { "proved" } else { "refuted" }, "{result}");
    }
}
